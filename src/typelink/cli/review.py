"""`typelink review`: estimate the gain from verdicts on a sample of the changes."""

import argparse
import json
import logging

import msgspec

from typelink.cli.options import add_reviser_flags, positive, reviser_arguments
from typelink.evaluation.review import estimate_gain
from typelink.jobs.reporting import sample_file

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True, metavar="STEP")
    sample = steps.add_parser("sample", help="write a random sample of the changes as CSV")
    sample.add_argument("input", metavar="FILE", help="candidates to revise, or revised records")
    sample.add_argument(
        "-n", "--size", type=positive, default=100, help="changes to draw (default: %(default)s)"
    )
    sample.add_argument("--seed", type=int, default=0, help="(default: %(default)s)")
    sample.add_argument("-o", "--output", metavar="OUT.csv", help="default: standard output")
    add_reviser_flags(sample)
    score = steps.add_parser("score", help="read the verdicts, and estimate the net gain")
    score.add_argument("sheet", metavar="FILE.csv", help="the sample, with verdicts filled in")
    score.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(options: argparse.Namespace) -> None:
    if options.step == "score":
        estimate = estimate_gain(options.sheet)
        print(json.dumps(msgspec.to_builtins(estimate), indent=2) if options.json else estimate)
        return
    arguments = reviser_arguments(options)
    size = sample_file(
        options.input, options.output, arguments, size=options.size, seed=options.seed
    )
    log.info(
        "Changes drawn: %s. In the first column, say whether each is better, worse or the same; "
        "then run `typelink review score` on the file.",
        size,
    )
