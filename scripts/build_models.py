"""Rebuild the packaged models: `python -m scripts.build_models`.

It reads only the tracks that may be fitted on. As in the papers, their methods get AIDA's train
split, and hyperparameters from its dev split. The default method's networks are trained once, with
the wide DBpedia tables, and serve every vocabulary. Its margins are those that do best on corpora
that were left out of training.
"""

from collections.abc import Collection
from functools import cache

from msgspec.structs import replace

from benchmarks.common import DATA, KB_SOURCES, ROOT, knowledge_base
from scripts import training_data
from scripts.training_data import corpus_of, is_left_out, load
from typelink import open_kb
from typelink.fitting import corpus, counts, tuning
from typelink.fitting.contextual import margins, parameters, training
from typelink.fitting.corpus import Corpus
from typelink.kb.base import KnowledgeBase
from typelink.methods.contextual import network
from typelink.model.file import FORMAT, PACKAGED, Model, Source
from typelink.model.parameters import Margins, Network, Parameters
from typelink.model.settings import JparkSettings, Psl4eaSettings

TYPES = ["LOC", "MISC", "ORG", "PER"]
ROUNDS = 2
SCHEDULE = training.Schedule(epochs=12, rate=0.01, decay=0.005)
FIRST_MARGINS = Margins(
    type=0.2, link=0.2, borrowed=1.5, new_link=0.6, nil_worth=0.04, sole_nil_worth=0.01, clash=0.8
)
FOLDS = [
    ("aida",),
    ("dwie",),
    ("aquaint", "rss500", "conel", "reddit", "derczynski"),
    ("oke", "reuters128", "wikifair", "rare-senses"),
]
"""The corpora that are left out together."""


def tabulate(
    kb: KnowledgeBase, rounds: list[Network], left_out: Collection[str] = ()
) -> Parameters:
    typed = [name for name in training_data.TYPED if corpus_of(name) not in left_out]
    whole = Corpus([entry for name in typed for entry in load(name).gold], [], [])
    return parameters.tabulate(whole, counts.observe(whole), TYPES, kb, rounds, FIRST_MARGINS, {})


@cache
def trained(left_out: tuple[str, ...]) -> Parameters:
    """The default method's parameters, without some corpora or linkers."""
    kb = open_kb(knowledge_base("wide"))
    rounds = [network.store(training.untrained(seed)) for seed in range(ROUNDS)]
    examples = training_data.examples(left_out)
    return parameters.train_on(tabulate(kb, rounds, left_out), examples, kb, SCHEDULE)


def fit_margins() -> Margins:
    kb = open_kb(knowledge_base("wide"))
    tracks = [
        parameters.predict(trained(fold), load(name).examples, kb)
        for fold in FOLDS
        for name in [*training_data.tracks(), "dwie/dev"]
        if is_left_out(name, fold) and not name.endswith("/train")
    ]
    return margins.fit(tracks, FIRST_MARGINS, worthwhile=0.001)


def sources(vocabulary: str) -> list[Source]:
    """Every input, with its checksum."""
    tables = {
        file
        for name in (vocabulary, "wide")
        for f in KB_SOURCES[name].values()
        for file in f.split()
    }
    return [
        *(
            replace(each, name=f"{name.partition('/')[0]}/{each.name}")
            for name in [*training_data.tracks(), "dwie/dev"]
            for each in load(name).sources
        ),
        *(
            Source(file, "classes", 0, 0, corpus.checksum(DATA / "kb" / file))
            for file in sorted(tables)
        ),
    ]


def build(vocabulary: str, fitted: Margins) -> Model:
    kb = open_kb(knowledge_base(vocabulary))
    observations = counts.observe(Corpus(load("aida-classic/train").gold, [], []))
    table = counts.count(observations, TYPES, kb, *counts.select_classes(observations, kb, None))
    contextual = trained(()) if vocabulary == "dbpedia" else tabulate(kb, trained(()).rounds)
    model = Model(
        FORMAT, vocabulary, sources(vocabulary), Psl4eaSettings(), JparkSettings(), table,
        replace(contextual, margins=fitted),
    )  # fmt: skip
    if vocabulary == "dbpedia":  # the papers' defaults are this vocabulary's
        return model
    trial = tuning.Trial(load("aida-classic/dev").examples, kb, model, TYPES)
    return tuning.tune(model, observations, TYPES, kb, trial, with_minimum=True)


if __name__ == "__main__":
    chosen = fit_margins()
    for name in PACKAGED:
        build(name, chosen).save(ROOT / "src" / "typelink" / "model" / "packaged" / f"{name}.json")
