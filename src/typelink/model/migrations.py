"""Bringing the models of earlier releases up to the current format."""

from typing import Any

import msgspec

from typelink.model.parameters import Parameters

_NEVER = 4.0
"""Format 2's margin for a method that was set to keep the tools' answers."""


def migrate(stored: dict[str, Any], packaged: Parameters) -> dict[str, Any]:
    """Every count, cue and setting of formats 1 and 2 carries over.

    Their networks read other inputs, and could not say that an entity is unknown. They name no
    label or class, so the packaged ones take their place.
    """
    own = stored["contextual"]
    kept = {name: own[name] for name in ("counts", "cues", "short_forms") if name in own}
    if stored["typelink_model"] == 2 and own["margins"]["link"] >= _NEVER:
        kept["rule"] = None
    return stored | {"typelink_model": 3, "contextual": msgspec.to_builtins(packaged) | kept}
