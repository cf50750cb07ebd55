"""JPARK: the posterior of a pair, with annotations independent given the entity's class set."""

from functools import partial

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT, Candidates
from typelink.batch.layers import Chains
from typelink.methods import coupling
from typelink.methods.base import Decision, Scores, choose
from typelink.methods.effects import Changes, Effects, in_layers, log_ratio
from typelink.model.counts import Tables
from typelink.model.settings import JparkSettings

CHAIN_WEIGHT = 0.8
"""What a sure chain's other members count for, beside a mention's own posterior of 1 in all."""


class Jpark:
    def __init__(self, tables: Tables, settings: JparkSettings) -> None:
        self._nil_score = settings.nil_score if settings.nil else ABSENT
        width = len(tables.types)
        given, marginal = tables.likelihoods(settings.alpha)
        ratio = np.divide(given, marginal, out=np.ones_like(given), where=marginal > 0)
        self._ratio = np.ascontiguousarray(ratio.T)
        self._type_ratio = given[:width] @ self._ratio
        nil = tables.nil[:width]
        given_nil = nil / nil.sum() @ given[:width] if nil.any() else marginal[0]
        self._nil_ratio = given_nil @ self._ratio

    def decide(self, batch: Batch) -> Decision:
        c = batch.candidates
        columns, label_fit = batch.entities.nearest[c.link_set], batch.evidence.label_fit(c)
        scores = Scores(
            *_posterior(c, columns, self._ratio, self._nil_ratio, self._nil_score, label_fit)
        )
        labelings = None
        if len(batch.factors.label):
            heard = coupling.messages(
                batch.factors, c.link_start, columns, self._ratio, self._type_ratio,
                *_beliefs(c, *scores),
            )  # fmt: skip
            _multiply(c, *scores, np.unique(batch.factors.argument), heard.link, heard.type)
            labelings = heard.labelings
        if len(batch.chains.mention):
            _spread(c, *scores, batch.chains)
        effects = partial(self._effects, batch, columns, label_fit, scores)
        return choose(batch, scores, labelings=labelings)._replace(effects=effects)

    def _effects(
        self, batch: Batch, columns: Ints, label_fit: Floats, scores: Scores, changes: Changes
    ) -> Effects:
        """The log ratio of each term of the posterior. The rest is the other layers' doing."""
        c, at = batch.candidates, changes.mention
        width, typed = c.type_p.shape[1], c.best_type[at] != NONE
        type_p = np.maximum(c.type_p, 0)
        nil_p = np.where(c.nil_p == ABSENT, self._nil_score, c.nil_p)
        link_p = np.where(changes.link == NONE, nil_p[at], np.append(c.link_p, 0)[changes.link])

        def fit(kinds: Ints, ratio: Floats, nil_ratio: Floats) -> Floats:
            unlinked = np.broadcast_to(nil_ratio[:width], type_p.shape)
            return changes._replace(type=kinds).values(ratio * np.exp(label_fit), unlinked)

        # With no type, the labels' fit is the same under every type, and is all that classes say.
        classes = fit(np.zeros_like(changes.type), np.ones(width), np.ones(width))
        ratio = self._ratio[columns, :width]
        by_type = fit(changes.type, ratio, self._nil_ratio)
        if (summed := changes.type == NONE).any():
            weighted = ratio * type_p.repeat(np.diff(c.link_start), axis=0) * np.exp(label_fit)
            by_type[summed] = changes.values(weighted, type_p * self._nil_ratio[:width])[summed]
        weighed = np.append(c.link_own, False)[c.link_start[at]] & (np.diff(c.link_start)[at] > 0)
        effects: Effects = {
            ("tagger", "type"): log_ratio(type_p[at, changes.type]) * ~summed.any(axis=0),
            ("linker", "link"): log_ratio(link_p),
            ("classes", "type"): log_ratio(np.where(typed, by_type, classes)) * weighed,
        }
        rest = changes.log_odds(*scores) - sum(effects.values())
        return effects | {("layers", "link"): rest * in_layers(batch, at)}


@jit
def _normalise(linked: Floats, unlinked: Floats) -> None:
    """Scale one mention's pairs to sum to 1."""
    total = 0.0
    for t in range(len(unlinked)):
        total += max(unlinked[t], 0.0)
        for k in range(len(linked)):
            total += max(linked[k, t], 0.0)
    for t in range(len(unlinked)):
        if unlinked[t] > 0:
            unlinked[t] /= total
        for k in range(len(linked)):
            if linked[k, t] > 0:
                linked[k, t] /= total


@jit
def _posterior(
    c: Candidates,
    columns: Ints,
    ratio: Floats,
    nil_ratio: Floats,
    nil_score: float,
    label_fit: Floats,
) -> tuple[Floats, Floats]:
    count, width = c.type_p.shape
    linked, unlinked = np.full((len(c.link_p), width), ABSENT), np.full((count, width), ABSENT)
    for m in range(count):
        first, last = c.link_start[m], c.link_start[m + 1]
        if first == last or not c.link_own[first]:
            continue
        nil = c.nil_p[m]
        type_sum, link_sum = 0.0, max(nil, 0.0)
        for t in range(width):
            type_sum += max(c.type_p[m, t], 0.0)
        for k in range(first, last):
            link_sum += c.link_p[k]
        if link_sum == 0 and nil != ABSENT:
            nil = 1.0
        if nil == ABSENT and not c.link_locked[m]:
            nil = nil_score
        if c.best_type[m] == NONE and label_fit[first:last].any():  # labels with no type
            for k in range(first, last):
                if c.link_own[k]:
                    linked[k, 0] = (c.link_p[k] if link_sum > 0 else 1) * np.exp(label_fit[k, 0])
            unlinked[m, 0] = nil
        for t in range(width):
            if c.type_p[m, t] == ABSENT:
                continue
            p = c.type_p[m, t] if type_sum > 0 else 1.0  # all zero: the tool has no preference
            for k in range(first, last):
                if c.link_own[k]:
                    linked[k, t] = p * (c.link_p[k] if link_sum > 0 else 1.0) * ratio[columns[k], t]
                    if label_fit[k, t]:
                        linked[k, t] *= np.exp(label_fit[k, t])
            if nil != ABSENT:
                unlinked[m, t] = p * nil * nil_ratio[t]
        _normalise(linked[first:last], unlinked[m])
    return linked, unlinked


@jit
def _beliefs(c: Candidates, linked: Floats, unlinked: Floats) -> tuple[Floats, Floats]:
    """The marginals over links and over types; a tool's own scores where it spoke alone."""
    links, types = np.maximum(linked, 0).sum(axis=1), np.maximum(unlinked, 0)
    for m in range(len(types)):
        first, last = c.link_start[m], c.link_start[m + 1]
        for k in range(first, last):
            types[m] += np.maximum(linked[k], 0)
        if types[m].sum() == 0:
            links[first:last], types[m] = c.link_p[first:last], np.maximum(c.type_p[m], 0)
        types[m] = (types[m] + 1e-12) / (types[m] + 1e-12).sum()
    return links, types


@jit
def _open_unlinked(c: Candidates, unlinked: Floats, m: int) -> None:
    """Let other layers revise the type of a mention that has no link of its own."""
    first = c.link_start[m]
    if first == c.link_start[m + 1] or not c.link_own[first]:
        unlinked[m] = c.type_p[m]


@jit
def _multiply(
    c: Candidates, linked: Floats, unlinked: Floats, mentions: Ints, link: Floats, kind: Floats
) -> None:
    """Multiply in the roles' and relations' ratios, given as logarithms."""
    for m in mentions:
        first, last = c.link_start[m], c.link_start[m + 1]
        _open_unlinked(c, unlinked, m)
        top = max(kind[m].max(), link[first:last].max() if last > first else -np.inf)
        for t in range(unlinked.shape[1]):
            if unlinked[m, t] > 0:
                unlinked[m, t] *= np.exp(kind[m, t] - top)
            for k in range(first, last):
                if linked[k, t] > 0:
                    linked[k, t] *= np.exp(link[k] - top)
        _normalise(linked[first:last], unlinked[m])


@jit
def _spread(c: Candidates, linked: Floats, unlinked: Floats, chains: Chains) -> None:
    """Mix each mention's posterior with the mean of its chain's other members.

    The mixture is bounded, so a chain cannot overturn a posterior that is nearly sure.
    """
    width = unlinked.shape[1]
    for m in chains.mention:
        if not (unlinked[m] > 0).any():
            _open_unlinked(c, unlinked, m)
    before, before_unlinked = np.maximum(linked, 0), np.maximum(unlinked, 0)
    for n in range(len(chains.confidence)):
        members = chains.mention[chains.start[n] : chains.start[n + 1]]
        pooled, types, typed, linking = {NONE: np.zeros(width)}, np.zeros(width), 0, 0
        for m in members:
            types += before_unlinked[m]
            typed += c.best_type[m] != NONE
            linking += c.best_type[m] != NONE and c.best_link[m] != NONE
            for k in range(c.link_start[m], c.link_start[m + 1]):
                pooled[c.link_row[k]] = pooled.get(c.link_row[k], pooled[NONE]) + before[k]
                types += before[k]
        weight = CHAIN_WEIGHT * chains.confidence[n]
        for m in members:
            first, last = c.link_start[m], c.link_start[m + 1]
            says_type, says_link = c.best_type[m] != NONE, c.best_link[m] != NONE
            if c.passed[m] or typed == says_type or (says_link and not says_type):
                continue
            own = before_unlinked[m] + before[first:last].sum(axis=0)
            if linking > says_link:
                # A mention with no link of its own takes the chain's as far as its type allows.
                fit = own if says_type and not says_link else np.ones(width)
                for k in range(first, last):
                    heard = np.maximum(pooled[c.link_row[k]] - before[k], 0) / (linking - says_link)
                    linked[k] = np.maximum(linked[k], 0) + weight * heard * fit
                if not says_type:  # a pronoun is unlinked as far as its chain is doubtful
                    unlinked[m] = (CHAIN_WEIGHT - weight) * types / typed
                elif not says_link and c.nil_p[m] == ABSENT:
                    unlinked[m] = before_unlinked[m] * (1 - weight)
            elif not says_link:
                heard = np.maximum(types - own, 0) / (typed - says_type)
                unlinked[m] = np.maximum(unlinked[m], 0) + weight * heard
    for m in chains.mention:
        _normalise(linked[c.link_start[m] : c.link_start[m + 1]], unlinked[m])
