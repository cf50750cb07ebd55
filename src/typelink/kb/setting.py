"""The `kb` setting, which names no knowledge base, one or several."""

from typing import Any


def each_kb(setting: Any) -> list[Any]:
    """The knowledge bases in a setting, the preferred one first."""
    if isinstance(setting, list | tuple):
        return list(setting)
    return [] if setting is None else [setting]
