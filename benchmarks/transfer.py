"""How the default method does with corpora, linkers and scales that it was not trained on.

These are tables of docs/accuracy.md, which `python -m benchmarks.accuracy` writes.
"""

import math
import random
import zlib
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace

from benchmarks.common import Records, each_mention, knowledge_base, markdown, read, signed
from scripts import build_models, training_data
from scripts.training_data import is_left_out, linker_tracks
from typelink import Model, Reviser, evaluate
from typelink.model.file import packaged

LINKER_FOLDS = [
    ("blink", "rel", "tagme", "in-links"),
    ("relprior", "genre", "spotlight", "grasp", "dual encoder"),
    ("chatel", "refined", "spel", "spacyprior", "anchors", "strong"),
]
ENGLISH = linker_tracks(training_data.LINKED_CORPORA)
HISTORICAL = linker_tracks("hipe2020de hipe2020fr newseyede newseyefr zibaldone aldomoro")
SPLITS = ["aida-classic/dev", "aida-neural/dev", "dwie/dev", "reddit/dev", "rare-senses/dev"]
MEASURES = {
    "link F1": "link",
    "link recall": "link",
    "type accuracy": "type",
    "type+link F1": "type+link",
}
Fold = tuple[str, ...]


def kb_for(name: str):
    return knowledge_base("dbpedia" if name.endswith(("/dev", "/test")) else "wide")


@cache
def model_without(fold: Fold) -> Model:
    """The packaged model, with its default method trained again without some corpora or linkers."""
    shipped = packaged("dbpedia")
    if not fold:
        return shipped
    trained = replace(build_models.trained(fold), margins=shipped.contextual.margins)
    return replace(shipped, contextual=trained)


def tally(name: str, records: Records, regroup=None, **options) -> np.ndarray:
    """Right, wrong and missed answers in each measure, by the tools and after revising."""
    counts = []
    for method in ("tools", "contextual"):
        reviser = Reviser(kb_for(name), method=method, **options)
        revised = regroup(records, reviser) if regroup else list(reviser.stream(records))
        scores = evaluate(read(name, "gold"), revised, kb=kb_for(name))
        counts.append(
            [
                (scores[m].tp, scores[m].fp, scores[m].fn) if m in scores else (0, 0, 0)
                for m in MEASURES.values()
            ]
        )
    return np.array(counts)


@cache
def tally_without(name: str, folds: tuple[Fold, ...]) -> np.ndarray:
    fold = next((each for each in folds if is_left_out(name, each)), ())
    return tally(name, read(name), model=model_without(fold))


def gains(counts: np.ndarray) -> dict[str, float]:
    right, wrong, missed = counts.transpose(2, 1, 0)
    f1, recall = (
        2 * right / np.maximum(2 * right + wrong + missed, 1),
        right / np.maximum(right + missed, 1),
    )
    return {
        measure: float(np.diff((f1 if "F1" in measure else recall)[at])[0])
        for at, measure in enumerate(MEASURES)
    }


def left_out() -> str:
    lists = {
        kind: [name for name in ENGLISH if name.endswith(kind)] for kind in ("blink", "relprior")
    }
    single = [name for name in ENGLISH if not name.endswith(tuple(lists))]
    groups = [
        ("BLINK's ranked lists", lists["blink"], "link F1"),
        ("Ranked priors", lists["relprior"], "link F1"),
        ("Linkers with one answer", single, "link F1"),
        ("The same", single, "type accuracy"),
        *((name, [name], "type+link F1" if name in SPLITS[:3] else "link F1") for name in SPLITS),
    ]
    rows = [
        [
            label,
            measure,
            *(_pooled(names, folds, measure) for folds in (build_models.FOLDS, LINKER_FOLDS, ())),
        ]
        for label, names, measure in groups
    ]
    return markdown(
        ["Tracks", "Measure", "Corpus left out", "Linker left out", "Packaged model"], rows
    )


def never_fitted() -> str:
    groups = {
        "Historical text, in three languages": HISTORICAL,
        "meantime/spotlight": ["meantime/spotlight"],
    }
    rows = [[label, *(_pooled(names, (), m) for m in MEASURES)] for label, names in groups.items()]
    return markdown(["Tracks", *map(str.capitalize, MEASURES)], rows).replace("f1", "F1")


def _pooled(names: Sequence[str], folds: Sequence[Fold], measure: str) -> str:
    return signed(gains(sum(tally_without(name, tuple(folds)) for name in names))[measure])


def worst() -> str:
    """The largest loss on any track of 400 mentions or more, and the tracks that lose over .01."""
    rows = []
    for label, names, folds in (
        ("Corpus left out", ENGLISH + SPLITS, build_models.FOLDS),
        ("Linker left out", ENGLISH + SPLITS, LINKER_FOLDS),
        ("Packaged model", [*ENGLISH, *SPLITS, *HISTORICAL, "meantime/spotlight"], ()),
    ):
        large = [name for name in names if sum(len(d["mentions"]) for d in read(name)) >= 400]
        found = {name: gains(tally_without(name, tuple(folds))) for name in large}
        least = [signed(min(each[m] for each in found.values())) for m in list(MEASURES)[:3]]
        losing = [name for name, each in found.items() if min(list(each.values())[:3]) < -0.01]
        rows.append([label, str(len(large)), *least, ", ".join(losing) or "none"])
    header = ["Worst track", "Tracks", "Link F1", "Link recall", "Type accuracy", "Losing over .01"]
    return markdown(header, rows)


def _rescored(side: str, scores: Callable[[list[float]], Sequence[float]]):
    def change(mention: dict) -> dict:
        ranked = sorted((mention.get(side) or {}).items(), key=lambda item: -item[1])
        new = scores([score for _, score in ranked]) if ranked else []
        return {side: {name: score for (name, _), score in zip(ranked, new, strict=False)}}

    return change


def _cosines(scores: list[float]) -> list[float]:
    return [0.3 + 0.2 * score - 0.001 * rank for rank, score in enumerate(scores)]


def _softmax(scores: list[float]) -> list[float]:
    return [math.exp(score) / sum(map(math.exp, scores)) for score in scores]


def with_noise(size: float) -> Callable[[dict], dict]:
    rng = random.Random(0)
    return lambda m: {
        side: {name: p * (1 + size * rng.uniform(-1, 1)) for name, p in (m.get(side) or {}).items()}
        for side in ("types", "links")
    }


CHANGES: dict[str, Callable[[dict], dict]] = {
    "None": lambda m: {},
    "Links: 1/(60 + rank)": _rescored("links", lambda p: [1 / (61 + r) for r in range(len(p))]),
    "Links: points from n down to 1": _rescored("links", lambda p: range(len(p), 0, -1)),
    "Links: 1/rank": _rescored("links", lambda p: [1 / (1 + r) for r in range(len(p))]),
    "Links: a softmax of cosines": _rescored("links", lambda p: _softmax(_cosines(p))),
    "Links: three cosines near .35": _rescored("links", lambda p: [0.36, 0.35, 0.34]),
    "Links: log-probabilities": _rescored("links", lambda p: [math.log(x + 1e-9) for x in p]),
    "Types: cosines": _rescored("types", _cosines),
    "Types: a ranking": _rescored("types", lambda p: [1 / (1 + r) for r in range(len(p))]),
    "Noise of 1e-4": with_noise(1e-4),
}


def _opaque(link: str | None) -> str | None:
    return link and f"Q{900_000_000 + zlib.crc32(link.encode()) % 99_999_999}"


def with_unknown_ids(name: str) -> float:
    """The gain where every link is a QID that the knowledge base lacks."""
    gold = each_mention(read(name, "gold"), lambda m: {"link": _opaque(m["link"])})
    given = each_mention(
        read(name), lambda m: {"links": {_opaque(k): p for k, p in (m.get("links") or {}).items()}}
    )
    revised = list(Reviser(kb_for(name)).stream(given))
    return evaluate(gold, revised)["type+link"].f1 - evaluate(gold, given)["type+link"].f1


def in_pieces(size: int):
    """Revise each run of a few mentions as a document of its own."""

    def regroup(records: Records, reviser: Reviser) -> Records:
        return [
            d | {"mentions": [
                m
                for piece in reviser.stream(
                    {"text": d.get("text"), "mentions": d["mentions"][at : at + size]}
                    for at in range(0, len(d["mentions"]), size)
                )
                for m in piece["mentions"]
            ]}
            for d in records
        ]  # fmt: skip

    return regroup


def rescaled() -> str:
    names = ["aida-neural/test", "meantime-bert/test", "dwie/dev"]

    def gain(name: str, change=CHANGES["None"], regroup=None) -> str:
        return signed(gains(tally(name, each_mention(read(name), change), regroup))["type+link F1"])

    rows = [[label, *(gain(name, change) for name in names)] for label, change in CHANGES.items()]
    rows.append(
        ["QIDs that the knowledge base lacks", *(signed(with_unknown_ids(n)) for n in names)]
    )
    for label, size in (("Three mentions to a document", 3), ("Each mention alone", 1)):
        rows.append([label, *(gain(name, regroup=in_pieces(size)) for name in names)])
    return markdown(["Change", *names], rows)


def changed_by_noise(name: str, size: float = 1e-5) -> float:
    """The share of choices that relative noise in the scores changes."""
    reviser = Reviser(kb_for(name))
    first, second = (
        [(m["type"], m["link"]) for d in reviser.stream(records) for m in d["mentions"]]
        for records in (read(name), each_mention(read(name), with_noise(size)))
    )
    return sum(a != b for a, b in zip(first, second, strict=True)) / len(first)
