"""The report's file. test_browser.py tests what it shows."""

import json

import pytest
from lxml import html

from tests.evaluation.corpora import document
from typelink import InputError, build_kb
from typelink.evaluation.report import write_report
from typelink.evaluation.review import write_sample
from typelink.io import jsonl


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
    for name, result in summary(page)["comparison"]["measures"].items():
        assert (
            result["systems"]["revised"]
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


def test_the_page_names_the_method_model_and_knowledge_base_but_no_folder(cli, examples, tmp_path):
    kb, page = tmp_path / "small.kb", tmp_path / "r.html"
    build_kb(kb, types=examples / "types.tsv", taxonomy=examples / "taxonomy.tsv")
    cli("report", examples / "papers.jsonl", "--kb", kb, "--method", "jpark", "-o", page)
    assert summary(page)["setup"] == {
        "Method": "jpark",
        "Model": "packaged, for dbpedia",
        "Knowledge base": "small.kb",
    }


def test_workers_and_short_runs_give_the_same_figures(cli, examples, save, tmp_path, monkeypatch):
    gold, candidates = (
        save(name, [each.record | {"id": None} for each in jsonl.read(examples / name)])
        for name in ("news.gold.jsonl", "news.jsonl")
    )

    def page(workers):
        path = tmp_path / "r.html"
        cli(
            "report", candidates, "--gold", gold, "--method=jpark", "--workers", workers, "-o", path
        )
        return summary(path)

    whole = page(1)
    monkeypatch.setattr("typelink.jobs.reporting._RUN_BYTES", 1)
    split = page(2)
    assert (len(whole.pop("blockSizes")), len(split.pop("blockSizes"))) == (1, 6)
    for part in ("comparison", "documents", "sample"):
        assert split[part] == whole[part]


def test_no_input_and_no_page_is_lost(cli, examples, save):
    revised, empty = save("r.jsonl", [document("d", ("PER", "Aa"))]), save("empty.jsonl", [])
    before = revised.read_bytes()
    for arguments in (
        ["report", revised],
        ["report", examples / "papers.jsonl", "--gold", revised],
        ["program", revised],
        ["review", "sample", revised],
    ):
        assert "is an input" in cli(*arguments, "-o", revised, status=1).err
    assert "no records" in cli("report", empty, "-o", revised, status=1).err
    for write in (write_report, write_sample):
        with pytest.raises(InputError, match="is an input"):
            write(revised, revised)
    assert revised.read_bytes() == before


def test_a_failure_leaves_the_old_page(tmp_path):
    page = tmp_path / "r.html"
    page.write_text("old")
    with pytest.raises(InputError, match="document 1: a mention's `pairs`"):
        write_report([document("d", {"type": "PER", "pairs": "none"})], page)
    assert page.read_text() == "old"


@pytest.mark.parametrize("command", ["report", "compare"])
def test_the_wrong_gold_is_refused_before_revising(command, cli, examples, monkeypatch):
    monkeypatch.delattr("typelink.reviser.RecordReviser.revise_entries")
    gold, candidates = examples / "papers.gold.jsonl", examples / "news.jsonl"
    files = [candidates, "--gold", gold] if command == "report" else [gold, candidates]
    assert "share no documents" in cli(command, *files, status=1).err
