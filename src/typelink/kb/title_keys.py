"""Which keys of a build are titles, where only all the sources together can tell."""

from typelink.kb.identifiers import QID_PATTERN
from typelink.kb.workspace import Workspace

_KEY_COLUMNS = {
    "types": ["entity"],
    "names": ["entity"],
    "descriptions": ["entity"],
    "redirects": ["source", "target"],
    "same_as": ["source", "target"],
}
_ARTICLE = "Q[1-9][0-9]{0,3}"
"""Articles that look like items, such as the radio station Q96 and the ship Q4000, are short."""
_RARE = 0.01


def settle(work: Workspace, user_tables: list[tuple[str, range]]) -> None:
    """Rewrite the keys that turn out to be titles."""
    for table in ("types", "names", "labels", "descriptions"):
        work.run(  # where no link says otherwise, YAGO 4's ids are the titles
            f"UPDATE {table} SET entity = entity[6:] WHERE entity LIKE 'yago:_%' "
            "AND NOT EXISTS (FROM same_as WHERE source LIKE 'yago:%' OR target LIKE 'yago:%')"
        )
    for table, rows in user_tables:
        for column in _KEY_COLUMNS.get(table, ()):
            _mark_articles(work, table, column, rows)


def _mark_articles(work: Workspace, table: str, column: str, rows: range) -> None:
    """In a column of titles, Q96 is the article of that name, and not the item Mexico.

    A column that has more than a rare QID may mix titles and items on purpose. There, a QID is
    taken for an article only if the item has its classes from another row.
    """
    inside = f"rowid >= {rows.start} AND rowid < {rows.stop}"
    items, short = work.run(
        f"SELECT count(*), count(*) FILTER (regexp_full_match({column}, '{_ARTICLE}')) "
        f"FROM {table} WHERE {inside} AND regexp_full_match({column}, '{QID_PATTERN}')"
    ).fetchone()
    if not short or short < items or 2 * items > len(rows):
        return
    linked = "SELECT source, target FROM same_as UNION ALL SELECT target, source FROM same_as"
    typed = "SELECT entity FROM types" + (f" WHERE NOT ({inside})" if table == "types" else "")
    if items <= _RARE * len(rows):
        clash = (  # with no items about, the bare name can only mean the article
            f"EXISTS (FROM ({typed} UNION ALL SELECT source FROM ({linked})) "
            f"WHERE regexp_full_match(entity, '{QID_PATTERN}'))"
        )
    elif table == "types":
        clash = (
            f"entity IN ({typed} UNION ALL SELECT source FROM ({linked}) "
            "JOIN types ON entity = target)"
        )
    else:
        return
    work.run(
        f"UPDATE {table} SET {column} = 'dbpedia:' || {column} WHERE {inside} "
        f"AND regexp_full_match({column}, '{_ARTICLE}') AND {clash}"
    )
