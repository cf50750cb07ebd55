"""The classes that records bring, as a knowledge base to fit with."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from typelink.errors import InputError
from typelink.fitting.corpus import Corpus
from typelink.kb.base import Census, Found, KnowledgeBase
from typelink.kb.identifiers import class_key, entity_key, is_trivial


def with_inline(kb: KnowledgeBase | None, corpus: Corpus) -> KnowledgeBase:
    """A knowledge base that also knows the entities that only the records describe."""
    given: dict[str, set[str]] = {}
    for entry in (*corpus.gold, *(example.entry for example in corpus.examples)):
        for mention in entry.mentions:
            for link, classes in (mention.classes or {}).items():
                if classes:
                    given.setdefault(entity_key(link), set()).update(classes)
    if kb is not None:
        known = kb.find(list(given)).known.tolist()
        given = {key: own for (key, own), has in zip(given.items(), known, strict=True) if not has}
        return InlineKB(kb, given) if given else kb
    if not given:
        raise InputError(
            "no mention has 'classes', so nothing is known of the entities; give --kb, or list "
            "each link's classes in the records"
        )
    return InlineKB(None, given)


class InlineKB:
    def __init__(self, kb: KnowledgeBase | None, given: dict[str, set[str]]) -> None:
        self._kb = kb
        self._given = {key: self.close(classes) for key, classes in sorted(given.items())}
        self._classes = frozenset().union(*self._given.values())

    @property
    def vocabulary(self) -> str:
        return self._kb.vocabulary if self._kb else "other"

    def find(self, links: Sequence[str], classes: tuple[str, ...] = ()) -> Found:
        keys = list(map(entity_key, links))
        blank = Found(keys, np.zeros(len(keys), bool), np.zeros((len(keys), len(classes)), bool))
        found = self._kb.find(links, classes) if self._kb else blank
        known, member = found.known.copy(), found.member.copy()
        for row, key in enumerate(keys):
            if own := self._given.get(key):
                known[row], member[row] = True, [name in own for name in classes]
        return Found(found.keys, known, member)

    def classes_of(self, links: Sequence[str]) -> list[frozenset[str]]:
        stored = self._kb.classes_of(links) if self._kb else [frozenset()] * len(links)
        return [
            self._given.get(entity_key(link), own) for link, own in zip(links, stored, strict=True)
        ]

    def class_names(self) -> dict[str, tuple[str, ...]]:
        stored = self._kb.class_names() if self._kb else {}
        return dict.fromkeys(sorted(self._classes), ()) | stored

    def entity_names(self, links: Sequence[str]) -> list[str | None]:
        return self._kb.entity_names(links) if self._kb else [None] * len(links)

    def descriptions(self, links: Sequence[str]) -> list[str | None]:
        return self._kb.descriptions(links) if self._kb else [None] * len(links)

    def named(self, names: Sequence[str]) -> list[dict[str, float]]:
        return self._kb.named(names) if self._kb else [{} for _ in names]

    def close(self, classes: Iterable[str]) -> frozenset[str]:
        keys = frozenset(key for key in map(class_key, classes) if not is_trivial(key))
        return self._kb.close(keys) if self._kb else keys

    def has_classes(self, classes: Sequence[str]) -> list[bool]:
        stored = self._kb.has_classes(classes) if self._kb else [False] * len(classes)
        return [
            has or class_key(name) in self._classes
            for name, has in zip(classes, stored, strict=True)
        ]

    def census(self, classes: tuple[str, ...]) -> Census | None:
        counts = Counter(tuple(name in own for name in classes) for own in self._given.values())
        if self._kb:
            if (stored := self._kb.census(classes)) is None:
                return None
            for row, count in zip(stored.member.tolist(), stored.counts.tolist(), strict=True):
                counts[tuple(row)] += count
        return Census(np.array(list(counts), bool), np.array(list(counts.values()), np.int64))

    def sample(self, limit: int) -> list[str]:
        if self._kb:
            return self._kb.sample(limit)
        keys = list(self._given)
        return keys[:: -(-len(keys) // max(limit, 1))][:limit]
