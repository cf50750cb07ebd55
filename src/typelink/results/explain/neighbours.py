"""The other mentions of a document that bear a choice out."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE
from typelink.results.explain.outcome import Outcome, Side

MOST_READ = 20
"""Of the different texts or coreferent mentions that share something with a mention."""

_WORD = re.compile(r"\w+").findall
_MINOR = frozenset(["a", "an", "and", "at", "de", "for", "in", "of", "on", "s", "the", "to"])


class _Kind(NamedTuple):
    """A document's mentions with one text, entity and label."""

    words: frozenset[str]
    mentions: list[int]
    """In the order of the text."""


_Index = dict[str | int, list[_Kind]]
"""By an entity, or by a word of the text or of the entity's name."""


@lru_cache(1 << 14)
def words(text: str) -> frozenset[str]:
    return frozenset(_WORD(text.casefold())) - _MINOR


class Neighbours:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        batch = outcome.batch
        self._entity = batch.entities.identity[outcome.rows].tolist()
        self._start = [mention.start for mention in batch.mentions]
        self._changed = outcome.changed.tolist()
        self._indexed: tuple[int, _Index] = NONE, {}

    def same_entity(self, one: Side, other: Side) -> bool:
        return bool(self._entity[one.link] == self._entity[other.link])

    def where(self, other: int, at: int) -> str:
        """As in "“Mohamed Salah”, earlier,"."""
        when = "earlier" if self._start[other] < self._start[at] else "later"
        if not (text := " ".join(self._outcome.texts[other].split())):
            return f"Another mention, {when},"
        return f"{'Another ' * (text == self._outcome.texts[at])}“{text}”, {when},"

    def linking_to(self, side: Side) -> list[int]:
        """The mentions with a side's entity: those that the linker chose it for, and the longest
        texts, first."""
        texts, at = self._outcome.texts, side.mention
        found = self._nearest(self._kinds(at, [self._entity[side.link]]), at)
        return sorted(found, key=lambda m: (self._changed[m], -len(texts[m])))

    def same_name(self, at: int) -> list[int]:
        """The mentions whose text holds all the words of this one's, the longest first."""
        own = words(self._outcome.texts[at])
        kinds = [kind for kind in self._kinds(at, sorted(own)[:1]) if own <= kind.words]
        return self._nearest(sorted(kinds, key=lambda kind: -len(kind.words)), at)

    def sharing_words(self, side: Side, rival: Side) -> int | None:
        """The mention with the most of the words that only this side's name has: in its text, or
        else in the name of its own entity."""
        o, at = self._outcome, side.mention
        own = words(o.texts[at])
        extra = words(o.name(side)) - own - words(o.name(rival))
        if not (kinds := [kind for kind in self._kinds(at, sorted(extra)) if kind.words != own]):
            return None
        best = max(kinds, key=lambda kind: (len(extra & kind.words), -len(kind.words)))
        return self._nearest([best], at)[0]

    def coreferent(self, at: int) -> Iterator[int]:
        for members, place in self._chains.get(at, ()):
            yield from reversed(members[max(place - MOST_READ, 0) : place])
            yield from members[place + 1 : place + MOST_READ]

    def roles(self, at: int) -> list[str]:
        """A mention's chosen roles, such as "hire:Arg0" or "the subject of member_of"."""
        return list(self._roles.get(at, ()))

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
        first, last = o.batch.document_start[number : number + 2].tolist()
        revised = first + np.flatnonzero(~o.batch.candidates.passed[first:last])
        for m in sorted(revised.tolist(), key=self._start.__getitem__):
            alike[texts[m], entity[chosen[m].link], chosen[m].label].append(m)
        index: _Index = defaultdict(list)
        for (text, linked, _), mentions in alike.items():
            kind = _Kind(words(text), mentions)
            index[linked].append(kind)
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
