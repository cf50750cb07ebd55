"""A Stanford CoreNLP server as a tagger."""

import json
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
        mentions = self._post(
            "",
            lambda reply: from_reply(reply, text),
            params={"properties": json.dumps(_PROPERTIES)},
            content=text.encode(),
            headers={"Content-Type": "text/plain; charset=utf-8"},  # a form would be URL-decoded
        )
        return [{key: each.get(key) for key in ("start", "end", "types")} for each in mentions]
