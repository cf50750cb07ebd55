"""Scoring with significance, against neleval with the same measures and trials.

Both read a gold file and two systems' choices, in their own formats, and test the five
measures by approximate randomisation. typelink also draws bootstrap intervals.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from benchmarks.common import TYPELINK, WORK, fastest, knowledge_base, markdown, track
from typelink import Reviser
from typelink.evaluation import Corpus, compare
from typelink.evaluation.comparison import TRIALS
from typelink.io import jsonl
from typelink.kb.identifiers import entity_key
from typelink.records import Record

NELEVAL_MEASURES = {
    "type": "strong_typed_mention_match",
    "link": "strong_link_match",
    "type+link": "strong_typed_link_match",
    "link+nil": "strong_all_match",
    "type+link+nil": "strong_typed_all_match",
}
# neleval imports Sequence from where Python no longer keeps it.
MEND_NELEVAL = "import collections, collections.abc as abc; collections.Sequence = abc.Sequence"
CORPORA = [("aida-classic/test", 1), ("aida-classic/train", 1), ("aida-classic/train", 2)]


def write_neleval(records: Iterable[Record], path: Path) -> Path:
    """Choices as neleval reads them, with identifiers normalised, since it compares strings."""
    with path.open("w") as stream:
        for record in records:
            for each in record["mentions"]:
                entity = "E" + quote(entity_key(each["link"])) if each["link"] else "NIL"
                kind = each.get("type") or "NONE"
                row = quote(record["id"]), each["start"], each["end"] - 1, entity, 1, kind
                print(*row, sep="\t", file=stream)
    return path


def prepare(name: str, copies: int) -> list[Path]:
    """The gold, the tools' choices and JPARK's, each as records and as a table beside them."""
    folder = WORK / "scoring" / f"{name.replace('/', '-')}-{copies}"
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{role}.jsonl" for role in ("gold", "tools", "jpark")]
    for path in paths:
        if path.exists():
            continue
        source = track(name, "gold" if path.stem == "gold" else "candidates")
        records: Iterable[Record] = (entry.record for entry in jsonl.read(source))
        if path.stem != "gold":
            records = Reviser(knowledge_base("dbpedia"), method=path.stem).stream(records)
        fields = ("start", "end", "type", "link")
        bare = [
            {
                "id": f"{record['id']}-{copy}",
                "mentions": [{key: each[key] for key in fields} for each in record["mentions"]],
            }
            for record in records
            for copy in range(copies)
        ]
        write_neleval(bare, path.with_suffix(".tsv"))
        jsonl.write(bare, path)
    return paths


def run(command: list[object]) -> str:
    """A command's output, on one core."""
    return subprocess.run(
        list(map(str, command)),
        check=True,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    ).stdout


def time_neleval(paths: list[Path]) -> tuple[float, float, dict[str, float]]:
    """Seconds for the whole process, seconds after its imports, and the gains in F1."""
    gold, *systems = (str(path.with_suffix(".tsv")) for path in paths)
    program = f"""{MEND_NELEVAL}
import json, time, warnings
from neleval.significance import Significance
warnings.simplefilter("ignore")
start = time.perf_counter()
tests = Significance({systems}, {gold!r}, {TRIALS}, measures={list(NELEVAL_MEASURES.values())})()
gains = {{test["measure"]: -test["stats"]["fscore"]["diff"] for test in tests}}
print(json.dumps([time.perf_counter() - start, gains]))"""
    start = time.perf_counter()
    call, gains = json.loads(run([sys.executable, "-c", program]))
    return time.perf_counter() - start, call, gains


def measure(name: str, copies: int) -> list[str]:
    gold, tools, jpark = paths = prepare(name, copies)
    corpus = Corpus(gold, tools, {"jpark": jpark})
    their_process, their_call, gains = time_neleval(paths)
    for own, contest in compare(corpus).corpora[corpus.name].measures.items():
        if abs(contest.systems["jpark"].gain.f1 - gains[NELEVAL_MEASURES[own]]) > 1e-12:
            raise SystemExit(f"{name}: the gain in {own} F1 differs from neleval's")
    call, process = fastest(
        lambda: compare(corpus), lambda: run([*TYPELINK, "compare", *paths]), repeats=3
    )
    return [
        name + f" × {copies}" * (copies > 1),
        f"{sum(len(entry.mentions) for entry in jsonl.read(gold)):,}",
        f"{their_call:.2f} s",
        f"{call:.3f} s",
        f"{their_call / call:.0f}×",
        f"{their_process:.2f} s",
        f"{process:.2f} s",
        f"{their_process / process:.0f}×",
    ]


def main() -> None:
    header = ["Corpus", "Mentions", "neleval, call", "typelink, call", "Faster by"]
    header += ["neleval, process", "typelink, process", "Faster by"]
    print(markdown(header, [measure(*corpus) for corpus in CORPORA]))


if __name__ == "__main__":
    main()
