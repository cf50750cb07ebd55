"""Records from the tables that programs hold: pandas, Polars, Arrow and Hugging Face datasets.

None of these is imported here. If an object is a library's, that library is loaded already.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from typelink.errors import InputError
from typelink.records import Document, Record
from typelink.records.plain import is_missing

FIELDS = Document.__struct_fields__
"""The columns that typelink reads."""

ROWS = 128
"""How many rows of a table become Python objects at a time."""


def is_a(value: object, module: str, *classes: str) -> bool:
    """Whether a value is of one of a library's classes."""
    library = sys.modules.get(module)
    return any(isinstance(value, getattr(library, name, ())) for name in classes)


def is_arrow(value: object) -> bool:
    """Whether a value is an Arrow table or batch."""
    return is_a(value, "pyarrow", "Table", "RecordBatch")


def is_polars(value: object) -> bool:
    """Whether a value is a Polars frame."""
    return is_a(value, "polars", "DataFrame", "LazyFrame")


def documents(source: Any) -> Iterable[Any]:
    """The rows of a table as records. Any other source comes back as it is."""
    if is_a(source, "pandas", "DataFrame"):
        return of_pandas(source, source.columns)
    if is_polars(source) or is_arrow(source) or is_a(source, "datasets", "Dataset"):
        return _of_arrow(source)
    return source  # type: ignore[no-any-return]


def of_pandas(frame: Any, columns: Iterable[Any]) -> list[Record]:
    """Some columns of a pandas frame as records."""
    if "mentions" not in frame.columns:
        raise no_mentions(frame.columns)
    if twice := [name for name in frame.columns[frame.columns.duplicated()] if name in columns]:
        raise InputError(f"there are two columns named {twice[0]!r}; drop or rename one")
    return of_columns({name: frame[name].tolist() for name in columns if name in frame.columns})


def of_columns(columns: Mapping[str, Any]) -> list[Record]:
    """Records from a list of values for each field."""
    return [
        {"mentions": None}
        | {name: value for name, value in zip(columns, row, strict=True) if not is_missing(value)}
        for row in zip(*columns.values(), strict=True)
    ]


def no_mentions(columns: Iterable[object]) -> InputError:
    """The refusal of a table that does not have a document in each row."""
    return InputError(
        f"there is no column 'mentions' among {list(columns)!r:.200}; give each document one row, "
        "with its mentions as a list in that column"
    )


def _of_arrow(source: Any) -> Iterator[Record]:
    from typelink.io import arrow

    table = source.lazy().collect().to_arrow() if is_polars(source) else source
    if not is_arrow(table):
        table = source.with_format("arrow")
    for first in range(0, len(table), ROWS):
        yield from arrow.to_records(table[first : first + ROWS])
