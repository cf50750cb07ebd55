"""What an entity's classes, or the cue in its name, say about labels and about its neighbours.

A profile is a row: first one for each class set, then one for each cue, and last a blank one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typelink.arrays import Flags, Floats, Ints
from typelink.model.counts import Tables
from typelink.model.parameters import Parameters

Columns = NDArray[np.uint32]

CONVENTION = 0.02
"""The most that one type's classes count for another, because the two share other classes."""
RULED_OUT = (-5.5, -2.5)
"""The log ratios over which a type goes from being ruled out by a class set to being possible."""
FAINT = 0.04
"""A class with less weight than this in a profile is left out of it."""


class Profiles(NamedTuple):
    ratio: Floats
    """Profiles by labels: P(label | profile) / P(label), within the label's layer."""
    log_ratio: Floats
    """For the types: its logarithm, less that of the best type. So classes can only count
    against a pair, and an entity never loses by having none."""
    clash: Floats
    """For the types: from 0, up to 1 where a class set rules the type out. A cue never does."""
    nil_ratio: Floats
    """log P(type | NIL) / P(type)."""
    presence: Floats
    """Profiles by twice the classes: its own, the specific ones weighted up; and the log lift of
    each class in a document that has the profile."""
    class_start: Ints
    class_column: Columns
    class_weight: Floats
    """Its own classes again, as sparse rows."""
    worded: Flags
    """Whether the profile is that of a class set or a word, not of a name's mere shape."""
    first_cue: int
    short_forms: Floats
    """For each type, how often a name's last word alone means the same as the name."""


def class_weights(tables: Tables) -> Floats:
    """Class sets by classes, each row summing to 1 with the most on its rarest classes."""
    carried = tables.counts[: len(tables.types)].sum(axis=0) @ tables.sets + 1
    weights = tables.sets / np.sqrt(carried)
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12))


def _conventions(tables: Tables) -> Floats:
    """Types by types. Where two share some classes, as places and organisations do and persons do
    not, users' conventions may draw the line between them elsewhere than the model's data did."""
    counts = tables.counts[: len(tables.types), 1:]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    overlap = np.array([np.minimum(row, shares).sum(axis=1) for row in shares])
    return np.asarray(np.maximum(np.minimum(overlap / 2, CONVENTION), np.eye(len(shares))))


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
    fit = ratio[:, :width] @ _conventions(tables)
    log_ratio = np.log(fit / fit.max(axis=1, keepdims=True))
    clash = np.interp(log_ratio, RULED_OUT, (1, 0))
    clash[sets:] = 0
    return Profiles(
        ratio,
        _singles(log_ratio),
        _singles(clash),
        _singles(np.log(nil / prior)),
        _singles(np.hstack([own, spread(weights @ np.array(parameters.affinity))])),
        rows.searchsorted(np.arange(len(own) + 1)),
        columns.astype(np.uint32),
        _singles(own[rows, columns]),
        np.array(worded),
        sets,
        np.array([parameters.short_forms.get(name, 0.6) for name in tables.types]),
    )


def _singles(values: Floats) -> Floats:
    return np.ascontiguousarray(values, np.float64)
