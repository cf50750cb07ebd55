"""Revise a table with a document in each row, into a table of the same kind."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from typelink.batch.score_order import ScoreOrder
from typelink.errors import import_extra
from typelink.io import dataframes
from typelink.io.dataframes import FIELDS, ROWS, is_a
from typelink.records import Record, Unread, batches
from typelink.reviser import RecordReviser

_REVISED = ("mentions", "relations", "frames")
_CHOICES = ("type", "link", "link_status", "confidence", "changed", "entity_id")


class TableRevision:
    """Revises tables for one call. Only the columns that gain results are built again.

    Args:
        arguments: Those that the reviser was built with, which decide the results' schema.
    """

    def __init__(self, reviser: RecordReviser, arguments: dict[str, Any]) -> None:
        self._reviser, self._arguments = reviser, arguments
        self._rows, self._order = count(), ScoreOrder()
        self._unread = Unread()

    def revise(self, table: Any) -> Any:
        """The revised table, or None if this is no kind of table."""
        if (way := self._way(table)) is None:
            return None
        revised = way(table)
        self._unread.warn()
        return revised

    def _way(self, table: Any) -> Callable[[Any], Any] | None:
        if type(table) is dict:
            return self._columns if _is_batch(table) else None
        if is_a(table, "pandas", "DataFrame"):
            return self._pandas
        if is_a(table, "pandas", "Series") and "mentions" in table.index:  # as `apply` gives a row
            return lambda row: self._pandas(row.to_frame().T).iloc[0]
        if dataframes.is_polars(table):
            return self._polars
        if dataframes.is_arrow(table):
            return self._arrow
        if is_a(table, "datasets", "Dataset", "DatasetDict"):
            return self._dataset
        if is_a(table, "datasets", "IterableDataset", "IterableDatasetDict"):
            return lambda dataset: dataset.map(self._reviser.revise, batched=True)
        if is_a(table, "datasets.formatting.formatting", "LazyRow", "LazyBatch"):
            return self._mapped
        return self._columns if _is_batch(table) else None

    def _records(self, records: Iterable[Record]) -> list[Record]:
        check = self._reviser.check
        entries = (
            check(record, f"document {record['id']!r}" if "id" in record else f"row {row}")
            for record, row in zip(records, self._rows, strict=False)
        )
        revised = [
            each
            for some in batches(entries, self._reviser.batch_size)
            for each in self._reviser.revise_entries(some, self._order)
        ]
        self._unread.see(revised)
        return revised

    def _pandas(self, frame: Any) -> Any:
        pd = import_extra("pandas", "dataframes")
        if isinstance(getattr(frame.get("mentions"), "dtype", None), pd.ArrowDtype):
            from typelink.io.arrow import pa

            own = frame[[name for name in FIELDS if name in frame.columns]]
            table = self._arrow(pa.Table.from_pandas(own, preserve_index=False))
            columns = {
                name: pd.arrays.ArrowExtensionArray(table[name])
                for name in _REVISED
                if name in frame.columns
            }
        else:
            revised = self._records(map(_unpadded, dataframes.of_pandas(frame, FIELDS)))
            columns = {
                name: pd.Series([each.get(name) for each in revised], dtype=object).array
                for name in _REVISED
                if name in frame.columns
            }
        return frame.assign(**columns)

    def _polars(self, frame: Any) -> Any:
        pl = import_extra("polars", "dataframes")
        import_extra("pyarrow", "dataframes")
        whole = frame.lazy().collect()
        if "mentions" not in whole.columns:
            raise dataframes.no_column(whole.columns)
        table = self._arrow(whole.select(n for n in FIELDS if n in whole.columns).to_arrow())
        changed = table.select([name for name in _REVISED if name in whole.columns])
        revised = whole.with_columns(pl.DataFrame(changed))
        return revised.lazy() if isinstance(frame, pl.LazyFrame) else revised

    def _arrow(self, table: Any) -> Any:
        from typelink.io import arrow

        if not isinstance(table, arrow.pa.Table):
            return self._slice(table)
        slices = (table[first : first + ROWS] for first in range(0, len(table) or 1, ROWS))
        return arrow.pa.concat_tables(map(self._slice, slices))

    def _slice(self, table: Any) -> Any:
        from typelink.io import arrow

        revised = self._records(arrow.to_records(table, FIELDS))
        return arrow.with_results(table, revised, arrow.result_fields(self._arguments))

    def _dataset(self, dataset: Any) -> Any:
        if isinstance(dataset, dict):
            return type(dataset)({name: self._dataset(each) for name, each in dataset.items()})
        if "mentions" not in dataset.column_names:
            raise dataframes.no_column(dataset.column_names)
        # A fresh fingerprint, since a cached result may be from an older knowledge base.
        revised = dataset.with_format("arrow").map(
            self._slice, batched=True, batch_size=ROWS, new_fingerprint=secrets.token_hex(8)
        )
        shown = dataset.format
        return revised.with_format(
            shown["type"], shown["columns"], shown["output_all_columns"], **shown["format_kwargs"]
        )

    def _mapped(self, rows: Any) -> Any:
        """What `Dataset.map` hands over: a row or a batch, backed by Arrow until it is changed."""
        one = is_a(rows, "datasets.formatting.formatting", "LazyRow")
        if not {name for name in FIELDS if name in rows} <= rows.keys_to_format:
            original = type(rows)(rows.pa_table, rows.formatter)
            if any(rows.get(name) != original.get(name) for name in FIELDS):
                return self._records([dict(rows)])[0] if one else self._columns(rows)
        from typelink.io import arrow

        revised = self._records(arrow.to_records(rows.pa_table, FIELDS))
        table = arrow.with_results(rows.pa_table, revised, arrow.result_fields(self._arguments))
        values = {name: [each.get(name) for each in revised] for name in _REVISED if name in rows}
        return _Mapped(rows, table, {name: v[0] for name, v in values.items()} if one else values)

    def _columns(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        own = {name: batch[name] for name in FIELDS if name in batch}
        revised = self._records(dataframes.of_columns(own))
        return {**batch} | {n: [each.get(n) for each in revised] for n in _REVISED if n in own}


class _Mapped(dict[str, Any]):
    """Revised columns for `Dataset.map`, which merges a result with `**`.

    That way it gets Arrow arrays, whose types are fixed. From Python values it would infer types
    on the first rows, and fail at the first change or NIL after them. Any other way of reading
    gives Python values, and the row's other columns too.
    """

    def __init__(self, rows: Any, table: Any, values: Record) -> None:
        super().__init__((name, table[name]) for name in values)
        self._rows, self._values = rows, values

    def __getitem__(self, name: str) -> Any:
        if name in self._values:
            self[name] = self._values[name]  # the caller may change it
        return super().__getitem__(name)

    def __setitem__(self, name: str, value: Any) -> None:
        self._values.pop(name, None)
        super().__setitem__(name, value)

    def __missing__(self, name: str) -> Any:
        return self._rows[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self or name in self._rows else default

    def items(self) -> Any:
        return {name: self._values.get(name, value) for name, value in super().items()}.items()

    def values(self) -> Any:
        return dict(self.items()).values()


def _is_batch(value: object) -> bool:
    """Whether a mapping holds a list of documents' values for each field."""
    if not isinstance(value, Mapping) or not _is_list(column := value.get("mentions", "")):
        return False
    return (
        len(column) > 0
        and (any(map(_is_list, column)) or any(n in value for n in FIELDS if n != "mentions"))
        and all(each is None or _is_list(each) for each in column)
        and all(_is_list(value[n]) and len(value[n]) == len(column) for n in FIELDS if n in value)
    )


def _is_list(value: object) -> bool:
    return isinstance(value, list) or getattr(value, "ndim", 0) > 0


def _unpadded(record: Record) -> Record:
    """A record without the empty result fields that an Arrow struct gives each mention."""
    mentions: Sequence[Any] = record["mentions"]
    if not hasattr(mentions, "dtype") or not len(mentions) or not isinstance(mentions[0], dict):
        return record
    dataframes.note_ties(each.get(n) for each in mentions if each for n in ("types", "links"))
    if mentions[0].keys().isdisjoint(_CHOICES):
        return record | {"mentions": list(mentions)}
    kept = [{k: v for k, v in m.items() if v is not None or k not in _CHOICES} for m in mentions]
    return record | {"mentions": kept}
