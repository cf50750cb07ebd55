"""Reports and review samples from a file, which is revised on the way if it needs to be."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from msgspec import UNSET
from msgspec.structs import replace

from typelink.batch.score_order import ScoreOrder
from typelink.errors import InputError
from typelink.evaluation.align import Aligner, Scope
from typelink.evaluation.causes import check_corpus
from typelink.evaluation.columns import read_annotations
from typelink.evaluation.labelsets import EXACT
from typelink.evaluation.names import DisplayNames
from typelink.evaluation.report.details import MIN_PAIR_SCORE
from typelink.evaluation.report.index import PageIndex
from typelink.evaluation.report.page import write_page
from typelink.evaluation.report.parts import PagePart, page_part
from typelink.evaluation.review import write_sample
from typelink.io import jsonl
from typelink.io.files import StrPath, display_name, plain_name
from typelink.io.offsets import CODE_POINTS, checker
from typelink.jobs.workers import ordered_map
from typelink.kb import kb_files, open_kb
from typelink.methods.registry import DEFAULT_METHOD
from typelink.records import Entry, batches
from typelink.results.summary import Summary

if TYPE_CHECKING:
    from typelink.reviser import RecordReviser

Options = dict[str, Any]
"""Arguments for `Reviser`, with files by name."""

SCORE_KINDS = ("link_scores", "type_scores")

_RUN_BYTES = 1 << 18
_ALSO_FOR_SCORING = ("kb", "labels", "explain", "offsets", *SCORE_KINDS)

log = logging.getLogger(__name__)


def report_file(
    path: str,
    output: str | None,
    options: Options,
    *,
    gold: str | None,
    title: str | None,
    scope: Scope,
    workers: int | None,
) -> None:
    """Write the report of a file, with a worker for each core if the file is long."""
    if output is None and sys.stdout.isatty():
        raise InputError("the report is an HTML page; name a file for it with -o report.html")
    name, offsets = display_name(path), offsets_of(options)
    truth = None if gold is None else read_annotations(gold, "gold", gold, offsets)
    revising, runs = _needs_revision(path, options)
    if truth and revising and Path(path).is_file():  # refuse the wrong gold before a long run
        check_corpus(truth, [read_annotations(path, "final", name, offsets)])
    pack = _Packer(options, revising, truth is not None)
    workers = workers or (1 if "ask" in options else None)

    def parts(results: Iterable[tuple[PagePart, Summary]]) -> Iterator[PagePart]:
        total = Summary()
        with _progress("report") as bar:
            for part, summary in results:
                total += summary
                bar.update(len(part.order))
                yield part
        if pack.reviser:
            log.info("%s: %s", pack.reviser.method, total)

    with closing(ordered_map(pack, runs, workers, threads=False)) as results:
        write_page(
            parts(results),
            output,
            PageIndex(name, pack.names),
            truth,
            Aligner(pack.kb, scope, options.get("labels")),
            title or plain_name(name).name,
            _setup(options, pack.reviser),
        )


def sample_file(path: str, output: str | None, options: Options, *, size: int, seed: int) -> int:
    """Write a random sample of a file's changes, and return its size."""
    revising, runs = _needs_revision(path, options)
    documents = chain.from_iterable(_parsed(run, options) for run in runs)
    revised = revise_all(documents, options | {"explain": False}) if revising else documents
    return write_sample(revised, output, size=size, seed=seed, kb=options.get("kb"))


def offsets_of(options: Options) -> str:
    """The unit in which the files count."""
    return str(options.get("offsets", CODE_POINTS))


def asks_for_revision(options: Options) -> bool:
    """Whether any option was given that only a revision would use."""
    unchanged = {"method": DEFAULT_METHOD, "model": None}.items()
    return any(
        each[0] not in _ALSO_FOR_SCORING and each not in unchanged for each in options.items()
    )


def is_revised(documents: Iterable[Entry]) -> bool:
    """Whether the first mention has a choice."""
    first = next((mention for entry in documents for mention in entry.mentions), None)
    return first is not None and (first.type is not UNSET or first.link is not UNSET)


def revise_all(documents: Iterable[Entry], options: Options) -> Iterator[Entry]:
    """Revise documents as they are asked for, showing progress, and then log a summary."""
    reviser, order = _reviser(options), ScoreOrder()
    with _progress(reviser.method) as bar:
        for batch in batches(documents, reviser.batch_size):
            yield from _revised(reviser, batch, order)
            bar.update(sum(len(entry.mentions) for entry in batch))
    log.info("%s: %s", reviser.method, reviser.summary)


class _Run(NamedTuple):
    """Consecutive records, not yet parsed, each with its place."""

    first: int
    lines: list[tuple[bytes, str]]


class _Packer:
    """A worker's share of the report."""

    def __init__(self, options: Options, revising: bool, has_gold: bool) -> None:
        self._options, self._has_gold = options, has_gold
        self.kb = None if options.get("kb") is None else open_kb(options["kb"])
        self.names = DisplayNames(self.kb)
        explaining = {"kb": self.kb, "explain": True, "min_pair_score": MIN_PAIR_SCORE}
        self.reviser = _reviser(options | explaining) if revising else None
        self._order = ScoreOrder()

    def __reduce__(self) -> tuple[Any, ...]:  # a spawned worker opens its own files
        return _Packer, (self._options, self.reviser is not None, self._has_gold)

    def __call__(self, run: _Run) -> tuple[PagePart, Summary]:
        documents, summary = _parsed(run, self._options), Summary()
        if self.reviser and documents:
            self.reviser.summary = summary
            documents = _revised(self.reviser, documents, self._order)
            summary = self.reviser.summary
        offsets = offsets_of(self._options)
        return page_part(documents, run.first, self.names, offsets, self._has_gold), summary


def _needs_revision(path: str, options: Options) -> tuple[bool, Iterator[_Run]]:
    """Whether to revise a file, and its records. A pipe can be read only once."""
    runs, seen = _runs(path), []

    def peek() -> Iterator[Entry]:
        for run in runs:
            seen.append(run)
            yield from _parsed(run, options)

    revising = asks_for_revision(options) or not is_revised(peek())
    if not revising:
        log.info("Using the choices in %s; --overwrite revises it again.", display_name(path))
    return revising, chain(seen, runs)


def _runs(path: str) -> Iterator[_Run]:
    first = 1
    for chunk in jsonl.read_chunks(path, _RUN_BYTES):
        yield _Run(first, lines := list(chunk.placed()))
        first += len(lines)
    if first == 1:
        raise InputError(
            "there are no records in it; check the step that wrote it", display_name(path)
        )


def _parsed(run: _Run, options: Options) -> list[Entry]:
    check = checker(offsets_of(options))
    return [jsonl.parse(line, place, check) for line, place in run.lines]


def _reviser(options: Options) -> "RecordReviser":
    from typelink.reviser import RecordReviser  # scoring saved choices need not load Numba

    only_for_scoring = {"offsets"} | ({"labels"} if options.get("labels") == EXACT else set())
    reviser = RecordReviser(
        **{name: each for name, each in options.items() if name not in only_for_scoring}
    )
    reviser.plain = False
    return reviser


def _revised(reviser: "RecordReviser", batch: list[Entry], order: ScoreOrder) -> list[Entry]:
    """The revised documents, which need no second check."""
    results = []
    for entry, record in zip(batch, reviser.revise_entries(batch, order), strict=True):
        mentions = [
            replace(mention, type=fields["type"], link=fields["link"])
            for mention, fields in zip(entry.mentions, record["mentions"], strict=True)
        ]
        results.append(entry._replace(record=record, mentions=mentions))
    return results


def _progress(name: str) -> Any:
    from tqdm import tqdm

    return tqdm(desc=name, unit=" mentions", unit_scale=True, delay=1, leave=False, disable=None)


def _setup(options: Options, reviser: "RecordReviser | None") -> dict[str, str]:
    """What made the choices, for the page's heading."""
    kb, model = ", ".join(map(_short_name, kb_files(options.get("kb")))), options.get("model")
    if reviser is None:
        unknown = {"Method, model and knowledge base": "not recorded in the revised file"}
        return unknown | ({"Names and redirects": kb} if kb else {})
    return {
        "Method": reviser.method,
        "Model": _short_name(model) if model else f"packaged, for {reviser.model.vocabulary}",
        "Knowledge base": kb or "none",
    }


def _short_name(source: StrPath) -> str:
    """A report gets sent on, so it names no folder, and no password or key in an address."""
    return urlsplit(str(source)).hostname or Path(source).name
