"""What a command supplies to run as a job."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from typelink.errors import InputError
from typelink.io import jsonl
from typelink.io.files import StrPath
from typelink.jobs.sources import Source
from typelink.records import Check, Entry

Part = TypeVar("Part")


class Output(NamedTuple):
    """Where one of a task's streams goes.

    A file, or standard output (`None`), takes every input's results in order. A folder takes one
    file for each input, under the input's name with `suffix`. Each file written gets the
    header. JSON Lines that go to a name that ends in `.parquet` become Parquet.
    """

    path: StrPath | None
    suffix: str = ".jsonl"
    header: bytes = b""
    keep_parquet: bool = False
    """Whether, in a folder, a Parquet input gives a Parquet file."""


class Reject(NamedTuple):
    """A bad record. It ends the job, unless there is a rejects file to keep it."""

    reason: str
    """The error's whole message, which starts with the place."""
    record: bytes | None = None
    """The record as it was read; None where the record is a whole file."""

    @property
    def text(self) -> str:
        """The record, with bytes that are not UTF-8 as escapes."""
        return (self.record or b"").rstrip(b"\r\n").decode(errors="backslashreplace")

    @property
    def line(self) -> bytes:
        """Its line in a rejects file."""
        reason = self.reason.encode(errors="backslashreplace").decode()  # any file name
        return msgspec.json.encode({"reason": reason, "record": self.text or None}) + b"\n"


def parse_or_reject(line: bytes, place: str, check: Check) -> Entry | Reject:
    try:
        return jsonl.parse(line, place, check)
    except InputError as error:
        return Reject(str(error), line)


class Result(NamedTuple):
    """What became of one part."""

    data: Sequence[bytes] = ()
    """What to append to each of the job's outputs; streams with no output are dropped."""
    rejects: Sequence[Reject] = ()
    summary: Any = None
    """Counts that add with `+`. A batch's counts may all go on one of its results."""
    collected: Any = None
    """What the task's `complete` gets."""


class Task(ABC, Generic[Part]):
    """Work that splits into independent parts, such as runs of records or whole files.

    The first batch always runs in the calling thread, so whatever it loads is ready before any
    worker starts. Worker processes get the task by fork on Linux and by pickle elsewhere; parts
    and results always travel by pickle. A task with `threads` needs no pickling.
    """

    threads = False
    """Whether the workers are threads, all calling `process` on this one object: for tasks that
    wait on servers, or hold something that cannot be forked, such as a connection or a GPU."""
    batch_bytes = 1 << 17
    """Parts, of one file or several, are gathered into batches of about this size. Records are
    fastest in batches that stay in the processor's cache once parsed."""
    settings: Any = None
    """Everything but files that affects the output, as data that msgspec can encode. Resuming
    redoes the files that were written under other settings."""
    needs: Sequence[StrPath] = ()
    """Other files that affect the output, such as a model. They are never overwritten, and
    resuming redoes everything if one has changed. Names that are not files are ignored."""

    def split(self, source: Source) -> Iterator[tuple[Any, int]]:
        """Yield a source's parts, by default runs of records, each with its bytes of input.

        This runs in the main process, so leave the parsing to `process` where possible: a
        format that is read whole yields `(source, source.size)`.
        """
        for chunk in jsonl.read_chunks(source.path, self.batch_bytes):
            yield chunk, sum(map(len, chunk.lines))

    @abstractmethod
    def process(self, parts: list[Part]) -> list[Result]:
        """Return one result for each part. Any exception ends the job."""

    def prepare(self) -> None:
        """Load, just before workers start, what each would otherwise load for itself."""

    def complete(self, result: Result) -> Result:
        """Finish a result in the main process, in order, before it is written."""
        return result

    def finish(self) -> Sequence[bytes]:
        """What to append to each output before it closes: once, or for each input in a folder."""
        return ()
