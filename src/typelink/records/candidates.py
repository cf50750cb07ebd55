"""A tool's candidates, in the shapes in which tools give them."""

import re
import sys
from operator import attrgetter
from typing import Annotated, Any

from msgspec import Meta, Struct, convert

from typelink.errors import InputError

NIL = "NIL"
MAX_CANDIDATES = 10_000

_NIL_MARKER = re.compile(
    r"""
    (?:[A-Za-z]+:(?:.*[/#:])?)? --(?:NME|OOKBE|NIL|NONE)--
    | [a-z]+:.*[/#]notInWiki/.*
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


# In each group the first field that is given counts.
_IDENTIFIERS = ("link", "id", "entity_id", "kb_id", "qid", "wikidata_id", "uri", "url", "entity")
_LINKS = attrgetter(*_IDENTIFIERS, "title", "label", "name", "key", "value")
_LABELS = attrgetter("label", "type", "entity_group", "tag", "entity", "value", "name", "key", "id")
_SCORES = Candidate.__struct_fields__[Candidate.__struct_fields__.index("score") :]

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
        return from_list(convert(candidates, Listed, strict=False), links=True)
    return Ranking({candidates: 1.0} if candidates else {})


def is_nil(link: str | None) -> bool:
    """Whether a link is one of the ways in which tools and corpora write "no entity"."""
    return link is None or _NIL_MARKER(link) is not None


def from_list(candidates: Listed, links: bool) -> dict[str, float]:
    """A list of links, or else of labels, as scores. A name that comes again keeps its first."""
    kinds = set(map(type, candidates))
    if len(kinds) > 1:
        raise InputError("the list mixes names, pairs and objects; use one kind")
    if kinds == {Candidate}:
        return _from_objects(candidates, links)  # type: ignore[arg-type]
    return _from_pairs(candidates) if kinds == {tuple} else _ranking(candidates)


def link_names(candidates: Listed) -> dict[str, str | None]:
    """The names that candidate objects give beside their identifiers."""
    names: dict[str, str | None] = {}
    for each in candidates:
        if not isinstance(each, Candidate):
            break
        link = _first(_LINKS(each))
        for name in (each.name, each.title, each.label, each.entity):
            if isinstance(name, str) and name and name != link:
                names.setdefault(link, name)
    return names


def _ranking(names: list[Any]) -> Ranking:
    return Ranking({name: 1 / rank for rank, name in enumerate(dict.fromkeys(map(str, names)), 1)})


def _from_pairs(pairs: list[Any]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for name, score in pairs:
        if score is not None:
            scores.setdefault(str(name), score)
    return scores or _ranking([name for name, _ in pairs])


def _from_objects(objects: list[Candidate], links: bool) -> dict[str, float]:
    if all(each.key is not None and isinstance(each.value, float) for each in objects):
        return _from_pairs([(each.key, each.value) for each in objects])
    names = [_first((_LINKS if links else _LABELS)(each), links) for each in objects]
    for field in _SCORES:
        scores = list(map(attrgetter(field), objects))
        if (missing := scores.count(None)) == len(scores):
            continue
        if missing:
            raise InputError(
                f"{names[scores.index(None)]!r:.80} has no {field!r}, though other candidates "
                "have; give one to each or to none"
            )
        if field == "rank":
            return _ranking([names[at] for at in sorted(range(len(names)), key=scores.__getitem__)])
        found = _from_pairs(list(zip(names, scores, strict=True)))
        return Distances(found) if field == "distance" else found
    return _ranking(names)


def _first(values: tuple[Any, ...], links: bool = True) -> str:
    for value in values:
        if isinstance(value, str | int):
            return str(value)
    wanted = 'an "id" or a "title"' if links else 'a "label"'
    raise InputError(f"a candidate has no field that names it; give each {wanted}")
