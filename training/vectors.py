"""Rebuild the packaged word vectors: `python -m training.vectors`.

Two words are alike if they stand with the same words in descriptions: the vectors are a truncated
SVD of positive pointwise mutual information (Levy, Goldberg and Dagan, 2015). Only words that are
also written in lower case get one, so the file names no entity. No corpus is read.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds
from xopen import xopen

from training.data import DATA, KB_SOURCES
from typelink.names import vectors
from typelink.names import words as w

WORDS, CONTEXTS, DIMENSIONS = 8000, 30_000, 48
LOWER_CASE = 0.05
"""The least share of a word's uses that are in lower case."""
SMOOTHING, PSEUDO_COUNT = 0.75, 20
"""Of the contexts' frequencies, and of the words'."""


def descriptions() -> list[str]:
    found = []
    for name in KB_SOURCES["described"]["descriptions"].split():
        with xopen(DATA / "kb" / name, encoding="utf-8") as lines:
            found += [line.partition("\t")[2] for line in lines]
    return found


def occurrences(texts: np.ndarray, keys: np.ndarray, most: int, count: int):
    """The commonest keys in order, and a matrix of which texts have each."""
    distinct, columns, uses = np.unique(keys, return_inverse=True, return_counts=True)
    kept = np.sort(np.argsort(-uses, kind="stable")[:most])
    matrix = sparse.csc_array((np.ones(len(keys)), (texts, columns)), (count, len(distinct)))
    return distinct[kept], matrix[:, kept].sign()


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def build(texts: list[str]) -> vectors.Table:
    words, start, _ = w.read_words(texts)
    text = np.arange(len(texts)).repeat(np.diff(start))
    kept = words[:, w.KIND] & (w.MINOR | w.DIGITS | w.ONE_LETTER) == 0
    words, text = words[kept], text[kept]
    _, word = np.unique(words[:, w.HASH], return_inverse=True)
    lower = np.bincount(word, words[:, w.KIND] & w.LOWER != 0)
    common = (lower >= np.maximum(LOWER_CASE * np.bincount(word), 4))[word]
    stems, has = occurrences(text[common], words[common, w.STEM], WORDS, len(texts))
    together = (has.T @ occurrences(text, word, CONTEXTS, len(texts))[1]).tocoo()
    own, other = together.sum(axis=1), together.sum(axis=0) ** SMOOTHING
    ratio = together.data / own[together.row] / (other / other.sum())[together.col]
    together.data = np.log(ratio).clip(min=0)
    left, values, _ = svds(together.tocsr(), DIMENSIONS, random_state=0)
    found = unit(left * np.sqrt(values))
    found = unit(found - found.mean(axis=0))  # what all words share would make all texts alike
    rarity = np.log(len(texts) / (np.append(has.sum(axis=0), 0) + PSEUDO_COUNT))
    return vectors.Table(
        stems=np.append(stems, np.iinfo(np.int32).max).astype(np.int32),
        rarity=(rarity / rarity[-1]).astype(np.float16),
        vectors=np.vstack([(127 * found).round(), np.zeros(DIMENSIONS)]).astype(np.int8),
    )


if __name__ == "__main__":
    np.savez_compressed(vectors.FILE, **build(descriptions())._asdict())
