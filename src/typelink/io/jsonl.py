"""Record files: JSON Lines, a JSON array, or Parquet."""

import codecs
import io
import os
import select
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import msgspec

from typelink.errors import InputError
from typelink.io.decoding import decode as decode
from typelink.io.decoding import decode_several
from typelink.io.files import StrPath, display_name, is_parquet, open_bytes, open_output
from typelink.records import Check, Entry, Record, check

if TYPE_CHECKING:
    from typelink.io.parquet import Rows

MAX_LINE_BYTES = 512 << 20
CHUNK_BYTES = 1 << 19

_BULK_BYTES = 1 << 16
_REFILL_SECONDS = 0.002
"""How long a pipe that has just given a bulk of bytes may take to fill again."""

_encoder = msgspec.json.Encoder()


class Chunk(NamedTuple):
    """Consecutive records of one file, not yet parsed."""

    source: str
    unit: str
    first: int
    lines: list[bytes]
    paused: bool = False
    """Whether a pipe had no more to give. Its writer may be waiting for these records' results."""

    def placed(self) -> Iterator[tuple[bytes, str]]:
        """Each line that is not blank, with its place."""
        for number, line in enumerate(self.lines, self.first):
            if line and not line.isspace():
                yield line, f"{self.source}, {self.unit} {number}"


def read(path: StrPath, check: Check = check) -> Iterator[Entry]:
    """Stream a file's records, checked."""
    for chunk in read_chunks(path):
        for line, place in chunk.placed():
            yield parse(line, place, check)


def read_chunks(path: StrPath, size: int = CHUNK_BYTES) -> Iterator[Chunk]:
    """Split a file into runs of whole records, of about `size` bytes each.

    A pipe gives a shorter run, perhaps an empty one, whenever it has no more for now.
    """
    if is_parquet(path):
        from typelink.io import parquet

        yield from map(of_rows, parquet.read(path, size))
        return
    with open_bytes(path) as stream:
        yield from split(stream, display_name(path), size, _pause_test(stream))


def of_rows(rows: "Rows") -> Chunk:
    """A run of a Parquet file's rows as JSON."""
    from typelink.io import arrow

    return Chunk(rows.source, "row", rows.first, arrow.to_lines(rows.batch))


def split(
    stream: BinaryIO,
    source: str,
    size: int = CHUNK_BYTES,
    pauses: Callable[[int], bool] | None = None,
) -> Iterator[Chunk]:
    """As `read_chunks`, for an open, buffered stream."""
    number, opened = 1, False
    runs = _runs_of_lines(stream, size, pauses)
    for lines, paused in runs:
        if lines is None:
            raise InputError(
                f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB; write one "
                "document a line, and split this one",
                f"{source}, line {number}",
            )
        if lines and number == 1:
            lines[0] = _without_mark(lines[0], source)
        if not opened and (opening := next(filter(None, map(_opening, lines)), None)):
            opened = True
            if opening == b"{" or opening.startswith(b"["):
                whole = _whole([b"\n" * (number - 1), *lines], runs, source)
                yield from _split_value(whole, source, size)
                return
        yield Chunk(source, "line", number, lines, paused)
        number += len(lines)


def parse(line: bytes, place: str, check: Check = check) -> Entry:
    """Decode and check one record."""
    return check(decode(line, place), place)


def encode(records: Iterable[Record]) -> bytes:
    """Records as JSON Lines."""
    return _encoder.encode_lines(records)


def write(records: Iterable[Record], path: StrPath | None) -> None:
    """Stream records to a file, whole or not at all."""
    with open_output(path) as stream, ExitStack() as stack:
        append: Callable[[bytes], object] = stream.write
        if path is not None and is_parquet(path):
            from typelink.io import parquet

            append = stack.enter_context(parquet.writer(stream, path))
        records = iter(records)
        while some := list(islice(records, 32)):
            append(encode(some))


def _pause_test(stream: BinaryIO) -> Callable[[int], bool] | None:
    """For a pipe, whether the next read would wait, given the size of the last."""
    try:
        descriptor = stream.fileno()
    except (OSError, AttributeError):
        return None
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        return None
    if sys.platform == "win32":  # which cannot ask a pipe
        return lambda size: True
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # room for the writer to get ahead by several batches
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)

    def pauses(size: int) -> bool:
        patience = _REFILL_SECONDS if size >= _BULK_BYTES else 0
        return not select.select([descriptor], [], [], patience)[0]

    return pauses


def _runs_of_lines(
    stream: BinaryIO, size: int, pauses: Callable[[int], bool] | None
) -> Iterator[tuple[list[bytes] | None, bool]]:
    """Whole lines, and whether the stream paused after them; None for a line past the limit."""
    lines: list[bytes] = []
    unfinished = bytearray()
    total = 0
    while block := stream.read1(size):  # type: ignore[attr-defined]
        # A carriage return at the very end may be half of a line end.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        fresh = _lines(block[:end])
        if len(unfinished) + len(fresh[0] if fresh else block) > MAX_LINE_BYTES:
            yield lines, False
            yield None, False
            return
        if fresh and unfinished:
            unfinished += fresh[0]
            fresh[:1] = _lines(bytes(unfinished))
            unfinished.clear()
        lines += fresh
        unfinished += block[end:]
        total += len(block)
        if (paused := pauses is not None and pauses(len(block))) or (lines and total >= size):
            yield lines, paused
            lines, total = [], 0
    lines += _lines(bytes(unfinished))
    del unfinished
    if lines:
        yield lines, False


def _lines(data: bytes) -> list[bytes]:
    return data.splitlines(keepends=True) if b"\r" in data else io.BytesIO(data).readlines()


def _opening(line: bytes) -> bytes:
    return line.lstrip()[:80].rstrip()


def _without_mark(line: bytes, source: str) -> bytes:
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("the file is UTF-16; save it as UTF-8", f"{source}, line 1")
    if line.startswith(b"PAR1"):
        raise InputError("this is Parquet, which is read from a file named NAME.parquet", source)
    return line.removeprefix(codecs.BOM_UTF8)


def _whole(
    lines: list[bytes], rest: Iterator[tuple[list[bytes] | None, bool]], source: str
) -> bytes:
    whole = bytearray().join(lines)
    for more, _ in rest:
        whole += b"".join(more or ())
        if more is None or len(whole) > MAX_LINE_BYTES:
            raise InputError(
                f"a JSON array is read whole, up to {MAX_LINE_BYTES >> 20} MiB; write one document "
                "a line instead",
                source,
            )
    return bytes(whole)


def _split_value(whole: bytes, source: str, size: int) -> Iterator[Chunk]:
    values = decode_several(whole, source)
    step = max(1, size * len(values) // len(whole))
    for first in range(0, len(values), step):
        yield Chunk(source, "record", first + 1, values[first : first + step])
