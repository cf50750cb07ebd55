"""NIF 2.0 in Turtle, as GERBIL reads it."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from typelink.formats.exports.choices import Choice, distinct_spans, final_choices
from typelink.formats.exports.turtle import (
    PREFIXES,
    document_iri,
    label_term,
    link_iri,
    literal,
    nil_iri,
    type_class,
)
from typelink.formats.options import FormatOptions
from typelink.records import Entry, Record, check_all

SUFFIX = ".ttl"
HEADER = PREFIXES.encode()
DISTINCT_IDS = True


def to_turtle(records: Iterable[Record]) -> bytes:
    """Records as NIF, with its prefixes."""
    options = FormatOptions()
    return HEADER + b"".join(encode(entry, options, Counter()) for entry in check_all(records))


def encode(entry: Entry, options: FormatOptions, counts: Counter[str]) -> bytes:
    """A context and its phrases."""
    counts["textless"] += entry.document.text is None
    document, chosen = document_iri(entry.document.id, options.base), final_choices(entry)
    answers = (
        (each, link_iri(each.link) if each.link else nil_iri(document, each) if each.nil else None)
        for each in map(chosen.__getitem__, distinct_spans(chosen, range(len(chosen)), counts))
    )
    return phrases(document, entry.document.text, answers).encode()


def context_term(document: str, text: str | None) -> str:
    """The node of a document's whole text."""
    return f"<{document}#char=0,{'' if text is None else len(text)}>"


def phrases(
    document: str,
    text: str | None,
    answers: Iterable[tuple[Choice, str | None]],
    inverse: str | None = None,
) -> str:
    """The statements about a document and its mentions, each given with its entity's IRI.

    `inverse` is a property that leads back from each entity to its mention.
    """
    length = None if text is None else len(text)
    context = context_term(document, text)
    parts = [f"\n{context} a nif:Context, nif:String, nif:RFC5147String"]
    if text is not None:
        parts.append(f" ;\n    nif:isString {literal(text)} ;\n    {_offsets(0, len(text))}")
    for choice, entity in answers:
        start, end = choice.start, choice.end
        whole = f";length={end}" if end - start == length else ""  # else it would be the context
        phrase = f"<{document}#char={start},{end}{whole}>"
        parts.append(
            f" .\n\n{phrase} a nif:Phrase, nif:String, nif:RFC5147String ;\n"
            f"    nif:referenceContext {context} ;\n    {_offsets(start, end)}"
        )
        if choice.text is not None:
            parts.append(f" ;\n    nif:anchorOf {literal(choice.text)}")
        if choice.type:
            parts.append(_class_refs(choice.type))
        if entity:
            parts.append(f" ;\n    itsrdf:taIdentRef <{entity}>")
        if choice.confidence is not None:
            parts.append(f' ;\n    itsrdf:taConfidence "{choice.confidence}"^^xsd:double')
        if entity and inverse:
            parts.append(f" .\n<{entity}> {inverse} {phrase}")
    return "".join(parts) + " .\n"


@lru_cache(1 << 10)
def _class_refs(label: str) -> str:
    known = type_class(label)  # GERBIL scores types against an ontology
    return f" ;\n    itsrdf:taClassRef {label_term(label)}" + (f", dbo:{known}" if known else "")


def _offsets(start: int, end: int) -> str:
    return (
        f'nif:beginIndex "{start}"^^xsd:nonNegativeInteger ;\n'
        f'    nif:endIndex "{end}"^^xsd:nonNegativeInteger'
    )
