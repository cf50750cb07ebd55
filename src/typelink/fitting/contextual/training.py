"""Training the default method's three networks by maximum likelihood, one after the other."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import UNSET, UnsetType

from typelink.arrays import NONE, Floats, Ints
from typelink.batch.arrange import Batch
from typelink.fitting.contextual import gradients
from typelink.fitting.contextual.gradients import Outcomes
from typelink.methods.contextual.inputs import Inputs, all_features, joined
from typelink.methods.contextual.method import Contextual, Described, opinions
from typelink.methods.contextual.network import Layers, keep_monotone
from typelink.methods.effects import runs
from typelink.methods.identity.resolver import Compared, PairLayers

L = TypeVar("L", Layers, PairLayers)
A = TypeVar("A", Inputs, Layers, PairLayers)

BETA_1, BETA_2, EPSILON = 0.9, 0.99, 0.1
"""Adam's. The gradients are sums over a minibatch, so its epsilon is large."""


class Schedule(NamedTuple):
    epochs: int
    rate: float
    """At the start. It falls to zero."""
    decay: float
    """How fast the weights return to where they began, or from nothing to zero."""
    noise: float = 0.12
    """Added to the conditions, so that a network cannot tell corpora apart by them."""
    swapped: float = 0.0
    """The share of the conditions that are another mention's, so that it relies on none alone."""
    link_noise: float = 0.0
    """By which the links' features are scaled, so that it cannot learn mentions by heart."""
    from_nothing: bool = False
    """Whether the networks start at random. Decay then forgets that start, so that two seeds agree
    even where the data says little. The last network starts as the first."""
    minibatch: int = 500


class Answer(NamedTuple):
    """A mention's gold data."""

    type: str | None = None
    link: str | UnsetType | None = UNSET
    entity: str | None = None
    """What the mentions of one entity share where it is NIL, if that is known."""


class Gold(NamedTuple):
    """A batch's answers as numbers, which are equal for one entity and otherwise are not."""

    type: Ints
    """NONE where it is not known."""
    link: Ints
    """0 for NIL, and NONE where it is not known."""
    entity: Ints
    """0 for a NIL that nothing tells from another, and NONE where nothing is known."""
    candidate: Ints
    """Each link's."""


class Lesson(NamedTuple):
    described: Described
    gold: Gold


def lesson(method: Contextual, batch: Batch, answers: Sequence[Answer]) -> Lesson:
    """Describe a batch at once, as the next one may replace its entities."""
    c, entities, labels = batch.candidates, batch.entities, batch.evidence.labels
    numbers: dict[str, int] = {}

    def number(key: str) -> int:
        return numbers.setdefault(key, len(numbers) + 1)

    keys = iter(entities.keys_of([each.link for each in answers if each.link]))
    link = [number(next(keys)) if each.link else -(each.link is UNSET) for each in answers]
    entity = [n or (each.entity and number(each.entity)) or 0 for n, each in zip(link, answers)]  # noqa: B905
    types = np.array([max(labels[each.type], NONE) if each.type else NONE for each in answers])
    gold = Gold(
        type=np.where(c.type_locked, NONE, types),
        link=np.where(c.link_locked, NONE, link),
        entity=np.array(entity),
        candidate=np.array([numbers.get(entities.keys[row], NONE) for row in c.link_row.tolist()]),
    )
    d = method.describe(batch)
    return Lesson(d._replace(inputs=_with_precision(d.inputs, np.float32)), gold)


def train(method: Contextual, lessons: Sequence[Lesson], schedule: Schedule) -> None:
    """Improve the method's networks in place."""
    fit = partial(_train_mentions, method, schedule)
    method.alone = fit(method.alone, ((d.inputs, gold) for d, gold in lessons))

    def believed() -> Iterable[tuple[Described, Any, Compared]]:
        for stored, _ in lessons:
            d = stored._replace(inputs=_with_precision(stored.inputs, np.float64))
            own = method.believe(method.alone, d.inputs)
            yield d, own, method.identity.compare(d.mentions, opinions(own))

    golds = [gold for _, gold in lessons]
    pairs = [_pairs(each[2], gold) for each, gold in zip(believed(), golds, strict=True)]
    x, same = map(np.concatenate, zip(*pairs, strict=True))
    method.identity.layers = _train_pairs(method.identity.layers, x, same, schedule)

    def informed() -> Iterable[tuple[Inputs, Gold]]:
        for (d, own, compared), gold in zip(believed(), golds, strict=True):
            found = method.inform(d, own, method.identity.resolve(d.mentions, compared))
            gold = gold._replace(candidate=gold.candidate[found.origin])
            yield _with_precision(found.inputs, np.float32), gold

    method.together = fit(method.alone if schedule.from_nothing else method.together, informed())


def outcomes(x: Inputs, gold: Gold) -> Outcomes:
    owner = np.arange(len(gold.link)).repeat(np.diff(x.link_start))
    unjudged, right = gold.link == NONE, gold.candidate == gold.link[owner]
    listed = np.bincount(owner, right, len(unjudged)) > 0
    return Outcomes(
        link=right | unjudged[owner],
        type=(gold.type[:, None] == NONE) | (gold.type[:, None] == np.arange(x.type.shape[1])),
        nil=gold.link <= 0,
        missing=unjudged | ((gold.link > 0) & ~listed),
    )


def _pairs(compared: Compared, gold: Gold) -> tuple[Floats, Floats]:
    """The inputs of the pairs that the gold data judges, and how far each is one entity."""
    parts, pairs = compared.groups.by_belief, compared.pairs
    entities, start = gold.entity[parts.member].tolist(), parts.start.tolist()
    found = np.zeros((len(pairs.short), 2))
    for n, pair in enumerate(zip(pairs.short.tolist(), pairs.long.tolist(), strict=True)):
        one, other = (Counter(entities[start[group] : start[group + 1]]) for group in pair)
        del one[NONE], other[NONE]
        same = sum(count * other[entity] for entity, count in one.items() if entity)
        found[n] = same, one.total() * other.total() - one[0] * other[0]
    judged = found[:, 1] > 0
    return compared.inputs[judged], found[judged, 0] / found[judged, 1]


def _train_mentions(
    method: Contextual, schedule: Schedule, layers: Layers, batches: Iterable[tuple[Inputs, Gold]]
) -> Layers:
    parts = [(x, outcomes(x, gold)) for x, gold in batches]
    x = joined([each for each, _ in parts])
    right = Outcomes(*map(np.concatenate, zip(*(each for _, each in parts), strict=True)))
    del parts
    rng = np.random.default_rng(0)
    judged = np.flatnonzero(~(right.nil & right.missing & right.type.all(axis=1)))
    minibatches = [
        (x.with_mentions(at), Outcomes(right.link[runs(x.link_start, at)[0]], *_rows(right, at)))
        for at in _split(rng.permutation(judged), schedule)
    ]
    rows = 10 * schedule.minibatch  # drawing rows is quicker than drawing numbers
    noise = rng.normal(0, schedule.noise, (rows, x.conditions.shape[1])).astype(np.float32)
    swaps = rng.random(noise.shape) < schedule.swapped
    factors = rng.normal(1, schedule.link_noise, (rows, x.link.shape[1])).astype(np.float32)

    def gradient(layers: Layers, minibatch: tuple[Inputs, Outcomes]) -> Layers:
        x, right = minibatch
        at, y = rng.integers(rows, size=len(x.conditions)), x.conditions
        x = x._replace(
            conditions=np.where(swaps[at], y[::-1], y) + noise[at],
            link=x.link * factors[rng.integers(rows, size=len(x.link))],
        )
        return gradients.of_mentions(method.scorer, layers, x, right)

    return _descend(layers, gradient, minibatches, schedule)


def _train_pairs(layers: PairLayers, x: Floats, same: Floats, schedule: Schedule) -> PairLayers:
    rng = np.random.default_rng(0)

    def gradient(layers: PairLayers, at: Ints) -> PairLayers:
        noisy = x[at] + rng.normal(0, schedule.noise, (len(at), x.shape[1]))
        return gradients.of_pairs(layers, noisy, same[at])

    return _descend(layers, gradient, _split(rng.permutation(len(x)), schedule), schedule)


def _descend(
    start: L, gradient: Callable[[L, Any], L], minibatches: Sequence[Any], schedule: Schedule
) -> L:
    """Adam, in single precision."""
    layers = _with_precision(start, np.float32)
    means, squares = ([np.zeros_like(each) for each in layers] for _ in range(2))
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(len(minibatches)) for _ in range(schedule.epochs)])
    resting = _blank(start) if schedule.from_nothing else start
    for step, at in enumerate(order, 1):
        rate = schedule.rate * (1 - (step - 1) / len(order))
        slopes = gradient(layers, minibatches[at])
        for array, slope, rest, mean, square in zip(
            layers, slopes, resting, means, squares, strict=True
        ):
            mean += (1 - BETA_1) * (slope - mean)
            square += (1 - BETA_2) * (slope**2 - square)
            spread = np.sqrt(square / (1 - BETA_2**step)) + EPSILON
            array -= rate * (mean / (1 - BETA_1**step) / spread + schedule.decay * (array - rest))
        if isinstance(layers, Layers):
            keep_monotone(layers)
    return _with_precision(layers, np.float64)


def _blank(like: L) -> L:
    """A network that gives each feature its starting weight, and says nothing else."""
    blank = type(like)(*map(np.zeros_like, like))
    if isinstance(blank, Layers):
        blank.output[-1] = [each.start for each in all_features()]
    return blank


def _split(rows: Ints, schedule: Schedule) -> list[Ints]:
    return [rows[at : at + schedule.minibatch] for at in range(0, len(rows), schedule.minibatch)]


def _rows(right: Outcomes, at: Ints) -> list[Any]:
    return [each[at] for each in right[1:]]


def _with_precision(arrays: A, kind: type[np.floating]) -> A:
    """A copy. Inputs wait in single precision, which halves their memory."""
    parts: list[Any] = [each.astype(kind) if each.dtype.kind == "f" else each for each in arrays]
    return type(arrays)(*parts)
