"""Assembling the page: a small index of every mention, blocks of details, and the script."""

import base64
import hashlib
import tempfile
from array import array
from importlib import resources
from shutil import copyfileobj
from string import Template
from typing import IO, Any

import msgspec
import numpy as np

from typelink import __version__
from typelink.evaluation.align import Aligned, Aligner, Scope
from typelink.evaluation.columns import (
    ABSENT,
    FIRST,
    Codes,
    Column,
    Ints,
    Source,
    Table,
    TableBuilder,
    entries,
    read_table,
    source_name,
    surface,
)
from typelink.evaluation.comparison import Judge
from typelink.evaluation.measures import judge
from typelink.evaluation.report.details import BLOCK, details, pack, remarks
from typelink.io.files import StrPath, open_output
from typelink.kb.base import KnowledgeBase
from typelink.records import Entry

_SCRIPTS = ("data.js", "plots.js", "mention.js", "page.js")


def write_report(
    revised: Source,
    output: StrPath | None,
    *,
    gold: Source | None = None,
    title: str | None = None,
    kb: StrPath | KnowledgeBase | None = None,
    scope: Scope = "all",
    labels: StrPath | None = None,
) -> None:
    """Write revised records as one self-contained HTML file; `None` is standard output.

    Records revised with `explain` also show their score grids and reasons. With `gold`, the
    page shows the gain and what was fixed and broken; `kb`, `scope` and `labels` are then as
    for `evaluate`.
    """
    title = title or source_name(revised, "the revised records")
    aligner = Aligner(kb, scope, labels)
    truth = None if gold is None else read_table(gold, "gold", "the gold data")
    with open_output(output) as page, tempfile.TemporaryFile() as blocks:
        corpus = _Corpus(title, blocks)
        for entry in entries(revised, title):
            corpus.add(entry)
        corpus.flush(1)
        summary = corpus.summary(truth, aligner)
        head, tail = _frame()
        page.write(head)
        page.write(_data("summary", msgspec.json.encode(summary).replace(b"<", rb"\u003c")))
        blocks.seek(0)
        copyfileobj(blocks, page)
        page.write(tail)


class _Corpus:
    """Takes documents one at a time, and keeps only their index in memory."""

    def __init__(self, title: str, blocks: IO[bytes]) -> None:
        self._title, self._blocks = title, blocks
        self._before, self._after = TableBuilder("tools", title), TableBuilder("choices", title)
        self._strings = Codes()
        self._order, self._text, self._clash = array("q"), array("q"), array("b")
        self._pending: list[list[Any]] = []

    def add(self, entry: Entry) -> None:
        self._before.add(entry)
        self._after.add(entry)
        mentions, notes, first = entry.mentions, remarks(entry), len(self._order)
        order = sorted(range(len(mentions)), key=lambda i: (mentions[i].start, -mentions[i].end))
        self._order.extend(first + index for index in order)
        self._text.extend(self._strings[surface(each, entry.document.text)] for each in mentions)
        verdicts = (note.explanation and note.explanation.chosen for note in notes)
        self._clash.extend(bool(each and each.clashed and not each.agreed) for each in verdicts)
        for row in details(entry, notes, order):
            self._pending.append(row)
            self.flush(BLOCK)

    def flush(self, least: int) -> None:
        if len(self._pending) >= least:
            self._blocks.write(_data("block", pack(msgspec.json.encode(self._pending)).encode()))
            self._pending.clear()

    def summary(self, gold: Table | None, aligner: Aligner) -> dict[str, Any]:
        """All that the page needs at once. Its columns are in reading order."""
        before, after = self._before.table(), self._after.table()
        columns = {
            "document": after.document,
            "text": np.asarray(self._text),
            "oldType": self._spelled(before.type, before.type.chosen),
            "oldLink": self._spelled(before.link, before.link.chosen),
            "newType": self._spelled(after.type, after.type.chosen),
            "newLink": self._spelled(after.link, after.link.chosen),
            "confidence": np.nan_to_num(np.floor(after.confidence * 1000 + 1e-9), nan=-1),
            "clash": np.asarray(self._clash),
        }
        standing, signature = None, f"version:{__version__}"
        if gold is not None:
            corpus, referee = aligner.align(gold, [before, after]), Judge()
            columns |= self._gold_columns(gold, corpus)
            standing = referee.standing([(corpus, ["revised"])])
            signature = aligner.signature(corpus.labels, **vars(referee))
        order = np.asarray(self._order)
        return {
            "title": self._title,
            "signature": signature,
            "standing": standing,
            "block": BLOCK,
            "documents": after.ids,
            "strings": ["", "", *self._strings.names()],
            "columns": {
                name: pack(values[order].astype("<i4").tobytes())
                for name, values in columns.items()
            },
        }

    def _gold_columns(self, gold: Table, corpus: Aligned) -> dict[str, Any]:
        before, after = corpus.systems
        judged, was_right = judge(corpus, before)
        by_span = np.zeros(corpus.spans, np.int64)
        by_span[corpus.gold.span] = np.arange(len(corpus.gold.span))
        rows = by_span[after.span]
        return {
            "judged": judged,
            "wasRight": was_right,
            "isRight": judge(corpus, after)[1],
            "goldType": self._spelled(gold.type, np.where(judged, gold.type.chosen[rows], ABSENT)),
            "goldLink": self._spelled(gold.link, np.where(judged, gold.link.chosen[rows], ABSENT)),
        }

    def _spelled(self, column: Column, codes: Ints) -> Ints:
        """A column's codes as places in the page's one list of strings."""
        used = np.unique(codes[codes >= FIRST])
        places = np.arange(FIRST + len(column.names))
        places[used] = [self._strings[column.names[code - FIRST]] for code in used.tolist()]
        return places[codes]


def _data(kind: str, content: bytes) -> bytes:
    return b'<script type="text/plain" class="%b">%b</script>\n' % (kind.encode(), content)


def _frame() -> list[bytes]:
    """The page before and after its data. Its policy lets only our script and style run."""

    def asset(name: str) -> str:
        return resources.files(__package__).joinpath(name).read_text("utf-8")

    def digest(text: str) -> str:
        return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

    style, script = asset("page.css"), "\n".join(map(asset, _SCRIPTS))
    page = Template(asset("page.html")).substitute(
        style=style, script=script, style_hash=digest(style), script_hash=digest(script)
    )
    return page.encode().split(b"<!-- data -->\n")
