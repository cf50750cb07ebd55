"""The one stage that reads scores: from whatever a tool gave to probabilities and ranks."""

import math
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner, to_array
from typelink.errors import InputError
from typelink.model.settings import SCALES, Scale
from typelink.records import Distances, Ranking

LAST_RANK = 15.0
"""Candidates below this rank count as equally far down."""
NEAR_TIE = 0.02
"""Candidates that are closer than this share of their list's spread share their ranks."""
NOISE = 5e-5
"""Scores that differ by less than this share are equal, and then the first listed leads."""

# How the gap between a score and the best one is measured.
_AS_GIVEN, _RATIO, _DIFFERENCE, _SIMILARITY, _DISTANCE, _ORDER = range(6)
_GAPS = {
    None: _AS_GIVEN,
    "probability": _AS_GIVEN,
    "count": _RATIO,
    "logit": _DIFFERENCE,
    "similarity": _SIMILARITY,
    "distance": _DISTANCE,
    "rank": _ORDER,
}
_OWN_SCALES = {Ranking: 1, Distances: 2}
"""Lists that say for themselves what their scores are, by their row in a reader's scales."""


class Lists(NamedTuple):
    """One tool's scores as it gave them: mention m's are `score[start[m]:start[m + 1]]`."""

    score: Floats
    start: Ints
    scale: Ints
    """For each list, 0 if it is on the tool's scale, else as in `_OWN_SCALES`."""


class Probabilities(NamedTuple):
    start: Ints
    p: Floats
    """Probabilities. Those of one list sum to 1 or less."""
    rank: Floats
    """From 0. A rank moves smoothly as two scores pass each other."""
    best: Ints
    """Each list's first best candidate, or NONE."""
    total: Floats
    """Each list's sum before it was scaled down."""
    level: Floats
    """How high each score is by itself, from 0 to 1: a cosine of .31 is not one of .99."""


def lists_of(candidates: list[dict[str, float]]) -> Lists:
    start = np.zeros(len(candidates) + 1, np.int64)
    np.add.accumulate(to_array(map(len, candidates), len(candidates), np.int64), out=start[1:])
    scores = to_array(chain.from_iterable(map(dict.values, candidates)), start[-1], np.float64)
    if _OWN_SCALES.keys().isdisjoint(map(type, candidates)):
        return Lists(scores, start, np.zeros(len(candidates), np.int64))
    return Lists(scores, start, np.array([_OWN_SCALES.get(type(each), 0) for each in candidates]))


class ScoreReader:
    """Reads one tool's scores on their scale.

    Where none is declared, scores are taken as they are, and scaled down if they sum above 1. In a
    document with negative scores, which have no ratios, they are taken as logarithms.
    """

    def __init__(self, tool: str, scale: Scale | None = None) -> None:
        self._flag, self._kind = f"--{tool}-scores", scale and scale.kind
        scales = [scale or Scale(), SCALES["rank"], SCALES["distance"]]
        if self._kind == "distance":
            scales[_OWN_SCALES[Distances]] = scales[0]
        self._gaps = np.array([_GAPS[each.kind] for each in scales])
        self._shapes = np.array([(each.sharpness, each.rank_decay) for each in scales], float)

    def read(
        self, lists: Lists, document_start: Ints, fault: Callable[[int, str], InputError]
    ) -> Probabilities:
        """`fault` makes the error for a mention."""
        if self._kind in ("probability", "count"):
            self._check_range(lists, fault)
        count, size = len(lists.scale), len(lists.score)
        out = Probabilities(
            lists.start, np.zeros(size), np.zeros(size), np.full(count, NONE), np.zeros(count),
            np.ones(size),
        )  # fmt: skip
        _read(
            lists.score, lists.start, lists.scale, document_start, self._gaps, self._shapes,
            np.empty(size), out.p, out.rank, out.best, out.total,
        )  # fmt: skip
        _set_levels(lists, document_start, self._gaps, out)
        return out

    def _check_range(self, lists: Lists, fault: Callable[[int, str], InputError]) -> None:
        wrong = (lists.score < 0) | (lists.score > (1.01 if self._kind != "count" else np.inf))
        if wrong.any():
            at = int(wrong.argmax())
            raise fault(
                int(lists.start.searchsorted(at, side="right")) - 1,
                f"has the score {lists.score[at]:g}, which is no {self._kind}; name another kind "
                f"with {self._flag}, such as logit or similarity",
            )


@jit_inner
def _read(
    score: Floats,
    start: Ints,
    scale: Ints,
    document_start: Ints,
    gaps: Ints,
    shapes: Floats,
    z: Floats,
    p: Floats,
    rank: Floats,
    best: Ints,
    total: Floats,
) -> None:
    for d in range(len(document_start) - 1):
        lowest = highest = 0.0
        for m in range(document_start[d], document_start[d + 1]):
            for k in range(start[m], start[m] if scale[m] else start[m + 1]):
                lowest, highest = min(lowest, score[k]), max(highest, score[k])
        # A little below zero is a little like logarithms, so that no reading jumps.
        logarithms = 1.0 if -lowest > 0.1 * highest else -lowest / (0.1 * highest + 1e-300)
        for m in range(document_start[d], document_start[d + 1]):
            first, last, gap = start[m], start[m + 1], gaps[scale[m]]
            if first == last:
                continue
            lowest_wins = gap == _DISTANCE or (gap == _ORDER and _counts_up(score, first, last))
            sign, top = -1.0 if lowest_wins else 1.0, first
            for k in range(first, last):
                if sign * score[k] > sign * score[top]:
                    top = k
            best[m], total[m] = top, 1.0
            if gap == _AS_GIVEN:
                total[m] = _as_given(score, first, last, score[top], logarithms, p)
                for k in range(first, last if last - first > 1 else first):
                    z[k] = math.log(p[k] + 1e-300)
                _rank(z, first, last, rank)
                continue
            unit, mass = 1e-300, 0.0
            for k in range(first, last):
                unit = max(unit, abs(score[k]))
            for k in range(first, last):
                behind = sign * (score[k] / unit - score[top] / unit)
                if gap == _RATIO:
                    behind = math.log(max(1 + behind, 1e-30))
                elif gap == _DIFFERENCE:
                    behind = max(behind * min(unit, 1e300), -1e4)
                p[k] = z[k] = behind
            _rank(z, first, last, rank)
            sharpness, rank_decay = shapes[scale[m], 0], shapes[scale[m], 1]
            for k in range(first, last):
                p[k] = math.exp(sharpness * p[k] - rank_decay * math.log(1 + rank[k]))
                mass += p[k]
            for k in range(first, last):
                p[k] /= mass


@jit_inner
def _set_levels(lists: Lists, document_start: Ints, gaps: Ints, out: Probabilities) -> None:
    """Scores from 0 to 1 are their own level, and distances as small count down from 1. Larger
    ones have no size but beside the rest of their document. Ranks have none at all, and nor have
    the shares of a whole, which fall merely by having rivals."""
    for d in range(len(document_start) - 1):
        lowest, highest = 0.0, 1.0
        for k in range(lists.start[document_start[d]], lists.start[document_start[d + 1]]):
            lowest, highest = min(lowest, lists.score[k]), max(highest, lists.score[k])
        whole = _share_summing_to_one(out, document_start[d], document_start[d + 1])
        for m in range(document_start[d], document_start[d + 1]):
            gap = gaps[lists.scale[m]]
            for k in range(lists.start[m], lists.start[m + 1]):
                share = max(lists.score[k], 0.0) / highest
                if gap == _DISTANCE:
                    out.level[k] = 1 - share
                elif gap == _SIMILARITY:
                    out.level[k] = share
                elif gap == _AS_GIVEN:
                    logarithms = min(-lowest / (0.1 * highest), 1.0)
                    share += logarithms * (out.p[k] - share)
                    out.level[k] = share + whole * (1 - share)


@jit_inner
def _share_summing_to_one(out: Probabilities, first: int, last: int) -> float:
    """Of some lists, among those that have several candidates."""
    found = several = 0.0
    for m in range(first, last):
        if out.start[m + 1] - out.start[m] > 1:
            found, several = found + max(1 - 20 * abs(out.total[m] - 1), 0.0), several + 1
    return found / max(several, 1.0)


@jit_inner
def _counts_up(score: Floats, first: int, last: int) -> bool:
    """Whether scores are the positions 1, 2, 3 or 0, 1, 2, as they are listed."""
    found = score[first] == 0 or score[first] == 1
    for k in range(first + 1, last):
        found = found and score[k] == score[k - 1] + 1
    return bool(found)


@jit_inner
def _as_given(
    score: Floats, first: int, last: int, top: float, logarithms: float, p: Floats
) -> float:
    unit, mass, powers = max(top, 1.0), 0.0, 0.0  # the unit keeps the sum finite
    for k in range(first, last):
        mass += max(score[k], 0.0) / unit
    for k in range(first, last):
        p[k] = max(score[k], 0.0) / unit / max(mass, 1.0)
    if logarithms == 0:
        return min(unit, 1e9) * mass
    for k in range(first, last):
        powers += math.exp(max(score[k] / 2 - top / 2, -300.0) * 2)
    level = max(min(powers * math.exp(min(top, 0.0)), 1.0), 0.01)
    for k in range(first, last):
        share = math.exp(max(score[k] / 2 - top / 2, -300.0) * 2) / powers
        p[k] = (1 - logarithms) * p[k] + logarithms * level * share
    return (1 - logarithms) * min(unit, 1e9) * mass + logarithms * level


@jit_inner
def _rank(z: Floats, first: int, last: int, rank: Floats) -> None:
    """`z` holds scores whose differences count, and is overwritten."""
    if last - first == 1:
        return
    low, high = math.inf, -math.inf
    for k in range(first, last):
        z[k] -= NOISE * min(k - first, 20)
        low, high = min(low, z[k]), max(high, z[k])
    steep = 1 / (NEAR_TIE * min(max(high - low, NOISE), 4.0))
    for k in range(first, last):
        ahead = -0.5
        for other in range(first, last):
            ahead += min(max(0.5 + steep * (z[other] - z[k]), 0.0), 1.0)
            if ahead >= LAST_RANK:
                break
        rank[k] = min(ahead, LAST_RANK)
