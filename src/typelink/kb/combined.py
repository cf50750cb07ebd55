"""Several knowledge bases as one, the first preferred."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, zip_longest

import numpy as np

from typelink.kb.base import Census, Found, KnowledgeBase


class CombinedKB:
    """An entity has its key and classes from the first member that knows it. The members'
    taxonomies are joined, so a catalogue's `Company` is an `Organisation` beside DBpedia."""

    def __init__(self, members: Iterable[KnowledgeBase]) -> None:
        self.members = tuple(members)
        self._closed: dict[frozenset[str], frozenset[str]] = {}

    def __repr__(self) -> str:
        return f"CombinedKB({list(self.members)!r})"

    @property
    def vocabulary(self) -> str:
        """The first that is not a catalogue's own, since a packaged model knows its classes."""
        return next((kb.vocabulary for kb in self.members if kb.vocabulary != "other"), "other")

    def homes(self, links: Sequence[str]) -> list[KnowledgeBase]:
        """The member that knows each link. An unknown link is taken for an encyclopedia's."""
        usual = next(kb for kb in self.members if kb.vocabulary == self.vocabulary)
        return [self.members[home] if home >= 0 else usual for home in self._resolve(links)[1]]

    def find(self, links: Sequence[str], classes: tuple[str, ...] = ()) -> Found:
        """An entity of another vocabulary that has none of `classes` counts as unknown: its
        classes are no evidence that it lacks those."""
        keys, homes = self._resolve(links)
        known, member = np.array(homes, int) >= 0, np.zeros((len(keys), len(classes)), bool)
        for number, kb in enumerate(self.members if classes else ()):
            places = [place for place, home in enumerate(homes) if home == number]
            own = [keys[place] for place in places]
            member[places] = kb.find(own, classes).member
            if self._borrows_taxonomy(kb):
                sets = list(map(self.close, kb.classes_of(own)))
                rows = {found: [name in found for name in classes] for found in set(sets)}
                member[places] |= np.array([rows[s] for s in sets], bool).reshape(-1, len(classes))
            if kb.vocabulary != self.vocabulary:
                known[places] = member[places].any(axis=1)
        return Found(keys, known, member)

    def classes_of(self, links: Sequence[str]) -> list[frozenset[str]]:
        keys, homes = self._resolve(links)
        found: dict[str, frozenset[str]] = {}
        for number, kb in enumerate(self.members):
            own = [key for key, home in zip(keys, homes, strict=True) if home == number]
            sets = kb.classes_of(own)
            if self._borrows_taxonomy(kb):
                sets = list(map(self.close, sets))
            found.update(zip(own, sets, strict=True))
        return [found.get(key, frozenset()) for key in keys]

    def class_names(self) -> dict[str, tuple[str, ...]]:
        names: dict[str, tuple[str, ...]] = {}
        for kb in self.members:
            names |= {key: own for key, own in kb.class_names().items() if not names.get(key)}
        return names

    def entity_names(self, links: Sequence[str]) -> list[str | None]:
        return self._first(links, lambda kb, keys: kb.entity_names(keys))

    def descriptions(self, links: Sequence[str]) -> list[str | None]:
        return self._first(links, lambda kb, keys: kb.descriptions(keys))

    def named(self, names: Sequence[str]) -> list[dict[str, float]]:
        """Each entity has the share that its own member gives it."""
        answers = list(zip(*(kb.named(names) for kb in self.members), strict=True))
        links = list({link for own in answers for shares in own for link in shares})
        keys = dict(zip(links, self._resolve(links)[0], strict=True))
        merged: list[dict[str, float]] = [{} for _ in names]
        for entities, own in zip(merged, answers, strict=True):
            for link, share in chain(*map(dict.items, own)):
                entities.setdefault(keys[link], share)
        return merged

    def close(self, classes: Iterable[str]) -> frozenset[str]:
        if (closed := self._closed.get(given := frozenset(classes))) is None:
            closed = given
            for kb in self.members:
                closed = kb.close(closed)
            if len(self._closed) > 1 << 16:
                self._closed.clear()
            self._closed[given] = closed
        return closed

    def has_classes(self, classes: Sequence[str]) -> list[bool]:
        return list(map(any, zip(*(kb.has_classes(classes) for kb in self.members), strict=True)))

    def census(self, classes: tuple[str, ...]) -> Census | None:
        parts = [kb.census(classes) for kb in self.members]
        if len(listed := [part for part in parts if part is not None]) < len(parts):
            return None
        member, counts = map(np.concatenate, zip(*listed, strict=True))
        member, which = np.unique(member, axis=0, return_inverse=True)
        return Census(member, np.bincount(which, counts).astype(np.int64))

    def sample(self, limit: int) -> list[str]:
        in_turn = chain(*zip_longest(*(kb.sample(limit) for kb in self.members)))
        return list(dict.fromkeys(filter(None, in_turn)))[:limit]

    def _borrows_taxonomy(self, kb: KnowledgeBase) -> bool:
        return kb is not self.members[-1] or kb.vocabulary != self.vocabulary

    def _resolve(self, links: Sequence[str]) -> tuple[list[str], list[int]]:
        """Each link's key, and the number of its member or -1. A later member's redirect can
        lead to an entity of an earlier one."""
        keys, homes = list(links), [-1] * len(links)
        for number, kb in [*enumerate(self.members), *enumerate(self.members[:-1])]:
            waiting = [place for place, home in enumerate(homes) if not 0 <= home <= number]
            found = kb.find([keys[place] for place in waiting])
            for place, key, known in zip(waiting, found.keys, found.known.tolist(), strict=True):
                if known:
                    keys[place], homes[place] = key, number
                elif homes[place] < 0:
                    keys[place] = key
        return keys, homes

    def _first(
        self, links: Sequence[str], ask: Callable[[KnowledgeBase, list[str]], list[str | None]]
    ) -> list[str | None]:
        """A later member fills a gap only where the key is a title in its home too. A catalogue's
        `KO` is not the article of that name."""
        keys, homes = self._resolve(links)
        texts: dict[str, str | None] = dict.fromkeys(keys)
        home_of, private = dict(zip(keys, homes, strict=True)), set[str]()
        for number, kb in enumerate(self.members):
            waiting = [key for key, text in texts.items() if text is None and key not in private]
            texts.update(zip(waiting, ask(kb, waiting), strict=True))
            if kb is not self.members[-1]:
                own = [key for key in waiting if home_of[key] == number]
                labelled = compress(own, kb.entity_names(own))
                private.update(labelled if kb.vocabulary == self.vocabulary else own)
        return [texts[key] for key in keys]
