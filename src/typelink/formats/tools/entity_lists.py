"""Saved output of the taggers that return a list of dicts for each text."""

from collections.abc import Iterable, Iterator
from typing import Any

from typelink.formats.splitting import Identifier, RawDocument, json_documents, listed_replies
from typelink.io import jsonl
from typelink.io.files import StrPath

_LIST_FIELDS = ("entities", "ner", "predictions", "spans", "output", "result", "results")


def split_lists(path: StrPath) -> Iterator[RawDocument]:
    """A file's documents: lists of entities, or objects that hold one, perhaps with its text."""
    return json_documents(path, _documents, b"[{")


def text_and_entities(raw: RawDocument, text: str | None) -> tuple[str | None, Any]:
    """A document's text, which is its own unless one is given, and its list of entities."""
    value = jsonl.decode(raw.data, raw.place)
    if not isinstance(value, dict) or not (field := _list_field(value)):
        return text, value
    own = value.get("text")
    return own if text is None and isinstance(own, str) else text, value[field]


def _list_field(value: dict[str, Any]) -> str | None:
    return next((field for field in _LIST_FIELDS if isinstance(value.get(field), list)), None)


def _documents(value: Any) -> Iterable[tuple[Identifier | None, Any]] | None:
    if isinstance(value, dict):
        by_id = not _list_field(value) and all(isinstance(each, list) for each in value.values())
        return value.items() if value and by_id else None
    first = value[0] if value else None
    nested = isinstance(first, list) or (isinstance(first, dict) and _list_field(first))
    return listed_replies(value) if nested else None
