"""The gradients of the gold answers' negative log likelihood, for each kind of network."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from typelink.arrays import Flags, Floats
from typelink.methods.contextual import network
from typelink.methods.contextual.inputs import NIL_FIT, Inputs
from typelink.methods.contextual.network import Layers, Scorer
from typelink.methods.identity.resolver import PairLayers, probabilities


class Outcomes(NamedTuple):
    """Which outcomes agree with the gold data. All do where it says nothing."""

    link: Flags
    type: Flags
    nil: Flags
    missing: Flags


def of_mentions(scorer: Scorer, layers: Layers, x: Inputs, right: Outcomes) -> Layers:
    a, p = scorer.activate(layers, x), scorer.profiles
    b = scorer.believe(a, x)
    count, size = len(b.none), len(b.link)
    owner = np.arange(count).repeat(np.diff(x.link_start))
    ones = np.ones(size, b.link.dtype)
    links = sparse.csr_array((ones, np.arange(size), x.link_start), (count, size))

    def by_mention(rows: Floats, factors: Floats = ones) -> Floats:
        links.data = factors
        return np.asarray(links @ rows)

    def across(rows: Floats) -> Floats:
        return np.asarray(rows @ np.ones(rows.shape[1], rows.dtype))

    linked = b.linked * (right.link[:, None] & right.type.take(owner, axis=0))
    nil = b.nil * (right.nil[:, None] & right.type)
    missing = b.missing * (right.missing[:, None] & right.type)
    likelihood = across(by_mention(linked) + nil + missing)[:, None]
    linked = b.linked - linked / likelihood.take(owner, axis=0)
    nil, missing = b.nil - nil / likelihood, b.missing - missing / likelihood

    link = across(linked)
    fit = np.einsum("kt,kjt->kj", linked, p.log_ratio.astype(link.dtype).take(x.profile, axis=0))
    fit += link[:, None] * x.allowance
    parts = [
        by_mention(x.link, link),
        np.einsum("mt,mtf->mf", by_mention(linked) + nil + missing, x.type),
        across(nil + missing)[:, None] * x.none,
        across(nil)[:, None] * x.nil,
        np.insert(by_mention(fit), NIL_FIT, nil @ p.nil_ratio, axis=1),
    ]
    weights = np.hstack(parts) * np.where(
        scorer.monotone, _slope(a.weights - scorer.least.astype(link.dtype)), 1
    )
    active = (a.link_hidden > 0).astype(link.dtype)
    context = by_mention(active, link) * layers.link_output
    hidden = weights @ layers.output[:-1].T + context @ layers.link_context[:-1].T
    return Layers(
        hidden=_with_bias(x.conditions, hidden * _slope(a.hidden)),
        output=_with_bias(a.hidden, weights),
        link_hidden=(x.link * link[:, None]).T @ active * layers.link_output,
        link_context=_with_bias(a.hidden, context),
        link_output=link @ a.link_hidden,
    )


def of_pairs(layers: PairLayers, x: Floats, same: Floats) -> PairLayers:
    """`same` has the share of each pair's mentions that are one entity."""
    believed, hidden = probabilities(layers, x)
    errors = believed - same
    return PairLayers(
        hidden=_with_bias(x, errors[:, None] * layers.output[:-1] * (hidden > 0)),
        output=np.append(errors @ hidden, errors.sum()),
    )


def _slope(values: Floats) -> Floats:
    """That of the smooth max(x, 0), from its values."""
    return values**2 / (values**2 + network.SOFTNESS / 4)


def _with_bias(inputs: Floats, errors: Floats) -> Floats:
    return np.vstack([inputs.T @ errors, errors.sum(axis=0)])
