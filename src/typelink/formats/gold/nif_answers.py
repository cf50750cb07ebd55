"""A NIF phrase's link, type and classes, as GERBIL, OKE, NERD and INCEpTION state them."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from typelink.formats.exports.turtle import ITS, LABELS, type_class
from typelink.kb.identifiers import NAMESPACES, entity_key, is_trivial, title_of
from typelink.records import NIL, is_nil

TYPE = NAMESPACES["rdf"] + "type"
_SAME_AS = NAMESPACES["owl"] + "sameAs"
_NAME = NAMESPACES["rdfs"] + "label"
_NERD = "//nerd.eurecom.fr/"

_is_emerging = re.compile(r"(?i:notInWiki|unknown_entity|/NotInLexico)|/NIL/").search
_is_known = re.compile(
    r"https?://[^/]*\b(dbpedia|wikidata|wikipedia|yago-knowledge|schema)\.org/"
).match

Node = dict[str, list[str]]
"""The values of each property."""


class NifAnswer(NamedTuple):
    link: str | None
    score: str | None
    label: str | None
    classes: list[str]
    name: str | None
    local: str | None
    """The file's own IRI for an entity that no knowledge base has."""


class NifAnswers:
    """Reads the answers in one file, whose nodes may describe the entities too."""

    def __init__(self, nodes: dict[str, Node], contexts: Iterable[str]) -> None:
        self._nodes = nodes
        folders = {_namespace(iri.partition("#")[0]) for iri in contexts}
        entities = {iri for node in nodes.values() for iri in node.get(ITS + "taIdentRef", ())}
        # As in OKE: the file mints an IRI for each entity, and ties the known ones to DBpedia.
        self._minted = {
            _namespace(iri)
            for iri in entities
            if iri in nodes and not _is_known(iri)
            if _namespace(iri) in folders or any(map(_is_known, nodes[iri].get(_SAME_AS, ())))
        }

    def of(self, unit: Node) -> NifAnswer:
        """The answer on a phrase, or on one of its annotation units."""
        aliases = unit.get(ITS + "taIdentRef", [])
        described = [self._nodes[iri] for iri in aliases if iri in self._nodes]
        link = self._link(aliases + _values(described, _SAME_AS))
        linked = link not in (None, NIL)
        stated = unit.get(ITS + "taClassRef", [])
        of_entity = [iri for iri in _values(described, TYPE) if not is_trivial(iri)]
        label = _own_label(stated, linked)
        if label is not None and (len(stated) == 1 or any(map(_is_label, stated))):
            stated = []  # classes that restate the label are no evidence about the entity
        if (
            label is None
            and of_entity
            and (label := _entity_label(of_entity))
            and len(of_entity) == 1
        ):
            of_entity = []
        classes = {iri for iri in stated + of_entity if _NERD not in iri and not _is_label(iri)}
        names = _values(described, _NAME) if linked else []
        local = [iri for iri in aliases if link == NIL and _namespace(iri) in self._minted]
        return NifAnswer(
            link,
            next(iter(unit.get(ITS + "taConfidence", ())), None),
            label,
            sorted(classes) if linked else [],
            names[0] if names and title_of(entity_key(link or "")) is None else None,
            next(iter(local), None),
        )

    def _link(self, aliases: list[str]) -> str | None:
        """One name for an entity. Several values of taIdentRef are aliases, never rivals."""
        real = [iri for iri in aliases if not self._is_nil(iri)]
        if len(real) == 1:
            return real[0]
        return min(
            real,
            key=lambda iri: (not _is_known(iri), "//dbpedia." not in iri, iri),
            default=NIL if aliases else None,
        )

    def _is_nil(self, iri: str) -> bool:
        if (marker := is_nil(iri)) or _is_known(iri):
            return marker
        local = _local_name(iri)
        return (
            bool(_is_emerging(iri) or (local and is_nil(local))) or _namespace(iri) in self._minted
        )


def _values(nodes: list[Node], name: str) -> list[str]:
    return [value for node in nodes for value in node.get(name, ())]


def _local_name(iri: str) -> str:
    return re.split("[/#:]", iri)[-1]


def _namespace(iri: str) -> str:
    return iri.removesuffix(_local_name(iri))


def _is_label(iri: str) -> bool:
    """typelink writes a label as a `urn:`, and so do INCEpTION's users."""
    return iri.startswith("urn:")


def _is_coarse(iri: str) -> bool:
    return bool(type_class(name := _local_name(iri))) or name.lower() == "misc"


def _own_label(classes: list[str], linked: bool) -> str | None:
    """The tagger's label among a phrase's classes. A linker's classes for its entity are none."""
    for iri in classes:
        if _is_label(iri):
            return unquote(iri.removeprefix(LABELS) if iri.startswith(LABELS) else _local_name(iri))
    for iri in classes:
        if _NERD in iri and _is_coarse(iri):
            return _local_name(iri)
    if len(classes) == 1 and (_is_coarse(classes[0]) or not linked or not _is_known(classes[0])):
        return unquote(_local_name(classes[0]))
    return None


def _entity_label(classes: list[str]) -> str | None:
    """The type that an entity's own node states: its only class, or its coarse one."""
    coarse = list(filter(_is_coarse, classes))
    agreed = len({type_class(_local_name(iri)) for iri in coarse}) == 1
    return _own_label(classes, linked=False) or (_local_name(coarse[0]) if agreed else None)
