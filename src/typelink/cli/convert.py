"""`typelink convert`: other tools' files and gold corpora to records, and records to exports."""

import argparse
from dataclasses import fields
from typing import Any

from typelink.cli.help import rare
from typelink.cli.options import (
    add_corrections_flag,
    add_job_flags,
    add_kb_flag,
    add_offsets_flag,
    run_job,
)
from typelink.formats.merge import SPAN_POLICIES
from typelink.formats.options import FormatOptions
from typelink.formats.registry import READERS, WRITERS
from typelink.jobs.conversion import plan_conversion


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="FILE", help="files, folders, globs, or - for standard input")
    named: dict[str, Any] = {"type": str.lower, "metavar": "FORMAT"}
    listed = "%(choices)s (default: %(default)s)"
    add("--from", dest="format", default="records", choices=READERS, help=listed, **named)
    add("--to", default="records", choices=[*WRITERS, "naf"], help=listed, **named)

    add = parser.add_argument_group("reading").add_argument
    add("--gold", action="store_true", help="write `type` and `link` in place of candidates")
    add("--text", metavar="PATH", help="the text: a file, a folder of ID.txt files, or records")
    add(
        "--resource",
        type=str,
        metavar="NAME",
        help="naf: whose links to read (default: the one with most)",
    )
    add("--annotations", metavar="FILE", help="aida: AIDA's links (default: beside the input)")
    add("--queries", metavar="FILE", help="tac: the queries' XML, before 2015")

    add = parser.add_argument_group("merging a linker's output into a tagger's").add_argument
    add("--linker", metavar="PATH", help="a file, or a folder or glob to pair by file name")
    add("--linker-from", choices=READERS, help="its format (default: the tagger's)", **named)
    add(
        "--spans",
        choices=SPAN_POLICIES,
        default=FormatOptions.spans,
        help="pair spans that are equal, equal but for 'the' and punctuation, or overlapping "
        "(default: %(default)s)",
    )
    add("--keep-unpaired", action="store_true", help="keep the mentions that only the linker has")

    writing = parser.add_argument_group("writing")
    add = writing.add_argument
    add("--original", metavar="PATH", help="naf: the files to write the records back into")
    add_kb_flag(parser, "rdf, tables", writing)
    add_corrections_flag(writing)
    add(
        "--base",
        default=FormatOptions.base,
        metavar="IRI",
        type=str,
        help="nif, rdf, tables: the start of documents' IRIs (default: %(default)s)",
    )
    add(
        "--link-spelling",
        choices=["iri", "title", "given"],
        help="neleval: how to spell links (default: iri; given, if read from neleval or tac)",
    )
    add_offsets_flag(parser)
    add_job_flags(parser)
    rare(parser, "--resource", "--annotations", "--queries", "--original", "--link-spelling")


def run(options: argparse.Namespace) -> None:
    settings = {field.name: getattr(options, field.name) for field in fields(FormatOptions)}
    job = plan_conversion(
        options.inputs,
        options.format,
        options.output,
        options.to,
        FormatOptions(**settings),
        linker=options.linker,
        linker_format=options.linker_from,
        original=options.original,
        resume=options.resume,
    )
    run_job(options, *job)
