"""Reading NIF 2.0 and 2.1: contexts and their annotated phrases."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyoxigraph

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span, candidates
from typelink.formats.exports.turtle import ITS, LABELS, NIF
from typelink.formats.source import Options, Piece, at, number, whole
from typelink.io.files import StrPath
from typelink.io.offsets import Utf16
from typelink.records import NIL, Record

SUFFIXES = (".ttl", ".nif", ".nt")

_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
_STRUCTURE = {NIF + name for name in ("Sentence", "Paragraph", "Section", "Title", "Word")}
_COARSE = {
    "person",
    "per",
    "organization",
    "organisation",
    "org",
    "location",
    "place",
    "loc",
    "misc",
}
_is_nil = re.compile(r"(?i:notInWiki|unknown_entity|/NotInLexico)|[/#:]NIL\d*$").search
_is_known = re.compile(r"https?://[^/]*\b(dbpedia|wikidata|wikipedia|yago-knowledge)\.org/").match

Node = dict[str, list[str]]
"""The values of each property."""


class _Answer(NamedTuple):
    link: str | None
    score: str | None
    classes: list[str]


class _Phrase(NamedTuple):
    iri: str
    start: str | None
    end: str | None
    name: str | None
    answers: list[_Answer]


def split(path: StrPath, options: Options) -> Iterator[Piece]:
    """Each context with its phrases. Triples come in any order, so the file is read whole."""
    file = whole(path)
    with at(file.place):
        nodes = _nodes(file.data)
    contexts: dict[str, list[_Phrase]] = {
        iri: []
        for iri, node in nodes.items()
        if NIF + "Context" in node.get(_TYPE, ())
        or (NIF + "isString" in node and NIF + "referenceContext" not in node)
    }
    for iri, node in nodes.items():
        context = _first(node, NIF + "referenceContext")
        if context is not None and (phrase := _phrase(iri, nodes)):
            contexts.setdefault(context, []).append(phrase)
    if not contexts:
        raise InputError(f"{file.place}: this is not NIF: it has no nif:Context")
    shared = Counter(iri.partition("#")[0] for iri in contexts)
    for iri, phrases in contexts.items():
        name = iri.partition("#")[0]
        if shared[name] > 1:
            name = iri
        elif name.startswith(options.base):
            name = unquote(name.removeprefix(options.base))
        node = nodes.get(iri, {})
        data = _first(node, NIF + "isString"), _first(node, NIF + "beginIndex"), phrases
        yield Piece(f"{file.place}, <{iri}>", data, file.size // len(contexts), name)


def parse(piece: Piece, text: str | None, options: Options) -> Record:
    """One context."""
    own, begin, phrases = piece.data
    text = text if own is None else own
    draft = Draft(text)
    answers: dict[Span, list[_Answer]] = defaultdict(list)
    for phrase, span in zip(phrases, _spans(phrases, text or "", begin), strict=True):
        draft.add(*span, phrase.name)
        answers[span] += phrase.answers
    for span, found in answers.items():
        labels = [_label(answer.classes) for answer in found]
        draft.add(
            *span,
            types=next(filter(None, labels), None),
            links=candidates(
                (answer.link, number(answer.score, "taConfidence", float) if answer.score else None)
                for answer in found
                if answer.link
            ),
            classes={
                answer.link: classes
                for answer in found
                if answer.link not in (None, NIL) and (classes := _entity_classes(answer.classes))
            },
        )
    return draft.record()


def _nodes(data: bytes) -> dict[str, Node]:
    nodes: dict[str, Node] = defaultdict(dict)
    triples: Any = pyoxigraph.parse(
        data.removeprefix(b"\xef\xbb\xbf"), pyoxigraph.RdfFormat.TURTLE, lenient=True
    )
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


def _phrase(iri: str, nodes: dict[str, Node]) -> _Phrase | None:
    node = nodes[iri]
    units = [node, *(nodes.get(unit, {}) for unit in node.get(NIF + "annotationUnit", ()))]
    answers = [
        _Answer(
            _link(unit.get(ITS + "taIdentRef", []), nodes),
            _first(unit, ITS + "taConfidence"),
            unit.get(ITS + "taClassRef", []),
        )
        for unit in units
        if ITS + "taIdentRef" in unit or ITS + "taClassRef" in unit
    ]
    kinds = node.get(_TYPE, ())
    if not answers and (NIF + "Context" in kinds or not _STRUCTURE.isdisjoint(kinds)):
        return None
    start, end, name = (_first(node, NIF + each) for each in ("beginIndex", "endIndex", "anchorOf"))
    return _Phrase(iri, start, end, name, answers)


def _link(aliases: list[str], nodes: dict[str, Node]) -> str | None:
    """One name for an entity. Several values of taIdentRef are aliases, never rivals."""
    if not aliases:
        return None
    aliases = aliases + [same for iri in aliases for same in nodes.get(iri, {}).get(_SAME_AS, ())]
    real = [iri for iri in aliases if not _is_nil(iri) or _is_known(iri)]
    return min(
        real, key=lambda iri: (not _is_known(iri), "//dbpedia." not in iri, iri), default=NIL
    )


def _spans(phrases: list[_Phrase], text: str, begin: str | None) -> list[Span]:
    """The offsets in code points from the context's start, however the producer counted."""
    given = [
        (
            number(each.start, f"beginIndex of <{each.iri}>"),
            number(each.end, f"endIndex of <{each.iri}>"),
        )
        for each in phrases
    ]
    shift, point = number(begin or "0", "the context's beginIndex"), Utf16(text).to_points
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


def _local(iri: str) -> str:
    return re.split("[/#]", iri)[-1]


def _label(classes: list[str]) -> str | None:
    """The tagger's label among a phrase's classes: typelink's, NERD's or a lone coarse class."""
    for iri in classes:
        if iri.startswith(LABELS):
            return unquote(iri.removeprefix(LABELS))
    for iri in classes:
        if "//nerd.eurecom.fr/" in iri and _local(iri).lower() in _COARSE:
            return _local(iri)
    if len(classes) == 1 and _local(classes[0]).lower() in _COARSE:
        return _local(classes[0])
    return None


def _entity_classes(classes: list[str]) -> list[str]:
    """The classes that describe the entity. Those that restate the label are no evidence."""
    if any(iri.startswith(LABELS) for iri in classes) or (len(classes) == 1 and _label(classes)):
        return []
    return sorted(iri for iri in classes if "//nerd.eurecom.fr/" not in iri)
