"""The entities met so far, in an SQLite file or in a temporary database."""

import logging
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from typelink.errors import InputError, TypelinkError
from typelink.io.files import StrPath
from typelink.resolution.profiles import Context

log = logging.getLogger(__name__)

Row = TypeVar("Row")

FORMAT = 1
_APPLICATION = int.from_bytes(b"tlnk")
_CACHE_KIB = 1 << 17
_MAX_HELD = 600_000
"""The rows that stay in memory before they are written."""


class Entity(Struct, gc=False, omit_defaults=True):
    id: str
    name: str
    key: str
    """That of its fullest name."""
    keys: dict[str, str]
    """Those of all its names, each with its style."""
    contexts: list[Context]
    """From the latest documents."""
    type: str | None = None
    sex: str | None = None
    mentions: int = 0
    documents: int = 0


class Assignment(Struct, array_like=True, gc=False):
    """The id of one of a document's entities."""

    id: str
    mentions: int
    found: str | None
    """The id that resolving gave, which holds again if a user's is withdrawn."""


class Table(dict[str, Row | None]):
    """The rows in use. Any other is read when it is asked for, and is None if there is none."""

    def __init__(self, database: sqlite3.Connection, name: str, row: type[Row]) -> None:
        self._database, self._name = database, name
        self._decode = msgspec.json.Decoder(row).decode
        self._select = f"SELECT value FROM {name} WHERE key = ?"
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT PRIMARY KEY, value TEXT)")
        self._stored = bool(database.execute(f"SELECT 1 FROM {name} LIMIT 1").fetchall())

    def __missing__(self, key: str) -> Row | None:
        if not self._stored:
            return None
        found = self._database.execute(self._select, (key,)).fetchone()
        row = self[key] = found and self._decode(found[0])
        return row

    def write(self) -> None:
        """Store the rows that have changed, and forget them all."""
        encode = msgspec.json.encode
        self._database.executemany(
            f"INSERT INTO {self._name} VALUES (?, CAST(? AS TEXT)) ON CONFLICT (key) "
            "DO UPDATE SET value = excluded.value WHERE value != excluded.value",
            ((key, encode(row)) for key in sorted(self) if (row := self[key]) is not None),
        )
        self._stored = True
        self.clear()


class Registry:
    """One transaction on a registry. A second writer waits until it is closed."""

    def __init__(self, path: StrPath | None) -> None:
        self._path = path
        self._database = database = _open(path, "BEGIN EXCLUSIVE")
        weakref.finalize(self, database.close)
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            database.execute(f"PRAGMA application_id = {_APPLICATION}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
        self.entities = Table(database, "entities", Entity)
        self.names = Table(database, "names", list[str])
        """Entities by their fullest name's key, by `~` and another's, and by `*` and its stems."""
        self.documents = Table(database, "documents", dict[str, Assignment])
        """By digest, and by the span of each entity's first mention."""
        self._tables: list[Table[Any]] = [self.entities, self.names, self.documents]

    def free_memory(self) -> None:
        """Write the rows in use if they are many."""
        if sum(map(len, self._tables)) > _MAX_HELD:
            for table in self._tables:
                table.write()

    def close(self, keep: bool) -> None:
        """Keep all of the changes, or none."""
        with closing(self._database), explained(self._path):
            if keep and self._path is not None:
                for table in self._tables:
                    table.write()
                self._database.execute("COMMIT")


def list_entities(path: StrPath) -> Iterator[Entity]:
    """A registry's entities, the most mentioned first."""
    if not Path(path).is_file():
        raise InputError(f"there is no registry {path}; make it with `typelink resolve --registry`")
    with explained(path), closing(_open(path, "BEGIN")) as database:
        if database.execute("PRAGMA user_version").fetchone()[0]:
            rows = database.execute(
                "SELECT value FROM (SELECT *, json_extract(value, '$.mentions') AS n "
                "FROM entities) WHERE n ORDER BY n DESC, key"
            )
            yield from (msgspec.json.decode(value, type=Entity) for (value,) in rows)


@contextmanager
def explained(path: StrPath | None) -> Iterator[None]:
    """Report the database's failures as the registry's."""
    try:
        yield
    except (sqlite3.Error, msgspec.DecodeError, UnicodeError) as error:
        file = "a temporary file" if path is None else repr(str(path))
        raise TypelinkError(
            f"cannot use {file} as a registry: {error}; name a new file or "
            "one that `typelink resolve` made, on a disk that has room and can be written"
        ) from error


def _open(path: StrPath | None, begin: str) -> sqlite3.Connection:
    """A connection in a transaction, to a registry or to an empty database."""
    name = "" if path is None else Path(path).absolute()
    database = sqlite3.connect(name, timeout=1, isolation_level=None, check_same_thread=False)
    for attempt in count():  # short waits, so that Ctrl-C works
        try:
            database.execute(begin)
            tables = database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            database.rollback()
            if not attempt:
                log.info("Waiting for another run to finish with %s.", path)
    application, version = (
        database.execute(f"PRAGMA {each}").fetchone()[0]
        for each in ("application_id", "user_version")
    )
    if (tables or version) and application != _APPLICATION:
        database.close()
        raise sqlite3.DatabaseError("it is another program's database")
    if version > FORMAT:
        database.close()
        raise InputError(f"{path} is a registry of format {version}; upgrade typelink to use it")
    database.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    return database
