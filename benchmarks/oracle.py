"""One mention's PSL4EA program, grounded straight from the paper's equations, for Clarabel.

It shares no code with typelink: the tests check the solvers against it, and the solver's
benchmark times it.
"""

import clarabel
import numpy as np
from scipy import sparse


def ground(p, q, imp_n, imp_e, weights):
    """The terms cost·(hinges·atoms + constant)₊², and where Ann_PSL lies among the atoms."""
    (types, classes), links = imp_n.shape, len(q)
    x = np.arange(types * classes).reshape(types, classes)
    y = x.size + np.arange(links * classes).reshape(links, classes)
    z = x.size + y.size + np.arange(types * links).reshape(types, links)
    atoms = x.size + y.size + z.size
    triples = np.stack(np.broadcast_arrays(x[:, None], y[None], z[:, :, None]), -1).reshape(-1, 3)

    groups = [
        (x.reshape(-1, 1), [-1], imp_n.ravel(), np.repeat(p, classes)),
        (y.reshape(-1, 1), [-1], imp_e.ravel(), np.repeat(q, classes)),
        (triples, [1, 1, -1], -1, weights[0]),
        (triples, [1, -1, 1], -1, weights[1]),
        (triples, [-1, 1, 1], -1, weights[2]),
    ]
    blocks, constants, costs = [], [], []
    for columns, signs, constant, cost in groups:
        constant, cost = (np.broadcast_to(each, len(columns)) for each in (constant, cost))
        kept = (cost > 0) & (constant + sum(sign > 0 for sign in signs) > 0)
        count = kept.sum()
        entries = np.tile(signs, count), columns[kept].ravel(), np.arange(count + 1) * len(signs)
        blocks.append(sparse.csr_array(entries, shape=(count, atoms), dtype=float))
        constants.append(constant[kept])
        costs.append(cost[kept])
    return sparse.vstack(blocks), np.concatenate(constants, dtype=float), np.concatenate(costs), z


def ann_psl(p, q, imp_n, imp_e, weights=(10, 10, 10), prior=0.1, tolerance=None):
    """Ann_PSL, types by links, from the scores `p` and `q` and the candidates' implied classes."""
    hinges, constants, costs, z = ground(p, q, imp_n, imp_e, weights)
    count, atoms = hinges.shape  # each hinge gets a slack variable
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    if tolerance:
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
    solution = clarabel.DefaultSolver(
        sparse.diags_array(2 * np.concatenate([np.full(atoms, prior), costs]), format="csc"),
        np.zeros(atoms + count),
        sparse.hstack([hinges, -sparse.eye_array(count)], format="csc"),
        -constants,
        [clarabel.NonnegativeConeT(count)],
        settings,
    ).solve()
    if tolerance and str(solution.status) == "InsufficientProgress":
        return ann_psl(p, q, imp_n, imp_e, weights, prior)
    if str(solution.status) not in ("Solved", "AlmostSolved"):
        raise RuntimeError(f"Clarabel ended with {solution.status}")
    return np.asarray(solution.x)[z]
