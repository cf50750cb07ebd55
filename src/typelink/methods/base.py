"""What a method returns, and the choice of the best pair."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT, Candidates
from typelink.methods.effects import Changes, Effects

DIGITS = 10
"""Scores are written to this many places. Further ones differ with how the work was batched."""


class Scores(NamedTuple):
    """A score from 0 to 1 for each pair; ABSENT for a pair that was not considered."""

    linked: Floats
    """The batch's links by the model's types."""
    unlinked: Floats
    """Mentions by types, for the pairs with NIL."""


class Grounds(NamedTuple):
    """What a reason may point to."""

    link: Floats
    type: Floats
    none: Floats
    """What each mention's own evidence said, before it heard the others."""
    words: Callable[[int], list[str]]
    """The words of the text that spoke for a link."""


class Decision(NamedTuple):
    scores: Scores
    type: Ints
    link: Ints
    """For each mention a type and an index into the batch's links; NONE for none or NIL."""
    confidence: Floats
    labelings: Floats
    """A score for each labeling of `Batch.factors`; each factor takes its first best."""
    effects: Callable[[Changes], Effects] | None = None
    """Works out why pairs were chosen. It is called only for explanations."""
    entity: Ints | None = None
    """For each mention, the first one that is the same entity, if the method has decided that."""
    batch: Batch | None = None
    """The batch that the links are of, if the method has added links to the one that it got."""
    grounds: Grounds | None = None


class Method(Protocol):
    def decide(self, batch: Batch) -> Decision:
        """Choose for every mention. A document's result never depends on the rest of the batch."""


def no_scores(candidates: Candidates) -> Scores:
    """Scores in which no pair is considered yet."""
    count, width = candidates.type_p.shape
    return Scores(np.full((len(candidates.link_p), width), ABSENT), np.full((count, width), ABSENT))


def choose(
    batch: Batch, scores: Scores, threshold: float = 0.0, labelings: Floats | None = None
) -> Decision:
    """Take each mention's best pair that its locks allow, ties going to the tools' choices.

    The tools' choices stand where the best score is below `threshold`, or where no pair was
    considered. If their pair has no score, the product of their own scores is its confidence.
    """
    types, links, confidence = _choose(batch.candidates, scores.linked, scores.unlinked, threshold)
    labelings = batch.factors.labeling_p if labelings is None else labelings
    return Decision(scores, types, links, confidence, labelings)


def across_types(batch: Batch, decision: Decision) -> Decision:
    """A label that stands for no type stays whatever the type, so its confidence is the link's."""
    guessed = (batch.candidates.best_type == NONE) & (decision.type != NONE)
    if not (found := [m for m in guessed.nonzero()[0].tolist() if batch.labels[m] is not None]):
        return decision
    at, confidence = np.array(found), decision.confidence.copy()
    pairs = Changes(at, np.full((2, len(at)), NONE), np.tile(decision.link[at], (2, 1)))
    confidence[at] = pairs.values(*decision.scores)[0].clip(confidence[at], 1)
    return decision._replace(confidence=confidence)


class Tools:
    """The baseline: each tool's own best."""

    def decide(self, batch: Batch) -> Decision:
        return choose(batch, no_scores(batch.candidates))


@jit
def _choose(
    c: Candidates, linked: Floats, unlinked: Floats, threshold: float
) -> tuple[Ints, Ints, Floats]:
    count, width = c.type_p.shape
    types, links, confidence = c.best_type.copy(), c.best_link.copy(), np.empty(count)
    for m in range(count):
        own_type, own_link = types[m], links[m]
        if c.passed[m]:
            confidence[m] = 1.0
            continue
        own = 1.0 if own_type == NONE else c.type_p[m, own_type]
        own *= c.link_p[own_link] if own_link != NONE else abs(c.nil_p[m])  # 1 without a linker
        if own_type == NONE and own_link == NONE and c.nil_p[m] == ABSENT:
            own = 0.0
        scored = ABSENT
        for t in range(width):  # with no type, the link's pairs count together
            score = unlinked[m, t] if own_link == NONE else linked[own_link, t]
            if score != ABSENT and (t == own_type or own_type == NONE):
                scored = max(scored, 0.0) + score
        own = scored if scored != ABSENT else own
        top, top_kept, top_type, top_link = 0.0, 0, NONE, NONE
        for k in range(c.link_start[m], c.link_start[m + 1] + 1):
            link = k if k < c.link_start[m + 1] else NONE
            if c.link_locked[m] and link != own_link:
                continue
            for t in range(width):
                score = unlinked[m, t] if link == NONE else linked[k, t]
                if score <= 0 or score < top - 1e-12 or (c.type_locked[m] and t != own_type):
                    continue
                kept = int(t == own_type) + int(link == own_link)
                if top_type == NONE or score > top + 1e-12 or kept > top_kept:
                    top, top_kept, top_type, top_link = score, kept, t, link
        if top_type != NONE and top >= threshold:
            types[m], links[m], own = top_type, top_link, top
        confidence[m] = min(own, 1.0)
    return types, links, confidence
