"""The one object that revises documents."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from typelink.arrays import NONE, cache_folder, stop_interpreting, workload
from typelink.batch.arrange import Batch, arrange
from typelink.batch.candidates import ABSENT
from typelink.batch.entities import UNKNOWN, Entities
from typelink.batch.score_order import ScoreOrder
from typelink.batch.scores import ScoreReader
from typelink.corrections import CorrectionFiles, open_corrections
from typelink.corrections.applying import correct, mark
from typelink.errors import InputError
from typelink.io.files import StrPath
from typelink.io.locks import Lock
from typelink.io.offsets import checker
from typelink.kb import open_kb
from typelink.kb.base import KnowledgeBase
from typelink.labels import PASSED, Labels
from typelink.methods.base import Decision, across_types, choose
from typelink.methods.registry import (
    DEFAULT_METHOD,
    METHODS,
    MethodInfo,
    Setup,
    check_settings,
    method_info,
)
from typelink.model.counts import Tables
from typelink.model.file import PACKAGED, Model, packaged
from typelink.model.settings import SCALES, scale_for
from typelink.records import Entry, Record, batches, check, check_all, scored
from typelink.results import output, sections
from typelink.results.explain.explainer import Explainer, Wanted
from typelink.results.explain.outcome import Outcome
from typelink.results.label_matches import label_matches
from typelink.results.spelling import Speller
from typelink.results.summary import Summary

if TYPE_CHECKING:
    from typelink.ask import Asker, Judge


class RecordReviser:
    """Chooses a coherent type and link for each mention. Build it once, and reuse it.

    Args:
        kb: a knowledge base, its file, or a SPARQL endpoint; or a list of them, with the first
            preferred. Without one, only the classes in the records are known.
        model: a model or its file; by default the packaged one for the knowledge base.
        method: `contextual`, `jpark`, `psl4ea`, or `tools` for each tool's own best.
        corrections: a CSV file of names, with the links and types that they must have.
        ask: a judge for the doubtful entities: the address of a language model's OpenAI-style API,
            an object with `answer(questions)`, or `python:MODULE:NAME`.
        ask_share: the most questions, as a share of the mentions; by default 0.2.
        ask_model: the name under which the server knows the language model.
        ask_cache: the file that keeps the answers; by default one in typelink's data folder.
        explain: add `pairs` and `explanation` to each mention.
        min_pair_score: leave out of `pairs` those that score less, except the chosen one.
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
        kb: KnowledgeBase | StrPath | Sequence[KnowledgeBase | StrPath] | None = None,
        model: Model | StrPath | None = None,
        method: str = DEFAULT_METHOD,
        *,
        corrections: CorrectionFiles | None = None,
        ask: "Judge | str | None" = None,
        ask_share: float | None = None,
        ask_model: str | None = None,
        ask_cache: StrPath | None = None,
        explain: bool = False,
        min_pair_score: float = 0.0,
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
        self.method, self._info = method, method_info(method)
        settings = check_settings(method, settings)
        flag_below = 0.5 if flag_only and flag_below is None else flag_below
        _check_shares(flag_below=flag_below, min_pair_score=min_pair_score, ask_share=ask_share)
        self.check = checker(offsets)
        self.kb = None if kb is None else open_kb(kb)
        self.corrections = None if corrections is None else open_corrections(corrections)
        self.asker = _asker(method, ask, ask_share, ask_model, ask_cache)
        self.batch_size = 1_000 if self.asker is None else 10_000
        """Mentions that are best revised together. They compete for a judge's budget."""
        self.plain = True
        """Whether reasons are dicts and lists of their own. A caller that only encodes them can
        spare that copy."""
        self.summary = Summary()
        self._explain, self._overwrite, self._flag_only = explain, overwrite, flag_only
        self._lock = Lock()

        read_kb = self.kb if self._info.revises else None
        self.model, tables, typed = _load_model(model, read_kb, self._info)
        self.types = tables.types
        """The model's type labels."""
        self._labels = Labels(
            tables.types, labels, pass_through, kb=read_kb, tables=tables, typed=typed,
            exact=not self._info.reads_built_in_labels,
        )  # fmt: skip
        self._entities = Entities(self.kb, tables)
        link_scale = scale_for(link_scores, self.model.link_scale, "link_scores")
        self._scores_declared = bool(link_scale and link_scale.kind)
        self._readers = (
            ScoreReader("type", scale_for(type_scores, self.model.type_scale, "type_scores")),
            ScoreReader("link", link_scale),
        )
        with workload(lambda: 0):
            self.decider = self._info.load(Setup(self.model, tables, self.kb, settings))
            """The method itself, which decides the batches that `arrange` makes."""
        wanted = Wanted(explain, min_pair_score, flag_below)
        self._explainer = Explainer(tables, self._labels.classes.name, wanted)

    def passes(self, label: str) -> bool:
        """Whether mentions with this label are left as they are, as dates and numbers are."""
        with self._lock:
            return self._labels[label] == PASSED

    def revise(self, record: Record) -> Record:
        """A revised copy of one document."""
        return self.revise_entries([self.check(record, "the document")])[0]

    def stream(self, records: Iterable[Record]) -> Iterator[Record]:
        """Revised copies of many documents, in order, a batch at a time."""
        order = ScoreOrder()
        for entries in batches(check_all(records, self.check), self.batch_size):
            yield from self.revise_entries(entries, order)

    def compile(self) -> None:
        """Compile now, or load compiled code, so that no later document waits for it."""
        stop_interpreting()
        samples = [check(each, "a sample") for each in _samples(self._entities.tables)]
        with self._lock:
            for entry in samples:
                self._revise([entry], asker=None)

    def arrange(self, entries: Sequence[Entry]) -> Batch:
        """Checked records as the arrays that the method reads."""
        return arrange(entries, self._labels, self._entities, self._readers)

    def revise_entries(
        self, entries: Sequence[Entry], order: ScoreOrder | None = None
    ) -> list[Record]:
        """Revise checked records as one batch. After an error, the summary is as it was.

        The batches of one input share an `order`.
        """
        self.check_order(entries, order or ScoreOrder())
        revise = partial(self._revise, asker=self.asker)
        with self._lock, workload(lambda: _size(entries)):
            records, summary = sections.revise_all(entries, revise, self._explain)
            self.summary += summary
            return records

    def check_order(self, entries: Sequence[Entry], order: ScoreOrder) -> None:
        """Refuse link scores that look like distances, unless their kind is known."""
        if not self._scores_declared:
            order.check(entries)

    def _decide(self, batch: Batch, asker: "Asker | None") -> tuple[Batch, Decision, Summary]:
        """The batch with any borrowed links, the decision, and what asking has cost."""
        decision, cost = self.decider.decide(batch), Summary()
        if asker:
            batch.opinions, cost = asker.opinions(decision.batch or batch, decision, self.kb)
            if batch.opinions:
                decision = self.decider.decide(batch)
        return decision.batch or batch, decision, cost

    def _revise(
        self, entries: Sequence[Entry], asker: "Asker | None"
    ) -> tuple[list[Record], Summary]:
        batch, applied = correct(self.arrange(entries), self.corrections, self.arrange)
        batch, decision, cost = self._decide(batch, asker)
        decision, withheld = across_types(batch, decision), None
        if self._flag_only:
            decision, withheld = choose(batch, decision.scores, threshold=np.inf), decision
        spell = Speller(batch, self._labels)
        new_labels = spell.new_labels(decision) if self._info.revises and not withheld else {}
        mentions = output.revised_mentions(batch, decision, new_labels, self._overwrite)
        fields = self._explainer.fields(Outcome(batch, decision, spell, new_labels), withheld)
        _add_fields(batch, mentions, msgspec.to_builtins(fields) if self.plain else fields)
        summary = _summarise(batch, decision, len(new_labels), fields.get("flags", []))
        summary += cost
        if applied:
            mark(mentions, applied)
            summary.types_changed = sum("type" in each["changed"] for each in mentions)
            summary.links_changed = sum("link" in each["changed"] for each in mentions)
        if self._info.revises:
            summary.labels = label_matches(batch)
        return output.revised_records(batch, decision, mentions, self._overwrite), summary


def compile_methods() -> Path:
    """Compile every method, and return the folder that keeps the result."""
    if (folder := cache_folder()) is None:
        raise InputError("no cache folder can be written; name one with NUMBA_CACHE_DIR")
    stop_interpreting()
    for method in METHODS:
        RecordReviser(method=method, explain=True).compile()
    for kind in SCALES:
        RecordReviser(method="tools", link_scores=kind).compile()
    return folder


def _asker(method: str, judge: "Judge | str | None", *settings: Any) -> "Asker | None":
    if judge is None:
        if any(each is not None for each in settings):
            raise InputError("--ask-share, --ask-model and --ask-cache need a judge; add --ask")
        return None
    if method != DEFAULT_METHOD:
        raise InputError(
            f"{method} cannot weigh a judge's answers; use --ask with {DEFAULT_METHOD}"
        )
    from typelink.ask import Asker

    return Asker(judge, *settings)


def _check_shares(**options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"{name} is {value}; give a number from 0 to 1")


def _load_model(
    given: Model | StrPath | None, kb: KnowledgeBase | None, method: MethodInfo
) -> tuple[Model, Tables, bool]:
    """The model, the method's tables, and whether its types say anything of the classes.

    With classes that no packaged model knows, the labels' matches are all the class evidence.
    """
    vocabulary = kb.vocabulary if kb else "dbpedia"
    typed = vocabulary in PACKAGED or method.needs_model
    if given is None:
        model = packaged(vocabulary if typed else "dbpedia")
    else:
        model = given if isinstance(given, Model) else Model.load(given)
        typed = typed or not model.links_only
    tables = Tables(method.counts(model))
    if typed and kb and not any(kb.has_classes(tables.classes)):
        raise InputError(
            f"the knowledge base has none of the model's classes ({model.vocabulary}: "
            f"{', '.join(tables.classes[:3])}, …); use the knowledge base that the model was "
            "fitted with, or make a model for this one with `typelink fit`"
        )
    return model, tables, typed


def _samples(tables: Tables) -> list[Record]:
    """Documents that between them reach every compiled function that a model can need."""
    label = tables.types[0]
    full = {"start": 0, "end": 3, "text": "A B", "types": label, "links": {"A": 0.4, "B": 0.4}}
    short = {"start": 4, "end": 5, "text": "B", "types": label}
    documents: list[Record] = [
        {"mentions": [full]},
        {"mentions": [full, short], "coreference": [{"mentions": [0, 1]}]},
        {"text": "A B B", "mentions": [full, short]},
    ]
    known = dict(tables.labels)
    if "role" in known:
        documents.append({"mentions": [full | {"roles": {known["role"]: 0.5}}]})
    if "subject" in known:
        relation = {"subject": 0, "object": 1, "labels": {known["subject"]: 0.5}}
        documents.append({"mentions": [full, short], "relations": [relation]})
    return documents


def _add_fields(batch: Batch, mentions: list[Record], fields: dict[str, list[Any]]) -> None:
    for field, values in fields.items():
        for at, (mention, value) in enumerate(zip(mentions, values, strict=True)):
            if mention.setdefault(field, value) is not value:
                raise batch.fault(at, output.taken(field))


def _size(entries: Sequence[Entry]) -> int:
    text = sum(len(entry.document.text or "") for entry in entries)
    return text // 50 + sum(1 + len(scored(m.links)) for entry in entries for m in entry.mentions)


def _summarise(
    batch: Batch, decision: Decision, relabelled: int, flags: list[list[str]]
) -> Summary:
    c = batch.candidates
    sets, known = c.link_set[c.link_own], batch.evidence.has_classes(c)[c.link_own]
    counted = batch.entities.nearest[sets] if batch.evidence.labels.typed else sets
    return Summary(
        documents=len(batch.entries),
        mentions=len(batch.mentions),
        types_changed=relabelled,
        links_changed=int(np.count_nonzero(decision.link != c.best_link)),
        passed_through=int(np.count_nonzero(c.passed)),
        corrected=len(batch.corrected),
        flagged=sum(map(bool, flags)),
        candidates=len(sets),
        without_candidates=int(
            np.count_nonzero((c.best_link == NONE) & (c.nil_p == ABSENT) & ~c.passed)
        ),
        known_candidates=int(np.count_nonzero(known)),
        informative_candidates=int(np.count_nonzero(counted | (known & (sets == UNKNOWN)))),
        unknown_labels=len(batch.factor_sources) - len(batch.factors.labeling_start) + 1,
    )
