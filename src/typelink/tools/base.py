"""What a tagger and a linker must do. Any object with the one method will serve."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from typelink.records import Record


class Tagger(Protocol):
    """Finds mentions and scores their types."""

    def tag(self, texts: Sequence[str]) -> Iterable[list[Record]]:
        """For each text, its mentions: `start` and `end` in code points, and `types`."""


class Linker(Protocol):
    """Proposes entities for mentions that a tagger found."""

    def link(self, documents: Sequence[Record]) -> None:
        """Set `links`, and `classes` if they are known, on the documents' `mentions`.

        Each document has its `text`, and each mention its `start`, `end` and `text`.
        """
