"""The answers that judges have given, kept so that none is paid for twice."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from typelink.errors import InputError
from typelink.io.files import StrPath

FORMAT = 1
_APPLICATION = int.from_bytes(b"tlan")


class Answers:
    """An SQLite file of answers by the digests of their questions. It holds no document's text.

    Each use opens it anew, so threads and processes can share it.
    """

    def __init__(self, path: StrPath) -> None:
        self._path = Path(path).absolute()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.execute(f"PRAGMA application_id = {_APPLICATION}")
                db.execute(f"PRAGMA user_version = {FORMAT}")
                db.execute("CREATE TABLE answers (key BLOB PRIMARY KEY, answer TEXT) WITHOUT ROWID")
            kind = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
            if kind != (_APPLICATION, FORMAT):
                raise sqlite3.DatabaseError("it holds other data, or is a later release's")

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str | None]:
        """Those of the questions that have been answered."""
        with self._open() as db:
            query = "SELECT key, answer FROM answers WHERE key = ?"
            return dict(row for key in keys for row in db.execute(query, [key]))

    def put(self, answers: dict[bytes, str | None]) -> None:
        with self._open() as db:
            db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", answers.items())

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as db, db:
                yield db
        except sqlite3.Error as error:
            raise InputError(
                f"cannot keep answers in {self._path} ({error}); name another with --ask-cache"
            ) from None
