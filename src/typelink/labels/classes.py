"""Classes by their names: what each is called, and which senses it falls under."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from typelink.kb.identifiers import class_key
from typelink.labels import words
from typelink.labels.lexicon import Senses, is_kind, lexicon

if TYPE_CHECKING:
    from typelink.kb.base import KnowledgeBase

_LOCAL_NAME = re.compile(r"(?:.*[/#:])?(?:Wikicat|Yago(?=[A-Z]))?(.+?)(?:1[0-9]{8})?", re.DOTALL)
MAX_CACHED = 200_000


def named(sense: str) -> str:
    """The sense that only a class of that very name has, and none under it."""
    return sense if sense.startswith("=") else "=" + sense


class Classes:
    """The classes of a knowledge base, and any others that records bring."""

    def __init__(self, kb: "KnowledgeBase | None") -> None:
        self.kb = kb
        self._senses: dict[str, Senses] = {}
        self._of: dict[str, frozenset[str]] = {}
        self._sets: dict[frozenset[str], frozenset[str]] = {}
        self._closed: dict[frozenset[str], frozenset[str]] = {}

    @cached_property
    def listed(self) -> Mapping[str, Sequence[str]]:
        """Every class with its stored names, if the knowledge base can list them all."""
        return self.kb.class_names() if self.kb and self.kb.sample(1) else {}

    def name(self, key: str) -> str:
        """What to call a class in front of people."""
        if names := self.listed.get(key):
            return names[0]
        return _local_name(key) if "://" in key else lexicon().items.get(key, key)

    def words(self, key: str) -> str:
        """Its name as plain words: "soccer club" for SoccerClub."""
        return " ".join(words.split(self.name(key)))

    def names(self, keys: Iterable[str]) -> dict[str, str]:
        """The names of those classes that are not known by their keys."""
        return {key: name for key in keys if (name := self.name(key)) != key}

    def close(self, classes: Iterable[str]) -> frozenset[str]:
        """Classes in any spelling, as keys and with their ancestors."""
        if (found := self._closed.get(given := frozenset(classes))) is None:
            if len(self._closed) > MAX_CACHED:
                self._closed.clear()
            keys = frozenset(map(class_key, given))
            found = self._closed[given] = self.kb.close(keys) | keys if self.kb and keys else keys
        return found

    def of(self, link: str, inline: Iterable[str] | None) -> frozenset[str]:
        """All of an entity's classes: the knowledge base's, or else its record's."""
        return self.of_all([link])[0] or self.close(inline or ())

    def of_all(self, links: Sequence[str]) -> list[frozenset[str]]:
        """The classes that the knowledge base gives each link."""
        if not self.kb:
            return [frozenset()] * len(links)
        if len(self._of) > MAX_CACHED:
            self._of.clear()
            self._sets.clear()
        if new := list(set(links).difference(self._of)):
            for link, classes in zip(new, self.kb.classes_of(new), strict=True):
                self._of[link] = self._sets.setdefault(classes, classes)
        return list(map(self._of.__getitem__, links))

    def senses(self, key: str) -> Senses:
        """All that a class's names imply.

        The taxonomy overrules the lexicon: a Star that is a Person is no celestial body.
        """
        if (found := self._senses.get(key)) is None:
            own, implied = self._read(key, loosely=True)
            if (roots := implied & lexicon().roots) and roots.isdisjoint(own):
                above = [self._read(up)[1] & lexicon().roots for up in self.close([key]) - {key}]
                if any(above) and all(map(roots.isdisjoint, above)):
                    own = implied = self._read(key)[0]
                elif not any(above) and not any(map(is_kind, own)):
                    own, implied = self._read(key)  # nothing bears out the sense of a mere head
            if len(self._senses) > MAX_CACHED:
                self._senses.clear()
            found = self._senses[key] = implied.union(map(named, own))
        return found

    def says_something(self, key: str) -> bool:
        """Whether having this class, and not another, tells what an entity is."""
        if lexicon().is_vague(self.name(key)):
            return False
        return key in self.listed or any(map(is_kind, self.senses(key)))

    def under(self, senses: Collection[str]) -> list[str]:
        """The listed classes with one of these senses."""
        keys = {key for sense in senses for key in self._index.get(sense, ())}
        return sorted(key for key in keys if not self.senses(key).isdisjoint(senses))

    def _read(self, key: str, loosely: bool = False) -> tuple[Senses, Senses]:
        """The senses of a class's names as wholes, and all that its preferred name implies."""
        first, *others = self.listed.get(key) or [_local_name(key)]
        reading = lexicon().read_class(first, loosely)
        others += [key] * (key in lexicon().items)
        own = reading.phrases[0].union(*(lexicon().read_class(n).phrases[0] for n in others))
        return own, own | reading.senses()

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = defaultdict(list)
        for key in self.listed:
            if not key.startswith("Wikicat"):  # YAGO has half a million, all under WordNet's
                own, implied = self._read(key, loosely=True)
                for sense in (*implied, *map(named, own)):
                    index[sense].append(key)
        return index


def _local_name(key: str) -> str:
    match = _LOCAL_NAME.fullmatch(key) if " " not in key else None
    return unquote(match[1]) if match else key
