"""Folders, workers, rejects and resuming."""

import gzip
import json

import pytest


@pytest.fixture
def folders(examples, save, tmp_path):
    for name in ("a", "b", "deep/a"):
        save(f"tagger/{name}.txt.json", (examples / "lincoln.corenlp.json").read_bytes())
        save(
            f"linker/{name}.json.gz",
            gzip.compress((examples / "lincoln.spotlight.json").read_bytes()),
        )
    return (
        tmp_path / "tagger",
        "corenlp",
        "--linker",
        tmp_path / "linker",
        "--linker-from=spotlight",
    )


def test_folders_pair_by_file_name(folders, convert):
    records = convert(*folders)
    assert [each["id"] for each in records] == ["a", "b", "deep/a"]
    assert all(each["types"] and each["links"] for record in records for each in record["mentions"])


def test_a_bad_file_is_rejected_and_resuming_redoes_only_it(folders, cli, save, tmp_path):
    good = (tmp_path / "tagger/b.txt.json").read_bytes()
    save("tagger/b.txt.json", good[:40])
    out, rejects = tmp_path / "out", tmp_path / "rejects.jsonl"
    arguments = ["convert", folders[0], "--from", *folders[1:], "--to=csv", "-o", out]
    assert "b.txt.json" in cli(*arguments, status=1).err
    cli(*arguments, "--rejects", rejects)
    assert "b.txt.json" in json.loads(rejects.read_text())["reason"]
    save("tagger/b.txt.json", good)
    assert "1 done; 2 finished earlier" in cli(*arguments, "--resume").err
    assert [len(path.read_text().splitlines()) for path in out.rglob("*.csv")] == [3, 3, 3]


def test_output_is_the_same_however_the_work_is_cut(examples, save, cli, monkeypatch, tmp_path):
    reply = json.dumps(json.loads((examples / "lincoln.spotlight.json").read_text()))
    path = save("replies.jsonl", "\n".join([reply] * 30 + ["busy"] + [reply] * 30))
    rejects = tmp_path / "rejects.jsonl"
    arguments = ["convert", path, "--from=spotlight", "--to=nif", "--rejects", rejects]
    whole, rejected = cli(*arguments), rejects.read_text()
    assert "Documents: 60; mentions: 120" in whole.err
    assert json.loads(rejected)["record"] == "busy"
    assert "line 31" in rejected
    monkeypatch.setattr("typelink.jobs.conversion._SMALL_BYTES", 0)
    assert cli(*arguments, "--workers=2", "--batch-size=2") == whole
    assert rejects.read_text() == rejected


def test_a_failure_leaves_the_output_alone(save, refusal):
    out = save("out.jsonl", "earlier")
    assert "a.json" in refusal(save("a.json", '{"@text": '), "spotlight", "-o", out)
    assert out.read_text() == "earlier"


def test_texts_from_a_folder_or_records(save, convert, refusal, tmp_path):
    table = save("a.tsv", "x.1\t3\t6\tOslo\n7\t0\t3\tRome\n")
    save("texts/x.1.txt", "a\r\nOslo")
    save("texts/deep/x.1.txt", "another text")
    assert "no text for the id '7'" in refusal(table, "neleval", "--text", tmp_path / "texts")
    one = save("texts/7.txt", "\ufeffRome")
    assert "several documents" in refusal(table, "neleval", "--text", one)
    records = convert(table, "neleval", "--text", tmp_path / "texts")
    assert [each["mentions"][0]["text"] for each in records] == ["Oslo", "Rome"]
    assert convert(table, "neleval", "--text", save("texts.json", records)) == records


def test_a_flag_that_would_do_nothing_is_refused(examples, refusal):
    assert "needs --linker" in refusal(examples / "lincoln.naf", "naf", "--linker-from=rel")


def test_utf16_offsets_in_and_out(save, convert):
    record = {"id": 1, "text": "😀 Oslo", "mentions": [{"start": 3, "end": 7, "text": "Oslo"}]}
    path = save("a.json", record)
    assert convert(path, "records", "--offsets=utf-16") == [record]
    reply = save("b.json", {"id": 1, "text": "😀 Oslo", "entities": ["Oslo"]})
    assert convert(reply, "llm", "--offsets=utf-16") == [record]
