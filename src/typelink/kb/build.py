"""Building a knowledge base: read the sources, join them out of core, and write one file."""

import logging
import os
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from typelink.errors import InputError
from typelink.io.files import StrPath, display_name, replacing
from typelink.io.guard import protect_inputs
from typelink.kb import container
from typelink.kb.diagnostics import check
from typelink.kb.facts import Facts
from typelink.kb.store import StoredKB

Paths = StrPath | Sequence[StrPath]

_LONG_BUILD = 1_000_000


def build_kb(
    output: StrPath,
    *,
    types: Paths,
    taxonomy: Paths = (),
    redirects: Paths = (),
    same_as: Paths = (),
    names: Paths = (),
    labels: Paths = (),
    descriptions: Paths = (),
    columns: Mapping[str, Sequence[str | int]] | None = None,
    languages: Sequence[str] = (),
    repair_ontology: bool = False,
    progress: bool = False,
) -> StoredKB:
    """Build a knowledge base from tables or dumps, and open it.

    `columns` says which columns of a table to read, in the order of its role's rows, by heading or
    by number from 1. Its keys are roles, such as "types", or the tables' paths.
    `languages` are the Wikipedias, beside the English, whose titles are taken from dumps.
    `repair_ontology` undoes the slips of DBpedia's later ontologies, as `kb get` does.
    `output` is written whole or not at all. With `progress`, a terminal shows bars.
    """
    from typelink.kb.indexing import index
    from typelink.kb.readers import read_sources
    from typelink.kb.workspace import workspace

    given = {"types": types, "taxonomy": taxonomy, "redirects": redirects}
    given |= {"same_as": same_as, "names": names, "labels": labels, "descriptions": descriptions}
    sources: dict[str, list[StrPath]] = {
        role: [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        for role, paths in given.items()
    }
    protect_inputs(chain(*sources.values()), [output])
    chosen = _chosen_columns(columns or {}, sources)
    with (
        replacing(output) as partial,
        TemporaryDirectory(".partial", ".typelink-", partial.parent) as scratch,
    ):
        with Facts(Path(scratch), languages, repair_ontology) as facts:
            read_sources(sources, chosen, facts, Path(scratch), progress)
        classes, user_tables = facts.classes(), facts.user_tables
        del facts
        if not len(classes.given):
            raise InputError(
                f"{', '.join(map(display_name, sources['types']))}: no entity has a class; "
                "--types takes rows of entity<TAB>class, or a dump of instance types"
            )
        if progress and len(classes.counts) > _LONG_BUILD:
            logging.getLogger(__name__).info("The sources are read; indexing them.")
        with workspace(Path(scratch), output) as work:
            files = {role: [Path(path).name for path in paths] for role, paths in sources.items()}
            contents = index(work, classes, user_tables, files)
        container.write(partial, contents, work.arrays, work.parts)
        check(StoredKB(partial), classes, sources["taxonomy"])
    return StoredKB(output)


def _chosen_columns(
    columns: Mapping[str, Sequence[str | int]], sources: dict[str, list[StrPath]]
) -> dict[tuple[str, StrPath], list[str]]:
    """The columns that the user named, for each role and file. A file's own come first."""
    chosen: dict[tuple[str, StrPath], list[str]] = {}
    for key in sorted(columns, key=lambda key: key.replace("-", "_") not in sources):
        tables = [
            (role, path)
            for role, paths in sources.items()
            for path in paths
            if key.replace("-", "_") == role or Path(key) in (Path(path), Path(Path(path).name))
        ]
        if not tables or isinstance(columns[key], str) or len(columns[key]) < 2:
            raise InputError(
                f"the columns for {key!r} need one of this build's roles or files, and two or "
                "more headings or numbers, as in --columns types=name,type"
            )
        chosen |= {table: list(map(str, columns[key])) for table in tables}
    return chosen
