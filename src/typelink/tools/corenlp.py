"""A Stanford CoreNLP server as a tagger."""

import json
import math
from collections.abc import Sequence

from typelink.formats.tools.corenlp import from_reply
from typelink.records import Record
from typelink.tools.pieces import cut, gather
from typelink.tools.server import PROBE, Server, sendable

_PROPERTIES = {
    "annotators": "tokenize,ssplit,pos,lemma,ner",
    "ner.applyFineGrained": "false",
    "outputFormat": "json",
}


class CoreNLPTagger(Server):
    """A CoreNLP server, such as `http://localhost:9000`. It gives one label for each mention."""

    def tag(self, texts: Sequence[str]) -> list[list[Record]]:
        """For each text, its mentions."""
        pieces = list(cut([sendable(text) for text in texts], self.max_characters))
        return gather(len(texts), pieces, self.map(self._ask, [each.text for each in pieces]))

    def probe(self) -> None:
        self._ask(PROBE)

    def _ask(self, text: str) -> list[Record]:
        milliseconds = math.ceil(self.client.timeout * 1000)  # or the server stops after 15 s
        mentions: list[Record] = self._request(
            lambda reply: from_reply(reply, text)["mentions"],
            params={"properties": json.dumps(_PROPERTIES | {"timeout": str(milliseconds)})},
            content=text.encode(),
            headers={"Content-Type": "text/plain; charset=utf-8"},  # a form would be URL-decoded
        )
        names = (each for each in mentions if each.get("types"))
        return [{key: each[key] for key in ("start", "end", "types")} for each in names]
