"""A table's rows of cells, whichever separator and quoting it was saved with."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress
from statistics import mode
from typing import NamedTuple

from typelink.kb.readers.delimited.cells import literal
from typelink.kb.readers.skipping import Skipped
from typelink.kb.readers.streams import Stream

HEAD_LINES = 200

_BATCH = 2048
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_CSV_CELL = re.compile(rf"(?m)(?:^|(?<=[,;|])) ?{_QUOTED.pattern}(?=[,;|]|$)")
_OPEN_CELL = re.compile(r'(?:^|\t)"[^"]*(?:""[^"]*)*$').search
_CELL_LINES = 100
"""The most lines that one quoted cell of a TSV file is looked for in."""


class NumberedRows(NamedTuple):
    """Some rows, without their trailing empty cells, and the line that each begins on."""

    lines: Sequence[int]
    cells: list[list[str]]


class Table:
    """Parses a stream into `NumberedRows`. `layout` says in messages what a row should be."""

    def __init__(self, stream: Stream, skipped: Skipped, layout: str) -> None:
        self._stream, chunks = stream, skipped.text_chunks()
        first = next(chunks, (1, ""))
        self._chunks = chain([first], chunks)
        head = first[1].split("\n", HEAD_LINES)[:HEAD_LINES]
        self._sample = [line for line in head if line.strip() and not line.startswith("#")]
        self.separator = _separator(self._sample)
        if self._sample and not self.separator:
            line = self._sample[0]
            cause = f"no tab in {line.strip()[:80]!r}; a row is {layout}"
            raise stream.error(head.index(line) + 1, cause)

    def __iter__(self) -> Iterator[NumberedRows]:
        return self._tsv() if self.separator in ("\t", "") else self._csv()

    def _csv(self) -> Iterator[NumberedRows]:
        lines = (
            line + "\n" for _, text in self._chunks for line in text.removesuffix("\n").split("\n")
        )
        padded = any(f'{self.separator} "' in _QUOTED.sub('"', line) for line in self._sample)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=padded, strict=True)
        rows, line = NumberedRows(numbers := [], []), 1
        try:
            for cells in reader:
                numbers.append(line)
                rows.cells.append(_trimmed([literal(c) or c if '"' in c else c for c in cells]))
                line = reader.line_num + 1
                if len(numbers) == _BATCH:
                    yield rows
                    rows = NumberedRows(numbers := [], [])
        except csv.Error as error:
            raise self._stream.error(line, f"broken CSV ({error}); check its quotes") from error
        yield rows

    def _tsv(self) -> Iterator[NumberedRows]:
        quotes, waiting = _Quotes(self._sample), list[str]()
        width = mode(line.count("\t") + 1 for line in self._sample or [""])
        for first, text in self._chunks:
            lines = waiting + text.removesuffix("\n").split("\n")
            first, waiting = first - len(waiting), []
            if '"' in text and not self._stream.unended_line:
                waiting = _hold_back_open_cell(lines)
            yield quotes.rows(first, lines, width)
            first += len(lines)
        if waiting:
            yield quotes.rows(first, waiting, width)


class _Quotes:
    """What quotes mean in one TSV file. They can be part of a title, such as `"Heroes"`, but
    spreadsheets and pandas put them around a cell that has a comma, a quote or a line end."""

    def __init__(self, sample: list[str]) -> None:
        rows = [line.split("\t") for line in sample]
        self._sparql = bool(rows) and all(cell.startswith("?") for cell in rows[0])
        self._always = _quotes_whole_columns(rows)
        self._never = self._sparql
        """Whether a cell has shown that this file's quotes are its text."""
        self._bare_commas = False

    def rows(self, first: int, lines: list[str], width: int) -> NumberedRows:
        quoted = [place for place, line in enumerate(lines) if '"' in line]
        parsed = {} if self._never else _join_cells(lines, quoted, width)
        cells = [line.rstrip().split("\t") if line else [] for line in lines]
        if not self._bare_commas:
            self._bare_commas = any("," in line and '"' not in line for line in lines)
        with_quotes = [(cells[place], i) for place in quoted for i in range(len(cells[place]))]
        with_quotes = [(row, i) for row, i in with_quotes if '"' in row[i]]
        for row, place in with_quotes:
            if row[0][:1] != "#" and not literal(row[place]) and not self._was_quoted(row[place]):
                self._never = True
        for row, place in with_quotes:
            if (text := literal(row[place], untagged=self._sparql)) is not None:
                row[place] = text
            elif not self._never and _QUOTED.fullmatch(row[place].strip()):
                text = row[place].strip()[1:-1].replace('""', '"')
                row[place] = literal(text) or text
        for place in quoted:
            cells[place] = _trimmed(parsed.get(place, cells[place]))
        return NumberedRows(range(first, first + len(lines)), cells)

    def _was_quoted(self, cell: str) -> bool:
        """Whether a program that quotes would have written this cell."""
        if not _QUOTED.fullmatch(cell := cell.strip()):
            return False
        inner = cell[1:-1]
        return (
            self._always
            or not inner
            or '"' in inner
            or ";" in inner
            or ("," in inner and not self._bare_commas)
        )


def _quotes_whole_columns(rows: list[list[str]]) -> bool:
    """Whether all text is quoted, as R does, or all of one column's."""
    rows = [row for row in rows if len(row) > 1]
    for place in range(2):
        quoted = [bool(_QUOTED.fullmatch(row[place].strip())) for row in rows]
        if len(quoted) > 2 and all(quoted[1:]):
            return True
    texts = [cell.strip() for row in rows for cell in row if any(map(str.isalpha, cell))]
    return 10 * sum(cell[0] == '"' == cell[-1] for cell in texts) > 6 * len(texts)


def _join_cells(lines: list[str], quoted: list[int], width: int) -> dict[int, list[str]]:
    """Parse the rows in which a quoted cell holds a tab or a line end, and blank their lines."""
    parsed = {}
    for place in quoted:
        if not any(map(_OPEN_CELL, lines[place].split("\t"))):
            continue
        window = lines[place : place + _CELL_LINES]
        reader = csv.reader((line + "\n" for line in window), delimiter="\t", strict=True)
        with suppress(csv.Error):
            row = next(reader)
            own = window[: reader.line_num]
            if len(row) == width and {own[0].count("\t"), own[-1].count("\t")} != {width - 1}:
                parsed[place] = row
                lines[place : place + len(own)] = [""] * len(own)
    return parsed


def _hold_back_open_cell(lines: list[str]) -> list[str]:
    """Take off the last lines, if a quoted cell in them may go on in the next chunk."""
    start = max(len(lines) - _CELL_LINES, HEAD_LINES)
    odd = list(compress(range(start, len(lines)), (n.count('"') % 2 for n in lines[start:])))
    if not odd or not _OPEN_CELL(lines[odd[-1]]):
        return []
    waiting = lines[odd[-1] :]
    del lines[odd[-1] :]
    return waiting


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _separator(sample: list[str]) -> str:
    lines = _CSV_CELL.sub("x", "\n".join(sample)).split("\n")
    counts = {mark: sum(mark in line.rstrip() for line in lines) for mark in "\t;|,"}
    best = max(counts, key=counts.__getitem__)
    if 2 * counts[best] > len(lines) > 2 * counts["\t"]:
        return best
    return "\t" if counts["\t"] else ""
