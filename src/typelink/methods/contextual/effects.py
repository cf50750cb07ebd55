"""Each source's effect on a change, by ablation.

The last round is scored again as one source after another is taken away, and a source's effect is
the log odds that go with it. So the effects add up exactly, and they include what a source does
through the weights and the link network.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from typelink.arrays import NONE, Floats, Ints
from typelink.batch import layers
from typelink.batch.arrange import Batch
from typelink.batch.candidates import Candidates
from typelink.batch.entities import UNKNOWN
from typelink.batch.label_fit import LabelEvidence, Offered
from typelink.methods.contextual.inputs import FEATURES, Inputs
from typelink.methods.effects import Aspect, Changes, Effects, Source, isolate, runs

if TYPE_CHECKING:
    from typelink.methods.contextual.method import Contextual, Described

_PARTS: dict[Aspect, tuple[str, ...]] = {
    "link": ("link",),
    "nil": ("none", "nil", "nil_fit"),
    "type": ("type", "fit", "cue_fit"),
}
_BLANK = -1


def ablate(method: "Contextual", described: "Described", changes: Changes) -> Effects:
    """`described` has the inputs of the last round."""
    steps = _Ablation(method, described, changes)
    d = steps.described
    steps.remove("layers")

    known = d.batch.candidates.link_set != UNKNOWN
    if (described.batch.candidates.link_set != UNKNOWN).any():
        # Classes also act through the other mentions, so the documents are read again without.
        classless = _rows(_without_classes(method, described), changes.mention, steps.links)
        for part, features in FEATURES.items():
            columns = [n for n, each in enumerate(features) if each.source == "document"]
            getattr(d.inputs, part)[:, columns] = getattr(classless, part)[:, columns]
        steps.record("classes", "link")
        steps.effects["classes", "link"] /= 2  # it takes both sources, so they share it
        steps.effects["document", "link"] = steps.effects["classes", "link"]
        d.inputs.conditions[:] = classless.conditions
    d.profile[known, 0], d.label_fit[:] = _BLANK, 0
    steps.record("classes", "type")
    steps.remove("classes")

    steps.remove("document")
    d.inputs.conditions[:] = method.describe(_classless(d.batch)).inputs.conditions
    steps.record("document", "weights")

    d.profile[:] = _BLANK
    steps.record("name", "type")
    steps.remove("name")
    steps.remove("tagger")
    steps.effects["linker", "link"] = steps.total - sum(steps.effects.values())
    return steps.effects


class _Ablation:
    """The changed mentions with their inputs, and the log odds that are still unaccounted for."""

    def __init__(self, method: "Contextual", d: "Described", changes: Changes) -> None:
        candidates, self._changes, self.links = isolate(d.batch.candidates, changes)
        self.described = replace(
            d,
            batch=_each_alone(d.batch, changes.mention, candidates),
            inputs=_rows(d.inputs, changes.mention, self.links),
            profile=d.profile[self.links],
            label_fit=d.label_fit[self.links],
        )
        self._method = method
        self.effects: Effects = {}
        self.total, self._left = self._log_odds()

    def remove(self, source: Source) -> None:
        """Set a source's features to zero, an aspect at a time."""
        for aspect, parts in _PARTS.items():
            present = False
            for part in parts:
                x = getattr(self.described.inputs, part)
                columns = [n for n, each in enumerate(FEATURES[part]) if each.source == source]
                if x[:, columns].any():
                    x[:, columns], present = 0, True
            if present:
                self.record(source, aspect)

    def record(self, source: Source, aspect: Aspect) -> None:
        """Credit a source with the log odds that were lost since the last step."""
        before, (_, self._left) = self._left, self._log_odds()
        self.effects[source, aspect] = self.effects.get((source, aspect), 0) + before - self._left

    def _log_odds(self) -> tuple[Floats, Floats]:
        """Between the pairs' scores; and as the choice sees it, to which an entity that the linker
        missed is as good as NIL."""
        rounds, odds = self._method.rounds, self._changes.log_odds
        b, _ = self._method.believe(self.described, rounds[-1] if rounds else None)
        return odds(b.linked, b.nil), odds(b.linked, b.nil + b.missing)


def _rows(x: Inputs, mentions: Ints, links: Ints) -> Inputs:
    """A copy of some mentions' inputs."""
    width = len(x.type) // len(x.conditions)
    types = (width * mentions[:, None] + np.arange(width)).ravel()
    rows = {"link": links, "fit": links, "cue_fit": links, "type": types}
    return Inputs(**{part: each[rows.get(part, mentions)] for part, each in x._asdict().items()})


def _classless(batch: Batch) -> Batch:
    c = batch.candidates
    return replace(batch, candidates=c._replace(link_set=np.full_like(c.link_set, UNKNOWN)))


def _without_classes(method: "Contextual", d: "Described") -> Inputs:
    """The last round's inputs, if no entity had classes. What is lent never depends on them."""
    batch, c = _classless(d.batch), d.batch.candidates
    if batch.lenders is not None:  # take back the lent links, which `describe` lends again
        own = np.flatnonzero(batch.lenders == NONE)
        batch.candidates = batch.candidates.with_links(own)._replace(
            link_start=own.searchsorted(c.link_start),
            best_link=np.where(c.best_link == NONE, NONE, own.searchsorted(c.best_link)),
        )
    again = method.describe(batch)
    again.label_fit[:] = 0
    for before in [None, *method.rounds][:-1]:  # the last round's own beliefs are not needed
        method.update(again, method.believe(again, before)[0])
    return again.inputs


def _each_alone(batch: Batch, at: Ints, candidates: Candidates) -> Batch:
    """Some mentions, each as a document of its own, with no layers."""
    documents = (batch.document_start.searchsorted(at, side="right") - 1).tolist()
    mentions = [batch.mentions[m] for m in at.tolist()]
    entries = [
        batch.entries[number]._replace(mentions=[mention])
        for number, mention in zip(documents, mentions, strict=True)
    ]
    o, (labels, start) = batch.evidence.offered, runs(batch.evidence.start, at)
    best = np.where(o.best[at] == NONE, NONE, o.best[at] - batch.evidence.start[at] + start[:-1])
    names = [o.names[n] for n in labels.tolist()]
    offered = Offered(o.counts[at], names, o.type[labels], o.score[labels], best)
    return replace(
        batch,
        entries=entries,
        mentions=mentions,
        document_start=np.arange(len(at) + 1),
        candidates=candidates,
        labels=[batch.labels[m] for m in at.tolist()],
        evidence=LabelEvidence(batch.evidence.labels, offered, batch.entities, {}),
        inline={},
        chains=layers.arrange_chains([]),
        lenders=None,
    )
