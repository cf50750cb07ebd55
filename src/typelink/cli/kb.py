"""`typelink kb`: build and inspect knowledge bases."""

import argparse
import json
import logging
from functools import partial
from typing import Any

import msgspec

from typelink.cli import kb_get
from typelink.cli.contact import add_contact_flag
from typelink.errors import InputError
from typelink.io.files import open_output
from typelink.io.terminal import printable
from typelink.kb import SparqlKB, StoredKB, build_kb, open_kb
from typelink.kb.describe import contents, describe, examples

log = logging.getLogger(__name__)

_SOURCES = {
    "types": "entities' classes: rows of entity<TAB>class..., or a DBpedia, YAGO, Wikidata or "
    "other RDF dump, whose taxonomy, redirects and same-as links are read too; or a SKOS, OWL "
    "or OBO file whose concepts are the entities",
    "taxonomy": "rows of class<TAB>parent..., or an ontology in RDFS, OWL, SKOS or OBO",
    "redirects": "rows of old name<TAB>entity, or DBpedia's redirects",
    "same-as": "rows of one entity's names, such as QID<TAB>title, or a dump of such links",
    "names": "for the offline linker: rows of name<TAB>entity<TAB>weight, or a dump's labels, "
    "redirects and disambiguations",
    "labels": "what classes and entities are called: rows of identifier<TAB>name..., or RDF; the "
    "labels in the other options' RDF are read too",
    "descriptions": "a sentence or two on each entity: rows of entity<TAB>description, or a dump's "
    "abstracts; those in a catalogue or an ontology of --types are read too",
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    kb_get.configure(actions)

    build = actions.add_parser("build", help="build a knowledge base from tables or dumps")
    add = partial(build.add_argument, nargs="+", action="extend", default=[])
    for role, meaning in _SOURCES.items():
        add(f"--{role}", required=role == "types", metavar="FILE", help=meaning)
    add(
        "--columns",
        type=_columns,
        metavar="ROLE=COLUMNS",
        help="which columns of a table to read, by heading or number, in the order of the rows "
        "above: types=name,type or names=2,1,3; ROLE is one of those options, or one file",
    )
    add(
        "--languages",
        type=str,
        metavar="CODE",
        help="Wikipedias beside the English whose titles and labels to take from dumps, such as de",
    )
    build.add_argument("-o", "--output", required=True, metavar="KB", help="the file to write")

    info = actions.add_parser("info", help="check a knowledge base and say what it holds")

    lookup = actions.add_parser("lookup", help="show entities' classes, or a name's candidates")
    for action in (info, lookup):
        action.add_argument("kb", metavar="KB", help="a knowledge base, or a SPARQL endpoint")
        action.add_argument("--json", action="store_true", help="print JSON")
        add_contact_flag(action)
    lookup.add_argument(
        "links", nargs="+", type=str, metavar="LINK", help="a title, URL, IRI or QID"
    )
    lookup.add_argument(
        "--names", action="store_true", help="take each LINK as a name, and list its candidates"
    )


def run(options: argparse.Namespace) -> None:
    if options.action in kb_get.ACTIONS:
        kb_get.run(options)
        return
    if options.action == "build":
        _build(options)
        return
    lines = _info(options) if options.action == "info" else _lookup(options)
    with open_output(None) as output:
        output.write("".join(f"{line}\n" for line in lines).encode())


def _columns(text: str) -> tuple[str, list[str]]:
    role, _, columns = text.rpartition("=")
    return role, columns.split(",")


def _build(options: argparse.Namespace) -> None:
    names = [name.replace("-", "_") for name in (*_SOURCES, "languages")]
    given = {name: getattr(options, name) for name in names}
    kb = build_kb(options.output, columns=dict(options.columns), progress=True, **given)
    shown = "".join(f"\n  {printable(line)}" for line in examples(kb))
    log.info("Built %s: %s. For example:%s", options.output, contents(kb), shown)


def _info(options: argparse.Namespace) -> list[str]:
    kb = open_kb(options.kb)
    fields: dict[str, Any] = {"vocabulary": kb.vocabulary}
    if isinstance(kb, SparqlKB):
        fields["cache"] = str(kb.cache)
    elif isinstance(kb, StoredKB):
        kb.verify()
        fields |= msgspec.structs.asdict(kb.summary) | {"bytes": kb.path.stat().st_size}
    if options.json:
        return [_json(fields)]
    for role, files in fields.pop("sources", {}).items():
        fields[f"{role} from"] = ", ".join(files)
    return [
        printable(f"{name.replace('_', ' '):<16}{value:{',' if isinstance(value, int) else ''}}")
        for name, value in fields.items()
    ]


def _lookup(options: argparse.Namespace) -> list[str]:
    kb, links = open_kb(options.kb), options.links
    if options.names:
        if not isinstance(kb, StoredKB) or not kb.summary.names:
            raise InputError(f"{options.kb} has no name table; build one with --names")
        tables = [(name, kb.candidates(name)) for name in links]
        if options.json:
            return [_json({"name": name, "candidates": table}) for name, table in tables]
        return [
            _row([name, *cells])
            for name, table in tables
            for cells in [[e, f"{p:.4g}"] for e, p in table.items()] or [["(unknown)"]]
        ]
    found = describe(kb, links)
    if options.json:
        return [_json(each.fields()) for each in found]
    return [_row(each.cells() + ([] if each.classes else ["(unknown)"])) for each in found]


def _row(cells: list[str]) -> str:
    return "\t".join(map(printable, cells))


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text if printable(text) == text else json.dumps(value, separators=(",", ":"))
