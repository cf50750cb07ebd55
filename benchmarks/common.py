"""What the benchmarks share: the corpora, knowledge bases built from them, and tables."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("TYPELINK_DATA", ROOT.parent / "shared" / "data"))
WORK = ROOT / "build" / "benchmarks"
TYPELINK = [sys.executable, "-m", "typelink"]

KB_SOURCES = {
    "dbpedia": {"types": "dbpedia-types.tsv.gz", "taxonomy": "dbpedia-taxonomy.tsv"},
    "yago": {"types": "yago-types.tsv.gz", "taxonomy": "yago-taxonomy.tsv.gz"},
    "wikidata": {
        "types": "wikidata-types.tsv.gz",
        "taxonomy": "wikidata-taxonomy.tsv.gz",
        "same-as": "wikidata-same-as.tsv.gz",
    },
}


def track(name: str, kind: str = "candidates") -> Path:
    """A track's file, such as `track("dwie/dev", "gold")`."""
    return DATA / "tracks" / f"{name}.{kind}.jsonl.gz"


def knowledge_base(name: str) -> Path:
    """One of the three class tables as a knowledge base, built on first use."""
    path = WORK / f"{name}.kb"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        sources = [f"--{role}={DATA / 'kb' / file}" for role, file in KB_SOURCES[name].items()]
        subprocess.run([*TYPELINK, "kb", "build", *sources, "-o", str(path)], check=True)
    return path


def markdown(header: list[str], rows: list[list[str]]) -> str:
    """A table as the docs hold it."""
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    lines.insert(1, "|" + "---|" * len(header))
    return "\n".join(lines)
