"""An RDF graph of entities with their names, classes and mentions, in Turtle."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache

from typelink.formats.exports.nif import context_term, phrases
from typelink.formats.exports.turtle import (
    PREFIXES,
    RELATIONS,
    class_term,
    label_term,
    literal,
    relation_term,
)
from typelink.formats.graph.entities import Entity, EntityClass
from typelink.formats.graph.nodes import Placed
from typelink.kb.identifiers import is_iri
from typelink.records import Entry

SUFFIX = ".ttl"
HEADER = f"""{PREFIXES}\
@prefix dct: <http://purl.org/dc/terms/> .
@prefix gaf: <http://groundedannotationframework.org/gaf#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix rel: <{RELATIONS}> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
""".encode()
DISTINCT_IDS = True

_is_dated = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}").match


def encode_document(entry: Entry, placed: Placed) -> list[bytes]:
    """A document and its mentions as in NIF, its source, and the edges that it states."""
    text, (date, title, url) = entry.document.text, placed.source.values()
    context = context_term(placed.document, text)
    parts = [phrases(placed.document, text, placed.mentions, "gaf:denotedBy")]
    if date:
        parts.append(f"{context} dct:date {_date(date)} .\n")
    if title:
        parts.append(f"{context} dct:title {literal(title)} .\n")
    if url:
        parts.append(f"{context} nif:sourceUrl {f'<{url}>' if is_iri(url) else literal(url)} .\n")
    for subject, label, object, confidence in placed.edges:
        predicate = relation_term(label)
        score = "" if confidence is None else f' ; itsrdf:taConfidence "{confidence}"^^xsd:double'
        parts.append(
            f"\n<{subject}> {predicate} <{object}> .\n"
            f"[] a rdf:Statement ; rdf:subject <{subject}> ; rdf:predicate {predicate} ;\n"
            f"    rdf:object <{object}> ; dct:source {context}{score} .\n"
        )
    return ["".join(parts).encode()]


def _date(text: str) -> str:
    """Typed, so that queries can compare it, if it is written as ISO 8601 has it."""
    with suppress(ValueError):
        if _is_dated(text):
            moment = datetime.fromisoformat(text).isoformat()
            return f'"{text}"^^xsd:date' if len(text) == 10 else f'"{moment}"^^xsd:dateTime'
    return literal(text)


def encode_entities(entities: Iterable[Entity]) -> bytes:
    """Each entity's name, spellings, types and classes, and then the classes' names."""
    seen: set[EntityClass] = set()

    @cache
    def kinds_of(types: tuple[str, ...], classes: tuple[EntityClass, ...]) -> str:
        seen.update(classes)
        terms = (class_term(each.key, each.vocabulary) for each in classes)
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
        if entity.description:
            facts.append(f"dct:description {literal(entity.description)}")
        if facts:
            parts.append(f"\n<{entity.iri}> " + " ;\n    ".join(facts) + " .\n")
    for key, vocabulary, name in sorted(each for each in seen if each.name):
        parts.append(f"\n{class_term(key, vocabulary)} rdfs:label {literal(name or '')} .\n")
    return "".join(parts).encode()
