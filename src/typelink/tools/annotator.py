"""From text to revised mentions: a tagger, then a linker, then the reviser."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from typelink.batch.score_order import ScoreOrder
from typelink.errors import InputError, TypelinkError
from typelink.io import dataframes
from typelink.io.locks import Lock
from typelink.io.offsets import to_code_points, to_utf16
from typelink.labels import PASSED, Labels
from typelink.records import Entry, Record, best, check
from typelink.records.plain import is_missing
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
        keep_types: Leave mentions that bring their own types as they are, rather than refuse them.
    """

    def __init__(
        self,
        tagger: Tagger | None,
        linker: Linker | None,
        reviser: "RecordReviser",
        *,
        keep_types: bool = False,
    ) -> None:
        self.tagger, self.linker, self.reviser = tagger, linker, reviser
        self._tagging, self._linking = _turn(tagger), _turn(linker)
        self._keep_types = keep_types
        self._built_in = Labels(reviser.types)
        self._utf16 = reviser.check is not check

    def annotate(self, document: str | Record) -> Record:
        """A text, or a record with `text`, as a revised record."""
        return next(self.stream([document]))

    def stream(self, documents: Iterable[str | Record]) -> Iterator[Record]:
        """Many of them, or the rows of a table with a column `text`, in order."""
        order = ScoreOrder()
        for batch in self._batches(documents):
            yield from self.reviser.revise_entries([self.entry(*each) for each in batch], order)

    def candidates(self, documents: Iterable[str | Record]) -> Iterator[Record]:
        """The tools' output alone, as `revise` and `fit` read it."""
        for batch in self._batches(documents):
            yield from (self.entry(*each).record for each in batch)

    def accept(self, document: Any, place: str) -> Placed:
        """Check that the tools can work on a document, and count its offsets as they do."""
        record = {"text": document} if isinstance(document, str) else document
        if not isinstance(record, dict) or not isinstance(record.get("text"), str):
            many = "; for many, call `stream`" * dataframes.is_table(record)
            raise InputError(f"expected an object with a 'text', not {record!r:.80}{many}", place)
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
            if (
                self.tagger is not None
                and not self._keep_types
                and any(mention.types for mention in given)
            ):
                raise InputError(
                    "the document has mentions with types, which the tagger would replace; "
                    "name no tagger, to link and revise them",
                    place,
                )
        return to_code_points(record) if self._utf16 else record, place

    def tag(self, batch: Sequence[Placed]) -> list[Placed]:
        """Copies of accepted documents, with checked mentions that each have their `text`."""
        mentions = [_mentions(record, at) if "mentions" in record else [] for record, at in batch]
        bare = [n for n, own in enumerate(mentions) if not (own and all(map(_has_types, own)))]
        if self.tagger is not None and bare:
            with self._tagging:
                found = list(self.tagger.tag([batch[n][0]["text"] for n in bare]))
            if len(found) != len(bare):
                raise TypelinkError(
                    f"the tagger answered for {len(found)} of {len(bare)} texts; "
                    "it must give one list of mentions for each"
                )
            for n, own in zip(bare, found, strict=True):
                tagged = _mentions({"text": batch[n][0]["text"], "mentions": own}, batch[n][1])
                mentions[n] = list(_typed(mentions[n], tagged)) if mentions[n] else tagged
        return [(r | {"mentions": own}, at) for (r, at), own in zip(batch, mentions, strict=True)]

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

    def is_value(self, label: str | None) -> bool:
        """Dates and numbers are not linked, but a user's own labels that pass through are."""
        return label is not None and self._built_in[label] == PASSED and self.reviser.passes(label)

    def _unlinked(self, record: Record, place: str) -> list[Record]:
        return [
            own
            for own, mention in zip(record["mentions"], check(record, place).mentions, strict=True)
            if not (mention.links or "link" in (mention.locked or ()))
            and not self.is_value(best(mention.types))
        ]

    def _batches(self, documents: Iterable[str | Record]) -> Iterator[Sequence[Placed]]:
        if isinstance(documents, str | Mapping):
            raise InputError("expected many documents; for one, call `annotate`")
        batch, size = [], 0
        for number, document in enumerate(dataframes.texts(documents), 1):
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


def _has_types(mention: Record) -> bool:
    types = mention.get("types")
    return not is_missing(types) and len(types) > 0  # type: ignore[arg-type]


def _typed(spans: list[Record], tagged: list[Record]) -> Iterator[Record]:
    """Each bare span with the types of the tagger's mention that overlaps it best, if any does."""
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
        fits = shares.get(nearest, 0) > 0 and not _has_types(span)
        yield span | {"types": tagged[nearest]["types"]} if fits else span


def _turn(tool: object) -> AbstractContextManager[object]:
    """A server bounds its own requests; any other tool serves one thread at a time."""
    return nullcontext() if isinstance(tool, Server) else Lock()
