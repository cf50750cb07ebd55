"""The names of a batch's links, each tokenised once in a run."""

import numpy as np

from typelink.batch.arrange import Batch
from typelink.batch.entities import put_rows
from typelink.methods.contextual import names
from typelink.methods.contextual.cues import CueIndex
from typelink.methods.contextual.groups import Named


class Titles:
    def __init__(self, cues: CueIndex) -> None:
        self._cues = cues
        self._names: list[str] = []
        self._rows = np.zeros((0, names.WIDTH), np.int32)
        self._done = 0

    def of(self, batch: Batch) -> Named:
        c, entities = batch.candidates, batch.entities
        if entities.keys is not self._names:  # the entities were cleared
            self._names, self._done = entities.keys, 0
        title = c.link_row
        given: list[str] = []
        for m, mention in enumerate(batch.mentions):
            if mention.link_names:
                title = title if given else title.copy()
                for k in range(c.link_start[m], c.link_start[m + 1]):
                    if name := mention.link_names.get(entities.links[c.link_row[k]]):
                        title[k] = len(self._names) + len(given)
                        given.append(name)
        # The names that records give hold for this batch alone, so the next overwrites them.
        new = entities.names(self._names[self._done :]) + given
        rows = self._cues.tokenise(new + batch.texts())
        self._rows = put_rows(self._rows, self._done, rows[: len(new)])
        self._done = len(self._names)
        return Named(rows[len(new) :], self._rows, title, entities.identity[c.link_row])
