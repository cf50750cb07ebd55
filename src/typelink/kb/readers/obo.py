"""Ontologies in the OBO format, such as the Human Phenotype Ontology and ChEBI.

Published files break the format's grammar in clauses that are of no use here, so that a strict
parser refuses them. Only the clauses that are taken are parsed.
"""

import re
from collections.abc import Iterator

from typelink.kb.facts import ALIAS_WEIGHT, LOOSE_WEIGHT, Facts, Rank
from typelink.kb.identifiers import entity_key
from typelink.kb.readers.streams import NOT_UTF8, Stream, not_text

is_obo = re.compile(rb"\s*format-version: |(?s:.*[\r\n])?\[Term\]\s+id:").match

_CLAUSE = re.compile(r"([\w-]+):\s*(.*)").fullmatch
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)"\s*(\w*)').match
_PLAIN = {"id", "name", "comment", "is_a", "is_obsolete", "alt_id", "replaced_by"}
_TRAILING = re.compile(r" (?:!(?: |$)|\{[^\s=]+=)").split
"""Where a remark, or a list of qualifiers, begins."""
_ESCAPE = re.compile(r"\\(.)").sub


def read(stream: Stream, wanted: set[str], facts: Facts) -> None:
    """Take the terms, with their parents, names, definitions and former identifiers."""
    for clauses in _terms(stream):
        term = clauses[0][1]
        key = entity_key(term)
        for tag, value in clauses:
            match tag:
                case "is_a" if "taxonomy" in wanted:
                    facts.add_parents(term, value.split()[:1])
                case "name" | "exact_synonym" if "labels" in wanted:
                    facts.add_label(key, value, Rank.PREFERRED if tag == "name" else Rank.ALIAS)
                    if "names" in wanted:
                        facts.add_name(value, key, 1.0 if tag == "name" else ALIAS_WEIGHT)
                case "def" | "comment" if "descriptions" in wanted:
                    rank = Rank.PREFERRED if tag == "def" else Rank.UNTAGGED
                    facts.add_description(key, value, rank)
                case "alt_id" if "redirects" in wanted:
                    facts.add_link("redirects", entity_key(value), key)
                case "replaced_by" if "redirects" in wanted:
                    facts.add_link("redirects", key, entity_key(value))
                case _ if tag.endswith("synonym") and "names" in wanted:
                    facts.add_name(value, key, LOOSE_WEIGHT)
        if "types" in wanted and ("is_obsolete", "true") not in clauses:
            facts.add_concept(term)


def _terms(stream: Stream) -> Iterator[list[tuple[str, str]]]:
    """Each term's tags and values, with its id first."""
    clauses: list[tuple[str, str]] | None = None
    for first, chunk in stream.text_chunks():
        for number, line in enumerate(map(str.strip, chunk.split("\n")), first):
            if line[:1] == "[" and "]" in line:
                if clauses:
                    yield clauses
                clauses = [] if line.startswith("[Term]") else None
            elif line and line[0] != "!" and clauses is not None:
                try:
                    clauses += _clause(line, is_first=not clauses)
                except ValueError as error:
                    cause = f"cut short, or not valid OBO: {error}, in {line[:80]!r}"
                    raise stream.error(number, cause) from None
    if clauses:
        yield clauses


def _clause(line: str, is_first: bool) -> list[tuple[str, str]]:
    """A line's tag and value, if they are of use. An exact synonym gets OBO 1.0's tag."""
    if not (clause := _CLAUSE(line)) or is_first != (clause[1] == "id"):
        raise ValueError("a term is an id, and then lines of `tag: value`")
    tag, value = clause.groups()
    if tag == "def" or tag.endswith("synonym"):
        if not (quoted := _QUOTED(value)):
            raise ValueError("the text lacks a quote")
        tag, value = "exact_synonym" if quoted[2] == "EXACT" else tag, quoted[1]
    elif tag in _PLAIN:
        value = _TRAILING(value, 1)[0].rstrip()
    else:
        return []
    if not_text(value):
        raise ValueError(NOT_UTF8)
    return [(tag, _ESCAPE(lambda escape: " " if escape[1] in "nWt" else escape[1], value))]
