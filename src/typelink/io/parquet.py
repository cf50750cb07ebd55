"""Parquet files with a document in each row."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from typelink.errors import InputError, import_extra
from typelink.io import arrow
from typelink.io.arrow import pa
from typelink.io.dataframes import no_column
from typelink.io.decoding import decode
from typelink.io.files import StrPath, is_stream
from typelink.io.guard import check_read

pq = import_extra("pyarrow.parquet", "dataframes")

_READ_ROWS = 256
_GROUP_BYTES = 32 << 20


class Rows(NamedTuple):
    """Consecutive rows of one file."""

    source: str
    first: int
    batch: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack_rows, (self.source, self.first, pack(self.batch))  # not a slice's parent


def _unpack_rows(source: str, first: int, data: bytes) -> Rows:
    return Rows(source, first, _unpack(data))


def read(path: StrPath, size: int) -> Iterator[Rows]:
    """Split a file into runs of rows, of about `size` bytes each."""
    check_read(path)
    source, number = os.fspath(path), 1
    try:
        with Path(path).open("rb") as stream:  # a path is never taken for an address
            file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            if not {"mentions", "record", "text"} & set(names := file.schema_arrow.names):
                raise InputError(str(no_column(names)), source)
            for batch in file.iter_batches(_READ_ROWS, use_threads=False):
                step = max(1, size * len(batch) // max(1, batch.nbytes))
                for first in range(0, len(batch), step):
                    yield Rows(source, number + first, batch.slice(first, step))
                number += len(batch)
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        cause = getattr(error, "strerror", None) or f"it is not Parquet, or is damaged ({error})"
        raise InputError(f"cannot read {source}: {cause}") from error


def pack(table: Any) -> bytes:
    """A table or a batch as bytes."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    return sink.getvalue().to_pybytes()  # type: ignore[no-any-return]


class Packed(bytes):
    """What `pack` gave, as opposed to JSON Lines."""


@contextmanager
def writer(stream: BinaryIO, path: StrPath) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that appends records to a Parquet file, as JSON Lines or `Packed`.

    The schema has to fit every row, so the rows wait in a temporary file until the last is known.
    """
    schemas: dict[Any, None] = {}
    sizes: list[int] = []
    folder = None if is_stream(path) else Path(path).resolve().parent
    with tempfile.TemporaryFile(dir=folder) as waiting:

        def write(data: bytes) -> None:
            if not data:
                return
            if not isinstance(data, Packed):
                records = [decode(line, os.fspath(path)) for line in data.splitlines()]
                data = pack(arrow.from_records(records))
            schemas[pa.ipc.open_stream(data).schema] = None
            sizes.append(waiting.write(data))

        yield write
        waiting.seek(0)
        try:
            schema = pa.unify_schemas(
                list(schemas) or [pa.schema([("mentions", pa.null())])],
                promote_options="permissive",
            )
            _write(stream, schema, (_unpack(waiting.read(size)) for size in sizes))
        except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
            raise InputError(str(arrow.mixed_types(error)), os.fspath(path)) from None


def _write(stream: BinaryIO, schema: Any, tables: Iterator[Any]) -> None:
    with pq.ParquetWriter(stream, schema, compression="zstd") as file:
        group, size = [], 0
        for table in tables:
            group.append(_conformed(table, schema))
            if (size := size + table.nbytes) >= _GROUP_BYTES:
                file.write_table(pa.concat_tables(group))
                group, size = [], 0
        if group:
            file.write_table(pa.concat_tables(group))


def _conformed(table: Any, schema: Any) -> Any:
    columns = [
        table[field.name].cast(field.type)
        if field.name in table.schema.names
        else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def _unpack(data: bytes) -> Any:
    return pa.ipc.open_stream(data).read_all()
