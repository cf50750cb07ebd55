"""DBpedia Spotlight's REST interface: its requests, and revised records as its replies."""

from collections.abc import Callable, Iterator, Mapping
from html import escape
from typing import Annotated, Any, Literal, NamedTuple
from xml.etree.ElementTree import Element, tostring

import msgspec
from msgspec import Meta, Struct

from typelink.errors import InputError
from typelink.formats.draft import Draft, as_struct
from typelink.formats.exports.turtle import type_class
from typelink.formats.markup import parse_xml
from typelink.formats.places import in_place
from typelink.integrations.service.schema_org import with_schema_org
from typelink.io.offsets import Utf16
from typelink.io.web import is_url
from typelink.kb.base import KnowledgeBase
from typelink.kb.identifiers import DBPEDIA, class_key, class_vocabulary, entity_iri, is_trivial
from typelink.records import Record
from typelink.tools.server import sendable

MAX_CANDIDATES = 10

_CLASS_PREFIXES = {"dbpedia": "DBpedia:", "wikidata": "Wikidata:"}
_SPELLINGS = {"schema": "Schema", "dul": "DUL"}


class Query(Struct):
    """The fields of a request that are read. Spotlight's others have no effect."""

    text: Annotated[str, Meta(min_length=1, description="The document.")]
    confidence: Annotated[float, Meta(ge=0, le=1, description="The least that is listed.")] = 0.5
    types: Annotated[str, Meta(description="Classes to filter by, such as `DBpedia:Place`.")] = ""
    policy: Annotated[
        Literal["whitelist", "blacklist"], Meta(description="Whether `types` are kept or dropped.")
    ] = "whitelist"
    spotter: Annotated[str, Meta(description="`SpotXmlParser` if `text` gives spans.")] = "Default"
    support: Annotated[int, Meta(description="Has no effect: there are no counts of links.")] = 0


class _Resource(NamedTuple):
    iri: str
    score: float
    second_rank: float
    """The next candidate's score as a share of this one's."""
    classes: list[str]


def read_query(fields: Mapping[str, str], place: str) -> Query:
    """Check a request's fields. An empty one counts as absent."""
    given = {name: value for name, value in fields.items() if value.strip()}
    if "text" not in given:
        why = "this service never fetches a `url`" if "url" in given else "there is no text"
        raise InputError(f"{why}; send the document as `text` in a URL-encoded form", place)
    if "sparql" in given:
        raise InputError("this service runs no `sparql` filter; filter by `types`", place)
    if "policy" in given:
        given["policy"] = given["policy"].lower()
    try:
        if "confidence" in given:  # as Java reads it: ".5" too
            given["confidence"] = repr(float(given["confidence"]))
        return msgspec.convert(given, Query, strict=False)
    except ValueError as error:
        raise InputError(
            f"{error}; `confidence` is from 0 to 1, `support` is a whole number, and `policy` is "
            "whitelist or blacklist",
            place,
        ) from None


def document(query: Query, place: str, spans_given: bool) -> Record:
    """The text as a record, with mentions if the request gives their spans."""
    if not spans_given and query.spotter != "SpotXmlParser":
        return {"text": query.text}
    with in_place(place):
        root = parse_xml(query.text.encode(), ("annotation",), "a list of spots")
        text = root.get("text", "")
        draft, offsets = Draft(text), Utf16(text)
        for spot in root.iter("surfaceForm"):
            name = spot.get("name", "")
            start = offsets.to_points(as_struct(spot.get("offset"), int, "a spot's offset"))
            draft.add(start, start + len(name), name)
    return draft.record()


def annotate_reply(record: Record, query: Query, kb: KnowledgeBase | None) -> Record:
    """What /annotate answers: each mention's chosen link."""
    resources = [
        {
            "@URI": best.iri,
            "@support": "0",
            "@types": ",".join(best.classes),
            "@surfaceForm": mention["text"],
            "@offset": offset,
            "@similarityScore": str(best.score),
            "@percentageOfSecondRank": str(best.second_rank),
        }
        for mention, offset, (best,) in _spots(record, query, kb, limit=1)
    ]
    return {
        "@text": record["text"],
        "@confidence": str(query.confidence),
        "@support": str(query.support),
        "@types": query.types,
        "@sparql": "",
        "@policy": query.policy,
        **({"Resources": resources} if resources else {}),
    }


def candidates_reply(record: Record, query: Query, kb: KnowledgeBase | None) -> Record:
    """What /candidates answers: each mention's chosen link, and then its rivals."""
    spots = [
        {"@name": mention["text"], "@offset": offset}
        | _children("resource", list(map(_candidate, found)))
        for mention, offset, found in _spots(record, query, kb, MAX_CANDIDATES)
    ]
    return {"annotation": {"@text": record["text"], **_children("surfaceForm", spots)}}


def spot_reply(record: Record, query: Query, kb: KnowledgeBase | None) -> Record:
    """What /spot answers: the mentions alone."""
    offsets = Utf16(record["text"])
    spots = [
        {"@name": mention["text"], "@offset": str(offsets.to_units(mention["start"]))}
        for mention in sorted(record["mentions"], key=lambda m: m["start"])
    ]
    return {"annotation": {"@text": record["text"], **_children("surfaceForm", spots)}}


REPLIES: dict[str, Callable[[Record, Query, KnowledgeBase | None], Record]] = {
    "annotate": annotate_reply,
    "candidates": candidates_reply,
    "disambiguate": annotate_reply,
    "spot": spot_reply,
}


def filtered(record: Record, query: Query, kb: KnowledgeBase | None) -> Record:
    """The record with the mentions that /annotate lists."""
    return record | {"mentions": [each for each, _, _ in _spots(record, query, kb, limit=1)]}


def as_html(record: Record) -> bytes:
    """The text, with a hyperlink for each mention whose entity is on the web."""
    text, parts, end = record["text"], [], 0
    for mention in record["mentions"]:
        if mention["start"] >= end and is_url(iri := escape(entity_iri(mention["link"]))):
            parts.append(escape(text[end : mention["start"]]))
            parts.append(f'<a href="{iri}" title="{iri}">{escape(mention["text"])}</a>')
            end = mention["end"]
    body = ("".join(parts) + escape(text[end:])).replace("\n", "<br>")
    head = '<!doctype html><meta charset="utf-8"><title>Annotated text</title>'
    return f"{head}<div>{body}</div>".encode()


def as_xml(reply: Record) -> bytes:
    """A reply in Spotlight's other syntax."""
    if "annotation" in reply:
        root = _element("annotation", reply["annotation"])
    else:
        resources = {"Resources": {"Resource": reply["Resources"]}} if "Resources" in reply else {}
        root = _element("Annotation", reply | resources)
    xml: bytes = tostring(root, "utf-8", xml_declaration=True)
    return xml


def _spots(
    record: Record, query: Query, kb: KnowledgeBase | None, limit: int
) -> Iterator[tuple[Record, str, list[_Resource]]]:
    """Each linked mention with its offset and candidates, as far as the filters let them."""
    mentions = sorted((m for m in record["mentions"] if m["link"]), key=lambda m: m["start"])
    rankings = [mention["ranking"] for mention in mentions]
    links = list({link: None for ranking in rankings for link, _ in ranking[:limit]})
    known = dict(zip(links, kb.classes_of(links), strict=True)) if kb and links else {}
    listed = {class_key(name) for name in query.types.split(",") if name.strip()}
    offsets = Utf16(record["text"])
    for mention, ranking in zip(mentions, rankings, strict=True):
        found = []
        next_scores = [score for _, score in ranking[1:]] + [0.0]
        for (link, score), following in zip(ranking[:limit], next_scores, strict=False):
            classes = with_schema_org(_classes(mention, link, known.get(link), kb))
            wanted = not listed or listed.isdisjoint(classes) == (query.policy == "blacklist")
            if wanted and score >= query.confidence:
                names = sorted(_class_name(each) for each in classes if not is_trivial(each))
                found.append(_Resource(entity_iri(link), score, following / (score or 1), names))
        if found:
            yield mention, str(offsets.to_units(mention["start"])), found


def _classes(
    mention: Record, link: str, known: frozenset[str] | None, kb: KnowledgeBase | None
) -> frozenset[str]:
    """The entity's classes: the knowledge base's and the linker's, or else the chosen type's."""
    given = (mention.get("classes") or {}).get(link) or ()
    classes = frozenset(map(class_key, given)) | (known or frozenset())
    if not classes and link == mention["link"] and (usual := type_class(mention["type"] or "")):
        classes = frozenset([usual])
    return classes | kb.close(classes) if kb and not known else classes


def _class_name(key: str) -> str:
    prefix, _, name = key.partition(":")
    if prefix in _SPELLINGS:
        return f"{_SPELLINGS[prefix]}:{name}"
    return _CLASS_PREFIXES.get(class_vocabulary(key), "") + key


def _candidate(resource: _Resource) -> Record:
    name = resource.iri.removeprefix(DBPEDIA)
    return {
        "@label": name.replace("_", " "),
        "@uri": name,
        "@contextualScore": str(resource.score),
        "@percentageOfSecondRank": str(resource.second_rank),
        "@support": "0",
        "@priorScore": "0.0",
        "@finalScore": str(resource.score),
        "@types": ", ".join(resource.classes),
    }


def _children(name: str, children: list[Record]) -> Record:
    """Spotlight writes a lone child as an object, and leaves none out."""
    return {name: children[0] if len(children) == 1 else children} if children else {}


def _element(name: str, fields: dict[str, Any]) -> Element:
    element = Element(name)
    for key, value in fields.items():
        if key.startswith("@"):
            element.set(key[1:], sendable(value))
        else:
            element.extend(
                _element(key, each) for each in (value if type(value) is list else [value])
            )
    return element
