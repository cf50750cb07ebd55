"""A knowledge base in one memory-mapped file."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np
from numpy.typing import NDArray

from typelink.io.files import StrPath
from typelink.io.locks import Lock
from typelink.kb.base import Census, Found
from typelink.kb.container import Container, Contents
from typelink.kb.identifiers import (
    class_key,
    entity_key,
    is_display_title,
    is_qid,
    is_trivial,
    title_key,
    yago3_key,
)
from typelink.kb.ragged import Ints, Ragged, Texts, distinct_rows, places_in
from typelink.kb.taxonomy import reachable

_CHUNK = 1 << 17
_CACHED_SELECTIONS = 4


def name_key(name: str) -> str:
    """A name as the name table holds it: its spellings in any letter case share a prefix."""
    name = " ".join(unicodedata.normalize("NFC", name).replace("’", "'").replace("_", " ").split())
    return f"{name.casefold()}\t{name}"


class _Selection:
    """Which of some classes each class falls under, as bits, worked out as classes are met."""

    def __init__(self, ids: Sequence[int], parents: Ragged) -> None:
        self._parents, self._width = parents, len(ids)
        self._bits = np.zeros((len(parents.starts) - 1, len(ids) // 64 + 1), "<u8")
        self._done = np.zeros(len(self._bits), bool)
        self._lock = Lock()
        for column, class_id in enumerate(ids):
            if class_id >= 0:
                self._bits[class_id, column // 64] |= np.uint64(1 << column % 64)

    def bits(self, sets: Ragged) -> Ints:
        with self._lock:
            try:
                self._climb(sets.values)
            except BaseException:  # such as Ctrl-C in a notebook, which then carries on
                self._done[:] = False
                raise
        return sets.union(self._bits)

    def unpack(self, bits: Ints) -> NDArray[np.bool_]:
        flags = np.unpackbits(bits.view(np.uint8), axis=1, count=self._width, bitorder="little")
        return flags.view(np.bool_)

    def _climb(self, classes: Ints) -> None:
        levels = []
        while len(classes := classes[~self._done[classes]]):
            classes = np.unique(classes)
            self._done[classes] = True
            levels.append((classes, self._parents.take(classes)))
            classes = levels[-1][1].values
        settled = not levels
        while not settled:  # cycles, and paths of unequal length, take more than one sweep
            settled = True
            for classes, parents in reversed(levels):
                before = self._bits.take(classes, axis=0)
                after = before | parents.union(self._bits)
                if (after != before).any():
                    self._bits[classes], settled = after, False


class StoredKB:
    """A file made by `typelink kb build`. It pickles as its path."""

    def __init__(self, path: StrPath) -> None:
        self._file = Container(path)
        self.path = Path(path).absolute()
        self._selections: dict[tuple[str, ...], _Selection] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredKB, (os.fspath(self.path),)

    def __repr__(self) -> str:
        return f"StoredKB({os.fspath(self.path)!r})"

    @property
    def summary(self) -> Contents:
        """Counts and sources."""
        return self._file.summary

    @property
    def vocabulary(self) -> str:
        return self.summary.vocabulary

    def verify(self) -> None:
        """Check every byte now, rather than each part on its first use."""
        self._file.verify()

    def find(self, links: Sequence[str], classes: tuple[str, ...] = ()) -> Found:
        keys, sets = self._resolve(links)
        if not classes:
            return Found(keys, sets > 0, np.zeros((len(keys), 0), np.bool_))
        selection = self._select(classes)
        return Found(keys, sets > 0, selection.unpack(selection.bits(self._sets.take(sets))))

    def classes_of(self, links: Sequence[str]) -> list[frozenset[str]]:
        sets = self._resolve(links)[1].tolist()
        starts, values = self._sets
        closed = {s: self._closure(values[starts[s] : starts[s + 1]].tolist()) for s in set(sets)}
        return [closed[s] for s in sets]

    def class_names(self) -> dict[str, tuple[str, ...]]:
        names: dict[int, tuple[str, ...]] = {}
        if self.summary.class_labels:
            owners = self._file["class_label_owners"]
            texts = self._texts("class_label").take(np.arange(len(owners)))
            for owner, text in zip(owners.tolist(), texts, strict=True):
                names[owner] = (*names.get(owner, ()), text)
        return {key: names.get(number, ()) for key, number in self._classes.items()}

    def entity_names(self, links: Sequence[str]) -> list[str | None]:
        if not self.summary.labels:
            return [None] * len(links)
        ids = self._ids(self._resolve(links)[0])
        rows = places_in(self._file["label_owners"], ids)
        texts = iter(self._texts("label").take(rows[rows >= 0]))
        return [next(texts) if row >= 0 else None for row in rows.tolist()]

    def close(self, classes: Iterable[str]) -> frozenset[str]:
        keys = {key for key in map(class_key, classes) if not is_trivial(key)}
        return self._closure([self._classes[key] for key in keys if key in self._classes]) | keys

    def has_classes(self, classes: Sequence[str]) -> list[bool]:
        return [class_key(name) in self._classes for name in classes]

    def census(self, classes: tuple[str, ...]) -> Census:
        selection, sizes = self._select(classes), self._file["set_sizes"]
        sets = np.arange(1, len(sizes))
        parts = np.array_split(sets, len(sets) // _CHUNK + 1)
        bits, which = distinct_rows(
            np.concatenate([selection.bits(self._sets.take(part)) for part in parts])
        )
        return Census(selection.unpack(bits), np.bincount(which, sizes[1:]).astype(np.int64))

    def sample(self, limit: int) -> list[str]:
        own = self._file["entity_sets"] > 0
        if len(self._file["targets"]):
            own &= self._file["targets"] == 0
        ids = np.flatnonzero(own)
        if len(ids) > limit:
            ids = ids[np.arange(limit) * len(ids) // max(limit, 1)]
        return self._keys(ids)

    def candidates(self, name: str) -> dict[str, float]:
        """The entities that a name can mean, with their probabilities, best first.

        A name that the table lacks gets those of its spellings in other letter cases.
        """
        key = name_key(name)
        rows = [self._names[key]] if key in self._names else []
        rows = rows or [row for _, row in self._names.items(key[: key.index("\t") + 1])]
        starts, weights = self._file["name_starts"], Counter[str]()
        for row in rows:
            span = slice(starts[row], starts[row + 1])
            entities = self._keys(self._file["name_entities"][span])
            weights.update(
                dict(zip(entities, self._file["name_weights"][span].tolist(), strict=True))
            )
        total = max(1.0, weights.total())
        return {entity: weight / total for entity, weight in weights.most_common()}

    def _texts(self, section: str) -> Texts:
        return Texts(self._file[f"{section}_starts"], self._file[f"{section}_text"])

    def _trie(self, section: str) -> Any:
        return marisa_trie.Trie().map(self._file[section].data)

    @cached_property
    def _entities(self) -> Any:
        return self._trie("entity_keys")

    @cached_property
    def _classes(self) -> Any:
        return self._trie("class_keys")

    @cached_property
    def _names(self) -> Any:
        return self._trie("name_keys")

    @cached_property
    def _sets(self) -> Ragged:
        return Ragged(self._file["set_starts"], self._file["set_classes"])

    @cached_property
    def _parents(self) -> Ragged:
        return Ragged(self._file["parent_starts"], self._file["parents"])

    def _select(self, classes: tuple[str, ...]) -> _Selection:
        if (selection := self._selections.get(classes)) is None:
            if len(self._selections) >= _CACHED_SELECTIONS:
                self._selections.clear()
            ids = [self._classes.get(class_key(name), -1) for name in classes]
            selection = self._selections[classes] = _Selection(ids, self._parents)
        return selection

    def _closure(self, ids: list[int]) -> frozenset[str]:
        starts, parents = self._parents
        seen = reachable(ids, lambda child: parents[starts[child] : starts[child + 1]].tolist())
        return frozenset(map(self._classes.restore_key, seen))

    def _resolve(self, links: Sequence[str]) -> tuple[list[str], Ints]:
        """Each link's one name and its class set, where set 0 is the empty one."""
        keys = list(map(entity_key, links))
        ids = self._ids(keys)
        for place in np.flatnonzero(ids < 0).tolist():
            if keys[place][:1].islower() and (other := self._second_guess(keys[place])):
                ids[place] = self._ids([other])[0]
                if ids[place] >= 0:
                    keys[place] = other
        present = np.flatnonzero(ids >= 0)
        sets = np.zeros(len(keys), np.int64)
        sets[present] = self._file["entity_sets"][ids[present]]
        if len(self._file["targets"]):
            targets = self._file["targets"][ids[present]]
            moved = np.flatnonzero(targets)
            names = self._keys(targets[moved] - 1)
            for place, key in zip(present[moved].tolist(), names, strict=True):
                keys[place] = key
        return keys, sets

    def _second_guess(self, key: str) -> str | None:
        if key.startswith("yago:"):  # the file holds either YAGO's ids or the titles that they are
            return None if any(self._entities.iterkeys("yago:")) else yago3_key(key)
        if key.startswith("dbpedia:"):  # a table of bare titles cannot mark Q106 as a title
            bare = self.vocabulary in ("dbpedia", "yago") and not self.summary.same_as
            return key.removeprefix("dbpedia:") if bare else None
        return title_key(key) if is_display_title(key) and self.vocabulary != "other" else None

    def _ids(self, keys: list[str]) -> Ints:
        """Each key's number, or -1. The trie numbers most keys, and QIDs follow in order."""
        ids = np.fromiter(map(self._entities.get, keys, repeat(-1)), np.int64, len(keys))
        qids = self._file["qids"]
        if len(qids) and (
            places := [p for p in np.flatnonzero(ids < 0).tolist() if is_qid(keys[p])]
        ):
            numbers = np.array([int(keys[place][1:]) for place in places], qids.dtype)
            ranks = np.searchsorted(qids, numbers).clip(max=len(qids) - 1)
            ids[places] = np.where(qids[ranks] == numbers, ranks + len(self._entities), -1)
        return ids

    def _keys(self, ids: Ints) -> list[str]:
        restore, size, qids = self._entities.restore_key, len(self._entities), self._file["qids"]
        return [restore(i) if i < size else f"Q{qids[i - size]}" for i in ids.tolist()]
