"""Annotations as columns of numbers, which is all that scoring needs of a corpus."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, count
from math import nan
from typing import Literal

import numpy as np
from msgspec import UNSET

from typelink.arrays import Flags, Floats, Ints
from typelink.evaluation.choices import (
    Choices,
    Chosen,
    Records,
    ToolsChoices,
    document_id,
    entries,
    final_choices,
    gold_choices,
    records_name,
)
from typelink.io.offsets import CODE_POINTS
from typelink.records import Candidates, Entry, Record, is_nil, own_nil_id, scored

View = Literal["gold", "final", "tools"]
"""What to take from a mention: its annotation, its choice, or the tools' best."""

UNANNOTATED = 0
"""The code of a type or link that the gold data does not give."""
NULL = 1
"""The code of NIL, and of a null type."""
FIRST_NAME = 2
"""The code of the first name."""

NO_TEXT = -1


class Codes(defaultdict[Chosen, int]):
    """Gives each name a number when it is first looked up."""

    def __init__(self) -> None:
        super().__init__(count(FIRST_NAME).__next__, {UNSET: UNANNOTATED, None: NULL, "": NULL})

    def names(self) -> list[str]:
        """The names, in the order of their codes."""
        return [str(name) for name, code in self.items() if code >= FIRST_NAME]

    def translate(self, names: Iterable[str | None]) -> Ints:
        """A look-up array from another column's codes to these."""
        return np.array([UNANNOTATED, NULL, *map(self.__getitem__, names)], np.int64)


@dataclass
class CodeColumn:
    """Each mention's type, or each mention's link, and the candidates that it had."""

    names: list[str]
    chosen: Ints
    offered: Ints
    offered_to: Ints
    """The row that each entry of `offered` belongs to."""

    def recoded(self, codes: Ints, names: list[str]) -> "CodeColumn":
        """The column with its codes looked up in `codes`."""
        return CodeColumn(names, codes[self.chosen], codes[self.offered], self.offered_to)

    def name(self, row: int) -> str | None:
        """What one mention chose."""
        code = int(self.chosen[row])
        return self.names[code - FIRST_NAME] if code >= FIRST_NAME else None


@dataclass
class Annotations:
    """One row for each mention, in the order read."""

    name: str
    ids: list[str]
    places: list[str]
    partial: Flags
    """For each document, whether it says that only some of its mentions are annotated."""
    text_length: Ints
    """For each document; NO_TEXT where it has none."""
    document: Ints
    start: Ints
    end: Ints
    type: CodeColumn
    link: CodeColumn
    entity: CodeColumn
    """The `entity_id`, or an id such as NIL0007."""
    confidence: Floats
    """Only for final choices; NaN where a mention has none."""


def read_annotations(
    records: Records, view: View, name: str, offsets: str = CODE_POINTS
) -> Annotations:
    """Read a corpus once, keeping no text. The tools' view also keeps their candidates."""
    builder = AnnotationsBuilder(view, records_name(records, name), offsets, view == "tools")
    readers: dict[View, Callable[[Entry], Choices]] = {
        "gold": gold_choices,
        "final": final_choices,
        "tools": ToolsChoices(),
    }
    for number, entry in enumerate(entries(records, name, offsets), 1):
        builder.add(entry, number, readers[view](entry))
    return builder.finish()


class AnnotationsBuilder:
    """Gathers annotations from documents, or from the annotations of runs of documents."""

    def __init__(
        self, view: View, name: str, offsets: str = CODE_POINTS, candidates: bool = False
    ) -> None:
        self._view, self._name, self._offsets, self._candidates = view, name, offsets, candidates
        self._ids: list[str] = []
        self._places: list[str] = []
        self._partial: list[bool] = []
        self._lengths, self._sizes = array("q"), array("q")
        self._start, self._end, self._confidence = array("q"), array("q"), array("d")
        self._types, self._links, self._entities = (_ColumnBuilder() for _ in range(3))

    def add(self, entry: Entry, number: int, choices: Choices) -> None:
        """Add the document that is `number`th in its file."""
        mentions, fields, text = entry.mentions, entry.record["mentions"] or (), entry.document.text
        self._ids.append(document_id(entry, number))
        self._places.append(entry.place)
        self._partial.append(entry.record.get("partial") is True)
        self._lengths.append(NO_TEXT if text is None else len(text))
        self._sizes.append(len(mentions))
        if self._offsets == CODE_POINTS:
            self._start.fromlist([each.start for each in mentions])
            self._end.fromlist([each.end for each in mentions])
        else:  # as written, since the other file may have no text to convert its own by
            self._start.fromlist([int(each["start"]) for each in fields])
            self._end.fromlist([int(each["end"]) for each in fields])
        self._types.choose(choices.types)
        self._links.choose(choices.links)
        self._entities.choose(list(map(_entity_id, fields)))
        if self._candidates:
            self._types.offer([each.types for each in mentions])
            self._links.offer([each.links for each in mentions])
        if self._view == "final":
            values = [each.get("confidence") for each in fields]
            self._confidence.fromlist(
                [v if isinstance(v, (float, int)) and 0 <= v <= 1 else nan for v in values]
            )

    def extend(self, more: Annotations) -> None:
        """Add the documents that another builder gathered."""
        self._ids += more.ids
        self._places += more.places
        self._partial += more.partial.tolist()
        self._lengths.frombytes(more.text_length.tobytes())
        self._sizes.fromlist(np.bincount(more.document, minlength=len(more.ids)).tolist())
        self._start.frombytes(more.start.tobytes())
        self._end.frombytes(more.end.tobytes())
        self._confidence.frombytes(more.confidence.tobytes())
        self._types.extend(more.type)
        self._links.extend(more.link)
        self._entities.extend(more.entity)

    def finish(self) -> Annotations:
        """The annotations, with every way of writing "no entity" as NIL."""
        types, links = (each.finish(self._view) for each in (self._types, self._links))
        if any(map(is_nil, links.names)):
            entities = Codes()
            codes = entities.translate(None if is_nil(link) else link for link in links.names)
            links = links.recoded(codes, entities.names())
        return Annotations(
            self._name,
            self._ids,
            self._places,
            np.array(self._partial, bool),
            np.asarray(self._lengths),
            np.repeat(np.arange(len(self._ids)), np.asarray(self._sizes)),
            np.asarray(self._start),
            np.asarray(self._end),
            types,
            links,
            self._entities.finish(self._view),
            np.asarray(self._confidence),
        )


def _entity_id(mention: Record) -> str | None:
    if (given := mention.get("entity_id")) is not None:
        return str(given)
    return own_nil_id(mention) if is_nil(mention.get("link")) else None


class _ColumnBuilder:
    def __init__(self) -> None:
        self._codes = Codes()
        self._chosen, self._offered, self._sizes = array("q"), array("q"), array("q")

    def choose(self, names: list[Chosen]) -> None:
        self._chosen.fromlist(list(map(self._codes.__getitem__, names)))

    def offer(self, candidates: list[Candidates]) -> None:
        offers = [scored(each) if each else () for each in candidates]
        self._sizes.fromlist(list(map(len, offers)))
        self._offered.fromlist(list(map(self._codes.__getitem__, chain.from_iterable(offers))))

    def extend(self, more: CodeColumn) -> None:
        more = more.recoded(self._codes.translate(more.names), [])
        self._chosen.frombytes(more.chosen.tobytes())
        self._offered.frombytes(more.offered.tobytes())
        self._sizes.fromlist(np.bincount(more.offered_to, minlength=len(more.chosen)).tolist())

    def finish(self, view: View) -> CodeColumn:
        chosen = np.asarray(self._chosen)
        return CodeColumn(
            self._codes.names(),
            chosen if view == "gold" else np.maximum(chosen, NULL),
            np.asarray(self._offered),
            np.repeat(np.arange(len(self._sizes)), np.asarray(self._sizes)),
        )
