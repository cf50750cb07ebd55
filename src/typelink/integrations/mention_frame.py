"""A data frame with a row for each mention."""

import os
from typing import Any

from typelink.errors import InputError, import_extra
from typelink.evaluation.choices import Choices, ToolsChoices
from typelink.io import dataframes, jsonl
from typelink.io.offsets import CODE_POINTS, checker
from typelink.records import Entry, check_all, is_nil

_COLUMNS = {
    "document": "string",
    "row": "int64",
    "start": "int64",
    "end": "int64",
    "text": "string",
    "type": "string",
    "link": "string",
    "entity_id": "string",
    "link_status": "string",
    "confidence": "float64",
    "type_changed": "bool",
    "link_changed": "bool",
    "link_source": "string",
    "tools_type": "string",
    "tools_link": "string",
    "flags": "string",
    "reason": "string",
}
_OPTIONAL = ("flags", "reason")


def mention_frame(revised: Any, library: str | None = None, *, offsets: str = CODE_POINTS) -> Any:
    """A frame with a row for each mention of some revised documents.

    Args:
        revised: A document, several, a table of them, or a file's path.
        library: `pandas`, `polars` or `pyarrow`. By default that of the table, or else pandas.
        offsets: What the documents' offsets count, as for `Reviser`.
    """
    library = library or _library(revised)
    if library not in ("pandas", "polars", "pyarrow"):
        raise InputError(f"library is {library!r}; use pandas, polars or pyarrow")
    module = import_extra(library, "dataframes")
    if isinstance(revised, str | os.PathLike):
        entries = jsonl.read(revised, checker(offsets))
    else:
        records = [revised] if isinstance(revised, dict) else dataframes.documents(revised)
        entries = check_all(records, checker(offsets))
    tools = ToolsChoices()
    rows = [row for at, entry in enumerate(entries) for row in _rows(entry, at, tools(entry))]
    columns = {
        name: values
        for name, *values in zip(_COLUMNS, *rows, strict=True)
        if name not in _OPTIONAL or values.count(None) < len(values)
    }
    types = dict(_COLUMNS)
    if set(map(type, columns["document"])) == {int}:  # so that it joins with the user's ids
        types["document"] = "int64"
    else:
        columns["document"] = [None if each is None else str(each) for each in columns["document"]]
    if library == "pandas":
        return module.DataFrame({n: module.Series(v, dtype=types[n]) for n, v in columns.items()})
    if library == "pyarrow":
        return module.table({n: module.array(v, types[n]) for n, v in columns.items()})
    kinds = {"string": str, "int64": int, "float64": float, "bool": bool}
    return module.DataFrame(columns, {name: kinds[types[name]] for name in columns})


def _library(table: Any) -> str:
    if dataframes.is_polars(table):
        return "polars"
    return "pyarrow" if dataframes.is_arrow(table) else "pandas"


def _rows(entry: Entry, number: int, tools: Choices) -> list[tuple[Any, ...]]:
    rows = []
    text = entry.document.text
    given = entry.record["mentions"] or ()
    for mention, fields, tools_type, tools_link in zip(entry.mentions, given, *tools, strict=True):
        if fields.get("link_status") is None:
            raise InputError("it has not been revised; call typelink.revise first", entry.place)
        changed, flags, why = fields["changed"], fields.get("flags"), fields.get("explanation")
        kind, link = mention.type or None, mention.link or None
        rows.append(
            (
                entry.document.id,
                number,
                int(fields["start"]),
                int(fields["end"]),
                mention.text or (text and text[mention.start : mention.end]),
                kind,
                link,
                None if (entity := fields.get("entity_id", link)) is None else str(entity),
                fields["link_status"],
                fields["confidence"],
                "type" in changed,
                "link" in changed,
                fields.get("link_source"),
                tools_type or None,
                None
                if not tools_link or (tools_link is not link and is_nil(tools_link))
                else tools_link,
                None if flags is None else " ".join(flags),
                why and why["reason"],
            )
        )
    return rows
