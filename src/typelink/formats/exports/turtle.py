"""The vocabulary of the NIF and RDF exports, and their terms as Turtle."""

import re
from functools import lru_cache
from urllib.parse import quote

import msgspec

from typelink.errors import InputError
from typelink.formats.exports.choices import Choice
from typelink.kb.identifiers import class_iris, entity_iri, is_iri, title_of

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
ITS = "http://www.w3.org/2005/11/its/rdf#"
DBO = "http://dbpedia.org/ontology/"
LABELS = "urn:typelink:type:"
CLASSES = "urn:typelink:class:"
ENTITIES = "urn:typelink:entity:"
RELATIONS = "urn:typelink:relation:"

is_code = re.compile(r"(?:\w+:)?[A-Za-z]{0,4}[-_:]?[0-9]{3,}|Q?[0-9]+").fullmatch
"""Whether a link may be an identifier, such as Q91 or D003920, that spells no name."""
_is_no_title = re.compile(
    r"(?:[\w.-]+:|[A-Za-z]+-?(?=[0-9]{4})|(?=[0-9]{5}))[0-9][0-9.]*"
).fullmatch
"""Whether it must be one. Wikipedia has titles such as 1984, A380 and Euro_2000."""

_TYPE_CLASSES = {
    **dict.fromkeys(["PER", "PERSON"], "Person"),
    **dict.fromkeys(["ORG", "ORGANIZATION", "ORGANISATION"], "Organisation"),
    **dict.fromkeys(["LOC", "LOCATION", "GPE", "PLACE"], "Place"),
}

PREFIXES = f"""\
@prefix dbo: <{DBO}> .
@prefix itsrdf: <{ITS}> .
@prefix nif: <{NIF}> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def literal(text: str) -> str:
    """A quoted string. Turtle accepts every escape that JSON writes."""
    return msgspec.json.encode(text).decode()


def document_iri(identifier: object, base: str) -> str:
    """The id itself if it is a web address with no fragment, else the id below the base."""
    name = str(identifier)
    if re.match("https?://[^#]+$", name) and is_iri(name):
        return name
    if "#" in base or not is_iri(base):
        raise InputError(f"--base is {base!r}; give an IRI with no #, such as http://example.org/")
    return base + quote(name)


@lru_cache(1 << 16)
def link_iri(link: str) -> str:
    """A link as a valid IRI, where no knowledge base says whose it is."""
    if _is_no_title(link) and title_of(link) == link:
        return own_iri(link)
    if not is_iri(iri := entity_iri(link)):
        raise InputError(f"the link {link!r:.80} is not a valid IRI; correct it")
    return iri


def own_iri(key: str) -> str:
    """An id in the user's own catalogue."""
    return ENTITIES + quote(key, safe=":")


def unlinked_iri(entity_id: str, base: str) -> str:
    """The node of an entity that no knowledge base has."""
    return f"{base.removesuffix('/')}/notInWiki/{quote(entity_id, safe=':')}"


def nil_iri(document: str, choice: Choice) -> str:
    """The node for an unlinked name in a document."""
    name = "_".join((choice.text or "").split()) or f"{choice.start},{choice.end}"
    return f"{document}#notInWiki/{quote(name, safe='')}"


def type_class(label: str) -> str | None:
    """DBpedia's class for the usual labels of persons, organisations and places."""
    return _TYPE_CLASSES.get(label.upper())


@lru_cache(1 << 14)
def class_term(key: str, vocabulary: str) -> str:
    """A knowledge base's class. Bare names in a user's own vocabulary are not DBpedia's."""
    iri = class_iris(key)[0]
    if not is_iri(iri) or (iri.startswith(DBO) and vocabulary == "other"):
        iri = CLASSES + quote(key, safe="")
    return f"<{iri}>"


@lru_cache(1 << 10)
def label_term(label: str) -> str:
    """A type label as a class."""
    return f"<{LABELS}{quote(label, safe='')}>"


@lru_cache(1 << 10)
def relation_term(label: str) -> str:
    """A relation's label as a property. One that is a web address stays as it is."""
    own = label.startswith(("http://", "https://")) and is_iri(label)
    return f"<{label if own else RELATIONS + quote(label.replace(' ', '_'), safe='')}>"
