"""A language model's list of entities, which has names but no offsets that can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from itertools import chain, islice
from typing import Any

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span, as_struct, candidates
from typelink.formats.locate import WordIndex
from typelink.formats.options import FormatOptions
from typelink.formats.places import MissingTextError
from typelink.formats.splitting import (
    RawDocument,
    decode_text,
    is_json,
    json_documents,
    listed_replies,
)
from typelink.formats.tools.llm_reply import ListedEntity, is_document, is_entity, listed_entities
from typelink.formats.tools.loose_json import values_in
from typelink.io import jsonl
from typelink.io.files import StrPath, display_name
from typelink.records import NIL, Candidates, Record, scored

SUFFIXES = (".json", ".jsonl", ".txt", ".md")

_TEXT_FIELDS = ("text", "input", "input_text", "document", "sentence", "passage")
_ID_FIELDS = ("id", "docId", "doc_id", "custom_id")
_CANDIDATES: Any = Candidates


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """The replies in a file. A file with an entity on each line is one reply."""
    documents = json_documents(path, _documents)
    first = list(islice(documents, 1))
    if first and first[0].line and is_entity(jsonl.decode(first[0].data, first[0].place)):
        data = b"".join(each.data for each in chain(first, documents))
        return iter([RawDocument(display_name(path), data, len(data))])
    return chain(first, documents)


def parse(
    raw: RawDocument, text: str | None, options: FormatOptions, counts: Counter[str]
) -> Record:
    """One reply, with a mention wherever the text has one of its names."""
    reply = _decoded(raw)
    if isinstance(reply, dict) and not is_entity(reply):
        own = next((key for key in _TEXT_FIELDS if isinstance(reply.get(key), str)), None)
        text = reply[own] if own and text is None else text
        rest = {key: value for key, value in reply.items() if key not in (own, *_ID_FIELDS)}
        if own and not rest:
            raise InputError(f'the document has no reply beside its {own!r}; add it as "entities"')
        reply = rest
    if text is None:
        raise MissingTextError(
            'names have no offsets; save the document\'s "text" beside the reply, or give --text'
        )
    find = cache(WordIndex(text).find)
    by_name: dict[str, list[ListedEntity]] = defaultdict(list)
    for entity in listed_entities(reply, lambda name: bool(find(name))):
        by_name[entity.name].append(entity)
    by_places: dict[tuple[Span, ...], list[ListedEntity]] = defaultdict(list)
    for name, entities in by_name.items():
        by_places[tuple(find(name))] += entities
    unplaced = list(dict.fromkeys(entity.name for entity in by_places.pop((), ())))
    counts["unplaced"] += len(unplaced)

    # Longer names go first, so that York is no mention within New York.
    draft, taken = Draft(text), bytearray(len(text))
    for places in sorted(by_places, key=lambda spans: spans[0][0] - spans[0][1]):
        free = [span for span in places if 1 not in taken[slice(*span)]]
        for (start, end), fields in _assigned(by_places[places], free or [places[0]]):
            taken[start:end] = b"\1" * (end - start)
            draft.add(start, end, **fields)
    return draft.record(unplaced=unplaced or None)


def _decoded(raw: RawDocument) -> Any:
    if raw.line or is_json(raw.data):
        return jsonl.decode(raw.data, raw.place)
    values = values_in(reply := decode_text(raw.data))
    if len(values) > 1 and all(is_document(each) and "text" in each for each in values):
        raise InputError("several documents stand among other text; write one on each line")
    return values[0] if len(values) == 1 else reply


def _documents(value: Any) -> list[tuple[None, Any]] | None:
    """An array holds documents if its first member has a list of entities, or a reply."""
    first = value[0] if value and isinstance(value, list) else None
    if isinstance(first, list):
        return listed_replies(value) if not first or isinstance(first[0], dict | list) else None
    return listed_replies(value) if is_document(first) else None


def _assigned(entities: list[ListedEntity], places: list[Span]) -> Iterator[tuple[Span, Record]]:
    """The candidates for each occurrence of one name.

    An item takes the occurrence at its own offset, if that is right, or in its turn, if there
    are as many items as occurrences. Otherwise all the items apply, as rivals.
    """
    by_start = {each.start: each for each in entities if type(each.start) is int}
    in_turn = len(entities) == len(places) and not all(at in by_start for at, _ in places)
    pooled = _fields(entities)
    for number, span in enumerate(places):
        own = entities[number] if in_turn else by_start.get(span[0])
        yield span, _fields([own]) if own else deepcopy(pooled)


def _fields(entities: list[ListedEntity]) -> Record:
    return {
        "types": _pooled([(each.types, each.score) for each in entities]),
        "links": _pooled([(each.links, each.score) for each in entities]),
        "link_names": {
            each.links: each.link_name
            for each in entities
            if isinstance(each.links, str) and isinstance(each.link_name, str) and each.links != NIL
        },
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
