"""Names that are spelled a little differently: how close two are, and an index that finds them.

The index only rules names out. It sorts them into blocks by first letter and length, and keeps a
signature of each name's letters, of which a misprint changes two bits at most.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from typelink import names
from typelink.kb.letters import letters, unqualified
from typelink.kb.ragged import Ints
from typelink.kb.spellings import spelling

SAME_WORDS = 0.75
"""Closeness is at least this where only spaces, a title, a legal form or a qualifier differ."""

_PART_LEFT_OUT = 0.9
_OTHER_ENDING = 0.7
_MISPRINT = 0.65
_SHORTEST_MISPRINTED = 5
_LEAST = 0.1
_CHANCE = 1 / 64
"""A name of n letters is one edit from another of N names about N / 2**n times this often."""
_LONGEST = 63
_INFLECTED_WORDS = 3
_NUMBERS = re.compile(r"\d+|\b[IVX]{4,}\b").findall
_TWO_LETTERS = str.maketrans(
    dict(zip("äöüøåđÄÖÜØÅĐ", 2 * ["ae", "oe", "ue", "oe", "aa", "dj"], strict=True))
)
"""How those who lack these letters also write them."""
_HAS_TWO = re.compile(f"[{''.join(map(chr, _TWO_LETTERS))}]").search


def plausible(written: str, stored: Sequence[str]) -> list[int]:
    """The places of the stored names that have most of a name's letters, in order. Few that the
    index finds do, and this is much quicker than `closeness`."""
    words = names.parse(unqualified(written)[0]).words
    key = "".join(words)
    least = max(len(key) - 2 * len(words), len(key) * 2 // 3)
    found = process.extract_iter(
        key, list(map(names.fold, stored)), scorer=LCSseq.similarity, score_cutoff=least
    )
    return [place for _, _, place in found]


def closeness(written: str, stored: str) -> float:
    """From 0 for unrelated names to 1 for those that differ only in letter case, accents,
    punctuation, a leading "the", or a possessive in the text."""
    (written, given), (stored, qualifier) = unqualified(written), unqualified(stored)
    ours, theirs = names.parse(written), names.parse(stored)
    spellings = {stored, stored.translate(_TWO_LETTERS)}
    fit = max(_of_words(ours.words, names.parse(each).words) for each in spellings)
    if not fit or _NUMBERS(written.upper()) != _NUMBERS(stored.upper()):
        return 0.0
    if qualifier != given and fit < SAME_WORDS:
        return 0.0
    parts = [(ours.title, theirs.title), (ours.legal_form, theirs.legal_form), (given, qualifier)]
    differing = [pair for pair in parts if pair[0] != pair[1]]
    left_out = _trimmings(stored, theirs) - _trimmings(written, ours)
    if left_out - {"'s"} and len(theirs.words) == 1 and not theirs.legal_form:
        return fit * _OTHER_ENDING  # John is seldom Dr. John, nor Hill The Hill
    if any(map(all, differing)):
        return fit * SAME_WORDS
    return fit * _PART_LEFT_OUT if differing or left_out else fit


def beyond_chance(fit: float, name: str, weight: float, size: int) -> float:
    """A loose match's closeness, times the probability that it is no coincidence, or 0 if that
    leaves little. "Spain" is one letter from "Spawn", as short names in a large table often are.

    `weight` is how common the stored name is, and `size` is how many names there are.
    """
    if fit >= SAME_WORDS:
        return fit
    fit /= 1 + _CHANCE * size * 0.5 ** _length(name) / max(weight, 0.01)
    return fit if fit >= _LEAST else 0.0


def _length(name: str) -> int:
    return len(unicodedata.normalize("NFD", names.key(name)))  # a Korean syllable has several


def _of_words(ours: tuple[str, ...], theirs: tuple[str, ...]) -> float:
    if "".join(ours) == "".join(theirs):  # spaces between initials count for nothing
        differing = set(ours) ^ set(theirs)
        return 1.0 if sum(len(word) > 1 for word in differing) <= 1 else _PART_LEFT_OUT
    fit = float(len(ours) == len(theirs))
    for our, their in zip(ours, theirs, strict=False):
        if our == their:
            continue
        if len(our) >= len(their) and our.startswith(their[:-1]) and names.same_stem(our, their):
            fit *= _OTHER_ENDING
        elif len(their) >= _SHORTEST_MISPRINTED and OSA.distance(our, their, score_cutoff=1) == 1:
            fit *= _MISPRINT
        else:
            return 0.0
    return fit


def _trimmings(name: str, parsed: names.Name) -> set[str]:
    """What text may add to a name, but seldom leaves out."""
    name = name.lower()
    found = {
        "the": name.startswith("the "),
        "'s": name.endswith(("'s", "'")),
        "title": parsed.title,
    }
    return {kind for kind, there in found.items() if there}


class NearIndex(NamedTuple):
    """Block `blocks[i]` has the `numbers` and `signatures` from `starts[i]` to `starts[i + 1]`."""

    blocks: Ints
    starts: Ints
    numbers: Ints
    signatures: Ints

    @classmethod
    def of(cls, batches: Iterable[tuple[Sequence[int] | Ints, Sequence[str]]]) -> Self:
        """Index names or keys of the name table, which come in batches after their numbers."""
        parts = [(np.zeros(0, np.uint32), *_sketch([]))]
        for numbers, stored in batches:
            other = [at for at, name in enumerate(stored) if not name.isascii() and _HAS_TWO(name)]
            respelled = [spelling(stored[at]).translate(_TWO_LETTERS) for at in other]
            keys = letters([*stored, *respelled])
            own = np.append(numbers, np.take(numbers, other)).astype(np.uint32)
            parts.append((own[np.fromiter(map(bool, keys), bool)], *_sketch([*filter(None, keys)])))
        owners, blocks, signatures = map(np.concatenate, zip(*parts, strict=True))
        del parts
        order, sizes = blocks.argsort(kind="stable"), np.bincount(blocks)
        starts = np.append(0, sizes[sizes > 0].cumsum())
        return cls(
            np.flatnonzero(sizes).astype(np.uint16), starts, owners[order], signatures[order]
        )

    def search(self, name: str, same_words: bool) -> set[int]:
        """The numbers of names that may be close: only those with the same words, or all."""
        words = names.parse(unqualified(name)[0]).words
        if not words:
            return set()
        probes = [("".join(words), 0, 0, 0)]  # a key, the least and most letters more, and bits
        if not same_words and _length(name) >= _SHORTEST_MISPRINTED - 1:
            probes.append(("".join(words), -1, 1, 2))
            stems = [{word, word[:-1] or word, word[:-2] or word} for word in words]
            if len(words) <= _INFLECTED_WORDS:
                probes += [("".join(cut), 0, len(words), 1) for cut in product(*stems)]
        blocks, signatures = _sketch([probe[0] for probe in probes])
        if self.signatures.itemsize == 2:
            signatures = halved(signatures)
        found = set()
        for block, own, (_, least, most, bits) in zip(
            blocks.tolist(), signatures, probes, strict=True
        ):
            ends = np.array([block + least, min(block + most, block | _LONGEST) + 1], np.uint16)
            span = slice(*self.starts[self.blocks.searchsorted(ends)])
            close = np.bitwise_count(self.signatures[span] ^ own) <= bits
            found.update(self.numbers[span][close].tolist())
        return found


def _sketch(keys: Sequence[str]) -> tuple[Ints, Ints]:
    """Each key's block and signature. A bit is set if its letters occur an odd number of times."""
    text = "\n".join(["", *keys])
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
    starts = np.flatnonzero(codes == ord("\n"))
    signatures = np.bitwise_xor.reduceat(np.uint32(1) << codes % 32, starts)
    lengths = np.minimum(np.diff(starts, append=len(codes)) - 1, _LONGEST)
    return (codes[starts + 1] % 1021 * (_LONGEST + 1) + lengths).astype(np.uint16), signatures


def halved(signatures: Ints) -> Ints:
    """Signatures in half the space, which rule out fewer names."""
    return np.asarray((signatures ^ signatures >> 16) & 0xFFFF, np.uint16)
