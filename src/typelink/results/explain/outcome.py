"""What a batch came to, with the names that people know its entities by."""

from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Ints
from typelink.batch.arrange import Batch
from typelink.methods.base import Decision
from typelink.results.spelling import Speller

PASSAGE = 1000
"""The characters on each side of a mention that a reason may quote for their topic."""


class Pick(NamedTuple):
    """One of a mention's pairs."""

    mention: int
    label: str | None
    type: int
    """NONE also where the model's type means nothing to the user."""
    link: int


class Outcome:
    def __init__(
        self, batch: Batch, decision: Decision, spell: Speller, new_labels: dict[int, str]
    ) -> None:
        self.batch, self.decision, self.spell = batch, decision, spell
        self.labels = batch.labels.copy()
        """Each mention's chosen label."""
        self.changed: Flags = decision.link != batch.candidates.best_link
        for at, label in new_labels.items():
            self.labels[at], self.changed[at] = label, True
        self._given: dict[int, dict[str, str | None]] = {}

    @cached_property
    def untyped(self) -> Flags:
        """Whether each mention's label stands for none of the model's types."""
        labelled = np.array([label is not None for label in self.batch.labels], bool)
        typed = self.batch.evidence.labels.typed
        return np.asarray((labelled & (self.batch.candidates.best_type == NONE)) | (not typed))

    @cached_property
    def chosen(self) -> list[Pick]:
        return self._sides(self.labels, self.decision.type, self.decision.link)

    @cached_property
    def tools(self) -> list[Pick]:
        c = self.batch.candidates
        return self._sides(self.batch.labels, c.best_type, c.best_link)

    @cached_property
    def document(self) -> list[int]:
        """Each mention's document."""
        sizes = np.diff(self.batch.document_start)
        return list(np.arange(len(sizes)).repeat(sizes).tolist())

    @cached_property
    def texts(self) -> list[str]:
        return self.batch.texts()

    @cached_property
    def rows(self) -> list[int]:
        """Each link's row of `Entities`. The last is NIL's, so that NONE finds it."""
        return [*self.batch.candidates.link_row.tolist(), 0]

    def link(self, side: Pick) -> str | None:
        """The link as the record spells it."""
        return self.batch.entities.links[row] if (row := self.rows[side.link]) else None

    def name(self, side: Pick) -> str:
        """What to call a side's entity: as its document does, else as the knowledge base does."""
        if self._has_names and (given := self._link_names(side).get(self.link(side) or "")):
            return given
        if (name := self._names.get(row := self.rows[side.link])) is None:
            name = self._names[row] = self._look_up([row])[row]
        return name

    def description(self, side: Pick) -> str:
        """That of a side's entity: the knowledge base's, else the record's."""
        if (link := self.link(side)) is None:
            return ""
        given = self.batch.mentions[side.mention].link_descriptions or {}
        return self.batch.entities.descriptions([self.rows[side.link]])[0] or given.get(link) or ""

    def passage(self, at: int) -> str:
        """The text before and after a mention, in whole words."""
        text, m = self.batch.entries[self.document[at]].document.text or "", self.batch.mentions[at]
        before, after = text[max(m.start - PASSAGE, 0) : m.start], text[m.end : m.end + PASSAGE]
        before = before.partition(" ")[2] if len(before) == PASSAGE else before
        return f"{before} {after.rpartition(' ')[0] if len(after) == PASSAGE else after}"

    def pair(self, side: Pick) -> str:
        """As in "Michigan as LOC"."""
        name = "no entity" if side.link == NONE else self.name(side)
        return f"{name} as {side.label}" if side.label else name

    def contrast(self, one: Pick, other: Pick) -> str:
        """As in "LOC over ORG": only what differs between two pairs."""
        if one.link == other.link:
            return f"{one.label or 'no type'}{f' over {other.label}' * bool(other.label)}"
        if one.label == other.label:
            one, other = one._replace(label=None), other._replace(label=None)
        return f"{self.pair(one)} over {self.pair(other)}"

    def lender(self, side: Pick) -> int:
        """The mention that lent a side's link because of their names, or NONE."""
        return NONE if self.batch.lenders is None else int(self.batch.lenders[side.link])

    def _sides(self, labels: list[str | None], types: Ints, links: Ints) -> list[Pick]:
        shown = np.where(self.untyped, NONE, types).tolist()
        return list(map(Pick._make, zip(count(), labels, shown, links.tolist())))

    @cached_property
    def _has_names(self) -> bool:
        return any(mention.link_names for mention in self.batch.mentions)

    def _link_names(self, side: Pick) -> dict[str, str | None]:
        if (number := self.document[side.mention]) not in self._given:
            mentions = self.batch.entries[number].mentions
            self._given[number] = {k: v for m in mentions for k, v in (m.link_names or {}).items()}
        return self._given[number]

    @cached_property
    def _names(self) -> dict[int, str]:
        links = np.append(self.decision.link, self.batch.candidates.best_link[self.changed])
        rows = set(map(self.rows.__getitem__, links.tolist())) - {0}
        return {0: "NIL"} | self._look_up(list(rows))

    def _look_up(self, rows: list[int]) -> dict[int, str]:
        entities = self.batch.entities
        names = entities.names([entities.keys[row] for row in rows])
        return {row: name.replace("_", " ") for row, name in zip(rows, names, strict=True)}
