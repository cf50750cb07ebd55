"""What the benchmarks share: the corpora, knowledge bases built from them, and tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from typelink.io import jsonl

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("TYPELINK_DATA", ROOT.parent / "shared" / "data"))
WORK = ROOT / "build" / "benchmarks"
TYPELINK = [sys.executable, "-m", "typelink"]
Records = list[dict]

KB_SOURCES = {
    "dbpedia": {"types": "dbpedia-types.tsv.gz", "taxonomy": "dbpedia-taxonomy.tsv"},
    "wide": {
        "types": "dbpedia-types.tsv.gz more-types.tsv.gz",
        "taxonomy": "dbpedia-taxonomy.tsv",
        "same-as": "wikidata-same-as.tsv.gz more-same-as.tsv.gz",
        "names": "anchor-names.tsv.gz",
    },
    "yago": {"types": "yago-types.tsv.gz", "taxonomy": "yago-taxonomy.tsv.gz"},
    "wikidata": {
        "types": "wikidata-types.tsv.gz",
        "taxonomy": "wikidata-taxonomy.tsv.gz",
        "same-as": "wikidata-same-as.tsv.gz",
    },
}


def track(name: str, kind: str = "candidates") -> Path:
    """A track's file, such as `track("dwie/dev", "gold")` or `track("aquaint/blink")`."""
    folder = "tracks" if name.endswith(("/train", "/dev", "/test")) else "linkers"
    return DATA / folder / f"{name}.{kind}.jsonl.gz"


def knowledge_base(name: str) -> Path:
    """Some of the tables as a knowledge base, built on first use."""
    path = WORK / f"{name}.kb"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        sources = [
            f"--{role}={DATA / 'kb' / file}"
            for role, files in KB_SOURCES[name].items()
            for file in files.split()
        ]
        subprocess.run([*TYPELINK, "kb", "build", *sources, "-o", str(path)], check=True)
    return path


def fastest(*runs: Callable[[], object], repeats: int = 2) -> list[float]:
    """The best time of each, taken in turns."""
    times = [[] for _ in runs]
    for _ in range(repeats):
        for own, run in zip(times, runs, strict=True):
            started = time.perf_counter()
            run()
            own.append(time.perf_counter() - started)
    return [min(own) for own in times]


def markdown(header: list[str], rows: list[list[str]]) -> str:
    """A table as the docs hold it."""
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    lines.insert(1, "|" + "---|" * len(header))
    return "\n".join(lines)


@cache
def read(name: str, kind: str = "candidates") -> Records:
    """A track's records."""
    return [entry.record for entry in jsonl.read(track(name, kind))]


def each_mention(records: Records, change: Callable[[dict], dict]) -> Records:
    return [d | {"mentions": [m | change(m) for m in d["mentions"]]} for d in records]


def signed(gain: float) -> str:
    return f"{round(gain, 3) + 0:+.3f}".replace("0.", ".").replace("-", "−")
