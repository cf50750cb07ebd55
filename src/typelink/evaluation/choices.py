"""Reading records: their documents, and what the tools, a revision or the gold data chose."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from typelink.io import jsonl
from typelink.io.dataframes import documents
from typelink.io.files import StrPath, display_name
from typelink.io.offsets import CODE_POINTS, checker
from typelink.records import Candidates, Entry, Record, best, scored

Records = StrPath | Iterable[Record] | Iterable[Entry]
"""A file of records, or the records themselves, which may be the rows of a data frame."""
Chosen = str | UnsetType | None


class Choices(NamedTuple):
    """The type and the link of each of a document's mentions."""

    types: list[Chosen]
    links: list[Chosen]


def entries(records: Records, name: str, offsets: str = CODE_POINTS) -> Iterator[Entry]:
    """The checked records of a file or an iterable. `name` is what messages call an iterable."""
    check = checker(offsets)
    if isinstance(records, str | os.PathLike):
        yield from jsonl.read(records, check)
        return
    for number, each in enumerate(documents(records), 1):
        yield each if isinstance(each, Entry) else check(each, f"{name}, document {number}")


def records_name(records: Records, otherwise: str) -> str:
    """What messages call a file or an iterable."""
    return display_name(records) if isinstance(records, str | os.PathLike) else otherwise


def document_id(entry: Entry, number: int) -> str:
    """A document's id as text. One without an id goes by its position, from 1."""
    return f"#{number}" if entry.document.id is None else str(entry.document.id)


def gold_choices(entry: Entry) -> Choices:
    """What is annotated."""
    return Choices([m.type for m in entry.mentions], [m.link for m in entry.mentions])


def final_choices(entry: Entry) -> Choices:
    """What a revision chose, or the tools' best where a mention has not been revised."""
    return Choices(
        [best(m.types) if m.type is UNSET else m.type for m in entry.mentions],
        [best(m.links) if m.link is UNSET else m.link for m in entry.mentions],
    )


class ToolsChoices:
    """Finds what the tools chose, in one file's documents, whether or not they were revised.

    A revised mention says which of its choices are the tools' own, and its explanation names
    the others. Failing that, the best candidate serves. That is the lowest if the scores are
    distances, which the first revised mention that can tell decides for the rest of the file.
    """

    def __init__(self) -> None:
        self.lowest_wins: dict[str, bool] = {}

    def __call__(self, entry: Entry) -> Choices:
        mentions, fields = entry.mentions, entry.record["mentions"] or []
        return Choices(
            self._side("type", [m.types for m in mentions], [m.type for m in mentions], fields),
            self._side("link", [m.links for m in mentions], [m.link for m in mentions], fields),
        )

    def _side(
        self, side: str, offered: list[Candidates], chosen: list[Chosen], fields: list[Record]
    ) -> list[Chosen]:
        changed = [
            side in each if type(each := mention.get("changed")) is list else None
            for mention in fields
        ]
        if side not in self.lowest_wins:
            clues = (
                each for each in map(_lowest_won, offered, chosen, changed) if each is not None
            )
            if (clue := next(clues, None)) is not None:
                self.lowest_wins[side] = clue
        return [
            choice
            if choice is not UNSET and not differs and (differs is not None or not candidates)
            else self._replaced(side, candidates, mention)
            for candidates, choice, differs, mention in zip(
                offered, chosen, changed, fields, strict=True
            )
        ]

    def _replaced(self, side: str, candidates: Candidates, mention: Record) -> Chosen:
        if "explanation" in mention:
            match mention["explanation"]:
                case {"tools": {"type": str() | None as kind, "link": str() | None as link}}:
                    return kind if side == "type" else link
        if self.lowest_wins.get(side) and (scores := scored(candidates)):
            return min(scores, key=scores.__getitem__)
        return best(candidates)


def _lowest_won(candidates: Candidates, choice: Chosen, changed: bool | None) -> bool | None:
    """Whether a revised mention shows that its tool's best has the lowest score, if it shows."""
    if changed is None or not isinstance(choice, str):
        return None
    scores = scored(candidates)
    if choice not in scores or min(scores.values()) == max(scores.values()):
        return None
    if choice == best(candidates):
        return changed
    return not changed if choice == min(scores, key=scores.__getitem__) else None
