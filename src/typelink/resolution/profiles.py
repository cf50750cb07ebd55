"""What one document says of each of its unlinked entities."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import compress
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import xxhash
from msgspec import Struct

from typelink import names
from typelink.names.common import common_words
from typelink.names.forms import FEMALE_TITLES, MALE_TITLES
from typelink.records import Entry
from typelink.resolution.documents import link_of, type_of
from typelink.resolution.kinds import (
    ORGANISATION,
    PERSON,
    PLACE,
    anaphors,
    is_entity,
    is_pronoun,
    kind_of,
)

if TYPE_CHECKING:
    from typelink.kb import KnowledgeBase

FULL, WORD, ACRONYM, COMMON = "full_name", "one_word", "acronym", "common_name"
"""How distinctive a name is. Bare surnames, generic phrases and model numbers are common."""

_NEIGHBOURS = 4
"""The mentions on each side that count as context."""
_PASSAGE = 60
"""The characters on each side that do."""
_USUAL_SENSE = 0.75
"""A name is common too if the knowledge base gives no one entity this share of it."""
_MAX_TEXT = 300
_SEX = dict.fromkeys(names.fold(MALE_TITLES).split(), "male") | dict.fromkeys(
    names.fold(FEMALE_TITLES).split(), "female"
)
_is_model = re.compile(r"[a-z]{0,3}[0-9]{1,5}(?:[a-z]{1,3}[0-9]{0,3})?").fullmatch
_is_unspaced = re.compile(f"[{names.UNSPACED}]").match


class Spelling(NamedTuple):
    """One name of an entity."""

    key: str
    style: str
    fullness: tuple[int, bool, bool]
    """Highest for the name to show: the most words, no possessive, and not all capitals."""
    sex: str | None
    short: str | None
    """A person's name without its middle names."""


class Context(Struct, array_like=True, gc=False):
    """What stands around an entity's first mention in a document."""

    passage: str
    names: list[str]
    places: list[str]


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


def profile_all(entries: Iterable[Entry], kb: "KnowledgeBase | None") -> list[Profiled]:
    """The unlinked entities of documents whose mentions all have an `entity_id`."""
    documents = list(map(_profile, entries))
    if kb is not None:
        profiles = [each for document in documents for each in document.profiles]
        asked = list({each.name for each in profiles})
        shared = set(compress(asked, map(_has_namesakes, kb.named(asked))))
        for each in profiles:
            if each.name in shared:
                each.keys = dict.fromkeys(each.keys, COMMON)
    return documents


def _has_namesakes(shares: dict[str, float]) -> bool:
    return len(shares) > 1 and max(shares.values()) < _USUAL_SENSE * sum(shares.values())


def fullest(texts: Iterable[str]) -> str:
    """Of an entity's names, the one to show; the first where they are equally full."""
    return " ".join(max(texts, key=lambda text: spelling(text, None).fullness).split())


@lru_cache(1 << 17)
def spelling(text: str, label: str | None) -> Spelling:
    """How a mention with this text and type is compared."""
    words, title, legal_form = names.parse(text)
    kind = PERSON if title else ORGANISATION if legal_form else kind_of(label)
    if is_pronoun(text):
        words = ()
    possessive = not legal_form and not text.endswith(names.core(text)[-2:])
    middle = kind == PERSON and len(words) > 2 and len(words[0]) > 1 and len(words[-1]) > 2
    return Spelling(
        "".join(words),
        _style(words, kind, text.isupper()),
        (len(words), not possessive, not text.isupper()),
        _SEX.get(title),
        words[0] + words[-1] if middle else None,
    )


def _style(words: tuple[str, ...], kind: str | None, capitals: bool) -> str:
    things, people = common_words("things"), common_words("people")
    telling = [word for word in words if word not in things]
    if len(words) == 1 and _is_unspaced(words[0]):  # a given name and a surname have no space
        short = len(words[0]) < 3 and kind != PLACE
        return COMMON if short or words[0] in people else WORD
    if kind == PERSON:
        spelled = [word for word in telling if len(word) > 1]
        return FULL if len(spelled) > 1 and not people.issuperset(spelled) else COMMON
    if not telling or (kind is None and people.issuperset(telling)):
        return COMMON
    if _is_model(code := "".join(telling)) and (kind != ORGANISATION or len(code) > 3):  # not G20
        return COMMON
    return FULL if len(words) > 1 else ACRONYM if capitals and len(words[0]) < 5 else WORD


def _profile(entry: Entry) -> Profiled:
    text, views, fields = entry.document.text, entry.mentions, entry.record["mentions"] or ()
    texts = [each.text or "" if text is None else text[each.start : each.end] for each in views]
    starts = list(map(attrgetter("start"), views))
    content = (
        f"{entry.document.id}\0{sorted(zip(starts, texts, strict=True)) if text is None else text}"
    )
    profiled = Profiled(xxhash.xxh3_128_hexdigest(content.encode(errors="surrogatepass")), [], [])

    keys: list[str] = []
    kinds: list[str | None] = []
    groups: dict[str, list[tuple[int, Spelling, str | None]]] = {}
    places: dict[str, int] = {}
    nameless = anaphors(entry)
    for at in sorted(range(len(views)), key=starts.__getitem__):
        label, link = type_of(views[at]), link_of(views[at])
        if at not in nameless and is_entity(texts[at], label, link):
            name = spelling(texts[at][:_MAX_TEXT], label)
            if link is None:
                given = str(fields[at]["entity_id"])
                groups.setdefault(given, []).append((at, name, label))
                places.setdefault(given, len(keys))
            keys.append(name.key)
            kinds.append(kind_of(label))

    members = {given: [each[0] for each in group] for given, group in groups.items()}
    for at in nameless:
        members.get(str(fields[at]["entity_id"]), []).append(at)

    for given, group in groups.items():
        first, place = views[group[0][0]], places[given]
        own: dict[str, str] = {}
        sex, description = None, ""
        labels = [each[2] for each in group if each[2]]
        if len(group) > 1:
            group.sort(key=lambda each: each[1].fullness, reverse=True)
        for at, name, _ in group:
            own.setdefault(name.key, name.style)
            if name.short:
                own.setdefault(name.short, name.style)
            sex, description = sex or name.sex, description or fields[at].get("description") or ""
        own.pop("", None)
        passage = (text or "")[max(first.start - _PASSAGE, 0) : first.end + _PASSAGE]
        context = Context(f"{description}\n{passage}"[-2 * _MAX_TEXT :], [], [])
        for near in range(max(place - _NEIGHBOURS, 0), min(place + _NEIGHBOURS + 1, len(keys))):
            if (key := keys[near]) and key not in own:
                (context.places if kinds[near] == PLACE else context.names).append(key)
        label = max(dict.fromkeys(labels), key=labels.count) if labels else None
        shown = texts[group[0][0]][:_MAX_TEXT]
        profiled.members.append(members[given])
        profiled.profiles.append(
            Profile(
                given, f"{first.start}-{first.end}", len(group), shown, label, sex, own, context
            )
        )
    return profiled
