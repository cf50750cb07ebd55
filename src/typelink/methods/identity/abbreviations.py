"""Abbreviations that a text defines, as in "acute liver failure (ALF)"."""

import numpy as np

from typelink.arrays import Ints
from typelink.batch.arrange import Batch
from typelink.batch.passages import Passages
from typelink.names.rows import FIRST, LETTERS, STEM
from typelink.names.words import INITIAL_BITS, Rows

MOST_LETTERS = 8


def definitions(batch: Batch, passages: Passages, texts: Rows) -> list[tuple[int, int]]:
    """Each abbreviation's mention with its long form's, which stands beside it."""
    found = []
    for one, other in _neighbours(passages, texts).tolist():
        number = int(batch.document_start.searchsorted(one, side="right")) - 1
        if not batch.document_start[number] <= other < batch.document_start[number + 1]:
            continue
        before, after = batch.mentions[one], batch.mentions[other]
        swapped = texts[one, LETTERS] < texts[other, LETTERS]
        if (text := batch.entries[number].document.text) is None:
            written = [before.text or "", after.text or ""]
            bracketed = after.start - before.end == 2  # there is room for " ("
        else:
            written = [text[before.start : before.end], text[after.start : after.end]]
            bracketed = text[before.end : after.start].strip(' "“') == "("
        short, long = written if swapped else written[::-1]
        if bracketed and (text or sum(map(str.isupper, short)) > 1) and _abbreviates(short, long):
            found.append((one, other) if swapped else (other, one))
    return found


def _neighbours(passages: Passages, texts: Rows) -> Ints:
    """The mentions that follow each other closely, have one initial, and are a long and a short."""
    order = passages.order
    letters, start = texts[order, LETTERS], passages.start[order]
    initial = texts[order, STEM + texts[order, FIRST]] & INITIAL_BITS
    fewer, more = np.minimum(letters[:-1], letters[1:]), np.maximum(letters[:-1], letters[1:])
    at = np.flatnonzero(
        (initial[:-1] == initial[1:])
        & (fewer > 1)
        & (fewer <= np.minimum(more - 2, MOST_LETTERS))
        & (start[1:] - start[:-1] < 2 * letters[:-1] + 16)
    )
    return np.column_stack([order[at], order[at + 1]])


def _abbreviates(short: str, long: str) -> bool:
    """Whether the short form's letters occur in the long one, in order (Schwartz and Hearst)."""
    letters = iter(long.casefold())
    return all(letter in letters for letter in short.casefold() if letter.isalpha())
