"""Each node's name, types and classes, once all its mentions are known."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from typelink.formats.exports.turtle import is_code
from typelink.formats.graph.nodes import Sighting
from typelink.kb import members
from typelink.kb.identifiers import class_key, entity_key, is_trivial, title_of
from typelink.resolution.spellings import fullest

if TYPE_CHECKING:
    from typelink.kb import KnowledgeBase

_BATCH = 2_000


class EntityClass(NamedTuple):
    key: str
    vocabulary: str
    name: str | None


class Entity(Struct, gc=False):
    """One node."""

    iri: str
    id: str
    """Its `entity_id`."""
    link: str | None
    name: str | None
    spellings: list[str]
    """The texts of its mentions, other than its name."""
    types: list[str]
    """Its mentions' types, the commonest first."""
    classes: tuple[EntityClass, ...]
    description: str | None


def describe(sightings: Counter[Sighting], kb: "KnowledgeBase | None") -> Iterator[Entity]:
    """The entities, in the order in which they were first mentioned."""
    by_node: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        by_node[sighting[0]].append(sighting)
    class_names = kb.class_names() if kb else {}

    @cache
    def named(key: str) -> EntityClass:
        return EntityClass(key, _vocabulary(key, kb), next(iter(class_names.get(key, ())), None))

    @cache
    def with_names(keys: frozenset[str]) -> tuple[EntityClass, ...]:
        return tuple(named(key) for key in sorted(keys) if not is_trivial(key))

    @cache
    def closed(given: tuple[str, ...]) -> frozenset[str]:
        keys = frozenset(map(class_key, given))
        return keys | kb.close(keys) if kb else keys

    nodes = iter(by_node.values())
    while batch := list(islice(nodes, _BATCH)):
        stored = _stored([link for seen in batch if (link := seen[0][1])], kb)
        for seen in batch:
            iri, link, label, text, given, inline, about = seen[0]
            types, texts = [label] if label else [], [text] if text else []
            if len(seen) > 1:
                types, texts = (_commonest(seen, field, sightings) for field in (2, 3))
                given = next((each[4] for each in seen if each[4]), None)
                inline = tuple(name for each in seen for name in each[5])
                about = next((each[6] for each in seen if each[6]), None)
            key = link and entity_key(link)
            name, classes, description = stored.get(link, (None, None, None))
            name = (
                name
                or given
                or (key and _title(key))
                or (" ".join(fullest(texts).split()) if texts else None)
            )
            others = [each for each in texts if each != name]
            id = key or unquote(iri.rpartition("/")[2])
            kinds = with_names(classes or closed(inline))
            yield Entity(iri, id, key, name or key, others, types, kinds, description or about)


def _stored(
    links: list[str], kb: "KnowledgeBase | None"
) -> dict[str | None, tuple[str | None, frozenset[str], str | None]]:
    if kb is None or not links:
        return {}
    facts = zip(kb.entity_names(links), kb.classes_of(links), kb.descriptions(links), strict=True)
    return dict(zip(links, facts, strict=True))


def _vocabulary(key: str, kb: "KnowledgeBase | None") -> str:
    """Whose class this is: the user's own only if no other knowledge base has it too."""
    if kb is None:
        return "dbpedia"
    having = [each.vocabulary for each in members(kb) if each.has_classes([key])[0]]
    return next((each for each in having if each != "other"), "other" if having else kb.vocabulary)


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
