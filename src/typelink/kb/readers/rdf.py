"""RDF in any syntax. It is parsed leniently, as the official dumps hold forbidden IRIs."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any
from xml.parsers import expat

import msgspec
from pyoxigraph import NamedNode, Quad, RdfFormat, parse

from typelink.kb import terms
from typelink.kb.facts import Facts
from typelink.kb.identifiers import YAGO
from typelink.kb.readers.skipping import Skipped
from typelink.kb.readers.streams import Stream
from typelink.kb.readers.triples import Collector

_SUFFIXES = {
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.N3,
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".tql": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
}
COMMENTS = rb"(?:\s|#[^\n]*\n)*+"
_XML = re.compile(rb"\s*<(\?xml|!DOCTYPE|!--|rdf:RDF)").match
_JSON_LD = re.compile(rb'(?s)\s*\[?\s*\{.*?"@(context|graph|id)"\s*:').match
_DIRECTIVE = re.compile(COMMENTS + rb"(@prefix|@base|(?i:prefix) +\S*: *<|(?i:base) +<)").match
_TRIPLE = re.compile(COMMENTS + rb"(<[^>\s]+>|_:\S+)\s+(<[^>\s]+>|a)\s.*[.;,][ \t\r]*(\n|$)").match
_YAGO3_SIGNS = re.compile(rb"@base <" + YAGO.encode() + rb">|[</](wordnet|wikicat)_").search
_OTHER_OWL = re.compile(rb"<Ontology\s|^(Prefix ?\(|Ontology ?\(|Prefix: )", re.MULTILINE).search
_DIRECTIVES = re.compile(
    rb"(?im)(?:@prefix|@base|^[ \t]*(?:prefix|base))\s[^<\n\"]*<[^>\n]*>[ \t]*\.?"
)
_CONTINUED = re.compile(rb"[;,\[(]\s*$|\"{3}|'{3}", re.MULTILINE).search
_STATEMENT_END = re.compile(rb"\.\s*(#[^\n]*\s*)*\Z").search
_PLAIN_LINE = re.compile(rb'<[^>]*(> <([^>]*)> [<"])[^\n]*?((?:>|"@en) \.\n)').match
_TO_TEXT = (*terms.LABEL, *terms.DESCRIPTION)
_LONGEST_STATEMENT = 1 << 20


def syntax_of(head: bytes, suffix: str) -> RdfFormat | None:
    """The RDF syntax of a file that begins so, if it has one."""
    if _XML(head):
        return RdfFormat.RDF_XML
    if _JSON_LD(head):
        return RdfFormat.JSON_LD
    if _DIRECTIVE(head) and suffix not in (".n3", ".trig"):
        return RdfFormat.TURTLE
    return _SUFFIXES.get(suffix) or (RdfFormat.TURTLE if _TRIPLE(head) else None)


def is_other_owl(head: bytes) -> bool:
    """Whether a file is OWL in a syntax that is not RDF."""
    return bool(_OTHER_OWL(head[:2000])) and b"rdf:RDF" not in head


def read(stream: Stream, syntax: RdfFormat, wanted: set[str], facts: Facts) -> None:
    """Take the wanted kinds of fact from an RDF file."""
    facts.yago3 = facts.yago3 or bool(_YAGO3_SIGNS(stream.head))
    collector = Collector(wanted, facts)
    if syntax in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS) or (
        syntax == RdfFormat.TURTLE and _has_a_triple_a_line(stream.head)
    ):
        _Lines(stream, syntax).feed(collector)
    else:
        _feed_whole(stream, syntax, collector)
    collector.finish()


def _feed_whole(stream: Stream, syntax: RdfFormat, collector: Collector) -> None:
    data: Any = _WellFormed(stream) if syntax == RdfFormat.RDF_XML else stream.data
    try:
        collector.take(parse(data, syntax, lenient=True))
    except (SyntaxError, MemoryError) as error:
        cause = f"cut short, or not valid {syntax.name}: {error.args[0]}"
        if "remote context" in cause:
            cause = "its @context is an address, which is never fetched; paste that context in"
        raise stream.error(getattr(error, "lineno", None), cause) from error


def _has_a_triple_a_line(head: bytes) -> bool:
    """Whether Turtle is written as dumps write it, so that one bad line spoils no other."""
    lines = [line.strip() for line in _DIRECTIVES.sub(b"", head).split(b"\n")[:-1]]
    ended = [line.endswith(b".") for line in lines if line and not line.startswith(b"#")]
    return 2 * sum(ended) > len(ended) and not _CONTINUED(head.rpartition(b"\n")[0])


class _Lines:
    """A dump's triples. A run of lines that has a fault is parsed line by line."""

    def __init__(self, stream: Stream, syntax: RdfFormat) -> None:
        self._stream, self._syntax, self._skipped = stream, syntax, Skipped(stream)
        self._directives = b""

    def feed(self, collector: Collector) -> None:
        chunks = self._stream.chunks()
        for first, chunk in chunks:
            while self._is_unfinished(chunk) and (more := next(chunks, None)):
                chunk += more[1]
            lines = self._stream.line_count + 1 - first
            plain = not self._directives and _plain_triples(chunk, lines)
            if plain and collector.take_columns(*plain):
                continue
            try:
                triples = self._parse(chunk, lines)
            except (SyntaxError, MemoryError):
                triples = list(chain.from_iterable(self._one_by_one(first, chunk)))
            collector.take(triples)
        self._skipped.finish()

    def _is_unfinished(self, chunk: bytes) -> bool:
        """Whether Turtle stops within a statement, which further down can have several lines."""
        return (
            self._syntax == RdfFormat.TURTLE
            and not chunk.endswith(b" .\n")
            and len(chunk) < _LONGEST_STATEMENT
            and not _STATEMENT_END(chunk[-200:])
        )

    def _one_by_one(self, first: int, chunk: bytes) -> Iterator[list[Quad]]:
        for number, line in enumerate(chunk.split(b"\n"), first):
            try:
                yield self._parse(line, 1)
            except (SyntaxError, MemoryError):
                text = line.decode(errors="replace").strip()[:120]
                self._skipped.add(number, f"cut short, or not valid {self._syntax.name}: {text}")

    def _parse(self, text: bytes, lines: int) -> list[Quad]:
        triples = list(parse(self._directives + text, self._syntax, lenient=True))
        if len(triples) != lines and text.count(b"<") > text.count(b">") and _ran_together(triples):
            raise SyntaxError("an IRI is not closed")
        if self._syntax == RdfFormat.TURTLE and (b"@prefix" in text or len(triples) != lines):
            self._keep_directives(text)
        return triples

    def _keep_directives(self, text: bytes) -> None:
        lines = [*self._directives.split(b"\n"), *_DIRECTIVES.findall(text)]
        last = reversed(dict.fromkeys(filter(None, reversed(lines))))
        self._directives = b"".join(line + b"\n" for line in last)


def _plain_triples(chunk: bytes, lines: int) -> tuple[str, list[str], list[str]] | None:
    """The predicate, subjects and objects, if every line is like the first.

    The objects are IRIs, or English texts. Most of a build's lines are such. With commas for what
    they share, they are JSON, which decodes several times faster than Turtle parses.
    """
    if not (first := _PLAIN_LINE(chunk)) or not chunk.endswith(end := first[3]):
        return None
    middle, predicate = first[1], first[2].decode(errors="replace")
    if (middle[-1:], end[:1]) != ((b'"', b'"') if predicate in _TO_TEXT else (b"<", b">")):
        return None
    cells = chunk[1 : -len(end)].replace(middle, b'","').replace(end + b"<", b'","')
    if len(chunk) - len(cells) != lines * (len(middle) + len(end) - 5) + 3:
        return None
    try:
        texts = msgspec.json.decode(b'["%b"]' % cells, type=list[str])
    except ValueError:
        return None
    iris = "".join(texts[::2] if predicate in _TO_TEXT else texts)
    if len(texts) != 2 * lines or any(mark in iris for mark in '<>"\n'):
        return None
    return predicate, texts[::2], texts[1::2]


def _ran_together(triples: list[Quad]) -> bool:
    """Whether the lenient parser took a line that was cut for the start of the next one's IRI."""
    return any(type(term) is NamedNode and "\n" in term.value for term in chain(*triples))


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
