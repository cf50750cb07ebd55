"""Groups: a document's mentions that have one name, and of which the same is believed.

A group speaks with the mean of its mentions' beliefs, so repeating a text adds no evidence.
"""

from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner
from typelink.batch.candidates import ABSENT, Candidates
from typelink.batch.hash_table import HashTable
from typelink.batch.names import Names
from typelink.batch.passages import Passages
from typelink.names import rows
from typelink.names.rows import FLAGS, KEY
from typelink.names.words import FEMALE, MALE

TOP = 3
"""The likeliest entities that a group tells others of."""


class Opinions(NamedTuple):
    """What is believed of each mention by itself."""

    link: Floats
    type: Floats
    none: Floats
    """That none of its candidates is right."""


class Partition(NamedTuple):
    """Part n's mentions are `member[start[n]:start[n + 1]]`, in the order of the text. Parts are
    numbered in that order too."""

    part: Ints
    start: Ints
    member: Ints


class Groups(NamedTuple):
    by_name: Partition
    by_belief: Partition
    """The groups themselves."""
    document_start: Ints
    first: Ints
    """Each group's first mention."""
    link: Floats
    """For each link, its group's belief in that entity."""
    top: Ints
    """Each group's likeliest links, or NONE."""
    type: Floats
    none: Floats
    silent: Flags
    """Whether the linker said nothing of a group."""


def by_name(document_start: Ints, c: Candidates, names: Names, passages: Passages) -> Partition:
    """A pronoun, a mention with no text and one that passes through are each alone."""
    count, texts = len(names.texts), names.texts
    document = np.arange(len(document_start) - 1).repeat(np.diff(document_start))
    alone = (texts[:, FLAGS] & rows.PRONOUN != 0) | (texts[:, rows.WORDS] == 0) | c.passed
    keys = np.where(alone, -2 - np.arange(count), document << 32 | texts[:, KEY])
    return partition(keys, passages.order)


def group(
    document_start: Ints, c: Candidates, names: Names, p: Passages, named: Partition, own: Opinions
) -> Groups:
    count, width = own.type.shape
    best = np.full(count, NONE)
    _find_best(c.link_start, own, best)
    traits = (p.before & (MALE | FEMALE)) // MALE * 2 + c.link_locked
    entity = np.append(names.entity, 0)[best]
    keys = (named.part * 8 + traits) * (width + 1) + c.best_type + 1
    parts = partition(keys * (names.entity.max(initial=0) + 1) + entity, p.order)
    first, sizes = parts.member[parts.start[:-1]], np.diff(parts.start)
    weights = 1 / sizes[parts.part]
    g = Groups(
        by_name=named,
        by_belief=parts,
        document_start=np.append(np.sort(first), count).searchsorted(document_start),
        first=first,
        link=pool(parts, weights, c.link_start, names.entity, own.link),
        top=np.full((len(first), TOP), NONE),
        type=np.zeros((len(first), width)),
        none=np.zeros(len(first)),
        silent=((c.best_link == NONE) & (c.nil_p == ABSENT))[first],
    )
    _summarise(g, c.link_start, names.entity, own)
    return g


def partition(keys: Ints, order: Ints) -> Partition:
    """The mentions with equal keys."""
    first, part = HashTable().number(keys[order]), np.empty(len(keys), np.int64)
    part[order] = (first == np.arange(len(keys))).cumsum()[first] - 1
    start = np.concatenate([[0], np.bincount(part).cumsum()])
    return Partition(part, start, order[part[order].argsort(kind="stable")])


def pool(
    parts: Partition, weights: Floats, link_start: Ints, entity: Ints, values: Floats
) -> Floats:
    """For each link, the weighted sum of its entity's values over the mentions of its part."""
    pooled = np.empty(len(values))
    _pool(parts, weights, link_start, entity, values, np.zeros(entity.max(initial=0) + 1), pooled)
    return pooled


@jit_inner
def belief_in(g: Groups, entities: Ints, group: int, entity: int) -> float:
    for k in g.top[group]:
        if k != NONE and entities[k] == entity:
            return float(g.link[k])
    return 0.0


@jit_inner
def _pool(
    parts: Partition,
    weights: Floats,
    link_start: Ints,
    entity: Ints,
    values: Floats,
    sums: Floats,
    pooled: Floats,
) -> None:
    for n in range(len(parts.start) - 1):
        members = parts.member[parts.start[n] : parts.start[n + 1]]
        for m in members:
            for k in range(link_start[m], link_start[m + 1]):
                sums[entity[k]] += weights[m] * values[k]
        for m in members:
            for k in range(link_start[m], link_start[m + 1]):
                pooled[k] = sums[entity[k]]
        for m in members:
            for k in range(link_start[m], link_start[m + 1]):
                sums[entity[k]] = 0.0


@jit_inner
def _find_best(link_start: Ints, own: Opinions, best: Ints) -> None:
    for m in range(len(best)):
        top = own.none[m]
        for k in range(link_start[m], link_start[m + 1]):
            if own.link[k] > top + 1e-9:
                best[m], top = k, own.link[k]


@jit_inner
def _summarise(g: Groups, link_start: Ints, entity: Ints, own: Opinions) -> None:
    parts = g.by_belief
    for n in range(len(g.first)):
        members, top = parts.member[parts.start[n] : parts.start[n + 1]], g.top[n]
        for m in members:
            g.none[n] += own.none[m] / len(members)
            for t in range(own.type.shape[1]):
                g.type[n, t] += own.type[m, t] / len(members)
            for k in range(link_start[m], link_start[m + 1]):
                at = 0
                while at < TOP and top[at] != NONE and g.link[k] <= g.link[top[at]] + 1e-9:
                    at = TOP if entity[top[at]] == entity[k] else at + 1
                if at < TOP and g.link[k] > 0:
                    for later in range(TOP - 1, at, -1):
                        top[later] = top[later - 1]
                    top[at] = k
