"""The nearest names in a catalogue, by the cosine of their letter trigrams, the rare ones first."""

from collections.abc import Sequence

import numpy as np

from typelink.kb.ragged import Ints, Ragged, distinct_rows, places_in
from typelink.names import fold

_BITS = 21  # of a code point


class TrigramIndex:
    """Made in memory, in under a second for 100,000 names."""

    def __init__(self, names: Sequence[str]) -> None:
        trigrams, owners = _trigrams(names).T
        self._trigrams, which, counts = np.unique(trigrams, return_inverse=True, return_counts=True)
        self._owners = Ragged(np.append(0, counts.cumsum()), owners.astype(np.int32))
        # The squares of the inverse frequencies. The last is for a trigram that no name has.
        self._weights = (1 + np.log((1 + len(names)) / (1 + np.append(counts, 0)))) ** 2
        self._lengths = np.sqrt(np.bincount(owners, self._weights[which], len(names)))

    def nearest(self, name: str, limit: int) -> dict[int, float]:
        """The places of the names that are most like this one, with their cosines, best first."""
        own = places_in(self._trigrams, _trigrams([name])[:, 0])
        shared = self._owners.take(known := own[own >= 0])
        products = np.bincount(shared.values, self._weights[known].repeat(np.diff(shared.starts)))
        places = np.flatnonzero(products)
        cosines = products[places] / self._lengths[places] / np.sqrt(self._weights[own].sum())
        best = np.argsort(-cosines, kind="stable")[:limit]
        return dict(zip(places[best].tolist(), cosines[best].tolist(), strict=True))


def _trigrams(names: Sequence[str]) -> Ints:
    """Sorted rows of a trigram and the place of a name that has it. A word's ends count too."""
    text = "".join(f" {' '.join(fold(name).split())} \n" for name in names)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4").astype(np.int64)
    first, middle, last = codes[:-2], codes[1:-1], codes[2:]
    breaks = codes == ord("\n")
    within = (middle != ord(" ")) & ~breaks[1:-1]
    trigrams = (first << _BITS | middle) << _BITS | last
    return distinct_rows(np.stack([trigrams, breaks.cumsum()[1:-1]], axis=1)[within])[0]
