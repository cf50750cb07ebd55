"""The inputs that come from the rest of the document: its texts, and what is believed of them."""

import math
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.batch.candidates import Candidates
from typelink.methods.contextual import name_inputs, names, tool_inputs
from typelink.methods.contextual.groups import (
    MOST_LONGER,
    Groups,
    Named,
    hash_table,
    is_plain,
    place,
)
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.names import STEM, WORDS, Rows
from typelink.methods.contextual.network import Beliefs
from typelink.methods.contextual.profiles import Profiles

NEGLIGIBLE = 2e-3
_ENTITY, _STEM = range(2)

REPEATS = condition("repeats")
HAS_LONGER = condition("has_longer")
LONGER_PLAIN = condition("longer_plain")
DOCUMENT_SIZE = condition("document_size")
DOCUMENT_UNLINKED = condition("document_unlinked")
DOCUMENT_HOLDING_TEXT = condition("document_holding_text")
# Tools that read the context score two mentions of one name differently.
DOCUMENT_OVERLOOKED = condition("document_overlooked")
DOCUMENT_TYPE_DOUBT = condition("document_type_doubt")
DOCUMENT_CLASHES = condition("document_clashes")
DOCUMENT_SHARE = condition("document_share")
LINKER_VARIES = condition("linker_varies")
TAGGER_VARIES = condition("tagger_varies")

NAME_IS_A_MENTION = feature("link", "name_is_a_mention", "document")
WORDS_IN_MENTIONS = feature("link", "words_in_mentions", "document")
LONGER_IN_NAME = feature("link", "longer_in_name", "document")
LONGER_NOT_IN_NAME = feature("link", "longer_not_in_name", "document")


class Slots(NamedTuple):
    """A slot is an entity or a word stem, numbered within its document."""

    entity: Ints
    """Each link's."""
    stem_start: Ints
    stem: Ints
    """For each link, those of the stems in its name that its mention lacks."""
    document: Floats
    group: Floats
    """Room to add up beliefs by slot. Both hold zeros between uses."""


def describe_document(
    x: Inputs,
    document_start: Ints,
    c: Candidates,
    named: Named,
    g: Groups,
    p: Profiles,
    profile: Ints,
) -> Slots:
    """Set the inputs that depend on no beliefs, and number the slots."""
    words = np.zeros(len(named.title) + 1, np.int64)
    np.add.accumulate(named.titles[named.title, WORDS] + 1, out=words[1:])
    before = words[c.link_start[document_start]] + (1 + names.MAX_WORDS) * document_start
    most = int((before[1:] - before[:-1]).max(initial=0))
    s = Slots(
        np.empty(len(named.title), np.int64), np.zeros(len(words), np.int64),
        np.empty(words[-1], np.int64), np.zeros(most), np.zeros(most),
    )  # fmt: skip
    _number_slots(x.link, document_start, c.link_start, named, g, s, hash_table(most // 2 + 1))
    _describe_groups(x, c, named, g, p, profile)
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
                    link[k, NAME_IS_A_MENTION], echoed = g.spelled_by[k] != NONE, 0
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


@jit_inner
def _clash(c: Candidates, g: Groups, p: Profiles, profile: Ints, m: int) -> float:
    if g.leader[m] == NONE or c.best_type[m] == NONE:
        return 0.0
    return float(p.clash[profile[g.leader[m], 0], c.best_type[m]])


@jit_inner
def _describe_groups(
    x: Inputs, c: Candidates, named: Named, g: Groups, p: Profiles, profile: Ints
) -> None:
    link_start = c.link_start
    y, texts = x.conditions, named.texts
    for d in range(len(g.document_start) - 1):
        first, last = g.document_start[d], g.document_start[d + 1]
        clashes = overlooked = doubt = share = unlinked = holding = linked = lists = linker = (
            scored
        ) = tagger = 0.0
        for own in range(first, last):
            m = g.first[own]
            unlinked += y[m, tool_inputs.NO_LINKS]
            listing = y[m, tool_inputs.LINK_COUNT]
            holding, linked = (
                holding + listing * y[m, name_inputs.LINKS_HOLDING_TEXT],
                linked + listing,
            )
            overlooked += listing * (y[m, name_inputs.ANY_MATCH] - y[m, name_inputs.BEST_MATCHES])
            clashes += _clash(c, g, p, profile, m)
            doubt += y[m, tool_inputs.TYPE_DOUBT]
            share += listing * (y[m, tool_inputs.BEST_SHARE] - 0.6)
            again = g.following[m]
            if again != NONE:
                if listing:
                    change = abs(y[m, tool_inputs.BEST_SHARE] - y[again, tool_inputs.BEST_SHARE])
                    lists, linker = lists + 1, linker + 2 * change / (change + 2e-3) - 1
                if not y[m, tool_inputs.ONE_TYPE] and not y[m, tool_inputs.NO_TYPES]:
                    change = abs(y[m, tool_inputs.TYPE_DOUBT] - y[again, tool_inputs.TYPE_DOUBT])
                    scored, tagger = scored + 1, tagger + 2 * change / (change + 0.01) - 1
        for own in range(first, last):
            m = g.first[own]
            while m != NONE:
                y[m, DOCUMENT_OVERLOOKED], y[m, DOCUMENT_SHARE] = (
                    3 * overlooked / (linked + 1),
                    3 * share / (linked + 1),
                )
                y[m, DOCUMENT_TYPE_DOUBT] = 2 * doubt / (last - first + 1)
                y[m, DOCUMENT_CLASHES] = (
                    5 * (clashes - _clash(c, g, p, profile, g.first[own])) / (last - first + 2)
                )
                y[m, REPEATS] = 1 - 1 / g.size[own]
                y[m, DOCUMENT_SIZE] = math.log(min(last - first, 30)) / 3
                y[m, DOCUMENT_UNLINKED] = (
                    2 * (unlinked - y[m, tool_inputs.NO_LINKS]) / (last - first + 2)
                )
                y[m, DOCUMENT_HOLDING_TEXT] = (holding - linked / 2) / (linked + 1)
                y[m, LINKER_VARIES], y[m, TAGGER_VARIES] = (
                    linker / (lists + 1),
                    tagger / (scored + 1),
                )
                for at in range(MOST_LONGER):
                    if g.longer[own, at] == NONE:
                        break
                    longer = g.first[g.longer[own, at]]
                    words = int(texts[longer, WORDS])
                    y[m, HAS_LONGER] = 1
                    if is_plain(g, texts, own, at):
                        y[m, LONGER_PLAIN] = 1
                    for k in range(link_start[m], link_start[m + 1]):
                        if not x.link[k, name_inputs.NAMELESS]:
                            held = name_inputs._share_of_words(
                                texts, longer, words, named.titles, named.title[k]
                            )
                            x.link[k, LONGER_IN_NAME] = max(
                                x.link[k, LONGER_IN_NAME], held * held * held
                            )
                            x.link[k, LONGER_NOT_IN_NAME] = x.link[k, LONGER_IN_NAME] - 1
                m = g.following[m]


SAME_TEXT = feature("link", "same_text", "document", start=0.5)
LONGER = feature("link", "longer", "document", start=1.0)
SURNAME = feature("link", "surname", "document", start=2.0)
LONGER_OTHER = feature("link", "longer_other", "document", start=0.5)
ELSEWHERE = feature("link", "elsewhere", "document", start=0.5)
ELSEWHERE_AT_ALL = feature("link", "elsewhere_at_all", "document")
# Belief in other entities whose names have the words that this name adds to the text.
STEMS = feature("link", "stems", "document")
STEMS_LEAST = feature("link", "stems_least", "document")
STEMS_SHARE = feature("link", "stems_share", "document")
TYPE_SAME_TEXT = feature("type", "same_text", "document", start=0.5)
TYPE_LONGER = feature("type", "longer", "document", start=0.5)
TYPE_LONGER_OTHER = feature("type", "longer_other", "document")
TYPE_NEIGHBOURS = feature("type", "neighbours", "document")
TYPE_DOCUMENT = feature("type", "document", "document")
NONE_SAME_TEXT = feature("none", "same_text", "document")
NONE_LONGER = feature("none", "longer", "document")
NONE_LONGER_OTHER = feature("none", "longer_other", "document")


@jit_inner
def _add(
    link_start: Ints, g: Groups, s: Slots, b: Beliefs, own: int, weight: float, slots: Floats
) -> None:
    """Add a group's mean beliefs in entities and stems, times `weight`; or clear them, for 0."""
    m, share = g.first[own], weight / g.size[own]
    while m != NONE:
        for k in range(link_start[m], link_start[m + 1]):
            if b.link[k] > NEGLIGIBLE:
                belief = share * (b.link[k] - NEGLIGIBLE)
                slots[s.entity[k]] = slots[s.entity[k]] + belief if weight else 0.0
                for at in range(s.stem_start[k], s.stem_start[k + 1]):
                    slots[s.stem[at]] = slots[s.stem[at]] + belief if weight else 0.0
        m = g.following[m]


@jit_inner
def update_links(
    x: Inputs, link_start: Ints, g: Groups, texts: Rows, s: Slots, b: Beliefs, types: Floats
) -> None:
    """`types` has each group's mean belief in each type."""
    for d in range(len(g.document_start) - 1):
        first, last = g.document_start[d], g.document_start[d + 1]
        for own in range(first, last):
            _add(link_start, g, s, b, own, 1.0, s.document)
        for own in range(first, last):
            _add(link_start, g, s, b, own, 1.0, s.group)
            m, size = g.first[own], g.size[own]
            while m != NONE:
                for k in range(link_start[m], link_start[m + 1]):
                    z, slot = x.link[k], s.entity[k]
                    others = size * s.group[slot] - max(b.link[k] - NEGLIGIBLE, 0.0)
                    elsewhere = max(s.document[slot] - s.group[slot], 0.0)
                    z[SAME_TEXT] = max(others, 0.0) / max(size - 1, 1)
                    z[ELSEWHERE] = elsewhere / (elsewhere + 1)
                    z[ELSEWHERE_AT_ALL] = elsewhere / (elsewhere + 0.05)
                    z[LONGER] = z[LONGER_OTHER] = 0
                    stems = s.stem_start[k + 1] - s.stem_start[k]
                    if stems:
                        mean, least, share = 0.0, 1.0, 0.0
                        for at in range(s.stem_start[k], s.stem_start[k + 1]):
                            belief = max(s.document[s.stem[at]] - s.group[s.stem[at]], 0.0)
                            near = belief / (belief + 0.2)
                            mean, least = mean + near, min(least, near)
                            share += belief / (belief + 0.1 * (last - first + 1))
                        z[STEMS], z[STEMS_LEAST], z[STEMS_SHARE] = (
                            mean / stems,
                            least,
                            share / stems,
                        )
                m = g.following[m]
            _add(link_start, g, s, b, own, 0.0, s.group)
            for at in range(MOST_LONGER):
                longer = g.longer[own, at]
                if longer == NONE:
                    break
                alike = 0.2
                for t in range(b.type.shape[1]):
                    alike += 0.8 * types[own, t] * types[longer, t]
                column = LONGER if is_plain(g, texts, own, at) else LONGER_OTHER
                _add(link_start, g, s, b, longer, alike, s.group)
                m = g.first[own]
                while m != NONE:
                    for k in range(link_start[m], link_start[m + 1]):
                        x.link[k, column] = max(x.link[k, column], s.group[s.entity[k]])
                        x.link[k, SURNAME] = x.link[k, LONGER] * max(
                            x.conditions[m, name_inputs.SHORT_FORMS], 0.0
                        )
                    m = g.following[m]
                _add(link_start, g, s, b, longer, 0.0, s.group)
        for own in range(first, last):
            _add(link_start, g, s, b, own, 0.0, s.document)


@jit_inner
def update_types(
    x: Inputs, document_start: Ints, order: Ints, g: Groups, texts: Rows, b: Beliefs, means: Floats
) -> None:
    """Leaves each group's mean beliefs in `means`: in each type, and last in no candidate."""
    width = b.type.shape[1]
    for m in range(len(order)):
        own = g.group[m]
        if own != NONE:
            for t in range(width):
                means[own, t] += b.type[m, t] / g.size[own]
            means[own, width] += b.none[m] / g.size[own]
    for d in range(len(document_start) - 1):
        first, last = g.document_start[d], g.document_start[d + 1]
        for t in range(width + 1):
            total, before = 0.0, NONE
            for own in range(first, last):
                total += means[own, t]
            for at in range(document_start[d], document_start[d + 1]):
                m = order[at]
                own = g.group[m]
                if own == NONE:
                    continue
                size, longer, longer_other, forms = g.size[own], 0.0, 0.0, 0
                while forms < MOST_LONGER and g.longer[own, forms] != NONE:
                    if not is_plain(g, texts, own, forms):
                        longer_other += means[g.longer[own, forms], t]
                    else:
                        longer += means[g.longer[own, forms], t]
                    forms += 1
                longer, longer_other = longer / max(forms, 1), longer_other / max(forms, 1)
                mine = b.none[m] if t == width else b.type[m, t]
                same = max(size * means[own, t] - mine, 0.0) / max(size - 1, 1)
                if t == width:
                    x.none[m, NONE_SAME_TEXT], x.none[m, NONE_LONGER] = same, longer
                    x.none[m, NONE_LONGER_OTHER] = longer_other
                    continue
                z = x.type[m * width + t]
                z[TYPE_SAME_TEXT], z[TYPE_LONGER], z[TYPE_LONGER_OTHER] = same, longer, longer_other
                z[TYPE_DOCUMENT] = (total - means[own, t]) / (last - first + 1)
                z[TYPE_NEIGHBOURS] = 0 if before == NONE else b.type[before, t]
                if before != NONE:
                    x.type[before * width + t, TYPE_NEIGHBOURS] += mine
                before = m


CLASSES_ALIKE = feature("link", "classes_alike", "document")
CLASSES_NEAR = feature("link", "classes_near", "document")
CUE_ALIKE = feature("link", "cue_alike", "document")
CUE_NEAR = feature("link", "cue_near", "document")


@jit_inner
def update_classes(
    link: Floats, link_start: Ints, g: Groups, b: Beliefs, p: Profiles, profile: Ints, sums: Floats
) -> None:
    """How well each link's classes, and those of its name, suit the document's other groups."""
    width, total, others = p.presence.shape[1] // 2, sums[0], sums[1]
    for d in range(len(g.document_start) - 1):
        first, last = g.document_start[d], g.document_start[d + 1]
        if last - first < 2:
            continue
        for at in range(2 * width):
            total[at] = 0
        for step in range(2):
            for own in range(first, last):
                target = others if step else total
                if step:
                    for at in range(2 * width):
                        others[at] = total[at]
                m, weight = g.first[own], (-1 if step else 1) / g.size[own] / (last - first + 1)
                while m != NONE:
                    for k in range(link_start[m], link_start[m + 1]):
                        if b.link[k] > 0.02:
                            share, row = weight * (b.link[k] - 0.02), p.presence[profile[k, 0]]
                            for at in range(2 * width):
                                target[at] += share * row[at]
                    m = g.following[m]
                m = g.first[own] if step else NONE
                while m != NONE:
                    for k in range(link_start[m], link_start[m + 1]):
                        for side in range(2):
                            n, alike, near = profile[k, side] % len(p.worded), 0.0, 0.0
                            for at in range(p.class_start[n], p.class_start[n + 1]):
                                alike += p.class_weight[at] * others[p.class_column[at]]
                                near += p.class_weight[at] * others[width + p.class_column[at]]
                            link[k, CUE_ALIKE if side else CLASSES_ALIKE] = 4 * alike
                            link[k, CUE_NEAR if side else CLASSES_NEAR] = 2 * near
                    m = g.following[m]
