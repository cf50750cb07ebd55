"""The tools' candidates in one batch, with their locks applied."""

from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner
from typelink.batch.scores import Probabilities
from typelink.labels import PASSED

ABSENT = -1.0
"""In place of a score: not a candidate."""

TYPE_LOCKED, LINK_LOCKED = 1, 2


class Candidates(NamedTuple):
    """The arrays for n mentions, T model types and K links in all.

    A locked side holds only the tool's best, with a probability of 1. A mention whose best label
    passes through has no candidates at all, and one whose best label has no type has no types.
    """

    type_p: Floats
    """n by T; ABSENT where the tagger did not offer the type."""
    link_start: Ints
    """Mention m's links are `link_start[m]:link_start[m + 1]`. NIL is not among them."""
    link_p: Floats
    link_rank: Floats
    link_level: Floats
    """As `Probabilities.level`."""
    link_row: Ints
    """Rows of `Entities`."""
    link_set: Ints
    """Class sets of `Entities`: the knowledge base's, else the record's own, else UNKNOWN."""
    link_own: Flags
    """False for a link that is borrowed from another mention, with a probability of 0."""
    nil_p: Floats
    """The linker's probability for NIL, or ABSENT."""
    nil_rank: Floats
    type_total: Floats
    link_total: Floats
    """What each mention's scores summed to, before they were scaled down."""
    best_type: Ints
    best_link: Ints
    """The tools' own choices, as a type and an index into the links; NONE for none or NIL."""
    type_locked: Flags
    link_locked: Flags
    passed: Flags
    passed_row: Ints
    """For a mention that passes through, the row of the linker's best."""

    def with_links(self, kept: slice | Ints) -> "Candidates":
        """With these entries of each array that has one for every link."""
        fields = "link_p", "link_rank", "link_level", "link_row", "link_set", "link_own"
        return self._replace(**{name: getattr(self, name)[kept] for name in fields})


def candidates_of(
    width: int,
    types: Probabilities,
    type_id: Ints,
    links: Probabilities,
    link_start: Ints,
    rows: Ints,
    class_set: Ints,
    locks: Ints,
) -> Candidates:
    """`link_start` and `rows` have each mention's own links first, and then any borrowed ones."""
    n, size = len(locks), len(rows)
    c = Candidates(
        type_p=np.full((n, width), ABSENT),
        link_start=np.zeros(n + 1, np.int64),
        link_p=np.zeros(size),
        link_rank=np.zeros(size),
        link_level=np.ones(size),
        link_row=np.empty(size, np.int64),
        link_set=np.empty(size, np.int64),
        link_own=np.zeros(size, bool),
        nil_p=np.full(n, ABSENT),
        nil_rank=np.zeros(n),
        type_total=types.total,
        link_total=links.total,
        best_type=np.full(n, NONE),
        best_link=np.full(n, NONE),
        type_locked=np.zeros(n, bool),
        link_locked=np.zeros(n, bool),
        passed=np.zeros(n, bool),
        passed_row=np.zeros(n, np.int64),
    )
    _fill(c, types, type_id, links, link_start, rows, class_set, locks)
    return c if c.link_start[-1] == size else c.with_links(slice(c.link_start[-1]))


@jit_inner
def _fill(
    c: Candidates,
    types: Probabilities,
    type_id: Ints,
    links: Probabilities,
    link_start: Ints,
    rows: Ints,
    class_set: Ints,
    locks: Ints,
) -> None:
    k = 0
    for m in range(len(locks)):
        top = types.best[m]
        if top != NONE:
            c.best_type[m], c.passed[m] = max(type_id[top], NONE), type_id[top] == PASSED
        c.type_locked[m] = c.passed[m] or locks[m] & TYPE_LOCKED != 0
        c.link_locked[m] = c.passed[m] or locks[m] & LINK_LOCKED != 0
        for at in range(types.start[m], types.start[m + (1 if c.best_type[m] != NONE else 0)]):
            kind = type_id[at]
            if kind >= 0 and not c.type_locked[m]:
                c.type_p[m, kind] = max(c.type_p[m, kind], 0.0) + types.p[at]
            elif kind >= 0 and at == top:
                c.type_p[m, kind] = 1.0
        if c.passed[m] and links.best[m] != NONE:
            c.passed_row[m] = rows[link_start[m] + links.best[m] - links.start[m]]
        for at in range(link_start[m], link_start[m + (0 if c.passed[m] else 1)]):
            read = links.start[m] + at - link_start[m]
            own, is_best = read < links.start[m + 1], read == links.best[m]
            if c.link_locked[m] and not (own and is_best):
                continue
            p = 1.0 if c.link_locked[m] else links.p[read] if own else 0.0
            if rows[at] == 0:
                if p > c.nil_p[m]:
                    c.nil_p[m], c.nil_rank[m] = p, links.rank[read]
                continue
            if own:
                c.link_p[k], c.link_rank[k], c.link_own[k] = p, links.rank[read], True
                c.link_level[k] = 1.0 if c.link_locked[m] else links.level[read]
                c.best_link[m] = k if is_best else c.best_link[m]
            c.link_row[k], c.link_set[k] = rows[at], class_set[rows[at]]
            k += 1
        c.link_start[m + 1] = k
