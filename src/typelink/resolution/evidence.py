"""The log odds that a document's entity is one that was met before."""

import re
from functools import lru_cache
from itertools import chain
from math import log, log1p

from typelink.names.common import common_words
from typelink.resolution.kinds import MAIN_KINDS, ORGANISATION, PLACE, kind_of
from typelink.resolution.profiles import Profile
from typelink.resolution.registry import Entity
from typelink.resolution.spellings import COMMON, PLACE_MARK

Evidence = dict[str, float]

WEIGHTS: Evidence = {
    "full_name": 2.7,
    "one_word": 2.61,
    "acronym": 4.8,
    "common_name": 0.0,
    "short_form": -0.15,
    "other_kind": -3.23,
    "related_kind": -2.89,
    "context": -1.15,
    "shared_names": 3.57,
    "shared_words": 2.07,
}

MIN_LOG_ODDS = log(2)
"""A wrong merge is taken to cost twice as much as a missed one."""

_words = re.compile(r"[^\W\d_]{4,}").findall


def name_evidence(profile: Profile, key: str, entity: Entity, rivals: bool) -> Evidence:
    """What the shared name `key` and the types say. `rivals` is whether it is a short form of
    several entities' names."""
    styles = profile.keys[key], entity.keys[key]
    short = key != next(iter(profile.keys)) or key != entity.key
    evidence = {COMMON if COMMON in styles or (short and rivals) else styles[0]: 1.0}
    if short:
        evidence["short_form"] = 1
    if profile.type != entity.type and (clash := kind_clash(profile.type, entity.type)):
        evidence[clash] = 1
    return evidence


def context_evidence(profile: Profile, entity: Entity) -> Evidence:
    """What the documents say around the two. Strangers often share a place, so it counts half."""
    own, contexts = profile.context, entity.contexts
    near = set(own.neighbours).intersection(chain(*(each.neighbours for each in contexts)))
    shared_names = sum(
        0.5 if each.startswith(PLACE_MARK) else 1
        for each in near
        if (key := each.removeprefix(PLACE_MARK)) and key not in profile.keys
    )
    words = _content_words(own.passage) - _content_words(profile.name)
    others = (each.passage for each in contexts if each.passage != own.passage)  # no copies
    shared = words & frozenset().union(*map(_content_words, others))
    return {
        "context": 1,
        "shared_names": log1p(shared_names),
        "shared_words": log1p(len(shared)),
    }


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
    return frozenset(filter(str.islower, _words(passage))) - common_words("prose")
