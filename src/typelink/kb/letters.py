"""The letters of millions of names, most of which are too plain to need parsing."""

import re
from collections.abc import Sequence

from typelink import names
from typelink.kb.spellings import spelling
from typelink.names.forms import FEMALE_TITLES, LEGAL_FORMS, MALE_TITLES, OTHER_TITLES

_QUALIFIED = re.compile(r"(.+?) \((?!The\))([^()]*)\)").fullmatch
_TITLES = names.fold(f"{MALE_TITLES} {FEMALE_TITLES} {OTHER_TITLES}").replace(" ", "|")
_LEGAL_FORMS = LEGAL_FORMS.lower()[::-1].replace(" ", "|")
_ARTICLE = re.compile(r"\nthe (?=[a-z0-9])").sub
_TITLED = re.compile(rf"\n(?=(?:{_TITLES}|the) )").sub
# These two see the text backwards, as a pattern is quick only if it starts with a fixed character.
_QUALIFIER = re.compile(r"\n\)[^()\n]*\( (?=.)").sub
_TRIMMED = re.compile(rf"\n(?=,?(?:.?'|\)|(?:{_LEGAL_FORMS}) ))").sub
_DROPPED = bytes(c for c in range(128) if not chr(c).isalnum() and chr(c) not in "\n+#_")


def unqualified(name: str) -> tuple[str, str]:
    """A name such as "Lincoln (band)" without its qualifier, and the qualifier."""
    match = _QUALIFIED(name) if name.endswith(")") else None
    return (match[1], names.fold(match[2])) if match else (name, "")


def letters(stored: Sequence[str]) -> list[str]:
    """`names.key` without spaces, of tidy names or keys of the name table, less any qualifier."""
    plain = [name.partition("\t")[0] for name in stored]
    plain = [name if name.isascii() else names.fold(name) for name in plain]
    # An underscore marks each name that needs parsing.
    text = "\n".join(["", *(name if name.isascii() else "_" for name in plain), ""]).lower()
    text = _TITLED("\n_", _ARTICLE("\n", text).replace(".", ""))
    text = _TRIMMED("\n_", _QUALIFIER("\n", text[::-1]))[::-1]
    found = text.encode().translate(None, _DROPPED).decode().split("\n")[1:-1]
    return [
        own if own.isalnum() else names.key(unqualified(spelling(name))[0]).replace(" ", "")
        for name, own in zip(stored, found, strict=True)
    ]
