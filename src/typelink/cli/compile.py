"""`typelink compile`."""

import logging
from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Compiled code is kept beside the package, or in NUMBA_CACHE_DIR if that is set."
    )


def run(options: Namespace) -> None:
    from typelink.reviser import compile_methods

    logging.getLogger(__name__).info("The compiled code is in %s.", compile_methods())
