"""The graph as two CSV tables, of entities and of mentions, for databases such as DuckDB."""

from collections.abc import Iterable

from typelink.formats.exports.choices import Choice
from typelink.formats.graph.entities import Entity
from typelink.io.spreadsheet import encode_rows
from typelink.records import Entry

FILES = {
    "mentions.csv": encode_rows(
        [["entity", "document", "start", "end", "text", "type", "confidence"]]
    ),
    "entities.csv": encode_rows([["id", "name", "type", "link", "classes", "class_names"]]),
}


def encode_mentions(entry: Entry, document: str, mentions: list[tuple[Choice, str]]) -> bytes:
    """A row for each mention."""
    return encode_rows(
        (node, entry.document.id, each.start, each.end, each.text, each.type, each.confidence)
        for each, node in mentions
    )


def encode_entities(entities: Iterable[Entity], vocabulary: str | None) -> bytes:
    """A row for each entity."""
    return encode_rows(
        (
            entity.iri,
            entity.name,
            entity.types[0] if entity.types else None,
            entity.link,
            "|".join(each.key for each in entity.classes),
            "|".join((each.name or each.key).replace("|", "/") for each in entity.classes),
        )
        for entity in entities
    )
