"""Which of a table's columns holds what: as the user says, or its header, or else its cells."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from typelink.kb.identifiers import class_key
from typelink.kb.readers.delimited import headings
from typelink.kb.readers.delimited.cells import is_identifier, is_number
from typelink.kb.readers.delimited.headings import matching
from typelink.kb.taxonomy import DBPEDIA_LANDMARKS

NAMING = ("names", "labels")

_TITLE_ROWS = 10
_WEIGHTED = ("types", "names")
_CODE = re.compile(r"[A-Z]{1,4}[-_.]?[0-9][0-9.]+|\S+_\S+").fullmatch


class UnclearTable(Exception):
    """Why a table's columns cannot be told apart."""


@dataclass
class Columns:
    """Where a table keeps what. In a table of names, the subject is the entity."""

    subject: int
    values: list[int]
    weight: int | None = None
    width: int | None = None
    """How many cells a row has, if further cells are not further values."""
    labels: dict[int, int] = field(default_factory=dict)
    """Columns that name the entities or classes in other columns, with those columns."""
    header: list[str] = field(default_factory=list)
    start: int = 0
    """The first row of data."""

    def heading(self, place: int) -> str:
        return headings.word(self.header[place]) if place < len(self.header) else ""


def find_columns(
    rows: list[list[str]], role: str, chosen: list[str], is_class: Callable[[str], bool]
) -> Columns:
    """Work out the columns from a table's first rows."""
    filled = [place for place, row in enumerate(rows) if sum(map(bool, row)) > 1]
    if chosen and not all(map(str.isdecimal, chosen)):
        return _by_chosen_headings(rows, role, chosen)
    if not filled:
        return Columns(0, [1], start=len(rows))
    start = next((p for p in filled[:_TITLE_ROWS] if _ends_title(rows, p, role)), filled[0])
    body = [rows[place] for place in filled if place > start]
    header = rows[start]
    if len(body) > 1 and all(len(row) == len(header) + 1 for row in body) and _counts_up(body, 0):
        header = ["", *header]  # R leaves the row numbers without a heading
    if not _is_header(header, body, role):
        header, body = [], [rows[start], *body]
    if chosen:
        columns = _chosen([int(number) - 1 for number in chosen], role, [header, *body])
    elif any(map(headings.word, header)):
        columns = _by_header(header, body, role)
    else:
        columns = _by_cells(body, role, is_class, numbered=header[:1] == [""])
    columns.header, columns.start = header, start + bool(header)
    return columns


def _by_chosen_headings(rows: list[list[str]], role: str, chosen: list[str]) -> Columns:
    wanted = [name.strip().lstrip("?").casefold() for name in chosen]
    for start, row in enumerate(rows[:_TITLE_ROWS], 1):
        cells = [cell.lstrip("?").casefold() for cell in row]
        if set(wanted) <= set(cells):
            columns = _chosen(list(map(cells.index, wanted)), role, [row])
            columns.header, columns.start, columns.width = row, start, len(row)
            return columns
    first = next((row for row in rows if len(row) > 1), [])
    raise UnclearTable(
        f"no header has the columns {_quoted(chosen)}; this row has {_quoted(first)}"
    )


def _chosen(places: list[int], role: str, rows: list[list[str]]) -> Columns:
    width = max(map(len, rows))
    most = {"names": 3, "redirects": 2}.get(role, width)
    if min(places) < 0 or max(places) >= width or len(set(places)) < len(places):
        raise UnclearTable(f"the table has the columns 1 to {width}, and each can be named once")
    if len(places) > most:
        raise UnclearTable(f"{len(places)} columns are named, but there can be only {most}")
    if role == "names":
        return Columns(places[1], places[:1], next(iter(places[2:]), None), 1 << 30)
    return Columns(places[0], places[1:], width=1 << 30)


def _ends_title(rows: list[list[str]], place: int, role: str) -> bool:
    """Whether a row is a header, with nothing above it that could be data."""
    above = [row for row in rows[:place] if row]
    apart = not above or not rows[place - 1] or max(map(len, above)) < len(rows[place])
    return apart and _has_both_words(rows[place], role)


def _has_both_words(row: list[str], role: str) -> bool:
    words = dict(enumerate(map(headings.word, row)))
    subjects = matching(words, headings.SUBJECTS[role])
    return bool(subjects) and bool({*matching(words, headings.VALUES[role])} - {subjects[0]})


def _is_header(row: list[str], body: list[list[str]], role: str) -> bool:
    words = dict(enumerate(map(headings.word, row)))
    numbers = list(filter(None, row))
    if numbers == list(map(str, range(len(numbers)))):  # pandas, with no names for the columns
        return not all(is_number(cell) for other in body for cell in other)
    if all(cell.startswith("?") for cell in row):
        return True
    if any(map(is_identifier, row)) or any(map(is_number, row)):
        return False
    below = {cell for other in body if other != row for cell in other}
    if _has_both_words(row, role):  # unless it only sounds like one, as `entity1, Class1` does
        subject = matching(words, headings.SUBJECTS[role])[0]
        if role != "same_as" and row[subject][-1].isdigit() and ":" not in row[subject]:
            return False
        return role != "taxonomy" or subject > 0 or below.isdisjoint(row[1:])
    if not below.isdisjoint(filter(None, row)):
        return False
    known = matching(words, f"{headings.UNMISTAKABLE} {headings.WEIGHTS}")
    plain = all(cell[:1].islower() for cell in numbers)
    contrasts = [
        bool(cells := _cells(body, place)) and all(map(test, cells))
        for test in (is_identifier, is_number)
        for place in range(len(row))
    ]
    return (
        bool(_label_columns(words))
        or (len(row) > 2 and _counts_up(body, 0))
        or (bool(known) and (plain or len(row) > 2))
        or (any(contrasts) and plain)
        or (sum(contrasts) == len(row) and len(body) > 1)
        or (role == "names" and len(row) == 3 and contrasts[5])
    )


def _label_columns(words: dict[int, str]) -> dict[int, int]:
    """The columns such as `itemLabel`, each with the column that it describes."""
    return {
        place: described[0]
        for place, word in words.items()
        if (parts := headings.naming(word)) and (described := matching(words, parts[0]))
    }


def _by_header(header: list[str], body: list[list[str]], role: str) -> Columns:
    words = dict(enumerate(map(headings.word, header)))
    labels = _label_columns(words)
    numeric = [p for p in words if (cells := _cells(body, p)) and all(map(is_number, cells))]
    numbering = [p for p in numeric if not words[p]] + matching(words, headings.ROW_NUMBERS)
    free = {
        place: word
        for place, word in words.items()
        if place not in labels and place not in numbering and (word or _cells(body, place))
    }
    weight = next(iter(matching(free, headings.WEIGHTS)), None) if role in _WEIGHTED else None
    free.pop(-1 if weight is None else weight, None)

    def take(names: str, most: int | None) -> list[int]:
        stems = {p: parts[0] for p, word in free.items() if (parts := headings.naming(word))}
        places = (matching(free, names) or matching(stems, names))[:most]
        for place in places:
            del free[place]
        return places

    single = 1 if role == "redirects" else None
    if role == "same_as":
        free = {p: word for p, word in free.items() if not (word == "id" and _counts_up(body, p))}
    subjects, values = take(headings.SUBJECTS[role], 1), take(headings.VALUES[role], single)
    texts = [place for place in free if place not in numeric]
    if not subjects and texts:
        if role in NAMING and not values:
            subjects = [p for p in texts if p in labels.values() or _identifies(body, p)][:1]
            subjects = subjects or ([texts[role == "names"]] if len(texts) == 2 else [])
        elif len(texts) == 1 + (not values) or texts[0] < min(values, default=-1):
            subjects = texts[:1]
        texts = [place for place in texts if place not in subjects]
    if not subjects:
        raise UnclearTable(f"it is unclear what the columns {_quoted(header)} hold")
    (subject,) = subjects
    labels = {p: of for p, of in labels.items() if not words[p].endswith("description")}
    if role in NAMING:
        values += [place for place, of in labels.items() if of == subject]
        labels = {}
    if not values and len(texts) == 1:
        values = [texts.pop()]
    if not values:
        raise UnclearTable(f"it is unclear what the columns {_quoted(header)} hold")
    if _counts_up(body, subject) and texts and not set(values) <= set(numeric):
        raise UnclearTable(
            f"the column {header[subject]!r} counts up, so it could hold row numbers or "
            f"identifiers, and {header[texts[0]]!r} could hold either identifiers or names"
        )
    if role in ("types", "taxonomy"):
        labels |= dict.fromkeys(matching(free, headings.VALUES["labels"]), subject)
    labels = {p: of for p, of in labels.items() if of == subject or of in values}
    if role == "names" and weight is None:
        spare = [p for p in free if p in numeric and not words[p].endswith("id")]
        if len(spare) > 1:
            raise UnclearTable(f"any of {_quoted([header[p] for p in spare])} could be the weight")
        weight = next(iter(spare), None)
    more = role not in ("names", "redirects") and max(values) == len(header) - 1
    return Columns(subject, sorted(values), weight, None if more else len(header), labels)


def _by_cells(
    rows: list[list[str]], role: str, is_class: Callable[[str], bool], numbered: bool
) -> Columns:
    margin = min(next(p for p, cell in enumerate(row) if cell) for row in rows or [["x"]])
    first = margin + numbered
    firsts, seconds, thirds = (_cells(rows, first + offset) for offset in range(3))
    weighted = 2 * sum(map(bool, map(is_number, thirds))) > len(rows)
    if len(thirds) == len(rows) > 1 and _counts_up(rows, margin) and not (weighted or numbered):
        raise UnclearTable("the first column counts up, so it could hold row numbers")

    def identify(cells: list[str]) -> float:
        codes = _CODE if len(rows) > 1 else is_identifier
        return sum(bool(is_identifier(c) or codes(c) or is_class(c)) for c in cells) / len(rows)

    if role in NAMING and rows:
        turned = {"names": (firsts, seconds), "labels": (seconds, firsts)}[role]
        identifiers_first = (identify(turned[0]) > 0.8 and identify(turned[1]) < 0.1) == (
            role == "names"
        )
        subject, name = (first, first + 1) if identifiers_first else (first + 1, first)
        if identifiers_first and not (role == "names" and weighted):
            return Columns(subject, [name])
        return Columns(
            subject, [name], first + 2 if thirds and role == "names" else None, first + 3
        )
    if role == "types":
        _check_types(firsts, seconds, thirds, rows)
        if weighted and all(len(row) <= first + 3 for row in rows) and _are_values(seconds, thirds):
            return Columns(first, [first + 1], first + 2, first + 3)
    return Columns(first, [first + 1], width=first + 2 if role == "redirects" else None)


def _check_types(
    firsts: list[str], seconds: list[str], thirds: list[str], rows: list[list[str]]
) -> None:
    common = set(DBPEDIA_LANDMARKS)
    if sum(class_key(cell) in common for cell in firsts) > 2 and common.isdisjoint(
        map(class_key, seconds + thirds)
    ):
        raise UnclearTable("the classes come first, and there is no header class<TAB>entity")
    if (
        len(thirds) == len(rows)
        and all(map(is_identifier, firsts))
        and not any(map(is_identifier, seconds))
        and (all(map(is_identifier, thirds)) or not common.isdisjoint(thirds))
        and common.isdisjoint(seconds)
        and any(" " in cell for cell in seconds)
    ):
        raise UnclearTable(f"the second column seems to hold names, such as {seconds[0]!r}")


def _are_values(seconds: list[str], thirds: list[str]) -> bool:
    """Whether rows are `annotation, class, value`, as PSL's data is. Classes can be numbers too."""
    return not any(map(is_number, seconds)) or all(re.match(r"[01]?([.,]|$)", c) for c in thirds)


def _cells(rows: list[list[str]], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row) and row[place]]


def _identifies(rows: list[list[str]], place: int) -> bool:
    return all(map(is_identifier, _cells(rows, place) or [""]))


def _counts_up(rows: list[list[str]], place: int) -> bool:
    cells = _cells(rows, place)
    runs = (list(map(str, range(start, start + len(cells)))) for start in (0, 1))
    return len(cells) > 1 and cells in runs


def _quoted(cells: list[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in cells[:12])
