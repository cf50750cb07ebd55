"""From rules and atoms to hinges, by joins over integer columns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from typelink.arrays import Flags, Floats, Ints
from typelink.errors import InputError
from typelink.psl.program import COMPARISONS, Arguments, Atom, Program, Rule, Term, Variable

MAX_GROUND_RULES = 10_000_000
OBSERVED = -1
"""In place of a target's number."""


class Hinges(NamedTuple):
    """Ground rules, one a row, over the program's targets in order.

    Rules that hold whatever the targets' values are left out.
    """

    matrix: sparse.csr_array
    constant: Floats
    weight: Floats
    """Infinite for a hard rule."""
    squared: Flags

    def distances(self, values: Floats) -> Floats:
        """Each ground rule's distance to satisfaction."""
        return np.asarray(self.matrix @ values + self.constant).clip(0, None)

    def objective(self, values: Floats) -> float:
        """The weighted rules' total loss."""
        losses = self.distances(values) ** (1 + self.squared)
        soft = np.isfinite(self.weight)
        return float(self.weight[soft] @ losses[soft])


class _Atoms(NamedTuple):
    """Atoms of one predicate. A target has a number and the value 0."""

    symbols: Ints
    value: Floats
    target: Ints


@dataclass(slots=True)
class _Groundings:
    """A rule's groundings so far, as columns."""

    bound: dict[Term, Ints]
    constant: Floats
    """The distance to satisfaction with every target at the value that is worst for the rule."""
    targets: list[tuple[Ints, bool]]
    """For each literal that can be open: its target's number, and whether it is negated."""

    def take(self, rows: Ints) -> "_Groundings":
        return _Groundings(
            {term: column[rows] for term, column in self.bound.items()},
            self.constant[rows],
            [(column[rows], negated) for column, negated in self.targets],
        )

    def add(self, value: Floats, target: Ints, negated: bool) -> None:
        self.constant -= (1 - value) * (target == OBSERVED) if negated else value
        if (target != OBSERVED).any():
            self.targets.append((target, negated))

    def unsatisfied(self) -> "_Groundings":
        kept = self.constant > 1e-15
        return self if kept.all() else self.take(kept.nonzero()[0])


def ground(program: Program, limit: int = MAX_GROUND_RULES) -> Hinges:
    """Ground every rule, refusing a program that would pass `limit` ground rules."""
    grounder = Grounder(program, limit)
    parts = [grounder.hinges(rule) for rule in program.rules if rule.weight != 0]
    if not parts:
        empty = np.zeros(0)
        return Hinges(sparse.csr_array((0, grounder.size)), empty, empty, empty > 0)
    matrices, constants, weights, squared = zip(*parts, strict=True)
    matrix = sparse.vstack(matrices, format="csr")
    matrix.sum_duplicates()  # one atom can fill several places of a rule
    matrix.eliminate_zeros()
    return Hinges(matrix, *map(np.concatenate, (constants, weights, squared)))


class Grounder:
    """A program's atoms as tables, and the joins over them."""

    def __init__(self, program: Program, limit: int = MAX_GROUND_RULES) -> None:
        self._limit = self._room = limit
        self._symbols: dict[str, int] = defaultdict(count().__next__)
        self._first: dict[str, int] = {}
        self.size = 0
        """The number of targets."""
        for predicate, atoms in program.targets.items():
            self._first[predicate] = self.size
            self.size += len(atoms)
        self._tables: dict[str, _Atoms] = {}
        for atom in chain.from_iterable(rule.atoms() for rule in program.rules):
            if atom.predicate not in self._tables and atom.predicate not in COMPARISONS:
                self._tables[atom.predicate] = self._table(program, atom)

    def hinges(self, rule: Rule) -> Hinges:
        """One rule's groundings."""
        found = self._groundings(rule)
        weight = np.full(len(found.constant), np.inf if rule.weight is None else rule.weight, float)
        if rule.scale:
            weight *= self._look_up(rule.scale, found)[0]
            found, weight = found.take(weight.nonzero()[0]), weight[weight != 0]
        self._room -= len(weight)
        targets = np.empty((len(weight), len(found.targets)), np.int32)
        signs = np.empty(targets.shape)
        for at, (target, negated) in enumerate(found.targets):
            targets[:, at], signs[:, at] = target, 1.0 if negated else -1.0
            if negated:
                found.constant -= target != OBSERVED
        is_open = targets != OBSERVED
        starts = np.concatenate([[0], is_open.ravel().cumsum()])
        starts = starts[np.arange(len(weight) + 1) * len(found.targets)].astype(np.int32)
        matrix = sparse.csr_array(
            (signs[is_open], targets[is_open], starts), shape=(len(weight), self.size)
        )
        squared = np.full(len(weight), rule.squared and rule.weight is not None)
        return Hinges(matrix, found.constant, weight, squared)

    def reached(self, rule: Rule) -> Iterator[tuple[str, Arguments]]:
        """The atoms outside a rule's query that its groundings mention."""
        found, names = self._join_query(rule), self._names()
        for atom in rule.atoms():
            if atom not in rule.query and atom.predicate not in COMPARISONS:
                for row in names[np.unique(self._columns(atom.terms, found), axis=0)].tolist():
                    yield atom.predicate, tuple(row)

    def _table(self, program: Program, atom: Atom) -> _Atoms:
        observed = program.observed.get(atom.predicate, {})
        targets = program.targets.get(atom.predicate, ())
        size, arity = len(observed) + len(targets), len(atom.terms)
        names = chain.from_iterable(chain(observed, targets))
        symbols = np.fromiter(map(self._symbols.__getitem__, names), np.int64)
        if len(symbols) != size * arity:
            raise InputError(f"the atoms of {atom.predicate} must each have {arity} arguments")
        value, target = np.zeros(size), np.full(size, OBSERVED)
        value[: len(observed)] = np.fromiter(observed.values(), np.float64)
        if not ((value >= 0) & (value <= 1)).all():
            raise InputError(f"the truth values of {atom.predicate} must lie between 0 and 1")
        target[len(observed) :] = self._first.get(atom.predicate, 0) + np.arange(len(targets))
        return _Atoms(symbols.reshape(size, arity), value, target)

    def _groundings(self, rule: Rule) -> _Groundings:
        found, query = self._join_query(rule), rule.query
        for literal in rule.clause:
            if not literal.negated or literal.atom not in query:
                found.add(*self._look_up(literal.atom, found), literal.negated)
        return found.unsatisfied()

    def _join_query(self, rule: Rule) -> _Groundings:
        found = _Groundings({}, np.ones(1), [])
        waiting = {atom: self._select(atom) for atom in rule.query}
        while waiting:
            atom = min(waiting, key=lambda atom: _effort(atom, len(waiting[atom].value), found))
            table = waiting.pop(atom)
            shared = [at for at, term in enumerate(atom.terms) if term in found.bound]
            left = self._columns(tuple(atom.terms[at] for at in shared), found)
            order, first, counts = _match(left, table.symbols[:, shared])
            if (total := int(counts.sum())) > self._room:
                raise InputError(
                    f"{rule.place}: this rule has {total:,} groundings, which takes the program "
                    f"past the limit of {self._limit:,}; tie its variables together, or give it "
                    "less data at once"
                )
            rows = order[np.arange(total) + np.repeat(first - counts.cumsum() + counts, counts)]
            found = found.take(np.repeat(np.arange(len(counts)), counts))
            for at, term in enumerate(atom.terms):
                if isinstance(term, Variable) and term not in found.bound:
                    found.bound[term] = table.symbols[rows, at]
            if any(each.negated and each.atom == atom for each in rule.clause):
                found.add(table.value[rows], table.target[rows], negated=True)
                found = found.unsatisfied()
        return found

    def _select(self, atom: Atom) -> _Atoms:
        """The rows that fit an atom's constants and repeated variables."""
        table = self._tables[atom.predicate]
        for at, term in enumerate(atom.terms):
            if not isinstance(term, Variable):
                kept = table.symbols[:, at] == self._symbols[term.name]
            elif (earlier := atom.terms.index(term)) < at:
                kept = table.symbols[:, at] == table.symbols[:, earlier]
            else:
                continue
            table = _Atoms(table.symbols[kept], table.value[kept], table.target[kept])
        return table

    def _look_up(self, atom: Atom, found: _Groundings) -> tuple[Floats, Ints]:
        """The value and the target number of a fully bound atom, in each grounding."""
        symbols = self._columns(atom.terms, found)
        if atom.predicate in COMPARISONS:
            left, right = (self._names()[symbols] if atom.predicate == "%" else symbols).T
            holds = (np.equal, np.not_equal, np.less)[COMPARISONS.index(atom.predicate)]
            return holds(left, right).astype(np.float64), np.full(len(symbols), OBSERVED)
        table = self._tables[atom.predicate]
        order, first, counts = _match(symbols, table.symbols)
        rows = np.append(order, 0)[first]
        rows[counts == 0] = len(order)
        return np.append(table.value, 0.0)[rows], np.append(table.target, OBSERVED)[rows]

    def _columns(self, terms: tuple[Term, ...], found: _Groundings) -> Ints:
        columns = np.empty((len(terms), len(found.constant)), np.int64)
        for at, term in enumerate(terms):
            columns[at] = (
                found.bound[term] if isinstance(term, Variable) else self._symbols[term.name]
            )
        return columns.T

    def _names(self) -> NDArray[np.object_]:
        return np.array(list(self._symbols), object)


def _effort(atom: Atom, size: int, found: _Groundings) -> float:
    """A guess at how many rows joining an atom makes of one: the least goes first."""
    variables = set(atom.variables)
    free = variables - found.bound.keys()
    if found.bound and free and free == variables:
        return 1e18 + size  # a cross product
    return float(size ** (len(free) / max(len(variables), 1)))


def _match(left: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
    """An order for `right`, and where and how often each row of `left` occurs in it."""
    keys, span = np.zeros(len(left) + len(right), np.int64), 1
    for at in range(left.shape[1]):
        column = np.concatenate([left[:, at], right[:, at]])
        radix = int(column.max(initial=0)) + 1
        if span * radix >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, span = keys * radix + column, span * radix
    wanted, offered = keys[: len(left)], keys[len(left) :]
    order = offered.argsort(kind="stable")
    offered = offered[order]
    first = offered.searchsorted(wanted)
    return order, first, offered.searchsorted(wanted, "right") - first
