"""A DBpedia Spotlight server as a linker, on the tagger's own spans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element, SubElement, tostring

from typelink.formats.draft import Span
from typelink.formats.merge import trimmed
from typelink.formats.tools.spotlight import from_reply
from typelink.io.offsets import Utf16
from typelink.records import Record
from typelink.tools.pieces import cut
from typelink.tools.server import PROBE, Server, sendable


class _Request(NamedTuple):
    text: str
    mentions: dict[Span, list[Record]]
    """By their span in this text, in order."""


class SpotlightLinker(Server):
    """A Spotlight server, such as `http://localhost:2222/rest`. Its classes go in `classes`."""

    def __init__(self, url: str, **settings: Any) -> None:
        super().__init__(url, **settings)
        parts = urlsplit(url)
        base = parts.path.rstrip("/").removesuffix("/candidates").removesuffix("/annotate")
        self.client.url = parts._replace(path=base).geturl()

    def link(self, documents: Sequence[Record]) -> None:
        """Set `links` and `classes` on each mention for which Spotlight has candidates."""
        requests = [each for document in documents for each in self._requests(document)]
        for request, found in zip(requests, self.map(self._ask, requests), strict=True):
            for span, spot in found.items():
                fields: Record = {key: spot[key] for key in ("links", "classes") if key in spot}
                for mention in request.mentions[span]:
                    mention |= fields

    def probe(self) -> None:
        self._ask(_Request(PROBE, {(0, PROBE.index(" ")): [], (0, len(PROBE)): []}))  # both paths

    def _requests(self, document: Record) -> Iterator[_Request]:
        """One for each piece with mentions, stretched to hold the last of them whole."""
        text = sendable(document["text"])
        waiting = [
            each for each in document["mentions"] if text[each["start"] : each["end"]].strip()
        ]
        waiting.sort(key=lambda each: (each["start"], each["end"]), reverse=True)
        for _, start, piece in cut([text], self.max_characters):
            end, own = start + len(piece), []
            while waiting and waiting[-1]["start"] < end:
                own.append(waiting.pop())
            if own:
                start = min(start, own[0]["start"])
                mentions = defaultdict(list)
                for each in own:
                    mentions[each["start"] - start, each["end"] - start].append(each)
                yield _Request(text[start : max(end, *(each["end"] for each in own))], mentions)

    def _ask(self, request: _Request) -> dict[Span, Record]:
        """What Spotlight has for each span.

        Only /candidates gives alternatives, and only /annotate takes spans. So the spans that
        /candidates does not find by itself get one answer each from /annotate.
        """
        text, spans = request
        spots = self._spots("/candidates", {"text": text}, text)
        loose = {trimmed(text, span): spot for span, spot in spots.items()}
        found = {
            span: spot
            for span in spans
            if (spot := spots.get(span) or loose.get(trimmed(text, span)))
        }
        if left := [span for span in spans if span not in found]:
            form = {"text": _as_xml(text, left), "spotter": "SpotXmlParser"}
            found |= self._spots("/annotate", form, text, left)
        return found

    def _spots(
        self, path: str, form: dict[str, str], text: str, spans: list[Span] | None = None
    ) -> dict[Span, Record]:
        spots = self._request(
            lambda reply: from_reply(reply, text, spans)["mentions"],
            path=path,
            data=form | {"confidence": "0", "support": "0"},  # any more drops the alternatives
            headers={"Accept": "application/json"},
        )
        return {(each["start"], each["end"]): each for each in spots if "links" in each}


def _as_xml(text: str, spans: list[Span]) -> str:
    root, offsets = Element("annotation", text=text), Utf16(text)
    for start, end in spans:
        name = " ".join(text[start:end].split())
        SubElement(root, "surfaceForm", name=name, offset=str(offsets.to_units(start)))
    return tostring(root, encoding="unicode")
