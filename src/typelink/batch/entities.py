"""What a run has learned about the links that it met, so that each is looked up once."""

import re
from collections.abc import Callable, Sequence
from itertools import compress, count, filterfalse, repeat
from operator import not_
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from typelink.arrays import NONE, Flags, Ints
from typelink.batch.hash_table import HashTable, hashes
from typelink.kb.base import Found, KnowledgeBase
from typelink.kb.identifiers import class_key, entity_key, title_of
from typelink.labels.classes import Classes
from typelink.labels.lexicon import lexicon
from typelink.model.counts import Tables
from typelink.records import NIL, is_nil

T = TypeVar("T", bound=np.generic)
V = TypeVar("V")

MAX_LINKS, MAX_NAMES = 250_000, 50_000
UNKNOWN = 0
"""The class set of an entity that neither the knowledge base nor the record describes."""
_IS_TITLE = re.compile("[^a-z0-9:]++[a-z][^0-9:]*+").fullmatch
"""Any other key may be an identifier, a ticker or a slug."""


def put_rows(array: NDArray[T], start: int, rows: NDArray[T]) -> NDArray[T]:
    """Write rows from `start` on, into the array or, if it is full, into one twice as long."""
    end = start + len(rows)
    if end > len(array):
        longer = np.zeros((2 * end, *array.shape[1:]), array.dtype)
        longer[:start] = array[:start]
        array = longer
    array[start:end] = rows
    return array


def _name(key: str, label: str | None) -> str:
    if label:
        # A title says more than its label does: it has the qualifier, as in "Lincoln (film)".
        return key if key.replace("_", " ").startswith(label) else label
    last = key.rstrip("/").replace("#", "/").rpartition("/")[2]
    return title_of(key) or last.removeprefix("yago:")


def _broad_classes(classes: list[str]) -> list[str]:
    """DBpedia's broadest classes, as far as the names of some other classes imply them."""
    senses = frozenset().union(*map(Classes(None).senses, map(class_key, classes)))
    broad = ("Person", "Organisation", "Place", "Work", "Event")
    return [name for name in broad if lexicon().read_class(name).phrases[0] & senses]


def _recall(
    known: dict[str, V], keys: list[str], look_up: Callable[[list[str]], list[V]]
) -> list[V]:
    """Each key's value, through a cache of bounded size."""
    if len(known) > MAX_NAMES:
        known.clear()
    if new := list(filterfalse(known.__contains__, dict.fromkeys(keys))):
        known.update(zip(new, look_up(new), strict=True))
    return list(map(known.__getitem__, keys))


class Entities:
    """Links as rows, each with a class set. Row 0 is NIL, however that is written."""

    def __init__(self, kb: KnowledgeBase | None, tables: Tables) -> None:
        self._kb = kb
        self.tables = tables
        self._named: dict[str, dict[str, float]] = {}
        self._descriptions: dict[str, str | None] = {}
        self.clear()

    def clear(self) -> None:
        self._rows, self._identities = HashTable(), HashTable()
        self.links = [NIL]
        """Each row's link, spelled as in the input."""
        self.keys = [NIL]
        """Each row's entity, by its one name."""
        self.identity: Ints = np.zeros(1, np.int64)
        """Equal for rows that spell the same entity."""
        self.class_set: Ints = np.zeros(1, np.int64)
        self._sets: dict[bytes, int] = {}
        self._inline: dict[tuple[str, ...], int] = {}
        self.member: Flags = np.zeros((1, len(self.tables.classes)), bool)
        """Class sets by kept classes, closed over the model's taxonomy."""
        self.nearest: Ints = np.zeros(1, np.int64)
        """For each class set, the column of the model's tables that stands for it."""

    def rows(self, links: Sequence[str]) -> Ints:
        """Number one batch's links, looking up the new ones. Earlier rows may become invalid."""
        if len(self.links) + len(self._inline) > MAX_LINKS or len(self.keys) < len(self.links):
            self.clear()  # full, or a look-up failed half-way
        rows = self._rows.get(codes := hashes(links))
        if len(absent := (rows == NONE).nonzero()[0]):
            unseen = dict.fromkeys(map(links.__getitem__, absent.tolist()))
            if new := list(filterfalse(is_nil, unseen)):
                self.links += new
                self._rows.number(hashes(new), first=len(self.keys))
                self._add(self._find(new))
            rows[absent] = np.maximum(self._rows.get(codes[absent]), 0)
        return rows

    def names(self, keys: list[str]) -> list[str]:
        """What the entities are called: by their titles, else by their labels in
        the knowledge base, else by the last parts of their identifiers."""
        names = list(keys)
        doubtful = list(compress(count(), map(not_, map(_IS_TITLE, names))))
        keys = list(map(names.__getitem__, doubtful))
        labels = self._kb.entity_names(keys) if self._kb and keys else repeat(None)
        for at, key, label in zip(doubtful, keys, labels, strict=False):
            if label or ":" in key:
                names[at] = _name(key, label)
        return names

    def keys_of(self, links: list[str]) -> list[str]:
        """Each link's entity, by its one name. No rows are added."""
        return self._find(links).keys if links else []

    def named(self, texts: list[str]) -> list[dict[str, float]]:
        """The entities that the knowledge base knows by each of some names, with their shares."""
        return _recall(self._named, texts, self._kb.named) if self._kb else [{} for _ in texts]

    def descriptions(self, rows: list[int]) -> list[str]:
        """Some rows' descriptions in the knowledge base; empty where it has none."""
        if not self._kb:
            return [""] * len(rows)
        keys = list(map(self.keys.__getitem__, rows))
        return [each or "" for each in _recall(self._descriptions, keys, self._kb.descriptions)]

    def inline_set(self, classes: list[str]) -> int:
        """The class set of a list of classes that a record gives."""
        key = tuple(classes)
        if (found := self._inline.get(key)) is None:
            row = self.tables.row_of(self._close(classes))
            if not self._kb and not row.any():  # another vocabulary, as a service's classes are
                row = self.tables.row_of(_broad_classes(classes))
            # Without a taxonomy, classes that are all unfamiliar may just be too narrow.
            found = self._sets_of(row[None])[0] if self._kb or row.any() else UNKNOWN
            self._inline[key] = found
        return found

    def classes_of(self, link: str, inline: list[str] | None) -> frozenset[str]:
        """All of an entity's classes, kept by the model or not."""
        known = self._kb.classes_of([link])[0] if self._kb else None
        return known or self._close(inline or [])

    def _close(self, classes: list[str]) -> frozenset[str]:
        names = frozenset(map(class_key, classes))
        return self._kb.close(names) | names if self._kb else names

    def _find(self, links: list[str]) -> Found:
        if self._kb:
            return self._kb.find(links, self.tables.classes)
        member = np.zeros((len(links), len(self.tables.classes)), bool)
        return Found(list(map(entity_key, links)), np.zeros(len(links), bool), member)

    def _add(self, found: Found) -> None:
        sets = np.full(len(found.keys), UNKNOWN)
        sets[found.known] = self._sets_of(found.member[found.known])
        identity = self._identities.number(hashes(found.keys), first=len(self.keys))
        self.identity = put_rows(self.identity, len(self.keys), identity)
        self.class_set = put_rows(self.class_set, len(self.keys), sets)
        self.keys += found.keys

    def _sets_of(self, member: Flags) -> list[int]:
        """The class set of each row of classes."""
        packed = np.ascontiguousarray(np.packbits(member, axis=1))
        codes = packed.view(f"V{packed.shape[1]}").ravel().tolist()
        if new := {code: at for at, code in enumerate(codes) if code not in self._sets}:
            closed = [self.tables.close(member[at]) for at in new.values()]
            self.member = np.concatenate([self.member, closed])
            self.nearest = np.concatenate([self.nearest, list(map(self.tables.nearest, closed))])
            self._sets.update(zip(new, count(len(self._sets) + 1)))
        return list(map(self._sets.__getitem__, codes))
