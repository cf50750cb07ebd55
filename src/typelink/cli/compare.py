"""`typelink compare`: methods or files against the tools' own choices, with significance."""

import argparse
from typing import get_args

from typelink.cli.evaluate import add_output, add_scope, write_result
from typelink.cli.options import add_reviser_flags, positive, reviser_arguments
from typelink.evaluation.comparison import TRIALS
from typelink.evaluation.measures import Average
from typelink.evaluation.render import comparison_table
from typelink.jobs.comparison import CORPUS_FILES, compare_files
from typelink.methods.registry import METHODS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s {CORPUS_FILES} [--corpus {CORPUS_FILES}]... [options]"
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="gold data, then the tools' candidates or other baseline, then any revised files",
    )
    parser.add_argument(
        "--corpus",
        nargs="+",
        action="append",
        default=[],
        metavar="FILE",
        help="the same files for a further corpus; adds a pooled result",
    )
    add_scope(parser)
    parser.add_argument(
        "--average",
        choices=get_args(Average),
        default="micro",
        help="micro (the default), or macro by document or by type",
    )
    parser.add_argument("--trials", type=positive, default=TRIALS, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="(default: %(default)s)")
    add_output(parser)
    parser.conflict_handler = "resolve"  # so that --method can be redefined to take several
    add_reviser_flags(parser)
    parser.add_argument_group("methods").add_argument(
        "--method",
        dest="methods",
        action="extend",
        type=lambda text: [name.strip() for name in text.split(",")],
        default=[],
        metavar="NAME,...",
        help=f"methods to run on the baseline's candidates, of {', '.join(METHODS)} "
        "(default: each, if no revised records are given)",
    )


def run(options: argparse.Namespace) -> None:
    result = compare_files(
        [options.files, *options.corpus],
        options.methods,
        reviser_arguments(options),
        scope=options.scope,
        average=options.average,
        trials=options.trials,
        seed=options.seed,
    )
    write_result(
        options, result.to_dict(), lambda markdown: comparison_table(result, markdown=markdown)
    )
