"""The streams in a source file or archive, with a progress bar for each."""

import io
import lzma
import os
import threading
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from tqdm import tqdm

from typelink.errors import InputError
from typelink.io.files import StrPath, display_name, open_bytes

MAX_LINE = 1 << 20

_HEAD = 1 << 16
_DATA_SUFFIXES = {".tsv", ".csv", ".ttl", ".nt", ".nq", ".n3", ".owl", ".rdf", ".json"}


class Stream(NamedTuple):
    """One file's bytes, and what messages call it."""

    name: str
    data: io.BufferedReader

    @property
    def head(self) -> bytes:
        """The next bytes, left unread."""
        return self.data.peek(_HEAD)[:_HEAD]

    def lines(self) -> Iterator[str]:
        """The text, with any line end as a line feed."""
        text = io.TextIOWrapper(self.data, encoding="utf-8")
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise self.error(number, f"the line is over the limit of {MAX_LINE:,} characters")
            if "\0" in line:
                raise self.error(number, "this is not UTF-8 text; save the table as UTF-8 TSV")
            yield line

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")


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


class _Member(io.RawIOBase):
    """A file in a zip archive, whose read failures name the archive."""

    def __init__(self, member: Any, path: StrPath) -> None:
        self._member, self._path = member, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._member.readinto(buffer))
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError) as error:
            raise _damaged(self._path, error) from error


def _unzip(path: StrPath, progress: bool) -> Iterator[Stream]:
    try:
        with (
            Path(path).open("rb") as file,
            zipfile.ZipFile(file) as archive,
            _bar(file, path, progress),
        ):
            for name in _chosen(path, archive.namelist()):
                with archive.open(name) as member:
                    yield Stream(
                        f"{path}/{name}", io.BufferedReader(_Member(member, path), 1 << 20)
                    )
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
                yield stream._replace(name=f"{path}/{name}")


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
