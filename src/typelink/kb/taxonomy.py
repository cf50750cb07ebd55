"""What stored and remote knowledge bases both work out from their classes."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from typelink.kb.identifiers import NAMESPACES

T = TypeVar("T", bound=Hashable)

VOCABULARIES = ("dbpedia", "yago", "wikidata")
"""In order of preference, as DBpedia's dumps carry the other two's classes as well."""

DBPEDIA_LANDMARKS = (
    *("Person", "Organisation", "Place", "Work", "Agent", "PopulatedPlace", "Settlement"),
    *("Company", "Athlete", "Politician", "City", "Country", "SportsTeam", "SoccerPlayer"),
)
"""Anyone can name a class with a bare word. One of these marks such words as DBpedia's."""

LANDMARKS = {
    "dbpedia": DBPEDIA_LANDMARKS,
    "yago": ("Person100007846", "Organization108008335", "Location100027167", "City108524735"),
    "wikidata": ("Q5", "Q43229", "Q515", "Q6256", "Q4830453", "Q486972", "Q11424"),
}
"""Common classes of each vocabulary, under which most entities in text fall."""

_DBO = NAMESPACES["dbo"]
_MISSPELLED = {
    "building": "Building",
    "book": "Book",
    "work": "Work",
    "Infrastucture": "Infrastructure",
}
_MOVED = {
    ("Person", "Animal"): "Agent",
    ("ArchitecturalStructure", f"{NAMESPACES['owl']}Thing"): "Place",
}


def usual_parent(child: str, parent: str) -> str:
    """A class's parent, without the slips and moves of DBpedia's later ontologies, in which a
    person is an Animal and an airport is no Place."""
    if not child.startswith(_DBO):
        return parent
    name = parent.removeprefix(_DBO)
    usual = _MOVED.get((child.removeprefix(_DBO), name)) or _MISSPELLED.get(name)
    return _DBO + usual if usual else parent


def reachable(start: Iterable[T], parents: Callable[[T], Iterable[T]]) -> set[T]:
    """Some classes and their ancestors, in a taxonomy that may have cycles."""
    seen = set(start)
    waiting = list(seen)
    while waiting:
        for parent in parents(waiting.pop()):
            if parent not in seen:
                seen.add(parent)
                waiting.append(parent)
    return seen


def choose_vocabulary(shares: Mapping[str, float]) -> str:
    """The first vocabulary that gives a class to at least half of the entities."""
    return next((name for name in VOCABULARIES if shares[name] >= 0.5), "other")
