"""Fitting a model to gold data, to the tools' output, or to both."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from typelink.errors import InputError
from typelink.fitting import corpus, counts, tuning, unlabelled
from typelink.fitting.contextual import parameters as contextual
from typelink.fitting.contextual.training import Schedule
from typelink.fitting.corpus import Corpus, Input
from typelink.fitting.inline import with_inline
from typelink.fitting.types import type_labels
from typelink.io.files import StrPath
from typelink.kb import open_kb
from typelink.kb.base import KnowledgeBase
from typelink.labels.classes import Classes
from typelink.model.counts import Tables
from typelink.model.file import FORMAT, PACKAGED, Model, packaged
from typelink.model.settings import JparkSettings, Psl4eaSettings

__all__ = ["fit"]

FINE_TUNING = Schedule(epochs=6, rate=0.004, pull=0.5)
ENOUGH_HELD_OUT = 1000

log = logging.getLogger(__name__)


def fit(
    kb: KnowledgeBase | StrPath | None = None,
    *,
    gold: Sequence[Input] | StrPath = (),
    candidates: Sequence[Input] | StrPath = (),
    min_class_count: int | None = None,
) -> Model:
    """Fit a model for every method.

    Args:
        kb: a knowledge base, its file, or a SPARQL endpoint. The records' own `classes` serve for
            the entities that it lacks, or in its place.
        gold: files, or lists of records, with the right `type` and `link`.
        candidates: the tools' output. With `gold`, it trains the contextual method and tunes the
            papers' hyperparameters. Alone, it is all that the model learns from.
        min_class_count: keep the classes that this many mentions carry.
    """
    if not gold and not candidates:
        raise InputError("there is nothing to fit on; give --gold, --candidates or both")
    if min_class_count is not None and min_class_count < 1:
        raise InputError(f"--min-class-count is {min_class_count}; give 1 or more")
    opened = None if kb is None else open_kb(kb)
    data = corpus.load(gold, candidates)
    base = with_inline(opened, data)
    types = type_labels(data)
    if data.gold and data.examples:
        model = _count_and_tune(data, types, base, min_class_count)
    else:
        model = _count(data, types, base, min_class_count)
    model.class_names = Classes(base).names(
        [*model.counts.taxonomy, *model.contextual.counts.taxonomy]
    )
    tables = Tables(model.counts)
    known = tables.counts[: len(types)].sum()
    linked = known + tables.unknown[: len(types)].sum()
    log.info(
        "Fitted on %s linked mentions, %.0f%% with classes. Types: %d. Classes: %d, with n = %d.",
        f"{linked:,.0f}", 100 * known / linked, len(types), len(tables.classes),
        model.counts.min_class_count,
    )  # fmt: skip
    if not data.gold and linked < 1000:
        log.warning("That is few to learn from without gold data; aim for 2,000 mentions or more.")
    return model


def _count_and_tune(
    data: Corpus, types: list[str], base: KnowledgeBase, min_class_count: int | None
) -> Model:
    rest, held_out = tuning.split(data)
    draft = None
    with suppress(InputError):  # too little is left to learn from
        draft = _count(rest, types, base, min_class_count) if held_out else None
    if draft is None:
        log.info("Too few documents to hold any out, so the defaults stand.")
        return _count(data, types, base, min_class_count)
    trial = tuning.Trial(held_out, base, draft, types)
    draft = tuning.tune(draft, counts.observe(rest), types, base, trial, min_class_count is None)
    trained = contextual.train(draft.contextual, rest.examples, base, FINE_TUNING)
    gains = {method: trial.gain(draft, method) for method in ("psl4ea", "jpark", "contextual")}
    with_training = trial.gain(replace(draft, contextual=trained), "contextual")
    # With enough data, training needs only to do no harm.
    needed = -trial.worthwhile if trial.mentions >= ENOUGH_HELD_OUT else trial.worthwhile
    if helps := with_training > gains["contextual"] + needed:
        gains["contextual"] = with_training
    log.info(
        "Held-out gain in %s F1, on %s mentions where the tools score %.3f: %s.",
        trial.measure,
        f"{trial.mentions:,}",
        trial.baseline,
        ", ".join(f"{method} {gain:+.3f}" for method, gain in gains.items()),
    )

    model = _count(data, types, base, draft.counts.min_class_count)
    if helps:
        model.contextual = contextual.train(model.contextual, data.examples, base, FINE_TUNING)
    rounded = {method: round(gain, 4) for method, gain in gains.items()}
    return replace(model, psl4ea=draft.psl4ea, jpark=draft.jpark, held_out=rounded)


def _count(data: Corpus, types: list[str], kb: KnowledgeBase, minimum: int | None) -> Model:
    """A model with the default hyperparameters and the packaged networks."""
    if data.gold:
        observations = counts.observe(data)
    else:
        observations = unlabelled.observe(data.examples, types, kb, minimum)
    table = counts.count(observations, types, kb, *counts.select_classes(observations, kb, minimum))
    rounds = packaged(kb.vocabulary if kb.vocabulary in PACKAGED else "dbpedia").contextual.rounds
    parameters = contextual.tabulate(data, observations, types, kb, rounds, minimum)
    return Model(
        FORMAT, kb.vocabulary, data.sources, Psl4eaSettings(), JparkSettings(), table, parameters
    )
