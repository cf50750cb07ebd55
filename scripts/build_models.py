"""Rebuild the packaged models: `python -m scripts.build_models [VOCABULARY...]`.

It reads `train` and `dev` splits only. As in the papers, their methods get AIDA's train split,
and hyperparameters from its dev split. The contextual method gets every corpus below.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Callable, Collection

from msgspec.structs import replace

from benchmarks.common import DATA, ROOT, knowledge_base, track
from typelink import open_kb
from typelink.fitting import corpus, counts, tuning
from typelink.fitting.contextual import parameters as contextual
from typelink.fitting.contextual import training
from typelink.fitting.corpus import Corpus, Example
from typelink.io.files import open_text
from typelink.kb.base import KnowledgeBase
from typelink.methods.contextual import network
from typelink.model.file import FORMAT, PACKAGED, Model
from typelink.model.parameters import Parameters
from typelink.model.settings import JparkSettings, Psl4eaSettings
from typelink.records import Mention

TYPES = ["LOC", "MISC", "ORG", "PER"]
ROUNDS = 2
SCHEDULE = training.Schedule(epochs=10, rate=0.01, pull=0.05)
# Each track, and how often an epoch sees it.
TRACKS = {
    "aida-classic/train": 1,
    "aida-classic/dev": 1,
    "aida-neural/dev": 1,
    "dwie/train": 1,
    "reddit/dev": 3,
    "rare-senses/dev": 4,
}


def load(name: str) -> Corpus:
    return corpus.load(track(name, "gold"), track(name))


def changed(examples: list[Example], change: Callable[[Mention, Mention], dict]) -> list[Example]:
    """The examples with some fields of each mention replaced."""
    return [
        each._replace(
            entry=each.entry._replace(
                mentions=[
                    replace(m, **change(m, answer))
                    for m, answer in zip(each.entry.mentions, each.answers, strict=True)
                ]
            )
        )
        for each in examples
    ]


def with_tagger(examples: list[Example], donors: list[Example]) -> list[Example]:
    """Give each mention the scores that another tagger gave to some mention of the same type."""
    rng, pool = random.Random(0), defaultdict(list)
    for each in donors:
        for m, answer in zip(each.entry.mentions, each.answers, strict=True):
            pool[answer.type, m.text.isupper()].append(m.types)
    return changed(
        examples, lambda m, gold: {"types": rng.choice(pool[gold.type, m.text.isupper()])}
    )


def with_anchor_priors(examples: list[Example]) -> list[Example]:
    """Give each mention the name table's candidates, where it has any."""
    priors = defaultdict(dict)
    with open_text(DATA / "kb" / "names.tsv.gz") as rows:
        for row in rows:
            name, entity, weight = row.rstrip("\n").split("\t")
            priors[name][entity] = float(weight)
    return changed(examples, lambda m, _: {"links": priors.get(m.text, m.links)})


def recombined(tracks: dict[str, list[Example]]) -> list[Example]:
    """Each tagger with each linker, so that the model takes neither for a sign of the other."""
    if "aida-classic/train" not in tracks:
        return []
    crf, bert = tracks["aida-classic/train"], tracks["aida-neural/dev"]
    dwie = tracks.get("dwie/train", [])
    return [
        *with_anchor_priors(crf[::3]),
        *with_tagger(bert, crf),
        *with_tagger(dwie, bert),
        *with_tagger(dwie[1::4], crf),
    ]


def fit_contextual(kb: KnowledgeBase, names: Collection[str] = TRACKS) -> Parameters:
    corpora = {name: load(name) for name in names}
    whole = Corpus([entry for each in corpora.values() for entry in each.gold], [], [])
    rounds = [network.store(training.random_weights(seed)) for seed in range(ROUNDS)]
    parameters = contextual.tabulate(whole, counts.observe(whole), TYPES, kb, rounds)
    tracks = {name: each.examples for name, each in corpora.items()}
    examples = [each for name in names for each in tracks[name] * TRACKS[name]]
    return contextual.train(parameters, examples + recombined(tracks), kb, SCHEDULE, copies=4)


def build(kb: KnowledgeBase) -> Model:
    observations = counts.observe(corpus.load(track("aida-classic/train", "gold"), ()))
    table = counts.count(observations, TYPES, kb, *counts.select_classes(observations, kb, None))
    sources = [
        replace(each, name=f"{name.partition('/')[0]}/{each.name}")
        for name in TRACKS
        for each in load(name).sources
    ]
    settings = Psl4eaSettings(), JparkSettings()
    model = Model(FORMAT, kb.vocabulary, sources, *settings, table, fit_contextual(kb))
    if kb.vocabulary == "dbpedia":  # the defaults are this vocabulary's
        return model
    trial = tuning.Trial(load("aida-classic/dev").examples, kb, model, TYPES)
    return tuning.tune(model, observations, TYPES, kb, trial, with_minimum=True)


if __name__ == "__main__":
    for vocabulary in sys.argv[1:] or PACKAGED:
        model = build(open_kb(knowledge_base(vocabulary)))
        model.save(ROOT / "src" / "typelink" / "model" / "packaged" / f"{vocabulary}.json")
