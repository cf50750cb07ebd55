"""A linker that needs no server: a name's entities, as the knowledge base lists them."""

import re
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from itertools import islice, pairwise

from typelink import names
from typelink.kb import Sources, members, open_kb
from typelink.kb.name_table import Match, is_plain_title, pooled, shares
from typelink.kb.near import SAME_WORDS
from typelink.kb.spellings import capitals, tidy
from typelink.kb.store import StoredKB
from typelink.records import Record

Links = str | dict[str, float]

_OTHER_SPELLING = 0.2
"""What the weights of other spellings count for, beside those of the name as it is written."""
_ENOUGH_LINKS = 60
"""Few counts say little, so what a name's highest lacks of this goes to its famous entities."""
_ENCYCLOPEDIC = 100_000
"""A smaller name table is no guide to how well an entity is known."""
_CATALOGUE = 1000
"""In a smaller one, every trigram is rare, so similarities say little."""
_NEAREST = 5
_LATER_KB = 0.05
"""The share of the candidates from knowledge bases that are not the preferred one."""
_WITH_POSSESSIVE = 0.75
"""The share of "Kellogg's", where the span "Kellogg" is followed by "'s"."""
_LONGEST_ACRONYM = 4
_HYPHENATED = 40
_FRAGMENTS = frozenset(["the", "of", "and", "for", "in", "on", "at", "to", "from"])
_OTHER_AND = {" and ": " & ", " & ": " and "}
_AND = re.compile("|".join(_OTHER_AND)).sub
_WORD_BEFORE = re.compile(r"(?:[^\W_]+[-‐‑])+\Z").search
_WORD_AFTER = re.compile(r"(?:[-‐‑][^\W_]+)+").match
_AFFIX = re.compile(
    r"(?i:anti|pro|non|ex|pre|post|mid|then|all|pan).|.(?:[a-z]+ed|[a-z]{4,}ing|born|bound|made"
    r"|built|held|run|style|like|era|area|wide|only|friendly)"
).fullmatch
"""What English joins to a whole name, as in "anti-Soviet" and "London-based"."""


class NameLinker:
    """Looks each mention up among the names and titles of a knowledge base, or of several.

    A name that is not there as it is written gets the entities of the closest names, whose scores
    sum to less than 1 as the match gets looser. A title alone gives one unscored answer.

    With `nearest`, a catalogue also offers its five most similar names, as "Ronald Reagan" is to
    "Reagan". Most of those are wrong, so it suits only a method that can reject a link.
    """

    def __init__(self, kb: Sources, *, limit: int = 10, nearest: bool = False) -> None:
        self._kb, self._limit = open_kb(kb), limit
        self._stored = [each for each in members(self._kb) if isinstance(each, StoredKB)]
        small = [kb for kb in self._stored if _CATALOGUE <= kb.summary.names < _ENCYCLOPEDIC]
        self._catalogue = small[0] if nearest and small and len(self._stored) == 1 else None
        self._links = lru_cache(1 << 16)(self._look_up)

    def link(self, documents: Sequence[Record]) -> None:
        """Set `links` on each mention whose name is known."""
        spans = [
            (mention, *_surroundings(document, mention))
            for document in documents
            for mention in document["mentions"]
        ]
        titles = {} if self._stored else self._titles([mention["text"] for mention, *_ in spans])
        for mention, before, after in spans:
            if _is_fragment(name := mention["text"]) or self._is_piece(before, name, after):
                continue
            owner = after[:2] in ("'s", "’s") and not after[2:3].isalnum()
            if links := self._links(name, owner) if self._stored else titles.get(name):
                mention["links"] = copy(links)

    def _is_piece(self, before: str, name: str, after: str) -> bool:
        """Whether a span is only a part of a hyphenated word, as "Wi" is of "Wi-Fi"."""
        front = before.endswith(tuple("-‐‑")) and _WORD_BEFORE(before)
        joined = [match[0] if match else "" for match in (front, _WORD_AFTER(after))]
        if not any(joined):
            return False
        return name.islower() or not all(map(_AFFIX, filter(None, joined)))

    def _look_up(self, name: str, possessive: bool) -> Links:
        name = tidy([name])
        found = self._matches(name, same_words=True)
        if not found and (other := _AND(lambda word: _OTHER_AND[word[0]], name)) != name:
            found = self._matches(other, same_words=True)
        # "Laura Davis" is no misprint of "Laura Davies", since both of its words are names.
        if not found and not all(self._kb.named(name.split())):
            found = self._matches(name, same_words=False)
        whole = self._with_possessive(name) if possessive else {}
        links: dict[str, float] = {}
        for kb, matches in reversed(found):
            links = _mixed(_scored(kb, matches, name), links, 1 - _LATER_KB)
        if whole:
            links = _mixed(whole, links, _WITH_POSSESSIVE)
        elif len(links) == 1 and all(each.is_title and each.fit == 1 for each in found[0][1]):
            return next(iter(links))
        if self._catalogue:
            links = _as_similarities(links, self._catalogue.nearest(name, _NEAREST))
        return {link: float(f"{score:.4g}") for link, score in islice(links.items(), self._limit)}

    def _matches(self, name: str, same_words: bool) -> list[tuple[StoredKB, list[Match[str]]]]:
        """Those of each knowledge base that has any."""
        found = [(kb, _offered(kb.matches(name, same_words), name)) for kb in self._stored]
        least = SAME_WORDS if same_words else 0
        return [(kb, own) for kb, own in found if own and own[0].fit >= least]

    def _with_possessive(self, name: str) -> dict[str, float]:
        """The entities whose name has the possessive. Wikipedia also links "Britain's" to the
        country, so an entity that has the name without it too must have it in its own name."""
        whole = self._kb.named([f"{name}'s"])[0]
        labels = zip(whole, self._kb.entity_names(list(whole)), strict=True)
        called = {key: tidy([label or key]) for key, label in labels}
        plain = self._kb.named([name])[0]
        return {
            key: share
            for key, share in whole.items()
            if called[key].startswith(f"{name}'s") or (key not in plain and len(whole) == 1)
        }

    def _titles(self, written: list[str]) -> dict[str, str]:
        """The names that an endpoint has as titles of entities with classes, with the entities."""
        forms = {name: [" ".join(name.split()), names.core(name)] for name in written}
        asked = list({form: None for own in forms.values() for form in own if is_plain_title(form)})
        found = self._kb.find(asked)
        titles = {form: key for form, key, known in zip(asked, *found[:2], strict=True) if known}
        return {n: key for n, own in forms.items() for key in map(titles.get, own[::-1]) if key}


def _is_fragment(name: str) -> bool:
    """Whether a span is only a word such as "of" or "The", which a tagger cut from a name."""
    return not name.isupper() and name.lower() in _FRAGMENTS


def _surroundings(document: Record, mention: Record) -> tuple[str, str]:
    if not (text := document.get("text")) or "start" not in mention:
        return "", ""
    start, end = mention["start"], mention["end"]
    return text[max(start - _HYPHENATED, 0) : start], text[end : end + _HYPHENATED]


def _offered(matches: list[Match[str]], name: str) -> list[Match[str]]:
    """The matches that are worth offering. "US" is not "Us", but a headline's "PARIS" is Paris."""
    if matches and matches[0].fit < 1:
        matches = [each for each in matches if not _is_compound(name, each.name)]
    written = [each for each in matches if each.name == name]
    if written and all(each.is_title for each in written):
        return written
    if name.isupper() and len(capitals(name)) > _LONGEST_ACRONYM:
        return matches
    cased = [each for each in matches if capitals(each.name)[:2] == capitals(name)[:2]]
    return cased if cased and cased[0].fit == matches[0].fit else matches


def _is_compound(name: str, stored: str) -> bool:
    """Whether a name's words join those of another with no capital to show it. "ExxonMobil" is
    Exxon Mobil, but "Frankreich" is not Frank Reich."""
    pairs = pairwise(stored.split())
    joined = {first + second.lower() for first, second in pairs if second.istitle()}
    return not joined.isdisjoint(name.split())


def _scored(kb: StoredKB, matches: list[Match[str]], name: str) -> dict[str, float]:
    """The entities of some matches, whose scores sum to the closest match's fit at most."""
    best = matches[0].fit
    trusts = [each.fit**4 * (1 if each.name == name else _OTHER_SPELLING) for each in matches]
    weights = pooled(
        {entity: weight * trust / max(trusts) for entity, weight in each.weights.items()}
        for each, trust in zip(matches, trusts, strict=True)
    )
    if len(weights) > 1 and kb.summary.names >= _ENCYCLOPEDIC and sum(weights.values()) > 1:
        fame = [max(count - 1, 0) for count in kb.link_counts(list(weights))]
        scale = max(_ENOUGH_LINKS - max(weights.values()), 0) / (sum(fame) + len(fame))
        weights = {e: w + scale * own for (e, w), own in zip(weights.items(), fame, strict=True)}
    return {entity: best * share for entity, share in shares(weights).items()}


def _as_similarities(links: dict[str, float], nearest: dict[str, float]) -> dict[str, float]:
    """Both lists, best first. The best link is as similar as its match is close."""
    scale = sum(links.values()) / max(links.values(), default=1)
    both = nearest | {e: max(scale * score, nearest.get(e, 0)) for e, score in links.items()}
    return dict(sorted(both.items(), key=lambda pair: (-pair[1], -links.get(pair[0], 0))))


def _mixed(first: dict[str, float], second: dict[str, float], share: float) -> dict[str, float]:
    """The first list, with the rest of its share given to the second if that has anything."""
    parts = (first, share if second else 1), (second, (1 - share) * sum(first.values()))
    return shares(pooled({e: part * score for e, score in own.items()} for own, part in parts))
