"""A table from numbers to numbers, for look-ups in bulk. A large dict waits for memory several
times at each key, and this once."""

from collections.abc import Sequence

import numpy as np

from typelink.arrays import NONE, Ints, jit_inner, to_array

_KEY, _VALUE = range(2)
"""A value is kept with 1 added, so that a row of zeros is free."""


class HashTable:
    """Keys are any 64-bit numbers, and values are 0 or more."""

    def __init__(self) -> None:
        self._rows, self._size = np.zeros((1, 2), np.int64), 0

    def get(self, keys: Ints) -> Ints:
        """Each key's value, or NONE."""
        values = np.empty(len(keys), np.int64)
        _get(self._rows, keys, values)
        return values

    def number(self, keys: Ints, first: int = 0) -> Ints:
        """Each key's value. A new key gets its first place among `keys`, counted from `first`."""
        if (wanted := 2 * (self._size + len(keys))) > len(self._rows):
            old, values = self._rows[self._rows[:, _VALUE] > 0].T.copy()
            self._rows = np.zeros((1 << wanted.bit_length(), 2), np.int64)
            _set_default(self._rows, old, values - 1)
        values = np.arange(first, first + len(keys))
        self._size += _set_default(self._rows, keys, values)
        return values


def hashes(texts: Sequence[str]) -> Ints:
    """Keys for strings, within one process. Those of a million strings are all different in all
    but one of 30 million runs."""
    return to_array(map(hash, texts), len(texts), np.int64)


@jit_inner
def _place(rows: Ints, key: int) -> int:
    at = ((key ^ key >> 29) & 0x7FFFFFFF) * 0x9E3779B1 >> 24 & (len(rows) - 1)
    while rows[at, _KEY] != key and rows[at, _VALUE]:
        at = (at + 1) & (len(rows) - 1)
    return at


@jit_inner
def _get(rows: Ints, keys: Ints, values: Ints) -> None:
    for n in range(len(keys)):
        values[n] = rows[_place(rows, int(keys[n])), _VALUE] + NONE


@jit_inner
def _set_default(rows: Ints, keys: Ints, values: Ints) -> int:
    """Returns how many keys were new. The others' `values` become those in the table."""
    added = 0
    for n in range(len(keys)):
        at = _place(rows, int(keys[n]))
        if not rows[at, _VALUE]:
            rows[at, _KEY], rows[at, _VALUE], added = keys[n], values[n] + 1, added + 1
        values[n] = rows[at, _VALUE] - 1
    return added
