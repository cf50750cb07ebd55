"""What the page needs at once: a few numbers for every mention, the scores, and the sample."""

import hashlib
from array import array
from typing import Any

import msgspec
import numpy as np

from typelink import __version__
from typelink.arrays import Ints
from typelink.evaluation.align import AlignedCorpus, Aligner
from typelink.evaluation.columns import (
    FIRST_NAME,
    UNANNOTATED,
    Annotations,
    AnnotationsBuilder,
    CodeColumn,
    Codes,
)
from typelink.evaluation.comparison import Comparer
from typelink.evaluation.measures import MEASURES, agreement
from typelink.evaluation.names import DisplayNames
from typelink.evaluation.report.details import compressed
from typelink.evaluation.report.parts import PagePart
from typelink.evaluation.report.text import hue
from typelink.evaluation.sample import Sample

SAMPLE_SIZE = 500
"""The most changes that can be judged in the page."""


class PageIndex:
    """Takes the parts in order, and keeps all but their blocks."""

    def __init__(self, name: str, names: DisplayNames) -> None:
        self._names = names
        self._before = AnnotationsBuilder("tools", f"the tools' output in {name}")
        self._after = AnnotationsBuilder("final", name)
        self._strings, self._sample = Codes(), Sample(SAMPLE_SIZE, seed=0)
        self._order, self._words, self._incoherent = array("q"), array("q"), array("b")
        self._starts = array("q")
        self._block_sizes: list[int] = []
        self._link_names: dict[str, str] = {}

    def add(self, part: PagePart) -> None:
        first = len(self._order)
        self._before.extend(part.before)
        self._after.extend(part.after)
        self._order.fromlist([first + row for row in part.order])
        self._words.fromlist(list(map(self._strings.__getitem__, part.words)))
        self._starts.fromlist(part.starts)
        self._incoherent.extend(part.incoherent)
        self._block_sizes += [size for size, _ in part.blocks]
        self._link_names |= part.link_names
        for row, change in part.changes:
            self._sample.offer(first + row, change)

    def finish(self, gold: Annotations | None, aligner: Aligner) -> dict[str, Any]:
        """The page's `summary`. Its columns are in reading order."""
        before, after = self._before.finish(), self._after.finish()
        by_row = {
            "document": after.document,
            "oldType": self._coded(before.type, before.type.chosen),
            "oldLink": self._coded(before.link, before.link.chosen),
            "newType": self._coded(after.type, after.type.chosen),
            "newLink": self._coded(after.link, after.link.chosen),
            "confidence": np.nan_to_num(np.floor(after.confidence * 1000 + 1e-9), nan=-1),
        }
        comparison, signature = None, f"version:{__version__}"
        if gold is not None:
            corpus, comparer = aligner.align(gold, [before, after]), Comparer()
            by_row |= self._gold_columns(gold, corpus)
            comparison = comparer.compare([(corpus, ["revised"])])
            signature = aligner.signature(corpus.labels, **vars(comparer))
        order = np.asarray(self._order)
        columns = {name: values[order] for name, values in by_row.items()}
        columns |= {"text": np.asarray(self._words), "incoherent": np.asarray(self._incoherent)}
        columns["start"] = np.asarray(self._starts)
        strings = ["", "", *self._strings.names()]

        def used(side: str) -> list[str]:
            codes = np.concatenate([each for name, each in columns.items() if name.endswith(side)])
            return [strings[code] for code in np.unique(codes[codes >= FIRST_NAME]).tolist()]

        header, *lines = map(bytes.decode, self._sample.lines(len(order), self._names))
        drawn = order.argsort()[self._sample.rows()].tolist()
        sample = msgspec.json.encode({"header": header, "lines": lines, "mentions": drawn})
        corpus_key = msgspec.json.encode(after.ids) + self._starts.tobytes()
        return {
            "signature": signature,
            "comparison": comparison,
            "blockSizes": self._block_sizes,
            "documents": after.ids,
            "strings": strings,
            "linkNames": self._names.of_links(used("Link")) | self._link_names,
            "hues": {label: hue(label) for label in used("Type")},
            "sample": compressed(sample),
            # Verdicts are stored under this, so that no report with another sample gets them.
            "sampleId": hashlib.sha256(sample).hexdigest()[:20],
            # Corrections outlast a new report of the same documents.
            "corpusId": hashlib.sha256(corpus_key).hexdigest()[:20],
            "columns": {
                name: compressed(values.astype("<i4").tobytes()) for name, values in columns.items()
            },
        }

    def _gold_columns(self, gold: Annotations, corpus: AlignedCorpus) -> dict[str, Any]:
        """The gold's answers, and whether each type and link is right (1), wrong (-1) or not
        annotated (0), before and after."""
        by_span = np.zeros(corpus.spans, np.int64)
        by_span[corpus.gold.span] = np.arange(len(corpus.gold.span))
        rows, columns = by_span[corpus.systems[1].span], {}
        for side, measure, answers in (
            ("Type", "type", gold.type),
            ("Link", "link+nil", gold.link),
        ):
            for age, system in zip(("old", "new"), corpus.systems, strict=True):
                annotated, right = agreement(corpus, system, MEASURES[measure])
                columns[f"{age}{side}Right"] = np.where(right, 1, -1) * annotated
            codes = np.where(annotated, answers.chosen[rows], UNANNOTATED)
            columns[f"gold{side}"] = self._coded(answers, codes)
        return columns

    def _coded(self, column: CodeColumn, codes: Ints) -> Ints:
        """A column's codes as places in the page's one list of strings."""
        used = np.unique(codes[codes >= FIRST_NAME])
        places = np.arange(FIRST_NAME + len(column.names))
        places[used] = [self._strings[column.names[code - FIRST_NAME]] for code in used.tolist()]
        return places[codes]
