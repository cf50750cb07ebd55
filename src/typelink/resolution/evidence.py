"""The log odds that a document's entity is one that was met before."""

import re
from functools import lru_cache
from itertools import chain
from math import log, log1p

from typelink.names.common import common_words
from typelink.resolution.kinds import MAIN_KINDS, ORGANISATION, PLACE, kind_of
from typelink.resolution.profiles import Profile
from typelink.resolution.registry import Entity
from typelink.resolution.spellings import WEAK

Evidence = dict[str, float]

WEIGHTS: Evidence = {
    "full_name": 2.79,
    "one_word": 3.18,
    "acronym": 5.22,
    "common_name": 0.0,
    "maybe_team": 0.99,
    "short_form": -0.99,
    "other_kind": -4.28,
    "related_kind": -2.77,
    "context": -1.02,
    "shared_context": 4.21,
}
"""From `python -m benchmarks.identity --fit`. `context` is for sharing none at all."""
MIN_LOG_ODDS = log(2)
"""A wrong merge is taken to cost twice as much as a missed one."""

_words = re.compile(r"[^\W\d_]{4,}").findall


def name_evidence(profile: Profile, entity: Entity, style: str, short: bool) -> Evidence:
    """What a shared name and the types say. `short` is whether either has a fuller name."""
    evidence = {style: 1.0, "short_form": 1.0} if short else {style: 1.0}
    if profile.type != entity.type and (clash := kind_clash(profile.type, entity.type)):
        evidence[clash] = 1
    return evidence


def context_evidence(profile: Profile, entity: Entity) -> Evidence:
    """How much the documents share around the two, counted in distinctive names.

    A weak neighbour is half of one. One shared word is chance, and each further one is a third.
    """
    own, contexts = profile.context, entity.contexts
    near = set(own.neighbours).intersection(chain(*(each.neighbours for each in contexts)))
    shared = sum(
        0.5 if each.startswith(WEAK) else 1
        for each in near
        if (key := each.removeprefix(WEAK)) and key not in profile.keys
    )
    words = _content_words(own.passage)
    others = [_content_words(each.passage) for each in contexts] if len(words) > 1 else []
    same = words & frozenset().union(*filter(words.__ne__, others))  # a copy is no evidence
    shared += max(len(same - _content_words(profile.name)) - 1, 0) / 3
    return {"context": 1, "shared_context": log1p(shared)}


@lru_cache(1 << 12)
def kind_clash(first: str | None, second: str | None) -> str | None:
    """Taggers often confuse organisations with places, and the lesser kinds with each other."""
    kinds = {kind_of(first), kind_of(second)}
    if len(kinds) == 1 or None in kinds:
        return None
    related = kinds == {ORGANISATION, PLACE} or kinds.isdisjoint(MAIN_KINDS)
    return "related_kind" if related else "other_kind"


@lru_cache(1 << 14)
def _content_words(passage: str) -> frozenset[str]:
    """Without names, which count as neighbours."""
    words = frozenset(filter(str.islower, _words(passage)))
    return words - common_words("prose") - common_words("things")
