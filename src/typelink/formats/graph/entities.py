"""Each node's name, types and classes, once all its mentions are known."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from typelink.formats.graph.nodes import Sighting, is_code
from typelink.formats.graph.unlinked import name_of
from typelink.kb.identifiers import class_key, entity_key, is_trivial, title_of

if TYPE_CHECKING:
    from typelink.kb import KnowledgeBase

_BATCH = 2_000


class EntityClass(NamedTuple):
    key: str
    name: str | None


class Entity(Struct, gc=False):
    """One node."""

    iri: str
    link: str | None
    name: str | None
    spellings: list[str]
    """The texts of its mentions, other than its name."""
    types: list[str]
    """Its mentions' types, the commonest first."""
    classes: tuple[EntityClass, ...]


def describe(sightings: Counter[Sighting], kb: "KnowledgeBase | None") -> Iterator[Entity]:
    """The entities, in the order in which they were first mentioned."""
    by_node: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        by_node[sighting[0]].append(sighting)
    class_names = kb.class_names() if kb else {}

    @cache
    def with_names(keys: frozenset[str]) -> tuple[EntityClass, ...]:
        kept = sorted(key for key in keys if not is_trivial(key))
        return tuple(EntityClass(key, next(iter(class_names.get(key, ())), None)) for key in kept)

    @cache
    def closed(given: tuple[str, ...]) -> frozenset[str]:
        keys = frozenset(map(class_key, given))
        return keys | kb.close(keys) if kb else keys

    nodes = iter(by_node.values())
    while batch := list(islice(nodes, _BATCH)):
        stored = _stored([link for seen in batch if (link := seen[0][1])], kb)
        for seen in batch:
            iri, link, label, text, given, inline = seen[0]
            types, texts = [label] if label else [], [text] if text else []
            if len(seen) > 1:
                types, texts = (_commonest(seen, field, sightings) for field in (2, 3))
                given = next((each[4] for each in seen if each[4]), None)
                inline = tuple(name for each in seen for name in each[5])
            key = link and entity_key(link)
            name, classes = stored.get(link, (None, None))
            name = name or given or (key and _title(key)) or _fullest(texts)
            others = [each for each in texts if each != name]
            yield Entity(
                iri, key, name or key, others, types, with_names(classes or closed(inline))
            )


def _stored(
    links: list[str], kb: "KnowledgeBase | None"
) -> dict[str | None, tuple[str | None, frozenset[str]]]:
    if kb is None or not links:
        return {}
    facts = zip(kb.entity_names(links), kb.classes_of(links), strict=True)
    return dict(zip(links, facts, strict=True))


def _commonest(seen: list[Sighting], field: int, counts: Counter[Sighting]) -> list[str]:
    totals: dict[str, int] = {}
    for sighting in seen:
        if value := sighting[field]:
            totals[value] = totals.get(value, 0) + counts[sighting]  # type: ignore[index,arg-type]
    return sorted(totals, key=totals.__getitem__, reverse=True)


def _title(key: str) -> str | None:
    """The name that a link spells, unless it is a code."""
    title = key
    if ":" in key:
        in_yago = key.removeprefix("yago:") if key.startswith("yago:") else ""
        title = title_of(key) or in_yago or key.partition(".dbpedia.org/resource/")[2]
    return None if not title or is_code(title) else title.replace("_", " ")


def _fullest(texts: list[str]) -> str | None:
    """Of a node's texts, commonest first, the one with the most words of a name."""
    if len(texts) > 1:
        texts = [max(texts, key=lambda text: len(name_of(text, None).words))]
    return " ".join(texts[0].split()) if texts else None
