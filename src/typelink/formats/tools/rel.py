"""REL's rows: start, length, mention, title, link confidence, mention confidence, tag."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from typelink.formats.draft import Draft, candidates, shaped
from typelink.formats.source import Options, Piece, json_pieces, listed_replies
from typelink.io import jsonl
from typelink.io.files import StrPath
from typelink.records import Record

SUFFIXES = (".json", ".jsonl")


class _Row(Struct, array_like=True, gc=False):
    start: int
    length: int
    name: str
    title: str
    link_score: float | None = None
    type_score: float | None = None
    tag: str | None = None


def split(path: StrPath, options: Options) -> Iterator[Piece]:
    """The server's replies, or the Python API's results by document."""
    return json_pieces(path, _replies, b"[{")


def parse(piece: Piece, text: str | None, options: Options) -> Record:
    """One document's rows."""
    rows = shaped(jsonl.decode(piece.data, piece.place), list[_Row], "a list of REL's rows")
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
            types=candidates([(row.tag, row.type_score)] if row.tag and row.tag != "NULL" else []),
            links=candidates([(row.title, row.link_score)]),
        )
    return draft.record()


def _replies(value: Any) -> Iterable[tuple[str | None, Any]] | None:
    if isinstance(value, dict):
        return value.items()
    first = value[0] if value and isinstance(value, list) else None
    nested = isinstance(first, list) and (not first or isinstance(first[0], list))
    return listed_replies(value) if nested else None
