"""The report's file. test_browser.py tests what it shows."""

import json

import pytest
from lxml import html

from tests.evaluation.corpora import document
from typelink import InputError
from typelink.evaluation.report import write_report


def summary(path):
    return json.loads(html.parse(path).xpath("//script[@class='summary']")[0].text)


def test_the_page_is_self_contained_and_agrees_with_compare(cli, examples, tmp_path):
    gold, candidates, page = (
        examples / "news.gold.jsonl",
        examples / "news.jsonl",
        tmp_path / "r.html",
    )
    cli("report", candidates, "--gold", gold, "--method", "jpark", "-o", page)
    compared = json.loads(cli("compare", gold, candidates, "--method", "jpark", "--json").out)
    for name, contest in summary(page)["standing"]["measures"].items():
        assert (
            contest["systems"]["revised"]
            == compared["corpora"]["news"]["measures"][name]["systems"]["jpark"]
        )
    assert html.parse(page).xpath("//@src | //@href") == ["data:,"]


def test_markup_adds_no_element(tmp_path):
    def elements(text):
        mention = {"text": text, "type": text, "link": text, "links": {text: 1}}
        write_report([document(text, mention)], tmp_path / "r.html", title=text)
        assert summary(tmp_path / "r.html")["documents"] == [text]
        return [node.tag for node in html.parse(tmp_path / "r.html").iter()]

    assert elements("</script><!--<script><img src=x>$style") == elements("plain")


def test_revised_records_are_revised_again_only_on_request(cli, examples, tmp_path):
    revised, page = tmp_path / "revised.jsonl", tmp_path / "r.html"
    cli("revise", examples / "papers.jsonl", "--method", "tools", "-o", revised)
    cli("report", revised, "-o", page)
    assert "Lincoln_Motor_Company" not in summary(page)["strings"]
    assert "--overwrite" in cli("report", revised, "--method", "tools", "-o", page, status=1).err
    cli("report", revised, "--overwrite", "--method", "jpark", "-o", page)
    assert "Lincoln_Motor_Company" in summary(page)["strings"]


def test_a_failure_leaves_the_old_page(tmp_path):
    page = tmp_path / "r.html"
    page.write_text("old")
    with pytest.raises(InputError, match="document 1: a mention's `pairs`"):
        write_report([document("d", {"type": "PER", "pairs": "none"})], page)
    assert page.read_text() == "old"


@pytest.mark.parametrize("command", ["report", "compare"])
def test_the_wrong_gold_is_refused_before_revising(command, cli, examples, monkeypatch):
    monkeypatch.delattr("typelink.reviser.Reviser.revise_entries")
    gold, candidates = examples / "papers.gold.jsonl", examples / "news.jsonl"
    files = [candidates, "--gold", gold] if command == "report" else [gold, candidates]
    assert "share no documents" in cli(command, *files, status=1).err
