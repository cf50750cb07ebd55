"""The one object that revises documents."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from typelink.arrays import cache_folder, stop_interpreting, workload
from typelink.batch.arrange import Batch, arrange
from typelink.batch.entities import Entities
from typelink.batch.scores import ScoreReader
from typelink.errors import InputError
from typelink.io.files import StrPath
from typelink.io.locks import Lock
from typelink.io.offsets import checker
from typelink.kb import open_kb
from typelink.kb.base import KnowledgeBase
from typelink.labels import PASSED, Labels
from typelink.methods.base import Decision, Method, Tools, choose
from typelink.model.counts import Tables
from typelink.model.file import PACKAGED, Model, packaged
from typelink.model.settings import (
    DEFAULT_METHOD,
    METHODS,
    ContextualSettings,
    NoSettings,
    override,
    scale_for,
)
from typelink.records import Entry, Record, batches, check, check_all, scored
from typelink.results import output
from typelink.results.explain import Explainer
from typelink.results.label_matches import label_matches
from typelink.results.spelling import Speller
from typelink.results.summary import Summary


class Reviser:
    """Chooses a coherent type and link for each mention. Build it once, and reuse it.

    Args:
        kb: a knowledge base, its file, or a SPARQL endpoint. Without one, only the classes in
            the records are known.
        model: a model or its file; by default the packaged one for the knowledge base.
        method: `contextual`, `jpark`, `psl4ea`, or `tools` for each tool's own best.
        explain: add `pairs` and `explanation` to each mention.
        overwrite: replace the results of an earlier run rather than refuse them.
        labels: a label map (`conll`, `ontonotes`, `corenlp` or a file). By default built-in
            labels are recognised, and any others are matched to classes by their names.
        pass_through: further labels whose mentions are left as they are.
        flag_below: add `flags`: `doubtful` under this confidence, `incoherent` where the
            entity's classes clash with the type.
        flag_only: keep the tools' choices, and only score and flag them.
        offsets: what `start` and `end` count, in and out: `code-points`, or `utf-16` as in Java
            and JavaScript.
        link_scores, type_scores: what a tool's scores are: `probability`, `count`, `logit`,
            `similarity`, `distance` or `rank`. By default, what the model was fitted to.
        **settings: the method's own, such as `alpha` or `document_links`.
    """

    def __init__(
        self,
        kb: KnowledgeBase | StrPath | None = None,
        model: Model | StrPath | None = None,
        method: str = DEFAULT_METHOD,
        *,
        explain: bool = False,
        overwrite: bool = False,
        labels: StrPath | None = None,
        pass_through: Iterable[str] = (),
        flag_below: float | None = None,
        flag_only: bool = False,
        offsets: str = "code-points",
        link_scores: str | None = None,
        type_scores: str | None = None,
        **settings: Any,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"there is no method {method!r}; use one of {', '.join(METHODS)}")
        if flag_below is not None and not 0 <= flag_below <= 1:
            raise InputError(f"flag_below is {flag_below}; give a confidence from 0 to 1")
        self.check = checker(offsets)
        self.kb = None if kb is None else open_kb(kb)
        revising = method != "tools"  # the baseline reads no classes, so any model will do
        vocabulary = self.kb.vocabulary if self.kb and revising else "dbpedia"
        # With classes that no packaged model knows, the labels' matches are all the class evidence.
        typed = model is not None or vocabulary in PACKAGED or method == "psl4ea"
        if model is None:
            model = packaged(vocabulary if typed else "dbpedia")
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.method = method
        self.summary = Summary()
        self._explain, self._overwrite, self._flag_only = explain, overwrite, flag_only
        self._flag_below = 0.5 if flag_only and flag_below is None else flag_below

        tables = Tables((self.model.contextual if method == "contextual" else self.model).counts)
        if revising and typed and self.kb and not any(self.kb.has_classes(tables.classes)):
            raise InputError(
                f"the knowledge base has none of the model's classes ({self.model.vocabulary}: "
                f"{', '.join(tables.classes[:3])}, …); use the knowledge base that the model was "
                "fitted with, or make a model for this one with `typelink fit`"
            )
        self.types = tables.types
        """The model's type labels."""
        self._labels = Labels(
            tables.types, labels, pass_through, kb=self.kb if revising else None, tables=tables,
            typed=typed, exact=method != "contextual",
        )  # fmt: skip
        self._entities = Entities(self.kb, tables)
        self._readers = (
            ScoreReader("type", scale_for(type_scores, self.model.type_scale, "type_scores")),
            ScoreReader("link", scale_for(link_scores, self.model.link_scale, "link_scores")),
        )
        with workload(lambda: 0):
            self._method = _load_method(method, self.model, tables, self.kb, settings)
        self._explainer = Explainer(tables, self._labels.classes.name)
        self._lock = Lock()

    def passes(self, label: str) -> bool:
        """Whether mentions with this label are left as they are, as dates and numbers are."""
        with self._lock:
            return self._labels[label] == PASSED

    def revise(self, record: Record) -> Record:
        """A revised copy of one document."""
        return self.revise_entries([self.check(record, "the document")])[0]

    def stream(self, records: Iterable[Record]) -> Iterator[Record]:
        """Revised copies of many documents, in order, a batch at a time."""
        for entries in batches(check_all(records, self.check)):
            yield from self.revise_entries(entries)

    def compile(self) -> None:
        """Compile now, or load compiled code, so that no later document waits for it."""
        stop_interpreting()
        mention = {"start": 0, "end": 1, "text": "A", "types": self.types[0], "links": "A"}
        layered = {"mentions": [mention] * 2, "coreference": [{"mentions": [0, 1]}]}
        summary = self.summary
        self.revise_entries([check(layered, "a sample")])
        self.summary = summary

    def arrange(self, entries: Sequence[Entry]) -> Batch:
        """Checked records as the arrays that the method reads."""
        return arrange(entries, self._labels, self._entities, self._readers)

    def revise_entries(self, entries: Sequence[Entry]) -> list[Record]:
        """Revise checked records as one batch. After an error, the summary is as it was."""
        with self._lock, workload(lambda: _size(entries)):
            batch = self.arrange(entries)
            decision = self._method.decide(batch)
            if self._flag_only:
                decision = choose(batch, decision.scores, threshold=np.inf)
            spell = Speller(batch, self._labels)
            revising = self.method != "tools" and not self._flag_only
            new_labels = spell.new_labels(decision) if revising else {}
            mentions = output.revised_mentions(batch, decision, new_labels, self._overwrite)
            flagged = 0
            if self._explain or self._flag_below is not None:
                for at, mention in enumerate(mentions):
                    fields = self._flags(batch, decision, at)
                    if self._explain:
                        labels = spell.every(at), mention["type"]
                        fields |= self._explainer.explain(batch, decision, at, *labels)
                    flagged += bool(fields.get("flags"))
                    if taken := fields.keys() & mention.keys():
                        raise batch.fault(at, output.taken(min(taken)))
                    mention |= fields
            records = output.revised_records(batch, decision, mentions, self._overwrite)
            summary = _summarise(batch, decision, len(new_labels), flagged)
            if self.method != "tools":
                summary.labels = label_matches(batch)
            self.summary += summary
            return records

    def _flags(self, batch: Batch, decision: Decision, at: int) -> Record:
        if self._flag_below is None:
            return {}
        flags = {
            "doubtful": decision.confidence[at] < self._flag_below,
            "incoherent": self._explainer.incoherent(batch, decision.type[at], decision.link[at]),
        }
        return {"flags": [flag for flag, raised in flags.items() if raised]}


def compile_methods() -> Path:
    """Compile every method, and return the folder that keeps the result."""
    if (folder := cache_folder()) is None:
        raise InputError("no cache folder can be written; name one with NUMBA_CACHE_DIR")
    stop_interpreting()
    for method in METHODS:
        Reviser(method=method, explain=True).compile()
    return folder


def _load_method(
    name: str, model: Model, tables: Tables, kb: KnowledgeBase | None, changes: dict[str, Any]
) -> Method:
    if name == "psl4ea":
        from typelink.methods.psl4ea import Psl4ea

        return Psl4ea(tables, override(model.psl4ea, changes, name), kb)
    if name == "jpark":
        from typelink.methods.jpark import Jpark

        return Jpark(tables, override(model.jpark, changes, name))
    if name == "contextual":
        from typelink.methods.contextual.method import Contextual

        return Contextual(tables, model.contextual, override(ContextualSettings(), changes, name))
    override(NoSettings(), changes, name)
    return Tools()


def _size(entries: Sequence[Entry]) -> int:
    return sum(1 + len(scored(m.links)) for entry in entries for m in entry.mentions)


def _summarise(batch: Batch, decision: Decision, relabelled: int, flagged: int) -> Summary:
    c = batch.candidates
    sets = c.link_set[c.link_own]
    return Summary(
        documents=len(batch.entries),
        mentions=len(batch.mentions),
        types_changed=relabelled,
        links_changed=int(np.count_nonzero(decision.link != c.best_link)),
        passed_through=int(np.count_nonzero(c.passed)),
        flagged=flagged,
        candidates=len(sets),
        known_candidates=int(np.count_nonzero(batch.evidence.has_classes(c)[c.link_own])),
        informative_candidates=int(
            np.count_nonzero(batch.entities.nearest[sets] if batch.evidence.labels.typed else sets)
        ),
        unknown_labels=len(batch.factor_sources) - len(batch.factors.labeling_start) + 1,
    )
