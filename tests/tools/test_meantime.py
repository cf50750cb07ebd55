"""From raw text to revised entities, with real taggers, the name table and DBpedia's classes."""

import pytest

from benchmarks.annotate import GOLD, TAGGERS, anchors_kb, articles, gain_rows, scores
from benchmarks.common import markdown
from typelink import evaluate
from typelink.io import jsonl

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def kb(data, tmp_path_factory):
    return anchors_kb(tmp_path_factory.mktemp("kb"))


@pytest.mark.parametrize(("tagger", "floor"), [("bert", 0.3), ("spacy", 0.2)])
def test_revision_does_not_lower_type_and_link_f1(cli, kb, tmp_path, capfd, tagger, floor):
    (folder := tmp_path / "text").mkdir()
    for article in articles(whole=False):
        (folder / f"{article['id']}.txt").write_text(article["text"], encoding="utf-8")
    revised, candidates = tmp_path / "revised.jsonl", tmp_path / "candidates.jsonl"
    tools = ["--tagger", TAGGERS[tagger], "--kb", kb]
    cli("annotate", folder, *tools, "-o", revised, "--save-candidates", candidates)

    with capfd.disabled():
        header = [TAGGERS[tagger], "type F1", "link F1", "type+link F1"]
        print("", markdown(header, gain_rows(scores(GOLD, candidates, kb))), sep="\n")
    before, after = (evaluate(GOLD, path, kb=kb)["type+link"].f1 for path in (candidates, revised))
    assert after >= before > floor
    assert any(
        each["changed"] for entry in jsonl.read(revised) for each in entry.record["mentions"]
    )
