"""A Flair sequence tagger, with its scores for every tag."""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from typelink.errors import InputError, import_extra
from typelink.records import Record
from typelink.tools.pieces import Piece, gather
from typelink.tools.pooling import Scheme

_DROPPED = re.compile("[\x80-\x9f\u200b\u200c\ufe0f\ufeff]")
"""Flair deletes these, which would shift its offsets."""


class FlairTagger:
    """A `SequenceTagger`, or its name or file. Its file is a pickle, which can run code."""

    def __init__(self, model: Any, *, batch_size: int = 32) -> None:
        self._sentence = import_extra("flair.data", "flair").Sentence
        self._splitter = import_extra("flair.splitter", "flair").SegtokSentenceSplitter()
        if isinstance(model, str):
            load = import_extra("flair.models", "flair").SequenceTagger.load
            for handler in logging.getLogger("flair").handlers:  # Flair's would write among records
                if type(handler) is logging.StreamHandler:
                    handler.stream = sys.stderr
            try:
                model = load(model)
            except Exception as error:  # whatever the hub, torch or pickle raise
                raise InputError(f"cannot load the Flair model {model!r}: {error}") from error
        self._model, self._batch_size = model, batch_size
        self._tags = model.label_dictionary.get_items()
        self._scheme = Scheme(self._tags)

    def tag(self, texts: Sequence[str]) -> list[list[Record]]:
        """For each text, its mentions with a score for every type."""
        pieces: list[Piece] = []
        sentences: list[Any] = []
        for owner, text in enumerate(texts):
            text = _DROPPED.sub(" ", text)
            own = self._splitter.split(text) if text.strip() else []
            self._sentence.set_context_for_sentences(own)  # or Flair joins the texts
            pieces += [Piece(owner, each.start_position, each.text) for each in own]
            sentences += own
        self._model.predict(
            sentences, mini_batch_size=self._batch_size, return_probabilities_for_all_classes=True
        )
        return gather(len(texts), pieces, map(self._mentions, sentences))

    def _mentions(self, sentence: Any) -> Iterator[Record]:
        layer = self._model.label_type
        for span in sentence.get_spans(layer):
            scores = [
                {label.value: label.score for label in token.get_tags_proba_dist(layer)}
                for token in span
            ]
            rows = np.array([[each.get(tag, 0.0) for tag in self._tags] for each in scores])
            types = self._scheme.pool(rows, span.get_label(layer).value)
            yield {"start": span.start_position, "end": span.end_position, "types": types}
