"""Which of a batch's entities are worth a question, and what the question holds."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from typelink.arrays import NONE, Floats, Ints
from typelink.batch.arrange import Batch
from typelink.kb.base import KnowledgeBase
from typelink.methods.base import Decision
from typelink.records import Record
from typelink.records.context import in_context

MOST_CANDIDATES = 10
CONTEXT = 400
"""Characters on each side of the mention."""
LEAST_GAIN = 0.02
TOSS_UP = 0.5
"""In mentions: a gain that is hardly worth a question, and one that surely is."""


class Question(NamedTuple):
    """Which of some candidates a mention names."""

    document: Record
    mention: int
    """An index into the document's mentions."""
    candidates: list[str]
    names: list[str]
    descriptions: list[str | None]
    """Like the names, one for each candidate."""
    context: str
    """The text around the mention, which is in [[brackets]]."""


class Judge(Protocol):
    def answer(self, questions: list[Question]) -> Sequence[str | None]:
        """For each question one of its candidates, "NIL", or None for no opinion."""


def doubtful(batch: Batch, decision: Decision, entity: Ints, share: float) -> list[int]:
    """One mention of each entity to ask about, the likeliest gain first.

    An entity's gain is the probability that another of the choices is right, summed over its
    mentions. The mention asked about has the most candidates of those whose link is their own.
    The budget is the share of the batch's mentions, rounded down. Where that is less than one
    question, the nearer it comes to one, the smaller a gain gets the question all the same.
    """
    c, count = batch.candidates, len(batch.mentions)
    offered, rivals = np.diff(c.link_start), _rivals(batch, decision)
    askable = (offered > 0) & ~np.isin(entity, entity[c.link_locked & ~c.passed])
    gain = np.bincount(entity, rivals * askable, count)[entity]
    borrowed = np.append(~c.link_own, False)[decision.link]
    order = np.lexsort((-rivals, -offered, borrowed, -gain))
    order = order[askable[order]]
    order = order[np.sort(np.unique(entity[order], return_index=True)[1])]
    budget = round(share * count, 6)
    least = LEAST_GAIN * (1 - share) if budget >= 1 else TOSS_UP * (1 - budget)
    return list(order[gain[order] >= least][: max(int(budget), share > 0)].tolist())


def question(batch: Batch, decision: Decision, at: int, kb: KnowledgeBase | None) -> Question:
    """The question about a mention. Its likeliest links are offered, in the linker's order."""
    first, last = batch.candidates.link_start[at : at + 2].tolist()
    belief = _summed(decision.scores.linked[first:last])
    likeliest = np.sort(np.argsort(-belief, kind="stable")[:MOST_CANDIDATES])
    rows = batch.candidates.link_row[first + likeliest].tolist()
    links = [batch.entities.links[row] for row in rows]
    number = int(batch.document_start.searchsorted(at, side="right")) - 1
    entry, index = batch.entries[number], at - int(batch.document_start[number])
    mention = entry.mentions[index]
    own_names, own_descriptions = mention.link_names or {}, mention.link_descriptions or {}
    titles = batch.entities.names([batch.entities.keys[row] for row in rows])
    stored = kb.descriptions(links) if kb else [None] * len(links)
    return Question(
        entry.record,
        index,
        links,
        [
            own_names.get(k) or title.replace("_", " ")
            for k, title in zip(links, titles, strict=True)
        ],
        [text or own_descriptions.get(link) for link, text in zip(links, stored, strict=True)],
        in_context(entry, index, CONTEXT),
    )


def _rivals(batch: Batch, decision: Decision) -> Floats:
    """For each mention, the probability of the answers that were not chosen."""
    linked, chosen = _summed(decision.scores.linked), decision.link != NONE
    linked[decision.link[chosen]] = 0
    owner = np.arange(len(chosen)).repeat(np.diff(batch.candidates.link_start))
    nil: Floats = _summed(decision.scores.unlinked) * chosen
    return nil + np.bincount(owner, linked, len(chosen))


def _summed(scores: Floats) -> Floats:
    """Pairs' scores, summed over the types."""
    return np.asarray(scores.clip(0).sum(axis=1))
