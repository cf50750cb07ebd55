"""Roles, frames, relations and coreference, as arrays over a batch's mentions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, filterfalse, islice
from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats, Ints
from typelink.model.counts import Layer, Tables
from typelink.records import Entry, is_nil, scored

BORROWED_LINKS = 5

Label = tuple[Layer, str] | None


class LabelChoice(NamedTuple):
    """One choice among labelings of some mentions: a mention's role, a frame or a relation."""

    field: str
    """The document's list that holds it: `mentions`, `frames` or `relations`."""
    position: int
    arguments: list[int]
    labelings: list[list[Label]]
    scores: list[float]


class Factors(NamedTuple):
    """The factors with any label that the model knows. Each `*_start` delimits runs."""

    argument_start: Ints
    argument: Ints
    """Each factor's mentions, as indices into the batch."""
    labeling_start: Ints
    labeling_p: Floats
    label_start: Ints
    label: Ints
    """For each labeling, a row of the tables for each argument; -1 for none or an unknown one."""


class Chains(NamedTuple):
    """Coreference chains of two or more mentions, with a confidence above 0."""

    start: Ints
    mention: Ints
    confidence: Floats


def factors_of(entry: Entry) -> Iterator[LabelChoice]:
    """A document's roles, frames and relations in one shape."""
    for position, mention in enumerate(entry.mentions):
        if mention.roles:
            roles = scored(mention.roles)
            labelings: list[list[Label]] = [[("role", role)] for role in roles]
            yield LabelChoice(
                "mentions", position, [position], labelings, _scaled([*roles.values()])
            )
    for position, frame in enumerate(entry.document.frames or ()):
        if frame.labelings:
            labelings = [
                [("role", role) if role else None for role in each.roles]
                for each in frame.labelings
            ]
            scores = [1.0 if each.score is None else each.score for each in frame.labelings]
            yield LabelChoice("frames", position, frame.arguments, labelings, _scaled(scores))
    for position, relation in enumerate(entry.document.relations or ()):
        if labels := scored(relation.labels):
            labelings = [[("subject", label), ("object", label)] for label in labels]
            arguments = [relation.subject, relation.object]
            yield LabelChoice(
                "relations", position, arguments, labelings, _scaled([*labels.values()])
            )


def knows(tables: Tables, factor: LabelChoice) -> bool:
    """Whether the model has learned any of a factor's labels."""
    return any(label in tables.rows for labeling in factor.labelings for label in labeling)


def arrange_factors(
    factors: Sequence[tuple[int, LabelChoice]], rows: dict[tuple[Layer, str], int]
) -> Factors:
    """Factors as arrays; each comes with the batch index of its document's first mention."""
    labelings = [labeling for _, factor in factors for labeling in factor.labelings]
    return Factors(
        starts([len(factor.arguments) for _, factor in factors]),
        np.array([first + at for first, factor in factors for at in factor.arguments], np.int64),
        starts([len(factor.labelings) for _, factor in factors]),
        np.array([score for _, factor in factors for score in factor.scores], np.float64),
        starts([len(labeling) for labeling in labelings]),
        np.array(
            [rows.get(each, -1) if each else -1 for row in labelings for each in row],
            np.int64,
        ),
    )


def chains_of(entry: Entry, first: int) -> Iterator[tuple[list[int], float]]:
    """A document's chains that can carry evidence, as batch indices with a confidence."""
    for each in entry.document.coreference or ():
        members = [first + at for at in dict.fromkeys(each.mentions)]
        confidence = 1.0 if each.confidence is None else each.confidence
        if len(members) > 1 and confidence > 0:
            yield members, confidence


def arrange_chains(chains: Sequence[tuple[list[int], float]]) -> Chains:
    return Chains(
        starts([len(members) for members, _ in chains]),
        np.array([at for members, _ in chains for at in members], np.int64),
        np.array([confidence for _, confidence in chains], np.float64),
    )


def lent_links(candidates: Iterable[Iterable[tuple[str, float]]]) -> list[str]:
    """The links that a chain's members offer to each other: the likeliest, taken over them all."""
    totals: dict[str, float] = defaultdict(float)
    for link, p in chain.from_iterable(candidates):
        totals[link] += p
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)
    return list(islice(filterfalse(is_nil, ranked), BORROWED_LINKS))


def starts(lengths: Sequence[int]) -> Ints:
    """Where each run begins, and where the last one ends."""
    return np.fromiter(accumulate(lengths, initial=0), np.int64, len(lengths) + 1)


def _scaled(scores: list[float]) -> list[float]:
    if min(scores) < 0:  # logits or log-probabilities
        top = max(scores)
        scores = [math.exp(score - max(top, 0)) for score in scores]
    total = sum(scores)
    return [score / total for score in scores] if total > 1 else scores
