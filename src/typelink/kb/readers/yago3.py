"""YAGO 3's tables of triples."""

import re
from collections.abc import Iterator
from functools import lru_cache

from typelink.kb.facts import Facts
from typelink.kb.identifiers import NAMESPACES, YAGO
from typelink.kb.readers.rdf import COMMENTS
from typelink.kb.readers.skipping import Skipped
from typelink.kb.readers.streams import Stream
from typelink.kb.readers.triples import Collector, Term, Text, Triple

_ROW = re.compile(
    COMMENTS + rb"(<id_[^\t]*>\t)?<[^\t]+>\t(<\w+>|rdfs?:\w+|owl:\w+|skos:\w+)\t[^\t\n]*[^\s.;,]"
    rb"(\t[^\t\n.]*|\t[0-9.E-]{2,})?\r?(\n|$)"
).match
_ESCAPE = re.compile(r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})").sub


def is_table(head: bytes) -> bool:
    """Whether a file has YAGO 3's rows: perhaps a fact's id, then a triple without a full stop."""
    return bool(_ROW(head))


def read(stream: Stream, wanted: set[str], facts: Facts) -> None:
    """Take the wanted kinds of fact from one of YAGO 3's TSV files."""
    facts.yago3 = True
    collector = Collector(wanted, facts)
    collector.take(_triples(stream))
    collector.finish()


@lru_cache(1 << 16)
def _term(cell: str) -> Term:
    if cell.startswith('"'):
        text, quote, suffix = cell[1:].rpartition('"')
        if quote:  # the languages have three letters, as in "Rome"@eng
            return Text(text, suffix[1:3] if suffix.startswith("@") else None)
    elif cell.startswith("<") and cell.endswith(">"):
        name = _ESCAPE(lambda match: chr(int(match[1], 16)), cell[1:-1])
        return Term(name if name.startswith(("http://", "https://")) else YAGO + name)
    else:
        prefix, _, name = cell.partition(":")
        if name and prefix.isalpha():
            return Term(NAMESPACES.get(prefix, f"{prefix}:") + name)
    raise ValueError(f"{cell[:80]!r} is not a whole term")


def _triples(stream: Stream) -> Iterator[Triple]:
    skipped = Skipped(stream)
    for first, chunk in skipped.text_chunks():
        for number, line in enumerate(chunk.split("\n"), first):
            if not line.strip() or line.startswith("#"):
                continue
            cells = line.split("\t")
            start = not cells[0] or cells[0].startswith("<id_")
            try:
                subject, predicate, value = cells[start : start + 3]
                yield Triple(_term(subject), _term(predicate), _term(value))
            except ValueError as error:
                skipped.add(number, f"cut short, or not a YAGO fact ({error})")
    skipped.finish()
