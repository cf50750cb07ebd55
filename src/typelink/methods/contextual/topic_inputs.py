"""The inputs that come from what a document is about: the entities that its other names are
believed to be, and the words of those entities' names and descriptions."""

from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.batch.names import Names
from typelink.methods.contextual.inputs import Inputs, feature
from typelink.methods.contextual.name_inputs import context_unread
from typelink.methods.identity.groups import Groups, Partition
from typelink.names.rows import STEM, WORDS

NEGLIGIBLE = 2e-3
_STEMS = 1 << 15

ELSEWHERE = feature("link", "elsewhere", "document", start=0.5)
ELSEWHERE_AT_ALL = feature("link", "elsewhere_at_all", "document")
"""The belief of mentions with other names in this entity."""
STEMS = feature("link", "stems", "document")
STEMS_SHARE = feature("link", "stems_share", "document")
"""Their belief in entities whose names have the words which this name adds to the text."""
PROPER_NOUNS = feature("link", "proper_nouns", "document", start=0.5)
"""And in those whose names or descriptions have this description's proper nouns, as two towns of
one county do."""
SAME_CLASSES = feature("link", "same_classes", "document", start=0.3)
"""And in those with this entity's classes, as the teams of one league have."""
WORDS_IN_MENTIONS = feature("link", "words_in_mentions", "document")
TYPE_DOCUMENT = feature("type", "document", "document")

# The columns of a tally.
_DOCUMENT, _NAME, _WRITTEN = range(3)


class Links(NamedTuple):
    start: Ints
    names: Names
    extra_words: Ints
    proper_nouns: Ints
    classes: Ints
    """A number for each link's class set, or NONE."""
    belief: Floats
    """The linker's at first, and then the first round's."""


class Tally(NamedTuple):
    """The beliefs of the whole document and of one name, and whether any mention has a stem."""

    entities: Floats
    stems: Floats
    nouns: Floats
    """Those of descriptions are apart from the names' stems. Together, they would favour every long
    name over the exact one."""
    classes: Floats


def describe(x: Inputs, links: Links, document_start: Ints, by_name: Partition) -> None:
    entities = np.zeros((links.names.entity.max(initial=0) + 1, 2))
    classes = np.zeros((links.classes.max(initial=0) + 1, 2))
    nouns = np.zeros((_STEMS if links.proper_nouns.size else 0, 2))
    tally = Tally(entities, np.zeros((_STEMS, 3)), nouns, classes)
    _describe(x, links, document_start, by_name, tally)


@jit_inner
def _describe(x: Inputs, links: Links, start: Ints, by_name: Partition, tally: Tally) -> None:
    last = 0
    for d in range(len(start) - 1):
        first = last
        for m in range(start[d], start[d + 1]):
            last = max(last, by_name.part[m] + 1)
        for name in range(first, last):
            _count(tally, links, by_name, name, _DOCUMENT, 1.0)
        for name in range(first, last):
            _count(tally, links, by_name, name, _NAME, 1.0)
            for m in by_name.member[by_name.start[name] : by_name.start[name + 1]]:
                for k in range(links.start[m], links.start[m + 1]):
                    _compare_name(x.link[k], tally, links, k, last - first)
                _compare_descriptions(x.link, tally, links, m, context_unread(x.conditions[m]))
                _compare_classes(x.link, tally, links, m, last - first)
            _count(tally, links, by_name, name, _NAME, 0.0)
        for name in range(first, last):
            _count(tally, links, by_name, name, _DOCUMENT, 0.0)


@jit_inner
def _count(
    tally: Tally, links: Links, by_name: Partition, name: int, column: int, kept: float
) -> None:
    """Add a name's mean beliefs in entities and stems to a column; if `kept` is 0, clear them."""
    members, names = by_name.member[by_name.start[name] : by_name.start[name + 1]], links.names
    for at in range(names.texts[members[0], WORDS] if column == _DOCUMENT else 0):
        tally.stems[_slot(names.texts[members[0], STEM + at]), _WRITTEN] = kept
    for m in members:
        for k in range(links.start[m], links.start[m + 1]):
            added = (links.belief[k] - NEGLIGIBLE) / len(members)
            if added <= 0:
                continue
            # Weighted twice by the belief, so that doubts do not add up.
            _add(tally.entities, names.entity[k], column, added * links.belief[k], kept)
            if links.classes[k] != NONE:
                _add(tally.classes, links.classes[k], column, added, kept)
            for at in range(names.titles[k, WORDS] if links.extra_words[k] else 0):
                if links.extra_words[k] >> at & 1:
                    _add(tally.stems, _slot(names.titles[k, STEM + at]), column, added, kept)
            for at in range(links.proper_nouns.shape[1]):
                if links.proper_nouns[k, at] != NONE:
                    _add(tally.nouns, _slot(links.proper_nouns[k, at]), column, added, kept)


@jit_inner
def _add(table: Floats, row: int, column: int, added: float, kept: float) -> None:
    table[row, column] = kept * (table[row, column] + added)


@jit_inner
def _slot(stem: int) -> int:
    return int(stem ^ stem >> 15) & (_STEMS - 1)


@jit_inner
def _of_others(row: Floats) -> float:
    return float(max(row[_DOCUMENT] - row[_NAME], 0.0))


@jit_inner
def _compare_name(z: Floats, tally: Tally, links: Links, k: int, names: int) -> None:
    z[STEMS] = z[STEMS_SHARE] = z[PROPER_NOUNS] = z[WORDS_IN_MENTIONS] = 0.0
    elsewhere = _of_others(tally.entities[links.names.entity[k]])
    z[ELSEWHERE], z[ELSEWHERE_AT_ALL] = elsewhere / (elsewhere + 1), elsewhere / (elsewhere + 0.05)
    title, extra, count = links.names.titles[k], links.extra_words[k], 0
    for at in range(title[WORDS] if extra else 0):
        if extra >> at & 1:
            row, count = tally.stems[_slot(title[STEM + at])], count + 1
            near = _of_others(row)
            z[STEMS] += near / (near + 0.2)
            z[STEMS_SHARE] += near / (near + 0.1 * (names + 1))
            z[WORDS_IN_MENTIONS] += row[_WRITTEN]
    if count > 1:
        for column in (STEMS, STEMS_SHARE, WORDS_IN_MENTIONS):
            z[column] /= count


@jit_inner
def _compare_descriptions(link: Floats, tally: Tally, links: Links, m: int, weight: float) -> None:
    """Beside the mean of the described rivals, so that having a description counts for nothing."""
    nouns, total, described = links.proper_nouns, 0.0, 0
    first, last = links.start[m], links.start[m + 1] if nouns.shape[1] else links.start[m]
    for k in range(first, last):
        for stem in nouns[k]:
            if stem != NONE:
                near = _of_others(tally.stems[_slot(stem)]) + _of_others(tally.nouns[_slot(stem)])
                link[k, PROPER_NOUNS] += weight * near / (near + 0.5)
        total, described = total + link[k, PROPER_NOUNS], described + int(nouns[k, 0] != NONE)
    for k in range(first, last):
        link[k, PROPER_NOUNS] -= 0.0 if nouns[k, 0] == NONE else total / described


@jit_inner
def _compare_classes(link: Floats, tally: Tally, links: Links, m: int, names: int) -> None:
    """Likewise beside the rivals that have classes."""
    first, last, total, known = links.start[m], links.start[m + 1], 0.0, 0
    for k in range(first, last):
        near = 0.0 if links.classes[k] == NONE else _of_others(tally.classes[links.classes[k]])
        link[k, SAME_CLASSES] = 2 * near / (near + 0.2 * (names + 2))
        total, known = total + link[k, SAME_CLASSES], known + int(links.classes[k] != NONE)
    for k in range(first, last):
        link[k, SAME_CLASSES] -= 0.0 if links.classes[k] == NONE else total / known


@jit_inner
def describe_types(x: Inputs, g: Groups) -> None:
    parts = g.by_belief
    for d in range(len(g.document_start) - 1):
        low, high = g.document_start[d], g.document_start[d + 1]
        for t in range(g.type.shape[1]):
            total = 0.0
            for group in range(low, high):
                total += g.type[group, t]
            for m in parts.member[parts.start[low] : parts.start[high]]:
                x.type[m, t, TYPE_DOCUMENT] = (total - g.type[parts.part[m], t]) / (high - low + 1)
