"""Static vectors of common English words, by which "pitched" is like "baseball".

`python -m training.vectors` makes them. Models are trained with them, so they must stay as they are
for as long as a model format does.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats, Ints, jit_sums
from typelink.names.words import END, KIND, MINOR, START, STEM, Rows, read_words

FILE = Path(__file__).with_name("vectors.npz")


class Table(NamedTuple):
    """A row for each stem, in order. The last stands for all the others, and so for names."""

    stems: Rows
    rarity: Floats
    """The inverse document frequency, scaled to be at most 1."""
    vectors: Floats
    """Each is as long as its word is rare. The last is zero."""


@cache
def table() -> Table:
    with np.load(FILE) as stored:
        stems, rarity, vectors = (stored[name] for name in Table._fields)
    lengths = np.linalg.norm(vectors, axis=1).clip(min=1)
    return Table(stems, rarity.astype(float), vectors * (rarity / lengths)[:, None])


def rows_of(words: Rows) -> Ints:
    known, stems = table().stems, words[:, STEM]
    rows = known.searchsorted(stems)
    return np.where((known[rows] == stems) & (words[:, KIND] & MINOR == 0), rows, len(known) - 1)


def topics(rows: Ints, start: Ints) -> Floats:
    """For each text, the direction of its distinct words' sum. A text of few words, or of common
    ones, has a shorter vector."""
    vectors = table().vectors
    found = np.zeros((len(start) - 1, vectors.shape[1]))
    _add_up(vectors, rows, start, np.zeros(len(vectors), np.int64), found)
    return np.asarray(found / (np.linalg.norm(found, axis=1, keepdims=True) + 0.5))


def nearer_words(text: str, one: str, other: str) -> list[str]:
    """The few words of a text that most make it like one description and unlike another."""
    words, start, _ = read_words([text, one, other])
    rows = rows_of(words)
    _, own, rival = topics(rows, start)
    distinct, first = np.unique(rows[: start[1]], return_index=True)
    leads = table().vectors[distinct] @ (own - rival)
    best = [at for at in np.argsort(-leads)[:3] if leads[at] > max(leads.max() / 2, 0)]
    return [text[word[START] : word[END]] for word in words[first[best]]]


@jit_sums
def _add_up(vectors: Floats, rows: Ints, start: Ints, seen: Ints, found: Floats) -> None:
    for t in range(len(found)):
        for row in rows[start[t] : start[t + 1]]:
            if seen[row] != t + 1:
                seen[row], total, vector = t + 1, found[t], vectors[row]
                for j in range(len(total)):
                    total[j] += vector[j]
