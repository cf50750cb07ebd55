"""Against Datasette's reconciliation service on loopback, and scripted replies for the rest."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.parse import parse_qs

import pytest

from typelink import ServiceError, revise
from typelink.tools import ReconciliationLinker

ROWS = [
    ("p1", "Lincoln", "Person"),
    ("c1", "Lincoln", "Company"),
    ("c2", "Lincoln Electric", "Company"),
    ("s1", "Zürich & Co", "Company"),
]


@pytest.fixture(scope="module")
def datasette(tmp_path_factory):
    pytest.importorskip("datasette_reconcile")
    folder = tmp_path_factory.mktemp("datasette")
    with closing(sqlite3.connect(folder / "db.db")) as database, database:
        database.execute("CREATE TABLE things (id TEXT PRIMARY KEY, name TEXT, kind TEXT)")
        database.executemany("INSERT INTO things VALUES (?, ?, ?)", ROWS)
    fields = {"id_field": "id", "name_field": "name", "type_field": "kind"}
    table = {"things": {"plugins": {"datasette-reconcile": fields}}}
    (folder / "m.json").write_text(json.dumps({"databases": {"db": {"tables": table}}}))
    command = [sys.executable, "-m", "datasette", "db.db", "-m", "m.json", "-h127.0.0.1", "-p0"]
    with subprocess.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as server:
        try:
            while not (found := re.search(r"http://[\d.:]+", line := server.stderr.readline())):
                assert line, "Datasette did not start"
            yield f"{found[0]}/db/things/-/reconcile"
        finally:
            server.kill()


def linked(linker, *names):
    mentions = [{"text": name} for name in names]
    linker.link([{"mentions": mentions}])
    return mentions


def script(server, answer, **manifest):
    """Have the server answer each query with `answer(name)`, and note the batches' sizes."""
    sizes = []

    def reply(body):
        if not body:
            return 200, json.dumps({"name": "Test"} | manifest)
        queries = json.loads(parse_qs(body.decode())["queries"][0])
        sizes.append(len(queries))
        if len(queries) > 4:
            return 413, "too many"
        return 200, json.dumps({k: {"result": answer(q["query"])} for k, q in queries.items()})

    server.fault = reply
    return sizes


def test_candidates_come_with_names_and_classes(datasette):
    names = ["Lincoln", "Zürich\n& Co", " ", *(f"Nobody {number}" for number in range(25))]
    lincoln, zurich, *others = linked(ReconciliationLinker(datasette), *names)
    assert list(lincoln["links"].items()) == [("p1", 100), ("c1", 100), ("c2", 61)]
    assert lincoln["classes"] == {"p1": ["Person"], "c1": ["Company"], "c2": ["Company"]}
    assert zurich["link_names"] == {"s1": "Zürich & Co"}
    assert all(each.keys() == {"text"} for each in others)


@pytest.mark.parametrize(("label", "link"), [("ORG", "Q3"), ("PER", "Q1"), ("LOC", "Q2")])
def test_wikidatas_classes_count_with_no_knowledge_base(label, link):
    classes = {"Q1": ["Q5", "human"], "Q2": ["Q1093829", "city in the United States"]}
    classes["Q3"] = ["Q786820", "automobile manufacturer"]
    mention = {"start": 0, "end": 7, "types": {label: 0.99}, "links": dict.fromkeys(classes, 100)}
    mention |= {"classes": classes, "link_names": dict.fromkeys(classes, "Lincoln")}
    assert revise({"text": "Lincoln", "mentions": [mention]})["mentions"][0]["link"] == link


def test_the_type_picks_among_tied_namesakes_with_no_knowledge_base(cli, datasette, tmp_path):
    records = [
        {"text": "Lincoln", "mentions": [{"start": 0, "end": 7, "types": {label: 0.99}}]}
        for label in ("ORG", "PER", "company", "human")
    ]
    (path := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    lines = cli("annotate", path, f"--linker=reconcile:{datasette}").out.splitlines()
    assert [json.loads(line)["mentions"][0]["link"] for line in lines] == ["c1", "p1"] * 2


def test_another_page_of_the_server_is_named(datasette):
    with pytest.raises(ServiceError, match=r"cannot be used.*check the address"):
        linked(ReconciliationLinker(datasette.removesuffix("/-/reconcile")), "Lincoln")


def test_results_are_sorted_and_cut_and_types_can_be_bare(scripted):
    results = [
        {"id": "low", "name": "L", "score": -3},
        {"id": 7, "name": "B", "score": "0.5", "type": ["Q5", {"id": "Q6", "name": "x"}]},
        {"id": "top", "name": "A", "score": 12.5, "type": [], "match": True, "description": "d"},
    ]
    script(scripted, lambda _: results)
    assert json.dumps(linked(ReconciliationLinker(scripted.url, limit=2), "a")) == json.dumps(
        [
            {
                "text": "a",
                "links": {"top": 12.5, "7": 0.5},
                "link_names": {"top": "A", "7": "B"},
                "link_descriptions": {"top": "d"},
                "classes": {"7": ["Q5", "Q6", "x"]},
            }
        ]
    )


@pytest.mark.parametrize(("manifest", "expected"), [({"batchSize": 4}, [4, 2]), ({}, [6, 3, 3])])
def test_batches_fit_the_service_and_no_name_is_asked_twice(scripted, manifest, expected):
    sizes = script(scripted, lambda name: [{"id": name.upper(), "score": 1}], **manifest)
    linker = ReconciliationLinker(scripted.url, requests=1)
    for _ in range(2):
        assert [each["links"] for each in linked(linker, *"abcdefa")] == [{c: 1} for c in "ABCDEFA"]
    assert sizes == expected


def test_another_version_is_refused(scripted):
    script(scripted, lambda _: [], versions=["1.0-draft"])
    with pytest.raises(ServiceError, match=r"speaks version 1\.0-draft"):
        linked(ReconciliationLinker(scripted.url), "a")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((403, '{"status": "error", "message": "invalid query"}'), "403.*invalid query"),
        ((200, "{}"), "does not answer every query"),
        ((200, '{"q0": {"result": [{"id": "a"}]}}'), "missing required field `score`"),
    ],
)
def test_a_failure_is_never_a_name_without_candidates(scripted, reply, message):
    scripted.fault = lambda body: reply if body else (200, '{"name": "Test"}')
    with pytest.raises(ServiceError, match=message):
        linked(ReconciliationLinker(scripted.url, retries=0), "a")


def test_a_passing_fault_is_tried_again_but_not_a_refusal(scripted):
    replies = [
        (403, "Forbidden"),
        (403, '{"status": "error", "message": "invalid query", "details": "Server disconnected"}'),
        (200, '{"q0": {"result": [{"id": "Q84", "score": 9}, {"id": "Q3", "score": 0}]}}'),
    ]
    scripted.fault = lambda body: replies.pop(0) if body else (200, '{"name": "Test"}')
    linker = ReconciliationLinker(scripted.url)
    linker.client.backoff = 0
    with pytest.raises(ServiceError, match="Forbidden"):
        linked(linker, "Q3 results")
    assert linked(linker, "Q3 results")[0]["links"] == {"Q84": 9}
