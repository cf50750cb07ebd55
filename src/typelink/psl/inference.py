"""The most probable explanation: hinges minimised with Clarabel.

Most ground rules are satisfied at the optimum, and so have no say in it. The solver is given
those that the latest values violate or nearly violate, in rounds, until none of the others is
violated. The values are then optimal for all of them.

Where a large share of the rules has a say, as in collective classification, rounds save nothing
and Clarabel's factorisations fill in. If all rules are squared, the objective is smooth, so
SciPy's Newton-CG goes first, and its answer stands if the gradient confirms it.

Neither needs the bounds 0 and 1: clipping values to them takes no logical rule further from
satisfaction.
"""

from enum import Enum
from itertools import count
from typing import NamedTuple

import clarabel
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from typelink.arrays import Flags, Floats, Ints
from typelink.errors import SolverError
from typelink.psl.grounding import Hinges, ground
from typelink.psl.program import Arguments, Program

_VIOLATED = 1e-8
_ACCURACY = 1e-6
"""How far a target's prior alone would have to move it to cancel what gradient is left."""
_NEARLY = -0.05
_MAX_ROUNDS = 12
"""After this many rounds, the solver is given every rule."""
_ATTEMPTS: tuple[dict[str, float], ...] = (
    {},
    {"equilibrate_enable": False, "max_step_fraction": 0.9},
    {"equilibrate_enable": True, "static_regularization_constant": 1e-11},
    {"equilibrate_enable": False, "max_step_fraction": 0.7},
)
"""Changes to Clarabel's settings, made in turn, for the few real programs on which it stalls."""


class Status(Enum):
    OPTIMAL = "the optimum was reached"
    INFEASIBLE = "the hard rules contradict each other or the data; give some of them a weight"
    OUT_OF_ITERATIONS = "the solver ran out of iterations; bring the weights closer together"
    INACCURATE = "the solver could not reach its accuracy; bring the weights closer together"


_STATUSES = {
    "Solved": Status.OPTIMAL,
    "AlmostSolved": Status.OPTIMAL,  # by the reduced tolerances, which are set tight below
    "PrimalInfeasible": Status.INFEASIBLE,
    "AlmostPrimalInfeasible": Status.INFEASIBLE,
    "MaxIterations": Status.OUT_OF_ITERATIONS,
}


class Solution(NamedTuple):
    truths: dict[str, dict[Arguments, float]]
    """Each target's truth value, by predicate."""
    objective: float


def infer(program: Program, max_iterations: int = 200) -> Solution:
    """Find the targets' most probable truth values, or raise a `SolverError`."""
    hinges = ground(program)
    values, status = minimise(hinges, max_iterations)
    if status is not Status.OPTIMAL:
        raise SolverError(status.value)
    remaining = iter(values.tolist())
    truths = {
        predicate: dict(zip(atoms, remaining, strict=False))
        for predicate, atoms in program.targets.items()
    }
    return Solution(truths, hinges.objective(values))


def minimise(hinges: Hinges, max_iterations: int = 200) -> tuple[Floats, Status]:
    """The best values for hinges from `ground`; meaningless unless the status is `OPTIMAL`."""
    matrix, constant = hinges.matrix, hinges.constant
    own, square, linear = _priors(hinges)
    waiting = ~own & (np.diff(matrix.indptr) > 0)
    given = np.zeros(len(constant), bool)
    values = np.divide(-linear, 2 * square, out=(linear < 0) * 1.0, where=square > 0)
    crowded = 4 * np.count_nonzero(waiting & (matrix @ values + constant > _NEARLY)) > len(constant)
    smooth = crowded and hinges.squared[own | waiting].all()
    if smooth and (found := _descend(hinges, values, square, max_iterations)) is not None:
        return found, Status.OPTIMAL
    for rounds in count():  # each adds a rule
        distance = matrix @ values + constant
        violated = waiting & (distance > _VIOLATED)
        if not violated.any():
            break
        added = waiting & (distance > _NEARLY) if rounds < _MAX_ROUNDS and not crowded else waiting
        given, waiting = given | added, waiting & ~added

        # Only the connected parts that hold something violated have to be solved again.
        rows = given.nonzero()[0]
        part = matrix[rows]
        group = _groups(part)
        row_group = group[part.indices[part.indptr[:-1]]]
        stale = np.zeros(len(values), bool)
        stale[row_group[violated[rows]]] = True
        kept, columns = stale[row_group], stale[group]
        rows = rows[kept]
        part = part[kept][:, columns]
        values[columns], status = _solve(
            Hinges(part, constant[rows], hinges.weight[rows], hinges.squared[rows]),
            square[columns], linear[columns], max_iterations,
        )  # fmt: skip
        if status is not Status.OPTIMAL:
            return values, status
    return values.clip(0, 1), Status.OPTIMAL


def _priors(hinges: Hinges) -> tuple[Flags, Floats, Floats]:
    """The hinges on one target that never bend within [0, 1], summed as square·v² + linear·v."""
    matrix, size = hinges.matrix, hinges.matrix.shape[1]
    rows = ((np.diff(matrix.indptr) == 1) & np.isfinite(hinges.weight)).nonzero()[0]
    rows = rows[hinges.constant[rows] + np.minimum(matrix.data[matrix.indptr[rows]], 0) >= 0]
    target, slope = matrix.indices[matrix.indptr[rows]], matrix.data[matrix.indptr[rows]]
    force, squared = hinges.weight[rows] * slope, hinges.squared[rows]
    own = np.zeros(len(hinges.constant), bool)
    own[rows] = True
    square = np.bincount(target, force * slope * squared, size)
    linear = np.bincount(target, force * np.where(squared, 2 * hinges.constant[rows], 1), size)
    return own, square.astype(np.float64), linear.astype(np.float64)


def _descend(hinges: Hinges, start: Floats, square: Floats, max_iterations: int) -> Floats | None:
    """The optimum of squared hinges by Newton-CG, or None if the gradient does not confirm it."""
    from scipy import optimize  # slow to import, and few programs need it

    root = np.sqrt(np.where(np.diff(hinges.matrix.indptr) > 0, hinges.weight, 0))
    matrix = sparse.diags_array(root) @ hinges.matrix
    curvature = np.bincount(matrix.indices, matrix.data**2, len(start))
    unit = 1 / np.sqrt(np.where(curvature > 0, curvature, 1))  # in which all curve alike
    matrix.data *= unit[matrix.indices]
    transposed, constant = matrix.T.tocsr(), root * hinges.constant

    def loss(values: Floats) -> tuple[float, Floats]:
        distance = np.maximum(matrix @ values + constant, 0.0)
        return float(np.square(distance).sum()) / 2, transposed @ distance

    def hessian(values: Floats) -> LinearOperator:
        active = matrix @ values + constant > 0
        return LinearOperator(
            (len(start), len(start)),
            lambda step: transposed @ (active * (matrix @ step)),
            dtype=float,
        )

    options = {"xtol": 1e-5, "maxiter": max_iterations}
    values: Floats = optimize.minimize(  # type: ignore[call-overload]
        loss, start / unit, method="Newton-CG", jac=True, hess=hessian, options=options
    ).x
    tolerance = _ACCURACY * unit * np.where(square > 0, square, hinges.weight.min())
    for _ in range(5):  # full steps finish, since a line search drowns in the loss's rounding
        gradient = loss(values)[1]
        if (np.abs(gradient) <= tolerance).all():
            return (values * unit).clip(0, 1)
        with np.errstate(all="ignore"):  # with no priors the Hessian can be singular
            values = values - cg(hessian(values), gradient, rtol=1e-3, maxiter=max_iterations)[0]
    return None


def _groups(matrix: sparse.csr_array) -> Ints:
    """A number for each column, equal for columns that rows connect."""
    leaders = np.repeat(matrix.indices[matrix.indptr[:-1]], np.diff(matrix.indptr))
    size = matrix.shape[1]
    graph = sparse.csr_array((np.ones(matrix.nnz), (leaders, matrix.indices)), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _solve(
    hinges: Hinges, square: Floats, linear: Floats, max_iterations: int
) -> tuple[Floats, Status]:
    """One call of Clarabel. A weighted hinge gets a slack variable that is at least its value."""
    height, size = hinges.matrix.shape
    soft = np.isfinite(hinges.weight).nonzero()[0]
    weight, squared = hinges.weight[soft], hinges.squared[soft]
    # Idle bounds slow an interior-point method and blur its answer, so they only hold in the
    # targets that no squared prior does.
    slacks, boxed = size + np.arange(len(soft)), (square == 0).nonzero()[0]
    floors = np.concatenate([boxed, slacks[~squared]])  # a squared slack has no wish to go below 0
    bounds = len(floors) + len(boxed)
    entries = hinges.matrix.tocoo()
    constraints = sparse.csc_array(
        (
            np.concatenate([entries.data, -np.ones(len(soft) + len(floors)), np.ones(len(boxed))]),
            (
                np.concatenate([entries.row, soft, height + np.arange(bounds)]),
                np.concatenate([entries.col, slacks, floors, boxed]),
            ),
        ),
        shape=(height + bounds, size + len(soft)),
    )
    limits = np.concatenate([-hinges.constant, np.zeros(len(floors)), np.ones(len(boxed))])
    square = np.concatenate([square, weight * squared])
    linear = np.concatenate([linear, weight * ~squared])
    costs = square + np.abs(linear)
    # Midway between the heaviest rule and the lightest prior, so that the tolerances suit both.
    unit = np.sqrt(costs.max() * costs[:size][costs[:size] > 0].min(initial=costs.max())) or 1.0

    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, max_iterations
    settings.tol_gap_abs = settings.tol_gap_rel = 1e-12
    settings.tol_feas = 1e-10
    settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = settings.reduced_tol_feas = 1e-8
    diagonal = np.arange(len(square) + 1)
    costs_squared = sparse.csc_array((2 * square / unit, diagonal[:-1], diagonal))
    cones = [clarabel.NonnegativeConeT(len(limits))]
    for changes in _ATTEMPTS:
        for name, value in changes.items():
            setattr(settings, name, value)
        solution = clarabel.DefaultSolver(
            costs_squared, linear / unit, constraints, limits, cones, settings
        ).solve()
        status = _STATUSES.get(str(solution.status), Status.INACCURATE)
        if status in (Status.OPTIMAL, Status.INFEASIBLE):
            break
    return np.asarray(solution.x)[:size], status
