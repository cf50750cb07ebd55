"""Finding a name that is spelled a little differently: other accents, full stops or dashes.

The search walks the stored trie, so it needs no index of its own.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

_LETTERS = dict(zip("øłđðıħəßæœþ", [*"olddihe", "ss", "ae", "oe", "th"], strict=True))
"""Letters that Unicode does not take apart."""
_TWO_LETTERS = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "đ": "dj"}
"""How those who lack these letters also write them."""
_ACCENTED = (range(0xC0, 0x250), range(0x370, 0x500), range(0x1E00, 0x1F00))
_APOSTROPHES, _QUOTES, _GAPS = "'’‘ʼʻ`´", '"“”„', " _-–—‐‑"
_FULL_STOP = re.compile(r"(?<=[^\W\d_])\.")
_TITLE, _CAPITAL = "\x01", "\x02"
_LONGEST = 200


def tidy(names: Sequence[str]) -> str:
    """Names as the name table spells them, one a line."""
    text = "\n".join(names).replace("_", " ")
    if text.count("\n") >= len(names) or _has_odd_spaces(text):
        text = "\n".join(" ".join(name.replace("_", " ").split()) for name in names)
    return unicodedata.normalize("NFC", text.replace("’", "'"))


def _has_odd_spaces(text: str) -> bool:
    line = f" {text} ".replace("\n", " ")
    return "  " in line or not line.isprintable()


def name_keys(names: Sequence[str]) -> list[str]:
    """Names as the name table holds them: without letter case, a tab, and then the spelling, or
    a short code for it. So the spellings in any letter case share a prefix."""
    text = tidy(names)
    rows = zip(text.casefold().split("\n"), text.split("\n"), strict=True)
    return [
        f"{folded}\t"
        if name == folded
        else f"{folded}\t{_TITLE}"
        if name == folded.title()
        else f"{folded}\t{_CAPITAL if name == folded.capitalize() else name}"
        for folded, name in rows
    ][: len(names)]


def spelling(key: str) -> str:
    """The name that a key of the name table stands for."""
    folded, code = key.split("\t")
    return {"": folded, _TITLE: folded.title(), _CAPITAL: folded.capitalize()}.get(code, code)


def plain(name: str) -> str:
    """A name without accents and full stops, and with one kind of apostrophe and of gap."""
    name = unicodedata.normalize("NFC", name).translate(_plain_characters())
    return " ".join(_FULL_STOP.sub("", name).split())


def search(trie: Any, name: str, gap: str, end: str) -> list[str]:
    """The spellings of a name that, followed by `end`, begin a key of a binary trie.

    `gap` is what the keys have between words.
    """
    name = plain(name)
    if not 0 < len(name) <= _LONGEST:
        return []
    starting, spelled, space = trie.iterkeys, _spelled(gap), gap.encode()
    reached: list[list[bytes]] = [[b""], *([] for _ in name)]
    for place in range(len(name) + 1):
        here, after_letter = reached[place], name[place - 1 : place].isalpha()
        for stem in here[:] if after_letter else ():
            if any(starting(stem + b".")):
                here += [stem + b".", stem + b"." + space]
                if name[place : place + 1] == " ":  # "J. K." is also written "J.K."
                    reached[place + 1].append(stem + b".")
        for width in (1, 2) if here else ():
            if place + width <= len(name):
                text = name[place : place + width]
                choices = spelled.get(text) or ({text.encode(): [b""]} if width == 1 else {})
                reached[place + width] += [
                    stem + lead + rest
                    for stem in dict.fromkeys(here)
                    for lead, rests in choices.items()
                    if any(starting(stem + lead))
                    for rest in rests
                    if not rest or any(starting(stem + lead + rest))
                ]
    ending = end.encode()
    return [stem.decode() for stem in dict.fromkeys(reached[-1]) if any(starting(stem + ending))]


@cache
def _plain_characters() -> dict[int, str]:
    table = {ord(mark): marks[0] for marks in (_APOSTROPHES, _QUOTES, _GAPS) for mark in marks}
    for code in chain(*_ACCENTED):
        letter = unicodedata.normalize("NFD", chr(code))[0]
        if other := _LETTERS.get(letter.lower()):
            letter = other if letter.islower() else other.capitalize()
        if letter != chr(code) and letter.isalpha():
            table[code] = letter
    return table


@cache
def _spelled(gap: str) -> dict[str, dict[bytes, list[bytes]]]:
    """The characters that plain text can stand for, grouped by their first byte, so that one
    probe of the trie rules out a whole group."""
    pairs = [(text, chr(code)) for code, text in _plain_characters().items()]
    pairs += [(text, text) for text, _ in pairs]
    for letter, text in _TWO_LETTERS.items():
        pairs += [(text, letter), (text.capitalize(), letter.upper())]
    table: dict[str, dict[bytes, list[bytes]]] = defaultdict(dict)
    for text, character in dict.fromkeys(pairs):
        if len(character) == 1 and (character not in " _" or character == gap):
            code = character.encode()
            table[text].setdefault(code[:1], []).append(code[1:])
    return dict(table)
