"""The general PSL engine beside Java PSL, at the same objective. Needs `pslpython` and Java.

Java PSL runs in a warm JVM with its default threads. Its time is that of the shortest run,
in steps of a quarter more iterations, whose objective comes within `GAP` of the optimum.
Both times cover reading the rules and the data, grounding and solving.
"""

import random
import time

import numpy as np

from benchmarks.common import ROOT, markdown, print_tables
from typelink import psl
from typelink.batch.arrange import arrange
from typelink.batch.entities import Entities
from typelink.io import jsonl
from typelink.labels import Labels
from typelink.methods.psl4ea import Psl4ea
from typelink.model.counts import Tables
from typelink.model.file import packaged
from typelink.model.settings import Psl4eaSettings

GAP = 1e-4
MAX_SECONDS = 20

COLLECTIVE = """
1: Guess(A, C) -> Topic(A, C) ^2
2: Cites(A, B) & Topic(A, C) -> Topic(B, C) ^2
2: Cites(A, B) & Topic(B, C) -> Topic(A, C) ^2
10: Topic(A, C) & Kind(D) & (C != D) -> !Topic(A, D) ^2
0.1: !Topic(A, C) ^2
"""


def figure_1() -> psl.Program:
    """The sentence about Lincoln and Michigan, with the packaged model's classes."""
    tables = Tables(packaged("dbpedia").counts)
    entry = next(jsonl.read(ROOT / "examples/papers.jsonl"))
    batch = arrange([entry], Labels(tables.types), Entities(None, tables))
    return Psl4ea(tables, Psl4eaSettings()).program(batch)


def collective(papers: int, topics: int = 3) -> psl.Program:
    """Papers that mostly cite their own topic; a fifth are labelled, the rest guessed poorly."""
    chance = random.Random(0)
    kinds = [f"t{number}" for number in range(topics)]
    topic = {f"p{number}": kinds[number % topics] for number in range(papers)}
    names = list(topic)
    fields = {kind: names[number::topics] for number, kind in enumerate(kinds)}
    cites = {
        (paper, other): 1.0
        for paper in names
        for _ in range(2)
        if (other := chance.choice(fields[topic[paper]] if chance.random() < 0.8 else names))
        != paper
    }
    known, unknown = names[: papers // 5], names[papers // 5 :]
    observed = {
        "Kind": {(kind,): 1.0 for kind in kinds},
        "Cites": cites,
        "Topic": {(paper, kind): float(kind == topic[paper]) for paper in known for kind in kinds},
        "Guess": {
            (paper, kind): round(0.7 * chance.random() + 0.3 * (kind == topic[paper]), 3)
            for paper in unknown
            for kind in kinds
        },
    }
    rules = psl.parse(COLLECTIVE, {"Guess": 2, "Topic": 2, "Cites": 2, "Kind": 1})
    return psl.Program(rules, observed, {"Topic": [(p, kind) for p in unknown for kind in kinds]})


def java(config: dict, iterations: int | None) -> tuple[dict, float]:
    """Java PSL's truth values by (PREDICATE, *arguments), and its seconds.

    With no number of iterations, it stops where its defaults say.
    """
    from pslpython import runtime

    options = {k: v for k, v in config["options"].items() if k.startswith("runtime.")}
    if iterations:
        options |= {"admmreasoner.maxiterations": iterations, "reasoner.runfulliterations": True}
    start = time.perf_counter()
    atoms = runtime.run(config | {"options": options})["atoms"]
    seconds = time.perf_counter() - start
    return {(atom["predicate"], *atom["arguments"]): atom["value"] for atom in atoms}, seconds


def in_order(truths: dict, program: psl.Program) -> np.ndarray:
    """Java PSL's values in the order of a program's targets."""
    targets = program.targets.items()
    return np.array([truths[name.upper(), *atom] for name, atoms in targets for atom in atoms])


def compare(name: str, program: psl.Program) -> list[str]:
    config, hinges = psl.java_config(program), psl.ground(program)
    text, arities = "\n".join(config["rules"]), [key.split("/") for key in config["predicates"]]
    ours = []
    for _ in range(5):
        start = time.perf_counter()
        rules = psl.parse(text, {predicate: int(arity) for predicate, arity in arities})
        solution = psl.infer(psl.Program(rules, program.observed, program.targets))
        ours.append(time.perf_counter() - start)

    def run(iterations: int) -> tuple[float, float]:
        truths, seconds = java(config, iterations)
        return hinges.objective(in_order(truths, program)) / solution.objective - 1, seconds

    iterations = 32
    while (result := run(iterations))[0] > GAP and result[1] < MAX_SECONDS:
        iterations += iterations if result[0] > 30 * GAP else iterations // 4
    gap, seconds = min(result, run(iterations), key=lambda each: each[1])
    over = "over " * (gap > GAP)
    return [
        name,
        f"{len(hinges.constant):,}",
        f"{min(ours) * 1e3:.0f} ms",
        f"{over}{seconds * 1e3:,.0f} ms",
        f"{over}{seconds / min(ours):.1f}",
    ]


def table() -> str:
    programs = {
        "The Lincoln sentence": figure_1(),
        "Classifying 300 papers by their citations": collective(300),
        "The same for 3,000": collective(3000),
    }
    header = ["Program", "Ground rules", "typelink", "Java PSL", "Times faster"]
    return markdown(header, [compare(name, program) for name, program in programs.items()])


if __name__ == "__main__":
    print_tables({"engine": table})
