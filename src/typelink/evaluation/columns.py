"""Annotations as columns of numbers, which is all that scoring needs of a corpus."""

import os
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from math import nan
from typing import Literal

import numpy as np
from msgspec import UNSET, UnsetType
from numpy.typing import NDArray

from typelink.io import jsonl
from typelink.io.files import StrPath, display_name
from typelink.records import NIL, Candidates, Entry, Mention, Record, best, check, scored

Source = StrPath | Iterable[Record] | Iterable[Entry]
"""A file of records, or the records themselves."""
Role = Literal["gold", "choices", "tools"]
"""What to take from a mention: its annotation, its choice, or the tools' best and the rest."""
Choice = str | UnsetType | None
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]

ABSENT = 0
"""The code of a type or link that is not annotated."""
NONE = 1
"""The code of NIL, and of a null type."""
FIRST = 2
"""The code of the first name."""

_NUMBER = (float, int)


class Codes(defaultdict[Choice, int]):
    """Gives each name a number when it is first looked up."""

    def __init__(self, *empty: str) -> None:
        super().__init__(count(FIRST).__next__, dict.fromkeys((None, "", *empty), NONE))
        self[UNSET] = ABSENT

    def names(self) -> list[str]:
        """The names, in the order of their codes."""
        return [str(name) for name, code in self.items() if code >= FIRST]

    def translate(self, names: Iterable[str | None]) -> Ints:
        """A look-up array from another table's codes to these."""
        return np.array([ABSENT, NONE, *map(self.__getitem__, names)], np.int64)


@dataclass
class Column:
    """Each mention's type, or each mention's link, and the candidates that it had."""

    names: list[str]
    chosen: Ints
    offered: Ints
    offered_to: Ints
    """The row that each entry of `offered` belongs to."""


@dataclass
class Table:
    """One row for each mention, in the order read."""

    name: str
    ids: list[str]
    places: list[str]
    partial: Bools
    """For each document, whether it says that only some of its mentions are annotated."""
    document: Ints
    start: Ints
    end: Ints
    type: Column
    link: Column
    confidence: Floats
    """Only for choices; NaN where a mention has none."""


def entries(source: Source, name: str) -> Iterator[Entry]:
    """The checked records of a file or an iterable. `name` is what messages call an iterable."""
    if isinstance(source, str | os.PathLike):
        yield from jsonl.read(source)
        return
    for number, each in enumerate(source, 1):
        yield each if isinstance(each, Entry) else check(each, f"{name}, document {number}")


def document_id(entry: Entry, number: int) -> str:
    """A document's id as text. One without an id goes by its position, from 1."""
    return f"#{number}" if entry.document.id is None else str(entry.document.id)


def surface(mention: Mention, text: str | None) -> str:
    """The words of a mention, or its offsets where the record has none."""
    if text is not None:
        return text[mention.start : mention.end]
    return mention.text or f"[{mention.start}–{mention.end}]"


def source_name(source: Source, otherwise: str) -> str:
    """What messages call a source."""
    return display_name(source) if isinstance(source, str | os.PathLike) else otherwise


def choices(entry: Entry, role: Role) -> tuple[list[Choice], list[Choice]]:
    """Each mention's type, and each mention's link.

    Where a mention has not been revised, the tools' best stands in for its choice. Where it
    keeps no candidates, a choice that is not marked as changed stands in for the tools' best.
    """
    mentions = entry.mentions
    if role == "gold":
        return [m.type for m in mentions], [m.link for m in mentions]
    if role == "choices":
        return (
            [best(m.types) if m.type is UNSET else m.type for m in mentions],
            [best(m.links) if m.link is UNSET else m.link for m in mentions],
        )
    both = list(zip(mentions, entry.record["mentions"] or (), strict=True))
    return (
        [best(m.types) if m.types or _changed(raw, "type") else m.type for m, raw in both],
        [best(m.links) if m.links or _changed(raw, "link") else m.link for m, raw in both],
    )


def _changed(mention: Record, name: str) -> bool:
    return isinstance(changed := mention.get("changed"), list) and name in changed


def read_table(source: Source, role: Role, name: str) -> Table:
    """Read a corpus once, keeping no text."""
    builder = TableBuilder(role, source_name(source, name))
    for entry in entries(source, name):
        builder.add(entry)
    return builder.table()


class TableBuilder:
    """Gathers a table from documents that come one at a time."""

    def __init__(self, role: Role, name: str) -> None:
        self._role, self._name = role, name
        self._ids: list[str] = []
        self._places: list[str] = []
        self._partial: list[bool] = []
        self._sizes, self._start, self._end = array("q"), array("q"), array("q")
        self._confidence = array("d")
        self._types, self._links = _Gatherer(Codes(), role), _Gatherer(Codes(NIL), role)

    def add(self, entry: Entry) -> None:
        mentions = entry.mentions
        self._ids.append(document_id(entry, len(self._ids) + 1))
        self._places.append(entry.place)
        self._partial.append(entry.record.get("partial") is True)
        self._sizes.append(len(mentions))
        self._start.fromlist([each.start for each in mentions])
        self._end.fromlist([each.end for each in mentions])
        types, links = choices(entry, self._role)
        self._types.choose(types)
        self._links.choose(links)
        if self._role == "tools":
            self._types.offer([each.types for each in mentions])
            self._links.offer([each.links for each in mentions])
        if self._role == "choices":
            values = [each.get("confidence") for each in entry.record["mentions"] or ()]
            self._confidence.fromlist(
                [v if isinstance(v, _NUMBER) and 0 <= v <= 1 else nan for v in values]
            )

    def table(self) -> Table:
        return Table(
            self._name,
            self._ids,
            self._places,
            np.array(self._partial, bool),
            np.repeat(np.arange(len(self._ids)), np.asarray(self._sizes)),
            np.asarray(self._start),
            np.asarray(self._end),
            self._types.column(),
            self._links.column(),
            np.asarray(self._confidence),
        )


@dataclass
class _Gatherer:
    codes: Codes
    role: Role
    chosen: "array[int]" = field(default_factory=lambda: array("q"))
    offered: "array[int]" = field(default_factory=lambda: array("q"))
    sizes: "array[int]" = field(default_factory=lambda: array("q"))

    def choose(self, names: list[Choice]) -> None:
        self.chosen.fromlist(list(map(self.codes.__getitem__, names)))

    def offer(self, candidates: list[Candidates]) -> None:
        offers = [scored(each) if each else () for each in candidates]
        self.sizes.fromlist(list(map(len, offers)))
        self.offered.fromlist(list(map(self.codes.__getitem__, chain.from_iterable(offers))))

    def column(self) -> Column:
        chosen = np.asarray(self.chosen)
        return Column(
            self.codes.names(),
            chosen if self.role == "gold" else np.maximum(chosen, NONE),
            np.asarray(self.offered),
            np.repeat(np.arange(len(self.sizes)), np.asarray(self.sizes)),
        )
