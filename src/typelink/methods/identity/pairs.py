"""The pairs of groups that may be one entity: by their names, a definition or a chain."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.batch.names import Names
from typelink.batch.passages import Passages
from typelink.methods.identity.abbreviations import definitions
from typelink.methods.identity.groups import Groups
from typelink.names import parse, rows, same_stem
from typelink.names.rows import BASE_END, FIRST, FLAGS, KEY, KEY_END, STEM
from typelink.names.words import HEAD_BITS, Rows

# How the shorter name stands to the longer.
SAME, INFLECTED, LAST_WORDS, FIRST_WORDS, INITIALS, IN_TITLE, AFTER_PREPOSITION, DEFINED, PART = (
    1 << bit for bit in range(9)
)
SHORTENED = PART | INITIALS | IN_TITLE | DEFINED
MOST_PAIRS, MOST_COMPARED, CHAIN_HEADS = 8, 64, 3
"""For each group: its longer forms, the names looked at, and the others of its chain."""
_POSTINGS = 2 * rows.MAX_WORDS + 2


class Pairs(NamedTuple):
    """In the order of `short`. Of two equal names, the later is the short one."""

    short: Ints
    long: Ints
    relation: Ints
    chain: Floats
    """The confidence of a coreference chain that joins the two, or 0."""


def find_pairs(batch: Batch, texts: list[str], names: Names, p: Passages, g: Groups) -> Pairs:
    found = np.empty((MOST_PAIRS * len(g.first), 3), np.int64)
    most = int(np.diff(g.document_start).max(initial=0))
    heads, postings = np.zeros(HEAD_BITS + 1, np.int32), np.empty((_POSTINGS * most + 1, 3), int)
    found = found[: _find(g, names, batch.candidates.passed, heads, postings, found)]
    if len(unsure := np.flatnonzero(found[:, 2] & INFLECTED)):
        mentions = g.first[found[unsure, :2]].tolist()
        inflected = np.array([_inflects(texts[short], texts[long]) for short, long in mentions])
        found = np.delete(found, unsure[~inflected], axis=0)
    stated = {
        (g.by_belief.part[short], g.by_belief.part[long]): (DEFINED, 0.0)
        for short, long in definitions(batch, p, names.texts)
    }
    for pair, confidence in _chained(batch, names, g):
        relation, other = stated.get(pair, (0, 0.0))
        stated[pair] = relation, max(confidence, other)
    if stated:
        return _merged(found, stated)
    columns = found.T.copy()
    return Pairs(columns[0], columns[1], columns[2], np.zeros(len(found)))


@lru_cache(1 << 14)
def _inflects(short: str, long: str) -> bool:
    others = parse(long).words
    return all(
        len(word) == 1 or any(same_stem(word, other) for other in others)
        for word in parse(short).words
    )


def _chained(batch: Batch, names: Names, g: Groups) -> list[tuple[tuple[int, int], float]]:
    """Each group of a chain, with the chain's commonest and fullest names. A pronoun gets only the
    first of them, and a name with no candidates only those of its own type."""
    chains, found = batch.chains, []
    if len(chains.mention):
        texts = names.texts[g.first]
        unnamed = (texts[:, FLAGS] & rows.PRONOUN != 0) | batch.candidates.passed[g.first]
        sizes, types = np.diff(g.by_belief.start), batch.candidates.best_type[g.first]
        rank = np.lexsort((-texts[:, rows.WORDS], -sizes, g.silent, unnamed)).argsort().tolist()
        choosy = g.silent & ~unnamed & (types != NONE)
        groups, bounds = g.by_belief.part[chains.mention].tolist(), chains.start.tolist()
        for (first, last), trust in zip(pairwise(bounds), chains.confidence.tolist(), strict=True):
            members = sorted(set(groups[first:last]), key=rank.__getitem__)
            for at, member in enumerate(members):
                found += [
                    ((member, head), trust)
                    for head in members[: min(at, 1 if unnamed[member] else CHAIN_HEADS)]
                    if not choosy[member] or types[head] in (types[member], NONE)
                ]
    return found


def _merged(found: Ints, stated: dict[tuple[int, int], tuple[int, float]]) -> Pairs:
    pairs = {(short, long): (relation, 0.0) for short, long, relation in found.tolist()}
    for pair, (relation, confidence) in stated.items():
        pair = pair[::-1] if pair[::-1] in pairs else pair
        named, other = pairs.get(pair, (0, 0.0))
        pairs[pair] = named | relation, max(confidence, other)
    listed = sorted(pair for pair in pairs if pair[0] != pair[1])
    table = np.array([(*pair, *pairs[pair]) for pair in listed]).reshape(-1, 4).T
    short, long, relation = table[:3].astype(np.int64, order="C")
    return Pairs(short, long, relation, table[3].copy())


@jit_inner
def _find(g: Groups, names: Names, passed: Flags, heads: Rows, postings: Ints, found: Ints) -> int:
    """Groups are indexed by their words and initials. A posting has a key, a group, and the
    posting before it under that key."""
    count = 0
    for d in range(len(g.document_start) - 1):
        first, last, used = g.document_start[d], g.document_start[d + 1], 1
        for long in range(last - 1, first - 1, -1):
            text, k = names.texts[g.first[long]], g.top[long, 0]
            if _is_name(text) and not passed[g.first[long]]:
                used = _post(heads, postings, used, text[rows.INITIALS], long)
                used = _post(heads, postings, used, text[rows.ALL_INITIALS], long)
                for at in range(text[FIRST], text[KEY_END]):
                    used = _post(heads, postings, used, text[STEM + at], long)
                for at in range(names.titles[k, BASE_END] if _is_believed(g, long) else 0):
                    used = _post(heads, postings, used, names.titles[k, STEM + at], long)
        for short in range(first, last):
            text, own = names.texts[g.first[short]], count
            for way in range(2 if _is_name(text) and not passed[g.first[short]] else 0):
                at = heads[(text[KEY] if way else text[STEM + text[KEY_END] - 1]) & HEAD_BITS]
                for _ in range(MOST_COMPARED):
                    if at == 0 or count - own == MOST_PAIRS:
                        break
                    long, at = postings[at, 1], postings[at, 2]
                    relation = _relate(g, names, short, long)
                    for earlier in range(own, count):
                        relation = 0 if found[earlier, 1] == long else relation
                    if relation:
                        found[count, 0], found[count, 1], found[count, 2] = short, long, relation
                        count += 1
        for at in range(1, used):
            heads[postings[at, 0]] = 0
    return count


@jit_inner
def _is_name(text: Rows) -> bool:
    return bool(text[rows.WORDS] > 0 and not text[FLAGS] & rows.PRONOUN)


@jit_inner
def _is_believed(g: Groups, group: int) -> bool:
    return bool(g.top[group, 0] != NONE and g.link[g.top[group, 0]] > g.none[group])


@jit_inner
def _post(heads: Rows, postings: Ints, used: int, code: int, group: int) -> int:
    key = code & HEAD_BITS
    if heads[key] and postings[heads[key], 1] == group:
        return used
    postings[used, 0], postings[used, 1], postings[used, 2] = key, group, heads[key]
    heads[key] = used
    return used + 1


@jit_inner
def _relate(g: Groups, names: Names, short: int, long: int) -> int:
    """How one group's name stands to another's; 0 if it is not the same or a shorter form."""
    text, other = names.texts[g.first[short]], names.texts[g.first[long]]
    if text[KEY] == other[KEY]:
        return SAME if long < short else 0
    if (text[FLAGS] | other[FLAGS]) & rows.IDEOGRAPHS:  # any part of such a name is another name
        return 0
    if rows.abbreviates(text, other):
        return INITIALS
    fewer = other[KEY_END] - other[FIRST] - text[KEY_END] + text[FIRST]
    first, last, inexact = rows.place_within(text, other, other[KEY_END])
    relation = INFLECTED if inexact else 0
    if first == NONE:
        if fewer < 0 or not _is_believed(g, long):
            return 0
        other = names.titles[g.top[long, 0]]
        first, last, inexact = rows.place_within(text, other, other[BASE_END])
        if first == NONE or inexact:
            return 0
        relation, end = IN_TITLE, other[BASE_END]
    elif fewer == 0 and inexact:
        return INFLECTED if long < short else 0
    else:
        relation, end = relation | PART, other[KEY_END]
    relation |= LAST_WORDS if last == end - 1 else 0
    relation |= FIRST_WORDS if first == other[FIRST] else 0
    after = other[rows.PREPOSITIONS] & ((1 << first) - 1)
    return relation | (AFTER_PREPOSITION if after else 0)
