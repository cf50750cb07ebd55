"""The `typelink` command. Each subcommand is a module with `configure` and `run`."""

import argparse
import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence

from typelink import __version__
from typelink.errors import TypelinkError
from typelink.io import guard
from typelink.io.terminal import printable

COMMANDS = {
    "revise": "choose a coherent type and link for each mention",
    "annotate": "run a tagger and a linker on text, and revise their output",
    "resolve": "give each unlinked entity one id, across documents and runs",
    "serve": "answer requests over HTTP, for programs in any language",
    "convert": "read other tools' output and gold corpora, and export records",
    "kb": "build and inspect knowledge bases",
    "fit": "fit a model to your own tools, labels or knowledge base",
    "model": "inspect a model",
    "evaluate": "score predictions against gold data",
    "compare": "compare methods or files with the baseline, with significance",
    "report": "write an HTML page that shows what changed",
    "review": "estimate the gain from your verdicts on a sample of changes",
    "program": "write a document's PSL program for Java PSL",
    "compile": "compile ahead, as for a container image",
}

OUTPUTS = ("output", "rejects", "save_candidates")
"""The arguments that name a file to write. Any other may name an input, unless it has a `type`
or `choices`."""


def script() -> int:
    """`main`, for a process that does nothing else."""
    if not {"annotate", "--tagger"} & {each.partition("=")[0] for each in sys.argv}:
        # Only taggers gain from BLAS threads, and idle ones spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # records hold no cycles, and searching them costs a quarter of a run
    bytes(30 << 20)  # once it has freed a block this large, glibc keeps a batch's for the next
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so `kill` leaves no partial file
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, _hang_up)
    try:
        return main()
    finally:
        gc.freeze()  # spares a last collection over Numba's modules


def _hang_up(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # both the terminal and its shell may send one
    raise KeyboardInterrupt


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="typelink",
        description="Make a named-entity tagger and an entity linker agree, "
        "using the entities' classes.",
    )
    parser.add_argument("--version", action="version", version=f"typelink {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"typelink {name}: {summary}")
        if arguments[:1] == [name]:  # the other commands' imports would slow the start
            module = importlib.import_module(f"typelink.cli.{name}")
            module.configure(command)
    options = parser.parse_args(arguments)

    log = logging.getLogger("typelink")
    handler = logging.StreamHandler()
    handler.setFormatter(_Printable())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    outputs = [None, *(getattr(options, name, None) for name in OUTPUTS)]
    try:
        guard.protect_inputs(_possible_inputs(parser, options), outputs)
        with guard.watching(outputs):
            module.run(options)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TypelinkError, OSError) as error:
        log.error("typelink: error: %s", error)
        return 1
    except MemoryError:
        log.error("typelink: error: out of memory; split the largest input, or use fewer workers")
        return 1
    except KeyboardInterrupt:
        log.error("typelink: interrupted")
        return 130
    finally:
        log.removeHandler(handler)
    return 0


def _possible_inputs(
    parser: argparse.ArgumentParser, options: argparse.Namespace
) -> Iterator[object]:
    for action in parser._actions:
        value = getattr(options, action.dest, None)
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _possible_inputs(command, options)
        elif action.dest not in OUTPUTS and not (action.type or action.choices):
            for each in value if isinstance(value, list) else [value]:
                yield from each if isinstance(each, list) else [each]


class _Printable(logging.Formatter):
    """Messages quote users' text and the names of their files."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record), keep="\n\t")
