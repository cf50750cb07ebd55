"""What a name means: its own words, its synonyms, and the broader kinds that it implies.

A sense is a string: a phrase's key, or "#" and the number of a kind in `lexicon.txt`.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import resources
from itertools import zip_longest
from typing import NamedTuple

from typelink.labels import words
from typelink.labels.words import Phrase

Senses = frozenset[str]
Index = dict[str, set[str]]

MAX_WORDS = 12
"""A longer name is compared only as a whole."""
_VAGUE = {
    words.stem(word)
    for word in (
        "entity", "thing", "other", "misc", "miscellaneous", "unknown", "none", "object", "item",
        "name", "named", "type", "kind", "class", "category", "mention", "term", "noun", "value",
        "title",
    )
}  # fmt: skip
_SORTS = {words.stem(word) for word in ("species", "genus", "breed", "variety", "model", "series")}


class Reading(NamedTuple):
    """A name's senses, from the narrowest to the broadest."""

    phrases: list[Senses]
    """The whole name, and then its head with ever fewer modifiers, as far as a known kind."""
    broader: list[Senses]
    """That kind's parents, then their parents, and so on."""

    def senses(self) -> Senses:
        return frozenset().union(*self.phrases, *self.broader)


class Lexicon:
    def __init__(self, text: str) -> None:
        self._in_labels: Index = defaultdict(set)
        self._in_classes: Index = defaultdict(set)
        self._if_allowed: Index = defaultdict(set)
        self._parents: dict[str, list[str]] = {}
        self.items: dict[str, str] = {}
        """The name of each of Wikidata's classes that the lexicon lists."""
        self.plain_words: list[str] = []
        """The names of one word that have no other common sense."""
        path: list[str] = []
        for line in text.splitlines():
            if not line.startswith("#"):
                own, _, narrower = line.partition(";")
                names, _, also = own.partition("<")
                del path[(len(line) - len(line.lstrip())) // 2 :]
                parents = [*path[-1:], *self.kinds(also)]
                path.append(self._add(names, parents, leading=True))
                for name in narrower.split(",") if narrower else ():
                    self._add(name.replace("=", ","), path[-1:], leading=False)
        self.roots = frozenset(sense for sense, above in self._parents.items() if not above)
        """The broadest kinds, such as person, place and work."""

    def kinds(self, name: str) -> Senses:
        """The kinds that have exactly this name."""
        return frozenset(self._in_labels.get(words.key(words.split(name)), ()))

    def read_label(self, label: str) -> Reading:
        """A label's reading, which is empty if it names no kind, as "entity" does."""
        whole = parts = words.split(label)
        while parts and (shorter := self._without_padding(parts)) != parts:
            parts = shorter
        return self._read(parts, self._in_labels, words.key(whole)) if parts else Reading([], [])

    def read_class(self, name: str, loosely: bool = False) -> Reading:
        """A class's reading; `loosely` also takes words that have other common senses."""
        parts = words.split(name)
        return self._read(
            parts, self._if_allowed if loosely else self._in_classes, words.key(parts)
        )

    def is_vague(self, name: str) -> bool:
        """Whether a class is so broad that it tells nothing, as Agent and Entity are."""
        return (key := words.key(words.split(name))) in _VAGUE or key == "agent"

    def above(self, senses: Iterable[str]) -> list[Senses]:
        """The parents of some kinds, then their parents, and so on."""
        levels = []
        while senses := frozenset(up for each in senses for up in self._parents.get(each, ())):
            levels.append(senses)
        return levels

    def _add(self, listed: str, parents: list[str], leading: bool) -> str:
        """Make a kind with these names, and return its sense."""
        sense, names = f"#{len(self._parents)}", [name.strip() for name in listed.split(",")]
        self._parents[sense] = parents
        for name in names:
            if name.startswith("Q"):
                self.items[name] = names[0].lstrip("~")
            self.plain_words += [name] if name.isalpha() and name.islower() else []
            parts = words.split(name)
            for key in (words.key(parts), words.stem("".join(parts))):
                self._in_labels["*" * name.startswith("*") + key].add(sense)
                if name[0] not in "~*":
                    self._in_classes[key].add(sense)
                if name[0] not in "~*" or (leading and name == names[0]):
                    self._if_allowed[key].add(sense)
        return sense

    def _without_padding(self, parts: list[str]) -> list[str]:
        """Leaves "person" of "name of a person", and "bird" of "bird species"."""
        first, last = words.stem(parts[0]), words.stem(parts[-1])
        if words.key(parts) in self._in_labels:
            return parts
        if first in _VAGUE | _SORTS and parts[1:2] == ["of"]:
            return parts[3 if parts[2:3] in (["a"], ["an"], ["the"]) else 2 :]
        sorted_kind = last in _SORTS and words.key(parts[-2:-1]) in self._in_labels
        if sorted_kind and words.key(parts[-2:]) not in self._in_labels:
            return parts[:-1]
        return parts[:-1] if last in _VAGUE or not last.isalnum() else parts

    def _read(self, parts: list[str], known: Index, whole: str) -> Reading:
        key = words.key(parts)
        listed = [] if key in known or len(parts) > MAX_WORDS else words.noun_phrases(parts)
        runs = [_shorten(phrase, known) for phrase in listed]
        if len(runs) > 1:  # "/person/politician" is a politician, and not just any person
            implied = frozenset().union(*self.above(each for run in runs for each in run[-1]))
            runs = [run for run in runs if implied.isdisjoint(run[-1])]
        phrases = [frozenset().union(*each) for each in zip_longest(*runs, fillvalue=frozenset())]
        own = frozenset({whole, key, *known.get(key, ())})
        if len(listed) == 1 and key not in phrases[0]:  # a qualifier was cut off
            phrases.insert(0, own)
        else:
            phrases[:1] = [own.union(*phrases[:1])]
        return Reading(phrases, self.above(frozenset().union(*phrases)))


def _shorten(phrase: Phrase, known: Index) -> list[Senses]:
    """The senses of a phrase with ever fewer modifiers, as far as one that is known."""
    run: list[Senses] = []
    for start in range(len(phrase)):
        key = words.key(phrase[start:])
        if start and "*" + key in known:
            return [*run, frozenset(known["*" + key])]
        if key not in _VAGUE:
            run.append(frozenset({key, *known.get(key, ())}))
        if key in known:
            break
    return run or [frozenset()]


def is_kind(sense: str) -> bool:
    """Whether a sense is one of the lexicon's, rather than a mere phrase."""
    return sense.startswith("#")


@cache
def lexicon() -> Lexicon:
    return Lexicon((resources.files("typelink.labels") / "lexicon.txt").read_text("utf-8"))
