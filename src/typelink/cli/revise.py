"""`typelink revise`: record files in, revised records or a readable table out."""

import argparse
import logging
import shutil
import sys
from functools import partial

from typelink import jobs
from typelink.cli.options import add_job_flags, add_reviser_flags, reviser_arguments, run_job

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="FILE",
        help="JSON Lines, plain or compressed: files, folders, globs, or - for standard input",
    )
    parser.add_argument(
        "--table", action="store_true", help="show each choice and its reason, in place of JSON"
    )
    add_reviser_flags(parser)
    add_job_flags(parser)


def run(options: argparse.Namespace) -> None:
    from typelink.jobs.revision import SUFFIXES, Revision  # --help need not load Numba

    sources = jobs.find(options.inputs, SUFFIXES, skip=[options.output])
    arguments = reviser_arguments(options)
    if str(options.kb).lower().startswith(("http://", "https://")):
        if (options.workers or 1) > 1:
            log.info("Using one worker, so that the endpoint is asked about each entity once.")
        options.workers = 1
    if options.table:
        from typelink.cli.table import render

        terminal = options.output in (None, "-") and sys.stdout.isatty()
        width = shutil.get_terminal_size().columns if terminal else 120
        task = Revision(arguments | {"explain": True}, partial(render, width=width, color=terminal))
    else:
        task = Revision(arguments)
    output = jobs.Output(options.output, ".txt" if options.table else ".jsonl")
    run_job(options, task, sources, [output])
