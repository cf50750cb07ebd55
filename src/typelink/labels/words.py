"""The words of a label or a class's name, with the accidents of spelling taken away."""

import re
import unicodedata
from functools import lru_cache

Phrase = tuple[str, ...]

_TOKEN = re.compile(r"[^\W_]+|[,/&|]")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ASIDE = re.compile(r"\([^()]*\)|['’]s\b|[\u0300-\u036f]")
_MUTE_E = re.compile(r"(?<=[sxzho])e$")
# B- and I- mark a token's place in its span. So do E-, S-, L- and U-, but "E-book" is a word.
_POSITION = re.compile(
    r"(?!(?i:b-cells?|b-movies?|b-sides?|i-beams?)$)"
    r"(?:[BI]-|[BIESLU][-_](?=[A-Z]|(?:per|org|loc|misc)))(.+)"
).fullmatch
_AND = {"and", "or", "/", "&", "|"}
_AFTER_HEAD = {"of", "in", "for", "from", "by", "with", "at", "on", "to", "about", "that", "who"}
_NEGATIONS = {"non", "not", "no", "anti"}
_SPELLINGS = {
    "children": "child", "bacteria": "bacterium", "fungi": "fungus",
    "taxa": "taxon", "phenomena": "phenomenon", "algae": "alga", "mice": "mouse",
    "wolves": "wolf", "stadia": "stadium", "news": "news", "arms": "arms",
    "centre": "center", "theatre": "theater", "programme": "program", "tv": "television",
    "colour": "color", "harbour": "harbor", "tumour": "tumor", "neighbourhood": "neighborhood",
}  # fmt: skip


def without_position(label: str) -> str:
    """A label without the prefix that a token tagger gives it, such as the B- of B-PER."""
    return match[1] if (match := _POSITION(label)) else label


def split(text: str) -> list[str]:
    """Words in lower case and without accents, and the marks that join alternatives."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text)
    return _TOKEN.findall(_CAMEL.sub(" ", _ASIDE.sub("", text)).casefold())


@lru_cache(1 << 16)
def stem(word: str) -> str:
    """What a word's singular and plural, and its British and American spellings, share."""
    if word not in _SPELLINGS and len(word) > 2 and word[-1] == "s" and word[-2] not in "sui":
        word = word[:-1]
    word = _SPELLINGS.get(word, word).replace("isation", "ization")
    if word.endswith("men"):
        return word[:-2] + "an"
    return word[:-2] + "y" if word.endswith("ie") else _MUTE_E.sub("", word)


def key(words: Phrase | list[str]) -> str:
    """One spelling for a phrase, however its words are joined."""
    return "".join([stem(word) for word in words if word.isalnum()])


def noun_phrases(words: list[str]) -> list[Phrase]:
    """The kinds that a name lists, each ending in its head.

    "Wounds and injuries" lists two, "skin and tissue diseases" one, and "cities in Peru" or
    "glands, human" the one before the qualifier.
    """
    if not words or words[0] in _NEGATIONS:
        return []
    if "," in words:  # a comma after the last "and" starts a qualifier
        joined = max((at for at, word in enumerate(words) if word in _AND), default=0)
        words = words[: words.index(",", joined)] if "," in words[joined:] else words
    parts: list[list[str]] = [[]]
    for at, word in enumerate(words):
        if at and word in _AFTER_HEAD:
            break
        if word in _AND or word == ",":
            parts.append([])
        else:
            parts[-1].append(word)
    phrases = [tuple(part) for part in parts if part]
    if any(len(each) > 1 for each in phrases):  # a singular before the last is only a modifier
        return [each for each in phrases[:-1] if each[-1].endswith("s")] + phrases[-1:]
    return phrases
