"""How well `resolve` groups mentions, and the fit of its weights.

`python -m benchmarks.identity` prints B-cubed. With `--fit` it prints the weights for
`resolution/evidence.py`.
"""

import random
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.common import Records, each_mention, markdown, read
from benchmarks.transfer import GENERAL, kb_for, plain, without
from training.data import corpus_of, tracks_in
from typelink import Reviser, evaluate, open_kb
from typelink.records import check_all
from typelink.resolution.evidence import WEIGHTS, Evidence, context_evidence, kind_clash
from typelink.resolution.kinds import PERSON, kind_of
from typelink.resolution.profiles import Profiler
from typelink.resolution.records import with_ids
from typelink.resolution.resolver import Resolver
from typelink.resolution.spellings import COMMON

FITTED = [*(each for each in GENERAL if "trigram" in each), "mitre/train", "geonames/lgl"]
SCORED = {
    "A general catalogue": [*GENERAL, *tracks_in("general/meantime")],
    "ATT&CK (dev)": ["mitre/dev"],
    "GeoNames (LGL)": ["geonames/lgl"],
}
CONTEXT = ["context", "shared_context"]
Examples = list[tuple[Evidence, bool]]


@cache
def revised(track: str) -> Records:
    with without(track):
        return list(Reviser(kb_for(track)).stream(read(track)))


def profiled(track: str) -> list:
    """Each revised document, with its unlinked entities."""
    entries = list(check_all(revised(track)))
    return list(zip(entries, Profiler(open_kb(kb_for(track)))(entries), strict=True))


@cache
def examples(track: str) -> tuple[Examples, Examples, Examples]:
    """Pairs that share a name; then pairs of contexts and of types, half of them of one entity.

    Namesakes are rare in the gold, so another entity of the corpus stands in for one.
    """
    resolver, chance, others = Resolver(), random.Random(0), []
    named, contexts, kinds = [], [], []
    for (_, found), gold in zip(profiled(track), read(track, "gold"), strict=True):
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


def resolved(track: str, parts: int = 1) -> Records:
    """The track resolved in some runs on one registry, with weights from the other corpora."""
    weights = fit([each for each in FITTED if corpus_of(each) != corpus_of(track)])
    documents, records = profiled(track), []
    size = -(-len(documents) // parts)
    with tempfile.TemporaryDirectory() as folder:
        for first in range(0, len(documents), size):
            resolver = Resolver(Path(folder, "registry.db"), weights)
            for entry, found in documents[first : first + size]:
                ids = resolver.assign(found.digest, found.profiles)
                records.append(with_ids(entry, found, ids))
            resolver.close(keep=True)
    return records


def by_spelling(track: str) -> Records:
    return each_mention(revised(track), lambda m: {"entity_id": f"spelled {m['text']}"})


def b_cubed(tracks: list[str], system) -> str:
    """F1 and precision, with each mention of the tracks counting once."""
    sums = np.zeros(3)
    for track in tracks:
        gold = read(track, "gold")
        score = evaluate(gold, system(track)).identity["b_cubed"]
        size = sum("entity_id" in m for each in gold for m in each["mentions"])
        sums += size * np.array([score.precision, score.recall, 1])
    precision, recall = sums[:2] / sums[2]
    return f"{plain(2 * precision * recall / (precision + recall))} ({plain(precision)})"


def table() -> str:
    """Each corpus is left out of both the model and the weights."""
    systems = {
        "One node for each spelling": by_spelling,
        "`revise` alone": revised,
        "`resolve`": resolved,
        "In ten daily parts": lambda track: resolved(track, 10),
    }
    rows = [[name, *(b_cubed(own, s) for s in systems.values())] for name, own in SCORED.items()]
    return markdown(["B-cubed F1 (precision)", *systems], rows)


if __name__ == "__main__":
    print(fit(FITTED) if "--fit" in sys.argv else table())
