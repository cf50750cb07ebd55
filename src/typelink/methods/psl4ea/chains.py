"""What coreference gives a mention: the candidates that it lacks, and neighbours for rule (9)."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from typelink.arrays import NONE
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT, Candidates

TiedMentions = tuple[list[int], float]
"""Mentions, as ascending indices into the batch, and a confidence."""

STRONG = 0.9 - 1e-9  # scaling can round 0.9 down
"""A chain never lifts the rivals of a candidate that the mention's own tool scores this high."""
NEIGHBOURS = 4
"""Rule (9) ties a mention to this many before it and after it in its chain."""


def chains_in(batch: Batch) -> list[TiedMentions]:
    mentions, runs = batch.chains.mention.tolist(), pairwise(batch.chains.start.tolist())
    return [
        (sorted(mentions[first:last]), confidence)
        for (first, last), confidence in zip(runs, batch.chains.confidence.tolist(), strict=True)
    ]


def neighbours(chains: list[TiedMentions]) -> dict[tuple[int, int], float]:
    """The share of rule (9)'s weight for each pair of mentions that it ties, both ways round.

    A mention's shares in one chain sum to at most the confidence squared, so a long chain pulls
    no harder than a short one, and a doubtful one hardly at all.
    """
    shares: dict[tuple[int, int], float] = defaultdict(float)
    for members, confidence in chains:
        share = confidence**2 / min(len(members) - 1, 2 * NEIGHBOURS)
        for at, one in enumerate(members):
            for other in members[at + 1 : at + 1 + NEIGHBOURS]:
                shares[one, other] = shares[other, one] = max(share, shares[one, other])
    return shares


def lend(batch: Batch) -> Candidates:
    """A copy of the candidates, in which a mention with no types or no links has its chain's.

    Those get their mean score in the chain, times its confidence (and, for links, the chance that
    the types agree), and the best of them is the
    fallback if it scores over a half. `link_own` comes to mean that a link may be chosen: a
    borrowed one may, unless one of the mention's own is strong, or as likely as its chain.
    """
    c, chains = batch.candidates, chains_in(batch)
    identity = batch.entities.identity[c.link_row].tolist()
    links = [range(*run) for run in pairwise(c.link_start.tolist())]
    own_p = c.link_p.tolist()
    typed, linked = c.best_type != NONE, (c.best_link != NONE) | (c.nil_p != ABSENT)
    type_p, link_p = c.type_p.copy(), c.link_p.copy()
    for members, confidence in chains:
        givers = [m for m in members if typed[m] and not c.passed[m]]
        takers = [m for m in members if not typed[m] and not c.type_locked[m]]
        if givers and takers:
            mean = confidence * np.maximum(c.type_p[givers], 0).mean(axis=0)
            type_p[takers] = np.maximum(type_p[takers], np.where(mean > 0, mean, ABSENT))
        share = confidence / max(1, int(linked[members].sum()))
        pooled: dict[int, float] = defaultdict(float)
        for k in (k for m in members for k in links[m]):
            pooled[identity[k]] += share * own_p[k]
        lenders = [m for m in givers if linked[m]]
        for m in (m for m in members if not linked[m]):
            fit = 1.0  # how likely it is to have the lenders' type
            if typed[m] and lenders:
                fit = np.maximum(c.type_p[m], 0) @ np.maximum(c.type_p[lenders], 0).mean(axis=0)
            for k in links[m]:
                link_p[k] = max(link_p[k], fit * pooled[identity[k]])

    best_type, best_link, offered = c.best_type.copy(), c.best_link.copy(), c.link_own.copy()
    by_confidence = sorted(chains, key=lambda chain: chain[1])
    for m, confidence in {m: each for members, each in by_confidence for m in members}.items():
        if not typed[m] and type_p[m].max() > 0.5:
            best_type[m] = type_p[m].argmax()
        if not linked[m] and link_p[links[m]].max(initial=0) > 0.5:
            best_link[m] = links[m][link_p[links[m]].argmax()]
        if max(c.nil_p[m], c.link_p[links[m]].max(initial=0)) < min(confidence, STRONG):
            offered[links[m]] = True
    return c._replace(
        type_p=type_p, link_p=link_p, link_own=offered, best_type=best_type, best_link=best_link
    )
