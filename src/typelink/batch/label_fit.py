"""What the tagger's fine labels, such as "senator", say of each link."""

from copy import copy
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from typelink.arrays import Flags, Floats, Ints
from typelink.batch.candidates import Candidates
from typelink.batch.entities import UNKNOWN, Entities
from typelink.labels import PASSED, UNTYPED, Labels
from typelink.labels.matching import CLASHES, Fit, Match

UNASSIGNED = 0.25
"""How far the score that a tagger leaves unassigned counts as doubt in its labels."""
COMMON, COMMON_ALONE = 0.85, 0.3
"""How much of the evidence that a mention's known links share is taken away: most of it, but less
of their support where no link of unknown classes competes with them."""
NO_COUNTERPART = 20.0
"""Each mention of a type that was only ever NIL counts 1 against its links, up to this many."""


class Offered(NamedTuple):
    """The tagger's labels, mention after mention."""

    counts: Ints
    names: list[str]
    type: Ints
    """As `Labels` gives them."""
    score: Floats
    """Probabilities."""
    best: Ints
    """For each mention, an index into the labels, or -1 if it has none."""


class Verdict(NamedTuple):
    """A label, and the class of an entity that agreed with it (a positive weight) or clashed."""

    label: str
    name: str
    weight: float


class _Judged(NamedTuple):
    """Each fine label with each link of its mention."""

    label: Ints
    link: Ints
    weight: Floats
    known: Flags
    score: Floats
    """For each of all the labels; zero for one that does not count."""


class LabelEvidence:
    """One batch's labels. It reads the links from `Candidates`, so any may be added before."""

    def __init__(
        self,
        labels: Labels,
        offered: Offered,
        entities: Entities,
        inline: dict[int, dict[str, list[str] | None]],
    ) -> None:
        self.labels, self.offered, self._entities, self._inline = labels, offered, entities, inline
        self._unsupported = np.zeros(0, np.int64)

    @cached_property
    def start(self) -> Ints:
        """Mention m's labels are `start[m]:start[m + 1]`."""
        return np.concatenate([[0], self.offered.counts.cumsum()])

    @property
    def _reads_coarse(self) -> bool:
        return bool(self._inline) and self.labels.typed and not self.labels.exact

    def best_labels(self) -> list[str | None]:
        names = self.offered.names
        best = [names[at] if at >= 0 else None for at in self.offered.best.tolist()]
        if self.labels.plain:
            return best
        return [label and self.labels.meaning(label).spelling for label in best]

    def label_fit(self, c: Candidates) -> Floats:
        """Links by types: the logarithm of the mean likelihood ratio of that type's labels,
        weighted by their scores. A label with no type counts under every type."""
        fit = np.zeros((len(c.link_p), c.type_p.shape[1]))
        if not self.labels.plain:
            known = self._add_fine(c, fit)
            _centre(c, fit, known | fit.any(axis=1))
        if self.labels.fine_types:
            _hold_to_best(c, fit, self.labels.fine_types)
        for kind, seen in self.labels.unlinked.items():
            # Under every type, or a sure link would draw the mention to one that has entities.
            absent = ((c.best_type == kind) & ~c.link_locked).repeat(np.diff(c.link_start))
            unmatched = fit[:, kind] <= 0
            fit[absent & unmatched] = fit[unmatched, kind] = -min(seen, NO_COUNTERPART)
        return fit

    def verdicts(self, c: Candidates) -> tuple[Ints, Floats, Floats]:
        """For each fine label and each link with classes: the link, the verdict as `Match.weigh`
        gives it, and the label's score."""
        found = [(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))]
        if not self.labels.plain and (judged := self._judge(c)):
            label, link, weight, known, score = judged
            found.append((link[known], weight[known], np.sqrt(score[label[known]])))
        if self._reads_coarse:
            done, matches = set(found[-1][0].tolist()), self.labels.type_matches
            for k, m in self._unread(c):
                if k not in done and c.best_type[m] >= 0 and (match := matches[c.best_type[m]]):
                    weight = np.array([match.weigh(self.classes(c, m, k)).weight])
                    found.append((np.array([k]), weight, np.ones(1)))
        links, weights, scores = map(np.concatenate, zip(*found, strict=True))
        return links, weights, scores

    def without_counterpart(self, c: Candidates) -> Floats:
        """For each link, what counts against it because its mention's type was only ever NIL."""
        penalty = np.zeros(len(c.link_p))
        for kind, seen in self.labels.unlinked.items():
            absent = ((c.best_type == kind) & ~c.link_locked).repeat(np.diff(c.link_start))
            penalty[absent] = min(seen, NO_COUNTERPART)
        if penalty.any():
            links, weights, _ = self.verdicts(c)
            penalty[links[weights > 0]] = 0
        return penalty

    def with_classes(self, inline: dict[int, dict[str, list[str] | None]]) -> "LabelEvidence":
        """The same labels, where the records give these classes."""
        other = copy(self)
        other._inline = inline
        return other

    def class_words(self, class_set: int) -> str:
        """The names of a set's classes that the model knows, as plain words."""
        keys = compress(self._entities.tables.classes, self._entities.member[class_set])
        return " ".join(map(self.labels.classes.words, keys))

    def doubted(self, links: Ints) -> Flags:
        """Whether each mention has several labels, and a link that does not bear out its best."""
        return (self.offered.counts > 1) & np.isin(links, self._unsupported)

    def has_classes(self, c: Candidates) -> Flags:
        """Whether each link has classes that the model or a label can read."""
        known = np.asarray(c.link_set != UNKNOWN)
        if self._reads_coarse or (self._inline and not self.labels.plain):
            known[[k for k, _ in self._unread(c)]] = True
        return known

    def classes(self, c: Candidates, mention: int, link: int) -> frozenset[str]:
        """All the classes of one of a mention's links."""
        name = self._entities.links[c.link_row[link]]
        return self.labels.classes.of(name, self._inline.get(mention, {}).get(name))

    def weigh(self, c: Candidates, mention: int, link: int, label: str) -> Fit:
        """What one label says of one of a mention's links, which may be NONE."""
        match = self.labels.meaning(label).match
        return match.weigh(self.classes(c, mention, link)) if match and link >= 0 else Fit(0.0)

    def verdict(self, c: Candidates, mention: int, link: int, label: str | None) -> Verdict | None:
        """The class that a fine label agreed or clashed with, if any."""
        weight, key = self.weigh(c, mention, link, label) if label else Fit(0.0)
        return Verdict(label, self.labels.classes.name(key), weight) if label and key else None

    def _judge(self, c: Candidates) -> _Judged | None:
        o, count = self.offered, len(self.offered.counts)
        matches: dict[Match | None, int] = {None: 0}
        numbers = {
            name: matches.setdefault(self.labels.meaning(name).match, len(matches))
            for name in dict.fromkeys(o.names)
        }
        match = np.fromiter(map(numbers.__getitem__, o.names), np.int64, len(o.names))
        owner = np.arange(count).repeat(o.counts)
        counted = (o.type != PASSED) & (
            ~c.type_locked[owner] | (o.best[owner] == np.arange(len(owner)))
        )
        score = np.where(counted, np.maximum(o.score, 1e-9), 0.0)
        if not len(fine := np.flatnonzero(counted & (match > 0))):
            return None
        # One pair for each fine label and each link of its mention.
        sizes = np.diff(c.link_start)[owner[fine]]
        label, shift = fine.repeat(sizes), c.link_start[owner[fine]] - sizes.cumsum() + sizes
        link = np.arange(len(label)) + shift.repeat(sizes)
        link_owner = np.arange(count).repeat(np.diff(c.link_start))
        entity, sets = self._class_sets(c, link, link_owner)
        codes, which = np.unique(match[label] * len(sets) + entity[link], return_inverse=True)
        listed = list(matches)
        weights = [
            each.weigh(sets[code % len(sets)]).weight
            for code in codes.tolist()
            if (each := listed[code // len(sets)])
        ]
        weight = np.array(weights)[which]
        # A label that may have no class at all tells against a link only beside one that has it.
        unsure = np.array([each is not None and not each.sure for each in listed])[match[label]]
        found = np.bincount(label, weight > 0)[label] > 0
        known = np.array(list(map(bool, sets)))[entity[link]]
        weight[unsure & found & known & (weight == 0)] = CLASHES
        self._unsupported = link[known & (weight <= 0) & (label == o.best[owner[label]])]
        return _Judged(label, link, weight, known, score)

    def _add_fine(self, c: Candidates, fit: Floats) -> Flags:
        """Returns whether each link of a mention with fine labels has classes."""
        if (judged := self._judge(c)) is None:
            return np.zeros(len(fit), bool)
        (label, link, weight, known, score), o = judged, self.offered
        gain, count = score[label] * np.expm1(weight), len(o.counts)
        owner, link_owner = (np.arange(count).repeat(n) for n in (o.counts, np.diff(c.link_start)))
        width = fit.shape[1]
        column = np.where((o.type == UNTYPED) | (c.best_type[owner] < 0), width, o.type) % (
            width + 1
        )
        mass = _by_type(owner, column, score, count, width)
        doubt = UNASSIGNED * np.maximum(1 - np.bincount(owner, o.score, count), 0) * ~c.type_locked
        mass *= 1 + (doubt / np.maximum(np.bincount(owner, score, count), 1e-9))[:, None]
        gains = _by_type(link, column[label], gain, len(fit), width)
        fit += np.log1p(gains / np.maximum(mass, 1e-12)[link_owner])
        return np.bincount(link, known, len(fit)) > 0

    def _class_sets(
        self, c: Candidates, links: Ints, owner: Ints
    ) -> tuple[Ints, list[frozenset[str]]]:
        """The distinct sets of all classes of some links, and each link's index among them."""
        wanted = np.flatnonzero(np.bincount(links, minlength=len(owner)))
        names = list(map(self._entities.links.__getitem__, c.link_row[wanted].tolist()))
        found = self.labels.classes.of_all(names)
        if self._inline:
            for at, (k, m) in enumerate(zip(wanted.tolist(), owner[wanted].tolist(), strict=True)):
                if not found[at] and m in self._inline:
                    found[at] = self.classes(c, m, k)
        sets = {each: number for number, each in enumerate(dict.fromkeys(found))}
        entity = np.zeros(len(owner), np.int64)
        entity[wanted] = list(map(sets.__getitem__, found))
        return entity, list(sets) or [frozenset()]

    def _unread(self, c: Candidates) -> list[tuple[int, int]]:
        """The links, with their mentions, whose record gives only classes that the model lacks."""
        links = np.flatnonzero(c.link_set == UNKNOWN)
        owners = c.link_start.searchsorted(links, side="right") - 1
        return [
            (k, m)
            for k, m in zip(links.tolist(), owners.tolist(), strict=True)
            if m in self._inline and self._inline[m].get(self._entities.links[c.link_row[k]])
        ]


def _centre(c: Candidates, fit: Floats, known: Flags) -> None:
    """Take away most of what a mention's known links have in common.

    A link with no known classes is likely to be of the same kind as its rivals, so a label must
    choose among the known ones, and hardly between them and it.
    """
    sizes = np.diff(c.link_start)
    if not (columns := np.flatnonzero(fit.any(axis=0))).size:
        return
    starts, sizes = c.link_start[:-1][sizes > 0], sizes[sizes > 0]
    weight = np.maximum(c.link_p, 1e-3)
    mass = np.add.reduceat(weight * known, starts)[:, None]
    gain = np.add.reduceat((weight * known)[:, None] * np.expm1(fit[:, columns]), starts)
    mean = np.log1p(gain / np.maximum(mass, 1e-12))
    contested = np.minimum(4 * (1 - mass / np.add.reduceat(weight, starts)[:, None]), 1)
    share = np.where(mean < 0, COMMON, COMMON_ALONE + (COMMON - COMMON_ALONE) * contested)
    fit[:, columns] -= (share * mean).repeat(sizes, axis=0) * known[:, None]


def _hold_to_best(c: Candidates, fit: Floats, types: set[int]) -> None:
    """Let no other type fit a link better than the tagger's best, where that is one of these.
    The model's counts already weigh its own types against each other."""
    best = c.best_type.repeat(np.diff(c.link_start))
    links = np.flatnonzero(np.isin(best, list(types)))
    fit[links] = np.minimum(fit[links], fit[links, best[links], None])


def _by_type(row: Ints, column: Ints, values: Floats, rows: int, width: int) -> Floats:
    """Sums by row and type, where the column after the last adds to every type."""
    sums = np.bincount(row * (width + 1) + column, values, rows * (width + 1))
    table = sums.astype(np.float64).reshape(rows, width + 1)
    return table[:, :width] + table[:, width:]
