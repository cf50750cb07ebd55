"""An IRI for each linked entity, which suits the knowledge base that it comes from."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from typelink.formats.exports.turtle import is_code, link_iri, own_iri
from typelink.kb import homes, members
from typelink.kb.identifiers import entity_iri, title_of

if TYPE_CHECKING:
    from typelink.kb import KnowledgeBase

_MAX_REMEMBERED = 1 << 20
_SAMPLE = 200
_is_worded = re.compile(r"[^\W\d_a-z][^\W\d_A-Z]|.*_[^0-9]").match
"""Whether a link that nothing knows is spelled as titles are, and not as ids."""


class Iris:
    """With a knowledge base, redirects and same-as links lead to one IRI."""

    def __init__(self, kb: "KnowledgeBase | None") -> None:
        self._kb = kb
        self._catalogues = list(filter(_has_own_ids, members(kb))) if kb else []
        self._known: dict[str, tuple[str, str]] = {}

    def of(self, links: Collection[str]) -> dict[str, tuple[str, str]]:
        """The key and the IRI of these links, and perhaps of others."""
        if self._kb is None:
            return {link: (link, link_iri(link)) for link in links}
        known = self._known = self._known if len(self._known) < _MAX_REMEMBERED else {}
        if new := [link for link in links if link not in known]:
            found = self._kb.find(new)
            rows = zip(new, found.keys, found.known, homes(self._kb, new), strict=True)
            for link, key, is_known, home in rows:
                if title_of(key) != key or (not is_known and ":" in link and link != key):
                    iri = link_iri(key if is_known else link)  # it says where it is from
                elif is_known:
                    iri = own_iri(key) if home in self._catalogues else entity_iri(key)
                else:
                    own = self._catalogues and not _is_worded(key)
                    iri = own_iri(key) if own else link_iri(key)
                known[link] = key, iri
        return known


def _has_own_ids(kb: "KnowledgeBase") -> bool:
    """Whether the bare keys of a knowledge base are its own ids, and not Wikipedia's titles.

    A title spells its entity's name. The classes say nothing of this: any catalogue has `Person`.
    """
    keys = [key for key in kb.sample(_SAMPLE) if title_of(key) == key]
    own = sum(map(_is_own_id, keys, kb.entity_names(keys)))
    return 2 * own > len(keys)


def _is_own_id(key: str, name: str | None) -> bool:
    if is_code(key) or key[:1].islower():
        return True
    return name is not None and not key.replace("_", " ").startswith(name)
