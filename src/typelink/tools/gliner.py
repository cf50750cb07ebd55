"""GLiNER as a tagger, which finds whatever labels it is asked for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from typelink.errors import InputError, import_extra
from typelink.formats.tools.gliner import from_entities
from typelink.records import Record, scored
from typelink.tools.pieces import Piece, gather, windows
from typelink.tools.pooling import distribution
from typelink.tools.server import sendable

LABELS = ("person", "organization", "location")

_UNLIMITED = 1 << 20  # a tokenizer with no limit states an astronomical one


class GlinerTagger:
    """A GLiNER model, or its name on the hub or its folder.

    GLiNER cuts off what is past its limits on words and on tokens, so a long text is read in
    overlapping windows. It loads a model's encoder with `trust_remote_code`, which can run code.

    Args:
        labels: What to find, in any words.
        threshold: The score that a span's best label needs.
    """

    def __init__(
        self,
        model: Any,
        labels: Sequence[str] = LABELS,
        *,
        device: str = "cpu",
        threshold: float = 0.5,
        batch_size: int = 8,
    ) -> None:
        if isinstance(labels, str) or not labels or not all(map(str.strip, labels)):
            raise InputError(f"GLiNER's labels are {labels!r}; give a list of words or phrases")
        if isinstance(model, str):
            load = import_extra("gliner", "gliner").GLiNER.from_pretrained
            try:
                model = load(model, map_location=device)
            except Exception as error:  # whatever the hub, torch or transformers raise
                raise InputError(f"cannot load the GLiNER model {model!r}: {error}") from error
        self._model, self._labels = model, list(dict.fromkeys(labels))
        self._options = {"threshold": threshold, "batch_size": batch_size}
        self._options |= {"return_class_probs": True, "multi_label": True}
        self._tokenizer = model.data_processor.transformer_tokenizer
        limit = min(self._tokenizer.model_max_length, _UNLIMITED)
        prompt = sum(self._lengths(self._labels)) + len(self._labels) + 2
        self._room = limit - prompt - self._tokenizer.num_special_tokens_to_add()
        if self._room < limit // 4:
            raise InputError(
                f"{len(self._labels)} labels leave too few of the model's {limit} tokens for the "
                "text; give fewer"
            )

    def tag(self, texts: Sequence[str]) -> list[list[Record]]:
        """For each text, its mentions with the scores of their best labels."""
        parts = [
            part for owner, text in enumerate(texts) for part in self._split(owner, sendable(text))
        ]
        pieces = [piece for piece, _ in parts]
        found = self._model.inference(
            [piece.text for piece in pieces], self._labels, **self._options
        )
        if isinstance(found, tuple):  # a relation model adds its relations
            found = found[0]
        kept = (
            [each for each in self._mentions(entities) if piece.start + each["start"] in own]
            for (piece, own), entities in zip(parts, found, strict=True)
        )
        return [list(_apart(mentions)) for mentions in gather(len(texts), pieces, kept)]

    def _mentions(self, entities: Any) -> Iterator[Record]:
        """The scores are independent of each other, so they are scaled to sum to 1.

        A token-level model scores only the labels that pass the threshold. The others share the
        doubt in its best.
        """
        ranked = any(each.get("class_probs") for each in entities)
        for mention in from_entities(entities)["mentions"]:
            scores = scored(mention["types"])
            choice = next(iter(scores))
            if not ranked and (others := [each for each in self._labels if each not in scores]):
                share = min((1 - scores[choice]) / len(others), self._options["threshold"])
                scores = scores | dict.fromkeys(others, share)
            types = distribution(scores, choice)
            yield {"start": mention["start"], "end": mention["end"], "types": types}

    def _split(self, owner: int, text: str) -> Iterator[tuple[Piece, range]]:
        """Each window, with the offsets at which the mentions that it answers for start."""
        words = list(self._model.data_processor.words_splitter(text))
        # A window is measured in shares of whichever limit a word uses more of.
        least = max(1, self._room / self._model.config.max_len)
        costs = [max(size, least) for size in self._lengths([word for word, _, _ in words])]
        for start, end, first, last in _weighted_windows(costs, self._room):
            begin, stop = words[start][1], words[end - 1][2]
            yield Piece(owner, begin, text[begin:stop]), range(words[first][1], words[last - 1][2])

    def _lengths(self, words: list[str]) -> list[int]:
        """How many tokens each word is."""
        distinct = list(dict.fromkeys(words))
        rows = [[word] for word in distinct]
        options = {"is_split_into_words": True, "add_special_tokens": False, "verbose": False}
        tokens = self._tokenizer(rows, **options)["input_ids"] if rows else []
        lengths = dict(zip(distinct, map(len, tokens), strict=True))
        return [lengths[word] for word in words]


def _weighted_windows(costs: list[float], room: int) -> Iterator[tuple[int, int, int, int]]:
    """`windows` over whole words, each of which takes some of the room."""
    edges = np.ceil(np.cumsum([0, *costs]) - 1e-6)
    longest = min(int(np.diff(edges).max(initial=0)), room // 2)
    for bounds in windows(int(edges[-1]), room - longest):
        start, end, first, last = np.searchsorted(edges, bounds).tolist()
        if first < last:
            yield start, end, first, last


def _apart(mentions: list[Record]) -> Iterator[Record]:
    """Two windows can disagree about a name where they meet; the earlier saw all of it."""
    reached = 0
    for mention in sorted(mentions, key=lambda each: each["start"]):
        if mention["start"] >= reached:
            reached = mention["end"]
            yield mention
