"""`typelink fit`."""

from argparse import ArgumentParser, Namespace

from typelink.cli.help import rare
from typelink.cli.options import add_corrections_flag, add_kb_flag
from typelink.model.settings import SCALES


def configure(parser: ArgumentParser) -> None:
    files = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
    for flag, text in {
        "--gold": "records with the right `type` and `link`",
        "--candidates": "your tools' output; without --gold, the model learns from it alone",
    }.items():
        parser.add_argument(flag, help=text, **files)  # type: ignore[arg-type]
    add_kb_flag(parser)
    add_corrections_flag(parser)
    parser.add_argument(
        "--min-class-count",
        type=int,
        metavar="N",
        help="keep the classes that N mentions carry (default: 1.1%% of the linked mentions, "
        "from 5 to 200; tuned when both --gold and --candidates are given)",
    )
    for tool in ("link", "type"):
        parser.add_argument(
            f"--{tool}-scores",
            choices=SCALES,
            metavar="KIND",
            help=f"what the {tool} scores are: {', '.join(SCALES)} (default: learned with --gold, "
            "else taken as they are)",
        )
    parser.add_argument("-o", "--output", metavar="MODEL", help="default: standard output")
    rare(parser, "--min-class-count", "--type-scores")


def run(options: Namespace) -> None:
    from typelink.fitting import fit

    model = fit(
        options.kb,
        gold=options.gold,
        candidates=options.candidates,
        corrections=options.corrections,
        min_class_count=options.min_class_count,
        link_scores=options.link_scores,
        type_scores=options.type_scores,
    )
    model.save(options.output)
