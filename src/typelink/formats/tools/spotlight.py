"""DBpedia Spotlight's replies to /candidates and /annotate, as JSON or XML."""

import html
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import Struct, field

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span, as_struct, candidates
from typelink.formats.splitting import Context, JsonReplies, RawDocument
from typelink.io.offsets import Utf16
from typelink.records import Record

SUFFIXES = (".json", ".jsonl", ".xml")

T = TypeVar("T")


class _Tagged(Struct, rename=lambda name: f"@{name}"):
    """Spotlight's JSON is its XML, with `@` before the name of each attribute."""


class _Candidate(_Tagged):
    uri: str
    score: float | None = field(name="@finalScore", default=None)
    types: str | None = None


class _Spot(_Tagged):
    name: str | int
    offset: int
    resources: list[_Candidate] | _Candidate | None = field(name="resource", default=None)


class _Answer(_Tagged):
    uri: str = field(name="@URI")
    name: str | int = field(name="@surfaceForm")
    offset: int
    score: float | None = field(name="@similarityScore", default=None)
    types: str | None = None


class _Reply(_Tagged):
    text: str | None = None
    spots: list[_Spot] | _Spot | None = field(name="surfaceForm", default=None)
    answers: list[_Answer] | _Answer | None = field(name="Resources", default=None)


def from_reply(reply: Any, text: str | None = None, spans: Iterable[Span] | None = None) -> Record:
    """A decoded JSON reply as a record with `links` and `classes`.

    `text` replaces the reply's echo. Where the request gave `spans` (here in code points), the
    reply is matched to them by offset, because its names may be escaped or respelled.
    """
    parsed = _as_reply(reply)
    echo = parsed.text
    if spans is None and echo and echo.lstrip().startswith(("<annotation ", "<?xml ")):
        echo, spans = _request(echo)
    text = echo if text is None else text
    ends = defaultdict(list)
    for start, end in spans or ():
        ends[start].append(end)

    spots: list[tuple[str | int, int, Iterable[_Candidate | _Answer]]] = [
        *((spot.name, spot.offset, _listed(spot.resources)) for spot in _listed(parsed.spots)),
        *((answer.name, answer.offset, [answer]) for answer in _listed(parsed.answers)),
    ]
    draft, offsets = Draft(text), Utf16(text or "")
    found: dict[Span, list[_Candidate | _Answer]] = defaultdict(list)
    for name, offset, resources in spots:
        start = offsets.to_points(offset)
        if spans is None:
            end = start + len(str(name))
            draft.add(start, end, str(name))
        elif start in ends:
            end = _nearest(ends[start], start + len(html.unescape(str(name))))
        else:
            raise InputError(f"{name!r:.80} is placed at {offset}, where no given span starts")
        found[start, end] += resources
    for span, resources in found.items():
        draft.add(
            *span,
            links=candidates((each.uri, each.score) for each in resources),
            classes={each.uri: [*_classes(each.types)] for each in resources if each.types},
        )
    return draft.record()


split = JsonReplies(lambda value: True)


def parse(raw: RawDocument, context: Context) -> Record:
    """One saved reply."""
    is_xml = raw.data.lstrip().startswith(b"<")
    return from_reply(_from_xml(raw.data) if is_xml else raw.json(), context.text)


def _from_xml(data: bytes) -> Record:
    """An XML reply in the shape of the JSON one."""
    from typelink.formats.markup import Element, parse_xml

    def tagged(element: Element) -> Record:
        return {f"@{name}": value for name, value in element.items()}

    root = parse_xml(data, ("annotation", "Annotation"), "a Spotlight reply")
    spots = [
        tagged(spot) | {"resource": list(map(tagged, spot.iter("resource")))}
        for spot in root.iter("surfaceForm")
    ]
    answers = list(map(tagged, root.iter("Resource")))
    return {"annotation": tagged(root) | {"surfaceForm": spots, "Resources": answers}}


def _request(echo: str) -> tuple[str | None, list[Span] | None]:
    """The text and spans of a request to SpotXmlParser, which /candidates echoes whole."""
    try:
        request = _as_reply(_from_xml(echo.encode()))
    except InputError:  # the text itself was some other XML
        return echo, None
    point = Utf16(request.text or "").to_points
    starts = [(point(spot.offset), str(spot.name)) for spot in _listed(request.spots)]
    return request.text, [(start, start + len(name)) for start, name in starts]


def _as_reply(reply: Any) -> _Reply:
    if not isinstance(reply, dict) or not reply.keys() & {"annotation", "@text", "Resources"}:
        raise InputError(f"this is not a Spotlight reply: {reply!r:.100}")
    return as_struct(reply.get("annotation", reply) or {}, _Reply, "a Spotlight reply")


def _listed(value: list[T] | T | None) -> list[T]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _nearest(ends: list[int], wanted: int) -> int:
    return min(ends, key=lambda end: abs(end - wanted))


@lru_cache(1 << 12)
def _classes(types: str) -> tuple[str, ...]:
    return tuple(name for part in types.split(",") if (name := part.strip()))
