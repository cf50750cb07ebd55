"""entity-fishing's replies, as the server sends them or as spacyfishing keeps them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span, as_struct, candidates
from typelink.formats.locate import locate
from typelink.formats.splitting import Context, JsonReplies, RawDocument
from typelink.io.offsets import Utf16
from typelink.records import NIL, Record

SUFFIXES = (".json", ".jsonl")

_SERVICES = ("disambiguation_text_service", "disambiguation_terms_service")
_WIKI_MARKUP = re.compile(r"\[\[(?:[^\[\]|]*\|)?|\]\]|'{2,}")


class _Definition(Struct, gc=False):
    definition: str = ""


class _Entity(Struct, gc=False):
    name: str = field(name="rawName")
    start: int = field(name="offsetStart")
    end: int = field(name="offsetEnd")
    item: str | None = field(name="wikidataId", default=None)
    title: str | None = field(name="preferredTerm", default=None)
    type: str | None = None
    confidence_score: float | None = None
    nerd_selection_score: float | None = None  # the older name
    definitions: tuple[_Definition, ...] = ()  # only in a full reply

    @property
    def score(self) -> float | None:
        return self.nerd_selection_score if self.confidence_score is None else self.confidence_score


class _Reply(Struct, rename="camel"):
    text: str | None = None
    short_text: str | None = None
    entities: list[_Entity] | None = None


split = JsonReplies(lambda value: True)


def parse(raw: RawDocument, context: Context) -> Record:
    """One saved reply. With `nbest`, a span's entries are its candidates."""
    value = raw.json()
    known = {"entities", "software", "runtime", _SERVICES[0]}
    if not isinstance(value, dict) or not value.keys() & known:
        raise InputError(f"this is not an entity-fishing reply: {value!r:.100}")
    wrapped = _SERVICES[0] in value
    parts = [value.get(service) or {} for service in _SERVICES] if wrapped else [value]
    replies = as_struct(parts, list[_Reply], "an entity-fishing reply")
    text = replies[0].text or replies[0].short_text if context.text is None else context.text
    groups = defaultdict(list)
    for reply in replies:
        for entity in reply.entities or ():
            groups[entity.start, entity.end].append(entity)
    given = sorted(groups)
    spans: Iterable[Span]
    if wrapped:  # spacyfishing sends the indices of spaCy's tokens as offsets
        spans = locate(text or "", [(groups[span][0].name, span[0]) for span in given])
    else:
        point = Utf16(text or "").to_points
        spans = [(point(start), point(end)) for start, end in given]
    draft = Draft(text)
    for entities, span in zip(map(groups.__getitem__, given), spans, strict=True):
        draft.add(
            *span,
            entities[0].name,
            types=next((each.type for each in entities if each.type), None),
            links=candidates((each.item, each.score) for each in entities if each.item) or NIL,
            link_names={each.item: each.title for each in entities if each.item and each.title},
            link_descriptions={
                each.item: _WIKI_MARKUP.sub("", each.definitions[0].definition)
                for each in entities
                if each.item and each.definitions
            },
        )
    return draft.record()
