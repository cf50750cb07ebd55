"""How the default method does with corpora, linkers and scales that it was not trained on.

These are tables of docs/accuracy.md, which `python -m benchmarks.accuracy` writes.
"""

import math
import random
import zlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache

import numpy as np

from benchmarks.common import WORK, Records, each_mention, knowledge_base, markdown, read, signed
from training import build, recipe
from training.data import ROOT, kb_name, tracks_in
from training.recipe import FOLDS, LINKER_FOLDS
from training.sampling import is_left_out
from typelink import Model, Reviser, evaluate

ENGLISH = tracks_in(recipe.LINKED_CORPORA)
BLINK, PRIORS = ([name for name in ENGLISH if name.endswith(k)] for k in ("blink", "relprior"))
ONE_ANSWER = [name for name in ENGLISH if name not in BLINK + PRIORS]
HISTORICAL = tracks_in("hipe2020de hipe2020fr newseyede newseyefr zibaldone aldomoro")
GENERAL = tracks_in(" ".join(f"general/{name}" for name in recipe.CATALOGUE_CORPORA.split()))
SPLITS = ["aida-classic/dev", "aida-neural/dev", "dwie/dev", "reddit/dev", "rare-senses/dev"]
CATALOGUES = ["mitre/dev", "bc5cdr/dev", "geonames/lgl"]
MEASURES = {
    "link F1": "link",
    "link recall": "link",
    "type accuracy": "type",
    "type+link F1": "type+link",
    "link precision": "link",
}
Fold = tuple[str, ...]


def kb_for(name: str):
    return knowledge_base(kb_name(name))


@cache
def model_without(fold: Fold) -> Model:
    """A model trained as the packaged one was, without some corpora or linkers. It is kept for as
    long as the packaged one stays the same."""
    shipped = (ROOT / "src" / "typelink" / "model" / "packaged" / "dbpedia.json").read_bytes()
    path = WORK / f"without-{fold[0]}-{zlib.crc32(shipped):x}.json"
    if not path.exists():
        build.trained(fold).save(path)
    return Model.load(path)


def without(name: str, folds: Sequence[Fold] = FOLDS):
    """Within this context, the packaged model is one that has not seen a track."""
    fold = next((each for each in folds if is_left_out(name, each)), None)
    return build.as_packaged(model_without(fold)) if fold else nullcontext()


def tally(name: str, records: Records, regroup=None, **options) -> np.ndarray:
    """Right, wrong and missed answers in each measure, by the tools and after revising."""
    counts = []
    for own in ({"method": "tools", "kb": kb_for(name)}, {"kb": kb_for(name)} | options):
        reviser = Reviser(**own)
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
def tally_without(name: str, folds: tuple[Fold, ...], **options) -> np.ndarray:
    with without(name, folds):
        return tally(name, read(name), **options)


def rates(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Each measure, for the tools and after revising."""
    right, wrong, missed = counts.transpose(2, 1, 0)
    kinds = {
        "F1": 2 * right / np.maximum(2 * right + wrong + missed, 1),
        "precision": right / np.maximum(right + wrong, 1),
    }
    recall = right / np.maximum(right + missed, 1)
    return {each: kinds.get(each.split()[1], recall)[at] for at, each in enumerate(MEASURES)}


def gains(counts: np.ndarray) -> dict[str, float]:
    return {measure: float(np.diff(both)[0]) for measure, both in rates(counts).items()}


def pooled(names: Sequence[str], folds: Sequence[Fold] = FOLDS, **options) -> np.ndarray:
    return sum(tally_without(name, tuple(folds), **options) for name in names)


def plain(score: float) -> str:
    return f"{score:.3f}".replace("0.", ".")


def _left_out(groups: list[tuple[str, list[str], str]]) -> str:
    rows = [
        [
            label,
            measure,
            plain(rates(pooled(names))[measure][0]),
            *(signed(gains(pooled(names, folds))[measure]) for folds in (FOLDS, ())),
        ]
        for label, names, measure in groups
    ]
    header = ["Tracks", "Measure", "Tools", "Corpus left out", "Trained on"]
    return markdown(header, rows)


def wikipedia() -> str:
    return _left_out(
        [
            ("BLINK's ranked lists", BLINK, "link F1"),
            ("Ranked priors", PRIORS, "link F1"),
            ("Linkers with one answer", ONE_ANSWER, "link F1"),
            ("The same", ONE_ANSWER, "type accuracy"),
            *(
                (name, [name], "type+link F1" if name in SPLITS[:3] else "link F1")
                for name in SPLITS
            ),
        ]
    )


def linkers() -> str:
    """Link F1 with a whole linker left out, which takes three more models."""
    groups = {
        "BLINK": BLINK,
        "Ranked priors": PRIORS,
        "One answer": ONE_ANSWER,
        "Catalogue": GENERAL,
    }
    rows = [[k, signed(gains(pooled(v, LINKER_FOLDS))["link F1"])] for k, v in groups.items()]
    return markdown(["Tracks", "Gain with the linker left out"], rows)


def catalogues() -> str:
    labels = "ATT&CK (dev)", "MeSH (BC5CDR, dev)", "GeoNames (LGL)"
    return _left_out(
        [
            ("A general catalogue", GENERAL, "link F1"),
            *((label, [name], "link F1") for label, name in zip(labels, CATALOGUES, strict=True)),
        ]
    )


def thresholds() -> str:
    rows = []
    for threshold in (0.0, recipe.RULE.threshold, 0.5, 0.8):
        found = [
            rates(pooled(each, link_threshold=threshold)) for each in (BLINK + PRIORS, GENERAL)
        ]
        cells = [plain(each[f"link {m}"][1]) for each in found for m in ("precision", "recall")]
        rows.append([f"{threshold:g}", *cells])
    header = ["Wikipedia: precision", "Recall", "Catalogue: precision", "Recall"]
    return markdown(["`--link-threshold`", *header], rows)


def never_fitted() -> str:
    groups = {
        "Historical text, in three languages": HISTORICAL,
        "MEANTIME with Spotlight": ["meantime/spotlight"],
        "MEANTIME with the general catalogue": tracks_in("general/meantime"),
    }
    shown = [*MEASURES][:3]
    rows = [[k, *(signed(gains(pooled(v, ()))[m]) for m in shown)] for k, v in groups.items()]
    return markdown(["Tracks", "Link F1", "Link recall", "Type accuracy"], rows)


def is_large(name: str) -> bool:
    return sum(len(each["mentions"]) for each in read(name)) >= 400


def worst() -> str:
    """The largest loss on any one track of 400 mentions or more."""
    names, rows = [*filter(is_large, ENGLISH + SPLITS + HISTORICAL + GENERAL + CATALOGUES)], []
    for label, folds in (
        ("Corpus left out", FOLDS),
        ("Packaged", ()),
    ):
        cells = []
        for measure in [*MEASURES][:3]:
            own = [n for n in names if "recall" not in measure or n not in GENERAL + CATALOGUES]
            loss, name = min((gains(pooled([each], folds))[measure], each) for each in own)
            cells.append(f"{signed(loss)} ({name})" if round(loss, 3) else "none")
        rows.append([label, *cells])
    return markdown(["Model", "Link F1", "Link recall, on Wikipedia", "Type accuracy"], rows)


def descriptions() -> str:
    """Link F1 with the records' descriptions and without, and what a knowledge base adds."""

    def f1(names: list[str], kb: str | None, described: bool) -> float:
        counts = []
        for name in names:
            given = each_mention(
                read(name), lambda m: {} if described else {"link_descriptions": None}
            )
            with without(name):
                counts.append(tally(name, given, kb=kb and knowledge_base(kb)))
        return float(rates(sum(counts))["link F1"][1])

    def gain(name: str) -> float:
        return f1([name], "described", True) - f1([name], "wide", False)

    least = min(ENGLISH + SPLITS + HISTORICAL, key=gain)
    compared = {
        "Descriptions, for namesakes with no scores (NEL, dev)": (
            ["nel/dev"],
            "dbpedia",
            "dbpedia",
        ),
        "Descriptions, for GeoNames": (["geonames/lgl"], None, None),
        "Descriptions, for ranked priors": (PRIORS, "wide", "wide"),
        "Descriptions, for BLINK's ranked lists": (BLINK, "wide", "described"),
        f"Descriptions, where they do worst ({least})": ([least], "wide", "described"),
        "Classes, names and descriptions, for all ranked lists": (
            BLINK + PRIORS,
            None,
            "described",
        ),
    }
    rows = []
    for label, (names, before, after) in compared.items():
        low, high = f1(names, before, False), f1(names, after, True)
        rows.append([label, plain(low), plain(high), signed(high - low)])
    return markdown(["What is added", "Without", "With", "Gain"], rows)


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


def changed_by_repeating(name: str) -> float:
    """The share of links that differ when each document's text stands three times over."""
    reviser, differ, count = Reviser(kb_for(name)), 0, 0
    for record in read(name):
        text = record.get("text") and record["text"] + "\n"
        size = len(text) if text else max((m["end"] for m in record["mentions"]), default=0) + 100
        mentions = [
            m | {"start": m["start"] + size * copy, "end": m["end"] + size * copy}
            for copy in range(3)
            for m in record["mentions"]
        ]
        once, thrice = reviser.stream([record, {"text": text and 3 * text, "mentions": mentions}])
        pairs = zip(3 * once["mentions"], thrice["mentions"], strict=True)
        differ, count = (
            differ + sum(a["link"] != b["link"] for a, b in pairs),
            count + len(mentions),
        )
    return differ / count
