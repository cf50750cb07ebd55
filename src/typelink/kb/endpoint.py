"""Complete answers from a SPARQL endpoint, kept on disk so that nothing is asked twice."""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from typelink.errors import InputError, ServiceError
from typelink.io.files import StrPath
from typelink.io.machine import cache_path
from typelink.io.web import Client, NoReplyError, StatusError, display_url, is_transient, reply_text
from typelink.kb.identifiers import is_iri

CACHE_VERSION = 1
EACH = "$each"
"""A pattern that holds this is written out once for each IRI, and must bind `?s` itself."""

_PAGE = 5_000
_RECOVERY = 50
_MAX_UNIONS = 25  # Virtuoso cannot compile 200
_NOT_THE_QUERY = (401, 402, 403, 404, 405, 406, 407, 410, 415)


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
        if batch_size < 1:
            raise InputError(f"the batch size must be 1 or more, not {batch_size}")
        self._client, self._batch_size = client, batch_size
        self._name = display_url(client.url)
        self._sizes: dict[str, int] = {}
        self._successes: Counter[str] = Counter()
        name = f"sparql-{xxh3_128_hexdigest(client.url.encode())}.sqlite"
        self.cache = Path(cache or cache_path(), name).absolute()

    def ask(self, pattern: str, iris: Iterable[str]) -> dict[str, list[str]]:
        """Each IRI's answers, sorted. Whatever the cache lacks is fetched, and then kept."""
        waiting = sorted(set(iris))
        if not waiting:
            return {}
        question = xxh3_128_hexdigest(pattern.encode())[:16]
        with self._database() as database:
            kept = database.execute(
                "SELECT iri, answers FROM answers "
                "WHERE question = ? AND iri IN (SELECT value FROM json_each(?))",
                (question, msgspec.json.encode(waiting).decode()),
            )
            answers = {iri: msgspec.json.decode(text, type=list[str]) for iri, text in kept}
        waiting = [iri for iri in waiting if iri not in answers]
        done = 0
        while done < len(waiting):
            size = self._sizes.get(pattern, self._batch_size)
            size = min(size, _MAX_UNIONS) if EACH in pattern else size
            asked = waiting[done : done + size]
            rows = self._fetch(pattern, list(filter(is_iri, asked)))  # nothing else is safe to ask
            self._resize(pattern, len(asked), rows is not None)
            if rows is None:
                continue
            done += len(asked)
            batch: dict[str, set[str]] = {iri: set() for iri in asked}
            for row in rows:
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

    def _resize(self, pattern: str, asked: int, answered: bool) -> None:
        """Halve a pattern's batches after a failure, and double them after a run of successes."""
        self._successes[pattern] = run = (self._successes[pattern] + 1) * answered
        if not answered:
            self._sizes[pattern] = asked // 2
        elif pattern in self._sizes and not run % _RECOVERY:
            self._sizes[pattern] = min(2 * self._sizes[pattern], self._batch_size)

    def _fetch(self, pattern: str, iris: list[str]) -> list[_Row] | None:
        """The rows, or None if the question is too large.

        Servers cut replies without a word, so each reply must hold its own count of rows.
        """
        if not iris:
            return []
        if EACH in pattern:
            where = f"{{ {' UNION '.join(pattern.replace(EACH, f'<{iri}>') for iri in iris)} }}"
        else:
            where = f"{{ VALUES ?s {{ <{'> <'.join(iris)}> }} {pattern} }}"
        count = f"SELECT (COUNT(*) AS ?n) WHERE {where}"
        divisible = len(iris) > 1
        try:
            reply = self._select(
                f"SELECT ?s ?o ?n WHERE {{ {where} UNION {{ {count} }} }}", divisible
            )
        except ServiceError as error:
            if not (divisible and _may_be_too_large(error)):
                raise
            if is_transient(error):  # it may as well be busy
                time.sleep(self._client.backoff)
            return None
        rows = [row for row in reply if not row.n]
        if [row.n.value for row in reply if row.n] == [str(len(rows))]:
            return rows
        if divisible:
            return None
        totals = [row.n.value for row in self._select(count) if row.n]
        total = int(totals[0]) if totals and totals[0].isdecimal() else -1
        rows = []
        query = f"SELECT ?s ?o WHERE {where} ORDER BY ?o LIMIT {_PAGE} OFFSET "
        while len(rows) < total and (page := self._select(query + str(len(rows)))):
            rows += page
        if len(rows) != total:
            raise ServiceError(f"{self._name} keeps cutting its reply about {iris[0]} short")
        return rows

    def _select(self, query: str, divisible: bool = False) -> list[_Row]:
        reply = self._client.request(
            data={"query": query},
            headers={"Accept": "application/sparql-results+json"},
            retry_if=_worth_repeating if divisible else is_transient,
        )
        if "x-sql-state" in reply.headers:  # how Virtuoso marks what it found before a time-out
            raise _IncompleteError(f"{self._name} ran out of time, and sent a partial reply")
        try:
            return msgspec.json.decode(reply.content, type=_Reply).results.bindings
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise _IncompleteError(
                f"{self._name} sent no whole SPARQL result ({error}); check that this is the "
                f"address for queries. It said: {reply_text(reply)}"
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


def _may_be_too_large(error: BaseException) -> bool:
    """Servers report a slow query with 400, 408, 429, 500, 503 or 504, or not at all."""
    if isinstance(error, StatusError):
        return error.status not in _NOT_THE_QUERY and (not error.wait or is_transient(error))
    return isinstance(error, NoReplyError | _IncompleteError)


def _worth_repeating(error: BaseException) -> bool:
    """A query that can be halved is repeated only if the server gave a time to wait, or was not
    reached: each try of a slow one can cost a minute."""
    waited = isinstance(error, StatusError) and error.wait is not None
    return is_transient(error) and (waited or not _may_be_too_large(error))
