"""The links of an entity's other mentions, as further candidates."""

from dataclasses import replace

import numpy as np

from typelink.arrays import NONE, Flags, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.batch.names import Names
from typelink.methods.identity import Identities
from typelink.names.rows import BASE, BASE_END, FIRST, KEY, KEY_END, STEM, share_of_words

MOST_BORROWED = 4
WORTH_OFFERING = 0.5
"""The least product of a belief in a link and of that in the two mentions being one entity."""


def borrow(batch: Batch, names: Names, found: Identities) -> tuple[Batch, Ints]:
    """The batch with each mention's borrowed links after its own, and where each link was."""
    c, count = batch.candidates, len(batch.mentions)
    offers = np.full((len(found.groups.first), MOST_BORROWED), NONE)
    _gather(offers, c.link_start, names, found)
    origin = np.empty(len(c.link_p) + count * MOST_BORROWED, np.int64)
    kept, start = np.zeros(len(origin), bool), np.zeros(count + 1, np.int64)
    group = found.groups.by_belief.part
    owner = np.arange(count).repeat(np.diff(c.link_start))
    _merge(offers, group, c.link_start, owner, c.link_locked, names, origin, kept, start)
    origin, kept, shift = origin[: start[-1]], kept[: start[-1]], start[:-1] - c.link_start[:-1]
    if kept.all():
        return batch, origin
    longer = c.with_links(origin)
    longer = longer._replace(
        link_start=start,
        link_p=longer.link_p * kept,
        link_own=longer.link_own & kept,
        best_link=c.best_link + shift * (c.best_link != NONE),
    )
    lenders = np.where(kept, NONE, owner[origin])
    batch = replace(batch, candidates=longer, lenders=lenders)
    return (_with_classes(batch, lenders) if batch.inline else batch), origin


def _with_classes(batch: Batch, lenders: Ints) -> Batch:
    """The classes that a record gives for a link go with it."""
    c, inline, borrowed = batch.candidates, dict(batch.inline), np.flatnonzero(lenders != NONE)
    borrowers = c.link_start.searchsorted(borrowed, side="right") - 1
    for k, m in zip(borrowed.tolist(), borrowers.tolist(), strict=True):
        link = batch.entities.links[c.link_row[k]]
        if given := batch.inline.get(int(lenders[k]), {}).get(link):
            inline[m] = {**inline.get(m, {}), link: given}
    return replace(batch, inline=inline, evidence=batch.evidence.with_classes(inline))


@jit_inner
def _gather(offers: Ints, link_start: Ints, names: Names, found: Identities) -> None:
    """A group is offered the best link of each group in its entity and of each partner, and any of
    a partner's links whose name is its own."""
    g, pairs, entities = found.groups, found.pairs, found.entities
    for n in range(len(entities.start) - 1):
        members, best = entities.member[entities.start[n] : entities.start[n + 1]], NONE
        for m in members:
            k = g.top[g.by_belief.part[m], 0]
            if k != NONE and (best == NONE or g.link[k] > g.link[best] + 1e-9):
                best = k
        shared = offers[g.by_belief.part[members[0]]]
        _offer(shared, best, names.entity)
        for m in members:
            _offer(shared, g.top[g.by_belief.part[m], 0], names.entity)
        for m in members:
            for k in shared:
                _offer(offers[g.by_belief.part[m]], k, names.entity)
    for n in range(len(found.same)):
        for way in range(2):
            taker, giver = (
                (pairs.long[n], pairs.short[n]) if way else (pairs.short[n], pairs.long[n])
            )
            m, best = g.first[giver], g.top[giver, 0]
            if best != NONE and found.same[n] * g.link[best] > WORTH_OFFERING:
                _offer(offers[taker], best, names.entity)
            for k in range(link_start[m], link_start[m + 1] if way else link_start[m]):
                if names.titles[k, BASE] == names.texts[g.first[taker], KEY]:
                    _offer(offers[taker], k, names.entity)


@jit_inner
def _offer(offers: Ints, k: int, entity: Ints) -> None:
    for at in range(MOST_BORROWED if k != NONE else 0):
        if offers[at] == NONE:
            offers[at] = k
        if entity[offers[at]] == entity[k]:
            break


@jit_inner
def _merge(
    offers: Ints,
    group: Ints,
    link_start: Ints,
    owner: Ints,
    locked: Flags,
    names: Names,
    origin: Ints,
    kept: Flags,
    start: Ints,
) -> None:
    """List each mention's own links, and then the offered ones that it lacks."""
    size, entity = 0, names.entity
    for m in range(len(group)):
        for k in range(link_start[m], link_start[m + 1]):
            origin[size], kept[size] = k, True
            size += 1
        for at in range(0 if locked[m] else MOST_BORROWED):
            offered = offers[group[m], at]
            new = offered != NONE and not _is_namesake(names, m, owner[offered], offered)
            for k in range(link_start[m], link_start[m + 1] if new else link_start[m]):
                new = new and entity[k] != entity[offered]
            if new:
                origin[size] = offered
                size += 1
        start[m + 1] = size


@jit_inner
def _is_namesake(names: Names, m: int, lender: int, k: int) -> bool:
    """Whether a shorter name's link spells that name out otherwise than this mention does, as
    Jimmy Carter does "Carter" beside "John Carter"."""
    text, short, title = names.texts[m], names.texts[lender], names.titles[k]
    return bool(
        short[KEY_END] - short[FIRST] < text[KEY_END] - text[FIRST]
        and 0 < share_of_words(text, text[KEY_END], title, STEM) < 1
        and share_of_words(title, title[BASE_END], text, STEM) < 1
    )
