"""Tokens, limits, and clients or workers that misbehave."""

import http.client
import json
import select
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from tests.service.conftest import TAGGER, TEXT, until

RECORD = {"mentions": [{"start": 0, "end": 8, "types": "LOC", "links": "Michigan"}]}
BODY = json.dumps(RECORD).encode()
LIMIT = 1 << 20

posix = pytest.mark.skipif(sys.platform == "win32", reason="sends signals")


def head(length, path="/revise", more=""):
    lines = f"POST {path} HTTP/1.1\r\nhost: localhost\r\n{more}content-length: {length}\r\n"
    return f"{lines}\r\n".encode()


def reply_on(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply.status, reply.read()


def is_sound(service):
    with service.connect(head(len(BODY)) + BODY) as connection:
        return json.loads(reply_on(connection)[1])["mentions"][0]["link"] == "Michigan"


@pytest.fixture(scope="module")
def tight(serving, kb):
    limits = ["--max-request-size=1", "--max-waiting=2", "--client-timeout=3"]
    with serving("--kb", kb, TAGGER, *limits, "--allow-origin=https://example.org/") as service:
        yield service


def test_token(serving, kb, tmp_path):
    (path := tmp_path / "token").write_text("sesame\r\n", "utf-8-sig")
    with serving("--kb", kb, "--token-file", path) as service:
        for route in ("/revise", "/annotate", "/nif", "/rest/annotate", "/rest/candidates"):
            assert service.post(route, json=RECORD).status_code == 401
        for header, status in [
            ("Bearer sesame", 200),
            ("bearer sesame", 200),
            ("Bearer sesam", 401),
            ("Bearer", 401),
            ("Basic sesame", 401),
        ]:
            headers = {"authorization": header, "host": "typelink.example.org"}
            assert service.post("/revise", json=RECORD, headers=headers).status_code == status
        assert service.post("/revise", json=RECORD, auth=("", "sesame")).status_code == 200
        assert service.get("/health").status_code == 200
        assert "sesame" not in service.log + service.get("/openapi.json").text


def test_a_bad_start_is_explained(cli, monkeypatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("serve", "--port", taken.getsockname()[1], status=1).err
    assert "none.kb" in cli("serve", "--port=0", "--kb", tmp_path / "none.kb", status=1).err
    monkeypatch.setenv("TYPELINK_SERVE_TOKEN", "")  # as an unset variable in a script leaves it
    assert "one word" in cli("serve", "--port=0", status=1).err
    monkeypatch.delenv("TYPELINK_SERVE_TOKEN")
    monkeypatch.delitem(sys.modules, "typelink.integrations.service.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install '.[serve]'" in cli("serve", "--port=0", status=1).err


def test_web_pages_read_nothing_unless_allowed(service, tight):
    def allowed(server, origin):
        reply = server.get("/rest/annotate?text=Rome", headers={"origin": origin})
        return reply.headers.get("access-control-allow-origin")

    assert allowed(service, "https://example.org") is None
    assert allowed(tight, "https://example.org") == "https://example.org"
    assert allowed(tight, "https://example.com") is None
    for host, status in [("example.org", 403), ("[::1]:80", 200), ("host.docker.internal", 200)]:
        assert service.post("/revise", json=RECORD, headers={"host": host}).status_code == status


def test_oversized_requests(tight):
    assert tight.post("/revise", content=BODY.ljust(LIMIT)).status_code == 200
    for content in (BODY.ljust(LIMIT + 1), iter([b" " * LIMIT] * 4)):  # the second has no length
        reply = tight.post("/revise", content=content)
        assert (reply.status_code, "limit of 1 MiB" in reply.text) == (413, True)
    with tight.connect(head(10**12)) as connection:
        assert reply_on(connection)[0] == 413
    with tight.connect(b"GET /health HTTP/1.1\r\nlong: ".ljust(1 << 16, b"x") + b"x") as connection:
        assert reply_on(connection)[0] == 431
    assert is_sound(tight)


def test_large_uploads_are_bounded_together(serving, kb):
    with serving("--kb", kb, "--workers=1", "--max-request-size=1") as server:
        stalled = [server.connect(head(LIMIT) + b" " * (LIMIT - 1)) for _ in range(9)]
        assert reply_on(select.select(stalled, [], [], 30)[0][0])[0] == 503
        assert is_sound(server)
        for connection in stalled:
            connection.close()
        until(lambda: server.post("/revise", content=BODY.ljust(LIMIT)).status_code == 200)


def test_slow_clients_are_dropped_and_delay_no_other(tight):
    silent = tight.connect()
    slow = [tight.connect(start) for start in (b"POST /rev", head(99) + b"{") for _ in range(10)]
    assert is_sound(tight)
    for connection in slow:
        with connection:
            assert reply_on(connection)[0] == 408
    with silent:
        assert silent.recv(1) == b""


def test_a_client_that_reads_nothing_is_dropped(serving, kb):
    body = json.dumps(RECORD | {"padding": "x" * (24 << 20)}).encode()
    with (
        serving("--kb", kb, "--workers=1", "--client-timeout=3") as service,
        service.connect(head(len(body)) + body) as connection,
    ):
        assert connection.recv(12) == b"HTTP/1.1 200"
        assert is_sound(service)
        service.process.terminate()
        assert service.process.wait(60) == 0


def test_javas_offer_of_http2_is_declined(service):
    offer = "Connection: Upgrade, HTTP2-Settings\r\nHTTP2-Settings: AAEA\r\nUpgrade: h2c\r\n"
    with service.connect() as connection:
        for _ in range(2):
            connection.sendall(head(len(BODY), more=offer) + BODY)
            assert reply_on(connection)[0] == 200


def test_overload_gets_503_or_the_answer(tight, tmp_path):
    def ask(number):
        return number, tight.post("/annotate", json={"id": number, "text": f"WAIT {tmp_path}"})

    with ThreadPoolExecutor(6) as pool:
        replies = as_completed([pool.submit(ask, number) for number in range(6)])
        for _ in range(4):
            _, refused = next(replies).result()
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert is_sound(tight)
        assert tight.get("/health").status_code == 200
        (tmp_path / "go").touch()
        assert all(reply.json()["id"] == number for number, reply in (x.result() for x in replies))


def test_an_abandoned_request_gives_up_its_place(tight, tmp_path):
    def large(folder):
        folder.mkdir()
        return json.dumps({"text": f"WAIT {folder}"}).encode().ljust(LIMIT // 2)

    first, second = large(tmp_path / "first"), large(tmp_path / "second")
    with tight.connect(head(len(first), "/annotate") + first) as running:
        until((tmp_path / "first/started").exists)
        with tight.connect(head(len(second), "/annotate") + second) as waiting:
            waiting.shutdown(socket.SHUT_WR)
            assert waiting.recv(1) == b""
        tight.connect(head(len(BODY)) + BODY[:9]).close()
        assert is_sound(tight)
        (tmp_path / "first/go").touch()
        assert reply_on(running)[0] == 200
    assert tight.post("/revise", content=BODY.ljust(LIMIT // 2)).status_code == 200
    assert not (tmp_path / "second/started").exists()
    assert "raised at" not in tight.log


def test_logs_hold_no_text(serving, kb):
    with socket.socket() as absent:  # bound, so that nothing else listens there
        absent.bind(("127.0.0.1", 0))
        linker = f"--linker=spotlight:http://127.0.0.1:{absent.getsockname()[1]}/rest"
        with serving("--kb", kb, TAGGER, linker, "--retries=0") as service:
            replies = [
                service.get("/rest/annotate", params={"text": "private"}),
                service.post("/revise", json={"mentions": "private"}),
                service.post("/private"),
                service.post("/annotate", json={"text": "FAIL private"}),
                service.post("/annotate", json={"text": f"private {TEXT}"}),
            ]
    assert [reply.status_code for reply in replies] == [200, 400, 404, 500, 502]
    assert "RuntimeError" in service.log
    assert "private" not in service.log.replace("/private/", "")  # which starts paths on macOS


@posix
@pytest.mark.parametrize(("workers", "number"), [(1, signal.SIGINT), (2, signal.SIGTERM)])
def test_a_signal_lets_open_requests_finish(serving, kb, tmp_path, workers, number):
    body = json.dumps({"text": f"WAIT {tmp_path}"}).encode()
    with (
        serving("--kb", kb, TAGGER, f"--workers={workers}") as service,
        service.connect(head(len(BODY), more="expect: 100-continue\r\n")) as sending,
        service.connect(head(len(body), "/annotate") + body) as working,
    ):
        assert sending.recv(99).startswith(b"HTTP/1.1 100")
        until((tmp_path / "started").exists)
        service.process.send_signal(number)
        until(lambda: not service.is_listening())
        sending.sendall(BODY)
        (tmp_path / "go").touch()
        assert reply_on(sending)[0] == reply_on(working)[0] == 200
        assert service.process.wait(60) == 0
    assert "Traceback" not in service.log


@posix
def test_workers_are_replaced_and_end_with_their_parent(serving, kb):
    with serving("--kb", kb, "--workers=2") as service:
        workers = until(lambda: len(found := service.workers()) == 2 and found)
        for worker in workers:
            worker.kill()
        until(lambda: service.log.count("starting another") == 2)
        assert is_sound(service)
        service.process.kill()
        until(lambda: not service.is_listening())
