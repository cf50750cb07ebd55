"""Resampling by document: approximate randomisation, and the paired bootstrap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats
from typelink.evaluation.measures import Average, score

_BLOCK = 1 << 19  # random numbers drawn at a time
_TIE = 1e-12


class Significance(NamedTuple):
    """How sure the gains in precision, recall and F1 are."""

    p: Floats
    low: Floats
    high: Floats


def significance(
    pairs: Sequence[tuple[Floats, Floats]], average: Average, trials: int, seed: int
) -> list[Significance]:
    """Test (baseline, system) pairs of per-document `statistics`, all on the same draws.

    As in neleval, p is one-sided in the observed direction, and ties count against the system.
    The interval holds the middle 95% of the bootstrap's gains.
    """
    parts = [each.reshape(len(each), -1) for pair in pairs for each in pair]
    matrix = np.concatenate(parts, axis=1)
    # Most columns repeat, such as the gold counts, and need resampling only once.
    slots: dict[bytes, int] = {}
    index = [slots.setdefault(column.tobytes(), len(slots)) for column in matrix.T]
    distinct = matrix[:, np.unique(index, return_index=True)[1]]
    sums = _resample(distinct[distinct.any(axis=1)], trials, seed)[..., index]

    edges = np.cumsum([part.shape[1] for part in parts])[:-1]
    split = [part.reshape(2, trials, -1, 3) for part in np.split(sums, edges, axis=-1)]
    results = []
    for pair, (old_half, old_drawn), (new_half, new_drawn) in zip(
        pairs, split[::2], split[1::2], strict=True
    ):
        old, new = (each.sum(axis=0) for each in pair)
        gain = score(new, average) - score(old, average)
        swapped = new_half - old_half
        by_chance = score(new - swapped, average) - score(old + swapped, average)
        hits = ((by_chance - gain) * np.where(gain < 0, -1, 1) >= -_TIE).sum(axis=0)
        drawn = score(new_drawn, average) - score(old_drawn, average)
        low, high = np.quantile(drawn, [0.025, 0.975], axis=0)
        results.append(Significance((hits + 1) / (trials + 1), low, high))
    return results


def _resample(rows: Floats, trials: int, seed: int) -> Floats:
    """For each trial, the sum of a random half of the rows, and of rows drawn with replacement."""
    size = len(rows)
    coins, dice = np.random.default_rng(seed).spawn(2)
    sums = np.empty((2, trials, rows.shape[1]))
    step = max(1, _BLOCK // size)
    for first in range(0, trials, step):
        block = min(step, trials - first)
        heads = coins.integers(0, 2, (block, size), dtype=bool)
        draws = dice.integers(0, size, (block, size)) + np.arange(block)[:, None] * size
        times = np.bincount(draws.ravel(), minlength=block * size).reshape(block, size)
        sums[0, first : first + block] = heads.astype(float) @ rows
        sums[1, first : first + block] = times.astype(float) @ rows
    return sums
