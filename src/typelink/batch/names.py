"""The names in a batch: its mentions' texts and its links' titles, as rows of hashes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from typelink.arrays import Ints
from typelink.batch.arrange import Batch
from typelink.batch.entities import put_rows
from typelink.batch.hash_table import HashTable
from typelink.names import rows
from typelink.names.words import Rows


class Names(NamedTuple):
    texts: Rows
    """A row for each mention."""
    titles: Rows
    """A row for each link: its name in the record, else in the knowledge base, else its own."""
    entity: Ints
    """For each link, a small number above 0 that is equal for all spellings of one entity."""

    def with_links(self, kept: Ints) -> "Names":
        return Names(self.texts, self.titles.take(kept, axis=0), self.entity[kept])


class NameReader:
    """Tokenises each entity's name once in a run. `mark` may add to the new rows."""

    def __init__(self, mark: Callable[[Rows], None] = lambda rows: None) -> None:
        self._mark = mark
        self._keys: list[str] = []
        self._rows = np.zeros((0, rows.WIDTH), np.int32)
        self._done = 0

    def read(self, batch: Batch, texts: list[str]) -> Names:
        c, entities = batch.candidates, batch.entities
        if entities.keys is not self._keys:  # the entities were cleared
            self._keys, self._done = entities.keys, 0
        title, given = c.link_row.copy(), dict[str, int]()
        for m, mention in enumerate(batch.mentions):
            if mention.link_names:
                first, last = c.link_start[m : m + 2].tolist()
                for k, row in enumerate(c.link_row[first:last].tolist(), first):
                    if name := mention.link_names.get(entities.links[row]):
                        title[k] = given.setdefault(name, len(self._keys) + len(given))
        # The names that records give hold for this batch alone, so the next overwrites them.
        new = [*entities.names(self._keys[self._done :]), *given]
        found = rows.tokenise(new + texts)
        self._mark(found)
        self._rows = put_rows(self._rows, self._done, found[: len(new)])
        self._done = len(self._keys)
        titles = self._rows.take(title, axis=0)
        entity = HashTable().number(entities.identity[c.link_row], first=1)
        return Names(found[len(new) :].copy(), titles, entity)
