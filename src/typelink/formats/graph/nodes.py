"""The nodes and edges of one document."""

import re
from collections import Counter
from typing import NamedTuple

from typelink.formats.exports.choices import Choice, distinct_spans, final_choices
from typelink.formats.exports.turtle import document_iri
from typelink.formats.graph.iris import Iris
from typelink.records import Entry, best, is_nil, scored
from typelink.resolution.kinds import anaphors, is_entity

_SOURCE_FIELDS = ("date", "title", "url")
_is_no_relation = re.compile(r"(?i:no[ _-]?relation|none)|N/?A|O").fullmatch

Sighting = tuple[str, str | None, str | None, str | None, str | None, tuple[str, ...], str | None]
"""What one mention tells of a node: the node's IRI and link, the mention's type and text, and the
name, classes and description that the tools gave. A plain tuple, as one for each is pickled."""


class Edge(NamedTuple):
    subject: str
    label: str
    object: str
    confidence: float | None


class Placed(NamedTuple):
    """A document's part of the graph."""

    document: str
    """The document's IRI."""
    source: dict[str, str | None]
    """Its date, title and address."""
    mentions: list[tuple[Choice, str]]
    """Each mention of an entity, with its node's IRI."""
    edges: list[Edge]
    sightings: list[Sighting]


def place(
    entry: Entry, unlinked: dict[int, str], iris: Iris, base: str, counts: Counter[str]
) -> Placed:
    """A document's part of the graph, given the nodes of its unlinked mentions."""
    chosen, nameless = final_choices(entry), anaphors(entry)
    links = {
        n: each.link
        for n, each in enumerate(chosen)
        if each.link and is_entity(each.text, each.type, each.link)
    }
    known = iris.of(set(links.values()))
    nodes = unlinked | {n: known[link][1] for n, link in links.items()}
    for chain in entry.document.coreference or ():
        if named := [n for n in chain.mentions if n in nodes and n not in nameless]:
            node = nodes[min(named, key=lambda n: n not in links)]
            nodes.update((n, node) for n in chain.mentions if n in nameless)
    counts["not entities"] += len(chosen) - len(nodes)

    source = {name: _text(entry.record.get(name)) for name in _SOURCE_FIELDS}
    edges = _edges(entry, nodes, counts)
    placed = Placed(document_iri(entry.document.id, base), source, [], edges, [])
    written = distinct_spans(chosen, sorted(nodes), counts)
    placed.mentions.extend((chosen[n], nodes[n]) for n in written)
    ends = {end for edge in edges for end in (edge.subject, edge.object)}
    for n in sorted({*written, *(n for n in nodes if nodes[n] in ends)} - nameless):
        choice, view, link = chosen[n], entry.mentions[n], links.get(n)
        classes: tuple[str, ...] = ()
        key, name, about = None, None, _text(choice.fields.get("description"))
        if link:
            key, name = known[link][0], view.link_names and view.link_names.get(link)
            classes = tuple(view.classes.get(link) or ()) if view.classes else ()
            about = (view.link_descriptions and view.link_descriptions.get(link)) or about
        placed.sightings.append(
            (nodes[n], key, choice.type, choice.text, name or None, classes, about)
        )
    return placed


def _edges(entry: Entry, nodes: dict[int, str], counts: Counter[str]) -> list[Edge]:
    """Each relation under its revised label, else its best. A repeat counts once."""
    edges: dict[tuple[str, str, str], float | None] = {}
    for each, fields in zip(
        entry.document.relations or (), entry.record.get("relations") or (), strict=True
    ):
        label = _text(fields.get("label", best(each.labels)))
        if label is None or is_nil(label) or _is_no_relation(label):
            continue
        if each.subject not in nodes or each.object not in nodes:
            counts["no edge"] += 1
            continue
        scores = scored(each.labels)
        score = (
            None
            if type(scores) is not dict or not all(0 <= s <= 1 for s in scores.values())
            else scores.get(label)
        )
        edge = nodes[each.subject], label, nodes[each.object]
        edges[edge] = max(score, edges.get(edge), key=lambda value: value or 0)
    return [Edge(*edge, score) for edge, score in edges.items()]


def _text(value: object) -> str | None:
    return None if value is None or isinstance(value, dict | list) else str(value).strip() or None
