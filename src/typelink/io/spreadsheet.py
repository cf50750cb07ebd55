"""CSV whose text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_SIGNED_NAME = re.compile(r"[+\-@][\w .,'-]*(?:(?:_|[0-9] )\([\w .,'-]*\)\w*)?")
"""Such as +44_(band) or @midnight. It calls no function, and reaches no other file or program."""


class Id(str):
    """A cell that tables are joined on. It stays as it is unless a spreadsheet could run it."""

    __slots__ = ()


def safe_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(value, str) or not _FORMULA.match(value):
        return value
    return value if type(value) is Id and _SIGNED_NAME.fullmatch(value) else f"'{value}"


def encode_rows(rows: Iterable[Iterable[object]]) -> bytes:
    """Rows as UTF-8 CSV, with every cell made safe; `None` is an empty cell."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(safe_cell, row) for row in rows)
    return buffer.getvalue().encode()
