"""PSL4EA's compiled solver beside Clarabel and Java PSL, a mention at a time, on real mentions.

The solver and Clarabel are timed by CPU time on one core; Clarabel's time includes grounding.
Java PSL is timed where `pslpython` is installed, with its defaults, in a warm JVM.
"""

import time
from importlib.util import find_spec

import numpy as np

from benchmarks.common import knowledge_base, markdown, print_tables, track
from benchmarks.engine import java
from benchmarks.oracle import ann_psl
from typelink import fit, open_kb, psl, records
from typelink.batch.arrange import arrange
from typelink.batch.candidates import ABSENT
from typelink.batch.entities import Entities
from typelink.io import jsonl
from typelink.labels import Labels
from typelink.methods.psl4ea import Psl4ea
from typelink.methods.psl4ea.solver import Solver
from typelink.model.counts import Tables

CLARABEL_MENTIONS, JAVA_MENTIONS = 40, 2


def compare(name: str, min_class_count: int | None, split: str = "aida-neural/test") -> list[str]:
    kb = open_kb(knowledge_base(name))
    model = fit(kb, gold=[track("aida-classic/train", "gold")], min_class_count=min_class_count)
    tables = Tables(model.counts)
    labels, entities = Labels(tables.types), Entities(kb, tables)
    batch = arrange(list(jsonl.read(track(split))), labels, entities)
    c, implied = batch.candidates, tables.implied()[: len(tables.types)]
    posed = (np.diff(c.link_start) > 0).nonzero()[0]

    solver, runs = Solver(implied, (10, 10, 10), 0.1), []
    for _ in range(10):
        start = time.process_time()
        truths, status = solver.solve(c.type_p, c.link_start, c.link_p, c.link_set, entities.member)
        runs.append(time.process_time() - start)
    assert not status.any()
    ours = np.median(runs) / len(posed)

    sample = np.random.default_rng(0).choice(posed, CLARABEL_MENTIONS, replace=False)
    clarabel = error = 0.0
    for m in sample:
        links, types = slice(*c.link_start[m : m + 2]), c.type_p[m] != ABSENT
        member = entities.member[c.link_set[links]]
        problem = c.type_p[m, types], c.link_p[links], implied[types], member
        start = time.process_time()
        ann_psl(*problem)
        clarabel += (time.process_time() - start) / len(sample)
        expected = ann_psl(*problem, tolerance=1e-12)  # its defaults are too loose for an oracle
        error = max(error, abs(expected.T - truths[links][:, types]).max())

    peer = "not run"
    if find_spec("pslpython"):
        method, seconds = Psl4ea(tables, model.psl4ea), []
        mentions = [each for entry in batch.entries for each in entry.record["mentions"]]
        for m in sample[: JAVA_MENTIONS + 1]:
            entry = records.check({"mentions": [mentions[m]]}, split)
            program = method.program(arrange([entry], labels, entities))
            seconds.append(java(psl.java_config(program), None)[1])
        mean = np.mean(seconds[1:])  # the first run warms the JVM
        peer = f"{mean * 1e3:,.0f} ms"
    return [
        f"{len(tables.classes)} of `{name}`",
        f"{ours * 1e6:.1f} µs",
        f"{clarabel * 1e3:.0f} ms",
        peer,
        f"{error:.0e}",
    ]


def table() -> str:
    header = ["Classes", "typelink", "Clarabel", "Java PSL", "Largest difference from Clarabel"]
    return markdown(header, [compare("dbpedia", None), compare("yago", 1)])


if __name__ == "__main__":
    print_tables({"solver": table})
