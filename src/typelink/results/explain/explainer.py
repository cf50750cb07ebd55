"""The fields that tell of a choice: `flags`, `pairs` and `explanation`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from typelink.arrays import NONE
from typelink.methods.base import Decision
from typelink.model.counts import Tables
from typelink.records import Record
from typelink.results.explain.class_fit import Agreement, ClassFits
from typelink.results.explain.factors import factors_of_changes, reason_of
from typelink.results.explain.outcome import Outcome, Pick
from typelink.results.explain.pairs import scored_pairs
from typelink.results.explain.sentences import Sentences

_LOCKS = ("", "The type is locked. ", "The link is locked. ", "The type and the link are locked. ")
_LINK, _BOTH = 2, 3


class Wanted(NamedTuple):
    """As `Reviser` takes them."""

    explain: bool
    min_pair_score: float
    flag_below: float | None


class Explainer:
    def __init__(self, tables: Tables, class_name: Callable[[str], str], wanted: Wanted) -> None:
        self._fits, self._wanted = ClassFits(tables, class_name), wanted

    def fields(self, outcome: Outcome, withheld: Decision | None) -> dict[str, list[Any]]:
        """Each wanted field, for every mention. `withheld` is the method's own decision, if the
        tools' choices were kept in spite of it. The values hold Structs, and share their parts."""
        explain, least, flag_below = self._wanted
        if not explain and flag_below is None:
            return {}
        fit = self._fits.within(outcome)
        fits = list(map(fit, outcome.chosen))
        fields: dict[str, list[Any]] = {}
        if flag_below is not None:
            doubtful = (outcome.decision.confidence < flag_below).tolist()
            fields["flags"] = [
                ["doubtful"] * low + ["incoherent"] * each.incoherent
                for low, each in zip(doubtful, fits, strict=True)
            ]
        if explain:
            fields["pairs"] = scored_pairs(outcome, least)
            fields["explanation"] = _explanations(outcome, withheld, fit, fits)
        return fields


def _explanations(
    outcome: Outcome,
    withheld: Decision | None,
    fit: Callable[[Pick], Agreement],
    fits: list[Agreement],
) -> list[Record]:
    c = outcome.batch.candidates
    sentences = Sentences(outcome, fit)
    changes = dict(factors_of_changes(outcome, sentences))
    locks, passed = (c.type_locked + 2 * c.link_locked).tolist(), c.passed.tolist()
    notes = [_LOCKS[lock] for lock in locks]
    for m, place in outcome.batch.corrected.items():
        notes[m] = f"A correction sets this answer ({place}). "
    if withheld:
        flagging = _only_flagged(outcome, withheld)
        notes = [note + flagging[m] * (locks[m] != _BOTH) for m, note in enumerate(notes)]
    weighed, opinions = outcome.decision.effects is not None, outcome.batch.opinions
    explanations = []
    for chosen, own in zip(outcome.chosen, fits, strict=True):
        m, link = chosen.mention, outcome.link(chosen)
        before = after = _side(chosen.label, link, own)
        if factors := changes.get(m):
            tools = outcome.tools[m]
            reason = notes[m] + reason_of(factors)
            before = _side(tools.label, outcome.link(tools), fit(tools))
        elif passed[m]:
            reason = f"{chosen.label} passes through, so the tools' choice is left as it is."
            link = outcome.batch.entities.links[c.passed_row[m]] if c.passed_row[m] else None
            before = after = _side(chosen.label, link, own)
        elif locks[m] & _LINK and (link is None or not own.verdict):
            reason = notes[m].rstrip()
        else:
            reason = notes[m] + _unchanged(outcome, chosen, own, weighed and locks[m] != _BOTH)
        if m in opinions and (said := sentences.opinion(m)) not in reason:
            reason = f"{reason} {said}"
        explanations.append(
            {"reason": reason, "factors": factors or [], "chosen": after, "tools": before}
        )
    return explanations


def _side(label: str | None, link: str | None, fit: Agreement) -> Record:
    return {"type": label, "link": link, "agreed": fit.agreed, "clashed": fit.clashed}


def _unchanged(outcome: Outcome, side: Pick, fit: Agreement, weighed: bool) -> str:
    """`weighed` is whether another pair could have been chosen."""
    if side.link == NONE:
        offered = outcome.batch.mentions[side.mention].links
        return "The linker said NIL." if offered else "The linker gave no candidates."
    clause = fit.clause(outcome.name(side), side.label)
    if not weighed or fit.verdict > 0:
        return f"{clause}."
    return f"{clause}, {'but' if fit.verdict else 'and'} no other pair is clearly better."


def _only_flagged(outcome: Outcome, withheld: Decision) -> list[str]:
    """For each mention, that it was only flagged, and what revising would have made of it."""
    notes = ["Only flagging was asked for. "] * len(outcome.labels)
    labels = outcome.spell.new_labels(withheld)
    for m in {*labels, *np.flatnonzero(withheld.link != outcome.decision.link).tolist()}:
        side = Pick(m, labels.get(m, outcome.labels[m]), NONE, int(withheld.link[m]))
        notes[m] = f"Only flagging was asked for; revising would choose {outcome.pair(side)}. "
    return notes
