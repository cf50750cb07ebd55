"""The text around a batch's mentions, as words."""

import re
from typing import NamedTuple

import numpy as np

from typelink.arrays import Flags, Floats, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.names import words as w
from typelink.names.rows import OPENING
from typelink.names.words import KIND, SENTENCE, Rows

REACH = 5000
"""The characters that are read before a document's first mention, and after its last."""
NEAR = 3
"""The words on each side of a mention that count as standing by it."""
ENGLISH, PSEUDO_WORDS = 0.2, 20
"""The least share of minor words in English prose, and how far a short text is taken for that."""
_HEADLINE = re.compile(r"\s*+(?:.{0,200}[^\s.,;:][^\S\n]*+\n\s*+(?=[^a-z])){1,3}").match
"""Opening lines that neither end as a sentence does, nor run on into the next."""


class Passages(NamedTuple):
    """Records with no text have no words."""

    words: Rows
    document_start: Ints
    """Each document's words."""
    offset: Ints
    """For each document, what turns a word's place into an offset of its text."""
    start: Ints
    """Each mention's offset."""
    order: Ints
    """The mentions as the text has them, document after document."""
    first: Ints
    last: Ints
    """Mention m's words are `words[first[m]:last[m]]`."""
    before: Ints
    """The kinds of its first word and the one before that, such as a title."""
    near: Ints
    """The kinds of all the words in and by it."""
    foreign: Floats
    """From 0 up to 1 where its document is plainly not in English."""
    in_headline: Flags


def read_passages(batch: Batch, texts: Rows) -> Passages:
    """`texts` has the mentions' names, whose first words are known even with no text."""
    count, sizes = len(batch.mentions), np.diff(batch.document_start)
    start = np.array([mention.start for mention in batch.mentions], np.int64)
    order = np.lexsort((start, np.arange(len(sizes)).repeat(sizes)))
    offset = np.zeros(len(sizes), np.int64)
    before, near, foreign = (
        texts[:, OPENING].astype(np.int64),
        np.zeros(count, np.int64),
        np.zeros(count),
    )
    headlines = [_HEADLINE(entry.document.text or "") for entry in batch.entries]
    in_headline = start < np.repeat([each.end() if each else 0 for each in headlines], sizes)
    if not any(entry.document.text for entry in batch.entries):
        nothing = np.zeros((0, SENTENCE + 1), np.int32), np.zeros(len(sizes) + 1, np.int64)
        return Passages(
            *nothing, offset, start, order, near, near, before, near, foreign, in_headline
        )
    end = np.array([mention.end for mention in batch.mentions], np.int64)
    parts, place, bounds = [], 0, batch.document_start.tolist()
    for d, entry in enumerate(batch.entries):
        text, low = (entry.mentions and entry.document.text) or "", 0
        if len(text) > REACH:
            own = slice(bounds[d], bounds[d + 1])
            low = max(int(start[own].min()) - REACH, 0)
            text = text[low : int(end[own].max()) + REACH]
        parts.append(text)
        offset[d], place = low - place, place + len(text) + 1
    words, document_start, _ = w.read_words(parts)
    shift, final = offset.repeat(sizes), document_start[1:].repeat(sizes)
    first = words[:, w.END].searchsorted(start - shift, side="right").clip(max=final)
    last = words[:, w.START].searchsorted(end - shift).clip(first, final)
    p = Passages(
        words, document_start, offset, start, order, first, last, before, near, foreign, in_headline
    )
    _describe(p, batch.document_start)
    return p


@jit_inner
def _describe(p: Passages, document_start: Ints) -> None:
    for d in range(len(document_start) - 1):
        low, high, minor = p.document_start[d], p.document_start[d + 1], 0
        for at in range(low, high):
            minor += 1 if p.words[at, KIND] & w.MINOR else 0
        share = (minor + ENGLISH * PSEUDO_WORDS) / (high - low + PSEUDO_WORDS)
        for m in range(document_start[d], document_start[d + 1]):
            p.foreign[m], first = max(1 - share / ENGLISH, 0.0), p.first[m]
            if first == p.last[m]:
                continue
            for at in range(max(first - NEAR, low), min(p.last[m] + NEAR, high)):
                if p.words[at, SENTENCE] == p.words[first, SENTENCE] or first <= at < p.last[m]:
                    p.near[m] |= p.words[at, KIND]
                    p.before[m] |= p.words[at, KIND] if first - 1 <= at <= first else 0
