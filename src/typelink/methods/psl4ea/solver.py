"""The exact optimum of PSL4EA's rules (4), (5) and (7), with squared loss, mention by mention.

With x[t,c] for ClAnn_N, y[e,c] for ClAnn_E and z[t,e] for Ann_PSL, the rules ground to

    Σ p(t)·(ImpN[t,c] − x)₊² + Σ p(e)·(ImpE[e,c] − y)₊² + λ·(Σ x² + Σ y² + Σ z²)
    + Σ w1·(x + y − z − 1)₊² + w2·(x − y + z − 1)₊² + w3·(y − x + z − 1)₊²

This is piecewise quadratic, so Newton steps on the active hinges end at the optimum.

Most of the problem is left out first. Alone, x would be x₀ = p·Imp/(p + λ), and y likewise.
Coupled, no x[t,·] exceeds X[t] = max x₀[t,·], no y[e,·] exceeds Y[e], and z[t,e] is at most
X[t] + Y[e] − 1: whatever pushes a value up is itself larger. So a candidate with no partner
for X + Y > 1 has z = 0, and a class with no active hinge at (x₀, y₀) for any such z stays there.

A mention's variables lie in one vector: z link by link, then x and y for each class in turn.
"""

import numpy as np

from typelink.arrays import Flags, Floats, Ints, jit

MAX_PAIRS = 2_500
"""How many pairs of one mention may be strong enough to act. The default prior admits 700."""

MAX_RATIO = 1e12
"""How many times the prior a weight may be, for double precision to resolve both."""

SOLVED, TOO_MANY_PAIRS, NOT_CONVERGED = range(3)

_FULL_STEPS = 16
"""Full steps are the fastest but can cycle; after this many, each gets an exact line search."""
_MAX_STEPS = 2_000


class Solver:
    """Solves mentions for one ImpCl_N, types by classes, and one set of weights."""

    def __init__(self, implied: Floats, weights: tuple[float, float, float], prior: float) -> None:
        order = np.lexsort(implied)  # equal columns meet, so that they can merge
        w1, w2, w3 = map(float, weights)
        tops = implied.max(axis=1, initial=0.0)
        self._model = np.ascontiguousarray(implied), tops, order, (w1, w2, w3), float(prior)

    def solve(
        self, type_p: Floats, link_start: Ints, link_p: Floats, link_set: Ints, member: Flags
    ) -> tuple[Floats, Ints]:
        """Ann_PSL, links by types, and each mention's status.

        `type_p` is mentions by types; a negative score marks a type that is no candidate, and
        is repeated in the result. Mention m has the links `link_start[m]:link_start[m + 1]`,
        and `member[link_set]` is their ImpCl_E.
        """
        truths, status = np.empty((len(link_p), type_p.shape[1])), np.zeros(len(type_p), np.int64)
        _solve_all(type_p, link_start, link_p, link_set, member, *self._model, truths, status)
        return truths, status


@jit
def _solve_all(
    type_p: Floats, link_start: Ints, link_p: Floats, link_set: Ints, member: Flags,
    implied: Floats, tops: Floats, order: Ints, weights: tuple[float, float, float], prior: float,
    truths: Floats, status: Ints,
) -> None:  # fmt: skip
    # The candidates that can act, types first: their places, scores, and p/(p + λ).
    most = len(tops) + len(link_p)
    live, scores, alone = np.empty(most, np.int64), np.empty(most), np.empty(most)
    copies = np.empty(len(order))
    work = np.empty((_ROWS, 0))
    for m in range(len(status)):
        first, last = link_start[m], link_start[m + 1]
        top_x = top_y = 0.0
        for t in range(len(tops)):
            score = max(type_p[m, t], 0.0)
            top_x = max(top_x, tops[t] * score / (score + prior))
        for e in range(first, last):
            for t in range(len(tops)):
                truths[e, t] = min(type_p[m, t], 0.0)
            if link_p[e] / (link_p[e] + prior) > top_y and _has_class(member, link_set[e]):
                top_y = link_p[e] / (link_p[e] + prior)
        top_z = top_x + top_y - 1
        if top_z <= 0:
            continue
        width = 0
        for t in range(len(tops)):
            score = max(type_p[m, t], 0.0)
            live[width], scores[width], alone[width] = t, score, score / (score + prior)
            width += tops[t] * alone[width] + top_y > 1
        types = width
        for e in range(first, last):
            live[width], scores[width], alone[width] = e, link_p[e], link_p[e] / (link_p[e] + prior)
            width += alone[width] + top_x > 1 and _has_class(member, link_set[e])
        links = width - types
        pairs = types * links
        if pairs > MAX_PAIRS:
            status[m] = TOO_MANY_PAIRS
            continue
        room = max((len(order) + 1) * (pairs + width) * types, pairs * pairs)
        if room > work.shape[1]:
            work = np.empty((_ROWS, room + 8))

        for i in range(pairs):
            work[_VALUE, i] = work[_GOAL, i] = work[_PULL, i] = 0.0
            work[_PRIOR, i] = prior
        classes = 0
        for c in order:
            x = y = 0.0
            for k in range(types):
                x = max(x, alone[k] * implied[live[k], c])
            for k in range(types, width):
                y = max(y, alone[k] * member[link_set[live[k]], c])
            if x + y <= 1 and max(x, y) + top_z <= 1:
                continue
            at = pairs + classes * width
            repeats = classes > 0
            for k in range(width):
                goal = implied[live[k], c] if k < types else 1.0 * member[link_set[live[k]], c]
                work[_GOAL, at + k] = goal
                repeats = repeats and goal == work[_GOAL, at - width + k]
            if repeats:
                copies[classes - 1] += 1
            else:
                copies[classes] = 1
                classes += 1
        for c in range(classes):
            for k in range(width):
                i = pairs + c * width + k
                work[_VALUE, i] = alone[k] * work[_GOAL, i]
                work[_PULL, i], work[_PRIOR, i] = copies[c] * scores[k], copies[c] * prior

        if not _minimise(work, copies, (types, links, classes), weights):
            status[m] = NOT_CONVERGED
        for t in range(types):
            for e in range(links):
                truths[live[types + e], live[t]] = max(work[_VALUE, e * types + t], 0.0)


@jit
def _has_class(member: Flags, row: int) -> bool:
    for c in range(member.shape[1]):  # noqa: SIM110 (Numba compiles no generators)
        if member[row, c]:
            return True
    return False


# Rows of the work array. For each variable: its value, the half gradient, the diagonal of the
# half Hessian, the step, and its own terms pull·(goal − value)₊² + prior·value².
_VALUE, _SLOPE, _CURVE, _STEP, _GOAL, _PULL, _PRIOR = range(7)
# For each class, link and type: the Hessian's other entries.
_XY, _XZ, _YZ = range(7, 10)
# Each class's x rows, over its x and all z, once y is eliminated; and what is left for z.
_BLOCK, _SCHUR = range(10, 12)
_ROWS = 12


@jit
def _minimise(
    work: Floats, copies: Floats, shape: tuple[int, int, int], weights: tuple[float, float, float]
) -> bool:
    types, links, classes = shape
    size = types * links + classes * (types + links)
    if _differentiate(work, copies, shape, weights):
        return True
    for step in range(_MAX_STEPS):
        _newton_step(work, shape)
        low, high, length, move = 0.0, 1.0, 1.0, 1.0
        while True:
            for i in range(size):
                work[_VALUE, i] += move * work[_STEP, i]
            if _differentiate(work, copies, shape, weights):
                return True
            if step < _FULL_STEPS:
                break
            slope = 0.0
            for i in range(size):
                slope += work[_SLOPE, i] * work[_STEP, i]
            if slope > 0:
                high = length
            else:
                low = length
            if high - low <= 1e-13 * high or high < 1e-30:
                break
            move = (low + high) / 2 - length
            length += move
    return False


@jit
def _differentiate(
    work: Floats, copies: Floats, shape: tuple[int, int, int], weights: tuple[float, float, float]
) -> bool:
    """Fill in the gradient and the Hessian, and say whether the gradient is zero."""
    types, links, classes = shape
    pairs, width = types * links, types + links
    size = pairs + classes * width
    for i in range(size):
        value, prior = work[_VALUE, i], work[_PRIOR, i]
        short = work[_GOAL, i] - value
        pull = work[_PULL, i] * (short > 0)
        work[_SLOPE, i], work[_CURVE, i] = prior * value - pull * short, prior + pull
    cell = 0
    for c in range(classes):
        at = pairs + c * width
        w1, w2, w3 = copies[c] * weights[0], copies[c] * weights[1], copies[c] * weights[2]
        for e in range(links):
            iy = at + types + e
            for t in range(types):
                ix, iz = at + t, e * types + t
                x, y, z = work[_VALUE, ix], work[_VALUE, iy], work[_VALUE, iz]
                d1, d2, d3 = x + y - z - 1, x - y + z - 1, y - x + z - 1
                h1, h2, h3 = w1 * (d1 > 0), w2 * (d2 > 0), w3 * (d3 > 0)
                g1, g2, g3, curve = h1 * d1, h2 * d2, h3 * d3, h1 + h2 + h3
                work[_SLOPE, ix] += g1 + g2 - g3
                work[_SLOPE, iy] += g1 - g2 + g3
                work[_SLOPE, iz] += g2 + g3 - g1
                work[_CURVE, ix] += curve
                work[_CURVE, iy] += curve
                work[_CURVE, iz] += curve
                work[_XY, cell] = h1 - h2 - h3
                work[_XZ, cell] = h2 - h1 - h3
                work[_YZ, cell] = h3 - h1 - h2
                cell += 1
    for i in range(size):  # the second term is the gradient's own rounding error
        if not abs(work[_SLOPE, i]) <= 1e-10 * work[_PRIOR, i] + 2e-15 * work[_CURVE, i]:
            return False
    return True


@jit
def _newton_step(work: Floats, shape: tuple[int, int, int]) -> None:
    """Solve for the step by Gaussian elimination: each class's y, then its x, and last z."""
    types, links, classes = shape
    pairs, width, span = types * links, types + links, types * links + types
    for i in range(pairs + classes * width):
        work[_STEP, i] = -work[_SLOPE, i]
    for i in range(pairs):
        for j in range(i, pairs):
            work[_SCHUR, i * pairs + j] = work[_CURVE, i] if i == j else 0.0

    for c in range(classes):
        at, block = pairs + c * width, c * types * span
        for t in range(types):
            for u in range(types):
                work[_BLOCK, block + t * span + u] = work[_CURVE, at + t] if t == u else 0.0
        for e in range(links):
            iy, cell, iz = at + types + e, c * pairs + e * types, e * types
            inverse = 1 / work[_CURVE, iy]
            for t in range(types):
                row = block + t * span
                fx, fz = work[_XY, cell + t] * inverse, work[_YZ, cell + t] * inverse
                work[_STEP, at + t] -= fx * work[_STEP, iy]
                work[_STEP, iz + t] -= fz * work[_STEP, iy]
                for u in range(types):
                    xz = work[_XZ, cell + t] if t == u else 0.0
                    work[_BLOCK, row + u] -= fx * work[_XY, cell + u]
                    work[_BLOCK, row + types + iz + u] = xz - fx * work[_YZ, cell + u]
                    work[_SCHUR, (iz + t) * pairs + iz + u] -= fz * work[_YZ, cell + u]
        for t in range(types):
            row = block + t * span
            inverse = 1 / work[_BLOCK, row + t]
            for u in range(t + 1, span):
                factor = work[_BLOCK, row + u] * inverse
                if factor == 0:
                    continue
                if u < types:
                    table, to, i = _BLOCK, block + u * span, at + u
                else:
                    table, to, i = _SCHUR, (u - types) * pairs - types, u - types
                work[_STEP, i] -= factor * work[_STEP, at + t]
                for j in range(u, span):
                    work[table, to + j] -= factor * work[_BLOCK, row + j]

    for i in range(pairs):
        inverse = 1 / work[_SCHUR, i * pairs + i]
        for u in range(i + 1, pairs):
            factor = work[_SCHUR, i * pairs + u] * inverse
            if factor != 0:
                work[_STEP, u] -= factor * work[_STEP, i]
                for j in range(u, pairs):
                    work[_SCHUR, u * pairs + j] -= factor * work[_SCHUR, i * pairs + j]
    for i in range(pairs - 1, -1, -1):
        rest = work[_STEP, i]
        for j in range(i + 1, pairs):
            rest -= work[_SCHUR, i * pairs + j] * work[_STEP, j]
        work[_STEP, i] = rest / work[_SCHUR, i * pairs + i]

    for c in range(classes):
        at, block = pairs + c * width, c * types * span
        for t in range(types - 1, -1, -1):
            row, rest = block + t * span, work[_STEP, at + t]
            for u in range(t + 1, span):
                rest -= work[_BLOCK, row + u] * work[_STEP, at + u if u < types else u - types]
            work[_STEP, at + t] = rest / work[_BLOCK, row + t]
        for e in range(links):
            iy, cell = at + types + e, c * pairs + e * types
            rest = work[_STEP, iy]
            for t in range(types):
                rest -= work[_XY, cell + t] * work[_STEP, at + t]
                rest -= work[_YZ, cell + t] * work[_STEP, e * types + t]
            work[_STEP, iy] = rest / work[_CURVE, iy]
