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

from typelink.errors import TypelinkError, import_extra
from typelink.io.files import clear_partials, replacing
from typelink.io.machine import cache_path, cores
from typelink.tools.hf_torch import Layout, TorchNetwork

log = logging.getLogger(__name__)

_FORMAT = 1
_MAX_ERROR = 0.05
"""The most by which a copy's logits may be off, as a share of their spread. BERT's is .01."""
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

    def __init__(self, graph: Path, notes: _Notes) -> None:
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
    """The model's 8-bit copy, or the model itself where no faithful copy can be made.

    The errors of ONNX Runtime, and of tracing a model's own code, have no common base.
    """
    try:
        import_extra("onnxruntime", "hf")
        path = _cached(name)
        libraries = [version(each) for each in ("torch", "transformers", "onnxruntime")]
    except Exception as error:
        return _exact(name, error)
    if (failure := path.with_suffix(f".{_digest(libraries)}.failed")).exists():
        return _exact(name, f"see {failure}")
    with suppress(Exception):  # not made yet, or damaged
        notes = msgspec.json.decode(path.with_suffix(".json").read_bytes(), type=_Notes)
        return OnnxNetwork(path, notes)
    exact = TorchNetwork(name, "cpu")
    try:
        clear_partials(path.parent, {path.name})
        with replacing(path) as partial:
            log.info("Making an 8-bit copy of %s, once, in %s…", name, path.parent)
            network, notes = _convert(exact, partial)
        with replacing(path.with_suffix(".json")) as partial:
            partial.write_bytes(msgspec.json.encode(notes))
        for older in set(path.parent.iterdir()) - set(path.parent.glob(f"*{path.stem}*")):
            older.unlink(missing_ok=True)
    except (OSError, MemoryError, TypelinkError) as error:  # no fault of the model's
        return _exact(name, error)
    except Exception as error:
        failure.write_text(f"{error!r}\nDelete this file to try again.\n", "utf-8")
        return _exact(name, error)
    return network


def _exact(name: str, reason: object) -> TorchNetwork:
    network = TorchNetwork(name, "cpu")
    log.info("Using the exact %s, which is slower than an 8-bit copy: %.200s", name, reason)
    return network


def _cached(name: str) -> Path:
    """Where the copy of the model's present version belongs."""
    state: object
    if (folder := Path(name)).is_dir():
        name, files = str(folder.resolve()), sorted(folder.iterdir())
        state = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    else:  # the hub's cache names each folder after its commit
        config = import_extra("huggingface_hub", "hf").hf_hub_download(name, "config.json")
        state = Path(config).parent.name
    folder = cache_path() / "taggers" / _digest(name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{_digest((_FORMAT, state))}.onnx"


def _convert(exact: TorchNetwork, path: Path) -> tuple[OnnxNetwork, _Notes]:
    """Write the copy, and check it against the model on other shapes than it was traced with."""
    from typelink.tools.hf_export import export

    _, opening, closing, positions = exact.layout
    ids = exact.tokenizer.encode(_SAMPLE * 4, add_special_tokens=False).ids
    ids = ids[: min(positions, 256) - len(opening + closing)]
    parts = [ids[:1]], [ids[:5], ids[-5:]], [ids]
    batches = [[opening + row + closing for row in rows] for rows in parts]
    expected = _centred(exact, batches)
    notes = _Notes(exact.layout, exact.tokenizer.to_str())
    export(exact.model, opening + ids[: len(ids) // 3] + closing, path)
    network = OnnxNetwork(path, notes)
    error = (_centred(network, batches) - expected).std() / expected.std()
    if not error <= _MAX_ERROR:
        raise ValueError(f"the copy's scores were off by {error:.0%}")
    return network, notes


def _centred(
    network: OnnxNetwork | TorchNetwork, batches: list[list[list[int]]]
) -> NDArray[np.float32]:
    """Tokens by tags, without the shift that softmax ignores."""
    logits = np.concatenate([row for rows in batches for row in network.logits(rows)])
    return np.asarray(logits - logits.mean(axis=1, keepdims=True))


def _digest(value: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(value).encode())
