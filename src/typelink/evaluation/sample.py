"""A random sample of the changes, as rows of a sheet in which to judge them."""

import heapq
import random
from collections.abc import Iterator
from typing import NamedTuple

from typelink.errors import InputError
from typelink.evaluation.choices import Choices, Chosen, document_id
from typelink.evaluation.names import DisplayNames
from typelink.io.spreadsheet import encode_rows
from typelink.io.terminal import printable
from typelink.records import NIL, Entry, is_nil
from typelink.records.context import in_context, surface

ORIGIN = "sampled from"

_HEADER = ["verdict (better, worse or same)", "mention", "old type", "old link", "new type"]
_HEADER += ["new link", "context", "document", "start", "end", ORIGIN]
_CONTEXT = 150


class Change(NamedTuple):
    words: str
    old: tuple[str, str]
    new: tuple[str, str]
    context: str
    document: str
    start: int
    end: int
    link_names: dict[str, str]


def find_changes(
    entry: Entry, number: int, before: Choices, after: Choices
) -> Iterator[tuple[int, Change]]:
    """The changes in the `number`th document, each with its mention's index."""
    for index, (a, b, c, d) in enumerate(zip(*before, *after, strict=True)):
        if (a != c or b != d) and (old := _pair(a, b)) != (new := _pair(c, d)):
            mention = entry.mentions[index]
            words, context = (
                surface(mention, entry.document.text),
                in_context(entry, index, _CONTEXT),
            )
            given = mention.link_names or {}
            names = {link: name for link in (old[1], new[1]) if (name := given.get(link))}
            place = document_id(entry, number), mention.start, mention.end
            yield index, Change(words, old, new, context, *place, names)


class Sample:
    """Keeps the changes that draw the highest random numbers. With one seed, a small sample is
    therefore the start of a large one."""

    def __init__(self, size: int, seed: int) -> None:
        if size < 1:
            raise InputError(f"the sample's size is {size}; give 1 or more")
        self._size, self._draw = size, random.Random(seed).random
        self._kept: list[tuple[float, int, Change]] = []
        self.changes = 0

    def offer(self, row: int, change: Change) -> None:
        """Consider the change of the corpus's `row`th mention."""
        self.changes += 1
        push = heapq.heappush if len(self._kept) < self._size else heapq.heappushpop
        push(self._kept, (self._draw(), row, change))

    def rows(self) -> list[int]:
        """The mentions drawn, in the sheet's order."""
        return [row for _, row, _ in sorted(self._kept, reverse=True)]

    def lines(self, mentions: int, names: DisplayNames) -> list[bytes]:
        """The sheet as CSV: the header, and then rows whose first cell, the verdict, is empty."""
        drawn = [change for _, _, change in sorted(self._kept, reverse=True)]
        known = names.of_links(link for each in drawn for _, link in (each.old, each.new))
        # In words, which a spreadsheet does not reformat, and on every row, so that any may go.
        origin = f"{self.changes} changes in {mentions} mentions"
        lines = [encode_rows([_HEADER])]
        for words, old, new, context, document, start, end, given in drawn:
            cells = ["", " ".join(words.split())]
            for kind, link in (old, new):
                name = given.get(link) or known.get(link)
                cells += [kind, f"{name} ({link})" if name else link]
            cells += [context, document]
            lines.append(encode_rows([[*map(printable, cells), start, end, origin]]))
        return lines


def _pair(kind: Chosen, link: Chosen) -> tuple[str, str]:
    linked = isinstance(link, str) and not is_nil(link)
    return kind if isinstance(kind, str) else "", str(link) if linked else NIL
