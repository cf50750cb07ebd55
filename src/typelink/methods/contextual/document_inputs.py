"""The inputs that come from the rest of the document, before anything is believed of it."""

import math
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.batch.candidates import Candidates
from typelink.methods.contextual import name_inputs, names
from typelink.methods.contextual.groups import (
    MOST_LONGER,
    Groups,
    Named,
    hash_table,
    place,
)
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.names import STEM, WORDS, share_of_words
from typelink.methods.contextual.tool_inputs import (
    BEST_SHARE,
    LINK_COUNT,
    NO_LINKS,
    NO_TYPES,
    ONE_TYPE,
    TYPE_DOUBT,
)

_ENTITY, _STEM = range(2)

HAS_LONGER = condition("has_longer")
LONGER_PLAIN = condition("longer_plain")
WORDS_IN_MENTIONS = feature("link", "words_in_mentions", "document")
LONGER_IN_NAME = feature("link", "longer_in_name", "document")


class Slots(NamedTuple):
    """A slot is an entity or a word stem, numbered within its document."""

    entity: Ints
    """Each link's."""
    stem_start: Ints
    stem: Ints
    """For each link, those of the stems in its name that its mention lacks."""
    used: Ints
    """The slots in each document."""
    document: Floats
    group: Floats
    """Room to add up beliefs by slot. Both hold zeros between uses."""


def describe_document(
    x: Inputs,
    document_start: Ints,
    c: Candidates,
    named: Named,
    g: Groups,
    clash: Floats,
) -> Slots:
    """Set the inputs, and number the slots. `clash` is that of each mention's tools' pair."""
    words = np.zeros(len(named.title) + 1, np.int64)
    np.add.accumulate(named.titles[named.title, WORDS] + 1, out=words[1:])
    before = words[c.link_start[document_start]] + (1 + names.MAX_WORDS) * document_start
    most = int((before[1:] - before[:-1]).max(initial=0))
    s = Slots(
        entity=np.empty(len(named.title), np.int64),
        stem_start=np.zeros(len(words), np.int64),
        stem=np.empty(words[-1], np.int64),
        used=np.empty(len(before) - 1, np.int64),
        document=np.zeros(most),
        group=np.zeros(most),
    )
    _number_slots(x.link, document_start, c.link_start, named, g, s, hash_table(most // 2 + 1))
    _describe_longer(x, c.link_start, named, g)
    _describe_tools(x.conditions, g, clash)
    return s


@jit_inner
def _number_slots(
    link: Floats,
    document_start: Ints,
    link_start: Ints,
    named: Named,
    g: Groups,
    s: Slots,
    table: Ints,
) -> None:
    texts, titles, extra = named.texts, named.titles, 0
    for d in range(len(document_start) - 1):
        slots = 0
        for m in range(document_start[d], document_start[d + 1]):
            if g.group[m] != NONE:
                for word in range(texts[m, WORDS]):
                    row = place(table, d, _STEM, int(texts[m, STEM + word]))
                    if table[row, 2] == NONE:
                        table[row, 1], table[row, 2], slots = d, slots, slots + 1
        written = slots
        for m in range(document_start[d], document_start[d + 1]):
            for k in range(link_start[m], link_start[m + 1]):
                row, n = place(table, d, _ENTITY, named.entity[k]), named.title[k]
                if table[row, 2] == NONE:
                    table[row, 1], table[row, 2], slots = d, slots, slots + 1
                s.entity[k] = table[row, 2]
                if link[k, name_inputs.WHOLE_MATCH]:
                    echoed = 0
                    for word in range(titles[n, WORDS]):
                        stem = titles[n, STEM + word]
                        skip = titles[n, names.MINOR_WORDS] >> word & 1 != 0
                        for own in range(texts[m, WORDS]):
                            skip = skip or stem == texts[m, STEM + own]
                        if not skip:
                            row = place(table, d, _STEM, int(stem))
                            if table[row, 2] == NONE:
                                table[row, 1], table[row, 2], slots = d, slots, slots + 1
                            s.stem[extra], extra = table[row, 2], extra + 1
                            echoed += 1 if table[row, 2] < written else 0
                    link[k, WORDS_IN_MENTIONS] = echoed / max(extra - s.stem_start[k], 1)
                s.stem_start[k + 1] = extra
        s.used[d] = slots


@jit_inner
def _describe_longer(x: Inputs, link_start: Ints, named: Named, g: Groups) -> None:
    for m in range(len(g.group)):
        own = g.group[m]
        for at in range(0 if own == NONE else MOST_LONGER):
            if g.longer[own, at] == NONE:
                break
            longer = g.first[g.longer[own, at]]
            words = int(named.texts[longer, WORDS])
            x.conditions[m, HAS_LONGER] = 1
            if g.longer_plain[own, at]:
                x.conditions[m, LONGER_PLAIN] = 1
            for k in range(link_start[m], link_start[m + 1]):
                z = x.link[k]
                if not z[name_inputs.NAMELESS]:
                    held = share_of_words(named.texts, longer, words, named.titles, named.title[k])
                    z[LONGER_IN_NAME] = max(z[LONGER_IN_NAME], held * held * held)


REPEATS = condition("repeats")
DOCUMENT_SIZE = condition("document_size")
DOCUMENT_UNLINKED = condition("document_unlinked")
DOCUMENT_HOLDING_TEXT = condition("document_holding_text")
DOCUMENT_OVERLOOKED = condition("document_overlooked")
"""How often the linker ranks another candidate above one that is named as the mention is."""
DOCUMENT_CLASHES = condition("document_clashes")
LINKER_VARIES = condition("linker_varies")
TAGGER_VARIES = condition("tagger_varies")
"""From -1 to 1: a tool that reads the context scores two mentions of one name differently."""


@jit_inner
def _describe_tools(conditions: Floats, g: Groups, clash: Floats) -> None:
    """What a document reveals of its tools, with one vote for each distinct text."""
    for d in range(len(g.document_start) - 1):
        first, last = g.document_start[d], g.document_start[d + 1]
        unlinked = clashes = 0.0
        lists = holding = overlooked = 0.0
        linked_twice = linker_varies = typed_twice = tagger_varies = 0.0
        for own in range(first, last):
            y, again = conditions[g.first[own]], g.following[g.first[own]]
            unlinked += y[NO_LINKS]
            clashes += clash[g.first[own]]
            lists += y[LINK_COUNT]
            holding += y[LINK_COUNT] * (y[name_inputs.LINKS_HOLDING_TEXT] - 0.5)
            overlooked += y[LINK_COUNT] * (y[name_inputs.ANY_MATCH] - y[name_inputs.BEST_MATCHES])
            if again != NONE and y[LINK_COUNT]:
                change = abs(y[BEST_SHARE] - conditions[again, BEST_SHARE])
                linked_twice += 1
                linker_varies += 2 * change / (change + 2e-3) - 1
            if again != NONE and not y[ONE_TYPE] and not y[NO_TYPES]:
                change = abs(y[TYPE_DOUBT] - conditions[again, TYPE_DOUBT])
                typed_twice += 1
                tagger_varies += 2 * change / (change + 0.01) - 1
        groups = last - first
        size = math.log(min(max(groups, 1), 30)) / 3
        for own in range(first, last):
            m = g.first[own]
            while m != NONE:
                y = conditions[m]
                y[REPEATS], y[DOCUMENT_SIZE] = 1 - 1 / g.size[own], size
                y[DOCUMENT_UNLINKED] = 2 * (unlinked - y[NO_LINKS]) / (groups + 2)
                y[DOCUMENT_CLASHES] = 5 * (clashes - clash[g.first[own]]) / (groups + 2)
                y[DOCUMENT_HOLDING_TEXT] = holding / (lists + 1)
                y[DOCUMENT_OVERLOOKED] = 3 * overlooked / (lists + 1)
                y[LINKER_VARIES] = linker_varies / (linked_twice + 1)
                y[TAGGER_VARIES] = tagger_varies / (typed_twice + 1)
                m = g.following[m]
