"""NIF 2.0 in Turtle, as GERBIL reads it."""

from collections import Counter
from collections.abc import Iterable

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


def phrases(document: str, text: str | None, answers: Iterable[tuple[Choice, str | None]]) -> str:
    """The statements about a document and its mentions, each given with its entity's IRI."""
    context = f"<{document}#char=0,{'' if text is None else len(text)}>"
    parts = [f"\n{context} a nif:Context, nif:String, nif:RFC5147String"]
    if text is not None:
        parts.append(f" ;\n    nif:isString {literal(text)} ;\n    {_offsets(0, len(text))}")
    for choice, entity in answers:
        parts.append(
            f" .\n\n{phrase_term(document, text, choice)} a nif:Phrase, nif:String, "
            f"nif:RFC5147String ;\n    nif:referenceContext {context} ;\n"
            f"    {_offsets(choice.start, choice.end)}"
        )
        if choice.text is not None:
            parts.append(f" ;\n    nif:anchorOf {literal(choice.text)}")
        if choice.type:
            known = type_class(choice.type)  # GERBIL scores types against an ontology
            parts.append(f" ;\n    itsrdf:taClassRef {label_term(choice.type)}")
            parts.append(f", dbo:{known}" if known else "")
        if entity:
            parts.append(f" ;\n    itsrdf:taIdentRef <{entity}>")
        if choice.confidence is not None:
            parts.append(f' ;\n    itsrdf:taConfidence "{choice.confidence}"^^xsd:double')
    return "".join(parts) + " .\n"


def phrase_term(document: str, text: str | None, choice: Choice) -> str:
    """A mention's node. One that covers the whole text must not be the context's."""
    whole = text is not None and choice.end - choice.start == len(text)
    return f"<{document}#char={choice.start},{choice.end}{f';length={choice.end}' * whole}>"


def _offsets(start: int, end: int) -> str:
    return (
        f'nif:beginIndex "{start}"^^xsd:nonNegativeInteger ;\n'
        f'    nif:endIndex "{end}"^^xsd:nonNegativeInteger'
    )
