"""`typelink evaluate`: precision, recall and F1 against gold data."""

import argparse
import json
from collections.abc import Callable
from typing import Any, get_args

from typelink.cli.options import add_kb_flag, add_offsets_flag
from typelink.evaluation import evaluate
from typelink.evaluation.align import Scope
from typelink.evaluation.render import evaluation_table
from typelink.io.files import open_output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="records with the right `type` and `link`")
    parser.add_argument(
        "predicted", metavar="PREDICTED", help="revised records, or candidates to score the tools"
    )
    add_kb_flag(parser, "to match links through redirects")
    parser.add_argument(
        "--labels",
        metavar="MAP",
        help="compare types through this label map, or as they are with `exact` "
        "(default: map them only where the two label sets differ)",
    )
    add_scope(parser)
    add_offsets_flag(parser)
    parser.add_argument("--by-type", action="store_true", help="also show each type's scores")
    add_output(parser)


def run(options: argparse.Namespace) -> None:
    result = evaluate(
        options.gold,
        options.predicted,
        kb=options.kb,
        scope=options.scope,
        labels=options.labels,
        offsets=options.offsets,
    )
    write_result(
        options,
        result.to_dict(),
        lambda markdown: evaluation_table(result, markdown=markdown, by_type=options.by_type),
    )


def add_scope(parser: argparse.ArgumentParser) -> None:
    """The flag that says which predictions count."""
    parser.add_argument(
        "--scope",
        choices=get_args(Scope),
        default="all",
        help="count all predictions (the default, as neleval does), only those in the gold's "
        "documents, or only those on its mentions (as the papers do)",
    )


def add_output(parser: argparse.ArgumentParser) -> None:
    """The flags that `write_result` reads."""
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print every figure as JSON")
    form.add_argument("--markdown", action="store_true", help="print Markdown tables")
    parser.add_argument("-o", "--output", metavar="OUT", help="default: standard output")


def write_result(options: argparse.Namespace, data: Any, table: Callable[[bool], str]) -> None:
    """Write `data` as JSON, or the table, which is told whether to be Markdown."""
    text = json.dumps(data, indent=2) if options.json else table(options.markdown)
    with open_output(options.output) as stream:
        stream.write(f"{text}\n".encode())
