"""Turning spooled facts into the arrays of a knowledge base's file."""

import numpy as np

from typelink.kb import aliases, name_indexing, naming, title_keys, wikipedia
from typelink.kb.container import Contents
from typelink.kb.facts import ClassFacts
from typelink.kb.identifiers import QID_PATTERN, class_vocabulary
from typelink.kb.ragged import Ints, Ragged, distinct_rows
from typelink.kb.taxonomy import DBPEDIA_LANDMARKS, VOCABULARIES, choose_vocabulary
from typelink.kb.workspace import Workspace

_KEYS_AT_ONCE = 1 << 24
"""DuckDB sorts and joins out of core, but runs out of memory on a much larger DISTINCT."""


def index(
    work: Workspace,
    classes: ClassFacts,
    user_tables: list[tuple[str, range]],
    sources: dict[str, list[str]],
) -> Contents:
    """Fill the workspace's arrays, and say what they hold."""
    class_ids = _store_classes(work, classes)
    naming.drop_empty_names(work)
    naming.find_class_labels(work, classes, class_ids)
    title_keys.settle(work, user_tables)
    wikipedia.restore_cut_titles(work, user_tables)
    ids, kinds = _number_entities(work)
    places, owners = work.columns("SELECT types.rowid, id FROM types JOIN entities ON key = entity")
    owners = ids[owners[places.argsort()]]
    typed = np.zeros(len(kinds), bool)
    typed[owners] = True
    redirects, same_as = (_links(work, table, ids) for table in ("redirects", "same_as"))
    entity = aliases.resolve(kinds, typed, redirects, same_as)
    owners = np.repeat(entity[owners], classes.counts)
    sets, own_sets = _distinct_sets(_grouped(owners, class_ids[classes.given], len(kinds)))
    del places, owners
    sizes = np.bincount(own_sets)
    sizes[0] = 0
    moved = entity != np.arange(len(entity), dtype=entity.dtype)
    work.store(
        set_starts=sets.starts,
        set_classes=sets.values,
        set_sizes=sizes,
        entity_sets=own_sets[entity],
        targets=np.where(moved, entity + 1, 0) if moved.any() else entity[:0],
    )
    vocabulary = _vocabulary(classes.keys, class_ids, sets, sizes)
    work.add_table(
        "numbers",
        own=ids,
        owner=entity[ids],
        typed=(own_sets > 0)[entity[ids]],
    )
    work.run("CREATE TABLE keys AS FROM sorted_keys POSITIONAL JOIN numbers")
    work.run("DROP VIEW numbers; DROP TABLE sorted_keys")
    redirected, joined = redirects.shape[1], same_as.shape[1]
    del ids, kinds, entity, own_sets, redirects, same_as
    titled = vocabulary in ("dbpedia", "yago")
    labels, class_labels = (
        naming.store_entity_labels(work, titled),
        naming.store_class_labels(work, titled),
    )
    descriptions = naming.store_descriptions(work)
    wikipedia.mark_disambiguation_pages(work, user_tables)
    return Contents(
        vocabulary=vocabulary,
        entities=int(sizes.sum()),
        classes=len(class_ids),
        class_sets=len(sizes) - 1,
        redirects=redirected,
        same_as=joined,
        labels=labels,
        class_labels=class_labels,
        names=name_indexing.store_names(work, vocabulary),
        descriptions=descriptions,
        sources={role: files for role, files in sources.items() if files},
    )


def _store_classes(work: Workspace, classes: ClassFacts) -> Ints:
    ids = work.store_trie("class_keys", classes.keys)
    children, parents = classes.edges.T
    taxonomy = _grouped(ids[children], ids[parents], len(ids))
    work.store(parent_starts=taxonomy.starts, parents=taxonomy.values)
    return ids


def _number_entities(work: Workspace) -> tuple[Ints, Ints]:
    """Make the table of all keys. Return each row's number in the file, and the numbers' kinds."""
    work.run(
        """
        CREATE VIEW all_keys AS SELECT entity AS key FROM types UNION ALL SELECT entity FROM names
        UNION ALL SELECT entity FROM labels UNION ALL SELECT entity FROM descriptions
        UNION ALL SELECT source FROM redirects UNION ALL SELECT target FROM redirects
        UNION ALL SELECT source FROM same_as UNION ALL SELECT target FROM same_as;
        CREATE TABLE distinct_keys (key VARCHAR)
        """
    )
    passes = work.value("SELECT count(*) FROM all_keys") // _KEYS_AT_ONCE + 1
    for turn in range(passes):
        work.run(
            "INSERT INTO distinct_keys "
            f"SELECT DISTINCT key FROM all_keys WHERE hash(key) % {passes} = {turn}"
        )
    work.run(
        f"""
        CREATE TABLE sorted_keys AS
        SELECT key, CASE WHEN regexp_full_match(key, '{QID_PATTERN}') THEN key[2:]::INT END AS item
        FROM distinct_keys ORDER BY item NULLS FIRST, key;
        DROP TABLE distinct_keys
        """
    )
    work.run("CREATE VIEW entities AS SELECT *, rowid::INTEGER AS id FROM sorted_keys")
    (qids,) = work.columns("SELECT item FROM entities WHERE item NOT NULL ORDER BY item")
    work.keep("qids", np.asarray(qids, np.uint32))
    ids = np.zeros(0, np.int32)
    size = work.value("SELECT count(*) FROM entities") - len(qids)
    for part, rows in enumerate(work.in_parts("sorted_keys", "rowid", size)):
        (keys,) = work.columns(f"SELECT key FROM sorted_keys WHERE {rows} ORDER BY rowid")
        own = work.store_trie("entity_keys", keys.tolist(), part, len(ids))
        ids = np.concatenate([ids, own + len(ids)])
    kinds = np.full(len(ids) + len(qids), aliases.TITLE, np.int8)
    kinds[len(ids) :] = aliases.QID
    ids = np.concatenate([ids, np.arange(len(ids), len(kinds), dtype=np.int32)])
    (others,) = work.columns(  # IRIs, and ids that no title could be
        "SELECT id FROM entities WHERE key >= 'a' AND key < '{' AND key NOT LIKE 'dbpedia:%'"
    )
    kinds[ids[others]] = aliases.OTHER
    return ids, kinds


def _links(work: Workspace, table: str, ids: Ints) -> Ints:
    work.run(
        f"CREATE TABLE half AS SELECT id AS a, target FROM {table} JOIN entities ON key = source"
    )
    (pairs,) = work.columns("SELECT a::BIGINT << 32 | id FROM half JOIN entities ON key = target")
    work.run("DROP TABLE half")
    pairs = np.sort(pairs)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return np.stack([ids[pairs >> 32], ids[pairs & 0xFFFFFFFF]])


def _vocabulary(keys: list[str], class_ids: Ints, sets: Ragged, sizes: Ints) -> str:
    flags = {name: 1 << place for place, name in enumerate(VOCABULARIES)}
    if set(DBPEDIA_LANDMARKS).isdisjoint(keys):
        flags["dbpedia"] = 0
    bits = np.zeros(len(class_ids), np.uint8)
    bits[class_ids] = [flags.get(class_vocabulary(key), 0) for key in keys]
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
