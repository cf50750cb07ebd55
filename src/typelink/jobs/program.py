"""One document's PSL4EA program, as Java PSL's runtime reads it."""

import json
from itertools import islice
from typing import Any

from typelink.errors import InputError
from typelink.io import jsonl
from typelink.io.files import display_name, open_output
from typelink.io.offsets import checker
from typelink.methods.psl4ea import Psl4ea
from typelink.psl import java_config
from typelink.records import Entry
from typelink.reviser import RecordReviser


def write_program(
    path: str, output: str | None, document: str | None, offsets: str, options: dict[str, Any]
) -> None:
    """Write the program that `Reviser(method="psl4ea", **options)` solves for one document."""
    reviser = RecordReviser(method="psl4ea", **options)
    entry = _only_document(path, document, offsets)
    method = reviser.decider
    assert isinstance(method, Psl4ea)
    program = method.program(reviser.arrange([entry]))
    if not program.targets["Ann_PSL"]:
        raise InputError("no mention has a type to revise, so there is no program", entry.place)
    with open_output(output) as stream:
        stream.write(json.dumps(java_config(program), indent=1).encode() + b"\n")


def _only_document(path: str, wanted: str | None, offsets: str) -> Entry:
    entries = jsonl.read(path, checker(offsets))
    found = [*islice((e for e in entries if wanted in (None, str(e.document.id))), 2)]
    if not found:
        which = "" if wanted is None else f" with the id {wanted!r}"
        raise InputError(f"there is no document{which}", display_name(path))
    if len(found) > 1:
        remedy = (
            f"choose one with --id, such as {found[0].document.id!r}"
            if wanted is None and found[0].document.id is not None
            else "put the one that you want in a file of its own"
        )
        raise InputError(f"a second document, and a program is for one; {remedy}", found[1].place)
    return found[0]
