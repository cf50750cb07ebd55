"""The knowledge base's file: a versioned header, then checksummed arrays."""

import mmap
import os
import shutil
import struct
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64
from xxhash import xxh3_64_intdigest as checksum

from typelink.errors import InputError, TypelinkError
from typelink.io.files import StrPath
from typelink.io.locks import Lock

VERSION = 3

_MAGIC = b"\x89typelink kb\r\n\x1a\n"
_PREAMBLE = struct.Struct("<16sIIQ")  # magic, version, the header's size and its checksum
_ALIGNMENT = 64
_CHUNK = 1 << 20
_LARGEST_UNMAPPED = 64 << 20
_seeking = Lock()

Parts = dict[str, list[tuple[str, int]]]
"""For each trie that has several parts, the first key and number of each part but the first."""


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
    parts: Parts = {}


def part_name(section: str, part: int) -> str:
    """The name of one part of an array that is stored in several."""
    return f"{section}.{part}" if part else section


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def write(
    path: Path, summary: Contents, arrays: Mapping[str, tuple[Path, str]], parts: Parts
) -> None:
    """Move one-dimensional arrays, each given as a file and its dtype, into one file."""
    sections, size = {}, 0
    for name, (source, dtype) in arrays.items():
        digest, length = xxh3_64(), source.stat().st_size
        with source.open("rb") as data:
            while chunk := data.read(_CHUNK):
                digest.update(chunk)
        count = length // np.dtype(dtype).itemsize
        sections[name] = _Section(dtype, size, count, digest.intdigest())
        size += _aligned(length)
    header = msgspec.json.encode(_Header(summary, size, sections, parts))
    with path.open("wb") as file:
        file.write(_PREAMBLE.pack(_MAGIC, VERSION, len(header), checksum(header)) + header)
        for source, _ in arrays.values():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            with source.open("rb") as data:
                shutil.copyfileobj(data, file, _CHUNK)
            source.unlink()
        file.write(bytes(-file.tell() % _ALIGNMENT))


class Container:
    """An open file. Each array is checked once, on its first use.

    A small file's arrays are read, and outlive a copy over the file. A large file is mapped, so
    that processes share it. Reading a map whose file has shrunk kills the process, so each
    look-up starts with `check_unchanged`.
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
            raise self.damaged("its header fails its checksum")
        header = msgspec.json.decode(text, type=_Header)
        self._start = _aligned(_PREAMBLE.size + length)
        if self._opened[0] != (size := self._start + header.size):
            raise self.damaged(f"it has {self._opened[0]:,} bytes instead of {size:,}")
        self.summary, self.parts = header.summary, header.parts
        self._sections, self._preamble = header.sections, preamble
        self._checked: dict[str, NDArray[Any]] = {}
        self._map = None
        if size > _LARGEST_UNMAPPED:
            self._map = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ)

    def __contains__(self, name: str) -> bool:
        return name in self._sections

    def __getitem__(self, name: str) -> NDArray[Any]:
        if (array := self._checked.get(name)) is None:
            array = self._checked.setdefault(name, self._section(name))
        return array

    def unchecked(self, name: str) -> memoryview:
        """An array of bytes that is too large to check whole. Its reader checks what it takes."""
        if self._map is None:
            return self[name].data
        start = self._start + self._sections[name].offset
        return memoryview(self._map)[start : start + self._sections[name].count]

    def check_unchanged(self) -> None:
        """Fail if a mapped file now has other contents."""
        if self._map is None or (status := self._status()) == self._opened:
            return
        if status[0] != self._opened[0] or self._read(0, _PREAMBLE.size).data != self._preamble:
            raise self.damaged("it has changed")

    def verify(self) -> None:
        """Check the whole file now."""
        for name in self._sections:
            self._section(name)

    def _section(self, name: str) -> NDArray[Any]:
        section = self._sections[name]
        start, size = self._start + section.offset, section.count * np.dtype(section.dtype).itemsize
        digest = xxh3_64()
        if self._map is None:
            data = self._read(start, size)
            digest.update(data.data)
        else:  # checked by reading, which leaves the map's pages untouched
            data = np.frombuffer(self._map, np.uint8, size, start)
            for done in range(0, size, _CHUNK):
                digest.update(self._read(start + done, min(_CHUNK, size - done)).data)
        if digest.intdigest() != section.checksum:
            raise self.damaged(f"its part '{name}' fails its checksum")
        data.flags.writeable = False
        return data.view(np.dtype(section.dtype))

    def _read(self, start: int, size: int) -> NDArray[np.uint8]:
        """Up to `size` bytes. Threads and forked workers share the file, and so its position."""
        data, done = np.empty(min(size, self._opened[0]), np.uint8), 0
        while done < len(data):
            rest = data[done:].data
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

    def damaged(self, cause: str) -> TypelinkError:
        if self._status() != self._opened:
            return TypelinkError(
                f"the knowledge base {self._name} was overwritten while in use; run again. "
                "To replace one safely, copy the new file beside it and rename that"
            )
        return InputError(
            f"the knowledge base {self._name} is damaged: {cause}; copy or build it again"
        )
