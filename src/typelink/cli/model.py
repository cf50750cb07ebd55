"""`typelink model show`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from typelink.cli.options import add_kb_flag
from typelink.io.terminal import printable
from typelink.kb import open_kb
from typelink.labels.classes import Classes
from typelink.model.counts import Tables
from typelink.model.file import PACKAGED, Model, packaged

SHOWN_SOURCES = 5


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    show = actions.add_parser("show", help="the classes that each label implies (ImpCl)")
    show.add_argument(
        "model",
        nargs="?",
        default="dbpedia",
        help=f"a model file, or a packaged model: {', '.join(PACKAGED)} (default: dbpedia)",
    )
    show.add_argument("--top", type=int, default=10, metavar="N", help="classes a label (10)")
    add_kb_flag(show, "for the names of classes")


def run(options: Namespace) -> None:
    is_packaged = options.model in PACKAGED and not Path(options.model).is_file()
    model = packaged(options.model) if is_packaged else Model.load(options.model)
    tables = Tables(model.counts)
    classes = Classes(None if options.kb is None else open_kb(options.kb))
    names = classes.names(tables.classes) | model.class_names
    _print(
        f"{len(tables.classes)} classes ({model.vocabulary}), each carried by "
        f"{model.counts.min_class_count} mentions or more. Fitted on:"
    )
    for role in dict.fromkeys(source.role for source in model.fitted_on):
        sources = [source for source in model.fitted_on if source.role == role]
        files = ", ".join(source.name for source in sources[:SHOWN_SOURCES])
        files += f" and {len(sources) - SHOWN_SOURCES} more" * (len(sources) > SHOWN_SOURCES)
        mentions = sum(source.mentions for source in sources)
        _print(f"  {files} ({role}{f', {mentions:,} mentions' if mentions else ''})")
    for tool, scale in (("Type", model.type_scale), ("Link", model.link_scale)):
        if scale.kind:
            _print(
                f"{tool} scores: {scale.kind}, with a sharpness of {scale.sharpness:.3g} and a "
                f"rank decay of {scale.rank_decay:.3g}"
            )
    if model.held_out:
        gains = ", ".join(f"{method} {gain:+.3f}" for method, gain in model.held_out.items())
        _print(f"Held-out gain: {gains}")
    for (layer, label), implied, counts in zip(
        tables.labels, tables.implied(), tables.counts, strict=True
    ):
        name = label if layer == "type" else f"{label} ({layer})"
        print()
        _print(f"{name}: {counts.sum():,.0f} mentions of known entities")
        for column in (-implied).argsort(kind="stable")[: max(options.top, 0)]:
            if implied[column] > 0:
                key = tables.classes[column]
                shown = f"{names[key]} ({key})" if key in names else key
                _print(f"  {implied[column]:.3f}  {shown}")


def _print(line: str) -> None:
    print(printable(line))
