"""The build of `kb get` at DBpedia's full size, and then `annotate`. Needs Linux and 20 GB.

    python -m benchmarks.kb [--scale 0.05] [--packed] [build] [use]

The files are generated in DBpedia's formats and proportions, from the words of real titles. They
are plain text unless `--packed` compresses them with bzip2, as the real ones are, which is slow.
"""

import argparse
import bz2
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, TYPELINK, WORK, knowledge_base, markdown, read
from typelink.io import jsonl
from typelink.io.files import open_text
from typelink.kb import terms
from typelink.kb.download.catalogue import releases
from typelink.kb.identifiers import DBPEDIA, NAMESPACES, entity_iri

ROWS = {"types": 7.5e6, "redirects": 10e6, "labels": 16e6, "anchors": 9e6, "descriptions": 6e6}
TYPED = 4.6e6
"""The other rows of types are about parts of pages."""
FILES = {key: releases()["dbpedia"].files[key] for key in ("ontology", *ROWS)}
DBO, RDFS = NAMESPACES["dbo"], NAMESPACES["rdfs"]

ITERATE = """
import bz2, csv, io, sys, pyoxigraph
for path in sys.argv[1:]:
    data = (bz2.open if path.endswith(".bz2") else open)(path, "rb")
    if ".tsv" in path:
        for name, entity, count in csv.reader(io.TextIOWrapper(data), delimiter="\\t", quoting=3):
            int(count)
    else:
        for _ in pyoxigraph.parse(data, pyoxigraph.RdfFormat.TURTLE):
            pass
"""
MEASURED = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6)
"""
WORKER = """
import sys, time
from pathlib import Path
from typelink import Reviser
from typelink.io import jsonl
from typelink.tools import Annotator, NameLinker
records = [entry.record for entry in jsonl.read(sys.argv[2])]
reviser = Reviser(sys.argv[1])
annotator = Annotator(None, NameLinker(reviser.kb), reviser)
annotator.annotate(records[0])
start = time.process_time()
mentions = sum(len(record["mentions"]) for record in annotator.stream(records))
own = [line for line in Path("/proc/self/status").read_text().splitlines() if "RssAnon" in line]
print((time.process_time() - start) / mentions * 1e6, int(own[0].split()[1]) / 1e3)
"""


def table(name: str) -> list[list[str]]:
    with open_text(DATA / "kb" / name) as lines:
        return [line.rstrip("\n").split("\t") for line in lines]


def titles(real: list[str], size: int) -> Iterator[tuple[str, str]]:
    """Distinct pages, as a name and an IRI: the real titles, then each with another's last word."""
    names = [title.replace("_", " ") for title in real]
    escaped = [entity_iri(title).removeprefix(DBPEDIA) for title in real]
    words = sorted({word for name in names if (word := name.split()[-1]).isalpha()})
    for number in range(size):
        turn, place = divmod(number, len(real))
        name, iri, word = names[place], escaped[place], words[(place * 31 + turn) % len(words)]
        if not turn:
            yield name, DBPEDIA + iri
        elif turn % 2:
            yield f"{word.title()} {name}", f"{DBPEDIA}{word.title()}_{iri}"
        else:
            yield f"{name} {word}", f"{DBPEDIA}{iri}_{word}"


def path_of(key: str, folder: Path, packed: bool) -> Path:
    return folder / f"{key}.{'tsv' if key == 'anchors' else 'ttl'}{'.bz2' * packed}"


def generate(folder: Path, scale: float, packed: bool) -> None:
    """The first pages are articles, and the others redirect to them."""
    size = {key: round(scale * rows) for key, rows in ROWS.items()}
    rows = [row for row in table("dbpedia-types.tsv.gz") if not {*'"\\'} & {*row[0]}]
    rows = [row for row in rows if row[0].strip("_")][:: max(1, round(1 / scale))]
    texts = [json.dumps(row[1], ensure_ascii=False)[1:-1] for row in table("descriptions.tsv.gz")]
    pages = list(titles([row[0] for row in rows], size["labels"]))
    articles, typed = pages[: size["descriptions"]], round(scale * TYPED)
    chance = np.random.default_rng(0)

    def some(count: int) -> Iterator[tuple[str, str]]:
        return map(articles.__getitem__, np.sort(chance.integers(len(articles), size=count)))

    def types() -> Iterator[str]:
        for number in range(size["types"]):
            iri, name = articles[number % typed][1], rows[number % len(rows)][1]
            iri, name = (iri, name) if number < typed else (f"{iri}__1", "CareerStation")
            yield f"<{iri}> <{terms.TYPE}> <{DBO}{name}> .\n"

    def anchors() -> Iterator[str]:
        counts = chance.zipf(2, size["anchors"]).clip(max=99_999) + 2
        for n, ((name, iri), count) in enumerate(zip(some(len(counts)), counts, strict=True)):
            form = (name, name, name.lower(), name.split()[-1], f"the {name}")[n % 5]
            yield f"{form}\t{iri}\t{count}\n"

    redirects = zip(pages[len(articles) :], some(size["redirects"]), strict=False)
    lines: dict[str, Iterable[str]] = {
        "ontology": (
            f"<{DBO}{row[0]}> <{terms.SUBCLASS[0]}> <{DBO}{parent}> .\n"
            for row in table("dbpedia-taxonomy.tsv")
            for parent in row[1:]
        ),
        "types": types(),
        "redirects": (f"<{a}> <{terms.REDIRECT}> <{b}> .\n" for (_, a), (_, b) in redirects),
        "labels": (f'<{iri}> <{RDFS}label> "{name}"@en .\n' for name, iri in pages),
        "anchors": anchors(),
        "descriptions": (
            f'<{iri}> <{RDFS}comment> "{texts[n % len(texts)]} {texts[n * 7 % len(texts)]}"@en .\n'
            for n, (_, iri) in enumerate(articles)
        ),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for key, own in lines.items():
        opener = bz2.open if packed else open
        with opener(path_of(key, folder, packed), "wt", encoding="utf-8") as file:
            file.writelines(own)


def numbers(script: str, *arguments: object) -> list[float]:
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return list(map(float, subprocess.check_output(command).split()))


def build(folder: Path, packed: bool) -> str:
    paths = [path_of(key, folder, packed) for key in FILES]
    sources = [f"--{file.role}={path}" for file, path in zip(FILES.values(), paths, strict=True)]
    runs = {
        "pyoxigraph and `csv` iterate": [sys.executable, "-c", ITERATE, *paths],
        "`kb build`": [*TYPELINK, "kb", "build", *sources, "-o", folder / "dbpedia.kb"],
    }
    costs = {name: numbers(MEASURED, *command) for name, command in runs.items()}
    peer = next(iter(costs.values()))
    rows = [
        [name, f"{wall:.0f} s", f"{cpu:.0f} s", f"{cpu / peer[1]:.2f}", f"{peak:.2f} GB"]
        for name, (wall, cpu, peak) in costs.items()
    ]
    title = f"{sum(path.stat().st_size for path in paths) / 1e9:.2f} GB of sources"
    return markdown([title, "Time", "CPU", "CPU ratio", "Peak memory"], rows)


def use(folder: Path) -> str:
    """A worker's own memory leaves out the mapped file, which all workers share."""
    spans = [
        {"text": d["text"], "mentions": [{k: m[k] for k in ("start", "end", "types")} for m in own]}
        for corpus in ("aquaint", "reuters128", "rss500")
        for d in read(f"{corpus}/relprior")
        if (own := d["mentions"])
    ]
    jsonl.write(spans, many := folder / "many.jsonl")
    jsonl.write(spans[:1], one := folder / "one.jsonl")
    rows = []
    for name, path in {
        "wide tables": knowledge_base("wide"),
        "generated": folder / "dbpedia.kb",
    }.items():
        command = [*TYPELINK, "annotate", one, "--kb", path, "-o", folder / "out.jsonl"]
        wall, cpu, _ = min(numbers(MEASURED, *command) for _ in range(3))
        each, memory = numbers(WORKER, path, many)
        size = f"{path.stat().st_size / 1e6:,.0f} MB"
        rows.append(
            [name, size, f"{wall:.2f} s", f"{cpu:.2f} s", f"{each:.0f} µs", f"{memory:.0f} MB"]
        )
    header = ["`annotate`", "File", "One document", "Its CPU", "A mention", "A worker's own memory"]
    return markdown(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["build", "use"])
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--packed", action="store_true")
    options = parser.parse_args()
    work = WORK / f"dbpedia-{options.scale:g}{'-packed' * options.packed}"
    if not path_of("descriptions", work, options.packed).exists():
        generate(work, options.scale, options.packed)
    for section in options.sections:
        print(
            build(work, options.packed) if section == "build" else use(work), end="\n\n", flush=True
        )
