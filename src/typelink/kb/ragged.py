"""Rows of integers of varying length, held in two arrays."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Ints = NDArray[Any]


class Ragged(NamedTuple):
    """Row i is `values[starts[i] : starts[i + 1]]`."""

    starts: Ints
    values: Ints

    @classmethod
    def from_pairs(cls, rows: Ints, values: Ints, size: int) -> Self:
        """`size` rows from (row, value) pairs that are sorted by row."""
        return cls(np.searchsorted(rows, np.arange(size + 1, dtype=rows.dtype)), values)

    def take(self, rows: Ints) -> "Ragged":
        """These rows, in this order."""
        first = self.starts[:-1][rows].astype(np.int64)
        lengths = self.starts[1:][rows].astype(np.int64) - first
        starts = np.zeros(len(rows) + 1, np.int64)
        np.cumsum(lengths, out=starts[1:])
        places = np.repeat(first - starts[:-1], lengths)
        places += np.arange(len(places))
        return Ragged(starts, self.values[places])

    def union(self, bits: Ints) -> Ints:
        """For each row, the bitwise or of `bits[value]` over its values."""
        filled = self.starts[:-1] < self.starts[1:]
        result = np.zeros((len(filled), *bits.shape[1:]), bits.dtype)
        starts = self.starts[:-1][filled].astype(np.intp)
        result[filled] = np.bitwise_or.reduceat(bits.take(self.values, axis=0), starts)
        return result


def text_checksum(data: bytes | memoryview) -> int:
    """16 bits that are stored with a text which is read by itself."""
    return xxh3_64_intdigest(data) & 0xFFFF


def places_in(ordered: Ints, values: Ints) -> Ints:
    """Where each value stands in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    places = ordered[:-1].searchsorted(values.astype(ordered.dtype))
    return np.where(ordered[places] == values, places, -1)


def distinct_rows(table: Ints) -> tuple[Ints, Ints]:
    """A table's distinct rows, and which of them each row is."""
    order = np.lexsort(table.T[::-1])
    table = table[order]
    new = np.ones(len(table), bool)
    new[1:] = (table[1:] != table[:-1]).any(axis=1)
    which = np.empty(len(table), np.int64)
    which[order] = np.cumsum(new) - 1
    return table[new], which
