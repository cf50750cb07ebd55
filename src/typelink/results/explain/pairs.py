"""Each mention's scored pairs, in the user's own labels."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from typelink.arrays import NONE, Floats, Ints
from typelink.batch.candidates import ABSENT
from typelink.methods.base import DIGITS
from typelink.records.fields import ScoredPair
from typelink.results.explain.outcome import Outcome


def scored_pairs(outcome: Outcome, least: float) -> list[list[ScoredPair]]:
    """Best first, with the chosen pair leading a tie. It alone may score under `least`."""
    batch, decision, c = outcome.batch, outcome.decision, outcome.batch.candidates
    count = len(batch.mentions)
    # A row for each link, and then one for each mention's NIL.
    owner = np.append(np.arange(count).repeat(np.diff(c.link_start)), np.arange(count))
    link = np.append(np.arange(len(c.link_row)), np.full(count, NONE))
    scores = np.concatenate(decision.scores)
    labels, column = _labels(outcome, scores, owner, link)
    scores = scores.round(DIGITS)

    chosen = np.zeros(scores.shape, bool)
    chosen_row = np.where(decision.link == NONE, len(c.link_row) + np.arange(count), decision.link)
    chosen[chosen_row, column] = True
    chosen[chosen_row[column == NONE]] = True
    cells = np.flatnonzero((scores != ABSENT) & (chosen | (scores >= least)))
    unit, width = 10**DIGITS, scores.shape[1]
    rank = 4 * unit * owner[:, None] - 2 * np.rint(scores * unit).astype(np.int64) - chosen
    cells = cells[rank.take(cells).argsort(kind="stable")]
    row = cells // width

    names = [*map(batch.entities.links.__getitem__, c.link_row.tolist()), *[None] * count]
    columns = labels.take(cells), np.array(names, object).take(row), scores.take(cells)
    pairs = list(map(ScoredPair, *(each.tolist() for each in columns)))
    bounds = owner[row].searchsorted(np.arange(count + 1)).tolist()
    return [pairs[first:last] for first, last in pairwise(bounds)]


def _labels(
    outcome: Outcome, scores: Floats, owner: Ints, link: Ints
) -> tuple[NDArray[np.object_], Ints]:
    """Each score's label, and each mention's chosen column. Scores with one label are summed."""
    c, spell, untyped = outcome.batch.candidates, outcome.spell, outcome.untyped
    labels, column = _type_labels(outcome), np.where(untyped, 0, outcome.decision.type)
    at = np.flatnonzero(column != NONE)
    labels[at, column[at]] = np.array(outcome.labels, object)[at]
    # A type that the user has no word for keeps the tagger's label.
    for m in np.flatnonzero(~untyped & (column != c.best_type) & (c.best_type != NONE)).tolist():
        if outcome.labels[m] == outcome.batch.labels[m]:
            rows = [*range(c.link_start[m], c.link_start[m + 1]), len(c.link_row) + m]
            _add_up(scores, np.array(rows), [int(column[m]), int(c.best_type[m])])
    labels = labels.take(owner, axis=0)
    summed = np.flatnonzero(untyped[owner])
    _add_up(scores, summed, list(range(scores.shape[1])))
    rivals = summed[(link != outcome.decision.link[owner])[summed] & ~c.type_locked[owner[summed]]]
    labels[rivals, 0] = [
        spell.label(m, NONE, k)
        for m, k in zip(owner[rivals].tolist(), link[rivals].tolist(), strict=True)
    ]
    return labels, column


def _type_labels(outcome: Outcome) -> NDArray[np.object_]:
    """Mentions by types: what the user calls each type."""
    evidence = outcome.batch.evidence
    types, names = evidence.labels.types, evidence.offered.names
    labels = np.tile(np.array(types, object), (len(outcome.labels), 1))
    if evidence.labels.map is None and set(names) <= set(types):
        return labels
    start, known = evidence.start.tolist(), {}
    for m in np.flatnonzero(~outcome.untyped & ~outcome.batch.candidates.passed).tolist():
        if start[m + 1] - start[m] > 1:
            labels[m] = outcome.spell.every(m)
        else:  # a lone label is read alike throughout its document
            if (key := (outcome.document[m], outcome.batch.labels[m])) not in known:
                known[key] = outcome.spell.every(m)
            labels[m] = known[key]
    return labels


def _add_up(scores: Floats, rows: Ints, columns: list[int]) -> None:
    """Sum some columns of some rows into the first of those columns."""
    block = scores[rows[:, None], columns]
    total = np.maximum(block, 0).sum(axis=1).clip(max=1)
    scores[rows[:, None], columns] = ABSENT
    scores[rows, columns[0]] = np.where((block != ABSENT).any(axis=1), total, ABSENT)
