"""The five measures and the three averages, counted as neleval counts them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from typelink.arrays import Flags, Floats, Ints
from typelink.evaluation.align import AlignedCorpus, AlignedRows
from typelink.evaluation.columns import FIRST_NAME, NULL, UNANNOTATED

Average = Literal["micro", "document", "type"]


class Measure(NamedTuple):
    """What must be equal besides the span, and whether NIL is an answer like any other."""

    type: bool
    link: bool
    nil: bool = False


MEASURES = {
    "type": Measure(type=True, link=False),
    "link": Measure(type=False, link=True),
    "type+link": Measure(type=True, link=True),
    "link+nil": Measure(type=False, link=True, nil=True),
    "type+link+nil": Measure(type=True, link=True, nil=True),
}


class Scored(NamedTuple):
    """The document, span and type of some annotations that a measure counts."""

    document: Ints
    span: Ints
    type: Ints


class Hits(NamedTuple):
    """One system under one measure. Repeated annotations appear once."""

    documents: int
    wrong: Scored
    """The predictions that are not in the gold."""
    gold: Scored
    found: Flags
    """For each gold annotation, whether it was predicted."""
    annotated: Scored
    """The gold mentions that the measure applies to, NIL ones too: they define the groups."""


def match(corpus: AlignedCorpus, system: AlignedRows, measure: Measure) -> Hits:
    """Compare the sets of gold and predicted annotations."""
    gold = corpus.gold
    annotated = _annotated(gold, measure)
    skipped = np.zeros(corpus.spans, bool)
    skipped[gold.span] = True
    skipped[gold.span[annotated]] = False
    ours, theirs = _keys(gold, system, measure)
    gold_rows = _distinct(ours, annotated & _answered(gold, measure))
    rows = _distinct(theirs, system.counted & ~skipped[system.span] & _answered(system, measure))
    return Hits(
        corpus.documents,
        _scored(system, rows[~_among(theirs[rows], ours[gold_rows])]),
        _scored(gold, gold_rows),
        _among(ours[gold_rows], theirs[rows]),
        _scored(gold, np.flatnonzero(annotated)),
    )


def agreement(corpus: AlignedCorpus, system: AlignedRows, measure: Measure) -> tuple[Flags, Flags]:
    """For each prediction: whether the gold annotates its span for a measure, and agrees."""
    return _agreement(corpus.gold, _annotated(corpus.gold, measure), system, measure)


def whole_agreement(corpus: AlignedCorpus, system: AlignedRows) -> tuple[Flags, Flags]:
    """For each prediction: whether the gold annotates its span, and whether all that the gold
    says of it agrees. NIL against NIL is right."""
    gold = corpus.gold
    found = np.zeros((2, len(system.span)), bool)
    typed, linked = gold.type.chosen >= FIRST_NAME, gold.link.chosen != UNANNOTATED
    for measure in map(MEASURES.__getitem__, ("type", "link+nil", "type+link+nil")):
        if (rows := (typed == measure.type) & (linked == measure.link)).any():
            found |= _agreement(gold, rows, system, measure)
    return found[0], found[1]


def pool(parts: Sequence[Hits]) -> Hits:
    """Several corpora as one."""
    firsts = np.cumsum([0, *(part.documents for part in parts)])

    def joined(rows: list[Scored]) -> Scored:
        documents = [each.document + first for each, first in zip(rows, firsts, strict=False)]
        spans, types = [each.span for each in rows], [each.type for each in rows]
        return Scored(*map(np.concatenate, (documents, spans, types)))

    return Hits(
        int(firsts[-1]),
        joined([part.wrong for part in parts]),
        joined([part.gold for part in parts]),
        np.concatenate([part.found for part in parts]),
        joined([part.annotated for part in parts]),
    )


def for_average(measure: Measure, average: Average) -> Measure:
    """By type, each annotation belongs to its own type's group, so types must match too."""
    return measure._replace(type=True) if average == "type" else measure


def statistics(matches: Hits, average: Average, *, by_document: bool = False) -> Floats:
    """Numbers that add over documents, and from whose sum `score` gives the average.

    The shape is (documents or 1, groups, 3). A group holds the correct, predicted and gold
    counts of the corpus or of one type. For the average by document, one group holds the
    precision, recall and F1, and a second the number of documents that have them.
    """
    groups = np.unique(matches.annotated.type) if average == "type" else None
    size = matches.documents if by_document or average == "document" else 1
    width = 1 if groups is None else len(groups)

    def tally(rows: Scored, weights: Flags | None = None) -> Floats:
        cells = rows.document * width if size > 1 else np.zeros_like(rows.document)
        if groups is not None:
            inside = np.isin(rows.type, groups)
            cells = cells + np.searchsorted(groups, rows.type) * inside
            weights = inside if weights is None else inside & weights
        return np.bincount(cells, weights, size * width).reshape(size, width).astype(float)

    correct = tally(matches.gold, matches.found)
    counts = np.stack([correct, correct + tally(matches.wrong), tally(matches.gold)], axis=-1)
    if average != "document":
        return counts
    present = (tally(matches.annotated) > 0)[..., None]
    counts = np.concatenate([rates(counts), np.ones_like(counts)], axis=1) * present
    return counts if by_document else counts.sum(axis=0, keepdims=True)


def score(sums: Floats, average: Average) -> Floats:
    """Precision, recall and F1, along the last axis, from summed `statistics`."""
    if average == "document":
        return _ratio(sums[..., 0, :], sums[..., 1, :])
    return np.asarray(rates(sums).mean(axis=-2))


def rates(counts: Floats) -> Floats:
    """Precision, recall and F1 from correct, predicted and gold counts; 0 where undefined."""
    correct, predicted, gold = np.moveaxis(counts, -1, 0)
    return _ratio(correct[..., None], np.stack([predicted, gold, (predicted + gold) / 2], axis=-1))


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.inf))


def _scored(side: AlignedRows, rows: Ints) -> Scored:
    return Scored(side.document[rows], side.span[rows], side.type.chosen[rows])


def _agreement(
    gold: AlignedRows, rows: Flags, system: AlignedRows, measure: Measure
) -> tuple[Flags, Flags]:
    ours, theirs = _keys(gold, system, measure)
    return np.isin(system.span, gold.span[rows]), _among(theirs, np.sort(ours[rows]))


def _annotated(gold: AlignedRows, measure: Measure) -> Flags:
    typed, linked = gold.type.chosen >= FIRST_NAME, gold.link.chosen != UNANNOTATED
    return np.asarray((typed | (not measure.type)) & (linked | (not measure.link)))


def _answered(side: AlignedRows, measure: Measure) -> Flags:
    if measure.link:
        return np.asarray(side.link.chosen >= (NULL if measure.nil else FIRST_NAME))
    return np.asarray(side.type.chosen >= FIRST_NAME)


def _keys(gold: AlignedRows, system: AlignedRows, measure: Measure) -> tuple[Ints, Ints]:
    """One number for all that the measure compares, for each gold and predicted row."""
    ours, theirs = gold.span, system.span
    for used, own, other in (
        (measure.type, gold.type.chosen, system.type.chosen),
        (measure.link, gold.link.chosen, system.link.chosen),
    ):
        if used:
            base = max(own.max(initial=0), other.max(initial=0)) + 1
            ours, theirs = ours * base + own, theirs * base + other
    return ours, theirs


def _distinct(keys: Ints, wanted: Flags) -> Ints:
    """The first of the wanted rows with each key, in the order of the keys."""
    rows = np.flatnonzero(wanted)
    return rows[np.unique(keys[rows], return_index=True)[1]]


def _among(keys: Ints, ordered: Ints) -> Flags:
    return np.asarray(np.append(ordered, -1)[np.searchsorted(ordered, keys)] == keys)
