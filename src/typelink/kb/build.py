"""Building a knowledge base: read the sources, join them out of core, and write one file."""

import glob
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import marisa_trie
import numpy as np

from typelink.errors import InputError, TypelinkError
from typelink.io.files import StrPath, display_name, replacing
from typelink.kb import aliases, container
from typelink.kb.facts import SEPARATOR, TABLES, Classes, Facts
from typelink.kb.identifiers import QID_PATTERN, class_vocabulary
from typelink.kb.ragged import Ints, Ragged, distinct_rows
from typelink.kb.store import StoredKB
from typelink.kb.taxonomy import DBPEDIA_LANDMARKS, LANDMARKS, VOCABULARIES, choose_vocabulary

Paths = StrPath | Sequence[StrPath]

_ENGINE_MEMORY = "2GB"
_LONG_BUILD = 1_000_000
_SAMPLE = 1000


def build_kb(
    output: StrPath,
    *,
    types: Paths,
    taxonomy: Paths = (),
    redirects: Paths = (),
    same_as: Paths = (),
    names: Paths = (),
    languages: Sequence[str] = (),
    progress: bool = False,
) -> StoredKB:
    """Build a knowledge base from tables or dumps, and open it.

    `languages` are the Wikipedias, beside the English, whose titles are taken from dumps.
    `output` is written whole or not at all. With `progress`, a terminal shows bars.
    """
    import duckdb

    from typelink.kb.readers import read_sources

    given = {"types": types, "taxonomy": taxonomy, "redirects": redirects}
    given |= {"same_as": same_as, "names": names}
    sources: dict[str, list[StrPath]] = {
        role: [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        for role, paths in given.items()
    }
    if any(Path(p).resolve() == Path(output).resolve() for ps in sources.values() for p in ps):
        raise InputError(f"{output} is one of the sources; name another file for the output")
    with (
        replacing(output) as partial,
        TemporaryDirectory(".partial", ".typelink-", partial.parent) as scratch,
    ):
        with Facts(Path(scratch), languages) as facts:
            read_sources(sources, facts, Path(scratch), progress)
        classes = facts.classes()
        del facts
        if not len(classes.given):
            raise InputError(
                f"{', '.join(map(display_name, sources['types']))}: no entity has a class; "
                "--types takes rows of entity<TAB>class, or a dump of instance types"
            )
        if progress and len(classes.counts) > _LONG_BUILD:
            logging.getLogger(__name__).info("The sources are read; indexing them.")
        settings: dict[str, Any] = {
            "memory_limit": _ENGINE_MEMORY,
            "threads": min(os.cpu_count() or 1, 8),
            "temp_directory": str(Path(scratch) / "spill"),
            "autoinstall_known_extensions": False,
            "preserve_insertion_order": True,  # a row's place finds its classes
        }
        try:
            with duckdb.connect(config=settings) as engine:
                builder = _Builder(engine, Path(scratch), classes)
                summary = builder.run({r: [Path(p).name for p in ps] for r, ps in sources.items()})
        except (duckdb.OperationalError, duckdb.InvalidInputException) as error:
            raise TypelinkError(f"cannot build {output}: {error}") from error
        except RuntimeError as error:  # how DuckDB passes on Ctrl-C
            raise error.__cause__ or error from None
        container.write(partial, summary, builder.arrays)
        if not len(classes.edges):
            _check_flat(StoredKB(partial), sources["taxonomy"])
    return StoredKB(output)


def _check_flat(kb: StoredKB, taxonomy: list[StrPath]) -> None:
    """With no taxonomy, narrow classes such as Cricketer never reach those that models know."""
    if kb.vocabulary not in LANDMARKS:
        return
    common = LANDMARKS[kb.vocabulary]
    share = kb.find(kb.sample(_SAMPLE), common).member.any(axis=1).mean()
    if share >= 0.5:
        return
    cause = f"only {share:.0%} of the entities have a common class, such as {common[0]}"
    if taxonomy:
        raise InputError(
            f"{', '.join(map(display_name, taxonomy))}: no class has a parent here, so {cause}; "
            "fetch the ontology again, or leave out --taxonomy"
        )
    logging.getLogger(__name__).warning(
        "There is no taxonomy, so %s, and the packaged model will gain little. "
        "Give the ontology with --taxonomy.",
        cause,
    )


class _Builder:
    """Turns spooled facts into the file's arrays. DuckDB handles whatever is text."""

    def __init__(self, engine: Any, folder: Path, classes: Classes) -> None:
        self._engine, self._classes = engine, classes
        self.arrays: dict[str, Ints] = {}
        engine.execute("SET enable_progress_bar = false")
        for table, columns in TABLES.items():
            engine.execute(
                f"CREATE TABLE {table} AS FROM read_csv(?, columns = {columns}, delim = ?, "
                "quote = '', escape = '', header = false, auto_detect = false, "
                "new_line = '\\n', hive_partitioning = false, max_line_size = 8000000)",
                [glob.escape(str(folder / table)), SEPARATOR],
            )
            (folder / table).unlink()

    def run(self, sources: dict[str, list[str]]) -> container.Summary:
        self._engine.execute(  # where no link says otherwise, YAGO 4's ids are the titles
            "UPDATE types SET entity = entity[6:] WHERE entity LIKE 'yago:_%' "
            "AND NOT EXISTS (FROM same_as WHERE source LIKE 'yago:%' OR target LIKE 'yago:%')"
        )
        class_ids = self._store_classes()
        kinds = self._number_entities()
        (owners,) = self._columns(
            "SELECT id FROM types JOIN entities ON key = entity ORDER BY types.rowid"
        )
        owners = self._ids[owners]
        typed = np.zeros(len(kinds), bool)
        typed[owners] = True
        redirects, same_as = self._links("redirects"), self._links("same_as")
        entity = aliases.resolve(kinds, typed, redirects, same_as)
        owners = np.repeat(entity[owners], self._classes.counts)
        sets, own_sets = _distinct_sets(
            _grouped(owners, class_ids[self._classes.given], len(kinds))
        )
        del owners
        sizes = np.bincount(own_sets)
        sizes[0] = 0
        moved = entity != np.arange(len(entity), dtype=entity.dtype)
        self._store(
            set_starts=sets.starts,
            set_classes=sets.values,
            set_sizes=sizes,
            entity_sets=own_sets[entity],
            targets=np.where(moved, entity + 1, 0) if moved.any() else entity[:0],
        )
        return container.Summary(
            vocabulary=self._vocabulary(sets, sizes, class_ids),
            entities=int(sizes.sum()),
            classes=len(class_ids),
            class_sets=len(sizes) - 1,
            redirects=redirects.shape[1],
            same_as=same_as.shape[1],
            names=self._store_names(entity),
            sources={role: files for role, files in sources.items() if files},
        )

    def _store(self, **arrays: Ints) -> None:
        for name, array in arrays.items():
            self.arrays[name] = array.astype(np.min_scalar_type(int(array.max(initial=0))))

    def _store_trie(self, section: str, keys: list[str]) -> Ints:
        """Store distinct keys, and return the number that each has in the file."""
        trie = marisa_trie.Trie(keys, num_tries=2)
        self.arrays[section] = np.frombuffer(trie.tobytes(), np.uint8)
        return np.fromiter(map(trie.get, keys), np.int32, len(keys))

    def _columns(self, query: str) -> list[Ints]:
        return list(self._engine.execute(query).fetchnumpy().values())

    def _texts(self, query: str) -> list[str]:
        return list(self._columns(query)[0])

    def _store_classes(self) -> Ints:
        ids = self._store_trie("class_keys", self._classes.keys)
        children, parents = self._classes.edges.T
        taxonomy = _grouped(ids[children], ids[parents], len(ids))
        self._store(parent_starts=taxonomy.starts, parents=taxonomy.values)
        return ids

    def _number_entities(self) -> Ints:
        """Number every key as the stored file will, and return the kinds of those numbers."""
        self._engine.execute(
            """
            CREATE TABLE entities AS
            SELECT *, (row_number() OVER (ORDER BY item NULLS FIRST, key) - 1)::INTEGER AS id
            FROM (
                SELECT key, CASE WHEN regexp_full_match(key, ?) THEN key[2:]::INTEGER END AS item
                FROM (
                    SELECT entity AS key FROM types UNION SELECT entity FROM names
                    UNION SELECT unnest([source, target]) FROM redirects
                    UNION SELECT unnest([source, target]) FROM same_as
                )
            )
            """,
            [QID_PATTERN],
        )
        (qids,) = self._columns("SELECT item FROM entities WHERE item NOT NULL ORDER BY item")
        self.arrays["qids"] = np.asarray(qids, np.uint32)
        keys = "SELECT key FROM entities WHERE item IS NULL ORDER BY id"
        ids = self._store_trie("entity_keys", self._texts(keys))
        self._ids = np.concatenate([ids, np.arange(len(ids), len(ids) + len(qids), dtype=np.int32)])
        kinds = np.full(len(self._ids), aliases.TITLE, np.int8)
        kinds[len(ids) :] = aliases.QID
        (others,) = self._columns(  # IRIs, and ids that no title could be
            "SELECT id FROM entities WHERE key >= 'a' AND key < '{' AND key NOT LIKE 'dbpedia:%'"
        )
        kinds[self._ids[others]] = aliases.OTHER
        return kinds

    def _links(self, table: str) -> Ints:
        ends = self._columns(
            f"SELECT DISTINCT a.id AS a, b.id AS b FROM {table} "
            "JOIN entities a ON a.key = source JOIN entities b ON b.key = target ORDER BY ALL"
        )
        return np.stack([self._ids[end] for end in ends])

    def _store_names(self, entity: Ints) -> int:
        self._engine.execute(
            "CREATE TABLE spellings AS SELECT name, (row_number() OVER (ORDER BY name) - 1) AS row "
            "FROM (SELECT DISTINCT name FROM names)"
        )
        spellings = "SELECT name FROM spellings ORDER BY row"
        ids = self._store_trie("name_keys", self._texts(spellings)).astype(np.int64)
        rows, entities, weights = self._columns(
            "SELECT row, id, weight FROM names JOIN spellings USING (name) "
            "JOIN entities ON key = entity ORDER BY ALL"
        )
        (pages,) = self._columns("SELECT id FROM disambiguation_pages JOIN entities ON key = page")
        entities = entity[self._ids[entities]]
        kept = ~np.isin(entities, self._ids[pages])
        pairs, which = np.unique((ids[rows] << 32 | entities)[kept], return_inverse=True)
        table = Ragged.from_pairs(pairs >> 32, pairs & 0xFFFFFFFF, len(ids))
        self._store(name_starts=table.starts, name_entities=table.values)
        self.arrays["name_weights"] = np.bincount(which, weights[kept]).astype(np.float64)
        return len(ids)

    def _vocabulary(self, sets: Ragged, sizes: Ints, class_ids: Ints) -> str:
        flags = {name: 1 << place for place, name in enumerate(VOCABULARIES)}
        if set(DBPEDIA_LANDMARKS).isdisjoint(self._classes.keys):
            flags["dbpedia"] = 0
        bits = np.zeros(len(class_ids), np.uint8)
        bits[class_ids] = [flags.get(class_vocabulary(key), 0) for key in self._classes.keys]
        carried = sets.union(bits)
        return choose_vocabulary(
            {name: sizes[carried & flag > 0].sum() / sizes.sum() for name, flag in flags.items()}
        )


def _grouped(rows: Ints, values: Ints, size: int) -> Ragged:
    """Each row's distinct values, in order."""
    pairs = rows.astype(np.int64)
    pairs <<= 32
    pairs |= values
    pairs.sort()
    new = np.ones(len(pairs), bool)
    np.not_equal(pairs[1:], pairs[:-1], out=new[1:])
    pairs = pairs[new]
    values = pairs.astype(np.int32)
    pairs >>= 32
    return Ragged.from_pairs(pairs, values, size)


def _distinct_sets(rows: Ragged) -> tuple[Ragged, Ints]:
    """The distinct rows, the empty one first, and which of them each row is."""
    lengths = np.diff(rows.starts).astype(np.int32)
    which = np.zeros(len(lengths), np.int32)
    tables, count = [], 1
    for length in np.flatnonzero(np.bincount(lengths)[1:]) + 1:
        chosen = np.flatnonzero(lengths == length)
        windows = np.lib.stride_tricks.sliding_window_view(rows.values, int(length))
        table, places = distinct_rows(windows[rows.starts[chosen]])
        which[chosen] = places + count
        tables.append(table)
        count += len(table)
    widths = np.repeat([table.shape[1] for table in tables], [len(table) for table in tables])
    starts = np.concatenate([[0, 0], np.cumsum(widths)])
    return Ragged(starts, np.concatenate([table.ravel() for table in tables])), which
