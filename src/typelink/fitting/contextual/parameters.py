"""Fitting the contextual method: its class tables, and its networks where there is gold data."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from typelink.batch.arrange import Batch
from typelink.fitting import counts
from typelink.fitting.contextual import cues, short_forms, training
from typelink.fitting.contextual.training import Answer
from typelink.fitting.corpus import Corpus, Example
from typelink.fitting.counts import Observations
from typelink.kb.base import KnowledgeBase
from typelink.methods.contextual import document_inputs, network
from typelink.methods.contextual.method import Contextual
from typelink.methods.identity import resolver
from typelink.model.counts import Tables
from typelink.model.file import Model
from typelink.model.parameters import Parameters
from typelink.records import batches, check, scored
from typelink.reviser import RecordReviser

MOST_CLASSES, MOST_SETS = 96, 2000
MOST_SURVEYED, LEAST_SURVEYED = 2000, 100
"""For the coverage: documents, and names."""


def tabulate(
    corpus: Corpus,
    observations: Observations,
    types: list[str],
    kb: KnowledgeBase,
    usual: Parameters,
    minimum: int | None = None,
) -> Parameters:
    """Everything but the networks, which know no label or class and so carry over from `usual`.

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
    return replace(
        usual,
        counts=stored,
        cues=cues.learn(kb, tables, titles),
        short_forms=short_forms.learn(corpus.gold, types, usual.short_forms),
    )


def coverage(model: Model, examples: Sequence[Example], kb: KnowledgeBase) -> float | None:
    """The share of the examples' names that a candidate has as its name or alias, if they tell."""
    method, matched, compared = _method(model), 0.0, 0.0
    for batch in _batches(model, examples[:MOST_SURVEYED], kb):
        d = method.describe(batch)
        first = d.mentions.by_name.member[d.mentions.by_name.start[:-1]]
        weights = document_inputs.comparable(d.inputs.conditions[first])
        matched, compared = (
            matched + float(weights @ d.compared.any_match[first]),
            compared + weights.sum(),
        )
    return round(float(matched / compared), 2) if compared >= LEAST_SURVEYED else None


def train(
    model: Model, examples: Sequence[Example], kb: KnowledgeBase, schedule: training.Schedule
) -> Parameters:
    """The model's parameters, with the networks trained further on the examples."""
    method, answered = _method(model), [each for each in examples if any(each.answers)]
    answers = (
        Answer(gold.type or None, gold.link) if gold else Answer()
        for each in answered
        for gold in each.answers
    )
    lessons = [
        training.lesson(method, batch, [*islice(answers, len(batch.mentions))])
        for batch in _batches(model, answered, kb)
    ]
    training.train(method, lessons, schedule)
    return with_networks(model.contextual, method)


def with_networks(parameters: Parameters, method: Contextual) -> Parameters:
    return replace(
        parameters,
        alone=network.store(method.alone),
        identity=resolver.store(method.identity.layers),
        together=network.store(method.together),
    )


def _method(model: Model) -> Contextual:
    return Contextual(Tables(model.contextual.counts), model.contextual)


def _batches(model: Model, examples: Sequence[Example], kb: KnowledgeBase) -> Iterator[Batch]:
    """The examples as revising would read them, with their scores as the tools gave them."""
    reviser = RecordReviser(kb, model)
    entries = (check(each.entry.record, each.entry.place) for each in examples)
    return map(reviser.arrange, batches(entries))
