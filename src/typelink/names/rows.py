"""Names as rows of hashes, so that comparing two of them is a few comparisons of numbers.

A name's key is what `forms.key` keeps of it: no title, article, legal form or possessive. Its base
is the part of that before any qualifier: "Lincoln" in "Lincoln, England" and in "Lincoln (film)".
"""

import unicodedata
from collections.abc import Sequence

import numpy as np

from typelink.arrays import NONE, jit_inner
from typelink.names import words as w
from typelink.names.forms import fold
from typelink.names.words import HEAD_BITS, INITIAL_BITS, KIND, SEED, Rows, Words, letter_at, mix

MAX_WORDS = 8
"""A longer name keeps its first words and its last."""

# A row's columns: hashes, places among its words, and sets of bits.
WRITTEN, KEY, BASE, INITIALS, ALL_INITIALS, NUMBERS, LEGAL_FORM = range(7)
FIRST, BASE_END, KEY_END, QUALIFIER, WORDS, LETTERS = range(7, 13)
FLAGS, MINOR_WORDS, PREPOSITIONS, ONE_LETTER_WORDS, STEM_BITS, OPENING, CUE = range(13, 20)
TRIGRAM_BITS, TRIGRAM_COLUMNS = 20, 7
WORD = TRIGRAM_BITS + TRIGRAM_COLUMNS
STEM = WORD + MAX_WORDS
WIDTH = STEM + MAX_WORDS

# The bits of FLAGS.
(
    BRACKET, COMMA, STARTS_WITH_DIGIT, LOWER_WORD, CAPITALS, LOWER_CASE, OPAQUE, IDEOGRAPHS,
    PRONOUN,
) = (1 << bit for bit in range(9))  # fmt: skip
SCRIPT = 9
"""The bits of FLAGS from this one up tell the script of the first letter. Latin is 0."""

_LIGATURES = {letter: fold(letter) for letter in "ßæœþ"} | {"Æ": "Ae", "Œ": "Oe", "Þ": "Th"}
_SCRIPT_STARTS = np.array([0x370, 0x400, 0x530, 0x590, 0x600, 0x900, 0xE00, 0x2E80, 0xAC00])


def tokenise(names: Sequence[str]) -> Rows:
    """One row for each name."""
    if not "".join(names).isascii():
        names = [name if name.isascii() else _composed(name) for name in names]
    rows = np.zeros((len(names), WIDTH), np.int32)
    _describe(w.read_words(names), _SCRIPT_STARTS, rows)
    return rows


def _composed(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    for ligature, letters in _LIGATURES.items():
        name = name.replace(ligature, letters)
    return name


@jit_inner
def _describe(read: Words, script_starts: Rows, rows: Rows) -> None:
    for n in range(len(rows)):
        words, row = read.words[read.start[n] : read.start[n + 1]], rows[n]
        if len(words) == 0:
            row[FLAGS] = OPAQUE
            continue
        first, base_end, key_end, qualifier = _parts(words)
        _hash_letters(words, read.codes, first, base_end, key_end, row)
        _list_words(words, first, base_end, qualifier, row)
        last = MAX_WORDS - 1
        row[FIRST], row[WORDS] = min(first, last), min(len(words), MAX_WORDS)
        row[BASE_END], row[KEY_END] = min(base_end, MAX_WORDS), min(key_end, MAX_WORDS)
        row[QUALIFIER] = min(qualifier, MAX_WORDS)
        for start in script_starts:
            row[FLAGS] += (letter_at(read.codes, words[first, w.START]) >= start) << SCRIPT


@jit_inner
def _parts(words: Rows) -> tuple[int, int, int, int]:
    """Where the key starts, where the base and the key end, and where the qualifier starts."""
    first = 1 if len(words) > 1 and words[0, KIND] & (w.ARTICLE | w.TITLE) else 0
    qualifier = 1
    while qualifier < len(words) and not words[qualifier, KIND] & (w.AFTER_COMMA | w.AFTER_BRACKET):
        qualifier += 1
    first, base_end, key_end = min(first, qualifier - 1), qualifier, len(words)
    while base_end > first + 1 and _is_ending(words[base_end - 1, KIND]):
        base_end -= 1
    while key_end > first + 1 and _is_ending(words[key_end - 1, KIND]):
        key_end -= 1
    return first, base_end, key_end, qualifier


@jit_inner
def _is_ending(kind: int) -> bool:
    """Whether a name's last word is a legal form, or the "(The)" of a list of companies."""
    return kind & (w.LEGAL_FORM | w.ARTICLE) != 0 and kind & w.LOWER == 0


@jit_inner
def _hash_letters(
    words: Rows, codes: Rows, first: int, base_end: int, key_end: int, row: Rows
) -> None:
    for column in (WRITTEN, KEY, ALL_INITIALS):
        row[column] = SEED
    for at in range(len(words)):
        kind, recent, digits, in_base = words[at, KIND], 0, 0, first <= at < base_end
        for place in range(words[at, w.START], words[at, w.END]):
            letter = letter_at(codes, place)
            if letter == 0:
                continue
            row[WRITTEN], digits = mix(row[WRITTEN], letter), digits + (48 <= letter <= 57)
            if first <= at < key_end:
                row[KEY] = mix(row[KEY], letter)
            if in_base:
                recent = (recent << 8 ^ letter) & 0xFFFFFF
                _set_trigram(row, recent)
                row[LETTERS] += 1
        if at >= first and not kind & (w.MINOR if words[first, KIND] & w.LOWER else w.LOWER):
            row[ALL_INITIALS] = mix(row[ALL_INITIALS], letter_at(codes, words[at, w.START]))
        if in_base:
            _set_trigram(row, recent << 8 & 0xFFFFFF)
            row[BASE], row[INITIALS] = row[KEY], row[ALL_INITIALS]
            row[NUMBERS] = mix(row[NUMBERS], words[at, w.HASH]) if digits else row[NUMBERS]
        row[FLAGS] |= OPAQUE if digits > 4 else 0
    row[LEGAL_FORM] = words[key_end, w.STEM] & HEAD_BITS if key_end < len(words) else 0


@jit_inner
def _set_trigram(row: Rows, trigram: int) -> None:
    bit = (trigram * 0x9E3779B1 >> 20) % (31 * TRIGRAM_COLUMNS)
    row[TRIGRAM_BITS + bit // 31] |= 1 << bit % 31


@jit_inner
def _list_words(words: Rows, first: int, base_end: int, qualifier: int, row: Rows) -> None:
    flags = CAPITALS | LOWER_CASE
    for at in range(len(words)):
        kind, slot = words[at, KIND], min(at, MAX_WORDS - 1)
        row[WORD + slot], row[STEM + slot] = words[at, w.HASH], words[at, w.STEM]
        short = kind & w.LOWER != 0 and words[at, w.END] - words[at, w.START] <= 3
        row[MINOR_WORDS] |= (kind & w.MINOR != 0 or (short and at < qualifier)) << slot
        row[PREPOSITIONS] |= (kind & w.PREPOSITION != 0) << slot
        row[ONE_LETTER_WORDS] |= (kind & w.ONE_LETTER != 0) << slot
        flags |= IDEOGRAPHS if kind & w.IDEOGRAPH else 0
        if at < qualifier:
            flags |= LOWER_WORD if kind & w.LOWER and at else 0
            flags &= ~(0 if kind & w.LOWER else LOWER_CASE)
            flags &= ~(0 if kind & (w.ALL_CAPITALS | w.ONE_LETTER) else CAPITALS)
        else:
            flags |= BRACKET if kind & w.AFTER_BRACKET else COMMA if kind & w.AFTER_COMMA else 0
        if first <= at < base_end:
            row[STEM_BITS] |= 1 << (words[at, w.STEM] >> 15) % 31
    kind = row[OPENING] = words[0, KIND]
    flags |= STARTS_WITH_DIGIT if kind & w.DIGITS and not kind & (w.LOWER | w.CAPITAL) else 0
    flags |= PRONOUN if len(words) == 1 and kind & w.PRONOUN else 0
    row[FLAGS] |= flags & ~(CAPITALS if flags & IDEOGRAPHS or row[LETTERS] < 2 else 0)


@jit_inner
def phrase(row: Rows, first: int, last: int) -> int:
    """One hash for a run of a name's words."""
    key = 0
    for at in range(first, last):
        key = key * 31 + int(row[WORD + at])
    return key


@jit_inner
def share_of_words(row: Rows, end: int, other: Rows, column: int = WORD) -> float:
    """The share of a name's words, up to `end`, that another name has; or of its stems."""
    found = 0
    for at in range(row[FIRST], end):
        for each in range(other[WORDS]):
            if row[column + at] == other[column + each]:
                found += 1
                break
    return float(found / max(end - row[FIRST], 1))


@jit_inner
def shared_trigrams(row: Rows, other: Rows) -> tuple[int, int, int]:
    """How many letter trigrams two bases share, and how many each has."""
    shared = own = others = 0
    for at in range(TRIGRAM_BITS, TRIGRAM_BITS + TRIGRAM_COLUMNS):
        shared += _count_bits(int(row[at] & other[at]))
        own, others = own + _count_bits(int(row[at])), others + _count_bits(int(other[at]))
    return shared, max(own, 1), max(others, 1)


@jit_inner
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@jit_inner
def abbreviates(short: Rows, long: Rows) -> bool:
    """Whether one name is the initials of another, with or without its legal form."""
    initials = short[KEY] == long[INITIALS] or short[KEY] == long[ALL_INITIALS]
    return bool(initials and short[LETTERS] > 1 and short[KEY] != long[KEY])


@jit_inner
def place_within(short: Rows, long: Rows, end: int) -> tuple[int, int, bool]:
    """Where one name's words stand, in order, among another's up to `end`: the first's place and
    the last's, or NONE. An initial stands for a word. The flag says that some word only starts as
    the other's does, so that it may be inflected."""
    first, at, inexact = NONE, long[FIRST] - 1, False
    for own in range(short[FIRST], short[KEY_END]):
        initial = short[ONE_LETTER_WORDS] >> own & 1 and own + 1 < short[KEY_END]
        bits = INITIAL_BITS if initial else HEAD_BITS
        at += 1
        while at < end and (short[STEM + own] ^ long[STEM + at]) & bits:
            at += 1
        if at >= end:
            return NONE, NONE, False
        inexact = inexact or (not initial and short[WORD + own] != long[WORD + at])
        first = at if first == NONE else first
    return first, at, bool(inexact)
