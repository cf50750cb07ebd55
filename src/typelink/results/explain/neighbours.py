"""The other mentions of a document that bear a choice out."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE
from typelink.names import parse
from typelink.names.words import is_minor
from typelink.results.explain.outcome import Outcome, Side

MOST_READ = 20
"""Of the different texts or coreferent mentions that share something with a mention."""

LEAST_BELIEF, SURE = 0.1, 0.8


class _Kind(NamedTuple):
    """A document's mentions with one text, entity, label and lock."""

    words: frozenset[str]
    mentions: list[int]
    """In the order of the text."""


_Index = dict[str | int, list[_Kind]]
"""By the first mention of an entity, or by a word of the text or of the entity's name."""


@lru_cache(1 << 14)
def words(text: str) -> frozenset[str]:
    return frozenset(word for word in parse(text).words if not is_minor(word))


@lru_cache(1 << 12)
def _proper_nouns(description: str) -> frozenset[str]:
    return frozenset(each for each in re.findall(r"\w+", description)[1:] if each[0].isupper())


class Neighbours:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        batch = outcome.batch
        self._entity = batch.entities.identity[outcome.rows].tolist()
        self._start = [mention.start for mention in batch.mentions]
        self._indexed: tuple[int, _Index] = NONE, {}

    def same_entity(self, one: Side, other: Side) -> bool:
        return bool(self._entity[one.link] == self._entity[other.link])

    def where(self, other: int, at: int) -> str:
        """As in "“Mohamed Salah”, earlier,"."""
        when = "earlier" if self._start[other] < self._start[at] else "later"
        if not (text := " ".join(self._outcome.texts[other].split())):
            return f"Another mention, {when},"
        return f"{'Another ' * (text == self._outcome.texts[at])}“{text}”, {when},"

    def surer_of(self, side: Side) -> list[int]:
        """The mentions whose own evidence was sure of a side's entity, or surer than this one's:
        those of the same entity first, and then the surest."""
        o, at, grounds = self._outcome, side.mention, self._outcome.decision.grounds
        assert grounds is not None
        if side.link == NONE:
            own = grounds.none[at]
            found = [(grounds.none[m], m) for m in (*self._same_entity(at), *self.same_name(at))]
        else:
            own, (keys, beliefs, owners) = grounds.link[side.link], self._believed
            key = o.document[at] * len(o.batch.entities.identity) + self._entity[side.link]
            span = slice(first := bisect_left(keys, key), bisect_right(keys, key, first))
            found = list(zip(beliefs[span][:MOST_READ], owners[span], strict=False))
        root, texts, least = self._roots, o.texts, min(max(own + 1e-6, LEAST_BELIEF), SURE)
        return [
            m
            for p, m in sorted(
                (each for each in found if each[0] > least and each[1] != at),
                key=lambda e: (root[e[1]] != root[at], -round(e[0], 1), -len(texts[e[1]]), e[1]),
            )
        ]

    def typed(self, side: Side) -> list[int]:
        """The mentions with a side's label: of its entity or name, and else the nearest others."""
        o, at, grounds = self._outcome, side.mention, self._outcome.decision.grounds
        assert grounds is not None
        beliefs = grounds.type[:, side.type]
        others = (*self._same_entity(at), *self.same_name(at), *self._around(at, 5))
        return [m for m in others if o.labels[m] == side.label and beliefs[m] > beliefs[at] + 1e-6]

    def same_name(self, at: int) -> list[int]:
        """The mentions whose text holds all the words of this one's, the longest first."""
        own = words(self._outcome.texts[at])
        kinds = [kind for kind in self._kinds(at, sorted(own)[:1]) if own <= kind.words]
        return self._nearest(sorted(kinds, key=lambda kind: -len(kind.words)), at)

    def sharing_words(self, side: Side, rival: Side) -> list[int]:
        """The mentions with the most of the words that only this side's name has: in their text, or
        else in the name of their own entity."""
        o, at = self._outcome, side.mention
        own = words(o.texts[at])
        extra = words(o.name(side)) - own - words(o.name(rival))
        kinds = [kind for kind in self._kinds(at, sorted(extra)) if kind.words != own]
        kinds.sort(key=lambda kind: (-len(extra & kind.words), len(kind.words)))
        return self._nearest(kinds[:2], at)

    def described_alike(self, side: Side, rival: Side) -> dict[int, str]:
        """The nearest mentions whose entity's description has a proper noun of this side's and not
        of the rival's, each with that word."""
        o, found = self._outcome, {}
        nouns = _proper_nouns(o.description(side)) - _proper_nouns(o.description(rival))
        for m in self._around(side.mention, MOST_READ) if nouns else ():
            shared = nouns & _proper_nouns(o.description(o.chosen[m]))
            if shared and not self.same_entity(o.chosen[m], side):
                found[m] = min(shared)
        return found

    def coreferent(self, at: int) -> Iterator[int]:
        for members, place in self._chains.get(at, ()):
            yield from reversed(members[max(place - MOST_READ, 0) : place])
            yield from members[place + 1 : place + MOST_READ]

    def roles(self, at: int) -> list[str]:
        """A mention's chosen roles, such as "hire:Arg0" or "the subject of member_of"."""
        return list(self._roles.get(at, ()))

    def _around(self, at: int, reach: int) -> list[int]:
        """The document's mentions that are listed near one, the nearest first."""
        o = self._outcome
        first, last = o.batch.document_start[o.document[at] : o.document[at] + 2].tolist()
        near = range(max(first, at - reach), min(last, at + reach + 1))
        return sorted(near, key=lambda m: abs(m - at))

    def _same_entity(self, at: int) -> list[int]:
        return self._nearest(self._kinds(at, [self._roots[at]]), at)

    @cached_property
    def _roots(self) -> list[int]:
        entity = self._outcome.decision.entity
        assert entity is not None
        return list(entity.tolist())

    @cached_property
    def _believed(self) -> tuple[list[int], list[float], list[int]]:
        """The links that their mentions' own evidence spoke for, by document and entity, and the
        surest first: those two as one key, the belief, and the mention."""
        o, grounds = self._outcome, self._outcome.decision.grounds
        assert grounds is not None
        c, identity = o.batch.candidates, o.batch.entities.identity
        links = np.flatnonzero(grounds.link > LEAST_BELIEF)
        owners = c.link_start.searchsorted(links, side="right") - 1
        keys = np.array(o.document)[owners] * len(identity) + identity[c.link_row[links]]
        order = np.lexsort((-grounds.link[links].round(6), keys))
        return keys[order].tolist(), grounds.link[links[order]].tolist(), owners[order].tolist()

    def _nearest(self, kinds: list[_Kind], at: int) -> list[int]:
        """Of each kind, the last other mention before this one, or else the next."""
        start, found = self._start, []
        for _, mentions in kinds:
            place = bisect_left(mentions, start[at], 1, key=start.__getitem__) - 1
            place += mentions[place] == at
            found += mentions[place : place + 1]
        return found

    def _kinds(self, at: int, keys: Iterable[str | int]) -> list[_Kind]:
        if self._indexed[0] != (number := self._outcome.document[at]):
            self._indexed = number, self._index(number)
        return [kind for key in keys for kind in self._indexed[1].get(key, [])[:MOST_READ]]

    def _index(self, number: int) -> _Index:
        o, alike = self._outcome, defaultdict(list)
        chosen, texts, entity = o.chosen, o.texts, self._entity
        locked = o.batch.candidates.link_locked
        first, last = o.batch.document_start[number : number + 2].tolist()
        revised = first + np.flatnonzero(~o.batch.candidates.passed[first:last])
        for m in sorted(revised.tolist(), key=self._start.__getitem__):
            alike[texts[m], entity[chosen[m].link], chosen[m].label, locked[m]].append(m)
        index: _Index = defaultdict(list)
        for (text, linked, *_), mentions in alike.items():
            kind = _Kind(words(text), mentions)
            index[self._roots[mentions[0]]].append(kind)
            for word in kind.words | words(o.name(chosen[mentions[0]])) if linked else kind.words:
                index[word].append(kind)
        return index

    @cached_property
    def _chains(self) -> dict[int, list[tuple[list[int], int]]]:
        chains, found = self._outcome.batch.chains, defaultdict(list)
        for first, last in pairwise(chains.start.tolist()):
            members = sorted(chains.mention[first:last].tolist(), key=self._start.__getitem__)
            for place, m in enumerate(members):
                found[m].append((members, place))
        return found

    @cached_property
    def _roles(self) -> dict[int, dict[str, None]]:
        batch, scores = self._outcome.batch, self._outcome.decision.labelings
        found: dict[int, dict[str, None]] = defaultdict(dict)
        runs = pairwise(batch.factors.labeling_start.tolist())
        for (number, factor), (first, last) in zip(batch.factor_sources, runs, strict=False):
            best = factor.labelings[int(scores[first:last].argmax())]
            for argument, label in zip(factor.arguments, best, strict=True):
                if label:
                    role = label[1] if label[0] == "role" else f"the {label[0]} of {label[1]}"
                    found[int(batch.document_start[number]) + argument][role] = None
        return found
