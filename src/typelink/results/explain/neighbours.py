"""The other mentions of a document that bear a choice out."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from itertools import pairwise

import numpy as np

from typelink.arrays import NONE
from typelink.names import parse
from typelink.names.words import is_minor
from typelink.results.explain.outcome import Outcome, Pick

MOST_READ = 20
"""Of the different texts or coreferent mentions that share something with a mention."""

LEAST_BELIEF, SURE = 0.1, 0.8


class _Document:
    """A document's kinds. A kind is the mentions with one text, entity, label and lock, in the
    order of the text."""

    def __init__(self, outcome: Outcome, kinds: list[list[int]], roots: list[int]) -> None:
        self._outcome, self._kinds = outcome, kinds
        self.by_entity: dict[int, list[list[int]]] = defaultdict(list)
        for kind in kinds:
            self.by_entity[roots[kind[0]]].append(kind)

    @cached_property
    def by_word(self) -> dict[str, list[list[int]]]:
        """By the words of their text, and of their entity's name."""
        o, index = self._outcome, defaultdict(list)
        for kind in self._kinds:
            side, own = o.chosen[kind[0]], words(o.texts[kind[0]])
            for word in own if side.link == NONE else own | words(o.name(side)):
                index[word].append(kind)
        return index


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
        self._entity = batch.entities.identity[np.append(batch.candidates.link_row, 0)].tolist()
        self._start = [mention.start for mention in batch.mentions]
        self._last = NONE, _Document(outcome, [], [])

    def same_entity(self, one: Pick, other: Pick) -> bool:
        return bool(self._entity[one.link] == self._entity[other.link])

    def where(self, other: int, at: int) -> str:
        """As in "“Mohamed Salah”, earlier,"."""
        when = "earlier" if self._start[other] < self._start[at] else "later"
        if not (text := " ".join(self._outcome.texts[other].split())):
            return f"Another mention, {when},"
        return f"{'Another ' * (text == self._outcome.texts[at])}“{text}”, {when},"

    def surer_of(self, side: Pick) -> list[int]:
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

    def typed(self, side: Pick) -> Iterator[int]:
        """The mentions with a side's label: of its entity or name, and else the nearest others."""
        o, at, grounds = self._outcome, side.mention, self._outcome.decision.grounds
        assert grounds is not None
        beliefs = grounds.type[:, side.type]
        for others in (self._same_entity, self.same_name, partial(self._around, reach=5)):
            for m in others(at):
                if o.labels[m] == side.label and beliefs[m] > beliefs[at] + 1e-6:
                    yield m

    def same_name(self, at: int) -> list[int]:
        """The mentions whose text holds all the words of this one's, the longest first."""
        own = words(self._outcome.texts[at])
        found = [each for each in self._with_words(at, sorted(own)[:1]) if own <= each[0]]
        found.sort(key=lambda each: -len(each[0]))
        return self._nearest([kind for _, kind in found], at)

    def sharing_words(self, side: Pick, rival: Pick) -> list[int]:
        """The mentions with the most of the words that only this side's name has: in their text, or
        else in the name of their own entity."""
        o, at = self._outcome, side.mention
        own = words(o.texts[at])
        extra = words(o.name(side)) - own - words(o.name(rival))
        found = [each for each in self._with_words(at, sorted(extra)) if each[0] != own]
        found.sort(key=lambda each: (-len(extra & each[0]), len(each[0])))
        return self._nearest([kind for _, kind in found[:2]], at)

    def described_alike(self, side: Pick, rival: Pick) -> dict[int, str]:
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
        return self._nearest(self._document(at).by_entity.get(self._roots[at], [])[:MOST_READ], at)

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

    def _nearest(self, kinds: list[list[int]], at: int) -> list[int]:
        """Of each kind, the last other mention before this one, or else the next."""
        start, found = self._start, []
        for mentions in kinds:
            place = bisect_left(mentions, start[at], 1, key=start.__getitem__) - 1
            place += mentions[place] == at
            found += mentions[place : place + 1]
        return found

    def _with_words(self, at: int, wanted: list[str]) -> list[tuple[frozenset[str], list[int]]]:
        """The kinds of a mention's document that have any of some words, with all their text's."""
        texts = self._outcome.texts
        return [
            (words(texts[kind[0]]), kind)
            for word in wanted
            for kind in self._document(at).by_word.get(word, [])[:MOST_READ]
        ]

    def _document(self, at: int) -> _Document:
        o = self._outcome
        if self._last[0] != (number := o.document[at]):
            alike, keys = defaultdict(list), self._keys
            span = range(*o.batch.document_start[number : number + 2].tolist())
            for m in sorted(span, key=self._start.__getitem__):
                alike[keys[m]].append(m)
            kinds = [kind for key, kind in alike.items() if not key[0]]
            self._last = number, _Document(o, kinds, self._roots)
        return self._last[1]

    @cached_property
    def _keys(self) -> list[tuple[object, ...]]:
        """What decides each mention's kind, after whether it passes through."""
        o, c = self._outcome, self._outcome.batch.candidates
        entities = map(self._entity.__getitem__, o.decision.link.tolist())
        columns = c.passed.tolist(), o.texts, entities, o.labels, c.link_locked.tolist()
        return list(zip(*columns, strict=True))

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
