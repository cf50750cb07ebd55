"""Putting a record together from a tool's spans, scores, chains and roles.

Errors raised here and by the reply parsers name no file: the caller adds the place.
"""

from bisect import bisect_left
from collections.abc import Iterable
from operator import itemgetter
from typing import Any, TypeVar

import msgspec

from typelink.errors import InputError
from typelink.records import NIL, Candidates, Record, is_nil

T = TypeVar("T")
Span = tuple[int, int]

_PLAIN_PUNCTUATION = str.maketrans("‘’ʼ`´“”„‐‑–—", "'''''" + '"""' + "----")
"""Tools and language models respell curly quotes and dashes."""


def as_struct(value: Any, shape: type[T], what: str) -> T:
    """A decoded reply as typed structures, with numbers read from strings too."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"this is not {what} ({error}): {value!r:.100}") from None


def candidates(scored: Iterable[tuple[str, float | None]]) -> Candidates:
    """Candidates best first; with no scores, or only zeros, a ranking or one bare answer."""
    named = [pair for pair in scored if pair[0]]
    if len(named) < 2:
        return next(({name: score} if score else name for name, score in named), None)
    ranked = sorted(named, key=lambda pair: float("inf") if pair[1] is None else -pair[1])
    scores: dict[str, float] = {}
    for name, score in ranked:
        if score is not None:
            scores.setdefault(name, score)
    if any(scores.values()):
        return scores
    names: list[Any] = list(dict.fromkeys(name for name, _ in ranked))
    return names if len(names) > 1 else names[0]


def link_candidates(scored: Iterable[tuple[str, float | None]]) -> Candidates:
    """`candidates`, with every marker of "no entity" spelled as NIL."""
    return candidates((NIL if link and is_nil(link) else link, score) for link, score in scored)


def probability(score: float | None) -> float | None:
    """A confidence, unless it is one of the values, such as -1, by which tools say "none"."""
    return score if score is not None and 0 <= score <= 1 + 1e-6 else None


def checked_name(text: str | None, start: int, end: int, name: str | None) -> str | None:
    """The text at a span, which must be the `same_name` as the tool's."""
    if not 0 <= start <= end:
        raise InputError(f"the offsets {start}-{end} are negative or out of order")
    if text is None:
        return name
    found = text[start:end]
    if end <= len(text) and (name is None or name == found or same_name(name, found)):
        return found
    there = f"has {found!r:.80} there" if end <= len(text) else f"ends at {len(text)}"
    raise InputError(
        f"{repr(name)[:80] if name else 'a mention'} is placed at {start}-{end}, but the text "
        f"{there}; use the very text that was annotated"
    )


def same_name(one: str, other: str) -> bool:
    """Whether two spellings differ at most in white space, quotes and dashes."""
    return one == other or _plain(one) == _plain(other)


def _plain(text: str) -> str:
    return "".join(text.split()).translate(_PLAIN_PUNCTUATION)


class Draft:
    """A record in the making. Offsets are code points, and each span has one mention."""

    def __init__(self, text: str | None, identifier: str | int | None = None) -> None:
        self.text, self._identifier = text, identifier
        self._mentions: dict[Span, Record] = {}
        self._names: list[Span] | None = None
        self._chains: list[list[Span]] = []
        self._frames: list[tuple[list[Span], list[Record]]] = []
        self._relations: list[tuple[Span, Span, Record]] = []

    def add(self, start: int, end: int, name: str | None = None, **fields: Any) -> Record:
        """The mention at a span, checked against the tool's `name` for it.

        Empty fields are left out, and a field that the mention already has is kept.
        """
        name = checked_name(self.text, start, end, name)
        mention = self._mentions.setdefault((start, end), {"start": start, "end": end})
        if name is not None:
            mention.setdefault("text", name)
        for field, value in fields.items():
            if value:
                mention.setdefault(field, value)
        return mention

    def _name_at(self, phrase: Span, head: Span | None) -> Span | None:
        """The named mention that a phrase stands for: its own span, or the one at its head.

        Call this once every named mention has been added.
        """
        if self._names is None:
            self._names = sorted(self._mentions)
        if head is None:
            at = bisect_left(self._names, phrase)
            return phrase if self._names[at : at + 1] == [phrase] else None
        first = bisect_left(self._names, phrase[0], key=itemgetter(0))
        last = bisect_left(self._names, head[1], key=itemgetter(0))
        around = (span for span in self._names[max(0, first - 1) : last] if span[1] >= head[1])
        return min(around, key=lambda span: (span != phrase, span[0]), default=None)

    def chain(self, phrases: Iterable[tuple[Span, Span | None]]) -> None:
        """Join phrases, given with their heads, if one is a name; the others become mentions."""
        named = {phrase: self._name_at(phrase, head) for phrase, head in phrases}
        spans = list(dict.fromkeys(name or phrase for phrase, name in named.items()))
        if len(spans) > 1 and any(named.values()):
            self._chains.append(spans)
            for span in spans:
                self.add(*span)

    def mention_at(self, phrase: Span, head: Span | None) -> Span | None:
        """The named mention, or the member of a chain, that a phrase stands for."""
        return self._name_at(phrase, head) or (phrase if phrase in self._mentions else None)

    def role(self, span: Span, label: str, score: float = 1.0) -> None:
        """Give a mention one more semantic role."""
        roles = self._mentions[span].setdefault("roles", {})
        roles[label] = max(score, roles.get(label, 0))

    def frame(self, arguments: list[Span], labelings: list[Record]) -> None:
        """Add rival ways to label the arguments of one predicate."""
        self._frames.append((arguments, labelings))

    def relation(self, subject: Span, target: Span, **fields: Any) -> None:
        """Relate two mentions. Empty fields are left out."""
        self._relations.append((subject, target, {k: each for k, each in fields.items() if each}))

    def record(self, **more: Any) -> Record:
        """The finished record, with its mentions in text order."""
        spans = sorted(self._mentions)
        index = {span: number for number, span in enumerate(spans)}
        chains = [{"mentions": sorted(map(index.__getitem__, chain))} for chain in self._chains]
        frames = [
            {"arguments": [index[span] for span in arguments], "labelings": labelings}
            for arguments, labelings in self._frames
        ]
        relations = [
            {"subject": index[subject], "object": index[target], **fields}
            for subject, target, fields in self._relations
        ]
        fields = {
            "id": self._identifier,
            "text": self.text,
            **more,
            "mentions": [self._mentions[span] for span in spans],
            "coreference": chains or None,
            "relations": relations or None,
            "frames": frames or None,
        }
        return {name: value for name, value in fields.items() if value is not None}
