"""`typelink program`: one document's PSL4EA program, as Java PSL's runtime reads it."""

from argparse import ArgumentParser, Namespace

from typelink.cli.options import add_kb_flag, add_offsets_flag, add_setting_flags, reviser_arguments


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Run the result with: python -m pslpython.runtime OUT"
    add = parser.add_argument
    add("input", metavar="FILE", help="records, or - for standard input")
    add("--id", type=str, help="the document to write, where the file has several")
    add_kb_flag(parser)
    add("--model", help="a file from `typelink fit` (default: the packaged one)")
    add("--labels", metavar="MAP", help="conll, ontonotes, corenlp or a file")
    add("-o", "--output", metavar="OUT", help="a JSON file (default: standard output)")
    add_offsets_flag(parser)
    settings = [action.dest for action in add_setting_flags(parser, "psl4ea")]
    parser.set_defaults(reviser_flags=["kb", "model", "labels", *settings])


def run(options: Namespace) -> None:
    from typelink.jobs.program import write_program

    arguments = reviser_arguments(options)
    write_program(options.input, options.output, options.id, options.offsets, arguments)
