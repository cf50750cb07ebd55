"""Where a build joins its facts: DuckDB handles whatever is text, out of core."""

import glob
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import marisa_trie
import numpy as np

from typelink.errors import TypelinkError
from typelink.io.files import StrPath
from typelink.kb.container import Parts, part_name
from typelink.kb.facts import SEPARATOR, TABLES
from typelink.kb.ragged import Ints

_ENGINE_MEMORY = "1GB"
_PART = 1 << 21
"""How many rows are in memory at once, and so how many keys a trie has at most."""
_BATCH = 1 << 16


class Workspace:
    """The spooled facts as tables, and the arrays that have been made of them so far."""

    def __init__(self, engine: Any, folder: Path) -> None:
        self._engine, self._folder = engine, folder
        self.arrays: dict[str, tuple[Path, str]] = {}
        """Each finished array's file and dtype."""
        self.parts: Parts = {}
        self.run("SET enable_progress_bar = false")
        for table, columns in TABLES.items():
            self.load(table, columns)

    def run(self, query: str, *parameters: object) -> Any:
        return self._engine.execute(query, parameters)

    def columns(self, query: str) -> list[Ints]:
        return list(self.run(query).fetchnumpy().values())

    def value(self, query: str) -> Any:
        return self.run(query).fetchone()[0]

    def batches(self, query: str) -> Iterator[list[Any]]:
        result = self.run(query)
        while batch := result.fetchmany(_BATCH):
            yield batch

    def rows(self, query: str) -> Iterator[Any]:
        return chain.from_iterable(self.batches(query))

    def in_parts(self, table: str, key: str, size: int) -> Iterator[str]:
        """Conditions that divide the first rows of a table, which is sorted by `key`, into parts
        that fit in memory. Rows with one key stay together."""
        start = 0
        while (end := start + _PART) < size:
            last = f"(SELECT {key} FROM {table} WHERE rowid = {end - 1})"
            end = 1 + self.value(f"SELECT max(rowid) FROM {table} WHERE {key} = {last}")
            yield f"rowid >= {start} AND rowid < {end}"
            start = end
        if start < size or not size:
            yield f"rowid >= {start} AND rowid < {size}"

    def path(self, table: str) -> Path:
        """Where a table is spooled."""
        return self._folder / table

    def load(self, table: str, columns: dict[str, str]) -> None:
        """Make a table of a spool file, and delete the file."""
        self.run(
            f"CREATE TABLE {table} AS FROM read_csv(?, columns = {columns}, delim = ?, "
            "quote = '', escape = '', header = false, auto_detect = false, "
            "new_line = '\\n', hive_partitioning = false, max_line_size = 8000000, "
            "buffer_size = 16000000)",
            glob.escape(str(self.path(table))),
            SEPARATOR,
        )
        self.path(table).unlink()

    def add_table(self, table: str, **columns: Ints) -> None:
        """Let queries read some arrays of numbers."""
        self._engine.register(table, columns)

    def keep(self, section: str, values: Ints) -> None:
        """Keep an array for the file, out of memory."""
        values = values.astype(values.dtype.newbyteorder("<"), copy=False)
        self.arrays[section] = self.path(f"{section}.array"), values.dtype.str
        self.arrays[section][0].write_bytes(np.ascontiguousarray(values).data)

    def keep_bytes(self, section: str) -> None:
        """Keep the file that has been written at a section's `path`."""
        self.arrays[section] = self.path(section), "|u1"

    def store(self, part: int = 0, **arrays: Ints) -> None:
        """Keep arrays of numbers from 0 up, each in the smallest type that holds it."""
        for name, values in arrays.items():
            smallest = np.min_scalar_type(int(values.max(initial=0)))
            self.keep(part_name(name, part), values.astype(smallest, copy=False))

    def store_trie(self, section: str, keys: list[str], part: int = 0, offset: int = 0) -> Ints:
        """Keep distinct keys, and return the number that each has in this part. Parts come in the
        order of their keys, and `offset` counts the keys of those before."""
        trie = marisa_trie.Trie(keys, num_tries=2)
        self.keep(part_name(section, part), np.frombuffer(trie.tobytes(), np.uint8))
        if part:
            self.parts.setdefault(section, []).append((keys[0], offset))
        return np.fromiter(map(trie.get, keys), np.int32, len(keys))

    def store_texts(self, section: str, rows: Iterable[tuple[int, str]]) -> Ints:
        """Keep texts in the order of their owners' numbers, and return those numbers.

        The texts go through a file, as all of Wikidata's labels would not fit in memory.
        """
        owners, starts = array("i"), array("q", [0])
        with self.path(f"{section}_text").open("wb") as file:
            for owner, text in rows:
                owners.append(owner)
                starts.append(starts[-1] + file.write(text.encode()))
        numbers = np.asarray(owners)
        if owners:
            self.store(0, **{f"{section}_owners": numbers, f"{section}_starts": np.asarray(starts)})
            self.keep_bytes(f"{section}_text")
        return numbers


@contextmanager
def workspace(folder: Path, output: StrPath) -> Iterator[Workspace]:
    """Load the facts that were spooled to a folder, for the build of `output`."""
    settings: dict[str, Any] = {
        "memory_limit": _ENGINE_MEMORY,
        "threads": 2,  # each needs memory of its own
        "temp_directory": str(folder / "spill"),
        "autoinstall_known_extensions": False,
        "preserve_insertion_order": True,  # a row's place finds its classes
    }
    try:
        with duckdb.connect(config=settings) as engine:
            yield Workspace(engine, folder)
    except (duckdb.OperationalError, duckdb.InvalidInputException) as error:
        raise TypelinkError(f"cannot build {output}: {error}") from error
    except RuntimeError as error:  # how DuckDB passes on Ctrl-C
        raise error.__cause__ or error from None
