"""`typelink serve`: revision and annotation over HTTP."""

import argparse
import json
import math
import os

from typelink.cli.annotate import add_tool_flags, tool_arguments
from typelink.cli.help import rare
from typelink.cli.options import add_reviser_flags, positive, reviser_arguments
from typelink.errors import InputError, import_extra
from typelink.integrations.service.settings import Settings
from typelink.io.files import read_text

TOKEN_VARIABLE = "TYPELINK_SERVE_TOKEN"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", type=str, default=Settings.host, help="to listen on (default: %(default)s)")
    add("--port", type=_port, default=Settings.port, help="0 for any (default: %(default)s)")
    add(
        "--token-file",
        metavar="FILE",
        help=f"require the token in this file (default: the one in {TOKEN_VARIABLE}, if set)",
    )
    add(
        "--allow-origin",
        action="append",
        type=str,
        default=[],
        metavar="ORIGIN",
        help="let web pages from here, such as https://example.org, read the answers",
    )
    add("--schema", action="store_true", help="print the record's JSON Schema, and stop")
    add("--openapi", action="store_true", help="print the OpenAPI description, and stop")

    add = parser.add_argument_group("limits").add_argument
    add(
        "--workers",
        type=positive,
        metavar="N",
        help="processes (default: one for each core, or one with a neural tool or a server)",
    )
    add(
        "--max-request-size",
        type=_amount,
        default=Settings.max_request_bytes >> 20,
        metavar="MIB",
        help="larger requests get 413 (default: %(default)s)",
    )
    add(
        "--max-waiting",
        type=positive,
        default=Settings.max_waiting,
        metavar="N",
        help="requests that may wait for a worker's threads; more get 503 (default: %(default)s)",
    )
    add(
        "--client-timeout",
        type=_amount,
        default=Settings.client_timeout,
        metavar="SECONDS",
        help="for a client to send a request, or to read a reply (default: %(default)g)",
    )
    rare(parser, "--max-request-size", "--max-waiting", "--client-timeout")
    add_tool_flags(parser)
    add_reviser_flags(parser)


def run(options: argparse.Namespace) -> None:
    token = _token(options.token_file)
    if options.schema or options.openapi:
        from typelink.integrations.service import openapi, schema  # too slow for --help

        shown = schema.record_schema() if options.schema else openapi.describe(token is not None)
        print(json.dumps(shown, indent=2))
        return
    settings = Settings(
        host=options.host,
        port=options.port,
        offsets=options.offsets,
        token=token,
        origins=tuple(origin.rstrip("/") for origin in options.allow_origin),
        max_request_bytes=int(options.max_request_size * (1 << 20)),
        max_waiting=options.max_waiting,
        client_timeout=options.client_timeout,
    )
    server = import_extra("typelink.integrations.service.server", "serve")
    arguments = reviser_arguments(options)
    del arguments["offsets"]  # each request may name its own
    server.serve(arguments, tool_arguments(options), settings, options.workers)


def _token(path: str | None) -> str | None:
    """Never from an argument, which the machine's other users can read."""
    token = os.environ.get(TOKEN_VARIABLE) if path is None else read_text(path, 1 << 12)
    if token is None:
        return None
    if len(token.split()) != 1 or not token.isascii():
        raise InputError(
            "the token must be one word in ASCII, such as `openssl rand -hex 32` prints",
            path or TOKEN_VARIABLE,
        )
    return token.strip()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to 65535, not {text!r}")
    return int(text)


def _amount(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return float(text)
