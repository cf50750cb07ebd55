"""Which of an entity's classes agree or clash with a label, and how to say so."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats
from typelink.batch.entities import UNKNOWN
from typelink.labels.matching import CLASHES as LABEL_CLASHES
from typelink.model.counts import Tables
from typelink.results.explain.outcome import Outcome, Pick

# A class agrees with a type that it is this many times likelier with than with the types on
# average, and clashes with a type that it is this many times rarer with.
AGREES, CLASHES = 1.5, 4.0
INCOHERENT = 10.0
SHOWN = 5

_VOWEL_SOUND = re.compile("(?!uni|eu)[aeiou]", re.IGNORECASE).match
_PLURAL = re.compile("[^isu]s(,|$)").search


class Agreement(NamedTuple):
    """An entity's classes under a label."""

    agreed: Sequence[str] = []
    clashed: Sequence[str] = []
    """Both strongest first."""
    verdict: int = 0
    """On the whole: 1 if they agree, -1 if they clash, else 0."""
    named: str | None = None
    """The class that shows the verdict best."""
    incoherent: bool = False
    known: bool = False
    """Whether it has any classes."""

    def clause(self, name: str, label: str | None) -> str:
        """As in "Abraham Lincoln is a Person, which clashes with ORG"."""
        if self.named is None:
            what = "class that settles its type" if self.known else "known classes"
            return f"{name} has no {what}"
        if label is None:
            return f"{name} is {a_member_of(self.named)}"
        verb = ("neither agrees nor clashes", "agrees", "clashes")[self.verdict]
        return f"{name} is {a_member_of(self.named)}, which {verb} with {label}"


@lru_cache(1 << 12)
def a_member_of(name: str) -> str:
    if _PLURAL(name):
        return f"in the class {name}"
    return f"{'an' if _VOWEL_SOUND(name) else 'a'} {name}"


class ClassFits:
    """Judges classes by a model's counts, or by a fine label's own classes where it has some."""

    def __init__(self, tables: Tables, class_name: Callable[[str], str]) -> None:
        self._tables, self._class_name = tables, class_name
        self._fits: dict[tuple[int, bytes], Agreement] = {}

    def within(self, outcome: Outcome) -> Callable[[Pick], Agreement]:
        """The judge for one batch."""
        batch, c = outcome.batch, outcome.batch.candidates
        sets, plain = c.link_set.tolist(), batch.evidence.labels.plain
        known, typed = batch.evidence.has_classes(c).tolist(), batch.evidence.labels.typed

        @cache
        def of_set(kind: int, class_set: int) -> Agreement:
            member = batch.entities.member[class_set]
            if (key := (kind, member.tobytes())) not in self._fits:
                self._fits[key] = self._judge(kind, member, batch.entities.nearest[class_set])
            return self._fits[key]

        def fit(side: Pick) -> Agreement:
            at, label, kind, link = side
            if link == NONE:
                return _NO_FIT
            if not plain and (fine := batch.evidence.verdict(c, at, link, label)):
                if fine.weight > 0:
                    return Agreement([fine.name], [], 1, fine.name, known=True)
                return Agreement([], [fine.name], -1, fine.name, fine.weight <= LABEL_CLASHES, True)
            if sets[link] == UNKNOWN or not typed:
                return _UNREAD if known[link] else _NO_FIT
            return of_set(kind, sets[link])

        return fit

    def _judge(self, kind: int, member: Flags, nearest: int) -> Agreement:
        usual = self._implied.mean(axis=0)
        narrowest = self._names(member, -usual)[:1]
        if kind == NONE:
            return Agreement(named=narrowest[0] if narrowest else None, known=True)
        implied, suits = self._implied[kind], self._ratios[nearest]
        agreed = member & (implied >= np.minimum(AGREES * usual, 0.9)) & (implied > 0)
        clashed = member & (CLASHES * implied < usual)
        incoherent = bool(clashed.any() and INCOHERENT * suits[kind] < suits.max())
        verdict = 1 if agreed.any() and not incoherent else -int(clashed.any())
        # Person says more than Agent, which two types share.
        *_, second, first = np.sort(np.vstack([self._implied, 0 * usual]), axis=0)
        lead = implied - np.where(implied == first, second, first)
        telling = (agreed, lead) if verdict > 0 else (clashed, first - second)
        named = self._names(*telling) or narrowest
        strength = np.abs(implied - usual)
        return Agreement(
            self._names(agreed, strength),
            self._names(clashed, strength),
            verdict,
            named[0] if named else None,
            incoherent,
            known=True,
        )

    def _names(self, wanted: Flags, strength: Floats) -> list[str]:
        columns = np.flatnonzero(wanted)
        strongest = columns[np.argsort(-strength[columns], kind="stable")[:SHOWN]]
        return [self._class_name(self._tables.classes[c]) for c in strongest.tolist()]

    @cached_property
    def _implied(self) -> Floats:
        return self._tables.implied()[: len(self._tables.types)]

    @cached_property
    def _ratios(self) -> Floats:
        return self._tables.ratios()[:, : len(self._tables.types)]


_NO_FIT, _UNREAD = Agreement(), Agreement(known=True)
