"""The knowledge base's file: a versioned header, then checksummed arrays that are mapped."""

import mmap
import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest as checksum

from typelink.errors import InputError
from typelink.io.files import StrPath

VERSION = 2

_MAGIC = b"\x89typelink kb\r\n\x1a\n"
_PREAMBLE = struct.Struct("<16sIIQ")  # magic, version, the header's size and its checksum
_ALIGNMENT = 64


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
    """An open file. Each array is checked once, before anything reads it."""

    def __init__(self, path: StrPath) -> None:
        self._name = os.fspath(path)
        try:
            with Path(path).open("rb") as file:
                preamble = file.read(_PREAMBLE.size)
                if len(preamble) < _PREAMBLE.size or not preamble.startswith(_MAGIC):
                    raise InputError(
                        f"{path} is not a typelink knowledge base, or is damaged; "
                        "make one with `typelink kb build`"
                    )
                self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise InputError(f"cannot read the knowledge base {path}: {error.strerror}") from error
        _, version, length, expected = _PREAMBLE.unpack(preamble)
        if version > VERSION:
            raise InputError(
                f"{path} has knowledge base format {version}, which is newer than this typelink "
                f"reads ({VERSION}); upgrade typelink, or build the file again"
            )
        text = self._map[_PREAMBLE.size : _PREAMBLE.size + length]
        if version < 1 or checksum(text) != expected:
            raise self._damaged("its header fails its checksum")
        header = msgspec.json.decode(text, type=_Header)
        self._start = _aligned(_PREAMBLE.size + length)
        if len(self._map) != (size := self._start + header.size):
            raise self._damaged(f"it has {len(self._map):,} bytes instead of {size:,}")
        self.summary = header.summary
        self._sections = header.sections
        self._checked: dict[str, NDArray[Any]] = {}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._checked:
            section = self._sections[name]
            array = np.frombuffer(
                self._map, section.dtype, section.count, self._start + section.offset
            )
            if checksum(array.data) != section.checksum:
                raise self._damaged(f"its part '{name}' fails its checksum")
            self._checked[name] = array
        return self._checked[name]

    def verify(self) -> None:
        """Check the whole file now."""
        for name in self._sections:
            self[name]

    def _damaged(self, cause: str) -> InputError:
        return InputError(
            f"the knowledge base {self._name} is damaged: {cause}; copy or build it again"
        )
