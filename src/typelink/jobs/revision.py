"""Revising record files as a job."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from typelink.batch.score_order import ScoreOrder
from typelink.corrections import table_files
from typelink.errors import InputError, TypelinkError
from typelink.io import jsonl
from typelink.io.files import is_parquet
from typelink.io.web import is_url
from typelink.jobs.sources import Source
from typelink.jobs.task import Reject, Result, Task, parse_or_reject
from typelink.kb import kb_files
from typelink.records import Entry, Record, Unread
from typelink.results.summary import Summary
from typelink.reviser import RecordReviser

if TYPE_CHECKING:
    from typelink.io.parquet import Rows

log = logging.getLogger(__name__)

SUFFIXES = (".jsonl", ".json", ".ndjson")
"""The files that a folder of records is searched for."""

BATCH_BYTES = 1 << 19
"""The default method takes a millisecond for any batch, beside its time for the mentions."""
ASKING_BATCH_BYTES = 4 << 20
"""In a large batch, the judge's budget goes where it gains the most."""

Outcome = Record | Reject


class Revision(Task["jsonl.Chunk | Rows"]):
    """Parses, revises and encodes runs of records.

    Args:
        arguments: For `Reviser`, with files by name.
        encode: Turns revised records into output.
        columns: Whether Parquet goes to Parquet, so that its columns can keep their types.
    """

    def __init__(
        self,
        arguments: dict[str, Any],
        encode: Callable[[list[Record]], bytes] = jsonl.encode,
        columns: bool = False,
    ) -> None:
        self.settings, self._encode, self._columns = arguments, encode, columns
        self.needs = files_of(arguments)
        self._reviser = RecordReviser(**arguments)
        self._reviser.plain = columns
        self._order = ScoreOrder()
        self.unread = Unread()
        self.batch_bytes = ASKING_BATCH_BYTES if self._reviser.asker else BATCH_BYTES

    def __reduce__(self) -> tuple[Any, ...]:
        return Revision, (self.settings, self._encode, self._columns)  # a worker opens its own

    def workers(self, wanted: int | None) -> int | None:
        """How many workers suit the knowledge base and the judge."""
        if not any(map(is_url, kb_files(self.settings.get("kb")))):
            return wanted or (1 if self._reviser.asker else None)
        if (wanted or 1) > 1:
            log.info("Using one worker, so that the endpoint is asked about each entity once.")
        return 1

    def split(self, source: Source) -> Iterator[tuple["jsonl.Chunk | Rows", int]]:
        if self._columns and is_parquet(source.path):
            from typelink.io import parquet

            for rows in parquet.read(source.path, self.batch_bytes):
                yield rows, rows.batch.nbytes
        else:
            yield from super().split(source)

    def process(self, parts: list["jsonl.Chunk | Rows"]) -> list[Result]:
        chunks = [part if isinstance(part, jsonl.Chunk) else jsonl.of_rows(part) for part in parts]
        runs = [list(chunk.placed()) for chunk in chunks]
        self._reviser.summary = Summary()
        outcomes = revise_lines(self._reviser, list(chain.from_iterable(runs)), self._order)
        try:
            groups = [list(islice(outcomes, len(run))) for run in runs]
            outcomes.close()  # frees the parsed records before their copies are encoded
            results = list(map(self._result, parts, groups))
        except MemoryError:
            line, place = max(chain.from_iterable(runs), key=lambda placed: len(placed[0]))
            raise TypelinkError(
                f"{place}: out of memory for a document of {len(line) / 1e6:,.1f} MB; split it, "
                "or use fewer --workers"
            ) from None
        results[-1] = results[-1]._replace(summary=self._reviser.summary)
        return results

    def prepare(self) -> None:
        self._reviser.compile()

    def complete(self, result: Result) -> Result:
        self.unread.merge(result.collected)
        return result

    def _result(self, part: "jsonl.Chunk | Rows", outcomes: list[Outcome]) -> Result:
        records = [each for each in outcomes if not isinstance(each, Reject)]
        rejects = [each for each in outcomes if isinstance(each, Reject)]
        if isinstance(part, jsonl.Chunk):
            data = self._encode(records)
        else:
            from typelink.io import arrow, parquet

            sound = part.batch.filter([not isinstance(each, Reject) for each in outcomes])
            table = arrow.with_results(sound, records, arrow.result_fields(self.settings))
            data = parquet.Packed(parquet.pack(table) if records else b"")
        return Result([data], rejects, collected=Unread().see(records))


def files_of(arguments: dict[str, Any]) -> list[Any]:
    """The files that a reviser with these arguments reads: a task's `needs`."""
    files = [arguments.get(name) for name in ("model", "labels", "rules")]
    files += [*kb_files(arguments.get("kb")), *table_files(arguments.get("corrections"))]
    return list(filter(None, files))


def revise_lines(
    reviser: RecordReviser, lines: Sequence[tuple[bytes, str]], order: ScoreOrder | None = None
) -> Generator[Outcome, None, None]:
    """Parse and revise a batch of lines, each with its place."""
    parsed = [parse_or_reject(line, place, reviser.check) for line, place in lines]
    revised = revise_each(reviser, [each for each in parsed if isinstance(each, Entry)], order)
    for (line, _), each in zip(lines, parsed, strict=True):
        outcome = next(revised) if isinstance(each, Entry) else each
        yield Reject(str(outcome), line) if isinstance(outcome, InputError) else outcome


def revise_each(
    reviser: RecordReviser, entries: Sequence[Entry], order: ScoreOrder | None = None
) -> Iterator[Record | InputError]:
    """Revise a batch, with an error in the place of each record that is at fault."""
    order = order or ScoreOrder()
    try:
        records = reviser.revise_entries(entries, order) if entries else []
    except InputError as error:
        if not any(entry.place == error.place for entry in entries):
            raise  # the fault is in the set-up, and every record would meet it
        if len(entries) == 1:
            yield error
        else:
            half = len(entries) // 2
            yield from revise_each(reviser, entries[:half], order)
            yield from revise_each(reviser, entries[half:], order)
    else:
        yield from records
