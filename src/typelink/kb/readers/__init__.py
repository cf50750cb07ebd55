"""Reading the files that a knowledge base is built from, whatever their format."""

import codecs
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from typelink.errors import InputError
from typelink.io.files import StrPath, display_name, open_bytes, plain_name
from typelink.kb.facts import Facts
from typelink.kb.readers import delimited, obo, obographs, rdf, wikidata, yago3
from typelink.kb.readers.streams import Stream, streams

_TAKEN_FROM_DUMPS = {
    "types": {"types", "taxonomy", "redirects", "same_as", "labels", "descriptions"},
    "taxonomy": {"taxonomy", "labels"},
    "redirects": {"redirects", "same_as"},
    "same_as": {"same_as"},
    "names": {"names", "redirects", "labels", "descriptions"},
    "labels": {"labels"},
    "descriptions": {"descriptions"},
}
_NAMING = ("names", "labels", "descriptions")
_JSON = re.compile(rb'\s*(\[\s*$|\[?\s*\{\s*")').match
_FOREIGN = re.compile(rb"\s*<(!doctype html|html)|version https://git-lfs", re.IGNORECASE).match


def read_sources(
    sources: Mapping[str, Sequence[StrPath]],
    columns: Mapping[tuple[str, StrPath], list[str]],
    facts: Facts,
    scratch: Path,
    progress: bool,
) -> None:
    """Read each role's files. A dump that has several roles is read once."""
    roles: dict[StrPath, list[str]] = {}
    for role, paths in sources.items():
        for path in dict.fromkeys(paths):
            roles.setdefault(path, []).append(role)
    for path in roles:  # a slip of the pen should not surface hours into the build
        if path != "-" and (Path(path).is_dir() or not Path(path).exists()):
            with open_bytes(path):
                pass
    barren = set()
    for path, waiting in roles.items():
        before, empty = facts.count, True
        while waiting:
            done, chosen = 1, columns.get((waiting[0], path), [])
            with closing(streams(path, scratch, progress)) as members:
                for stream in members:
                    if stream.head:
                        empty, done = False, max(done, _read(stream, waiting, chosen, facts))
            waiting = waiting[done:]
        facts.flush()
        if facts.count == before and not empty:
            barren.add(path)
        for role, paths in sources.items():
            if paths and barren.issuperset(paths):
                raise InputError(
                    f"{', '.join(map(display_name, paths))}: nothing here serves as "
                    f"--{role.replace('_', '-')}; check that each file follows the right option"
                    + (", and name its language with --languages" if role in _NAMING else "")
                )
        if facts.count == before:
            logging.getLogger(__name__).warning("%s adds nothing.", display_name(path))
    facts.finish()


def _read(stream: Stream, roles: list[str], columns: list[str], facts: Facts) -> int:
    """Read a file for as many of its roles as one pass can serve, and say how many."""
    if stream.head.startswith(codecs.BOM_UTF8):
        stream.data.read(len(codecs.BOM_UTF8))
    head, suffix = stream.head, plain_name(stream.name).suffix.lower()
    if _FOREIGN(head):
        raise InputError(f"{stream.name} is a web page or a pointer, not the data; fetch it again")
    if rdf.is_other_owl(head):
        raise stream.error(None, "this OWL syntax is not RDF; save it as RDF/XML, Turtle or OBO")
    wanted = set().union(*(_TAKEN_FROM_DUMPS[role] for role in roles))
    if yago3.is_table(head):
        yago3.read(stream, wanted, facts)
    elif syntax := rdf.syntax_of(head, suffix):
        rdf.read(stream, syntax, wanted, facts)
    elif suffix == ".obo" or obo.is_obo(head):
        obo.read(stream, wanted, facts)
    elif obographs.is_obographs(head):
        obographs.read(stream, wanted, facts)
    elif _JSON(head):
        wikidata.read(stream, wanted, facts)
    else:
        with facts.user_table(roles[0]):
            delimited.read(stream, roles[0], columns, facts)
        return 1
    return len(roles)
