"""Which of a document's unlinked names stand for one thing, as "Nora Quill" and "Quill" do."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from typelink.formats.exports.turtle import type_class
from typelink.formats.locate import WORD, folded
from typelink.formats.tools.tags import split_tag

_MAX_WORDS = 12
_TITLES = frozenset(["the", "mr", "mrs", "ms", "miss", "dr", "prof", "sir", "dame"])
_JOINING = frozenset(["of", "and", "for", "in", "at", "to", "on", "the"])


class Name(NamedTuple):
    """A name without its case and punctuation, and the kind of thing that it names."""

    words: tuple[str, ...]
    kind: str | None
    title: str = ""
    """Such as Mr or Mrs, which tell two people of one surname apart."""


@lru_cache(1 << 16)
def name_of(text: str, label: str | None) -> Name:
    """The name of a mention with this text and type."""
    words = [word for word in map(folded, WORD.findall(text)) if word.isalnum() or word in "+#'"]
    if words[-2:] == ["'", "s"]:
        del words[-2:]
    words = [word for word in words if word != "'"]
    title = words.pop(0) if len(words) > 1 and words[0] in _TITLES else ""
    if all(len(word) == 1 and word.isascii() for word in words):  # U.N.
        words = ["".join(words) or text]
    return Name(tuple(words), label and _kind(label), title if title in ("mr", "mrs") else "")


@lru_cache(1 << 10)
def _kind(label: str) -> str:
    """A label's broadest kind: a politician is a person, and a film is a work."""
    if known := type_class(split_tag(label)[1]):
        return known
    from typelink.labels.lexicon import lexicon  # slow to import, and seldom needed

    senses = lexicon().read_label(label).senses()
    named = (kind for kind in ("Person", "Organisation", "Place") if lexicon().kinds(kind) & senses)
    return next(named, None) or min(senses & lexicon().roots, default=label.casefold())


def full_names(unlinked: Iterable[Name], linked: Iterable[Name]) -> dict[Name, Name]:
    """For each unlinked name, the fullest one that stands for the same thing.

    A name that fits several fuller ones, or one that is linked, stands for itself.
    """
    fuller: dict[tuple[str, ...], dict[str | None, set[Name | None]]] = defaultdict(dict)

    def offer(name: Name, full: Name | None, forms: Iterable[tuple[str, ...]]) -> None:
        for form in forms:
            if len(owners := fuller[form].setdefault(name.kind, set())) < 2:
                owners.add(full)

    for name in set(linked):
        offer(name, None, _short_forms(name))
    names = sorted(dict.fromkeys(unlinked), key=lambda n: (-len(n.words), not n.kind, not n.title))
    titled = Counter(name.words for name in names if name.title)
    found = {}
    for name in names:
        by_kind = fuller.get(name.words, {})
        kinds = (name.kind, None) if name.kind else by_kind
        owners = set().union(*(by_kind.get(kind, ()) for kind in kinds))
        certain = len(owners) == 1 and not (name.title and titled[name.words] > 1)
        found[name] = full = (owners.pop() if certain else None) or name
        if full is name and len(owners) > 1:
            continue  # it may be any of them, so it is no further rival
        offer(name, full, [name.words, *_short_forms(name)])
    return found


def _short_forms(name: Name) -> Iterator[tuple[str, ...]]:
    """Only persons and organisations go by a part of their name: York is not New York, and
    British is not the British Masters. Nor is England the Bank of England."""
    words = name.words
    if not 1 < len(words) <= _MAX_WORDS:
        return
    if name.kind != "Person":
        yield ("".join(word[0] for word in words),)
        yield ("".join(word[0] for word in words if word not in _JOINING),)
    if name.kind not in ("Person", "Organisation", None) or "and" in words:
        return
    plain = _JOINING.isdisjoint(words)
    for cut in range(1, len(words)):
        yield from (words[:cut], words[cut:]) if plain else (words[:cut],)
    if name.kind == "Person" and plain:
        yield from ((words[0], words[-1]), (words[0][0], words[-1]))
