"""The inputs that come from the tools' scores, and from a judge's answers."""

import math

import numpy as np

from typelink.arrays import NONE, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT, Candidates
from typelink.batch.scores import NOISE
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.records import NIL

SMALLEST = 1e-4
"""Shares below this count as this, since tools round and cut their lists."""
LOG_SCALE = 3
"""Logarithms are divided by this, to be about as large as the other features."""
UNSCORED_DOUBT = 0.03
"""How often a tagger that gives one type with a score of 1 is taken to mean each other type."""

NO_LINKS = condition("no_links")
ONE_LINK = condition("one_link")
LINK_COUNT = condition("link_count")
BEST_SHARE = condition("best_share")
RUNNER_UP = condition("runner_up")
LINK_FLATNESS = condition("link_flatness")
LINK_MASS = condition("link_mass")
LINK_EXCESS = condition("link_excess")
SAID_NIL = condition("said_nil")
BEST_LEVEL = condition("best_level")

LOG_RATIO = feature("link", "log_ratio", "linker", start=2.0)
FIRST = feature("link", "first", "linker", start=0.3)
LOG_RANK = feature("link", "log_rank", "linker")
LEVEL = feature("link", "level", "linker", start=0.5)
BORROWED = feature("link", "borrowed", "linker", start=4.0)
NONE_PRIOR = feature("none", "prior", "linker", monotone=False, start=-3.0)
NIL_LOG_RATIO = feature("none", "nil_log_ratio", "linker", start=2.0)
NIL_FIRST = feature("none", "nil_first", "linker")
NIL_PRIOR = feature("nil", "prior", "linker", monotone=False)


def leaders(c: Candidates) -> Ints:
    """Each mention's best link, with near ties going to the first listed; NONE for NIL."""
    found = c.best_link.copy()
    _find_leaders(c, found)
    return found


@jit_inner
def _find_leaders(c: Candidates, found: Ints) -> None:
    for m, best in enumerate(c.best_link):
        for k in range(best, c.link_start[m] - 1 if best != NONE else best, -1):
            if c.link_p[k] >= c.link_p[best] * (1 - 2 * NOISE):
                found[m] = k


@jit_inner
def describe_links(x: Inputs, c: Candidates) -> None:
    for m in range(len(c.nil_p)):
        listed = c.nil_p[m] != ABSENT
        count, mass = (1, c.nil_p[m]) if listed else (0, 0.0)
        top, second = mass, 0.0
        for k in range(c.link_start[m], c.link_start[m + 1]):
            if c.link_own[k]:
                count, mass = count + 1, mass + c.link_p[k]
                top, second = max(top, c.link_p[k]), max(second, min(top, c.link_p[k]))
        top, flatness = top + 1e-300, 0.0  # scores that are all zero are all equal
        for k in range(c.link_start[m], c.link_start[m + 1]):
            if c.link_own[k]:
                ratio = (c.link_p[k] + 1e-300) / top
                x.link[k, LOG_RATIO] = math.log(ratio + SMALLEST) / LOG_SCALE
                x.link[k, FIRST] = -min(c.link_rank[k], 1.0)
                x.link[k, LOG_RANK] = -math.log(max(c.link_rank[k], 1.0))
                x.link[k, LEVEL] = c.link_level[k] - 1
                flatness += ratio
            else:
                x.link[k, BORROWED] = -1
        x.none[m, NONE_PRIOR] = x.nil[m, NIL_PRIOR] = 1
        if listed:
            ratio = (c.nil_p[m] + 1e-300) / top
            x.none[m, NIL_LOG_RATIO] = max(math.log(ratio + SMALLEST) / LOG_SCALE + 1, 0.0)
            x.none[m, NIL_FIRST] = x.conditions[m, SAID_NIL] = 1 - min(c.nil_rank[m], 1.0)
            flatness += ratio
        y = x.conditions[m]
        y[NO_LINKS], y[ONE_LINK] = count == 0, count == 1
        if count > 1:
            y[LINK_COUNT], y[BEST_SHARE] = min(count, 10) / 10, top / (mass + count * 1e-300)
            y[RUNNER_UP], y[LINK_FLATNESS] = (second + 1e-300) / top, (flatness - 1) / (count - 1)
        if c.best_link[m] != NONE:
            y[BEST_LEVEL] = c.link_level[c.best_link[m]] - 1
        if count:
            y[LINK_MASS] = math.sqrt(mass) - 1
            y[LINK_EXCESS] = min(2 * max(c.link_total[m] - 1, 0.0), 1.0)


NO_TYPES = condition("no_types")
ONE_TYPE = condition("one_type")
TYPE_TOP = condition("type_top")
TYPE_DOUBT = condition("type_doubt")
TYPE_FLATNESS = condition("type_flatness")
TYPE_UNSCORED = condition("type_unscored")
TYPE_EXCESS = condition("type_excess")

TYPE_LOG_RATIO = feature("type", "log_ratio", "tagger", start=1.5, least=0.5)
TYPE_FIRST = feature("type", "first", "tagger", start=0.3)


@jit_inner
def describe_types(x: Inputs, c: Candidates) -> None:
    width = c.type_p.shape[1]
    for m in range(len(c.nil_p)):
        count, mass, top, y = 0, 0.0, 1e-300, x.conditions[m]
        for t in range(width):
            if c.type_p[m, t] != ABSENT:
                count, mass, top = count + 1, mass + c.type_p[m, t], max(top, c.type_p[m, t])
        if c.best_type[m] == NONE:
            y[NO_TYPES] = 1
            continue
        # A score of exactly 1 is no score, and one of 0.999 is a sure one.
        unscored = max(1 - 5e3 * abs(1 - mass), 0.0) if count == 1 else 0.0
        spare = max(1 - mass, 0.0) / max(width - count, 1)
        unlisted = min(spare / top, 0.3) + unscored * UNSCORED_DOUBT
        others, least = -1.0, 1.0
        for t in range(width):
            ratio = unlisted if c.type_p[m, t] == ABSENT else (c.type_p[m, t] + 1e-300) / top
            others, least = others + ratio, min(least, ratio)
            x.type[m, t, TYPE_LOG_RATIO] = math.log(ratio + SMALLEST) / LOG_SCALE
            x.type[m, t, TYPE_FIRST] = 0 if t == c.best_type[m] else -1
        y[ONE_TYPE], y[TYPE_TOP], y[TYPE_FLATNESS] = count == 1, top, least
        y[TYPE_DOUBT] = math.log(min(max(others, 0.0), 1.0) + SMALLEST) / 4 + 1
        y[TYPE_UNSCORED] = unscored
        y[TYPE_EXCESS] = min(2 * max(c.type_total[m] - 1, 0.0), 1.0)


ASKED = condition("asked")
NOT_CHOSEN = feature("link", "not_chosen", "judge", start=2.0)
NONE_NOT_CHOSEN = feature("none", "not_chosen", "judge", start=2.0)
NONE_CHOSEN = feature("none", "chosen", "judge", least=2.0)
"""A wrong link costs more than a missing one, so "none of these" has a floor."""


def describe_opinions(x: Inputs, batch: Batch) -> None:
    """A judge's answer counts against each of the others."""
    c, links = batch.candidates, batch.entities.links
    for m, answer in batch.opinions.items():
        own = slice(c.link_start[m], c.link_start[m + 1])
        chosen = np.array([links[row] == answer for row in c.link_row[own].tolist()], bool)
        x.conditions[m, ASKED], x.link[own, NOT_CHOSEN] = 1, chosen - 1.0
        x.none[m, NONE_NOT_CHOSEN] = -float(chosen.any())
        x.none[m, NONE_CHOSEN] = answer == NIL
