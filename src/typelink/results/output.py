"""A method's decision, written back into copies of the user's records."""

import numpy as np

from typelink.arrays import NONE
from typelink.batch.arrange import Batch
from typelink.errors import InputError
from typelink.methods.base import DIGITS, Decision
from typelink.methods.identity import entities_of
from typelink.records import Record
from typelink.results.entity_ids import entity_ids

CORE_FIELDS = ("type", "link", "link_status", "confidence", "changed")
EXTRA_FIELDS = ("pairs", "explanation", "flags", "link_source")

_CHOICE_FIELD = {"mentions": "role", "frames": "roles", "relations": "label"}


def revised_mentions(
    batch: Batch, decision: Decision, new_labels: dict[int, str], overwrite: bool
) -> list[Record]:
    """Every mention of the batch with its choice, given the labels that replace the tagger's."""
    c = batch.candidates
    sources = [each for entry in batch.entries for each in entry.record["mentions"] or ()]
    if overwrite:
        sources = [{k: v for k, v in each.items() if k not in EXTRA_FIELDS} for each in sources]
    names = batch.entities.links
    rows = np.where(c.passed, c.passed_row, np.append(c.link_row, 0)[decision.link])  # NONE is NIL
    mentions: list[Record] = [
        dict(
            source,
            type=label,
            link=(link := names[row] if row else None),
            link_status="linked" if row else "nil" if view.links else "no-candidates",
            confidence=confidence,
            changed=[],
            entity_id=link,
        )
        for source, view, label, row, confidence in zip(
            sources,
            batch.mentions,
            batch.labels,
            rows.tolist(),
            decision.confidence.round(DIGITS).tolist(),
            strict=True,
        )
    ]
    special = rows == 0
    added = sum(map(len, mentions)) - sum(map(len, sources))
    if added != (len(CORE_FIELDS) + 1) * len(sources):
        for at, source in enumerate(sources):
            if not overwrite and (field := next(filter(source.__contains__, CORE_FIELDS), None)):
                raise batch.fault(at, taken(field))
            special[at] |= "entity_id" in source
    for at, label in new_labels.items():
        mentions[at]["type"] = label
        mentions[at]["changed"].append("type")
    for at in (decision.link != c.best_link).nonzero()[0].tolist():
        mentions[at]["changed"].append("link")
        if (k := decision.link[at]) != NONE and not c.link_own[k]:
            if "link_source" in mentions[at]:
                raise batch.fault(at, taken("link_source"))
            lent = batch.lenders is not None and batch.lenders[k] != NONE
            mentions[at]["link_source"] = "document" if lent else "coreference"
    found = decision.entity
    entity = (entities_of(batch, decision.type, decision.link) if found is None else found).tolist()
    others = special.nonzero()[0]
    listed = [(sources[at], mentions[at], entity[at]) for at in others.tolist()]
    bounds = others.searchsorted(batch.document_start).tolist()
    for entry, first, last in zip(batch.entries, bounds, bounds[1:], strict=False):
        entity_ids(entry, listed[first:last], overwrite)
    return mentions


def revised_records(
    batch: Batch, decision: Decision, mentions: list[Record], overwrite: bool
) -> list[Record]:
    """The batch's documents around their revised mentions, with the chosen roles and relations."""
    bounds = batch.document_start.tolist()
    records = [
        {**entry.record, "mentions": mentions[first:last]}
        for entry, first, last in zip(batch.entries, bounds, bounds[1:], strict=False)
    ]
    if not batch.factor_sources:
        return records
    scores, runs = decision.labelings.tolist(), batch.factors.labeling_start.tolist()
    for index, (number, factor) in enumerate(batch.factor_sources):
        record, entry = records[number], batch.entries[number]
        if record[factor.field] is entry.record[factor.field]:
            record[factor.field] = [dict(each) for each in record[factor.field]]
        own = scores[runs[index] : runs[index + 1]] if index + 1 < len(runs) else factor.scores
        labels = [label and label[1] for label in factor.labelings[own.index(max(own))]]
        target, field = record[factor.field][factor.position], _CHOICE_FIELD[factor.field]
        if field in target and not overwrite:
            raise InputError(f"{factor.field}[{factor.position}] {taken(field)}", entry.place)
        target[field] = labels if factor.field == "frames" else labels[0]
    return records


def taken(field: str) -> str:
    """The refusal to replace one of the user's own fields."""
    return (
        f"already has a {field!r}, which revising would replace; pass --overwrite to "
        "allow that, or give the tools' answers as 'types' and 'links'"
    )
