"""Users' own tables: TSV, or CSV as spreadsheets, data frames and SPARQL endpoints save it."""

import logging
from itertools import chain

from typelink.kb.facts import Facts
from typelink.kb.readers.delimited.layout import Columns, find_columns
from typelink.kb.readers.delimited.order import UnclearTable, check_direction, doubt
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
        columns = find_columns(head, role, chosen, tabs=table.separator == "\t")
        _explain(stream, columns, role)
        if not (chosen or columns.header) and (reading := doubt(head, role)):
            _log.warning(
                "%s has no header, so %s. If that is wrong, name the right columns, as in "
                "--columns %s=1,2.",
                *(stream.name, reading, role),
            )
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
    """Say how a header was understood, unless it has just the documented columns in order."""
    subject, value = LAYOUTS[role][1::-1] if role == "names" else LAYOUTS[role][:2]
    uses: dict[int | None, str] = dict.fromkeys(columns.labels, "label")
    uses |= dict.fromkeys(columns.values, value.rstrip("."))
    uses |= {columns.weight: "weight", columns.description: "description"}
    uses[columns.subject] = subject
    headed = {place: heading for place, heading in enumerate(columns.header) if heading}
    if [uses.get(p) for p in headed] != [n.rstrip(".") for n in LAYOUTS[role][: len(headed)]]:
        ignored = ", ".join(heading for place, heading in headed.items() if place not in uses)
        _log.info(
            "%s: reading %s%s.",
            stream.name,
            ", ".join(f"{heading} as {uses[p]}" for p, heading in headed.items() if p in uses),
            ignored and f", and ignoring {ignored}",
        )
