"""Training the contextual method's networks, one round after the other, by maximum likelihood."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import UNSET

from typelink.arrays import Flags, Ints
from typelink.batch.arrange import Batch, arrange
from typelink.batch.entities import Entities
from typelink.fitting.corpus import Example
from typelink.labels import Labels
from typelink.methods.contextual import network
from typelink.methods.contextual.columns import M
from typelink.methods.contextual.features import Features
from typelink.methods.contextual.method import Contextual, Reading
from typelink.methods.contextual.network import Evidence, Network, Pass, Weights
from typelink.methods.contextual.profiles import Profiles, Singles
from typelink.model.parameters import HIDDEN, OUTPUTS

MINIBATCH = 300
NOISE = np.zeros(len(M), np.float32)
NOISE[M.DOCUMENT_GROUPS : M.DOCUMENT_TYPES_CHANGED] = 0.15


class Schedule(NamedTuple):
    epochs: int
    rate: float
    pull: float
    """How fast the weights return to where they began, as in weight decay."""


class Lesson(NamedTuple):
    """A minibatch, and its features again with every pair but the right ones locked out."""

    reading: Reading
    answered: Features
    unanswered: Flags
    """Mentions of documents with no answer at all, which are held to Bayes' rule."""

    @property
    def owners(self) -> tuple[Ints, Ints, Ints]:
        """The mention of each row of each network."""
        count, width = self.answered.type_offset.shape
        each = np.arange(count)
        return (
            each.repeat(np.diff(self.reading.batch.candidates.link_start)),
            each.repeat(width),
            each,
        )


def lessons(
    examples: Sequence[Example], method: Contextual, labels: Labels, entities: Entities
) -> list[Lesson]:
    """Shuffle the documents into minibatches."""
    shuffled = random.Random(0).sample(examples, len(examples))
    made, group, size = [], [], 0
    for at, example in enumerate(shuffled, 1):
        group.append(example)
        size += len(example.answers)
        if size >= MINIBATCH or at == len(shuffled):
            reading = method.read(arrange([each.entry for each in group], labels, entities))
            unanswered = np.repeat(
                [not any(e.answers) for e in group], [len(e.answers) for e in group]
            )
            made.append(Lesson(reading, _answered(reading, group, labels), unanswered))
            group, size = [], 0
    return made


def _answered(reading: Reading, examples: list[Example], labels: Labels) -> Features:
    batch, f = reading.batch, reading.features
    c = batch.candidates
    answers = [answer for example in examples for answer in example.answers]
    link, kind, rest = f.link_offset.copy(), f.type_offset.copy(), f.rest_offset.copy()
    right = _right_links(batch, [(answer and answer.link) or "" for answer in answers])
    for m, answer in enumerate(answers):
        if answer is None:
            continue
        if answer.type and labels[answer.type] >= 0 and not c.type_locked[m]:
            kind[m, np.arange(kind.shape[1]) != labels[answer.type]] = -np.inf
        if answer.link is not UNSET and not c.link_locked[m]:
            links = slice(*c.link_start[m : m + 2])
            link[links][~right[links]] = -np.inf
            rest[m, 1 if answer.link is None else 0] = -np.inf
            if right[links].any():
                rest[m] = -np.inf
    return f._replace(link_offset=link, type_offset=kind, rest_offset=rest)


def _right_links(batch: Batch, links: list[str]) -> Flags:
    c, entities = batch.candidates, batch.entities
    keys = [entities.keys[row] for row in c.link_row.tolist()]
    rows = entities.rows([links], len(links)).repeat(np.diff(c.link_start))
    return np.array(
        [key == entities.keys[row] for key, row in zip(keys, rows.tolist(), strict=True)], bool
    )


def random_weights(seed: int) -> Weights:
    """Networks that leave the tools' scores as they are, but for a little class evidence."""
    rng = np.random.default_rng(seed)
    networks = []
    for part, outputs in OUTPUTS.items():
        shared, own = (
            rng.normal(0, 0.15, (len(inputs), HIDDEN)).astype(np.float32)
            for inputs in (M, network.INPUTS[part])
        )
        networks.append(Network(shared, own, np.zeros((outputs, HIDDEN + 1), np.float32)))
    weights = Weights(*networks)
    weights.link.output[[1, -1], HIDDEN] = weights.type.output[1, HIDDEN] = 0.5
    return weights


def train(method: Contextual, course: list[Lesson], schedule: Schedule) -> None:
    """Improve the method's rounds in place."""
    beliefs = [each.reading.beliefs for each in course]
    for weights in method.rounds:
        evidence = [
            method.listen(each.reading, b)[0] for each, b in zip(course, beliefs, strict=True)
        ]
        _descend(weights, course, evidence, method.profiles, schedule)
        beliefs = [
            method.infer(weights, each.reading, heard).beliefs
            for each, heard in zip(course, evidence, strict=True)
        ]


def _descend(
    weights: Weights,
    course: list[Lesson],
    evidence: list[Evidence],
    profiles: Profiles,
    schedule: Schedule,
) -> None:
    """Adam, with a rate that falls to zero."""
    arrays = [array for each in weights for array in each]
    anchor = np.concatenate([array.ravel() for array in arrays])
    flat, mean, square = anchor.copy(), np.zeros_like(anchor), np.zeros_like(anchor)
    cuts = np.cumsum([array.size for array in arrays])[:-1]
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(len(course)) for _ in range(schedule.epochs)])
    for step, at in enumerate(order, 1):
        slopes = gradient(weights, _blurred(course[at], rng), evidence[at], profiles)
        slope = np.concatenate([array.ravel() for each in slopes for array in each])
        mean += 0.1 * (slope - mean)
        square += 0.01 * (slope**2 - square)
        move = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-2)
        rate = schedule.rate * (1 - (step - 1) / len(order))
        flat -= rate * (move + schedule.pull * (flat - anchor))
        for array, values in zip(arrays, np.split(flat, cuts), strict=True):
            array[:] = values.reshape(array.shape)


def _blurred(lesson: Lesson, rng: np.random.Generator) -> Lesson:
    """Add noise to the mentions' features, so that the networks cannot learn documents by heart."""
    f = lesson.reading.features
    noise = rng.standard_normal(f.mention.shape, np.float32) * NOISE
    return lesson._replace(
        reading=lesson.reading._replace(features=f._replace(mention=f.mention + noise))
    )


def gradient(weights: Weights, lesson: Lesson, evidence: Evidence, p: Profiles) -> Weights:
    """The gradient of the answers' negative log likelihood."""
    f, start = lesson.reading.features, lesson.reading.batch.candidates.link_start
    passes = network.forward(weights, f, start)
    free = network.posterior(passes, f, evidence, p, start)
    right = network.posterior(_teach(passes, lesson), lesson.answered, evidence, p, start)
    link, kind, rest = (a - b for a, b in zip(free.beliefs, right.beliefs, strict=True))
    pairs = np.einsum("kt,kst->ks", free.linked - right.linked, p.log_ratio[f.profile])
    slopes = (
        np.column_stack([link, pairs, link[:, None] * evidence.link]),
        np.column_stack([kind.ravel(), (kind * evidence.type).ravel()]),
        np.column_stack([rest, (free.nil - right.nil) @ p.nil_ratio]),
    )
    inputs = f.link, f.type, f.mention[:, :0]
    return Weights(
        *(
            _back(net, done.hidden, f.mention[owner], own, slope)
            for net, done, owner, own, slope in zip(
                weights, passes, lesson.owners, inputs, slopes, strict=True
            )
        )
    )


def _teach(passes: tuple[Pass, Pass, Pass], lesson: Lesson) -> tuple[Pass, Pass, Pass]:
    """The networks' outputs, but those of Bayes' rule for the unanswered mentions."""
    taught = network.plain(lesson.reading.features)
    for own, rule, owner in zip(passes, taught, lesson.owners, strict=True):
        np.copyto(rule.output, own.output, where=~lesson.unanswered[owner, None])
    return taught


def _back(net: Network, hidden: Singles, shared: Singles, own: Singles, slope: Singles) -> Network:
    inner = slope @ net.output[:, :HIDDEN] * (hidden > 0)
    return Network(
        shared.T @ inner, own.T @ inner, np.column_stack([slope.T @ hidden, slope.sum(axis=0)])
    )
