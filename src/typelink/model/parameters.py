"""What a model file holds for the contextual method."""

from msgspec import Struct

from typelink.model.counts import ClassCounts

HIDDEN = 32
EVIDENCE = 5
"""Columns of a link's evidence: four on its classes' company, and the roles' and relations'."""
OUTPUTS = {"link": 3 + EVIDENCE, "type": 2, "rest": 3}
CUE_KINDS = ("qualifier", "ending", "last", "first", "word", "shape")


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

    def __post_init__(self) -> None:
        for part, outputs in OUTPUTS.items():
            layer = getattr(self, part)
            if [len(row) for row in layer.output] != [HIDDEN + 1] * outputs or any(
                len(row) != HIDDEN for row in layer.hidden.values()
            ):
                raise ValueError(f"the {part} network has the wrong size")


class Parameters(Struct):
    counts: ClassCounts
    cues: dict[str, list[tuple[int, float]]]
    """Words and shapes of titles, each with its likeliest class sets and their shares."""
    affinity: list[list[float]]
    """Classes by classes: the log lift of meeting one in a document that has the other."""
    rounds: list[Round]

    def __post_init__(self) -> None:
        classes, sets = len(self.counts.taxonomy), len(self.counts.class_sets)
        if [len(row) for row in self.affinity] != [classes] * classes:
            raise ValueError("the affinity table does not match the classes")
        if not all(0 <= at < sets and 0 <= p <= 1 for cue in self.cues.values() for at, p in cue):
            raise ValueError("a cue does not match the class sets")
        if not self.rounds or not all(cue.partition(":")[0] in CUE_KINDS for cue in self.cues):
            raise ValueError("there must be rounds, and each cue must have a kind")
