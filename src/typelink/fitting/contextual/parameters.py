"""Fitting the contextual method: its class tables, and its networks where there is gold data."""

import heapq
import random
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from typelink.batch.entities import Entities
from typelink.fitting import counts
from typelink.fitting.contextual import cues, short_forms, training, variants
from typelink.fitting.contextual.margins import Predictions
from typelink.fitting.corpus import Corpus, Example
from typelink.fitting.counts import Observations
from typelink.kb.base import KnowledgeBase
from typelink.labels import Labels
from typelink.methods.contextual import network
from typelink.methods.contextual.method import Contextual
from typelink.model.counts import Tables
from typelink.model.parameters import Margins, Network, Parameters
from typelink.records import scored

MOST_CLASSES, MOST_SETS = 96, 2000


def tabulate(
    corpus: Corpus,
    observations: Observations,
    types: list[str],
    kb: KnowledgeBase,
    rounds: list[Network],
    margins: Margins,
    usual_short_forms: Mapping[str, float],
    minimum: int | None = None,
) -> Parameters:
    """Everything but the networks, which know no label or class and so carry over as `rounds`.

    Its estimates are smoothed, so this method can use rarer classes than the papers' do.
    """
    rarest = max(counts.default_minimum(observations) // 7, 2)
    classes, minimum = counts.select_classes(observations, kb, min(rarest, minimum or rarest))
    stored = counts.count(observations, types, kb, classes[: MOST_CLASSES + len(types)], minimum)
    # A large taxonomy gives class sets by the ten thousand; the rare ones take after a subset.
    common = heapq.nlargest(MOST_SETS, stored.class_sets, key=lambda each: each.entities)
    stored.class_sets = [
        each
        for each in stored.class_sets
        if each.mentions
        or not each.classes
        or each.entities > common[-1].entities
        or len(common) < MOST_SETS
    ]
    tables = Tables(stored)
    titles = kb.sample(cues.SAMPLE) or sorted(
        {link for each in corpus.examples for m in each.entry.mentions for link in scored(m.links)}
    )
    return Parameters(
        stored,
        cues.learn(kb, tables, titles),
        rounds,
        margins,
        short_forms.learn(corpus.gold, types, usual_short_forms),
    )


def train(
    parameters: Parameters,
    examples: Sequence[Example],
    kb: KnowledgeBase,
    schedule: training.Schedule,
) -> Parameters:
    """Train the networks on the examples, and on a variant of each."""
    rng = random.Random(0)
    answered = [example for example in examples if any(example.answers)]
    return train_on(
        parameters, answered + [variants.vary(each, rng) for each in answered], kb, schedule
    )


def train_on(
    parameters: Parameters,
    examples: Sequence[Example],
    kb: KnowledgeBase,
    schedule: training.Schedule,
) -> Parameters:
    """Train the networks on just these examples."""
    method, data = _minibatches(parameters, examples, kb, hide_classes=True)
    training.train(method, data, schedule)
    return replace(parameters, rounds=[network.store(layers) for layers in method.rounds])


def predict(parameters: Parameters, examples: Sequence[Example], kb: KnowledgeBase) -> Predictions:
    method, data = _minibatches(parameters, examples, kb, hide_classes=False)
    return [(each, training.predict(method, each)) for each in data]


def _minibatches(
    parameters: Parameters, examples: Sequence[Example], kb: KnowledgeBase, hide_classes: bool
) -> tuple[Contextual, list[training.Minibatch]]:
    tables = Tables(parameters.counts)
    method, labels = Contextual(tables, parameters), Labels(tables.types, kb=kb, tables=tables)
    return method, training.minibatches(
        examples, method, labels, Entities(kb, tables), hide_classes
    )
