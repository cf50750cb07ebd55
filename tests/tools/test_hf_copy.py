"""The 8-bit copy of a token classifier: its cache, and the way back to the exact model."""

import logging
import os
import subprocess
import sys

import numpy as np
import pytest

from typelink.tools import HuggingFaceTagger
from typelink.tools.hf_onnx import OnnxNetwork, fastest_network
from typelink.tools.hf_torch import TorchNetwork

pytestmark = pytest.mark.heavy

TEXTS = ["Angela Merkel flew to Paris.", "Oslo", "", "Boeing sued Airbus, and lost. " * 40]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "typelink")
    monkeypatch.setenv("TYPELINK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def save(tmp_path):
    """Saves a small model with random weights, and returns its folder."""
    import torch
    import transformers

    def save(kind="bert", seed=0):
        torch.manual_seed(seed)
        tokenizer = transformers.AutoTokenizer.from_pretrained("dslim/bert-base-NER")
        tags = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC"]))
        size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(tokenizer), id2label=tags, pad_token_id=0, **size
        )
        model = transformers.AutoModelForTokenClassification.from_config(config)
        for part in (tokenizer, model):
            part.save_pretrained(tmp_path / "model")
        return str(tmp_path / "model")

    return save


@pytest.mark.parametrize("kind", ["bert", "distilbert", "xlm-roberta", "deberta-v2", "albert"])
def test_the_copy_scores_as_the_model_does(save, kind):
    copy, model = fastest_network(folder := save(kind)), TorchNetwork(folder, "cpu")
    assert isinstance(copy, OnnxNetwork)
    rows = np.random.default_rng(0).integers(1000, 2000, (3, 40)).tolist()
    expected = model.logits(rows)
    assert np.abs(copy.logits(rows) - expected).mean() < 0.05 * expected.std()


def test_a_text_gets_the_same_scores_in_any_company(save):
    tagger = HuggingFaceTagger(save())
    alone = [tagger.tag([text])[0] for text in TEXTS]
    assert any(alone)
    assert tagger.tag(TEXTS * 3) == alone * 3


def test_a_later_run_imports_no_torch_and_reports_to_nobody(save, tmp_path):
    expected = HuggingFaceTagger(folder := save()).tag(TEXTS)
    script = f"""
import sys
from typelink.tools import HuggingFaceTagger
assert HuggingFaceTagger({folder!r}).tag({TEXTS!r}) == {expected!r}
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    # ONNX Runtime reads the variable as it is imported, so stop before that if it is unset.
    guard = """
import os, sys
def check(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        os.environ.get("ORT_DISABLE_TELEMETRY") == "1" or os._exit(3)
sys.addaudithook(check)
"""
    variables = {n: value for n, value in os.environ.items() if n != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", guard + script], check=True, env=variables)


def test_a_retrained_model_or_a_damaged_copy_is_converted_again(save, cache):
    first = HuggingFaceTagger(save()).tag(TEXTS)
    second = HuggingFaceTagger(folder := save(seed=1)).tag(TEXTS)
    assert first != second
    files = sorted(cache.glob("*/*/*"))
    assert [each.suffix for each in files] == [".json", ".onnx"]
    for file in files:
        file.write_bytes(file.read_bytes()[:1000])
        assert HuggingFaceTagger(folder).tag(TEXTS) == second


def refuse(*_, **__):
    raise RuntimeError("no such operator")


@pytest.mark.parametrize(
    ("target", "value"),
    [("torch.onnx.export", refuse), ("typelink.tools.hf_export._LARGEST_WEIGHT", 1)],
    ids=["cannot be traced", "is unfaithful"],
)
def test_the_exact_model_serves_if_the_copy(save, monkeypatch, caplog, target, value):
    monkeypatch.setattr(target, value)
    expected = HuggingFaceTagger(folder := save(), exact=True).tag(TEXTS)
    for _ in range(2):
        assert HuggingFaceTagger(folder).tag(TEXTS) == expected
    assert (caplog.text.count("Making"), caplog.text.count("Using the exact")) == (1, 2)


def test_the_exact_model_serves_without_a_cache_or_the_runtime(save, cache, monkeypatch):
    cache.touch()
    assert HuggingFaceTagger(folder := save()).exact
    cache.unlink()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert HuggingFaceTagger(folder).exact


def test_the_command_can_ask_for_the_exact_model(save, cli, small_kb, examples, cache):
    command = ["annotate", examples / "lincoln.txt", "--kb", small_kb, f"--tagger=hf:{save()}"]
    cli(*command, "--exact-tagger")
    assert not cache.exists()
    cli(*command)
    assert list(cache.glob("*/*/*.onnx"))
