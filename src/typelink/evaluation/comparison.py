"""Several systems against the tools' own choices, on one corpus or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

import msgspec
import numpy as np
from msgspec import Struct

from typelink.errors import InputError
from typelink.evaluation.align import Aligned, Aligner, Scope, Side
from typelink.evaluation.calibration import Calibration, calibration, summarise
from typelink.evaluation.columns import ABSENT, NONE, Column, Source, read_table
from typelink.evaluation.measures import (
    MEASURES,
    Average,
    Matches,
    Measure,
    for_average,
    match,
    pool,
    statistics,
)
from typelink.evaluation.numbering import number_mentions
from typelink.evaluation.scoring import Score, averaged
from typelink.evaluation.significance import differences
from typelink.io.files import StrPath
from typelink.kb.base import KnowledgeBase

POOLED = "pooled"
TRIALS = 2500
MAX_TRIALS = 100_000


class Corpus(NamedTuple):
    """Gold data, the tools' candidates for it, and each system's revised records by name."""

    gold: Source
    baseline: Source
    systems: Mapping[str, Source]
    name: str = "corpus"


class Gain(Struct, frozen=True):
    """One system against the baseline, under one measure."""

    score: Score
    gain: Score
    p: Score
    low: Score
    high: Score
    share: float | None
    """The gain in F1 as a share of the achievable gain."""
    fixed: int
    broken: int


class Contest(Struct, frozen=True):
    """The baseline and every system, under one measure."""

    baseline: Score
    achievable: float | None
    """The gain in F1 of the best choice among the candidates; None where there are none."""
    systems: dict[str, Gain]


class Standing(Struct, frozen=True):
    """The results on one corpus."""

    measures: dict[str, Contest]
    calibration: dict[str, Calibration]
    """For each system that gives confidences."""


class Comparison(Struct, frozen=True):
    """The results by corpus name. With several corpora, the last is "pooled"."""

    corpora: dict[str, Standing]
    signature: str

    def to_dict(self) -> dict[str, Any]:
        """What `typelink compare --json` prints."""
        return dict(msgspec.to_builtins(self))


class _Entrants(NamedTuple):
    baseline: Matches
    oracle: Matches | None
    systems: dict[str, Matches]


@dataclass
class Judge:
    """Turns aligned corpora into standings."""

    average: Average = "micro"
    trials: int = TRIALS
    seed: int = 0

    def __post_init__(self) -> None:
        if self.average not in get_args(Average):
            choices = ", ".join(get_args(Average))
            raise InputError(f"unknown average {self.average!r}; choose from {choices}")
        if not 1 <= self.trials <= MAX_TRIALS:
            raise InputError(f"trials is {self.trials}; give a number from 1 to {MAX_TRIALS:,}")
        if self.seed < 0:
            raise InputError(f"the seed is {self.seed}; give 0 or more")

    def standing(self, corpora: Sequence[tuple[Aligned, list[str]]]) -> Standing:
        """Judge the corpora as one. Each has the baseline first, then the systems named."""
        names = [name for name in corpora[0][1] if all(name in own for _, own in corpora)]
        chosen = [
            (corpus, {name: corpus.systems[1 + own.index(name)] for name in names})
            for corpus, own in corpora
        ]
        measures = {}
        for name, measure in MEASURES.items():
            entrants = [_entrants(*each, for_average(measure, self.average)) for each in chosen]
            if entrants := [each for each in entrants if len(each.baseline.found)]:
                measures[name] = _pooled(entrants)
        errors = {}
        for name in names:
            parts = [calibration(corpus, sides[name]) for corpus, sides in chosen]
            if whole := summarise([each for part in parts if part for each in part.bins]):
                errors[name] = whole
        return Standing(self._contests(measures), errors)

    def _contests(self, measures: dict[str, _Entrants]) -> dict[str, Contest]:
        # Pooled measures may cover different corpora; those of one size share their draws.
        contests = {}
        for size in {each.baseline.documents for each in measures.values()}:
            alike = {name: e for name, e in measures.items() if e.baseline.documents == size}
            pairs = []
            for each in alike.values():
                old, *new = (
                    statistics(matches, self.average, by_document=True)
                    for matches in (each.baseline, *each.systems.values())
                )
                pairs += [(old, system) for system in new]
            tests = iter(differences(pairs, self.average, self.trials, self.seed) if pairs else ())
            for name, (baseline, oracle, systems) in alike.items():
                before = averaged(baseline, self.average)
                room = None if oracle is None else averaged(oracle, self.average).f1 - before.f1
                gains = {}
                for (system, matches), test in zip(systems.items(), tests, strict=False):
                    gain, p, low, high = (Score(*each.tolist()) for each in test)
                    gains[system] = Gain(
                        averaged(matches, self.average),
                        gain,
                        p,
                        low,
                        high,
                        share=gain.f1 / room if room and room > 0 else None,
                        fixed=int((matches.found & ~baseline.found).sum()),
                        broken=int((baseline.found & ~matches.found).sum()),
                    )
                contests[name] = Contest(before, room, gains)
        return {name: contests[name] for name in measures}


def compare(
    *corpora: Corpus,
    kb: StrPath | KnowledgeBase | None = None,
    scope: Scope = "all",
    labels: StrPath | None = None,
    average: Average = "micro",
    trials: int = TRIALS,
    seed: int = 0,
) -> Comparison:
    """Compare each corpus's systems with the best of its baseline's candidates.

    `average` is "micro", or a macro average by "document" or "type". `trials` and `seed`
    serve both the randomisation test and the bootstrap. The rest is as for `evaluate`.
    """
    names = [corpus.name for corpus in corpora] + [POOLED] * (len(corpora) > 1)
    if not names or len(set(names)) < len(names):
        raise InputError(f"give one corpus or more, each with a name of its own; found {names}")
    judge, aligner = Judge(average, trials, seed), Aligner(kb, scope, labels)
    bases = []
    for gold, baseline, _, _ in corpora:  # before the systems, which may take long to revise
        truth = read_table(gold, "gold", "the gold data")
        tools = read_table(baseline, "tools", "the baseline")
        number_mentions(truth, [tools])
        bases.append((truth, tools))
    aligned = []
    for (truth, tools), (_, _, systems, _) in zip(bases, corpora, strict=True):
        tables = [read_table(source, "choices", name) for name, source in systems.items()]
        aligned.append((aligner.align(truth, [tools, *tables]), list(systems)))
    groups = [[each] for each in aligned] + [aligned]
    used = "+".join(dict.fromkeys(corpus.labels for corpus, _ in aligned))
    return Comparison(
        {name: judge.standing(group) for name, group in zip(names, groups, strict=False)},
        aligner.signature(used, average=average, trials=trials, seed=seed),
    )


def _entrants(corpus: Aligned, systems: dict[str, Side], measure: Measure) -> _Entrants:
    oracle = _oracle(corpus)
    return _Entrants(
        match(corpus, corpus.systems[0], measure),
        None if oracle is None else match(corpus, oracle, measure),
        {name: match(corpus, side, measure) for name, side in systems.items()},
    )


def _pooled(parts: list[_Entrants]) -> _Entrants:
    oracles = [part.oracle for part in parts if part.oracle is not None]
    return _Entrants(
        pool([part.baseline for part in parts]),
        pool(oracles) if len(oracles) == len(parts) else None,
        {name: pool([part.systems[name] for part in parts]) for name in parts[0].systems},
    )


def _oracle(corpus: Aligned) -> Side | None:
    """The tools' choices, put right wherever the gold answer is a candidate or NIL."""
    gold, tools = corpus.gold, corpus.systems[0]
    if not (len(tools.type.offered) or len(tools.link.offered)):
        return None

    def improved(ours: Column, theirs: Column) -> Column:
        by_span = np.full(corpus.spans, ABSENT)
        by_span[gold.span] = ours.chosen
        right = by_span[tools.span]
        reached = right == NONE
        reached[theirs.offered_to[theirs.offered == right[theirs.offered_to]]] = True
        return replace(theirs, chosen=np.where(reached, right, theirs.chosen))

    return replace(
        tools, type=improved(gold.type, tools.type), link=improved(gold.link, tools.link)
    )
