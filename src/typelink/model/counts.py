"""What a model knows about classes: how often each label occurs with each class set.

PSL4EA's ImpCl and JPARK's P(C|label) are two readings of these counts, for every layer.
"""

from collections.abc import Iterable
from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta, Struct

from typelink.arrays import Flags, Floats

Layer = Literal["type", "role", "subject", "object"]
Counts = dict[Layer, dict[str, Annotated[float, Meta(ge=0, le=1e15)]]]
"""Mentions by layer and label."""

# Pseudo-mentions that pull a role or relation, often seen only a few times, to its layer's mean.
SHRINKAGE = 20.0
PSEUDO_MENTIONS = 8.0
FLOOR = 0.002
"""No ratio falls below this: knowledge bases err, and so do annotation conventions."""


class ClassSet(Struct):
    classes: list[str]
    """The most specific ones; the taxonomy gives the rest."""
    entities: Annotated[float, Meta(ge=0, le=1e15)]
    mentions: Counts


class ClassCounts(Struct):
    """The counts as a model file holds them."""

    min_class_count: int
    taxonomy: dict[str, list[str]]
    """Each kept class, with its ancestors among the kept classes."""
    class_sets: list[ClassSet]
    unknown: Counts
    """Linked mentions whose entity the knowledge base lacks."""
    nil: Counts

    def __post_init__(self) -> None:
        if not self.taxonomy or not self.class_sets or self.class_sets[0].classes:
            raise ValueError("there must be classes, and the empty class set must come first")
        if not self.nil.get("type") or not any(each.entities for each in self.class_sets):
            raise ValueError("there must be types and entities")


class Tables:
    """The counts as arrays. Labels are rows, types first; class set 0 is the empty one."""

    def __init__(self, stored: ClassCounts) -> None:
        self.classes = tuple(stored.taxonomy)
        self.columns = {name: column for column, name in enumerate(self.classes)}
        self._ancestry = np.eye(len(self.classes), dtype=bool)
        for name, ancestors in stored.taxonomy.items():
            self._ancestry[self.columns[name]] |= self.row_of(ancestors)

        groups = [stored.unknown, stored.nil, *(each.mentions for each in stored.class_sets)]
        self.labels: list[tuple[Layer, str]] = [
            (layer, label)
            for layer in get_args(Layer)
            for label in sorted({label for group in groups for label in group.get(layer, ())})
        ]
        self.rows = {label: row for row, label in enumerate(self.labels)}
        self.types = [label for layer, label in self.labels if layer == "type"]
        counts = np.zeros((len(self.labels), len(groups)))
        for column, group in enumerate(groups):
            for layer, labels in group.items():
                for label, count in labels.items():
                    counts[self.rows[layer, label], column] = count
        self.unknown: Floats = counts[:, 0]
        self.nil: Floats = counts[:, 1]
        self.counts: Floats = counts[:, 2:]
        """Labels by class sets: mentions whose entity the knowledge base knows."""
        self.entities: Floats = np.array([each.entities for each in stored.class_sets])
        self.sets: Flags = np.array(
            [self.close(self.row_of(each.classes)) for each in stored.class_sets]
        )
        """Class sets by classes."""
        self._seen = {row.tobytes(): index for index, row in enumerate(self.sets)}

    def row_of(self, classes: Iterable[str]) -> Flags:
        """Class names as a row over the kept classes."""
        row = np.zeros(len(self.classes), dtype=bool)
        row[[self.columns[name] for name in classes if name in self.columns]] = True
        return row

    def close(self, row: Flags) -> Flags:
        """A row with the ancestors that its classes had when the model was fitted."""
        return np.asarray(self._ancestry[row].any(axis=0))

    def nearest(self, row: Flags) -> int:
        """The seen class set for a closed row: itself, or else its nearest seen subset.

        Of several subsets that none contains, the one with the most gold mentions is nearest.
        """
        if (index := self._seen.get(row.tobytes())) is not None:
            return index
        inside = np.flatnonzero(~self.sets[:, ~row].any(axis=1))
        subsets = self.sets[inside][:, row].astype(np.int64)
        contained = (subsets @ subsets.T == subsets.sum(axis=1)[:, None]).sum(axis=1) > 1
        widest = inside[~contained]
        return int(widest[self.counts[: len(self.types), widest].sum(axis=0).argmax()])

    def implied(self) -> Floats:
        """ImpCl, labels by classes: the share of a label's known entities that carry a class."""
        totals = self.counts.sum(axis=1, keepdims=True)
        return np.asarray(self.counts @ self.sets / np.where(totals > 0, totals, 1))

    def likelihoods(self, alpha: float) -> tuple[Floats, Floats]:
        """JPARK's P(C|label) and its layer's P(C), each labels by class sets."""
        counts = self.counts.copy()
        counts[:, 0] += self.unknown
        totals = counts.sum(axis=1, keepdims=True)
        prior = self.entities / self.entities.sum()
        given = (1 - alpha) * counts / np.where(totals > 0, totals, 1) + alpha * prior
        marginal = np.empty_like(given)
        for layer in get_args(Layer):
            rows = np.array([each == layer for each, _ in self.labels])
            weights = totals[rows]
            marginal[rows] = (weights * given[rows]).sum(axis=0) / (weights.sum() or 1)
            trust = weights > 0 if layer == "type" else weights / (weights + SHRINKAGE)
            given[rows] = trust * given[rows] + (1 - trust) * marginal[rows]
        return given, marginal

    def ratios(self) -> Floats:
        """P(label | class set) / P(label), class sets by labels, smoothed: a set with few mentions
        takes after its classes. Broadest first, each class corrects what the others predict for its
        mentions, so one that says nothing of labels changes nothing."""
        ratios = np.ones((len(self.sets), len(self.labels)))
        for layer in {layer for layer, _ in self.labels}:
            rows = np.array([each == layer for each, _ in self.labels])
            by_set = self.counts[rows].T
            by_class = self.sets.T @ by_set
            prior = (by_set.sum(axis=0) + 1) / (by_set.sum() + rows.sum())
            pseudo = PSEUDO_MENTIONS * max(1.0, rows.sum() / 8)
            shares = np.tile(prior, (len(by_set), 1))
            weights = by_set.sum(axis=1)
            for column in np.argsort(-by_class.sum(axis=1), kind="stable"):
                inside, seen = self.sets[:, column].nonzero()[0], by_class[column]
                if total := seen.sum():
                    expected = weights[inside] @ shares[inside] / total
                    scaled = shares[inside] * (seen / expected + pseudo)
                    shares[inside] = scaled / scaled.sum(axis=1, keepdims=True)
            shares = (by_set + pseudo * shares) / (by_set.sum(axis=1, keepdims=True) + pseudo)
            ratios[:, rows] = FLOOR + (1 - FLOOR) * shares / prior
        ratios[:, ~self.counts.any(axis=1)] = (
            1  # classes say nothing of a label never seen with any
        )
        return ratios
