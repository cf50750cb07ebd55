"""The inputs of the default method. None of them names an entity, a word or a label.

A *feature* is a number that is multiplied by its weight and added to the log score of a link, a
type or the answer that no candidate is right. A *condition* describes a mention and its tools, and
a small network turns the conditions into that mention's weights.

To add an input, declare it with one of these functions in the module that computes it, and set the
column that the declaration returns. Model files hold weights by name, and one that a file lacks has
its least weight, so a name keeps its meaning for good.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints
from typelink.batch.candidates import Candidates
from typelink.methods.effects import Source, runs

Part = Literal["link", "type", "none", "nil", "fit"]


class Feature(NamedTuple):
    name: str
    source: Source
    monotone: bool
    """Whether its weight is never below zero."""
    start: float
    """Its weight before any training, above the least."""
    least: float
    """What a monotone feature always weighs, also under conditions that training never met."""
    linear: bool
    """Whether it is kept from the second network, and so counts by its weight alone."""


class Inputs(NamedTuple):
    """All that the networks read of some mentions. The columns of each part are its features."""

    conditions: Floats
    type: Floats
    """Mentions by types by features."""
    none: Floats
    """That no candidate is right, as the entity is NIL or is not listed."""
    nil: Floats
    """That, of those two, it is NIL."""
    type_allowed: Flags
    none_allowed: Flags
    """What each mention's locks leave open."""
    link: Floats
    profile: Ints
    """For each link, the rows of `Profiles` that are the values of the part `fit`."""
    allowance: Floats
    """What is added to each of those values, whatever the type."""
    penalty: Floats
    """For each link, what is taken from its log score whatever the weights."""
    link_start: Ints

    def with_links(self, kept: Ints, link_start: Ints) -> "Inputs":
        rows = {name: getattr(self, name).take(kept, axis=0) for name in _BY_LINK}
        return self._replace(link_start=link_start, **rows)

    def with_mentions(self, kept: Ints) -> "Inputs":
        rows = {name: getattr(self, name).take(kept, axis=0) for name in _BY_MENTION}
        return self.with_links(*runs(self.link_start, kept))._replace(**rows)


_BY_MENTION, _BY_LINK = Inputs._fields[:6], Inputs._fields[6:-1]
CONDITIONS: list[str] = []
FEATURES: dict[Part, list[Feature]] = {"link": [], "type": [], "none": [], "nil": [], "fit": []}


def condition(name: str) -> int:
    CONDITIONS.append(name)
    return len(CONDITIONS) - 1


def feature(
    part: Part,
    name: str,
    source: Source,
    *,
    monotone: bool = True,
    start: float = 0.0,
    least: float = 0.0,
    linear: bool = False,
) -> int:
    linear = linear or source == "classes"
    FEATURES[part].append(Feature(f"{part}.{name}", source, monotone, start, least, linear))
    return len(FEATURES[part]) - 1


CLASS_FIT = feature("fit", "classes", "classes", start=0.2, least=0.5)
CUE_FIT = feature("fit", "cue", "name", start=0.2)
GUESSED_FIT = feature("fit", "guessed_classes", "name", least=0.5)
"""How a type suits a link's classes, the cue in its name, and that cue in place of classes."""
RULED_OUT = feature("fit", "ruled_out", "classes", start=0.7)
"""That the classes rule the type out, by any convention."""
NIL_FIT = feature("fit", "nil", "classes", start=0.5)
"""How common NIL is with a type."""


def all_features() -> list[Feature]:
    return [each for part in FEATURES.values() for each in part]


def blank(c: Candidates) -> Inputs:
    """All zeros, but for the locks."""
    (count, width), links = c.type_p.shape, len(c.link_p)
    free = ~c.type_locked | (c.best_type == NONE)
    return Inputs(
        conditions=np.zeros((count, len(CONDITIONS))),
        type=np.zeros((count, width, len(FEATURES["type"]))),
        none=np.zeros((count, len(FEATURES["none"]))),
        nil=np.zeros((count, len(FEATURES["nil"]))),
        type_allowed=free[:, None] | (c.best_type[:, None] == np.arange(width)),
        none_allowed=~c.link_locked | (c.best_link == NONE),
        link=np.zeros((links, len(FEATURES["link"]))),
        profile=np.zeros((links, NIL_FIT), np.int64),
        allowance=np.zeros((links, NIL_FIT)),
        penalty=np.zeros(links),
        link_start=c.link_start,
    )


def joined(parts: Sequence[Inputs]) -> Inputs:
    """The mentions of several batches, one after the other."""
    rows = {name: np.concatenate([getattr(x, name) for x in parts]) for name in Inputs._fields[:-1]}
    sizes = np.concatenate([[0], *(np.diff(x.link_start) for x in parts)])
    return Inputs(**rows, link_start=sizes.cumsum())
