"""JPARK: the posterior of a pair, with annotations independent given the entity's class set."""

import numpy as np

from typelink.batch import ABSENT, Batch, Candidates
from typelink.compiled import jit
from typelink.methods.base import Decision, Scores, choose
from typelink.settings import JparkSettings
from typelink.tables import Floats, Ints, Tables


class Jpark:
    def __init__(self, tables: Tables, settings: JparkSettings) -> None:
        self._nil_score = settings.nil_score if settings.nil else ABSENT
        width = len(tables.types)
        given, marginal = tables.likelihoods(settings.alpha)
        ratio = np.divide(given, marginal, out=np.ones_like(given), where=marginal > 0)
        self._ratio = np.ascontiguousarray(ratio[:width].T)
        nil = tables.nil[:width]
        given_nil = nil / nil.sum() @ given[:width] if nil.any() else marginal[0]
        self._nil_ratio = given_nil @ self._ratio

    def decide(self, batch: Batch) -> Decision:
        columns = batch.entities.nearest[batch.candidates.link_set]
        scores = _posterior(
            batch.candidates, columns, self._ratio, self._nil_ratio, self._nil_score
        )
        return choose(batch, Scores(*scores))


@jit
def _posterior(
    c: Candidates, columns: Ints, ratio: Floats, nil_ratio: Floats, nil_score: float
) -> tuple[Floats, Floats]:
    count, width = c.type_p.shape
    linked, unlinked = np.full((len(c.link_p), width), ABSENT), np.full((count, width), ABSENT)
    for m in range(count):
        first, last = c.link_start[m], c.link_start[m + 1]
        nil = c.nil_p[m]
        type_sum, link_sum = 0.0, max(nil, 0.0)
        for t in range(width):
            type_sum += max(c.type_p[m, t], 0.0)
        for k in range(first, last):
            link_sum += c.link_p[k]
        if first == last:
            continue
        if link_sum == 0 and nil != ABSENT:
            nil = 1.0
        if nil == ABSENT and not c.link_locked[m]:
            nil = nil_score
        total = 0.0
        for t in range(width):
            if c.type_p[m, t] == ABSENT:
                continue
            p = c.type_p[m, t] if type_sum > 0 else 1.0  # all zero: the tool has no preference
            for k in range(first, last):
                if c.link_own[k]:
                    linked[k, t] = p * (c.link_p[k] if link_sum > 0 else 1.0) * ratio[columns[k], t]
                    total += linked[k, t]
            if nil != ABSENT:
                unlinked[m, t] = p * nil * nil_ratio[t]
                total += unlinked[m, t]
        for t in range(width):
            for k in range(first, last):
                if linked[k, t] > 0:
                    linked[k, t] /= total
            if unlinked[m, t] > 0:
                unlinked[m, t] /= total
    return linked, unlinked
