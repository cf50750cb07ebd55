"""How far each source of evidence moved a method from the tools' pair to its own."""

from typing import Literal, NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints
from typelink.batch.arrange import Batch
from typelink.batch.candidates import Candidates

Source = Literal["tagger", "linker", "classes", "name", "text", "document", "layers", "judge"]
Aspect = Literal["type", "link", "nil"]
"""What the evidence is about."""
Effects = dict[tuple[Source, Aspect], Floats]
"""For each change, parts that add up to the log of the chosen pair's score over the tools'."""

FLOOR = 1e-4
"""What stands for a score of zero, so that every effect is finite."""


class Changes(NamedTuple):
    """Some mentions, each with two pairs: a row for the chosen ones, and a row for the tools'."""

    mention: Ints
    type: Ints
    """NONE stands for all types together."""
    link: Ints
    """NONE stands for NIL."""

    def values(self, linked: Floats, unlinked: Floats) -> Floats:
        """Both pairs' entries in tables of links by types and of mentions by types."""
        rows = np.tile(unlinked[self.mention], (2, 1, 1))
        rows[self.link != NONE] = linked[self.link[self.link != NONE]]
        rows = np.maximum(rows, 0)
        own = np.take_along_axis(rows, self.type[..., None], axis=2)[..., 0]
        return np.where(self.type == NONE, rows.sum(axis=2), own)

    def log_odds(self, linked: Floats, unlinked: Floats) -> Floats:
        """The log of the chosen pair's score over that of the tools' pair."""
        return log_ratio(self.values(linked, unlinked))


def log_ratio(both: Floats) -> Floats:
    """The log of the first row over the second."""
    chosen, tools = np.log(np.where(both > 0, both, FLOOR))
    return np.asarray(chosen - tools)


def in_layers(batch: Batch, mentions: Ints) -> Flags:
    """Whether each mention is in a chain, or has a role or relation."""
    return np.isin(mentions, np.append(batch.chains.mention, batch.factors.argument))


def isolate(c: Candidates, changes: Changes) -> tuple[Candidates, Changes, Ints]:
    """The changed mentions' candidates alone, the changes renumbered, and the links kept."""
    at = changes.mention
    links, start = runs(c.link_start, at)
    shift = start[:-1] - c.link_start[at]
    kept = c.with_links(links)
    # Whatever `with_links` left alone has an entry for each mention.
    fields = {k: v[at] for k, v in kept._asdict().items() if v is getattr(c, k)}
    fields["link_start"] = start
    fields["best_link"] += shift * (fields["best_link"] != NONE)
    link = changes.link + shift * (changes.link != NONE)
    return kept._replace(**fields), Changes(np.arange(len(at)), changes.type, link), links


def runs(start: Ints, at: Ints) -> tuple[Ints, Ints]:
    """The indices in some of the runs that `start` delimits, and where each starts among them."""
    sizes = start[at + 1] - start[at]
    new = np.concatenate([[0], sizes.cumsum()])
    return np.arange(new[-1]) + (start[at] - new[:-1]).repeat(sizes), new
