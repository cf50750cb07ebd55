"""Turning a table's rows into facts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, compress, repeat

from typelink.kb.facts import ALIAS_WEIGHT, Facts, Rank
from typelink.kb.identifiers import entity_key, entity_keys
from typelink.kb.readers.delimited import headings
from typelink.kb.readers.delimited.cells import (
    MISSING,
    AmbiguousNumber,
    Tagged,
    WeightColumn,
    may_be_list,
    split_identifiers,
    split_names,
)
from typelink.kb.readers.delimited.layout import NAMING, Columns
from typelink.kb.readers.delimited.rows import NumberedRows
from typelink.kb.readers.skipping import Skipped
from typelink.kb.readers.streams import Stream

LAYOUTS = {
    "types": ("entity", "class..."),
    "taxonomy": ("class", "parent..."),
    "redirects": ("old name", "entity"),
    "same_as": ("name", "other name"),
    "names": ("name", "entity", "weight"),
    "labels": ("identifier", "name..."),
    "descriptions": ("entity", "description"),
}

Column = Sequence[str]


class Reader:
    """Takes rows a column at a time, which is several times faster than a row at a time."""

    def __init__(
        self,
        stream: Stream,
        role: str,
        columns: Columns,
        commas: bool,
        skipped: Skipped,
        facts: Facts,
    ) -> None:
        self._stream, self._role, self._columns, self._commas = stream, role, columns, commas
        self._skipped, self._facts = skipped, facts
        self._layout = "<TAB>".join(LAYOUTS[role])
        self._width = columns.width
        self._plural = headings.is_plural(columns.heading(columns.values[-1]))
        if commas and columns.header and not self._plural:  # more cells mean a lost pair of quotes
            self._width = self._width or len(columns.header)
        counted = columns.weight is not None and headings.matching(
            {0: columns.heading(columns.weight)}, headings.COUNTS
        )
        self._weights = WeightColumn(whole=bool(counted))
        self._split = lru_cache(1 << 16)(split_identifiers)
        self.blank = 0

    def take(self, rows: NumberedRows) -> None:
        if len(set(map(len, rows.cells))) == 1:
            groups = [rows]
        else:
            places = defaultdict(list)
            for place, row in enumerate(rows.cells):
                places[len(row)].append(place)
            groups = [
                NumberedRows([rows.lines[p] for p in own], [rows.cells[p] for p in own])
                for own in places.values()
            ]
        for group in groups:
            if group.cells[0]:
                self._take_alike(group)

    def _take_alike(self, rows: NumberedRows) -> None:
        """Take rows that have the same number of cells."""
        columns, width = self._columns, len(rows.cells[0])
        if self._commas:
            rows = self._without_split_titles(rows)
        if self._width is not None and width > self._width:
            for line, row in zip(*rows, strict=True):
                self._fault(line, f"the cell {row[-1].strip()!r} is one too many")
            return
        if columns.header in rows.cells:  # as where files were joined
            rows = _keep(rows, [row != columns.header for row in rows.cells])
        cells = list(zip(*rows.cells, strict=True))

        def column(place: int) -> Column:
            return cells[place] if place < len(cells) else [""] * len(rows.cells)

        places = columns.values
        if columns.width is None:
            places = [*places, *range(max(columns.subject, *places) + 1, width)]
        subjects = list(map(str.strip, column(columns.subject)))
        weights = None if columns.weight is None else list(map(str.strip, column(columns.weight)))
        if columns.description is not None:
            self._take_descriptions(subjects, column(columns.description))
        if self._role == "descriptions":
            self._take_descriptions(subjects, column(places[0]))
            return
        if self._role in NAMING:
            self._take_names(rows.lines, subjects, {p: column(p) for p in places}, weights)
            return
        self._take_links(rows.lines, subjects, list(map(column, places)), weights)
        for place, described in columns.labels.items():
            self._take_labels(entity_keys(column(described)), column(place), place)

    def _without_split_titles(self, rows: NumberedRows) -> NumberedRows:
        """Leave out rows such as `Lincoln, England,City`, whose title lacks its quotes."""
        whole = [
            not any(cell.startswith("_") for cell in row[1:])
            and (
                len(row) < 3 or bool(self._columns.header) or row[1][:1] != " " or row[-1][0] == " "
            )
            for row in rows.cells
        ]
        for line, kept in zip(rows.lines, whole, strict=True):
            if not kept:
                self._skipped.add(
                    line, "a comma splits a title; quote it, or save the table as TSV"
                )
        return _keep(rows, whole)

    def _take_links(
        self, lines: Sequence[int], subjects: Column, columns: list[Column], weights: Column | None
    ) -> None:
        role, facts = self._role, self._facts
        columns = [list(map(str.strip, column)) for column in columns]
        if role in ("types", "taxonomy") and not MISSING.isdisjoint(chain(*columns)):
            columns = [["" if cell in MISSING else cell for cell in column] for column in columns]
        values: list[Sequence[str]] = list(zip(*columns, strict=True))
        if role in ("types", "taxonomy") and may_be_list("".join(chain(*columns))):
            values = [
                [v for cell in row for v in self._split(cell, self._plural)] for row in values
            ]
        keys = subjects if role == "taxonomy" else entity_keys(subjects)
        truths = self._numbers(lines, weights) if weights is not None else repeat(1.0)
        for line, subject, key, others, truth in zip(
            lines, subjects, keys, values, truths, strict=False
        ):
            if not subject:
                if any(others):
                    self._fault(line, f"the cell that {others[0]!r} belongs to is empty")
            elif not any(others) and (role == "redirects" or ("_" in subject and " " in subject)):
                self._fault(line, f"{subject!r} stands alone")
            elif role == "types":
                if truth not in (0, 1):
                    self._fault(
                        line, f"the value {truth} is not 0 or 1: an entity has a class or not"
                    )
                facts.add_types(key, others if truth == 1 else ())
            elif role == "taxonomy":
                facts.add_parents(key, others)
            else:
                for other in others:
                    facts.add_link(role, key, entity_key(other))

    def _take_names(
        self,
        lines: Sequence[int],
        subjects: Column,
        names: dict[int, Column],
        weights: Column | None,
    ) -> None:
        first = next(iter(names.values()))
        if "" in subjects or (weights is not None and "" in weights):
            for place, (line, name) in enumerate(zip(lines, map(str.strip, first), strict=True)):
                if name and not subjects[place]:
                    self._fault(line, f"{name!r} stands alone")
                elif name and weights is not None and not weights[place]:
                    self._fault(line, f"{name!r} has no weight, as other names do")
        keys = entity_keys(subjects)
        numbers: Sequence[object] | None = weights
        if weights is not None and not _are_counts(weights):
            numbers = self._numbers(lines, [weight or "0" for weight in weights])
        elif weights:
            self._weights.study(weights[:1])
        for place, column in names.items():
            heading = self._columns.heading(place)
            labelling = place in self._columns.labels or (weights is None and "label" in heading)
            if self._role == "labels" or labelling:
                self._take_labels(keys, column, place)
            if self._role == "labels":
                continue
            usual = ALIAS_WEIGHT if headings.is_alias(heading) and len(names) > 1 else 1.0
            own = [usual] * len(keys) if numbers is None else numbers
            if marks := self._list_marks(heading):
                for cell, key, weight in zip(column, keys, own, strict=True):
                    parts = split_names(cell, marks)
                    self._facts.add_names(parts, [key] * len(parts), [weight] * len(parts))
            else:
                self._facts.add_names(column, keys, own)
        if self._role == "names" and not all(map(str.strip, first)):
            rows = compress(zip(*names.values(), strict=True), subjects)
            self.blank += sum(not "".join(row).strip() for row in rows)

    def _take_labels(self, keys: Column, column: Column, place: int) -> None:
        heading = self._columns.heading(place)
        alias = headings.is_alias(heading) or (not heading and place > self._columns.values[0])
        marks = self._list_marks(heading)
        for key, cell in zip(keys, column, strict=True):
            rank = Rank.ALIAS if alias else Rank.PREFERRED
            if isinstance(cell, Tagged):
                rank = max(rank, self._facts.language_rank(cell.language))
            if marks or not may_be_list(key):  # several classes in a cell have no one name
                for label in split_names(cell, marks) if marks else [cell]:
                    self._facts.add_label(key, label, rank)

    def _take_descriptions(self, subjects: Column, column: Column) -> None:
        for key, cell in zip(entity_keys(subjects), column, strict=True):
            if cell.strip() not in MISSING:
                language = cell.language if isinstance(cell, Tagged) else "en"
                self._facts.add_description(key, cell, self._facts.language_rank(language))

    def _list_marks(self, heading: str) -> str:
        """What can divide the names in one cell. Wikidata's label service joins them by commas."""
        if heading.endswith("altlabel") and heading != "altlabel":
            return "|,"
        return "|;" if headings.is_plural(heading) else "|" if headings.is_alias(heading) else ""

    def _numbers(self, lines: Sequence[int], cells: Column) -> list[float]:
        self._weights.study(cells)
        numbers = []
        for line, cell in zip(lines, cells, strict=True):
            try:
                numbers.append(self._weights.read(cell or "1"))
            except AmbiguousNumber as error:
                raise self._stream.error(line, str(error)) from None
            except ValueError as error:
                self._fault(line, str(error))
                numbers.append(0.0)
        return numbers

    def _fault(self, line: int, cause: str) -> None:
        self._skipped.add(line, f"{cause}; a row is {self._layout}")


def _are_counts(cells: Column) -> bool:
    digits = "".join(cells)
    return digits.isascii() and digits.isdigit() and all(cells) and max(map(len, cells)) < 20


def _keep(rows: NumberedRows, kept: list[bool]) -> NumberedRows:
    return NumberedRows(list(compress(rows.lines, kept)), list(compress(rows.cells, kept)))
