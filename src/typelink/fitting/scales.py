"""Learning the scale of a tool's scores, so that they can be read as probabilities."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import numpy as np
from msgspec.structs import replace

from typelink.arrays import Flags, Floats
from typelink.batch.arrange import mention_fault
from typelink.batch.layers import starts
from typelink.batch.scores import Probabilities, ScoreReader, lists_of
from typelink.fitting.corpus import Example
from typelink.model.settings import SCALES, Scale, scale_for
from typelink.records import NIL, scored

Tool = Literal["type", "link"]

ENOUGH_LISTS = 30
MISLEADING = 0.3
"""Scores that could be probabilities stay as they are, unless a scale makes the right answer
likelier by this much, in mean log likelihood."""

log = logging.getLogger(__name__)


def learn(
    examples: Sequence[Example],
    tool: Tool,
    kind: str | None,
    identify: Callable[[list[str]], Sequence[object]],
) -> Scale:
    """The scale that makes the right answers likeliest, of the declared kind or else of any.

    `identify` gives equal values for candidates that mean the same.
    """
    declared = scale_for(kind, Scale(), f"{tool}_scores")
    lists = _lists(examples, tool)
    sizes = np.array(list(map(len, lists)), np.int64)
    answers = [each and getattr(each, tool) for example in examples for each in example.answers]
    gold = np.array(identify([each or NIL for each in answers]), object).repeat(sizes)
    right = np.array(identify([name for each in lists for name in each]), object) == gold
    right &= np.array([bool(each) for each in answers], bool).repeat(sizes)
    owner = np.arange(len(lists)).repeat(sizes)
    judged = (np.bincount(owner, right, len(lists)) > 0) & (sizes > 1)
    judged &= np.array([type(each) is dict for each in lists], bool)
    if kind == "probability" or judged.sum() < ENOUGH_LISTS:
        return declared
    scores = lists_of(lists).score
    kinds = (
        [kind]
        if kind
        else ["logit", "similarity", "distance", *["count"] * bool(scores.min() >= 0)]
    )
    fitted = [
        _fit(
            SCALES[each],
            _read(examples, tool, replace(SCALES[each], sharpness=1.0, rank_decay=0.0)),
            right,
            judged,
        )
        for each in kinds
    ]
    likelihood, scale = max(fitted, key=lambda pair: pair[0])
    if not kind and scores.min() >= 0 and np.bincount(owner, scores).max() <= 1.05:
        given = np.bincount(owner, scores * right)[judged[: owner[-1] + 1]]
        total = np.bincount(owner, scores)[judged[: owner[-1] + 1]]
        if likelihood < np.log((given + 1e-6) / (total + 1e-6)).mean() + MISLEADING:
            return declared
    log.info("The %s scores are read as the kind %r, on a scale fitted to them.", tool, scale.kind)
    return scale


def as_probabilities(examples: Sequence[Example], tool: Tool, scale: Scale) -> None:
    """Replace the examples' scores by what revising would read. Their records keep their own."""
    if not examples:
        return
    lists, reading = _lists(examples, tool), _read(examples, tool, scale)
    mentions = [m for example in examples for m in example.entry.mentions]
    p, start = reading.p.tolist(), reading.start.tolist()
    for at, (mention, given) in enumerate(zip(mentions, lists, strict=True)):
        if given and (scale.kind or type(given) is not dict or min(given.values()) < 0):
            setattr(
                mention, f"{tool}s", dict(zip(given, p[start[at] : start[at + 1]], strict=True))
            )


def _lists(examples: Sequence[Example], tool: Tool) -> list[dict[str, float]]:
    return [scored(getattr(m, f"{tool}s")) for each in examples for m in each.entry.mentions]


def _read(examples: Sequence[Example], tool: Tool, scale: Scale) -> Probabilities:
    entries = [example.entry for example in examples]
    document_start = starts([len(entry.mentions) for entry in entries])
    return ScoreReader(tool, scale).read(
        lists_of(_lists(examples, tool)),
        document_start,
        partial(mention_fault, entries, document_start),
    )


def _fit(usual: Scale, reading: Probabilities, right: Flags, judged: Flags) -> tuple[float, Scale]:
    """The best scale of one kind, after its mean log likelihood."""
    from scipy.optimize import minimize

    sizes = np.diff(reading.start)
    owner, kept = np.arange(len(sizes)).repeat(sizes), judged.repeat(sizes)
    gap = np.log(reading.p + 1e-300) - np.log(reading.p[reading.best[owner]])
    gap, log_rank, right = gap[kept], np.log1p(reading.rank[kept]), right[kept]
    owner = np.arange(judged.sum()).repeat(sizes[judged])
    unit = max(float(-np.median(gap[gap < 0])) if (gap < 0).any() else 1.0, 1e-4)

    def loss(shape: Floats) -> float:
        odds = np.exp(shape[0] / unit * gap - shape[1] * log_rank)
        return float(
            -np.log(np.bincount(owner, odds * right) / np.bincount(owner, odds) + 1e-6).mean()
        )

    found = minimize(loss, [1.0, 0.5], bounds=[(0, 0 if usual.kind == "rank" else 30), (0.01, 10)])
    sharpness, decay = (float(f"{each:.4g}") for each in (found.x[0] / unit, found.x[1]))
    return -float(found.fun), Scale(usual.kind, sharpness, decay)
