"""`typelink report`: one HTML page that shows what changed."""

import argparse

from typelink.cli.evaluate import add_scope
from typelink.cli.options import add_reviser_flags, positive, reviser_arguments
from typelink.jobs.reporting import report_file


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="FILE", help="candidates to revise, or revised records")
    add("--gold", help="gold data, to show the gain and what was fixed and broken")
    add_scope(parser)
    add("--title", type=str, help="default: the file's name")
    add("-o", "--output", metavar="OUT.html", help="default: standard output")
    add("--workers", type=positive, metavar="N", help="default: one for each core, if it is long")
    add_reviser_flags(parser)


def run(options: argparse.Namespace) -> None:
    report_file(
        options.input,
        options.output,
        reviser_arguments(options),
        gold=options.gold,
        title=options.title,
        scope=options.scope,
        workers=options.workers,
    )
