"""Offsets as Java and JavaScript count them (UTF-16 units) and as records do (code points)."""

import re
from bisect import bisect_left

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
