"""What a name means: its own words, its synonyms, and the broader kinds that it implies.

A sense is a string: a phrase's key, or "#" and the number of a line of `lexicon.txt`.
"""

from collections import defaultdict
from functools import cache
from importlib import resources
from itertools import zip_longest
from typing import NamedTuple

from typelink.labels import words
from typelink.labels.words import Phrase

Senses = frozenset[str]

MAX_WORDS = 12
"""A longer name is compared only as a whole."""
_VAGUE = {
    words.stem(word)
    for word in (
        "entity", "thing", "other", "misc", "miscellaneous", "unknown", "none", "object", "item",
        "name", "named", "type", "kind", "class", "category", "mention", "term", "noun", "value",
    )
}  # fmt: skip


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
        self._in_labels: dict[str, set[str]] = defaultdict(set)
        self._in_classes: dict[str, set[str]] = defaultdict(set)
        self._parents: dict[str, list[str]] = {}
        self.items: dict[str, str] = {}
        """The name of each of Wikidata's classes that the lexicon lists."""
        path: list[str] = []
        for number, line in enumerate(text.splitlines()):
            if line.startswith("#"):
                continue
            sense, (names, _, also) = f"#{number}", line.partition("<")
            del path[(len(line) - len(line.lstrip())) // 2 :]
            self._parents[sense] = path[-1:] + sorted(self.kinds(also))
            path.append(sense)
            for name in names.split(","):
                parts = words.split(name)
                if name.startswith(" Q"):
                    self.items[name.strip()] = names.partition(",")[0].strip(" ~")
                for key in (words.key(parts), words.stem("".join(parts))):
                    self._in_labels[key].add(sense)
                    if "~" not in name:
                        self._in_classes[key].add(sense)
        self.roots = frozenset(sense for sense, above in self._parents.items() if not above)
        """The broadest kinds, such as person, place and work."""

    def kinds(self, name: str) -> Senses:
        """The kinds that have exactly this name."""
        return frozenset(self._in_labels.get(words.key(words.split(name)), ()))

    def is_vague(self, name: str) -> bool:
        """Whether a class is so broad that it tells nothing, as Agent and Entity are."""
        return (key := words.key(words.split(name))) in _VAGUE or key == "agent"

    def read_label(self, label: str) -> Reading:
        """A label's reading, which is empty if it names no kind, as "entity" does."""
        parts = words.split(label)
        while parts and words.key(parts) not in self._in_labels:
            if words.stem(parts[0]) in _VAGUE and parts[1:2] == ["of"]:  # "name of a person"
                parts = parts[3 if parts[2:3] in (["a"], ["an"], ["the"]) else 2 :]
            elif words.stem(parts[-1]) in _VAGUE or not parts[-1].isalnum():  # "city name"
                parts = parts[:-1]
            else:
                break
        if not parts:
            return Reading([], [])
        return self._read(parts, self._in_labels, words.key(words.split(label)))

    def read_class(self, name: str) -> Reading:
        parts = words.split(name)
        return self._read(parts, self._in_classes, words.key(parts))

    def _read(self, parts: list[str], known: dict[str, set[str]], whole: str) -> Reading:
        key = words.key(parts)
        listed = [] if key in known or len(parts) > MAX_WORDS else words.noun_phrases(parts)
        runs = [_shorten(phrase, known) for phrase in listed]
        phrases = [frozenset().union(*each) for each in zip_longest(*runs, fillvalue=frozenset())]
        own = frozenset({whole, key, *known.get(key, ())})
        if len(runs) == 1 and key not in phrases[0]:  # a qualifier was cut off
            phrases.insert(0, own)
        else:
            phrases[:1] = [own.union(*phrases[:1])]
        broader: list[Senses] = []
        level = frozenset().union(*phrases)
        while level := frozenset(up for each in level for up in self._parents.get(each, ())):
            broader.append(level)
        return Reading(phrases, broader)


def _shorten(phrase: Phrase, known: dict[str, set[str]]) -> list[Senses]:
    run = []
    for start in range(len(phrase)):
        key = words.key(phrase[start:])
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
