"""The corpora, which are not part of the project, and the knowledge bases built for them."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from filelock import FileLock

from typelink.io import jsonl

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("TYPELINK_DATA", ROOT.parent / "shared" / "data"))
WORK = ROOT / "build" / "benchmarks"
TYPELINK = [sys.executable, "-m", "typelink"]
Records = list[dict]

_WIDE = {
    "types": "dbpedia-types.tsv.gz more-types.tsv.gz",
    "taxonomy": "dbpedia-taxonomy.tsv",
    "same-as": "wikidata-same-as.tsv.gz more-same-as.tsv.gz",
    "names": "anchor-names.tsv.gz",
}
_GENERAL = "../catalogues/general/catalogue.csv.gz"
KB_SOURCES = {
    "dbpedia": {"types": "dbpedia-types.tsv.gz", "taxonomy": "dbpedia-taxonomy.tsv"},
    "wide": _WIDE,
    "described": _WIDE | {"descriptions": "descriptions.tsv.gz descriptions-by-qid.tsv.gz"},
    "yago": {"types": "yago-types.tsv.gz", "taxonomy": "yago-taxonomy.tsv.gz"},
    "wikidata": {
        "types": "wikidata-types.tsv.gz",
        "taxonomy": "wikidata-taxonomy.tsv.gz",
        "same-as": "wikidata-same-as.tsv.gz",
    },
    "mesh": {
        "types": "mesh-types.tsv.gz",
        "taxonomy": "mesh-taxonomy.tsv.gz",
        "labels": "mesh-labels.tsv.gz",
    },
    "general": {"types": _GENERAL, "names": _GENERAL, "taxonomy": "dbpedia-taxonomy.tsv"},
    **{
        name: {
            role: f"../catalogues/{name}/{role}.tsv.gz"
            for role in ("types", "names", "descriptions")
        }
        for name in ("mitre", "geonames")
    },
}


def track(name: str, kind: str = "candidates") -> Path:
    """A track's file, such as `track("dwie/dev", "gold")` or `track("general/aida/trigram")`."""
    first = name.partition("/")[0]
    if first in ("general", "mitre", "geonames"):
        folder = "catalogues"
    elif first == "open-labels":
        folder = ""
    else:
        folder = "tracks" if name.endswith(("/train", "/dev", "/test")) else "linkers"
    return DATA / folder / f"{name}.{kind}.jsonl.gz"


def tracks_in(corpora: str) -> list[str]:
    """The linkers' tracks on some corpora."""
    return [
        f"{name}/{path.name.partition('.')[0]}"
        for name in corpora.split()
        for path in sorted(track(f"{name}/any").parent.glob("*.candidates.jsonl.gz"))
    ]


def corpus_of(name: str) -> str:
    """Tracks that share documents have one corpus."""
    name = name.removeprefix("general/").removeprefix("open-labels/")
    return next((each for each in ("aida", "oke") if name.startswith(each)), name.partition("/")[0])


def linker_of(name: str) -> str:
    folder, _, linker = name.rpartition("/")
    own = {"aida-classic": "in-links", "dwie": "anchors", "open-labels": "relprior", "nel": "nel"}
    own |= {"bc5cdr": "trigram", "mitre": "trigram", "geonames": "population"}
    return own.get(folder, "dual encoder" if linker in ("train", "dev", "test") else linker)


def kb_name(name: str) -> str:
    """The knowledge base that a track is scored with."""
    first = name.partition("/")[0]
    if first in ("general", "mitre", "geonames", "bc5cdr"):
        return "mesh" if first == "bc5cdr" else first
    return "dbpedia" if name.endswith(("/train", "/dev", "/test")) else "wide"


def knowledge_base(name: str) -> Path:
    """Some of the tables as a knowledge base, built on first use."""
    path = WORK / f"{name}.kb"
    WORK.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # tests run side by side
        if path.exists():
            return path
        sources = [
            f"--{role}={DATA / 'kb' / file}"
            for role, files in KB_SOURCES[name].items()
            for file in files.split()
        ]
        subprocess.run([*TYPELINK, "kb", "build", *sources, "-o", str(path)], check=True)
    return path


@cache
def read(name: str, kind: str = "candidates") -> Records:
    """A track's records."""
    return [entry.record for entry in jsonl.read(track(name, kind))]
