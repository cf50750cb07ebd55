"""Annotating text files as a job."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from typelink.batch.score_order import ScoreOrder
from typelink.errors import InputError, ServiceError
from typelink.io import jsonl
from typelink.io.files import display_name, plain_name, read_text
from typelink.io.locks import Lock
from typelink.io.web import StatusError
from typelink.jobs import revision
from typelink.jobs.sources import Source
from typelink.jobs.task import Reject, Result, Task
from typelink.records import Record
from typelink.results.summary import Summary
from typelink.reviser import RecordReviser
from typelink.tools import Annotator
from typelink.tools.annotator import BATCH_CHARACTERS, MAX_CHARACTERS, Placed
from typelink.tools.choose import make_tools, survives_fork
from typelink.tools.server import ReplyError, Server

_RECORD_SUFFIXES = (*revision.SUFFIXES, ".parquet")
SUFFIXES = (".txt", *_RECORD_SUFFIXES)
"""The files that a folder is searched for."""

_BYTES_PER_REQUEST = 1 << 15
_INCIDENTAL = ("device", "requests", "timeout", "retries")
"""Settings that a resumed job may change."""
_RECORD = re.compile(r'[\s\[]*\{\s*"[^"\n]*"\s*:')

Part = Source | jsonl.Chunk
Stage = Callable[[Sequence[Placed]], Sequence[Placed]]


class AnnotationSetup(NamedTuple):
    """What decides the output, besides the files."""

    tools: dict[str, Any]
    """Arguments for `make_tools`."""
    reviser: dict[str, Any]
    """Arguments for `Reviser`, with files by name."""
    layout: str | None = None
    """`text` or `records`; by default as each file's extension says."""


@dataclass
class _Item:
    """A document on its way through the stages, until one of them fails it."""

    line: bytes | None
    place: str
    record: Any = None
    revised: Any = None
    failure: str | None = None


class Annotation(Task[Part]):
    """Tags, links and revises. Its first stream is the result, its second the tools' candidates.

    Args:
        encode: Turns revised records into the result.
        keep_going: Whether there is a rejects file, which makes it worth finding out if a
            server's silence is the fault of one document.
    """

    def __init__(
        self,
        setup: AnnotationSetup,
        encode: Callable[[list[Record]], bytes] = jsonl.encode,
        keep_going: bool = False,
    ) -> None:
        self._setup, self._encode, self._keep_going = setup, encode, keep_going
        lasting = {name: value for name, value in setup.tools.items() if name not in _INCIDENTAL}
        self.settings = setup._replace(tools=lasting)
        self.needs = revision.files_of(setup.reviser)
        reviser = RecordReviser(**setup.reviser)
        tagger, linker = make_tools(reviser, **setup.tools)
        self._annotator = Annotator(tagger, linker, reviser)
        self._revising, self._order = Lock(), ScoreOrder()

        tools: list[object] = [tagger, linker]
        servers = [tool for tool in tools if isinstance(tool, Server)]
        self.threads = bool(reviser.asker) or not survives_fork(tagger, linker, reviser.kb)
        self.workers = (2 if servers else 1) if self.threads else None
        """By default: a neural tagger uses every core itself, and a server's waits overlap."""
        self.batch_bytes = max(
            [BATCH_CHARACTERS, *(s.requests * _BYTES_PER_REQUEST for s in servers)]
        )
        if reviser.asker:
            self.batch_bytes = max(self.batch_bytes, revision.ASKING_BATCH_BYTES >> 3)  # of text

    def __reduce__(self) -> tuple[Any, ...]:
        return Annotation, (self._setup, self._encode, self._keep_going)  # a worker loads its own

    def split(self, source: Source) -> Iterator[tuple[Part, int]]:
        layout = self._setup.layout
        if layout is None:
            suffix = plain_name(source.path).suffix.lower()
            layout = "records" if suffix in _RECORD_SUFFIXES else "text"
        if layout == "text":
            yield source, source.size
        else:
            yield from super().split(source)

    def process(self, parts: list[Part]) -> list[Result]:
        groups = [list(self._read(part)) for part in parts]
        items = [item for group in groups for item in group]
        self._apply(self._annotator.tag, self._annotator.tagger, items)
        self._apply(self._annotator.link, self._annotator.linker, items)
        summary = self._revise(items)
        results = []
        for group in groups:
            good = [item for item in group if item.failure is None]
            data = (
                self._encode([item.revised for item in good]),
                jsonl.encode(item.record for item in good),
            )
            rejects = [Reject(item.failure, item.line) for item in group if item.failure]
            results.append(Result(data, rejects))
        results[-1] = results[-1]._replace(summary=summary)
        return results

    def _read(self, part: Part) -> Iterator[_Item]:
        if isinstance(part, Source):
            yield self._accept(
                _Item(None, display_name(part.path)), partial(_text, part, self._setup.layout)
            )
        else:
            for line, place in part.placed():
                yield self._accept(_Item(line, place), partial(jsonl.decode, line, place))

    def _accept(self, item: _Item, read: Callable[[], Any]) -> _Item:
        try:
            item.record, _ = self._annotator.accept(read(), item.place)
        except InputError as error:
            item.failure = str(error)
        return item

    def _apply(self, stage: Stage, tool: object, items: list[_Item]) -> None:
        """Put the sound items through a stage; if it fails, find those that are at fault."""
        items = [item for item in items if item.failure is None]
        try:
            done = stage([(item.record, item.place) for item in items]) if items else []
        except (InputError, ServiceError) as error:
            if isinstance(error, ServiceError):
                answered = isinstance(error, StatusError | ReplyError)
                if not isinstance(tool, Server) or not (answered or self._keep_going):
                    raise
                tool.probe()  # an outage ends the job, or it would reject every document
            if len(items) > 1:
                each = tool.map if isinstance(tool, Server) else map
                list(each(partial(self._apply, stage, tool), [[item] for item in items]))
            else:
                placed = isinstance(error, InputError) and error.place == items[0].place
                items[0].failure = str(error) if placed else f"{items[0].place}: {error}"
        else:
            for item, (record, _) in zip(items, done, strict=True):
                item.record = record

    def _revise(self, items: list[_Item]) -> Summary:
        entries, sound = [], []
        for item in items:
            try:
                if item.failure is None:
                    entries.append(self._annotator.entry(item.record, item.place))
                    item.record = entries[-1].record
                    sound.append(item)
            except InputError as error:
                item.failure = str(error)
        reviser = self._annotator.reviser
        with self._revising:
            reviser.summary = Summary()
            for item, outcome in zip(
                sound, revision.revise_each(reviser, entries, self._order), strict=True
            ):
                if isinstance(outcome, InputError):
                    item.failure = str(outcome)
                else:
                    item.revised = outcome
            return reviser.summary


def _text(source: Source, layout: str | None) -> Record:
    """A file as one document."""
    text, place = read_text(source.path, MAX_CHARACTERS + 1), display_name(source.path)
    wide = text.rstrip("\0").count("\0") > len(text) / 10  # UTF-16 with no mark, or binary
    if wide or text.startswith(("%PDF-", "{\\rtf")):
        raise InputError("this is not plain text; save it as UTF-8 text", place)
    if layout is None and _RECORD.match(text):
        raise InputError(
            "this looks like JSON; pass --from records, or --from text to annotate it as it is",
            place,
        )
    return {"id": "stdin" if source.path == "-" else source.stem, "text": text}
