"""Annotations as columns of numbers, which is all that scoring needs of a corpus."""

import os
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Literal

import numpy as np
from msgspec import UNSET, UnsetType
from numpy.typing import NDArray

from typelink import jsonl
from typelink.errors import InputError
from typelink.files import StrPath, display_name
from typelink.records import NIL, Candidates, Entry, Record, best, check

Source = StrPath | Iterable[Record] | Iterable[Entry]
"""A file of records, or the records themselves."""
Role = Literal["gold", "choices", "tools"]
"""What to take from a mention: its annotation, its choice, or the tools' best and the rest."""
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]

ABSENT = 0
"""The code of a type or link that is not annotated."""
NONE = 1
"""The code of NIL, and of a null type."""
FIRST = 2
"""The code of the first name."""


class Codes(defaultdict[str | UnsetType | None, int]):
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
    partial: Bools
    """For each document, whether it says that only some of its mentions are annotated."""
    document: Ints
    start: Ints
    end: Ints
    type: Column
    link: Column
    confidence: Floats
    """NaN where a mention has none."""


def entries(source: Source, name: str) -> Iterator[Entry]:
    """The checked records of a file or an iterable. `name` is what messages call an iterable."""
    if isinstance(source, str | os.PathLike):
        yield from jsonl.read(source)
        return
    for number, each in enumerate(source, 1):
        yield each if isinstance(each, Entry) else check(each, f"{name}, document {number}")


def document_id(entry: Entry, number: int) -> str:
    """A document's id as text. One without an id goes by its position."""
    return f"#{number}" if entry.document.id is None else str(entry.document.id)


def read_table(source: Source, role: Role, name: str) -> Table:
    """Read a corpus once, keeping no text."""
    if isinstance(source, str | os.PathLike):
        name = display_name(source)
    places: dict[str, str] = {}
    partial, sizes = [], []
    start, end, confidence = array("q"), array("q"), array("d")
    types, links = _Gatherer(Codes(), role), _Gatherer(Codes(NIL), role)
    for number, entry in enumerate(entries(source, name), 1):
        key, mentions = document_id(entry, number), entry.mentions
        if key in places:
            raise InputError(
                f"{entry.place}: duplicate document id {key!r}, first used at {places[key]}; "
                "documents are matched by id, so give each its own"
            )
        places[key] = entry.place
        partial.append(entry.record.get("partial") is True)
        sizes.append(len(mentions))
        start.fromlist([each.start for each in mentions])
        end.fromlist([each.end for each in mentions])
        types.add([each.type for each in mentions], [each.types for each in mentions])
        links.add([each.link for each in mentions], [each.links for each in mentions])
        confidence.fromlist(confidences(entry) if role == "choices" else [np.nan] * len(mentions))
    return Table(
        name,
        list(places),
        np.array(partial, bool),
        np.repeat(np.arange(len(sizes)), sizes),
        np.asarray(start),
        np.asarray(end),
        types.column(),
        links.column(),
        np.asarray(confidence),
    )


def confidences(entry: Entry) -> list[float]:
    """Each mention's `confidence`, or NaN where it has none that is a probability."""
    values = (mention.get("confidence") for mention in entry.record["mentions"] or ())
    return [v if isinstance(v, float | int) and 0 <= v <= 1 else np.nan for v in values]


@dataclass
class _Gatherer:
    codes: Codes
    role: Role
    chosen: "array[int]" = field(default_factory=lambda: array("q"))
    offered: "array[int]" = field(default_factory=lambda: array("q"))
    sizes: "array[int]" = field(default_factory=lambda: array("q"))

    def add(self, choices: list[str | UnsetType | None], candidates: list[Candidates]) -> None:
        code = self.codes.__getitem__
        if self.role != "gold" and any(candidates):
            revised = self.role == "choices"
            choices = [
                choice if choice is not UNSET and (revised or not offer) else best(offer)
                for choice, offer in zip(choices, candidates, strict=True)
            ]
        self.chosen.fromlist(list(map(code, choices)))
        if self.role == "tools":
            offers = [(each,) if isinstance(each, str) else each or () for each in candidates]
            self.sizes.fromlist(list(map(len, offers)))
            self.offered.fromlist(list(map(code, chain.from_iterable(offers))))

    def column(self) -> Column:
        chosen = np.asarray(self.chosen)
        return Column(
            self.codes.names(),
            chosen if self.role == "gold" else np.maximum(chosen, NONE),
            np.asarray(self.offered),
            np.repeat(np.arange(len(self.sizes)), np.asarray(self.sizes)),
        )
