"""The fields of a record that typelink reads."""

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import UNSET, Meta, Struct, UnsetType

from typelink.records.candidates import MAX_CANDIDATES, Candidates, Score

MAX_MENTIONS = 1_000_000
LOCAL_ID = "local:"
"""Begins an `entity_id` that holds within one document."""
REGISTRY_ID = "new:"
"""Begins an `entity_id` that holds across documents."""

Record = dict[str, Any]
Index = Annotated[int, Meta(ge=0, le=2**53)]


class Mention(Struct, gc=False):
    start: Index
    end: Index
    text: str | None = None
    types: Candidates = None
    links: Candidates = None
    link_names: dict[str, str | None] | None = None
    link_descriptions: dict[str, str | None] | None = None
    locked: list[Literal["type", "link"]] | None = None
    classes: dict[str, list[str] | None] | None = None
    roles: Candidates = None
    type: str | UnsetType | None = UNSET
    link: str | UnsetType | None = UNSET


class Chain(Struct, gc=False):
    mentions: list[Index]
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None


class Relation(Struct, gc=False):
    subject: Index
    object: Index
    labels: Candidates


class Labeling(Struct, gc=False):
    roles: list[str | None]
    score: Score | None = None


class Frame(Struct, gc=False):
    arguments: list[Index]
    labelings: Annotated[list[Labeling], Meta(max_length=MAX_CANDIDATES)]


class Document(Struct, gc=False):
    mentions: Annotated[list[Mention], Meta(max_length=MAX_MENTIONS)] | None
    id: str | int | None = None
    text: str | None = None
    coreference: list[Chain] | None = None
    relations: list[Relation] | None = None
    frames: list[Frame] | None = None


class ScoredPair(Struct, gc=False):
    """One of the `pairs` of an explained mention."""

    type: str | None
    link: str | None
    score: float


class Entry(NamedTuple):
    """A checked record and where it came from."""

    record: Record
    document: Document
    mentions: list[Mention]
    place: str
