"""From a tagger's scores for each word to a distribution over types for each span."""

from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from typelink.formats.tools.tags import split_tag

_NO_TYPE = {"O", "<START>", "<STOP>", "<unk>", "[PAD]", "[CLS]", "[SEP]"}


class Scheme:
    """A tag set in any of the IO, BIO, BIOES, BILOU and BMES schemes, as `B-PER` or `PER-B`."""

    def __init__(self, tags: Sequence[str]) -> None:
        self._parts = [("O", "") if tag in _NO_TYPE else split_tag(tag) for tag in tags]
        self.types = list(dict.fromkeys(label for _, label in self._parts if label))
        self._members = np.array([[label == t for t in self.types] for _, label in self._parts])

    def spans(
        self, tags: Sequence[int], breaks: Container[int] = ()
    ) -> Iterator[tuple[int, int, str]]:
        """The first word, the word after the last, and the type of each tagged span. No span runs
        on into a word among the `breaks`."""
        first, current = 0, ""
        for index, tag in enumerate(tags):
            position, label = self._parts[tag]
            if current and (label != current or position in "BSU" or index in breaks):
                yield first, index, current
                current = ""
            if label and not current:
                first, current = index, label
            if current and position in "ELSU":
                yield first, index + 1, current
                current = ""
        if current:
            yield first, len(tags), current

    def pool(self, scores: NDArray[np.floating], choice: str) -> dict[str, float]:
        """Each type's share of a span's words-by-tags scores, given that it is an entity."""
        mass = scores.sum(axis=0, dtype=np.float64) @ self._members
        return distribution(dict(zip(self.types, mass.tolist(), strict=True)), choice)


def distribution(scores: Mapping[str, float], choice: str) -> dict[str, float]:
    """Scores that sum to 1, best first, with the tool's own choice at their head.

    A decoder can choose a label that pooled scores put second. That label is raised to a tie,
    which goes to the first listed.
    """
    ranked = {choice: max(scores.values(), default=0.0) or 1.0}
    for label in sorted(scores, key=scores.__getitem__, reverse=True):
        ranked.setdefault(label, scores[label])
    total = sum(ranked.values())
    return {label: float(f"{score / total:.4g}") for label, score in ranked.items()}
