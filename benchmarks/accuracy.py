"""Regenerate the tables of docs/accuracy.md: `python -m benchmarks.accuracy [TABLE...]`.

The first run trains a model for each set of corpora and linkers left out, which takes minutes.
`raw` runs real taggers, so it needs the heavy environment and is left as it is without it.
"""

import importlib.util
import random
import subprocess
import sys
from collections.abc import Callable

from benchmarks import ask, identity, transfer
from benchmarks.common import (
    ROOT,
    Records,
    each_mention,
    knowledge_base,
    markdown,
    read,
    signed,
    track,
)
from benchmarks.transfer import plain
from typelink import Corpus, Reviser, compare, evaluate, fit
from typelink.model.file import PACKAGED

PAGE = ROOT / "docs" / "accuracy.md"
TRACKS = [
    "aida-classic/test",
    "aida-neural/test",
    "meantime-crf/test",
    "meantime-bert/test",
    "dwie/dev",
]
METHODS = ["psl4ea", "jpark", "contextual"]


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


def calibration() -> str:
    rows = []
    for name in [*TRACKS, "meantime/spotlight", "general/meantime/trigram"]:
        kb = transfer.kb_for(name)
        found = evaluate(read(name, "gold"), revised(read(name), kb=kb), kb=kb)
        rows.append([name, plain(found.calibration.error)])
    return markdown(["Track", "Calibration error"], rows)


def fitted() -> str:
    """A model for the user's own tools, from a train split with and without its gold."""
    rows = []
    for train, name in (("dwie/train", "dwie/dev"), ("mitre/train", "mitre/dev")):
        kb, gold = transfer.kb_for(name), read(name, "gold")
        with transfer.without(name):
            models = [None, fit(kb, candidates=track(train))]
            models.append(fit(kb, gold=track(train, "gold"), candidates=track(train)))
            outputs = [revised(read(name), kb=kb, model=each) for each in models]
        scores = [plain(evaluate(gold, each)["link"].f1) for each in [read(name), *outputs]]
        rows.append([name, *scores])
    return markdown(["Track", "Tools", "No fitting", "Fitted with no gold", "With gold"], rows)


def ablation() -> str:
    names = ["aida-classic/dev", "aida-neural/dev", "dwie/dev"]
    systems = {
        "The default": {},
        "With `--no-document-links`": {"document_links": False},
        "With no knowledge base": {"kb": None},
    }
    rows = [
        [
            label,
            *(signed(transfer.gains(transfer.pooled([n], **given))["type+link F1"]) for n in names),
        ]
        for label, given in systems.items()
    ]
    return markdown(["Gain in type+link F1", *names], rows)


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
    return markdown(["Layers", *(f"`{method}`" for method in METHODS)], rows)


def heavy(*arguments: str) -> str | None:
    if importlib.util.find_spec("transformers") is None:
        return None
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


TABLES: dict[str, Callable[[], str | None]] = {
    **{
        each.__name__: each
        for each in (
            transfer.wikipedia,
            transfer.catalogues,
            transfer.linkers,
            transfer.worst,
            transfer.never_fitted,
            transfer.thresholds,
            transfer.descriptions,
            transfer.rescaled,
            methods,
            spotlight,
            calibration,
            ablation,
            fitted,
            layers,
        )
    },
    "identity": identity.table,
    "ask": ask.table,
    "raw": lambda: heavy("benchmarks.raw_text", "text"),
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or TABLES:
        if table := TABLES[wanted]():
            print(table, end="\n\n", flush=True)
            before, mark, rest = PAGE.read_text("utf-8").partition(f"<!-- table: {wanted} -->\n")
            if mark:
                after = rest[rest.index("<!-- end -->") :]
                PAGE.write_text(f"{before}{mark}{table}\n{after}", "utf-8")
