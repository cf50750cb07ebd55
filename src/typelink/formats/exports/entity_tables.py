"""The graph as CSV tables, for databases such as DuckDB."""

from collections.abc import Iterable

from typelink.formats.graph.entities import Entity
from typelink.formats.graph.nodes import Placed
from typelink.io.spreadsheet import Id, encode_rows
from typelink.records import Entry

_COLUMNS = {
    "entities.csv": "id name type link classes class_names entity_id description",
    "mentions.csv": "entity document start end text type confidence",
    "relations.csv": "subject label object confidence document",
    "documents.csv": "id date title url",
}
FILES = {name: encode_rows([columns.split()]) for name, columns in _COLUMNS.items()}
DISTINCT_IDS = True


def encode_document(entry: Entry, placed: Placed) -> list[bytes]:
    """A document's rows in each file."""
    document = Id(entry.document.id)
    mentions = (
        (node, document, each.start, each.end, each.text, each.type, each.confidence)
        for each, node in placed.mentions
    )
    edges = ((*edge, document) for edge in placed.edges)
    return [b"", *map(encode_rows, (mentions, edges, [(document, *placed.source.values())]))]


def encode_entities(entities: Iterable[Entity]) -> bytes:
    """A row for each entity."""
    return encode_rows(
        (
            entity.iri,
            Id(entity.name or ""),
            entity.types[0] if entity.types else None,
            Id(entity.link or ""),
            "|".join(each.key for each in entity.classes),
            "|".join((each.name or each.key).replace("|", "/") for each in entity.classes),
            Id(entity.id),
            entity.description,
        )
        for entity in entities
    )
