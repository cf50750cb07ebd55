"""Giving each document's entities their ids, one document after another.

A decision rests only on earlier documents and is never undone, so a corpus gets the same ids
whether it is resolved at once or in parts.
"""

from math import log1p
from operator import mul

import xxhash

from typelink import names
from typelink.io.files import StrPath
from typelink.records import LOCAL_ID, NIL, REGISTRY_ID
from typelink.resolution.evidence import (
    MIN_LOG_ODDS,
    WEIGHTS,
    Evidence,
    context_evidence,
    name_evidence,
)
from typelink.resolution.kinds import kind_of
from typelink.resolution.profiles import Profile
from typelink.resolution.registry import Assignment, Entity, Registry, explained
from typelink.resolution.spellings import COMMON, TEAM, fullest, inflected_style, stems

_MAX_NAMESAKES = 8
"""The entities that one name leads to. Beyond that, the least mentioned is no longer found."""
_MAX_NAMES = 16
_MAX_CONTEXTS = 4


class Resolver:
    """Holds a registry from the first document until `close`. With no file, a temporary one."""

    def __init__(self, path: StrPath | None = None, weights: Evidence = WEIGHTS) -> None:
        self._path, self._weights = path, weights
        self._open: Registry | None = None
        self.made = 0
        """How many entities were new."""

    @property
    def registry(self) -> Registry:
        if self._open is None:
            with explained(self._path):
                self._open = Registry(self._path)
        return self._open

    def close(self, keep: bool) -> None:
        """Keep all that has been resolved, or none of it."""
        if keep or self._open is not None:
            registry, self._open = self.registry, None
            registry.close(keep)

    def assign(self, digest: str, profiles: list[Profile]) -> list[str]:
        """The ids of a document's entities. If it has come before, it is counted once."""
        registry = self.registry
        with explained(self._path):
            earlier = registry.documents[digest] or {}
            now: dict[str, Assignment] = {}
            self._count(earlier, -1)
            ids = []
            for each in profiles:
                anchor = each.anchor if each.anchor not in now else f"{each.anchor}/{len(now)}"
                before = earlier.get(anchor)
                found = before.found if before else None
                if not each.given.startswith(LOCAL_ID):
                    ids.append(each.given)
                else:
                    found = found or self._find(each) or self._new_id(each, digest + anchor)
                    ids.append(found)
                if before is None or before.id != ids[-1]:
                    self._learn(ids[-1], each)
                now[anchor] = Assignment(ids[-1], each.mentions, found)
            self._count(now, +1)
            if now or earlier:
                registry.documents[digest] = now
            registry.free_memory()
        return ids

    def matches(self, profile: Profile) -> list[tuple[Entity, Evidence]]:
        """The entities that share a name with a profile, where it is the fullest of either."""
        found = []
        for place, (key, style) in enumerate(profile.keys.items()):
            longer = [] if place else self._named(f"~{key}", profile)
            for entity in self._named(key, profile) + longer:
                if place and key != entity.key:
                    continue
                short = bool(place) or key != entity.key
                theirs = COMMON if short and len(longer) > 1 else entity.keys[key]
                own = next((weak for weak in (COMMON, TEAM) if weak in (style, theirs)), style)
                found.append((entity, name_evidence(profile, entity, own, short)))
            if not place and (shared := stems(profile.name)):
                for entity in self._named(f"*{shared}", profile):
                    if key not in entity.keys and (
                        inflected := inflected_style(profile.name, entity.name, style)
                    ):
                        found.append((entity, name_evidence(profile, entity, inflected, False)))
        return found

    def _named(self, key: str, profile: Profile) -> list[Entity]:
        """The entities under a key, less those whose title is the other sex's."""
        if not (ids := self.registry.names[key]):
            return []
        entities = filter(None, map(self.registry.entities.__getitem__, ids))
        return [e for e in entities if not (profile.sex and e.sex) or profile.sex == e.sex]

    def _find(self, profile: Profile) -> str | None:
        """Of the entities that are likely enough, the likeliest, given how often each is met."""
        ranks: dict[str, float] = {}
        matches = self.matches(profile)
        for entity, evidence in matches:
            odds = self._sum(evidence)
            if len(matches) == 1 and odds + self._weights["context"] >= MIN_LOG_ODDS:
                return entity.id  # whatever the context is
            odds += self._sum(context_evidence(profile, entity))
            if odds >= MIN_LOG_ODDS:
                ranks[entity.id] = max(odds + log1p(entity.documents), ranks.get(entity.id, 0))
        return max(ranks, key=ranks.__getitem__) if ranks else None

    def _sum(self, evidence: Evidence) -> float:
        return sum(map(mul, map(self._weights.__getitem__, evidence), evidence.values()), 0.0)

    def _new_id(self, profile: Profile, place: str) -> str:
        """An id that no other entity gets, even from a run that knows nothing of this one.

        It is made from a distinctive name alone, so that separate runs agree on it.
        """
        slug = "-".join(names.parse(profile.name).words)[:40]
        key, style = next(iter(profile.keys.items()), ("", COMMON))
        if style not in (COMMON, TEAM):
            by_name = _id(slug, f"{key} {kind_of(profile.type)}")
            if self.registry.entities[by_name] is None:
                return by_name
        return _id(slug, place)

    def _learn(self, id: str, profile: Profile) -> None:
        registry, key = self.registry, next(iter(profile.keys), "")
        if (entity := registry.entities[id]) is None:
            entity = registry.entities[id] = Entity(id, profile.name, key, {}, [])
            self.made += 1
            if shared := stems(profile.name):
                self._index(f"*{shared}", id)
        elif profile.name != entity.name and fullest([entity.name, profile.name]) != entity.name:
            if key != entity.key:
                entity.keys.pop(key, None)
            entity.name, entity.key = profile.name, key
        entity.type, entity.sex = entity.type or profile.type, entity.sex or profile.sex
        entity.contexts.append(profile.context)
        del entity.contexts[:-_MAX_CONTEXTS]
        for each, style in profile.keys.items():
            if each not in entity.keys and (len(entity.keys) < _MAX_NAMES or each == entity.key):
                entity.keys[each] = style
                self._index(each if each == entity.key else f"~{each}", id)

    def _index(self, key: str, id: str) -> None:
        if id.startswith(f"{NIL}:"):  # a correction's label has only the mentions that it is given
            return
        entities, ids = self.registry.entities, self.registry.names[key] or []
        if len(ids) == _MAX_NAMESAKES:
            ids.remove(min(ids, key=lambda each: getattr(entities[each], "documents", 0)))
        self.registry.names[key] = [*ids, id]

    def _count(self, assignments: dict[str, Assignment], sign: int) -> None:
        entities, seen = self.registry.entities, set()
        for each in assignments.values():
            entity = entities[each.id]
            assert entity is not None
            entity.mentions += sign * each.mentions
            entity.documents += sign * (each.id not in seen)
            seen.add(each.id)


def _id(slug: str, source: str) -> str:
    return f"{REGISTRY_ID}{slug}-{xxhash.xxh3_64_hexdigest(source.encode())[:12]}"
