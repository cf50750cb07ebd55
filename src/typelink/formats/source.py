"""What readers share: options, the split of a file into documents, and documents' texts."""

import codecs
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from typelink.errors import InputError
from typelink.io import jsonl
from typelink.io.files import StrPath, display_name, open_bytes, open_text, plain_name

MAX_FILE_BYTES = 512 << 20
BASE = "http://example.org/documents/"

_is_quoted = re.compile('".*"').fullmatch

Identifier = str | int
Members = Callable[[Any], Iterable[tuple[Identifier | None, Any]] | None]


@dataclass(frozen=True)
class Options:
    """How to read and write; docs/formats.md explains each setting."""

    gold: bool = False
    text: StrPath | None = None
    resource: str | None = None
    annotations: StrPath | None = None
    queries: StrPath | None = None
    spans: str = "trimmed"
    keep_unpaired: bool = False
    base: str = BASE
    link_spelling: str | None = None


class Piece(NamedTuple):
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


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place before the errors that lack it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(place):
            raise
        raise InputError(f"{place}{', ' if str(error)[:5] == 'line ' else ': '}{error}") from None


def whole(path: StrPath) -> Piece:
    """A file that holds one document."""
    with open_bytes(path) as stream:
        return _limited(display_name(path), _rest(stream))


def json_pieces(path: StrPath, members: Members, openings: bytes = b"[") -> Iterator[Piece]:
    """A tool's replies: one a line, or a file with one value. Every piece holds bytes.

    A value that starts with one of `openings` may hold several replies: `members` lists them, each
    with its id, or gives None. A file that is not JSON comes back whole.
    """
    source = display_name(path)
    with open_bytes(path) as stream:
        if stream.peek(3).startswith(codecs.BOM_UTF8):
            stream.read(3)
        lines = iter(lambda: stream.readline(MAX_FILE_BYTES + 1), b"")
        head: list[bytes] = []
        filled: list[bytes] = []
        while len(filled) < 2 and (line := next(lines, b"")):
            head.append(line)
            filled += [] if line.isspace() else [line]
        if not filled:
            raise InputError(f"{source}: the file is empty; run the tool again")
        if len(filled) == 2 and _is_json(filled[0]):
            for number, line in enumerate(chain(head, lines), 1):
                if not line.isspace():
                    piece = _limited(f"{source}, line {number}", line)
                    yield piece._replace(id=json_id(line), line=line)
            return
        piece = _limited(source, b"".join(head) + _rest(stream))
    may_hold_several = piece.data.lstrip()[:1] in openings and _is_json(piece.data)
    several = members(jsonl.decode(piece.data, source)) if may_hold_several else None
    if several is None:
        yield piece._replace(id=json_id(piece.data))
    for number, (key, value) in enumerate(several or (), 1):
        data = msgspec.json.encode(value)
        yield Piece(f"{source}, reply {number}", data, len(data), key or json_id(data))


def listed_replies(value: Any) -> list[tuple[None, Any]] | None:
    """The members of an array of replies."""
    return [(None, each) for each in value] if isinstance(value, list) else None


class _Named(msgspec.Struct, rename="camel"):
    id: Identifier | None = None
    doc_id: Identifier | None = None


def json_id(data: bytes) -> Identifier | None:
    """The `id` or `docId` of a JSON object, without building the rest."""
    try:
        named = msgspec.json.decode(data, type=_Named)
    except (ValueError, RecursionError):  # the parser will say why
        return None
    return named.doc_id if named.id is None else named.id


def rows(path: StrPath) -> Iterator[tuple[int, list[str]]]:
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


def number(value: str | None, what: str, kind: Callable[[str], Any] = int) -> Any:
    """A number that a file spells out."""
    try:
        if math.isfinite(parsed := kind(value or "")):
            return parsed
    except (ValueError, OverflowError):
        pass
    wanted = "a whole number" if kind is int else "a finite number, with a point for decimals"
    raise InputError(f"{what} is {value!r:.60}; it must be {wanted}")


class Texts:
    """Documents' texts by id: a folder of files named for them, records, or one plain file."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"cannot read {path}: there is no such file or folder")
        self._records = plain_name(path).suffix.lower() in (".jsonl", ".json", ".ndjson")
        self.single = not self._records and not self.path.is_dir()

    def get(self, identifier: Identifier) -> str | None:
        """The text, line ends and all."""
        found = self.path if self.single else self._index.get(str(identifier))
        if not isinstance(found, Path):
            return found
        with open_text(found, newline="") as stream:
            return stream.read()

    def files(self) -> list[Path]:
        """Every file that may hold a text."""
        if not self.path.is_dir():
            return [self.path]
        return [file for file in self.path.rglob("*") if file.is_file()]

    @cached_property
    def _index(self) -> dict[str, Path | str | None]:
        if not self.path.is_dir():
            return {str(each.document.id): each.document.text for each in jsonl.read(self.path)}
        index: dict[str, Path | str | None] = {}
        for file in sorted(self.files(), key=_precedence):
            name = file.relative_to(self.path).with_name(plain_name(file).name)
            for key in (name.with_suffix("").as_posix(), name.stem, name.name):
                index.setdefault(key, file)
        return index


def _precedence(file: Path) -> tuple[bool, int, Path]:
    """Among files of one name, `.txt` comes first, and then the least deep."""
    return plain_name(file).suffix != ".txt", len(file.parts), file


def _is_json(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def _rest(stream: BinaryIO) -> bytes:
    """Up to just past the limit. Asking for that much at once would reserve it for every file."""
    blocks = iter(lambda: stream.read(1 << 16), b"")
    return b"".join(islice(blocks, (MAX_FILE_BYTES >> 16) + 1))


def _limited(place: str, data: bytes) -> Piece:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{place}: the document is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    return Piece(place, data, len(data))
