"""An RDF graph of entities with their names, classes and mentions, in Turtle."""

from collections.abc import Iterable
from functools import cache

from typelink.formats.exports.choices import Choice
from typelink.formats.exports.nif import phrases
from typelink.formats.exports.turtle import PREFIXES, class_term, label_term, literal
from typelink.formats.graph.entities import Entity, EntityClass
from typelink.records import Entry

SUFFIX = ".ttl"
HEADER = f"""{PREFIXES}\
@prefix gaf: <http://groundedannotationframework.org/gaf#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
""".encode()


def encode_mentions(entry: Entry, document: str, mentions: list[tuple[Choice, str]]) -> bytes:
    """A document and its mentions as in NIF, and the way from each entity to those."""
    return phrases(document, entry.document.text, mentions, "gaf:denotedBy").encode()


def encode_entities(entities: Iterable[Entity], vocabulary: str | None) -> bytes:
    """Each entity's name, spellings, types and classes, and then the classes' names."""
    seen: set[EntityClass] = set()

    @cache
    def kinds_of(types: tuple[str, ...], classes: tuple[EntityClass, ...]) -> str:
        seen.update(classes)
        terms = (class_term(each.key, vocabulary) for each in classes)
        return ", ".join([*map(label_term, types), *terms])

    parts = []
    for entity in entities:
        facts = []
        if kinds := kinds_of(tuple(entity.types), entity.classes):
            facts.append(f"a {kinds}")
        if entity.name:
            facts.append(f"rdfs:label {literal(entity.name)}")
        if entity.spellings:
            facts.append(f"skos:altLabel {', '.join(map(literal, entity.spellings))}")
        if facts:
            parts.append(f"\n<{entity.iri}> " + " ;\n    ".join(facts) + " .\n")
    for key, name in sorted(each for each in seen if each.name):
        parts.append(f"\n{class_term(key, vocabulary)} rdfs:label {literal(name or '')} .\n")
    return "".join(parts).encode()
