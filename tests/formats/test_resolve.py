"""Unlinked entities across documents and runs."""

import csv
import io
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import typelink
from tests.formats.test_graph import document
from typelink.resolution.registry import list_entities


def revised(key, marked, **more):
    """As `document`, with each spelling an entity of its own."""
    record = document(key, marked, **more)
    for each in record["mentions"]:
        name = record["text"][each["start"] : each["end"]]
        each["entity_id"] = each["link"] or f"local:{key}-{name}"
    return record


def corpus(*texts):
    return [revised(f"d{number}", text) for number, text in enumerate(texts, 1)]


def first_ids(records, **options):
    return [each["mentions"][0]["entity_id"] for each in typelink.resolve(records, **options)]


def pattern(ids):
    """Such as "aab" where the first two are equal."""
    return "".join("abcdefgh"[list(dict.fromkeys(ids)).index(each)] for each in ids)


def lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def counts(registry):
    return [(each.name, each.mentions, each.documents) for each in list_entities(registry)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("DRVK|organization", "DRVK|ORG"),
        ("Nora Quill|PER", "Ms. NORA QUILL's|politician"),
        ("Nora J. Quill|PER", "Nora Quill|"),
        ("Zentrova Corp.|ORG", "Zentrova|company"),
        ("Łódź Łuków|LOC", "Lodz-Lukow|GPE"),
        ("Flowgraft|concept", "Flowgraft|technology"),
        ("Flow Graft|MISC", "Flowgraft|ORG"),
        ("CVE-2021-44228|MISC", "CVE-2021-44228|MISC"),
        ("张伟明|PER", "张伟明|PER"),
        ("Аркадий Тумар|PER", "Аркадию Тумару|PER"),
        ("박도윤이|PER", "박도윤은|PER"),
    ],
)
def test_a_distinctive_name_is_one_entity(first, second):
    assert pattern(first_ids(corpus(f"[{first}] won.", f"[{second}] was sued."))) == "aa"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *((each, each) for each in ["Quill|PER", "Mr Quill|", "N. Quill|PER", "Smith|", "he|PER"]),
        *(
            (each, each)
            for each in ["John Smith|PER", "María García|PER", "Wei Zhang|", "张伟|PER"]
        ),
        *((each, each) for each in ["X200|product", "Model 3|MISC", "737|MISC", "XJ-900|"]),
        *((each, each) for each in ["the Ministry of Health|ORG", "First National Bank|ORG"]),
        ("Nora Quill|PER", "Quill|PER"),
        ("Nora J. Quill|PER", "Nora K. Quill|PER"),
        ("Mr Arden Quill|PER", "Mrs Arden Quill|PER"),
        ("Arden Quill|PER", "Arden Quill|ORG"),
        ("Jaguar|animal", "Jaguar|company"),
        ("张伟明|PER", "张伟民|PER"),
        ("박도윤|PER", "박도현|PER"),
        ("Нигер|LOC", "Нигерия|LOC"),
        ("Daniel Quill|PER", "Daniela Quill|PER"),
    ],
)
def test_spelling_alone_does_not_merge_these(first, second):
    texts = (f"[{name}] came under heavy attack in [Leeds|LOC|Leeds]." for name in (first, second))
    assert pattern(first_ids(corpus(*texts))) == "ab"


def test_what_stands_around_a_common_name_decides():
    records = corpus(
        "[John Smith|PER] runs [Zentrova|ORG].",
        "[John Smith|PER], the veteran goalkeeper, saved two penalties.",
        "[John Smith|PER] has left [Zentrova Corp|ORG].",
        "[John Smith|PER] is a veteran goalkeeper who fears penalties.",
        "[John Smith|PER], a veteran, is the chief executive of [Kestrel|ORG].",
        "[John Smith|PER], a veteran pilot, is the chief executive of [Flowgraft|ORG].",
    )
    assert pattern(first_ids(records)) == "ababcd"


def test_a_place_in_a_document_about_sport_may_be_a_team():
    records = corpus(
        "[Arden|LOC] raised taxes.",
        "[Arden|LOC] won the [World Cup|MISC].",
        "[Arden|LOC] signed a treaty.",
        "[Ann Roe|PER] ([Arden|LOC]) won the [Oslo Open|MISC].",
    )
    ids = [
        each["mentions"][at]["entity_id"]
        for each, at in zip(typelink.resolve(records), (0, 0, 0, 1), strict=True)
    ]
    assert pattern(ids) == "abaa"


def test_an_acronym_follows_its_full_name():
    records = corpus(
        "[Outer Arden Water|ORG] ([OAW|ORG])", "[OAW|ORG]", "[Oslo Art Works|ORG] ([OAW|ORG])"
    )
    for record in records:
        for mention in record["mentions"]:
            mention["entity_id"] = f"local:{record['id']}"
    assert pattern(first_ids([*records, revised("z", "[OAW|ORG]")])) == "aabc"


def test_a_name_that_the_knowledge_base_shares_out_is_common(save, cli, tmp_path):
    table = save("cat.csv", "id,name,type\nC1,Kestrel,Company\nC2,Kestrel,Company\n")
    cli("kb", "build", "--types", table, "--names", table, "-o", tmp_path / "cat.kb")
    records = corpus("[Kestrel|ORG] won.", "[Kestrel|ORG] lost.")
    assert pattern(first_ids(records)) == "aa"
    assert pattern(first_ids(records, kb=tmp_path / "cat.kb")) == "ab"


def test_given_ids_are_kept_and_nothing_else_changes():
    records = [document(n, "[Quill|PER] in [1990|DATE], [Oslo|LOC|Oslo]") for n in range(4)]
    records[0]["mentions"][0]["nil_id"] = records[1]["mentions"][0]["link"] = "NIL0007"
    records[2]["mentions"][0]["entity_id"] = 8
    records[3] = revised(3, "[Quill|PER]", own={"kept": True})
    before = json.dumps(records)
    assert first_ids(records)[:3] == ["NIL0007", "NIL0007", 8]
    after = typelink.resolve(records)
    assert after[0]["mentions"][2]["entity_id"] == "Oslo"
    after[3]["mentions"][0]["entity_id"] = records[3]["mentions"][0]["entity_id"]
    assert after[3] == records[3]
    assert json.dumps(records) == before


@pytest.mark.parametrize("missing", [None, "", "NIL", float("nan")])
def test_an_empty_id_joins_nothing(missing):
    records = corpus("[Nora Quill|PER]", "[Zentrova|ORG]")
    expected = first_ids(records)
    for each in records:
        each["mentions"][0]["entity_id"] = missing
    assert first_ids(records) == expected


def test_separate_runs_agree_only_on_distinctive_names():
    names = "[Nora Quill|PER]", "[Quill|PER]"
    ids = [first_ids([revised(run, name)])[0] for name in names for run in "xy"]
    assert pattern(ids) == "aabc"


NAMES = ["[Quill|PER]", "[Nora Quill|PER]", "[Zentrova|ORG]", "[Zentrova|LOC]", "[X2|MISC]", "x"]

PINNED = corpus("[John Smith|PER] runs [Zentrova|ORG].", "[Quill|PER] won.", "[Zentrova|ORG] grew.")


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from(NAMES), max_size=4), max_size=12), st.integers(1, 5))
def test_parts_equal_the_whole_and_a_repeat_changes_nothing(tmp_path_factory, texts, size):
    records, registry = corpus(*map(" ".join, texts)), tmp_path_factory.mktemp("r") / "r.db"
    days = [records[first : first + size] for first in range(0, len(records) + 1, size)]
    parts = [each for day in days for each in typelink.resolve(day, registry=registry)]
    assert parts == typelink.resolve(records)
    stored = registry.read_bytes() if registry.exists() else None
    assert typelink.resolve(records[::-1], registry=registry) == parts[::-1]
    assert typelink.resolve(parts, registry=registry) == parts
    assert registry.read_bytes() == stored


def test_a_registry_of_format_1_still_gives_its_ids(tmp_path):
    """The file is pinned: never write it again."""
    registry = shutil.copy(Path(__file__).with_name("format-1.registry"), tmp_path)
    assert counts(registry) == [("Zentrova", 2, 2), ("John Smith", 1, 1), ("Quill", 1, 1)]
    stored = {each.name: each.id for each in list_entities(registry)}
    later = [
        revised("z", "[Zentrova Corp|ORG]"),
        revised("j", "[John Smith|PER] of [Zentrova|ORG]"),
    ]
    assert first_ids([*PINNED, *later], registry=registry) == [
        stored[name] for name in ("John Smith", "Quill", "Zentrova", "Zentrova", "John Smith")
    ]
    assert counts(registry) == [("Zentrova", 4, 4), ("John Smith", 2, 2), ("Quill", 1, 1)]


def test_rows_written_out_of_memory_are_found_again(monkeypatch):
    records = corpus(*(f"{a} {b}" for a in NAMES for b in NAMES))
    expected = typelink.resolve(records)
    monkeypatch.setattr("typelink.resolution.registry._MAX_HELD", 3)
    assert typelink.resolve(records) == expected


def test_the_command_equals_python_and_lists_the_entities(save, cli, tmp_path):
    records = corpus(*["[=Zentrova|ORG] hired [Nora Quill|PER]", "[Nora Quill|PER] left"] * 40)
    flags = "--registry", tmp_path / "r.db"
    done = cli("resolve", save("a.jsonl", lines(records)), *flags, "--workers=2", "--batch-size=1")
    assert list(map(json.loads, done.out.splitlines())) == typelink.resolve(records)
    assert "Documents: 80; unlinked mentions: 120; new entities: 2." in done.err
    rows = list(csv.DictReader(io.StringIO(cli("resolve", *flags, "--list").out)))
    assert [(row["name"], row["mentions"]) for row in rows] == [
        ("Nora Quill", "80"),
        ("'=Zentrova", "40"),
    ]
    assert rows[0]["entity_id"] == first_ids(records)[1]


def test_corrections_join_part_and_link_and_can_be_withdrawn(save, tmp_path):
    records = corpus(*["[Nora Quill|PER] won."] * 3, "[Red|PER] lost.", "[Zentrova|ORG] grew.")
    registry = tmp_path / "r.db"
    before = first_ids(records, registry=registry)
    table = f"name,link,document\nNora Quill,NIL:other,d1\nRed,{before[0]},\nZentrova,C1,\n"
    ids = first_ids(records, registry=registry, corrections=save("fixes.csv", table))
    assert ids == ["NIL:other", *[before[0]] * 3, "C1"]
    assert counts(registry) == [("Nora Quill", 3, 3), ("Nora Quill", 1, 1)]
    assert pattern(first_ids(records[:3], corrections=tmp_path / "fixes.csv")) == "abb"
    assert first_ids(records[:4], registry=registry) == before[:4]


def test_a_correction_reaches_its_entity_but_not_another_with_its_wrong_link(save, convert):
    record = revised("d", "[Ryanair|ORG|Boeing] [Boeing|ORG|Boeing] [Ann Roe|PER] [the author|PER]")
    record["mentions"][3]["entity_id"] = record["mentions"][2]["entity_id"]
    flags = "--corrections", save("f.csv", "name,link,type\nRyanair,NIL,\nAnn Roe,Q1,writer\n")
    (done,) = convert(save("r.jsonl", lines([record])), "records", *flags)
    assert [(each["type"], each["link"], each.get("link_source")) for each in done["mentions"]] == [
        ("ORG", None, None),
        ("ORG", "Boeing", None),
        *[("writer", "Q1", "correction")] * 2,
    ]
    assert first_ids([record], corrections=flags[1])[0].startswith("new:ryanair-")


def test_a_correction_of_candidates_survives_revising(save, convert):
    record = {"mentions": [{"start": 0, "end": 2, "text": "Bo", "links": {"A": 0.9, "B": 0.1}}]}
    flags = "--corrections", save("f.csv", "name,link\nBo,C\n")
    (done,) = typelink.revise(convert(save("r.jsonl", lines([record])), "records", *flags))
    assert done["mentions"][0]["link"] == done["mentions"][0]["entity_id"] == "C"


def test_a_failed_run_and_a_wrong_file_are_left_alone(save, cli, tmp_path):
    registry, good = tmp_path / "r.db", save("a.jsonl", lines(corpus("[Zentrova|ORG]")))
    cli("resolve", good, "--registry", registry)
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE own (x)")
    with closing(sqlite3.connect(shutil.copy(registry, newer := tmp_path / "new.db"))) as database:
        database.execute("PRAGMA user_version = 99")
    bad = save("bad.jsonl", lines([revised("z", "[Nora Quill|PER]")]) + "{")
    for source, file, cause in [
        (bad, registry, "line 2"),
        (good, bad, "not a database"),
        (good, other, "another program's"),
        (good, newer, "upgrade typelink"),
    ]:
        before = file.read_bytes()
        assert cause in cli("resolve", source, "--registry", file, status=1).err
        assert file.read_bytes() == before
    same = tmp_path / "same"
    assert "own file" in cli("resolve", good, "--registry", same, "-o", same, status=1).err
    assert "no registry" in cli("resolve", "--list", "--registry", same, status=1).err


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGKILL")
def test_a_second_writer_waits_and_a_killed_one_leaves_no_trace(save, tmp_path):
    registry, first = tmp_path / "r.db", corpus("[Zentrova|ORG] grew.")
    typelink.resolve(first, registry=registry)
    command = [sys.executable, "-m", "typelink", "resolve", "--registry", registry]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | {"text": True}
    with subprocess.Popen([*command, "-"], **pipes) as killed:
        killed.stdin.write(lines([revised("k", "[Nora Quill|PER]")]))
        killed.stdin.flush()
        assert "new:nora-quill" in killed.stdout.readline()
        day = save("b.jsonl", lines([revised("b", "[Zentrova|ORG] shrank.")]))
        with subprocess.Popen([*command, day], **pipes) as second:
            assert "Waiting" in second.stderr.readline()
            killed.kill()
            assert second.wait() == 0
    assert counts(registry) == [("Zentrova", 2, 2)]
