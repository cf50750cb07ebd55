"""Cutting a text that is too long for a tool, where it hurts least."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from typelink.records import Record

_BREAKS = [re.compile(f"(?s).*{end}") for end in (r"\n\s*\n", r"[.!?]['\"”’)]?\s|。", r"\n", r"\s")]
_OVERLAP = 1 / 8
_VISIBLE = re.compile(r"\S")


class Piece(NamedTuple):
    """A part of one of several texts."""

    owner: int
    start: int
    text: str


def cut(texts: Sequence[str], limit: int) -> Iterator[Piece]:
    """Pieces of up to `limit` characters that hold everything but the space between them.

    A piece ends at the last paragraph break in its second half, or else at the last end of a
    sentence, line or word.
    """
    for owner, text in enumerate(texts):
        end = 0
        while visible := _VISIBLE.search(text, end):
            start = visible.start()
            end = start + limit
            if end < len(text):
                breaks = (each.match(text, start + limit // 2, end) for each in _BREAKS)
                end = next((found.end() for found in breaks if found), end)
            yield Piece(owner, start, text[start:end])


def block_starts(text: str) -> list[int]:
    """Where a line starts anew, since the one before it is too short to have been wrapped."""
    lines = text.splitlines(keepends=True)
    pairs = zip(itertools.accumulate(map(len, lines)), itertools.pairwise(lines), strict=False)
    return [end for end, (line, after) in pairs if 2 * len(line.strip()) < len(after.strip())]


def windows(length: int, width: int) -> Iterator[tuple[int, int, int, int]]:
    """The fewest equal windows that cover `length` tokens, and the part that each answers for."""
    if not length:
        return
    margin = int(width * _OVERLAP / 2)
    inner = max(length - 2 * margin, 1)
    count = math.ceil(inner / (width - 2 * margin))
    cuts = [0, *(margin + inner * index // count for index in range(1, count)), length]
    for first, last in itertools.pairwise(cuts):
        yield max(first - margin, 0), min(last + margin, length), first, last


def gather(
    count: int, pieces: Sequence[Piece], found: Iterable[Iterable[Record]]
) -> list[list[Record]]:
    """For each of `count` texts, its pieces' mentions with offsets into the whole."""
    mentions: list[list[Record]] = [[] for _ in range(count)]
    for (owner, start, _), own in zip(pieces, found, strict=True):
        mentions[owner] += [
            each | {"start": start + each["start"], "end": start + each["end"]} for each in own
        ]
    return mentions
