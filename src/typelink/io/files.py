"""Reading and writing files: compression, standard streams, and all-or-nothing output."""

import io
import lzma
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from xopen import xopen

from typelink.errors import InputError
from typelink.io.guard import check_read

StrPath = str | os.PathLike[str]

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError)
_DAMAGE_BY_NAME = ("IsalError", "ZstdError", "error")  # from xopen's optional back ends


def display_name(path: StrPath) -> str:
    """What messages call an input."""
    return "standard input" if path == "-" else os.fspath(path)


def plain_name(path: StrPath) -> Path:
    """The file's name without a compression suffix."""
    name = Path(Path(path).name)
    return name.with_suffix("") if name.suffix.lower() in _COMPRESSED else name


class _Checked(io.RawIOBase):
    """A stream whose read failures name the file, wherever they surface."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream, self._name = stream, name

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def readinto(self, buffer: object) -> int:
        try:
            return self._stream.readinto1(buffer)  # type: ignore[attr-defined,no-any-return]
        except Exception as error:
            if not isinstance(error, _DAMAGE) and type(error).__name__ not in _DAMAGE_BY_NAME:
                raise
            raise InputError(
                f"{self._name}: the file is cut short or damaged ({error}); fetch it again"
            ) from error


@contextmanager
def open_bytes(path: StrPath) -> Iterator[io.BufferedReader]:
    """Read a file, decompressed as its extension says; `-` is standard input."""
    check_read(path)
    try:
        stream = sys.stdin.buffer if path == "-" else xopen(path, "rb", threads=0)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    try:
        yield io.BufferedReader(_Checked(stream, display_name(path)), 1 << 20)
    finally:
        if path != "-":
            stream.close()


@contextmanager
def open_text(path: StrPath, *, newline: str | None = None) -> Iterator[TextIO]:
    """Read UTF-8 text, with or without a byte-order mark."""
    with open_bytes(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", newline=newline)
        except UnicodeDecodeError as error:
            raise InputError(
                f"{display_name(path)}: byte {error.object[error.start]:#04x} is not UTF-8; "
                "save the file as UTF-8"
            ) from error


def read_text(path: StrPath, limit: int = -1) -> str:
    """A document's text, up to `limit` characters, as offsets count it in every command: with
    its line ends as they are, and without a byte-order mark."""
    with open_text(path, newline="") as stream:
        return stream.read(limit)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a hidden sibling of `path`, which takes its place only if the block succeeds."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    partial = target.with_name(f".{target.name[:200]}.{secrets.token_hex(4)}.partial")
    try:
        partial.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    try:
        if target.exists():
            shutil.copymode(target, partial)
        yield partial
        if target.exists():  # the old content must not be lost to a power cut
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def open_output(path: StrPath | None) -> Iterator[BinaryIO]:
    """Write a file whole or not at all, compressed as its extension says.

    `None` and `-` are standard output. Devices and pipes are written directly.
    """
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif Path(path).is_fifo() or Path(path).is_char_device():
        with Path(path).open("wb") as stream:
            yield stream
    else:
        suffix = Path(path).suffix.lower()
        with replacing(path) as partial, partial.open("wb") as stream:
            if suffix in _COMPRESSED:
                with xopen(stream, "wb", threads=0, format=suffix[1:]) as packed:
                    yield packed
            else:
                yield stream
