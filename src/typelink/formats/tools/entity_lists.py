"""Saved output of the taggers that return a list of dicts for each text."""

from typing import Any

_LIST_FIELDS = ("entities", "ner", "predictions", "spans", "output", "result", "results")


def text_and_entities(value: Any, text: str | None) -> tuple[str | None, Any]:
    """A document's text, which is its own unless one is given, and its list of entities."""
    if not isinstance(value, dict) or not (field := list_field(value)):
        return text, value
    own = value.get("text")
    return own if text is None and isinstance(own, str) else text, value[field]


def list_field(value: dict[str, Any]) -> str | None:
    """The field that holds a document's entities."""
    return next((field for field in _LIST_FIELDS if isinstance(value.get(field), list)), None)
