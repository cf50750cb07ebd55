"""A linker that needs no server: a name's entities, as the knowledge base lists them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from itertools import chain, compress, islice, takewhile

from typelink.kb.base import KnowledgeBase
from typelink.kb.store import StoredKB
from typelink.records import Record

_PUNCTUATION = " \"'“”‘’«»()[].,;:!?"
_POSSESSIVE = re.compile(r" ?['’]s?$")
_ARTICLE = re.compile(r"(?i)^the ")
_PLAIN_TITLE = re.compile(r"(?![QP]\d+$)(?=.*[^\W\d_])[^:]+")
"""Any other name could be taken for an identifier."""


class NameLinker:
    """Looks each mention up in the name table that `kb build --names` stored.

    A name that the table lacks is tried as an entity's title, which gives one unscored answer.
    Both are then tried without a possessive, outer punctuation and a leading "the". In a stored
    knowledge base, accents, full stops, dashes and the kind of apostrophe may differ.
    """

    def __init__(self, kb: KnowledgeBase, *, limit: int = 10) -> None:
        self._kb, self._limit = kb, limit
        self._listed = lru_cache(1 << 16)(self._look_up)
        self._similar = lru_cache(1 << 16)(self._similar_titles)

    def link(self, documents: Sequence[Record]) -> None:
        """Set `links` on each mention whose name is known."""
        named = defaultdict(list)
        for document in documents:
            for mention in document["mentions"]:
                named[mention["text"]].append(mention)
        spellings = {name: _spellings(name) for name in named}
        titles = self._titles([each for own in spellings.values() for each in self._unlisted(own)])
        for name, mentions in named.items():
            found = (self._listed(each) or titles.get(each) for each in spellings[name])
            similar = map(self._similar, spellings[name])
            if links := next(filter(None, chain(found, similar)), None):
                for mention in mentions:
                    mention["links"] = copy(links)

    def _unlisted(self, spellings: list[str]) -> Iterator[str]:
        return takewhile(lambda each: not self._listed(each), spellings)

    def _look_up(self, name: str) -> dict[str, float]:
        if not isinstance(self._kb, StoredKB) or not self._kb.summary.names:
            return {}
        best = islice(self._kb.candidates(name).items(), self._limit)
        return {link: float(f"{score:.4g}") for link, score in best}

    def _similar_titles(self, name: str) -> str | dict[str, float]:
        if not isinstance(self._kb, StoredKB) or not _PLAIN_TITLE.fullmatch(name):
            return {}
        links = self._kb.similar_titles(name)[: self._limit]
        return links[0] if len(links) == 1 else {link: round(1 / len(links), 4) for link in links}

    def _titles(self, names: list[str]) -> dict[str, str]:
        """The names that are the title of an entity with classes, with that entity."""
        names = list(filter(_PLAIN_TITLE.fullmatch, names))
        if not names:
            return {}
        found = self._kb.find(names)
        return dict(compress(zip(names, found.keys, strict=True), found.known))


def _spellings(name: str) -> list[str]:
    written = " ".join(name.split())
    owner = _POSSESSIVE.sub("", written)
    forms = dict.fromkeys([written, owner, owner.strip(_PUNCTUATION)])
    return [
        each for form in forms for each in dict.fromkeys([form, _ARTICLE.sub("", form)]) if each
    ]
