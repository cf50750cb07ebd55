"""Choosing the decision rule's margins, on documents that the networks were not trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from typelink.arrays import NONE, Floats
from typelink.fitting.contextual.training import Minibatch
from typelink.methods.contextual import choice
from typelink.methods.contextual.network import Beliefs
from typelink.model.parameters import Margins

Predictions = Sequence[tuple[Minibatch, Beliefs]]

NEVER = Margins(
    type=4.0, link=4.0, borrowed=4.0, new_link=4.0, nil_worth=0.0, sole_nil_worth=0.0, clash=0.0
)
"""No answer is worth more than 3, so with these the tools' own always stand."""
GRID = {
    "type": (0.1, 0.2, 0.3, 0.45, 0.6, 0.8),
    "link": (0.05, 0.1, 0.15, 0.2, 0.3, 0.45),
    "borrowed": (0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5, 1.7),
    "new_link": (0.5, 0.6, 0.7, 0.8, 1.0, 1.2),
    "nil_worth": (0.02, 0.04, 0.06, 0.1, 0.15, 0.25),
    "sole_nil_worth": (0.005, 0.01, 0.02, 0.04, 0.06),
}
SLIGHT, HARM = 0.005, 10.0
"""A loss beyond a slight one counts this many times as much as a gain."""


class Gains(NamedTuple):
    """Over the tools' own answers."""

    link_f1: float
    link_recall: float
    type_accuracy: float
    pair_f1: float


def gains(predictions: Predictions, margins: Margins) -> Gains:
    counts = np.zeros((2, 8))
    for (d, right), b in predictions:
        c = d.batch.candidates
        judged = ~(right.nil & right.missing)
        wanted, typed = judged & ~right.nil, ~right.type.all(axis=1)
        chosen = choice.choose(c, d.options, b, margins)[:2]
        for row, (types, links) in zip(counts, [(c.best_type, c.best_link), chosen], strict=True):
            linked = judged & (links != NONE)
            link = linked & np.append(right.link, False)[links]
            kind = typed & (types != NONE) & right.type[np.arange(len(types)), types]
            row += np.sum(
                [link, linked, wanted, kind, typed, link & kind, linked & typed, wanted & typed],
                axis=1,
            )
    right_links, given, gold, right_types, gold_types, right_pairs, pairs, gold_pairs = counts.T

    def gain(above: Floats, below: Floats) -> float:
        return float(np.diff(above / np.maximum(below, 1))[0])

    return Gains(
        link_f1=gain(2 * right_links, given + gold),
        link_recall=gain(right_links, gold),
        type_accuracy=gain(right_types, gold_types),
        pair_f1=gain(2 * right_pairs, pairs + gold_pairs),
    )


def fit(tracks: Sequence[Predictions], start: Margins, worthwhile: float = 0.0) -> Margins:
    """One margin after the other, the value with the best gains and no losses on each track. A
    margin leaves its starting value only for a gain that is worthwhile."""
    sizes = [sum(len(b.none) for _, b in track) for track in tracks]

    def worth(margins: Margins) -> float:
        found = np.array([gains(track, margins) for track in tracks])
        link_f1, _, type_accuracy, _ = found.T
        each = link_f1 + type_accuracy + HARM * np.minimum(found + SLIGHT, 0).sum(axis=1)
        return float(np.average(each, weights=np.sqrt(sizes)))

    best, top = start, worth(start)
    for name, values in GRID.items():
        tried = {each: worth(each) for each in (replace(best, **{name: v}) for v in values)}
        if max(tried.values()) > top + worthwhile:
            best, top = max(tried.items(), key=lambda item: item[1])
    return best
