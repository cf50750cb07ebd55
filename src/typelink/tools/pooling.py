"""From a tagger's scores for each word to a distribution over types for each span."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

_NO_TYPE = {"O", "<START>", "<STOP>", "<unk>", "[PAD]", "[CLS]", "[SEP]"}
_PREFIXED = re.compile(r"(?P<position>[BIMELSUW])[-_](?P<type>.+)").fullmatch
_SUFFIXED = re.compile(r"(?P<type>.+)[-_](?P<position>[BIMELSUW])").fullmatch


class Scheme:
    """A tag set in any of the IO, BIO, BIOES, BILOU, BMES and BMEWO schemes, written as
    `B-PER` or as `PER-B`."""

    def __init__(self, tags: Sequence[str]) -> None:
        self._parts = _split(tags)
        self.types = list(dict.fromkeys(label for _, label in self._parts if label))
        self._members = np.array([[label == t for t in self.types] for _, label in self._parts])

    def spans(self, tags: Sequence[int]) -> Iterator[tuple[int, int, str]]:
        """The first word, the word after the last, and the type of each tagged span."""
        first, current = 0, ""
        for index, tag in enumerate(tags):
            position, label = self._parts[tag]
            if current and (label != current or position in "BSUW"):
                yield first, index, current
                current = ""
            if label and not current:
                first, current = index, label
            if current and position in "ELSUW":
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


def _split(tags: Sequence[str]) -> list[tuple[str, str]]:
    """Each tag's position and type. A tag set writes the position on one side throughout."""
    prefixed, suffixed = ([side(tag) for tag in tags] for side in (_PREFIXED, _SUFFIXED))
    matches = max(prefixed, suffixed, key=lambda side: sum(map(bool, side)))
    return [
        ("O", "")
        if tag in _NO_TYPE
        else (match["position"], match["type"])
        if match
        else ("I", tag)
        for tag, match in zip(tags, matches, strict=True)
    ]
