"""From text to revised mentions: a tagger, then a linker, then the reviser."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from typelink.errors import InputError, TypelinkError
from typelink.labels import LABEL_MAPS
from typelink.records import Record, best, check
from typelink.tools.base import Linker, Tagger
from typelink.tools.server import Server

if TYPE_CHECKING:
    from typelink.reviser import Reviser

MAX_CHARACTERS = 20_000_000
BATCH_CHARACTERS = 1 << 17

_PLACING = ("start", "end", "text")
_VALUES = {label for label_map in LABEL_MAPS.values() for label in label_map.passed}

Placed = tuple[Record, str]
"""A document, and the place that starts any message about it."""


class Annotator:
    """Runs tools on text and revises their output. Threads can share it.

    Args:
        tagger: Finds the mentions; with None, the documents bring their own.
        linker: Is given the mentions that have no `links` yet, but for dates and numbers.
    """

    def __init__(self, tagger: Tagger | None, linker: Linker | None, reviser: "Reviser") -> None:
        self.tagger, self.linker, self.reviser = tagger, linker, reviser
        self._tagging, self._linking = _turn(tagger), _turn(linker)
        self._values = _VALUES.difference(reviser.types)

    def annotate(self, document: str | Record) -> Record:
        """A text, or a record with `text`, as a revised record."""
        return next(self.stream([document]))

    def stream(self, documents: Iterable[str | Record]) -> Iterator[Record]:
        """Many of them, in order, a batch at a time."""
        for batch in self._batches(documents):
            yield from self.reviser.revise_entries([check(*each) for each in batch])

    def candidates(self, documents: Iterable[str | Record]) -> Iterator[Record]:
        """The tools' output alone, as `revise` and `fit` read it."""
        for batch in self._batches(documents):
            yield from (check(*each).record for each in batch)

    def accept(self, document: Any, place: str) -> Placed:
        """Check that the tools can work on a document."""
        record = {"text": document} if isinstance(document, str) else document
        if not isinstance(record, dict) or not isinstance(record.get("text"), str):
            raise InputError(f"{place}: expected an object with a 'text', not {record!r:.80}")
        if len(record["text"]) > MAX_CHARACTERS:
            raise InputError(
                f"{place}: the text is longer than the limit of {MAX_CHARACTERS:,} characters; "
                "split it into documents"
            )
        if self.tagger is None and "mentions" not in record:
            raise InputError(f"{place}: the document has no mentions; name a tagger to find them")
        if self.tagger is not None and record.get("mentions"):
            raise InputError(
                f"{place}: the document has mentions, which the tagger would replace; "
                "name no tagger, to link and revise them"
            )
        return record, place

    def tag(self, batch: Sequence[Placed]) -> list[Placed]:
        """Copies of accepted documents, with checked mentions that each have their `text`."""
        if self.tagger is None:
            found = [record["mentions"] for record, _ in batch]
        else:
            with self._tagging:
                found = list(self.tagger.tag([record["text"] for record, _ in batch]))
            if len(found) != len(batch):
                raise TypelinkError(
                    f"the tagger answered for {len(found)} of {len(batch)} texts; "
                    "it must give one list of mentions for each"
                )
        tagged = []
        for (record, place), mentions in zip(batch, found, strict=True):
            record, text = record | {"mentions": mentions}, record["text"]
            record["mentions"] = [
                {"start": at.start, "end": at.end, "text": text[at.start : at.end]}
                | {key: value for key, value in own.items() if key not in _PLACING}
                for at, own in zip(check(record, place).mentions, mentions or (), strict=True)
            ]
            tagged.append((record, place))
        return tagged

    def link(self, batch: Sequence[Placed]) -> Sequence[Placed]:
        """Add the linker's candidates to tagged documents, in place."""
        documents = [
            record | {"mentions": mentions}
            for record, _ in batch
            if (mentions := [each for each in record["mentions"] if self._wants_links(each)])
        ]
        if documents and self.linker is not None:
            with self._linking:
                self.linker.link(documents)
        return batch

    def _wants_links(self, mention: Record) -> bool:
        settled = mention.get("links") or "link" in (mention.get("locked") or ())
        return not settled and best(mention.get("types")) not in self._values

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


def _turn(tool: object) -> AbstractContextManager[object]:
    """A server bounds its own requests; any other tool serves one thread at a time."""
    return nullcontext() if isinstance(tool, Server) else threading.Lock()
