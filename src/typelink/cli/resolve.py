"""`typelink resolve`: one id for each unlinked entity, across documents and runs."""

import argparse
from itertools import islice
from pathlib import Path

from typelink import jobs
from typelink.cli.options import (
    add_corrections_flag,
    add_job_flags,
    add_kb_flag,
    add_offsets_flag,
    run_job,
)
from typelink.errors import InputError
from typelink.formats.plain import SUFFIXES
from typelink.io.files import open_output
from typelink.io.spreadsheet import Id, encode_rows
from typelink.jobs.resolution import Resolution
from typelink.resolution.registry import Entity, list_entities

_ROWS = 1_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="*", metavar="FILE", help="revised records: files, folders, globs, or -")
    add("--registry", metavar="FILE", help="keep the entities here between runs; made if missing")
    add("--list", action="store_true", help="write the registry's entities as CSV, and no records")
    add_kb_flag(parser, "to know which names several entities share")
    add_corrections_flag(parser)
    add_offsets_flag(parser)
    add_job_flags(parser)


def run(options: argparse.Namespace) -> None:
    registry = options.registry
    written = [Path(each).resolve() for each in (options.output, options.rejects) if each]
    if registry is not None and (registry == "-" or Path(registry).resolve() in written):
        raise InputError(f"--registry is {registry}, which is also an output; give it its own file")
    if options.list:
        if options.inputs or not registry:
            raise InputError("--list takes a --registry and no input; resolve the files first")
        _list(registry, options.output)
        return
    if not options.inputs:
        raise InputError("name the revised records to resolve, or pass --registry FILE --list")
    sources = jobs.find(options.inputs, SUFFIXES, skip=[options.output])
    task = Resolution(options.kb, registry, options.corrections, options.offsets)
    try:
        run_job(options, task, sources, [jobs.Output(options.output)])
    finally:
        task.resolver.close(keep=False)


def _list(registry: str, output: str | None) -> None:
    with open_output(output) as stream:
        rows = map(_row, list_entities(registry))
        header = [("entity_id", "name", "type", "mentions", "documents", "example")]
        stream.write(encode_rows([*header, *islice(rows, _ROWS)]))
        while more := encode_rows(islice(rows, _ROWS)):
            stream.write(more)


def _row(entity: Entity) -> tuple[object, ...]:
    example = " ".join(entity.contexts[-1].passage.split())
    return Id(entity.id), entity.name, entity.type, entity.mentions, entity.documents, example
