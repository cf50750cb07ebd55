"""What an entity's classes, or the cue in its name, say about labels.

A profile is a row: first one for each class set, then one for each cue, and last a blank one.
`log_ratio` has them all twice: the second time, only with the types that are ruled out.
"""

from typing import NamedTuple

import numpy as np

from typelink.arrays import Flags, Floats
from typelink.model.counts import Tables
from typelink.model.parameters import USUAL_SHORT_FORMS, Parameters

CONVENTION = 0.1
"""The most that one type's classes count for another, because the two share other classes."""
CLASHING = (-5.5, -4.5)
"""The log ratios over which `Profiles.clash` falls from 1 to 0."""
PSEUDO_NIL = 20


class Profiles(NamedTuple):
    ratio: Floats
    """Profiles by labels: P(label | profile) / P(label), within the label's layer."""
    log_ratio: Floats
    """For the types: its logarithm, less that of the best type. So classes can only count
    against a pair, and an entity never loses by having none."""
    suits: Floats
    """The same, with no logarithm."""
    clash: Floats
    """For the types: from 0, up to 1 where a class set rules the type out. It is half of that
    where only the model's data does so, and another convention might not. A cue never does."""
    worded: Flags
    """Whether the profile is that of a class set or a word, not of a name's mere shape."""
    first_cue: int
    nil_ratio: Floats
    """log P(type | NIL) / P(type)."""
    short_forms: Floats
    """For each type, how often a name's last word alone means the same as the name."""


def build(tables: Tables, parameters: Parameters) -> Profiles:
    width, sets = len(tables.types), len(tables.sets)
    by_set = tables.ratios()
    by_cue = np.ones((len(parameters.cues) + 1, len(tables.labels)))
    guesses = [(row, *guess) for row, each in enumerate(parameters.cues.values()) for guess in each]
    if guesses:
        rows, columns, shares = map(np.array, zip(*guesses, strict=True))
        np.add.at(by_cue, rows, shares[:, None] * (by_set[columns] - 1))
    ratio = np.concatenate([by_set, by_cue])
    fit = ratio[:, :width] @ _conventions(tables)
    log_ratio = np.log(fit / fit.max(axis=1, keepdims=True))
    log_ratio[-1] = 0
    seen = np.log(ratio[:, :width] / ratio[:, :width].max(axis=1, keepdims=True))
    clash = (np.interp(log_ratio, CLASHING, (1, 0)) + np.interp(seen, CLASHING, (1, 0))) / 2
    clash[sets:] = 0
    log_ratio = np.concatenate([log_ratio, CLASHING[1] * clash**2])
    typed = tables.counts[:width].sum(axis=1) + tables.unknown[:width] + tables.nil[:width] + 1
    prior = typed / typed.sum()
    nil = (tables.nil[:width] + PSEUDO_NIL * prior) / (tables.nil[:width].sum() + PSEUDO_NIL)
    worded = [True] * sets + [not cue.startswith("shape:") for cue in parameters.cues] + [False]
    short_forms = [parameters.short_forms.get(name, USUAL_SHORT_FORMS) for name in tables.types]
    return Profiles(
        ratio=ratio,
        log_ratio=log_ratio,
        suits=np.exp(log_ratio),
        clash=clash,
        worded=np.array(worded),
        first_cue=sets,
        nil_ratio=np.log(nil / prior),
        short_forms=np.array(short_forms),
    )


def _conventions(tables: Tables) -> Floats:
    """Types by types. Where two share some classes, as places and organisations do and persons do
    not, users' conventions may draw the line between them elsewhere than the model's data did."""
    counts = tables.counts[: len(tables.types), 1:]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    overlap = np.array([np.minimum(row, shares).sum(axis=1) for row in shares])
    weights = np.maximum(np.minimum(overlap / 2, CONVENTION), np.eye(len(shares)))
    return np.asarray(weights / weights.sum(axis=0))
