"""Hugging Face token classification, read from the logits so that no alternative is lost."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typelink.errors import InputError, import_extra
from typelink.records import Record
from typelink.tools.pieces import windows
from typelink.tools.pooling import Scheme


class Window(NamedTuple):
    """Tokens `start:end` of a text go to the model, which answers for `first:last` of them."""

    text: int
    start: int
    end: int
    first: int
    last: int


class HuggingFaceTagger:
    """A token classification model, by its name on the hub or its folder.

    A long text is read in overlapping windows of up to `window` tokens. Most taggers were
    trained on sentences, and do worse at the far end of a full-size window. Windows of like
    length are batched, up to `batch_tokens` tokens at a time.
    """

    def __init__(
        self, model: str, *, device: str = "cpu", window: int = 256, batch_tokens: int | None = None
    ) -> None:
        if window < 16:
            raise InputError(f"window is {window}; give 16 tokens or more")
        self._torch = import_extra("torch", "hf")
        transformers = import_extra("transformers", "hf")
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # its notes on weights are checked below
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                model, trust_remote_code=False
            )
            loaded, report = transformers.AutoModelForTokenClassification.from_pretrained(
                model, trust_remote_code=False, output_loading_info=True
            )
            self._model = loaded.to(device).eval()
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            raise InputError(f"cannot load the model {model!r} on {device}: {error}") from error
        finally:
            transformers.logging.set_verbosity(verbosity)
        if report["missing_keys"]:  # transformers has filled them with random numbers
            raise InputError(
                f"{model!r} is not trained for token classification; "
                "name a model that is, such as dslim/bert-base-NER"
            )
        if not self._tokenizer.is_fast:
            raise InputError(f"{model!r} has no fast tokenizer, so it gives no character offsets")
        config = self._model.config
        self._scheme = Scheme([config.id2label[index] for index in range(config.num_labels)])
        self._batch_tokens = batch_tokens or (512 if device == "cpu" else 16384)
        if device == "cpu":
            _prefer_onednn(self._torch, self._model)

        probe = self._tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.logical_not(probe["special_tokens_mask"]))
        self._opening = probe["input_ids"][: plain[0]]
        self._closing = probe["input_ids"][plain[-1] + 1 :]
        positions = getattr(config, "max_position_embeddings", window)
        limit = min(self._tokenizer.model_max_length, positions, window)
        self._width = limit - len(self._opening) - len(self._closing)

    def tag(self, texts: Sequence[str]) -> list[list[Record]]:
        """For each text, its mentions with a score for every type."""
        if not texts:
            return []
        whole = [text.encode(errors="replace").decode() for text in texts]  # half an emoji is "?"
        encodings = self._tokenizer(
            whole, add_special_tokens=False, truncation=False, verbose=False
        ).encodings
        scores = self._score([encoding.ids for encoding in encodings])
        return [list(self._mentions(*each)) for each in zip(texts, encodings, scores, strict=True)]

    def _score(self, tokens: list[list[int]]) -> list[NDArray[np.float32]]:
        """For each text, tokens by tags."""
        scores = [np.empty((len(ids), self._model.config.num_labels), np.float32) for ids in tokens]
        waiting = [
            Window(index, *bounds)
            for index, ids in enumerate(tokens)
            for bounds in windows(len(ids), self._width)
        ]
        waiting.sort(key=lambda window: window.end - window.start)
        while waiting:
            longest = waiting[-1].end - waiting[-1].start
            count = min(len(waiting), max(1, self._batch_tokens // (longest + 2)))
            batch = [waiting.pop() for _ in range(count)]
            rows = self._run([tokens[window.text][window.start : window.end] for window in batch])
            for (text, start, _, first, last), row in zip(batch, rows, strict=True):
                scores[text][first:last] = row[first - start : last - start]
        return scores

    def _run(self, rows: list[list[int]]) -> Any:
        rows = [self._opening + row + self._closing for row in rows]
        ids = np.full((len(rows), len(rows[0])), self._tokenizer.pad_token_id or 0, np.int64)
        mask = np.zeros_like(ids)
        for index, row in enumerate(rows):
            ids[index, : len(row)], mask[index, : len(row)] = row, 1
        torch, device = self._torch, self._model.device
        with torch.inference_mode():
            logits = self._model(
                input_ids=torch.as_tensor(ids, device=device),
                attention_mask=torch.as_tensor(mask, device=device),
            ).logits
            return logits[:, len(self._opening) :].float().softmax(-1).cpu().numpy()

    def _mentions(self, text: str, encoding: Any, scores: NDArray[np.float32]) -> Iterator[Record]:
        words = split_words(text, encoding.offsets, encoding.word_ids)
        scores = scores[[token for token, _, _ in words]]
        for first, last, label in self._scheme.spans(scores.argmax(axis=1).tolist()):
            types = self._scheme.pool(scores[first:last], label)
            yield {"start": words[first][1], "end": words[last - 1][2], "types": types}


def _prefer_onednn(torch: Any, model: Any) -> None:
    """oneDNN uses AVX-512 wherever it is there, which torch's default, MKL, does not.

    The hooks are on this model alone, so torch's settings stay as the user has them.
    """
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    if wide and torch.backends.mkldnn.is_available():
        for layer in model.modules():
            if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
                layer.register_forward_pre_hook(lambda _, inputs: inputs[0].to_mkldnn())
                layer.register_forward_hook(lambda _, inputs, output: output.to_dense())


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
