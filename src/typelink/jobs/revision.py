"""Revising record files as a job."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from typelink.errors import InputError
from typelink.io import jsonl
from typelink.jobs.sources import Source
from typelink.jobs.task import Reject, Result, Task
from typelink.records import Entry, Record
from typelink.results.summary import Summary
from typelink.reviser import Reviser

SUFFIXES = (".jsonl", ".json", ".ndjson")
"""The files that a folder of records is searched for."""


class Revision(Task[jsonl.Chunk]):
    """Parses, revises and encodes runs of records.

    Args:
        arguments: For `Reviser`, with files by name.
        encode: Turns revised records into output.
    """

    def __init__(
        self,
        arguments: dict[str, Any],
        encode: Callable[[list[Record]], bytes] = jsonl.encode,
    ) -> None:
        self.settings, self._encode = arguments, encode
        self.needs = files_of(arguments)
        self._reviser = Reviser(**arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Revision, (self.settings, self._encode)  # each worker opens its own reviser

    def split(self, source: Source) -> Iterator[tuple[jsonl.Chunk, int]]:
        for chunk in jsonl.read_chunks(source.path, self.batch_bytes):
            yield chunk, sum(map(len, chunk.lines))

    def process(self, parts: list[jsonl.Chunk]) -> list[Result]:
        runs = [list(chunk.placed()) for chunk in parts]
        self._reviser.summary = Summary()
        outcomes = revise_lines(self._reviser, list(chain.from_iterable(runs)))
        results = []
        for run in runs:
            own = list(islice(outcomes, len(run)))
            records = [each for each in own if not isinstance(each, Reject)]
            rejects = [each for each in own if isinstance(each, Reject)]
            results.append(Result([self._encode(records)], rejects))
        results[-1] = results[-1]._replace(summary=self._reviser.summary)
        return results


def files_of(arguments: dict[str, Any]) -> list[str]:
    """The files that a reviser with these arguments reads: a task's `needs`."""
    return [arguments[name] for name in ("kb", "model", "labels", "rules") if arguments.get(name)]


def revise_lines(reviser: Reviser, lines: Sequence[tuple[bytes, str]]) -> Iterator[Record | Reject]:
    """Parse and revise a batch of lines, each with its place."""
    parsed = [_parse(line, place) for line, place in lines]
    revised = revise_each(reviser, [each for each in parsed if isinstance(each, Entry)])
    for (line, _), each in zip(lines, parsed, strict=True):
        outcome = next(revised) if isinstance(each, Entry) else each
        yield Reject(str(outcome), line) if isinstance(outcome, InputError) else outcome


def revise_each(reviser: Reviser, entries: Sequence[Entry]) -> Iterator[Record | InputError]:
    """Revise a batch, with an error in the place of each record that is at fault."""
    try:
        records = reviser.revise_entries(entries) if entries else []
    except InputError as error:
        if not str(error).startswith(tuple(entry.place for entry in entries)):
            raise  # the fault is in the set-up, and every record would meet it
        if len(entries) == 1:
            yield error
        else:
            half = len(entries) // 2
            yield from revise_each(reviser, entries[:half])
            yield from revise_each(reviser, entries[half:])
    else:
        yield from records


def _parse(line: bytes, place: str) -> Entry | InputError:
    try:
        return jsonl.parse(line, place)
    except InputError as error:
        return error
