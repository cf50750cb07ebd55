"""Users' own tables: TSV, or CSV as spreadsheets, data frames and SPARQL endpoints save it."""

import logging
from itertools import chain

from typelink.kb.facts import Facts
from typelink.kb.readers.delimited.direction import check_direction
from typelink.kb.readers.delimited.layout import Columns, UnclearTable, find_columns
from typelink.kb.readers.delimited.row_facts import LAYOUTS, Reader
from typelink.kb.readers.delimited.rows import HEAD_LINES, NumberedRows, Table
from typelink.kb.readers.skipping import Skipped
from typelink.kb.readers.streams import Stream

_log = logging.getLogger(__name__)


def read(stream: Stream, role: str, chosen: list[str], facts: Facts) -> None:
    """Take a table's rows as facts of one kind. `chosen` are the columns that the user named."""
    skipped = Skipped(stream, table=True)
    table = Table(stream, skipped, "<TAB>".join(LAYOUTS[role]))
    batches = (_without_comments(rows, role) for rows in table)
    first = next(batches, NumberedRows([], []))
    head = [list(map(str.strip, row)) for row in first.cells[:HEAD_LINES]]
    edges = len(facts.classes().edges)
    line = next((n for n, row in zip(first.lines, head, strict=False) if len(row) > 1), 1)
    try:
        columns = find_columns(head, role, chosen, facts.is_class)
        _explain(stream, columns, role)
        reader = Reader(stream, role, columns, table.separator == ",", skipped, facts)
        rest = NumberedRows(first.lines[columns.start :], first.cells[columns.start :])
        for rows in chain([rest], batches):
            reader.take(rows)
        skipped.finish()
        if role == "taxonomy" and not chosen and not columns.header:
            check_direction(facts.classes(), edges)
    except UnclearTable as error:
        names = ",".join(name.rstrip(".").upper().replace(" ", "_") for name in LAYOUTS[role])
        remedy = f"name the columns, by heading or number, with --columns {role}={names}"
        raise stream.error(line, f"{error}. To settle it, {remedy}") from None
    if reader.blank:
        _log.warning("%s: rows skipped for a blank name: %s.", stream.name, f"{reader.blank:,}")


def _without_comments(rows: NumberedRows, role: str) -> NumberedRows:
    """Empty the rows that begin with `#`, which a name in a name table may do too."""
    for row in rows.cells:
        if row and row[0][:1] == "#" and (role != "names" or len(row) == 1):
            row.clear()
    return rows


def _explain(stream: Stream, columns: Columns, role: str) -> None:
    """Say how a header was understood, if there was more than one way."""
    header, used = columns.header, [columns.subject, *columns.values]
    if role == "names":
        used = [*columns.values, columns.subject]
    if columns.weight is not None:
        used.append(columns.weight)
    ignored = [c for p, c in enumerate(header) if c and p not in used and p not in columns.labels]
    if header and max(used) < len(header) and (ignored or used != list(range(len(header)))):
        _log.info(
            "%s: reading the columns %s as %s%s.",
            stream.name,
            ", ".join(header[place] for place in used),
            ", ".join(LAYOUTS[role][: len(used)]).rstrip("."),
            f", and ignoring {', '.join(ignored)}" if ignored else "",
        )
