"""Matching a label to classes, and weighing it against an entity's classes."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from typelink.kb.identifiers import class_key
from typelink.labels.classes import Classes, named
from typelink.labels.lexicon import Reading, Senses, is_kind, lexicon

# Log likelihood ratios of a label, by what is known of the entity.
AGREES = 3.0
"""It has the class."""
BROADER = 2.25
"""It is known only by a near ancestor, as a senator may be known only as a politician."""
RELATED = 1.25
"""The label's own class is missing, and it has another kind of the next broader one."""
AKIN = -1.5
"""Its class shares a near ancestor with the label's, as a town does with "city"."""
CLASHES = -2.25
"""Its classes are other ones."""
UNRELATED = -3.0
"""They are not even of the same broad kind, as a film is not of a river's."""

_MAIN_KINDS = ("person", "place", "organisation")

MAX_COMPARED, MAX_CACHED = 2000, 20_000


class Fit(NamedTuple):
    weight: float
    """The log likelihood ratio."""
    key: str | None = None
    """The entity's class that decided it."""


class Match:
    """What a label says of an entity's classes."""

    def __init__(
        self,
        classes: Classes,
        senses: Senses,
        keys: Sequence[str] = (),
        *,
        narrower: Senses = frozenset(),
        broader: Senses = frozenset(),
        sure: bool = True,
    ) -> None:
        self.narrower = narrower
        """The label's own kinds, where no class has them."""
        self._classes, self.senses, self._broader = classes, senses, broader
        self._keys = frozenset(keys)
        self._own = [key for key in keys if not classes.senses(key).isdisjoint(map(named, senses))]
        self._fits: dict[frozenset[str], Fit] = {}
        self.sure = sure
        """Whether the ontology surely has such a class, so that an entity without it clashes."""

    @cached_property
    def keys(self) -> list[str]:
        """The matched classes that lie under no other, those of that very name first."""
        some = sorted(self._keys, key=lambda key: (len(key), key))[:MAX_COMPARED]
        above = {key: self._classes.close([key]) for key in (*self._own, *some)}
        own = set(self._own)
        return [
            key
            for key, ups in above.items()
            if all(key in above.get(up, ()) for up in ups & (own if key in own else self._keys))
        ]

    @property
    def closest(self) -> list[str]:
        """The classes of that very name, or else all the matched ones."""
        return [key for key in self.keys if key in self._own] or self.keys

    def weigh(self, entity: frozenset[str]) -> Fit:
        """The evidence for an entity with these classes, which are closed over the taxonomy."""
        if (found := self._fits.get(entity)) is None:
            if len(self._fits) > MAX_CACHED:
                self._fits.clear()
            found = self._fits[entity] = self._weigh(entity)
        return found

    def agrees(self, entity: frozenset[str]) -> str | None:
        """The entity's class that the label names, if it has one."""
        weight, key = self.weigh(entity)
        return key if weight >= AGREES else None

    def _weigh(self, entity: frozenset[str]) -> Fit:
        classes = self._classes
        if agreed := [
            key
            for key in entity
            if key in self._keys or not classes.senses(key).isdisjoint(self.senses)
        ]:
            widest = min(agreed, key=lambda key: (len(classes.close([key])), key))
            return Fit(RELATED if self._has_other_kind(entity) else AGREES, widest)
        if not self.sure:
            return Fit(0.0)
        near = self._broader - lexicon().roots
        akin = [key for key in entity if not classes.senses(key).isdisjoint(near)]
        wider = [key for key in entity if not classes.senses(key).isdisjoint(self._named_broader)]
        others = entity - self._ancestors - classes.close(wider)
        if others := frozenset(filter(self._tells_against, others)):
            return Fit(AKIN if akin else self._distance(entity), self._narrowest(others))
        return Fit(BROADER, self._narrowest(frozenset(akin))) if akin else Fit(0.0)

    def _tells_against(self, key: str) -> bool:
        """Where no class is named for a kind of organisation, those may be classed by their trade.
        A firm under Footwear or Soft Drinks is still a company."""
        classes, (person, place, body) = self._classes, map(lexicon().kinds, _MAIN_KINDS)
        by_trade = classes.listed and not self._own and body & (self.senses | self._broader)
        if by_trade and classes.senses(key).isdisjoint(person | place | body):
            return False
        return classes.says_something(key)

    def _distance(self, entity: frozenset[str]) -> float:
        """The weight of classes that are not near the label's."""
        roots = lexicon().roots & (self.senses | self._broader)
        shared = any(roots & self._classes.senses(key) for key in entity)
        return CLASHES if shared or not roots or self._ancestors & entity else UNRELATED

    def _has_other_kind(self, entity: frozenset[str]) -> bool:
        """As a Swimmer has for "golfer", where that could match no more than Athlete."""
        if not self.narrower:
            return False
        kinds = frozenset().union(*map(self._classes.senses, entity)) - self.narrower
        return any(level & self.senses for level in lexicon().above(kinds))

    @cached_property
    def _named_broader(self) -> Senses:
        return frozenset(map(named, self._broader))

    @cached_property
    def _ancestors(self) -> frozenset[str]:
        return self._classes.close(self.closest)

    def _narrowest(self, keys: frozenset[str]) -> str:
        return min(keys, key=lambda key: (-len(self._classes.close([key])), key))


class Matcher:
    """Finds each label's classes. Labels that come to the same senses share a match."""

    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self._matches: dict[tuple[Senses, Senses, Senses, bool], Match] = {}

    def by_words(self, label: str, reading: Reading) -> Match | None:
        """The narrowest of a label's senses that some class has. A label may be a class's key."""
        if not reading.phrases:
            return None
        key = class_key(label)
        if key in self.classes.listed and self.classes.senses(key).isdisjoint(reading.senses()):
            return self.by_keys([key])
        levels = [*reading.phrases, *reading.broader]
        # A mere head is too little to go on: a "phishing campaign" is no "election campaign".
        wanted = [
            frozenset(each if at == 0 or is_kind(each) else named(each) for each in level)
            for at, level in enumerate(levels)
        ]
        for at, senses in enumerate(wanted):
            broader = frozenset(filter(is_kind, frozenset().union(*levels[at + 1 :])))
            if self.classes.listed:
                narrower = frozenset(filter(is_kind, frozenset().union(*levels[:at])))
                if match := self._listed(senses, narrower, broader, len(reading.phrases) > 1):
                    return match
            elif any(map(is_kind, senses)):
                return Match(self.classes, senses.union(*wanted[:at]), broader=broader)
        # Only a record's own classes can still have one of the label's phrases.
        phrases = frozenset().union(*wanted[: len(reading.phrases)])
        return Match(self.classes, phrases, sure=False)

    def by_keys(self, keys: Sequence[str]) -> Match | None:
        """A match with just these classes or, where none are listed, any of the same name."""
        broader = frozenset(each for key in keys for each in self.classes.senses(key))
        own = frozenset(each for each in broader if named(each) in broader)
        kinds = frozenset(filter(is_kind, broader - own))
        names = frozenset(named(each) for each in own if each != named(each) and not is_kind(each))
        senses = frozenset() if self.classes.listed else names
        return Match(self.classes, senses, keys, broader=kinds) if keys else None

    def _listed(
        self, senses: Senses, narrower: Senses, broader: Senses, phrase: bool
    ) -> Match | None:
        if (found := self._matches.get(key := (senses, narrower, broader, phrase))) is None:
            if not (keys := self.classes.under(senses)):
                return None
            # One word that only ends some names, as "board" does, may mean something else there.
            sure = phrase or any(
                is_kind(each) or self.classes.under([named(each)]) for each in senses
            )
            found = Match(self.classes, senses, keys, narrower=narrower, broader=broader, sure=sure)
            self._matches[key] = found
        return found
