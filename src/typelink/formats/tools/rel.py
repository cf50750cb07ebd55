"""REL's rows: start, length, mention, title, link confidence, mention confidence, tag."""

import re
from bisect import bisect_left
from typing import Any

from msgspec import Struct

from typelink.formats.draft import Draft, as_struct, candidates, link_candidates, probability
from typelink.formats.splitting import Context, JsonReplies, RawDocument
from typelink.records import Record

SUFFIXES = (".json", ".jsonl")

_ROWS = "a list of REL's rows"
_NO_TAG = ("NULL", "#NGRAM#")  # spans that were given, or found by looking n-grams up


class _Row(Struct, array_like=True, gc=False):
    start: int
    length: int
    name: str
    title: str
    link_score: float | None = None
    type_score: float | None = None
    tag: str | None = None


split = JsonReplies(lambda value: False, by_id=True)  # as the Python API gives them


def parse(raw: RawDocument, context: Context) -> Record:
    """One document's rows."""
    text, cells = context.text, as_struct(raw.json(), list[list[Any]], _ROWS)
    rows = as_struct([_in_order(row, text) for row in cells], list[_Row], _ROWS)
    # The server turns &amp; into & before it counts; the Python API does not.
    escapes = [found.start() - 4 * n for n, found in enumerate(re.finditer("&amp;", text or ""))]
    if text and all(text.startswith(row.name, row.start) for row in rows):
        escapes = []
    draft = Draft(text)
    for row in rows:
        start, end = (
            at + 4 * bisect_left(escapes, at) for at in (row.start, row.start + row.length)
        )
        draft.add(
            start,
            end,
            row.name if end - start == row.length else row.name.replace("&", "&amp;"),
            types=candidates(
                [(row.tag, probability(row.type_score))]
                if row.tag and row.tag not in _NO_TAG
                else []
            ),
            links=link_candidates([(row.title, probability(row.link_score))]),
        )
    return draft.record()


def _in_order(row: list[Any], text: str | None) -> list[Any]:
    """A row in today's order. Older releases put the tag sixth, after its own confidence and
    before the link's, if any; the oldest put the title before the mention too."""
    match row:
        case [int(start), int(length), str(first), str(second), type_score, str(tag), *rest]:

            def fit(name: str) -> tuple[bool, bool, bool]:
                there = text is not None and text.startswith(name, start)
                return len(name) == length, there, "_" not in name

            swapped = fit(second) > fit(first) if rest else fit(second) >= fit(first)
            name, title = (second, first) if swapped else (first, second)
            return [start, length, name, title, rest[0] if rest else None, type_score, tag]
    return row
