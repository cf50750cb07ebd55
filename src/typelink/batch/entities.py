"""What a run has learned about the links that it met, so that each is looked up once."""

import re
from collections.abc import Sequence
from itertools import compress, filterfalse, repeat
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from typelink.arrays import NONE, Flags, Ints, to_array
from typelink.kb.base import Found, KnowledgeBase
from typelink.kb.identifiers import class_key, entity_key, title_of
from typelink.labels.classes import Classes
from typelink.labels.lexicon import lexicon
from typelink.model.counts import Tables
from typelink.records import NIL, is_nil

T = TypeVar("T", bound=np.generic)

MAX_LINKS, MAX_NAMES = 250_000, 50_000
UNKNOWN = 0
"""The class set of an entity that neither the knowledge base nor the record describes."""
_MAY_BE_NO_TITLE = re.compile("[0-9:]|^[^a-z]*+$|^[a-z]").search
"""An identifier, a ticker or a slug."""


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
    senses = frozenset().union(*(Classes(None).senses(class_key(name)) for name in classes))
    broad = ("Person", "Organisation", "Place", "Work", "Event")
    return [name for name in broad if lexicon().read_class(name).phrases[0] & senses]


class Entities:
    """Links as rows, each with a class set. Row 0 is NIL, however that is written."""

    def __init__(self, kb: KnowledgeBase | None, tables: Tables) -> None:
        self._kb = kb
        self.tables = tables
        self.clear()

    def clear(self) -> None:
        self._rows = {NIL: 0}
        self.links = [NIL]
        """Each row's link, spelled as in the input."""
        self.keys = [NIL]
        """Each row's entity, by its one name."""
        self._identities = {NIL: 0}
        self.identity: Ints = np.zeros(1, np.int64)
        """Equal for rows that spell the same entity."""
        self.class_set: Ints = np.zeros(1, np.int64)
        self._sets: dict[bytes, int] = {}
        self._inline: dict[tuple[str, ...], int] = {}
        self.member: Flags = np.zeros((1, len(self.tables.classes)), bool)
        """Class sets by kept classes, closed over the model's taxonomy."""
        self.nearest: Ints = np.zeros(1, np.int64)
        """For each class set, the column of the model's tables that stands for it."""
        self._pending: list[Flags] = []
        self._named: dict[str, dict[str, float]] = {}
        self._descriptions: dict[int, str] = {}

    def rows(self, links: Sequence[str]) -> Ints:
        """Number one batch's links, looking up the new ones. Earlier rows may become invalid."""
        if len(self.links) + len(self._inline) > MAX_LINKS or len(self.keys) < len(self.links):
            self.clear()  # full, or a look-up failed half-way
        rows = to_array(map(self._rows.get, links, repeat(NONE)), len(links), np.int64)
        if len(absent := (rows == NONE).nonzero()[0]):
            unseen = list(map(links.__getitem__, absent.tolist()))
            new = list(filterfalse(is_nil, dict.fromkeys(unseen)))
            self.links += new
            self._rows.update(zip(new, range(len(self.keys), len(self.links)), strict=True))
            if new:
                self._add(self._find(new))
            rows[absent] = to_array(map(self._rows.get, unseen, repeat(0)), len(unseen), np.int64)
        return rows

    def names(self, keys: list[str]) -> list[str]:
        """What the entities are called: by their titles, else by their labels in
        the knowledge base, else by the last parts of their identifiers."""
        names = list(keys)
        doubtful = list(compress(range(len(names)), map(_MAY_BE_NO_TITLE, names)))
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
        if len(self._named) > MAX_NAMES:
            self._named.clear()
        if self._kb and (new := list(filterfalse(self._named.__contains__, dict.fromkeys(texts)))):
            self._named.update(zip(new, self._kb.named(new), strict=True))
        return list(map(self._named.get, texts, repeat({})))

    def descriptions(self, rows: list[int]) -> list[str]:
        """Some rows' descriptions in the knowledge base; empty where it has none."""
        known = self._descriptions
        if len(known) > MAX_NAMES:
            known.clear()
        if self._kb and (new := list(filterfalse(known.__contains__, dict.fromkeys(rows)))):
            found = self._kb.descriptions([self.keys[row] for row in new])
            known.update(zip(new, [each or "" for each in found], strict=True))
        return list(map(known.get, rows, repeat("")))

    def inline_set(self, classes: list[str]) -> int:
        """The class set of a list of classes that a record gives."""
        key = tuple(classes)
        if (found := self._inline.get(key)) is None:
            row = self.tables.row_of(self._close(classes))
            if not self._kb and not row.any():  # another vocabulary, as a service's classes are
                row = self.tables.row_of(_broad_classes(classes))
            # Without a taxonomy, classes that are all unfamiliar may just be too narrow.
            found = self._inline[key] = self._set_of(row) if self._kb or row.any() else UNKNOWN
            self._settle()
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
        member = found.member[found.known]
        packed = np.packbits(member, axis=1)
        codes = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
        _, first, which = np.unique(codes, return_index=True, return_inverse=True)
        sets[found.known] = np.array([self._set_of(member[row]) for row in first], np.int64)[which]
        self._settle()
        numbers = range(len(self.keys), len(self.links))
        identity = np.fromiter(map(self._identities.setdefault, found.keys, numbers), np.int64)
        self.identity = put_rows(self.identity, len(self.keys), identity)
        self.class_set = put_rows(self.class_set, len(self.keys), sets)
        self.keys += found.keys

    def _set_of(self, row: Flags) -> int:
        if (found := self._sets.get(key := row.tobytes())) is None:
            found = self._sets[key] = len(self._sets) + 1
            self._pending.append(self.tables.close(row))
        return found

    def _settle(self) -> None:
        if self._pending:
            nearest = [self.tables.nearest(row) for row in self._pending]
            self.member = np.concatenate([self.member, self._pending])
            self.nearest = np.concatenate([self.nearest, nearest])
            self._pending = []
