"""The JSON Schema of a record, before and after revision."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from typelink.records import Document, Mention

DIALECT = "https://json-schema.org/draft/2020-12/schema"


class Pair(Struct):
    """A pair that was considered."""

    type: str | None
    link: str | None
    score: float


class Factor(Struct):
    """One source of evidence. Its effect is in log odds, against the tools' pair."""

    source: Literal[
        "tagger", "linker", "classes", "name", "document", "text", "layers", "judge", "correction"
    ]
    effect: float
    text: str
    mention: int | UnsetType = UNSET


class Side(Struct):
    """A pair, and the entity's classes that speak for and against its type."""

    type: str | None
    link: str | None
    agreed: list[str]
    clashed: list[str]


class Explanation(Struct):
    """Why the pair was chosen."""

    reason: str
    chosen: Side
    tools: Side
    factors: list[Factor] | UnsetType = UNSET


class RevisedMention(Mention, kw_only=True):
    """A mention with all the fields that it came with, and the choice."""

    type: str | None
    link: str | None
    link_status: Literal["linked", "nil", "no-candidates"]
    confidence: Annotated[float, Meta(ge=0, le=1)]
    changed: list[Literal["type", "link"]]
    entity_id: str | int
    link_source: Literal["document", "coreference", "names", "correction"] | UnsetType = UNSET
    flags: list[Literal["doubtful", "incoherent"]] | UnsetType = UNSET
    explanation: Explanation | UnsetType = UNSET
    pairs: list[Pair] | UnsetType = UNSET


class RevisedDocument(Document):
    """A document with all the fields that it came with, and its mentions revised."""

    mentions: list[RevisedMention]  # type: ignore[assignment]


_MEANINGS = {
    "mentions": "They may overlap, and come in any order.",
    "start": "In code points, unless UTF-16 offsets are asked for.",
    "end": "Exclusive.",
    "text": "Where both are given, a mention's text is checked against its document's.",
    "types": "The tagger's candidates: scores by label, a ranking, or one answer.",
    "links": "The linker's candidates: scores by entity, a ranking, or one answer.",
    "link_names": "The names of links that spell none, such as QIDs.",
    "link_descriptions": "Short descriptions of links, where the knowledge base has none.",
    "locked": "What must not change.",
    "classes": "The classes of links that the knowledge base does not know.",
    "roles": "Scores by semantic role.",
    "coreference": "Chains of mentions, by their index.",
    "type": "The chosen label. A request should not have it.",
    "link": "The chosen entity, or null for none. A request should not have it.",
    "link_status": "`nil` means that the candidates were rejected, or the linker said NIL.",
    "confidence": "With the default method, the probability that the pair is right.",
    "changed": "What differs from the tools' own best.",
    "entity_id": "The link, or else an id that an unlinked entity's mentions share.",
    "link_source": "Only where the link is none of the mention's own candidates.",
    "flags": "Only with --flag-below or --flag-only.",
    "explanation": "Only when asked to explain.",
    "pairs": "Only when asked to explain: every pair considered, best first.",
}


def definitions(location: str) -> dict[str, Any]:
    """The schema of each type by its name, for a document that keeps them at `location`."""
    _, found = msgspec.json.schema_components(
        [Document, RevisedDocument], ref_template=location + "/{name}"
    )
    for name in ("Document", "Mention", "RevisedDocument", "RevisedMention"):
        for field, schema in found[name]["properties"].items():
            if field in _MEANINGS:
                schema.setdefault("description", _MEANINGS[field])
    return found


def record_schema() -> dict[str, Any]:
    """A record as it goes in. `$defs/RevisedDocument` describes it as it comes out."""
    return {"$schema": DIALECT, "$ref": "#/$defs/Document", "$defs": definitions("#/$defs")}
