"""Reading the files that a knowledge base is built from."""

from collections.abc import Mapping, Sequence

from typelink.files import StrPath, open_text
from typelink.kb.facts import Facts
from typelink.kb.identifiers import entity_key


def read_sources(sources: Mapping[str, Sequence[StrPath]], facts: Facts, progress: bool) -> None:
    """Read each role's files."""
    for role, paths in sources.items():
        for path in paths:
            with open_text(path) as lines:
                for line in lines:
                    first, *rest = line.rstrip("\n").split("\t")
                    if role == "types":
                        facts.add_types(entity_key(first), rest)
                    elif role == "taxonomy":
                        facts.add_parents(first, rest)
                    elif role == "names":
                        facts.add_name(first, entity_key(rest[0]), float(rest[1]))
                    else:
                        facts.add_link(role, entity_key(first), entity_key(rest[0]))
