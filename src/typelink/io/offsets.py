"""Offsets as Java and JavaScript count them (UTF-16 units) and as records do (code points)."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import partial

from typelink.errors import InputError
from typelink.records import Check, Document, Record, check

CODE_POINTS, UTF_16 = OFFSETS = ("code-points", "utf-16")

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def utf16_length(text: str) -> int:
    """The length that Java reports."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Utf16:
    """Converts offsets into one text, after one pass over it."""

    def __init__(self, text: str) -> None:
        self._points = [] if text.isascii() else [wide.start() for wide in _ASTRAL.finditer(text)]
        self._units = [point + earlier for earlier, point in enumerate(self._points)]

    def to_units(self, point: int) -> int:
        """A code-point offset in UTF-16 units."""
        return point + bisect_left(self._points, point)

    def to_points(self, unit: int) -> int:
        """A UTF-16 offset in code points; inside a surrogate pair, that character's start."""
        return unit - bisect_left(self._units, unit)


def checker(offsets: str) -> Check:
    """`records.check` for records whose offsets are in one of `OFFSETS`.

    An entry's `document` and `mentions` count code points. Its `record` stays as it came, so a
    revised copy has the caller's own offsets.
    """
    if offsets not in OFFSETS:
        raise InputError(f"offsets is {offsets!r}; use {' or '.join(OFFSETS)}")
    return check if offsets == CODE_POINTS else partial(check, adapt=_count_points)


def to_utf16(record: Record) -> Record:
    """A sound record, or a copy of it, with its offsets changed from code points to UTF-16."""
    return _moved(record, Utf16(record.get("text") or "").to_units)


def to_code_points(record: Record) -> Record:
    """The reverse of `to_utf16`."""
    return _moved(record, Utf16(record.get("text") or "").to_points)


def _moved(record: Record, move: Callable[[int], int]) -> Record:
    if not record.get("mentions"):
        return record
    mentions = [
        each | {"start": move(int(each["start"])), "end": move(int(each["end"]))}
        for each in record["mentions"]
    ]
    return record | {"mentions": mentions}


def _count_points(document: Document) -> None:
    if (text := document.text) is None:
        return
    convert = Utf16(text)
    for index, mention in enumerate(document.mentions or ()):
        given = mention.start, mention.end
        start, end = mention.start, mention.end = tuple(map(convert.to_points, given))
        if start > end:
            cause = "end before they start"
        elif end > len(text):
            cause = f"run past the text's {utf16_length(text)} units"
        elif (convert.to_units(start), convert.to_units(end)) != given:
            cause = "cut a character in half"
        elif mention.text not in (None, held := text[start:end]):
            cause = f"hold {held!r:.80}, but the mention's text is {mention.text!r:.80}"
        else:
            continue
        remedy = (
            "they fit as code points, so do not ask for UTF-16"
            if mention.text == text[slice(*given)]
            else "count UTF-16 units, with the end exclusive"
        )
        raise InputError(
            f"mentions[{index}]: the UTF-16 offsets {given[0]}-{given[1]} {cause}; {remedy}"
        )
