"""Which of a table's columns holds what.

Unless the user names them, known headings decide. With none, the columns are in the documented
order. Where neither fits, the user is asked: cells can refuse a reading, but never choose one.
"""

from dataclasses import dataclass, field

from typelink.kb.readers.delimited import headings, order
from typelink.kb.readers.delimited.cells import column, counts_up, is_identifier, is_number
from typelink.kb.readers.delimited.headings import matching
from typelink.kb.readers.delimited.order import UnclearTable

NAMING = ("names", "labels")

_TITLE_ROWS = 10
_ANY_WIDTH = 1 << 30
_MOST_COLUMNS = {"names": 3, "redirects": 2, "descriptions": 2}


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
    description: int | None = None
    """The column that describes the subject, in a table that is given for something else."""
    header: list[str] = field(default_factory=list)
    start: int = 0
    """The first row of data."""

    def heading(self, place: int) -> str:
        return headings.word(self.header[place]) if place < len(self.header) else ""


def find_columns(rows: list[list[str]], role: str, chosen: list[str], tabs: bool) -> Columns:
    """Find the columns from a table's first rows. `chosen` are those that the user named."""
    filled = [place for place, row in enumerate(rows) if sum(map(bool, row)) > 1]
    if not all(map(str.isdecimal, chosen)):
        start, places = _chosen_headings(rows, chosen)
    elif filled:
        start = next((p for p in filled[:_TITLE_ROWS] if _ends_title(rows, p, role)), filled[0])
        places = [int(number) - 1 for number in chosen]
    else:
        return Columns(0, [1], start=len(rows))
    header, body = rows[start], [rows[place] for place in filled if place > start]
    if all(map(str.isdecimal, chosen)) and not _is_header(header, body, role):
        header, body = [], [header, *body]
    elif all(len(row) == len(header) + 1 for row in body) and counts_up(column(body, 0)):
        header = ["", *header]  # R leaves the row numbers without a heading
        places = [
            place + (not name.isdecimal()) for place, name in zip(places, chosen, strict=True)
        ]
    if chosen:
        columns = _as_chosen(places, role, max(map(len, [header, *body])))
    elif any(map(headings.word, header)):
        columns = _by_headings(header, body, role)
    else:
        columns = _in_order(body, role, tabs, numbered=header[:1] == [""])
    columns.header, columns.start = header, start + bool(header)
    if role in ("types", *NAMING):
        columns.description = _description(columns)
    return columns


def _chosen_headings(rows: list[list[str]], chosen: list[str]) -> tuple[int, list[int]]:
    """The row that has the headings that the user named, and their places in it."""
    wanted = [name.strip().lstrip("?").casefold() for name in chosen]
    for start, row in enumerate(rows[:_TITLE_ROWS]):
        cells = [cell.lstrip("?").casefold() for cell in row]
        if set(wanted) <= set(cells):
            return start, list(map(cells.index, wanted))
    first = next((row for row in rows if len(row) > 1), [])
    raise UnclearTable(
        f"no header has the columns {_quoted(chosen)}; this row has {_quoted(first)}"
    )


def _as_chosen(places: list[int], role: str, width: int) -> Columns:
    if min(places) < 0 or max(places) >= width or len(set(places)) < len(places):
        raise UnclearTable(f"the table has the columns 1 to {width}, and each can be named once")
    if len(places) > (most := _MOST_COLUMNS.get(role, width)):
        raise UnclearTable(f"{len(places)} columns are named, but there can be only {most}")
    if role == "names":
        return Columns(places[1], places[:1], next(iter(places[2:]), None), _ANY_WIDTH)
    return Columns(places[0], places[1:], width=_ANY_WIDTH)


def _words(row: list[str]) -> dict[int, str]:
    return dict(enumerate(map(headings.word, row)))


def _ends_title(rows: list[list[str]], place: int, role: str) -> bool:
    """Whether a row is a header, with nothing above it that could be data."""
    above = [row for row in rows[:place] if row]
    apart = not above or not rows[place - 1] or max(map(len, above)) < len(rows[place])
    return apart and _has_both_words(rows[place], role)


def _has_both_words(row: list[str], role: str) -> bool:
    words = _words(row)
    subjects = matching(words, headings.SUBJECTS[role])[:1]
    if not subjects or (role != "same_as" and row[subjects[0]][-1].isdigit()):  # `entity1` is data
        return False
    return bool({*matching(words, headings.VALUES[role])} - {*subjects})


def _is_header(row: list[str], body: list[list[str]], role: str) -> bool:
    cells = list(filter(None, row))
    if cells == list(map(str, range(len(cells)))):  # pandas, with no names for the columns
        return not all(is_number(cell) for other in body for cell in other)
    if all(cell.startswith("?") for cell in row):  # SPARQL's variables
        return True
    if any(map(is_identifier, row)) or any(map(is_number, row)):
        return False
    recurs = not {cell for other in body if other != row for cell in other}.isdisjoint(cells)
    if _has_both_words(row, role):  # but classes can be called Child and Parent
        return not (recurs and role == "taxonomy")
    unnumbered = {p: word for p, word in _words(row).items() if not row[p][-1:].isdigit()}
    known = matching(unnumbered, f"{headings.UNMISTAKABLE} {headings.WEIGHTS.get(role, '')}")
    if all(cell[0].islower() for cell in cells):  # any plain words, if identifiers follow
        known += [p for p in unnumbered if all(map(is_identifier, column(body, p) or [""]))]
    elif len(row) == 2:
        known = []
    return not recurs and bool(known or _companions(unnumbered))


def _companions(words: dict[int, str]) -> dict[int, int]:
    """The columns such as `itemLabel`, each with the column that it belongs to."""
    return {
        place: owners[0]
        for place, word in words.items()
        if (parts := headings.naming(word)) and (owners := matching(words, parts[0]))
    }


def _description(columns: Columns) -> int | None:
    words = _words(columns.header)
    words = {p: w for p, w in words.items() if p == columns.subject or p not in columns.values}
    own = [p for p, owner in _companions(words).items() if owner == columns.subject]
    places = [p for p in own if words[p].endswith("description")]
    return next(iter(places + matching(words, headings.DESCRIPTION)), None)


def _by_headings(header: list[str], body: list[list[str]], role: str) -> Columns:
    words = _words(header)
    companions = _companions(words)
    numeric = [p for p in words if (cells := column(body, p)) and all(map(is_number, cells))]
    aside = [*companions, *matching(words, headings.ROW_NUMBERS)]
    if role == "same_as" or matching(words, "url"):  # which can stand in for a row's number
        aside += [p for p in words if words[p] == "id" and counts_up(column(body, p))]
    free = {place: word for place, word in words.items() if word and place not in aside}
    free |= {p: "" for p in words if not words[p] and column(body, p) and p not in numeric}

    def take(names: str, most: int | None = None) -> list[int]:
        """The free columns with these headings, or else with such as `class_name`."""
        stems = {p: parts[0] for p, word in free.items() if (parts := headings.naming(word))}
        places = (matching(free, names) or matching(stems, names))[:most]
        for place in places:
            del free[place]
        return places

    weight = next(iter(take(headings.WEIGHTS.get(role, ""), 1)), None)
    subjects = take(headings.SUBJECTS[role], 1)
    if not subjects and role in (*NAMING, "descriptions"):  # `city` beside `cityLabel`
        subjects = [owner for owner in companions.values() if owner in free][:1]
        free = {place: word for place, word in free.items() if place not in subjects}
    values = take(headings.VALUES[role], 1 if role in ("redirects", "descriptions") else None)
    own = [place for place, owner in companions.items() if owner in subjects]
    labels = {p: owner for p, owner in companions.items() if not words[p].endswith("description")}
    catalogue = take(f"{headings.CLASS} {headings.DESCRIPTION}") and role in NAMING
    if role in NAMING:
        values = [*values, *(place for place in own if place in labels)] or take("title")
        subjects = subjects or (values[:1] if catalogue else [])  # with no ids, names are ids
    elif role == "descriptions":
        values = values or [place for place in own if place not in labels]
    known = matching(free, headings.NAME) or [p for p in free if p in numeric]
    if len(free) == (not subjects) + (not values) and not known:  # the documented order decides
        rest = sorted(free, reverse=role == "names")
        subjects, values, free = subjects or rest[:1], values or rest[-1:], {}
    if not subjects or not values:
        raise UnclearTable(f"it is unclear what the columns {_quoted(header)} hold")
    spare = [header[p] for p in free if p in numeric and not words[p].endswith("id")]
    if role == "names" and weight is None and spare and not catalogue:
        raise UnclearTable(
            f"it is unclear whether the numbers under {_quoted(spare)} are weights, which are "
            "higher for a likelier entity"
        )
    labels = {p: owner for p, owner in labels.items() if owner in (*subjects, *values)}
    labels |= dict.fromkeys(values if catalogue else matching(free, headings.NAME), subjects[0])
    ragged = role not in _MOST_COLUMNS and max(values) == len(header) - 1
    return Columns(
        subjects[0],
        sorted(values),
        weight,
        width=None if ragged else len(header),
        labels=labels if catalogue or role in ("types", "taxonomy") else {},
    )


def _in_order(rows: list[list[str]], role: str, tabs: bool, numbered: bool) -> Columns:
    first = numbered + min(next(p for p, cell in enumerate(r) if cell) for r in rows or [["x"]])
    rows = [row[first:] for row in rows]
    if role == "types" and order.has_truth_values(rows):
        return Columns(first, [first + 1], first + 2, first + 3)
    order.check(rows, role, tabs)
    width = first + _MOST_COLUMNS[role] if role in _MOST_COLUMNS else None
    if role == "names":
        return Columns(first + 1, [first], first + 2 if column(rows, 2) else None, width)
    return Columns(first, [first + 1], width=width)


def _quoted(cells: list[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in cells[:12])
