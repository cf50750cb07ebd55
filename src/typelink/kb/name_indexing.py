"""The part of a build that stores the name table, and the index of near names.

Its queries read the tables that `naming` describes.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from typelink.kb.container import part_name
from typelink.kb.facts import ALIAS_WEIGHT, SEPARATOR, TABLES, Rank
from typelink.kb.name_table import is_plain_title
from typelink.kb.near import NearIndex, halved
from typelink.kb.ragged import Ints, Ragged
from typelink.kb.spellings import name_keys
from typelink.kb.workspace import Workspace

_BATCH = 1 << 16
_MOST_LABELS = 1 << 22
"""A catalogue's labels are names too. A larger dump's are only if it is given as names."""
_OTHER_LANGUAGE = 0.25
"""A title in another language weighs this share of the entity's commonest name."""

Named = tuple[Sequence[int] | Ints, Sequence[str]]


def store_names(work: Workspace, vocabulary: str) -> int:
    """Store each name's entities with their weights, and count the names."""
    labels, named = work.run("SELECT count(*), EXISTS (FROM names) FROM labels").fetchone()
    if labels <= _MOST_LABELS and (vocabulary == "other" or not named):
        _add_names(
            work,
            f"SELECT label, entity, if(rank = {Rank.ALIAS:d}, {ALIAS_WEIGHT}, 1) "
            "FROM labels SEMI JOIN types USING (entity) ORDER BY labels.rowid",
        )
    _add_other_languages(work)
    work.run(
        """
        CREATE TABLE dropped AS SELECT own FROM disambiguation_pages JOIN keys ON key = page;
        CREATE TABLE unsorted AS SELECT name, owner, weight, names.rowid AS place
        FROM names JOIN keys ON key = entity;
        DELETE FROM unsorted WHERE owner IN (FROM dropped);
        CREATE TABLE meanings AS SELECT name, owner, weight FROM unsorted ORDER BY name, place;
        DROP TABLE unsorted
        """
    )
    sizes: list[int] = []
    index = NearIndex.of(chain(_store_table(work, sizes), _titles(work, vocabulary, sizes)))
    work.keep("near_blocks", index.blocks)
    # A knowledge base with no name table seldom serves the linker, so size matters more there.
    work.keep("near_signatures", index.signatures if sum(sizes) else halved(index.signatures))
    work.store(near_starts=index.starts, near_numbers=index.numbers)
    return sum(sizes)


def _add_names(work: Workspace, query: str) -> None:
    """Add a query's rows of name, entity and weight, but for the pairs that the table has."""
    with work.path("more_names").open("w", encoding="utf-8", newline="\n") as file:
        for batch in work.batches(query):
            keys = name_keys([row[0] for row in batch])
            for key, (_, entity, weight) in zip(keys, batch, strict=True):
                file.write(f"{key}{SEPARATOR}{entity}{SEPARATOR}{weight}\n")
    work.load("more_names", TABLES["names"])
    if work.value("SELECT EXISTS (FROM more_names)"):
        work.run(
            "INSERT INTO names SELECT name, entity, max(weight) FROM more_names "
            "ANTI JOIN names USING (name, entity) GROUP BY ALL ORDER BY ALL"
        )
    work.run("DROP TABLE more_names")


def _add_other_languages(work: Workspace) -> None:
    """Where "Londres" is the same as London, it is also a name of London, and a common one."""
    foreign = "FROM keys WHERE key LIKE 'http://%.dbpedia.org/resource/%' AND own != owner"
    if work.value(f"SELECT EXISTS ({foreign}) AND EXISTS (FROM names)"):
        _add_names(
            work,
            rf"""
            SELECT regexp_replace(split_part(key, '/resource/', 2), '_\(.*\)$', ''), key,
                greatest(1, {_OTHER_LANGUAGE} * most)
            FROM ({foreign}) JOIN (
                SELECT owner, max(weight) AS most FROM names JOIN keys ON key = entity
                GROUP BY owner
            ) USING (owner)
            """,
        )


def _store_table(work: Workspace, sizes: list[int]) -> Iterator[Named]:
    """Store the table a part at a time, noting each part's size, and give its numbered names."""
    size = work.value("SELECT count(*) FROM meanings")
    for part, rows in enumerate(work.in_parts("meanings", "name", size)):
        names, owners, weights = work.columns(f"FROM meanings WHERE {rows} ORDER BY rowid")
        new = np.ones(len(names), bool)
        new[1:] = names[1:] != names[:-1]
        keys, offset = names[new].tolist(), sum(sizes)
        ids = work.store_trie("name_keys", keys, part, offset)
        own = ids[new.cumsum() - 1].astype(np.int64) << 32 | owners
        pairs, which = np.unique(own, return_inverse=True)
        table = Ragged.from_pairs(pairs >> 32, pairs & 0xFFFFFFFF, len(ids))
        work.store(part, name_starts=table.starts, name_entities=table.values)
        weights = np.bincount(which, weights).astype(np.float64)
        with np.errstate(over="ignore"):
            short = weights.astype(np.float32)
        work.keep(part_name("name_weights", part), short if (short == weights).all() else weights)
        sizes.append(len(keys))
        for start in range(0, len(keys), _BATCH):
            yield ids[start : start + _BATCH] + offset, keys[start : start + _BATCH]
        del names, keys


def _titles(work: Workspace, vocabulary: str, sizes: list[int]) -> Iterator[Named]:
    """The titles and redirects of entities with classes, numbered after the table's names.

    A title that the table has for its entity is left out, and so is a catalogue's identifier.
    """
    same = "lower(replace(entity, '_', ' ')) = split_part(name, chr(9), 1)"
    work.run(
        f"""
        CREATE TABLE listed AS SELECT entity FROM names WHERE {vocabulary == "other"} OR {same};
        CREATE TABLE titles AS SELECT own, replace(key, '_', ' ') AS title
        FROM keys ANTI JOIN listed ON key = entity WHERE typed AND item IS NULL
        """
    )
    offset = sum(sizes)
    for batch in work.batches("FROM titles ORDER BY own"):
        plain = [row for row in batch if is_plain_title(row[1])]
        yield [offset + number for number, _ in plain], [title for _, title in plain]
