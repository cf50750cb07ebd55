"""Scoring models on held-out documents, and choosing the papers' hyperparameters there."""

import logging
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from typelink.errors import InputError
from typelink.evaluation import evaluate
from typelink.fitting.corpus import Corpus, Example
from typelink.fitting.counts import Observations, count, select_classes
from typelink.kb.base import KnowledgeBase
from typelink.labels import Labels
from typelink.model.file import Model
from typelink.records import Record, check
from typelink.reviser import RecordReviser

T = TypeVar("T")

HELD_OUT = 0.2
MOST_HELD_OUT_MENTIONS = 10_000

GRIDS: dict[str, list[list[dict[str, float]]]] = {
    "psl4ea": [
        [{"prior": value} for value in (0.03, 0.2)],
        [dict.fromkeys(("w1", "w2", "w3"), value) for value in (1.0, 3.0, 30.0)],
        [{"threshold": value} for value in (0.0, 0.05, 0.1, 0.3, 0.4)],
    ],
    "jpark": [[{"alpha": value} for value in (0.002, 0.01, 0.05, 0.1, 0.3)]],
}
NIL_SCORES = (0.01, 0.03, 0.2, 0.4)


def split(corpus: Corpus) -> tuple[Corpus, list[Example]]:
    """Hold out a fifth of the documents that have answers; none if there are fewer than two."""
    sizes = {str(e.entry.document.id): len(e.answers) for e in corpus.examples if any(e.answers)}
    names = random.Random(0).sample(sorted(sizes), len(sizes))
    held: set[str] = set()
    mentions = 0
    for name in names[: max(round(HELD_OUT * len(names)), 1)] if len(names) > 1 else ():
        if mentions < MOST_HELD_OUT_MENTIONS:
            held.add(name)
            mentions += sizes[name]
    rest = corpus._replace(
        gold=[entry for entry in corpus.gold if str(entry.document.id) not in held],
        examples=[e for e in corpus.examples if str(e.entry.document.id) not in held],
    )
    return rest, [e for e in corpus.examples if str(e.entry.document.id) in held]


class Trial:
    """Held-out documents, on which a model's gain over the tools is measured."""

    def __init__(
        self, examples: Sequence[Example], kb: KnowledgeBase, model: Model, types: list[str]
    ) -> None:
        self._kb, self._labels = kb, Labels(types)
        self._records = [{**e.entry.record, "id": n} for n, e in enumerate(examples)]
        # Hyperparameters are tuned as in the papers: on types and links alone.
        self._plain = [
            {**r, "coreference": None, "relations": None, "frames": None,
             "mentions": [{**m, "roles": None} for m in r["mentions"] or ()]}
            for r in self._records
        ]  # fmt: skip
        answers = [
            [
                {"start": a.start, "end": a.end, "type": a.type, "link": a.link}
                for a in e.answers
                if a
            ]
            for e in examples
        ]
        self._gold = [
            check({"id": n, "mentions": [self._coarse(m) for m in each]}, "held-out gold")
            for n, each in enumerate(answers)
        ]
        self.mentions = sum(map(len, answers))
        self.worthwhile = max(0.001, 5 / max(self.mentions, 1))
        """A default gives way only for this much more F1, which is five mentions or more."""
        self.measure, self.baseline = "", 0.0
        self.baseline = self.gain(model, "tools")

    def gain(self, model: Model, method: str, **settings: Any) -> float:
        reviser = RecordReviser(self._kb, model, method, overwrite=True, **settings)
        revised = list(reviser.stream(self._records if method == "contextual" else self._plain))
        for record in revised:
            record["mentions"] = [self._coarse(mention) for mention in record["mentions"]]
        with _quiet(logging.getLogger("typelink.evaluation")):  # its advice is for users' files
            scores = evaluate(self._gold, revised, kb=self._kb, scope="mentions")
        self.measure = "type+link" if "type+link" in scores else "link"
        return (scores[self.measure].f1 if self.measure in scores else 0.0) - self.baseline

    def best(self, candidates: Sequence[T], gains: list[float]) -> T:
        """The first candidate, unless another is clearly better."""
        return candidates[gains.index(max(gains)) if max(gains) > gains[0] + self.worthwhile else 0]

    def _coarse(self, mention: Record) -> Record:
        """A mention's answer, with its label spelled as the model spells it."""
        kept = {
            key: mention[key]
            for key in ("start", "end", "type", "link")
            if mention[key] is not UNSET
        }
        if kept.get("type") and (number := self._labels[kept["type"]]) >= 0:
            kept["type"] = self._labels.types[number]
        return kept


@contextmanager
def _quiet(log: logging.Logger) -> Iterator[None]:
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def tune(
    model: Model,
    observations: Observations,
    types: list[str],
    kb: KnowledgeBase,
    trial: Trial,
    with_minimum: bool,
) -> Model:
    """Choose n, if asked, for both methods together; and then each one's other settings."""
    candidates, usual = [model], model.counts.min_class_count
    for minimum in (max(usual // 4, 1), max(usual // 2, 1), 2 * usual) if with_minimum else ():
        with suppress(InputError):  # no class is that common
            kept = select_classes(observations, kb, minimum)
            candidates.append(replace(model, counts=count(observations, types, kb, *kept)))
    model = trial.best(candidates, [sum(trial.gain(each, m) for m in GRIDS) for each in candidates])
    for method, grids in GRIDS.items():
        for grid in grids:
            own = getattr(model, method)
            candidates = [model, *(replace(model, **{method: replace(own, **g)}) for g in grid)]
            model = trial.best(candidates, [trial.gain(each, method) for each in candidates])
    candidates = [
        model,
        *(replace(model, jpark=replace(model.jpark, nil_score=s)) for s in NIL_SCORES),
    ]
    return trial.best(candidates, [trial.gain(each, "jpark", nil=True) for each in candidates])
