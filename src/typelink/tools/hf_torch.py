"""A Hugging Face token classifier as its makers saved it, run by torch."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typelink.errors import InputError, import_extra


class Layout(NamedTuple):
    """What a model's input and output look like."""

    tags: list[str]
    opening: list[int]
    closing: list[int]
    """The special tokens around every input."""
    positions: int
    """The most tokens that it can read at once."""


class TorchNetwork:
    """The exact model, on any device."""

    threads = 1  # torch has its own

    def __init__(self, name: str, device: str) -> None:
        self._torch = import_extra("torch", "hf")
        transformers = import_extra("transformers", "hf")
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # its notes on weights are checked below
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model, report = transformers.AutoModelForTokenClassification.from_pretrained(
                name, trust_remote_code=False, output_loading_info=True
            )
            self.model = model.to(device).eval()
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            raise InputError(f"cannot load the model {name!r} on {device}: {error}") from error
        finally:
            transformers.logging.set_verbosity(verbosity)
        if report["missing_keys"]:  # transformers has filled them with random numbers
            raise InputError(
                f"{name!r} is not trained for token classification; "
                "name a model that is, such as dslim/bert-base-NER"
            )
        if not tokenizer.is_fast:
            raise InputError(f"{name!r} has no fast tokenizer, so it gives no character offsets")
        if device == "cpu":
            _prefer_onednn(self._torch, model)

        probe = tokenizer("a", return_special_tokens_mask=True)  # also turns truncation off
        plain = np.flatnonzero(np.logical_not(probe["special_tokens_mask"]))
        config, longest = model.config, min(tokenizer.model_max_length, 1 << 30)
        self.tokenizer, self._padding = tokenizer.backend_tokenizer, tokenizer.pad_token_id or 0
        self.layout = Layout(
            [config.id2label[index] for index in range(config.num_labels)],
            probe["input_ids"][: plain[0]],
            probe["input_ids"][plain[-1] + 1 :],
            min(longest, getattr(config, "max_position_embeddings", longest)),
        )

    def logits(self, rows: list[list[int]]) -> NDArray[np.float32]:
        """Rows by tokens by tags. The first row is the longest."""
        ids = np.full((len(rows), len(rows[0])), self._padding, np.int64)
        mask = np.zeros_like(ids)
        for index, row in enumerate(rows):
            ids[index, : len(row)], mask[index, : len(row)] = row, 1
        torch, device = self._torch, self.model.device
        with torch.inference_mode():
            output = self.model(
                input_ids=torch.as_tensor(ids, device=device),
                attention_mask=torch.as_tensor(mask, device=device),
            )
            return np.asarray(output.logits.float().cpu())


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
