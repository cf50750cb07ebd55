"""NIF 2.0 in Turtle, as GERBIL reads it."""

from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from typelink.formats.exports.choices import Choice, choices
from typelink.formats.exports.turtle import PREFIXES, document_iri, label_term, link_term, literal
from typelink.formats.source import Options
from typelink.records import Entry

SUFFIX = ".ttl"
HEADER = PREFIXES.encode()

# GERBIL scores types against a known ontology, so the usual labels also get DBpedia's class.
_CLASSES = {
    **dict.fromkeys(["PER", "PERSON"], "dbo:Person"),
    **dict.fromkeys(["ORG", "ORGANIZATION", "ORGANISATION"], "dbo:Organisation"),
    **dict.fromkeys(["LOC", "LOCATION", "GPE", "PLACE"], "dbo:Place"),
}


def encode(entry: Entry, options: Options, counts: Counter[str]) -> bytes:
    """A context and its phrases."""
    counts["textless"] += entry.document.text is None
    document = document_iri(entry.document.id, options.base)
    chosen = distinct(choices(entry), counts)
    answers = (
        (choice, entity_term(document, choice) if choice.link or choice.nil else None)
        for choice in chosen
    )
    return phrases(document, entry.document.text, answers).encode()


def distinct(chosen: Iterable[Choice], counts: Counter[str]) -> list[Choice]:
    """The first choice at each span, since a span is one node and two links would be aliases."""
    first: dict[tuple[int, int], Choice] = {}
    for choice in chosen:
        counts["unwritten"] += first.setdefault(choice[:2], choice) is not choice
    return list(first.values())


def entity_term(document: str, choice: Choice) -> str:
    """The link, or for NIL a node that the same name shares within the document."""
    if choice.link:
        return link_term(choice.link)
    name = "_".join((choice.text or "").split()) or f"{choice.start},{choice.end}"
    return f"<{document}#notInWiki/{quote(name, safe='')}>"


def phrases(document: str, text: str | None, answers: Iterable[tuple[Choice, str | None]]) -> str:
    """The statements about a document and its mentions, each given with its entity's term."""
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
            known = _CLASSES.get(choice.type.upper())
            parts.append(f" ;\n    itsrdf:taClassRef {label_term(choice.type)}")
            parts.append(f", {known}" if known else "")
        if entity:
            parts.append(f" ;\n    itsrdf:taIdentRef {entity}")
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
