"""What an entity's classes, or the cue in its name, say about labels and about its neighbours.

A profile is a row: first one for each class set, then one for each cue, and last a blank one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typelink.arrays import Flags, Floats, Ints
from typelink.model.counts import Tables
from typelink.model.parameters import Parameters

Singles = NDArray[np.float32]
Columns = NDArray[np.uint32]

FAINT = 0.04
"""A class with less weight than this in a profile is left out of it."""


class Profiles(NamedTuple):
    ratio: Floats
    """Profiles by labels: P(label | profile) / P(label), within the label's layer."""
    log_ratio: Singles
    """For the types: its logarithm, less that of the best type. So classes can only count
    against a pair, and an entity never loses by having none."""
    nil_ratio: Singles
    """log P(type | NIL) / P(type)."""
    prior: Singles
    presence: Singles
    """Profiles by twice the classes: its own, the specific ones weighted up; and the log lift of
    each class in a document that has the profile."""
    class_start: Ints
    class_column: Columns
    class_weight: Singles
    """Its own classes again, as sparse rows."""
    worded: Flags
    """Whether the profile is that of a class set or a word, not of a name's mere shape."""


def class_weights(tables: Tables) -> Floats:
    """Class sets by classes, each row summing to 1 with the most on its rarest classes."""
    carried = tables.counts[: len(tables.types)].sum(axis=0) @ tables.sets + 1
    weights = tables.sets / np.sqrt(carried)
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12))


def build(tables: Tables, parameters: Parameters) -> Profiles:
    width, sets = len(tables.types), len(tables.sets)
    guesses = np.zeros((len(parameters.cues) + 1, sets), np.float32)
    for row, shares in enumerate(parameters.cues.values()):
        for column, share in shares:
            guesses[row, column] = share
    used = guesses.any(axis=0)
    guesses = guesses[:, used]

    def spread(values: Floats) -> Floats:
        return np.concatenate([values, guesses @ values[used]])

    ratio = 1 + spread(tables.ratios() - 1)
    typed = tables.counts[:width].sum(axis=1) + tables.unknown[:width] + tables.nil[:width] + 1
    prior = typed / typed.sum()
    nil = (tables.nil[:width] + 20 * prior) / (tables.nil[:width].sum() + 20)
    weights = class_weights(tables)
    unit = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-12)
    own = spread(unit)
    own[own < FAINT] = 0
    rows, columns = own.nonzero()
    worded = [True] * sets + [not cue.startswith("shape:") for cue in parameters.cues] + [False]
    return Profiles(
        ratio,
        _singles(np.log(ratio[:, :width] / ratio[:, :width].max(axis=1, keepdims=True))),
        _singles(np.log(nil / prior)),
        _singles(prior),
        _singles(np.hstack([own, spread(weights @ np.array(parameters.affinity))])),
        rows.searchsorted(np.arange(len(own) + 1)),
        columns.astype(np.uint32),
        _singles(own[rows, columns]),
        np.array(worded),
    )


def _singles(values: Floats) -> Singles:
    return np.ascontiguousarray(values, np.float32)
