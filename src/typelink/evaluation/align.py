"""Putting gold data and predictions on one numbering, and noticing when they do not belong."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, get_args

import numpy as np

from typelink import __version__
from typelink.errors import InputError
from typelink.evaluation.columns import FIRST, Bools, Codes, Column, Floats, Ints, Table
from typelink.evaluation.labelsets import Relabeling, one_set, relabeling
from typelink.evaluation.numbering import ENOUGH, number_mentions, possible_matches, some
from typelink.io.files import StrPath
from typelink.kb import open_kb
from typelink.kb.base import KnowledgeBase
from typelink.kb.identifiers import entity_key

Scope = Literal["all", "documents", "mentions"]
"""Which predictions count: all, those in the gold's documents, or those on its mentions."""

log = logging.getLogger(__name__)


@dataclass
class Side:
    """A table's rows, numbered like those of the tables that it was aligned with."""

    document: Ints
    span: Ints
    type: Column
    link: Column
    confidence: Floats
    counted: Bools
    """Whether the row is within the scope."""


@dataclass
class Aligned:
    """Gold data and several systems' predictions for it."""

    gold: Side
    systems: list[Side]
    documents: int
    spans: int
    labels: str
    """How the type labels were made comparable."""


class Aligner:
    """The settings that decide what matches. Its type and link codes hold across corpora."""

    def __init__(
        self, kb: StrPath | KnowledgeBase | None, scope: Scope, labels: StrPath | None
    ) -> None:
        if scope not in get_args(Scope):
            raise InputError(f"unknown scope {scope!r}; choose from {', '.join(get_args(Scope))}")
        self._kb = None if kb is None else open_kb(kb)
        self._scope, self._labels = scope, labels
        self.types, self._links = Codes(), Codes()

    def signature(self, labels: str, **more: object) -> str:
        """The settings in one line, to print beside a score."""
        settings = {
            "scope": self._scope,
            "ids": "spelling" if self._kb is None else f"kb-{self._kb.vocabulary}",
            "labels": labels,
            **more,
            "version": __version__,
        }
        return "|".join(f"{name}:{value}" for name, value in settings.items())

    def align(self, gold: Table, systems: Sequence[Table]) -> Aligned:
        """Number the tables' documents, spans, types and links alike."""
        tables = [gold, *systems]
        documents, spans, count, total = number_mentions(gold, systems)
        for system in systems:
            if system is systems[0] or system.ids != systems[0].ids:  # say each thing once
                self._warn_of_documents(gold, system)
        in_gold = np.zeros(total, bool)
        in_gold[spans[0]] = True
        whole = np.full(count, self._scope == "all")
        whole[: len(gold.ids)] = ~gold.partial & (self._scope != "mentions")

        links = self._link_keys(tables)
        offered = {label for system in systems for label in system.type.names}
        labels = relabeling(set(gold.type.names), offered, self._labels)
        sides = [
            Side(
                own,
                span,
                _recode(table.type, self.types.translate(map(labels.coarse.get, table.type.names))),
                _recode(table.link, self._links.translate(map(links.get, table.link.names))),
                table.confidence,
                in_gold[span] | (whole[own] & ~_ignored(table.type, labels)),
            )
            for table, own, span in zip(tables, documents, spans, strict=True)
        ]
        for system, side in zip(systems, sides[1:], strict=True):
            matched = int(in_gold[side.span].sum())
            if matched * 4 < possible_matches(sides[0].document, side.document):
                log.warning(
                    f"Few spans in {system.name} match the gold ({matched:,}); check the offsets."
                )
            _check_types(gold, sides[0], system, side)
            _check_links(gold, sides[0], system, side)
        return Aligned(sides[0], sides[1:], count, total, labels.name)

    def _link_keys(self, tables: Sequence[Table]) -> dict[str, str]:
        links = list(dict.fromkeys(chain.from_iterable(table.link.names for table in tables)))
        keys = map(entity_key, links) if self._kb is None else self._kb.find(links).keys
        return dict(zip(links, keys, strict=True))

    def _warn_of_documents(self, gold: Table, system: Table) -> None:
        shared = len(set(gold.ids).intersection(system.ids))
        if missing := len(gold.ids) - shared:
            log.warning(
                f"Gold documents that are not in {system.name}: {missing:,} of {len(gold.ids):,}. "
                "Their mentions count as missed."
            )
        if (extra := len(system.ids) - shared) and self._scope == "all":
            log.warning(
                f"The gold data lacks {extra:,} of the {len(system.ids):,} documents in "
                f"{system.name}; as in neleval, their mentions count as wrong. "
                "Leave them out with --scope documents."
            )


def _check_types(gold: Table, gold_side: Side, system: Table, side: Side) -> None:
    ours, theirs = _named(gold_side.type.chosen), _named(side.type.chosen[side.counted])
    if min(len(ours), len(theirs)) < ENOUGH or one_set({*gold.type.names, *system.type.names}):
        return
    unmatched = 1 - max(np.isin(ours, theirs).mean(), np.isin(theirs, ours).mean())
    if unmatched > 0.1:
        only_ours, only_theirs = (
            sorted(set(one.type.names).difference(other.type.names)) or sorted(one.type.names)
            for one, other in ((gold, system), (system, gold))
        )
        message = (
            f"{gold.name} and {system.name} use different type labels: the first has "
            f"{some(only_ours)}, and the second {some(only_theirs)}; give --labels a JSON "
            'file that maps them, such as {"types": {"PER": ["HUMAN"]}}'
        )
        if unmatched == 1:
            raise InputError(message)
        log.warning(message)


def _check_links(gold: Table, gold_side: Side, system: Table, side: Side) -> None:
    ours, theirs = (np.unique(_named(each.link.chosen)) for each in (gold_side, side))
    if min(len(ours), len(theirs)) >= ENOUGH and not np.isin(ours, theirs).any():
        raise InputError(
            f"{gold.name} and {system.name} share no entity: the first has links such as "
            f"{some(gold.link.names)}, and the second {some(system.link.names)}; "
            "give --kb a knowledge base built with --same-as links between the two schemes"
        )


def _named(codes: Ints) -> Ints:
    return codes[codes >= FIRST]


def _ignored(types: Column, labels: Relabeling) -> Bools:
    codes = [code for code, name in enumerate(types.names, FIRST) if name in labels.ignored]
    return np.isin(types.chosen, codes)


def _recode(column: Column, codes: Ints) -> Column:
    return Column([], codes[column.chosen], codes[column.offered], column.offered_to)
