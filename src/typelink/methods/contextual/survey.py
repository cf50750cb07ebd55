"""How a document's mentions relate: the same text, a longer form, shared entities and words."""

from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats, Ints, jit, jit_inner
from typelink.batch.arrange import NONE, Candidates
from typelink.methods.contextual.names import (
    INITIALS,
    LETTERS,
    MINOR,
    STEM,
    WHOLE,
    WORD,
    WORDS,
    Rows,
)  # fmt: skip

BY_LAST, BY_FIRST, BY_INITIALS = range(3)
_TEXT, _ENTITY, _STEM = range(3, 6)


class Survey(NamedTuple):
    """A group is a document's mentions with one text. A slot is an entity or a word stem,
    numbered within its document. Mentions that pass through are in no group."""

    group_start: Ints
    """Each document's groups."""
    member_start: Ints
    member: Ints
    """Each group's mentions, in the order of the text."""
    neighbour: Ints
    """For each mention the one before it in the text and the one after it, or NONE."""
    longer: Ints
    """For each mention the nearest one that spells it out, or NONE."""
    longer_kind: Ints
    entity_slot: Ints
    extra_start: Ints
    extra_slot: Ints
    """For each link, the stems of its title that its mention lacks."""
    echo: Floats
    """For each link: whether its title is another mention's text, and the share of its extra
    stems that other mentions' texts hold."""
    slots: int


@jit_inner
def _find(table: Ints, mask: int, stamp: int, kind: int, code: int) -> int:
    """Where a key is in the table (columns: key, stamp, value), claiming a place with the value
    NONE if it is new. Places with another stamp belong to earlier documents and are free."""
    key = code * 8 + kind
    at = (key * 0x9E3779B1 >> 16) & mask
    while table[at, 1] == stamp:
        if table[at, 0] == key:
            return at
        at = (at + 1) & mask
    table[at, 0], table[at, 1], table[at, 2] = key, stamp, NONE
    return at


@jit_inner
def _long_key(texts: Rows, m: int, kind: int, words: int) -> int:
    """The key under which a short form of `words` words finds this longer mention."""
    if kind == BY_INITIALS:
        return int(texts[m, INITIALS])
    first = 0 if kind == BY_FIRST else texts[m, WORDS] - words
    key = 0
    for at in range(first, first + words):
        key = key * 31 + texts[m, WORD + at]
    return key


@jit_inner
def _find_longer(
    table: Ints, mask: int, stamp: int, texts: Rows, order: Ints, longer: Ints, kinds: Ints
) -> None:
    """Go through the mentions twice: a longer form before a mention wins over one after it."""
    for sweep in range(2):
        for m in order:
            words = texts[m, WORDS]
            if longer[m] == NONE and 0 < words <= 2:
                for kind in (BY_INITIALS, BY_LAST, BY_FIRST):
                    short = kind == BY_INITIALS
                    key = texts[m, WHOLE] if short else _long_key(texts, m, BY_FIRST, words)
                    found = table[_find(table, mask, stamp, kind, key), 2]
                    if found != NONE and (not short or texts[m, LETTERS] > 1):
                        longer[m], kinds[m] = found, kind
                        break
            for size in range(1, min(words, 3) if sweep == 0 else 0):
                for kind in (BY_LAST, BY_FIRST, BY_INITIALS):
                    table[_find(table, mask, stamp, kind, _long_key(texts, m, kind, size)), 2] = m


@jit
def survey(
    document_start: Ints, position: Ints, c: Candidates, texts: Rows, titles: Rows, identity: Ints
) -> Survey:
    count, links = len(texts), len(c.link_p)
    documents = len(document_start) - 1
    sizes = np.zeros(documents, np.int64)
    extras, largest = 0, 1
    for d in range(documents):
        first, last = document_start[d], document_start[d + 1]
        words = 0
        for k in range(c.link_start[first], c.link_start[last]):
            words += titles[k, WORDS]
        extras += words
        keys = 17 * (last - first) + 2 * (c.link_start[last] - c.link_start[first]) + words
        sizes[d] = 1 << int(np.log2(keys + 1) + 1.2)
        largest = max(largest, sizes[d])
    table = np.full((largest, 3), NONE)
    group_start, group = np.zeros(documents + 1, np.int64), np.full(count, NONE)
    member_start, member = np.zeros(count + 2, np.int64), np.empty(count, np.int64)
    longer, kinds = np.full(count, NONE), np.full(count, NONE)
    neighbour, in_order = np.full((count, 2), NONE), np.arange(count)
    entity_slot, echo = np.zeros(links, np.int64), np.zeros((links, 2))
    extra_start, extra_slot = np.zeros(links + 1, np.int64), np.empty(extras, np.int64)
    groups = extra = most = 0
    for d in range(documents):
        first, last, mask = document_start[d], document_start[d + 1], sizes[d] - 1
        order = np.arange(first, last)
        for m in range(first + 1, last):
            if position[m] < position[m - 1]:
                order = order[np.argsort(position[first:last], kind="mergesort")]
                break
        in_order[first:last] = order
        order = order[~c.passed[order]]
        for at in range(1, len(order)):
            neighbour[order[at], 0], neighbour[order[at - 1], 1] = order[at - 1], order[at]
        _find_longer(table, mask, d, texts, order, longer, kinds)
        slots = 0
        for m in order:
            at = _find(table, mask, d, _TEXT, texts[m, WHOLE])
            if table[at, 2] == NONE or texts[m, WORDS] == 0:
                table[at, 2] = groups
                groups += 1
            group[m] = table[at, 2]
            member_start[group[m] + 2] += 1
            for word in range(texts[m, WORDS]):
                at = _find(table, mask, d, _STEM, texts[m, STEM + word])
                if table[at, 2] == NONE:
                    table[at, 2] = slots
                    slots += 1
        written = slots
        for m in range(first, last):
            for k in range(c.link_start[m], c.link_start[m + 1]):
                at = _find(table, mask, d, _ENTITY, identity[c.link_row[k]])
                if table[at, 2] == NONE:
                    table[at, 2] = slots
                    slots += 1
                entity_slot[k] = table[at, 2]
                if titles[k, WHOLE] != texts[m, WHOLE]:
                    echo[k, 0] = table[_find(table, mask, d, _TEXT, titles[k, WHOLE]), 2] != NONE
                    for word in range(titles[k, WORDS]):
                        stem = titles[k, STEM + word]
                        skip = titles[k, MINOR] >> word & 1 != 0
                        for own in range(texts[m, WORDS]):
                            skip |= stem == texts[m, STEM + own]
                        if skip:
                            continue
                        at = _find(table, mask, d, _STEM, stem)
                        if table[at, 2] == NONE:
                            table[at, 2] = slots
                            slots += 1
                        extra_slot[extra] = table[at, 2]
                        extra += 1
                        echo[k, 1] += table[at, 2] < written
                    echo[k, 1] /= max(extra - extra_start[k], 1)
                extra_start[k + 1] = extra
        group_start[d + 1] = groups
        most = max(most, slots)
    for g in range(groups):
        member_start[g + 2] += member_start[g + 1]
    for at in range(count):
        m = in_order[at]
        if group[m] != NONE:
            member[member_start[group[m] + 1]] = m
            member_start[group[m] + 1] += 1
    return Survey(
        group_start, member_start, member, neighbour, longer, kinds, entity_slot, extra_start,
        extra_slot, echo, most,
    )  # fmt: skip
