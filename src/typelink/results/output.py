"""A method's decision, written back into copies of the user's records."""

import numpy as np

from typelink.batch.arrange import NONE, Batch
from typelink.errors import InputError
from typelink.labels import LabelMap, Labels
from typelink.methods.base import Decision
from typelink.records import NIL, Record, best, scored

CORE_FIELDS = ("type", "link", "link_status", "confidence", "changed")
EXTRA_FIELDS = ("pairs", "explanation", "flags")

_CHOICE_FIELD = {"mentions": "role", "frames": "roles", "relations": "label"}


class Speller:
    """Gives a model's type the label that a mention's tagger would use."""

    def __init__(self, batch: Batch, labels: Labels) -> None:
        self._batch, self._labels = batch, labels
        self._schemes: dict[int, LabelMap] = {}

    def offered(self, at: int) -> dict[int, str]:
        """The tagger's best label for each type that it offered."""
        types = scored(self._batch.mentions[at].types)
        ranked = sorted(types, key=types.__getitem__, reverse=True)
        return {self._labels[label]: label for label in reversed(ranked)}

    def every(self, at: int) -> list[str]:
        """A label for each type, whatever the entity."""
        offered, count = self.offered(at), len(self._labels.types)
        return [offered.get(t) or self._labels.spell(t, self._scheme(at), ()) for t in range(count)]

    def changed(self, at: int, kind: int, link: int) -> str:
        """The label for a type that replaces the tagger's own."""
        batch = self._batch
        if self._labels.are_plain(batch.mentions[at].types):
            return self._labels.types[kind]
        scheme = self._scheme(at)
        classes: frozenset[str] = frozenset()
        if scheme.by_class and link != NONE:
            name = batch.entities.links[batch.candidates.link_row[link]]
            classes = batch.entities.classes_of(name, batch.inline.get(at, {}).get(name))
        return self._labels.spell(kind, scheme, classes, self.offered(at).get(kind))

    def _scheme(self, at: int) -> LabelMap:
        number = int(self._batch.document_start.searchsorted(at, side="right")) - 1
        if (scheme := self._schemes.get(number)) is None:
            seen = frozenset().union(
                *(scored(m.types) for m in self._batch.entries[number].mentions)
            )
            scheme = self._schemes[number] = self._labels.scheme(seen)
        return scheme


def revised_mentions(
    batch: Batch, decision: Decision, spell: Speller, overwrite: bool
) -> list[Record]:
    """Every mention of the batch with its choice."""
    c = batch.candidates
    sources = [each for entry in batch.entries for each in entry.record["mentions"] or ()]
    if overwrite:
        sources = [{k: v for k, v in each.items() if k not in EXTRA_FIELDS} for each in sources]
    names, links = batch.entities.links, decision.link.tolist()
    rows = np.append(c.link_row, 0)[decision.link].tolist()  # NONE gives NIL's row
    mentions: list[Record] = [
        dict(
            source,
            type=label,
            link=names[row] if row else None,
            link_status="linked" if row else "nil" if view.links else "no-candidates",
            confidence=confidence,
            changed=[],
        )
        for source, view, label, row, confidence in zip(
            sources, batch.mentions, batch.labels, rows, decision.confidence.tolist(), strict=True
        )
    ]
    added = sum(map(len, mentions)) - sum(map(len, sources))
    if added != len(CORE_FIELDS) * len(sources) and not overwrite:
        at = next(at for at, each in enumerate(sources) if each.keys() & CORE_FIELDS)
        raise taken_error(batch.place(at), next(key for key in CORE_FIELDS if key in sources[at]))
    for at in (decision.type != c.best_type).nonzero()[0].tolist():
        mentions[at]["type"] = spell.changed(at, int(decision.type[at]), links[at])
        mentions[at]["changed"].append("type")
    for at in (decision.link != c.best_link).nonzero()[0].tolist():
        mentions[at]["changed"].append("link")
    for at in c.passed.nonzero()[0].tolist():
        if (link := best(batch.mentions[at].links)) not in (None, NIL, ""):
            mentions[at] |= {"link": link, "link_status": "linked"}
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
            raise taken_error(f"{entry.place}: {factor.field}[{factor.position}]", field)
        target[field] = labels if factor.field == "frames" else labels[0]
    return records


def taken_error(place: str, field: str) -> InputError:
    """The refusal to replace one of the user's own fields."""
    return InputError(
        f"{place} already has a {field!r}, which revising would replace; pass --overwrite to "
        "allow that, or give the tools' answers as 'types' and 'links'"
    )
