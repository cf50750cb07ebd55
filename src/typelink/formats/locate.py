"""Finding names in a text, for output that has no character offsets."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from typelink.errors import InputError
from typelink.formats.draft import Span
from typelink.kb.spellings import capitals
from typelink.names import UNSPACED, fold

_MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"[^\W_{UNSPACED}]"
WORD = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|[^\s_]")
"""A word, a mark of punctuation, or a character of a script without spaces."""

_SPACY_TOKEN = re.compile(r"\w+|[^\w\s]|\s{2,}|\n")  # close to spaCy, where extra space is a token
_SENTENCE_ENDS = {*".!?:\"'(-"}
folded = lru_cache(1 << 16)(fold)


def is_inside_word(text: str, offset: int) -> bool:
    """Whether an offset falls between two letters of one word."""
    return 0 < offset < len(text) and WORD.fullmatch(text, offset - 1, offset + 1) is not None


class WordIndex:
    """A text's words, for finding many names after one pass over it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = [word.span() for word in WORD.finditer(text)]
        self._words = [folded(text[start:end]) for start, end in self._spans]
        self._places: dict[str, list[int]] = defaultdict(list)
        for number, word in enumerate(self._words):
            self._places[word].append(number)

    def find(self, name: str, cased: bool = True) -> list[Span]:
        """Where a name stands as whole words, with or without accents.

        Its letter case must agree too, if it does anywhere in the text, and capitals are preferred
        after that. An acronym is never a common word: US is not us, nor the Us that opens a
        sentence. Where names are not `cased`, but all in capitals, only short ones are acronyms.
        """
        found = self._search([folded(word) for word in WORD.findall(name)])
        wanted = capitals(name)
        size, short = len(wanted), 4 if cased else 2
        acronym = size <= short + 1 and any(wanted) and (all(wanted) or size == 2)
        same = [each for each in found if capitals(self._text[slice(*each)]) == wanted]
        if same and (cased or acronym):
            return same
        capitalised = [each for each in found if any(capitals(self._text[slice(*each)]))]
        if not acronym:
            return capitalised or found
        return capitalised if size > short or any(map(self._is_no_opening, capitalised)) else []

    def _is_no_opening(self, span: Span) -> bool:
        """Whether a span's capitals are its own, and not those of a sentence's first word."""
        before = bisect_left(self._spans, (span[0], 0)) - 1
        inside = before >= 0 and self._words[before] not in _SENTENCE_ENDS
        return inside or self._text[slice(*span)].isupper()

    def _search(self, words: list[str]) -> list[Span]:
        if not words:
            return []
        rarest = min(range(len(words)), key=lambda n: len(self._places.get(words[n], ())))
        starts = (place - rarest for place in self._places.get(words[rarest], ()))
        return [
            (self._spans[first][0], self._spans[first + len(words) - 1][1])
            for first in starts
            if first >= 0 and self._words[first : first + len(words)] == words
        ]


def locate(text: str, names: Iterable[tuple[str, int | None]]) -> Iterator[Span]:
    """Find each name as whole words, after the one before it.

    A name that comes with its token's index takes the occurrence nearest to that; any other
    takes the next occurrence.
    """
    occurrences, tokens = cache(WordIndex(text).find), list[int]()
    reached = drift = 0
    for name, token in names:
        found = occurrences(name)
        first = bisect_left(found, (reached, 0))
        if first == len(found):
            raise InputError(
                f"the text has no {name!r:.80} after offset {reached}; "
                "use the very text that was annotated"
            )
        span = found[first]
        if token is not None:
            tokens = tokens or [each.start() for each in _SPACY_TOKEN.finditer(text)]
            expected = tokens[max(0, min(token + drift, len(tokens) - 1))]
            after = bisect_left(found, (expected, 0), first)
            _, span = min(
                (abs(bisect_left(tokens, each[0]) - token - drift), each)
                for each in found[max(first, after - 1) : after + 1]
            )
            drift = bisect_left(tokens, span[0]) - token
        reached = span[1]
        yield span
