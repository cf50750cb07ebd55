"""GLiNER's entities. Each label has a score of its own, so a span's scores need not sum to 1."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from typelink.formats.draft import Draft, Span, as_struct, candidates
from typelink.formats.options import FormatOptions
from typelink.formats.splitting import RawDocument
from typelink.formats.tools.entity_lists import split_lists, text_and_entities
from typelink.io.files import StrPath
from typelink.records import Record

SUFFIXES = (".json", ".jsonl")


class _Entity(Struct, gc=False):
    start: int
    end: int
    label: str
    text: str | None = None
    score: float | None = None
    class_probs: dict[str, float] | None = None


def from_entities(entities: Any, text: str | None = None) -> Record:
    """One text's entities as a record with `types`. `multi_label` repeats a span for each."""
    draft = Draft(text)
    labels: dict[Span, list[tuple[str, float | None]]] = defaultdict(list)
    for entity in as_struct(entities, list[_Entity], "a list of GLiNER's entities"):
        draft.add(entity.start, entity.end, entity.text)
        scores = labels[entity.start, entity.end]
        scores += [(entity.label, entity.score), *(entity.class_probs or {}).items()]
    for span, scores in labels.items():
        draft.add(*span, types=candidates(scores))
    return draft.record()


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """The saved lists in a file."""
    return split_lists(path)


def parse(
    raw: RawDocument, text: str | None, options: FormatOptions, counts: Counter[str]
) -> Record:
    """One saved list."""
    text, entities = text_and_entities(raw, text)
    return from_entities(entities, text)
