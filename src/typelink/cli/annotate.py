"""`typelink annotate`: text files in, revised entities out."""

import argparse
from typing import Any

from typelink import jobs
from typelink.cli.help import rare
from typelink.cli.options import (
    add_job_flags,
    add_reviser_flags,
    add_table_flag,
    encoding,
    positive,
    reviser_arguments,
    run_job,
)
from typelink.tools.choose import LINKERS, TAGGERS
from typelink.tools.gliner import LABELS


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="FILE",
        help="text, or JSON Lines with `text`: files, folders, globs, or - for standard input",
    )
    add(
        "--from",
        dest="layout",
        choices=("text", "records"),
        help="what the inputs hold (default: records for JSON and Parquet files, else text)",
    )
    add("--save-candidates", metavar="OUT", help="also write the tools' unrevised output here")
    add_table_flag(parser)
    add_tool_flags(parser)
    add_reviser_flags(parser)
    add_job_flags(parser)


def add_tool_flags(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each argument of `make_tools`, for `tool_arguments` to read back."""
    add = parser.add_argument_group("tools").add_argument
    actions = [
        add("--tagger", help=f"{TAGGERS} (default: none; the records have their mentions)"),
        add(
            "--tagger-labels",
            action="extend",
            type=lambda text: [label.strip() for label in text.split(",") if label.strip()],
            metavar="LABEL,...",
            help=f"what GLiNER looks for, in any words (default: {','.join(LABELS)})",
        ),
        add("--linker", default="names", help=f"{LINKERS} (default: names)"),
        add("--device", default="cpu", help="where an hf or gliner model runs (default: cpu)"),
        add(
            "--exact-tagger",
            action="store_true",
            help="run an hf model itself on a CPU, not its faster 8-bit copy",
        ),
    ]
    add = parser.add_argument_group("servers", argument_default=argparse.SUPPRESS).add_argument
    actions += [
        add("--requests", type=positive, metavar="N", help="open at once on each (default: 4)"),
        add("--timeout", type=float, metavar="SECONDS", help="to wait for a reply (default: 60)"),
        add("--retries", type=int, metavar="N", help="after a failed request (default: 4)"),
        add(
            "--max-characters",
            type=positive,
            metavar="N",
            help="in a request; longer texts go in pieces (default: 20000)",
        ),
    ]
    rare(parser, "--requests", "--timeout", "--retries", "--max-characters")
    parser.set_defaults(tool_flags=[action.dest for action in actions])


def tool_arguments(options: argparse.Namespace) -> dict[str, Any]:
    """What the user's flags ask for: `make_tools(reviser, **tool_arguments(options))`."""
    return {name: getattr(options, name) for name in options.tool_flags if name in options}


def run(options: argparse.Namespace) -> None:
    from typelink.jobs.annotation import (
        SUFFIXES,
        Annotation,
        AnnotationSetup,
    )  # too slow for --help

    needed, encode, suffix = encoding(options)
    outputs = [jobs.Output(options.output, suffix)]
    if options.save_candidates is not None:
        outputs.append(jobs.Output(options.save_candidates))
    sources = jobs.find(options.inputs, SUFFIXES, skip=[output.path for output in outputs])
    arguments = reviser_arguments(options) | needed
    setup = AnnotationSetup(tool_arguments(options), arguments, options.layout)
    task = Annotation(setup, encode, keep_going=options.rejects is not None)
    options.workers = options.workers or task.workers
    run_job(options, task, sources, outputs)
