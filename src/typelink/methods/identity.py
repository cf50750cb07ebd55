"""Which of a document's mentions are one entity."""

import numpy as np

from typelink import names
from typelink.arrays import Ints
from typelink.batch.arrange import Batch


def entities_of(batch: Batch) -> Ints:
    """For each mention, the first one that is the same entity."""
    first: dict[tuple[int, str | int], int] = {}
    documents = np.arange(len(batch.entries)).repeat(np.diff(batch.document_start)).tolist()
    keys = zip(documents, map(names.key, batch.texts()), strict=True)
    return np.array([first.setdefault((d, key or m), m) for m, (d, key) in enumerate(keys)], int)
