"""RDF in any syntax, and YAGO 3's tables of triples."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple
from xml.parsers import expat

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from typelink.errors import InputError
from typelink.kb import terms
from typelink.kb.facts import Facts, Rank
from typelink.kb.identifiers import (
    DBPEDIA,
    NAMESPACES,
    WIKIDATA,
    YAGO,
    entity_key,
    is_qid,
    languages_of,
    title_of,
    yago3_key,
)
from typelink.kb.readers.streams import Stream

_SUFFIXES = {
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.N3,
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".tql": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
}
_COMMENTS = rb"(?:\s|#[^\n]*\n)*+"
_XML = re.compile(rb"\s*<(\?xml|!DOCTYPE|!--|rdf:RDF)").match
_DIRECTIVE = re.compile(_COMMENTS + rb"(@prefix|@base|(?i:prefix) +\S*: *<|(?i:base) +<)").match
_TRIPLE = re.compile(_COMMENTS + rb"(<[^>\s]+>|_:\S+)\s+(<[^>\s]+>|a)\s.*[.;,][ \t\r]*(\n|$)").match
_YAGO3_ROW = re.compile(
    _COMMENTS + rb"(<id_[^\t]*>\t)?<[^\t]+>\t(<\w+>|rdfs?:\w+|owl:\w+|skos:\w+)\t[^\t\n]*[^\s.;,]"
    rb"(\t[^\t\n.]*|\t[0-9.E-]{2,})?\r?(\n|$)"
).match
_YAGO3_SIGNS = re.compile(rb"@base <" + YAGO.encode() + rb">|[</](wordnet|wikicat)_").search
_WIKIMEDIA = re.compile(r"https://[^/]*\.(wik[a-z]+|mediawiki)\.org/|http://wikiba\.se/").match
_ESCAPE = re.compile(r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})").sub
_QUALIFIED = re.compile(r"(.+?)(?: \([^()]*\)|, .+)").fullmatch

_LANGUAGE_RANKS = {"en": Rank.PREFERRED, "mul": Rank.UNTAGGED}
_ALIAS_WEIGHT = 0.5
_SHORT_FORM_WEIGHT = 0.25


def syntax_of(head: bytes, suffix: str) -> RdfFormat | None:
    """The RDF syntax of a file that begins so, if it has one."""
    if _XML(head):
        return RdfFormat.RDF_XML
    if _DIRECTIVE(head) and suffix not in (".n3", ".trig"):
        return RdfFormat.TURTLE
    return _SUFFIXES.get(suffix) or (RdfFormat.TURTLE if _TRIPLE(head) else None)


def read(stream: Stream, syntax: RdfFormat, wanted: set[str], facts: Facts) -> None:
    """Take the wanted kinds of fact from an RDF file."""
    data: Any = _WellFormed(stream) if syntax == RdfFormat.RDF_XML else stream.data
    facts.yago3 = facts.yago3 or bool(_YAGO3_SIGNS(stream.head))
    try:  # leniently, as the official dumps hold IRIs that the standard forbids
        _Collector(wanted, facts).take(parse(data, syntax, lenient=True))
    except (SyntaxError, MemoryError) as error:
        place = f", line {error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
        raise InputError(
            f"{stream.name}{place}: cut short, or not valid {syntax.name}: {error.args[0]}"
        ) from error


class _WellFormed:
    """XML on its way to pyoxigraph, which would accept a document that stops between two tags."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._parser, self._ended = stream, expat.ParserCreate(), False
        self._parser.EntityDeclHandler = self._check_entity

    def read(self, size: int) -> bytes:
        data = self._stream.data.read(size)
        try:
            if not self._ended:
                self._ended = not data
                self._parser.Parse(data, self._ended)
        except (expat.ExpatError, LookupError, ValueError) as error:
            line = self._parser.CurrentLineNumber
            raise self._stream.error(line, f"cut short, or not valid XML: {error}") from error
        return data

    def _check_entity(self, name: str, _: bool, value: str | None, *__: object) -> None:
        if value is None or value.count("&") > 1:
            raise self._stream.error(
                self._parser.CurrentLineNumber,
                f"the XML entity {name!r} is external, or is made of several others; spell it out",
            )


def is_yago3_table(head: bytes) -> bool:
    """Whether a file has YAGO 3's rows: perhaps a fact's id, then a triple without a full stop."""
    return bool(_YAGO3_ROW(head))


def read_yago3_table(stream: Stream, wanted: set[str], facts: Facts) -> None:
    """Take the wanted kinds of fact from one of YAGO 3's TSV files."""
    facts.yago3 = True
    _Collector(wanted, facts).take(_yago3_triples(stream))


class _Term(NamedTuple):
    """A term of YAGO 3's tables, whose names are not always valid IRIs."""

    value: str
    language: str | None = None


class _Text(_Term):
    """A literal of those tables."""


class _Triple(NamedTuple):
    subject: _Term
    predicate: _Term
    object: _Term


@lru_cache(1 << 16)
def _yago3_term(cell: str) -> _Term:
    if cell.startswith('"'):
        text, quote, suffix = cell[1:].rpartition('"')
        if quote:  # the languages have three letters, as in "Rome"@eng
            return _Text(text, suffix[1:3] if suffix.startswith("@") else None)
    elif cell.startswith("<") and cell.endswith(">"):
        name = _ESCAPE(lambda match: chr(int(match[1], 16)), cell[1:-1])
        return _Term(name if name.startswith(("http://", "https://")) else YAGO + name)
    else:
        prefix, _, name = cell.partition(":")
        if name and prefix.isalpha():
            return _Term(NAMESPACES.get(prefix, f"{prefix}:") + name)
    raise ValueError(f"{cell[:80]!r} is not a whole term")


def _yago3_triples(stream: Stream) -> Iterator[_Triple]:
    for number, line in enumerate(stream.lines(), 1):
        if line.isspace() or line.startswith("#"):
            continue
        cells = line.rstrip("\n").split("\t")
        start = not cells[0] or cells[0].startswith("<id_")
        try:
            subject, predicate, value = cells[start : start + 3]
            yield _Triple(_yago3_term(subject), _yago3_term(predicate), _yago3_term(value))
        except ValueError as error:
            raise stream.error(number, f"cut short, or not a YAGO fact ({error})") from error


class _Collector:
    """Turns triples into facts."""

    def __init__(self, wanted: set[str], facts: Facts) -> None:
        self._facts, self._typing, self._naming = facts, "types" in wanted, "names" in wanted
        handlers: dict[str, dict[str, Callable[[str, Any], None]]] = {
            "types": {terms.INSTANCE_OF: self._instance},
            "taxonomy": dict.fromkeys(terms.SUBCLASS, self._subclass),
            "redirects": {terms.REDIRECT: self._redirect},
            "same_as": {
                terms.SAME_AS: self._same,
                **dict.fromkeys((terms.ABOUT, *terms.PAGE), self._article),
            },
            "labels": {
                **dict.fromkeys(terms.LABEL, self._label),
                terms.LABEL[0]: partial(self._label, best=Rank.PREFERRED),
                **dict.fromkeys(terms.ALIAS, partial(self._label, best=Rank.ALIAS)),
            },
            "names": {
                terms.REDIRECT: self._named_redirect,
                terms.DISAMBIGUATES: self._disambiguation,
            },
        }
        self._handlers = {
            spelling: handler
            for kind, table in handlers.items()
            if kind in wanted
            for predicate, handler in table.items()
            for spelling in (predicate, predicate.replace("#", ""))  # as in YAGO 4.5's schema
        }

    def take(self, triples: Iterable[Any]) -> None:
        """The loop that a build spends most of its time in. It gathers a subject's run of types."""
        handlers, typing = self._handlers, terms.TYPE if self._typing else None
        current, classes = "", list[str]()
        for triple in triples:
            predicate = triple.predicate.value
            if predicate == typing:
                subject, kind = triple.subject, triple.object
                if type(kind) in _NAMED and type(subject) in _NAMED:
                    if (name := subject.value) == current:
                        classes.append(kind.value)
                    else:
                        self._types(current, classes)
                        current, classes = name, [kind.value]
            elif predicate in handlers:
                subject, value = triple.subject, triple.object
                if type(subject) in _NAMED and (type(value) in _NAMED or type(value) in _LITERAL):
                    handlers[predicate](subject.value, value)
        self._types(current, classes)

    def _key(self, iri: str) -> str:
        key = entity_key(iri)
        return yago3_key(key) if self._facts.yago3 and key.startswith("yago:") else key

    def _types(self, subject: str, classes: list[str]) -> None:
        if not classes or not terms.METACLASSES.isdisjoint(classes):
            return
        if subject.startswith(DBPEDIA):
            if "__" in subject:  # a part of a page, such as a career station; no title has this
                return
        elif subject.endswith("_generic_instance") or (
            not terms.PAGE_CLASSES.isdisjoint(classes) and _WIKIMEDIA(subject)
        ):
            return
        self._facts.add_types(self._key(subject), classes)

    def _instance(self, subject: str, kind: Any) -> None:
        if kind.value.startswith(WIKIDATA) and is_qid(key := entity_key(subject)):
            self._facts.add_types(key, [kind.value])

    def _subclass(self, subject: str, parent: Any) -> None:
        if type(parent) in _NAMED and terms.UNKNOWN_VALUE not in parent.value:
            self._facts.add_parents(subject, [parent.value])

    def _redirect(self, subject: str, target: Any) -> None:
        self._facts.add_link("redirects", self._key(subject), self._key(target.value))

    def _same(self, subject: str, other: Any) -> None:
        self._facts.languages.update(languages_of(subject))  # a dump of another language's DBpedia
        self._facts.add_interwiki(self._key(subject), self._key(other.value))

    def _article(self, subject: str, other: Any) -> None:
        if ".wikipedia.org/wiki/" in other.value or (
            ".wikipedia.org/wiki/" in subject and other.value.startswith(WIKIDATA)
        ):
            self._same(subject, other)

    def _label(self, subject: str, label: Any, best: Rank = Rank.ENGLISH) -> None:
        if type(label) not in _LITERAL or _WIKIMEDIA(subject):
            return
        text, language = label.value, (label.language or "mul").partition("-")[0]
        if language != "mul" and language not in self._facts.languages:
            if best != Rank.ALIAS and not subject.startswith((DBPEDIA, WIKIDATA, YAGO)):
                self._facts.add_label(self._key(subject), text, Rank.ANY_LANGUAGE)
            return
        key = self._key(subject)
        if subject.startswith(DBPEDIA) and text.replace(" ", "_") == key:
            self._facts.count += 1  # as nearly all of DBpedia's labels are
        else:
            rank = _LANGUAGE_RANKS.get(language, Rank.REQUESTED_LANGUAGE)
            self._facts.add_label(key, text, max(best, rank))
        if self._naming:
            weight = _ALIAS_WEIGHT if best == Rank.ALIAS else 1.0
            self._facts.add_name(text, key, weight)
            if short := _QUALIFIED(text):  # "Lincoln (band)" and "Lincoln, England"
                self._facts.add_name(short[1], key, weight * _SHORT_FORM_WEIGHT)

    def _named_redirect(self, subject: str, target: Any) -> None:
        self._redirect(subject, target)
        self._facts.add_name(_page_title(subject), self._key(target.value), _ALIAS_WEIGHT)

    def _disambiguation(self, subject: str, meaning: Any) -> None:
        name = _page_title(subject).removesuffix("_(disambiguation)")
        self._facts.add_name(name, self._key(meaning.value), _SHORT_FORM_WEIGHT)
        self._facts.add_disambiguation_page(self._key(subject))


def _page_title(iri: str) -> str:
    key = entity_key(iri)
    return title_of(key) or key.partition("/resource/")[2]


_NAMED = frozenset({NamedNode, _Term})
_LITERAL = frozenset({Literal, _Text})
