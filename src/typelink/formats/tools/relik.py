"""ReLiK's output, as `to_dict()` or its server gives it. A span has a title, and no score."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from typelink.formats.draft import Draft, Span, as_struct, candidates, link_candidates
from typelink.formats.splitting import Context, JsonReplies, RawDocument
from typelink.records import Record

SUFFIXES = (".json", ".jsonl")


class _Span(Struct, gc=False):
    start: int
    end: int
    label: str
    text: str | list[str] | None = None

    @property
    def name(self) -> str | None:
        return " ".join(self.text) if isinstance(self.text, list) else self.text


_Saved = tuple[int, int, str, str | list[str] | None] | _Span
"""ReLiK's named tuples become arrays in JSON, unless `_asdict` was called."""


class _Triplet(Struct, gc=False):
    subject: _Saved
    label: str
    object: _Saved
    confidence: float | None = None


class _Output(Struct):
    spans: list[_Saved]
    triplets: list[tuple[_Saved, str, _Saved, float | None] | _Triplet] | None = None
    text: str | None = None
    tokens: list[Any] = []
    candidates: Any = None


split = JsonReplies(lambda value: "spans" in value)


def parse(raw: RawDocument, context: Context) -> Record:
    """One output, or just its list of spans."""
    match value := raw.json():
        case [{"spans": _} as only] | [[] | [list() | dict(), *_] as only]:
            value = only  # the server wraps even one output in a list
    output = as_struct(
        {"spans": value} if isinstance(value, list) else value, _Output, "ReLiK's output"
    )
    text = output.text if context.text is None else context.text
    triplets = [t if isinstance(t, _Triplet) else _Triplet(*t) for t in output.triplets or ()]
    saved = [*output.spans, *(end for each in triplets for end in (each.subject, each.object))]
    spans = [each if isinstance(each, _Span) else _Span(*each) for each in saved]
    places = _places(spans, text, output.tokens)
    draft, definitions = Draft(text), dict(_definitions(output.candidates))
    for span, place in zip(spans, places, strict=True):
        known = {span.label: definitions[span.label]} if span.label in definitions else None
        links = link_candidates([(span.label, None)])
        draft.add(*place, span.name, links=links, link_descriptions=known)
    ends = places[len(output.spans) :]
    for each, subject, target in zip(triplets, ends[::2], ends[1::2], strict=True):
        draft.relation(subject, target, labels=candidates([(each.label, each.confidence)]))
    return draft.record()


def _definitions(offered: Any) -> Iterator[tuple[str, str]]:
    """The titles that the retriever offered, with their definitions. They are listed by window."""
    match offered:
        case {"text": str(title), "metadata": {"definition": str(definition)}}:
            yield title, definition
        case [*several] | {"span": [*several]}:
            for each in several:
                yield from _definitions(each)


def _places(spans: list[_Span], text: str | None, tokens: list[Any]) -> list[Span]:
    """The offsets in characters. With `annotation_type="word"`, ReLiK counts tokens."""
    given = [(span.start, span.end) for span in spans]
    words = [str(each.get("text") if isinstance(each, dict) else each) for each in tokens]
    if not text or not words or all(text[each.start : each.end] == each.name for each in spans):
        return given
    if not all(0 <= start < end <= len(words) for start, end in given):
        return given
    places, reached = [], 0
    for word in words:
        if (start := text.find(word, reached)) < 0:
            return given
        reached = start + len(word)
        places.append((start, reached))
    return [(places[start][0], places[end - 1][1]) for start, end in given]
