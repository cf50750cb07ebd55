"""Comparing files, and methods run on the way, with the tools' own choices."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from typelink.errors import InputError
from typelink.evaluation import Comparison, Corpus, compare
from typelink.evaluation.choices import Records, entries
from typelink.evaluation.comparison import POOLED
from typelink.io.files import display_name, plain_name
from typelink.jobs.reporting import (
    SCORE_KINDS,
    Options,
    asks_for_revision,
    is_revised,
    offsets_of,
    revise_all,
)
from typelink.kb import open_kb
from typelink.methods.registry import DEFAULT_METHOD, METHODS, method_info, setting_names

CORPUS_FILES = "GOLD BASELINE [REVISED ...]"


def compare_files(
    groups: list[list[str]], methods: list[str], options: Options, **settings: Any
) -> Comparison:
    """Compare on a corpus for each group of `CORPUS_FILES`. `settings` are for `compare`."""
    groups = [group for group in groups if group]
    if not groups or min(map(len, groups)) < 2:
        raise InputError(f"name two files or more for each corpus: {CORPUS_FILES}")
    if len(set(map(len, groups))) > 1:
        raise InputError("give each corpus as many revised files, in the same order")
    for method in methods:
        method_info(method)  # refuse an unknown one before any file is read
    systems = _short_names(groups[0][2:], reserved=methods)
    kb = None if options.get("kb") is None else open_kb(options["kb"])
    options = options | {"kb": kb}
    corpora = [
        _corpus(name, gold, baseline, dict(zip(systems, revised, strict=True)), methods, options)
        for name, (gold, baseline, *revised) in zip(
            _short_names([group[1] for group in groups]), groups, strict=True
        )
    ]
    labels, offsets = options.get("labels"), offsets_of(options)
    return compare(*corpora, kb=kb, labels=labels, offsets=offsets, **settings)


def _corpus(
    name: str, gold: str, path: str, files: dict[str, str], methods: list[str], options: Options
) -> Corpus:
    offsets = offsets_of(options)
    # A pipe can be read only once.
    given: Records = path if Path(path).is_file() else list(entries(path, path, offsets))
    revised = is_revised(entries(given, path, offsets))
    systems: dict[str, Records] = dict(files)
    if files and not methods and asks_for_revision(options):
        raise InputError("the revision flags need a method to apply to; add --method")
    if not (files or methods):
        if revised and not asks_for_revision(options):
            systems["revised"] = given
        else:
            methods = [name for name, info in METHODS.items() if info.revises]
    settings = {setting for method in methods for setting in setting_names(method)}
    for method in methods:
        others = settings.difference(setting_names(method))
        others |= {name for name in options if name.startswith("ask") and method != DEFAULT_METHOD}
        own = {option: value for option, value in options.items() if option not in others}
        systems[method] = revise_all(entries(given, path, offsets), own | {"method": method})
    baseline = given
    if not revised and (kinds := {key: options[key] for key in SCORE_KINDS if options.get(key)}):
        # The best candidate depends on the kind of score.
        baseline = revise_all(entries(given, path, offsets), kinds | {"method": "tools"})
    return Corpus(gold, baseline, systems, name)


def _short_names(paths: Sequence[str], reserved: Sequence[str] = ()) -> list[str]:
    """Names that tell the files apart."""
    stems = [plain_name(display_name(path)).stem for path in paths]
    folders = [Path(path).absolute().parent.name for path in paths]
    if len(set(folders)) > 1:
        stems = [f"{folder}/{stem}" for folder, stem in zip(folders, stems, strict=True)]
    for names in (stems, list(paths)):
        if len({*names}.difference(reserved, [POOLED])) == len(paths):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]
