"""The words of names and of running text, as hashes that ignore letter case and accents."""

import unicodedata
from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typelink.arrays import Ints, jit_inner
from typelink.names import forms
from typelink.names.common import PRONOUNS

Rows = NDArray[np.int32]

HASH, STEM, KIND, START, END, SENTENCE = range(6)
"""A word's columns. Its stem is its first five letters, without a plural's "s"."""
INITIAL_BITS, HEAD_BITS = 0x1F, 0x7FFF
"""The bits of a stem that stand for its first letter, and for its first four."""

# The bits of KIND.
(
    LOWER, CAPITAL, ALL_CAPITALS, DIGITS, ONE_LETTER, IDEOGRAPH, AFTER_COMMA, AFTER_BRACKET,
    ARTICLE, PREPOSITION, PRONOUN, COMMON, TITLE, MALE, FEMALE, OFFICE, KIN, LEGAL_FORM,
) = (1 << bit for bit in range(18))  # fmt: skip
MINOR = ARTICLE | PREPOSITION | PRONOUN | COMMON
"""English words that say nothing of a topic."""
_LISTS = {
    ARTICLE: "the",
    PREPOSITION: "of for in at on from to by with",
    PRONOUN: " ".join([*PRONOUNS, "who this that"]),
    COMMON: "a an and or but as is are was were be been has have had not which will would also "
    "after before into than then there these those when where while about one more most other",
    TITLE: f"{forms.MALE_TITLES} {forms.FEMALE_TITLES} {forms.OTHER_TITLES}",
    MALE: forms.MALE_TITLES,
    FEMALE: forms.FEMALE_TITLES,
    OFFICE: "president senator governor chancellor minister premier mayor king queen general",
    KIN: "father mother son daughter wife husband widow brother sister uncle aunt nephew niece "
    "cousin grandfather grandmother grandson granddaughter elder younger jr sr family couple "
    "parent subsidiary unit division branch founder namesake named",
    LEGAL_FORM: forms.LEGAL_FORMS,
}
_MINOR_WORDS = frozenset(" ".join(each for kind, each in _LISTS.items() if kind & MINOR).split())

# The kinds of character. Those from _DIGIT on make words.
(
    _UNSEEN, _SPACE, _SENTENCE_END, _COMMA, _BRACKET, _FULL_STOP, _APOSTROPHE, _IGNORED, _SUFFIX,
    _DIGIT, _LOWER, _UPPER, _CASELESS, _SYLLABLE, _IDEOGRAPH,
) = range(15)  # fmt: skip
_MARKS = (
    dict.fromkeys("\0\n!?。！？", _SENTENCE_END)
    | dict.fromkeys("+#", _SUFFIX)
    | {",": _COMMA, "(": _BRACKET, ".": _FULL_STOP, "'": _APOSTROPHE}
)
SEED, _PRIME, _MASK = 0x2545F491, 0x01000193, 0x7FFFFFFF
_S = ord("s")

_characters = np.zeros(0x110000, np.int32)
"""For each code point met so far, its folded form times 16, plus its kind."""


class Words(NamedTuple):
    """Text t's words are `words[start[t]:start[t + 1]]`."""

    words: Rows
    start: Ints
    codes: Rows
    """The characters of all the texts, each followed by one more. Words point into these."""


def read_words(texts: Sequence[str]) -> Words:
    """A word leaves out its full stops, its apostrophes and its possessive ending."""
    text = "\0".join(texts) + "\0"
    if text.count("\0") > len(texts):
        text = "".join(each.replace("\0", " ") + "\0" for each in texts)
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    codes = _characters.take(points)
    if not codes.all():
        for point in set(points[codes == _UNSEEN].tolist()):
            _characters[point] = _describe(chr(point))
        codes = _characters.take(points)
    most = len(codes) // 2 if text.isascii() else len(codes)
    words, start = np.empty((most, SENTENCE + 1), np.int32), np.zeros(len(texts) + 1, np.int64)
    _read(codes, _listed_words(), words, start)
    return Words(words[: start[-1]], start, codes)


def is_minor(word: str) -> bool:
    """Whether a folded word says nothing of a topic."""
    return word in _MINOR_WORDS


def _describe(character: str) -> int:
    folded, category = forms.fold(character)[:1], unicodedata.category(character)
    if folded in _MARKS or character in _MARKS:
        kind = _MARKS.get(character) or _MARKS[folded]
    elif category == "Cf" or not folded:
        kind = _IGNORED
    elif category[0] == "N":
        kind = _DIGIT
    elif category[0] not in "LM":
        kind = _SPACE
    elif forms.is_ideograph(character):
        kind = _IDEOGRAPH
    elif forms.is_syllable(character):
        kind = _SYLLABLE
    else:
        kind = _UPPER if character.isupper() else _LOWER if character.islower() else _CASELESS
    return ord(folded or " ") * 16 + kind


@cache
def _listed_words() -> Ints:
    """A hash table whose rows hold a word and its kinds."""
    table = np.zeros((1024, 2), np.int64)
    for kind, listed in _LISTS.items():
        for word in forms.fold(listed).split():
            code = reduce(_mix, map(ord, word), SEED)
            at = code % len(table)
            while table[at, 0] not in (0, code):
                at = (at + 1) % len(table)
            table[at] = code, table[at, 1] | kind
    return table


def _mix(code: int, letter: int) -> int:
    """A hash with one more letter."""
    return ((int(code) ^ int(letter)) * _PRIME) & _MASK


mix = jit_inner(_mix)


@jit_inner
def letter_at(codes: Rows, at: int) -> int:
    """A folded letter or digit, or 0 for a character that a word leaves out."""
    return int(codes[at]) >> 4 if codes[at] & 15 >= _SUFFIX else 0


@jit_inner
def _read(codes: Rows, listed: Ints, words: Rows, start: Ints) -> None:
    at = count = sentence = 0
    for t in range(len(start) - 1):
        after = 0
        while codes[at] >> 4:
            kind = codes[at] & 15
            if kind >= _DIGIT:
                at = _read_word(codes, at, listed, words[count])
                words[count, KIND] |= after
                words[count, SENTENCE], after = sentence, 0
                abbreviated = words[count, KIND] & (TITLE | ONE_LETTER | ALL_CAPITALS) != 0
                stop = codes[at - 1] & 15 == _FULL_STOP and codes[at] & 15 < _DIGIT
                sentence += 1 if stop and not abbreviated else 0
                count += 1
                continue
            sentence += 1 if kind in (_SENTENCE_END, _FULL_STOP) else 0
            after |= AFTER_COMMA if kind == _COMMA else AFTER_BRACKET if kind == _BRACKET else 0
            at += 1
        start[t + 1], at, sentence = count, at + 1, sentence + 1


@jit_inner
def _read_word(codes: Rows, at: int, listed: Ints, word: Rows) -> int:
    """Fill in a word's row, and return where the next character is."""
    first, first_kind = int(codes[at]) >> 4, codes[at] & 15
    code = stem = head = singular = SEED
    word[START], length, capitals, kinds, letter = at, 0, 0, 0, 0
    while codes[at] & 15 >= _FULL_STOP and not (length and codes[at] & 15 == _IDEOGRAPH):
        kind, at = codes[at] & 15, at + 1
        if kind == _APOSTROPHE and codes[at] >> 4 == _S and codes[at + 1] & 15 < _DIGIT:
            at += 1
        elif kind == _FULL_STOP and length > 2:  # "Amazon.com", but not "U.S."
            break
        elif kind >= _SUFFIX:
            letter, singular = int(codes[at - 1]) >> 4, code
            code = mix(code, letter)
            stem, head = code if length < 5 else stem, code if length < 4 else head
            length += 2 if kind == _SYLLABLE else 1
            capitals += 1 if kind == _UPPER else 0
            kinds |= DIGITS if kind == _DIGIT else IDEOGRAPH if kind == _IDEOGRAPH else 0
            word[END] = at
            if kind == _IDEOGRAPH:
                break
    if kinds & DIGITS:
        stem = head = code
    elif letter == _S and length == 5:
        stem = singular
    kinds |= LOWER if first_kind == _LOWER else CAPITAL if first_kind == _UPPER else 0
    kinds |= ONE_LETTER if length == 1 else ALL_CAPITALS if capitals == length else 0
    row = code % len(listed)
    while listed[row, 0] != 0 and listed[row, 0] != code:
        row = (row + 1) % len(listed)
    word[HASH] = code
    word[KIND] = kinds | listed[row, 1] & ~(MINOR if kinds & ALL_CAPITALS else 0)  # US, IT
    word[STEM] = stem & ~HEAD_BITS | head >> 8 & HEAD_BITS & ~INITIAL_BITS | first & INITIAL_BITS
    return at
