"""The inputs that come from the document as a whole: what it reveals of the tools and of the
knowledge base. Each distinct name has one vote."""

import math

import numpy as np

from typelink.arrays import Floats, Ints, jit_inner
from typelink.methods.contextual import tool_inputs as tools
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.name_inputs import (
    FORGOTTEN,
    HOLDING_TEXT,
    NAMELESS_LINKS,
    UNLIKE_SEARCH,
    NameMatches,
)
from typelink.methods.identity.groups import Partition

FITTED_NAMES = 20
"""How many of a document's names the model's own coverage counts for."""

DOCUMENT_SIZE = condition("document_size")
DOCUMENT_UNLINKED = condition("document_unlinked")
DOCUMENT_FORGETS = condition("document_forgets")
ALSO_FORGOTTEN = feature("nil", "also_forgotten", "document", start=1.0)
"""A linker that has no candidates for names which the knowledge base knows misses others too."""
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
    x: Inputs,
    start: Ints,
    by_name: Partition,
    c: NameMatches,
    clash: Floats,
    coverage: float | None,
) -> None:
    """`coverage` is the share of names that had a match when the model was fitted, if it was."""
    y, first = x.conditions, by_name.member[by_name.start[:-1]]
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
    y[:, DOCUMENT_FORGETS] = np.sqrt(others(-x.nil[first, FORGOTTEN], 1 - offered))
    x.nil[:, ALSO_FORGOTTEN] = -2 * y[:, DOCUMENT_FORGETS] * y[:, tools.NO_LINKS]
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
