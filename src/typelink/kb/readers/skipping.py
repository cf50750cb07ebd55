"""Malformed lines: a few in a long file are skipped and reported, and many are an error."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from heapq import nsmallest

from typelink.errors import InputError
from typelink.kb.readers.streams import NOT_UTF8, Stream, not_text

_SHOWN = 5
_FEW = 10
"""A file may have this many malformed lines, and one more in every thousand."""
_IN_A_ROW = 1000
"""Reading goes on through this many more, as a sorted dump keeps its odd lines together."""
_TABLE_SHARE = 0.01
"""In a short table, a row that does not fit more likely shows that all of it is misread."""


class Skipped:
    """The lines of one file that could not be read."""

    def __init__(self, stream: Stream, *, table: bool = False) -> None:
        self._stream, self._table = stream, table
        self._count = 0
        self._first: list[tuple[int, str]] = []

    def add(self, line: int, cause: str) -> None:
        if line == self._stream.unended_line:
            raise self._stream.error(line, f"{cause}; if the file is cut short, fetch it again")
        self._count += 1
        self._first = nsmallest(_SHOWN, [*self._first, (line, cause)])
        if self._count > _IN_A_ROW + line // 1000:
            raise self._error()

    def text_chunks(self) -> Iterator[tuple[int, str]]:
        """The stream's, in which each line that is not text has been skipped and left empty."""
        return map(self._checked, self._stream.text_chunks())

    def finish(self) -> None:
        """Report what was skipped, or fail if it was too much."""
        lines = self._stream.line_count
        share = _TABLE_SHARE * lines if self._table else (lines - 1) / 2
        if not self._count:
            return
        if self._count > min(_FEW + lines // 1000, share):
            raise self._error()
        logging.getLogger(__name__).warning(
            "%s: skipped %s of %s lines as malformed:%s",
            self._stream.name,
            f"{self._count:,}",
            f"{lines:,}",
            "".join(f"\n  line {line}: {cause}" for line, cause in self._first),
        )

    def _checked(self, chunk: tuple[int, str]) -> tuple[int, str]:
        first, text = chunk
        with suppress(UnicodeEncodeError):  # much faster than a search
            if b"\0" not in text.encode():
                return chunk
        lines = text.split("\n")
        for place, line in enumerate(lines):
            if not_text(line):
                self.add(first + place, NOT_UTF8)
                lines[place] = ""
        return first, "\n".join(lines)

    def _error(self) -> InputError:
        line, cause = self._first[0]
        more = f" ({self._count - 1:,} more lines are malformed)" if self._count > 1 else ""
        return self._stream.error(line, cause + more)
