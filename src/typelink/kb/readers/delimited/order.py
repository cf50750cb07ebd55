"""Whether a table with no header can be in the documented order."""

import re
from itertools import groupby
from operator import itemgetter

import numpy as np

from typelink.kb.facts import ClassFacts
from typelink.kb.readers.delimited.cells import (
    column,
    counts_up,
    is_identifier,
    is_number,
    landmarks,
)

_MANY = 20
"""This many cells that hardly ever repeat are names, and no classes."""
_CODE = re.compile(r"[A-Z]{1,4}[-_.]?[0-9][0-9.]*").fullmatch
_YEAR = re.compile(r"(1[5-9]|20)[0-9]{2}").fullmatch
_TRUTH = re.compile(r"[01]([.,][0-9]+)?").fullmatch


class UnclearTable(Exception):
    """Why a table's columns cannot be told apart."""


def has_truth_values(rows: list[list[str]]) -> bool:
    """Whether rows are `annotation, class, value`, as PSL's data is."""
    values = column(rows, 2)
    return bool(values) and all(map(_TRUTH, values)) and not column(rows, 3)


def check(rows: list[list[str]], role: str, tabs: bool) -> None:
    """Refuse rows whose cells do not fit their places."""
    firsts, seconds, thirds = (column(rows, place) for place in range(3))
    if role in ("names", "labels", "descriptions"):
        texts, entities = (firsts, seconds) if role == "names" else (seconds, firsts)
        if texts and all(map(_is_code, texts)) and not any(map(_is_code, entities)):
            raise UnclearTable(f"{texts[0]!r} is an identifier, in the place of a text")
    if role == "names":
        if thirds and not is_number(thirds[0]):
            raise UnclearTable(f"{thirds[0][:40]!r} is neither a weight nor a known heading")
        return
    if rows and len(thirds) == len(rows) and (not tabs or counts_up(firsts)):
        raise UnclearTable("the table has more than two columns, and no heading that is known")
    if role in ("types", "taxonomy"):
        classes = [column(rows, place) for place in range(1, max(map(len, rows), default=0))]
        _check_classes(list(filter(None, classes)), role == "types")
    if role == "same_as":
        _check_own_names(rows)
    if role == "types" and landmarks(firsts) > 2 and not landmarks(seconds + thirds):
        raise UnclearTable("the classes come first, and there is no header class<TAB>entity")


def doubt(rows: list[list[str]], role: str) -> str | None:
    """How rows that fit the documented order are read, if they may well mean something else."""
    rows = [row for row in rows if len(row) > 1]
    widest = max(rows, key=len, default=[])
    if len(widest) < 3 or 2 * sum(len(row) == len(widest) for row in rows) <= len(rows):
        return None  # lists of classes differ in length
    if role in ("types", "taxonomy") and not has_truth_values(rows):
        cells = ", ".join(map(repr, widest[1:6]))
        return f"all the cells after {widest[0]!r} are read as classes: {cells}"
    lists = [column(list(own), 2) for _, own in groupby(rows, itemgetter(0))]
    ranks = any(map(counts_up, lists)) and all(own == ["1"] or counts_up(own) for own in lists)
    if role == "names" and (ranks or all(map(_YEAR, column(rows, 2)))):
        kind = "ranks" if ranks else "years"
        return f"its third column is read as weights, the highest best, though it looks like {kind}"
    return None


def _check_own_names(rows: list[list[str]]) -> None:
    """Refuse a further column of scores or languages, which would join all who share a cell."""
    owners: dict[str, str] = {}
    for row in rows:
        for cell in filter(None, row[2:]):
            if owners.setdefault(cell, row[0]) != row[0] or ("." in cell and is_number(cell)):
                raise UnclearTable(f"the column that has {cell[:40]!r} seems to hold no names")


def _check_classes(columns: list[list[str]], types: bool) -> None:
    """Refuse a column of numbers, dates, names or prose beside one of classes."""
    numbers = [cells for cells in columns if not any(map(str.isalpha, "".join(cells)))]
    phrases = [cells for cells in columns if any(" " in cell for cell in cells)]
    coded = any(all(map(_is_code, cells)) for cells in columns)
    prose = [cells for cells in phrases if all(cell.count(" ") > 1 for cell in cells)]
    unshared = [c for c in columns if len(set(c)) > max(_MANY, 0.9 * len(columns[0])) and types]
    misfits = numbers or (phrases if coded else prose or unshared)
    if misfits and misfits != columns:
        raise UnclearTable(f"the column that has {misfits[0][0][:40]!r} seems to hold no classes")


def check_direction(classes: ClassFacts, start: int) -> None:
    """Refuse the taxonomy's edges from `start` on if they lead from parents to children.

    A taxonomy has more leaves than roots, and entities are given the leaves rather than the roots.
    """
    edges = classes.edges[start:]
    leaves, roots = np.setdiff1d(*edges.T), np.setdiff1d(*edges.T[::-1])
    given = np.zeros(len(classes.keys), bool)
    given[classes.given] = True
    if len(roots) > len(leaves) and given[roots].sum() > given[leaves].sum():
        child, parent = (classes.keys[number] for number in edges[0])
        raise UnclearTable(
            f"the parents seem to come first, as this makes {child} a kind of {parent}, and "
            "there is no header such as parent<TAB>class"
        )


def _is_code(cell: str) -> bool:
    return bool(is_identifier(cell) or _CODE(cell))
