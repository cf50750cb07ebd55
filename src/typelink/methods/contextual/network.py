"""From features to a probability for each (type, link) pair.

Three small networks adjust the tools' log scores: one for links, one for types, and one for the
rest (NIL, or an entity missing from the candidates). None of them sees the knowledge base. The
link network only says how much each piece of class evidence counts, so an entity without classes
gets no evidence, rather than evidence against it.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from typelink.arrays import Ints, jit, jit_inner
from typelink.methods.contextual.columns import L, M, T
from typelink.methods.contextual.context import Beliefs
from typelink.methods.contextual.features import Features
from typelink.methods.contextual.instructions import product
from typelink.methods.contextual.profiles import Profiles, Singles
from typelink.model.parameters import EVIDENCE, HIDDEN, OUTPUTS, Layer, Round

WIDEST = max(OUTPUTS.values())
"""Every network's outputs are padded to this many."""
_REMOTE = np.float32(-16)
INPUTS: dict[str, Sequence[IntEnum]] = {"link": list(L), "type": list(T), "rest": []}


class Network(NamedTuple):
    shared: Singles
    """The mention's features by hidden units."""
    own: Singles
    output: Singles
    """Outputs by hidden units and a bias."""


class Weights(NamedTuple):
    link: Network
    type: Network
    rest: Network


class Evidence(NamedTuple):
    link: Singles
    type: Singles
    """Mentions by types: what roles and relations say."""


class Pass(NamedTuple):
    """A network's activations, which training needs, and its outputs."""

    hidden: Singles
    output: Singles


class Joint(NamedTuple):
    linked: Singles
    """Links by types."""
    nil: Singles
    missing: Singles
    """Mentions by types."""
    beliefs: Beliefs


def _names(part: str) -> list[str]:
    return [each.name.lower() for each in M] + [
        f"{part}.{each.name.lower()}" for each in INPUTS[part]
    ]


def load(stored: Round) -> Weights:
    networks = []
    for part in OUTPUTS:
        layer = getattr(stored, part)
        hidden = np.array([layer.hidden.get(n, [0] * HIDDEN) for n in _names(part)], np.float32)
        output = np.array(layer.output, np.float32).reshape(OUTPUTS[part], HIDDEN + 1)
        shared, own = np.split(hidden.reshape(-1, HIDDEN), [len(M)])
        networks.append(Network(shared, own, output))
    return Weights(*networks)


def store(weights: Weights) -> Round:
    layers = []
    for part, network in zip(OUTPUTS, weights, strict=True):
        hidden, output = (
            (np.round(each.astype(np.float64), 3) + 0.0).tolist()
            for each in (np.concatenate([network.shared, network.own]), network.output)
        )
        layers.append(Layer(dict(zip(_names(part), hidden, strict=True)), output))
    return Round(*layers)


_base, _hidden, _output = product(HIDDEN), product(HIDDEN, rectified=True), product(WIDEST)


@jit_inner
def _run(
    net: Network,
    shared: Singles,
    own: Singles,
    start: Ints,
    second: Singles,
    base: Singles,
    done: Pass,
) -> None:
    for m in range(len(shared)):
        if start[m] < start[m + 1]:
            _base(base[1], base[0], shared[m], net.shared)
        for row in range(start[m], start[m + 1]):
            _hidden(done.hidden[row], base[1], own[row], net.own)
    weights, bias = second[:HIDDEN], second[HIDDEN]
    for row in range(len(done.hidden)):
        _output(done.output[row], bias, done.hidden[row], weights)


@jit
def _apply(net: Network, shared: Singles, own: Singles, start: Ints) -> Pass:
    """Run a network on each row of `own`; `start` delimits each mention's rows."""
    second = np.zeros((HIDDEN + 1, WIDEST), np.float32)
    for o in range(len(net.output)):
        for h in range(HIDDEN + 1):
            second[h, o] = net.output[o, h]
    done = Pass(
        np.empty((start[-1], HIDDEN), np.float32), np.empty((start[-1], WIDEST), np.float32)
    )
    _run(net, shared, own, start, second, np.zeros((2, HIDDEN), np.float32), done)
    return done


@jit
def forward(weights: Weights, f: Features, link_start: Ints) -> tuple[Pass, Pass, Pass]:
    each = np.arange(len(f.mention) + 1)
    return (
        _apply(weights.link, f.mention, f.link, link_start),
        _apply(weights.type, f.mention, f.type, each * f.type_offset.shape[1]),
        _apply(weights.rest, f.mention, f.mention, each),
    )


@jit
def plain(f: Features) -> tuple[Pass, Pass, Pass]:
    """The outputs that give Bayes' rule: the tools' scores as they stand, times the classes'
    ratio, with a small chance that no candidate is right."""
    link = np.zeros((len(f.link), WIDEST), np.float32)
    kind, rest = (
        np.zeros((len(f.type), WIDEST), np.float32),
        np.zeros((len(f.mention), WIDEST), np.float32),
    )
    for k in range(len(link)):
        link[k, 1] = 1
    for m in range(len(rest)):
        rest[m, 0], rest[m, 1] = 0 if f.mention[m, M.NIL_LISTED] else -5.5, -5.2
    return Pass(link[:0], link), Pass(kind[:0], kind), Pass(rest[:0], rest)


@jit
def first_beliefs(f: Features, p: Profiles, link_start: Ints) -> Beliefs:
    """What each mention says by itself."""
    evidence = Evidence(np.zeros((len(f.link), EVIDENCE), np.float32), np.zeros_like(f.type_offset))
    return posterior(plain(f), f, evidence, p, link_start).beliefs


@jit
def posterior(
    passes: tuple[Pass, Pass, Pass], f: Features, evidence: Evidence, p: Profiles, link_start: Ints
) -> Joint:
    """A softmax over each mention's pairs."""
    link, kind, rest = passes[0].output, passes[1].output, passes[2].output
    count, width = f.type_offset.shape
    linked = np.empty((len(link), width), np.float32)
    nil, missing = np.empty((count, width), np.float32), np.empty((count, width), np.float32)
    b = Beliefs(
        np.zeros(len(link), np.float32), np.zeros_like(nil), np.zeros((count, 2), np.float32)
    )
    types = np.empty(width, np.float32)
    for m in range(count):
        top = np.float32(-np.inf)
        for t in range(width):
            row = m * width + t
            types[t] = f.type_offset[m, t] + kind[row, 0] + kind[row, 1] * evidence.type[m, t]
            nil[m, t] = types[t] + f.rest_offset[m, 0] + rest[m, 0] + rest[m, 2] * p.nil_ratio[t]
            missing[m, t] = types[t] + f.rest_offset[m, 1] + rest[m, 1]
            top = max(top, nil[m, t], missing[m, t])
        for k in range(link_start[m], link_start[m + 1]):
            score = f.link_offset[k] + link[k, 0]
            for j in range(EVIDENCE):
                score += link[k, 3 + j] * evidence.link[k, j]
            for t in range(width):
                linked[k, t] = (
                    score
                    + types[t]
                    + f.label_fit[k, t]
                    + link[k, 1] * p.log_ratio[f.profile[k, 0], t]
                    + link[k, 2] * p.log_ratio[f.profile[k, 1], t]
                )
                top = max(top, linked[k, t])
        total = np.float32(0)
        for t in range(width):
            nil[m, t], missing[m, t] = np.exp(nil[m, t] - top), np.exp(missing[m, t] - top)
            total += nil[m, t] + missing[m, t]
        for k in range(link_start[m], link_start[m + 1]):
            for t in range(width):
                behind = linked[k, t] - top
                linked[k, t] = np.exp(max(behind, _REMOTE)) * (behind > _REMOTE)
                total += linked[k, t]
        scale = np.float32(1) / total
        for t in range(width):
            nil[m, t] *= scale
            missing[m, t] *= scale
            b.rest[m, 0] += nil[m, t]
            b.rest[m, 1] += missing[m, t]
            b.type[m, t] = nil[m, t] + missing[m, t]
        for k in range(link_start[m], link_start[m + 1]):
            for t in range(width):
                linked[k, t] *= scale
                b.link[k] += linked[k, t]
                b.type[m, t] += linked[k, t]
    return Joint(linked, nil, missing, b)
