"""Several systems against the tools' own choices, on one corpus or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import Struct

from typelink.errors import InputError
from typelink.evaluation.align import AlignedCorpus, AlignedRows, Aligner, Scope
from typelink.evaluation.calibration import Calibration, calibration
from typelink.evaluation.causes import check_corpus
from typelink.evaluation.ceiling import best_of, perfect_choices
from typelink.evaluation.choices import Records
from typelink.evaluation.columns import read_annotations
from typelink.evaluation.measures import (
    MEASURES,
    Average,
    Hits,
    for_average,
    match,
    pool,
    statistics,
)
from typelink.evaluation.scoring import Rates, averaged
from typelink.evaluation.significance import significance
from typelink.io.files import StrPath
from typelink.io.offsets import CODE_POINTS
from typelink.kb import Sources

POOLED = "pooled"
TRIALS = 2500
MAX_TRIALS = 100_000


class Corpus(NamedTuple):
    """Gold data, the tools' candidates for it, and each system's revised records by name."""

    gold: Records
    baseline: Records
    systems: Mapping[str, Records]
    name: str = "corpus"


class Gain(Struct, frozen=True):
    """One system against the baseline, under one measure."""

    score: Rates
    gain: Rates
    p: Rates
    low: Rates
    high: Rates
    share: float | None
    """The gain in F1 as a share of the achievable gain."""
    fixed: int
    broken: int


class MeasureComparison(Struct, frozen=True):
    """The baseline and every system, under one measure."""

    baseline: Rates
    achievable: float | None
    """The gain in F1 of a perfect reviser; None where the baseline has no candidates."""
    systems: dict[str, Gain]


class CorpusComparison(Struct, frozen=True):
    """The results on one corpus."""

    measures: dict[str, MeasureComparison]
    calibration: dict[str, Calibration]
    """For each system that gives confidences."""


class Comparison(Struct, frozen=True):
    """The results by corpus name. With several corpora, the last is "pooled"."""

    corpora: dict[str, CorpusComparison]
    signature: str

    def to_dict(self) -> dict[str, Any]:
        """What `typelink compare --json` prints."""
        return dict(msgspec.to_builtins(self))


class _Compared(NamedTuple):
    baseline: Hits
    ceiling: Hits | None
    systems: dict[str, Hits]


@dataclass
class Comparer:
    """The settings of a comparison, to apply to aligned corpora."""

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

    def compare(self, corpora: Sequence[tuple[AlignedCorpus, list[str]]]) -> CorpusComparison:
        """Compare the corpora as one. Each has the baseline first, then the systems named."""
        names = [name for name in corpora[0][1] if all(name in own for _, own in corpora)]
        chosen = [
            (corpus, {name: corpus.systems[1 + own.index(name)] for name in names})
            for corpus, own in corpora
        ]
        perfect = [perfect_choices(corpus) for corpus, _ in corpora]
        measures = {}
        for name in MEASURES:
            compared = [
                self._match(*each, best, name) for each, best in zip(chosen, perfect, strict=True)
            ]
            if compared := [each for each in compared if len(each.baseline.found)]:
                measures[name] = _pooled(compared)
        errors = {}
        for name in names:
            if whole := calibration((corpus, sides[name]) for corpus, sides in chosen):
                errors[name] = whole
        return CorpusComparison(self._compare_measures(measures), errors)

    def _match(
        self,
        corpus: AlignedCorpus,
        systems: dict[str, AlignedRows],
        perfect: AlignedRows | None,
        measure_name: str,
    ) -> _Compared:
        measure = for_average(MEASURES[measure_name], self.average)
        baseline = match(corpus, corpus.systems[0], measure)
        matches = {name: match(corpus, rows, measure) for name, rows in systems.items()}
        if perfect is None:
            return _Compared(baseline, None, matches)
        others = [baseline, *matches.values()]
        ceiling = best_of(match(corpus, perfect, measure), others, self.average == "type")
        return _Compared(baseline, ceiling, matches)

    def _compare_measures(self, measures: dict[str, _Compared]) -> dict[str, MeasureComparison]:
        # Pooled measures may cover different corpora; those of one size share their draws.
        results = {}
        for size in {each.baseline.documents for each in measures.values()}:
            alike = {name: e for name, e in measures.items() if e.baseline.documents == size}
            pairs = []
            for each in alike.values():
                old, *new = (
                    statistics(matches, self.average, by_document=True)
                    for matches in (each.baseline, *each.systems.values())
                )
                pairs += [(old, system) for system in new]
            tests = iter(significance(pairs, self.average, self.trials, self.seed) if pairs else ())
            for name, (baseline, ceiling, systems) in alike.items():
                before = averaged(baseline, self.average)
                room = None if ceiling is None else averaged(ceiling, self.average).f1 - before.f1
                gains = {}
                for (system, matches), test in zip(systems.items(), tests, strict=False):
                    p, low, high = (Rates(*each.tolist()) for each in test)
                    own = averaged(matches, self.average)
                    gains[system] = Gain(
                        own,
                        _less(own, before),
                        p,
                        low,
                        high,
                        share=(own.f1 - before.f1) / room if room else None,
                        fixed=int((matches.found & ~baseline.found).sum()),
                        broken=int((baseline.found & ~matches.found).sum()),
                    )
                results[name] = MeasureComparison(before, room, gains)
        return {name: results[name] for name in measures}


def compare(
    *corpora: Corpus,
    kb: "Sources | None" = None,
    scope: Scope = "all",
    labels: StrPath | None = None,
    average: Average = "micro",
    trials: int = TRIALS,
    seed: int = 0,
    offsets: str = CODE_POINTS,
) -> Comparison:
    """Compare each corpus's systems with the best of its baseline's candidates.

    `average` is "micro", or a macro average by "document" or "type". `trials` and `seed`
    serve both the randomisation test and the bootstrap. The rest is as for `evaluate`.
    """
    names = [corpus.name for corpus in corpora] + [POOLED] * (len(corpora) > 1)
    if not names or len(set(names)) < len(names):
        raise InputError(f"give one corpus or more, each with a name of its own; found {names}")
    comparer, aligner = Comparer(average, trials, seed), Aligner(kb, scope, labels)
    bases = []
    for gold, baseline, _, _ in corpora:  # before the systems, which may take long to revise
        truth = read_annotations(gold, "gold", "the gold data", offsets)
        tools = read_annotations(baseline, "tools", "the baseline", offsets)
        check_corpus(truth, [tools])
        bases.append((truth, tools))
    aligned = []
    for (truth, tools), (_, _, systems, _) in zip(bases, corpora, strict=True):
        revised = [read_annotations(own, "final", name, offsets) for name, own in systems.items()]
        aligned.append((aligner.align(truth, [tools, *revised]), list(systems)))
    groups = [[each] for each in aligned] + [aligned]
    used = "+".join(dict.fromkeys(corpus.labels for corpus, _ in aligned))
    return Comparison(
        {name: comparer.compare(group) for name, group in zip(names, groups, strict=False)},
        aligner.signature(used, average=average, trials=trials, seed=seed),
    )


def _less(new: Rates, old: Rates) -> Rates:
    return Rates(new.precision - old.precision, new.recall - old.recall, new.f1 - old.f1)


def _pooled(parts: list[_Compared]) -> _Compared:
    ceilings = [part.ceiling for part in parts if part.ceiling is not None]
    return _Compared(
        pool([part.baseline for part in parts]),
        pool(ceilings) if len(ceilings) == len(parts) else None,
        {name: pool([part.systems[name] for part in parts]) for name in parts[0].systems},
    )
