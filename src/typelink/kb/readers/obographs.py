"""Ontologies in OBO Graphs JSON, read as the triples that the format abbreviates."""

import re
from collections.abc import Iterator

import msgspec

from typelink.kb import terms
from typelink.kb.facts import Facts
from typelink.kb.readers.streams import Stream
from typelink.kb.readers.triples import Collector, Term, Text, Triple

is_obographs = re.compile(rb'(?s)\s*\{.*?"graphs"\s*:\s*\[').match

_PREDICATES = {"is_a": terms.SUBCLASS[0], "type": terms.TYPE}


class _Value(msgspec.Struct):
    val: str = ""
    pred: str = ""


class _Meta(msgspec.Struct, rename="camel"):
    definition: _Value | None = None
    comments: tuple[str, ...] = ()
    synonyms: tuple[_Value, ...] = ()
    basic_property_values: tuple[_Value, ...] = ()
    deprecated: bool = False


class _Node(msgspec.Struct):
    id: str
    lbl: str | None = None
    type: str | None = None
    meta: _Meta | None = None


class _Edge(msgspec.Struct):
    sub: str
    pred: str
    obj: str


class _Graph(msgspec.Struct):
    nodes: tuple[_Node, ...] = ()
    edges: tuple[_Edge, ...] = ()


class _Document(msgspec.Struct):
    graphs: list[_Graph]


def read(stream: Stream, wanted: set[str], facts: Facts) -> None:
    """Take the wanted kinds of fact from each graph."""
    try:
        document = msgspec.json.decode(stream.data.read(), type=_Document)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise stream.error(None, f"cut short, or not valid OBO Graphs JSON: {error}") from error
    collector = Collector(wanted, facts)
    for graph in document.graphs:
        collector.take(
            Triple(Term(node.id), Term(predicate), value)
            for node in graph.nodes
            if node.type != "PROPERTY"
            for predicate, value in _statements(node)
        )
        collector.take(
            Triple(Term(edge.sub), Term(_PREDICATES.get(edge.pred, edge.pred)), Term(edge.obj))
            for edge in graph.edges
        )
    collector.finish()


def _statements(node: _Node) -> Iterator[tuple[str, Term]]:
    meta = node.meta or _Meta()
    if node.type != "INDIVIDUAL":
        yield terms.TYPE, Term(terms.OWL_CLASS)
    if node.lbl:
        yield terms.LABEL[1], Text(node.lbl)
    if meta.definition:
        yield terms.DEFINITION[0], Text(meta.definition.val)
    if meta.deprecated:
        yield terms.DEPRECATED, Text("true")
    yield from ((terms.COMMENT[0], Text(comment)) for comment in meta.comments)
    yield from ((terms.OBO_IN_OWL + each.pred, Text(each.val)) for each in meta.synonyms)
    yield from ((each.pred, Text(each.val)) for each in meta.basic_property_values)
