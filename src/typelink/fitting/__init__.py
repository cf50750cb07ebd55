"""Fitting a model to gold data, to the tools' output, or to both."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from typelink.batch.score_order import ScoreOrder
from typelink.corrections import CorrectionFiles
from typelink.errors import InputError
from typelink.fitting import corpus, counts, scales, tuning, unlabelled
from typelink.fitting.contextual import parameters as contextual
from typelink.fitting.contextual.training import Schedule
from typelink.fitting.corpus import Corpus, Input
from typelink.fitting.corrected import with_corrections
from typelink.fitting.inline import with_inline
from typelink.fitting.types import type_labels
from typelink.io.files import StrPath
from typelink.kb import open_kb
from typelink.kb.base import KnowledgeBase
from typelink.labels import Labels
from typelink.labels.classes import Classes
from typelink.model.counts import Tables
from typelink.model.file import FORMAT, PACKAGED, Model, packaged
from typelink.model.settings import JparkSettings, Psl4eaSettings
from typelink.reviser import RecordReviser

__all__ = ["fit"]

FINE_TUNING = Schedule(epochs=6, rate=0.004, decay=0.2)
ENOUGH_HELD_OUT = 1000
RULES = [{"threshold": 0.1}, {"threshold": 0.42}, {"margin": 0.03}, {"margin": 0.35}]
"""The changes to the default method's decision rule that are tried on the held-out documents."""

log = logging.getLogger(__name__)


def fit(
    kb: KnowledgeBase | StrPath | None = None,
    *,
    gold: Sequence[Input] | StrPath = (),
    candidates: Sequence[Input] | StrPath = (),
    corrections: CorrectionFiles | None = None,
    min_class_count: int | None = None,
    link_scores: str | None = None,
    type_scores: str | None = None,
) -> Model:
    """Fit a model for every method.

    Args:
        kb: a knowledge base, its file, or a SPARQL endpoint. The records' own `classes` serve for
            the entities that it lacks, or in its place.
        gold: files, or lists of records, with the right `type` and `link`.
        candidates: the tools' output. With `gold`, it trains the contextual method and tunes the
            papers' hyperparameters. Alone, it is all that the model learns from.
        corrections: a table of corrections, as partial gold for the candidates.
        min_class_count: keep the classes that this many mentions carry.
        link_scores, type_scores: what a tool's scores are, as for `Reviser`. With `gold`, their
            scale is learned, and so is their kind if it is not given.
    """
    if not gold and not candidates:
        raise InputError("there is nothing to fit on; give --gold, --candidates or both")
    if min_class_count is not None and min_class_count < 1:
        raise InputError(f"--min-class-count is {min_class_count}; give 1 or more")
    opened = None if kb is None else open_kb(kb)
    data = corpus.load(gold, candidates, corrected=bool(corrections))
    if corrections:
        reviser = RecordReviser(
            opened, corrections=corrections, overwrite=True, link_scores=link_scores,
            type_scores=type_scores,
        )  # fmt: skip
        data = with_corrections(data, reviser)
    base = with_inline(opened, data)
    if not link_scores and not data.gold:  # with gold data, distances are recognised
        ScoreOrder().check([example.entry for example in data.examples])
    link_scale = scales.learn(
        data.examples, "link", link_scores, lambda links: base.find(links).keys
    )
    scales.as_probabilities(data.examples, "link", link_scale)
    types = type_labels(data)
    labels = Labels(types)
    type_scale = scales.learn(
        data.examples, "type", type_scores, lambda names: [labels[name] for name in names]
    )
    scales.as_probabilities(data.examples, "type", type_scale)

    def count(part: Corpus, minimum: int | None) -> Model:
        model = _count(part, types, base, minimum) if types else _for_links(part, base)
        model = replace(model, type_scale=type_scale, link_scale=link_scale)
        model.contextual.coverage = contextual.coverage(model, part.examples, base)
        return model

    if data.gold and data.examples:
        model = _count_and_tune(data, count, base, types, min_class_count)
    else:
        model = count(data, min_class_count)
    if corrections:  # the gains were measured partly against typelink's own answers
        model = replace(model, held_out={})
    if not types:
        log.info("No mention has a type, so the model is fitted for links alone.")
        return model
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
    data: Corpus,
    count: Callable[[Corpus, int | None], Model],
    base: KnowledgeBase,
    types: list[str],
    minimum: int | None,
) -> Model:
    rest, held_out = tuning.split(data)
    draft = None
    with suppress(InputError):  # too little is left to learn from
        draft = count(rest, minimum) if held_out else None
    if draft is None:
        log.info("Too few documents to hold any out, so the defaults stand.")
        return count(data, minimum)
    trial = tuning.Trial(held_out, base, draft, types)
    if types:
        draft = tuning.tune(draft, counts.observe(rest), types, base, trial, minimum is None)

    def with_rule(model: Model) -> Model:
        own = model.contextual
        assert own.rule is not None
        rules = [own.rule, *(replace(own.rule, **change) for change in RULES)]
        models = [replace(model, contextual=replace(own, rule=rule)) for rule in rules]
        return trial.best(models, [trial.gain(each, "contextual") for each in models])

    untrained = with_rule(draft)
    networks = contextual.train(draft, rest.examples, base, FINE_TUNING)
    trained = with_rule(replace(draft, contextual=networks))
    # With enough data, training needs only to do no harm.
    needed = -trial.worthwhile if trial.mentions >= ENOUGH_HELD_OUT else trial.worthwhile
    with_training, without = (trial.gain(each, "contextual") for each in (trained, untrained))
    helps = with_training > without + needed and with_training >= 0
    chosen, gains = _without_losses(trained if helps else untrained, trial)
    log.info(
        "Held-out gain in %s F1, on %s mentions where the tools score %.3f: %s.",
        trial.measure,
        f"{trial.mentions:,}",
        trial.baseline,
        ", ".join(f"{method} {gain:+.3f}" for method, gain in gains.items()),
    )

    model = count(data, chosen.counts.min_class_count)
    parameters = model.contextual
    if helps:
        parameters = contextual.train(model, data.examples, base, FINE_TUNING)
    parameters = replace(parameters, rule=chosen.contextual.rule)
    rounded = {method: round(gain, 4) for method, gain in gains.items()}
    return replace(
        model, psl4ea=chosen.psl4ea, jpark=chosen.jpark, contextual=parameters, held_out=rounded
    )


def _without_losses(model: Model, trial: tuning.Trial) -> tuple[Model, dict[str, float]]:
    """Set each method that lost on the held-out documents to keep the tools' answers."""
    fallbacks = {
        "psl4ea": replace(model.psl4ea, threshold=1.0),
        "jpark": replace(model.jpark, alpha=1.0),
        "contextual": replace(model.contextual, rule=None),
    }
    gains = {}
    for method in ["contextual"] if model.links_only else fallbacks:
        gains[method] = trial.gain(model, method)
        if gains[method] < 0:
            log.warning(
                "%s lost %.3f on the held-out documents, so it falls back to the tools' own "
                "answers in this model. More gold data may help.",
                method, -gains[method],
            )  # fmt: skip
            model = replace(model, **{method: fallbacks[method]})
            gains[method] = trial.gain(model, method)
    return model, gains


def _count(data: Corpus, types: list[str], kb: KnowledgeBase, minimum: int | None) -> Model:
    """A model with the default hyperparameters and the packaged networks."""
    if data.gold:
        observations = counts.observe(data)
    else:
        observations = unlabelled.observe(data.examples, types, kb, minimum)
    table = counts.count(observations, types, kb, *counts.select_classes(observations, kb, minimum))
    shipped = packaged("dbpedia").contextual
    parameters = contextual.tabulate(data, observations, types, kb, shipped, minimum)
    return Model(
        FORMAT, kb.vocabulary, data.sources, Psl4eaSettings(), JparkSettings(), table, parameters
    )


def _for_links(data: Corpus, kb: KnowledgeBase) -> Model:
    """A copy of the packaged model, since there are no types to count."""
    usual = packaged(kb.vocabulary if kb.vocabulary in PACKAGED else "dbpedia")
    own = replace(usual.contextual)
    return replace(usual, fitted_on=data.sources, contextual=own, links_only=True)
