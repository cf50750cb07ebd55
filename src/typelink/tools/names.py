"""A linker that needs no server: a name's entities, as the knowledge base lists them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from typelink.kb.base import KnowledgeBase
from typelink.kb.store import StoredKB
from typelink.records import Record

_TRIMMINGS = [re.compile(each) for each in (r"\s*['’]s?$", r"(?i)^the\s+", r"^\W+|\W+$")]
_PLAIN_TITLE = re.compile(r"(?![QP]\d+$)[^\W\d_][^:]+")
"""Any other name could be taken for an identifier."""


class NameLinker:
    """Looks each mention up in the name table that `kb build --names` stored.

    A name that the table lacks is tried without a possessive, a leading "the" and outer
    punctuation. Last, it is tried as the title of an entity, which gives one unscored answer.
    """

    def __init__(self, kb: KnowledgeBase, *, limit: int = 10) -> None:
        self._kb, self._limit = kb, limit
        self._listed = lru_cache(1 << 16)(self._look_up)

    def link(self, documents: Sequence[Record]) -> None:
        """Set `links` on each mention whose name is known."""
        unlisted: dict[str, list[Record]] = {}
        for document in documents:
            for mention in document["mentions"]:
                if links := self._listed(mention["text"]):
                    mention["links"] = dict(links)
                else:
                    unlisted.setdefault(mention["text"], []).append(mention)
        titles = [
            (name, title)
            for name in unlisted
            for title in _spellings(name)
            if _PLAIN_TITLE.fullmatch(title)
        ]
        if titles:
            found = self._kb.find([title for _, title in titles])
            for (name, _), key, known in zip(titles, found.keys, found.known, strict=True):
                for mention in unlisted.pop(name, ()) if known else ():
                    mention["links"] = key

    def _look_up(self, name: str) -> dict[str, float]:
        if isinstance(self._kb, StoredKB) and self._kb.summary.names:
            for spelling in _spellings(name):
                if links := self._kb.candidates(spelling):
                    best = islice(links.items(), self._limit)
                    return {link: float(f"{score:.4g}") for link, score in best}
        return {}


def _spellings(name: str) -> list[str]:
    spellings = [" ".join(name.split())]
    for trimming in _TRIMMINGS:
        spellings.append(trimming.sub("", spellings[-1]))
    return [each for each in dict.fromkeys(spellings) if each]
