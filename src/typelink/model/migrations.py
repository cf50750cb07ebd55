"""Bringing the models of earlier releases up to the current format."""

from collections.abc import Callable
from typing import Any

import msgspec

from typelink.model.parameters import Parameters


def from_format_1(stored: dict[str, Any], packaged: Parameters) -> dict[str, Any]:
    """Every count, cue and setting carries over.

    Format 1's networks read inputs that made them unsafe with other tools, such as whether two
    scores are equal. They name no label or class, so the packaged ones take their place.
    """
    shipped = {
        name: msgspec.to_builtins(getattr(packaged, name))
        for name in ("rounds", "margins", "short_forms")
    }
    return stored | {"typelink_model": 2, "contextual": stored["contextual"] | shipped}


MIGRATIONS: dict[int, Callable[[dict[str, Any], Parameters], dict[str, Any]]] = {1: from_format_1}
"""From each format to the next."""
