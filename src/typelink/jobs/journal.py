"""What an output folder remembers, so that a job can resume at its finished files."""
# Paths are strings here: on a million small files, pathlib costs as much as the work.
# ruff: noqa: PTH116, PTH123

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from typelink import __version__
from typelink.io.files import StrPath
from typelink.jobs.sources import Source

_FOLDER = ".typelink"


def _stamp(path: StrPath) -> tuple[int, int, int] | None:
    """What changes when a file does; None for anything but a file."""
    with suppress(OSError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


class Journal:
    """An append-only list of digests, one for each finished input.

    A digest covers the release, the settings, the input as it was before it was read, and the
    files written for it. So a change to any of them, or a torn line, matches nothing, and the
    input is done again.
    """

    def __init__(self, folder: Path, settings: Any, needs: Iterable[StrPath]) -> None:
        self._folder = folder / _FOLDER
        self._path = self._folder / "finished"
        self._job = _digest([__version__, settings, [_stamp(path) for path in needs]])
        self._finished: set[str] = set()

    def create(self) -> None:
        """Make room for the journal in the output folder, which exists."""
        self._folder.mkdir(exist_ok=True)

    def load(self) -> None:
        """Read what earlier runs finished."""
        with suppress(FileNotFoundError), self._path.open(encoding="latin-1") as lines:
            self._finished = {line.strip() for line in lines}

    def rejects(self, source: Source) -> str:
        """Where an input's rejects wait for the end of the job."""
        return f"{self._folder}{os.sep}{xxhash.xxh128_hexdigest(os.fsencode(source.name))}.rejects"

    def key(self, source: Source) -> str:
        """Identify an input as it is now. A pipe is never the same twice."""
        stamps = [_stamp(path) or os.urandom(16) for path in (source.path, source.partner) if path]
        return _digest([self._job, os.fsencode(source.name), stamps])

    def has(self, key: str, written: Sequence[str]) -> bool:
        """Whether these files are still what this job made of that input."""
        return bool(self._finished) and _entry(key, written) in self._finished

    def add(self, key: str, written: Sequence[str]) -> None:
        """Note that an input's files are whole and in place."""
        with open(self._path, "ab") as lines:
            lines.write(f"\n{_entry(key, written)}".encode())  # a new line even after a torn one


def _entry(key: str, written: Sequence[str]) -> str:
    return _digest([key, [_stamp(path) for path in written]])


def _digest(value: Any) -> str:
    return xxhash.xxh128_hexdigest(msgspec.json.encode(value, enc_hook=os.fspath))
