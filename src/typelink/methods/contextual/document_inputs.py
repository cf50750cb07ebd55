"""The inputs that come from the document as a whole: what it reveals of the tools and of the
knowledge base, and what it is about. Each distinct name has one vote."""

import math

import numpy as np

from typelink.arrays import Floats, Ints, jit_inner
from typelink.batch.names import Names
from typelink.methods.contextual import tool_inputs as tools
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.name_inputs import (
    HOLDING_TEXT,
    NAMELESS_LINKS,
    UNLIKE_SEARCH,
    Compared,
)
from typelink.methods.identity.groups import Groups, Opinions, Partition
from typelink.names.rows import STEM, WORDS

FITTED_NAMES = 20
"""How many of a document's names the model's own coverage counts for."""

DOCUMENT_SIZE = condition("document_size")
DOCUMENT_UNLINKED = condition("document_unlinked")
DOCUMENT_KNOWN = condition("document_known")
"""From -1 to 1: how many of the other names are the name or alias of one of their candidates."""
DOCUMENT_LEVEL = condition("document_level")
DOCUMENT_TOP_LEVEL = condition("document_top_level")
DOCUMENT_HOLDING_TEXT = condition("document_holding_text")
DOCUMENT_UNLIKE_SEARCH = condition("document_unlike_search")
DOCUMENT_OVERLOOKED = condition("document_overlooked")
"""How often the linker ranks another candidate above one that is named as the mention is."""
DOCUMENT_CLASHES = condition("document_clashes")
LINKER_VARIES = condition("linker_varies")
TAGGER_VARIES = condition("tagger_varies")
"""A tool that reads the context scores two mentions of one name differently."""


def describe(
    y: Floats, start: Ints, by_name: Partition, c: Compared, clash: Floats, coverage: float | None
) -> None:
    """`coverage` is the share of names that had a match when the model was fitted, if it was."""
    first = by_name.member[by_name.start[:-1]]
    document = np.arange(len(start) - 1).repeat(np.diff(start))
    own = y[first]
    offered, listed = 1 - own[:, tools.NO_LINKS], own[:, tools.LINK_COUNT]

    def others(votes: Floats, weights: Floats, mean: float = 0.0, prior: float = 2.0) -> Floats:
        """For each mention, the mean over its document's other names, drawn to a prior one."""
        sums = [
            np.bincount(document[first], each, len(start))[document] - each[by_name.part]
            for each in (votes * weights, weights)
        ]
        return np.asarray((sums[0] + prior * mean) / (sums[1] + prior))

    everyone, known = np.ones(len(first)), 2 * c.any_match[first] - 1
    usual = () if coverage is None else (2 * coverage - 1, FITTED_NAMES)
    y[:, DOCUMENT_KNOWN] = others(known, comparable(own), *usual)
    y[:, DOCUMENT_UNLINKED] = 2 * others(1 - offered, everyone)
    y[:, DOCUMENT_LEVEL] = others(own[:, tools.BEST_LEVEL], offered)
    y[:, DOCUMENT_CLASHES] = 5 * others(clash[first], everyone)
    y[:, DOCUMENT_HOLDING_TEXT] = others(own[:, HOLDING_TEXT] - 0.5, listed, prior=1)
    y[:, DOCUMENT_UNLIKE_SEARCH] = 2 * others(own[:, UNLIKE_SEARCH] - 0.6, comparable(own), prior=1)
    y[:, DOCUMENT_OVERLOOKED] = 3 * others((c.any_match - c.best_matches)[first], listed, prior=1)
    _describe_tools(y, start, by_name)


def comparable(y: Floats) -> Floats:
    """How far each mention has candidates whose names can be compared with its own."""
    return (1 - y[:, tools.NO_LINKS]) * (1 - y[:, NAMELESS_LINKS])


@jit_inner
def _describe_tools(y: Floats, start: Ints, by_name: Partition) -> None:
    for d in range(len(start) - 1):
        level, linker, tagger, names = -1.0, 0.0, 0.0, 0
        for m in range(start[d], start[d + 1]):
            first = by_name.member[by_name.start[by_name.part[m]]]
            names += 1 if m == first else 0
            level = level if y[m, tools.NO_LINKS] else max(level, y[m, tools.BEST_LEVEL])
            linker = max(linker, abs(y[m, tools.BEST_SHARE] - y[first, tools.BEST_SHARE]))
            tagger = max(tagger, abs(y[m, tools.TYPE_DOUBT] - y[first, tools.TYPE_DOUBT]))
        for m in range(start[d], start[d + 1]):
            y[m, DOCUMENT_SIZE], y[m, DOCUMENT_TOP_LEVEL] = math.log(min(names, 30)) / 3, level
            y[m, LINKER_VARIES] = linker / (linker + 0.01)
            y[m, TAGGER_VARIES] = tagger / (tagger + 0.05)


NEGLIGIBLE = 2e-3
_STEMS = 1 << 17

ELSEWHERE = feature("link", "elsewhere", "document", start=0.5)
ELSEWHERE_AT_ALL = feature("link", "elsewhere_at_all", "document")
"""The belief of mentions with other names in this entity."""
STEMS = feature("link", "stems", "document")
STEMS_SHARE = feature("link", "stems_share", "document")
"""Their belief in entities whose names have the words that this name adds to the text."""
WORDS_IN_MENTIONS = feature("link", "words_in_mentions", "document")
TYPE_DOCUMENT = feature("type", "document", "document")


def describe_topic(x: Inputs, names: Names, extra_words: Ints, g: Groups, own: Opinions) -> None:
    """`own` has the first round's beliefs, for the links of `x`."""
    entities = np.zeros((names.entity.max(initial=0) + 1, 2))
    _describe_topic(x, names, extra_words, g, own, entities, np.zeros((_STEMS, 3)))


@jit_inner
def _describe_topic(
    x: Inputs, names: Names, extra: Ints, g: Groups, own: Opinions, entities: Floats, stems: Floats
) -> None:
    """The tables have a column for the document and one for a name. That of stems also says
    whether any mention has the stem."""
    by_name = g.by_name
    for d in range(len(g.document_start) - 1):
        low, high = g.document_start[d], g.document_start[d + 1]
        first = last = by_name.part[g.first[low]] if high > low else 0
        for group in range(low, high):
            last = max(last, by_name.part[g.first[group]] + 1)
        for name in range(first, last):
            _tally(x.link_start, names, extra, by_name, own.link, name, entities, stems, 0, 1.0)
        for name in range(first, last):
            _tally(x.link_start, names, extra, by_name, own.link, name, entities, stems, 1, 1.0)
            for m in by_name.member[by_name.start[name] : by_name.start[name + 1]]:
                for k in range(x.link_start[m], x.link_start[m + 1]):
                    known = entities[names.entity[k]]
                    _read_tally(x.link[k], known, stems, names.titles[k], extra[k], last - first)
            _tally(x.link_start, names, extra, by_name, own.link, name, entities, stems, 1, 0.0)
        for name in range(first, last):
            _tally(x.link_start, names, extra, by_name, own.link, name, entities, stems, 0, 0.0)
        _describe_types(x, g, low, high)


@jit_inner
def _tally(
    link_start: Ints,
    names: Names,
    extra: Ints,
    by_name: Partition,
    belief: Floats,
    name: int,
    entities: Floats,
    stems: Floats,
    column: int,
    kept: float,
) -> None:
    """Add a name's mean beliefs in entities and stems to a column; if `kept` is 0, clear them."""
    members = by_name.member[by_name.start[name] : by_name.start[name + 1]]
    for at in range(0 if column else names.texts[members[0], WORDS]):
        stems[_slot(names.texts[members[0], STEM + at]), 2] = kept
    for m in members:
        for k in range(link_start[m], link_start[m + 1]):
            if belief[k] > NEGLIGIBLE:
                added, known = (belief[k] - NEGLIGIBLE) / len(members), entities[names.entity[k]]
                known[column] = kept * (known[column] + added * belief[k])  # doubts do not add up
                for at in range(names.titles[k, WORDS] if extra[k] else 0):
                    if extra[k] >> at & 1:
                        stem = stems[_slot(names.titles[k, STEM + at])]
                        stem[column] = kept * (stem[column] + added)


@jit_inner
def _slot(stem: int) -> int:
    return int(stem ^ stem >> 15) & (_STEMS - 1)


@jit_inner
def _read_tally(
    z: Floats, known: Floats, stems: Floats, title: Ints, extra: int, names: int
) -> None:
    elsewhere = max(known[0] - known[1], 0.0)
    z[ELSEWHERE], z[ELSEWHERE_AT_ALL] = elsewhere / (elsewhere + 1), elsewhere / (elsewhere + 0.05)
    mean = share = written = 0.0
    count = 0
    for at in range(title[WORDS] if extra else 0):
        if extra >> at & 1:
            stem = stems[_slot(title[STEM + at])]
            near, written, count = max(stem[0] - stem[1], 0.0), written + stem[2], count + 1
            mean, share = mean + near / (near + 0.2), share + near / (near + 0.1 * (names + 1))
    if count:
        z[STEMS], z[STEMS_SHARE], z[WORDS_IN_MENTIONS] = (
            mean / count,
            share / count,
            written / count,
        )


@jit_inner
def _describe_types(x: Inputs, g: Groups, low: int, high: int) -> None:
    parts = g.by_belief
    for t in range(g.type.shape[1]):
        total = 0.0
        for group in range(low, high):
            total += g.type[group, t]
        for m in parts.member[parts.start[low] : parts.start[high]]:
            x.type[m, t, TYPE_DOCUMENT] = (total - g.type[parts.part[m], t]) / (high - low + 1)
