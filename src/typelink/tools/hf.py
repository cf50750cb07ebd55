"""Hugging Face token classification, read from the logits so that no alternative is lost."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typelink.errors import InputError
from typelink.records import Record
from typelink.tools.hf_onnx import fastest_network
from typelink.tools.hf_torch import TorchNetwork
from typelink.tools.pieces import block_starts, windows
from typelink.tools.pooling import Scheme

_INNER_HYPHEN = re.compile(r"(?<=\w)[-‐‑](?=\w)")
_DOTTED = re.compile(r"(?<![\w.])(?:[A-Z]\.){2,}(?!\w)")


class Window(NamedTuple):
    """Tokens `start:end` of a text go to the model, which answers for `first:last` of them."""

    text: int
    start: int
    end: int
    first: int
    last: int

    @property
    def size(self) -> int:
        return self.end - self.start


class HuggingFaceTagger:
    """A token classification model, by its name on the hub or its folder.

    On a CPU it runs as an 8-bit copy, unless `exact` is set or no faithful copy can be made.

    A long text is read in overlapping windows of up to `window` tokens. Most taggers were
    trained on sentences, and do worse at the far end of a full-size window. Windows of like
    length are batched, up to `batch_tokens` tokens at a time.
    """

    def __init__(
        self,
        model: str,
        *,
        device: str = "cpu",
        exact: bool = False,
        window: int = 256,
        batch_tokens: int | None = None,
    ) -> None:
        if window < 16:
            raise InputError(f"window is {window}; give 16 tokens or more")
        fast = device == "cpu" and not exact
        self._network = fastest_network(model) if fast else TorchNetwork(model, device)
        self.exact = isinstance(self._network, TorchNetwork)
        """Whether the model itself runs, and not its 8-bit copy."""
        tags, self._opening, self._closing, positions = self._network.layout
        self._scheme, self._tags = Scheme(tags), len(tags)
        self._batch_tokens = batch_tokens or (512 if device == "cpu" else 16384)
        self._width = min(positions, window) - len(self._opening) - len(self._closing)

    def tag(self, texts: Sequence[str]) -> list[list[Record]]:
        """For each text, its mentions with a score for every type."""
        whole = [text.encode(errors="replace").decode() for text in texts]  # half an emoji is "?"
        encodings = self._network.tokenizer.encode_batch(whole, add_special_tokens=False)
        scores = self._score([encoding.ids for encoding in encodings])
        return [list(self._mentions(*each)) for each in zip(texts, encodings, scores, strict=True)]

    def _score(self, tokens: list[list[int]]) -> list[NDArray[np.float32]]:
        """For each text, tokens by tags."""
        scores = [np.empty((len(ids), self._tags), np.float32) for ids in tokens]

        def run(batch: list[Window]) -> None:
            rows = [self._opening + tokens[w.text][w.start : w.end] + self._closing for w in batch]
            logits = self._network.logits(rows)[:, len(self._opening) :]
            odds = np.exp(logits - logits.max(axis=2, keepdims=True))
            shares = odds / odds.sum(axis=2, keepdims=True)
            for (text, start, _, first, last), row in zip(batch, shares, strict=True):
                scores[text][first:last] = row[first - start : last - start]

        threads = self._network.threads
        with ThreadPoolExecutor(threads) as pool:
            list((pool.map if threads > 1 else map)(run, self._batches(tokens)))
        return scores

    def _batches(self, tokens: list[list[int]]) -> Iterator[list[Window]]:
        """The longest windows first, so that the threads finish together."""
        waiting = [
            Window(index, *bounds)
            for index, ids in enumerate(tokens)
            for bounds in windows(len(ids), self._width)
        ]
        waiting.sort(key=lambda window: window.size)
        count = math.ceil(len(waiting) / self._network.threads)
        while waiting:
            batch = [longest := waiting.pop()]
            room = min(count, self._batch_tokens // (longest.size + 2))
            while (
                waiting and len(batch) < room and (self.exact or waiting[-1].size == longest.size)
            ):
                batch.append(waiting.pop())
            yield batch

    def _mentions(self, text: str, encoding: Any, scores: NDArray[np.float32]) -> Iterator[Record]:
        words = _as_in_training(text, split_words(text, encoding.offsets, encoding.word_ids))
        scores = scores[[token for token, _, _ in words]]
        # The model sees no line ends, so it would run a heading into the name below it.
        breaks = np.searchsorted([start for _, start, _ in words], block_starts(text))
        spans = self._scheme.spans(scores.argmax(axis=1).tolist(), set(breaks.tolist()))
        for first, last, label in _joined(text, words, spans):
            types = self._scheme.pool(scores[first:last], label)
            yield {"start": words[first][1], "end": words[last - 1][2], "types": types}


def _as_in_training(text: str, words: list[list[int]]) -> list[tuple[int, int, int]]:
    """There, "U.S." and "Jong-un" are one word each, so their punctuation's tags mean nothing."""
    dotted, read = {each.start(): each.end() for each in _DOTTED.finditer(text)}, 0
    kept = []
    for token, start, end in words:
        if start >= read and (end - start > 1 or not _INNER_HYPHEN.match(text, start)):
            read = max(end, dotted.get(start, 0))
            kept.append((token, start, read))
    return kept


def _joined(
    text: str, words: list[tuple[int, int, int]], spans: Iterator[tuple[int, int, str]]
) -> list[tuple[int, int, str]]:
    """Mend "Tim Berners" and "Lee". "Obama-Biden" and "New York-London" stay two names each."""
    joined: list[tuple[int, int, str]] = []
    for first, last, label in spans:
        follows = joined and joined[-1][1:] == (first, label) and last - joined[-1][0] > 2
        hyphened = follows and _INNER_HYPHEN.match(text, words[first - 1][2])
        if hyphened and label[:3].upper() in ("PER", "ORG"):
            first = joined.pop()[0]
        joined.append((first, last, label))
    return joined


def split_words(
    text: str, offsets: list[tuple[int, int]], word_ids: list[int | None]
) -> list[list[int]]:
    """Each word's first token, start and end.

    SentencePiece splits words at spaces alone and counts the space in, which would put the
    full stop into "Michigan." and make one word of a Chinese sentence.
    """
    words: list[list[int]] = []
    current = None
    for token, ((start, end), word) in enumerate(zip(offsets, word_ids, strict=True)):
        start = end - len(text[start:end].lstrip())
        if start == end:
            continue
        if (
            words
            and (
                start < words[-1][2]  # the bytes of one character
                or (word == current and not any(map(_stands_alone, text[start - 1 : start + 1])))
            )
        ):
            words[-1][2] = end
        else:
            words.append([token, start, end])
        current = word
    return words


def _stands_alone(character: str) -> bool:
    return unicodedata.category(character)[0] in "PSZ" or "\u2e80" <= character <= "\u9fff"
