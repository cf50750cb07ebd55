"""A knowledge base in one file."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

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
from typelink.kb.name_table import Match, Meanings, NameTable, is_plain_title, pooled, shares
from typelink.kb.near import NearIndex, beyond_chance, closeness, plausible
from typelink.kb.ragged import Ints, Ragged, distinct_rows, places_in, text_checksum
from typelink.kb.selection import Selection
from typelink.kb.spellings import capitals, tidy
from typelink.kb.taxonomy import reachable
from typelink.kb.tries import Tries
from typelink.kb.trigrams import TrigramIndex

_CHUNK = 1 << 17
_CACHED_SELECTIONS = 4
_QUALIFIED_TITLE = 0.25


class StoredKB:
    """A file made by `typelink kb build`. It pickles as its path."""

    def __init__(self, path: StrPath) -> None:
        self._file = Container(path)
        self.path = Path(path).absolute()
        self._entities, self._table = Tries(self._file, "entity_keys"), NameTable(self._file)
        self._class_keys = Tries(self._file, "class_keys")
        self._index: NearIndex | None = None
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
            pairs = zip(owners[rows].tolist(), self._texts("class_label", rows), strict=True)
            names = {n: tuple(text for _, text in own) for n, own in groupby(pairs, itemgetter(0))}
        return {key: names.get(number, ()) for key, number in ids.items()}

    def entity_names(self, links: Sequence[str]) -> list[str | None]:
        if not self.summary.labels:
            return [None] * len(links)
        ids = self._look_up(links)[1]
        rows = places_in(self._file["label_owners"], ids)
        texts = iter(self._texts("label", rows[rows >= 0]))
        return [next(texts) if row >= 0 else None for row in rows.tolist()]

    def descriptions(self, links: Sequence[str]) -> list[str | None]:
        texts: list[str | None] = [None] * len(links)
        if not self.summary.descriptions:
            return texts
        file = self._file
        places = places_in(file["description_owners"], self._look_up(links)[1])
        described = np.flatnonzero(places >= 0)
        rows = file["description_rows"][places[described]]
        starts, data = file["description_starts"], file.unchecked("description_text")
        columns = (
            described,
            starts[:-1][rows],
            starts[1:][rows],
            file["description_checksums"][rows],
        )
        for place, start, end, expected in zip(*(c.tolist() for c in columns), strict=True):
            if text_checksum(text := data[start:end]) != expected:
                raise file.damaged(f"the description of {links[place]} fails its checksum")
            texts[place] = str(text, "utf-8")
        return texts

    def named(self, names: Sequence[str]) -> list[dict[str, float]]:
        spelled = tidy(names).split("\n")[: len(names)]
        titles = self._titled([n.title() if n.isupper() or n.islower() else n for n in spelled])
        return [
            self._shares(title | self._table.meanings(self._table.rows(name).values()))
            for name, title in zip(spelled, titles, strict=True)
        ]

    def close(self, classes: Iterable[str]) -> frozenset[str]:
        keys, trie = {key for key in map(class_key, classes) if not is_trivial(key)}, self._classes
        return self._closure([trie[key] for key in keys if key in trie]) | keys

    def has_classes(self, classes: Sequence[str]) -> list[bool]:
        return list(map(self._classes.__contains__, map(class_key, classes)))

    def census(self, classes: tuple[str, ...]) -> Census:
        selection, sizes = self._select(classes), self._file["set_sizes"]
        sets = np.arange(1, len(sizes))
        parts = np.array_split(sets, len(sets) // _CHUNK + 1)
        bits, which = distinct_rows(np.concatenate([selection.bits(part) for part in parts]))
        return Census(selection.unpack(bits), np.bincount(which, sizes[1:]).astype(np.int64))

    def sample(self, limit: int) -> list[str]:
        self._file.check_unchanged()
        own = self._file["entity_sets"] > 0
        if len(self._file["targets"]):
            own &= self._file["targets"] == 0
        ids = np.flatnonzero(own)
        if len(ids) > limit:
            ids = ids[np.arange(limit) * len(ids) // max(limit, 1)]
        return self._keys(ids.tolist())

    def sample_names(self, limit: int) -> list[str]:
        """Up to `limit` names of the name table, spread evenly."""
        size = self.summary.names
        rows = dict.fromkeys((2 * place + 1) * size // (2 * limit) for place in range(limit))
        return [self._table.name(row) for row in rows if size]

    def candidates(self, name: str) -> dict[str, float]:
        """The entities that a name can mean, with their probabilities, best first.

        A name that the table lacks gets those of its closest spellings: with other accents or
        punctuation, or else in another letter case, or else both.
        """
        self._file.check_unchanged()
        name = tidy([name])
        rows = self._table.rows(name)
        if name in rows:
            return self._shares(self._table.meanings([rows[name]]))
        close = [each for each in self._near(name, True) if each.fit == 1 and not each.is_title]
        cased = [each for each in close if capitals(each.name) == capitals(name)]
        chosen = cased or [each for each in close if each.name in rows] or close
        return self._shares(pooled(each.weights for each in chosen))

    def matches(self, name: str, same_words: bool = False) -> list[Match[str]]:
        """The stored names and titles that are close to a name, the closest first. With
        `same_words`, the search leaves out other endings and misprints, and is quicker."""
        self._file.check_unchanged()
        return [
            Match(stored, fit, dict(zip(self._keys(own), own.values(), strict=True)), is_title)
            for stored, fit, own, is_title in self._near(tidy([name]), same_words)
        ]

    def nearest(self, name: str, limit: int) -> dict[str, float]:
        """The entities of the names that are most like this one, however unlike, with their
        similarities. The first call indexes the whole name table."""
        self._file.check_unchanged()
        found: Meanings = {}
        for row, cosine in self._trigrams.nearest(name, limit).items():
            for entity in self._table.meanings([row]):
                found.setdefault(entity, cosine)
        return dict(zip(self._keys(found), found.values(), strict=True))

    def link_counts(self, keys: Sequence[str]) -> list[float]:
        """How often each entity is linked to by its own title, where the name table has counts."""
        rows = (self._table.rows(title).values() for title in tidy(keys).split("\n"))
        ids = self._look_up(keys)[1].tolist()
        return [self._table.meanings(own).get(i, 0.0) for i, own in zip(ids, rows, strict=False)]

    def _near(self, name: str, same_words: bool) -> list[Match[int]]:
        index, size = self._near_index(), self.summary.names
        own = self._table.rows(name).values()
        numbers = sorted(index.search(name, same_words).difference(own))
        texts = [self._table.name(n) if n < size else self._entities.key(n - size) for n in numbers]
        found = [Match(self._table.name(n), 1.0, self._table.meanings([n]), False) for n in own]
        for place in plausible(name, texts):
            number, stored = numbers[place], tidy([texts[place]])
            if not (fit := closeness(name, stored)):
                continue
            if number < size:
                weights = self._table.meanings([number])
            else:  # a title's qualifier shows that others have the name too
                shared = stored.endswith(")") and not name.endswith(")")
                weights = {self._target(number - size): _QUALIFIED_TITLE if shared else 1.0}
            fit = beyond_chance(fit, stored, sum(weights.values()), len(index.numbers))
            found.append(Match(stored, fit, weights, number >= size))
        return sorted((each for each in found if each.fit and each.weights), key=lambda m: -m.fit)

    def _target(self, number: int) -> int:
        targets = self._file["targets"]
        return int(targets[number]) - 1 if len(targets) and targets[number] else number

    def _near_index(self) -> NearIndex:
        if self._index is None and "near_blocks" in self._file:
            self._index = NearIndex(*(self._file[f"near_{name}"] for name in NearIndex._fields))
        if self._index is None:  # formats 1 and 2 store none
            size, typed = self.summary.names, self._file["entity_sets"].data
            named = chain(
                ((row, key) for key, row in self._table.keys.starting("")),
                (
                    (size + number, key.replace("_", " "))
                    for key, number in self._entities.starting("")
                    if typed[number] and is_plain_title(key)
                ),
            )
            batches = iter(lambda: list(islice(named, _CHUNK)), [])
            self._index = NearIndex.of(([n for n, _ in b], [k for _, k in b]) for b in batches)
        return self._index

    def _titled(self, names: list[str]) -> list[Meanings]:
        """For each name, the entity with classes that has it as a title or a redirect."""
        ids = self._look_up([name if is_plain_title(name) else "" for name in names])[1]
        typed = self._file["entity_sets"][ids] * (ids >= 0)
        return [
            {i: 1.0} if known else {} for i, known in zip(ids.tolist(), typed.tolist(), strict=True)
        ]

    def _shares(self, weights: Meanings) -> dict[str, float]:
        best = shares(weights)
        return dict(zip(self._keys(best), best.values(), strict=True))

    def _texts(self, section: str, rows: Ints) -> list[str]:
        starts, data = self._file[f"{section}_starts"], self._file[f"{section}_text"].data
        spans = zip(starts[:-1][rows].tolist(), starts[1:][rows].tolist(), strict=True)
        return [str(data[start:end], "utf-8") for start, end in spans]

    @cached_property
    def _trigrams(self) -> TrigramIndex:
        return TrigramIndex(list(map(self._table.name, range(self.summary.names))))

    @property
    def _classes(self) -> Any:
        self._file.check_unchanged()
        return self._class_keys.trie(0)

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
        keys, ids = self._look_up(links)
        return keys, self._file["entity_sets"][ids] * (ids >= 0)

    def _look_up(self, links: Sequence[str]) -> tuple[list[str], Ints]:
        """Each link's one name, and its entity's number or -1."""
        self._file.check_unchanged()
        keys = entity_keys(links)
        ids = self._ids(keys)
        absent = (ids < 0).nonzero()[0]
        for place in absent.tolist():
            if keys[place][:1].islower() and (other := self._second_guess(keys[place])):
                ids[place] = self._ids([other])[0]
                if ids[place] >= 0:
                    keys[place] = other
        if len(targets := self._file["targets"]):
            targets = targets[ids] * (ids >= 0)
            moved = targets.nonzero()[0]
            ids[moved] = targets[moved] - 1
            for place, key in zip(moved.tolist(), self._keys(ids[moved].tolist()), strict=True):
                keys[place] = key
        return keys, ids

    def _second_guess(self, key: str) -> str | None:
        if key.startswith("yago:"):  # the file holds either YAGO's ids or the titles that they are
            return None if any(self._entities.starting("yago:")) else yago3_key(key)
        if key.startswith("dbpedia:"):  # a table of bare titles cannot mark Q106 as a title
            bare = self.vocabulary in ("dbpedia", "yago") and not self.summary.same_as
            return key.removeprefix("dbpedia:") if bare else None
        return title_key(key) if is_display_title(key) and self.vocabulary != "other" else None

    def _ids(self, keys: list[str]) -> Ints:
        """Each key's number, or -1. The trie numbers most keys, and QIDs follow in order."""
        ids = self._entities.numbers(keys)
        if len(qids := self._file["qids"]) and (
            places := [p for p in (ids < 0).nonzero()[0].tolist() if is_qid(keys[p])]
        ):
            ranks = places_in(qids, np.array([int(keys[place][1:]) for place in places]))
            ids[places] = np.where(ranks < 0, -1, ranks + len(self._entities))
        return ids

    def _keys(self, ids: Iterable[int]) -> list[str]:
        restore, size, qids = self._entities.key, len(self._entities), self._file["qids"]
        return [restore(i) if i < size else f"Q{qids[i - size]}" for i in ids]
