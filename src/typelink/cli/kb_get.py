"""`typelink kb get` and `typelink kb list`: knowledge bases by name."""

import argparse
import logging
from typing import Any

from typelink.cli.contact import add_contact_flag
from typelink.errors import InputError
from typelink.io.files import open_output
from typelink.io.terminal import printable
from typelink.kb import StoredKB
from typelink.kb.describe import contents
from typelink.kb.download.catalogue import HOME, data_folder, releases, stored_path

ACTIONS = ("get", "list")


def configure(actions: Any) -> None:
    """Add the two actions to those of `typelink kb`."""
    get = actions.add_parser(
        "get",
        help="download and build a knowledge base, for --kb NAME",
        description="Download a knowledge base's official files, build it, and store it in "
        f"${HOME}, or else in your data folder. Run it again to continue after a failure.",
    )
    add = get.add_argument
    add("name", type=str.lower, metavar="NAME", help=", ".join(releases()))
    add(
        "--mirror",
        metavar="URL_OR_FOLDER",
        help="take the files from here, where they keep their official paths or just their names",
    )
    add("--qids", action="store_true", help="also learn Wikidata's QIDs, from a much larger file")
    words: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "type": str.lower}
    add(
        "--languages",
        metavar="CODE",
        help="also learn these languages' titles and class labels, such as de fr; implies --qids",
        **words,
    )
    optional = (key for each in releases().values() for key, f in each.files.items() if f.without)
    add("--skip", metavar="FILE", help=f"leave out any of: {', '.join(optional)}", **words)
    add("--timeout", type=float, default=60, metavar="SECONDS", help="(default: %(default)s)")
    add("--retries", type=int, default=4, metavar="N", help="(default: %(default)s)")
    add_contact_flag(get)
    actions.add_parser("list", help="show the knowledge bases that --kb knows by name")


def run(options: argparse.Namespace) -> None:
    if options.action == "list":
        names = dict.fromkeys([*releases(), *sorted(p.stem for p in data_folder().glob("*.kb"))])
        with open_output(None) as output:
            output.write("".join(printable(_row(name), "\t") + "\n" for name in names).encode())
        return
    from typelink.kb.download.get import get_kb

    flags = ("mirror", "qids", "languages", "skip", "timeout", "retries")
    kb = get_kb(options.name, progress=True, **{flag: getattr(options, flag) for flag in flags})
    logging.getLogger(__name__).info(
        "Stored %s: %s. Use it with --kb %s.", kb.path, contents(kb), options.name
    )


def _row(name: str) -> str:
    if not (path := stored_path(name)).exists():
        return f"{name}\tnot downloaded; run `typelink kb get {name}`"
    try:
        return f"{name}\t{contents(StoredKB(path))}\t{path}"
    except InputError as error:
        return f"{name}\t{error}"
