"""`typelink convert`: other tools' files and gold corpora to records, and records to exports."""

import argparse
import logging
from dataclasses import fields
from pathlib import Path

from typelink import jobs
from typelink.cli.options import add_job_flags, run_job
from typelink.errors import InputError
from typelink.formats.convert import READERS, WRITERS, Reader, module
from typelink.formats.merge import POLICIES
from typelink.formats.source import BASE, Options
from typelink.jobs.conversion import Conversion, WriteBack

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="FILE", help="files, folders, globs, or - for standard input")
    add(
        "--from",
        dest="format",
        required=True,
        type=str.lower,
        choices=READERS,
        metavar="FORMAT",
        help="%(choices)s",
    )
    add(
        "--to",
        default="records",
        type=str.lower,
        choices=[*WRITERS, "naf"],
        metavar="FORMAT",
        help="%(choices)s (default: %(default)s)",
    )

    add = parser.add_argument_group("reading").add_argument
    add("--gold", action="store_true", help="write `type` and `link` in place of candidates")
    add("--text", metavar="PATH", help="the text: a file, a folder of ID.txt files, or records")
    add("--resource", metavar="NAME", help="naf: whose links to read (default: the one with most)")
    add("--annotations", metavar="FILE", help="aida: AIDA's links (default: beside the input)")
    add("--queries", metavar="FILE", help="tac: the queries' XML, before 2015")

    add = parser.add_argument_group("merging a linker's output into a tagger's").add_argument
    add("--linker", metavar="PATH", help="a file, or a folder or glob to pair by file name")
    add(
        "--linker-from",
        type=str.lower,
        choices=READERS,
        metavar="FORMAT",
        help="its format (default: the tagger's)",
    )
    add(
        "--spans",
        choices=POLICIES,
        default=Options.spans,
        help="pair spans that are equal, equal but for 'the' and punctuation, or overlapping "
        "(default: %(default)s)",
    )
    add("--keep-unpaired", action="store_true", help="keep the mentions that only the linker has")

    add = parser.add_argument_group("writing").add_argument
    add("--original", metavar="PATH", help="naf: the files to write the records back into")
    add("--base", default=BASE, metavar="IRI", help="nif, rdf: before ids (default: %(default)s)")
    add(
        "--link-spelling",
        choices=["iri", "title", "given"],
        help="neleval: how to spell links (default: iri; given, if read from neleval or tac)",
    )
    add_job_flags(parser)


def run(options: argparse.Namespace) -> None:
    _check_flags(options)
    settings = Options(**{field.name: getattr(options, field.name) for field in fields(Options)})
    reader = Reader(
        options.format, settings, options.linker and (options.linker_from or options.format)
    )
    sources = _find(options.inputs, reader.format, options)
    if reader.linker_format:
        sources = jobs.pair(sources, _find([options.linker], reader.linker_format, options))
    if len(sources) > 1 and reader.texts and reader.texts.single:
        raise InputError("there are several inputs, but --text is one file; give a folder of texts")
    if options.to == "naf":
        _write_back(options, reader, sources)
    else:
        writer = module(WRITERS, options.to)
        output = jobs.Output(options.output, writer.SUFFIX, writer.HEADER)
        run_job(options, Conversion(reader, options.to), sources, [output])


def _check_flags(options: argparse.Namespace) -> None:
    """Refuse flags that would do nothing."""
    read = {options.format, options.linker_from}
    for flag, applies, remedy in [
        ("linker_from", options.linker, "--linker"),
        ("keep_unpaired", options.linker, "--linker"),
        ("resource", "naf" in read, "--from naf"),
        ("annotations", "aida" in read, "--from aida"),
        ("queries", "tac" in read, "--from tac"),
        ("original", options.to == "naf", "--to naf"),
        ("link_spelling", options.to == "neleval", "--to neleval"),
    ]:
        if getattr(options, flag) and not applies:
            raise InputError(f"--{flag.replace('_', '-')} needs {remedy}")


def _find(names: list[str], format: str, options: argparse.Namespace) -> list[jobs.Source]:
    return jobs.find(names, module(READERS, format).SUFFIXES, skip=[options.output])


def _write_back(options: argparse.Namespace, reader: Reader, sources: list[jobs.Source]) -> None:
    from typelink.formats.exports.naf import SUFFIX

    if not options.original and options.format != "naf":
        raise InputError("--to naf writes into the NAF that was read; name it with --original")
    originals = _find([options.original] if options.original else options.inputs, "naf", options)
    if len(originals) > 1:
        if options.output in (None, "-") or Path(options.output).suffix.lower() in (SUFFIX, ".xml"):
            raise InputError("a NAF file holds one document; write to a folder: -o FOLDER/")
        options.output += "/"
    task = WriteBack(reader, sources)
    run_job(options, task, originals, [jobs.Output(options.output, SUFFIX)])
    if (unused := len(task.revisions.documents) - len(originals)) > 0:
        log.info("Records with no NAF file among the originals: %s.", f"{unused:,}")
