"""Which classes each label may learn from a linker's output, when there is no gold data.

A linker answers even if the catalogue lacks the entity. Its answers for a label are believed where
the label matches their classes, where their names are the mentions', or where nothing speaks
against them.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats, Ints
from typelink.kb.base import KnowledgeBase
from typelink.kb.identifiers import title_of
from typelink.labels import Labels, words
from typelink.labels.lexicon import lexicon

ALIKE = 0.75
"""Dice's coefficient over letter trigrams, from which a name counts as the mention's."""
MOSTLY = 0.75
GOOD_NAMES = 0.5
"""The share of a label's distinct mentions that must bear their entity's name."""

log = logging.getLogger(__name__)


class ToolsChoice(NamedTuple):
    """The tools' own choice for a mention."""

    mention: int
    type: int
    link: int
    """0 for NIL."""
    text: str
    name: str | None
    """The link's name, if the record gives one."""


class Weights(NamedTuple):
    pairs: Floats
    """A log likelihood ratio for each pair, or minus infinity for one that is barred."""
    absent: set[int]
    """The types with no counterpart among the entities."""


def weigh(
    types: list[str],
    kb: KnowledgeBase,
    links: list[str],
    answers: Sequence[ToolsChoice],
    pair_type: Ints,
    pair_link: Ints,
) -> Weights:
    """Weigh pairs of a type and a link, given as indexes. The first link is NIL."""
    labels = Labels(types, kb=kb, typed=False)
    sets = [frozenset(), *labels.classes.of_all(links[1:])]
    judge = _Judge(labels, sets, [a for a in answers if a.link], _names(kb, links))
    absent = {t for t in range(len(types)) if judge.lacks_counterpart(t)}
    _report(judge, absent)
    codes, which = np.unique(pair_link * len(types) + pair_type, return_inverse=True)
    weights = [
        0.0 if not link else -np.inf if t in absent else judge.weight(t, sets[link])
        for link, t in (divmod(code, len(types)) for code in codes.tolist())
    ]
    return Weights(np.array(weights)[which], absent)


class _Judge:
    def __init__(
        self,
        labels: Labels,
        sets: list[frozenset[str]],
        answers: list[ToolsChoice],
        names: list[str | None],
    ) -> None:
        self.labels = labels
        matches = (labels.meaning(label).match for label in labels.types)
        self.matches = [match if match and match.sure else None for match in matches]
        self._roots = [lexicon().read_label(t).senses() & lexicon().roots for t in labels.types]
        self._chosen: list[Counter[frozenset[str]]] = [Counter() for _ in labels.types]
        """The known classes of the linker's answers for each type."""
        alike: dict[int, dict[str, bool]] = defaultdict(dict)
        for a in answers:
            if sets[a.link]:
                self._chosen[a.type][sets[a.link]] += 1
            if a.text and (name := a.name or names[a.link]):
                alike[a.type][a.text] = _alike(a.text, name)
        self._named = {t: sum(each.values()) / len(each) for t, each in alike.items()}
        if max(self._named.values(), default=0) < GOOD_NAMES / 2:
            self._named = {}  # the names are in another language, or are mere codes
        self._believed = {t for t, share in self._named.items() if share >= GOOD_NAMES}
        self._owners: dict[frozenset[str], set[int]] = {}

    def lacks_counterpart(self, t: int) -> bool:
        """Whether a label matches no class, and the linker's answers for it are plainly others'."""
        if self.matches[t] or t in self._believed or not (chosen := self._chosen[t]):
            return False
        enough = MOSTLY * chosen.total()
        if sum(n for classes, n in chosen.items() if self._other_kind(t, classes)) >= enough:
            return True
        unlike = self._named.get(t, 1) < max(self._named.values(), default=0) / 2
        taken = sum(n for classes, n in chosen.items() if self._owned(classes, unlike) - {t})
        return (unlike or bool(self._roots[t])) and taken >= enough

    def weight(self, t: int, classes: frozenset[str]) -> float:
        match = self.matches[t]
        if match is None or (weight := match.weigh(classes).weight) >= 0:
            return weight if match else 0.0
        # A match may miss some of a label's classes, as "drug" misses Organic Chemicals.
        missed = t in self._believed and not self._owned(classes, False)
        return weight if missed and not self._other_kind(t, classes) else -np.inf

    def _other_kind(self, t: int, classes: frozenset[str]) -> bool:
        """Whether the label and the classes name things as unlike as places and works."""
        roots = lexicon().roots & frozenset().union(*map(self.labels.classes.senses, classes))
        return bool(roots and self._roots[t] and roots.isdisjoint(self._roots[t]))

    def _owned(self, classes: frozenset[str], by_names: bool) -> set[int]:
        """The types that match these classes, and perhaps those that are believed to have them."""
        if (owners := self._owners.get(classes)) is None:
            owners = {t for t, match in enumerate(self.matches) if match and match.agrees(classes)}
            self._owners[classes] = owners
        return owners | {t for t in self._believed if by_names and classes in self._chosen[t]}


def _names(kb: KnowledgeBase, links: list[str]) -> list[str | None]:
    """Each link's stored name, or else its title, unless that is a code such as D014262."""
    titles = (title_of(key) for key in kb.find(links).keys)
    return [
        name or (title if title and sum(map(str.isalpha, title)) > len(title) / 2 else None)
        for name, title in zip(kb.entity_names(links), titles, strict=True)
    ]


def _alike(text: str, name: str) -> bool:
    """Whether a mention is spelled much like a name, or is some of its words or its initials."""
    ours, theirs = ([w for w in words.split(each) if w.isalnum()] for each in (text, name))
    if set(ours) <= set(theirs) or "".join(ours) == "".join(word[0] for word in theirs):
        return True
    one, other = (
        {f" {word} "[at : at + 3] for word in each for at in range(len(word))}
        for each in (ours, theirs)
    )
    return 2 * len(one & other) >= ALIKE * (len(one) + len(other))


def _report(judge: _Judge, absent: set[int]) -> None:
    types = judge.labels.types
    groups = {
        "Labels that match classes by name": [t for t, match in enumerate(judge.matches) if match],
        "Labels whose classes are learned from the linker alone": [
            t for t, match in enumerate(judge.matches) if not match and t not in absent
        ],
        "Labels with no counterpart in the knowledge base, whose mentions become NIL": [*absent],
    }
    for title, group in groups.items():
        if group:
            more = f" and {len(group) - 30} more" * (len(group) > 30)
            log.info("%s: %s%s.", title, ", ".join(types[t] for t in sorted(group)[:30]), more)
