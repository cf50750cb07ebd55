"""One entity or one relation of a language model's reply."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from typelink.formats.draft import Span, as_struct, probability
from typelink.kb.identifiers import is_qid
from typelink.records import NIL, Record, is_nil

# Field names in lower case without separators. Within a group, the first one present counts.
# fmt: off
_NAME = ("mention", "mentiontext", "surface", "surfaceform", "entitytext", "extractiontext", "span",
         "text", "word", "phrase", "name", "entityname", "entity", "namedentity", "entityvalue",
         "value", "term", "token")
_TYPE = ("type", "entitytype", "types", "label", "entitylabel", "labels", "category", "class",
         "entityclass", "extractionclass", "entitygroup", "nertype", "tag", "kind")
_LINK = ("links", "candidates", "link", "wikipedia", "wikipediatitle", "wikipediaurl",
         "wikipediapage", "wikititle", "dbpedia", "dbpediauri", "uri", "iri", "wikidata",
         "wikidataid", "wikidataqid", "qid", "kbid", "linkedentity", "url")
_ENDS = (("source", "target"), ("subject", "object"), ("head", "tail"), ("from", "to"),
         ("sourcenodeid", "targetnodeid"), ("startnodeid", "endnodeid"), ("sourceid", "targetid"),
         ("srcid", "tgtid"), ("sourceentity", "targetentity"), ("entity1", "entity2"))
_LABEL = ("relation", "predicate", "relationship", "relationtype", "relationshiptype", "type",
          "label")
# fmt: on
_DESCRIPTION = ("description", "entitydescription", "relationshipdescription")
_OTHER_NAMES = ("mentions", "aliases")
_SCORE = ("confidence", "score")
_PLACE = ("id", "start", "end", "charinterval", "alignmentstatus")
ENTITY_FIELDS = {*_NAME, *_TYPE, *_LINK, *_DESCRIPTION, *_OTHER_NAMES, *_SCORE, *_PLACE, "title"}
_NO_VALUE = {"", "none", "null", "n/a", "na", "unknown", "not found"}
_UNLABELLED = "related_to"

InText = Callable[[str], bool]


class ListedEntity(NamedTuple):
    name: str
    types: Any = None
    links: Any = None
    score: float | None = None
    start: Any = None
    """The model's own offset, which is often wrong."""
    link_name: str | None = None
    description: str | None = None
    keys: tuple[str, ...] = ()
    """What else relations may call it: its id, and its other names."""
    span: Span | None = None
    """Where a program, not the model, found it."""


class ListedRelation(NamedTuple):
    subject: ListedEntity
    object: ListedEntity
    labels: Any
    description: str | None = None


def fields_of(item: Record) -> Record:
    """An item's fields under their plain names, with a graph's `properties` among them."""
    fields = {plain_name(key): each for key, each in item.items()}
    for key in ("properties", "attributes"):
        match inner := fields.get(key):
            case [{"key": _, "value": _}, *_]:  # as LangChain asks a model for them
                inner = {str(p.get("key")): p.get("value") for p in inner if isinstance(p, dict)}
        if isinstance(inner, dict):
            del fields[key]
            for name, each in inner.items():
                name = plain_name(name)
                name = (
                    name if name in ("name", "title", *_DESCRIPTION, *_SCORE) else f"{key}.{name}"
                )
                fields[name] = fields.get(name) or each
    return fields


@lru_cache(1 << 10)
def plain_name(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def is_typed(fields: Record) -> bool:
    """Whether an object has a type or a link. A `url` can be a document's."""
    return any(isinstance(fields.get(key), str) for key in _TYPE + _LINK[:-1])


def is_named(fields: Record) -> bool:
    """Whether an object has a name and a type, so that its `from` and `to` are no relation's."""
    return is_typed(fields) and not fields.keys().isdisjoint(_NAME)


def names_of(fields: Record) -> list[str]:
    """The names that an object gives its entity, of which the first in the text counts."""
    if names := [str(fields[key]) for key in _NAME if type(fields.get(key)) in (str, int)]:
        return names
    # GraphRAG's rows have a title, LangChain's nodes an id, and other graphs' a label.
    keys = ["title", "id", "label"] if "type" in fields else ["title", "id"]
    if fields.get("label") in ("Chunk", "Document"):  # neo4j-graphrag's nodes for the text itself
        keys.remove("id")
    names = [name for key in keys if isinstance(name := fields.get(key), str)]
    names = [name for name in names if not name.rpartition(":")[2].isdigit()]
    return names if is_typed(fields) else []


def entities_in(
    fields: Record, names: list[str], label: str | None, in_text: InText
) -> Iterator[ListedEntity]:
    """The entity that an object describes, once for each of its names."""
    name = next(filter(in_text, names), names[0]) if names[1:] else names[0]
    types = next((fields[key] for key in _TYPE if fields.get(key) not in (None, "", name)), label)
    links, own = None, fields.get("id")
    if given := [link(fields[key]) for key in _LINK if key in fields]:
        links = next((each for each in given if each != NIL), NIL)
    elif isinstance(own, str) and (is_qid(own) or "://" in own):
        links = own
    if isinstance(entity := fields.get("entity"), str) and entity != name:
        if types is None and "mention" not in fields:
            types = entity
        elif links is None and not in_text(entity):
            links = link(entity)
    listed = ListedEntity(
        name,
        types,
        links,
        _score(fields),
        fields.get("start"),
        fields.get("name") if fields.get("name") != name else None,
        _text(fields, _DESCRIPTION),
        (*names, *([] if own is None else [str(own)])),
    )
    match fields.get("charinterval"):  # LangExtract's
        case {"start_pos": start, "end_pos": end} if None not in (start, end):
            listed = listed._replace(span=(_offset(start), _offset(end)))
    yield listed
    for key in _OTHER_NAMES:
        for other in fields[key] if isinstance(fields.get(key), list) else ():
            inner = fields_of(other) if isinstance(other, dict) else {"name": other}
            for each in names_of(inner)[:1]:
                if each != name and (key == "mentions" or in_text(each)):
                    yield listed._replace(name=each, start=inner.get("start"))


def relation_in(fields: Record) -> ListedRelation | None:
    """The relation that an object describes, if it has two ends."""
    keys = next((pair for pair in _ENDS if pair[0] in fields and pair[1] in fields), None)
    ends = [_end(fields, key) for key in keys or ()]
    if not ends or ends[0] is None or ends[1] is None:
        return None
    inner: Record = next((fields[k] for k in _LABEL if isinstance(fields.get(k), dict)), {})
    labels: Any = _text(fields, _LABEL) or _text(fields_of(inner), (*_LABEL, "name"))
    if labels is None:  # LightRAG gives keywords, and GraphRAG nothing but a description
        keywords = map(str.strip, (_text(fields, ["keywords"]) or "").split(","))
        labels = list(dict.fromkeys(filter(None, keywords))) or _UNLABELLED
    elif score := _score(fields):
        labels = {labels: score}
    return ListedRelation(ends[0], ends[1], labels, _text(fields, _DESCRIPTION))


def _end(fields: Record, key: str) -> ListedEntity | None:
    """An end is a name, an id or a node. Its type can stand beside it, as `head_type`."""
    if isinstance(end := fields[key], dict):
        node = fields_of(end)
        names = names_of(node) or [str(node.get("id"))]
        return next(entities_in(node, names, None, bool))
    label = _text(fields, [f"{key.removesuffix('id')}type"])
    return ListedEntity(str(end), label) if type(end) in (str, int) else None


def link(value: Any) -> Any:
    if isinstance(value, str) and (is_nil(value) or value.strip().lower() in _NO_VALUE):
        return NIL
    return str(value) if type(value) is int else value or NIL


def _offset(value: Any) -> int:
    return as_struct(value, int, "an offset")


def _text(fields: Record, keys: Iterable[str]) -> str | None:
    return next((text for key in keys if isinstance(text := fields.get(key), str) and text), None)


def _score(fields: Record) -> float | None:
    score = fields.get("confidence", fields.get("score"))
    return probability(score) if type(score) in (int, float) else None
