"""Whether mentions with a confidence of 0.8 are right eight times in ten."""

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


def calibration(corpus: AlignedCorpus, system: AlignedRows) -> Calibration | None:
    """Over the gold mentions that have a prediction with a confidence, if there are any."""
    if np.isnan(system.confidence).all():
        return None
    judged, right = whole_agreement(corpus, system)
    judged &= ~np.isnan(system.confidence)
    confidence = system.confidence[judged]
    index = np.minimum(confidence * BINS, BINS - 1).astype(int)
    sizes, claimed, correct = (
        np.bincount(index, weights, BINS).tolist() for weights in (None, confidence, right[judged])
    )
    return summarise(
        [
            Bin(number / BINS, size, claimed[number] / size, correct[number] / size)
            for number, size in enumerate(sizes)
            if size
        ]
    )


def summarise(bins: list[Bin]) -> Calibration | None:
    """The error over some bins. Bins with the same start, from several corpora, are merged."""
    merged = []
    for start in sorted({each.start for each in bins}):
        same = [each for each in bins if each.start == start]
        sizes = [each.mentions for each in same]
        means = np.average([(each.confidence, each.accuracy) for each in same], 0, sizes)
        merged.append(Bin(start, sum(sizes), *means.tolist()))
    if not merged:
        return None
    gaps = [abs(each.confidence - each.accuracy) for each in merged]
    return Calibration(float(np.average(gaps, weights=[each.mentions for each in merged])), merged)
