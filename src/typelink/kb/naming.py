"""The part of a build that stores the labels of classes and entities, and their descriptions.

Its queries read the spooled facts, and the table `keys` that `index` makes. That gives each key its
`own` number in the file, its entity's, which is the `owner`, and whether that is `typed`.
"""

from itertools import groupby
from operator import itemgetter

import numpy as np

from typelink.kb.facts import DESCRIPTION_TEXT, SEPARATOR, ClassFacts, Rank
from typelink.kb.identifiers import QID_PATTERN, class_iris, entity_key
from typelink.kb.ragged import Ints
from typelink.kb.spellings import spelling
from typelink.kb.workspace import Workspace

_CODE = r"(.*[/#:])?([A-Z]+_)?[^_/#:]*[0-9][^_/#:]*|[A-Z][A-Z.-]*"
"""An identifier that spells no name, such as D001943, AAPL or http://example.org/GO_0008150."""
_FROM_NAME_TABLE = Rank.ALIAS + 1


def drop_empty_names(work: Workspace) -> None:
    work.run("DELETE FROM names WHERE name = chr(9) OR entity IS NULL OR weight = 0")


def find_class_labels(work: Workspace, classes: ClassFacts, ids: Ints) -> None:
    """Move the classes' labels to a table of their own, leaving those of entities."""
    with work.path("class_subjects").open("w", encoding="utf-8", newline="\n") as file:
        labelled, named = work.run("SELECT EXISTS (FROM labels), EXISTS (FROM names)").fetchone()
        if labelled or named:
            spellings = classes.spellings | {key: n for n, key in enumerate(classes.keys)}
            if labelled:  # an ontology names dbo:Person, where the types say Person
                spellings |= {class_iris(key)[0]: n for n, key in enumerate(classes.keys)}
            numbers = ids.tolist()
            file.writelines(
                f"{entity_key(spelling)}{SEPARATOR}{numbers[number]}\n"
                for spelling, number in spellings.items()
                if number >= 0
            )
    work.load("class_subjects", {"entity": "VARCHAR", "class": "INTEGER"})
    work.run(
        "CREATE TABLE class_labels AS SELECT class, label, rank, labels.rowid AS place "
        "FROM labels JOIN class_subjects USING (entity)"
    )
    work.run(
        "DELETE FROM labels WHERE entity IN (SELECT entity FROM class_subjects "
        "ANTI JOIN types USING (entity) WHERE NOT regexp_full_match(entity, ?))",
        QID_PATTERN,
    )


def store_class_labels(work: Workspace, titled: bool) -> int:
    """Store the classes' names, and count the classes that have one.

    A class with no label gets its best names in the name table, unless its key is `titled`:
    the class Band is not the article Band.
    """
    work.run(
        f"""
        INSERT INTO class_labels SELECT class, name, {_FROM_NAME_TABLE}, names.rowid
        FROM names JOIN class_subjects USING (entity) ANTI JOIN class_labels USING (class)
        WHERE NOT ? OR contains(entity, ':') OR regexp_full_match(entity, ?)
        QUALIFY weight = max(weight) OVER (PARTITION BY class)
        """,
        titled,
        QID_PATTERN,
    )
    rows = work.rows(
        f"FROM class_labels SELECT class, label QUALIFY rank != {Rank.ANY_LANGUAGE:d} OR "
        f"min(rank) OVER (PARTITION BY class) = {Rank.ANY_LANGUAGE:d} ORDER BY class, rank, place"
    )
    distinct = (
        (number, name)
        for number, own in groupby(rows, itemgetter(0))
        for name in dict.fromkeys(spelling(label) for _, label in own)
    )
    return len(np.unique(work.store_texts("class_label", distinct)))


def store_entity_labels(work: Workspace, titled: bool) -> int:
    """Store each entity's best label, unless it repeats the title, and count them.

    An entity whose key spells no name, and that has no label, gets an alias or else its best name
    in the name table.
    """
    opaque = f"item NOT NULL OR regexp_full_match(key, '{_CODE}')"
    if titled:
        opaque += " AND key LIKE '%://%' AND key NOT LIKE '%dbpedia.org/%'"
    work.run(
        f"""
        CREATE TABLE offered AS
        SELECT owner AS own, label, rank, own != owner AS moved, labels.rowid::DOUBLE AS place
        FROM labels JOIN keys ON key = entity
        WHERE (rank < {Rank.ALIAS:d} OR {opaque})
            AND (own = owner OR key NOT IN (SELECT source FROM redirects
                SEMI JOIN labels ON source = entity));
        CREATE TABLE opaque AS SELECT key, owner FROM keys WHERE own = owner AND ({opaque});
        INSERT INTO offered
        SELECT owner, name, {_FROM_NAME_TABLE}, false, -weight
        FROM names JOIN opaque ON key = entity
        """
    )
    rows = work.rows(
        "SELECT own, label, replace(label, ' ', '_') = replace(key, 'dbpedia:', '') "
        "FROM offered JOIN keys USING (own) ORDER BY own, rank, moved, place, label"
    )
    best = (next(own) for _, own in groupby(rows, itemgetter(0)))
    new = ((number, spelling(label)) for number, label, is_title in best if not is_title)
    return len(work.store_texts("label", new))


def store_descriptions(work: Workspace) -> int:
    """Store which text describes each entity, and count the entities that have one."""
    sizes, checksums = work.columns("SELECT size, crc FROM descriptions ORDER BY rowid")
    if not len(sizes):
        return 0
    owners, places = work.columns(
        "SELECT owner, ((own != owner)::BIGINT << 40) + (rank::BIGINT << 32) + descriptions.rowid "
        "FROM descriptions JOIN keys ON key = entity"
    )
    order = np.lexsort((places, owners))
    best = order[np.diff(owners[order], prepend=-1) > 0]
    owners, rows = owners[best], places[best]
    starts = np.append(0, sizes.cumsum(dtype=np.int64))
    work.store(description_owners=owners, description_rows=rows & 0xFFFFFFFF)
    work.store(description_starts=starts, description_checksums=checksums)
    work.keep_bytes(DESCRIPTION_TEXT)
    work.run("DROP TABLE descriptions")
    return len(owners)
