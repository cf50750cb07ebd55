"""`typelink serve` under load from wrk, beside an endpoint that only decodes and encodes JSON.

Both run on the same server code, in turns, on loopback. `python -m benchmarks.service 10000`
follows memory over fewer requests than the usual 100,000, and times for a tenth as long.
"""

import json
import logging
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import httpx
import psutil
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from benchmarks.common import ROOT, TYPELINK, WORK, knowledge_base, markdown, track
from typelink.io import jsonl
from typelink.io.machine import cores

MENTIONS = 20
BODIES, SCRIPT = WORK / "service.jsonl", WORK / "service.lua"
LUA = """
local requests, at = {}, 0
function init(arguments)
  for line in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, line)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(run, latency)
  local e = run.errors
  print(string.format("[%d, %d, %d, %d, %d]", run.requests, run.duration, latency:percentile(50),
    latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end
"""


class Server(NamedTuple):
    url: str
    process: psutil.Process

    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children()]

    def cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self.processes())

    def mebibytes(self) -> float:
        """Pages that the workers share count once, where the system can tell."""
        sizes = [each.memory_full_info() for each in self.processes()]
        return sum(getattr(size, "pss", size.rss) for size in sizes) / 2**20


class Load(NamedTuple):
    requests: int
    rate: float
    median: float
    tail: float
    cpu: float

    def cells(self) -> list[str]:
        times = f"{self.median / 1e3:.2f} ms", f"{self.tail / 1e3:.2f} ms"
        return [f"{self.rate:,.0f}", *times, f"{self.cpu * 1e6:.0f} µs"]


def echo_app() -> Starlette:
    async def echo(request):
        record = jsonl.decode(await request.body(), "the request")
        return Response(jsonl.encode([record]), media_type="application/json")

    return Starlette(routes=[Route("/revise", echo, methods=["POST"])])


def serve_echo(workers: int) -> None:
    from typelink.integrations.service.server import bind, run
    from typelink.integrations.service.settings import Settings

    logging.basicConfig(level=logging.INFO)
    settings = Settings(port=0)
    run(echo_app, bind(settings), settings, workers)


@contextmanager
def running(command: list[str]) -> Iterator[Server]:
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in process.stderr)
            yield Server(f"{next(filter(None, found))[0]}/revise", psutil.Process(process.pid))
        finally:
            with suppress(ProcessLookupError):
                process.terminate()


def load(server: Server, connections: int, seconds: int) -> Load:
    before = server.cpu_seconds()
    flags = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{SCRIPT}"]
    output = subprocess.check_output(["wrk", *flags, server.url, "--", BODIES], text=True)
    requests, micros, median, tail, failed = json.loads(output.splitlines()[-1])
    if failed:
        sys.exit(f"{failed} requests failed:\n{output}")
    cpu = (server.cpu_seconds() - before) / requests
    return Load(requests, requests / micros * 1e6, median, tail, cpu)


def write_documents() -> list[bytes]:
    """AIDA's documents, cut into runs of 20 mentions."""
    lines = [
        jsonl.encode([entry.record | {"mentions": entry.record["mentions"][at : at + MENTIONS]}])
        for entry in jsonl.read(track("aida-classic/train"))
        for at in range(0, len(entry.mentions) - MENTIONS + 1, MENTIONS)
    ]
    WORK.mkdir(parents=True, exist_ok=True)
    BODIES.write_bytes(b"".join(lines))
    SCRIPT.write_text(LUA)
    return lines


def compare(echo: Server, service: Server, workers: int, seconds: int) -> Iterator[list[str]]:
    for connections in (1, 32) if workers == 1 else (32 * workers,):
        runs = [[load(each, connections, seconds) for each in (echo, service)] for _ in range(2)]
        floor, ours = (max(own, key=lambda run: run.rate) for own in zip(*runs, strict=True))
        for name, run in (("JSON in and out", floor), ("`/revise`", ours)):
            ratio = f"{run.rate / floor.rate:.2f}"
            yield [name, str(workers), str(connections), *run.cells(), ratio]


def memory(service: Server, total: int) -> str:
    """Memory after each quarter of the requests, as nearly as runs of a second allow."""
    done, counts, sizes = 0, [], []
    for quarter in range(5):
        while done < total * quarter // 4:
            done += load(service, 64, 1).requests
        counts.append(f"{done:,}")
        sizes.append(f"{service.mebibytes():.0f} MiB")
    return markdown(["Further requests", *counts], [["Memory of all processes", *sizes]])


def main(total: int) -> None:
    if not shutil.which("wrk"):
        sys.exit("This benchmark needs the load tool wrk, as in `apt-get install wrk`.")
    lines, kb, rows = write_documents(), f"--kb={knowledge_base('dbpedia')}", []
    expected = subprocess.check_output([*TYPELINK, "revise", BODIES, kb], stderr=subprocess.DEVNULL)
    for workers in sorted({1, cores()}):
        with (
            running([sys.executable, "-m", "benchmarks.service", "echo", str(workers)]) as echo,
            running([*TYPELINK, "serve", "--port=0", f"--workers={workers}", kb]) as service,
            httpx.Client(trust_env=False, timeout=60) as client,
        ):
            if b"".join(client.post(service.url, content=x).content for x in lines) != expected:
                sys.exit("The service's answers differ from the command's.")
            rows += compare(echo, service, workers, max(1, total // 25_000))
            if workers == cores():
                growth = memory(service, total)
    size = sum(map(len, lines)) / len(lines)
    print(f"{len(lines)} documents of {MENTIONS} mentions, {size:,.0f} bytes on average.\n")
    header = [
        "Endpoint",
        "Workers",
        "Connections",
        "Requests a second",
        "Median",
        "99th percentile",
    ]
    print(markdown([*header, "CPU a request", "Ratio"], rows), growth, sep="\n\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["echo"]:
        serve_echo(int(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
