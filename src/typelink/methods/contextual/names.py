"""Titles and mention texts as rows of hashes, and the cues in them that suggest a class."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from typelink.arrays import Ints, jit, jit_inner
from typelink.model.parameters import CUE_KINDS

Rows = NDArray[np.int32]

# A row's columns. The base is the name before any qualifier, as in "Lincoln" of "Lincoln, England"
# or "Lincoln (film)". Hashes ignore case, accents, spaces and punctuation.
WHOLE, BASE, INITIALS, PREFIX, WORDS, BASE_WORDS, LETTERS, FLAGS, MINOR, CUE = range(10)
STEM_BITS, TRIGRAMS, WORD, STEM, WIDTH = 10, 12, 16, 24, 32
MAX_WORDS = 8
BRACKET, COMMA, NUMBER, LOWER_WORD, CAPITALS, LOWER_START, OPAQUE = (1 << bit for bit in range(7))

CUE_SLOTS = 5 + MAX_WORDS
SHAPE_FLAGS = BRACKET | COMMA | NUMBER | LOWER_WORD | CAPITALS

_SEED, _PRIME, _MASK = 0x2545F491, 0x01000193, 0x7FFFFFFF


def spell(names: Sequence[str]) -> Rows:
    """One row for each name."""
    text = "\0".join(names)
    if text.count("\0") >= max(len(names), 1):
        text = "\0".join(name.replace("\0", " ") for name in names)
    text = unicodedata.normalize("NFKD", text + "\0")
    written, lower = (
        np.frombuffer(each.encode("utf-32-le", "surrogatepass"), np.int32)
        for each in (text, text.lower())  # equal in length once decomposed
    )
    return _spell(written, lower, len(names))


def shape_name(shape: int) -> str:
    """A shape as a model file shows it, such as `2+comma`."""
    flags = ("bracket", "comma", "number", "lower", "capitals")
    return "+".join([str(shape >> 5), *(f for bit, f in enumerate(flags) if shape >> bit & 1)])


SHAPES = {shape_name(shape): shape for shape in range(32, 5 * 32)}


def cue_keys(cues: Sequence[str]) -> Ints:
    """The keys that `cues_of` gives for cues written as `kind:words`."""
    kinds, values = [cue.partition(":")[0] for cue in cues], [c.partition(":")[2] for c in cues]
    rows = spell(values).astype(np.int64)
    keys = np.where(rows[:, WORDS] == 2, rows[:, WORD] * 31 + rows[:, WORD + 1], rows[:, WORD])
    for at, (kind, value) in enumerate(zip(kinds, values, strict=True)):
        keys[at] = (SHAPES.get(value, 0) if kind == "shape" else keys[at]) * 8 + CUE_KINDS.index(
            kind
        )
    return keys


@jit
def _mix(code: int, letter: int) -> int:
    return ((code ^ letter) * _PRIME) & _MASK


@jit
def _spell(written: Rows, lower: Rows, count: int) -> Rows:
    rows = np.zeros((count, WIDTH), np.int32)
    at = 0
    for n in range(count):
        whole = initials = prefix = word = stem = _SEED
        words = letters = length = flags = capitals = digits = recent = 0
        in_base, starts_lower = True, False
        while True:
            letter, upper = int(lower[at]), written[at] != lower[at]
            at += 1
            if letter in (46, 39, 0x2019) or 0x300 <= letter < 0x370:  # . ' ’ and accents
                continue
            digit = 48 <= letter <= 57
            if digit or 97 <= letter <= 122 or (letter >= 0xC0 and not 0x2000 <= letter < 0x2070):
                if length == 0:
                    starts_lower = not upper and 97 <= letter <= 122
                    if in_base and not starts_lower:
                        initials = _mix(initials, letter)
                    if in_base and starts_lower:
                        flags |= LOWER_WORD if words else LOWER_START
                    if digit and words == 0:
                        flags |= NUMBER
                whole, word = _mix(whole, letter), _mix(word, letter)
                stem = word if length < 5 else stem
                length += 1
                digits += digit
                if in_base:
                    prefix = whole if letters < 4 else prefix
                    letters += 1
                    capitals += upper
                    recent = ((recent << 8) ^ letter) & 0xFFFFFF
                    bit = (recent * 0x9E3779B1 >> 20) % 124
                    rows[n, TRIGRAMS + bit // 31] |= 1 << bit % 31
                continue
            if length:
                slot = min(words, MAX_WORDS - 1)
                rows[n, WORD + slot], rows[n, STEM + slot] = word, stem
                rows[n, MINOR] |= int(starts_lower and length <= 3 and not flags & BRACKET) << slot
                if in_base:
                    bit = (stem * 0x9E3779B1 >> 20) % 62
                    rows[n, STEM_BITS + bit // 31] |= 1 << bit % 31
                words, length, word = slot + 1, 0, _SEED
            if in_base:
                rows[n, BASE], rows[n, BASE_WORDS] = whole, words
            if words and letter in (40, 44):
                in_base = False
                flags |= BRACKET if letter == 40 else COMMA
            if letter == 0:
                break
        if letters > 1 and capitals == letters:
            flags |= CAPITALS
        if words == 0 or (digits >= 2 and words <= 2 and 2 * digits >= letters - 2):
            flags |= OPAQUE  # such as Q42: an identifier that says nothing
        rows[n, WHOLE], rows[n, INITIALS], rows[n, PREFIX] = whole, initials, prefix
        rows[n, WORDS], rows[n, LETTERS], rows[n, FLAGS] = words, letters, flags
    return rows


@jit
def cues_of(rows: Rows) -> Ints:
    """Each name's cue keys, padded with -1."""
    keys = np.full((len(rows), CUE_SLOTS), -1)
    for n in range(len(rows)):
        words, base, flags = rows[n, WORDS], rows[n, BASE_WORDS], rows[n, FLAGS]
        if flags & OPAQUE:
            continue
        if flags & BRACKET and words > base:
            keys[n, 0] = rows[n, WORD + words - 1] * 8
        if base > 2:
            keys[n, 1] = (rows[n, WORD + base - 2] * 31 + rows[n, WORD + base - 1]) * 8 + 1
        if base > 1:
            keys[n, 2] = rows[n, WORD + base - 1] * 8 + 2
            keys[n, 3] = rows[n, WORD] * 8 + 3
        keys[n, 4] = (min(base, 4) * 32 + (flags & SHAPE_FLAGS)) * 8 + 5
        for at in range(1, words - 1):
            keys[n, 4 + at] = rows[n, WORD + at] * 8 + 4
    return keys


@jit
def index_cues(keys: Ints) -> Ints:
    """A hash table from cue key to its position in `keys`."""
    table = np.full((1 << int(np.log2(len(keys) + 1) + 3), 2), -1)
    table[:, 1] = len(keys)
    for position, key in enumerate(keys):
        at = _probe(table, key)
        table[at, 0], table[at, 1] = key, position
    return table


@jit_inner
def _probe(table: Ints, key: int) -> int:
    at = (key * 0x9E3779B1 >> 16) & (len(table) - 1)
    while table[at, 0] != key and table[at, 0] != -1:
        at = (at + 1) & (len(table) - 1)
    return at


@jit
def mark_cues(rows: Rows, table: Ints, count: int) -> None:
    """Set each row's CUE to the first of the `count` indexed cues that it has, else to `count`."""
    keys = cues_of(rows)
    for n in range(len(rows)):
        first = count
        for slot in range(CUE_SLOTS):
            if keys[n, slot] != -1:
                first = min(first, table[_probe(table, keys[n, slot]), 1])
        rows[n, CUE] = first
