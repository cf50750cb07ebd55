"""From text to revised mentions: a tagger, then a linker, then the reviser."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from typelink.errors import InputError, TypelinkError
from typelink.io.locks import Lock
from typelink.io.offsets import to_code_points, to_utf16
from typelink.labels import PASSED, Labels
from typelink.records import Entry, Record, best, check
from typelink.tools.base import Linker, Tagger
from typelink.tools.server import Server

if TYPE_CHECKING:
    from typelink.reviser import RecordReviser

MAX_CHARACTERS = 20_000_000
BATCH_CHARACTERS = 1 << 17

_PLACING = ("start", "end", "text")

Placed = tuple[Record, str]
"""A document, and the place that starts any message about it."""


class Annotator:
    """Runs tools on text and revises their output. Threads can share it.

    Args:
        tagger: Finds the mentions, or gives types to the bare spans that a document has. With
            None, the documents bring their own mentions.
        linker: Is given the mentions that have no `links` yet, but for dates and numbers.
    """

    def __init__(
        self, tagger: Tagger | None, linker: Linker | None, reviser: "RecordReviser"
    ) -> None:
        self.tagger, self.linker, self.reviser = tagger, linker, reviser
        self._tagging, self._linking = _turn(tagger), _turn(linker)
        self._built_in = Labels(reviser.types)
        self._utf16 = reviser.check is not check

    def annotate(self, document: str | Record) -> Record:
        """A text, or a record with `text`, as a revised record."""
        return next(self.stream([document]))

    def stream(self, documents: Iterable[str | Record]) -> Iterator[Record]:
        """Many of them, in order, a batch at a time."""
        for batch in self._batches(documents):
            yield from self.reviser.revise_entries([self.entry(*each) for each in batch])

    def candidates(self, documents: Iterable[str | Record]) -> Iterator[Record]:
        """The tools' output alone, as `revise` and `fit` read it."""
        for batch in self._batches(documents):
            yield from (self.entry(*each).record for each in batch)

    def accept(self, document: Any, place: str) -> Placed:
        """Check that the tools can work on a document, and count its offsets as they do."""
        record = {"text": document} if isinstance(document, str) else document
        if not isinstance(record, dict) or not isinstance(record.get("text"), str):
            raise InputError(f"expected an object with a 'text', not {record!r:.80}", place)
        if len(record["text"]) > MAX_CHARACTERS:
            raise InputError(
                f"the text is longer than the limit of {MAX_CHARACTERS:,} characters; "
                "split it into documents",
                place,
            )
        if self.tagger is None and "mentions" not in record:
            raise InputError(
                "the document has no mentions; name a tagger to find them, such as "
                "spacy:en_core_web_sm or hf:dslim/bert-base-NER",
                place,
            )
        if "mentions" in record:
            given = self.reviser.check(record, place).mentions
            if self.tagger is not None and any(mention.types for mention in given):
                raise InputError(
                    "the document has mentions with types, which the tagger would replace; "
                    "name no tagger, to link and revise them",
                    place,
                )
        return to_code_points(record) if self._utf16 else record, place

    def tag(self, batch: Sequence[Placed]) -> list[Placed]:
        """Copies of accepted documents, with checked mentions that each have their `text`."""
        if self.tagger is None:
            return [(record | {"mentions": _mentions(record, at)}, at) for record, at in batch]
        with self._tagging:
            found = list(self.tagger.tag([record["text"] for record, _ in batch]))
        if len(found) != len(batch):
            raise TypelinkError(
                f"the tagger answered for {len(found)} of {len(batch)} texts; "
                "it must give one list of mentions for each"
            )
        tagged = []
        for (record, place), own in zip(batch, found, strict=True):
            mentions = _mentions({"text": record["text"], "mentions": own}, place)
            if record.get("mentions"):
                mentions = list(_typed(_mentions(record, place), mentions))
            tagged.append((record | {"mentions": mentions}, place))
        return tagged

    def link(self, batch: Sequence[Placed]) -> Sequence[Placed]:
        """Add the linker's candidates to tagged documents, in place."""
        if self.linker is None:
            return batch
        documents = [
            record | {"mentions": mentions}
            for record, place in batch
            if (mentions := self._unlinked(record, place))
        ]
        if documents:
            with self._linking:
                self.linker.link(documents)
        return batch

    def entry(self, record: Record, place: str) -> Entry:
        """A tagged and linked document as the reviser takes it, in the reviser's offsets."""
        return self.reviser.check(to_utf16(record) if self._utf16 else record, place)

    def _is_value(self, label: str | None) -> bool:
        """Dates and numbers are not linked, but a user's own labels that pass through are."""
        return label is not None and self._built_in[label] == PASSED and self.reviser.passes(label)

    def _unlinked(self, record: Record, place: str) -> list[Record]:
        return [
            own
            for own, mention in zip(record["mentions"], check(record, place).mentions, strict=True)
            if not (mention.links or "link" in (mention.locked or ()))
            and not self._is_value(best(mention.types))
        ]

    def _batches(self, documents: Iterable[str | Record]) -> Iterator[Sequence[Placed]]:
        if isinstance(documents, str | dict):
            raise InputError("expected many documents; for one, call `annotate`")
        batch, size = [], 0
        for number, document in enumerate(documents, 1):
            batch.append(self.accept(document, f"document {number}"))
            size += len(batch[-1][0]["text"]) + 1
            if size >= BATCH_CHARACTERS:
                yield self.link(self.tag(batch))
                batch, size = [], 0
        if batch:
            yield self.link(self.tag(batch))


def _mentions(record: Record, place: str) -> list[Record]:
    text = record["text"]
    return [
        {"start": at.start, "end": at.end, "text": text[at.start : at.end]}
        | {key: value for key, value in own.items() if key not in _PLACING}
        for at, own in zip(check(record, place).mentions, record["mentions"] or (), strict=True)
    ]


def _typed(spans: list[Record], tagged: list[Record]) -> Iterator[Record]:
    """Each span with the types of the tagger's mention that overlaps it best, if any does."""
    tagged = sorted((each for each in tagged if each.get("types")), key=lambda each: each["start"])
    starts = [each["start"] for each in tagged]
    reaches = list(accumulate((each["end"] for each in tagged), max))
    for span in spans:
        start, end = span["start"], span["end"]
        shares = {
            index: (min(end, other["end"]) - max(start, other["start"]))
            / max(1, max(end, other["end"]) - min(start, other["start"]))
            for index in range(bisect_left(reaches, start), bisect_left(starts, end))
            for other in [tagged[index]]
        }
        nearest = max(shares, key=shares.__getitem__, default=-1)
        yield span | {"types": tagged[nearest]["types"]} if shares.get(nearest, 0) > 0 else span


def _turn(tool: object) -> AbstractContextManager[object]:
    """A server bounds its own requests; any other tool serves one thread at a time."""
    return nullcontext() if isinstance(tool, Server) else Lock()
