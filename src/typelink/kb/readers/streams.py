"""The streams in a source file or archive, with a progress bar for each."""

import io
import lzma
import os
import re
import threading
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, AnyStr

from tqdm import tqdm

from typelink.errors import InputError
from typelink.io.files import CheckedStream, StrPath, display_name, open_bytes

MAX_LINE = 1 << 20
MAX_DUMP_LINE = 64 << 20
NOT_UTF8 = "this is not UTF-8 text; save the file as UTF-8"
not_text = re.compile("[\0\udc80-\udcff]").search

_HEAD = _CHUNK = 1 << 16
_DATA_SUFFIXES = {".tsv", ".csv", ".ttl", ".nt", ".nq", ".n3", ".owl", ".rdf", ".json", ".obo"}


@dataclass
class Stream:
    """One file's bytes, and what messages call it."""

    name: str
    data: io.BufferedReader
    line_count: int = 0
    """How many lines have been read in chunks."""
    unended_line: int = 0
    """The last line's number, once it is known to lack a line end, as in a file that was cut."""

    @property
    def head(self) -> bytes:
        """The next bytes, left unread."""
        return self.data.peek(_HEAD)[:_HEAD]

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, with the number of each run's first."""
        return self._chunks(self.data, b"\n", MAX_DUMP_LINE)

    def text_chunks(self) -> Iterator[tuple[int, str]]:
        """Likewise as text, with any line end as a line feed. Bytes that are not UTF-8 become
        surrogates, so that they cost only their line."""
        text = io.TextIOWrapper(self.data, encoding="utf-8", errors="surrogateescape")
        return self._chunks(text, "\n", MAX_LINE)

    def error(self, line: int | None, cause: str) -> InputError:
        return InputError(cause, f"{self.name}, line {line}" if line else self.name)

    def _chunks(self, file: Any, end: AnyStr, limit: int) -> Iterator[tuple[int, AnyStr]]:
        while chunk := file.read(_CHUNK):
            rest = file.readline(limit)
            chunk += rest
            first = self.line_count + 1
            self.line_count += chunk.count(end)
            if not chunk.endswith(end):
                self.unended_line = self.line_count = self.line_count + 1
                if len(rest) == limit:
                    raise self.error(
                        self.line_count, f"the line is over the limit of {limit >> 20} MiB"
                    )
            yield first, chunk


def streams(path: StrPath, scratch: Path, progress: bool) -> Generator[Stream]:
    """The file itself, or the data files in a zip or 7z archive."""
    suffix = Path(path).suffix.lower()
    if suffix == ".zip":
        yield from _unzip(path, progress)
    elif suffix == ".7z":
        yield from _un7z(path, scratch, progress)
    else:
        with open_bytes(path) as data, _bar(data, path, progress):
            yield Stream(display_name(path), data)


def _chosen(path: StrPath, members: list[str]) -> list[str]:
    """The members that can hold facts, which YAGO's statements about statements do not."""
    chosen = [
        member
        for member in members
        if (name := PurePosixPath(member)).suffix.lower() in _DATA_SUFFIXES
        and not name.name.startswith((".", "yago-meta"))
    ]
    if not chosen:
        raise InputError(f"{path} holds no table or dump ({', '.join(sorted(_DATA_SUFFIXES))})")
    return chosen


def _damaged(path: StrPath, error: Exception) -> InputError:
    return InputError(f"{path}: the archive is cut short or damaged ({error}); fetch it again")


def _unzip(path: StrPath, progress: bool) -> Iterator[Stream]:
    try:
        with (
            Path(path).open("rb") as file,
            zipfile.ZipFile(file) as archive,
            _bar(file, path, progress),
        ):
            for name in _chosen(path, archive.namelist()):
                with archive.open(name) as member:
                    data = CheckedStream(member, member, os.fspath(path))
                    yield Stream(f"{path}/{name}", io.BufferedReader(data, 1 << 20))
    except (zipfile.BadZipFile, RuntimeError, OSError, ValueError) as error:
        raise _damaged(path, error) from error


def _un7z(path: StrPath, scratch: Path, progress: bool) -> Iterator[Stream]:
    import py7zr

    with TemporaryDirectory(dir=scratch) as folder:  # py7zr cannot be read as a stream
        try:
            with (
                Path(path).open("rb") as file,
                py7zr.SevenZipFile(file) as archive,
                _bar(file, path, progress),
            ):
                names = _chosen(path, archive.getnames())
                archive.extract(folder, names)
        except (py7zr.exceptions.ArchiveError, lzma.LZMAError, EOFError) as error:
            raise _damaged(path, error) from error
        for name in names:
            for stream in streams(Path(folder, name), scratch, progress):
                yield replace(stream, name=f"{path}/{name}")


@contextmanager
def _bar(file: IO[bytes], path: StrPath, shown: bool) -> Iterator[None]:
    """Follow a file's position from a thread, which costs the readers nothing."""
    try:
        descriptor = file.fileno()
        os.lseek(descriptor, 0, os.SEEK_CUR)
    except OSError:  # a pipe has no position
        yield
        return
    over = threading.Event()
    bar = tqdm(
        desc=Path(path).name,
        total=os.fstat(descriptor).st_size,
        unit="B",
        unit_scale=True,
        delay=1,
        leave=False,
        disable=None if shown else True,
    )

    def follow() -> None:
        while not bar.disable and not over.wait(0.5):
            bar.update(os.lseek(descriptor, 0, os.SEEK_CUR) - bar.n)

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        over.set()
        follower.join()
        bar.close()
