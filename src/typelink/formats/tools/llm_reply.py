"""The entities in a language model's reply, under the many names and layouts that models use."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from typelink.errors import InputError
from typelink.formats.draft import probability
from typelink.formats.tools.loose_json import values_in
from typelink.kb.identifiers import is_qid
from typelink.records import NIL, Record, is_nil

# Field names in lower case without separators. Within a group, the first one present counts.
# fmt: off
_NAME = ("mention", "mentiontext", "surface", "surfaceform", "entitytext", "extractiontext", "span",
         "text", "word", "phrase", "name", "entityname", "entity", "namedentity", "entityvalue",
         "value", "term", "token")
_OTHER_NAMES = ("mentions", "aliases")
_TYPE = ("type", "entitytype", "types", "label", "entitylabel", "labels", "category", "class",
         "entityclass", "extractionclass", "entitygroup", "nertype", "tag", "kind")
_LINK = ("links", "candidates", "link", "wikipedia", "wikipediatitle", "wikipediaurl",
         "wikipediapage", "wikititle", "dbpedia", "dbpediauri", "uri", "url", "iri", "wikidata",
         "wikidataid", "wikidataqid", "qid", "kbid", "linkedentity")
_LISTS = ("entities", "namedentities", "extractedentities", "extractions", "annotations", "spans",
          "ner", "nodes", "items")
_REPLIES = ("response", "output", "llmoutput", "modeloutput", "completion", "generatedtext",
            "reply", "answer", "result", "results", "predictions", "body", "data", "message",
            "content")
# fmt: on
_NOT_ENTITIES = ("relations", "relationships", "triples", "metadata", "notes", "reasoning")
_NO_VALUE = {"", "none", "null", "n/a", "na", "unknown", "not found"}

InText = Callable[[str], bool]


class ListedEntity(NamedTuple):
    """One item of a reply."""

    name: str
    types: Any = None
    links: Any = None
    score: float | None = None
    start: Any = None
    """The model's own offset, which is often wrong."""
    link_name: str | None = None


def listed_entities(reply: Any, in_text: InText) -> list[ListedEntity]:
    """The entities in a reply, which may be text, decoded JSON, or an API's whole response."""
    try:
        return [each for each in _in_reply(reply, in_text) if each.name.strip()]
    except RecursionError:
        raise InputError("the reply is nested too deeply; ask for a flat list") from None


def is_entity(value: Any) -> bool:
    """Whether a value describes one entity, as against a document or a list of entities."""
    fields = _by_plain_name(value) if isinstance(value, dict) else {}
    typed = any(isinstance(fields.get(key), str) for key in _TYPE + _LINK)
    return typed and bool(_names(fields)) and fields.keys().isdisjoint(_LISTS + _REPLIES)


def is_document(value: Any) -> bool:
    """Whether a value holds a reply of its own, as against being a group within one."""
    fields = _by_plain_name(value) if isinstance(value, dict) else {}
    grouping = "text" not in fields and not fields.keys().isdisjoint(("type", "category"))
    return not grouping and not fields.keys().isdisjoint(
        (*_LISTS, *_REPLIES, "choices", "messages")
    )


def _in_reply(reply: Any, in_text: InText) -> Iterator[ListedEntity]:
    parts = values_in(reply) if isinstance(reply, str) else _message_parts(reply)
    if parts is None:
        yield from _in_value(reply, None, in_text)
    for part in parts or ():
        yield from _in_reply(part, in_text)


def _message_parts(value: Any) -> list[Any] | None:
    """What a chat API's envelope holds: OpenAI's, Anthropic's, Gemini's or Ollama's."""
    match value:
        case {"error": dict() | str() as error} if error:
            raise InputError(f"the reply is an error: {error!r:.100}; ask the model again")
        case {"choices": [{"text": inner}, *_]} | {"choices": [inner, *_]}:
            return [inner]
        case {"candidates": [{"content": {"parts": [*parts]}}, *_]}:
            return [part["text"] for part in parts if isinstance(part, dict) and "text" in part]
        case {"messages": [*_, {"role": "assistant"} as inner]}:
            return [inner]
        case {"tool_calls": [_, *_] as calls}:
            return list(calls)
        case {"function": {"arguments": inner}} | {"type": "function_call", "arguments": inner}:
            return [inner]
        case [*blocks] if inner := [each for each in map(_block, blocks) if each is not None]:
            return inner
    return None


def _block(block: Any) -> Any:
    match block:
        case {"type": "tool_use", "input": inner} | {"type": "message", "content": inner}:
            return inner
        case {"type": "text" | "output_text", "text": str(inner)} if "[" in inner or "{" in inner:
            return inner
    return None


def _in_value(value: Any, label: str | None, in_text: InText) -> Iterator[ListedEntity]:
    """`label` is the key or the group that the value stands under."""
    match value:
        case str():
            yield ListedEntity(value, label)
        case int() | float() if label and not isinstance(value, bool):
            yield ListedEntity(str(value), label)
        case list():
            for item in value:
                yield from _in_item(item, label, in_text)
        case dict():
            yield from _in_object(value, label, in_text)
        case _ if value is not None or label is None:
            raise _not_entities(value)


def _in_item(item: Any, label: str | None, in_text: InText) -> Iterator[ListedEntity]:
    cells = [cell for cell in item if isinstance(cell, str)] if isinstance(item, list) else []
    if label is None and len(cells) in (2, 3):  # a name, its type and perhaps its link
        name, kind = cells[:2] if in_text(cells[0]) or not in_text(cells[1]) else cells[1::-1]
        yield ListedEntity(name, kind, _link(cells[2]) if cells[2:] else None)
    else:
        yield from _in_value(item, label, in_text)


def _in_object(value: Record, label: str | None, in_text: InText) -> Iterator[ListedEntity]:
    fields = _by_plain_name(value)
    names = _names(fields)
    if _is_grouped_by_type(fields):
        yield from _by_key(value, label, in_text)
    elif key := _first_key(fields, _LISTS if names else (*_LISTS, "mentions")):
        group = fields.get("type") or fields.get("category")
        group = group if isinstance(group, str) and not names else label
        if isinstance(inner := fields[key], str):
            yield from _in_reply(inner, in_text)
        else:
            yield from _in_value(inner or [], group, in_text)
    elif names and (_first_key(fields, _TYPE + _LINK) or not _first_key(fields, _REPLIES)):
        yield from _described(fields, names, label, in_text)
    elif key := _first_key(fields, _REPLIES):
        yield from _in_reply(fields[key], in_text)
    elif any(isinstance(each, list | dict) for each in value.values()):
        yield from _by_key(value, label, in_text)
    else:  # names to types, or types to names
        pairs = [(key, each) for key, each in value.items() if isinstance(each, str)]
        keys, values = (sum(in_text(pair[side]) for pair in pairs) for side in (0, 1))
        if value and not keys + values:
            raise _not_entities(value)
        for key, each in pairs:
            yield ListedEntity(key, each) if keys >= values else ListedEntity(each, key)


def _is_grouped_by_type(fields: Record) -> bool:
    """Whether an object is just lists of names, so that "items" is one more type of entity."""
    lists = [each for each in fields.values() if isinstance(each, list)]
    names = all(isinstance(name, str) for each in lists for name in each)
    return names and len(lists) == len(fields) > 1 and "entities" not in fields


def _by_key(value: Record, label: str | None, in_text: InText) -> Iterator[ListedEntity]:
    for key, inner in value.items():
        if _plain_name(key) in _NOT_ENTITIES:
            continue
        if isinstance(inner, dict) and _is_description(inner):
            yield from _described(_by_plain_name(inner), [key], label, in_text)
        elif isinstance(inner, list | dict) or (isinstance(inner, str) and in_text(inner)):
            yield from _in_value(inner, key, in_text)


def _is_description(value: Record) -> bool:
    """Whether an object tells of an entity that is named by its key."""
    fields = _by_plain_name(value)
    return not _names(fields) and any(isinstance(fields.get(key), str) for key in _TYPE + _LINK)


def _described(
    fields: Record, names: list[str], label: str | None, in_text: InText
) -> Iterator[ListedEntity]:
    name = next(filter(in_text, names), names[0])
    types = next((fields[key] for key in _TYPE if fields.get(key) not in (None, name)), label)
    links = None
    if given := [_link(fields[key]) for key in _LINK if key in fields]:
        links = next((each for each in given if each != NIL), NIL)
    elif isinstance(own := fields.get("id"), str) and (is_qid(own) or "://" in own):
        links = own
    if isinstance(entity := fields.get("entity"), str) and entity != name:
        if types is None and "mention" not in fields:
            types = entity
        elif links is None and not in_text(entity):
            links = _link(entity)
    score = fields.get("confidence", fields.get("score"))
    listed = ListedEntity(
        name,
        types,
        links,
        probability(score) if type(score) in (int, float) else None,
        fields.get("start"),
        fields.get("name") if fields.get("name") != name else None,
    )
    yield listed
    for key in _OTHER_NAMES:
        if isinstance(fields.get(key), list):
            for other in _in_value(fields[key], None, in_text):
                if other.name != name and (key == "mentions" or in_text(other.name)):
                    yield listed._replace(name=other.name, start=other.start)


def _names(fields: Record) -> list[str]:
    names = [str(fields[key]) for key in _NAME if type(fields.get(key)) in (str, int)]
    if not names and isinstance(fields.get("label"), str) and "type" in fields:
        return [fields["label"]]
    return names


def _link(value: Any) -> Any:
    if isinstance(value, str) and (is_nil(value) or value.strip().lower() in _NO_VALUE):
        return NIL
    return str(value) if type(value) is int else value or NIL


def _first_key(fields: Record, keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if key in fields), None)


def _by_plain_name(value: Record) -> Record:
    return {_plain_name(key): each for key, each in value.items()}


@lru_cache(1 << 10)
def _plain_name(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _not_entities(value: Any) -> InputError:
    return InputError(
        f"no entities can be read from {value!r:.80}; "
        'ask for a list such as [{"name": "Oslo", "type": "city"}]'
    )
