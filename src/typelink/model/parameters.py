"""What a model file holds for the contextual method."""

from typing import Annotated

from msgspec import Meta, Struct

from typelink.model.counts import ClassCounts

CUE_KINDS = ("qualifier", "ending", "last", "first", "word", "shape")
USUAL_SHORT_FORMS = 0.6
"""For a type that `Parameters.short_forms` lacks."""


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
    link_output: dict[str, list[float]]
    """For a link's `score` and for the weight of its classes' `fit`, one for each of its units."""

    def __post_init__(self) -> None:
        units, link_units = (
            len(self.link_context) - 1,
            len(self.link_context[0]) if self.link_context else 0,
        )
        widths = [
            (self.hidden.values(), units),
            (self.output.values(), units + 1),
            (
                [*self.link_hidden.values(), *self.link_context, *self.link_output.values()],
                link_units,
            ),
        ]
        if not link_units or any(len(row) != width for rows, width in widths for row in rows):
            raise ValueError("a network's rows do not have the same length")


class Margins(Struct, frozen=True):
    """How much better an answer must be expected to be, to take the place of the tools' own."""

    type: float
    link: float
    borrowed: float
    """The most that is added to `link`, for a link that another mention has lent."""
    new_link: float
    """To link a mention that the linker left unlinked."""
    nil_worth: Annotated[float, Meta(ge=0, le=1)]
    """What a right NIL is worth, beside 1 for a right link. This is the margin for rejecting."""
    sole_nil_worth: Annotated[float, Meta(ge=0, le=1)]
    """The same, against a linker's only answer."""
    clash: float
    """What it costs to keep a type together with a link whose classes rule it out."""


class Parameters(Struct):
    counts: ClassCounts
    cues: dict[str, list[tuple[int, float]]]
    """Words and shapes of titles, each with its likeliest class sets and their shares."""
    rounds: list[Network]
    margins: Margins
    short_forms: dict[str, Annotated[float, Meta(ge=0, le=1)]]
    """For each type, how often the last word of a name, alone, means the same as the name."""

    def __post_init__(self) -> None:
        sets = len(self.counts.class_sets)
        if not all(0 <= at < sets and 0 <= p <= 1 for cue in self.cues.values() for at, p in cue):
            raise ValueError("a cue does not match the class sets")
        if not all(cue.partition(":")[0] in CUE_KINDS for cue in self.cues):
            raise ValueError("there must be rounds, and each cue must have a kind")
