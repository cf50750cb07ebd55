"""Complete answers from a SPARQL endpoint, kept on disk so that nothing is asked twice."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from typelink.errors import InputError, ServiceError
from typelink.io.files import StrPath
from typelink.io.web import Client, StatusError, display_url

CACHE_VERSION = 1

_PAGE = 5_000
_TOO_LARGE = (413, 414, 504)


class _Cell(msgspec.Struct):
    value: str


class _Row(msgspec.Struct):
    s: _Cell | None = None
    o: _Cell | None = None
    n: _Cell | None = None


class _Results(msgspec.Struct):
    bindings: list[_Row]


class _Reply(msgspec.Struct):
    results: _Results


class _IncompleteError(ServiceError):
    """A reply that a smaller question may get whole."""


class Endpoint:
    """Asks for the `?o` that a pattern gives each of many `?s`."""

    def __init__(self, client: Client, cache: StrPath | None, batch_size: int) -> None:
        from platformdirs import user_cache_path

        if batch_size < 1:
            raise InputError(f"the batch size must be 1 or more, not {batch_size}")
        self._client, self._batch_size = client, batch_size
        folder = cache or os.environ.get("TYPELINK_CACHE") or user_cache_path("typelink")
        name = f"sparql-{xxh3_128_hexdigest(client.url.encode())}.sqlite"
        self.cache = Path(folder, name).absolute()

    def ask(self, pattern: str, iris: Iterable[str]) -> dict[str, list[str]]:
        """Each IRI's answers, sorted. Whatever the cache lacks is fetched, and then kept."""
        waiting = sorted(set(iris))
        if not waiting:
            return {}
        question = xxh3_128_hexdigest(pattern.encode())[:16]
        with self._database() as database:
            rows = database.execute(
                "SELECT iri, answers FROM answers "
                "WHERE question = ? AND iri IN (SELECT value FROM json_each(?))",
                (question, msgspec.json.encode(waiting).decode()),
            )
            answers = {iri: msgspec.json.decode(text, type=list[str]) for iri, text in rows}
        waiting = [iri for iri in waiting if iri not in answers]
        for start in range(0, len(waiting), self._batch_size):
            batch: dict[str, set[str]] = {
                i: set() for i in waiting[start : start + self._batch_size]
            }
            for row in self._fetch(pattern, list(filter(_is_valid, batch))):
                if not row.s or not row.o or row.s.value not in batch:
                    raise ServiceError(f"{self._name} answered another question than was asked")
                batch[row.s.value].add(row.o.value)
            fresh = {iri: sorted(values) for iri, values in batch.items()}
            with self._database() as database:
                database.executemany(
                    "INSERT OR IGNORE INTO answers VALUES (?, ?, ?)",
                    [(question, iri, msgspec.json.encode(v).decode()) for iri, v in fresh.items()],
                )
            answers |= fresh
        return answers

    @property
    def _name(self) -> str:
        return display_url(self._client.url)

    def _fetch(self, pattern: str, iris: list[str]) -> list[_Row]:
        """Servers cut replies without a word, so each reply must hold its own count of rows."""
        if not iris:
            return []
        where = f"{{ VALUES ?s {{ <{'> <'.join(iris)}> }} {pattern} }}"
        count = f"SELECT (COUNT(*) AS ?n) WHERE {where}"
        try:
            reply = self._select(f"SELECT ?s ?o ?n WHERE {{ {where} UNION {{ {count} }} }}")
            rows = [row for row in reply if not row.n]
            if [row.n.value for row in reply if row.n] == [str(len(rows))]:
                return rows
        except ServiceError as error:
            too_large = isinstance(error, StatusError) and error.status in _TOO_LARGE
            if len(iris) == 1 or not (too_large or isinstance(error, _IncompleteError)):
                raise
        if half := len(iris) // 2:
            return self._fetch(pattern, iris[:half]) + self._fetch(pattern, iris[half:])
        totals = [row.n.value for row in self._select(count) if row.n]
        total = int(totals[0]) if totals and totals[0].isdecimal() else -1
        rows = []
        query = f"SELECT ?s ?o WHERE {where} ORDER BY ?o LIMIT {_PAGE} OFFSET "
        while len(rows) < total and (page := self._select(query + str(len(rows)))):
            rows += page
        if len(rows) != total:
            raise ServiceError(f"{self._name} keeps cutting its reply about {iris[0]} short")
        return rows

    def _select(self, query: str) -> list[_Row]:
        reply = self._client.request(
            data={"query": query}, headers={"Accept": "application/sparql-results+json"}
        )
        if "x-sql-state" in reply.headers:  # how Virtuoso marks what it found before a time-out
            raise _IncompleteError(f"{self._name} ran out of time, and sent a partial reply")
        try:
            return msgspec.json.decode(reply.content, type=_Reply).results.bindings
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise _IncompleteError(
                f"{self._name} sent no whole SPARQL result ({error}); "
                "check that this is the address for queries"
            ) from error

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own for each use, as threads and forks cannot share one."""
        try:
            self.cache.parent.mkdir(0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.cache, timeout=120)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > CACHE_VERSION:
                    raise InputError(
                        f"the cache {self.cache} is from a newer typelink; upgrade, or delete it"
                    )
                if not version:
                    database.execute(
                        "CREATE TABLE IF NOT EXISTS answers (question TEXT, iri TEXT, "
                        "answers TEXT, PRIMARY KEY (question, iri)) WITHOUT ROWID"
                    )
                    database.execute(f"PRAGMA user_version = {CACHE_VERSION}")
                yield database
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            raise InputError(
                f"cannot use the cache {self.cache} ({error}); delete it if it is damaged, "
                "or set TYPELINK_CACHE to a folder that can be written"
            ) from error


def _is_valid(iri: str) -> bool:
    """Nothing else goes into a query. No store can hold an entity by another name."""
    from pyoxigraph import NamedNode

    try:
        NamedNode(iri)
    except ValueError:
        return False
    return True
