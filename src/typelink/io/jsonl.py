"""Record files: JSON Lines, or one JSON value that holds a document or an array of them."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import msgspec

from typelink.errors import InputError
from typelink.io.files import StrPath, display_name, open_bytes, open_output
from typelink.records import Check, Entry, Record, check

MAX_LINE_BYTES = 512 << 20
CHUNK_BYTES = 1 << 19

_decode = msgspec.json.Decoder().decode
_encoder = msgspec.json.Encoder()


class Chunk(NamedTuple):
    """Consecutive records of one file, not yet parsed."""

    source: str
    unit: str
    first: int
    lines: list[bytes]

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
    """Split a file into runs of whole records, of about `size` bytes each."""
    with open_bytes(path) as stream:
        yield from split(stream, display_name(path), size)


def split(stream: BinaryIO, source: str, size: int = CHUNK_BYTES) -> Iterator[Chunk]:
    """As `read_chunks`, for an open stream."""
    number = 1
    while lines := _read_lines(stream, size, source, number):
        if number == 1:
            lines[0] = _without_mark(lines[0], source)
            opening = next((line.strip() for line in lines if line.strip()), b"")
            if opening == b"{" or opening.startswith(b"["):
                whole = b"".join(lines) + stream.read(MAX_LINE_BYTES + 1)
                yield from _split_value(whole, source, size)
                return
        yield Chunk(source, "line", number, lines)
        number += len(lines)


def parse(line: bytes, place: str, check: Check = check) -> Entry:
    """Decode and check one record."""
    return check(decode(line, place), place)


def decode(data: bytes, place: str) -> Any:
    """Any JSON value. `place` starts the message if it is not one."""
    try:
        return _decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(_json_fault(data, error), place) from None


def encode(records: Iterable[Record]) -> bytes:
    """Records as JSON Lines."""
    return _encoder.encode_lines(records)


def write(records: Iterable[Record], path: StrPath | None) -> None:
    """Stream records to a file, whole or not at all."""
    with open_output(path) as stream:
        for record in records:
            stream.write(encode([record]))


def _read_lines(stream: BinaryIO, size: int, source: str, number: int) -> list[bytes]:
    lines: list[bytes] = []
    while size > 0 and (line := stream.readline(MAX_LINE_BYTES + 1)):
        if len(line) > MAX_LINE_BYTES:
            raise InputError(
                f"{source}, line {number + len(lines)}: the line is longer than the limit of "
                f"{MAX_LINE_BYTES >> 20} MiB; write one document a line, and split this one"
            )
        lines += line.splitlines(keepends=True) if b"\r" in line else [line]
        size -= len(line)
    return lines


def _without_mark(line: bytes, source: str) -> bytes:
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{source}, line 1: the file is UTF-16; save it as UTF-8")
    return line.removeprefix(codecs.BOM_UTF8)


def _split_value(whole: bytes, source: str, size: int) -> Iterator[Chunk]:
    if len(whole) > MAX_LINE_BYTES:
        raise InputError(
            f"{source}: a JSON array is read whole, up to {MAX_LINE_BYTES >> 20} MiB; "
            "write one document a line instead"
        )
    try:
        if whole.lstrip().startswith(b"["):
            values = msgspec.json.decode(whole, type=list[msgspec.Raw])
        else:
            values = msgspec.json.Decoder(msgspec.Raw).decode_lines(whole)
    except (msgspec.DecodeError, RecursionError) as error:
        line = whole.count(b"\n", 0, _fault_offset(whole, error)) + 1
        raise InputError(f"{source}, line {line}: {_json_fault(whole, error)}") from None
    step = max(1, size * len(values) // len(whole))
    for first in range(0, len(values), step):
        yield Chunk(source, "record", first + 1, list(map(bytes, values[first : first + step])))


def _fault_offset(data: bytes, error: Exception) -> int:
    found = re.search(r"\(byte (\d+)\)", str(error))
    return int(found[1]) if found else len(data.rstrip())


def _json_fault(data: bytes, error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply; keep it under 500 levels"
    if isinstance(error, UnicodeDecodeError):
        return f"byte {error.object[error.start]:#04x} is not UTF-8; save the file as UTF-8"
    offset = _fault_offset(data, error)
    near = data[max(0, offset - 30) : offset + 20].decode(errors="replace").strip()
    if data.startswith((b"NaN", b"Infinity"), offset) or "out of range" in str(error):
        return f"a number is NaN or infinite, near {near!r}; scores must be finite"
    return f"not valid JSON ({error}), near {near!r}; write one JSON object a line"
