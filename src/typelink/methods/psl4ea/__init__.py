"""PSL4EA: the pair whose two annotations imply the same classes, by probabilistic soft logic."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from typelink.arrays import NONE, Floats, Ints
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT, Candidates
from typelink.errors import InputError, SolverError
from typelink.kb.base import KnowledgeBase
from typelink.methods.base import Decision, Scores, choose
from typelink.methods.effects import Changes, Effects, in_layers, isolate
from typelink.methods.psl4ea.chains import lend
from typelink.methods.psl4ea.solver import MAX_PAIRS, MAX_RATIO, TOO_MANY_PAIRS, Solver
from typelink.model.counts import Tables
from typelink.model.settings import Psl4eaSettings

if TYPE_CHECKING:
    from typelink.methods.psl4ea.joint import JointSolver
    from typelink.psl import Program


class Psl4ea:
    def __init__(
        self, tables: Tables, settings: Psl4eaSettings, kb: KnowledgeBase | None = None
    ) -> None:
        self._tables, self._settings, self._kb = tables, settings, kb
        weights = settings.w1, settings.w2, settings.w3
        if settings.prior < (least := max(1, *weights) / MAX_RATIO):
            raise InputError(
                f"a prior of {settings.prior:g} is lost in rounding beside the other weights; "
                f"give {least:g} or more"
            )
        self._solver = Solver(tables.implied()[: len(tables.types)], weights, settings.prior)
        self._joint: JointSolver | None = None
        self._general = bool(settings.rules) or settings.loss == "linear"
        if self._general:
            self._engine()  # a faulty rule is reported before any document is read

    def decide(self, batch: Batch) -> Decision:
        given = batch
        coupled = len(batch.chains.mention) or len(batch.factors.argument)
        if coupled or self._general:
            batch = replace(batch, candidates=lend(batch))
        scores, labelings = self._solve(batch), batch.factors.labeling_p.copy()
        if coupled or self._general:
            self._engine().revise(batch, scores, labelings)
            scores.linked[~batch.candidates.link_own] = ABSENT
        decision = choose(batch, scores, self._settings.threshold, labelings)
        return decision._replace(effects=partial(self._effects, given, scores))

    def program(self, batch: Batch) -> "Program":
        """The PSL program whose optimum `decide` finds, for a batch of one document."""
        return self._engine().program(replace(batch, candidates=lend(batch)))

    def _solve(self, batch: Batch) -> Scores:
        scores, status = self._truths(batch, batch.candidates)
        if status.any():
            at = int(status.nonzero()[0][0])
            if status[at] == TOO_MANY_PAIRS:
                raise batch.fault(
                    at,
                    f"has over {MAX_PAIRS:,} pairs that are strong enough to act; drop the weakest "
                    "candidates, or raise the prior",
                )
            raise SolverError(f"{batch.place(at)}: the solver did not converge; raise the prior")
        return scores

    def _truths(self, batch: Batch, c: Candidates) -> tuple[Scores, Ints]:
        linked, status = self._solver.solve(
            c.type_p, c.link_start, c.link_p, c.link_set, batch.entities.member
        )
        # NIL has no classes, so nothing lifts its pairs from 0.
        unlinked = np.where(c.nil_p[:, None] == ABSENT, ABSENT, np.minimum(c.type_p, 0.0))
        return Scores(linked, unlinked), status

    def _effects(self, batch: Batch, scores: Scores, changes: Changes) -> Effects:
        """What the log ratio of the two truth values loses as the mention is solved again: by the
        paper's rules alone, then with the two types scored alike, and then the two links too."""
        c, alone, _ = isolate(batch.candidates, changes)

        def log_odds() -> Floats:
            return alone.log_odds(*self._truths(batch, c)[0])

        total = changes.log_odds(*scores)
        by_paper = before = log_odds()
        if not self._settings.rules:  # so the linear loss is not taken for another layer
            by_paper = np.where(in_layers(batch, changes.mention), by_paper, total)
        both = (alone.type != NONE).all(axis=0)
        at, (chosen, tools) = alone.mention[both], alone.type[:, both]
        c.type_p[at, chosen] = c.type_p[at, tools]
        without_tagger = log_odds()
        chosen, tools = alone.link[:, (alone.link != NONE).all(axis=0)]
        c.link_p[chosen] = c.link_p[tools]
        without_tools = log_odds()
        return {
            ("layers", "link"): total - by_paper,
            ("tagger", "type"): before - without_tagger,
            ("linker", "link"): without_tagger - without_tools,
            ("classes", "type"): by_paper - before + without_tools,
        }

    def _engine(self) -> "JointSolver":
        if self._joint is None:
            from typelink.methods.psl4ea.joint import (
                JointSolver,  # SciPy and lark are slow to import
            )

            self._joint = JointSolver(self._tables, self._settings, self._kb)
        return self._joint
