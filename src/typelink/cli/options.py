"""Flags that several commands share."""

import argparse
import logging
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec.inspect

from typelink import jobs
from typelink.cli.contact import add_contact_flag
from typelink.cli.help import rare
from typelink.io import jsonl
from typelink.io.offsets import CODE_POINTS, OFFSETS
from typelink.methods.registry import DEFAULT_METHOD, METHODS
from typelink.model.settings import SCALES
from typelink.records import Record

log = logging.getLogger(__name__)


def positive(text: str) -> int:
    """An argument type: a whole number, 1 or more."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)


class _OneOrSeveral(argparse.Action):
    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if (earlier := getattr(options, self.dest, None)) is not None:
            value = [*earlier, value] if isinstance(earlier, list) else [earlier, value]
        setattr(options, self.dest, value)


def add_kb_flag(
    parser: argparse.ArgumentParser, purpose: str = "", group: argparse._ArgumentGroup | None = None
) -> argparse.Action:
    """Add `--kb`, whose value is for `open_kb`: one source, or a list if it is repeated.
    A source may be a server, so `--contact` comes with it."""
    add_contact_flag(parser)
    return (group or parser).add_argument(
        "--kb",
        action=_OneOrSeveral,
        default=None,
        help=f"{purpose and purpose + ': '}a name from `typelink kb get`, a file from `kb build`, "
        "or a SPARQL endpoint; repeat it for several, the preferred one first",
    )


def add_corrections_flag(parser: argparse._ActionsContainer) -> argparse.Action:
    """Add `--corrections`."""
    return parser.add_argument(
        "--corrections",
        action=_OneOrSeveral,
        metavar="CSV",
        help="a table of names, with their right links and types",
    )


def add_reviser_flags(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each argument of `Reviser`, for `reviser_arguments` to read back."""
    group = parser.add_argument_group("revision", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    actions = [
        add_kb_flag(parser, group=group),
        add(
            "--model",
            default=None,
            help="a file from `typelink fit` (default: the packaged one for the knowledge base)",
        ),
        add("--method", choices=METHODS, default=DEFAULT_METHOD, help="(default: %(default)s)"),
        add_corrections_flag(group),
        *(
            add(
                f"--{side}-scores",
                type=str.lower,
                choices=SCALES,
                metavar="KIND",
                help=f"what the {tool}'s scores are: %(choices)s (default: the model's)",
            )
            for side, tool in (("link", "linker"), ("type", "tagger"))
        ),
        add("--explain", action="store_true", help="add every pair's score, and the reason"),
        add("--overwrite", action="store_true", help="replace the results of an earlier run"),
        add(
            "--labels",
            metavar="MAP",
            help="conll, ontonotes, corenlp or a JSON file (default: recognise built-in labels, "
            "and match others to classes by name)",
        ),
        add(
            "--pass-through",
            action="extend",
            type=lambda text: [label.strip() for label in text.split(",")],
            metavar="LABEL,...",
            help="further labels whose mentions are left as they are",
        ),
        add(
            "--flag-below",
            type=float,
            metavar="P",
            help="flag mentions under this confidence, and those whose classes clash",
        ),
        add("--flag-only", action="store_true", help="flag mentions, but change none"),
        add(
            "--ask",
            type=str,
            metavar="URL",
            help="put doubtful entities, with their context, to a language model at this "
            "OpenAI-style API (key: $TYPELINK_ASK_KEY), or to python:MODULE:NAME",
        ),
        add("--ask-model", type=str, metavar="NAME", help="the language model's name"),
        add(
            "--ask-share",
            type=float,
            metavar="SHARE",
            help="the most questions, as a share of the mentions (default: 0.2)",
        ),
        add(
            "--ask-cache",
            metavar="FILE",
            help="where answers are kept (default: answers.sqlite in typelink's data folder)",
        ),
        add_offsets_flag(parser),
        *add_setting_flags(parser, DEFAULT_METHOD),
    ]
    papers = add_setting_flags(parser, *(name for name in METHODS if name != DEFAULT_METHOD))
    actions += papers
    rare(parser, *(action.option_strings[0] for action in papers))
    rare(parser, "--type-scores", "--pass-through", "--flag-below", "--flag-only")
    rare(parser, "--ask-share", "--ask-cache")
    parser.set_defaults(reviser_flags=[action.dest for action in actions])


def add_offsets_flag(parser: argparse.ArgumentParser) -> argparse.Action:
    """Add `--offsets`, whose value is for `Reviser` or `io.offsets.checker`."""
    action = parser.add_argument(
        "--offsets",
        type=str.lower,
        choices=OFFSETS,
        default=CODE_POINTS,
        help="what `start` and `end` count, in and out; Java and JavaScript count utf-16 "
        "(default: %(default)s)",
    )
    rare(parser, "--offsets")
    return action


def add_setting_flags(parser: argparse.ArgumentParser, *methods: str) -> list[argparse.Action]:
    """Add a flag for each hyperparameter of some methods. Flags not given stay unset."""
    actions = []
    for method in methods:
        group = parser.add_argument_group(
            f"{method} settings (default: the model's)", argument_default=argparse.SUPPRESS
        )
        fields = msgspec.inspect.type_info(METHODS[method].settings)
        assert isinstance(fields, msgspec.inspect.StructType)
        for field in fields.fields:
            assert isinstance(field.type, msgspec.inspect.Metadata)
            flag = f"--{field.name.replace('_', '-')}"
            description = (field.type.extra_json_schema or {})["description"]
            actions.append(group.add_argument(flag, help=description, **_parsing(field.type)))
    return actions


def _parsing(kind: msgspec.inspect.Type) -> dict[str, Any]:
    match kind:
        case msgspec.inspect.Metadata(type=inner) | msgspec.inspect.UnionType(types=(inner, _)):
            return _parsing(inner)  # the union is with None, which is for a flag that is not given
        case msgspec.inspect.BoolType():
            return {"action": argparse.BooleanOptionalAction}
        case msgspec.inspect.LiteralType(values=values):
            return {"choices": values}
        case msgspec.inspect.FloatType():
            return {"type": float, "metavar": "X"}
        case msgspec.inspect.IntType():
            return {"type": int, "metavar": "N"}
    return {}


def reviser_arguments(options: argparse.Namespace) -> dict[str, Any]:
    """What the user's flags ask for: `Reviser(**reviser_arguments(options))`."""
    return {name: getattr(options, name) for name in options.reviser_flags if name in options}


def add_table_flag(parser: argparse.ArgumentParser) -> None:
    """Add `--table`, for `encoding`."""
    parser.add_argument(
        "--table", action="store_true", help="show each choice and its reason, in place of JSON"
    )


class Encoding(NamedTuple):
    """How revised records are written."""

    arguments: dict[str, Any]
    """What it needs of `Reviser`."""
    encode: Callable[[list[Record]], bytes]
    suffix: str


def encoding(options: argparse.Namespace) -> Encoding:
    """JSON Lines, or with `--table` a table that fits the terminal."""
    if not options.table:
        return Encoding({}, jsonl.encode, ".jsonl")
    from typelink.cli.table import render

    terminal = options.output in (None, "-") and sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if terminal else 120
    encode = partial(render, width=width, color=terminal, offsets=options.offsets)
    return Encoding({"explain": True}, encode, ".txt")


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
    rare(parser, "--batch-size")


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
