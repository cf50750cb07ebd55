"""`typelink annotate`: text files in, revised entities out."""

import argparse

from typelink import jobs
from typelink.cli.options import (
    add_job_flags,
    add_reviser_flags,
    positive,
    reviser_arguments,
    run_job,
)
from typelink.tools.choose import LINKERS, TAGGERS


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="FILE",
        help="text, or JSON Lines with `text`: files, folders, globs, or - for standard input",
    )
    add("--tagger", help=f"{TAGGERS} (default: none; the records have their mentions)")
    add("--linker", default="names", help=f"{LINKERS} (default: names)")
    add(
        "--from",
        dest="layout",
        choices=("text", "records"),
        help="what the inputs hold (default: records for .jsonl, .ndjson and .json, else text)",
    )
    add("--save-candidates", metavar="OUT", help="also write the tools' unrevised output here")
    add("--device", default="cpu", help="where a Hugging Face model runs (default: cpu)")

    add = parser.add_argument_group("servers", argument_default=argparse.SUPPRESS).add_argument
    add("--requests", type=positive, metavar="N", help="open at once on each server (default: 4)")
    add("--timeout", type=float, metavar="SECONDS", help="to wait for a reply (default: 60)")
    add("--retries", type=int, metavar="N", help="after a failed request (default: 4)")
    add(
        "--max-characters",
        type=positive,
        metavar="N",
        help="in a request; longer texts go in pieces (default: 20000)",
    )
    add_reviser_flags(parser)
    add_job_flags(parser)


def run(options: argparse.Namespace) -> None:
    from typelink.jobs.annotation import SUFFIXES, Annotation, Setup  # too slow for --help

    outputs = [jobs.Output(options.output)]
    if options.save_candidates is not None:
        outputs.append(jobs.Output(options.save_candidates))
    sources = jobs.find(options.inputs, SUFFIXES, skip=[output.path for output in outputs])
    setup = Setup(options.tagger, options.linker, reviser_arguments(options), options.layout)
    settings = ("requests", "timeout", "retries", "max_characters")
    server = {name: getattr(options, name) for name in settings if name in options}
    task = Annotation(setup, server, options.device, keep_going=options.rejects is not None)
    options.workers = options.workers or task.workers
    run_job(options, task, sources, outputs)
