"""Grounding and inference, against enumeration and other solvers."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from benchmarks.engine import collective
from typelink import psl
from typelink.errors import InputError, SolverError

ARITIES = {"P": 1, "Q": 2, "R": 2}


def program(text, observed, targets):
    atoms = observed | targets
    arities = {name: len(next(iter(rows))) for name, rows in atoms.items()}
    return psl.Program(psl.parse(text, arities), observed, targets)


@pytest.mark.parametrize(
    ("truths", "distance"), [((0.8, 0.9, 0.3), 0.4), ((0.6, 0.6, 0.5), 0.0)], ids=str
)
def test_the_papers_distance_to_satisfaction(truths, distance):
    works, boss, also = truths
    observed = {"WorksFor": {("B", "C"): works, ("E", "C"): also}, "BossOf": {("B", "E"): boss}}
    rule = "1.2: WorksFor(b, c) & BossOf(b, e) -> WorksFor(e, c)"
    hinges = psl.ground(program(rule, observed, {}))
    assert hinges.distances(np.zeros(0)).sum() == pytest.approx(distance)
    assert psl.infer(program(rule, observed, {})).objective == pytest.approx(1.2 * distance)


@st.composite
def programs(draw):
    chance = np.random.default_rng(draw(st.integers(0, 10_000)))
    observed, targets = {}, {}
    for name, arity in ARITIES.items():
        states = {atom: chance.integers(4) for atom in product("abc", repeat=arity)}
        observed[name] = {
            atom: chance.choice([0, 1, 1, chance.random()]) for atom in states if states[atom] == 1
        }
        targets[name] = [atom for atom in states if states[atom] > 1]

    def literal(terms, negated):
        name = chance.choice(list(ARITIES))
        return "!" * negated + f"{name}({', '.join(chance.choice(terms, ARITIES[name]))})"

    lines = []
    for _ in range(draw(st.integers(1, 5))):
        body = [literal(["X", "Y", "Z", "'a'"], False) for _ in range(chance.integers(1, 4))]
        terms = [term for term in "XYZ" if term in "".join(body)] + ["'b'", "'d'"]
        body += [literal(terms, True) for _ in range(chance.integers(2))]
        if chance.random() < 0.3:
            body.append(chance.choice([" != ", " == ", " % "]).join(chance.choice(terms, 2)))
        head = [literal(terms, bool(chance.integers(2))) for _ in range(chance.integers(1, 3))]
        lines.append(f"{chance.choice([0.3, 1, 7])}: {' & '.join(body)} -> {' | '.join(head)}")
    lines += ["0.8: P(X)", "1: Q(X, 'b')", "0.2: !Q(X, Y)", "0.1: !R(X, Y)"]
    power = draw(st.sampled_from([" ^2", ""]))
    text = "\n".join(line + power for line in lines)
    return psl.Program(psl.parse(text, ARITIES), observed, targets)


def enumerated_objective(program, values):
    """Łukasiewicz's logic applied to every substitution, with no joins."""
    listed = [(name, atom) for name, atoms in program.targets.items() for atom in atoms]
    truths = dict(zip(listed, values, strict=True))
    for name, atoms in program.observed.items():
        truths |= {(name, atom): value for atom, value in atoms.items()}
    tests = {"==": str.__eq__, "!=": str.__ne__, "%": str.__lt__}
    total = 0
    for rule in program.rules:
        variables = sorted({v.name for atom in rule.atoms() for v in atom.variables})
        for constants in product("abc", repeat=len(variables)):
            bound = dict(zip(variables, constants, strict=True))
            disjunction = 0
            for each in rule.clause:
                name = each.atom.predicate
                atom = tuple(bound.get(term.name, term.name) for term in each.atom.terms)
                unlisted = 1 if len(rule.clause) == 1 and not each.negated else 0  # a prior
                truth = tests[name](*atom) if name in tests else truths.get((name, atom), unlisted)
                disjunction += 1 - truth if each.negated else truth
            total += rule.weight * max(0, 1 - disjunction) ** (1 + rule.squared)
    return total


@given(programs())
def test_joins_ground_as_enumeration_does(program):
    hinges = psl.ground(program)
    values = np.random.default_rng(0).random(hinges.matrix.shape[1])
    assert hinges.objective(values) == pytest.approx(enumerated_objective(program, values))


@given(programs())
def test_the_optimum_is_that_of_other_solvers(program):
    hinges = psl.ground(program)
    values, status = psl.minimise(hinges)
    assert status is psl.Status.OPTIMAL
    matrix, (count, size) = hinges.matrix.toarray(), hinges.matrix.shape
    if hinges.squared.all():  # convex, so no gradient that the bounds allow means optimal
        gradient = 2 * (hinges.weight * hinges.distances(values)) @ matrix
        assert abs(values - (values - gradient).clip(0, 1)).max() < 1e-4
    else:
        highs = optimize.linprog(
            np.concatenate([np.zeros(size), hinges.weight]),
            np.hstack([matrix, -np.eye(count)]),
            -hinges.constant,
            bounds=[(0, 1)] * size + [(0, None)] * count,
        )
        assert hinges.objective(values) == pytest.approx(highs.fun, abs=1e-6)


def test_a_hard_rule_carries_along_a_long_path():
    names = [(f"n{at}",) for at in range(60)]
    observed = {"Next": {(*a, *b): 1 for a, b in pairwise(names)}}
    observed["On"] = {names[0]: 0.7}
    text = "On(A) & Next(A, B) -> On(B) .  5: !On(A) ^2"
    truths = psl.infer(program(text, observed, {"On": names[1:]})).truths["On"]
    assert list(truths.values()) == pytest.approx([0.7] * 59, abs=1e-6)


def test_a_scale_weights_each_grounding():
    observed = {"Sure": {("a",): 0.9, ("b",): 0.1}, "Seen": {("a",): 1, ("b",): 1, ("c",): 1}}
    plain = program("1: Seen(X) -> On(X) ^2  0.1: !On(X) ^2", observed, {"On": [*observed["Seen"]]})
    first = plain.rules[0]
    scaled = psl.Rule(first.body, first.head, 1, True, psl.Atom("Sure", (psl.Variable("X"),)))
    truths = psl.infer(psl.Program([scaled, plain.rules[1]], observed, plain.targets)).truths
    assert list(truths["On"].values()) == pytest.approx([0.9, 0.5, 0], abs=1e-7)


def test_contradicting_hard_rules_are_an_error():
    text = "Seen(X) -> On(X) .  Seen(X) -> !On(X) ."
    with pytest.raises(SolverError, match="hard rules contradict"):
        psl.infer(program(text, {"Seen": {("a",): 1}}, {"On": [("a",)]}))


def test_an_unfinished_solve_is_an_error():
    with pytest.raises(SolverError, match="ran out of iterations"):
        psl.infer(collective(30), max_iterations=2)


def test_both_solvers_find_one_optimum():
    soft = collective(60)
    idle = psl.parse("Topic(A, 't0') & Topic(A, 't1') -> !Topic(A, 't2') .", {"Topic": 2})
    hard = psl.Program([*soft.rules, *idle], soft.observed, soft.targets)  # so Clarabel solves it
    truths = psl.infer(soft).truths["Topic"]
    assert truths == pytest.approx(psl.infer(hard).truths["Topic"], abs=1e-5)


def test_a_huge_grounding_is_refused_before_it_is_made():
    atoms = [(str(at),) for at in range(100_000)]
    with pytest.raises(InputError, match=r"line 2, column 1: .* 10,000,000,000 groundings"):
        psl.ground(program("\n1: On(A) & On(B) -> !On(A)", {}, {"On": atoms}))


def test_wide_atoms_over_many_constants_join():
    atoms = [tuple(f"{at}/{place}" for place in range(7)) for at in range(400)]
    text = "1: Seen(A, B, C, D, E, F, G) -> On(A, B, C, D, E, F, G)  0.1: !On(A, B, C, D, E, F, G)"
    truths = psl.infer(program(text, {"Seen": dict.fromkeys(atoms[::2], 1)}, {"On": atoms})).truths
    assert list(truths["On"].values()) == pytest.approx([1, 0] * 200, abs=1e-6)


def test_truth_values_are_checked():
    with pytest.raises(InputError, match="between 0 and 1"):
        psl.ground(program("1: Seen(X) -> On(X)", {"Seen": {("a",): 2}}, {"On": [("a",)]}))
