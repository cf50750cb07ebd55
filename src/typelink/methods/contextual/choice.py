"""From the pairs' probabilities to one choice a mention.

It is the likeliest pair, within limits that keep a revision from doing harm: a needless change
costs users more than a missed one, and annotation conventions differ between corpora.
"""

import numpy as np

from typelink.arrays import Floats, Ints, jit, jit_inner
from typelink.batch.arrange import ABSENT, NONE, Candidates
from typelink.batch.entities import UNKNOWN
from typelink.methods.contextual.columns import L, M
from typelink.methods.contextual.features import Features
from typelink.methods.contextual.network import Joint
from typelink.methods.contextual.profiles import Profiles

ONLY_TYPE_ODDS = 8.0
"""A tagger's only answer gives way to a type that is this many times likelier,"""
CLASH, CLASH_ODDS = -4.4, 0.5
"""or at these odds, where the entity's classes all but rule it out (a log ratio under CLASH)."""
LINK_ODDS = 1.3
"""The linker's best, which may be its own NIL, gives way to another link at these odds."""
HOPELESS, HOPELESS_ALONE = 0.05, 0.025
"""A link below this probability is rejected; the second is for a linker's only answer. That NIL is
merely likelier is not enough, since how often it is right differs most between corpora."""
BORROWED = 0.35
"""The probability that a coreferent mention's link needs."""
SURE_TYPE, CHAIN_TYPE = 0.8, 0.5
"""The probability that a type needs where no tagger gave one: from classes, or from a chain."""


@jit_inner
def _inherits(f: Features, m: int, k: int) -> bool:
    """Whether a mention with no links has a sure chain, of its type, that agrees on this one."""
    x = f.mention[m]
    agreed = min(f.link[k, L.CHAIN], x[M.CHAIN_TYPES_AGREE])
    return bool(
        x[M.NO_LINKS] and not x[M.NO_TYPES] and x[M.CHAIN] > 0.75 and agreed > 0.5 * x[M.CHAIN]
    )


@jit
def choose(
    c: Candidates, f: Features, p: Profiles, joint: Joint
) -> tuple[Floats, Floats, Ints, Ints, Floats]:
    """The pairs' scores, capped at the chosen pair's; and each mention's type, link, confidence."""
    count, width = c.type_p.shape
    b = joint.beliefs
    linked, unlinked = np.empty(joint.linked.shape), np.full((count, width), ABSENT)
    types, links, confidence = c.best_type.copy(), c.best_link.copy(), np.ones(count)
    for m in range(count):
        if c.passed[m]:
            continue
        first, last, own = c.link_start[m], c.link_start[m + 1], c.best_type[m]
        bar = 0.0 if own == NONE else b.type[m, own]
        odds = ONLY_TYPE_ODDS if f.mention[m, M.ONE_TYPE] and not f.mention[m, M.CHAIN] else 1.0
        kind, link, top = max(own, 0), NONE, -1.0
        for t in range(width):
            if b.type[m, t] > max(odds * bar, b.type[m, kind]):
                kind = t
        linked_kind, favoured = kind, top
        least = HOPELESS_ALONE if f.mention[m, M.ONE_LINK] else HOPELESS
        for k in range(first, last):
            if not (b.link[k] >= (least if c.link_own[k] else BORROWED) or _inherits(f, m, k)):
                continue
            clash = own != NONE and p.log_ratio[f.profile[k, 0], own] < CLASH
            for t in range(width):
                if t == own or b.type[m, t] > (CLASH_ODDS if clash else odds) * bar:
                    score = joint.linked[k, t] * (LINK_ODDS if k == c.best_link[m] else 1)
                    if score > favoured:
                        linked_kind, link, top, favoured = t, k, joint.linked[k, t], score
        nil = joint.nil[m, kind] * (LINK_ODDS if c.best_link[m] == NONE else 1)
        if link != NONE and (c.nil_p[m] == ABSENT or favoured >= nil):
            kind = linked_kind
        else:
            link, top = NONE, joint.nil[m, kind]
        cap = min(top, 1.0)
        if own == NONE:
            either = b.rest[m, 0] if link == NONE else b.link[link]
            sure = CHAIN_TYPE if f.mention[m, M.CHAIN] else SURE_TYPE
            grounds = f.mention[m, M.CHAIN] or (link != NONE and c.link_set[link] != UNKNOWN)
            if top < sure * either or c.type_locked[m] or not grounds:
                kind, top = NONE, either
        types[m], links[m], confidence[m] = kind, link, min(top, 1.0)
        for t in range(width):
            unlinked[m, t] = min(joint.nil[m, t], cap)
            for k in range(first, last):
                linked[k, t] = min(joint.linked[k, t], cap)
    return linked, unlinked, types, links, confidence
