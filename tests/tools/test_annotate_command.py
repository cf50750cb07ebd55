import codecs
import gzip
import json
import re
from pathlib import Path

import pytest

LINCOLN = "Lincoln is based in Michigan.\nSo is AT&T.\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def annotate(cli, spotlight, corenlp):
    tools = [f"--tagger=corenlp:{corenlp.url}", f"--linker=spotlight:{spotlight.url}"]
    return lambda *arguments, **expected: cli(
        "annotate", *tools, "--retries=0", *arguments, **expected
    )


@pytest.fixture
def corpus():
    Path("in/deep").mkdir(parents=True)
    for number, name in enumerate(["a", "b", "deep/c"]):
        Path(f"in/{name}.txt").write_text(f"word{number} " * 200 + LINCOLN)
    return "in"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_spotlights_classes_need_no_knowledge_base(annotate):
    Path("a.txt").write_text(LINCOLN)
    run = annotate("a.txt")
    (record,) = records(run.out)
    assert (record["id"], record["text"]) == ("a", LINCOLN)
    assert [(each["type"], each["link"]) for each in record["mentions"]] == [
        ("ORGANIZATION", "Lincoln_Motor_Company"),
        ("LOCATION", "Michigan"),
        ("ORGANIZATION", "AT&T"),
    ]
    assert "3 mentions in 1 document" in run.err


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", codecs.BOM_UTF8 + LINCOLN.encode()),
        ("a.TXT", LINCOLN.encode()),
        ("a.txt.gz", gzip.compress(LINCOLN.encode(), mtime=0)),
        ("b.jsonl", json.dumps({"id": "a", "text": LINCOLN}).encode()),
        ("b.json", json.dumps([{"id": "a", "text": LINCOLN, "mentions": None}], indent=1).encode()),
    ],
)
def test_files_as_users_save_them(annotate, name, data):
    Path("a").write_text(LINCOLN)
    Path(name).write_bytes(data)
    assert annotate(name).out == annotate("a").out


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", "Suárez".encode("cp1252"), "a.txt: byte 0xe1 is not UTF-8"),
        ("a.txt", LINCOLN.encode("utf-16"), "save the file as UTF-8"),
        ("a.txt", LINCOLN.encode("utf-16-le"), "a.txt: this is not plain text"),
        ("a.txt", b'{"text": "Lincoln"}', "pass --from records"),
        ("a.txt", b"a" * 101, "a.txt: the text is longer than the limit of 100"),
        ("a.jsonl", b'{"text": "a"}\n{"text"', "a.jsonl, line 2: not valid JSON"),
        ("a.jsonl", b'{"body": "a"}', "a.jsonl, line 1: expected an object with a 'text'"),
    ],
)
def test_bad_input_leaves_the_output_alone(annotate, monkeypatch, name, data, message):
    monkeypatch.setattr("typelink.tools.annotator.MAX_CHARACTERS", 100)
    Path(name).write_bytes(data)
    Path("out.jsonl").write_text("earlier")
    assert message in annotate(name, "-o", "out.jsonl", status=1).err
    assert Path("out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_case_crlf_offsets(annotate, cli, end):
    text = end.join(["A note.", "Another note.", "We met in Michigan.", ""])
    Path("doc.txt").write_bytes(codecs.BOM_UTF8 + text.encode())
    start = text.index("Michigan")
    Path("gold.tsv").write_text(f"doc\t{start}\t{start + 7}\tMichigan\t1.0\tLOC\n")
    annotate("doc.txt", "-o", "out.jsonl")
    cli("convert", "gold.tsv", "--from=neleval", "--gold", "--text=doc.txt", "-o", "gold.jsonl")
    assert json.loads(cli("evaluate", "gold.jsonl", "out.jsonl", "--json").out)["link"]["f1"] == 1
    assert records(Path("out.jsonl").read_text())[0]["text"] == text


@pytest.mark.parametrize(
    ("flags", "sent"), [([], False), (["--linker=names"], False), (["--linker=endpoint"], True)]
)
def test_case_text_to_endpoint(cli, wikidata, flags, sent):
    mentions = [
        {"start": 0, "end": 14, "types": {"PER": 0.99}},
        {"start": 24, "end": 32, "types": {"LOC": 0.99}, "links": {"Q34217": 0.9}},
    ]
    record = {"text": "Jane Q Patient moved to Michigan.", "mentions": mentions}
    Path("private.jsonl").write_text(json.dumps(record))
    run = cli("annotate", "private.jsonl", "--kb", wikidata.url, *flags)
    queries = b" ".join(wikidata.bodies)
    assert b"Q34217" in queries
    assert (b"Jane" in queries, "No names will be linked" in run.err) == (sent, not sent)
    assert b"Michigan" not in queries


def test_the_contact_reaches_every_server(annotate, corpus, corenlp, wikidata, monkeypatch):
    monkeypatch.setenv("TYPELINK_CONTACT", "")
    annotate(corpus, "--kb", wikidata.url, "--contact", "mé@example.org\r\nX: 1")
    for server in (corenlp, wikidata):
        (agent,) = server.agents
        assert "(m%C3%A9@example.org X: 1; " in agent


def test_the_table_is_that_of_revise(annotate, cli, corpus):
    table = annotate(corpus, "--table", "--save-candidates", "candidates.jsonl").out
    assert "Lincoln_Motor_Company" in table
    assert table == cli("revise", "candidates.jsonl", "--table").out


def test_every_flag_of_revise_is_there(cli):
    flags = [
        set(re.findall(r"(?m)^  (--[a-z-]+)", cli(c, "-h").out)) for c in ("revise", "annotate")
    ]
    assert "--kb" in flags[0]
    assert flags[0] <= flags[1]


def test_utf16_offsets_in_and_out(annotate, cli, small_kb):
    Path("a.txt").write_text("😀 Lincoln", encoding="utf-8")
    (mention,) = records(annotate("a.txt", "--offsets=utf-16").out)[0]["mentions"]
    assert (mention["start"], mention["end"]) == (3, 10)
    record = {"text": "😀 Lincoln", "mentions": [{"start": 3, "end": 10, "types": "ORG"}]}
    Path("a.jsonl").write_text(json.dumps(record))
    run = cli("annotate", "a.jsonl", "--offsets=utf-16", "--kb", small_kb)
    (mention,) = records(run.out)[0]["mentions"]
    assert (mention["start"], mention["text"], len(mention["links"])) == (3, "Lincoln", 3)


def test_saved_candidates_revise_to_the_same(annotate, cli, corpus):
    revised = annotate(corpus, "--save-candidates", "candidates.jsonl").out
    assert [record["id"] for record in records(revised)] == ["a", "b", "deep/c"]
    assert cli("revise", "candidates.jsonl").out == revised


def test_output_is_the_same_for_any_workers_and_batches(annotate, corpus):
    one = annotate(corpus, "--workers=1", "--requests=1")
    assert annotate(corpus, "--workers=3", "--batch-size=1") == one


def test_an_outage_ends_the_job_and_resume_asks_only_for_the_rest(annotate, corpus, spotlight):
    arguments = [corpus, "-o", "out/", "--save-candidates", "raw/", "--rejects", "rejects.jsonl"]
    arguments += ["--batch-size=1", "--workers=1"]
    spotlight.fault = lambda body: (503, "down") if len(spotlight.bodies) > 2 else None
    assert "503" in annotate(*arguments, status=1).err
    assert sorted(path.name for path in Path("out").rglob("*.jsonl")) == ["a.jsonl", "b.jsonl"]

    spotlight.fault = lambda body: None
    spotlight.bodies.clear()
    annotate(*arguments, "--resume")
    assert len(spotlight.bodies) == 1
    assert Path("out/deep/c.jsonl").read_text().count("link_status") == 3
    assert Path("raw/deep/c.jsonl").read_text().count("links") == 3


@pytest.mark.parametrize("status", [400, 500])
def test_a_document_that_a_live_server_fails_is_named_or_rejected(
    annotate, corpus, corenlp, status
):
    corenlp.fault = lambda body: (status, "cannot") if b"word1" in body else None
    assert f"in/b.txt: {corenlp.url} answered {status}" in annotate(corpus, status=1).err

    Path("in/d.txt").write_bytes(b"\xff")
    run = annotate(corpus, "--rejects", "rejects.jsonl")
    assert [record["id"] for record in records(run.out)] == ["a", "deep/c"]
    reasons = [each["reason"] for each in records(Path("rejects.jsonl").read_text())]
    assert [reason.partition(":")[0] for reason in reasons] == ["in/b.txt", "in/d.txt"]


def test_a_reply_that_cannot_be_used_names_its_document(annotate, corpus, corenlp):
    corenlp.fault = lambda body: (200, "<html>") if b"word1" in body else None
    assert f"in/b.txt: {corenlp.url} gave a reply" in annotate(corpus, status=1).err


def test_a_wrong_address_rejects_nothing(annotate, corpus, spotlight):
    run = annotate(corpus, f"--linker=spotlight:{spotlight.url}s", "--rejects=r.jsonl", status=1)
    assert "404" in run.err
    assert not Path("r.jsonl").exists()


def test_records_with_mentions_are_linked_in_worker_processes(cli, small_kb):
    record = {"text": LINCOLN, "mentions": [{"start": 0, "end": 7, "types": {"ORG": 1}}]}
    odd = {"text": LINCOLN, "mentions": [{"start": 0, "end": 7, "type": "ORG"}]}
    Path("a.jsonl").write_text("\n".join(map(json.dumps, [record] * 50 + [odd])))
    flags = ["--kb", small_kb, "--workers=2", "--batch-size=1", "--rejects=r.jsonl"]
    found = records(cli("annotate", "a.jsonl", *flags).out)
    assert [each["mentions"][0]["link"] for each in found] == ["Lincoln_Motor_Company"] * 50
    assert "a.jsonl, line 51" in Path("r.jsonl").read_text()


def test_a_users_own_tools(cli, monkeypatch):
    Path("own_tools.py").write_text(
        "class Both:\n"
        "    def tag(self, texts):\n"
        "        return [[{'start': 0, 'end': 7, 'types': 'ORG'}] for _ in texts]\n"
        "    def link(self, documents):\n"
        "        documents[0]['mentions'][0]['links'] = 'Lincoln_(firm)'\n"
        "ready = Both()\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    Path("a.txt").write_text(LINCOLN)
    run = cli(
        "annotate", "a.txt", "--tagger=python:own_tools:Both", "--linker=python:own_tools:ready"
    )
    assert records(run.out)[0]["mentions"][0]["link"] == "Lincoln_(firm)"


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--tagger=dslim/bert-base-NER", "names no tagger; use hf:MODEL"),
        ("--tagger=corenlp:localhost", "is not a server's address"),
        ("--tagger=python:no_such_module:x", "cannot import no_such_module:x"),
        ("--tagger=python:collections:Counter", "has no `tag` method"),
        ("--linker=spotlight", "names no linker"),
        ("--linker=names", "run `typelink kb get dbpedia`"),
        ("--linker=endpoint", "needs a SPARQL endpoint"),
        ("--tagger-labels=city", "only GLiNER takes"),
    ],
)
def test_bad_tools(annotate, corpus, flag, message):
    assert message in annotate(corpus, flag, status=1).err
