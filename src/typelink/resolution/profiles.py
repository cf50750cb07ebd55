"""What one document says of each of its unlinked entities."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress, pairwise
from typing import TYPE_CHECKING, NamedTuple

import xxhash
from msgspec import UNSET, Struct

from typelink.records import Entry, Mention
from typelink.resolution.documents import link_of, type_of
from typelink.resolution.kinds import PERSON, PLACE, anaphors, kind_of
from typelink.resolution.spellings import COMMON, TEAM, spelling

if TYPE_CHECKING:
    from typelink.kb import KnowledgeBase

_NEIGHBOURS = 4
"""The mentions on each side that count as context."""
_PASSAGE = 60
"""The characters on each side that do."""
_BESIDE = len(" of ")
"""The most characters between a player and their country."""
_USUAL_SENSE = 0.75
"""A name is common if the knowledge base gives none of its entities this share of it."""
_MAX_TEXT = 300
_MAX_REMEMBERED = 1 << 20


class Context(Struct, array_like=True, gc=False):
    """What stands around an entity's first mention in a document."""

    passage: str
    """The mention's description, and the text around it."""
    neighbours: list[str]


class Profile(Struct, gc=False):
    given: str
    """Its `entity_id` in the document."""
    anchor: str
    """Its first mention's span."""
    mentions: int
    name: str
    type: str | None
    sex: str | None
    keys: dict[str, str]
    """Its names' keys, the fullest first, each with its style."""
    context: Context


class Profiled(NamedTuple):
    digest: str
    """The same whenever the document comes again, however it was revised."""
    profiles: list[Profile]
    members: list[list[int]]
    """Each profile's mentions."""


class Profiler:
    """Reads documents whose mentions all have an `entity_id`."""

    def __init__(self, kb: "KnowledgeBase | None") -> None:
        self._kb = kb
        self._is_shared: dict[str, bool] = {}

    def __call__(self, entries: Iterable[Entry]) -> list[Profiled]:
        documents = list(map(_profile, entries))
        if self._kb is not None:
            known = self._is_shared
            known = self._is_shared = known if len(known) < _MAX_REMEMBERED else {}
            profiles = [each for document in documents for each in document.profiles]
            asked = list({each.name for each in profiles if each.name not in known})
            known.update(zip(asked, map(_has_namesakes, self._kb.named(asked)), strict=True))
            for each in compress(profiles, [known[each.name] for each in profiles]):
                each.keys = dict.fromkeys(each.keys, COMMON)
        return documents


def _has_namesakes(shares: dict[str, float]) -> bool:
    return len(shares) > 1 and max(shares.values()) < _USUAL_SENSE * sum(shares.values())


def _maybe_teams(views: list[Mention], labels: list[str | None], order: list[int]) -> set[int]:
    """The places of a document about sport, but not a player's country, as in "Ann Roe (Peru)"."""
    return {at for at in order if kind_of(labels[at]) == PLACE} - {
        at
        for before, at in pairwise(order)
        if kind_of(labels[before]) == PERSON and views[at].start - views[before].end <= _BESIDE
    }


def _profile(entry: Entry) -> Profiled:
    text, views, fields = entry.document.text, entry.mentions, entry.record["mentions"] or ()
    texts = [(m.text or "" if text is None else text[m.start : m.end])[:_MAX_TEXT] for m in views]
    labels = [type_of(each) if each.type is UNSET else each.type for each in views]
    spelled, starts = list(map(spelling, texts, labels)), [each.start for each in views]
    content = text or "\0".join(sorted(map("{} {}".format, starts, texts)))
    digest = xxhash.xxh3_128_hexdigest(f"{entry.document.id}\0{content}".encode(errors="replace"))

    nameless = anaphors(entry) if entry.document.coreference else ()
    order = sorted(range(len(views)), key=starts.__getitem__)
    order = [at for at in order if spelled[at].is_entity and at not in nameless]
    neighbours = [spelled[at].as_neighbour for at in order]
    groups: dict[str, list[int]] = defaultdict(list)
    contexts = []
    for place, at in enumerate(order):
        if (each := views[at]).link is None or link_of(each) is None:
            if not (group := groups[str(fields[at]["entity_id"])]):
                passage = text[max(each.start - _PASSAGE, 0) : each.end + _PASSAGE] if text else ""
                if description := fields[at].get("description"):
                    passage = f"{description}\n{passage}"
                near = neighbours[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
                contexts.append((f"{each.start}-{each.end}", Context(passage[:_MAX_TEXT], near)))
            group.append(at)

    profiles, about_sport = [], any(each.is_sport for each in spelled)
    teams = _maybe_teams(views, labels, order) if about_sport else set()
    for (given, group), (anchor, context) in zip(groups.items(), contexts, strict=True):
        label = labels[group[0]]
        if len(group) > 1:
            offered = list(filter(None, map(labels.__getitem__, group)))
            label = max(dict.fromkeys(offered), key=offered.count, default=None)
            group.sort(key=lambda at: spelled[at].fullness, reverse=True)
        keys: dict[str, str] = {}
        sex = None
        for name in map(spelled.__getitem__, group):
            if name.key and name.key not in keys:
                keys[name.key] = keys[name.short or name.key] = name.style
            sex = sex or name.sex
        if not teams.isdisjoint(group):
            keys = {key: COMMON if style == COMMON else TEAM for key, style in keys.items()}
        profiles.append(
            Profile(given, anchor, len(group), texts[group[0]], label, sex, keys, context)
        )
    for at in nameless:
        groups.get(str(fields[at]["entity_id"]), []).append(at)
    return Profiled(digest, profiles, list(groups.values()))
