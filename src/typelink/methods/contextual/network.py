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

from typelink.compiled import jit, jit_inner
from typelink.methods.contextual.columns import L, M, T
from typelink.methods.contextual.context import Beliefs
from typelink.methods.contextual.features import Features
from typelink.methods.contextual.parameters import EVIDENCE, HIDDEN, OUTPUTS, Layer, Round
from typelink.methods.contextual.profiles import Profiles, Singles
from typelink.tables import Ints

BLOCK, STRIDE = 256, 272
"""Rows at a time, and their buffers' length, which for the cache's sake is no power of two."""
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


@jit_inner
def _add_product(weights: Singles, inputs: Singles, outputs: Singles, count: int) -> None:
    """outputs += weights.T @ inputs, for the first `count` columns of each.

    BLAS is no faster at these sizes, and its last bits depend on what else is in the batch.
    """
    for o in range(0, weights.shape[1], 2):
        y, z = outputs[o], outputs[o + 1]
        for i in range(0, len(weights), 4):
            a, b, c, d = inputs[i], inputs[i + 1], inputs[i + 2], inputs[i + 3]
            p, q, r, s = weights[i, o], weights[i + 1, o], weights[i + 2, o], weights[i + 3, o]
            t, u = weights[i, o + 1], weights[i + 1, o + 1]
            v, w = weights[i + 2, o + 1], weights[i + 3, o + 1]
            for n in range(count):
                e, f, g, h = a[n], b[n], c[n], d[n]
                y[n] = y[n] + p * e + q * f + r * g + s * h
                z[n] = z[n] + t * e + u * f + v * g + w * h


@jit
def _padded(weights: Singles) -> Singles:
    rows, columns = weights.shape
    padded = np.zeros((rows + -rows % 4, columns + columns % 2), np.float32)
    for i in range(rows):
        for o in range(columns):
            padded[i, o] = weights[i, o]
    return padded


@jit_inner
def _add_rows(weights: Singles, rows: Singles, scratch: Singles, outputs: Singles) -> None:
    """Add the product for up to BLOCK rows, each of which becomes a column of `outputs`."""
    for n in range(len(rows)):
        for i in range(rows.shape[1]):
            scratch[i, n] = rows[n, i]
    _add_product(weights, scratch, outputs, len(rows) + -len(rows) % 32)


@jit
def _apply(net: Network, shared: Singles, own: Singles, start: Ints, keep: bool) -> Pass:
    """Run a network on each row of `own`; `start` delimits each mention's rows."""
    count, outputs = start[-1], len(net.output)
    done = Pass(
        np.empty((count * keep, HIDDEN), np.float32), np.empty((count, outputs), np.float32)
    )
    first_shared, first_own = _padded(net.shared), _padded(net.own)
    second = _padded(net.output[:, :HIDDEN].T)
    scratch = np.zeros((max(len(first_shared), len(first_own)), STRIDE), np.float32)
    base, hidden = np.empty((HIDDEN, STRIDE), np.float32), np.zeros((HIDDEN, STRIDE), np.float32)
    output, owner = np.empty((second.shape[1], STRIDE), np.float32), np.empty(BLOCK, np.uint32)
    for begin in range(0, len(shared), BLOCK):
        end, m = min(begin + BLOCK, len(shared)), begin
        base.fill(0)
        _add_rows(first_shared, shared[begin:end], scratch, base)
        for first in range(start[begin], start[end], BLOCK):
            size = min(BLOCK, start[end] - first)
            for n in range(size):
                while start[m + 1] <= first + n:
                    m += 1
                owner[n] = m - begin
            for h in range(HIDDEN):
                for n in range(size):
                    hidden[h, n] = base[h, owner[n]]
            if len(first_own):
                _add_rows(first_own, own[first : first + size], scratch, hidden)
            for h in range(HIDDEN):
                for n in range(size):
                    hidden[h, n] = max(hidden[h, n], np.float32(0))
            output.fill(0)
            _add_product(second, hidden, output, size + -size % 32)
            for n in range(size):
                for o in range(outputs):
                    done.output[first + n, o] = output[o, n] + net.output[o, HIDDEN]
                for h in range(HIDDEN * keep):
                    done.hidden[first + n, h] = hidden[h, n]
    return done


@jit
def forward(weights: Weights, f: Features, link_start: Ints, keep: bool) -> tuple[Pass, Pass, Pass]:
    """Run the three networks; `keep` keeps their activations."""
    each = np.arange(len(f.mention) + 1)
    return (
        _apply(weights.link, f.mention, f.link, link_start, keep),
        _apply(weights.type, f.mention, f.type, each * f.type_offset.shape[1], keep),
        _apply(weights.rest, f.mention, f.mention, each, keep),
    )


@jit
def plain(f: Features) -> tuple[Pass, Pass, Pass]:
    """The outputs that give Bayes' rule: the tools' scores as they stand, times the classes'
    ratio, with a small chance that no candidate is right."""
    link = np.zeros((len(f.link), 3 + EVIDENCE), np.float32)
    kind, rest = np.zeros((len(f.type), 2), np.float32), np.zeros((len(f.mention), 3), np.float32)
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
                linked[k, t] = np.exp(linked[k, t] - top) if linked[k, t] > top - 16 else 0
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
