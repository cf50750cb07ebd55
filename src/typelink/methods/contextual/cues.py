"""Cues: the words and shapes in a name that suggest its class, such as "(band)" or "F.C."."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from typelink.arrays import Ints, jit_inner
from typelink.model.parameters import CUE_KINDS
from typelink.names import rows as names
from typelink.names.rows import CUE, FLAGS, QUALIFIER, WORDS, phrase
from typelink.names.words import Rows

_QUALIFIER, _ENDING, _LAST, _FIRST, _WORD, _SHAPE = (
    CUE_KINDS.index(kind) for kind in ("qualifier", "ending", "last", "first", "word", "shape")
)
_SLOTS = 5 + names.MAX_WORDS
_SHAPE_FLAGS = {
    "bracket": names.BRACKET,
    "comma": names.COMMA,
    "number": names.STARTS_WITH_DIGIT,
    "lower": names.LOWER_WORD,
    "capitals": names.CAPITALS,
}
_SHAPE_MASK = sum(_SHAPE_FLAGS.values())
SHAPES = {
    "+".join([str(words), *(name for name, bit in _SHAPE_FLAGS.items() if flags & bit)]): words
    * 256
    + flags
    for words in range(1, 5)
    for flags in range(256)
    if not flags & ~_SHAPE_MASK
}
"""Each shape as a model file shows it, such as `2+comma`, with its number."""


def keys(cues: Sequence[str]) -> Ints:
    """The keys of cues that are written as `kind:words`."""
    pairs = [cue.partition(":")[::2] for cue in cues]
    words = list(dict.fromkeys(value for kind, value in pairs if kind != "shape"))
    rows = names.tokenise(words).astype(np.int64)
    first, second = rows[:, names.WORD], rows[:, names.WORD + 1]
    hashes = np.where(rows[:, WORDS] == 2, first * 31 + second, first).tolist()
    known = dict(zip(words, hashes, strict=True))
    return np.array(
        [
            (SHAPES.get(value, 0) if kind == "shape" else known[value]) * 8 + CUE_KINDS.index(kind)
            for kind, value in pairs
        ],
        np.int64,
    )


def keys_in(rows: Rows) -> Ints:
    """The keys of the cues that each name has, padded with -1."""
    found = np.full((len(rows), _SLOTS), -1)
    _find(rows, found)
    return found


class CueIndex:
    """Finds the first of a model's cues that a name has."""

    def __init__(self, cues: Sequence[str]) -> None:
        self._cues = cues

    @cached_property
    def _table(self) -> Ints:
        """Made on first use, when a large job has compiled code for it."""
        table = np.full((1 << len(self._cues).bit_length() + 2, 2), -1)
        _index(keys(self._cues), table)
        return table

    def mark(self, rows: Rows) -> None:
        """Set the names' CUE; one with no cue gets the number of cues."""
        _mark(rows, keys_in(rows), self._table, len(self._cues))


@jit_inner
def _find(rows: Rows, found: Ints) -> None:
    for n in range(len(rows)):
        words, base, flags = int(rows[n, WORDS]), int(rows[n, QUALIFIER]), int(rows[n, FLAGS])
        if flags & names.OPAQUE:
            continue
        if flags & names.BRACKET and words > base:
            found[n, 0] = phrase(rows[n], words - 1, words) * 8 + _QUALIFIER
        if base > 2:
            found[n, 1] = phrase(rows[n], base - 2, base) * 8 + _ENDING
        if base > 1:
            found[n, 2] = phrase(rows[n], base - 1, base) * 8 + _LAST
            found[n, 3] = int(rows[n, names.WORD]) * 8 + _FIRST
        found[n, 4] = (min(base, 4) * 256 + (flags & _SHAPE_MASK)) * 8 + _SHAPE
        for at in range(1, words - 1):
            found[n, 4 + at] = phrase(rows[n], at, at + 1) * 8 + _WORD


@jit_inner
def _probe(table: Ints, key: int) -> int:
    at = (key ^ key >> 13) & (len(table) - 1)
    while table[at, 0] != key and table[at, 0] != -1:
        at = (at + 1) & (len(table) - 1)
    return at


@jit_inner
def _index(keys: Ints, table: Ints) -> None:
    for position in range(len(keys)):
        at = _probe(table, keys[position])
        if table[at, 0] == -1:
            table[at, 0], table[at, 1] = keys[position], position


@jit_inner
def _mark(rows: Rows, found: Ints, table: Ints, none: int) -> None:
    for n in range(len(rows)):
        first = none
        for slot in range(_SLOTS):
            if found[n, slot] != -1:
                position = table[_probe(table, found[n, slot]), 1]
                first = first if position == -1 else min(first, position)
        rows[n, CUE] = first
