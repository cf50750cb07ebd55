"""A DBpedia Spotlight server as a linker, on the tagger's own spans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from typelink.formats.tools.spotlight import from_reply
from typelink.io.offsets import Utf16
from typelink.records import Record
from typelink.tools.pieces import cut
from typelink.tools.server import PROBE, Server, sendable


class _Request(NamedTuple):
    text: str
    mentions: dict[tuple[int, int], list[Record]]
    """By their span in this text, in order."""


class SpotlightLinker(Server):
    """A Spotlight server, such as `http://localhost:2222/rest`. Its classes go in `classes`."""

    def link(self, documents: Sequence[Record]) -> None:
        """Set `links` and `classes` on each mention for which Spotlight has candidates."""
        requests = [each for document in documents for each in self._requests(document)]
        for request, found in zip(requests, self.map(self._ask, requests), strict=True):
            for spot in found:
                fields: Record = {key: spot[key] for key in ("links", "classes") if key in spot}
                for mention in request.mentions[spot["start"], spot["end"]]:
                    mention |= fields

    def probe(self) -> None:
        self._ask(_Request(PROBE, {(0, PROBE.index(" ")): []}))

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

    def _ask(self, request: _Request) -> list[Record]:
        text, spans = request
        root, offsets = Element("annotation", text=text), Utf16(text)
        for start, end in spans:
            name = " ".join(text[start:end].split())
            SubElement(root, "surfaceForm", name=name, offset=str(offsets.to_units(start)))
        return self._post(
            "" if self.client.url.rstrip("/").endswith("/candidates") else "/candidates",
            lambda reply: from_reply(reply, text, spans),
            data={
                "text": tostring(root, encoding="unicode"),
                "spotter": "SpotXmlParser",
                "confidence": "0",  # any more, and Spotlight drops the alternatives
                "support": "0",
            },
            headers={"Accept": "application/json"},
        )
