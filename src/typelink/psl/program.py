"""Rules, and the atoms that they range over."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

Arguments = tuple[str, ...]

COMPARISONS = ("==", "!=", "%")
"""The built-in predicates over two terms: equal, unequal, and first in alphabetical order."""


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Constant:
    name: str


Term = Variable | Constant


@dataclass(frozen=True, slots=True)
class Atom:
    predicate: str
    terms: tuple[Term, ...]
    place: str = field(default="", compare=False)
    """Where it was written, for messages."""

    @property
    def variables(self) -> list[Variable]:
        return [term for term in self.terms if isinstance(term, Variable)]


@dataclass(frozen=True, slots=True)
class Literal:
    atom: Atom
    negated: bool = False

    def __invert__(self) -> "Literal":
        return Literal(self.atom, not self.negated)


@dataclass(frozen=True, slots=True)
class Rule:
    """All of `body` implies any of `head`."""

    body: tuple[Literal, ...]
    head: tuple[Literal, ...]
    weight: float | None
    """None for a hard rule."""
    squared: bool = False
    scale: Atom | None = None
    """An observed atom whose value multiplies each grounding's weight. This stands for many
    partly grounded rules that differ in weight, and has no written form."""
    place: str = field(default="a rule", compare=False)

    @property
    def clause(self) -> list[Literal]:
        """The rule as one disjunction."""
        return list(dict.fromkeys([*(~each for each in self.body), *self.head]))

    @property
    def query(self) -> list[Atom]:
        """The atoms whose join gives the groundings: with any of them false, the rule holds.

        A prior, which is a single literal, ranges over its predicate's atoms.
        """
        clause = self.clause
        return [
            each.atom
            for each in clause
            if (each.negated or len(clause) == 1) and each.atom.predicate not in COMPARISONS
        ]

    def atoms(self) -> Iterator[Atom]:
        yield from (each.atom for each in (*self.body, *self.head))
        if self.scale:
            yield self.scale

    def rewrite(self, change: Callable[[Atom, int], Term]) -> "Rule":
        """The rule with each term replaced by `change(atom, position)`."""

        def changed(atom: Atom) -> Atom:
            return replace(atom, terms=tuple(change(atom, at) for at in range(len(atom.terms))))

        body, head = (
            tuple(Literal(changed(each.atom), each.negated) for each in side)
            for side in (self.body, self.head)
        )
        return replace(self, body=body, head=head, scale=self.scale and changed(self.scale))


@dataclass(frozen=True, slots=True)
class Program:
    """Rules and data. An atom that is neither observed nor a target is false."""

    rules: Sequence[Rule]
    observed: Mapping[str, Mapping[Arguments, float]]
    """Known truth values, by predicate."""
    targets: Mapping[str, Sequence[Arguments]]
    """The atoms to infer, by predicate. None is listed twice or is also observed."""
