"""A name without the accidents of its spelling."""

import re
import unicodedata
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7ff\U00020000-\U0003ffff"
"""For a character class: scripts with no space between words, or before a name's particle."""
MALE_TITLES = "mr sir herr monsieur señor signor"
FEMALE_TITLES = "mrs ms miss dame frau madame mme señora signora"
OTHER_TITLES = "dr prof professor president senator sen gov governor rep rev judge chancellor"
LEGAL_FORMS = (
    "Inc Incorporated Corp Corporation Co Company Ltd Limited LLC LLP LP PLC Plc plc Pty Pte GmbH "
    "AG KG KGaA SE SA SAS SARL SpA Srl NV BV AB AS ASA A/S Oy Oyj KK Bhd"
)

_LETTERS = dict(zip("øłđðıħəŧæœþ", [*"olddihet", "ae", "oe", "th"], strict=True))
"""Letters that Unicode does not take apart."""
_PLAIN = str.maketrans(
    _LETTERS
    | dict.fromkeys(map(chr, range(0x300, 0x370)))
    | dict.fromkeys("’‘ʼʻ`", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("–—‐‑", "-")
)


def _any_of(words: str) -> str:
    """A pattern for some words, with or without full stops, as listed or in capitals."""
    spelled = {form for word in words.split() for form in (word, word.upper(), word.title())}
    spelled -= {"As", "Se", "Sa", "Ab"}  # ordinary words
    return "|".join(r"\.?".join(form) for form in sorted(spelled, key=len, reverse=True))


_TITLES = f"{MALE_TITLES} {FEMALE_TITLES} {OTHER_TITLES}".title()
_FRONT = re.compile(rf"\n(?:(?i:the)|({_any_of(_TITLES)})\.?)[ _]+(?=\w)")
_LEGAL = rf"(?:[ _]+(?:&[ _])?(?:{_any_of(LEGAL_FORMS)})\.?,?)+"
_BACK = re.compile(rf"(?<=[^\n ,_]),?(?:({_LEGAL})?(?: ?['’][sS]?)?(?:[ _]\(The\))?)(?=\n)")
_MAY_END = re.compile(rf"(?:[ _](?:{_any_of(LEGAL_FORMS)}|\(The\))\.?,?|['’][sS]?)$").search
_WORD = re.compile(r"(?:[^\W_]|[\u0591-\u05c7\u064b-\u065f\u0900-\u0eff])+[+#]*")
_JOINED = str.maketrans("", "", ".'")
is_ideograph = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]").match
is_syllable = re.compile("[\uac00-\ud7af]").match


class Name(NamedTuple):
    words: tuple[str, ...]
    """Folded, and without the title, the legal form and the possessive."""
    title: str
    """Such as `mr` or `dr`; empty if there is none."""
    legal_form: str
    """Such as `inc`; empty if there is none."""


def fold(text: str) -> str:
    """Text without letter case and accents, and with plain quotes and dashes."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", decomposed.translate(_PLAIN))


def core(name: str) -> str:
    """A name as it is spelled, without a leading "the" or title, a legal form or a possessive."""
    return _split(name)[1]


@lru_cache(1 << 16)
def parse(name: str) -> Name:
    """A name's words, and what stood around them."""
    title, rest, legal_form = (fold(part).translate(_JOINED) for part in _split(name))
    words = _WORD.findall(rest)
    if len(words) > 1 and all(len(word) == 1 and word.isascii() for word in words):  # U. N.
        words = ["".join(words)]
    return Name(tuple(words), title, " ".join(_WORD.findall(legal_form)))


def key(name: str) -> str:
    """Equal for the spellings of one name, such as "Zentrova Corp." and "ZENTROVA's"."""
    return " ".join(parse(name).words)


def same_stem(first: str, second: str) -> bool:
    """Whether two folded words differ at most in an ending, as grammatical cases do.

    An ideograph is never an ending, and neither is a digit.
    """
    shared = len(commonprefix([first, second]))  # noqa: RUF071
    endings = first[shared:] + second[shared:]
    if is_ideograph(endings) or not (endings or "a").isalpha():
        return False
    least, most = 4, 2
    if is_syllable(first):  # Korean names have three syllables, and relatives share two
        least, most = 1 + len(endings), 1
    return not endings or (shared >= least and max(len(first), len(second)) - shared <= most)


def _split(name: str) -> tuple[str, str, str]:
    """The title, the core and the legal form."""
    line, title, legal_form = f"\n{' '.join(name.split())}\n", "", ""
    if front := _FRONT.match(line):
        line, title = f"\n{line[front.end() :]}", front[1] or ""
    if _MAY_END(line) and (back := _BACK.search(line)):
        line, legal_form = line[: back.start()], back[1] or ""
    return title, line.strip("\n"), legal_form
