"""Which mentions name an entity at all, and of what broad kind."""

import re
from functools import lru_cache

from typelink.labels.lexicon import lexicon
from typelink.labels.words import without_position
from typelink.names.common import PRONOUNS
from typelink.records import Entry
from typelink.records.context import surface
from typelink.resolution.documents import link_of, type_of

PERSON, ORGANISATION, PLACE = MAIN_KINDS = "person", "organisation", "place"

_is_value_label = re.compile(
    r"(?:date ?time|date|time|timex3?|year|month|day|duration|period|set|age|money|monetary value"
    r"|price|amount|percent|percentage|ordinal|cardinal|quantit(?:y|ie)|number|num|numeric"
    r"|measure|measurement"
    r"|(?:date|time|ordinal|cardinal|money|phone) (?:range|period|number|amount))s?"
).fullmatch
_has_letter = re.compile(r"[^\W\d_]").search


def is_entity(text: str | None, label: str | None, link: str | None) -> bool:
    """Whether a mention is anything but a date, a number or a loose pronoun."""
    if label:
        return not _is_value(label) and bool(link or label != "O")
    if not text:
        return True
    if not _has_letter(text):
        return bool(link and _has_letter(link.rpartition("/")[2]))
    return bool(link) or not is_pronoun(text)


def anaphors(entry: Entry) -> set[int]:
    """The members of chains that are no names: pronouns, and phrases with no candidates."""
    members = (
        (at, entry.mentions[at])
        for chain in entry.document.coreference or ()
        for at in chain.mentions
    )
    return {
        at
        for at, each in members
        if not link_of(each)
        and (is_pronoun(surface(each, entry.document.text)) or not (each.links or type_of(each)))
    }


def is_pronoun(text: str) -> bool:
    """True of "us", but not of "US"."""
    return text.lower() in PRONOUNS and (text == "I" or not text.isupper())


@lru_cache(1 << 10)
def kind_of(label: str | None) -> str | None:
    """A label's broadest kind: a politician is a person. A vague or unknown label has none."""
    senses = lexicon().read_label(without_position(label or "")).senses()
    main = (kind for kind in MAIN_KINDS if lexicon().kinds(kind) & senses)
    return next(main, None) or min(senses & lexicon().roots, default=None)


@lru_cache(1 << 10)
def _is_value(label: str) -> bool:
    return bool(_is_value_label(" ".join(re.split("[ _-]", without_position(label).lower()))))
