"""`typelink revise` as a whole process: speed, memory, scaling and start-up. Needs Linux.

Name sections to run only those: `python -m benchmarks.revise speed text`. The others are `methods`,
`scale`, `book`, `limit`, `pipe`, `start` and `first`.
"""

import compileall
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import ROOT, TYPELINK, WORK, knowledge_base, markdown, print_tables, track
from typelink import open_kb
from typelink.io import jsonl

METHODS = ["contextual", "jpark", "psl4ea"]
OUTPUT = WORK / "revised.jsonl"
JSON_LOOP = """
import json, sys
with open(sys.argv[1]) as lines, open(sys.argv[2], "w") as output:
    for line in lines:
        output.write(json.dumps(json.loads(line)) + "\\n")
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float


def documents(
    mentions: int, long_tail: bool = False, source: str = "aida-classic/train"
) -> Iterator[dict]:
    """A track's documents over and over, each time with other scores, to five digits.

    With `long_tail`, a quarter of the link candidates are drawn from the whole knowledge base,
    so that new entities keep coming.
    """
    chance = random.Random(0)
    entities = open_kb(knowledge_base("dbpedia")).sample(1_000_000) if long_tail else []

    def varied(scores: dict, others: list[str]) -> dict:
        weights = {
            chance.choice(others) if others and chance.random() < 0.25 else name: score
            * chance.uniform(0.5, 1.5)
            for name, score in scores.items()
        }
        total = sum(weights.values()) or 1
        return {name: float(f"{weight / total:.5g}") for name, weight in weights.items()}

    real = [entry.record for entry in jsonl.read(track(source))]
    for number, record in enumerate(cycle(real)):
        if mentions <= 0:
            return
        own = [
            each | {"types": varied(each["types"], []), "links": varied(each["links"], entities)}
            for each in record["mentions"][:mentions]
        ]
        mentions -= len(own)
        yield record | {"id": f"d{number}", "mentions": own}


def stored(name: str, records: Iterable[dict]) -> Path:
    path = WORK / f"{name}.jsonl"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        jsonl.write(records, path)
    return path


def corpus(mentions: int, long_tail: bool = False) -> Path:
    name = f"{'long-tail' if long_tail else 'corpus'}-{mentions}"
    return stored(name, documents(mentions, long_tail))


def book(mentions: int) -> Path:
    def joined() -> Iterator[dict]:
        every, offset = [], 0
        for record in documents(mentions):
            for each in record["mentions"]:
                every.append(each | {"start": each["start"] + offset, "end": each["end"] + offset})
            offset = every[-1]["end"] + 1
        yield {"id": "book", "mentions": every}

    return stored(f"book-{mentions}", joined())


def revise(path: Path | str, *flags: str, kb: str = "dbpedia") -> list:
    return [*TYPELINK, "revise", path, "--kb", knowledge_base(kb), "-o", OUTPUT, *flags]


def json_loop(path: Path) -> list:
    return [sys.executable, "-c", JSON_LOOP, path, OUTPUT]


def once(command: list) -> Cost:
    """Wall and CPU time, workers included."""
    OUTPUT.unlink(missing_ok=True)
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return Cost(time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4]))


def medians(*commands: list, runs: int = 3) -> list[Cost]:
    """Each command's costs. They take turns, so that a slow minute slows them all."""
    rounds = [list(map(once, commands)) for _ in range(runs)]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    ]


def against_first(title: str, commands: dict[str, list], runs: int = 3) -> str:
    """A table of the commands' costs, and their ratios to the first one's."""
    costs = medians(*commands.values(), runs=runs)
    peer, cores = costs[0], len(os.sched_getaffinity(0))
    rows = [
        [name, f"{wall:.2f} s", f"{wall / peer.seconds:.1f}", f"{cpu / peer.cpu:.1f}"]
        for name, (wall, cpu) in zip(commands, costs, strict=True)
    ]
    time_on = f"Time on {cores} core{'s' * (cores > 1)}"
    return markdown([title, time_on, "Ratio", "Ratio of CPU time"], rows)


def watched(command: list) -> tuple[float, float]:
    """Seconds, and the peak megabytes of a process and its children.

    Shared pages count once. Mapped files (libraries, the knowledge base) do not count, since
    a process's share of those depends on what else is running.
    """
    OUTPUT.unlink(missing_ok=True)
    peak, start = 0, time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):  # it has just ended
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
                peak = max(peak, sum(map(_kilobytes, [process.pid, *children.split()])))
            time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 1000


def _kilobytes(pid: int | str) -> int:
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss_Anon:")[1].split()[0])


def speed() -> str:
    path = corpus(400_000, long_tail=True)
    commands = {"`json` loop": json_loop(path), "`revise`": revise(path)}
    return against_first("400,000 mentions with no text", commands)


def text() -> str:
    """What reading costs, on news articles. The two knowledge bases differ only in descriptions."""
    articles = partial(documents, 200_000, long_tail=True, source="meantime-bert/test")
    whole = stored("articles-200000", articles())
    bare = stored("articles-200000-bare", (each | {"text": None} for each in articles()))
    commands = {
        "No text, no descriptions": revise(bare, kb="wide"),
        "No text, with descriptions": revise(bare, kb="described"),
        "Text and descriptions": revise(whole, kb="described"),
    }
    return against_first("200,000 mentions in news articles", commands)


def methods() -> str:
    path = corpus(400_000)
    commands = {
        "`json` loop": json_loop(path),
        **{f"`{name}`": revise(path, "--method", name) for name in METHODS},
        "`contextual`, from a pipe": ["sh", "-c", 'cat "$0" | "$@"', path, *revise("-")],
    }
    return against_first("400,000 mentions of AIDA's entities", commands)


def scale() -> str:
    rows = []
    for name, long_tail in [("AIDA", False), ("long tail", True)]:
        small, large = (watched(revise(corpus(size, long_tail))) for size in (400_000, 4_000_000))
        for measure, unit, a, b in zip(["time", "memory"], ["s", "MB"], small, large, strict=True):
            rows.append(
                [f"{name}, {measure}", f"{a:.1f} {unit}", f"{b:.1f} {unit}", f"{b / a:.2f}"]
            )
    return markdown(["Default method", "400,000 mentions", "4 million", "Ratio"], rows)


def books() -> str:
    floor = medians(revise(book(1)))[0].seconds
    rows = []
    for size in (25_000, 50_000, 100_000):
        whole, apart = medians(*(revise(make(size), "--workers=1") for make in (book, corpus)))
        each = (whole.seconds - floor) / size * 1e6
        ratio = whole.seconds / apart.seconds
        rows.append([f"{size:,}", f"{whole.seconds:.2f} s", f"{each:.1f} µs", f"{ratio:.2f}"])
    header = ["Mentions in one document", "Time", "A mention, after start-up", "Ratio to articles"]
    return markdown(header, rows)


def limit() -> str:
    rows = []
    for method in ("tools", METHODS[0]):
        seconds, megabytes = watched(revise(book(1_000_000), "--method", method))
        rows.append([f"`{method}`", f"{seconds:.1f} s", f"{megabytes:,.0f} MB"])
    return markdown(["One document of a million mentions", "Time", "Peak memory"], rows)


def answers() -> str:
    """How long a program waits for one document's result through a pipe."""
    lines = [jsonl.encode([record]) for record in documents(20_000)]
    echo = "import json, sys\nfor l in sys.stdin: print(json.dumps(json.loads(l)), flush=True)"
    commands = {
        "`json` loop": [sys.executable, "-c", echo],
        "`revise -`": [*TYPELINK, "revise", "-", "--kb", knowledge_base("dbpedia")],
    }
    waits = {}
    for name, command in commands.items():
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(command, **pipes) as process:
            seconds = []
            for line in lines:
                started = time.perf_counter()
                process.stdin.write(line)
                process.stdin.flush()
                if not process.stdout.readline():
                    raise RuntimeError(process.stderr.read())
                seconds.append(time.perf_counter() - started)
            process.communicate()
        waits[name] = statistics.median(seconds)
    peer = waits["`json` loop"]
    rows = [[name, f"{each * 1e3:.2f} ms", f"{each / peer:.1f}"] for name, each in waits.items()]
    return markdown(["One article at a time, through a pipe", "Median wait", "Ratio"], rows)


def start() -> str:
    commands = {
        "`python -c 'import numba'`": [sys.executable, "-c", "import numba"],
        "`typelink --help`": [*TYPELINK, "--help"],
        "`typelink revise --help`": [*TYPELINK, "revise", "--help"],
        **{f"one document, `{name}`": revise(book(25), "--method", name) for name in METHODS},
        "the demo": [*TYPELINK, "revise", ROOT / "examples/papers.jsonl", "--table"],
    }
    return against_first("Start-up", commands, runs=5)


def first_run() -> str:
    peer = medians([sys.executable, "-c", "import numba, scipy.sparse"], runs=5)[0].seconds
    commands = {
        "One document": revise(book(25)),
        "The demo": [*TYPELINK, "revise", ROOT / "examples/papers.jsonl", "--table"],
        "10,000 mentions": revise(corpus(10_000)),
        "`typelink compile`": [*TYPELINK, "compile"],
    }
    rows = [["Importing Numba and SciPy", f"{peer:.2f} s", "1.0"]]
    for name, command in commands.items():
        with tempfile.TemporaryDirectory() as empty:
            seconds = once(["env", f"NUMBA_CACHE_DIR={empty}", *command]).seconds
        rows.append([name, f"{seconds:.2f} s", f"{seconds / peer:.1f}"])
    return markdown(["With an empty compile cache", "Time", "Ratio"], rows)


def main() -> None:
    sections = {"speed": speed, "text": text, "methods": methods, "scale": scale, "book": books}
    sections |= {"limit": limit, "pipe": answers, "start": start, "first": first_run}
    compileall.compile_dir(ROOT / "src", quiet=1)  # as installing does
    once([*TYPELINK, "compile"])
    print_tables(sections, sys.argv[1:])
    OUTPUT.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
