"""Against a real Oxigraph server on loopback, with a front that misbehaves on demand."""

import json
import pickle
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest

from typelink.errors import InputError, ServiceError
from typelink.kb import SparqlKB, build_kb, open_kb
from typelink.tools import NameLinker

PREFIXES = """
@prefix dbr: <http://dbpedia.org/resource/> . @prefix dbo: <http://dbpedia.org/ontology/> .
@prefix wd: <http://www.wikidata.org/entity/> . @prefix schema: <http://schema.org/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix yago: <http://yago-knowledge.org/resource/> .
"""
GRAPHS = {
    "dbpedia": """
        dbo:President rdfs:subClassOf dbo:Person . dbo:Person rdfs:subClassOf dbo:Agent .
        dbo:Agent rdfs:subClassOf owl:Thing . dbo:Company rdfs:subClassOf dbo:Agent .
        dbr:Abraham_Lincoln a dbo:President, schema:Person, owl:Thing ; owl:sameAs wd:Q91 .
        dbr:Abraham_Lincoln rdfs:comment "A president."@en, "Un président."@fr .
        dbr:Honest_Abe dbo:wikiPageRedirects dbr:Abe .
        dbr:Abe dbo:wikiPageRedirects dbr:Abraham_Lincoln .
        dbr:Loop dbo:wikiPageRedirects dbr:Pool . dbr:Pool dbo:wikiPageRedirects dbr:Loop .
        <http://dbpedia.org/resource/AT&T> a dbo:Company . dbr:EBay a dbo:Company .
        <http://dbpedia.org/resource/%22Heroes%22> a dbo:Album . dbr:Zürich a dbo:City .
        dbr:Bare a owl:Thing . dbr:Busy a dbo:A, dbo:B, dbo:C, dbo:D, dbo:E .
    """,
    "wikidata": """
        wd:Q5 wdt:P279 wd:Q215627 . wd:Q215627 wdt:P279 wd:Q5, wd:Q35120 .
        wd:Q892 wdt:P31 wd:Q5 ; a <http://wikiba.se/ontology#Item> . wd:Q893 owl:sameAs wd:Q892 .
        wd:Q35476 wdt:P31 wd:Q4830453 . wd:Q72 wdt:P31 wd:Q515 . wd:Q7 wdt:P31 wd:Q5 .
        wd:Q7 rdfs:label "Ada"@en, "Aada"@fi . wd:Q892 schema:description "writer"@en .
        <https://en.wikipedia.org/wiki/J._R._R._Tolkien> schema:about wd:Q892 ; a schema:Article .
        <https://en.wikipedia.org/wiki/AT%26T> schema:about wd:Q35476 .
        <https://en.wikipedia.org/wiki/Z%C3%BCrich> schema:about wd:Q72 .
        <https://fr.wikipedia.org/wiki/Zurich> schema:about wd:Q72 .
    """,
    "yago": """
        yago:Abraham_Lincoln a yago:wikicat_American_lawyers .
        yago:wikicat_American_lawyers rdfs:subClassOf yago:wordnet_person_100007846 .
        yago:wordnet_person_100007846 rdfs:subClassOf yago:wordnet_causal_agent_100007347 .
    """,
    "other": """
        yago:Elvis_P a schema:Person ; owl:sameAs wd:Q303 ;
            schema:mainEntityOfPage <https://en.wikipedia.org/wiki/Elvis_Presley> .
        yago:Paris_Texas a schema:City ; schema:mainEntityOfPage
        "https://en.wikipedia.org/wiki/Paris,_Texas"^^<http://www.w3.org/2001/XMLSchema#anyURI> .
    """,
}
LINKS = [
    *("Abraham Lincoln", "Q91", "Honest_Abe", "Loop", "AT&T", '"Heroes"', "Zürich", "Bare", "Busy"),
    *("eBay", "J._R._R._Tolkien", "Q892", "Q893", "Q7", "https://fr.wikipedia.org/wiki/Zurich"),
    *("Elvis_Presley", "Q303", "Nobody", "100%", "a> } <b", "http://[", "back\\u003Eslash", ""),
    *("Paris,_Texas", "Paris_Texas"),
]


@contextmanager
def oxigraph():
    program = shutil.which("oxigraph", path=Path(sys.executable).parent) or shutil.which("oxigraph")
    if not program:
        pytest.skip("needs the Oxigraph server: pip install oxigraph")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with subprocess.Popen([program, "serve", "--bind", address], stderr=subprocess.PIPE) as server:
        try:
            while b"Listening" not in (line := server.stderr.readline()):
                assert line, "Oxigraph did not start"
            yield f"http://{address}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def http():
    with httpx.Client() as client:
        yield client


@pytest.fixture(scope="module")
def endpoints(http):
    with oxigraph() as url:
        for name, text in GRAPHS.items():
            http.put(
                f"{url}/store?graph=urn:{name}",
                content=PREFIXES + text,
                headers={"Content-Type": "text/turtle"},
            ).raise_for_status()
        yield {name: f"{url}/query?default-graph-uri=urn:{name}" for name in GRAPHS}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TYPELINK_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def front(serve, endpoints, http):
    """A proxy for DBpedia that passes each real reply through `change`."""

    def start(change):
        def answer(request):
            headers = {name: request.headers[name] for name in ("Accept", "Content-Type")}
            return change(http.post(endpoints["dbpedia"], content=request.body, headers=headers))

        return serve(answer)

    return start


def capped(rows):
    def change(reply):
        result = reply.json()
        del result["results"]["bindings"][rows:]
        return 200, json.dumps(result).encode()

    return change


@pytest.mark.parametrize("name", GRAPHS)
def test_agrees_with_a_build_of_the_same_triples(endpoints, tmp_path, name):
    (tmp_path / "all.ttl").write_text(
        ("@base <http://yago-knowledge.org/resource/> ." if name == "yago" else "")
        + PREFIXES
        + GRAPHS[name],
        encoding="utf-8",
    )
    stored = build_kb(tmp_path / "kb", types=tmp_path / "all.ttl", languages=["fr"])
    remote = pickle.loads(pickle.dumps(open_kb(endpoints[name])))
    classes = ("Agent", "Q215627", "CausalAgent100007347", "schema:Person", "Missing")
    assert remote.vocabulary == stored.vocabulary == name
    assert remote.classes_of(LINKS) == stored.classes_of(LINKS)
    for mine, theirs in zip(remote.find(LINKS, classes), stored.find(LINKS, classes), strict=True):
        assert [*map(str, mine)] == [*map(str, theirs)]
    assert remote.find(LINKS, classes).member.any()
    assert remote.has_classes(classes) == stored.has_classes(classes)
    some = ["President", "Q5", "Person100007846", "owl:Thing"]
    assert remote.close(some) == stored.close(some)
    assert remote.find([], classes).member.shape == (0, 5)


def test_titles_and_qids_cross_over(endpoints):
    found = SparqlKB(endpoints["wikidata"]).find(["J. R. R. Tolkien", "Q893", "AT&T"], ("Q215627",))
    assert found.keys == ["J._R._R._Tolkien", "J._R._R._Tolkien", "AT&T"]
    assert found.member.tolist() == [[True], [True], [False]]
    assert SparqlKB(endpoints["dbpedia"]).classes_of(["Q91"]) == [
        {"President", "Person", "Agent", "schema:Person"}
    ]


def test_a_rerun_is_offline(front):
    server = front(lambda reply: (200, reply.content))

    def run(links):
        kb = SparqlKB(server.url)
        return kb.classes_of(links), kb.vocabulary, kb.has_classes(["City"]), kb.close(["Company"])

    first, asked = run(LINKS), len(server.seen)
    assert asked < 20
    assert run(LINKS) == first
    assert run(LINKS[2:3])[0] == first[0][2:3]
    assert len(server.seen) == asked


@pytest.mark.parametrize("trouble", ["busy", "capped", "cut", "partial"])
def test_rides_out(front, endpoints, trouble):
    statuses = [429, 503, 500]

    def change(reply):
        large = len(reply.json()["results"]["bindings"]) > 6
        if trouble == "busy" and statuses:
            return statuses.pop(), b"later"
        if trouble == "cut" and large:
            return 200, reply.content[:-20] + b"java.util.concurrent.TimeoutException"
        if trouble == "partial" and large:
            empty = {"results": {"bindings": [{"n": {"value": "0"}}]}}
            return 200, json.dumps(empty).encode(), {"X-SQL-State": "S1TAT"}
        return capped(2 if trouble == "capped" else 999)(reply)

    kb = SparqlKB(front(change).url, backoff=0)
    assert kb.classes_of(LINKS[:10]) == SparqlKB(endpoints["dbpedia"]).classes_of(LINKS[:10])


@pytest.mark.parametrize(
    "failure",
    [lambda _: (503, b"down"), lambda _: (200, b"<html>"), capped(0), lambda _: (400, b"")],
)
def test_report_22_a_failed_look_up_is_an_error_and_is_not_cached(front, failure):
    behaviour = [failure]
    kb = SparqlKB(front(lambda reply: behaviour[-1](reply)).url, backoff=0, vocabulary="dbpedia")
    with pytest.raises(ServiceError, match=r"127\.0\.0\.1"):
        kb.classes_of(["AT&T", "Abe"])
    behaviour.append(capped(999))
    assert kb.classes_of(["AT&T"]) == [{"Company", "Agent"}]


@pytest.mark.parametrize("status", [400, 408, 429, 500, 503, 504, None])
def test_a_slow_query_is_halved_at_once_whichever_status_reports_it(front, endpoints, status):
    slow, over = [], threading.Event()

    def change(reply):
        if reply.request.content.count(b"resource") <= 2 * 8:  # a query names each entity twice
            return 200, reply.content
        slow.append(reply.request.content)
        return (status, b"Query timed out") if status else (over.wait(5), (504, b""))[1]

    links = ["AT&T", *(f"Nobody_{number}" for number in range(15))]
    kb = SparqlKB(front(change).url, backoff=0, timeout=60 if status else 0.3, vocabulary="dbpedia")
    assert kb.classes_of(links) == SparqlKB(endpoints["dbpedia"]).classes_of(links)
    over.set()
    assert len(slow) == len(set(slow))  # none is tried again as it is
    assert sum(b"P31" in query for query in slow) == 1  # and later batches start small


def test_a_limit_on_the_rate_is_waited_out_with_the_same_query(front):
    statuses = [429, 429]
    server = front(
        lambda r: (statuses.pop(), b"", {"Retry-After": 0}) if statuses else (200, r.content)
    )
    SparqlKB(server.url, backoff=0, vocabulary="dbpedia").classes_of(["AT&T", "Zürich"])
    assert len({request.body for request in server.seen[:3]}) == 1


def test_a_query_that_still_fails_after_the_waits_is_halved(front):
    def change(reply):
        large = b"Nobody" in reply.request.content and b"AT%26T" in reply.request.content
        return (429, b"", {"Retry-After": 0}) if large else (200, reply.content)

    kb = SparqlKB(front(change).url, backoff=0, retries=1, vocabulary="dbpedia")
    assert kb.classes_of(["AT&T", "Nobody"]) == [{"Company", "Agent"}, set()]


def test_batches_grow_again_after_a_passing_failure(front, monkeypatch):
    monkeypatch.setattr("typelink.kb.endpoint._RECOVERY", 2)
    statuses = [503]
    server = front(lambda reply: (statuses.pop(), b"") if statuses else (200, reply.content))
    kb = SparqlKB(server.url, backoff=0, batch_size=4, vocabulary="dbpedia")
    kb.classes_of([f"Nobody_{number}" for number in range(8)])
    assert [each.body.count(b"Nobody") // 2 for each in server.seen[:4]] == [4, 2, 2, 4]


@pytest.mark.parametrize("status", [200, 403])
def test_an_error_page_shows_its_reason(serve, status):
    page = (
        f"<!DOCTYPE html><html><head><title>Error</title><style>{'p {margin: 0} ' * 99}</style>"
        "</head><body><script>go()</script><p>Please set a\n<b>user agent</b>\x1b &amp; retry.</p>"
    )
    server = serve(lambda _: (status, page.encode(), {"Content-Type": "text/html"}))
    with pytest.raises(ServiceError, match=r": Error Please set a user agent +& retry\.$"):
        SparqlKB(server.url, vocabulary="dbpedia").classes_of(["AT&T"])


def test_entities_without_a_title_are_named_by_their_label(endpoints):
    assert SparqlKB(endpoints["wikidata"]).entity_names(["Q7", "Q892", "Q1"]) == ["Ada", None, None]


def test_a_damaged_or_newer_cache_is_refused_by_name(endpoints):
    kb = SparqlKB(endpoints["dbpedia"])
    kb.classes_of(["Abe"])
    with closing(sqlite3.connect(kb.cache)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match=f"{kb.cache.name} is from a newer"):
        kb.classes_of(["Abe"])
    kb.cache.write_bytes(b"rubbish" * 999)
    with pytest.raises(InputError, match=f"{kb.cache.name}.*delete it"):
        kb.classes_of(["Abe"])


def test_commands(cli, endpoints):
    assert cli("kb", "lookup", endpoints["wikidata"], "Q72").out == "Zürich\tQ515\n"
    info = json.loads(cli("kb", "info", endpoints["wikidata"], "--json").out)
    assert info["vocabulary"] == "wikidata"
    assert Path(info["cache"]).is_file()


def test_descriptions(endpoints, tmp_path):
    links = ["Honest_Abe", "J._R._R._Tolkien", "Nobody"]
    kbs = [SparqlKB(endpoints[name], cache=tmp_path) for name in ("dbpedia", "wikidata")]
    assert [kb.descriptions(links) for kb in kbs] == [
        ["A president.", None, None],
        [None, "writer", None],
    ]


def test_an_endpoint_beside_a_stored_file_is_sent_no_text(serve, build, tmp_path):
    server = serve(lambda request: (400, b""))
    kb = open_kb([build(types="Oslo\tCity\n"), SparqlKB(server.url, cache=tmp_path)])
    mentions = [{"start": n, "end": n + 4, "text": "Oslo's Zork's"[n : n + 4]} for n in (0, 7)]
    NameLinker(kb).link([{"text": "Oslo's Zork's", "mentions": mentions}])
    assert [mention.get("links") for mention in mentions] == ["Oslo", None]
    assert (kb.named(["Zork"]), server.seen) == ([{}], [])
