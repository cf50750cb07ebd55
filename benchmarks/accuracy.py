"""Regenerate the tables of docs/accuracy.md: `python -m benchmarks.accuracy [TABLE...]`.

`loco` and `ablation` train models, which takes minutes. `raw` and `gum` run real taggers, so they
need the heavy environment and are left as they are without it.
"""

import importlib.util
import random
import subprocess
import sys
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from benchmarks.common import DATA, KB_SOURCES, ROOT, WORK, knowledge_base, markdown, track
from scripts import build_models
from typelink import Corpus, Model, Reviser, build_kb, compare, evaluate, fit, open_kb
from typelink.io import jsonl
from typelink.io.files import open_text
from typelink.model.file import packaged
from typelink.records import best

PAGE = ROOT / "docs" / "accuracy.md"
TRACKS = [
    "aida-classic/test",
    "aida-neural/test",
    "meantime-crf/test",
    "meantime-bert/test",
    "dwie/dev",
    "reddit/dev",
    "rare-senses/dev",
]
METHODS = ["psl4ea", "jpark", "contextual"]
Records = list[dict]


@cache
def read(name: str, kind: str = "candidates") -> Records:
    return [entry.record for entry in jsonl.read(track(name, kind))]


def measure(name: str) -> str:
    return "link" if name.startswith(("reddit", "rare")) else "type+link"


def title(name: str) -> str:
    """A track's name, marked if the packaged contextual models were fitted on it."""
    return f"{name}{' †' * (name in build_models.TRACKS)}"


def signed(gain: float) -> str:
    return f"{round(gain, 3) + 0:+.3f}".replace("0.", ".").replace("-", "−")


def plain(score: float) -> str:
    return f"{score:.3f}".replace("0.", ".")


def revised(records: Records, kb=None, model=None, **options) -> Records:
    return list(Reviser(kb or knowledge_base("dbpedia"), model, **options).stream(records))


def gain(name: str, predicted: Records) -> float:
    before, after = (evaluate(read(name, "gold"), each) for each in (read(name), predicted))
    return after[measure(name)].f1 - before[measure(name)].f1


def each_mention(records: Records, change: Callable[[dict], dict]) -> Records:
    return [d | {"mentions": [m | change(m) for m in d["mentions"]]} for d in records]


def methods() -> str:
    systems = {
        "`psl4ea`": {"method": "psl4ea"},
        "`jpark`": {"method": "jpark"},
        "`jpark --nil`": {"method": "jpark", "nil": True},
        "`contextual`": {},
    }
    rows = []
    for kb in KB_SOURCES:
        for name in TRACKS:
            outputs = {k: revised(read(name), knowledge_base(kb), **v) for k, v in systems.items()}
            result = compare(Corpus(read(name, "gold"), read(name), outputs, name))
            contest = result.corpora[name].measures[measure(name)]
            gains = [
                f"**{signed(each.gain.f1)}**" if each.p.f1 < 0.05 else signed(each.gain.f1)
                for each in contest.systems.values()
            ]
            baseline = plain(contest.baseline.f1)
            rows.append([kb, title(name), baseline, *gains, signed(contest.achievable)])
    return markdown(["Classes", "Track", "Tools", *systems, "Reachable"], rows)


def harm() -> str:
    cuts = {
        "All": lambda m: {},
        "One type": lambda m: {"types": best(m["types"])},
        "One of each": lambda m: {"types": best(m["types"]), "links": best(m["links"])},
    }
    rows = []
    for name in TRACKS:
        for label, cut in cuts.items():
            given = each_mention(read(name), cut)
            before, after = (evaluate(read(name, "gold"), e) for e in (given, revised(given)))
            cells = [
                signed(getattr(after[m], rate) - getattr(before[m], rate)) if m in after else ""
                for m, rate in (
                    ("type+link", "f1"),
                    ("type", "f1"),
                    ("link", "f1"),
                    ("link", "recall"),
                )
            ]
            error = plain(after.calibration.error) if "type" in after else ""
            rows.append([title(name) if label == "All" else "", label, *cells, error])
    header = ["Track", "Candidates", "Type+link F1", "Type F1", "Link F1", "Link recall", "ECE"]
    return markdown(header, rows)


def unlabelled() -> str:
    documents, few = read("aida-classic/train"), []
    while sum(len(each["mentions"]) for each in few) < 2000:
        few.append(documents[len(few)])
    models = [fit(knowledge_base("dbpedia"), candidates=each) for each in (documents, few)]
    rows = []
    for name in TRACKS:
        before = evaluate(read(name, "gold"), read(name))
        cells = [signed(gain(name, revised(read(name), model=models[0], method="jpark")))]
        worst = []
        for model in models:
            after = evaluate(read(name, "gold"), revised(read(name), model=model))
            cells.append(signed(after[measure(name)].f1 - before[measure(name)].f1))
            worst += [after[m].f1 - before[m].f1 for m in ("type", "link") if m in after]
            worst.append(after["link"].recall - before["link"].recall)
        rows.append([title(name), *cells, signed(min(worst))])
    header = ["`jpark`", "`contextual`", "`contextual`, 2,000 mentions", "Least other gain"]
    return markdown(["Track", *header], rows)


def shuffled_kb():
    """The DBpedia table with its class sets dealt at random to the same entities."""
    with open_text(DATA / "kb" / KB_SOURCES["dbpedia"]["types"]) as lines:
        entities, classes = zip(*(line.rstrip("\n").split("\t", 1) for line in lines), strict=True)
    dealt = zip(entities, random.Random(0).sample(classes, len(classes)), strict=True)
    (table := WORK / "shuffled.tsv").write_text("".join(f"{e}\t{c}\n" for e, c in dealt), "utf-8")
    taxonomy = DATA / "kb" / KB_SOURCES["dbpedia"]["taxonomy"]
    return build_kb(WORK / "shuffled.kb", types=table, taxonomy=taxonomy)


def alone(records: Records, **options) -> Records:
    """Revise each mention as a document of its own."""
    singles = iter(
        revised([d | {"mentions": [m]} for d in records for m in d["mentions"]], **options)
    )
    return [
        d | {"mentions": [next(singles)["mentions"][0] for _ in d["mentions"]]} for d in records
    ]


def without_weak_links(mention: dict) -> dict:
    links = mention["links"]
    return {"links": links if max(links.values(), default=0) >= 0.3 else {}}


def ablation() -> str:
    kb = shuffled_kb()
    shuffled = {"kb": kb, "model": build_models.build(kb)}
    systems = {
        "`contextual`": revised,
        "… each mention alone": alone,
        "… classes shuffled": lambda records: revised(records, **shuffled),
        "… alone and shuffled": lambda records: alone(records, **shuffled),
        "`jpark`": lambda records: revised(records, method="jpark"),
        "… with classes shuffled": lambda records: revised(records, method="jpark", **shuffled),
        "Drop links under 0.3": lambda records: each_mention(records, without_weak_links),
    }
    rows = [
        [label, *(signed(gain(name, system(read(name)))) for name in TRACKS[:5])]
        for label, system in systems.items()
    ]
    return markdown(["System", *TRACKS[:5]], rows)


def loco() -> str:
    kb, rows = open_kb(knowledge_base("dbpedia")), []
    for corpus in ("aida", "dwie", "reddit", "rare-senses"):
        rest = [name for name in build_models.TRACKS if not name.startswith(corpus)]
        model = replace(packaged("dbpedia"), contextual=build_models.fit_contextual(kb, rest))
        for name in ("aida-classic/dev", "aida-neural/dev", *TRACKS[4:]):
            if name.startswith(corpus):
                before = evaluate(read(name, "gold"), read(name))
                after = evaluate(read(name, "gold"), revised(read(name), model=model))
                kinds = ("type+link", "type", "link")
                gains = [signed(after[m].f1 - before[m].f1) if m in after else "" for m in kinds]
                rows.append([name, *gains])
    return markdown(["Left out, and scored", "Type+link F1", "Type F1", "Link F1"], rows)


def drift() -> str:
    name = "aida-classic/test"
    today = build_kb(
        WORK / "drifted.kb",
        types=DATA / "kb" / KB_SOURCES["dbpedia"]["types"],
        taxonomy=DATA / "dumps" / "dbpedia" / "dbo-snapshot.ttl.gz",
    )
    rows = []
    for method in METHODS:
        old, new = (gain(name, revised(read(name), kb, method=method)) for kb in (None, today))
        rows.append([f"`{method}`", signed(old), signed(new), f"{new / old:.0%}"])
    return markdown(["Method", "Fitted taxonomy", "Today's", "Kept"], rows)


def keeping(records: Records, *fields: str) -> Records:
    """Enriched records with only some of their layers."""
    kept = [
        {k: v for k, v in d.items() if k in ("id", "text", "mentions", *fields)} for d in records
    ]
    return kept if "roles" in fields else each_mention(kept, lambda m: {"roles": None})


def corrupted(records: Records) -> Records:
    """A fifth of the chains and relations get other mentions, and all a confidence of 0.8."""
    chance, spoiled = random.Random(0), []
    for record in records:
        count = len(record["mentions"])
        chains = [
            {"mentions": chance.sample(range(count), len(c["mentions"])) if chance.random() < 0.2
             else c["mentions"], "confidence": 0.8}
            for c in record.get("coreference", [])
        ]  # fmt: skip
        relations = [
            r | {"labels": dict.fromkeys(r["labels"], 0.8)}
            | ({"subject": chance.randrange(count), "object": chance.randrange(count)}
               if chance.random() < 0.2 else {})
            for r in record.get("relations", [])
        ]  # fmt: skip
        spoiled.append(record | {"coreference": chains, "relations": relations})
    return spoiled


def f1_row(label: str, name: str, outputs: list[Records]) -> list[str]:
    return [label, *(plain(evaluate(read(name, "gold"), e)["type+link"].f1) for e in outputs)]


def layers() -> str:
    kb, name = knowledge_base("dbpedia"), "dwie/dev"
    model = fit(kb, gold=track("dwie/train", "gold"), candidates=track("dwie/train", "enriched"))
    enriched = read(name, "enriched")
    inputs = {
        "None": read(name),
        "Coreference": keeping(enriched, "coreference"),
        "Relations": keeping(enriched, "relations"),
        "Both": enriched,
        "Both, a fifth corrupted": corrupted(enriched),
    }
    rows = [
        f1_row(label, name, [revised(records, model=model, method=m) for m in METHODS])
        for label, records in inputs.items()
    ]
    for label in ("None", "Coreference"):
        outputs = [revised(inputs[label], method=method) for method in METHODS]
        rows.append(f1_row(f"{label}, packaged model", name, outputs))
    return markdown(["Layers", *(f"`{method}`" for method in METHODS)], rows)


def roles() -> str:
    rows, folds = [], 5
    for name in ("meantime-crf/test", "meantime-bert/test"):
        documents, gold = keeping(read(name, "enriched"), "roles"), read(name, "gold")
        models: list[Model] = []
        for fold in range(folds):
            held = {each["id"] for each in documents[fold::folds]}
            rest = [[d for d in side if d["id"] not in held] for side in (gold, documents)]
            models.append(fit(knowledge_base("dbpedia"), gold=rest[0], candidates=rest[1]))
        for label, records in (("no roles", keeping(documents)), ("roles", documents)):
            outputs = [
                [
                    d
                    for n, model in enumerate(models)
                    for d in revised(records[n::folds], model=model, method=m)
                ]
                for m in METHODS
            ]
            rows.append(f1_row(f"{name}, {label}", name, outputs))
    return markdown(["Track", *(f"`{method}`" for method in METHODS)], rows)


def heavy(*arguments: str) -> str | None:
    if importlib.util.find_spec("transformers") is None:
        return None
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


TABLES: dict[str, Callable[[], str | None]] = {
    **{
        each.__name__: each
        for each in (methods, harm, unlabelled, ablation, loco, drift, layers, roles)
    },
    "raw": lambda: heavy("benchmarks.annotate", "accuracy"),
    "gum": lambda: heavy("benchmarks.gum"),
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or TABLES:
        if table := TABLES[wanted]():
            print(table, end="\n\n", flush=True)
            before, mark, rest = PAGE.read_text("utf-8").partition(f"<!-- table: {wanted} -->\n")
            PAGE.write_text(f"{before}{mark}{table}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")
