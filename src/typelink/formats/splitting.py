"""Splitting a file into documents, which workers can then parse one by one."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

import msgspec

from typelink.errors import InputError
from typelink.formats.options import FormatOptions
from typelink.io import jsonl
from typelink.io.files import StrPath, display_name, open_bytes, open_text
from typelink.records import Record

MAX_FILE_BYTES = 512 << 20

_is_quoted = re.compile('".*"').fullmatch

Identifier = str | int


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

    def json(self) -> Any:
        return jsonl.decode(self.data, self.place)


class Context(NamedTuple):
    """What a reader's `parse` may need besides its document."""

    text: str | None
    """The document's text, if it comes from elsewhere."""
    options: FormatOptions
    counts: Counter[str]
    """For the summary."""


def whole_file(path: StrPath) -> RawDocument:
    """A file that holds one document."""
    with open_bytes(path) as stream:
        return _limited(display_name(path), _rest(stream))


class JsonReplies(NamedTuple):
    """The `split` of a tool's replies: one a line, an array of them, or just one.

    Every raw holds bytes, and a file that is not JSON comes back whole.
    """

    is_reply: Callable[[Record], object]
    """Tells an object that is a whole reply from one that is a mention."""
    by_id: bool = False
    """Whether an object can hold lists of mentions under their documents' ids."""

    def __call__(self, path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
        for raw in _json_values(path):
            openings = b"[{" if self.by_id else b"["
            whole = not raw.line and raw.data.lstrip()[:1] in openings and is_json(raw.data)
            if not (several := self._members(raw.json()) if whole else []):
                yield raw._replace(id=json_id(raw.data))
            for number, (key, value) in enumerate(several, 1):
                data, place = msgspec.json.encode(value), f"{raw.place}, reply {number}"
                yield RawDocument(place, data, len(data), key or json_id(data))

    def _members(self, value: Any) -> list[tuple[str | None, Any]]:
        match value:
            case dict() if all(isinstance(each, list) for each in value.values()):
                return [] if self.is_reply(value) else list(value.items())
            case [[] | [list() | dict(), *_], *_]:  # lists of mentions
                return [(None, each) for each in value]
            case [dict(first), *_] if self.is_reply(first):
                return [(None, each) for each in value]
        return []


def _json_values(path: StrPath) -> Iterator[RawDocument]:
    """Each line of JSON Lines, or else the whole file."""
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
                    yield _limited(f"{source}, line {number}", line)._replace(line=line)
        else:
            yield _limited(source, b"".join([*head, *rest, _rest(stream)]))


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
