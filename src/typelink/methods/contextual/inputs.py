"""The inputs of the default method. None of them names an entity, a word or a label.

A *feature* is a number that is multiplied by its weight and added to the log score of a link, a
type or the answer that no candidate is right. A *condition* describes a mention and its tools, and
a small network turns the conditions into that mention's weights.

To add an input, declare it with one of these functions in the module that computes it, and set the
column that the declaration returns. Model files hold weights by name, and one that a file lacks is
zero, so a name keeps its meaning for good.
"""

from typing import Literal, NamedTuple

import numpy as np

from typelink.arrays import Floats
from typelink.methods.effects import Source

Part = Literal["link", "fit", "cue_fit", "type", "none", "nil", "nil_fit"]


class Feature(NamedTuple):
    name: str
    source: Source
    monotone: bool
    """Whether more of it can never count against an answer."""
    start: float
    """Its weight before any training."""


class Inputs(NamedTuple):
    """The values of the inputs in one batch. Each part's columns are its features."""

    conditions: Floats
    link: Floats
    fit: Floats
    """For each link. These multiply the fit of its classes with each type."""
    cue_fit: Floats
    """For each link. These multiply the fit of the cue in its name with each type."""
    type: Floats
    """For each mention, one row for each type."""
    none: Floats
    """For each mention: that no candidate is right, as the entity is NIL or is not listed."""
    nil: Floats
    """For each mention: that, of those two, it is NIL."""
    nil_fit: Floats
    """For each mention. These multiply how common NIL is with each type."""


CONDITIONS: list[str] = []
FEATURES: dict[str, list[Feature]] = {part: [] for part in Inputs._fields[1:]}


def condition(name: str) -> int:
    CONDITIONS.append(name)
    return len(CONDITIONS) - 1


def feature(
    part: Part, name: str, source: Source, *, monotone: bool = True, start: float = 0.0
) -> int:
    FEATURES[part].append(Feature(f"{part}.{name}", source, monotone, start))
    return len(FEATURES[part]) - 1


def all_features() -> list[Feature]:
    return [each for part in FEATURES.values() for each in part]


def blank(mentions: int, links: int, types: int) -> Inputs:
    """All zeros."""
    rows = {"link": links, "fit": links, "cue_fit": links, "type": mentions * types}
    return Inputs(
        np.zeros((mentions, len(CONDITIONS))),
        *(np.zeros((rows.get(part, mentions), len(each))) for part, each in FEATURES.items()),
    )
