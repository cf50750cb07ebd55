"""One name of an entity: how it is compared, and how distinctive it is."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from typelink import names
from typelink.names.common import common_words
from typelink.names.forms import FEMALE_TITLES, MALE_TITLES
from typelink.resolution.kinds import ORGANISATION, PERSON, PLACE, is_entity, is_pronoun, kind_of

FULL, WORD, ACRONYM, COMMON = "full_name", "one_word", "acronym", "common_name"
"""A name's style. Bare surnames, generic phrases and model numbers are common names too."""
TEAM = "maybe_team"
"""The style of a place in a document about sport, where it may stand for any of its teams."""
WEAK = "@"

_SEX = dict.fromkeys(names.fold(MALE_TITLES).split(), "male") | dict.fromkeys(
    names.fold(FEMALE_TITLES).split(), "female"
)
_is_model = re.compile(r"[a-z]{0,3}[0-9]{1,5}(?:[a-z]{1,3}[0-9]{0,3})?").fullmatch
_is_inflected = re.compile("[\u0370-\u058f\u10a0-\u10ff\uac00-\ud7af]").match
_is_unspaced = re.compile(f"[{names.UNSPACED}]").match


class Spelling(Struct, gc=False):
    key: str
    style: str
    fullness: tuple[int, bool, bool]
    """Highest for the name to show: the most words, no possessive, and not all capitals."""
    sex: str | None
    short: str | None
    """The key of a person's name without its middle names."""
    as_neighbour: str
    """The key, after `WEAK` for a place or a common name, which strangers often share."""
    is_entity: bool
    is_sport: bool
    """Whether it names a competition, a club or a ground, as "World Cup" does."""


@lru_cache(1 << 18)
def spelling(text: str, label: str | None) -> Spelling:
    """What a mention's text and type say."""
    words, title, legal_form = names.parse(text)
    kind = PERSON if title else ORGANISATION if legal_form else kind_of(label)
    if is_pronoun(text):
        words = ()
    key, capitals = "".join(words), text.isupper()
    style = _style(words, kind, capitals)
    possessive = not (legal_form or text[-2:].isalnum() or text.endswith(names.core(text)[-2:]))
    middle = kind == PERSON and len(words) > 2 and len(words[0]) > 1 and len(words[-1]) > 2
    sport = bool(words) and (len(words) > 1 or capitals) and words[-1] in common_words("sport")
    return Spelling(
        key,
        style,
        (len(words), not possessive, not capitals),
        _SEX.get(title),
        words[0] + words[-1] if middle else None,
        WEAK + key if kind == PLACE or style == COMMON else key,
        is_entity(text, label, None),
        sport,
    )


def fullest(texts: Iterable[str]) -> str:
    """Of an entity's names, the one to show; the first where they are equally full."""
    return max(texts, key=lambda text: spelling(text, None).fullness)


def stems(name: str) -> str | None:
    """Equal for a name's grammatical cases. Not in Latin script, where Daniela is not Daniel."""
    words = names.parse(name).words if _is_inflected(name) else ()
    return " ".join(word[: 3 if _is_unspaced(word) else 4] for word in words) or None


def inflected_style(first: str, second: str, style: str) -> str | None:
    """How distinctive two names are that have the same `stems`; None if they are two names."""
    words = names.parse(first).words
    if not all(map(names.same_stem, words, names.parse(second).words)):
        return None
    return style if len(words) > 1 or _is_unspaced(first) else COMMON  # Niger is not Nigeria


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
