"""The loop of a job: split the sources, process batches of parts, and write them in order."""

import errno
import logging
import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from typelink.errors import TypelinkError
from typelink.io.files import EmptyResultError, StrPath
from typelink.io.jsonl import Chunk
from typelink.jobs import sinks
from typelink.jobs.progress import Progress
from typelink.jobs.sources import Source
from typelink.jobs.task import Output, Part, Result, Task
from typelink.jobs.workers import ordered_map

log = logging.getLogger(__name__)

_MAX_PARTS = 256


@dataclass
class Report:
    """What a job did. As text, it is the closing summary."""

    summary: Any = None
    """The sum of the results' summaries; None if there was none."""
    files: int = 0
    resumed: int = 0
    """Files that an earlier run had finished, which the other counts leave out."""
    rejected: int = 0
    rejects: StrPath | None = None

    def __str__(self) -> str:
        lines = [] if self.summary is None else [str(self.summary)]
        if self.files + self.resumed > 1 or self.resumed:
            earlier = f"; {self.resumed:,} finished earlier and not counted" if self.resumed else ""
            lines.append(f"Files: {self.files:,} done{earlier}.")
        if self.rejected:
            where = "the output" if self.rejects == "-" else self.rejects
            lines.append(f"Rejected records: {self.rejected:,}; the reasons are in {where}.")
        return "\n".join(lines) or "The input holds no records."


def run(
    task: Task[Any],
    sources: Sequence[Source],
    outputs: Sequence[Output],
    *,
    workers: int | None = None,
    resume: bool = False,
    rejects: StrPath | None = None,
) -> Report:
    """Run a task. What is written does not depend on the number of workers.

    Args:
        outputs: One for each stream of the task's results: all files, or all folders.
        workers: How many processes or threads; by default one for each core, if the job is long.
        resume: Keep the files that the same job has already finished in the output folder.
        rejects: A file for bad records and their reasons. Without it, the first ends the job.
            With `-` for both this and the output, each takes its record's place.
    """
    sink = sinks.choose(task, sources, outputs, rejects, resume)
    report = Report(rejects=rejects)
    on_screen = outputs[0].path in (None, "-") and sys.stdout.isatty()
    try:
        with (
            sink.job(sources) as todo,
            closing(Progress(todo, show=not on_screen)) as progress,
            closing(
                _results(task, todo, workers, sinks.among_results(outputs, rejects))
            ) as results,
        ):
            report.resumed = len(sources) - len(todo)
            for source in todo:
                with sink.source(source):
                    for processed, size in iter(results.__next__, None):
                        result = task.complete(processed)
                        sink.write(result)
                        _count(report, result)
                        progress.advance(source, size)
                    if isinstance(sink, sinks.FolderSink) or source is todo[-1]:
                        sink.write(Result(task.finish()))
                report.files += 1
                progress.finish(source)
    except BaseException as error:
        if isinstance(error, EmptyResultError):
            log.info("%s", report)
        elif isinstance(sink, sinks.FolderSink) and (finished := report.files + report.resumed):
            log.info("%s of %s files are finished; --resume keeps them.", finished, len(sources))
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            where = outputs[0].path or "standard output"
            raise TypelinkError(f"cannot write {where}: {error.strerror}; make room") from error
        raise
    return report


def _count(report: Report, result: Result) -> None:
    report.rejected += len(result.rejects)
    if report.summary is None:
        report.summary = result.summary
    elif result.summary is not None:
        report.summary = report.summary + result.summary


def _results(
    task: Task[Any], sources: Sequence[Source], workers: int | None, singly: bool
) -> Generator[tuple[Result, int] | None, None, None]:
    """Each part's result and size, in order, with None at the end of each source."""
    sizes: deque[int | None] = deque()  # of the parts in flight, with the same Nones

    def ends() -> Iterator[None]:
        while sizes and sizes[0] is None:
            sizes.popleft()
            yield None

    batches = _batches(task, sources, sizes, singly)
    mapped = ordered_map(task.process, batches, workers, task.threads, _is_awaited, task.prepare)
    with closing(mapped) as done:
        try:
            for results in done:
                for result in results:
                    yield from ends()
                    yield result, sizes.popleft() or 0
                yield from ends()
        except Exception:
            yield from ends()  # the sources before the failure are whole
            raise
        yield from ends()


def _is_awaited(batch: list[Any]) -> bool:
    return isinstance(batch[-1], Chunk) and batch[-1].paused


def _singly(parts: Iterator[tuple[Any, int]]) -> Iterator[tuple[Any, int]]:
    """A part for each record, so that results and rejects are written in the input's order."""
    for part, size in parts:
        if not isinstance(part, Chunk) or not part.lines:
            yield part, size
            continue
        for at, line in enumerate(part.lines):
            paused = part.paused and at == len(part.lines) - 1
            yield part._replace(first=part.first + at, lines=[line], paused=paused), len(line)


def _batches(
    task: Task[Part], sources: Sequence[Source], sizes: deque[int | None], singly: bool
) -> Iterator[list[Part]]:
    batch: list[Part] = []
    total = 0
    try:
        for source in sources:
            parts = task.split(source)
            for part, size in _singly(parts) if singly else parts:
                batch.append(part)
                sizes.append(size)
                total += size
                if total >= task.batch_bytes or len(batch) == _MAX_PARTS or _is_awaited(batch):
                    yield batch
                    batch, total = [], 0
            sizes.append(None)
    except Exception:
        if batch:  # what was read before the failure comes before it
            yield batch
        raise
    if batch:
        yield batch
