"""Fitting the contextual method: its class tables, and its networks where there is gold data."""

import heapq
import random
from collections.abc import Sequence
from typing import cast

from msgspec.structs import replace

from typelink.batch.entities import Entities
from typelink.fitting import counts
from typelink.fitting.contextual import affinity, cues, training, variants
from typelink.fitting.corpus import Corpus, Example
from typelink.fitting.counts import Observations
from typelink.kb.base import KnowledgeBase
from typelink.labels import Labels
from typelink.methods.contextual import network
from typelink.methods.contextual.method import Contextual
from typelink.model.counts import Tables
from typelink.model.parameters import Parameters, Round
from typelink.records import NIL, best, scored

MOST_CLASSES, MOST_SETS = 96, 2000
SPARSE = 0.15
"""Sparse documents for each answered mention."""


def tabulate(
    corpus: Corpus,
    observations: Observations,
    types: list[str],
    kb: KnowledgeBase,
    rounds: list[Round],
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
    entries = corpus.gold or [example.entry for example in corpus.examples]
    documents = ([m.link or best(m.links) or NIL for m in entry.mentions] for entry in entries)
    company = affinity.learn(documents, Entities(kb, tables))
    titles = kb.sample(cues.SAMPLE) or sorted(
        {link for each in corpus.examples for m in each.entry.mentions for link in scored(m.links)}
    )
    return Parameters(stored, cues.learn(kb, tables, titles), company, rounds)


def train(
    parameters: Parameters,
    examples: Sequence[Example],
    kb: KnowledgeBase,
    schedule: training.Schedule,
    copies: int = 1,
) -> Parameters:
    """Train the networks on the examples, and on `copies` variants of each."""
    tables = Tables(parameters.counts)
    method = Contextual(tables, parameters)
    rng = random.Random(0)
    answered = [example for example in examples if any(example.answers)]
    sizes = [len(example.answers) for example in answered]
    sparse = rng.choices(answered, sizes, k=round(SPARSE * sum(sizes)))
    answered += [variants.vary(example, rng) for example in answered * copies]
    answered += [variants.sparse(example, rng) for example in sparse]
    entities = Entities(cast(KnowledgeBase, variants.Veiled(kb)), tables)
    course = training.lessons(answered, method, Labels(tables.types), entities)
    training.train(method, course, schedule)
    return replace(parameters, rounds=[network.store(weights) for weights in method.rounds])
