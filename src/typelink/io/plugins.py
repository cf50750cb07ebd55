"""The user's own objects, named as MODULE:NAME."""

import pkgutil
from typing import Any

from typelink.errors import InputError


def load_plugin(name: str, method: str) -> Any:
    """An object with a method, or else what a class or function of that name makes."""
    try:
        plugin = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"cannot import {name} ({error}); write MODULE:NAME, with the module on PYTHONPATH"
        ) from error
    if isinstance(plugin, type) or (callable(plugin) and not hasattr(plugin, method)):
        plugin = plugin()
    if not callable(getattr(plugin, method, None)):
        raise InputError(f"{name} has no `{method}` method; give it one, or name another object")
    return plugin
