"""`typelink report`: one HTML page that shows what changed."""

import argparse
import logging
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import UNSET

from typelink.cli.evaluate import add_scope, protect_inputs
from typelink.cli.options import add_reviser_flags, reviser_arguments
from typelink.errors import InputError
from typelink.evaluation.columns import read_table
from typelink.evaluation.labelsets import EXACT
from typelink.evaluation.numbering import number_mentions
from typelink.io import jsonl
from typelink.io.files import display_name, plain_name
from typelink.model.settings import DEFAULT_METHOD
from typelink.records import Entry, batches, check

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="FILE", help="candidates to revise, or revised records")
    parser.add_argument("--gold", help="gold data, to show the gain and what was fixed and broken")
    add_scope(parser)
    parser.add_argument("--title", help="default: the file's name")
    parser.add_argument("-o", "--output", metavar="OUT.html", help="default: standard output")
    add_reviser_flags(parser)


def run(options: argparse.Namespace) -> None:
    from typelink.evaluation.report import write_report  # `compare` imports this module too

    protect_inputs(options.output, options.input, options.gold, options.kb, options.model)
    if options.output is None and sys.stdout.isatty():
        raise InputError("the report is an HTML page; name a file for it with -o report.html")
    if options.gold and Path(options.gold).is_file() and Path(options.input).is_file():
        number_mentions(  # refuse the wrong gold before revising; a pipe cannot be read twice
            read_table(options.gold, "gold", options.gold),
            [read_table(options.input, "choices", options.input)],
        )
    write_report(
        revised_input(options, explain=True),
        options.output,
        gold=options.gold,
        title=options.title or plain_name(display_name(options.input)).name,
        kb=options.kb,
        scope=options.scope,
        labels=getattr(options, "labels", None),
    )


def revised_input(options: argparse.Namespace, *, explain: bool) -> Iterator[Entry]:
    """The input's documents, revised as the flags say unless they have been already."""
    arguments = reviser_arguments(options)
    done, entries = peek_revised(jsonl.read(options.input))
    if done and not asks_for_revision(arguments):
        log.info(
            "Using the choices in %s; --overwrite revises it again.", display_name(options.input)
        )
        return entries
    return revise(entries, arguments | {"explain": explain})


def asks_for_revision(arguments: dict[str, Any]) -> bool:
    """Whether any flag was given that only a revision would use."""
    idle = {"method": DEFAULT_METHOD, "model": None}
    return any(
        name not in ("kb", "labels", "explain") and (name, value) not in idle.items()
        for name, value in arguments.items()
    )


def peek_revised(entries: Iterator[Entry]) -> tuple[bool, Iterator[Entry]]:
    """Whether the first mention has a choice, and the documents as they were."""
    seen = []
    for entry in entries:
        seen.append(entry)
        if entry.mentions:
            first = entry.mentions[0]
            return first.type is not UNSET or first.link is not UNSET, chain(seen, entries)
    return False, iter(seen)


def revise(entries: Iterable[Entry], arguments: dict[str, Any]) -> Iterator[Entry]:
    """Revise documents with `Reviser(**arguments)`, keeping their places for messages."""
    from tqdm import tqdm

    from typelink.reviser import Reviser

    reviser = Reviser(
        **({**arguments, "labels": None} if arguments.get("labels") == EXACT else arguments)
    )
    with tqdm(
        desc=reviser.method, unit=" mentions", unit_scale=True, delay=1, leave=False, disable=None
    ) as bar:
        for batch in batches(entries):
            for entry, record in zip(batch, reviser.revise_entries(batch), strict=True):
                yield check(record, entry.place)
                bar.update(len(entry.mentions))
    log.info("%s: %s", reviser.method, reviser.summary)
