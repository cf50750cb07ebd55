"""Reading a small table that a person keeps in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from typelink.errors import InputError
from typelink.io.files import StrPath, display_name, open_bytes

MAX_SHEET_BYTES = 64 << 20


class Sheet(NamedTuple):
    headings: list[str]
    """In lower case, without punctuation and remarks in brackets."""
    rows: Iterator[tuple[int, list[str]]]
    """Each row that is not empty, with its number, and a cell at least for each heading."""


def sheet_bytes(path: StrPath) -> bytes:
    """A file's content, unless it is too large for a sheet."""
    with open_bytes(path) as stream:
        if len(data := stream.read(MAX_SHEET_BYTES + 1)) > MAX_SHEET_BYTES:
            raise InputError(
                f"{display_name(path)} is over the limit of {MAX_SHEET_BYTES >> 20} MiB for a sheet"
            )
    return data


def find_sheet(text: str, name: str, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    """The rows below the first header, under the separator that gives one."""
    for delimiter in ",;\t|":
        rows = _rows(text, name, delimiter)
        try:
            for _, row in rows:
                if is_header(headings := list(map(_heading, row))):
                    return Sheet(headings, _below(headings, rows))
        except InputError:
            continue
    return None


def _below(
    headings: list[str], rows: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[int, list[str]]]:
    """The rows, without the header where it comes again because two files were joined."""
    for number, row in rows:
        if not all(
            _heading(cell) == each for cell, each in zip_longest(row, headings, fillvalue="")
        ):
            yield number, row + [""] * (len(headings) - len(row))


def _rows(text: str, name: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    number, lines = 0, io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for number, row in enumerate(reader, 1):
            if any(cells := [cell.strip() for cell in row]):
                yield number, cells
    except csv.Error as error:
        raise InputError(
            f"not valid CSV ({error}); check its quotes", f"{name}, row {number + 1}"
        ) from None


def _heading(cell: str) -> str:
    words = unicodedata.normalize("NFKC", cell).partition("(")[0].lower()
    return " ".join(re.findall("[a-z]+", words))
