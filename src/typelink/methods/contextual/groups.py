"""How a document's mentions relate: those with the same text, and the longer forms of a name."""

from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Ints, jit_inner
from typelink.batch.candidates import Candidates
from typelink.batch.scores import NOISE
from typelink.methods.contextual import names
from typelink.methods.contextual.names import (
    BASE_WORDS,
    FLAGS,
    INITIALS,
    LETTERS,
    WHOLE,
    WORDS,
    Rows,
    phrase,
)

# How a longer form holds a short one.
BY_LAST, BY_INITIALS, BY_FIRST = range(3)
MOST_LONGER, SHORT_WORDS = 4, 3
_TEXT, _PHRASE = range(2)
_PRONOUNS = "i me my we us our you your he him his she her it its they them their who this that"


class Named(NamedTuple):
    """The names in a batch."""

    texts: Rows
    titles: Rows
    title: Ints
    """Each link's row of `titles`."""
    entity: Ints
    """For each link, a number that is equal for all spellings of one entity."""


class Groups(NamedTuple):
    """A group is a document's mentions with one text. Mentions that pass through are in none."""

    document_start: Ints
    """Each document's groups."""
    group: Ints
    first: Ints
    """Each group's first mention."""
    following: Ints
    """For each mention the next one in its group, or NONE."""
    size: Ints
    longer: Ints
    """For each group, the groups that spell it out, padded with NONE."""
    longer_kind: Ints
    longer_title: Ints
    """For each group, other mentions whose best link has a title that spells it out."""
    leader: Ints
    """Each mention's best link, with near ties going to the first listed; NONE for NIL."""
    spelled_by: Ints
    """For each link, the group whose text is its whole name, or NONE."""


def group(document_start: Ints, order: Ints, c: Candidates, named: Named, pronouns: Rows) -> Groups:
    """`order` lists the mentions in the order of the text."""
    count = len(order)
    found = Groups(
        document_start=np.zeros(len(document_start), np.int64),
        group=np.full(count, NONE),
        first=np.empty(count, np.int64),
        following=np.full(count, NONE),
        size=np.zeros(count, np.int64),
        longer=np.full((count, MOST_LONGER), NONE),
        longer_kind=np.zeros((count, MOST_LONGER), np.int64),
        longer_title=np.full((count, MOST_LONGER), NONE),
        leader=np.full(count, NONE),
        spelled_by=np.empty(len(c.link_p), np.int64),
    )
    most = int((document_start[1:] - document_start[:-1]).max(initial=0))
    _group(found, document_start, order, c, named, pronouns, hash_table(2 * most), order.copy())
    return found


def pronouns() -> Rows:
    """Words that are no names, so that two of them need not mean the same thing."""
    return names.tokenise(_PRONOUNS.split())[:, WHOLE].copy()


def hash_table(keys: int) -> Ints:
    """Room for some keys. A row holds a key, its document and its value."""
    return np.full((2 << max(keys, 4).bit_length(), 3), NONE)


@jit_inner
def place(table: Ints, document: int, kind: int, code: int) -> int:
    """The row that holds a key, or else a free one, whose value is NONE. Earlier documents' rows
    are free. To claim a row, set its document and its value."""
    key = code * 4 + kind
    at = (key ^ key >> 11) * 0x9E37 >> 6 & (len(table) - 1)
    while table[at, 1] == document:
        if table[at, 0] == key:
            return at
        at = (at + 1) & (len(table) - 1)
    table[at, 0], table[at, 2] = key, NONE
    return at


@jit_inner
def _group(
    g: Groups,
    document_start: Ints,
    order: Ints,
    c: Candidates,
    named: Named,
    pronouns: Rows,
    table: Ints,
    last: Ints,
) -> None:
    texts, titles, groups = named.texts, named.titles, 0
    for d in range(len(document_start) - 1):
        for at in range(document_start[d], document_start[d + 1]):
            m = order[at]
            if c.passed[m]:
                continue
            best = c.best_link[m]
            for k in range(best, c.link_start[m] - 1 if best != NONE else best, -1):
                if c.link_p[k] >= c.link_p[best] * (1 - 2 * NOISE):
                    g.leader[m] = k
            words, is_name = int(texts[m, WORDS]), texts[m, WORDS] > 0
            if words == 1 and texts[m, LETTERS] <= 5 and not texts[m, FLAGS] & names.CAPITALS:
                for pronoun in pronouns:
                    is_name = is_name and pronoun != texts[m, WHOLE]
            row = place(table, d, _TEXT, int(texts[m, WHOLE]))
            own = table[row, 2] if is_name else NONE
            if own == NONE:
                own, groups = groups, groups + 1
                g.first[own] = m
                if is_name:
                    table[row, 1], table[row, 2] = d, own
                if is_name and words <= SHORT_WORDS:
                    row = place(table, d, _PHRASE, phrase(texts, m, 0, words))
                    table[row, 1], table[row, 2] = d, own
            else:
                g.following[last[own]] = m
            g.group[m], last[own] = own, m
            g.size[own] += 1
        g.document_start[d + 1] = groups

        for own in range(g.document_start[d], groups):
            m = g.first[own]
            _spell_out(table, d, texts, m, own, own, g.longer, g.longer_kind, True)
            previous = NONE
            while m != NONE:
                k = g.leader[m]
                if k != NONE and named.entity[k] != previous:
                    previous = named.entity[k]
                    title = named.title[k]
                    _spell_out(
                        table, d, titles, title, own, m, g.longer_title, g.longer_kind, False
                    )
                m = g.following[m]
        for k in range(c.link_start[document_start[d]], c.link_start[document_start[d + 1]]):
            g.spelled_by[k] = table[place(table, d, _TEXT, int(titles[named.title[k], WHOLE])), 2]


@jit_inner
def _spell_out(
    table: Ints,
    d: int,
    rows: Rows,
    n: int,
    own: int,
    value: int,
    found: Ints,
    kinds: Ints,
    is_text: bool,
) -> None:
    """Add `value` to the lists of the other groups whose text is a short form of a name."""
    words = int(rows[n, BASE_WORDS])
    for size in range(1, min(words, SHORT_WORDS + 1)):
        for kind in range(3 if is_text else 1):
            if kind == BY_INITIALS:
                row = place(table, d, _TEXT, int(rows[n, INITIALS]))
            else:
                first = 0 if kind == BY_FIRST else words - size
                row = place(table, d, _PHRASE, phrase(rows, n, first, first + size))
            short = table[row, 2]
            if short != NONE and short != own:
                for at in range(MOST_LONGER):
                    if found[short, at] == NONE:
                        found[short, at] = value
                        kinds[short, at] = kind if is_text else kinds[short, at]
                    if found[short, at] == value:
                        break


@jit_inner
def is_plain(g: Groups, texts: Rows, short: int, at: int) -> bool:
    """Whether a longer form has the short one as its initials, or ends with it as a full name
    ends with a surname. "Bank of Japan" and "New York Times" do neither."""
    longer, kind = g.first[g.longer[short, at]], g.longer_kind[short, at]
    full_name = texts[longer, WORDS] < 4 and not texts[longer, FLAGS] & names.LOWER_WORD
    return bool(kind == BY_INITIALS or (kind == BY_LAST and full_name))
