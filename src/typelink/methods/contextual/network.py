"""From the inputs to a probability for each (type, link) pair.

A pair's log score is a weighted sum of features, whose weights are a small network's reading of
the mention's conditions. A second network corrects each link for what its features say together.
"""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner, jit_sums
from typelink.batch.candidates import Candidates
from typelink.methods.contextual.inputs import CONDITIONS, FEATURES, Inputs, all_features
from typelink.methods.contextual.profiles import Profiles
from typelink.model.parameters import Network

SOFTNESS = 0.25
"""Of the bend in max(x, 0), which is smoothed to (x + sqrt(x² + SOFTNESS)) / 2."""
_LARGEST = 150.0
"""No log odds go beyond this, so that their products stay finite and above zero."""


class Layers(NamedTuple):
    """The last row of `hidden`, `output` and `link_context` is a bias."""

    hidden: Floats
    """Conditions by the mention's hidden units."""
    output: Floats
    """The mention's hidden units by features."""
    link_hidden: Floats
    """Link features by the link's hidden units."""
    link_context: Floats
    """The mention's hidden units by the link's."""
    link_score: Floats
    link_fit: Floats
    """By the link's hidden units: corrections to its score, and to the weight of its classes."""


class Activations(NamedTuple):
    hidden: Floats
    weights: Floats
    """Mentions by features."""
    link_hidden: Floats
    link_score: Floats
    link_fit: Floats


class Offsets(NamedTuple):
    """Where each part's features begin among all the features."""

    link: int
    fit: int
    cue_fit: int
    type: int
    none: int
    nil: int
    nil_fit: int


class Beliefs(NamedTuple):
    linked: Floats
    """Links by types."""
    nil: Floats
    missing: Floats
    """Mentions by types. An entity is missing if it exists, but is not among the candidates."""
    link: Floats
    type: Floats
    none: Floats
    """The marginals. `none` is NIL or missing."""


class Scorer:
    """Runs networks on inputs. Make it after every input is declared."""

    def __init__(self, profiles: Profiles) -> None:
        self._profiles = profiles
        starts = accumulate(map(len, FEATURES.values()), initial=0)
        self.offsets = Offsets(**dict(zip(FEATURES, starts, strict=False)))
        self.monotone = np.array([each.monotone for each in all_features()], float)
        self._start = np.array([[each.start for each in all_features()]])

    def untrained(self, x: Inputs) -> Activations:
        """Every feature's starting weight, for all mentions alike, and no corrections."""
        nothing = np.zeros(len(x.link))
        return Activations(self._start[:0], self._start, self._start[:0], nothing, nothing)

    def activate(self, layers: Layers, x: Inputs, link_start: Ints) -> Activations:
        hidden = x.conditions @ layers.hidden[:-1]
        _bend(hidden, layers.hidden[-1], np.ones(hidden.shape[1]))
        weights = hidden @ layers.output[:-1]
        _bend(weights, layers.output[-1], self.monotone)
        a = Activations(
            hidden,
            weights,
            x.link @ layers.link_hidden,
            np.empty(len(x.link)),
            np.empty(len(x.link)),
        )
        _correct(
            a.link_hidden, hidden @ layers.link_context[:-1], layers.link_context[-1],
            layers.link_score, layers.link_fit, link_start, a.link_score, a.link_fit,
        )  # fmt: skip
        return a

    def beliefs(
        self, a: Activations, x: Inputs, c: Candidates, profile: Ints, label_fit: Floats
    ) -> Beliefs:
        """A softmax over each mention's pairs, among those that its locks allow."""
        (count, width), links = c.type_p.shape, len(profile)
        odds = np.empty((links + 2 * count, width))
        b = Beliefs(
            linked=odds[:links], nil=odds[links : links + count], missing=odds[links + count :],
            link=np.empty(links), type=np.empty((count, width)), none=np.empty(count),
        )  # fmt: skip
        _log_odds(
            x, a.weights, a.link_score, a.link_fit, self.offsets, c.link_start,
            self._profiles.log_ratio, self._profiles.nil_ratio, profile, label_fit, b,
        )  # fmt: skip
        np.exp(odds, out=odds)
        _normalise(c.link_start, c.best_type, c.type_locked, c.link_locked, b)
        return b


def load(stored: Network) -> Layers:
    units, link_units = len(stored.link_context) - 1, len(stored.link_context[0])
    nothing = [0.0] * link_units
    absent = {True: [0.0] * units + [-1e6], False: [0.0] * (units + 1)}  # a weight of zero
    output = [stored.output.get(each.name, absent[each.monotone]) for each in all_features()]
    return Layers(
        hidden=np.array([stored.hidden.get(name, [0.0] * units) for name in [*CONDITIONS, "bias"]]),
        output=np.array(output).T.copy(),
        link_hidden=np.array([stored.link_hidden.get(f.name, nothing) for f in FEATURES["link"]]),
        link_context=np.array(stored.link_context),
        link_score=np.array(stored.link_output.get("score", nothing)),
        link_fit=np.array(stored.link_output.get("fit", nothing)),
    )


def store(layers: Layers) -> Network:
    def named(names: list[str], rows: Floats) -> dict[str, list[float]]:
        return dict(zip(names, (rows.round(3) + 0.0).tolist(), strict=True))

    return Network(
        hidden=named([*CONDITIONS, "bias"], layers.hidden),
        output=named([each.name for each in all_features()], layers.output.T),
        link_hidden=named([each.name for each in FEATURES["link"]], layers.link_hidden),
        link_context=(layers.link_context.round(3) + 0.0).tolist(),
        link_output=named(["score", "fit"], np.array([layers.link_score, layers.link_fit])),
    )


@jit_sums
def _bend(rows: Floats, bias: Floats, positive: Floats) -> None:
    """Add the bias, and keep the columns that are marked as positive above zero."""
    for m in range(len(rows)):
        row = rows[m]
        for j in range(len(row)):
            value = row[j] + bias[j]
            row[j] = value + 0.5 * positive[j] * (math.sqrt(value * value + SOFTNESS) - value)


@jit_sums
def _correct(
    hidden: Floats,
    context: Floats,
    bias: Floats,
    to_score: Floats,
    to_fit: Floats,
    link_start: Ints,
    score: Floats,
    fit: Floats,
) -> None:
    for m in range(len(context)):
        shared = context[m]
        for k in range(link_start[m], link_start[m + 1]):
            row, first, second = hidden[k], 0.0, 0.0
            for j in range(len(row)):
                value = max(row[j] + shared[j] + bias[j], 0.0)
                first, second, row[j] = (
                    first + value * to_score[j],
                    second + value * to_fit[j],
                    value,
                )
            score[k], fit[k] = first, second


@jit_sums
def _dot(row: Floats, weights: Floats, offset: int) -> float:
    total, own = 0.0, weights[offset:]
    for j in range(len(row)):
        total += row[j] * own[j]
    return total


@jit_sums
def _log_odds(
    x: Inputs,
    weights: Floats,
    link_score: Floats,
    link_fit: Floats,
    at: Offsets,
    link_start: Ints,
    log_ratio: Floats,
    nil_ratio: Floats,
    profile: Ints,
    label_fit: Floats,
    b: Beliefs,
) -> None:
    width = len(nil_ratio)
    for m in range(len(b.none)):
        w = weights[min(m, len(weights) - 1)]
        none, nil = _dot(x.none[m], w, at.none), _dot(x.nil[m], w, at.nil)
        by_type = _dot(x.nil_fit[m], w, at.nil_fit)
        for t in range(width):
            kind = b.type[m, t] = _dot(x.type[m * width + t], w, at.type)
            b.missing[m, t] = min(max(kind + none, -_LARGEST), _LARGEST)
            b.nil[m, t] = min(max(kind + none + nil + by_type * nil_ratio[t], -_LARGEST), _LARGEST)
        for k in range(link_start[m], link_start[m + 1]):
            link = _dot(x.link[k], w, at.link) + link_score[k]
            # Classes that clash with a type never count for it.
            fit = max(_dot(x.fit[k], w, at.fit) + link_fit[k], 0.0)
            cue_fit = _dot(x.cue_fit[k], w, at.cue_fit)
            classes, cue = log_ratio[profile[k, 0]], log_ratio[profile[k, 1]]
            for t in range(width):
                score = link + b.type[m, t] + fit * classes[t] + cue_fit * cue[t] + label_fit[k, t]
                b.linked[k, t] = min(max(score, -_LARGEST), _LARGEST)


@jit_inner
def _normalise(
    link_start: Ints, best_type: Ints, type_locked: Flags, link_locked: Flags, b: Beliefs
) -> None:
    width = b.type.shape[1]
    for m in range(len(best_type)):
        first, last, total = link_start[m], link_start[m + 1], 0.0
        for t in range(width):
            barred = type_locked[m] and best_type[m] != NONE and best_type[m] != t
            if barred or (link_locked[m] and last > first):
                b.nil[m, t] = b.missing[m, t] = 0.0
            total += b.nil[m, t] + b.missing[m, t]
            for k in range(first, last):
                if barred:
                    b.linked[k, t] = 0.0
                total += b.linked[k, t]
        scale, none = 1 / total, 0.0
        for t in range(width):
            b.nil[m, t] *= scale
            b.missing[m, t] *= scale
            b.type[m, t] = b.nil[m, t] + b.missing[m, t]
            none += b.type[m, t]
        b.none[m] = none
        for k in range(first, last):
            link = 0.0
            for t in range(width):
                b.linked[k, t] *= scale
                link += b.linked[k, t]
                b.type[m, t] += b.linked[k, t]
            b.link[k] = link
