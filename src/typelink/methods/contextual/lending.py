"""Links from the rest of the document, as further candidates.

A mention is offered the best links of mentions with the same text, the link of its longer form,
and any other mention's candidate whose whole name is its text.
"""

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.methods.contextual.groups import MOST_LONGER, Groups, Named
from typelink.methods.contextual.names import WORDS
from typelink.model.parameters import USUAL_SHORT_FORMS

MOST_LENT = 4


def lend(batch: Batch, named: Named, g: Groups) -> tuple[Named, Groups]:
    """Add the links to the batch's candidates, and return the rest with its links renumbered."""
    c, count = batch.candidates, len(batch.mentions)
    offers = np.full((count, MOST_LENT), NONE)
    _gather(offers, c.best_type, named, g)
    origin = np.empty(len(c.link_p) + offers.size, np.int64)
    own, start = np.zeros(len(origin), bool), np.zeros(count + 1, np.int64)
    _merge(offers, g.group, c.link_start, c.link_locked, named.entity, origin, own, start)
    if start[-1] == len(c.link_p):
        return named, g
    origin, own, shift = origin[: start[-1]], own[: start[-1]], start[:-1] - c.link_start[:-1]
    lent = c.with_links(origin)
    batch.candidates = lent._replace(
        link_start=start,
        link_p=lent.link_p * own,
        link_own=lent.link_own & own,
        best_link=c.best_link + shift * (c.best_link != NONE),
    )
    borrowed = np.flatnonzero(~own)
    batch.lenders = np.full(len(own), NONE)
    batch.lenders[borrowed] = c.link_start.searchsorted(origin[borrowed], side="right") - 1
    if batch.inline:
        _share_classes(batch, batch.lenders, borrowed)
    return (
        named._replace(title=named.title[origin], entity=named.entity[origin]),
        g._replace(leader=g.leader + shift * (g.leader != NONE), spelled_by=g.spelled_by[origin]),
    )


def doubt(batch: Batch, g: Groups, short_forms: Floats) -> Floats:
    """For each link from 0 to 1: how little its being lent says against the linker's own choice.

    A surname does mean what its full name means. But where one text has two links, the linker has
    seen a difference between its mentions.
    """
    found = np.zeros(len(batch.candidates.link_p))
    if batch.lenders is not None:
        c, lent = batch.candidates, np.flatnonzero(batch.lenders != NONE)
        borrowers = c.link_start.searchsorted(lent, side="right") - 1
        by_type = 1 - np.append(short_forms, USUAL_SHORT_FORMS)[c.best_type[borrowers]]
        by_type *= ~g.defined[g.group[borrowers]]
        found[lent] = np.maximum(by_type, g.group[borrowers] == g.group[batch.lenders[lent]])
    return found


def _share_classes(batch: Batch, lenders: Ints, borrowed: Ints) -> None:
    """The classes that a record gives for a link go with it."""
    c = batch.candidates
    borrowers = c.link_start.searchsorted(borrowed, side="right") - 1
    for k, m in zip(borrowed.tolist(), borrowers.tolist(), strict=True):
        link = batch.entities.links[c.link_row[k]]
        if given := batch.inline.get(int(lenders[k]), {}).get(link):
            batch.inline[m] = {**batch.inline.get(m, {}), link: given}


@jit_inner
def _gather(offers: Ints, best_type: Ints, named: Named, g: Groups) -> None:
    for own in range(g.document_start[-1]):
        _offer(offers, own, _sole_link(g, best_type, named, own), named.entity, MOST_LENT)
        m = g.first[own]
        while m != NONE:
            _offer(offers, own, g.leader[m], named.entity, MOST_LENT - 1)
            m = g.following[m]
    for k in range(len(g.spelled_by)):
        if g.spelled_by[k] != NONE and named.titles[named.title[k], WORDS] > 1:
            _offer(offers, g.spelled_by[k], k, named.entity, MOST_LENT)


@jit_inner
def _link_of(g: Groups, group: int) -> int:
    """The best link of the first of a group's mentions that has one."""
    m = g.first[group]
    while g.leader[m] == NONE and g.following[m] != NONE:
        m = g.following[m]
    return int(g.leader[m])


@jit_inner
def _sole_link(g: Groups, best_type: Ints, named: Named, short: int) -> int:
    """The link on which a group's longer forms agree, or NONE if they are rivals or have none.

    Forms of another type, such as "Dynamo Moscow" for "Moscow", count only for a mention that has
    no link and no longer form of its own type, and only if they are plain.
    """
    kind = best_type[g.first[short]]
    if g.defined[short]:
        return _link_of(g, g.longer[short, 0])
    for any_type in range(2 if g.leader[g.first[short]] == NONE else 1):
        found, forms = NONE, 0
        for at in range(2 * MOST_LONGER):
            m = g.longer[short, at] if at < MOST_LONGER else g.longer_title[short, at - MOST_LONGER]
            if m == NONE:
                continue
            k, m = (_link_of(g, m), g.first[m]) if at < MOST_LONGER else (g.leader[m], m)
            plain = at < MOST_LONGER and g.longer_plain[short, at]
            if (any_type and plain) or best_type[m] == kind or best_type[m] == NONE or kind == NONE:
                if k == NONE or (forms and named.entity[k] != named.entity[found]):
                    return NONE
                found, forms = k, forms + 1
        if forms:
            return found
    return NONE


@jit_inner
def _offer(offers: Ints, group: int, k: int, entity: Ints, most: int) -> None:
    for at in range(most if k != NONE else 0):
        if offers[group, at] == NONE:
            offers[group, at] = k
        if entity[offers[group, at]] == entity[k]:
            break


@jit_inner
def _merge(
    offers: Ints,
    group: Ints,
    link_start: Ints,
    locked: Flags,
    entity: Ints,
    origin: Ints,
    own: Flags,
    start: Ints,
) -> None:
    """List each mention's own links, and then the offered ones that it lacks."""
    size = 0
    for m in range(len(group)):
        for k in range(link_start[m], link_start[m + 1]):
            origin[size], own[size] = k, True
            size += 1
        for at in range(0 if locked[m] else MOST_LENT):
            offered = offers[group[m], at]
            new = offered != NONE
            for k in range(link_start[m], link_start[m + 1] if new else link_start[m]):
                new = new and entity[k] != entity[offered]
            if new:
                origin[size] = offered
                size += 1
        start[m + 1] = size
