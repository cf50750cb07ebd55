"""The features that depend on what is believed of the other mentions."""

from typing import NamedTuple

import numpy as np

from typelink.arrays import jit, jit_inner
from typelink.batch.arrange import NONE, Candidates
from typelink.batch.layers import Chains
from typelink.methods.contextual.columns import L, M, T
from typelink.methods.contextual.features import Features
from typelink.methods.contextual.profiles import Profiles, Singles
from typelink.methods.contextual.survey import Survey
from typelink.model.parameters import EVIDENCE

NEGLIGIBLE = 5e-3


class Beliefs(NamedTuple):
    """Marginal probabilities."""

    link: Singles
    type: Singles
    rest: Singles
    """Mentions by two: NIL, and an entity missing from the candidates."""


@jit_inner
def _add_group(
    c: Candidates,
    s: Survey,
    f: Features,
    b: Beliefs,
    g: int,
    slots: Singles,
    types: Singles,
    rest: Singles,
) -> None:
    """Add a group's mean beliefs: in entities and stems, in types, and in the rest."""
    weight = np.float32(1 / (s.member_start[g + 1] - s.member_start[g]))
    for m in s.member[s.member_start[g] : s.member_start[g + 1]]:
        for k in range(c.link_start[m], c.link_start[m + 1]):
            if b.link[k] > NEGLIGIBLE:
                slots[s.entity_slot[k]] += weight * b.link[k]
                for at in range(s.extra_start[k], s.extra_start[k + 1]):
                    slots[s.extra_slot[at]] += weight * b.link[k]
        for t in range(len(types)):
            types[t] += weight * b.type[m, t]
        rest[0] += weight * b.rest[m, 0]
        rest[1] += weight * b.rest[m, 1]
        if c.best_type[m] != NONE:
            rest[2] += weight * (1 - b.type[m, c.best_type[m]])
        if c.best_link[m] != NONE:
            rest[3] += weight * max(1 - b.link[c.best_link[m]] - b.rest[m, 0] - b.rest[m, 1], 0)


@jit_inner
def _clear(c: Candidates, s: Survey, m: int, slots: Singles) -> None:
    for k in range(c.link_start[m], c.link_start[m + 1]):
        slots[s.entity_slot[k]] = 0
    for at in range(s.extra_start[c.link_start[m]], s.extra_start[c.link_start[m + 1]]):
        slots[s.extra_slot[at]] = 0


@jit
def _saturate(count: float) -> float:
    return max(count, 0.0) / (max(count, 0.0) + 1)


@jit_inner
def _from_document(
    c: Candidates, s: Survey, f: Features, b: Beliefs, slots: Singles, sums: Singles
) -> None:
    """`slots` (zeros, and left so) and `sums` have a row for the document and one for a group."""
    width, total, own = b.type.shape[1], slots[0], slots[1]
    types, own_types, rest, own_rest = sums[0, 4:], sums[1, 4:], sums[0, :4], sums[1, :4]
    for d in range(len(s.group_start) - 1):
        first, last = s.group_start[d], s.group_start[d + 1]
        sums[0].fill(0)
        for g in range(first, last):
            _add_group(c, s, f, b, g, total, types, rest)
        others = last - first + 1.0  # the other groups, and two imagined ones
        for g in range(first, last):
            sums[1].fill(0)
            _add_group(c, s, f, b, g, own, own_types, own_rest)
            members = s.member[s.member_start[g] : s.member_start[g + 1]]
            for m in members:
                x = f.mention[m]
                x[M.SAME_TEXT_NIL], x[M.SAME_TEXT_MISSING] = own_rest[0], own_rest[1]
                x[M.DOCUMENT_UNLINKED] = (rest[0] + rest[1] - own_rest[0] - own_rest[1]) / others
                x[M.DOCUMENT_TYPES_CHANGED] = (rest[2] - own_rest[2]) / others
                x[M.DOCUMENT_LINKS_CHANGED] = (rest[3] - own_rest[3]) / others
                for t in range(width):
                    y = f.type[m * width + t]
                    y[T.BELIEF], y[T.SAME_TEXT] = b.type[m, t], own_types[t]
                    y[T.DOCUMENT] = (types[t] - own_types[t]) / others
                    for side in range(2):
                        if s.neighbour[m, side] != NONE:
                            y[T.BEFORE + side] = b.type[s.neighbour[m, side], t]
                for k in range(c.link_start[m], c.link_start[m + 1]):
                    y, slot = f.link[k], s.entity_slot[k]
                    elsewhere = max(total[slot] - own[slot], 0)
                    y[L.BELIEF], y[L.SAME_TEXT] = b.link[k], own[slot]
                    y[L.ELSEWHERE], y[L.ELSEWHERE_AT_ALL] = (
                        _saturate(elsewhere),
                        _saturate(20 * elsewhere),
                    )
                    mean, least, share = 0.0, 1.0, 0.0
                    for at in range(s.extra_start[k], s.extra_start[k + 1]):
                        stem = total[s.extra_slot[at]] - own[s.extra_slot[at]]
                        near = _saturate(5 * stem)
                        mean, least = mean + near, min(least, near)
                        share += _saturate(10 * stem / others)
                    stems = s.extra_start[k + 1] - s.extra_start[k]
                    if stems:
                        y[L.STEMS], y[L.STEMS_LEAST] = mean / stems, least
                        y[L.STEMS_SHARE] = share / stems
            for m in members:
                _clear(c, s, m, own)
        for m in s.member[s.member_start[first] : s.member_start[last]]:
            _clear(c, s, m, total)


@jit_inner
def _from_longer(c: Candidates, s: Survey, f: Features, b: Beliefs, slots: Singles) -> None:
    width = b.type.shape[1]
    for m, longer in enumerate(s.longer):
        if longer == NONE:
            continue
        for k in range(c.link_start[longer], c.link_start[longer + 1]):
            slots[s.entity_slot[k]] += b.link[k]
        for k in range(c.link_start[m], c.link_start[m + 1]):
            f.link[k, L.LONGER] = slots[s.entity_slot[k]]
        _clear(c, s, longer, slots)
        x = f.mention[m]
        x[M.LONGER_NIL], x[M.LONGER_MISSING] = b.rest[longer, 0], b.rest[longer, 1]
        x[M.LONGER_TYPE_SURE] = x[M.LONGER_TYPES_AGREE] = 0
        for t in range(width):
            f.type[m * width + t, T.LONGER] = b.type[longer, t]
            x[M.LONGER_TYPE_SURE] = max(x[M.LONGER_TYPE_SURE], b.type[longer, t])
            x[M.LONGER_TYPES_AGREE] += b.type[longer, t] * b.type[m, t]


@jit
def _from_chains(c: Candidates, s: Survey, f: Features, b: Beliefs, chains: Chains) -> None:
    """The mean belief of a chain's other members, times its confidence. Members with no
    candidates have no say, and a mention in several chains hears the surest."""
    width, slots = b.type.shape[1], np.zeros(s.slots, np.float32)
    for n in np.argsort(chains.confidence, kind="mergesort"):
        members, trust = chains.mention[chains.start[n] : chains.start[n + 1]], chains.confidence[n]
        types, rest, typed, linked = np.zeros(width), np.zeros(2), 0, 0
        for m in members:
            if c.best_type[m] != NONE:
                types += b.type[m]
                typed += 1
            if c.best_link[m] != NONE or c.nil_p[m] >= 0:
                rest += b.rest[m]
                linked += 1
                for k in range(c.link_start[m], c.link_start[m + 1]):
                    slots[s.entity_slot[k]] += b.link[k]
        for m in members:
            says_type, says_link = c.best_type[m] != NONE, c.best_link[m] != NONE or c.nil_p[m] >= 0
            x, scale = f.mention[m], trust / max(linked - says_link, 1)
            x[M.CHAIN], x[M.CHAIN_TYPES_AGREE] = trust, 0
            x[M.CHAIN_NIL] = scale * (rest[0] - says_link * b.rest[m, 0])
            x[M.CHAIN_MISSING] = scale * (rest[1] - says_link * b.rest[m, 1])
            for k in range(c.link_start[m], c.link_start[m + 1]):
                f.link[k, L.CHAIN] = scale * (slots[s.entity_slot[k]] - says_link * b.link[k])
            for t in range(width):
                heard = trust * (types[t] - says_type * b.type[m, t]) / max(typed - says_type, 1)
                f.type[m * width + t, T.CHAIN] = heard
                x[M.CHAIN_TYPES_AGREE] += heard * b.type[m, t]
        for m in members:
            _clear(c, s, m, slots)


@jit_inner
def _class_evidence(
    c: Candidates,
    s: Survey,
    f: Features,
    b: Beliefs,
    p: Profiles,
    d: int,
    sums: Singles,
    out: Singles,
) -> None:
    """How well each link's classes, and those of its name, suit the document's other groups.

    `sums` has room for each group's classes and company, and for their total.
    """
    first, last, width = s.group_start[d], s.group_start[d + 1], p.presence.shape[1] // 2
    total = sums[last - first]
    sums[: last - first + 1].fill(0)
    for g in range(first, last):
        own, weight = sums[g - first], np.float32(1 / (s.member_start[g + 1] - s.member_start[g]))
        for m in s.member[s.member_start[g] : s.member_start[g + 1]]:
            for k in range(c.link_start[m], c.link_start[m + 1]):
                if b.link[k] > NEGLIGIBLE:
                    share, row = weight * b.link[k], p.presence[f.profile[k, 0]]
                    for at in range(2 * width):
                        own[at] += share * row[at]
        for at in range(2 * width):
            total[at] += own[at]
    scale = np.float32(1 / (last - first + 1))
    for g in range(first, last if last > first + 1 else first):
        others = sums[g - first]
        for at in range(2 * width):
            others[at] = (total[at] - others[at]) * scale
        for m in s.member[s.member_start[g] : s.member_start[g + 1]]:
            for k in range(c.link_start[m], c.link_start[m + 1]):
                for side in range(2):
                    row, alike, near = f.profile[k, side], np.float32(0), np.float32(0)
                    for at in range(p.class_start[row], p.class_start[row + 1]):
                        alike += p.class_weight[at] * others[p.class_column[at]]
                        near += p.class_weight[at] * others[width + p.class_column[at]]
                    out[k, 2 * side], out[k, 2 * side + 1] = 4 * alike, 2 * near


@jit
def update(
    c: Candidates, s: Survey, f: Features, b: Beliefs, p: Profiles, chains: Chains
) -> Singles:
    """Rewrite the features that depend on beliefs, and return the links' class evidence."""
    slots = np.zeros((2, s.slots), np.float32)
    _from_document(c, s, f, b, slots, np.empty((2, 4 + b.type.shape[1]), np.float32))
    _from_longer(c, s, f, b, slots[0])
    if len(chains.confidence):
        _from_chains(c, s, f, b, chains)
    evidence, most = np.zeros((len(b.link), EVIDENCE), np.float32), 0
    for d in range(len(s.group_start) - 1):
        most = max(most, s.group_start[d + 1] - s.group_start[d])
    sums = np.empty((most + 1, p.presence.shape[1]), np.float32)
    for d in range(len(s.group_start) - 1):
        _class_evidence(c, s, f, b, p, d, sums, evidence)
    return evidence
