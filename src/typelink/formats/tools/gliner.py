"""GLiNER's entities. Each label has a score of its own, so a span's scores need not sum to 1."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from typelink.formats.draft import Draft, Span, as_struct, candidates
from typelink.formats.splitting import Context, JsonReplies, RawDocument
from typelink.formats.tools.entity_lists import list_field, text_and_entities
from typelink.records import Record

SUFFIXES = (".json", ".jsonl")


class _Entity(Struct, gc=False):
    start: int
    end: int
    label: str
    text: str | None = None
    score: float | None = None
    class_probs: dict[str, float] | None = None


class _End(Struct, gc=False):
    start: int
    end: int
    type: str | None = None
    text: str | None = None


class _Relation(Struct, gc=False):
    head: _End
    tail: _End
    relation: str
    score: float | None = None


def from_entities(entities: Any, text: str | None = None, relations: Any = ()) -> Record:
    """One text's entities as a record with `types`. `multi_label` repeats a span for each."""
    draft = Draft(text)
    labels: dict[Span, list[tuple[str, float | None]]] = defaultdict(list)
    for entity in as_struct(entities, list[_Entity], "a list of GLiNER's entities"):
        draft.add(entity.start, entity.end, entity.text)
        scores = labels[entity.start, entity.end]
        scores += [(entity.label, entity.score), *(entity.class_probs or {}).items()]
    for span, scores in labels.items():
        draft.add(*span, types=candidates(scores))
    for each in as_struct(relations, list[_Relation], "a list of GLiNER's relations"):
        for end in (each.head, each.tail):
            draft.add(end.start, end.end, end.text, types=end.type)
        ends = (each.head.start, each.head.end), (each.tail.start, each.tail.end)
        draft.relation(*ends, labels=candidates([(each.relation, each.score)]))
    return draft.record()


split = JsonReplies(list_field, by_id=True)


def parse(raw: RawDocument, context: Context) -> Record:
    """One saved list, with the relations that a relation model gave beside it."""
    text, entities = text_and_entities(value := raw.json(), context.text)
    return from_entities(entities, text, (isinstance(value, dict) and value.get("relations")) or ())
