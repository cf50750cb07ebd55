"""The one decision rule.

Under each type, the likeliest link is taken, or NIL if none is likely enough. The threshold
rises to twice its height as the entity seems to be in no knowledge base, since NIL is then right.
The type that is expected to get the most right wins, with its link. The tools' own answers have a
head start, so they stand unless another is clearly better.
"""

from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner
from typelink.batch.candidates import Candidates
from typelink.batch.names import Names
from typelink.methods.contextual.network import Beliefs
from typelink.methods.identity.groups import Partition, pool
from typelink.model.parameters import DecisionRule
from typelink.names.rows import WORDS

NO_TYPE = 0.5
"""Where the tools gave no type, having none is as likely to be right as not."""
LOCK_WEIGHT = 1e4
"""Of a locked mention, beside 1 for another."""


class Pooled(NamedTuple):
    """What is believed of each mention's entity."""

    beliefs: Beliefs
    link: Floats
    """For each link, the probability of its entity, however that is spelled."""
    nil: Floats
    """For each mention, the probability that its entity is in no knowledge base."""
    proposed: Flags
    """Whether the linker chose it for any of the entity's mentions."""
    scale: Floats
    none_scale: Floats
    """What each link's, and each mention's other answers', own probability was multiplied by."""


def pool_entities(
    c: Candidates, leader: Ints, names: Names, groups: Partition, entities: Partition, b: Beliefs
) -> Pooled:
    """Give the mentions of an entity the mean of their groups' beliefs in links. A group counts as
    the square root of its size, times the words of its name."""
    count, entity = len(leader), names.entity
    weights = np.where(c.link_locked, LOCK_WEIGHT, 1) / np.sqrt(np.diff(groups.start))[groups.part]
    weights *= np.maximum(names.texts[:, WORDS], 1)
    weights /= np.bincount(entities.part, weights)[entities.part]
    alone = Partition(np.arange(count), np.arange(count + 1), np.arange(count))
    chosen = np.zeros(len(entity) + 1)
    chosen[leader] = 1
    own = pool(alone, np.ones(count), c.link_start, entity, b.link)
    pooled = Pooled(
        beliefs=b._replace(linked=b.linked.copy(), nil=b.nil.copy(), type=b.type.copy()),
        link=pool(entities, weights, c.link_start, entity, b.link),
        nil=np.bincount(entities.part, weights * b.nil.sum(axis=1)).astype(float)[entities.part],
        proposed=pool(entities, weights, c.link_start, entity, chosen[:-1]) > 0,
        scale=np.ones(len(entity)),
        none_scale=np.ones(count),
    )
    _rescale(c, entities, own, b, pooled)
    return pooled


def choose(
    c: Candidates, leader: Ints, pooled: Pooled, rule: DecisionRule
) -> tuple[Ints, Ints, Floats]:
    """Each mention's type and link, and the probability that both are right."""
    types, links, confidence = c.best_type.copy(), leader.copy(), np.ones(len(leader))
    _choose(c, pooled, rule.threshold, rule.margin, types, links, confidence)
    return types, links, confidence


@jit_inner
def _rescale(c: Candidates, entities: Partition, own: Floats, b: Beliefs, pooled: Pooled) -> None:
    """Each link keeps its own odds of the types."""
    new = pooled.beliefs
    for m in range(len(b.none)):
        n, none = entities.part[m], 1.0
        if c.link_locked[m] or entities.start[n + 1] - entities.start[n] == 1:
            continue
        for k in range(c.link_start[m], c.link_start[m + 1]):
            pooled.scale[k] = pooled.link[k] / own[k]
            none -= pooled.scale[k] * b.link[k]
        pooled.none_scale[m] = max(none, 1e-12) / b.none[m]
        for t in range(b.type.shape[1]):
            new.nil[m, t] *= pooled.none_scale[m]
            new.type[m, t] = pooled.none_scale[m] * (b.nil[m, t] + b.missing[m, t])
            for k in range(c.link_start[m], c.link_start[m + 1]):
                new.linked[k, t] *= pooled.scale[k]
                new.type[m, t] += new.linked[k, t]


@jit_inner
def _choose(
    c: Candidates,
    pooled: Pooled,
    threshold: float,
    margin: float,
    types: Ints,
    links: Ints,
    confidence: Floats,
) -> None:
    b = pooled.beliefs
    for m in range(len(types)):
        if c.passed[m]:
            continue
        own_type, own_link, top = types[m], links[m], -1.0
        for t in range(NONE if own_type == NONE else 0, b.type.shape[1]):
            if c.type_locked[m] and t != own_type:
                continue
            link, value = _choose_link(c, pooled, m, t, own_link, threshold, margin)
            worth = (NO_TYPE if t == NONE else b.type[m, t]) * (1 + value)
            worth += margin if t == own_type and t != NONE else 0.0
            if worth > top + 1e-9:
                top, types[m], links[m] = worth, t, link
        confidence[m] = min(
            _share(b.nil[m] if links[m] == NONE else b.linked[links[m]], types[m]), 1
        )


@jit_inner
def _choose_link(
    c: Candidates, pooled: Pooled, m: int, t: int, own: int, threshold: float, margin: float
) -> tuple[int, float]:
    """The best link under a type, and its probability there, with any head start."""
    if c.link_locked[m]:
        return own, 1.0
    b, least = pooled.beliefs, threshold * (1 + pooled.nil[m]) + margin
    best, top, lead = NONE, least, -1.0
    for k in range(c.link_start[m], c.link_start[m + 1]):
        value = pooled.link[k] * _share(b.linked[k], t) / _share(b.linked[k], NONE)
        value /= _share(b.type[m], t)
        ahead = value + (margin if k == own else 0.0)
        value += margin if pooled.proposed[k] else 0.0
        if value > least - 1e-9 and ahead > lead + 1e-9:
            best, top, lead = k, value, ahead
    return best, top


@jit_inner
def _share(by_type: Floats, t: int) -> float:
    """One type's probability, or for NONE that of all of them."""
    if t != NONE:
        return float(1e-300 + by_type[t])
    total = 1e-300
    for each in range(len(by_type)):
        total += by_type[each]
    return total
