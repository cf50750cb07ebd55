"""Whether a table with no header can be in the documented order."""

import re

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
    if role == "types" and landmarks(firsts) > 2 and not landmarks(seconds + thirds):
        raise UnclearTable("the classes come first, and there is no header class<TAB>entity")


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
