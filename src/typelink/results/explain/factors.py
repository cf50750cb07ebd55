"""The factors of each change: a method's effects, by source and in words."""

import math
from collections.abc import Iterator
from typing import get_args

import numpy as np

from typelink.arrays import NONE, Floats, Ints
from typelink.methods.effects import FLOOR, Aspect, Changes, Source
from typelink.records import Record
from typelink.results.explain.outcome import Outcome, Pick
from typelink.results.explain.sentences import Sentences

SOURCES: tuple[Source, ...] = get_args(Source)
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
DIGITS = 3
SECOND, LARGE = 0.2, 1.0
"""A reason names a second factor if it has this share of the first's effect, or is this large."""

_TAGGER, _LINKER, _CLASSES = map(SOURCES.index, ("tagger", "linker", "classes"))
_TYPE = ASPECTS.index("type")


def factors_of_changes(
    outcome: Outcome, sentences: Sentences
) -> Iterator[tuple[int, list[Record]]]:
    """Each changed mention with its factors, the strongest for the choice first."""
    at = np.flatnonzero(outcome.changed)
    if not len(at):
        return
    table = _effects(outcome, at)
    totals = table.sum(axis=2)
    # A sentence tells of the aspect that did the most.
    aspects = (table * np.sign(totals)[..., None]).argmax(axis=2).tolist()
    orders = np.argsort(-totals, axis=1, kind="stable").tolist()
    first = outcome.batch.document_start.tolist()
    rounded = (totals.round(DIGITS) + 0.0).tolist()
    for m, effects, aspect, order in zip(at.tolist(), rounded, aspects, orders, strict=True):
        sides, factors = (outcome.chosen[m], outcome.tools[m]), []
        tied = _TAGGER if sides[0].link == sides[1].link else _LINKER
        for n in [n for n in order if effects[n]] or [tied]:
            won, lost = sides if effects[n] >= 0 else sides[::-1]
            text, cited = sentences.write(SOURCES[n], ASPECTS[aspect[n]], won, lost)
            factors.append({"source": SOURCES[n], "effect": effects[n], "text": text})
            if cited is not None:
                factors[-1]["mention"] = cited - first[outcome.document[m]]
        yield m, factors


def reason_of(factors: list[Record]) -> str:
    """The sentences of the one or two factors that decided."""
    first, *rest = factors
    if first["effect"] <= 0:
        return f"It is a close call. {first['text']}"
    least = min(SECOND * first["effect"], LARGE)
    for second in rest:
        again = "mention" in second and second["mention"] == first.get("mention")
        if not again and second["effect"] > least:
            return f"{first['text']} {second['text']}"
    return str(first["text"])


def _effects(outcome: Outcome, at: Ints) -> Floats:
    """Changes by sources by aspects."""
    batch, decision, c = outcome.batch, outcome.decision, outcome.batch.candidates
    types = np.array([decision.type[at], c.best_type[at]])
    links = np.array([decision.link[at], c.best_link[at]])
    relabelled = np.array([outcome.labels[m] != batch.labels[m] for m in at.tolist()])
    # Only the label shows, so a type that leaves it as it was is no part of the change.
    types[:, outcome.untyped[at] | (~relabelled & (types[0] != types[1]))] = NONE
    table = np.zeros((len(at), len(SOURCES), len(ASPECTS)))
    effects = decision.effects(Changes(at, types, links)) if decision.effects else {}
    for (source, aspect), effect in effects.items():
        table[:, SOURCES.index(source), ASPECTS.index(aspect)] = effect

    for n in np.flatnonzero(relabelled & (types[0] == types[1])).tolist():
        chosen = outcome.chosen[at[n]]
        old = chosen._replace(label=batch.labels[chosen.mention])
        table[n, [_TAGGER, _CLASSES], _TYPE] += _label_terms(outcome, chosen)
        table[n, [_TAGGER, _CLASSES], _TYPE] -= _label_terms(outcome, old)
    return table


def _label_terms(outcome: Outcome, side: Pick) -> tuple[float, float]:
    """What decides between two labels of one type: the log of its score, and its classes' fit."""
    evidence, c = outcome.batch.evidence, outcome.batch.candidates
    offered, spelling = evidence.offered, evidence.labels.spelling
    own = range(*evidence.start[side.mention : side.mention + 2])
    score = sum(offered.score[n] for n in own if spelling(offered.names[n]) == side.label)
    fit = evidence.weigh(c, side.mention, side.link, side.label).weight if side.label else 0.0
    return math.log(score or FLOOR), fit
