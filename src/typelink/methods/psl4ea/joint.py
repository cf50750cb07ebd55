"""PSL4EA through the general engine, for the mentions that the fast solver cannot decide.

Those are the mentions that a chain, a role, a relation or a user's rule reaches, and with
linear loss all of them.
"""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from typelink import psl
from typelink.arrays import NONE, Floats
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT, Candidates
from typelink.errors import InputError, SolverError
from typelink.kb.base import KnowledgeBase
from typelink.methods.base import Scores
from typelink.methods.psl4ea.chains import chains_in
from typelink.methods.psl4ea.facts import Group, ProgramData
from typelink.methods.psl4ea.rules import model_rules, read_rules
from typelink.model.counts import Tables
from typelink.model.settings import Psl4eaSettings

CLASSLESS_MENTIONS = 2.0
"""A role or relation implies its classes as if this many more mentions had none of them."""

_PROGRAM_SIZE = 300_000
"""Independent mentions share a program until it has about this many (type, link, class)."""


class JointSolver:
    def __init__(self, tables: Tables, settings: Psl4eaSettings, kb: KnowledgeBase | None) -> None:
        self._linear = settings.loss == "linear"
        self._rules = model_rules(settings)
        self._own_rules = read_rules(settings.rules, tables, kb) if settings.rules else []
        seen = tables.counts.sum(axis=1, keepdims=True)[len(tables.types) :]
        self._implied = tables.implied()
        self._implied[len(tables.types) :] *= seen / (seen + CLASSLESS_MENTIONS)

    def program(self, batch: Batch) -> psl.Program:
        """The whole program of a batch of one document."""
        (whole,) = _documents(batch)
        return ProgramData(batch, 0, whole, self._implied).program(self._rules_for(whole), whole)

    def revise(self, batch: Batch, scores: Scores, labelings: Floats) -> None:
        """Replace the scores and fallbacks that the fast solver's structure does not cover."""
        for document, whole in enumerate(_documents(batch)):
            try:
                for facts, part in self._programs(batch, document, whole, scores):
                    solution = psl.infer(facts.program(self._rules_for(part), part))
                    _store(batch, facts, part, solution, scores, labelings)
            except InputError as error:
                raise InputError(str(error), batch.entries[document].place) from error
            except SolverError as error:
                raise SolverError(f"{batch.entries[document].place}: {error}") from error

    def _rules_for(self, part: Group) -> list[psl.Rule]:
        needed = {"paper": True, "coreference": part.chains, "labels": part.factors}
        rules = [rule for group in needed if needed[group] for rule in self._rules[group]]
        return rules + self._own_rules

    def _programs(
        self, batch: Batch, document: int, whole: Group, scores: Scores
    ) -> Iterator[tuple[ProgramData, Group]]:
        c = batch.candidates
        members = {f: _members(batch, f) for f in whole.factors}
        groups = DisjointSet(whole.mentions if self._linear else ())
        for tied in (*(chain for chain, _ in whole.chains), *members.values()):
            for m in tied:
                groups.add(m)
                groups.merge(m, tied[0])
        if self._own_rules:
            # A rule can read any mention and tie any two, so the document is one program.
            facts = ProgramData(batch, document, whole, self._implied)
            if reached := self._reached(batch, facts, whole, scores) | set(groups):
                yield facts, whole._replace(mentions=sorted(reached))
            return

        homes: dict[int, Group] = {}
        parts: list[Group] = []
        size = _PROGRAM_SIZE
        for group in map(sorted, groups.subsets()):
            if size >= _PROGRAM_SIZE:
                parts.append(Group([], [], []))
                size = 0
            parts[-1].mentions.extend(group)
            homes |= dict.fromkeys(group, parts[-1])
            links = sum(1 + c.link_start[m + 1] - c.link_start[m] for m in group)
            size += links * c.type_p.shape[1] * self._implied.shape[1]
        for f, tied in members.items():
            homes[tied[0]].factors.append(f)
        for chain in whole.chains:
            homes[chain[0][0]].chains.append(chain)
        for part in parts:
            yield ProgramData(batch, document, part, self._implied), part

    def _reached(self, batch: Batch, facts: ProgramData, whole: Group, scores: Scores) -> set[int]:
        """The mentions that the user's rules have a say in. Their fallbacks may move."""
        program = facts.program(self._own_rules, whole)
        hinges = psl.ground(program)
        matrix = hinges.matrix
        atoms = [(name, *each) for name in program.targets for each in facts.targets(name, whole)]
        single = np.diff(matrix.indptr) == 1
        tied = np.unique(matrix[~single].indices).tolist()
        reached = {atoms[at][1] for at in tied}
        barred = set()
        for row in single.nonzero()[0].tolist():
            slope, constant = matrix.data[matrix.indptr[row]], hinges.constant[row]
            predicate, m, arguments = atoms[matrix.indices[matrix.indptr[row]]]
            if predicate != "Ann_PSL":
                reached.add(m)
                continue
            t, k = facts.types[m][arguments[1]], facts.links[m][arguments[2]]
            if slope * (0.0 if k == NONE else scores.linked[k, t]) + constant > 0:
                reached.add(m)  # otherwise the fast solver's answer satisfies it
            # A rule forbids a pair if it is firm, and choosing the pair would mostly violate it.
            if hinges.weight[row] >= 1 and slope > 0 and slope + constant > 0.5:
                barred.add((m, t, k))
        _avoid(barred, batch.candidates, facts, scores.unlinked)
        return reached


def _documents(batch: Batch) -> list[Group]:
    bounds = batch.document_start.tolist()
    parts = [Group([*range(*bounds[at : at + 2])], [], []) for at in range(len(batch.entries))]
    for f in range(len(batch.factors.argument_start) - 1):
        parts[batch.factor_sources[f][0]].factors.append(f)
    documents = np.repeat(np.arange(len(parts)), np.diff(bounds)).tolist()
    for chain in chains_in(batch):
        parts[documents[chain[0][0]]].chains.append(chain)
    return parts


def _members(batch: Batch, factor: int) -> list[int]:
    first, last = batch.factors.argument_start[factor : factor + 2]
    return [int(m) for m in batch.factors.argument[first:last]]


def _avoid(
    barred: set[tuple[int, int, int]], c: Candidates, facts: ProgramData, unlinked: Floats
) -> None:
    """Move each mention's fallback off a pair that a rule forbids outright.

    Otherwise the rule would only push the pair under the threshold, and so bring it back.
    """
    for m in {m for m, t, k in barred if (t, k) == (c.best_type[m], c.best_link[m])}:
        scores = {k: c.nil_p[m] if k == NONE else c.link_p[k] for k in facts.links[m].values()}
        if not c.link_locked[m]:
            scores[NONE] = max(c.nil_p[m], 0.0)
        allowed = {
            (t, k): (c.type_p[m, t] * score, c.type_p[m, t])
            for t in facts.types[m].values()
            for k, score in scores.items()
            if (m, t, k) not in barred
        }
        if allowed:
            t, k = c.best_type[m], c.best_link[m] = max(allowed, key=allowed.__getitem__)
            if k == NONE:  # it may have been no candidate, and needs a truth value
                unlinked[m, t] = 0.0


def _store(
    batch: Batch,
    facts: ProgramData,
    part: Group,
    solution: psl.Solution,
    scores: Scores,
    labelings: Floats,
) -> None:
    c, truths = batch.candidates, solution.truths["Ann_PSL"]
    for m, atom in facts.targets("Ann_PSL", part):
        t, k = facts.types[m][atom[1]], facts.links[m][atom[2]]
        truth = _ranked(truths[atom], c.type_p[m, t] * facts.link_score(m, k))
        if k != NONE:
            scores.linked[k, t] = truth
        elif truth > 0 or scores.unlinked[m, t] != ABSENT:
            scores.unlinked[m, t] = truth
    starts = batch.factors.labeling_start
    places = (n for f in part.factors for n in range(starts[f], starts[f + 1]))
    for n, truth in zip(places, solution.truths.get("Label", {}).values(), strict=True):
        labelings[n] = _ranked(truth + 1, labelings[n])  # so that the scores rank zeros too


def _ranked(truth: float, score: float) -> float:
    """A truth value without the solver's noise, so that the tools' scores rank equal ones."""
    return max(round(truth, 7) - 1e-8 * (1 - float(score)), 0.0)
