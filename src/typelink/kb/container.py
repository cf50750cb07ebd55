"""The knowledge base's file: a versioned header, then checksummed arrays."""

import os
import struct
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest as checksum

from typelink.errors import InputError, TypelinkError
from typelink.io.files import StrPath
from typelink.io.locks import Lock

VERSION = 3

_MAGIC = b"\x89typelink kb\r\n\x1a\n"
_PREAMBLE = struct.Struct("<16sIIQ")  # magic, version, the header's size and its checksum
_ALIGNMENT = 64
_LARGEST_READ = 1 << 30
_seeking = Lock()


class Contents(msgspec.Struct, frozen=True):
    """What a stored knowledge base holds."""

    vocabulary: str
    entities: int
    """Those with at least one class."""
    classes: int
    class_sets: int
    redirects: int
    same_as: int
    names: int
    sources: dict[str, list[str]]
    """The names of the files that it was built from, by role."""
    labels: int = 0
    """How many entities have a stored name that is not just their title."""
    class_labels: int = 0
    """How many classes have a stored name."""
    descriptions: int = 0


class _Section(msgspec.Struct, frozen=True):
    dtype: str
    offset: int
    count: int
    checksum: int


class _Header(msgspec.Struct, frozen=True):
    summary: Contents
    size: int
    sections: dict[str, _Section]


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def write(path: Path, summary: Contents, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Store one-dimensional arrays."""
    sections, size = {}, 0
    arrays = {n: np.ascontiguousarray(a, a.dtype.newbyteorder("<")) for n, a in arrays.items()}
    for name, array in arrays.items():
        sections[name] = _Section(array.dtype.str, size, len(array), checksum(array.data))
        size += _aligned(array.nbytes)
    header = msgspec.json.encode(_Header(summary, size, sections))
    preamble = _PREAMBLE.pack(_MAGIC, VERSION, len(header), checksum(header))
    with path.open("wb") as file:
        for part in (memoryview(preamble + header), *(array.data for array in arrays.values())):
            file.write(part)
            file.write(bytes(-file.tell() % _ALIGNMENT))


class Container:
    """An open file. Each array is read and checked once, on its first use.

    Arrays are not mapped: a copy over the file would then kill the process, or change its answers.
    """

    def __init__(self, path: StrPath) -> None:
        self._name = os.fspath(path)
        try:
            self._file = Path(path).open("rb", buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._opened = self._status()
            preamble = self._read(0, _PREAMBLE.size).tobytes()
        except OSError as error:
            raise InputError(f"cannot read the knowledge base {path}: {error.strerror}") from error
        if len(preamble) < _PREAMBLE.size or not preamble.startswith(_MAGIC):
            raise InputError(
                f"{path} is not a typelink knowledge base, or is damaged; "
                "make one with `typelink kb build`"
            )
        _, version, length, expected = _PREAMBLE.unpack(preamble)
        if version > VERSION:
            raise InputError(
                f"{path} has knowledge base format {version}, which is newer than this typelink "
                f"reads ({VERSION}); upgrade typelink, or build the file again"
            )
        text = self._read(_PREAMBLE.size, length).tobytes()
        if version < 1 or checksum(text) != expected:
            raise self._damaged("its header fails its checksum")
        header = msgspec.json.decode(text, type=_Header)
        self._start = _aligned(_PREAMBLE.size + length)
        if self._opened[0] != (size := self._start + header.size):
            raise self._damaged(f"it has {self._opened[0]:,} bytes instead of {size:,}")
        self.summary = header.summary
        self._sections = header.sections
        self._checked: dict[str, NDArray[Any]] = {}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if (array := self._checked.get(name)) is None:
            array = self._checked.setdefault(name, self._section(name))
        return array

    def verify(self) -> None:
        """Check the whole file now."""
        for name in self._sections:
            self._section(name)

    def _section(self, name: str) -> NDArray[Any]:
        section = self._sections[name]
        size = section.count * np.dtype(section.dtype).itemsize
        data = self._read(self._start + section.offset, size)
        if checksum(data.data) != section.checksum:
            raise self._damaged(f"its part '{name}' fails its checksum")
        data.flags.writeable = False
        return data.view(section.dtype)

    def _read(self, start: int, size: int) -> NDArray[np.uint8]:
        """Up to `size` bytes. Threads and forked workers share the file, and so its position."""
        data, done = np.empty(min(size, self._opened[0]), np.uint8), 0
        while done < len(data):
            rest = data[done : done + _LARGEST_READ].data
            if hasattr(os, "preadv"):
                count = os.preadv(self._file.fileno(), [rest], start + done)
            else:
                with _seeking:
                    self._file.seek(start + done)
                    count = self._file.readinto(rest)
            if not count:
                break
            done += count
        return data[:done]

    def _status(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns

    def _damaged(self, cause: str) -> TypelinkError:
        if self._status() != self._opened:
            return TypelinkError(
                f"the knowledge base {self._name} was overwritten while in use; run again. "
                "To replace one safely, copy the new file beside it and rename that"
            )
        return InputError(
            f"the knowledge base {self._name} is damaged: {cause}; copy or build it again"
        )
