"""Repairs to the names that come from Wikipedia, which need all the sources."""

from typelink.kb.workspace import Workspace

UserTables = list[tuple[str, range]]


def restore_cut_titles(work: Workspace, user_tables: UserTables) -> None:
    """Spotlight's counts cut each title after its last slash, so that AC/DC becomes DC.

    In a table where no entity has a slash, a row gets the whole title back if its name spells that
    title or redirects to it. Beside a dump of all titles, it also does if the cut title is no page.
    """
    counted = _counted(user_tables)
    if not work.value(f"SELECT count(*) > 0 AND NOT bool_or(entity LIKE '%/%') {counted}"):
        return
    pages = f"SELECT entity FROM names WHERE NOT ({_in_tables(user_tables)})"
    work.run(
        f"""
        CREATE TABLE slashed AS
        SELECT entity AS title, regexp_extract(entity, '[^/]*$') AS cut FROM (
            SELECT DISTINCT entity FROM (
                SELECT entity FROM types UNION ALL SELECT source FROM redirects UNION ALL {pages}
            ) WHERE entity LIKE '_%/_%' AND entity NOT LIKE '%://%'
        );
        CREATE TABLE cut_rows AS
        SELECT place, title, cut, replace(split_part(name, chr(9), 1), ' ', '_') AS spelled
        FROM (SELECT rowid AS place, * {counted}) JOIN slashed ON entity = cut;
        UPDATE names SET entity = title FROM (
            SELECT place, min(title) AS title FROM cut_rows
            WHERE (spelled LIKE '%/%' AND (lower(title) LIKE '%' || spelled
                    OR contains(spelled, lower(title))))
                OR (spelled, title) IN (
                    SELECT (lower(source), target) FROM redirects WHERE target LIKE '%/%')
                OR cut IN (
                    SELECT cut FROM slashed WHERE EXISTS ({pages}) GROUP BY cut HAVING count(*) = 1
                    EXCEPT (
                        SELECT entity FROM ({pages} UNION ALL SELECT entity FROM types)
                        SEMI JOIN slashed ON entity = cut))
            GROUP BY place
        ) WHERE names.rowid = place
        """
    )


def mark_disambiguation_pages(work: Workspace, user_tables: UserTables) -> None:
    """Add the pages that Wikipedia's conventions show to be disambiguation pages.

    Where no source marks any, a page of a dump is also taken for one if it has no class, no table
    names it, and others have its title with a qualifier, as John Smith (explorer) has. With no
    table to say what is linked to, a page that has a separate disambiguation page is kept.
    """
    marked = work.value("SELECT EXISTS (FROM disambiguation_pages)")
    work.run(
        r"""
        CREATE TABLE untyped AS SELECT key FROM keys WHERE own = owner AND NOT typed;
        INSERT INTO disambiguation_pages FROM untyped WHERE ends_with(key, '_(disambiguation)');
        INSERT INTO disambiguation_pages
        SELECT target FROM (FROM redirects WHERE source = target || '_(disambiguation)')
        SEMI JOIN untyped ON key = target
        """
    )
    counted = _counted(user_tables)
    if not marked and work.value(f"SELECT count(*) > (SELECT count(*) {counted}) FROM names"):
        work.run(
            rf"""
            INSERT INTO disambiguation_pages FROM untyped
            SEMI JOIN (
                SELECT regexp_replace(key, '_\([^()]*\)$', '') AS bare FROM keys
                WHERE ends_with(key, ')') AND bare != key
            ) ON key = bare
            ANTI JOIN (SELECT entity {counted}) ON key = entity
            WHERE EXISTS ({counted})
                OR key || '_(disambiguation)' NOT IN (FROM disambiguation_pages)
            """
        )


def _in_tables(user_tables: UserTables) -> str:
    spans = [rows for role, rows in user_tables if role == "names"]
    return " OR ".join(["false", *(f"rowid >= {s.start} AND rowid < {s.stop}" for s in spans)])


def _counted(user_tables: UserTables) -> str:
    """The names that came from tables, and not from dumps."""
    return f"FROM names WHERE ({_in_tables(user_tables)})"
