"""Reading NIF 2.0 and 2.1: contexts and their annotated phrases."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyoxigraph

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span, link_candidates, same_name
from typelink.formats.exports.turtle import ITS, NIF
from typelink.formats.gold.nif_answers import TYPE, NifAnswer, NifAnswers, Node
from typelink.formats.locate import is_inside_word
from typelink.formats.options import FormatOptions
from typelink.formats.places import in_place, parse_number
from typelink.formats.splitting import Context, RawDocument, whole_file
from typelink.io.files import StrPath
from typelink.io.offsets import Utf16
from typelink.records import Record, check

SUFFIXES = (".ttl", ".nif", ".nt")

_STRUCTURE = {NIF + name for name in ("Sentence", "Paragraph", "Section", "Title", "Word")}
_MAX_COMPARED = 200
# Strings and comments are matched too, so that no < in them is taken for the start of an IRI.
_IRI_OR_TEXT = (
    rb'''(<[^<>\n]*+>)|"""(?:[^"\\]++|\\.|"(?!""))*+"""|\'\'\'(?:[^'\\]++|\\.|'(?!\'\'))*+\'\'\''''
    rb"""|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|\\.|#[^\n]*+"""
)
_BAD_ESCAPE = re.compile(rb'\\(?!u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|U00[01][0-9a-fA-F]{5})("?)')


class _Phrase(NamedTuple):
    iri: str
    start: str | None
    end: str | None
    name: str | None
    answers: list[NifAnswer]


class _NifContext(NamedTuple):
    text: str | None
    begin: str | None
    phrases: list[_Phrase]
    mended: int
    """How many of the file's IRIs had invalid escapes; only its first context tells."""


def from_turtle(data: bytes, place: str) -> list[Record]:
    """The records in some NIF, each with its context's IRI as its id, less the fragment."""
    records = []
    for raw in _contexts(RawDocument(place, data, len(data)), None):
        with in_place(raw.place):
            record = {"id": raw.id, **parse(raw, Context(None, FormatOptions(), Counter()))}
        records.append(check(record, raw.place).record)
    return records


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """Each context with its phrases. Triples come in any order, so the file is read whole."""
    return _contexts(whole_file(path), options.base)


def parse(raw: RawDocument, context: Context) -> Record:
    """One context. A phrase whose anchor is nowhere near its offsets is listed, and left out."""
    own, begin, phrases, mended = raw.data
    text, counts = context.text if own is None else own, context.counts
    counts["bad iri"] += mended
    draft, unplaced = Draft(text), []
    answers: dict[Span, list[NifAnswer]] = defaultdict(list)
    for phrase, span in zip(phrases, _spans(phrases, text or "", begin), strict=True):
        name = phrase.name
        if own is not None and name is not None and not _fits(own, span, name):
            if (place := _mended(own, span, name)) is None:
                unplaced.append(name)
                continue
            counts["wrong anchor"] += 1
            span = place
        if own is None:
            draft.add(*span, name)
        answers[span] += phrase.answers
    counts["unplaced"] += len(unplaced)
    for span, found in answers.items():
        draft.add(
            *span,
            types=next((each.label for each in found if each.label), None),
            links=link_candidates(
                (each.link, parse_number(each.score, "taConfidence", float) if each.score else None)
                for each in found
                if each.link
            ),
            link_names={each.link: each.name for each in found if each.name},
            classes={each.link: each.classes for each in found if each.classes},
            nil_id=next((each.local for each in found if each.local), None),
        )
    return draft.record(unplaced=unplaced or None)


def _contexts(file: RawDocument, base: str | None) -> Iterator[RawDocument]:
    data, mended = file.data.removeprefix(codecs.BOM_UTF8), 0
    with in_place(file.place):
        if _BAD_ESCAPE.search(data):
            data, mended = _with_valid_iris(data)
        nodes = _nodes(data)
    contexts: dict[str, list[_Phrase]] = {
        iri: []
        for iri, node in nodes.items()
        if NIF + "Context" in node.get(TYPE, ())
        or (NIF + "isString" in node and NIF + "referenceContext" not in node)
    }
    answers = NifAnswers(nodes, contexts)
    for iri, node in nodes.items():
        context = _first(node, NIF + "referenceContext")
        if context is not None and (phrase := _phrase(iri, nodes, answers)):
            contexts.setdefault(context, []).append(phrase)
    if not contexts:
        raise InputError("this is not NIF: it has no nif:Context", file.place)
    shared = Counter(iri.partition("#")[0] for iri in contexts)
    for iri, phrases in contexts.items():
        name = iri.partition("#")[0]
        if shared[name] > 1:
            name = iri
        elif base is not None and name.startswith(base):
            name = unquote(name.removeprefix(base))
        text, begin = (_first(nodes.get(iri, {}), NIF + key) for key in ("isString", "beginIndex"))
        found, mended = _NifContext(text, begin, phrases, mended), 0
        yield RawDocument(f"{file.place}, <{iri}>", found, file.size // len(contexts), name)


def _with_valid_iris(data: bytes) -> tuple[bytes, int]:
    """Turtle with the stray backslashes in its IRIs percent-encoded, and how many there were."""
    total = 0

    def mend(token: re.Match[bytes]) -> bytes:
        nonlocal total
        if token[1] is None or b"\\" not in token[1]:
            return token[0]
        iri, count = _BAD_ESCAPE.subn(lambda bad: b"%22" if bad[1] else b"%5C", token[1])
        total += count
        return iri

    return re.sub(_IRI_OR_TEXT, mend, data, flags=re.DOTALL), total


def _nodes(data: bytes) -> dict[str, Node]:
    nodes: dict[str, Node] = defaultdict(dict)
    triples: Any = pyoxigraph.parse(data, pyoxigraph.RdfFormat.TURTLE, lenient=True)
    try:
        for subject, predicate, value, _ in triples:
            if not isinstance(value, pyoxigraph.Triple):
                nodes[subject.value].setdefault(predicate.value, []).append(value.value)
    except SyntaxError as error:
        raise InputError(f"not valid Turtle ({error})") from None
    except MemoryError:  # the parser's buffer is full
        raise InputError("a text is over the limit of 16 MiB; split the document") from None
    return dict(nodes)


def _first(node: Node, name: str) -> str | None:
    return node[name][0] if name in node else None


def _phrase(iri: str, nodes: dict[str, Node], answers: NifAnswers) -> _Phrase | None:
    node = nodes[iri]
    units = [node, *(nodes.get(unit, {}) for unit in node.get(NIF + "annotationUnit", ()))]
    found = [
        answers.of(unit)
        for unit in units
        if ITS + "taIdentRef" in unit or ITS + "taClassRef" in unit
    ]
    kinds = node.get(TYPE, ())
    # GERBIL gives a span that covers the whole text the IRI of its context.
    only_context = NIF + "Context" in kinds and NIF + "Phrase" not in kinds
    if not found and (only_context or not _STRUCTURE.isdisjoint(kinds)):
        return None
    start, end, name = (_first(node, NIF + each) for each in ("beginIndex", "endIndex", "anchorOf"))
    return _Phrase(iri, start, end, name, found)


def _spans(phrases: list[_Phrase], text: str, begin: str | None) -> list[Span]:
    """The offsets in code points from the context's start, however the producer counted."""
    given = [
        (
            parse_number(each.start, f"beginIndex of <{each.iri}>"),
            parse_number(each.end, f"endIndex of <{each.iri}>"),
        )
        for each in phrases
    ]
    shift, point = parse_number(begin or "0", "the context's beginIndex"), Utf16(text).to_points
    if not shift and text.isascii():
        return given
    readings = [
        given,
        [(start - shift, end - shift) for start, end in given],
        [(point(start), point(end)) for start, end in given],
    ]
    return max(
        readings,
        key=lambda spans: sum(
            text[start:end] == each.name for (start, end), each in zip(spans, phrases, strict=True)
        ),
    )


def _fits(text: str, span: Span, anchor: str) -> bool:
    return 0 <= span[0] <= span[1] <= len(text) and same_name(text[slice(*span)], anchor)


def _mended(text: str, span: Span, anchor: str) -> Span | None:
    """Where a phrase is, if its anchor and its offsets disagree only a little.

    The offsets count, as in GERBIL, unless they cut a word and the anchor overlaps them.
    """
    start, end = span
    found = text[start:end] if 0 <= start < end <= len(text) else ""
    ragged = not found or found != found.strip() or any(is_inside_word(text, at) for at in span)
    near = text.find(anchor, max(0, start - len(anchor) + 1), max(0, end + len(anchor) - 1))
    if anchor and ragged and near >= 0:
        return near, near + len(anchor)
    one, other = found.casefold()[:_MAX_COMPARED], anchor.casefold()[:_MAX_COMPARED]
    alike = one in other or other in one or SequenceMatcher(None, one, other).ratio() >= 0.5
    return span if found.strip() and alike else None
