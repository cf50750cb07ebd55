"""Rebuild the packaged models: `python -m training.build`.

It reads only the tracks that may be fitted on. As in the papers, their methods get AIDA's train
split, and hyperparameters from its dev split. The default method's networks are trained once, with
DBpedia's classes, and serve every vocabulary.
"""

import gc
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from unittest import mock

import numpy as np
from msgspec.structs import replace

from training import recipe
from training.data import DATA, KB_SOURCES, ROOT, corpus_of, knowledge_base, track
from training.sample import Sample
from training.sampling import samples, tracks
from typelink import open_kb
from typelink.fitting import corpus, counts, tuning
from typelink.fitting.contextual import parameters, training
from typelink.fitting.corpus import Corpus
from typelink.methods.contextual import network
from typelink.methods.contextual.inputs import CONDITIONS, FEATURES, all_features
from typelink.methods.contextual.method import Contextual
from typelink.methods.identity import inputs, resolver
from typelink.model.counts import Tables
from typelink.model.file import FORMAT, PACKAGED, FittedInput, Model
from typelink.model.parameters import Parameters
from typelink.model.settings import JparkSettings, Psl4eaSettings
from typelink.records import Entry
from typelink.reviser import RecordReviser

BATCH = 4000
"""Mentions that are described at once."""


@cache
def load(name: str) -> Corpus:
    return corpus.load(track(name, "gold"), track(name))


def untrained() -> dict:
    """Networks that give every feature about its starting weight, and correct nothing."""
    rng, features = np.random.default_rng(recipe.SEED), all_features()
    output = np.zeros((recipe.HIDDEN + 1, len(features)))
    output[-1] = [each.start for each in features]
    link_hidden = rng.normal(0, 0.3, (len(FEATURES["link"]), recipe.LINK_HIDDEN))
    layers = network.Layers(
        hidden=rng.normal(0, 0.25, (len(CONDITIONS) + 1, recipe.HIDDEN)),
        output=output,
        link_hidden=link_hidden,
        link_context=rng.normal(0, 0.1, (recipe.HIDDEN + 1, recipe.LINK_HIDDEN)),
        link_output=np.zeros(recipe.LINK_HIDDEN),
    )
    network.keep_monotone(layers)
    pairs = resolver.PairLayers(
        hidden=rng.normal(0, 0.2, (len(inputs.INPUTS) + 1, recipe.PAIR_HIDDEN)),
        output=rng.normal(0, 0.2, recipe.PAIR_HIDDEN + 1),
    )
    mentions = network.store(layers)
    return {"alone": mentions, "identity": resolver.store(pairs), "together": mentions}


@cache
def tabulated(kb_name: str, left_out: Collection[str] = ()) -> Model:
    """A model with its counts, and with networks that are not yet trained."""
    kb, types = open_kb(knowledge_base(kb_name)), recipe.TYPES
    papers = counts.observe(Corpus(load("aida-classic/train").gold, [], []))
    table = counts.count(papers, types, kb, *counts.select_classes(papers, kb, None))
    typed = [name for name in recipe.TYPED if corpus_of(name) not in left_out]
    whole = Corpus([entry for name in typed for entry in load(name).gold], [], [])
    blank = Parameters(table, {}, {}, rule=recipe.RULE, **untrained())
    contextual = parameters.tabulate(whole, counts.observe(whole), types, kb, blank)
    return Model(FORMAT, kb.vocabulary, [], Psl4eaSettings(), JparkSettings(), table, contextual)


@contextmanager
def as_packaged(model: Model) -> Iterator[None]:
    """Let a model stand in for the packaged one, which also serves classes that it lacks."""
    with mock.patch("typelink.reviser.packaged", lambda vocabulary: model):
        yield


def lessons(method: Contextual, model: Model, documents: list[Sample]) -> list[training.Lesson]:
    alike, found = defaultdict(list), []
    for each in documents:
        alike[each.kb, each.link_scores].append(each)
    for (kb, link_scores), group in alike.items():
        with as_packaged(model):
            reviser = RecordReviser(kb and knowledge_base(kb), link_scores=link_scores)
        ends = np.cumsum([len(each.answers) for each in group]) // BATCH
        for part in np.split(np.array(group, object), np.flatnonzero(np.diff(ends)) + 1):
            batch = reviser.arrange([Entry({}, s.document, s.mentions, "a sample") for s in part])
            for each, first in zip(part, batch.document_start.tolist(), strict=False):
                batch.opinions |= {first + at: said for at, said in each.opinions.items()}
            found.append(training.lesson(method, batch, [a for s in part for a in s.answers]))
    return found


@cache
def trained(left_out: tuple[str, ...] = ()) -> Model:
    """A model for DBpedia, whose default method has not seen some corpora or linkers."""
    gc.disable()  # the documents hold no cycles, and there are millions of objects
    model = tabulated("wide", left_out)
    method = Contextual(Tables(model.contextual.counts), model.contextual)
    training.train(method, lessons(method, model, samples(left_out)), recipe.SCHEDULE)
    gc.enable()
    return replace(model, contextual=parameters.with_networks(model.contextual, method))


def sources(vocabulary: str) -> list[FittedInput]:
    """Every input, with its checksum."""
    kbs = (vocabulary, "described", "mesh", "general", "mitre", "geonames")
    tables = {file for name in kbs for files in KB_SOURCES[name].values() for file in files.split()}
    return [
        *(
            replace(each, name=f"{name.rpartition('/')[0]}/{each.name}")
            for name in tracks()
            for each in corpus.load(track(name, "gold"), track(name)).sources
        ),
        *(
            FittedInput(name.removeprefix("../catalogues/"), "classes", 0, 0, checksum)
            for name in sorted(tables)
            for checksum in [corpus.checksum(DATA / "kb" / name)]
        ),
    ]


def build(vocabulary: str) -> Model:
    model, own = replace(tabulated(vocabulary), fitted_on=sources(vocabulary)), trained().contextual
    if vocabulary == "dbpedia":  # the papers' defaults are this vocabulary's
        return replace(model, contextual=own)
    networks = {name: getattr(own, name) for name in ("alone", "identity", "together")}
    model = replace(model, contextual=replace(model.contextual, **networks))
    kb, papers = (
        open_kb(knowledge_base(vocabulary)),
        Corpus(load("aida-classic/train").gold, [], []),
    )
    trial = tuning.Trial(load("aida-classic/dev").examples, kb, model, recipe.TYPES)
    return tuning.tune(model, counts.observe(papers), recipe.TYPES, kb, trial, with_minimum=True)


if __name__ == "__main__":
    for name in PACKAGED:
        build(name).save(ROOT / "src" / "typelink" / "model" / "packaged" / f"{name}.json")
