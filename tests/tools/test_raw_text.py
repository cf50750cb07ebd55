"""From raw text to revised entities, with real taggers, the name table and DBpedia's classes."""

import pytest

from benchmarks.annotate import TAGGERS, anchors_kb
from benchmarks.common import read, track
from typelink import evaluate
from typelink.io import jsonl

pytestmark = pytest.mark.heavy

CORPUS = "oke2015/blink"  # one that may be tuned on


@pytest.fixture(scope="module")
def kb(data, tmp_path_factory):
    return anchors_kb(tmp_path_factory.mktemp("kb"))


@pytest.mark.parametrize(("tagger", "floor"), [("bert", 0.55), ("spacy", 0.45)])
def test_revision_does_not_lower_type_and_link_f1(cli, kb, tmp_path, monkeypatch, tagger, floor):
    monkeypatch.setenv("TYPELINK_CACHE", str(tmp_path / "cache"))
    texts, revised, candidates = (tmp_path / f"{name}.jsonl" for name in ("in", "out", "tools"))
    jsonl.write(({"id": each["id"], "text": each["text"]} for each in read(CORPUS)), texts)
    tools = ["--tagger", TAGGERS[tagger], "--kb", kb]
    cli("annotate", texts, *tools, "-o", revised, "--save-candidates", candidates)

    gold = track(CORPUS, "gold")
    before, after = (evaluate(gold, path, kb=kb)["type+link"].f1 for path in (candidates, revised))
    assert after > max(before, floor)
    assert any(
        each["changed"] for entry in jsonl.read(revised) for each in entry.record["mentions"]
    )
