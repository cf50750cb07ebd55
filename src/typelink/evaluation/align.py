"""Putting gold data and predictions on one numbering of spans, types and links."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, get_args

import numpy as np

from typelink import __version__
from typelink.arrays import Flags, Floats, Ints
from typelink.errors import InputError
from typelink.evaluation import causes
from typelink.evaluation.columns import FIRST_NAME, Annotations, CodeColumn, Codes
from typelink.evaluation.labelsets import Relabeling, relabeling
from typelink.io.files import StrPath
from typelink.kb import Sources, open_kb
from typelink.kb.identifiers import entity_key

Scope = Literal["all", "documents", "mentions"]
"""Which predictions count: all, those in the gold's documents, or those on its mentions."""


@dataclass
class AlignedRows:
    """A file's annotations, numbered like those of the files that it was aligned with."""

    document: Ints
    span: Ints
    type: CodeColumn
    link: CodeColumn
    entity: Ints
    """The code of the mention's id, among those of the links."""
    confidence: Floats
    counted: Flags
    """Whether the row is within the scope."""


@dataclass
class AlignedCorpus:
    """Gold data and several systems' predictions for it."""

    gold: AlignedRows
    systems: list[AlignedRows]
    documents: int
    spans: int
    labels: str
    """How the type labels were made comparable."""


class Aligner:
    """The settings that decide what matches. Its type and link codes hold across corpora."""

    def __init__(self, kb: "Sources | None", scope: Scope, labels: StrPath | None) -> None:
        if scope not in get_args(Scope):
            raise InputError(f"unknown scope {scope!r}; choose from {', '.join(get_args(Scope))}")
        self._kb = None if kb is None else open_kb(kb)
        self._scope, self._labels = scope, labels
        self.types, self._links = Codes(), Codes()

    def signature(self, labels: str, **more: object) -> str:
        """The settings in one line, to print beside a score."""
        settings = {
            "scope": self._scope,
            "ids": "spelling" if self._kb is None else f"kb-{self._kb.vocabulary}",
            "labels": labels,
            **more,
            "version": __version__,
        }
        return "|".join(f"{name}:{value}" for name, value in settings.items())

    def align(self, gold: Annotations, systems: Sequence[Annotations]) -> AlignedCorpus:
        """Number the files' documents, spans, types and links alike, and check that they fit."""
        files = [gold, *systems]
        documents, spans, count, total = numbering = causes.check_corpus(gold, systems)
        in_gold = np.zeros(total, bool)
        in_gold[spans[0]] = True
        whole = np.full(count, self._scope == "all")
        whole[: len(gold.ids)] = ~gold.partial & (self._scope != "mentions")

        links = self._link_keys(files)
        offered = {label for system in systems for label in system.type.names}
        labels = relabeling(set(gold.type.names), offered, self._labels)
        aligned = [
            AlignedRows(
                own,
                span,
                _recoded(each.type, labels.coarse, self.types),
                _recoded(each.link, links, self._links),
                self._links.translate(links.get(n, n) for n in each.entity.names)[
                    each.entity.chosen
                ],
                each.confidence,
                in_gold[span] | (whole[own] & ~_ignored(each.type, labels)),
            )
            for each, own, span in zip(files, documents, spans, strict=True)
        ]
        gold_types, gold_links = _answers(gold, aligned[0])
        for at, system in enumerate(systems, 1):
            if at == 1 or not np.array_equal(spans[at], spans[1]):  # say each thing once
                causes.warn_of_mentions(gold, system, numbering, at, self._scope == "all")
            own_types, own_links = _answers(system, aligned[at])
            causes.check_types(gold_types, own_types)
            causes.check_links(gold_links, own_links, links, self._kb is not None)
        return AlignedCorpus(aligned[0], aligned[1:], count, total, labels.name)

    def _link_keys(self, files: Sequence[Annotations]) -> dict[str, str]:
        links = list(dict.fromkeys(chain.from_iterable(each.link.names for each in files)))
        keys = map(entity_key, links) if self._kb is None else self._kb.find(links).keys
        return dict(zip(links, keys, strict=True))


def _answers(file: Annotations, rows: AlignedRows) -> list[causes.FileAnswers]:
    return [
        causes.FileAnswers(file.name, written, compared.chosen * rows.counted, rows.span)
        for written, compared in ((file.type, rows.type), (file.link, rows.link))
    ]


def _ignored(types: CodeColumn, labels: Relabeling) -> Flags:
    codes = [code for code, name in enumerate(types.names, FIRST_NAME) if name in labels.ignored]
    return np.isin(types.chosen, codes)


def _recoded(column: CodeColumn, compared_as: dict[str, str], codes: Codes) -> CodeColumn:
    return column.recoded(codes.translate(map(compared_as.get, column.names)), [])
