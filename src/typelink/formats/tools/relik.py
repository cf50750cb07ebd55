"""ReLiK's output, as `to_dict()` or its server gives it. A span has a title, and no score."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from typelink.formats.draft import Draft, Span, as_struct, link_candidates
from typelink.formats.options import FormatOptions
from typelink.formats.splitting import RawDocument, json_documents, listed_replies
from typelink.io import jsonl
from typelink.io.files import StrPath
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


class _Output(Struct):
    spans: list[tuple[int, int, str, str | list[str] | None] | _Span]
    text: str | None = None
    tokens: list[Any] = []
    candidates: Any = None


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """The saved outputs in a file."""
    return json_documents(path, _outputs)


def parse(
    raw: RawDocument, text: str | None, options: FormatOptions, counts: Counter[str]
) -> Record:
    """One output, or just its list of spans."""
    value = jsonl.decode(raw.data, raw.place)
    if isinstance(value, list):  # the server wraps even one output in a list
        value = value[0] if len(value) == 1 and _outputs(value) else {"spans": value}
    output = as_struct(
        {"spans": value} if isinstance(value, list) else value, _Output, "ReLiK's output"
    )
    text = output.text if text is None else text
    spans = [each if isinstance(each, _Span) else _Span(*each) for each in output.spans]
    draft, definitions = Draft(text), dict(_definitions(output.candidates))
    for span, place in zip(spans, _places(spans, text, output.tokens), strict=True):
        known = {span.label: definitions[span.label]} if span.label in definitions else None
        links = link_candidates([(span.label, None)])
        draft.add(*place, span.name, links=links, link_descriptions=known)
    return draft.record()


def _definitions(candidates: Any) -> Iterator[tuple[str, str]]:
    """The titles that the retriever offered, with their definitions. They are listed by window."""
    match candidates:
        case {"text": str(title), "metadata": {"definition": str(definition)}}:
            yield title, definition
        case [*several] | {"span": [*several]}:
            for each in several:
                yield from _definitions(each)


def _outputs(value: Any) -> list[tuple[None, Any]] | None:
    match value:
        case [{"spans": _}, *_] | [[], *_] | [[list() | dict(), *_], *_]:
            return listed_replies(value)
    return None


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
