"""Whether mentions with a confidence of 0.8 are right eight times in ten."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from typelink.evaluation.align import AlignedCorpus, AlignedRows
from typelink.evaluation.measures import whole_agreement

BINS = 10


class Bin(Struct, frozen=True):
    """The mentions whose confidence is from `start` to the start of the next tenth."""

    start: float
    mentions: int
    confidence: float
    accuracy: float


class Calibration(Struct, frozen=True):
    """The expected calibration error, and the bins that are not empty."""

    error: float
    bins: list[Bin]


def calibration(parts: Iterable[tuple[AlignedCorpus, AlignedRows]]) -> Calibration | None:
    """Over the corpora's gold mentions that have a prediction with a confidence, if any do."""
    sums = np.zeros((3, BINS))
    for corpus, system in parts:
        if (given := ~np.isnan(system.confidence)).any():
            judged, right = whole_agreement(corpus, system)
            confidence, right = system.confidence[judged & given], right[judged & given]
            index = np.minimum(confidence * BINS, BINS - 1).astype(int)
            sums += [np.bincount(index, weights, BINS) for weights in (None, confidence, right)]
    bins = [
        Bin(number / BINS, int(size), claimed / size, correct / size)
        for number, (size, claimed, correct) in enumerate(sums.T.tolist())
        if size
    ]
    gaps = np.abs(sums[1] - sums[2]).sum()
    return Calibration(float(gaps / sums[0].sum()), bins) if bins else None
