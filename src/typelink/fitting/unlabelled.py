"""Learning without gold data: expectation-maximisation on JPARK's model."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from typelink.batch.arrange import Batch, arrange
from typelink.batch.entities import Entities
from typelink.fitting import counts
from typelink.fitting.corpus import Example
from typelink.fitting.counts import Observations
from typelink.kb.base import KnowledgeBase
from typelink.labels import Labels
from typelink.methods.base import Decision
from typelink.methods.jpark import Jpark
from typelink.model.counts import Layer, Tables
from typelink.model.settings import JparkSettings
from typelink.records import NIL, batches, best

ROUNDS = 5
NEGLIGIBLE = 0.01
RAW_SHARE = 0.25
"""The tools' own counts keep this share, since each round sharpens what it already believes."""


def observe(
    examples: Sequence[Example], types: list[str], kb: KnowledgeBase, minimum: int | None
) -> Observations:
    """Expected counts: from the tools' own best, then from each round's posterior."""
    observations: dict[tuple[Layer, str, str], float] = defaultdict(float)
    for mention in (m for example in examples for m in example.entry.mentions):
        if (label := best(mention.types)) in types and label:
            observations["type", label, best(mention.links) or NIL] += 1
    classes, minimum = counts.select_classes(observations, kb, minimum)
    runs = list(batches(example.entry for example in examples))
    first = observations
    for step in range(ROUNDS):
        tables = Tables(counts.count(observations, types, kb, classes, minimum))
        labels, entities = Labels(tables.types), Entities(kb, tables)
        method = Jpark(tables, JparkSettings())
        observations = defaultdict(float)
        for entries in runs:
            batch = arrange(entries, labels, entities)
            _expect(batch, method.decide(batch), observations, with_layers=step == ROUNDS - 1)
    for key in observations.keys() | first.keys():
        if key[0] == "type":
            observations[key] += RAW_SHARE * (first[key] - observations[key])
    return observations


def _expect(
    batch: Batch,
    decision: Decision,
    observations: dict[tuple[Layer, str, str], float],
    with_layers: bool,
) -> None:
    c, types = batch.candidates, batch.entities.tables.types
    links = [batch.entities.links[row] for row in c.link_row.tolist()]
    linked = decision.scores.linked
    for k, t in np.argwhere(linked > NEGLIGIBLE).tolist():
        observations["type", types[t], links[k]] += float(linked[k, t])
    for t in decision.type[(decision.link < 0) & (decision.type >= 0)].tolist():
        observations["type", types[t], NIL] += 1
    chosen = decision.link.tolist()
    for entry, first in zip(
        batch.entries if with_layers else (), batch.document_start.tolist(), strict=False
    ):
        for at, layer, label, weight in counts.layer_labels(entry):
            link = chosen[first + at]
            observations[layer, label, links[link] if link >= 0 else NIL] += weight
