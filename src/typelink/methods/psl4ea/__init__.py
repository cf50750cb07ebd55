"""PSL4EA: the pair whose two annotations imply the same classes, by probabilistic soft logic."""

import numpy as np

from typelink.batch import ABSENT, Batch
from typelink.errors import SolverError
from typelink.methods.base import Decision, Scores, choose
from typelink.methods.psl4ea.solver import MAX_PAIRS, NOT_CONVERGED, TOO_MANY_PAIRS, Solver
from typelink.settings import Psl4eaSettings
from typelink.tables import Tables

_FAILURES = {
    TOO_MANY_PAIRS: f"more than {MAX_PAIRS:,} of its pairs are strong enough to act",
    NOT_CONVERGED: "the solver did not reach the optimum",
}


class Psl4ea:
    def __init__(self, tables: Tables, settings: Psl4eaSettings) -> None:
        self._settings = settings
        weights = settings.w1, settings.w2, settings.w3
        self._solver = Solver(tables.implied()[: len(tables.types)], weights, settings.prior)

    def decide(self, batch: Batch) -> Decision:
        c = batch.candidates
        linked, status = self._solver.solve(
            c.type_p, c.link_start, c.link_p, c.link_set, batch.entities.member
        )
        if status.any():
            at = int(status.nonzero()[0][0])
            raise SolverError(f"{batch.place(at)}: {_FAILURES[status[at]]}; raise the prior weight")
        # NIL has no classes, so nothing lifts its pairs from 0.
        unlinked = np.where(c.nil_p[:, None] == ABSENT, ABSENT, np.minimum(c.type_p, 0.0))
        return choose(batch, Scores(linked, unlinked), self._settings.threshold)
