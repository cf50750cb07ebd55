"""How the name table spells its names."""

import unicodedata
from collections.abc import Sequence

_TITLE, _CAPITAL = "\x01", "\x02"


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
    """The name that a key of the name table stands for. Any other name stands for itself."""
    folded, _, code = key.partition("\t")
    if code == _TITLE:
        return folded.title()
    return folded.capitalize() if code == _CAPITAL else code or folded


def capitals(name: str) -> list[bool]:
    """Which of a name's letters are capitals."""
    return [letter.isupper() for letter in name if letter.isalpha()]
