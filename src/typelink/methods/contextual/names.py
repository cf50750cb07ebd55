"""Names as rows of hashes, so that comparing two of them is a few comparisons of numbers.

The hashes ignore letter case, accents and punctuation. A name's base is the part before any
qualifier, such as "Lincoln" in "Lincoln, England" and in "Lincoln (film)".
"""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from typelink.arrays import jit_inner

Rows = NDArray[np.int32]

MAX_WORDS = 8

# A row's columns.
WHOLE, BASE, INITIALS, PREFIX, WORDS, BASE_WORDS, LETTERS, FLAGS, MINOR_WORDS, CUE = range(10)
STEM_BITS, TRIGRAM_BITS, WORD = 10, 12, 16
STEM = WORD + MAX_WORDS
WIDTH = STEM + MAX_WORDS

# The bits of FLAGS.
BRACKET, COMMA, STARTS_WITH_DIGIT, LOWER_WORD, CAPITALS, LOWER_CASE, OPAQUE, DIGITS = (
    1 << bit for bit in range(8)
)
FIRST_LETTER = 8
"""The bits of FLAGS from this one up hold the name's first letter."""

# The kinds of character. An ideograph is a word by itself.
_UNSEEN, _SPACE, _IGNORED, _DIGIT, _LOWER, _UPPER, _CASELESS, _IDEOGRAPH = range(8)
_SEED, _PRIME, _MASK = 0x2545F491, 0x01000193, 0x7FFFFFFF
_UNDECOMPOSED = dict(zip("øłđðħıŧς", "olddhitσ", strict=True))
_LIGATURES = {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th"}

_characters = np.zeros(0x110000, np.int32)
"""For each code point met so far, its lower-case form times 8, plus its kind."""


def tokenise(names: Sequence[str]) -> Rows:
    """One row for each name."""
    text = "\0".join(names) + "\0"
    if text.count("\0") > len(names):
        text = "".join(name.replace("\0", " ") + "\0" for name in names)
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text)
        for ligature, letters in _LIGATURES.items():
            text = text.replace(ligature, letters)
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    codes = _characters.take(points)
    if not codes.all():
        for point in set(points[codes == _UNSEEN].tolist()):
            _characters[point] = _describe(chr(point))
        codes = _characters.take(points)
    rows = np.zeros((len(names), WIDTH), np.int32)
    _tokenise(codes, rows)
    return rows


def _describe(character: str) -> int:
    category = unicodedata.category(character)
    if character in ".'’ʼ" or category == "Cf" or unicodedata.combining(character):
        kind = _IGNORED
    elif category[0] == "N":
        kind = _DIGIT
    elif category[0] not in "LM":
        kind = _SPACE
    elif unicodedata.name(character, "").startswith("CJK"):
        kind = _IDEOGRAPH
    else:
        kind = _UPPER if character.isupper() else _LOWER if character.islower() else _CASELESS
    lower = character.lower()[0]
    return ord(_UNDECOMPOSED.get(lower, lower)) * 8 + kind


@jit_inner
def _tokenise(codes: Rows, rows: Rows) -> None:
    at = 0
    for n in range(len(rows)):
        whole = initials = all_initials = prefix = word = stem = _SEED
        words = letters = length = flags = capitals = digit_run = switches = recent = 0
        in_base, starts_lower = True, False
        while True:
            letter, kind = int(codes[at]) >> 3, int(codes[at]) & 7
            at += 1
            if kind == _IGNORED:
                continue
            if kind != _SPACE:
                if length == 0:
                    starts_lower = kind == _LOWER
                    if in_base:
                        all_initials = ((all_initials ^ letter) * _PRIME) & _MASK
                    if words == 0:
                        flags |= letter << FIRST_LETTER
                    if in_base and not starts_lower:
                        initials = ((initials ^ letter) * _PRIME) & _MASK
                    if in_base and starts_lower:
                        flags |= LOWER_WORD if words else LOWER_CASE
                    if kind == _DIGIT and words == 0:
                        flags |= STARTS_WITH_DIGIT
                elif (kind == _DIGIT) != (digit_run > 0):
                    switches += 1
                digit_run = digit_run + 1 if kind == _DIGIT else 0
                flags |= (DIGITS if digit_run else 0) | (OPAQUE if digit_run > 4 else 0)
                whole, word = (
                    ((whole ^ letter) * _PRIME) & _MASK,
                    ((word ^ letter) * _PRIME) & _MASK,
                )
                stem = word if length < 5 else stem
                length += 1
                if in_base:
                    prefix = whole if letters < 4 else prefix
                    letters += 1
                    capitals += kind == _UPPER
                    recent = ((recent << 8) ^ letter) & 0xFFFFFF
                    bit = (recent * 0x9E3779B1 >> 20) % 124
                    rows[n, TRIGRAM_BITS + bit // 31] |= 1 << bit % 31
                if kind != _IDEOGRAPH:
                    continue
            if length:
                slot = min(words, MAX_WORDS - 1)
                rows[n, WORD + slot], rows[n, STEM + slot] = word, stem
                if starts_lower and length <= 3 and not flags & BRACKET:
                    rows[n, MINOR_WORDS] |= 1 << slot
                if in_base:
                    bit = (stem * 0x9E3779B1 >> 20) % 62
                    rows[n, STEM_BITS + bit // 31] |= 1 << bit % 31
                words, length, digit_run, word = slot + 1, 0, 0, _SEED
            if in_base:
                rows[n, BASE], rows[n, BASE_WORDS] = whole, words
            if words and (letter == 40 or letter == 44):
                in_base = False
                flags |= BRACKET if letter == 40 else COMMA
            if letter == 0:
                break
        if letters > 1 and capitals == letters:
            flags |= CAPITALS
        if capitals:  # "de Gaulle" is a name
            flags &= ~LOWER_CASE
        if initials == _SEED:
            initials = all_initials
        if words == 0 or switches > 3:
            flags |= OPAQUE
        rows[n, WHOLE], rows[n, INITIALS], rows[n, PREFIX] = whole, initials, prefix
        rows[n, WORDS], rows[n, LETTERS], rows[n, FLAGS] = words, letters, flags


@jit_inner
def phrase(rows: Rows, n: int, first: int, last: int) -> int:
    """One hash for a run of a name's words."""
    key = 0
    for at in range(first, last):
        key = key * 31 + int(rows[n, WORD + at])
    return key


@jit_inner
def share_of_words(rows: Rows, n: int, words: int, others: Rows, other: int) -> float:
    """The share of a name's first few words that another name has."""
    found = 0
    for at in range(words):
        for each in range(others[other, WORDS]):
            if rows[n, WORD + at] == others[other, WORD + each]:
                found += 1
                break
    return found / max(words, 1)


@jit_inner
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@jit_inner
def resemblance(texts: Rows, m: int, titles: Rows, n: int) -> float:
    """Dice's coefficient over hashed letter trigrams."""
    shared = total = 0
    for at in range(TRIGRAM_BITS, TRIGRAM_BITS + 4):
        shared += _count_bits(int(texts[m, at] & titles[n, at]))
        total += _count_bits(int(texts[m, at])) + _count_bits(int(titles[n, at]))
    return 2 * shared / max(total, 1)
