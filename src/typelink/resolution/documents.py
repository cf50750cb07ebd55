"""Work within a document: correcting its answers, and grouping mentions that have no id."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec import UNSET
from msgspec.structs import replace

from typelink.records import NIL, Entry, Mention, Record, best, is_nil, own_nil_id

if TYPE_CHECKING:
    from typelink.corrections import Correction
    from typelink.reviser import RecordReviser

_REASONS = ("entity_id", "nil_id", "link_source", "explanation", "pairs", "flags")
"""The fields that a new link outdates."""


def type_of(mention: Mention) -> str | None:
    """The revised or gold type, else the tagger's best."""
    return (best(mention.types) if mention.type is UNSET else mention.type) or None


def link_of(mention: Mention) -> str | None:
    """The revised or gold link, else the linker's best; None for NIL."""
    link = best(mention.links) if mention.link is UNSET else mention.link
    return None if is_nil(link) else link


def _given_id(mention: Record) -> object:
    """Its `entity_id`, or None for the ways in which tables and tools leave that out."""
    given = mention.get("entity_id")
    return None if given in ("", NIL) or given != given else given


def with_entity_ids(entries: Sequence[Entry]) -> list[Entry]:
    """The documents with an `entity_id` on every mention, as `revise` would give it."""
    done = list(entries)
    lacking = [
        number
        for number, entry in enumerate(entries)
        if None in map(_given_id, entry.record["mentions"] or ())
    ]
    found = _identify([entries[number] for number in lacking], by_names_alone=False)
    for number, ids in zip(lacking, found, strict=True):
        record = entries[number].record
        mentions = [
            m | {"entity_id": each} for m, each in zip(record["mentions"], ids, strict=True)
        ]
        done[number] = entries[number]._replace(record=record | {"mentions": mentions})
    return done


def corrected(entry: Entry, rows: "list[Correction | None]") -> Entry:
    """A document with each mention's row applied, also to its entity's other mentions."""
    if not any(rows):
        return entry
    views, fields = list(entry.mentions), list(entry.record["mentions"])
    (by_name,) = _identify([entry], by_names_alone=True)
    entities = defaultdict(list)
    for at, view in enumerate(views):  # a shared link is not enough, since it may be the mistake
        link = link_of(view)
        entities[link, (not link and _given_id(fields[at])) or by_name[at]].append(at)
    for members in entities.values():
        answers = {row[:3]: row for at in members if (row := rows[at])}
        shared = answers.popitem()[1] if len(answers) == 1 else None
        for at in members:
            if row := rows[at] or shared:
                views[at], fields[at] = _set(views[at], fields[at], row)
    return entry._replace(record=entry.record | {"mentions": fields}, mentions=views)


def _set(view: Mention, fields: Record, row: "Correction") -> tuple[Mention, Record]:
    """A revised mention gets the answer as its choice, and any other as a locked candidate."""
    locked, link = view.locked or [], None if row.link == NIL else row.link
    answers: Record = {}
    if row.link and "link" in locked:  # the row's type and id go with its link
        return view, fields
    if row.type and "type" not in locked and row.type != type_of(view):
        answers["type"] = row.type
    if row.link and link != link_of(view):
        answers["link"] = link
        fields = {name: value for name, value in fields.items() if name not in _REASONS}
    if entity := row.entity_id or link:
        fields = fields | {"entity_id": entity}
    if answers and view.link is UNSET and view.type is UNSET:
        answers = {f"{side}s": each or NIL for side, each in answers.items()} | {
            "locked": [*locked, *answers]
        }
    elif answers:
        fields = fields | {"changed": _changed(view, fields, answers)}
        if "link" in answers:
            fields |= {"link_status": "linked" if link else "nil", "confidence": 1.0}
            fields |= {"link_source": "correction"} if link else {}
    return replace(view, **answers), fields | answers


def _changed(view: Mention, fields: Record, answers: Record) -> list[str]:
    tools = replace(view, type=UNSET, link=UNSET)
    return [
        side
        for side, own in (("type", type_of(tools)), ("link", link_of(tools)))
        if (answers[side] != own if side in answers else side in (fields.get("changed") or ()))
    ]


def _identify(entries: Sequence[Entry], by_names_alone: bool) -> list[list[str]]:
    """The ids that `revise` gives to mentions whose only candidates are their choices."""
    bare = []
    for entry in entries:
        views, given = [], []
        for each, fields in zip(entry.mentions, entry.record["mentions"], strict=True):
            link = None if by_names_alone else link_of(each)
            views.append(Mention(each.start, each.end, each.text, type_of(each), link))
            own = _given_id(fields)
            own = own_nil_id(fields) if own is None and not link else own
            given.append({} if by_names_alone else {"entity_id": own})
        # Another id keeps these local ids apart from any that the document has already.
        other = f"{entry.document.id}, again"
        document = replace(entry.document, id=other, mentions=views, relations=None, frames=None)
        bare.append(Entry({"mentions": given}, document, views, entry.place))
    records = _baseline().revise_entries(bare) if bare else []
    return [[each["entity_id"] for each in record["mentions"]] for record in records]


@cache
def _baseline() -> "RecordReviser":
    from typelink.reviser import RecordReviser  # revised records need not load Numba

    return RecordReviser(method="tools")
