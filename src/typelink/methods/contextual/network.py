"""From the inputs to a probability for each (type, link) pair.

A pair's log score is a weighted sum of features, whose weights are a small network's reading of
the mention's conditions. A second network corrects each link for what its features say together.
It never sees classes, so two links with the same classes gain or lose the same by them. Each
of its units only raises a score or only lowers it, so more of a monotone feature never does harm.
"""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats, Ints, jit_inner, jit_sums
from typelink.methods.contextual.inputs import CONDITIONS, FEATURES, NIL_FIT, Inputs, all_features
from typelink.methods.contextual.profiles import Profiles
from typelink.model.parameters import Network

SOFTNESS = 0.25
"""Of the bend in max(x, 0), which is smoothed to (x + sqrt(x² + SOFTNESS)) / 2."""
LOWEST = -60.0
"""No pair's log score falls further below the best, so that every probability is above zero."""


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
    link_output: Floats
    """By the link's hidden units: the correction to its score."""


class Activations(NamedTuple):
    hidden: Floats
    weights: Floats
    """Mentions by features."""
    context: Floats
    """What each mention adds to its links' hidden units."""
    link_hidden: Floats
    correction: Floats


class Offsets(NamedTuple):
    """Where each part's features begin among all the features."""

    link: int
    type: int
    none: int
    nil: int
    fit: int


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
        self.profiles = profiles
        self.offsets = Offsets(*accumulate(map(len, [*FEATURES.values()][:-1]), initial=0))
        self.monotone = np.array([each.monotone for each in all_features()], float)
        self.least = np.array([each.least for each in all_features()])

    def activate(self, layers: Layers, x: Inputs) -> Activations:
        hidden, units = x.conditions @ layers.hidden[:-1], layers.hidden.shape[1]
        _bend(hidden, layers.hidden[-1], np.ones(units), np.zeros(units))
        weights = hidden @ layers.output[:-1]
        _bend(weights, layers.output[-1], self.monotone, self.least)
        context = hidden @ layers.link_context[:-1] + layers.link_context[-1]
        link_hidden, correction = x.link @ layers.link_hidden, np.empty(len(x.link), hidden.dtype)
        _correct(link_hidden, context, layers.link_output, x.link_start, correction)
        return Activations(hidden, weights, context, link_hidden, correction)

    def believe(self, a: Activations, x: Inputs) -> Beliefs:
        """A softmax over each mention's pairs, among those that its locks allow."""
        (count, width), links, kind = x.type_allowed.shape, len(x.link), x.link.dtype
        odds = np.empty((links + 2 * count, width), kind)
        b = Beliefs(
            linked=odds[:links], nil=odds[links : links + count], missing=odds[links + count :],
            link=np.empty(links, kind), type=np.empty((count, width), kind),
            none=np.empty(count, kind),
        )  # fmt: skip
        p = self.profiles
        _log_odds(x, a.weights, a.correction, self.offsets, p.log_ratio, p.nil_ratio, b)
        np.exp(odds, out=odds)
        _normalise(x, b)
        return b


def keep_monotone(layers: Layers) -> None:
    """Set to zero the second network's weights that go against their features, or read a linear
    one."""
    signs = np.resize([1, -1], len(layers.link_output))
    monotone = np.array([each.monotone for each in FEATURES["link"]])
    linear = np.array([each.linear for each in FEATURES["link"]])
    layers.link_output[layers.link_output * signs < 0] = 0
    layers.link_hidden[linear[:, None] | (monotone[:, None] & (layers.link_hidden * signs < 0))] = 0


def load(stored: Network) -> Layers:
    units, nothing = len(stored.link_context) - 1, [0.0] * len(stored.link_output)
    absent = {True: [0.0] * units + [-1e6], False: [0.0] * (units + 1)}  # the least weight
    output = [stored.output.get(each.name, absent[each.monotone]) for each in all_features()]
    return Layers(
        hidden=np.array([stored.hidden.get(name, [0.0] * units) for name in [*CONDITIONS, "bias"]]),
        output=np.array(output).T.copy(),
        link_hidden=np.array([stored.link_hidden.get(f.name, nothing) for f in FEATURES["link"]]),
        link_context=np.array(stored.link_context),
        link_output=np.array(stored.link_output),
    )


def store(layers: Layers) -> Network:
    hidden, output, link_hidden, link_context, link_output = (
        each.astype(float).round(3) + 0.0 for each in layers
    )

    def named(names: list[str], rows: Floats) -> dict[str, list[float]]:
        return dict(zip(names, rows.tolist(), strict=True))

    return Network(
        hidden=named([*CONDITIONS, "bias"], hidden),
        output=named([each.name for each in all_features()], output.T),
        link_hidden=named([each.name for each in FEATURES["link"]], link_hidden),
        link_context=link_context.tolist(),
        link_output=link_output.tolist(),
    )


@jit_sums
def _bend(rows: Floats, bias: Floats, positive: Floats, least: Floats) -> None:
    """Add the bias, and keep the columns that are marked as positive above their least."""
    for m in range(len(rows)):
        row = rows[m]
        for j in range(len(row)):
            value = row[j] + bias[j]
            bent = value + 0.5 * positive[j] * (math.sqrt(value * value + SOFTNESS) - value)
            row[j] = bent + least[j]


@jit_sums
def _correct(
    units: Floats, context: Floats, output: Floats, link_start: Ints, correction: Floats
) -> None:
    for m in range(len(context)):
        shared = context[m]
        for k in range(link_start[m], link_start[m + 1]):
            row, total = units[k], 0.0
            for j in range(len(row)):
                row[j] = max(row[j] + shared[j], 0.0)
                total += row[j] * output[j]
            correction[k] = total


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
    correction: Floats,
    at: Offsets,
    log_ratio: Floats,
    nil_ratio: Floats,
    b: Beliefs,
) -> None:
    """Each pair's log score, less the best one's."""
    for m in range(len(b.none)):
        w, first, last, best = weights[m], x.link_start[m], x.link_start[m + 1], -math.inf
        none, nil = _dot(x.none[m], w, at.none), _dot(x.nil[m], w, at.nil)
        for t in range(len(nil_ratio)):
            b.type[m, t] = _dot(x.type[m, t], w, at.type) if x.type_allowed[m, t] else -1e6
            b.missing[m, t] = b.type[m, t] + (none if x.none_allowed[m] else -1e6)
            b.nil[m, t] = b.missing[m, t] + nil + w[at.fit + NIL_FIT] * nil_ratio[t]
            best = max(best, b.nil[m, t], b.missing[m, t])
        for k in range(first, last):
            link = _dot(x.link[k], w, at.link) + correction[k] - x.penalty[k]
            link += _dot(x.allowance[k], w, at.fit)
            for t in range(len(nil_ratio)):
                score = link + b.type[m, t]
                for j in range(NIL_FIT):
                    score += w[at.fit + j] * log_ratio[x.profile[k, j], t]
                b.linked[k, t], best = score, max(best, score)
        for t in range(len(nil_ratio)):
            b.nil[m, t] = max(b.nil[m, t] - best, LOWEST)
            b.missing[m, t] = max(b.missing[m, t] - best, LOWEST)
            for k in range(first, last):
                b.linked[k, t] = max(b.linked[k, t] - best, LOWEST)


@jit_inner
def _normalise(x: Inputs, b: Beliefs) -> None:
    width = b.type.shape[1]
    for m in range(len(b.none)):
        first, last, total = x.link_start[m], x.link_start[m + 1], 0.0
        for t in range(width):
            total += b.nil[m, t] + b.missing[m, t]
            for k in range(first, last):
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
