"""What a model file holds for the contextual method."""

from msgspec import Struct

from typelink.tables import ClassCounts


class Layer(Struct):
    """A network with one hidden layer. Weights go by feature name; a missing one is zero."""

    hidden: dict[str, list[float]]
    output: list[list[float]]
    """For each output, a weight for each hidden unit and then a bias."""


class Round(Struct):
    """One pass over a document, which reads the beliefs of the pass before."""

    link: Layer
    type: Layer
    rest: Layer


class Parameters(Struct):
    counts: ClassCounts
    cues: dict[str, list[tuple[int, float]]]
    """Words and shapes of titles, each with its likeliest class sets and their shares."""
    affinity: list[list[float]]
    """Classes by classes: the log lift of meeting one in a document that has the other."""
    rounds: list[Round]
