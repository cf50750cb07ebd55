"""Records from the tables that programs hold: pandas, Polars, Arrow and Hugging Face datasets.

None of these is imported here. If an object is a library's, that library is loaded already.
"""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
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


def is_table(value: object) -> bool:
    """Whether a value is a table of any of the libraries."""
    frame = is_a(value, "pandas", "DataFrame") or is_polars(value)
    return frame or is_arrow(value) or is_a(value, "datasets", "Dataset")


def texts(source: Any) -> Iterable[Any]:
    """The rows of a table with a column `text`, or a column's values, or else the source."""
    if is_a(source, "pyarrow", "Array", "ChunkedArray"):
        return source.to_pylist()  # type: ignore[no-any-return]
    return documents(source, "text")


def documents(source: Any, needed: str = "mentions") -> Iterable[Any]:
    """The rows of a table with a `needed` column as records. Other sources come back as such."""
    if is_a(source, "pandas", "DataFrame"):
        return of_pandas(source, source.columns, needed)
    return _of_arrow(source, needed) if is_table(source) else source


def of_pandas(frame: Any, columns: Iterable[Any], needed: str = "mentions") -> list[Record]:
    """Some columns of a pandas frame as records."""
    if needed not in frame.columns:
        raise no_column(frame.columns, needed)
    if twice := [name for name in frame.columns[frame.columns.duplicated()] if name in columns]:
        raise InputError(f"there are two columns named {twice[0]!r}; drop or rename one")
    return of_columns({name: frame[name].tolist() for name in columns if name in frame.columns})


def of_columns(columns: Mapping[str, Any]) -> list[Record]:
    """Records from a list of values for each field."""
    empty = dict.fromkeys({"mentions"}.intersection(columns))
    return [
        empty
        | {name: value for name, value in zip(columns, row, strict=True) if not is_missing(value)}
        for row in zip(*columns.values(), strict=True)
    ]


def no_column(columns: Iterable[object], needed: str = "mentions") -> InputError:
    """The refusal of a table that does not have a document in each row."""
    return InputError(
        f"there is no column {needed!r} among {list(columns)!r:.200}; give each document one row, "
        f"with its {needed} in that column"
    )


def note_ties(scores: Iterable[Any]) -> None:
    """Warn if the best scores tie in a struct, whose fields have one order for all its rows."""
    for each in scores:
        given = [s for s in each.values() if type(s) in (int, float)] if type(each) is dict else ()
        if given and given.count(max(given)) > 1:
            _warn_of_ties()
            return


@cache
def _warn_of_ties() -> None:
    logging.getLogger(__name__).warning(
        "Warning: a mention's best candidates tie, and are stored as an Arrow struct, which has "
        "lost the order that breaks ties. The first of the struct's fields wins. To keep your "
        'order, store candidates as a map, or as a list such as [{"id": "Oslo", "score": 0.9}].'
    )


def _of_arrow(source: Any, needed: str) -> Iterator[Record]:
    from typelink.io import arrow

    table = source.lazy().collect().to_arrow() if is_polars(source) else source
    if not is_arrow(table):
        table = source.with_format("arrow")
    for first in range(0, len(table), ROWS):
        yield from arrow.to_records(table[first : first + ROWS], needed=needed)
