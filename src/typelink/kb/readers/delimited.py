"""Users' own tables: TSV, or CSV as spreadsheets and scripts save it."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from typelink.kb.facts import Facts, Rank
from typelink.kb.identifiers import class_key, entity_key
from typelink.kb.readers.streams import Stream
from typelink.kb.taxonomy import DBPEDIA_LANDMARKS

Row = tuple[int, list[str]]

_HEAD_LINES = 200
_ENTITY = "entity annotation instance item resource link uri iri url qid subject s id title page"
_CLASS = "class classes type types category categories concept object o"
_TARGET = "target to new redirect sameas object o"
_WEIGHT = "value weight score count probability prob prior frequency freq truth p"
_HEADINGS = {  # what a header may call the first and the second column, likeliest first
    "types": (f"{_ENTITY} name", _CLASS),
    "taxonomy": ("subclass child class type id name", "parent parents superclass superclasses"),
    "redirects": (f"source from old alias redirect {_ENTITY}", f"{_TARGET} {_ENTITY}"),
    "same_as": (f"source from wikidata {_ENTITY}", f"{_TARGET} wikipedia article {_ENTITY}"),
    "names": ("name alias mention surfaceform anchor label text", f"{_ENTITY} target"),
    "labels": (f"{_ENTITY} {_CLASS}", "label name"),
}
_LAYOUTS = {
    "types": "entity<TAB>class...",
    "taxonomy": "class<TAB>parent...",
    "redirects": "old name<TAB>entity",
    "same_as": "name<TAB>other name",
    "names": "name<TAB>entity<TAB>weight",
    "labels": "entity or class<TAB>name...",
}
_NUMBER = re.compile(r"[0-9]*[.,]?[0-9]+(e[+-]?[0-9]+)?", re.IGNORECASE).fullmatch
_DECIMAL_COMMA = re.compile(r"0,[0-9]+|[0-9]+,([0-9]{1,2}|[0-9]{4,})").fullmatch
_HEADING_NOISE = re.compile(r"[\W\d_]+").sub


class _Columns(NamedTuple):
    """Where a table keeps what. `rest` is the first column that a header leaves unnamed."""

    first: int
    second: list[int]
    weight: int | None
    rest: int


def read(stream: Stream, role: str, facts: Facts) -> None:
    """Take a table's rows as facts of one kind."""
    rows = _rows(stream, role)
    head = list(islice(rows, _HEAD_LINES))
    if margin := min((_indent(cells) for _, cells in head if len(cells) > 1), default=0):
        rows = ((n, cells[min(margin, _indent(cells)) :]) for n, cells in chain(head, rows))
        head = list(islice(rows, _HEAD_LINES))
    start = next((i for i, (_, cells) in enumerate(head) if len(cells) > 1), 0)  # below a title
    header = head[start][1] if head else []
    columns = _named_columns(header, role)
    if columns and not _is_data(header, columns, head[start + 1 :], role):
        head = head[start + 1 :]
    else:
        head, header, columns = head[start:], [], None
        if role == "types" and _looks_swapped(head):
            raise stream.error(
                head[0][0], "the classes come first; add the header class<TAB>entity"
            )
        if role == "names":
            weighted = any(len(cells) > 2 for _, cells in head)
            columns = _Columns(0, [1], 2, 3) if weighted else None
        elif role == "types" and _has_values(head):
            columns = _Columns(0, [1], 2, 3)
    for number, cells in chain(head, rows):
        try:
            if cells != header:
                _take(role, *_split(cells, columns, role), facts)
        except ValueError as error:
            raise stream.error(number, f"{error}; a row is {_LAYOUTS[role]}") from error


def _rows(stream: Stream, role: str) -> Iterator[Row]:
    """The rows that hold anything, each without its trailing empty cells."""
    lines = stream.lines()
    head = list(islice(lines, _HEAD_LINES))
    sample = [line for line in head if line.strip() and not line.startswith("#")]
    separator = _separator(sample)
    if sample and not separator:
        raise stream.error(
            head.index(sample[0]) + 1,
            f"no tab in {sample[0].strip()[:80]!r}; a row is {_LAYOUTS[role]}",
        )
    # TSV has no quoting, as titles can begin with a quote. Some programs quote every cell, though.
    quoted = separator != "\t" or all(line.startswith('"') and '\t"' in line for line in sample)
    text = chain(head, lines)
    table = (
        _csv(stream, text, separator or "\t")
        if quoted
        else enumerate((line.split("\t") for line in text), 1)
    )
    for number, raw in table:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if not cells or (cells[0].startswith("#") and (role != "names" or len(cells) == 1)):
            continue
        if separator == "," and any(cell.startswith("_") for cell in cells[1:]):
            raise stream.error(number, "a comma splits a title; quote it, or save the table as TSV")
        yield number, cells


def _indent(cells: list[str]) -> int:
    return next(place for place, cell in enumerate(cells) if cell)


def _separator(sample: list[str]) -> str | None:
    if any("\t" in line.rstrip() for line in sample):
        return "\t"
    bare = [re.sub(r'"[^"]*"', "", line) for line in sample]
    return next(
        (mark for mark in ";|," if 2 * sum(mark in line for line in bare) > len(bare)), None
    )


def _csv(stream: Stream, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise stream.error(reader.line_num, f"broken CSV ({error}); check its quotes") from error


def _named_columns(cells: list[str], role: str) -> _Columns | None:
    """What a header says, if this row is one."""
    words = [_HEADING_NOISE("", cell).casefold() for cell in cells]
    firsts, seconds = (
        list(
            dict.fromkeys(
                i
                for name in names.split()
                for i, word in enumerate(words)
                if word in (name, f"{name}id")
            )
        )
        for names in _HEADINGS[role]
    )
    if not firsts or not (seconds := [place for place in seconds if place != firsts[0]]):
        return None
    weighted = role in ("types", "names")
    weight = next((i for i, word in enumerate(words) if weighted and word in _WEIGHT.split()), None)
    return _Columns(
        firsts[0], seconds[:1] if role in ("names", "redirects") else seconds, weight, len(cells)
    )


def _is_data(cells: list[str], columns: _Columns, rows: list[Row], role: str) -> bool:
    """Whether a row only sounds like a header, as `entity1, Class1` does."""
    if role != "same_as" and cells[columns.first][-1].isdigit():
        return True
    children = {row[0] for _, row in rows if row != cells}
    return role == "taxonomy" and columns.first == 0 and not children.isdisjoint(cells[1:])


def _looks_swapped(rows: list[Row]) -> bool:
    firsts = [cells[0] for _, cells in rows if class_key(cells[0]) in DBPEDIA_LANDMARKS]
    others = {class_key(cell) for _, cells in rows for cell in cells[1:]}
    return len(firsts) > 2 and others.isdisjoint(DBPEDIA_LANDMARKS)


def _has_values(rows: list[Row]) -> bool:
    """Whether the rows are `annotation, class, value`, as PSL's data is."""
    valued = [cells for _, cells in rows if len(cells) == 3 and _NUMBER(cells[2])]
    return 2 * len(valued) > len(rows) and (
        all(float(cells[2].replace(",", ".")) <= 1 for cells in valued)
        or not any(_NUMBER(cells[1]) for cells in valued)  # classes can be numbers too
    )


def _split(cells: list[str], columns: _Columns | None, role: str) -> tuple[str, list[str], float]:
    """A row's first name, its other names, and its weight."""
    if columns is None:
        return cells[0], list(filter(None, cells[1:])), 1.0
    extra = cells[columns.rest :]
    if extra and columns.weight is not None:
        raise ValueError(f"the cell {extra[-1]!r} is one too many")
    cells = cells + [""] * (columns.rest - len(cells))
    others = [cells[place] for place in columns.second] + extra
    weight = "" if columns.weight is None else cells[columns.weight]
    if role == "names" and columns.weight is not None and not weight:
        raise ValueError(f"{cells[columns.first]!r} has no weight, as other names do")
    return cells[columns.first], list(filter(None, others)), _weight(weight) if weight else 1.0


def _weight(cell: str) -> float:
    try:
        weight = float(cell.replace(",", ".") if _DECIMAL_COMMA(cell) else cell)
    except ValueError:
        weight = math.nan
    if not 0 <= weight < 1e300:
        raise ValueError(f"{cell!r} is not a plain number of 0 or more")
    return weight


def _take(role: str, first: str, others: list[str], weight: float, facts: Facts) -> None:
    if not first:
        raise ValueError(f"the cell that {''.join(others[:1])!r} belongs to is empty")
    if not others and (role in ("redirects", "names") or ("_" in first and " " in first)):
        raise ValueError(f"{first!r} stands alone")
    if role == "types":
        if weight not in (0, 1):
            raise ValueError(f"the value {weight:g} is not 0 or 1: an entity has a class or not")
        facts.add_types(entity_key(first), others if weight else ())
    elif role == "taxonomy":
        facts.add_parents(first, others)
    elif role == "labels":
        for place, other in enumerate(others):
            facts.add_label(entity_key(first), other, Rank.ALIAS if place else Rank.PREFERRED)
    elif role == "same_as":
        for other in others:
            facts.add_link(role, entity_key(first), entity_key(other))
    elif len(others) > 1:
        raise ValueError(f"the cell {others[1]!r} is one too many")
    elif role == "redirects":
        facts.add_link(role, entity_key(first), entity_key(others[0]))
    else:
        facts.add_name(first, entity_key(others[0]), weight)
