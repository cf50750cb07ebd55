"""Changes to a training document that imitate other taggers and guidelines."""

import math
import random
from collections import Counter, defaultdict
from functools import cache
from itertools import chain

from training import recipe
from training.data import knowledge_base, read
from training.link_variants import strangers
from training.sample import Sample
from typelink import open_kb
from typelink.labels.words import split
from typelink.records import best, scored

BROAD_LABELS = {
    "PER": ["person", "human"],
    "ORG": ["organization", "company"],
    "LOC": ["location", "place"],
    "MISC": ["entity", "concept"],
}


def drop_types(s: Sample, rng: random.Random) -> None:
    for mention in s.mentions:
        mention.types = None


def change_convention(s: Sample, rng: random.Random) -> None:
    """Imitate guidelines by which some names have another type than their entity's classes suggest,
    as "Italian" is no place. No guidelines call a person anything else."""
    old, new = rng.sample(["LOC", "LOC", "ORG", "MISC"], 2)
    share, luck = rng.uniform(0.2, 0.7), defaultdict(rng.random)
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        alias = mention.text.title() not in (answer.link or "").replace("_", " ").title().split(
            ", "
        )
        if answer.type == old and luck[mention.text] < share * (1 if alias else 0.15):
            swapped = {old: new, new: old}
            mention.types = {swapped.get(k, k): p for k, p in scored(mention.types).items()}
            s.answers[at] = answer._replace(type=new)


def use_fine_labels(s: Sample, rng: random.Random, most_errors: float = 0.4) -> None:
    """Imitate a tagger whose labels are free words, such as "soccer club"."""
    labels = [_fine_label(s.kb, answer.link) if answer.link else None for answer in s.answers]
    errs, broad, scores = rng.uniform(0.03, most_errors), rng.uniform(0, 0.6), rng.random() < 0.4
    chosen: dict[str, str | None] = {}
    for mention, answer, label in zip(s.mentions, s.answers, labels, strict=True):
        if not label or rng.random() < broad:
            label = answer.type in BROAD_LABELS and rng.choice(BROAD_LABELS[answer.type])
        if rng.random() < errs:
            rival = rng.choice([*scored(mention.links), *rng.sample(strangers(), 6)])
            label = _fine_label(s.kb, rival)
        label = chosen.setdefault(mention.text, label or None)
        mention.types = {label: rng.uniform(0.45, 1)} if label and scores else label


def name_classes(s: Sample, rng: random.Random) -> None:
    """Imitate a service that gives each candidate's class in words, with no knowledge base."""
    for m in s.mentions:
        words = {link: _fine_label(s.kb, link) for link in scored(m.links)}
        m.classes = {link: [f"{each}s"] for link, each in words.items() if each}
    s.kb = None


@cache
def _fine_label(name: str | None, link: str) -> str | None:
    """An entity's narrowest class, in words."""
    if name not in ("described", "dbpedia", "general", "geonames"):
        return None
    kb = _open(name)
    classes = sorted(kb.classes_of([link])[0])
    return " ".join(split(max(classes, key=lambda c: len(kb.close([c]))))) if classes else None


@cache
def _open(name: str):
    return open_kb(knowledge_base(name))


def follow_tagger(s: Sample, rng: random.Random) -> None:
    """Imitate another convention, by which the tagger is right to call the "Japan" that stands for
    Japan's team a place."""
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        label = best(mention.types)
        if answer.type and answer.link and label and scored(mention.types)[label] > 0.9:
            name = answer.link.replace("_", " ")
            person = "PER" in (label, answer.type)  # no convention calls a person anything else
            if (
                not person
                and (mention.text or name) in name
                and name.partition(" (")[0] != mention.text
            ):
                s.answers[at] = answer._replace(type=label)


def confuse_types(s: Sample, rng: random.Random) -> None:
    """Imitate a tagger outside its domain, which gets some names wrong every time it meets them."""
    share = rng.uniform(0.1, 0.35)
    seeds: dict[str | None, float] = defaultdict(rng.random)
    for mention in s.mentions:
        if isinstance(types := mention.types, dict) and len(types) > 1:
            labels, top, seed = sorted(types), best(types) or "", seeds[mention.text] / share
            if seed < 1:
                other = labels[int(seed * len(labels))]
                mention.types = types | {top: types[other] + 0.1 * seed, other: types[top]}


def weaken_tagger(s: Sample, rng: random.Random) -> None:
    """Imitate a small tagger that knows only the commonest names. Of the others it is unsure, but
    less so than it should be, and its errors partly follow the name."""
    skill, sharpness = rng.uniform(1.3, 2.8), rng.uniform(0.9, 1.8)
    steady = rng.uniform(0.4, 1)
    by_name: dict[tuple, float] = defaultdict(lambda: rng.gauss(0, math.sqrt(steady)))
    for mention, answer in zip(s.mentions, s.answers, strict=True):
        if answer.type in recipe.TYPES and mention.text.lower() not in _common_names():
            heard = {
                label: skill * (label == answer.type)
                + by_name[mention.text, label]
                + rng.gauss(0, math.sqrt(1 - steady))
                for label in recipe.TYPES
            }
            odds = {label: math.exp(sharpness * skill * z) for label, z in heard.items()}
            mention.types = {label: each / sum(odds.values()) for label, each in odds.items()}


@cache
def _common_names() -> set[str]:
    """Those of several news articles, which are mostly countries and nationalities."""
    documents = ({m["text"].lower() for m in each["mentions"]} for each in read("dwie/train"))
    return {name for name, count in Counter(chain(*documents)).items() if count >= 4}
