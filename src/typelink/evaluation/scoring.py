"""One system's scores against gold data."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from typelink.evaluation.align import AlignedCorpus, Aligner, Scope
from typelink.evaluation.calibration import Calibration, calibration
from typelink.evaluation.choices import Records
from typelink.evaluation.columns import FIRST_NAME, read_annotations
from typelink.evaluation.identity import identity
from typelink.evaluation.measures import (
    MEASURES,
    Average,
    Hits,
    for_average,
    match,
    rates,
    score,
    statistics,
)
from typelink.io.files import StrPath
from typelink.io.offsets import CODE_POINTS
from typelink.kb import Sources


class Rates(Struct, frozen=True):
    precision: float
    recall: float
    f1: float


class MeasureResult(Rates, frozen=True):
    """One measure: its micro average, the counts behind that, and its macro averages."""

    tp: int
    fp: int
    fn: int
    macro_document: Rates
    macro_type: Rates | None
    """None where the gold has no types."""
    types: dict[str, Rates]
    """The score within each of the gold's types."""


class Evaluation(Mapping[str, MeasureResult]):
    """The result of each measure that the gold data allows: `evaluation["type+link"].f1`."""

    def __init__(
        self,
        results: dict[str, MeasureResult],
        identity: dict[str, Rates],
        calibration: Calibration | None,
        signature: str,
    ) -> None:
        self._results = results
        self.identity = identity
        """`b_cubed`, `mention_ceaf` and `entity_ceaf`; empty unless the gold has `entity_id`."""
        self.calibration = calibration
        self.signature = signature

    def __getitem__(self, measure: str) -> MeasureResult:
        return self._results[measure]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {result.f1:.3f}" for name, result in self.items())
        return f"<Evaluation F1: {scores}; {self.signature}>"

    def to_dict(self) -> dict[str, Any]:
        """What `typelink evaluate --json` prints."""
        extras = {"calibration": self.calibration} if self.calibration else {}
        return dict(
            msgspec.to_builtins({**self, **self.identity, **extras, "signature": self.signature})
        )


def evaluate(
    gold: Records,
    predicted: Records,
    *,
    kb: "Sources | None" = None,
    scope: Scope = "all",
    labels: StrPath | None = None,
    offsets: str = CODE_POINTS,
) -> Evaluation:
    """Score predictions against gold data. Each is a path or an iterable of records.

    A mention with candidates but no `type` or `link` is scored on the tools' own best.
    `kb` adds redirects and same-as links to the normalisation of identifiers. With `scope`
    "documents" or "mentions", only predictions in the gold's documents or on its spans count.
    `labels` names a label map that both sides' types go through; see docs/evaluation.md.
    `offsets` is "utf-16" if both sides count UTF-16 units.
    """
    aligner = Aligner(kb, scope, labels)
    corpus = aligner.align(
        read_annotations(gold, "gold", "the gold data", offsets),
        [read_annotations(predicted, "final", "the predicted data", offsets)],
    )
    return Evaluation(
        _results(corpus, aligner.types.names()),
        {
            name: Rates(precision, recall, 2 * precision * recall / (precision + recall or 1))
            for name, (precision, recall) in identity(corpus, corpus.systems[0]).items()
        },
        calibration([(corpus, corpus.systems[0])]),
        aligner.signature(corpus.labels),
    )


def _results(corpus: AlignedCorpus, labels: list[str]) -> dict[str, MeasureResult]:
    matches = {each: match(corpus, corpus.systems[0], each) for each in MEASURES.values()}
    return {
        name: _result(matches[measure], matches[for_average(measure, "type")], labels)
        for name, measure in MEASURES.items()
        if len(matches[measure].found)
    }


def _result(matches: Hits, typed: Hits, labels: list[str]) -> MeasureResult:
    counts = statistics(matches, "micro")[0, 0]
    correct, predicted, gold = map(int, counts)
    groups = np.unique(typed.annotated.type).tolist()
    within = rates(statistics(typed, "type")[0]).tolist() if groups else []
    precision, recall, f1 = rates(counts).tolist()
    return MeasureResult(
        precision,
        recall,
        f1,
        tp=correct,
        fp=predicted - correct,
        fn=gold - correct,
        macro_document=averaged(matches, "document"),
        macro_type=averaged(typed, "type") if groups else None,
        types={
            labels[code - FIRST_NAME]: Rates(*row) for code, row in zip(groups, within, strict=True)
        },
    )


def averaged(matches: Hits, average: Average) -> Rates:
    """Precision, recall and F1 under one average."""
    return Rates(*score(statistics(matches, average)[0], average).tolist())
