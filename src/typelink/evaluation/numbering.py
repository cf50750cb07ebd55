"""One numbering for the documents and spans of several files."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from typelink.arrays import Ints
from typelink.evaluation.columns import Annotations


class Numbering(NamedTuple):
    """For each file, the gold first, its rows' documents and spans; and how many there are."""

    documents: list[Ints]
    spans: list[Ints]
    document_count: int
    span_count: int

    def matches(self, at: int) -> tuple[int, int]:
        """How many of one file's spans are the gold's, and how many could be."""
        ours, theirs = self.documents[0], self.documents[at]
        possible = min(np.isin(ours, theirs).sum(), np.isin(theirs, ours).sum())
        return int(np.isin(self.spans[at], self.spans[0]).sum()), int(possible)


def number_mentions(files: Sequence[Annotations]) -> Numbering:
    """Give documents with equal ids one number, and likewise equal spans in them."""
    ids = dict.fromkeys(chain.from_iterable(each.ids for each in files))
    number = {key: index for index, key in enumerate(ids)}
    documents = [
        np.array([number[key] for key in each.ids], np.int64)[each.document] for each in files
    ]
    spans, total = number_spans(
        [(own, each.start, each.end) for own, each in zip(documents, files, strict=True)]
    )
    return Numbering(documents, spans, len(ids), total)


def number_spans(files: list[tuple[Ints, Ints, Ints]]) -> tuple[list[Ints], int]:
    """Give equal (document, start, end) rows one number; also return how many there are."""
    columns = [np.concatenate(column) for column in zip(*files, strict=True)]
    order = np.lexsort(columns[::-1])
    new = np.zeros(len(order), bool)
    for column in columns:
        new[1:] |= np.diff(column[order]) != 0
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(new)
    ends = np.cumsum([len(each[0]) for each in files])
    return np.split(numbers, ends[:-1]), int(new.sum()) + 1
