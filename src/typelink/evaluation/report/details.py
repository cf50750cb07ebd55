"""What the page needs of a mention only while it is on screen, packed in blocks."""

import base64
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from typelink.errors import InputError
from typelink.records import NIL, Candidates, Entry, Mention, scored

BLOCK = 1000
"""Mentions in a block. The page unpacks only the blocks that it shows."""
MAX_GAP = 4000
"""The most characters kept between two mentions."""
MAX_TYPES, MAX_LINKS = 8, 12
"""The size of the score grid."""


class Pair(Struct, gc=False):
    type: str | None
    link: str | None
    score: float


class Verdict(Struct, gc=False):
    agreed: list[str] = []
    clashed: list[str] = []


class Explanation(Struct, gc=False):
    reason: str = ""
    chosen: Verdict = msgspec.field(default_factory=Verdict)
    tools: Verdict = msgspec.field(default_factory=Verdict)


class Remarks(Struct, gc=False):
    """What `explain` adds to a mention."""

    pairs: list[Pair] | None = None
    explanation: Explanation | None = None


def pack(data: bytes) -> str:
    """Bytes as text that a browser can unpack and that no markup can be made of."""
    return base64.b64encode(zlib.compress(data, 4)).decode()


def remarks(entry: Entry) -> list[Remarks]:
    """Each mention's pairs and explanation, checked."""
    try:
        return msgspec.convert(entry.record["mentions"] or [], list[Remarks])
    except msgspec.ValidationError as error:
        raise InputError(
            f"{entry.place}: a mention's `pairs` or `explanation` is not as `revise --explain` "
            f"writes it ({error}); revise it again"
        ) from None


def details(entry: Entry, notes: list[Remarks], order: list[int]) -> Iterator[list[Any]]:
    """A row for each mention in reading order, as `detail` in data.js unpacks it."""
    text, cursor = entry.document.text, 0
    for index in order:
        mention, note = entry.mentions[index], notes[index]
        lead: str | None = None  # for a mention that overlaps an earlier one
        if mention.start >= cursor:
            lead = " … " if text is None else _shortened(text[cursor : mention.start])
            cursor = mention.end
        tail = _shortened(text[cursor:]) if text and index == order[-1] else ""
        yield [lead, tail, *_grid(mention, note.pairs or []), *_reasons(note.explanation)]


def _shortened(text: str) -> str:
    half = MAX_GAP // 2
    return text if len(text) <= MAX_GAP else f"{text[:half]} […] {text[-half:]}"


def _reasons(explanation: Explanation | None) -> list[Any]:
    if explanation is None:
        return []
    tools, chosen = explanation.tools, explanation.chosen
    return [explanation.reason, tools.agreed, tools.clashed, chosen.agreed, chosen.clashed]


def _grid(mention: Mention, pairs: list[Pair]) -> list[Any]:
    """The types and links, each with the tool's scores, the pairs' scores row by row, and
    how many candidates did not fit."""
    scores = {(pair.type or "", pair.link or NIL): pair.score for pair in pairs}
    types, cut_types = _axis(mention.types, [key[0] for key in scores], mention.type, MAX_TYPES)
    links, cut_links = _axis(
        mention.links, [key[1] for key in scores], mention.link or NIL, MAX_LINKS
    )
    cells = [scores.get((kind, link)) for link in links for kind in types] if scores else []
    given = _given(mention.types, types), _given(mention.links, links)
    return [types, links, *given, _thousandths(cells), cut_types + cut_links]


def _axis(
    candidates: Candidates, paired: list[str], chosen: object, limit: int
) -> tuple[list[str], int]:
    """Keep the choice, the tool's best, and then the names of the best pairs."""
    given = scored(candidates)
    ranked = sorted(given, key=given.__getitem__, reverse=True)
    names = list(dict.fromkeys(ranked + paired))
    if len(names) <= limit:
        return names, 0
    wanted = [chosen] * (chosen in names) + [*ranked[:1], *paired, *ranked]
    kept = set(list(dict.fromkeys(wanted))[:limit])
    return [name for name in names if name in kept], len(names) - limit


def _given(candidates: Candidates, names: list[str]) -> list[int | None]:
    return _thousandths(map((candidates if isinstance(candidates, dict) else {}).get, names))


def _thousandths(scores: Iterable[float | None]) -> list[int | None]:
    return [s if s is None else round(s * 1000) if 0 <= s < 1e9 else None for s in scores]
