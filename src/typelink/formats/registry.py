"""The table of formats. Each is a module, imported only when it is used.

A reader has `SUFFIXES`, `split` (a file to raw documents) and `parse` (one of those to a record of
candidates); a gold corpus's has `GOLD` too. A writer has `SUFFIX`, `HEADER` and `encode`. One that
lists entities has `encode_document` and `encode_entities` in place of `encode`, and one in which
two documents must not share an id has `DISTINCT_IDS`.
"""

import importlib
from functools import cache
from typing import Any

from typelink.errors import InputError

READERS = {
    "records": "plain",
    "llm": "tools.llm",
    "gliner": "tools.gliner",
    "hf": "tools.hf",
    "relik": "tools.relik",
    "spotlight": "tools.spotlight",
    "corenlp": "tools.corenlp",
    "rel": "tools.rel",
    "refined": "tools.refined",
    "entity-fishing": "tools.entity_fishing",
    "naf": "tools.naf",
    "nif": "gold.nif",
    "neleval": "gold.neleval",
    "aida": "gold.aida",
    "meantime": "gold.meantime",
    "tac": "gold.tac",
}
WRITERS = {
    "records": "plain",
    "csv": "exports.csv",
    "rdf": "exports.rdf",
    "tables": "exports.entity_tables",
    "nif": "exports.nif",
    "neleval": "gold.neleval",
}


@cache
def reader_module(format: str) -> Any:
    """The module that reads a format."""
    return _module(READERS, format)


@cache
def writer_module(format: str) -> Any:
    """The module that writes a format."""
    return _module(WRITERS, format)


def _module(table: dict[str, str], format: str) -> Any:
    if format not in table:
        raise InputError(f"{format!r} is not a format here; choose from {', '.join(table)}")
    return importlib.import_module(f"typelink.formats.{table[format]}")
