"""`typelink compare`: methods or files against the tools' own choices, with significance."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from typelink.cli.evaluate import add_output, add_scope, protect_inputs, write_result
from typelink.cli.options import add_reviser_flags, positive, reviser_arguments
from typelink.cli.report import asks_for_revision, peek_revised, revise
from typelink.errors import InputError
from typelink.evaluation import Corpus, compare
from typelink.evaluation.columns import Source, entries
from typelink.evaluation.comparison import POOLED, TRIALS
from typelink.evaluation.measures import Average
from typelink.evaluation.render import comparison_table
from typelink.io import jsonl
from typelink.io.files import display_name, plain_name
from typelink.model.settings import METHODS

FILES = "GOLD BASELINE [REVISED ...]"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s {FILES} [--corpus {FILES}]... [options]"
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
    groups = [group for group in [options.files, *options.corpus] if group]
    if not groups or min(map(len, groups)) < 2:
        raise InputError(f"name two files or more for each corpus: {FILES}")
    if len(set(map(len, groups))) > 1:
        raise InputError("give each corpus as many revised files, in the same order")
    if unknown := set(options.methods).difference(METHODS):
        raise InputError(f"there is no method {min(unknown)!r}; use one of {', '.join(METHODS)}")
    protect_inputs(options.output, options.kb, options.model, *(p for g in groups for p in g))
    arguments = reviser_arguments(options)
    if options.kb:
        from typelink.kb import open_kb

        arguments["kb"] = open_kb(options.kb)
    files = _names(groups[0][2:], reserved=options.methods)
    corpora = [
        _corpus(name, group, files, options.methods, arguments)
        for name, group in zip(_names([each[1] for each in groups]), groups, strict=True)
    ]
    result = compare(
        *corpora,
        kb=arguments["kb"],
        scope=options.scope,
        labels=getattr(options, "labels", None),
        average=options.average,
        trials=options.trials,
        seed=options.seed,
    )
    write_result(
        options, result.to_dict(), lambda markdown: comparison_table(result, markdown=markdown)
    )


def _corpus(
    name: str, paths: list[str], files: list[str], methods: list[str], arguments: dict[str, Any]
) -> Corpus:
    gold, path, *revised = paths
    baseline: Source = path if Path(path).is_file() else list(jsonl.read(path))  # a pipe reads once
    systems: dict[str, Source] = dict(zip(files, revised, strict=True))
    if not methods:
        if revised and asks_for_revision(arguments):
            raise InputError("the revision flags need a method to apply to; add --method")
        if (
            not (revised or asks_for_revision(arguments))
            and peek_revised(entries(baseline, path))[0]
        ):
            systems["revised"] = baseline
        elif not revised:
            methods = [method for method in METHODS if method != "tools"]
    settings = {setting for method in methods for setting in METHODS[method].__struct_fields__}
    for method in methods:
        others = settings.difference(METHODS[method].__struct_fields__)
        own = {flag: value for flag, value in arguments.items() if flag not in others}
        systems[method] = revise(entries(baseline, path), own | {"method": method})
    return Corpus(gold, baseline, systems, name)


def _names(paths: Sequence[str], reserved: Sequence[str] = ()) -> list[str]:
    """Short names that tell the files apart."""
    stems = [plain_name(display_name(path)).stem for path in paths]
    folders = [Path(path).absolute().parent.name for path in paths]
    if len(set(folders)) > 1:
        stems = [f"{folder}/{stem}" for folder, stem in zip(folders, stems, strict=True)]
    for names in (stems, list(paths)):
        if len({*names}.difference(reserved, [POOLED])) == len(paths):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]
