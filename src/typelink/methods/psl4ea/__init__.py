"""PSL4EA: the pair whose two annotations imply the same classes, by probabilistic soft logic."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT
from typelink.errors import InputError, SolverError
from typelink.kb.base import KnowledgeBase
from typelink.methods.base import Decision, Scores, choose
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
        coupled = len(batch.chains.mention) or len(batch.factors.argument)
        if coupled or self._general:
            batch = replace(batch, candidates=lend(batch))
        scores, labelings = self._solve(batch), batch.factors.labeling_p.copy()
        if coupled or self._general:
            self._engine().revise(batch, scores, labelings)
            scores.linked[~batch.candidates.link_own] = ABSENT
        return choose(batch, scores, self._settings.threshold, labelings)

    def program(self, batch: Batch) -> "Program":
        """The PSL program whose optimum `decide` finds, for a batch of one document."""
        return self._engine().program(replace(batch, candidates=lend(batch)))

    def _solve(self, batch: Batch) -> Scores:
        c = batch.candidates
        linked, status = self._solver.solve(
            c.type_p, c.link_start, c.link_p, c.link_set, batch.entities.member
        )
        if status.any():
            at = int(status.nonzero()[0][0])
            if status[at] == TOO_MANY_PAIRS:
                document = int(batch.document_start.searchsorted(at, side="right")) - 1
                raise InputError(
                    f"mentions[{at - batch.document_start[document]}]: over {MAX_PAIRS:,} pairs "
                    "are strong enough to act; drop the weakest candidates, or raise the prior",
                    batch.entries[document].place,
                )
            raise SolverError(f"{batch.place(at)}: the solver did not converge; raise the prior")
        # NIL has no classes, so nothing lifts its pairs from 0.
        unlinked = np.where(c.nil_p[:, None] == ABSENT, ABSENT, np.minimum(c.type_p, 0.0))
        return Scores(linked, unlinked)

    def _engine(self) -> "JointSolver":
        if self._joint is None:
            from typelink.methods.psl4ea.joint import (
                JointSolver,  # SciPy and lark are slow to import
            )

            self._joint = JointSolver(self._tables, self._settings, self._kb)
        return self._joint
