"""Finding names in a text, for output that has no character offsets."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from typelink.errors import InputError
from typelink.formats.draft import Span

_TOKEN = re.compile(r"\w+|[^\w\s]|\s{2,}|\n")  # close to spaCy, where extra space is a token
_UNSPACED = "\u2e80"  # from here on, scripts that put no space between words


def locate(text: str, names: Iterable[tuple[str, int | None]]) -> Iterator[Span]:
    """Find each name as whole words, after the one before it.

    A name that comes with its token's index takes the occurrence nearest to that; any other
    takes the next occurrence.
    """
    tokens: list[int] = []
    reached = drift = 0
    for name, index in names:
        if index is not None and not tokens:
            tokens = [token.start() for token in _TOKEN.finditer(text)]
        nearest = None
        for match in _pattern(name).finditer(text, reached):
            miss = 0 if index is None else bisect_left(tokens, match.start()) - index - drift
            if nearest is None or abs(miss) < abs(nearest[0]):
                nearest = miss, match.span()
            if miss >= 0:
                break
        if nearest is None:
            raise InputError(
                f"the text has no {name!r:.80} after offset {reached}; "
                "use the very text that was annotated"
            )
        drift += nearest[0]
        reached = nearest[1][1]
        yield nearest[1]


def _pattern(name: str) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, name.split()))
    return re.compile(rf"(?<!\w){words}(?!\w)" if name < _UNSPACED else words)
