"""What roles, frames and relations say about their arguments, and the arguments about them.

This is one step of belief propagation. A labeling is as likely as its score times, for each
argument, the ratio P(label | argument) / P(label) expected under the argument's beliefs.
The score that a tool leaves unassigned goes to "none of these", which says nothing.
"""

from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats, Ints, jit
from typelink.batch.layers import Factors
from typelink.model.counts import Tables


class Messages(NamedTuple):
    link: Floats
    type: Floats
    """Log ratios: for each link, and for each mention and type."""
    labelings: Floats


def type_ratios(tables: Tables, ratio: Floats) -> Floats:
    """Types by labels, from ratios of class sets by labels: for an entity known by type alone."""
    counts = tables.counts[: len(tables.types)]
    return np.asarray((counts @ ratio[: counts.shape[1]] + 1) / (counts.sum(axis=1)[:, None] + 1))


@jit
def messages(
    factors: Factors,
    link_start: Ints,
    profile: Ints,
    ratio: Floats,
    type_ratio: Floats,
    link_belief: Floats,
    type_belief: Floats,
) -> Messages:
    """`profile` gives each link's row of `ratio`. Belief in no link is spread over the types."""
    count, width = type_belief.shape
    out = Messages(np.zeros(len(profile)), np.zeros((count, width)), factors.labeling_p.copy())
    for f in range(len(factors.argument_start) - 1):
        arguments = factors.argument[factors.argument_start[f] : factors.argument_start[f + 1]]
        first, last = factors.labeling_start[f], factors.labeling_start[f + 1]
        labels = factors.label[factors.label_start[first] : factors.label_start[last]]
        labels = labels.reshape((last - first, len(arguments)))
        expected = np.ones(labels.shape)
        for n, a in np.ndindex(labels.shape):
            label = labels[n, a]
            if label >= 0:
                m, linked, total = arguments[a], 0.0, 0.0
                for k in range(link_start[m], link_start[m + 1]):
                    linked += link_belief[k]
                    total += link_belief[k] * ratio[profile[k], label]
                for t in range(width):
                    total += max(1 - linked, 0) * type_belief[m, t] * type_ratio[t, label]
                expected[n, a] = max(total, 1e-9)
                out.labelings[first + n] *= expected[n, a]
        unassigned = max(1 - factors.labeling_p[first:last].sum(), 0.0)
        for a, m in enumerate(arguments):
            weights = out.labelings[first:last] / expected[:, a]
            neutral = unassigned + weights[labels[:, a] < 0].sum()
            norm = unassigned + weights.sum()
            for k in range(link_start[m], link_start[m + 1]):
                out.link[k] += _log_mean(ratio[profile[k]], labels[:, a], weights, neutral, norm)
            for t in range(width):
                out.type[m, t] += _log_mean(type_ratio[t], labels[:, a], weights, neutral, norm)
    return out


@jit
def _log_mean(ratios: Floats, labels: Ints, weights: Floats, neutral: float, norm: float) -> float:
    for n, label in enumerate(labels):
        if label >= 0:
            neutral += weights[n] * ratios[label]
    return float(np.log(max(neutral / norm, 1e-9)))
