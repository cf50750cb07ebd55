"""A knowledge base at the papers' scale: building, opening, looking up and revising. Needs Linux.

The dump is generated: DBpedia's table with up to six variants of each title, and a forest of
categories below its classes. Name sections to run only those: `python -m benchmarks.kb build use`.
`TYPELINK_SCALE=0.1` runs it at a tenth of the size.
"""

import os
import random
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.common import DATA, TYPELINK, WORK, knowledge_base, markdown
from benchmarks.revise import OUTPUT, corpus, once
from typelink.io.files import open_output, open_text
from typelink.kb import StoredKB, terms
from typelink.kb.identifiers import class_iris, entity_iri

SCALE = float(os.environ.get("TYPELINK_SCALE", 1))
ENTITIES, CLASSES, ANCHOR_ROWS = (round(SCALE * n) for n in (6_000_000, 568_000, 10_000_000))
DUMP, ANCHORS, LARGE, NAMED = (
    WORK / f"large-{SCALE:g}{end}" for end in (".nt", "-anchors.tsv", ".kb", "-anchors.kb")
)
VARIANTS = ["", "_(2004)", "_II", "_(disputed)", "_Jr.", "_of_the_North"]

ITERATE = """
import csv, sys, pyoxigraph
for _ in pyoxigraph.parse(path=sys.argv[1], lenient=sys.argv[2] == "lenient"):
    pass
for path in sys.argv[3:]:
    for name, entity, count in csv.reader(open(path), delimiter="\\t", quoting=csv.QUOTE_NONE):
        int(count)
"""
MEASURED = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6)
"""
OPEN = """
import sys, time
import typelink.kb.store  # with NumPy, which is no part of opening
from typelink.kb import open_kb
start = time.perf_counter()
kb = open_kb(sys.argv[1])
opened = time.perf_counter()
kb.find(["Michigan"], ("Place",))
print(opened - start, time.perf_counter() - start)
"""


def table(name: str) -> list[list[str]]:
    with open_text(DATA / "kb" / name) as lines:
        return [line.rstrip("\n").split("\t") for line in lines]


def generate() -> None:
    """Each entity keeps its real classes, and gains up to four categories below the first."""
    chance = random.Random(0)
    rows, taxonomy = table("dbpedia-types.tsv.gz"), table("dbpedia-taxonomy.tsv")
    iri = {name: class_iris(name)[0] for row in rows for name in row[1:]}
    edges = [(class_iris(row[0])[0], class_iris(up)[0]) for row in taxonomy for up in row[1:]]
    below = {}
    for name, size in Counter(row[1] for row in rows).items():
        below[name] = own = [iri[name]]
        for number in range(round(size * (CLASSES - len(taxonomy)) / len(rows))):
            category = f"http://dbpedia.org/class/yago/Wikicat{name}Group{number}"
            edges.append((category, chance.choice(own)))
            own.append(category)

    def classes(row: list[str]) -> list[str]:
        categories = chance.choices(below[row[1]], k=chance.randint(1, 4))
        return [*map(iri.get, row[1:]), *categories]

    sets = [(classes(row), classes(row)) for row in rows]
    order = list(range(ENTITIES))
    chance.shuffle(order)
    WORK.mkdir(parents=True, exist_ok=True)
    with open_output(DUMP) as dump:
        dump.writelines(f"<{a}> <{terms.SUBCLASS[0]}> <{b}> .\n".encode() for a, b in edges)
        for number in order:
            variant, place = divmod(number, len(rows))
            start = f"<{entity_iri(rows[place][0] + VARIANTS[variant])}> <{terms.TYPE}>"
            dump.write("".join(f"{start} <{c}> .\n" for c in sets[place][variant % 2]).encode())


def generate_anchors() -> None:
    """As Spotlight's pair counts: an entity's title, or a variant that others may share."""
    chance = random.Random(0)
    titles = [row[0] for row in table("dbpedia-types.tsv.gz")]
    with open_output(ANCHORS) as anchors:
        for _ in range(ANCHOR_ROWS):
            variant, place = divmod(chance.randrange(ENTITIES), len(titles))
            title = titles[place] + VARIANTS[variant]
            name = title.replace("_", " ")
            words = name.split() or [name]
            name = chance.choice([name, name, name.lower(), words[0], f"the {name}"])
            count = min(int(chance.paretovariate(1)), 99_999)
            anchors.write(f"{name}\t{entity_iri(title)}\t{count}\n".encode())


def numbers(script: str, *arguments: object) -> list[float]:
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return list(map(float, subprocess.check_output(command).split()))


def build() -> str:
    if not DUMP.exists():
        generate()
    runs = {
        "pyoxigraph iterates": [sys.executable, "-c", ITERATE, DUMP, "strict"],
        "the same, without checking IRIs": [sys.executable, "-c", ITERATE, DUMP, "lenient"],
        "`kb build`": [*TYPELINK, "kb", "build", "--types", DUMP, "-o", LARGE],
    }
    return compared(f"{DUMP.stat().st_size / 1e9:.1f} GB of N-Triples", runs)


def anchors() -> str:
    for path, make in [(DUMP, generate), (ANCHORS, generate_anchors)]:
        if not path.exists():
            make()
    sources = ["--types", DUMP, "--names", ANCHORS]
    runs = {
        "pyoxigraph and `csv` iterate": [sys.executable, "-c", ITERATE, DUMP, "strict", ANCHORS],
        "`kb build`": [*TYPELINK, "kb", "build", *sources, "-o", NAMED],
    }
    return compared(f"{ENTITIES:,} entities, {ANCHOR_ROWS:,} anchor rows", runs)


def compared(title: str, runs: dict[str, list]) -> str:
    """Each command's cost beside the first one's."""
    costs = {name: numbers(MEASURED, *command) for name, command in runs.items()}
    peer = next(iter(costs.values()))
    rows = [
        [name, f"{wall:.1f} s", f"{wall / peer[0]:.2f}", f"{cpu / peer[1]:.2f}", f"{peak:.2f} GB"]
        for name, (wall, cpu, peak) in costs.items()
    ]
    return markdown([title, "Time", "Ratio", "CPU ratio", "Peak memory"], rows)


def look_up(path: Path) -> float:
    """Microseconds a link, on 200,000 links that each come once, with 100 classes."""
    small = StoredKB(knowledge_base("dbpedia"))
    links = small.sample(200_000)
    random.Random(0).shuffle(links)
    counts = Counter(name for found in small.classes_of(links[:5000]) for name in found)
    classes, kb = (
        tuple(sorted(counts, key=lambda name: (-counts[name], name))[:100]),
        StoredKB(path),
    )
    kb.verify()
    start = time.process_time()
    for place in range(0, len(links), 4000):
        kb.find(links[place : place + 4000], classes)
    return (time.process_time() - start) / len(links) * 1e6


def use() -> str:
    paths = [knowledge_base("dbpedia"), LARGE]
    rows = []

    def row(name: str, unit: str, small: float, large: float) -> None:
        rows.append([name, unit.format(small), unit.format(large), f"{large / small:.2f}"])

    for field in ("entities", "classes", "class_sets"):
        counts = (getattr(StoredKB(path).summary, field) for path in paths)
        row(field.replace("_", " "), "{:,}", *counts)
    row("file", "{:.1f} MB", *(path.stat().st_size / 1e6 for path in paths))
    opened = [[numbers(OPEN, path) for _ in range(5)] for path in paths]
    for place, name in enumerate(["open", "open, check and first look-up"]):
        row(name, "{:.1f} ms", *(statistics.median(t[place] for t in ts) * 1e3 for ts in opened))
    row("`find`, a link", "{:.2f} µs", *map(look_up, paths))
    for method, long_tail in [("jpark", False), ("contextual", False), ("contextual", True)]:
        name = f"`{method}`{', long tail' if long_tail else ''}"
        records = corpus(400_000, long_tail)
        command = [*TYPELINK, "revise", records, "--method", method, "-o", OUTPUT, "--kb"]
        rounds = [[once([*command, path]).seconds for path in paths] for _ in range(3)]
        seconds = map(statistics.median, zip(*rounds, strict=True))
        row(f"400,000 mentions, {name}", "{:.2f} s", *seconds)
    OUTPUT.unlink()
    return markdown(["Knowledge base", "DBpedia's table", "Papers' scale", "Ratio"], rows)


if __name__ == "__main__":
    for section in sys.argv[1:] or ["build", "anchors", "use"]:
        print({"build": build, "anchors": anchors, "use": use}[section](), end="\n\n", flush=True)
