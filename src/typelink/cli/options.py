"""Flags that several commands share."""

import argparse
import logging
from collections.abc import Sequence
from typing import Any

from typelink import jobs

log = logging.getLogger(__name__)


def positive(text: str) -> int:
    """An argument type: a whole number, 1 or more."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)


def add_job_flags(parser: argparse.ArgumentParser) -> None:
    """Add `-o`, `--workers`, `--batch-size`, `--resume` and `--rejects`, for `run_job`."""
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a file for all the results, or FOLDER/ for a file for each input "
        "(default: standard output)",
    )
    group = parser.add_argument_group("large jobs")
    group.add_argument(
        "--workers",
        type=positive,
        metavar="N",
        help="batches to work on at once (default: one for each core, if the job is long)",
    )
    group.add_argument(
        "--batch-size", type=positive, metavar="KIB", help="kibibytes of input in a batch"
    )
    group.add_argument(
        "--resume",
        action="store_true",
        help="keep the files that the same job has finished in the output folder",
    )
    group.add_argument(
        "--rejects",
        metavar="FILE",
        help="write bad records here with their reasons, and go on (default: stop at the first)",
    )


def run_job(
    options: argparse.Namespace,
    task: jobs.Task[Any],
    sources: Sequence[jobs.Source],
    outputs: Sequence[jobs.Output],
) -> None:
    """Run a task as the job flags say, and log the closing summary."""
    if options.batch_size:
        task.batch_bytes = options.batch_size << 10
    report = jobs.run(
        task,
        sources,
        outputs,
        workers=options.workers,
        resume=options.resume,
        rejects=options.rejects,
    )
    log.info("%s", report)
