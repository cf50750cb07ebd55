"""`typelink program`: one document's PSL4EA program, as Java PSL's runtime reads it."""

import json
from argparse import ArgumentParser, Namespace
from itertools import islice

from typelink.cli.options import add_setting_flags
from typelink.errors import InputError
from typelink.io import jsonl
from typelink.io.files import display_name, open_output
from typelink.model.settings import Psl4eaSettings, override
from typelink.records import Entry


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Run the result with: python -m pslpython.runtime OUT"
    add = parser.add_argument
    add("input", metavar="FILE", help="records, or - for standard input")
    add("--id", help="the document to write, where the file has several")
    add("--kb", help="a file from `typelink kb build`, or a SPARQL endpoint")
    add("--model", help="a file from `typelink fit` (default: the packaged one)")
    add("--labels", metavar="MAP", help="conll, ontonotes, corenlp or a file")
    add("-o", "--output", metavar="OUT", help="a JSON file (default: standard output)")
    add_setting_flags(parser, "psl4ea")


def run(options: Namespace) -> None:
    from typelink.batch.arrange import arrange
    from typelink.batch.entities import Entities
    from typelink.labels import Labels
    from typelink.methods.psl4ea import Psl4ea
    from typelink.model.counts import Tables
    from typelink.psl import java_config
    from typelink.reviser import Reviser

    reviser = Reviser(options.kb, options.model, "tools")  # opens and checks both
    tables = Tables(reviser.model.counts)
    changes = {k: v for k, v in vars(options).items() if k in Psl4eaSettings.__struct_fields__}
    method = Psl4ea(tables, override(reviser.model.psl4ea, changes, "psl4ea"), reviser.kb)
    entry = _document(options.input, options.id)
    batch = arrange([entry], Labels(tables.types, options.labels), Entities(reviser.kb, tables))
    program = method.program(batch)
    if not program.targets["Ann_PSL"]:
        raise InputError(f"{entry.place}: no mention has a type to revise, so there is no program")
    with open_output(options.output) as stream:
        stream.write(_layout(java_config(program), "").encode() + b"\n")


def _document(path: str, wanted: str | None) -> Entry:
    entries = jsonl.read(path)
    found = [*islice((e for e in entries if wanted in (None, str(e.document.id))), 2)]
    if not found:
        which = "" if wanted is None else f" with the id {wanted!r}"
        raise InputError(f"{display_name(path)}: there is no document{which}")
    if len(found) > 1:
        remedy = (
            f"choose one with --id, such as {found[0].document.id!r}"
            if wanted is None and found[0].document.id is not None
            else "put the one that you want in a file of its own"
        )
        raise InputError(f"{found[1].place}: a second document, and a program is for one; {remedy}")
    return found[0]


def _layout(value: object, indent: str) -> str:
    """JSON with one line for each rule and each atom."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        items = [f"{inner}{json.dumps(k)}: {_layout(v, inner)}" for k, v in value.items()]
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + json.dumps(row) for row in value) + f"\n{indent}]"
    return json.dumps(value)
