"""What the readers find, spooled to disk for the build."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from typelink.kb.identifiers import (
    NAMESPACES,
    class_key,
    entity_key,
    is_trivial,
    languages_of,
    other_obo_key,
)
from typelink.kb.ragged import Ints, text_checksum
from typelink.kb.spellings import name_keys
from typelink.kb.taxonomy import usual_parent

TABLES = {
    "types": {"entity": "VARCHAR"},
    "redirects": {"source": "VARCHAR", "target": "VARCHAR"},
    "same_as": {"source": "VARCHAR", "target": "VARCHAR"},
    "names": {"name": "VARCHAR", "entity": "VARCHAR", "weight": "DOUBLE"},
    "labels": {"entity": "VARCHAR", "label": "VARCHAR", "rank": "UTINYINT"},
    "descriptions": {
        "entity": "VARCHAR",
        "rank": "UTINYINT",
        "size": "USMALLINT",
        "crc": "USMALLINT",
    },
    "disambiguation_pages": {"page": "VARCHAR"},
}
"""The spool files' columns."""

DESCRIPTION_TEXT = "description_text"
"""The file of the descriptions themselves, one after the other, which no query needs."""

ALIAS_WEIGHT = 0.5
"""An exact synonym or a redirect's title, where the entity's own name weighs 1."""
LOOSE_WEIGHT = 0.125
"""A related, narrower or broader synonym."""

SEPARATOR = "\x1f"  # counts as white space, which no key holds


class Rank(IntEnum):
    """How good a name a label is. Of equals, the first that was read is preferred."""

    PREFERRED = 0
    ENGLISH = 1
    UNTAGGED = 2
    REQUESTED_LANGUAGE = 3
    ANY_LANGUAGE = 4
    ALIAS = 5


_DESCRIPTION_ROW = SEPARATOR.join(["%s", "%d", "%d", "%d\n"])
_BATCH = 4096
_LONGEST_DESCRIPTION = 1000
_ENCYCLOPEDIAS = (*NAMESPACES.values(), "https://schema.org/")


class ClassFacts(NamedTuple):
    """The facts about classes, which are numbers and stay in memory."""

    keys: list[str]
    edges: Ints
    """Rows of a class and one of its parents."""
    counts: Ints
    """How many classes each row of the `types` spool gives its entity."""
    given: Ints
    """Those classes, row after row."""
    spellings: dict[str, int]
    """Each spelling that was met, with its class's place in `keys`, or -1."""


class _ClassNumbers(dict[str, int]):
    """Any spelling of a class to its number, or to -1 if the class says nothing."""

    def __init__(self) -> None:
        self.by_key: dict[str, int] = {}

    def __missing__(self, name: str) -> int:
        key = class_key(name)
        self[name] = -1 if is_trivial(key) else self.by_key.setdefault(key, len(self.by_key))
        return self[name]


class Facts(ExitStack):
    """Takes entities as keys, and classes and names in any spelling."""

    def __init__(self, folder: Path, languages: Iterable[str], repair: bool = False) -> None:
        super().__init__()
        self._repair = repair
        self._write = {
            table: self.enter_context(
                (folder / table).open("w", 1 << 20, encoding="utf-8", newline="\n")
            ).write
            for table in TABLES
        }
        self._write_text = self.enter_context((folder / DESCRIPTION_TEXT).open("wb", 1 << 20)).write
        self._numbers = _ClassNumbers()
        self._edges, self._counts, self._given = array("i"), array("i"), array("i")
        self._entities: list[str] = []
        self._classes: list[str] = []
        self._ends: list[int] = []
        self._names: list[tuple[str, str, float]] = []
        self._rows = dict.fromkeys(TABLES, 0)
        self.user_tables: list[tuple[str, range]] = []
        """The rows of each spool that came from one table, where a bare Q96 can be a title."""
        self._ontology_classes: dict[str, None] = {}
        self.deprecated: set[str] = set()
        """The IRIs of an ontology's former classes."""
        self.count = 0
        self.languages = {"en", *languages}
        """The Wikipedias whose titles are kept: also any that the sources are about."""
        self.yago3 = False
        """Whether YAGO's ids are YAGO 3's, which are titles."""

    @contextmanager
    def user_table(self, role: str) -> Iterator[None]:
        """Mark the facts that are added meanwhile as those of one table."""
        self.flush()
        start = self._rows.get(role, 0)
        yield
        self.flush()
        self.user_tables.append((role, range(start, self._rows.get(role, 0))))

    def add_types(self, entity: str, classes: Iterable[str]) -> None:
        if entity:
            self._entities.append(entity)
            self._classes += classes
            self._ends.append(len(self._classes))
            if len(self._ends) == _BATCH:
                self.flush()

    def flush(self) -> None:
        """Number and spool the waiting facts, which is much faster than a row at a time."""
        if self._names:
            self.add_names(*zip(*self._names, strict=True))
            self._names = []
        # The fastest way through a large dict. It gives a tuple only for two keys or more.
        numbers = np.array(itemgetter("", "", *self._classes)(self._numbers), np.int32)[2:]
        kept = numbers >= 0
        counts = np.diff(np.append(0, kept.cumsum())[[0, *self._ends]]).astype(np.int32)
        self._given.frombytes(numbers[kept].tobytes())
        self._counts.frombytes(counts[counts > 0].tobytes())
        text = "\n".join([*compress(self._entities, counts.tolist()), ""])
        self._write["types"](text)
        self._rows["types"] = len(self._counts)
        self.languages.update(languages_of(text))
        self.count += len(self._ends)
        self._entities, self._classes, self._ends = [], [], []

    def add_concept(self, name: str) -> None:
        """Add a node of a taxonomy as an entity. Its classes are itself and those above it."""
        self.add_types(key := entity_key(name), [name])
        if other := other_obo_key(key):
            self.add_link("redirects", other, key)

    def add_ontology_class(self, iri: str) -> None:
        """Note a class that is an entity too, if the ontology turns out to have few others."""
        if not iri.startswith(_ENCYCLOPEDIAS):
            self._ontology_classes[iri] = None
            self.count += 1

    def add_parents(self, child: str, parents: Iterable[str]) -> None:
        self.count += 1
        if self._repair:
            parents = [usual_parent(child, parent) for parent in parents]
        if (number := self._numbers[child]) >= 0:
            for parent in map(self._numbers.__getitem__, parents):
                if 0 <= parent != number:
                    self._edges.extend((number, parent))

    def add_link(self, role: str, source: str, target: str) -> None:
        """Add a redirect or a same-as link."""
        self.add_links(role, [(source, target)])

    def add_links(self, role: str, pairs: Iterable[tuple[str, str]]) -> None:
        rows = [f"{a}{SEPARATOR}{b}\n" if a != b and a and b else "" for a, b in pairs]
        self.count += len(rows)
        self._rows[role] += len(rows) - rows.count("")
        self._write[role]("".join(rows))

    def add_interwiki(self, source: str, target: str) -> None:
        """Add a dump's same-as link, unless it leads to a Wikipedia that nobody asked for."""
        if self.languages.issuperset(languages_of(f"{source} {target}")):
            self.add_link("same_as", source, target)
        else:
            self.count += 1

    def add_disambiguation_page(self, page: str) -> None:
        """Keep a page out of the name table."""
        if page:
            self._write["disambiguation_pages"](f"{page}\n")

    def add_name(self, name: str, entity: str, weight: float) -> None:
        self._names.append((name, entity, weight))
        if len(self._names) == _BATCH:
            self.flush()

    def add_names(
        self, names: Sequence[str], entities: Sequence[str], weights: Sequence[object]
    ) -> None:
        """Add a table's columns. A weight is a number, or the text of one."""
        self.count += len(names)
        rows = map(SEPARATOR.join, zip(name_keys(names), entities, map(str, weights), strict=True))
        self._write["names"]("\n".join([*rows, ""]))
        self._rows["names"] += len(names)

    def add_label(self, subject: str, label: str, rank: Rank) -> None:
        """Name an entity or a class. The build works out which of the two the key is."""
        if subject and (label := " ".join(label.split())):
            self.count += 1
            self._write["labels"](f"{subject}{SEPARATOR}{label}{SEPARATOR}{rank:d}\n")

    def add_description(
        self,
        entity: str,
        text: str,
        rank: Rank = Rank.PREFERRED,
        longest: int = _LONGEST_DESCRIPTION,
    ) -> None:
        """Describe an entity, in at most `longest` characters. It keeps the best-ranked text."""
        if len(text) > longest:
            text = text[: longest + 1].rpartition(" ")[0] or text[:longest]
        if "  " in text or not text.isprintable():
            text = " ".join(text.split())
        if entity and (data := text.strip().encode(errors="replace")):
            self.count += 1
            self._rows["descriptions"] += 1
            cells = entity, rank, self._write_text(data), text_checksum(data)
            self._write["descriptions"](_DESCRIPTION_ROW % cells)

    def language_rank(self, language: str) -> Rank:
        """How good a label in this language is at best. `mul` stands for all, or none."""
        if language in ("en", "mul"):
            return Rank.PREFERRED if language == "en" else Rank.UNTAGGED
        return Rank.REQUESTED_LANGUAGE if language in self.languages else Rank.ANY_LANGUAGE

    def finish(self) -> None:
        """Add what depends on all the sources."""
        if len(self._ontology_classes) > len(self._counts):  # as in HPO, ChEBI or Mondo
            for iri in self._ontology_classes:
                if iri not in self.deprecated:
                    self.add_concept(iri)
        self.flush()

    def classes(self) -> ClassFacts:
        """What has been added and flushed. Nothing can be added while the result is held."""
        edges, counts, given = map(np.asarray, (self._edges, self._counts, self._given))
        return ClassFacts(
            list(self._numbers.by_key), edges.reshape(-1, 2), counts, given, self._numbers
        )
