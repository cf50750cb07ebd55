"""Each way in, on one document, a usual corpus and ten times that.

Name sections to run only those: `python -m benchmarks.interfaces api commands files ray`.
Ray is left out where it is not installed. `benchmarks.annotate` times the spaCy component.
"""

import json
import shutil
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import typelink
from benchmarks.cluster import local_cluster
from benchmarks.common import TYPELINK, WORK, fastest, knowledge_base, markdown, print_tables, track
from benchmarks.revise import METHODS, OUTPUT, corpus, documents, json_loop, once, revise, stored
from typelink.io import jsonl

FOLDER = WORK / "revised"


def short_documents() -> list[dict]:
    """Documents of exactly 20 mentions, where the cost of a call shows most."""
    cut = (each | {"mentions": each["mentions"][:20]} for each in documents(80_000))
    return [each for each in cut if len(each["mentions"]) == 20]


def call_row(name: str, items: list, one: Callable, many: Callable) -> list[str]:
    alone, together = fastest(lambda: all(map(one, items)), lambda: all(many(items)), repeats=3)
    each = [f"{total / len(items) / 20 * 1e6:.1f} µs" for total in (alone, together)]
    return [name, *each, f"{alone / together:.2f}"]


def api() -> str:
    records, kb = short_documents(), knowledge_base("dbpedia")
    revisers = [typelink.Reviser(kb, method=method) for method in METHODS]
    rows = [call_row(f"`Reviser`, `{r.method}`", records, r.revise, r.stream) for r in revisers]
    rows.append(
        call_row(
            "`typelink.revise`",
            records[:200],
            lambda record: typelink.revise(record, kb=kb),
            lambda several: typelink.revise(several, kb=kb),
        )
    )
    return markdown(["A mention, in documents of 20", "One at a time", "In batches", "Ratio"], rows)


def aida(kind: str, count: int) -> Path:
    """AIDA's 946 training documents, cut or repeated to a count."""
    real = [entry.record for entry in jsonl.read(track("aida-classic/train", kind))]
    records = (real[n % len(real)] | {"id": str(n)} for n in range(count))
    return stored(f"aida-{count}.{kind}", records)


def commands() -> str:
    kb, revised = knowledge_base("dbpedia"), WORK / "interfaces.jsonl"
    rows: dict[str, list[str]] = {}
    for count in (1, 946, 9460):
        given, gold = aida("candidates", count), aida("gold", count)
        once([*TYPELINK, "revise", given, "--kb", kb, "-o", revised])
        peer = once(json_loop(given)).seconds
        rows.setdefault("`json` loop", []).append(f"{peer:.2f} s")
        for name, arguments in {
            "revise": ["revise", given, "--kb", kb],
            "revise --explain": ["revise", given, "--kb", kb, "--explain"],
            "convert --to csv": ["convert", revised, "--from=records", "--to=csv"],
            "evaluate": ["evaluate", gold, revised],
            "compare": ["compare", gold, given, revised],
            "report": ["report", given, "--kb", kb],
            "fit --gold": ["fit", "--gold", gold, "--kb", kb, "--min-class-count=1"],
        }.items():
            cost = once([*TYPELINK, *arguments, "-o", OUTPUT]).seconds
            ratio = f" ({cost / peer:.1f})" if count > 1 else ""
            rows.setdefault(f"`{name}`", []).append(f"{cost:.2f} s{ratio}")
    revised.unlink()
    header = ["Command (ratio to the loop)", "One document", "23,396 mentions", "233,960 mentions"]
    return markdown(header, [[name, *cells] for name, cells in rows.items()])


def files() -> str:
    whole, folder = aida("candidates", 9460), WORK / "articles"
    if not folder.exists():
        folder.mkdir()
        for number, line in enumerate(whole.read_bytes().splitlines()):
            (folder / f"{number:05}.jsonl").write_bytes(line)
    shutil.rmtree(FOLDER, ignore_errors=True)
    runs = {
        "one file to one file": revise(whole),
        "one file to gzip": revise(whole, "-o", f"{FOLDER}.jsonl.gz"),
        "a folder to one file": revise(folder),
        "a folder to a folder": revise(folder, "-o", FOLDER),
        "`--resume`, all finished": revise(folder, "-o", FOLDER, "--resume"),
    }
    costs = {name: once(command).seconds for name, command in runs.items()}
    peer = next(iter(costs.values()))
    rows = [[name, f"{cost:.2f} s", f"{cost / peer:.2f}"] for name, cost in costs.items()]
    return markdown(["9,460 documents", "Time", "Ratio"], rows)


def ray() -> str:
    kb, rows = str(knowledge_base("dbpedia")), []
    with local_cluster(cpus=3):  # two to revise, and one to read and write
        from typelink.integrations.ray import read_jsonl, revise, write_jsonl

        def json_round_trip(block):
            records = [json.dumps(json.loads(line)) for line in block["record"]]
            return {"record": records}

        def timed(path: Path, step: Callable) -> float:
            shutil.rmtree(FOLDER, ignore_errors=True)
            return fastest(lambda: write_jsonl(step(read_jsonl(path)), FOLDER), repeats=1)[0]

        timed(corpus(25), lambda records: records)  # Ray's own helpers start
        for size in (25, 400_000):
            ours = timed(corpus(size), lambda records: revise(records, workers=2, kb=kb))
            peer = timed(corpus(size), lambda records: records.map_batches(json_round_trip))
            rows.append([f"{size:,}", f"{ours:.1f} s", f"{peer:.1f} s", f"{ours / peer:.1f}"])
    return markdown(["Mentions, on Ray", "`revise`", "`json` round trip", "Ratio"], rows)


def main() -> None:
    sections = {"api": api, "commands": commands, "files": files}
    if find_spec("ray"):
        sections["ray"] = ray
    print_tables(sections, sys.argv[1:])
    shutil.rmtree(FOLDER, ignore_errors=True)


if __name__ == "__main__":
    main()
