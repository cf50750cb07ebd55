"""A file's sorted keys, in tries of bounded size, so that a build need not hold them all."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import marisa_trie
import numpy as np

from typelink.kb.container import Container, part_name
from typelink.kb.ragged import Ints


class Tries:
    """Keys are numbered through the parts in turn. Each part is opened on its first use."""

    def __init__(self, file: Container, section: str) -> None:
        self._file, self._section = file, section
        later = file.parts.get(section, [])
        self._firsts = [key for key, _ in later]
        self.offsets = [0, *(number for _, number in later)]
        """The number of each part's first key."""
        self._open: dict[int, Any] = {}

    def __len__(self) -> int:
        return self.offsets[-1] + len(self.trie(len(self._firsts)))

    def trie(self, part: int) -> Any:
        if (trie := self._open.get(part)) is None:
            data = self._file[part_name(self._section, part)].data
            trie = self._open[part] = marisa_trie.Trie().map(data)
        return trie

    def numbers(self, keys: Sequence[str]) -> Ints:
        """Each key's number, or -1."""
        if not self._firsts:
            return np.fromiter(map(self.trie(0).get, keys, repeat(-1)), np.int64, len(keys))
        parts = list(map(bisect_right, repeat(self._firsts), keys))
        getters = {part: self.trie(part).get for part in set(parts)}
        own = np.array([getters[p](key, -1) for p, key in zip(parts, keys, strict=True)], np.int64)
        return np.where(own < 0, -1, own + np.take(self.offsets, np.array(parts, np.intp)))

    def place(self, number: int) -> tuple[int, int]:
        """A key's part, and its number there."""
        part = bisect_right(self.offsets, number) - 1
        return part, number - self.offsets[part]

    def key(self, number: int) -> str:
        part, own = self.place(number)
        key: str = self.trie(part).restore_key(own)
        return key

    def starting(self, prefix: str) -> Iterator[tuple[str, int]]:
        """The keys that start so, with their numbers."""
        part = bisect_right(self._firsts, prefix)
        while True:
            for key, number in self.trie(part).iteritems(prefix):
                yield key, number + self.offsets[part]
            if part == len(self._firsts) or not self._firsts[part].startswith(prefix):
                return
            part += 1
