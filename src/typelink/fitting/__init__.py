"""Fitting a model to gold data, to the tools' output, or to both."""

import os
from collections.abc import Sequence

from typelink.files import StrPath
from typelink.fitting import corpus, counts
from typelink.fitting.corpus import Input
from typelink.kb import open_kb
from typelink.kb.base import KnowledgeBase
from typelink.model import FORMAT, Model
from typelink.settings import JparkSettings, Psl4eaSettings


def fit(
    kb: KnowledgeBase | StrPath,
    *,
    gold: Sequence[Input] = (),
    candidates: Sequence[Input] = (),
    min_class_count: int | None = None,
) -> Model:
    """Fit a model."""
    base = open_kb(kb) if isinstance(kb, str | os.PathLike) else kb
    data = corpus.load(gold, candidates)
    observations = counts.observe(data)
    classes, minimum = counts.select_classes(observations, base, min_class_count)
    table = counts.count(observations, (), base, classes, minimum)
    return Model(FORMAT, base.vocabulary, data.sources, Psl4eaSettings(), JparkSettings(), table)
