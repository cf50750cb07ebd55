"""The label that a mention comes out with: one of the user's own, in the user's spelling."""

from collections import Counter
from functools import lru_cache
from math import exp

import numpy as np

from typelink.arrays import NONE
from typelink.batch.arrange import Batch
from typelink.labels import LABEL_MAPS, PASSED, UNTYPED, LabelMap, Labels
from typelink.labels.matching import Match
from typelink.methods.base import Decision

MOST_ODDS = 4.0
"""A label that the tagger finds this many times likelier than another does not give way to it,
since the link is then likelier to be wrong."""


class Speller:
    """Chooses labels for one batch, once a method has chosen the types and links."""

    def __init__(self, batch: Batch, labels: Labels) -> None:
        self._batch, self._labels, self._evidence = batch, labels, batch.evidence
        self._types = set(labels.types)
        self._documents: dict[int, list[str]] = {}

    def new_labels(self, decision: Decision) -> dict[int, str]:
        """The mentions whose label is not the tagger's best, each with its new one."""
        batch, c = self._batch, self._batch.candidates
        doubtful = decision.type != c.best_type
        if not self._labels.plain:  # the entity may suit another label of the same type
            doubtful |= self._evidence.doubted(decision.link)
        at = np.flatnonzero(doubtful & ~c.type_locked)
        chosen = zip(
            at.tolist(), decision.type[at].tolist(), decision.link[at].tolist(), strict=True
        )
        labels = {m: self.label(m, kind, link) for m, kind, link in chosen}
        return {m: label for m, label in labels.items() if label and label != batch.labels[m]}

    def label(self, at: int, kind: int, link: int) -> str | None:
        """A mention's label under a type and a link. It is the tagger's own if the user has no
        word for the type."""
        own, offered = self._batch.labels[at], self._offered(at)
        own_kind = self._batch.candidates.best_type[at]
        if own is not None and own_kind == NONE:
            return self._best(at, link, offered)
        if kind == NONE or not self._labels.typed:
            return own
        if self._labels.map is None and offered.keys() == self._types:
            return self._labels.types[kind]
        fitting = {label: p for label, p in offered.items() if self._labels[label] == kind}
        if kind == own_kind:
            untyped = {label: p for label, p in offered.items() if self._labels[label] == UNTYPED}
            return self._best(at, link, fitting | untyped)
        best = self._best(at, link, fitting)
        if best and self._labels.map is None and self._labels.meaning(best).free:
            return best
        return self._from_document(at, kind, link, best) or own

    def every(self, at: int) -> list[str]:
        """A label for each type, whatever the entity."""
        offered = self._offered(at)
        best = {self._labels[label]: label for label in reversed(offered)}
        return [
            self._labels.spelling(best[t])
            if t in best
            else self._from_document(at, t, NONE, None) or name
            for t, name in enumerate(self._labels.types)
        ]

    def _offered(self, at: int) -> dict[str, float]:
        """A mention's labels and scores, best first."""
        offered, (first, last) = self._evidence.offered, self._evidence.start[at : at + 2].tolist()
        pairs = zip(offered.names[first:last], offered.score[first:last].tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    def _weight(self, at: int, link: int, label: str) -> float:
        return self._evidence.weigh(self._batch.candidates, at, link, label).weight

    def _best(self, at: int, link: int, offered: dict[str, float]) -> str | None:
        """The likeliest label given the entity. The tagger's first stays while nothing is wrong
        with it, though a narrower one may fit as well."""
        if not offered:
            return None
        best = max(offered, key=offered.__getitem__)
        meaning = self._labels.meaning(best)
        if meaning.free and meaning.match and self._doubted(at, link, best, meaning.match):
            least = offered[best] / MOST_ODDS
            rivals = [k for k, p in offered.items() if p >= least and self._labels[k] != PASSED]
            best = max(rivals, key=lambda each: offered[each] * exp(self._weight(at, link, each)))
        return self._labels.spelling(best)

    def _doubted(self, at: int, link: int, label: str, match: Match) -> bool:
        """Whether a label clashes, or no list of classes says if it could have agreed."""
        weight = self._weight(at, link, label)
        return weight < 0 or not (weight or match.sure or self._labels.classes.listed)

    def _from_document(self, at: int, kind: int, link: int, offered: str | None) -> str | None:
        """A label for a type, from the user's map, the document's labels or their built-in map."""
        labels, used = self._labels, self._used(at)
        standard = labels.map is None and all(map(labels.knows, used))
        if not standard or any(labels.meaning(label).free for label in used):
            suited = (each for each in used if labels[each] == kind and self._suits(at, link, each))
            found = offered or next(suited, None)
            if labels.map is None and (found or not standard):
                return found
            offered = found
        name = labels.types[kind]
        scheme = labels.map or _scheme(tuple(labels.types), frozenset(used))
        if not (group := scheme.types.get(name)) and any(
            labels.meaning(each).free for each in used
        ):
            return offered
        label = offered or (group or [name])[0]
        if scheme.by_class and link != NONE:
            classes = self._evidence.classes(self._batch.candidates, at, link)
            for other, wanted in scheme.by_class.items():
                if other in (group or ()) and not classes.isdisjoint(wanted):
                    label = other
                    break
        return label if label == offered else _styled(label, used)

    def _suits(self, at: int, link: int, label: str) -> bool:
        """Whether a label is as broad as its type, or names one of the entity's classes."""
        meaning = self._labels.meaning(label)
        if (match := meaning.match) is None or meaning.broad or match.narrower or link == NONE:
            return meaning.broad
        return bool(match.agrees(self._evidence.classes(self._batch.candidates, at, link)))

    def _used(self, at: int) -> list[str]:
        """The labels in a mention's document, the commonest first."""
        starts, evidence = self._batch.document_start, self._evidence
        number = int(starts.searchsorted(at, side="right")) - 1
        if (used := self._documents.get(number)) is None:
            first, last = evidence.start[starts[number : number + 2]].tolist()
            counts = Counter(evidence.offered.names[first:last])
            ranked = sorted(counts, key=lambda label: (-counts[label], label))
            used = self._documents[number] = list(map(self._labels.spelling, ranked))
        return used


@lru_cache(1000)
def _scheme(types: tuple[str, ...], used: frozenset[str]) -> LabelMap:
    """The map that covers the most of a document's labels."""
    upper = {label.strip().upper() for label in used}
    foreign = upper.difference(types)
    maps = list(LABEL_MAPS.values())
    if used.isdisjoint(upper):  # beside "person", people expect "organization" and not "org"
        maps.insert(0, LABEL_MAPS["corenlp"])
    return max(
        [LabelMap({name: [name] for name in types}), *maps],
        key=lambda each: (len(foreign & each.labels()), len(upper & each.labels())),
    )


def _styled(label: str, used: list[str]) -> str:
    """A map's label as the document spells it, or else in the letter case of all its labels."""
    if same := [each for each in used if each.casefold() == label.casefold()]:
        return same[0]
    if used and label.isupper():
        if all(map(str.islower, used)):
            return label.lower()
        if all(each == each.capitalize() != each.upper() for each in used):
            return label.capitalize()
    return label
