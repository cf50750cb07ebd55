"""CSV whose text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def safe_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def encode_rows(rows: Iterable[Iterable[object]]) -> bytes:
    """Rows as UTF-8 CSV, with every cell made safe; `None` is an empty cell."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(safe_cell, row) for row in rows)
    return buffer.getvalue().encode()
