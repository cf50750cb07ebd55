"""One numbering for several tables' documents and spans, refusing tables of another corpus."""

from collections.abc import Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from typelink.errors import InputError
from typelink.evaluation.columns import Ints, Table

ENOUGH = 10
"""Fewer mentions or names than this may all be wrong by chance."""


class Numbering(NamedTuple):
    """For each table, the gold first, its rows' documents and spans; and how many there are."""

    documents: list[Ints]
    spans: list[Ints]
    document_count: int
    span_count: int


def number_mentions(gold: Table, systems: Sequence[Table]) -> Numbering:
    """Revision changes no id or span, so this can also vet candidates before a long run."""
    tables = [gold, *systems]
    if not (gold.type.names or gold.link.chosen.any()):
        raise InputError(
            f"{gold.name} has no mention with a `type` or a `link`, so it is not gold data; "
            "name the gold file first"
        )
    for table in tables:
        _check_ids(table)
    for system in systems:
        if set(gold.ids).isdisjoint(system.ids):
            raise InputError(
                f"{gold.name} and {system.name} share no documents: the first has the ids "
                f"{some(gold.ids)}, and the second {some(system.ids)}; documents are matched "
                "by `id`, so check that both files hold the same corpus and split"
            )
    ids = dict.fromkeys(chain.from_iterable(table.ids for table in tables))
    number = {key: index for index, key in enumerate(ids)}
    documents = [
        np.array([number[key] for key in table.ids], np.int64)[table.document] for table in tables
    ]
    spans, total = _number_spans(
        [(own, table.start, table.end) for own, table in zip(documents, tables, strict=True)]
    )
    for system, own, span in zip(systems, documents[1:], spans[1:], strict=True):
        _check_offsets(gold, documents[0], system, own, int(np.isin(span, spans[0]).sum()))
    return Numbering(documents, spans, len(ids), total)


def possible_matches(ours: Ints, theirs: Ints) -> int:
    """How many spans could match, given the document of each row on both sides."""
    return min(int(np.isin(ours, theirs).sum()), int(np.isin(theirs, ours).sum()))


def some(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(f"{name!r:.60}" for name in names[:3]) + ", …" * (len(names) > 3) or "none"


def _check_ids(table: Table) -> None:
    first: dict[str, int] = {}
    for index, key in enumerate(table.ids):
        if first.setdefault(key, index) != index:
            raise InputError(
                f"{table.places[index]}: duplicate document id {key!r}, first used at "
                f"{table.places[first[key]]}; documents are matched by id, so give each its own"
            )


def _number_spans(tables: list[tuple[Ints, Ints, Ints]]) -> tuple[list[Ints], int]:
    """Give equal (document, start, end) rows one number; also return how many there are."""
    columns = [np.concatenate(column) for column in zip(*tables, strict=True)]
    order = np.lexsort(columns[::-1])
    new = np.zeros(len(order), bool)
    for column in columns:
        new[1:] |= np.diff(column[order]) != 0
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(new)
    ends = np.cumsum([len(table[0]) for table in tables])
    return np.split(numbers, ends[:-1]), int(new.sum()) + 1


def _check_offsets(gold: Table, ours: Ints, system: Table, theirs: Ints, matched: int) -> None:
    """Refuse spans that nearly all miss, and say which shift would make them meet."""
    possible = possible_matches(ours, theirs)
    if matched * 4 >= possible:
        return
    for start, end in product((0, -1, 1), repeat=2):
        (wanted, moved), _ = _number_spans(
            [
                (ours, gold.start, gold.end),
                (theirs, system.start + start, system.end + end),
            ]
        )
        if (shifted := int(np.isin(moved, wanted).sum())) > max(possible / 2, matched * 4):
            moves = {"start": start, "end": end}
            how = " and ".join(f"{by:+} to each {name}" for name, by in moves.items() if by)
            raise InputError(
                f"the offsets in {system.name} are off by one against {gold.name}: {matched:,} "
                f"spans match, but {shifted:,} do after adding {how}; in both files, "
                "count code points from 0, with the end exclusive"
            )
    if not matched and possible >= ENOUGH:
        raise InputError(
            f"no span in {system.name} matches one in {gold.name}; offsets in both must count "
            "code points of the same text, not tokens or bytes"
        )
