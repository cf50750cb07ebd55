"""From records to records whose unlinked entities have ids that hold across documents."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from typelink.corrections import open_corrections
from typelink.corrections.table import CorrectionFiles
from typelink.errors import InputError
from typelink.io.dataframes import documents
from typelink.io.files import StrPath
from typelink.io.offsets import CODE_POINTS, checker
from typelink.kb import open_kb
from typelink.records import LOCAL_ID, Entry, Record, batches, check_all
from typelink.resolution.documents import corrected, with_entity_ids
from typelink.resolution.profiles import Profiled, Profiler
from typelink.resolution.resolver import Resolver

if TYPE_CHECKING:
    from typelink.kb import Sources


def resolve(
    records: Any,
    *,
    kb: "Sources | None" = None,
    registry: StrPath | None = None,
    corrections: CorrectionFiles | None = None,
    offsets: str = CODE_POINTS,
) -> list[Record]:
    """Copies of revised documents, in which an unlinked entity has one `entity_id` throughout.

    Args:
        records: documents, or a table with one in each row.
        kb: says which names several entities share. Those merge less readily.
        registry: a file that keeps the entities between calls. It is made if it is missing.
        corrections: a table of names with their right links, types or ids.
        offsets: what `start` and `end` count: `code-points` or `utf-16`.
    """
    if isinstance(records, str | bytes | PathLike | Mapping):
        raise InputError(
            f"expected a list of documents, not {records!r:.80}; put one document in a list, "
            "and read a file with typelink.formats.read"
        )
    prepare, resolver, done = Preparer(kb, corrections), Resolver(registry), []
    try:
        for entries in batches(check_all(documents(records), checker(offsets))):
            for entry, found in prepare(entries):
                done.append(with_ids(entry, found, resolver.assign(found.digest, found.profiles)))
        resolver.close(keep=True)
    finally:
        resolver.close(keep=False)
    return done


class Preparer:
    """The part of resolving in which each document stands alone, so that workers can do it."""

    def __init__(self, kb: "Sources | None", corrections: CorrectionFiles | None) -> None:
        self._profile = Profiler(None if kb is None else open_kb(kb))
        self._table = None if corrections is None else open_corrections(corrections)

    def __call__(self, entries: Sequence[Entry]) -> Iterable[tuple[Entry, Profiled]]:
        """Each document, corrected and with every `entity_id`, and its unlinked entities."""
        if self._table is not None:
            entries = [corrected(entry, self._table.of(entry)) for entry in entries]
        entries = with_entity_ids(entries)
        return zip(entries, self._profile(entries), strict=True)


def with_ids(entry: Entry, found: Profiled, ids: Iterable[str]) -> Record:
    """A copy of a record, with these ids in place of its entities' local ones."""
    mentions = list(entry.record["mentions"] or ())
    for profile, members, id in zip(found.profiles, found.members, ids, strict=True):
        if profile.given.startswith(LOCAL_ID):
            for at in members:
                mentions[at] = {**mentions[at], "entity_id": id}
    return {**entry.record, "mentions": mentions or entry.record["mentions"]}
