"""Which of the classes that a model asks about each stored class set falls under."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from typelink.io.locks import Lock
from typelink.kb.ragged import Ints, Ragged

_FEW = 1 << 14
"""Up to this many sets and classes are all worked out at once."""


class Selection:
    """Some classes, as bits. In a large taxonomy, a class gets its bits when it is first met."""

    def __init__(self, ids: Sequence[int], parents: Ragged, sets: Ragged) -> None:
        self._parents, self._sets, self._width = parents, sets, len(ids)
        self._bits = np.zeros((len(parents.starts) - 1, len(ids) // 64 + 1), "<u8")
        self._done = np.zeros(len(self._bits), bool)
        self._lock = Lock()
        for column, class_id in enumerate(ids):
            if class_id >= 0:
                self._bits[class_id, column // 64] |= np.uint64(1 << column % 64)
        few = max(len(sets.starts), len(self._bits)) <= _FEW
        self._all = self._union(sets) if few else None

    def bits(self, sets: Ints) -> Ints:
        """A row of bits for each of these class sets."""
        if self._all is not None:
            return self._all.take(sets, axis=0)
        return self._union(self._sets.take(sets))

    def unpack(self, bits: Ints) -> NDArray[np.bool_]:
        flags = np.unpackbits(bits.view(np.uint8), axis=1, count=self._width, bitorder="little")
        return flags.view(np.bool_)

    def _union(self, sets: Ragged) -> Ints:
        with self._lock:
            try:
                self._climb(sets.values)
            except BaseException:  # such as Ctrl-C in a notebook, which then carries on
                self._done[:] = False
                raise
        return sets.union(self._bits)

    def _climb(self, classes: Ints) -> None:
        levels = []
        while len(classes := classes[~self._done[classes]]):
            classes = np.unique(classes)
            self._done[classes] = True
            levels.append((classes, self._parents.take(classes)))
            classes = levels[-1][1].values
        settled = not levels
        while not settled:  # cycles, and paths of unequal length, take more than one sweep
            settled = True
            for classes, parents in reversed(levels):
                before = self._bits.take(classes, axis=0)
                after = before | parents.union(self._bits)
                if (after != before).any():
                    self._bits[classes], settled = after, False
