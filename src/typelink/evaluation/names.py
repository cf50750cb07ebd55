"""Readable names for identifiers that spell none, such as QIDs."""

import re
from collections.abc import Iterable

from typelink.kb.base import KnowledgeBase
from typelink.labels.classes import Classes

_OPAQUE = re.compile("[0-9]").search  # spares looking up most titles


class DisplayNames:
    """The names that a knowledge base has, if there is one."""

    def __init__(self, kb: KnowledgeBase | None) -> None:
        self.kb, self._classes = kb, Classes(kb)

    def of_links(self, links: Iterable[str]) -> dict[str, str]:
        """The links that have a name, each with it."""
        if self.kb is None:
            return {}
        wanted = list(filter(_OPAQUE, dict.fromkeys(links)))
        found = zip(wanted, self.kb.entity_names(wanted), strict=True)
        return {link: name for link, name in found if name}

    def of_classes(self, classes: Iterable[str]) -> dict[str, str]:
        """The classes that have a name, each with it."""
        return self._classes.names(filter(_OPAQUE, dict.fromkeys(classes)))
