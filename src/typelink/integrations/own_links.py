"""The links that a spaCy pipeline has set itself, beside a linker's further candidates."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from typelink.errors import InputError
from typelink.records import Candidates, Ranking, Record, scored

if TYPE_CHECKING:
    from typelink.kb.base import KnowledgeBase

_OWN_SHARE = 2 / 3
"""Of the probability, what the pipeline's own link gets before a linker's are added."""
_ROUNDING = 0.01


def is_single(value: Any) -> bool:
    """Whether an extension holds one link or none, rather than a linker's candidates."""
    return value is None or _is_id(value)


def read_links(value: Any, extension: str) -> Candidates:
    """An extension's value: an id, ids in order, or ids with scores, as scispaCy has them."""
    if is_single(value):
        return None if value in (None, "") else str(value)
    if _is_pair(value):
        value = [value]
    listed = list(value.items()) if isinstance(value, Mapping) else value
    if isinstance(listed, list | tuple):
        if all(map(_is_id, listed)):
            return [str(link) for link in listed]
        if all(map(_is_pair, listed)):
            return scored([(str(link), float(score)) for link, score in listed])
    raise InputError(
        f"the extension {extension!r} holds {value!r:.80}; link_extension must name one that "
        "holds an id, a list of ids, or a list of (id, score) pairs"
    )


def ranked(links: Candidates, kind: str | None) -> list[str]:
    """Links, best first. `kind` is the reviser's `link_scores`."""
    scores = scored(links)
    if kind == "rank" or isinstance(scores, Ranking):
        return list(scores)
    return sorted(scores, key=scores.__getitem__, reverse=kind != "distance")


def favour(chosen: list[tuple[Record, str]], kb: "KnowledgeBase | None", kind: str | None) -> None:
    """Put the pipeline's own link first among each mention's, in its own spelling.

    Probabilities are mixed with it. Of any other scores, only the order is kept.
    """
    from typelink.kb.identifiers import entity_key

    names = list({name for m, own in chosen if "links" in m for name in (own, *scored(m["links"]))})
    found = kb.find(names).keys if kb and names else map(entity_key, names)
    keys = dict(zip(names, found, strict=True))
    for mention, own in chosen:
        scores, links = scored(mention.get("links")), {own: _OWN_SHARE}
        for name in ranked(mention.get("links"), kind):
            spelling = own if keys[name] == keys[own] else name
            links[spelling] = links.get(spelling, 0.0) + scores[name] * (1 - _OWN_SHARE)
            for field in ("classes", "link_names", "link_descriptions"):
                if name in mention.get(field, ()):
                    mention[field] = mention[field] | {spelling: mention[field][name]}
        probabilities = (
            kind in (None, "probability")
            and min(scores.values(), default=0) >= 0
            and sum(scores.values()) <= 1 + _ROUNDING
        )
        mention["links"] = own if len(links) == 1 else links if probabilities else list(links)


def _is_id(value: Any) -> bool:
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def _is_pair(value: Any) -> bool:
    """Two whole numbers are two ids."""
    return (
        isinstance(value, list | tuple)
        and len(value) == 2
        and _is_id(value[0])
        and isinstance(value[1], Real)
        and not all(isinstance(each, Integral) for each in value)
    )
