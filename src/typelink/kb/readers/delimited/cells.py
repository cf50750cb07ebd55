"""What one cell of a table can hold: an RDF literal, a list of values, or a number."""

import ast
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from pyoxigraph import RdfFormat, parse

from typelink.kb.identifiers import QID_PATTERN, class_key
from typelink.kb.taxonomy import DBPEDIA_LANDMARKS

_IDENTIFIER = rf"<?[a-z]+://\S+|<?urn:\S+|(?:[A-Za-z]+:)?{QID_PATTERN}|[A-Za-z]+:[A-Za-z0-9_]+"
is_identifier = re.compile(_IDENTIFIER).fullmatch
"""Whether a cell is an IRI, a QID or a prefixed name, and so no name for people."""
is_number = re.compile(
    r"[+-]?[0-9.,]*[0-9](?:[ '’\xa0\u202f][0-9.,]+)*(?:[eE][+-]?[0-9]+)?%?"
).fullmatch
may_be_list = re.compile(r"[ ,;|\[{]").search

MISSING = frozenset({"NA", "<NA>", "#N/A", "NaN", "nan", "NULL", "\\N"})
"""How R, pandas, spreadsheets and databases write that an entity has no class."""

_LITERAL = re.compile(r'"(.*)"(?:@([A-Za-z]+)[A-Za-z0-9-]*|(\^\^\S+))?', re.DOTALL).fullmatch
_BETWEEN_IDENTIFIERS = re.compile(
    rf"\s*[\s,;|]\s*(?=<?https?://|(?:{QID_PATTERN}|[A-Za-z]+:\w+)(?:[\s,;|]|$))"
).split
_SPACED_GROUPS = re.compile(r"(?<=[0-9])[ '’\xa0\u202f](?=[0-9]{3}(?![0-9]))").sub
_GROUPED = re.compile(
    r"[1-9][0-9]{0,2}([.,])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?"
).fullmatch


class Tagged(str):
    """The text of a literal that names its language."""

    language: str


def column(rows: list[list[str]], place: int) -> list[str]:
    """A column's cells, but for the empty ones."""
    return [row[place] for row in rows if place < len(row) and row[place]]


def counts_up(cells: list[str]) -> bool:
    """Whether cells could be row numbers."""
    runs = (list(map(str, range(start, start + len(cells)))) for start in (0, 1))
    return len(cells) > 1 and cells in runs


def literal(cell: str, untagged: bool = False) -> str | None:
    """The text of a cell such as `"Berlin"@en`, as SPARQL's results write it."""
    if not (match := _LITERAL(cell.strip())) or not (untagged or match[2] or match[3]):
        return None
    text = match[1]
    if "\\" in text:
        with suppress(SyntaxError):
            text = next(parse(f'<a:> <a:> "{text}" .', RdfFormat.N_TRIPLES)).object.value
    if match[2]:
        text = Tagged(text)
        text.language = match[2].lower()
    return text


def split_identifiers(cell: str, plural: bool) -> list[str]:
    """The classes or entities in a cell, as GROUP_CONCAT or a data frame's list leaves them.

    A comma can be part of a name, so it divides plain words only under a `plural` heading, or
    where they are well-known classes.
    """
    if (items := _listed(cell)) is not None:
        return items
    parts = _BETWEEN_IDENTIFIERS(cell)
    if all(map(is_identifier, parts)):
        return parts
    if "|" in cell or (";" in cell and "_" not in cell):
        return _parts(cell, "|" if "|" in cell else ";")
    parts = _parts(cell, ",")
    if len(parts) > 1 and "_" not in cell and (plural or landmarks(parts) > 0):
        return parts
    return cell.split() if landmarks(cell.split()) > 1 else [cell]


def split_names(cell: str, marks: str) -> list[str]:
    """The names in a cell, divided by the first of these marks that it has."""
    if (items := _listed(cell)) is not None:
        return items
    return next((_parts(cell, mark) for mark in marks if mark in cell), [cell])


def _parts(cell: str, mark: str) -> list[str]:
    return list(filter(None, map(str.strip, cell.split(mark))))


def landmarks(names: Iterable[str]) -> int:
    """How many of the names are well-known classes."""
    return sum(class_key(name) in DBPEDIA_LANDMARKS for name in names)


def _listed(cell: str) -> list[str] | None:
    if cell[:2] in ("['", '["', "[]", "{'"):
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            return [str(item).strip() for item in ast.literal_eval(cell)]
    return None


class WeightColumn:
    """Reads one column's numbers. The others show whether 12.500 has decimals or thousands."""

    def __init__(self, whole: bool) -> None:
        self._marks = {".": "thousands", ",": "thousands"} if whole else {}
        self._integers = False
        self._doubtful = ""

    def study(self, cells: Sequence[str]) -> None:
        """Learn from cells before they are read."""
        for cell in dict.fromkeys(cells):
            cell = _SPACED_GROUPS("", cell)
            self._integers |= cell.isdigit()
            if grouped := _GROUPED(cell):
                if cell.count(".") + cell.count(",") > 1:
                    self._marks[grouped[1]] = "thousands"
            elif is_number(cell) and len(marks := re.findall("[.,]", cell)) == 1:
                self._marks = {".": "thousands", ",": "thousands", marks[0]: "decimal"}

    def read(self, cell: str) -> float:
        text = _SPACED_GROUPS("", cell)
        if grouped := _GROUPED(text):
            meaning = self._marks.get(grouped[1])
            if not meaning:  # harmless while all are alike, as weights are scaled to sum to 1
                self._doubtful = cell
            elif meaning == "thousands" or text.count(grouped[1]) > 1:
                text = text.replace(grouped[1], "")
        if self._doubtful and self._integers:
            doubtful, self._doubtful = self._doubtful, ""
            raise AmbiguousNumber(
                f"{doubtful!r} could have decimals or thousands; save the weights with no "
                "thousands separator, or head their column 'count'"
            )
        try:
            weight = float(text.replace(",", ".").removesuffix("%"))
        except ValueError:
            weight = math.nan
        if not 0 <= weight < 1e300:
            raise ValueError(f"{cell!r} is not a plain number of 0 or more")
        return weight / 100 if text.endswith("%") else weight


class AmbiguousNumber(Exception):
    """A fault of the whole column, which skipping a row would not mend."""
