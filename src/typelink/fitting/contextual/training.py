"""Training the default method's network by maximum likelihood."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import UNSET
from scipy import sparse

from typelink.arrays import Flags, Floats
from typelink.batch.arrange import Batch, arrange
from typelink.batch.entities import UNKNOWN, Entities
from typelink.fitting.corpus import Example
from typelink.labels import Labels
from typelink.methods.contextual import network
from typelink.methods.contextual.inputs import CONDITIONS, FEATURES, Inputs, all_features
from typelink.methods.contextual.method import Contextual, Described
from typelink.methods.contextual.network import Beliefs, Layers

HIDDEN, LINK_HIDDEN = 32, 48
MINIBATCH = 400
NOISE = 0.12
"""Added to the conditions in training, so that the networks cannot tell corpora apart by them."""


class Schedule(NamedTuple):
    epochs: int
    rate: float
    decay: float
    """How fast the weights return to where they began."""


class Answers(NamedTuple):
    """Which outcomes agree with the gold data. All do where it says nothing."""

    link: Flags
    type: Flags
    nil: Flags
    missing: Flags


class Minibatch(NamedTuple):
    described: Described
    answers: Answers


def minibatches(
    examples: Sequence[Example],
    method: Contextual,
    labels: Labels,
    entities: Entities,
    hide_classes: bool = True,
) -> list[Minibatch]:
    """Shuffle the documents into minibatches, some with their entities' classes hidden."""
    shuffled, rng = random.Random(0).sample(examples, len(examples)), np.random.default_rng(0)
    made, group, size = [], [], 0
    for at, example in enumerate(shuffled, 1):
        group.append(example)
        size += len(example.answers)
        if size >= MINIBATCH or at == len(shuffled):
            batch = arrange([each.entry for each in group], labels, entities)
            if hide_classes:
                _hide_classes(batch, rng)
            d = with_precision(method.describe(batch), np.float32)
            made.append(Minibatch(d, answers_of(d.batch, group, labels)))
            group, size = [], 0
    return made


def _hide_classes(batch: Batch, rng: np.random.Generator) -> None:
    c = batch.candidates
    links = np.diff(c.link_start[batch.document_start])
    share = rng.choice([0, 0.5, 1], len(links), p=[0.8, 0.14, 0.06]).repeat(links)
    c.link_set[batch.entities.identity[c.link_row] % 2 < 2 * share] = UNKNOWN


def answers_of(batch: Batch, examples: Sequence[Example], labels: Labels) -> Answers:
    c, entities = batch.candidates, batch.entities
    gold = [answer for example in examples for answer in example.answers]
    kinds = np.array([labels[each.type] if each and each.type else -1 for each in gold])
    kinds[c.type_locked] = -1
    unjudged = np.array([not each or each.link is UNSET for each in gold]) | c.link_locked
    keys = np.array([entities.keys[row] for row in c.link_row.tolist()], object)
    rows = entities.rows([(each and each.link) or "" for each in gold])
    owner = np.arange(len(gold)).repeat(np.diff(c.link_start))
    right = keys == np.array([entities.keys[row] for row in rows.tolist()], object)[owner]
    listed = np.bincount(owner, right, len(gold)) > 0
    return Answers(
        link=right | unjudged[owner],
        type=(kinds[:, None] < 0) | (kinds[:, None] == np.arange(c.type_p.shape[1])),
        nil=unjudged | (rows == 0),
        missing=unjudged | ((rows != 0) & ~listed),
    )


def untrained(seed: int = 0) -> Layers:
    """Networks that give every feature about its starting weight, and correct nothing."""
    rng, features = np.random.default_rng(seed), all_features()
    output = np.zeros((HIDDEN + 1, len(features)))
    output[-1] = [each.start for each in features]
    return Layers(
        hidden=rng.normal(0, 0.3, (len(CONDITIONS) + 1, HIDDEN)),
        output=output,
        link_hidden=rng.normal(0, 0.3, (len(FEATURES["link"]), LINK_HIDDEN)),
        link_context=rng.normal(0, 0.1, (HIDDEN + 1, LINK_HIDDEN)),
        link_score=np.zeros(LINK_HIDDEN),
        link_fit=np.zeros(LINK_HIDDEN),
    )


def train(method: Contextual, data: list[Minibatch], schedule: Schedule) -> None:
    """Improve the method's rounds in place, one after the other."""
    for before, layers in zip([None, *method.rounds], method.rounds, strict=False):
        updated = []
        for stored, answers in data:
            d = with_precision(stored, np.float64)
            method.update(d, method.believe(d, before)[0])
            updated.append(Minibatch(with_precision(d, np.float32), answers))
        _descend(method, layers, data := updated, schedule)


def predict(method: Contextual, minibatch: Minibatch) -> Beliefs:
    return method.infer(with_precision(minibatch.described, np.float64))[0]


def with_precision(d: Described, kind: type[np.floating]) -> Described:
    """A copy. Minibatches wait in single precision, which halves their memory."""
    return replace(d, inputs=Inputs(*(part.astype(kind) for part in d.inputs)))


def _descend(method: Contextual, layers: Layers, data: list[Minibatch], schedule: Schedule) -> None:
    """Adam, with a rate that falls to zero."""
    starts = [each.copy() for each in layers]
    means, squares = ([np.zeros_like(each) for each in layers] for _ in range(2))
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(len(data)) for _ in range(schedule.epochs)])
    for step, at in enumerate(order, 1):
        rate = schedule.rate * (1 - (step - 1) / len(order))
        d = with_precision(data[at].described, np.float64)
        d.inputs.conditions[:] += NOISE * rng.standard_normal(d.inputs.conditions.shape)
        slopes = gradient(method, layers, Minibatch(d, data[at].answers))
        for array, slope, start, mean, square in zip(
            layers, slopes, starts, means, squares, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            array -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 0.1)
            array -= rate * schedule.decay * (array - start)


def gradient(method: Contextual, layers: Layers, minibatch: Minibatch) -> Layers:
    """That of the answers' negative log likelihood, with the other mentions' beliefs held fixed."""
    d, right = minibatch
    b, a = method.believe(d, layers)
    x, p, start = d.inputs, method.profiles, d.batch.candidates.link_start
    count, width = b.type.shape
    owner = np.arange(count).repeat(np.diff(start))
    links = sparse.csr_array(
        (np.ones(len(owner)), np.arange(len(owner)), start), (count, len(owner))
    )

    def by_mention(rows: Floats, factors: Floats | None = None) -> Floats:
        links.data = np.ones(len(owner)) if factors is None else factors
        return np.asarray(links @ rows)

    linked = b.linked * (right.link[:, None] & right.type[owner])
    nil = b.nil * (right.nil[:, None] & right.type)
    missing = b.missing * (right.missing[:, None] & right.type)
    likelihood = (by_mention(linked) + nil + missing).sum(axis=1, keepdims=True) + 1e-300
    linked = b.linked - linked / likelihood[owner]
    nil, missing = b.nil - nil / likelihood, b.missing - missing / likelihood

    link = linked.sum(axis=1)
    fit, cue_fit = ((linked * p.log_ratio[side]).sum(axis=1) for side in d.profile.T)
    fit_weights = a.weights[:, method.scorer.offsets.fit :][owner, : x.fit.shape[1]]
    fit *= (x.fit * fit_weights).sum(axis=1) + a.link_fit > 0
    types = by_mention(linked) + nil + missing
    parts = {
        "link": by_mention(x.link, link),
        "fit": by_mention(x.fit, fit),
        "cue_fit": by_mention(x.cue_fit, cue_fit),
        "type": np.einsum("mt,mtf->mf", types, x.type.reshape(count, width, -1)),
        "none": (nil + missing).sum(axis=1, keepdims=True) * x.none,
        "nil": nil.sum(axis=1, keepdims=True) * x.nil,
        "nil_fit": (nil @ p.nil_ratio)[:, None] * x.nil_fit,
    }
    weights = np.hstack([parts[part] for part in FEATURES])
    weights *= np.where(method.scorer.monotone, _slope(a.weights), 1)
    link_hidden = np.column_stack([link, fit]) @ [layers.link_score, layers.link_fit]
    link_hidden *= a.link_hidden > 0
    context = by_mention(link_hidden)
    hidden = weights @ layers.output[:-1].T + context @ layers.link_context[:-1].T
    return Layers(
        hidden=_with_bias(x.conditions, hidden * _slope(a.hidden)),
        output=_with_bias(a.hidden, weights),
        link_hidden=x.link.T @ link_hidden,
        link_context=_with_bias(a.hidden, context),
        link_score=link @ a.link_hidden,
        link_fit=fit @ a.link_hidden,
    )


def _slope(values: Floats) -> Floats:
    """That of the smooth max(x, 0), from its values."""
    return values**2 / (values**2 + network.SOFTNESS / 4)


def _with_bias(inputs: Floats, errors: Floats) -> Floats:
    return np.vstack([inputs.T @ errors, errors.sum(axis=0)])
