import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from typelink.errors import InputError, ServiceError
from typelink.io.web import Client, StatusError


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr("typelink.io.web.time.sleep", waits.append)
    return waits


def test_backs_off_and_honours_retry_after(serve, waits):
    later = formatdate(time.time() + 100, usegmt=True)
    replies = [(503, b""), (500, b""), (429, b"", {"Retry-After": 30})]
    replies += [(429, b"", {"Retry-After": later}), (200, b"fine")]
    server = serve(lambda _: replies.pop(0))
    assert Client(server.url).request().text == "fine"
    assert 1 <= waits[0] < 2 <= waits[1] < 3
    assert waits[2:] == [30, pytest.approx(95, abs=5)]
    assert server.seen[0].headers["User-Agent"].startswith("typelink/")


def test_a_reply_cut_short_is_asked_for_again(serve, waits):
    replies = [(200, b"fi", {"Content-Length": 4}), (200, b"fine")]
    assert Client(serve(lambda _: replies.pop(0)).url).request().text == "fine"


@pytest.mark.parametrize(
    ("reply", "tries"),
    [((400, b"no"), 1), ((502, b"no"), 3), ((429, b"no", {"Retry-After": 86400}), 1)],
)
def test_gives_up_with_the_status_and_without_secrets(serve, waits, reply, tries):
    server = serve(lambda _: reply)
    url = server.url.replace("//", "//me:secret@") + "?key=secret"
    with pytest.raises(StatusError, match=f"answered {reply[0]}.*: no") as caught:
        Client(url, retries=2).request()
    assert len(server.seen) == tries
    assert "secret" not in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).status == reply[0]


def test_time_out(serve):
    over = threading.Event()
    server = serve(lambda _: (over.wait(5), (200, b""))[1])
    with pytest.raises(ServiceError, match=r"did not answer within 0\.05 s"):
        Client(server.url, timeout=0.05, retries=0).request()
    over.set()


def test_redirects_keep_the_body_and_stay_on_the_host(serve):
    server = serve(
        lambda r: (200, r.body) if r.path == "/new" else (301, b"", {"Location": "/new"})
    )
    assert Client(server.url).request(content=b"kept").text == "kept"
    elsewhere = server.url.replace("127.0.0.1", "localhost")
    with pytest.raises(ServiceError, match="redirects to http://localhost"):
        Client(serve(lambda _: (302, b"", {"Location": elsewhere})).url).request()
    assert len(server.seen) == 2


def test_threads_paths_and_pickling(serve):
    client = Client(serve(lambda r: (200, r.path.encode())).url + "/?key=1")
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda n: client.request(path="/a", params={"n": n}).text, range(8)))
    assert paths == [f"/sparql/a?key=1&n={n}" for n in range(8)]
    assert pickle.loads(pickle.dumps(client)).request().text == "/sparql/?key=1"
    client.close()


@pytest.mark.parametrize(
    "url", ["localhost:2222", "http://", "http://a:b", "ftp://a", "http://a\n"]
)
def test_bad_addresses(url):
    with pytest.raises(InputError, match="not a server's address"):
        Client(url)
