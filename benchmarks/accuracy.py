"""Regenerate the tables of docs/accuracy.md: `python -m benchmarks.accuracy [TABLE...]`.

`left_out` and `worst` train models, which takes minutes. `raw` runs real taggers, so it needs the
heavy environment and is left as it is without it.
"""

import importlib.util
import random
import subprocess
import sys
from collections.abc import Callable

from benchmarks import transfer
from benchmarks.common import (
    DATA,
    KB_SOURCES,
    ROOT,
    WORK,
    Records,
    each_mention,
    knowledge_base,
    markdown,
    read,
    signed,
    track,
)
from typelink import Corpus, Model, Reviser, build_kb, compare, evaluate, fit
from typelink.model.file import PACKAGED
from typelink.records import best

PAGE = ROOT / "docs" / "accuracy.md"
TRACKS = [
    "aida-classic/test",
    "aida-neural/test",
    "meantime-crf/test",
    "meantime-bert/test",
    "dwie/dev",
]
METHODS = ["psl4ea", "jpark", "contextual"]


def plain(score: float) -> str:
    return f"{score:.3f}".replace("0.", ".")


def revised(records: Records, **options) -> Records:
    return list(Reviser(**{"kb": knowledge_base("dbpedia")} | options).stream(records))


def gain(name: str, predicted: Records) -> float:
    before, after = (evaluate(read(name, "gold"), each) for each in (read(name), predicted))
    return after["type+link"].f1 - before["type+link"].f1


def methods() -> str:
    systems = {
        "`psl4ea`": {"method": "psl4ea"},
        "`jpark`": {"method": "jpark"},
        "`contextual`": {},
    }
    rows = []
    for kb in PACKAGED:
        for name in TRACKS if kb == "dbpedia" else TRACKS[::2]:
            outputs = {
                k: revised(read(name), kb=knowledge_base(kb), **v) for k, v in systems.items()
            }
            result = compare(Corpus(read(name, "gold"), read(name), outputs, name))
            contest = result.corpora[name].measures["type+link"]
            gains = [
                f"**{signed(each.gain.f1)}**" if each.p.f1 < 0.05 else signed(each.gain.f1)
                for each in contest.systems.values()
            ]
            baseline = plain(contest.baseline.f1)
            rows.append([kb, name, baseline, *gains, signed(contest.achievable)])
    return markdown(["Classes", "Track", "Tools", *systems, "Reachable"], rows)


def harm() -> str:
    cuts = {
        "All": lambda m: {},
        "One of each": lambda m: {"types": best(m.get("types")), "links": best(m.get("links"))},
    }
    rows = []
    for name in [*TRACKS, "meantime/spotlight"]:
        kb = transfer.kb_for(name)
        for label, cut in cuts.items():
            given = each_mention(read(name), cut)
            before, after = (
                evaluate(read(name, "gold"), e, kb=kb) for e in (given, revised(given, kb=kb))
            )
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
            rows.append([name if label == "All" else "", label, *cells, error])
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
            cells.append(signed(after["type+link"].f1 - before["type+link"].f1))
            worst += [after[m].f1 - before[m].f1 for m in ("type", "link") if m in after]
            worst.append(after["link"].recall - before["link"].recall)
        rows.append([name, *cells, signed(min(worst))])
    header = ["`jpark`", "`contextual`", "`contextual`, 2,000 mentions", "Least other gain"]
    return markdown(["Track", *header], rows)


def ablation() -> str:
    systems = {
        "`contextual`": {},
        "… with `--no-document-links`": {"document_links": False},
        "… with no knowledge base": {"kb": None},
    }
    rows = [
        [label, *(signed(gain(name, revised(read(name), **options))) for name in TRACKS)]
        for label, options in systems.items()
    ]
    return markdown(["System", *TRACKS], rows)


def spotlight() -> str:
    """The papers' corpus and linker, on the tools' own spans."""
    name, kb = "meantime/spotlight-own", knowledge_base("wide")
    tools, *others = (
        evaluate(read(name, "gold"), revised(read(name), kb=kb, method=method), kb=kb)[
            "type+link"
        ].f1
        for method in ["tools", *METHODS]
    )
    rows = [
        ["The papers: CoreNLP and Spotlight", ".561", "+.028 (YAGO)", "+.027", ""],
        ["Here: ixa-pipe-nerc and Spotlight", plain(tools), *(signed(f1 - tools) for f1 in others)],
    ]
    return markdown(["MEANTIME", "Tools", *(f"`{method}`" for method in METHODS)], rows)


def drift() -> str:
    name = "aida-classic/test"
    today = build_kb(
        WORK / "drifted.kb",
        types=DATA / "kb" / KB_SOURCES["dbpedia"]["types"],
        taxonomy=DATA / "dumps" / "dbpedia" / "dbo-snapshot.ttl.gz",
    )
    rows = []
    for method in METHODS:
        kbs = knowledge_base("dbpedia"), today
        old, new = (gain(name, revised(read(name), kb=kb, method=method)) for kb in kbs)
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
        for each in (methods, harm, unlabelled, ablation, spotlight, drift, layers, roles)
    },
    **{
        each.__name__: each
        for each in (transfer.left_out, transfer.never_fitted, transfer.worst, transfer.rescaled)
    },
    "raw": lambda: heavy("benchmarks.raw_text"),
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or TABLES:
        if table := TABLES[wanted]():
            print(table, end="\n\n", flush=True)
            before, mark, rest = PAGE.read_text("utf-8").partition(f"<!-- table: {wanted} -->\n")
            PAGE.write_text(f"{before}{mark}{table}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")
