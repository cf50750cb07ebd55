"""Splitting a file into documents, which workers can then parse one by one."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

import msgspec

from typelink.errors import InputError
from typelink.io import jsonl
from typelink.io.files import StrPath, display_name, open_bytes, open_text

MAX_FILE_BYTES = 512 << 20

_is_quoted = re.compile('".*"').fullmatch

Identifier = str | int
Members = Callable[[Any], Iterable[tuple[Identifier | None, Any]] | None]


class RawDocument(NamedTuple):
    """One document as a reader's `split` cut it out, for its `parse`."""

    place: str
    data: Any
    size: int
    id: Identifier | None = None
    """The document's id, if the file gives one."""
    name: str = ""
    """What stands in for a missing id."""
    line: bytes | None = None
    """The document as it was read, if it was a line of its own."""


def whole_file(path: StrPath) -> RawDocument:
    """A file that holds one document."""
    with open_bytes(path) as stream:
        return _limited(display_name(path), _rest(stream))


def json_documents(
    path: StrPath, members: Members, openings: bytes = b"["
) -> Iterator[RawDocument]:
    """A tool's replies: one a line, or a file with one value. Every raw holds bytes.

    A value that starts with one of `openings` may hold several replies: `members` lists them, each
    with its id, or gives None. A file that is not JSON comes back whole.
    """
    source = display_name(path)
    with open_bytes(path) as stream:
        if stream.peek(3).startswith(codecs.BOM_UTF8):
            stream.read(3)
        blocks = iter(lambda: stream.readline(MAX_FILE_BYTES + 1), b"")
        first = next(blocks, b"")  # where lines end in CR alone, this is all of them
        lines = chain(rest := iter(first.splitlines(keepends=True)), blocks)
        head: list[bytes] = []
        filled: list[bytes] = []
        while len(filled) < 2 and (line := next(lines, b"")):
            head.append(line)
            filled += [] if line.isspace() else [line]
        if not filled:
            raise InputError(f"{source}: the file is empty; run the tool again")
        if len(filled) == 2 and is_json(filled[0]):
            for number, line in enumerate(chain(head, lines), 1):
                if not line.isspace():
                    raw = _limited(f"{source}, line {number}", line)
                    yield raw._replace(id=json_id(line), line=line)
            return
        raw = _limited(source, b"".join([*head, *rest, _rest(stream)]))
    may_hold_several = raw.data.lstrip()[:1] in openings and is_json(raw.data)
    several = members(jsonl.decode(raw.data, source)) if may_hold_several else None
    if several is None:
        yield raw._replace(id=json_id(raw.data))
    for number, (key, value) in enumerate(several or (), 1):
        data = msgspec.json.encode(value)
        yield RawDocument(f"{source}, reply {number}", data, len(data), key or json_id(data))


def listed_replies(value: Any) -> list[tuple[None, Any]] | None:
    """The members of an array of replies."""
    return [(None, each) for each in value] if isinstance(value, list) else None


class _Named(msgspec.Struct):
    id: Identifier | None = None
    corenlp_id: Identifier | None = msgspec.field(name="docId", default=None)
    doc_id: Identifier | None = None
    custom_id: Identifier | None = None  # a batch of requests to a language model
    model: msgspec.Raw = msgspec.Raw()
    usage: msgspec.Raw = msgspec.Raw()
    response_metadata: msgspec.Raw = msgspec.Raw()


def json_id(data: bytes) -> Identifier | None:
    """The document's id in a JSON object, without building the rest."""
    try:
        named = msgspec.json.decode(data, type=_Named)
    except (ValueError, RecursionError):  # the parser will say why
        return None
    is_response = (named.model and named.usage) or named.response_metadata
    own = None if is_response else named.id  # a chat API's id is the request's
    ids = named.custom_id, own, named.corenlp_id, named.doc_id
    return next((each for each in ids if each is not None), None)


def tsv_rows(path: StrPath) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows of a tab-separated file, without empty rows or trailing empty cells."""
    with open_text(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_FILE_BYTES), ""), 1):
            if line := line.rstrip():
                yield number, [cell.strip() for cell in _cells(line)]


def _cells(line: str) -> list[str]:
    """Titles may start with a quote, so only a quoted first cell shows that a row is quoted."""
    cells = line.split("\t")
    if line[0] == '"' and _is_quoted(cells[0]):
        return [cell[1:-1].replace('""', '"') if _is_quoted(cell) else cell for cell in cells]
    return cells


def decode_text(data: bytes) -> str:
    """A document's bytes as text."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise InputError(
            f"byte {data[error.start]:#04x} is not UTF-8; save the file as UTF-8"
        ) from None


def is_json(data: bytes) -> bool:
    """Whether the bytes are one JSON value."""
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def _rest(stream: BinaryIO) -> bytes:
    """Up to just past the limit. Asking for that much at once would reserve it for every file."""
    blocks = iter(lambda: stream.read(1 << 16), b"")
    return b"".join(islice(blocks, (MAX_FILE_BYTES >> 16) + 1))


def _limited(place: str, data: bytes) -> RawDocument:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{place}: the document is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    return RawDocument(place, data, len(data))
