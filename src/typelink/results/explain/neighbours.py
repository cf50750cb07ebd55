"""The other mentions of a document that bear a choice out."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice, pairwise

from typelink.arrays import NONE
from typelink.results.explain.outcome import Outcome, Side

MOST_READ = 20
"""Of the different texts or coreferent mentions that share something with a mention."""

_WORD = re.compile(r"\w+").findall
_MINOR = frozenset(["a", "an", "and", "at", "de", "for", "in", "of", "on", "s", "the", "to"])

_Index = dict[str | int, dict[tuple[str, int, str | None], list[int]]]
"""By an entity or a word: the mentions of each text, entity and label, in the text's order."""


@lru_cache(1 << 14)
def words(text: str) -> frozenset[str]:
    return frozenset(_WORD(text.casefold())) - _MINOR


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

    def linking_to(self, side: Side) -> list[int]:
        """The mentions with a side's entity: those that the linker chose it for, and the longest
        texts, first."""
        o, found = self._outcome, self._near(side.mention, [self._entity[side.link]])
        return sorted(found, key=lambda m: (bool(o.changed[m]), -len(o.texts[m])))

    def same_name(self, at: int) -> list[int]:
        """The mentions whose text holds all the words of this one's, the longest first."""
        texts = self._outcome.texts
        own = words(texts[at])
        found = [m for m in self._near(at, sorted(own)[:1]) if own <= words(texts[m])]
        return sorted(found, key=lambda m: -len(texts[m]))

    def sharing_words(self, side: Side, rival: Side) -> int | None:
        """The mention with the most of the words that only this side's name has: in its text, or
        else in the name of its own entity."""
        o = self._outcome
        own = words(o.texts[side.mention])
        extra = words(o.name(side)) - own - words(o.name(rival))
        return max(
            (m for m in self._near(side.mention, sorted(extra)) if words(o.texts[m]) != own),
            key=lambda m: (len(extra & words(o.texts[m])), -len(o.texts[m])),
            default=None,
        )

    def coreferent(self, at: int) -> Iterator[int]:
        for members, place in self._chains.get(at, ()):
            yield from reversed(members[max(place - MOST_READ, 0) : place])
            yield from members[place + 1 : place + MOST_READ]

    def roles(self, at: int) -> list[str]:
        """A mention's chosen roles, such as "hire:Arg0" or "the subject of member_of"."""
        return list(self._roles.get(at, ()))

    def _near(self, at: int, keys: Iterable[str | int]) -> Iterator[int]:
        """Of each kind of mention with a word or an entity, the last one before, else the next."""
        index, start = self._index(self._outcome.document[at]), self._start
        for key in keys:
            for mentions in islice(index.get(key, {}).values(), MOST_READ):
                place = max(bisect_left(mentions, start[at], key=start.__getitem__) - 1, 0)
                yield from [m for m in mentions[place : place + 2] if m != at][:1]

    def _index(self, number: int) -> _Index:
        if self._indexed[0] != number:
            o, index = self._outcome, defaultdict(dict)
            kinds = defaultdict(list)
            mentions = range(*o.batch.document_start[number : number + 2].tolist())
            for m in sorted(mentions, key=self._start.__getitem__):
                side = o.chosen[m]
                kinds[o.texts[m], self._entity[side.link], side.label].append(m)
            for kind, found in kinds.items():
                if not o.batch.candidates.passed[found[0]]:
                    name = o.name(o.chosen[found[0]]) if kind[1] else ""
                    for key in (kind[1], *words(kind[0]), *words(name)):
                        index[key][kind] = found
            self._indexed = number, index
        return self._indexed[1]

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
