import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from typelink.kb import build_kb


@pytest.fixture
def build(tmp_path):
    """Build from texts: `build(types="A\\tPerson")`, or `types={"a.ttl": ...}` to name files."""

    def run(columns=None, **sources):
        paths = {}
        for role, files in sources.items():
            files = files if isinstance(files, dict) else {f"{role}.tsv": files}
            for name, text in files.items():
                (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
            paths[role] = [tmp_path / name for name in files]
        return build_kb(tmp_path / "test.kb", columns=columns, **paths)

    return run


@pytest.fixture
def serve():
    """Start a loopback server from `answer(request) -> (status, body[, headers])`."""
    servers = []

    def start(answer):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                seen.append(self)
                status, body, *headers = answer(self)
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | dict(*headers)).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/sparql", seen=seen)

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
