"""`typelink revise`: record files in, revised records or a readable table out."""

import argparse

from typelink import jobs
from typelink.cli.options import (
    add_job_flags,
    add_reviser_flags,
    add_table_flag,
    encoding,
    reviser_arguments,
    run_job,
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="FILE",
        help="JSON Lines, plain or compressed, or Parquet: files, folders, globs, or - for "
        "standard input",
    )
    add_table_flag(parser)
    add_reviser_flags(parser)
    add_job_flags(parser)


def run(options: argparse.Namespace) -> None:
    from typelink.jobs.revision import SUFFIXES, Revision  # --help need not load Numba

    sources = jobs.find(options.inputs, (*SUFFIXES, ".parquet"), skip=[options.output])
    needed, encode, suffix = encoding(options)
    output = jobs.Output(options.output, suffix, keep_parquet=not options.table)
    arguments = reviser_arguments(options) | needed
    task = Revision(arguments, encode, jobs.keeps_parquet(output, sources))
    options.workers = task.workers(options.workers)
    run_job(options, task, sources, [output])
    task.unread.warn()
