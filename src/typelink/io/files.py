"""Reading and writing files: compression, standard streams, and all-or-nothing output."""

import filecmp
import io
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO, TextIO

from xopen import xopen

from typelink.errors import InputError
from typelink.io.guard import check_read

if sys.platform != "win32":
    import fcntl

StrPath = str | os.PathLike[str]

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_PARTIAL = re.compile(r"\.(.+)\.[0-9a-f]{8}\.partial")


class EmptyResultError(InputError):
    """A result with nothing in it was not allowed to replace a file."""


def display_name(path: StrPath) -> str:
    """What messages call an input."""
    return "standard input" if path == "-" else os.fspath(path)


def plain_name(path: StrPath) -> Path:
    """The file's name without a compression suffix."""
    name = Path(Path(path).name)
    return name.with_suffix("") if name.suffix.lower() in _COMPRESSED else name


def is_compressed(path: StrPath) -> bool:
    """Whether the name ends in a compression suffix."""
    return os.fspath(path).lower().endswith(_COMPRESSED)


def is_parquet(path: StrPath | None) -> bool:
    """Whether the name is a Parquet file's."""
    return path is not None and os.fspath(path).lower().endswith(".parquet")


def is_stream(path: StrPath | None) -> bool:
    """Whether an output is read as it is written: standard output, a pipe or a device."""
    if path is None or path == "-":
        return True
    try:
        mode = os.stat(path).st_mode  # noqa: PTH116
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


class CheckedStream(io.RawIOBase):
    """A stream whose read failures name the file, wherever they surface."""

    def __init__(self, stream: IO[bytes], file: IO[bytes], name: str) -> None:
        self._stream, self._file, self._name = stream, file, name

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))  # type: ignore[attr-defined]
            if not data and self._stream is not self._file and self._file.read(1):
                raise OSError("its later part cannot be unpacked")  # bz2 and lzma just stop there
        except MemoryError:
            raise
        except Exception as error:  # each of xopen's back ends has errors of its own
            raise InputError(
                f"{self._name}: the file is cut short or damaged ({error}); fetch it again"
            ) from error
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_bytes(path: StrPath) -> Iterator[io.BufferedReader]:
    """Read a file, decompressed as its extension says; `-` is standard input."""
    check_read(path)
    with ExitStack() as stack:
        if path == "-":
            stream = file = sys.stdin.buffer
        else:
            try:
                file = stack.enter_context(open(path, "rb"))  # noqa: PTH123
                stream = stack.enter_context(xopen(file, "rb", threads=0))
            except OSError as error:
                raise InputError(f"cannot read {path}: {error.strerror or error}") from error
        yield io.BufferedReader(CheckedStream(stream, file, display_name(path)), 1 << 20)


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
def replacing(path: StrPath, empty: Callable[[], bool] = bool) -> Iterator[Path]:
    """Yield a hidden sibling of `path`, which takes its place only if the block succeeds.

    `empty` is asked at the end whether the result has nothing in it. If so, it may not replace
    other content: that is what a failed step earlier in a pipeline looks like.
    """
    target = Path(path).absolute()
    if target.is_symlink():
        target = target.resolve()
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    partial = target.with_name(f".{_shortened(target.name)}.{secrets.token_hex(4)}.partial")
    with ExitStack() as stack:
        stack.callback(partial.unlink, missing_ok=True)
        try:
            _claim(partial, stack)
        except OSError as error:
            stack.pop_all()
            raise InputError(f"cannot write {path}: {error.strerror}") from error
        if target.exists():
            shutil.copymode(target, partial)
        yield partial
        if target.exists():
            if empty() and target.stat().st_size and not filecmp.cmp(target, partial, False):
                raise EmptyResultError(
                    f"no record gave a result, so {path} is left as it was; check the input, or "
                    "delete that file first"
                )
            with partial.open("rb+") as written:  # a power cut must not lose both contents
                os.fsync(written.fileno())
        partial.replace(target)


def _shortened(name: str) -> str:
    """As much of a name as leaves room for a partial file's suffix."""
    return os.fsencode(name)[:200].decode(errors="ignore")


def _claim(partial: Path, stack: ExitStack) -> None:
    """Create a partial file, locked until the stack closes so that other runs leave it alone."""
    if sys.platform == "win32":  # where an open file can be neither deleted nor renamed
        partial.touch(exist_ok=False)
        return
    while True:
        file = stack.enter_context(partial.open("xb", buffering=0))
        with suppress(OSError):  # a file system without locks, where nothing is cleared away
            fcntl.flock(file, fcntl.LOCK_EX)
        if partial.exists():  # or another run cleared it away before it was locked
            return


def clear_partials(folder: StrPath, names: set[str]) -> None:
    """Delete what killed runs left of some files in a folder. A live run's files stay."""
    if partials := list(Path(folder).glob(".*.partial")):
        names = set(map(_shortened, names))
    for path in partials:
        if (match := _PARTIAL.fullmatch(path.name)) and match[1] in names:
            with suppress(OSError), ExitStack() as stack:
                if sys.platform != "win32":
                    file = stack.enter_context(path.open("rb+"))
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()


@contextmanager
def open_output(path: StrPath | None, empty: Callable[[], bool] = bool) -> Iterator[BinaryIO]:
    """Write a file whole or not at all, compressed as its extension says.

    `None` and `-` are standard output. Devices and pipes are written directly. `empty` is as for
    `replacing`.
    """
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_stream(path):
        with Path(path).open("wb") as stream:
            yield stream
    else:
        with replacing(path, empty) as partial, partial.open("wb") as stream:
            if is_compressed(path):
                kind = os.fspath(path).rpartition(".")[2].lower()
                with xopen(stream, "wb", threads=0, format=kind) as packed:
                    yield packed
            else:
                yield stream
