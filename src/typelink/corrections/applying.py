"""Setting and locking corrected mentions before a method runs, and saying so afterwards."""

from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from typelink.arrays import NONE
from typelink.batch.arrange import Batch
from typelink.corrections.table import Correction, Corrections
from typelink.records import NIL, Entry, Mention, Record, is_nil, scored

IN_RECORD = "the record"
"""The place of an answer that a user wrote into an earlier result, and locked."""


class Applied(NamedTuple):
    """A correction in the input's own spellings, and what the tools had chosen."""

    correction: Correction
    tools_type: str | None
    tools_link: str | None
    offered: bool
    """Whether the linker offered its link."""


def correct(
    batch: Batch, table: Corrections | None, arrange: Callable[[Sequence[Entry]], Batch]
) -> tuple[Batch, dict[int, Applied]]:
    """The batch with each corrected side as one locked candidate; and the changes, by mention."""
    c = batch.candidates
    rows = dict(enumerate(chain.from_iterable(map(table.of, batch.entries)))) if table else {}
    locked = (c.type_locked | c.link_locked).nonzero()[0].tolist()
    if not (places := {*locked, *(at for at, row in rows.items() if row)}):
        return batch, {}
    found = {}
    for at in places:
        mention, best = batch.mentions[at], c.best_link[at]
        row = c.passed_row[at] if best == NONE else c.link_row[best]
        tools = batch.labels[at], batch.entities.links[row] if row else None
        if correction := _within_locks(rows.get(at), mention, *tools):
            found[at] = correction, tools
    if not found:
        return batch, {}
    labels = {label.casefold(): label for label in batch.entities.tables.types}
    applied = {}
    for at, (correction, tools) in found.items():
        link, offered = _spelled_link(batch, at, correction.link, tools[1])
        kind = correction.type and _spelled_type(batch.mentions[at], correction.type, labels)
        applied[at] = Applied(correction._replace(link=link, type=kind), *tools, offered)
    corrected = arrange(_entries(batch, applied))
    corrected.corrected = {at: each.correction.place for at, each in applied.items()}
    return corrected, applied


def mark(mentions: list[Record], applied: dict[int, Applied]) -> None:
    """Compare corrected mentions with the tools' own choices, which the method did not see."""
    for at, (correction, kind, link, offered) in applied.items():
        mention, tools = mentions[at], {"type": kind, "link": link}
        mention["changed"] = [side for side, own in tools.items() if mention[side] != own]
        if correction.link not in (None, NIL) and not offered:
            mention["link_source"] = "correction"
        if "explanation" in mention and mention["changed"]:
            mention["explanation"]["tools"] = tools | {"agreed": [], "clashed": []}


def _within_locks(
    row: Correction | None, mention: Mention, tools_type: str | None, tools_link: str | None
) -> Correction | None:
    """A row, less what the record locks, and with what its user wrote under the lock."""
    if not mention.locked:
        return row
    link, kind, entity_id, place = row or (None, None, None, IN_RECORD)
    if "link" in mention.locked:
        if link:  # the row's type goes with the row's link
            link, kind, entity_id, place = None, None, None, IN_RECORD
        if isinstance(mention.link, str | None):
            written = None if is_nil(mention.link) else mention.link
            link = None if written == tools_link else written or NIL
    if "type" in mention.locked:
        kind = mention.type if mention.type and mention.type != tools_type else None
    return Correction(link, kind, entity_id, place) if link or kind else None


def _spelled_link(
    batch: Batch, at: int, link: str | None, tools_link: str | None
) -> tuple[str | None, bool]:
    """A link as the mention's candidates spell its entity, and whether any of them does."""
    if link is None or link == NIL:
        return link, False
    offered = sorted(scored(batch.mentions[at].links), key=lambda each: each != tools_link)
    rows = batch.entities.rows([link, *offered])
    wanted, *entities = batch.entities.identity[rows].tolist()
    return (offered[entities.index(wanted)], True) if wanted in entities else (link, False)


def _spelled_type(mention: Mention, label: str, built_in: dict[str, str]) -> str:
    """A label in the tagger's letter case."""
    offered = scored(mention.types)
    spellings = built_in if offered and offered.keys() <= {*built_in.values()} else {}
    return (spellings | {each.casefold(): each for each in offered}).get(label.casefold(), label)


def _entries(batch: Batch, applied: dict[int, Applied]) -> list[Entry]:
    views = list(batch.mentions)
    sources = [each for entry in batch.entries for each in entry.record["mentions"] or ()]
    for at, ((link, kind, entity_id, _), *_) in applied.items():
        view = views[at]
        locked = [*(view.locked or ())]
        locked += ["link"] if link else []
        locked += ["type"] if kind else []
        views[at] = replace(view, links=link or view.links, types=kind or view.types, locked=locked)
        if entity_id:
            sources[at] = sources[at] | {"entity_id": entity_id}
    rest_of_views, rest_of_sources = iter(views), iter(sources)
    return [
        entry._replace(
            record=entry.record | {"mentions": list(islice(rest_of_sources, len(entry.mentions)))},
            mentions=list(islice(rest_of_views, len(entry.mentions))),
        )
        for entry in batch.entries
    ]
