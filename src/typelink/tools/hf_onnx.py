"""A token classifier's 8-bit copy, which is made once and then needs no torch to run.

The cache holds an ONNX graph and a JSON file for each model. Neither can hold code.
"""

import logging
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from typelink.errors import import_extra
from typelink.io.files import replacing
from typelink.io.machine import cache_path, cores
from typelink.tools.hf_torch import Layout, TorchNetwork

log = logging.getLogger(__name__)

_FORMAT = 1
_MAX_ERROR = 0.1
"""The most by which a copy's logits may be off, as a share of their spread."""
_SAMPLE = (
    "Angela Merkel met the directors of Siemens and the World Bank in Paris on 3 May 2021. She "
    "said that German exports to Japan had risen by 4%. Dr Chen, who was born near Lake Victoria, "
    "studied medicine at the University of Nairobi, and later played in the World Cup. "
)


class _Notes(msgspec.Struct):
    layout: Layout
    tokenizer: str


class OnnxNetwork:
    """Each batch runs on one core, with rows of one length, so no text affects another."""

    def __init__(self, graph: bytes, notes: _Notes) -> None:
        runtime = import_extra("onnxruntime", "hf")
        runtime.disable_telemetry_events()  # in case the program imported it first
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.tokenizer = import_extra("tokenizers", "hf").Tokenizer.from_str(notes.tokenizer)
        self.layout = notes.layout
        limit = os.environ.get("OMP_NUM_THREADS", "")  # as torch reads it
        self.threads = max(1, int(limit)) if limit.isdecimal() else cores()

    def logits(self, rows: list[list[int]]) -> NDArray[np.float32]:
        """Rows by tokens by tags."""
        return np.asarray(self._session.run(None, {"ids": np.array(rows, np.int64)})[0])


def fastest_network(name: str) -> OnnxNetwork | TorchNetwork:
    """The model's 8-bit copy, or the model itself where no faithful copy can be made."""
    try:
        import_extra("onnxruntime", "hf")
        stem = _cached(name)
        stem.parent.mkdir(parents=True, exist_ok=True)
        libraries = [version(each) for each in ("torch", "transformers", "onnxruntime")]
    except Exception as error:
        return _exact(name, error)
    if (failure := stem.with_suffix(f".{_digest(libraries)}.failed")).exists():
        return _exact(name, f"see {failure}")
    try:
        notes = msgspec.json.decode(stem.with_suffix(".json").read_bytes(), type=_Notes)
        return OnnxNetwork(stem.with_suffix(".onnx").read_bytes(), notes)
    except Exception:  # not made yet, or damaged; ONNX Runtime's errors have no common base
        exact = TorchNetwork(name, "cpu")
    log.info("Making an 8-bit copy of %s, once, in %s…", name, stem.parent)
    for older in set(stem.parent.iterdir()) - set(stem.parent.glob(f"*{stem.name}*")):
        older.unlink(missing_ok=True)
    try:
        with (
            replacing(stem.with_suffix(".onnx")) as graph,
            replacing(stem.with_suffix(".json")) as n,
        ):
            return _convert(exact, graph, n)
    except Exception as error:  # any model's own code may resist tracing
        with suppress(OSError):
            failure.write_text(f"{error!r}\nDelete this file to try again.\n", "utf-8")
        return _exact(name, error)


def _exact(name: str, reason: object) -> TorchNetwork:
    network = TorchNetwork(name, "cpu")
    log.info("Using the exact %s, which is slower than an 8-bit copy: %.200s", name, reason)
    return network


def _cached(name: str) -> Path:
    """Where the copy of the model's present version belongs, without an extension."""
    state: object
    if (folder := Path(name)).is_dir():
        name, files = str(folder.resolve()), sorted(folder.iterdir())
        state = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    else:  # the hub's cache names each folder after its commit
        config = import_extra("huggingface_hub", "hf").hf_hub_download(name, "config.json")
        state = Path(config).parent.name
    return cache_path() / "taggers" / _digest(name) / _digest((_FORMAT, state))


def _convert(exact: TorchNetwork, graph_path: Path, notes_path: Path) -> OnnxNetwork:
    """Write the copy, once it has matched the model on other shapes than it was traced with."""
    from typelink.tools.hf_export import export

    _, opening, closing, positions = exact.layout
    ids = exact.tokenizer.encode(_SAMPLE * 4, add_special_tokens=False).ids
    ids = ids[: min(positions, 256) - len(opening + closing)]
    parts = [ids[:1]], [ids[:5], ids[-5:]], [ids]
    batches = [[opening + row + closing for row in rows] for rows in parts]
    expected = _centred(exact, batches)
    notes = _Notes(exact.layout, exact.tokenizer.to_str())
    graph = export(exact.model, opening + ids[:9] + closing)
    network = OnnxNetwork(graph, notes)
    error = (_centred(network, batches) - expected).std() / expected.std()
    log.debug("error %s", error)
    if not error <= _MAX_ERROR:
        raise ValueError(f"the copy's scores were off by {error:.0%}")
    graph_path.write_bytes(graph)
    notes_path.write_bytes(msgspec.json.encode(notes))
    return network


def _centred(
    network: OnnxNetwork | TorchNetwork, batches: list[list[list[int]]]
) -> NDArray[np.float32]:
    """Tokens by tags, without the shift that softmax ignores."""
    logits = np.concatenate([row for rows in batches for row in network.logits(rows)])
    return np.asarray(logits - logits.mean(axis=1, keepdims=True))


def _digest(value: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(value).encode())
