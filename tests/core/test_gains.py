"""The gains that the docs promise, on the real corpora."""

import pytest

from benchmarks import transfer
from benchmarks.accuracy import corrupted
from benchmarks.common import KB_SOURCES, each_mention
from tests.core.conftest import METHODS, read
from typelink import Reviser, build_kb, evaluate, fit
from typelink.records import best

CLASSIC, NEURAL = "aida-classic/dev", "aida-neural/dev"
FLOORS = {CLASSIC: 0.14, NEURAL: 0.09, "dwie/dev": 0.125}
TRACKS = [*FLOORS]


@pytest.fixture(scope="module")
def track(data):
    return lambda name, kind="candidates": read(data / "tracks" / f"{name}.{kind}.jsonl.gz")


@pytest.fixture(scope="module")
def gains(track, dbpedia):
    def measure(name, records=None, kb=dbpedia, **options):
        records, gold = records or track(name), track(name, "gold")
        before = evaluate(gold, records)
        after = evaluate(gold, list(Reviser(kb, **options).stream(records)))
        found = {kind: after[kind].f1 - before[kind].f1 for kind in after}
        found.setdefault("type+link", found["link"])
        recall = after["link"].recall - before["link"].recall
        found["harm"] = -min(found["link"], found.get("type", 0))
        found["recall"] = recall
        return found | {"ece": after.calibration.error}

    return measure


@pytest.mark.parametrize(
    ("method", "floors"), [("psl4ea", (0.058, 0.030)), ("jpark", (0.072, 0.030))]
)
def test_the_papers_methods(track, dbpedia, gains, method, floors):
    model = fit(dbpedia, gold=track("aida-classic/train", "gold"))
    assert (model.counts.min_class_count, len(model.counts.taxonomy)) == (200, 22)
    assert model.counts == Reviser().model.counts
    for name, floor in zip((CLASSIC, NEURAL), floors, strict=True):
        assert gains(name, model=model, method=method)["type+link"] >= floor


@pytest.mark.parametrize("name", TRACKS)
def test_the_default_gains_and_does_no_harm(track, gains, name):
    full = gains(name)
    one_type = each_mention(track(name), lambda m: {"types": best(m["types"])})
    one_each = each_mention(one_type, lambda m: {"links": best(m["links"])})
    assert full["type+link"] >= FLOORS[name]
    assert max(full["harm"], gains(name, one_each)["harm"]) <= 0.005
    assert full["recall"] >= 0
    if name in (CLASSIC, NEURAL):
        assert full["ece"] <= 0.05
        assert gains(name, one_type)["type+link"] >= full["type+link"] / 2


@pytest.mark.parametrize("change", transfer.CHANGES)
def test_a_rescaling_keeps_half_of_the_gain(track, gains, change):
    rescaled = each_mention(track("dwie/dev"), transfer.CHANGES[change])
    assert gains("dwie/dev", rescaled)["type+link"] >= gains("dwie/dev")["type+link"] / 2


@pytest.mark.parametrize("name", ["aida-classic/dev", "dwie/dev"])
def test_noise_changes_few_choices(data, name):
    assert transfer.changed_by_noise(name) <= 0.003


@pytest.mark.parametrize("name", ["aida-classic/dev", "aquaint/relprior", "geonames/lgl"])
def test_repeated_text_is_no_new_evidence(data, name):
    assert transfer.changed_by_repeating(name) <= 0.01


def test_no_linker_is_left_worse_off(data):
    for name in filter(transfer.is_large, transfer.ENGLISH + transfer.HISTORICAL):
        found = transfer.gains(transfer.tally_without(name, ()))
        assert min(found["link F1"], found["type accuracy"]) >= -0.01, name
        assert found["link recall"] >= -0.035, name


@pytest.mark.parametrize(
    ("names", "floor"), [(transfer.GENERAL, 0.70), (["mitre/dev"], 0.70), (["bc5cdr/dev"], 0.78)]
)
def test_catalogues_that_lack_many_entities(data, names, floor):
    assert transfer.rates(transfer.pooled(names, ()))["link F1"][1] >= floor


def test_no_gold(track, dbpedia, gains):
    documents = track("aida-classic/train")
    assert gains(CLASSIC, model=fit(dbpedia, candidates=documents))["type+link"] >= 0.055
    small = fit(dbpedia, candidates=documents[:80])
    assert max(gains(name, model=small)["harm"] for name in TRACKS) <= 0.005


@pytest.mark.parametrize("vocabulary", ["yago", "wikidata"])
def test_other_knowledge_bases(data, gains, tmp_path, vocabulary):
    files = {k.replace("-", "_"): data / "kb" / v for k, v in KB_SOURCES[vocabulary].items()}
    kb = build_kb(tmp_path / "other.kb", **files)
    assert min(gains(CLASSIC, kb=kb, method=method)["type+link"] for method in METHODS) > 0


def test_a_newer_taxonomy(data, gains, tmp_path):
    types, taxonomy = data / "kb/dbpedia-types.tsv.gz", data / "dumps/dbpedia/dbo-snapshot.ttl.gz"
    today = build_kb(tmp_path / "today.kb", types=types, taxonomy=taxonomy)
    for method in METHODS:
        fitted = gains(CLASSIC, method=method)["type+link"]
        assert gains(CLASSIC, kb=today, method=method)["type+link"] >= 0.9 * fitted


def test_coreference_and_relations(track, dbpedia, gains):
    model = fit(
        dbpedia, gold=track("dwie/train", "gold"), candidates=track("dwie/train", "enriched")
    )
    enriched = track("dwie/dev", "enriched")
    plain, rich, spoiled = (
        gains("dwie/dev", records, model=model)["type+link"]
        for records in (None, enriched, corrupted(enriched))
    )
    assert rich >= plain + 0.020
    assert spoiled >= plain
    stalling = enriched[33]  # Clarabel's default steps make no progress on its program
    revised = Reviser(dbpedia, model, "psl4ea").revise(stalling)
    assert len(revised["mentions"]) == len(stalling["mentions"])
