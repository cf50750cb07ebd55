"""Why a pair was chosen: every pair's score, and the classes that agreed or clashed."""

from collections.abc import Callable
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from typelink.arrays import NONE, Floats
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT
from typelink.batch.entities import UNKNOWN
from typelink.methods.base import Decision
from typelink.model.counts import Tables
from typelink.records import Record, scored

# A class agrees with a type that it is this many times likelier with than with the types on
# average, and clashes with a type that it is this many times rarer with.
AGREES, CLASHES = 1.5, 4.0
INCOHERENT = 10.0
SHOWN = 5


class Verdict(NamedTuple):
    agreed: list[str]
    clashed: list[str]


class Explainer:
    def __init__(self, tables: Tables, class_name: Callable[[str], str]) -> None:
        self._tables, self._class_name = tables, class_name
        self._implied = tables.implied()[: len(tables.types)]
        self._usual = self._implied.mean(axis=0)
        self._verdicts: dict[tuple[int, bytes], Verdict] = {}

    def verdict(self, batch: Batch, kind: int, link: int) -> Verdict:
        """The entity's classes that speak for and against a type, strongest first."""
        if kind == NONE or link == NONE:
            return Verdict([], [])
        member = batch.entities.member[batch.candidates.link_set[link]]
        if (found := self._verdicts.get(key := (kind, member.tobytes()))) is None:
            implied = self._implied[kind]
            order = np.argsort(-np.abs(implied - self._usual), kind="stable")
            agreed = member & (implied >= np.minimum(AGREES * self._usual, 0.9)) & (implied > 0)
            clashed = member & (CLASHES * implied < self._usual)
            found = self._verdicts[key] = Verdict(
                *(
                    [self._class_name(self._tables.classes[c]) for c in order if side[c]][:SHOWN]
                    for side in (agreed, clashed)
                )
            )
        return found

    def incoherent(self, batch: Batch, kind: int, link: int) -> bool:
        """Whether classes clash with the type, and the whole set suits another far better."""
        if not self.verdict(batch, kind, link).clashed:
            return False
        fits = self._ratios[batch.entities.nearest[batch.candidates.link_set[link]]]
        return bool(INCOHERENT * fits[kind] < fits.max())

    @cached_property
    def _ratios(self) -> Floats:
        return self._tables.ratios()[:, : len(self._tables.types)]

    def explain(
        self, batch: Batch, decision: Decision, at: int, labels: list[str], label: str | None
    ) -> Record:
        """The `pairs` and `explanation` of a mention, given the types' labels and the chosen."""
        c = batch.candidates
        first, last = c.link_start[at : at + 2].tolist()
        rows = c.link_row[first:last].tolist()
        names = dict(enumerate(map(batch.entities.links.__getitem__, rows), first))
        if label is not None and decision.type[at] != NONE:
            labels[decision.type[at]] = label
        grid = [*decision.scores.linked[first:last].tolist(), decision.scores.unlinked[at].tolist()]
        pairs: list[dict[str, Any]] = [
            {"type": kind, "link": link, "score": score}
            for link, row in zip([*names.values(), None], grid, strict=True)
            for kind, score in zip(labels, row, strict=True)
            if score != ABSENT
        ]
        sides = {}
        for name, kinds, links in (
            ("chosen", decision.type, decision.link),
            ("tools", c.best_type, c.best_link),
        ):
            kind, link = int(kinds[at]), int(links[at])
            agreed, clashed = self.verdict(batch, kind, link)
            own = label if name == "chosen" else batch.labels[at]
            if fine := batch.evidence.verdict(c, at, link, own):
                agreed, clashed = ([fine.name], []) if fine.weight > 0 else ([], [fine.name])
            sides[name] = {
                "type": own,
                "link": names.get(link),
                "agreed": list(agreed),
                "clashed": list(clashed),
            }
        chosen = sides["chosen"]["link"]
        pairs.sort(key=lambda pair: pair["link"] != chosen or pair["type"] != label)
        pairs.sort(key=itemgetter("score"), reverse=True)  # stable, so the chosen pair leads a tie
        kind, link = int(decision.type[at]), int(decision.link[at])
        reason = _reason(batch, at, link, self.incoherent(batch, kind, link), **sides)
        return {"pairs": pairs, "explanation": {"reason": reason, **sides}}


def _reason(
    batch: Batch, at: int, link: int, incoherent: bool, chosen: Record, tools: Record
) -> str:
    c = batch.candidates
    if c.passed[at]:
        return f"{batch.labels[at]} passes through"
    parts = []
    if chosen != tools and tools["clashed"]:
        parts.append(_fit(tools, "clashed", "clashes with"))
    if chosen["agreed"] and not incoherent:
        parts.append(_fit(chosen, "agreed", "agrees with"))
    elif chosen["clashed"]:
        parts.append(
            _fit(chosen, "clashed", "clashes with") + ", but the evidence is too weak to change it"
        )
    elif link != NONE:
        known = c.link_set[link] != UNKNOWN
        what = "no class that tells types apart" if known else "no known classes"
        parts.append(f"{chosen['link']} has {what}")
    elif tools["link"] is not None:
        parts.append("no candidate is likely enough")
    else:
        offered = scored(batch.mentions[at].links)
        parts.append("the linker said NIL" if offered else "the linker gave no candidates")
    if link != NONE and not c.link_own[link]:
        parts.append("the link comes from a coreferent mention")
    elif chosen != tools and not tools["clashed"] and link != c.best_link[at] and link != NONE:
        parts.append(f"it scores above {tools['link'] or 'NIL'} on all the evidence")
    elif chosen["type"] != tools["type"] and not tools["clashed"]:
        parts.append(f"{chosen['type']} is the likeliest type on all the evidence")
    return "; ".join(parts)


def _fit(side: Record, which: str, verb: str) -> str:
    return f"{side['link']} ({', '.join(side[which][:2])}) {verb} {side['type']}"
