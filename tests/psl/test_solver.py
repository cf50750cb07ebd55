"""The compiled solver, against Clarabel on an independently grounded program."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.oracle import ann_psl
from typelink.methods.psl4ea.solver import SOLVED, TOO_MANY_PAIRS, Solver


def solve(p, q, imp_n, imp_e, weights=(10, 10, 10), prior=0.1):
    links = np.arange(len(q))
    solver = Solver(imp_n, weights, prior)
    truths, status = solver.solve(p[None], np.array([0, len(q)]), q, links, imp_e)
    return truths.T, status[0]


def agree(*problem):
    truths, status = solve(*problem)
    assert status == SOLVED
    np.testing.assert_allclose(truths, ann_psl(*problem, tolerance=1e-12), atol=1e-5, rtol=0)
    return truths


def random_problem(seed, types, links, classes):
    chance = np.random.default_rng(seed)
    p, q = (chance.dirichlet(np.full(count, 2 / count)) for count in (types, links))
    return p, q, chance.random((types, classes)) ** 4, chance.random((links, classes)) < 0.2


def scores(count):
    values = st.sampled_from([0, 0, 0.5, 0.5, 1]) | st.floats(1e-4, 1)
    return st.lists(values, min_size=count, max_size=count).map(
        lambda row: np.array(row, float) / max(1, sum(row))
    )


@st.composite
def problems(draw):
    types, links, classes = (draw(st.integers(1, most)) for most in (4, 5, 8))
    chance = np.random.default_rng(draw(st.integers(0, 1000)))
    imp_n = chance.random((types, classes)).round(draw(st.integers(0, 3)))
    columns = chance.integers(classes, size=classes)  # some repeat, and so merge
    imp_e = chance.random((links, classes)) < 0.6
    weights = tuple(draw(st.sampled_from([10, 0, 0.1, 1, 1000])) for _ in range(3))
    prior = draw(st.sampled_from([0.1, 0.003, 0.02, 0.5]))
    return (
        draw(scores(types)),
        draw(scores(links)),
        imp_n[:, columns],
        imp_e[:, columns],
        weights,
        prior,
    )


@given(problems())
def test_zero_scores_ties_and_any_weights(problem):
    agree(*problem)


@pytest.mark.parametrize(
    ("types", "links", "classes", "prior"),
    [(1, 1, 5, 0.1), (4, 100, 12, 0.1), (2, 100, 8, 0.002), (100, 3, 10, 0.02), (3, 4, 250, 0.1)],
)
def test_sizes(types, links, classes, prior):
    p, q, imp_n, imp_e = random_problem(1, types, links, classes)
    imp_n[:, 0] = imp_e[:, 0] = 1
    assert agree(p, q, imp_n, imp_e, (10, 10, 10), prior).max() > 0.2


def test_equal_candidates_tie():
    imp_n, imp_e = np.array([[0.9, 0.8, 0.1]]), np.array([[1, 1, 0], [1, 1, 0]], bool)
    truths = agree(np.ones(1), np.full(2, 0.5), imp_n, imp_e)
    assert truths[0, 0] == pytest.approx(truths[0, 1], abs=1e-13)


@pytest.mark.parametrize("seed", range(20))
def test_stiff_weights_converge_to_the_hard_limit(seed):
    """Clarabel is no oracle at such weights, but the optimum must settle as they grow."""
    problem = random_problem(seed, 3, 5, 10)
    stiff, first = solve(*problem, (1e4,) * 3, 1e-6)
    stiffer, second = solve(*problem, (1e6,) * 3, 1e-6)
    assert first == second == SOLVED
    np.testing.assert_allclose(stiff, stiffer, atol=1e-4)


def test_mentions_in_a_batch_are_independent():
    chance = np.random.default_rng(0)
    imp_n, member = chance.random((4, 9)), chance.random((6, 9)) < 0.4
    counts = np.array([3, 0, 1, 12, 2])
    starts = np.concatenate([[0], counts.cumsum()])
    type_p = chance.dirichlet(np.ones(4), size=5)
    type_p[2, :2] = type_p[4] = -1
    link_p = np.concatenate([chance.dirichlet(np.ones(count)) for count in counts if count])
    link_set = chance.integers(6, size=len(link_p))
    truths, status = Solver(imp_n, (10, 10, 10), 0.1).solve(
        type_p, starts, link_p, link_set, member
    )
    assert not status.any()
    for m in (0, 2, 3):
        links, types = slice(*starts[m : m + 2]), type_p[m] >= 0
        expected = ann_psl(
            type_p[m, types], link_p[links], imp_n[types], member[link_set[links]], tolerance=1e-12
        )
        np.testing.assert_allclose(truths[links][:, types].T, expected, atol=1e-5)
    assert (truths[starts[2], :2] == -1).all()
    assert (truths[starts[4] :] == -1).all()


def test_too_many_strong_pairs_are_refused():
    p, q = np.full(10, 0.1), np.full(1000, 0.001)
    assert solve(p, q, np.ones((10, 1)), np.ones((1000, 1), bool), prior=1e-6)[1] == TOO_MANY_PAIRS
