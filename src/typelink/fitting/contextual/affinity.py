"""Which classes keep each other company in documents."""

from collections.abc import Iterable, Sequence

import numpy as np

from typelink.batch.entities import Entities

PSEUDO_COUNT = 5.0


def learn(documents: Iterable[Sequence[str]], entities: Entities) -> list[list[float]]:
    """The log lift of each class among the other entities of a document that has a given class."""
    width = len(entities.tables.classes)
    together = np.zeros((width, width))
    carried, total = np.zeros(width), 0
    for links in documents:
        rows = entities.rows([links], len(links))
        member = entities.member[entities.class_set[np.unique(entities.identity[rows])]]
        member = member[member.any(axis=1)].astype(np.float64)
        if len(member) > 1:
            sums = member.sum(axis=0)
            together += (np.outer(sums, sums) - member.T @ member) / (len(member) - 1)
            carried, total = carried + sums, total + len(member)
    expected = np.outer(carried, carried) / max(total, 1)
    lift = np.log((together + PSEUDO_COUNT) / (expected + PSEUDO_COUNT))
    return (np.round(lift, 1) + 0.0).tolist()  # type: ignore[no-any-return]
