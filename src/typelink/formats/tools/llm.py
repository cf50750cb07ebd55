"""A language model's entities and relations, which have names but no offsets to be trusted."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache, partial
from itertools import chain, islice, pairwise
from typing import Any

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span, as_struct, candidates, checked_name
from typelink.formats.locate import WORD, WordIndex
from typelink.formats.options import FormatOptions
from typelink.formats.places import MissingTextError
from typelink.formats.splitting import Context, JsonReplies, RawDocument, decode_text, is_json
from typelink.formats.summary import UNREAD
from typelink.formats.tools.llm_delimited import rows_in
from typelink.formats.tools.llm_items import ListedEntity
from typelink.formats.tools.llm_reply import Listing, is_document, is_item
from typelink.formats.tools.loose_json import values_in
from typelink.io.files import StrPath, display_name
from typelink.names import fold
from typelink.records import NIL, Candidates, Record, scored

SUFFIXES = (".json", ".jsonl", ".txt", ".md")

_TEXT_FIELDS = ("text", "input", "input_text", "document", "sentence", "passage", "page_content")
_ID_FIELDS = ("id", "docId", "doc_id", "document_id", "custom_id")
_SOURCE_FIELDS = ("date", "title", "url")
_CANDIDATES: Any = Candidates


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """The replies in a file. A file with an entity on each line is one reply."""
    documents = JsonReplies(is_document)(path, options)
    first = list(islice(documents, 1))
    if first and first[0].line and is_item(first[0].json()):
        data = b"".join(each.data for each in chain(first, documents))
        return iter([RawDocument(display_name(path), data, len(data))])
    return chain(first, documents)


def parse(raw: RawDocument, context: Context) -> Record:
    """One reply, with a mention wherever the text has one of its names."""
    document, reply = _apart(_decoded(raw))
    text, counts = document.get("text") if context.text is None else context.text, context.counts
    if text is None:
        raise MissingTextError(
            'names have no offsets; save the document\'s "text" beside the reply, or give --text'
        )
    index = WordIndex(text)
    find = cache(index.find)
    listing = Listing(reply, lambda name: bool(find(name)))
    names = {entity.name for entity in listing.entities}
    if len(names) > 1 and all(name == name.upper() for name in names):  # as GraphRAG writes them
        find = cache(partial(index.find, cased=False))

    listed = [_unaligned(each, text, find) for each in listing.entities]

    draft = Draft(text, document.get("id") if raw.id is None else None)
    spans: dict[str, set[Span]] = defaultdict(set)
    for entities, places in _placed(listed, text, find):
        fields = _fields(entities)
        for number, span in enumerate(places):
            draft.add(*span, **(deepcopy(fields) if number else fields))
        if listing.relations:
            for key in {key for entity in entities for key in (entity.name, *entity.keys)}:
                spans[fold(key)].update(places)
    for relation in listing.relations:
        subjects, objects = (spans[fold(end.name)] for end in (relation.subject, relation.object))
        if ends := _nearest(subjects, objects):
            draft.relation(*ends, labels=relation.labels, description=relation.description)
        counts["unplaced relations"] += not ends
    unplaced = list(dict.fromkeys(e.name for e in listed if not (e.span or find(e.name))))
    counts["unplaced"] += len(unplaced)
    counts.update(UNREAD + field for field in sorted(listing.unread))
    sources = {field: document.get(field) for field in _SOURCE_FIELDS}
    return draft.record(**sources, unplaced=unplaced or None)


def _apart(value: Any) -> tuple[Record, Any]:
    """What a value says of its document, and the rest, which is the reply."""
    match value:
        case {"lc": 1, "kwargs": {"nodes": _} as graph}:
            return _apart(graph)
        case {"nodes": _, "source": dict(source)}:  # LangChain's GraphDocument
            source = source.get("kwargs", source)
            own = {"id": source.get("id"), "metadata": source.get("metadata")}
            value = value | own | {"text": source.get("page_content"), "source": None}
    if not isinstance(value, dict) or is_item(value):
        return {}, value
    text = next((key for key in _TEXT_FIELDS if isinstance(value.get(key), str)), None)
    rest = {key: each for key, each in value.items() if key not in (text, *_ID_FIELDS)}
    document = {"text": value.get(text), "id": value.get("id") or value.get("document_id")}
    if text or is_document(value):  # in a bare reply, "date" can be a type
        metadata = rest.pop("metadata", None)
        for fields in (metadata, value) if isinstance(metadata, dict) else (value,):
            document |= {k: fields[k] for k in _SOURCE_FIELDS if isinstance(fields.get(k), str)}
        rest = {k: each for k, each in rest.items() if k not in document or isinstance(each, list)}
    if text and not rest:
        raise InputError(f'the document has no reply beside its {text!r}; add it as "entities"')
    return document | ({} if text else {"id": None}), rest


def _unaligned(entity: ListedEntity, text: str, find: Callable[[str], list[Span]]) -> ListedEntity:
    """The entity without its span if that is a common word. LangExtract aligns US with "us"."""
    name, span = entity.name, entity.span
    recased = span and name.isupper() and fold(text[slice(*span)]) == fold(name)
    return entity._replace(span=None) if recased and span not in find(name) else entity


def _placed(
    entities: list[ListedEntity], text: str, find: Callable[[str], list[Span]]
) -> Iterator[tuple[list[ListedEntity], list[Span]]]:
    """Groups of items, each with the spans that it applies to."""
    by_span: dict[Span, list[ListedEntity]] = defaultdict(list)
    by_name: dict[str, list[ListedEntity]] = defaultdict(list)
    for entity in entities:
        (by_span[entity.span] if entity.span else by_name[entity.name]).append(entity)
    taken = bytearray(len(text))
    for (start, end), own in by_span.items():
        # LangExtract also aligns a name with a part of itself.
        if {*WORD.findall(fold(own[0].name))}.isdisjoint(WORD.findall(fold(text[start:end]))):
            checked_name(text, start, end, own[0].name)
        taken[start:end] = b"\1" * (end - start)
        yield own, [(start, end)]
    by_places: dict[tuple[Span, ...], list[ListedEntity]] = defaultdict(list)
    for name, own in by_name.items():
        by_places[tuple(find(name))] += own
    # Longer names go first, so that York is no mention within New York.
    for places in sorted(filter(None, by_places), key=lambda spans: spans[0][0] - spans[0][1]):
        free = [span for span in places if 1 not in taken[slice(*span)]]
        for start, end in free:
            taken[start:end] = b"\1" * (end - start)
        yield from _assigned(by_places[places], free or [places[0]])


def _nearest(subjects: set[Span], objects: set[Span]) -> tuple[Span, Span] | None:
    """The two entities' closest mentions, which likeliest state their relation."""
    neighbours = pairwise(sorted(subjects | objects))
    pairs = (
        (later[0] - earlier[1], one, other)
        for earlier, later in neighbours
        for one, other in ((earlier, later), (later, earlier))
        if one in subjects and other in objects and subjects != objects
    )
    return best[1:] if (best := min(pairs, default=None)) else None


def _decoded(raw: RawDocument) -> Any:
    if raw.line or is_json(raw.data):
        return raw.json()
    if rows := rows_in(reply := decode_text(raw.data)):
        return rows
    values = values_in(reply)
    if len(values) > 1 and all(is_document(each) and "text" in each for each in values):
        raise InputError("several documents stand among other text; write one on each line")
    return values[0] if len(values) == 1 else reply


def _assigned(
    entities: list[ListedEntity], places: list[Span]
) -> Iterator[tuple[list[ListedEntity], list[Span]]]:
    """The items for each occurrence of one name.

    An item takes the occurrence at its own offset, if that is right, or in its turn, if there
    are as many items as occurrences. Otherwise all the items apply, as rivals.
    """
    by_start = {each.start: each for each in entities if type(each.start) is int}
    in_turn = len(entities) == len(places) and not all(at in by_start for at, _ in places)
    for number, span in enumerate(places):
        if own := entities[number] if in_turn else by_start.get(span[0]):
            yield [own], [span]
    if not in_turn and (rest := [span for span in places if span[0] not in by_start]):
        yield entities, rest


def _fields(entities: list[ListedEntity]) -> Record:
    return {
        "types": _pooled([(each.types, each.score) for each in entities]),
        "links": _pooled([(each.links, each.score) for each in entities]),
        "link_names": {
            each.links: each.link_name
            for each in entities
            if isinstance(each.links, str) and isinstance(each.link_name, str) and each.links != NIL
        },
        "description": next((each.description for each in entities if each.description), None),
    }


def _pooled(answers: list[tuple[Any, float | None]]) -> Candidates:
    """The one answer as it came, or each answer's share where the model gave several."""
    answers = [(answer, score) for answer, score in answers if answer]
    if not answers:
        return None
    first, score = answers[0]
    if all(answer == first for answer, _ in answers):
        return {first: score} if score and isinstance(first, str) else first
    shares: dict[str, float] = defaultdict(float)
    for answer, score in answers:
        for name, share in scored(as_struct(answer, _CANDIDATES, "a type or a link")).items():
            shares[name] += share * (score or 1) / len(answers)
    return candidates(shares.items())
