"""The service answers what the commands write."""

import asyncio
import html
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import openapi_spec_validator
import pytest

from tests.conftest import EXAMPLES
from tests.service.conftest import HERE, TAGGER, TEXT
from typelink import Reviser
from typelink.errors import InputError
from typelink.integrations.service.scheduling import Batcher
from typelink.integrations.service.settings import LARGE_BYTES
from typelink.records import check

NEWS = EXAMPLES / "news.jsonl"
LINES = NEWS.read_bytes().splitlines(keepends=True)
RECORDS = list(map(json.loads, LINES))


@pytest.mark.parametrize("explain", [False, True])
def test_revise_answers_the_commands_bytes(service, cli, kb, explain):
    expected = cli("revise", NEWS, "--kb", kb, *["--explain"] * explain).out
    replies = [service.post("/revise", params={"explain": explain}, content=x) for x in LINES]
    assert "".join(reply.text for reply in replies) == expected
    assert replies[0].headers["content-type"] == "application/json"


@pytest.mark.parametrize(
    "flags", [["--method=psl4ea", "--explain"], ["--method=jpark", "--flag-below=0.9"]]
)
def test_the_flags_are_those_of_revise(serving, cli, flags):
    papers = EXAMPLES / "papers.jsonl"
    with serving("--workers=1", *flags) as service:
        reply = service.post("/revise", content=papers.read_bytes())
        assert "name a tagger" in service.post("/annotate", json={"text": TEXT}).json()["error"]
    assert reply.text == cli("revise", papers, *flags).out


def test_a_body_may_hold_what_a_file_holds(service, cli, kb):
    expected = cli("revise", NEWS, "--kb", kb).out
    records = list(map(json.loads, expected.splitlines()))
    assert service.post("/revise", json=RECORDS).json() == records
    assert service.post("/revise", json=[]).json() == []
    pretty = json.dumps(RECORDS[0], indent=2).encode("utf-8-sig")
    assert service.post("/revise", content=pretty).json() == records[0]
    times = LARGE_BYTES // len(NEWS.read_bytes()) + 1
    for count in (1, times):
        assert service.post("/revise", content=NEWS.read_bytes() * count).text == expected * count


def test_each_of_many_clients_gets_its_own_answer(service, kb):
    reviser = Reviser(kb)
    revised = reviser.revise(RECORDS[0])  # refused when it comes again

    def ask(number):
        record = RECORDS[number % len(RECORDS)] | {"id": number}
        reply = service.post("/revise", json=revised if number % 7 == 0 else record)
        return (
            reply.status_code == 400 if number % 7 == 0 else reply.json() == reviser.revise(record)
        )

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(ask, range(200)))


def test_a_batch_fails_only_the_request_at_fault(kb):
    reviser = Reviser(kb)
    records = [RECORDS[0], reviser.revise(RECORDS[0]), RECORDS[1], RECORDS[0]]
    calls, revise = [], reviser.revise_entries
    reviser.revise_entries = lambda entries: calls.append(len(entries)) or revise(entries)

    async def ask():
        batcher = Batcher(reviser)
        futures = [batcher.revise([check(record, "here")]) for record in records]
        futures.pop().cancel()
        return await asyncio.gather(*futures, return_exceptions=True)

    first, error, last = asyncio.run(ask())
    assert calls[0] == 3
    assert isinstance(error, InputError)
    assert first + last == [reviser.revise(RECORDS[0]), reviser.revise(RECORDS[1])]


@pytest.mark.parametrize(
    "line",
    [
        '{"text": "Rome", "mentions": [{"start": 0, "end": 9}]}',
        '{"mentions": [{"start": 0, "end": 1, "links": {"Rome": "high"}}]}',
        '{"mentions": [{"start": 0, "end": 1, "link": "Rome"}]}',
        '{"text": "🚗 Rome", "mentions": [{"start": 3, "end": 7, "text": "Rome"}]}',
        '{"mentions": [',
        "7",
    ],
)
def test_errors_have_the_commands_message(service, cli, kb, tmp_path, line):
    (path := tmp_path / "bad.jsonl").write_text(line, "utf-8")
    reply = service.post("/revise", content=line)
    assert reply.status_code == 400
    place, _, cause = reply.json()["error"].partition(": ")
    assert place.startswith("the request")
    assert f"line 1: {cause}\n" in cli("revise", path, "--kb", kb, status=1).err


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/revise", b" \n", 400, "the body is empty"),
        ("/revise", b'[{"mentions": []}, {}]', 400, "record 2"),
        ("/revise", b"[" * 100_000, 400, "nested too deeply"),
        ("/revise?kb=other.kb", LINES[0], 400, "only offsets and explain"),
        ("/revise?offsets=bytes", LINES[0], 400, "'bytes'"),
        ("/annotate?tagger=python:a:b", b'"Rome"', 400, "only offsets and explain"),
        ("/annotate", b'{"txt": "Rome"}', 400, "'text'"),
        ("/nif", b"Rome", 400, "Turtle"),
        ("/health", b"", 405, "Not Allowed"),
        ("/revize", b"", 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests(service, path, body, status, words):
    reply = service.post(path, content=body)
    assert reply.status_code == status
    assert words in reply.json()["error"]


def test_annotate_answers_as_the_command(service, cli, kb, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    (path := tmp_path / "in.jsonl").write_text(line := json.dumps({"text": TEXT}))
    expected = cli("annotate", path, "--kb", kb, TAGGER).out
    assert expected.count('"link_status"') == 4
    assert service.post("/annotate", content=line).text == expected
    form = {"content-type": "application/x-www-form-urlencoded"}  # curl's default
    assert "text/plain" in service.post("/annotate", content=TEXT, headers=form).json()["error"]
    for body in (TEXT, line, json.dumps({"text": TEXT}, indent=2)):
        plain = {"content-type": "text/plain"}
        assert service.post("/annotate", content=body, headers=plain).text == expected


def test_utf16_offsets_on_request(service):
    found = service.post("/annotate?offsets=utf-16", json={"text": TEXT}).json()["mentions"]
    assert [(each["start"], each["end"]) for each in found] == [
        (3, 10),
        (23, 31),
        (33, 37),
        (46, 50),
    ]
    given = {"text": TEXT, "mentions": [{"start": 3, "end": 10}]}
    [mention] = service.post("/annotate?offsets=utf-16", json=given).json()["mentions"]
    assert (mention["start"], mention["text"], mention["types"]["ORG"]) == (3, "Lincoln", 0.9)


def test_the_schema_describes_every_field_in_and_out(service, cli, kb):
    schema = json.loads(cli("serve", "--schema").out)
    for record in RECORDS:
        jsonschema.validate(record, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"mentions": [{"start": 0}]}, schema)

    schema["$ref"] = "#/$defs/RevisedDocument"
    for name in ("RevisedMention", "Explanation", "Factor", "Side", "Pair"):
        schema["$defs"][name]["additionalProperties"] = False
    for line in cli("revise", NEWS, "--kb", kb, "--explain", "--flag-below=1").out.splitlines():
        jsonschema.validate(json.loads(line), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(RECORDS[0], schema)


def test_the_service_describes_itself(service, cli):
    assert service.get("/health").json() == {"status": "ready"}
    description = service.get("/openapi.json").json()
    openapi_spec_validator.validate(description)
    assert description == json.loads(cli("serve", "--openapi").out)
    example = description["paths"]["/revise"]["post"]["requestBody"]["content"]["application/json"]
    assert service.post("/revise", json=example["example"]).status_code == 200

    page = service.get("/docs").text
    assert all(path in page for path in description["paths"])
    targets = set(re.findall(r'(?:href|src)="(.*?)"', page)) - {"openapi.json"}
    assert targets <= {f"#{name}" for name in re.findall(r'id="(\w+)"', page)}


def test_the_page_has_a_working_command_and_names_what_is_loaded(service, kb):
    page = service.get("/docs").text
    assert kb.name in page
    assert str(kb.parent) not in page
    command, shown = map(html.unescape, re.findall(r"(?s)<pre>(.*?)</pre>", page))
    reply = subprocess.run(f"{command} --noproxy '*'", shell=True, capture_output=True, check=True)
    [real], [sample] = (json.loads(each)["mentions"] for each in (reply.stdout, shown))
    assert real | {"confidence": None} == sample | {"confidence": None}


def test_the_page_hides_a_servers_password(serving):
    with serving(
        "--workers=1", "--linker=spotlight:http://me:secret@127.0.0.1:9/rest?k=secret"
    ) as s:
        page = s.get("/").text
    assert "spotlight:http://127.0.0.1:9/rest" in page
    assert "secret" not in page


def test_an_answer_depends_on_no_other_request(service):
    links = {"Abraham_Lincoln": 0.2, "Lincoln_Steffens": 7.5, "Andrew_Lincoln": 9.1}
    distances = {"text": "Lincoln", "mentions": [{"start": 0, "end": 7, "links": links}]}
    for path in ("/revise", "/annotate"):
        with ThreadPoolExecutor(8) as pool:
            bodies = [distances, RECORDS[0]] * 40
            replies = list(pool.map(lambda body, to=path: service.post(to, json=body), bodies))
        [refusal] = {reply.text for reply in replies[::2]}
        assert "--link-scores distance" in refusal
        assert {reply.status_code for reply in replies[1::2]} == {200}


def test_annotate_links_typed_spans_as_the_command_does(service, cli, kb, tmp_path):
    typed, bare = {"start": 2, "end": 9, "types": "PER"}, {"start": 22, "end": 30}
    record = {"text": TEXT, "mentions": [typed]}
    (path := tmp_path / "in.jsonl").write_text(json.dumps(record))
    assert service.post("/annotate", json=record).text == cli("annotate", path, "--kb", kb).out
    mixed = service.post("/annotate", json=record | {"mentions": [typed, bare]}).json()
    assert [each["types"] for each in mixed["mentions"]] == ["PER", {"LOC": 0.9, "ORG": 0.1}]


def test_several_knowledge_bases_and_corrections(serving, cli, kb, tmp_path):
    (tmp_path / "types.tsv").write_text("Zork\tCompany\n")
    (fixes := tmp_path / "fixes.csv").write_text("name,link\nLincoln,Abraham_Lincoln\n")
    cli("kb", "build", "--types", tmp_path / "types.tsv", "-o", own := tmp_path / "own.kb")
    flags = ["--kb", own, "--kb", kb, "--corrections", fixes]
    with serving("--workers=1", TAGGER, *flags) as service:
        found = service.post("/annotate?explain=true", json={"text": TEXT}).json()
        assert f"own.kb, {kb.name}" in service.get("/").text
    assert [m["link"] for m in found["mentions"]] == ["Abraham_Lincoln", "Michigan", "Zork", None]
    schema = json.loads(cli("serve", "--schema").out) | {"$ref": "#/$defs/RevisedDocument"}
    jsonschema.validate(found, schema)


@pytest.mark.parametrize("layout", ["lines", "array", "indented"])
def test_a_large_request_in_any_layout(service, layout):
    def post(records):
        if layout == "lines":
            return service.post("/revise", content="\n".join(map(json.dumps, records)))
        indent = 1 if layout == "indented" else None
        return service.post("/revise", content=json.dumps(records, indent=indent))

    times = 3 * LARGE_BYTES // len(NEWS.read_bytes())
    reply = post(RECORDS * times)
    found = list(map(json.loads, reply.text.splitlines())) if layout == "lines" else reply.json()
    assert found == service.post("/revise", json=RECORDS).json() * times
    late = post([*RECORDS * times, {}])
    assert (late.status_code, f" {len(found) + 1}: " in late.text) == (400, True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_large_request_takes_little_more_memory_than_its_body(serving, kb):
    def peak():
        status = Path(f"/proc/{service.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10

    body = NEWS.read_bytes() * ((8 << 20) // len(NEWS.read_bytes()))
    with serving("--workers=1", "--kb", kb, "--method=tools") as service:
        before = peak()
        assert service.post("/revise?explain=true", content=body).status_code == 200
        assert peak() - before < 6 * len(body)
