"""Building a knowledge base: read the sources, join them out of core, and write one file."""

import logging
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from typelink.errors import InputError
from typelink.io.files import StrPath, display_name, replacing
from typelink.io.guard import protect_inputs
from typelink.kb import container
from typelink.kb.facts import Facts
from typelink.kb.store import StoredKB
from typelink.kb.taxonomy import LANDMARKS

Paths = StrPath | Sequence[StrPath]

_LONG_BUILD = 1_000_000
_SAMPLE = 1000


def build_kb(
    output: StrPath,
    *,
    types: Paths,
    taxonomy: Paths = (),
    redirects: Paths = (),
    same_as: Paths = (),
    names: Paths = (),
    labels: Paths = (),
    languages: Sequence[str] = (),
    progress: bool = False,
) -> StoredKB:
    """Build a knowledge base from tables or dumps, and open it.

    `languages` are the Wikipedias, beside the English, whose titles are taken from dumps.
    `output` is written whole or not at all. With `progress`, a terminal shows bars.
    """
    from typelink.kb.index import index
    from typelink.kb.readers import read_sources
    from typelink.kb.workspace import workspace

    given = {"types": types, "taxonomy": taxonomy, "redirects": redirects}
    given |= {"same_as": same_as, "names": names, "labels": labels}
    sources: dict[str, list[StrPath]] = {
        role: [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        for role, paths in given.items()
    }
    protect_inputs(chain(*sources.values()), [output])
    with (
        replacing(output) as partial,
        TemporaryDirectory(".partial", ".typelink-", partial.parent) as scratch,
    ):
        with Facts(Path(scratch), languages) as facts:
            read_sources(sources, facts, Path(scratch), progress)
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
        container.write(partial, contents, work.arrays)
        del work  # it maps files in the scratch folder
        if not len(classes.edges):
            _check_flat(StoredKB(partial), sources["taxonomy"])
    return StoredKB(output)


def _check_flat(kb: StoredKB, taxonomy: list[StrPath]) -> None:
    """With no taxonomy, narrow classes such as Cricketer never reach those that models know."""
    if kb.vocabulary not in LANDMARKS:
        return
    common = LANDMARKS[kb.vocabulary]
    share = kb.find(kb.sample(_SAMPLE), common).member.any(axis=1).mean()
    if share >= 0.5:
        return
    cause = f"only {share:.0%} of the entities have a common class, such as {common[0]}"
    if taxonomy:
        raise InputError(
            f"{', '.join(map(display_name, taxonomy))}: no class has a parent here, so {cause}; "
            "fetch the ontology again, or leave out --taxonomy"
        )
    logging.getLogger(__name__).warning(
        "There is no taxonomy, so %s, and the packaged model will gain little. "
        "Give the ontology with --taxonomy.",
        cause,
    )
