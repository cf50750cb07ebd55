"""Abbreviations that a text defines, as in "acute liver failure (ALF)"."""

import numpy as np

from typelink.arrays import NONE, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.methods.contextual.names import FIRST_LETTER, FLAGS, LETTERS, Rows

MOST_LETTERS = 8


def long_forms(batch: Batch, order: Ints, starts: Ints, texts: Rows) -> Ints:
    """For each mention, the one just before it that it abbreviates, or NONE."""
    found = np.full(len(order), NONE)
    _neighbours(batch.document_start, order, starts, texts, found)
    for m in (found != NONE).nonzero()[0].tolist():
        short, long = batch.mentions[m], batch.mentions[found[m]]
        text = batch.entries[batch.document_start.searchsorted(m, side="right") - 1].document.text
        if text is None:  # there is room for " (", and the short form has capitals
            names = short.text or "", long.text or ""
            bracketed = short.start - long.end == 2 and sum(map(str.isupper, names[0])) > 1
        else:
            names = text[short.start : short.end], text[long.start : long.end]
            bracketed = text[long.end : short.start].strip() == "("
        if not bracketed or not _abbreviates(*names):
            found[m] = NONE
    return found


def _abbreviates(short: str, long: str) -> bool:
    """Whether the short form's letters occur in the long one, in order (Schwartz and Hearst)."""
    letters = iter(long.casefold())
    return all(letter in letters for letter in short.casefold() if letter.isalpha())


@jit_inner
def _neighbours(document_start: Ints, order: Ints, starts: Ints, texts: Rows, found: Ints) -> None:
    """Note each short mention that closely follows a longer one with the same first letter."""
    for d in range(len(document_start) - 1):
        for at in range(document_start[d] + 1, document_start[d + 1]):
            m, before = order[at], order[at - 1]
            letters, longer = texts[m, LETTERS], texts[before, LETTERS]
            if (
                1 < letters <= min(MOST_LETTERS, longer - 2)
                and texts[m, FLAGS] >> FIRST_LETTER == texts[before, FLAGS] >> FIRST_LETTER
                and starts[m] - starts[before] < 2 * longer + 4
            ):
                found[m] = before
