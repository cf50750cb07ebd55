"""The warning for input whose candidates are under names that typelink does not read."""

import logging
from collections.abc import Iterable
from itertools import takewhile
from typing import Self

from typelink.records.fields import Record


class Unread:
    """Watches revised records until a mention has `types` or `links`."""

    def __init__(self) -> None:
        self._sound = False
        self._fields: list[str] = []

    def see(self, records: Iterable[Record]) -> Self:
        """Take some revised records into account."""
        for record in () if self._sound else records:
            for mention in record["mentions"]:
                if "types" in mention or "links" in mention:
                    self._sound = True
                    return self
                self._fields = self._fields or list(takewhile("type".__ne__, mention))
        return self

    def merge(self, other: "Unread") -> None:
        """Take into account what another has seen."""
        self._sound |= other._sound
        self._fields = self._fields or other._fields

    def warn(self) -> None:
        """Log a warning if there were mentions, and none had candidates."""
        if self._fields and not self._sound:
            logging.getLogger(__name__).warning(
                "Warning: no mention has `types` or `links`, so there was nothing to revise. The "
                'first has %s. Give the tagger\'s labels as "types": {"ORG": 0.9} and the '
                'linker\'s candidates as "links", or read their output with `typelink convert`.',
                ", ".join(map(repr, self._fields)),
            )
