"""How a document's mentions relate: those with the same text, and the longer forms of a name."""

from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Ints, jit_inner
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

MOST_LONGER, SHORT_WORDS = 4, 3
_TEXT, _PHRASE = range(2)
_PRONOUNS = "i me my we us our you your he him his she her it its they them their who this that"
_PREPOSITIONS = "of for in at on from"


class FunctionWords(NamedTuple):
    pronouns: Rows
    """These are no names, so two of them need not mean the same thing."""
    prepositions: Rows
    """What follows one is no short form: "Japan" is not the "Bank of Japan"."""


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
    longer_plain: Flags
    """Whether each of those has the group as its initials or last words, and not as its first."""
    defined: Flags
    """Whether the text defines a group as the abbreviation of the first of its longer forms."""
    longer_title: Ints
    """For each group, other mentions whose best link has a title that spells it out."""
    leader: Ints
    """Each mention's best link, with near ties going to the first listed; NONE for NIL."""
    spelled_by: Ints
    """For each link, the group whose text is its whole name, or NONE."""


def group(
    document_start: Ints,
    order: Ints,
    c: Candidates,
    named: Named,
    function: FunctionWords,
    long_forms: Ints,
) -> Groups:
    """`order` lists the mentions as the text has them; `long_forms` has what each abbreviates."""
    count = len(order)
    found = Groups(
        document_start=np.zeros(len(document_start), np.int64),
        group=np.full(count, NONE),
        first=np.empty(count, np.int64),
        following=np.full(count, NONE),
        size=np.zeros(count, np.int64),
        longer=np.full((count, MOST_LONGER), NONE),
        longer_plain=np.zeros((count, MOST_LONGER), bool),
        defined=np.zeros(count, bool),
        longer_title=np.full((count, MOST_LONGER), NONE),
        leader=np.full(count, NONE),
        spelled_by=np.empty(len(c.link_p), np.int64),
    )
    most = int((document_start[1:] - document_start[:-1]).max(initial=0))
    _group(
        found,
        document_start,
        order,
        c,
        named,
        function,
        long_forms,
        hash_table(2 * most),
        order.copy(),
    )
    return found


def function_words() -> FunctionWords:
    return FunctionWords(
        *(names.tokenise(each.split())[:, WHOLE].copy() for each in (_PRONOUNS, _PREPOSITIONS))
    )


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
    function: FunctionWords,
    long_forms: Ints,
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
                is_name = not _is_among(texts[m, WHOLE], function.pronouns)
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
            long = NONE if long_forms[m] == NONE else g.group[long_forms[m]]
            if long != NONE and _append(g.longer, own, long, long) == 0:
                g.defined[own] = g.longer_plain[own, 0] = True
        g.document_start[d + 1] = groups

        for own in range(g.document_start[d], groups):
            _spell_out(table, d, texts, function.prepositions, g, own)
            m, previous = g.first[own], NONE
            while m != NONE:
                k = g.leader[m]
                if k != NONE and named.entity[k] != previous:
                    previous, n = named.entity[k], named.title[k]
                    for size in range(1, min(int(titles[n, BASE_WORDS]), SHORT_WORDS + 1)):
                        short = _ending(table, d, titles, n, size, function.prepositions)
                        _append(g.longer_title, short, own, m)
                m = g.following[m]
        for k in range(c.link_start[document_start[d]], c.link_start[document_start[d + 1]]):
            g.spelled_by[k] = table[place(table, d, _TEXT, int(titles[named.title[k], WHOLE])), 2]


@jit_inner
def _spell_out(table: Ints, d: int, texts: Rows, prepositions: Rows, g: Groups, own: int) -> None:
    """Note a group as a longer form of the groups that have its initials, last or first words."""
    m = g.first[own]
    words = int(texts[m, BASE_WORDS])
    for way in range(2 * min(words - 1, SHORT_WORDS) + 1 if words > 1 else 0):
        size, by_first = (way + 1) // 2, way > 0 and way % 2 == 0
        if way == 0:
            short = table[place(table, d, _TEXT, int(texts[m, INITIALS])), 2]
        elif by_first:
            short = table[place(table, d, _PHRASE, phrase(texts, m, 0, size)), 2]
        else:
            short = _ending(table, d, texts, m, size, prepositions)
        at = _append(g.longer, short, own, own)
        if at != NONE and not by_first:
            g.longer_plain[short, at] = True


@jit_inner
def _ending(table: Ints, d: int, rows: Rows, n: int, size: int, prepositions: Rows) -> int:
    """The group whose text is a name's last words, or NONE."""
    words = int(rows[n, BASE_WORDS])
    short = table[place(table, d, _PHRASE, phrase(rows, n, words - size, words)), 2]
    if short == NONE or _is_among(rows[n, names.WORD + words - size - 1], prepositions):
        return NONE
    return int(short)


@jit_inner
def _is_among(word: int, words: Rows) -> bool:
    found = False
    for each in words:
        found = found or each == word
    return found


@jit_inner
def _append(lists: Ints, short: int, own: int, value: int) -> int:
    """Add a value to another group's list, and return its place; NONE if there is no room."""
    for at in range(MOST_LONGER if short != NONE and short != own else 0):
        if lists[short, at] == NONE or lists[short, at] == value:
            lists[short, at] = value
            return at
    return NONE
