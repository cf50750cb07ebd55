"""`typelink revise`, in this process."""

import gzip
import json
import random
from pathlib import Path

import pytest

import typelink
from typelink.methods.registry import METHODS

PAPERS = Path(__file__).parents[2] / "examples/papers.jsonl"
LINCOLN = json.loads(PAPERS.read_text().splitlines()[0])


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def corpus(tmp_path):
    """The Lincoln example many times over, with other scores."""
    chance = random.Random(0)

    def varied(mention):
        sides = ("types", "links")
        return mention | {side: {name: chance.random() for name in mention[side]} for side in sides}

    records = [
        LINCOLN | {"id": number, "mentions": list(map(varied, LINCOLN["mentions"]))}
        for number in range(400)
    ]
    return save(tmp_path / "corpus.jsonl", records)


@pytest.mark.parametrize("method", METHODS)
def test_workers_and_batch_size_change_no_byte(cli, corpus, method):
    cli("revise", PAPERS, "--method", method)  # any notice of compiling comes here
    alone = cli("revise", corpus, "--method", method, "--workers=1", "--batch-size=10000")
    assert lines(alone.out) == typelink.revise(lines(corpus.read_text()), method=method)
    assert "800 mentions in 400 documents" in alone.err
    assert cli("revise", corpus, "--method", method, "--workers=3", "--batch-size=1") == alone


@pytest.mark.parametrize("suffix", ["gz", "zst"])
def test_compressed_output_is_the_same_too(cli, corpus, tmp_path, suffix):
    written = set()
    for size in (1, 70, 10_000):
        path = tmp_path / f"out.jsonl.{suffix}"
        cli("revise", corpus, "--explain", f"--batch-size={size}", "--workers=2", "-o", path)
        written.add(path.read_bytes())
    assert len(written) == 1


def test_spawned_workers_give_the_same(cli, corpus, monkeypatch):
    alone = cli("revise", corpus, "--explain", "--workers=1")
    monkeypatch.setattr("typelink.jobs.workers.START_METHOD", "spawn")
    assert cli("revise", corpus, "--explain", "--workers=2", "--batch-size=32") == alone


def test_a_folder_of_any_record_files(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.json").write_text(json.dumps([LINCOLN], indent=2))
    (folder / "b.jsonl.gz").write_bytes(gzip.compress(json.dumps(LINCOLN).encode()))
    (folder / "README.md").write_text("Two files.")
    summary = cli("revise", folder, "-o", tmp_path / "out").err
    assert "4 mentions in 2 documents" in summary
    assert lines((tmp_path / "out/a.jsonl").read_text()) == [typelink.revise(LINCOLN)]
    assert lines(gzip.decompress((tmp_path / "out/b.jsonl.gz").read_bytes())) == [
        typelink.revise(LINCOLN)
    ]
    assert "2 finished earlier" in cli("revise", folder, "-o", tmp_path / "out", "--resume").err
    again = cli("revise", folder, "-o", tmp_path / "out", "--resume", "--explain")
    assert "4 mentions in 2 documents" in again.err


@pytest.mark.parametrize("size", [1, 1000])
def test_bad_records_are_rejected_one_by_one(cli, corpus, tmp_path, size):
    good = corpus.read_bytes().splitlines()[:30]
    bad = {
        3: (b'{"mentions": [{"start": 2, "end": 1}]}', "is after end"),
        11: (b'{"mentions": [', "not valid JSON"),
        12: (b'{"mentions": [{"start": 0, "end": 1, "type": "PER"}]}', "--overwrite"),
        30: (b'{"id": "\xff", "mentions": []}', "UTF-8"),
    }
    mixed = list(good)
    for number, (line, _) in bad.items():
        mixed.insert(number - 1, line)
    corpus.write_bytes(b"\n".join(mixed))
    assert "line 3: " in cli("revise", corpus, f"--batch-size={size}", status=1).err

    result = cli("revise", corpus, f"--batch-size={size}", "--rejects", tmp_path / "rejects")
    assert lines(result.out) == typelink.revise(map(json.loads, good))
    assert "60 mentions in 30 documents" in result.err
    assert "Rejected records: 4" in result.err
    rejects = lines((tmp_path / "rejects").read_text())
    for reject, (number, (line, cause)) in zip(rejects, bad.items(), strict=True):
        assert reject["reason"].startswith(f"{corpus}, line {number}: ")
        assert cause in reject["reason"]
        assert reject["record"] == line.decode(errors="backslashreplace")


def test_hyperparameter_flags_reach_the_method(cli):
    flagged = cli("revise", PAPERS, "--method=jpark", "--nil", "--nil-score=0.9", "--alpha=0.5")
    records = lines(PAPERS.read_text())
    expected = typelink.revise(records, method="jpark", nil=True, nil_score=0.9, alpha=0.5)
    assert lines(flagged.out) == expected != typelink.revise(records, method="jpark")
    assert "psl4ea" in cli("revise", PAPERS, "--method=jpark", "--w1=3", status=1).err


def test_the_kind_of_scores_is_a_flag(cli, tmp_path):
    mention = {
        "start": 0,
        "end": 1,
        "types": {"PER": 4, "ORG": 2},
        "links": {"A": 1, "B": 3, "C": 7},
    }
    arguments = ["revise", save(tmp_path / "in.jsonl", [{"mentions": [mention]}]), "--method=tools"]
    assert "--link-scores distance" in cli(*arguments, status=1).err
    for kind, expected in {"distance": ("ORG", "A"), "count": ("PER", "C")}.items():
        (record,) = lines(cli(*arguments, f"--link-scores={kind}", f"--type-scores={kind}").out)
        assert (record["mentions"][0]["type"], record["mentions"][0]["link"]) == expected


def test_the_table_shows_both_choices_and_the_reason(cli):
    table = cli("revise", PAPERS, "--table", "--method=jpark").out
    rows = [[cell.strip() for cell in row.split("│")[1:-1]] for row in table.splitlines()]
    assert ["", "Abraham_Lincoln", "Lincoln_Motor_Company", ""] in [row[:4] for row in rows]
    assert ["San Jose", "LOC", "ORG"] in [row[:3] for row in rows]
    assert "clashes with ORG" in table


def test_users_text_stays_text_in_the_table(cli, tmp_path):
    words = "[red]:smile:[/x]\x1b[2J"
    mention = {"start": "0", "end": len(words), "types": "PER", "links": {words: 1}}
    records = [{"id": words, "text": words, "mentions": [mention]}, {"mentions": None}]
    table = cli("revise", save(tmp_path / "in.jsonl", records), "--table").out
    assert table.count("[red]:smile:[/x]") >= 4
    assert "\x1b" not in table
