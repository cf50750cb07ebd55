import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.conftest import EXAMPLES
from typelink.cli import main

HERE = Path(__file__).parent
TAGGER = "--tagger=python:tagger:Tagger"
TEXT = "🚗 Lincoln is based in Michigan. Zork was, in 1990."


def until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Service:
    """`typelink serve` in a process of its own, on a free port of loopback."""

    def __init__(self, process, log):
        self.process, self._log = process, log
        until(lambda: "Ready" in self.log or process.poll() is not None, 600)
        assert "Ready" in self.log, self.log
        self.url, port = re.search(r"(http://127\.0\.0\.1:(\d+))", self.log).groups()
        self.port = int(port)
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.get, self.post = self.client.get, self.client.post

    @property
    def log(self):
        return self._log.read_text("utf-8")

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def connect(self, data=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(data)
        return connection

    def is_listening(self):
        with suppress(ConnectionError), self.connect():
            return True
        return False


@pytest.fixture(scope="session")
def kb(tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "example.kb"
    tables = [f"--{name}={EXAMPLES / name}.tsv" for name in ("types", "taxonomy", "names")]
    assert main(["kb", "build", *tables, f"-o{path}"]) == 0
    return path


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """`with serving(*flags) as service:`"""

    @contextmanager
    def start(*flags, **variables):
        log = tmp_path_factory.mktemp("service") / "log"
        command = [sys.executable, "-m", "typelink", "serve", "--port=0", *map(str, flags)]
        with log.open("wb") as stream:
            process = subprocess.Popen(
                command, cwd=HERE, env=os.environ | variables, stdout=stream, stderr=stream
            )
        try:
            service = Service(process, log)
            with service.client:
                yield service
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()

    return start


@pytest.fixture(scope="session")
def service(serving, kb):
    """A service with tools, for tests that leave it as it was."""
    with serving("--kb", kb, TAGGER) as running:
        yield running
