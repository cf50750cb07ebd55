"""The flag that tells servers how to reach the user."""

import argparse
import os
from typing import Any

from typelink.cli.help import rare
from typelink.io.web import CONTACT


class _Contact(argparse.Action):
    """Every client reads the variable, in this process and in its workers."""

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        os.environ[CONTACT] = value


def add_contact_flag(parser: argparse.ArgumentParser) -> None:
    """Add `--contact` to a command that can talk to a server."""
    parser.add_argument(
        "--contact",
        action=_Contact,
        default=argparse.SUPPRESS,
        metavar="EMAIL_OR_URL",
        help="sent to servers in the User-Agent header; Wikidata slows down clients without one "
        f"(default: ${CONTACT})",
    )
    rare(parser, "--contact")
