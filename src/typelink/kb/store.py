"""A knowledge base in one file."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np

from typelink.io.files import StrPath
from typelink.kb.base import Census, Found
from typelink.kb.container import Container, Contents
from typelink.kb.identifiers import (
    class_key,
    entity_keys,
    is_display_title,
    is_qid,
    is_trivial,
    title_key,
    yago3_key,
)
from typelink.kb.ragged import Ints, Ragged, Texts, distinct_rows, places_in
from typelink.kb.selection import Selection
from typelink.kb.spellings import plain, search, spelling, tidy
from typelink.kb.taxonomy import reachable

_CHUNK = 1 << 17
_CACHED_SELECTIONS = 4


class StoredKB:
    """A file made by `typelink kb build`. It pickles as its path."""

    def __init__(self, path: StrPath) -> None:
        self._file = Container(path)
        self.path = Path(path).absolute()
        self._tries: dict[tuple[str, Any], Any] = {}
        self._selections: dict[tuple[str, ...], Selection] = {}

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
        return Found(keys, sets > 0, selection.unpack(selection.bits(sets)))

    def classes_of(self, links: Sequence[str]) -> list[frozenset[str]]:
        sets = self._resolve(links)[1].tolist()
        starts, values = self._sets
        closed = {s: self._closure(values[starts[s] : starts[s + 1]].tolist()) for s in set(sets)}
        return [closed[s] for s in sets]

    def class_names(self, classes: Iterable[str] | None = None) -> dict[str, tuple[str, ...]]:
        """As the protocol says, or only for those of these keys that are classes here."""
        trie = self._classes
        ids = dict(trie.items()) if classes is None else {k: trie[k] for k in classes if k in trie}
        names: dict[int, tuple[str, ...]] = {}
        if self.summary.class_labels:
            owners = self._file["class_label_owners"]
            rows = np.flatnonzero(np.isin(owners, list(ids.values())))
            pairs = zip(owners[rows].tolist(), self._texts("class_label").take(rows), strict=True)
            names = {n: tuple(text for _, text in own) for n, own in groupby(pairs, itemgetter(0))}
        return {key: names.get(number, ()) for key, number in ids.items()}

    def entity_names(self, links: Sequence[str]) -> list[str | None]:
        if not self.summary.labels:
            return [None] * len(links)
        ids = self._ids(self._resolve(links)[0])
        rows = places_in(self._file["label_owners"], ids)
        texts = iter(self._texts("label").take(rows[rows >= 0]))
        return [next(texts) if row >= 0 else None for row in rows.tolist()]

    def descriptions(self, links: Sequence[str]) -> list[str | None]:
        if not self.summary.descriptions:
            return [None] * len(links)
        places = places_in(self._file["description_owners"], self._ids(self._resolve(links)[0]))
        rows = self._file["description_rows"][places[places >= 0]]
        texts = iter(self._texts("description").take(rows))
        return [next(texts) if place >= 0 else None for place in places.tolist()]

    def named(self, names: Sequence[str]) -> list[dict[str, float]]:
        if not names:
            return []
        spelled = tidy(names).split("\n")
        items = self._names.items
        rows = [items(f"{name.casefold()}\t".encode(errors="replace")) for name in spelled]
        flat = np.array([row for own in rows for _, row in own], np.int64)
        starts = self._file["name_starts"]
        entities = Ragged(starts, self._file["name_entities"]).take(flat)
        weights = Ragged(starts, self._file["name_weights"]).take(flat).values.tolist()
        keys = self._keys(entities.values)
        ends = entities.starts[np.cumsum([0, *map(len, rows)])].tolist()
        titles, sets = self._resolve(
            [n.title() if n.isupper() or n.islower() else n for n in spelled]
        )
        found = []
        for start, end, title, known in zip(ends, ends[1:], titles, sets.tolist(), strict=False):
            own: dict[str, float] = {}
            for key, weight in zip(keys[start:end], weights[start:end], strict=True):
                own[key] = own.get(key, 0.0) + weight
            if known:
                own.setdefault(title, 1.0)
            total = max(1.0, sum(own.values()))
            found.append({k: w / total for k, w in sorted(own.items(), key=lambda p: -p[1])})
        return found

    def close(self, classes: Iterable[str]) -> frozenset[str]:
        keys = {key for key in map(class_key, classes) if not is_trivial(key)}
        return self._closure([self._classes[key] for key in keys if key in self._classes]) | keys

    def has_classes(self, classes: Sequence[str]) -> list[bool]:
        return [class_key(name) in self._classes for name in classes]

    def census(self, classes: tuple[str, ...]) -> Census:
        selection, sizes = self._select(classes), self._file["set_sizes"]
        sets = np.arange(1, len(sizes))
        parts = np.array_split(sets, len(sets) // _CHUNK + 1)
        bits, which = distinct_rows(np.concatenate([selection.bits(part) for part in parts]))
        return Census(selection.unpack(bits), np.bincount(which, sizes[1:]).astype(np.int64))

    def sample(self, limit: int) -> list[str]:
        own = self._file["entity_sets"] > 0
        if len(self._file["targets"]):
            own &= self._file["targets"] == 0
        ids = np.flatnonzero(own)
        if len(ids) > limit:
            ids = ids[np.arange(limit) * len(ids) // max(limit, 1)]
        return self._keys(ids)

    def sample_names(self, limit: int) -> list[str]:
        """Up to `limit` names of the name table, spread evenly."""
        size = self.summary.names
        rows = dict.fromkeys((2 * place + 1) * size // (2 * limit) for place in range(limit))
        return [spelling(self._names.restore_key(row).decode()) for row in rows if size]

    def candidates(self, name: str) -> dict[str, float]:
        """The entities that a name can mean, with their probabilities, best first.

        A name that the table lacks gets those of its closest spellings: with other accents or
        punctuation, or else in another letter case, or else both.
        """
        starts, weights = self._file["name_starts"], Counter[str]()
        for row in self._name_rows(name):
            span = slice(starts[row], starts[row + 1])
            entities = self._keys(self._file["name_entities"][span])
            weights.update(
                dict(zip(entities, self._file["name_weights"][span].tolist(), strict=True))
            )
        total = max(1.0, weights.total())
        return {entity: weight / total for entity, weight in weights.most_common()}

    def similar_titles(self, name: str) -> list[str]:
        """The entities with classes whose titles are this name but for accents and punctuation."""
        titles = search(self._entity_bytes, name, gap="_", end="")
        keys, sets = self._resolve([title for title in titles if title in self._entities])
        return list(dict.fromkeys(compress(keys, sets.tolist())))

    def _name_rows(self, name: str) -> list[int]:
        name = tidy([name])
        folded = name.casefold()
        spellings = self._spellings(folded)
        if name in spellings:
            return [spellings[name]]
        similar, bare = dict(spellings), plain(name)
        for stem in search(self._names, folded, gap=" ", end="\t"):
            similar |= self._spellings(stem)
        same_case = [row for other, row in similar.items() if plain(other) == bare]
        return same_case or [*(spellings or similar).values()]

    def _spellings(self, folded: str) -> dict[str, int]:
        """The rows of a name in each letter case."""
        rows = self._names.items(f"{folded}\t".encode(errors="replace"))
        return {spelling(key.decode()): row for key, row in rows}

    def _texts(self, section: str) -> Texts:
        return Texts(self._file[f"{section}_starts"], self._file[f"{section}_text"])

    def _trie(self, section: str, kind: Any = marisa_trie.Trie) -> Any:
        # Not `cached_property`, whose lock in Python 3.11 can hang a forked child.
        if (trie := self._tries.get((section, kind))) is None:
            trie = self._tries[section, kind] = kind().map(self._file[section].data)
        return trie

    @property
    def _entities(self) -> Any:
        return self._trie("entity_keys")

    @property
    def _classes(self) -> Any:
        return self._trie("class_keys")

    @property
    def _names(self) -> Any:
        return self._trie("name_keys", marisa_trie.BinaryTrie)

    @property
    def _entity_bytes(self) -> Any:
        return self._trie("entity_keys", marisa_trie.BinaryTrie)

    @property
    def _sets(self) -> Ragged:
        return Ragged(self._file["set_starts"], self._file["set_classes"])

    @property
    def _parents(self) -> Ragged:
        return Ragged(self._file["parent_starts"], self._file["parents"])

    def _select(self, classes: tuple[str, ...]) -> Selection:
        if (selection := self._selections.get(classes)) is None:
            if len(self._selections) >= _CACHED_SELECTIONS:
                self._selections.clear()
            ids = [self._classes.get(class_key(name), -1) for name in classes]
            selection = self._selections[classes] = Selection(ids, self._parents, self._sets)
        return selection

    def _closure(self, ids: list[int]) -> frozenset[str]:
        starts, parents = self._parents
        seen = reachable(ids, lambda child: parents[starts[child] : starts[child + 1]].tolist())
        return frozenset(map(self._classes.restore_key, seen))

    def _resolve(self, links: Sequence[str]) -> tuple[list[str], Ints]:
        """Each link's one name and its class set, where set 0 is the empty one."""
        keys = entity_keys(links)
        ids = self._ids(keys)
        absent = (ids < 0).nonzero()[0]
        for place in absent.tolist():
            if keys[place][:1].islower() and (other := self._second_guess(keys[place])):
                ids[place] = self._ids([other])[0]
                if ids[place] >= 0:
                    keys[place] = other
        present = ids >= 0
        if len(targets := self._file["targets"]):
            targets = targets[ids] * present
            moved = targets.nonzero()[0]
            for place, key in zip(moved.tolist(), self._keys(targets[moved] - 1), strict=True):
                keys[place] = key
        return keys, self._file["entity_sets"][ids] * present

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
        if len(qids := self._file["qids"]) and (
            places := [p for p in (ids < 0).nonzero()[0].tolist() if is_qid(keys[p])]
        ):
            ranks = places_in(qids, np.array([int(keys[place][1:]) for place in places]))
            ids[places] = np.where(ranks < 0, -1, ranks + len(self._entities))
        return ids

    def _keys(self, ids: Ints) -> list[str]:
        restore, size, qids = self._entities.restore_key, len(self._entities), self._file["qids"]
        return [restore(i) if i < size else f"Q{qids[i - size]}" for i in ids.tolist()]
