"""Each label's type and classes, worked out when the label is first met."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from typelink.errors import InputError
from typelink.io.files import StrPath
from typelink.kb.identifiers import class_key
from typelink.labels import words
from typelink.labels.classes import Classes
from typelink.labels.lexicon import Reading, is_kind, lexicon
from typelink.labels.maps import BUILT_IN, FINE, LABEL_MAPS, LabelMap, load_label_map
from typelink.labels.matching import Match, Matcher

if TYPE_CHECKING:
    from typelink.arrays import Floats
    from typelink.kb.base import KnowledgeBase
    from typelink.model.counts import Tables

PASSED = -1
"""In place of a model's type: a label whose mention is left as it is."""
UNTYPED = -2
"""In place of a model's type: a label that says nothing of types."""

MAX_LABELS = 100_000
PLAUSIBLE = 0.3
"""How well a type must suit a class, beside the best type, for a label's words to choose it."""
CONTRADICTED = 0.3
"""The share of a type's counted mentions that may clash with its name's classes."""


class Meaning(NamedTuple):
    spelling: str
    """The label as the output has it."""
    type: int
    """The index of a model's type, `PASSED` or `UNTYPED`."""
    match: Match | None = None
    """Its classes. A label such as PER has none: the model's counts speak for it."""
    free: bool = False
    """Whether it is the user's own, rather than the model's or a built-in map's."""
    broad: bool = True
    """Whether it suits any entity of its type, as "human" does and "senator" does not."""


class Labels(dict[str, int]):
    """Any label, to the index of a model's type, `PASSED` or `UNTYPED`.

    Args:
        types: the model's types.
        labels: the user's label map.
        passed: further labels that pass through.
        kb: whose classes the labels are matched to.
        tables: the model's counts, which give a matched class its type.
        typed: False if the model knows none of the classes, so that its types tell nothing.
        exact: let the built-in labels and the model's own stand for their types alone.
    """

    def __init__(
        self,
        types: Sequence[str],
        labels: StrPath | None = None,
        passed: Iterable[str] = (),
        *,
        kb: "KnowledgeBase | None" = None,
        tables: "Tables | None" = None,
        typed: bool = True,
        exact: bool = False,
    ) -> None:
        self.types, self.typed, self._tables, self.exact = types, typed, tables, exact
        self.map = None if labels is None else load_label_map(labels)
        self.classes = Classes(kb)
        self._matcher = Matcher(self.classes)
        self._meanings: dict[str, Meaning] = {}
        self.plain = True
        """Whether every label so far is a type's, under its own spelling, and says no more."""
        index = {name: number for number, name in enumerate(types)}
        self._mapped: dict[str, int] = {}
        # Later entries win: the built-in maps, the model's own labels, then the user's wishes.
        for label_map in LABEL_MAPS.values():
            self._add(label_map, index)
        self._mapped |= index
        if (own := self.map) is not None:
            if own not in LABEL_MAPS.values() and (lacks := own.types.keys() - index):
                raise InputError(
                    f"{labels}: the model has no type {min(lacks)!r}; use {', '.join(types)}"
                )
            self._add(own, index)
        self._mapped |= dict.fromkeys([passed] if isinstance(passed, str) else passed, PASSED)
        self._folded = {_fold(label): label for label in self._mapped}
        if own is None and self._folded.get("unknown") == "UNKNOWN" and "UNKNOWN" not in types:
            del self._folded["unknown"]  # entity-fishing's MISC; from others it is no answer
        self._given = {
            _fold(label): [self._class(name, labels) for name in names]
            for label, names in (own.classes if own else {}).items()
        }

    def __missing__(self, label: str) -> int:
        kind = self.meaning(label).type
        self[label] = kind
        return kind

    def knows(self, label: str) -> bool:
        """Whether the model or a label map lists the label."""
        return self._listed_as(self.spelling(label)) is not None

    def spelling(self, label: str) -> str:
        """A label as the output has it: PER for B-PER, unless B-PER is listed as it is."""
        return label if label in self._mapped else words.without_position(label)

    def meaning(self, label: str) -> Meaning:
        if (found := self._meanings.get(label)) is None:
            if len(self._meanings) >= MAX_LABELS:
                self._meanings.clear()
                self.clear()
            found = self._meanings[label] = self._resolve(self.spelling(label))
            self.plain &= not (found.match or found.free) and found.spelling == label
        return found

    def broad_type(self, label: str) -> int:
        """The type that a label's words name, even where the model knows none of the classes."""
        if (listed := self._listed_as(label := self.spelling(label))) is not None:
            return self._mapped[listed]
        return self._type_of(lexicon().read_label(label), None)

    @cached_property
    def fine_types(self) -> set[int]:
        """The model's types whose names match classes, as a fitted model's may."""
        return {t for t, name in enumerate(self.types) if self.typed and self.meaning(name).match}

    @cached_property
    def unlinked(self) -> dict[int, float]:
        """The types that the model saw only with NIL, and how often."""
        if (tables := self._tables) is None or self.exact or not self.typed:
            return {}
        linked, nil = tables.counts.sum(axis=1) + tables.unknown, tables.nil.tolist()
        return {t: nil[t] for t in range(len(self.types)) if nil[t] >= 3 and not linked[t]}

    def _add(self, label_map: LabelMap, index: dict[str, int]) -> None:
        self._mapped |= dict.fromkeys(label_map.passed, PASSED)
        for name, group in label_map.types.items():
            if name in index:
                self._mapped |= dict.fromkeys(group, index[name])

    def _class(self, name: str, path: StrPath | None) -> str:
        """The key of a class that the user's map gives by its key or its name."""
        key, listed = class_key(name), self.classes.listed
        if not listed or key in listed:
            return key
        wanted = words.key(words.split(name))
        for other in listed:
            if words.key(words.split(self.classes.name(other))) == wanted:
                return other
        raise InputError(
            f"{path}: the knowledge base has no class {name!r}; see an entity's classes with "
            "`typelink kb lookup`"
        )

    def _listed_as(self, label: str) -> str | None:
        return label if label in self._mapped else self._folded.get(_fold(label))

    def _resolve(self, label: str) -> Meaning:
        listed = self._listed_as(label)
        kind = None if listed is None else self._mapped[listed]
        if kind == PASSED:
            return Meaning(label, PASSED)
        given = self._given.get(_fold(label))
        own = listed in self.types
        standard = own or (listed or "").upper() in BUILT_IN
        free = not standard or (not own and label != listed and label.upper() in FINE)
        as_type = not free and given is None and (self.exact or _is_coarse(label))
        if as_type and kind is not None and self.typed:
            return Meaning(label, kind)
        reading = lexicon().read_label(label) if given is None else Reading([], [])
        match = self._matcher.by_keys(given) if given else self._matcher.by_words(label, reading)
        if not self.typed:
            return Meaning(label, UNTYPED, match, free=True)
        if kind is None:
            kind = self._type_of(reading, match)
        broad = kind >= 0 and any(self._type_senses[kind] & each for each in reading.phrases[:1])
        if match and broad and not _is_coarse(self.types[kind]) and self._contradicted(kind, match):
            match = None
        return Meaning(label, kind, match, free, broad or (listed is not None and not match))

    def _contradicted(self, kind: int, match: Match) -> bool:
        """Whether the model saw a type with other classes than its name suggests."""
        if (tables := self._tables) is None:
            return False
        counts, names = tables.counts[kind], np.array(tables.classes)
        clashing = [
            column
            for column in counts.nonzero()[0]
            if match.weigh(self.classes.close(names[tables.sets[column]].tolist())).weight < 0
        ]
        return bool(counts[clashing].sum() > CONTRADICTED * counts.sum())

    def _type_of(self, reading: Reading, match: Match | None) -> int:
        """The type that a label's words name, unless the model gives its classes another."""
        levels = [*reading.phrases, *reading.broader]
        named = [t for level in levels for t, own in enumerate(self._type_senses) if own & level]
        if not named and "MISC" in self.types and any(map(is_kind, reading.senses())):
            named = [self.types.index("MISC")]
        if (tables := self._tables) is None or not (match and match.sure and match.closest):
            return named[0] if named else UNTYPED
        keys = match.closest
        rows = (tables.close(tables.row_of(self.classes.close([key]))) for key in keys)
        nearest = [tables.nearest(row) for row in rows]
        ratios, kept = self._ratios[nearest], self.classes.close(keys) & tables.columns.keys()
        for kind in named:
            if ratios[:, kind].max() >= PLAUSIBLE or not any(nearest):
                return kind
        # The counts overrule the words only if they cover the class, or a near ancestor of it.
        covered = any(match.weigh(self.classes.close([k])).weight > 0 for k in kept)
        return int(ratios.sum(axis=0).argmax()) if (covered if named else any(nearest)) else UNTYPED

    @cached_property
    def _ratios(self) -> "Floats":
        """Class sets by types: how well each type suits the set, beside the best one."""
        assert self._tables is not None
        ratios = self._tables.ratios()[:, : len(self.types)]
        return np.asarray(ratios / ratios.max(axis=1, keepdims=True))

    @cached_property
    def _type_senses(self) -> list[frozenset[str]]:
        return [frozenset().union(*lexicon().read_label(name).phrases[:1]) for name in self.types]

    @cached_property
    def type_matches(self) -> list[Match | None]:
        """What each type's own name says of the classes that records bring."""
        inline = Matcher(Classes(None))
        return [inline.by_words(name, lexicon().read_label(name)) for name in self.types]


def _is_coarse(label: str) -> bool:
    """Whether a label is one such as PER or GPE, whose classes only a model's counts can tell."""
    return (upper := label.strip().upper()) in BUILT_IN and upper not in FINE


def _fold(label: str) -> str:
    return label.strip().casefold()
