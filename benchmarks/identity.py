"""How well `resolve` groups mentions, and the fit of its weights.

`python -m benchmarks.identity` prints B-cubed for each track, with weights fitted on the other
corpora. With `--fit` it prints the weights for `resolution/evidence.py`.
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.common import DATA, TYPELINK, WORK, Records, markdown
from typelink import Reviser, evaluate, open_kb, resolve
from typelink.io import jsonl
from typelink.records import check_all
from typelink.resolution.evidence import WEIGHTS, Evidence, context_evidence, kind_clash
from typelink.resolution.kinds import PERSON, kind_of
from typelink.resolution.profiles import Profiler
from typelink.resolution.records import with_ids
from typelink.resolution.resolver import Resolver
from typelink.resolution.spellings import COMMON

FOLDER = DATA / "catalogues"
GENERAL = [
    f"general/{corpus}/{search}"
    for corpus in ("aida", "aquaint", "dwie", "meantime", "reuters128", "rss500")
    for search in ("trigram", "embedding")
]
FITTED = [
    *(t for t in GENERAL if "trigram" in t and "meantime" not in t),
    "mitre/train",
    "geonames/lgl",
]
CONTEXT = ["context", "shared_context"]
Examples = list[tuple[Evidence, bool]]


@cache
def catalogue(name: str):
    path, folder = WORK / f"catalogue-{name}.kb", FOLDER / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        files = {role: folder / f"{role}.tsv.gz" for role in ("types", "names", "descriptions")}
        if name == "general":
            files = dict.fromkeys(files, folder / "catalogue.csv.gz")
            files["taxonomy"] = DATA / "kb/dbpedia-taxonomy.tsv"
        flags = [f"--{role}={file}" for role, file in files.items()]
        subprocess.run([*TYPELINK, "kb", "build", *flags, "-o", path], check=True)
    return open_kb(path)


def kb_of(track: str):
    return catalogue(track.partition("/")[0])


def corpus_of(track: str) -> str:
    return track.rpartition("/")[0]


@cache
def records(track: str, kind: str) -> Records:
    return [entry.record for entry in jsonl.read(FOLDER / f"{track}.{kind}.jsonl.gz")]


@cache
def revised(track: str) -> Records:
    return list(Reviser(kb_of(track)).stream(records(track, "candidates")))


@cache
def examples(track: str) -> tuple[Examples, Examples, Examples]:
    """Pairs that share a name; then pairs of contexts and of types, half of them of one entity.

    Namesakes are rare in the gold, so another entity of the corpus stands in for one.
    """
    resolver, chance, others = Resolver(), random.Random(0), []
    named, contexts, kinds = [], [], []
    documents = Profiler(kb_of(track))(check_all(revised(track)))
    for found, gold in zip(documents, records(track, "gold"), strict=True):
        known = []
        for profile, members in zip(found.profiles, found.members, strict=True):
            truth = Counter(gold["mentions"][at].get("entity_id") for at in members)
            if (given := truth.most_common(1)[0][0]) is None:
                continue
            profile.given = given
            known.append(profile)
            if matches := resolver.matches(profile):
                entity, evidence = max(matches, key=lambda each: each[0].documents)
                named.append((evidence | context_evidence(profile, entity), entity.id == given))
            entities = resolver.registry.entities
            if entities[given] and others and (other := chance.choice(others)) != given:
                for each in given, other:
                    if kind_of(profile.type) == PERSON or COMMON in profile.keys.values():
                        contexts.append((context_evidence(profile, entities[each]), each == given))
                    clash = kind_clash(profile.type, entities[each].type)
                    kinds.append(({"typed": 1, clash: 1}, each == given))
        resolver.assign(found.digest, known)
        others += [profile.given for profile in known]
    return named, contexts, kinds


def logistic(rows: Examples, fixed: Evidence, free: list[str]) -> Evidence:
    values = np.array([[evidence.get(name, 0) for name in free] for evidence, _ in rows], float)
    offsets = np.array([sum(w * e.get(name, 0) for name, w in fixed.items()) for e, _ in rows])
    same = np.array([same for _, same in rows], float)

    def loss(weights):
        odds = values @ weights + offsets
        total = (np.logaddexp(0, odds) - same * odds).sum() + 0.05 * weights @ weights
        return total, values.T @ (expit(odds) - same) + 0.1 * weights

    found = minimize(loss, np.zeros(len(free)), jac=True).x
    return fixed | dict(zip(free, found.round(2).tolist(), strict=True))


def fit(tracks: list[str]) -> Evidence:
    """The context's weights first, and then the names'. A common name is left at even odds: the
    gold has few but famous people, whose surnames seldom clash."""
    named, contexts, kinds = (
        [row for track in tracks for row in examples(track)[n]] for n in range(3)
    )
    fixed = logistic(contexts, {COMMON: 0.0}, CONTEXT)
    fixed |= logistic(kinds, {}, ["typed", "other_kind", "related_kind"]) | {"typed": 0}
    distinctive = [row for row in named if COMMON not in row[0]]
    weights = logistic(distinctive, fixed, [name for name in WEIGHTS if name not in fixed])
    return {name: weights[name] for name in WEIGHTS}


def resolved(track: str) -> Records:
    weights = fit([each for each in FITTED if corpus_of(each) != corpus_of(track)])
    resolver, entries = Resolver(weights=weights), list(check_all(revised(track)))
    return [
        with_ids(entry, found, resolver.assign(found.digest, found.profiles))
        for entry, found in zip(entries, Profiler(kb_of(track))(entries), strict=True)
    ]


def by_spelling(track: str) -> Records:
    return [
        each | {"mentions": [m | {"entity_id": f"spelled {m['text']}"} for m in each["mentions"]]}
        for each in revised(track)
    ]


def in_parts(track: str, parts: int) -> Records:
    whole, size = revised(track), -(-len(revised(track)) // parts)
    with tempfile.TemporaryDirectory() as folder:
        options = {"kb": kb_of(track), "registry": Path(folder, "registry.db")}
        days = (whole[first : first + size] for first in range(0, len(whole), size))
        return [each for day in days for each in resolve(day, **options)]


def b_cubed(tracks: list[str], system) -> str:
    """F1 and precision, with each mention of the tracks counting once."""
    sums = np.zeros(3)
    for track in tracks:
        gold = records(track, "gold")
        score = evaluate(gold, system(track)).identity["b_cubed"]
        size = sum("entity_id" in m for each in gold for m in each["mentions"])
        sums += size * np.array([score.precision, score.recall, 1])
    precision, recall = sums[:2] / sums[2]
    return f"{2 * precision * recall / (precision + recall):.3f} ({precision:.3f})".replace(
        "0.", "."
    )


def main() -> None:
    if "--fit" in sys.argv:
        print(fit(FITTED))
        return
    systems = {
        "One node for each spelling": by_spelling,
        "`revise`": revised,
        "`resolve`, corpus left out": resolved,
        "Packaged weights": lambda track: in_parts(track, 1),
        "In ten parts": lambda track: in_parts(track, 10),
    }
    groups = {"general": GENERAL} | {each: [each] for each in ("mitre/dev", "geonames/lgl")}
    rows = [[name, *(b_cubed(own, s) for s in systems.values())] for name, own in groups.items()]
    print(markdown(["B-cubed F1 (precision)", *systems], rows))


if __name__ == "__main__":
    main()
