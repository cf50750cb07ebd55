"""A tool's candidates, in the shapes in which tools give them."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct, convert
from msgspec.structs import astuple

from typelink.errors import InputError

NIL = "NIL"
MAX_CANDIDATES = 10_000

_NIL_MARKER = re.compile(
    r"""
    (?:[A-Za-z]++:(?:.*[/#:])?)? --(?:NME|OOKBE|NIL|NONE)--
    | [a-z]++:.*[/#]notInWiki/.*
    | (?:AIDA:)? <(?i:nil|none|unk|no_mapping)>
    | NIL(?:[_:-]?[0-9]+)? | \[NIL\] | \*null\* | CUI-less |
    """,
    re.VERBOSE,
).fullmatch

Score = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Name = str | int


class Candidate(Struct, gc=False):
    """A candidate as an object. Tools name its fields in many ways."""

    link: Name | None = None
    id: Name | None = None
    entity_id: Name | None = None
    kb_id: Name | None = None
    qid: str | None = None
    wikidata_id: str | None = None
    uri: str | None = None
    url: str | None = None
    entity: Name | None = None
    title: str | None = None
    name: str | None = None
    label: Name | None = None
    type: Any = None
    entity_group: str | None = None
    tag: str | None = None
    key: Name | None = None
    value: str | Score | None = None
    """A name, or beside `key` a score: that is how Polars gives the entries of a map."""

    score: Score | None = None
    confidence: Score | None = None
    probability: Score | None = None
    prob: Score | None = None
    logprob: Score | None = None
    log_prob: Score | None = None
    logit: Score | None = None
    similarity: Score | None = None
    weight: Score | None = None
    prior: Score | None = None
    count: Score | None = None
    distance: Score | None = None
    rank: Score | None = None


_FIELDS = Candidate.__struct_fields__
# In each group the first field that is given counts.
_LINKS = (*_FIELDS[: _FIELDS.index("title")], "title", "label", "name", "key", "value")
_LABELS = ("label", "type", "entity_group", "tag", "entity", "value", "name", "key", "id")
_LINK_NAMES = ("name", "title", "label", "entity")
_SCORES = _FIELDS[_FIELDS.index("score") :]

Scores = Annotated[dict[str, Score], Meta(max_length=MAX_CANDIDATES)]
Listed = list[Name | tuple[Name, Score | None] | Candidate]
Candidates = Scores | Annotated[Listed, Meta(max_length=MAX_CANDIDATES)] | str | None
"""Scored candidates; a list of names, pairs or objects; one unscored answer; or nothing."""


class Ranking(dict[str, float]):
    """Candidates that came with an order and no scores. They have 1, 1/2, 1/3 and so on."""


class Distances(dict[str, float]):
    """Candidates whose scores came in a field named `distance`, so that the lowest is best."""


def best(candidates: Candidates) -> str | None:
    """A tool's own choice: its best score, ties to the first listed."""
    if isinstance(candidates, str):
        return candidates or None
    scores = scored(candidates)
    pick = min if type(scores) is Distances else max
    return pick(scores, key=scores.__getitem__) if scores else None


def scored(candidates: Candidates) -> dict[str, float]:
    """Candidates with their scores. In a checked record, no list is left to convert."""
    if isinstance(candidates, dict):
        return candidates
    if isinstance(candidates, list):
        return from_list(convert(candidates, Listed, strict=False), links=True)[0]
    return Ranking({candidates: 1.0} if candidates else {})


def is_nil(link: str | None) -> bool:
    """Whether a link is one of the ways in which tools and corpora write "no entity"."""
    return link is None or _NIL_MARKER(link) is not None


def own_nil_id(mention: dict[str, Any]) -> str | None:
    """The id that a corpus or a linker gave to an entity that it did not link, such as NIL0007."""
    if (given := mention.get("nil_id")) is not None:
        return str(given)
    links = mention.get("links") or ()
    for link in [mention.get("link"), *([links] if isinstance(links, str) else links)]:
        if isinstance(link, str) and link.startswith("NIL") and link != NIL and is_nil(link):
            return link
    return None


def from_list(candidates: Listed, links: bool) -> tuple[dict[str, float], dict[str, str | None]]:
    """A list of links, or else of labels, as scores; and the names that it gives beside links.

    A candidate that comes again keeps its first score.
    """
    kinds = set(map(type, candidates))
    if len(kinds) > 1:
        raise InputError("the list mixes names, pairs and objects; use one kind")
    if kinds == {Candidate}:
        return _from_objects(candidates, links)
    return _from_pairs(candidates) if kinds == {tuple} else _ranking(candidates), {}


def _ranking(names: Iterable[Any]) -> Ranking:
    return Ranking({name: 1 / rank for rank, name in enumerate(dict.fromkeys(map(str, names)), 1)})


def _from_pairs(pairs: Sequence[Any]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for name, score in pairs:
        if score is not None:
            scores.setdefault(str(name), score)
    return scores or _ranking(name for name, _ in pairs)


def _from_objects(
    objects: list[Any], links: bool
) -> tuple[dict[str, float], dict[str, str | None]]:
    absent = (None,) * len(objects)
    columns = zip(_FIELDS, zip(*map(astuple, objects), strict=True), strict=True)
    given = {field: values for field, values in columns if values != absent}
    if given.keys() == {"key", "value"} and str not in map(type, given["value"]):
        return _from_pairs(list(zip(given["key"], given["value"], strict=True))), {}
    names: Sequence[Any] = _first(given, _LINKS if links else _LABELS) or absent
    if None in names:
        wanted = 'an "id" or a "title"' if links else 'a "label"'
        raise InputError(f"a candidate has no field that names it; give each {wanted}")
    beside = zip(names, _first(given, _LINK_NAMES) if links else (), strict=False)
    return _scores(names, given), {link: name for link, name in beside if name and name != link}


def _first(given: dict[str, tuple[Any, ...]], fields: tuple[str, ...]) -> Sequence[Any]:
    """For each object, the first of these fields that holds a name; empty if none is given."""
    found: Sequence[Any] = ()
    for field in filter(given.__contains__, fields):
        names = [str(each) if isinstance(each, Name) else None for each in given[field]]
        found = (
            [b if a is None else a for a, b in zip(found, names, strict=True)] if found else names
        )
        if None not in found:
            break
    return found


def _scores(names: Sequence[Any], given: dict[str, tuple[Any, ...]]) -> dict[str, float]:
    if (field := next(filter(given.__contains__, _SCORES), None)) is None:
        return _ranking(names)
    if None in (scores := given[field]):
        raise InputError(
            f"{names[scores.index(None)]!r:.80} has no {field!r}, though other candidates have; "
            "give one to each or to none"
        )
    if field == "rank":
        return _ranking(names[at] for at in sorted(range(len(names)), key=scores.__getitem__))
    found = _from_pairs(list(zip(names, scores, strict=True)))
    return Distances(found) if field == "distance" else found
