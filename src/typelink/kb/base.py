"""What the methods need from a knowledge base, wherever it is kept."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Found(NamedTuple):
    """What a knowledge base says of some links, one entry or row for each."""

    keys: list[str]
    """The entity's one name, after redirects and same-as links: its title where one is known.
    For an unknown entity, the link's normalised spelling."""
    known: NDArray[np.bool_]
    """Whether the knowledge base gives the entity any class, asked about or not."""
    member: NDArray[np.bool_]
    """Links by the classes asked about, closed over the taxonomy."""


class Census(NamedTuple):
    """The distinct class sets, cut to some classes, and how many entities carry each."""

    member: NDArray[np.bool_]
    counts: NDArray[np.int64]


class KnowledgeBase(Protocol):
    """Entities' classes. Links come in any spelling; class names are normalised."""

    @property
    def vocabulary(self) -> str:
        """Whose classes these are: `dbpedia`, `yago`, `wikidata` or `other`."""

    def find(self, links: Sequence[str], classes: tuple[str, ...] = ()) -> Found:
        """Look many links up at once."""

    def classes_of(self, links: Sequence[str]) -> list[frozenset[str]]:
        """Every class of each link, closed over the taxonomy; none for an unknown entity."""

    def class_names(self) -> dict[str, tuple[str, ...]]:
        """Every class's key, with its stored names, the preferred one first; no names where none
        is stored, and no classes where they cannot be listed."""

    def entity_names(self, links: Sequence[str]) -> list[str | None]:
        """Each entity's stored name. None if it has none, or none but the title in its key."""

    def descriptions(self, links: Sequence[str]) -> list[str | None]:
        """A sentence or two on each entity, or None."""

    def named(self, names: Sequence[str]) -> list[dict[str, float]]:
        """The keys of the entities that have each name, in any letter case, with their shares of
        it, best first. Titles, redirects, labels and aliases are names too."""

    def close(self, classes: Iterable[str]) -> frozenset[str]:
        """These classes and their ancestors, without the universal root."""

    def has_classes(self, classes: Sequence[str]) -> list[bool]:
        """Whether each class occurs in this knowledge base."""

    def census(self, classes: tuple[str, ...]) -> Census | None:
        """Count all entities by class set, or None where they cannot be listed."""

    def sample(self, limit: int) -> list[str]:
        """The keys of up to `limit` entities that have classes, spread evenly and always the
        same; none where they cannot be listed."""
