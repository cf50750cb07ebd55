"""What a model file holds for the contextual method."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from typelink.model.counts import ClassCounts

CUE_KINDS = ("qualifier", "ending", "last", "first", "word", "shape")
USUAL_SHORT_FORMS = 0.6
"""For a type that `Parameters.short_forms` lacks."""

Share = Annotated[float, Meta(ge=0, le=1)]


class Network(Struct):
    """One hidden layer, from a mention's conditions to its features' weights. Both go by name."""

    hidden: dict[str, list[float]]
    """For each condition, and for `bias`, a weight for each hidden unit."""
    output: dict[str, list[float]]
    """For each feature, a weight for each hidden unit and then a bias."""
    link_hidden: dict[str, list[float]]
    """For each link feature, a weight for each of the link's hidden units."""
    link_context: list[list[float]]
    """The same for each of the mention's hidden units, and then a bias."""
    link_output: list[float]
    """For the correction to a link's score, one for each of its units."""

    def __post_init__(self) -> None:
        units = len(self.link_context) - 1
        _check_widths(self.hidden.values(), units)
        _check_widths(self.output.values(), units + 1)
        _check_widths([*self.link_hidden.values(), *self.link_context], len(self.link_output))


class PairNetwork(Struct):
    """One hidden layer, from two mentions' inputs to the log odds that they are one entity."""

    hidden: dict[str, list[float]]
    """For each input, and for `bias`, a weight for each hidden unit."""
    output: list[float]
    """A weight for each hidden unit, and then a bias."""

    def __post_init__(self) -> None:
        _check_widths(self.hidden.values(), len(self.output) - 1)


class DecisionRule(Struct, frozen=True):
    threshold: Share
    """The least probability of a link that is kept."""
    margin: Share
    """How much likelier than the tools' own an answer must be, to take its place."""


class Parameters(Struct):
    counts: ClassCounts
    cues: dict[str, list[tuple[int, float]]]
    """Words and shapes of titles, each with its likeliest class sets and their shares."""
    short_forms: dict[str, Share]
    """For each type, how often the last word of a name, alone, means the same as the name."""
    alone: Network
    identity: PairNetwork
    together: Network
    """They judge a mention by itself, two mentions as one entity, and a mention with the rest."""
    rule: DecisionRule | None
    """None keeps the tools' own answers."""
    coverage: Share | None = None
    """The share of the fitted documents' names that some candidate had as its name or alias."""

    def __post_init__(self) -> None:
        sets = len(self.counts.class_sets)
        if not all(0 <= at < sets and 0 <= p <= 1 for cue in self.cues.values() for at, p in cue):
            raise ValueError("a cue does not match the class sets")
        if not all(cue.partition(":")[0] in CUE_KINDS for cue in self.cues):
            raise ValueError("each cue must have a kind")


def _check_widths(rows: Iterable[list[float]], width: int) -> None:
    if width < 1 or any(len(row) != width for row in rows):
        raise ValueError("a network's rows do not have the same length")
