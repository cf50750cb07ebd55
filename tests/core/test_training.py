import random

import numpy as np
import pytest
from msgspec.structs import replace

from tests.core.conftest import EXAMPLES, METHODS
from training import scales
from typelink import Reviser, build_kb, evaluate, fit, revise
from typelink.fitting import corpus
from typelink.fitting.contextual import gradients, parameters, training
from typelink.methods.contextual import inputs, network
from typelink.methods.contextual.method import opinions
from typelink.methods.identity import inputs as pair_inputs
from typelink.methods.identity import resolver
from typelink.model.file import PACKAGED, packaged
from typelink.records import best


@pytest.fixture(scope="module")
def news(kb):
    """The method, the inputs as its last network reads them, and the right outcomes."""
    reviser = Reviser(kb)
    method = reviser.decider
    examples = corpus.load(EXAMPLES / "news.gold.jsonl", EXAMPLES / "news.jsonl").examples
    batch = reviser.arrange([each.entry for each in examples])
    answers = [training.Answer(a.type, a.link) for each in examples for a in each.answers]
    d, gold = method.describe(batch), training.lesson(method, batch, answers).gold
    own = method.believe(method.alone, d.inputs)
    compared = method.identity.compare(d.mentions, opinions(own))
    found = method.inform(d, own, method.identity.resolve(d.mentions, compared))
    gold = gold._replace(candidate=gold.candidate[found.origin])
    return method, found.inputs, training.outcomes(found.inputs, gold)


def test_the_compiled_network_equals_plain_matrix_products(news):
    method, x, _ = news
    layers, owner = method.together, np.arange(len(x.conditions)).repeat(np.diff(x.link_start))

    def bent(values):
        return (values + np.sqrt(values**2 + network.SOFTNESS)) / 2

    hidden = bent(x.conditions @ layers.hidden[:-1] + layers.hidden[-1])
    weights = hidden @ layers.output[:-1] + layers.output[-1]
    context = hidden @ layers.link_context[:-1] + layers.link_context[-1]
    units = np.maximum(x.link @ layers.link_hidden + context[owner], 0)
    found = method.scorer.activate(layers, x)
    weights = np.where(method.scorer.monotone, bent(weights) + method.scorer.least, weights)
    assert found.weights == pytest.approx(weights)
    assert found.correction == pytest.approx(units @ layers.link_output)


def test_more_of_a_monotone_feature_never_lowers_a_link(news):
    method, x, _ = news
    first = x.link_start[:-1][np.diff(x.link_start) > 0]
    before = method.believe(method.together, x).link[first]
    for column, feature in enumerate(inputs.FEATURES["link"]):
        raised = x.link.copy()
        raised[first, column] += feature.monotone
        after = method.believe(method.together, x._replace(link=raised)).link[first]
        assert (after >= before - 1e-12).all(), feature.name


def assert_is_slope(loss, layers, part, slope):
    norm = np.linalg.norm(slope)
    above, below = (
        loss(layers._replace(**{part: getattr(layers, part) + step * slope / norm}))
        for step in (1e-6, -1e-6)
    )
    assert norm > 0.01
    assert (above - below) / 2e-6 == pytest.approx(norm, rel=1e-3)


@pytest.mark.parametrize("part", network.Layers._fields)
def test_the_gradient_equals_finite_differences(news, part):
    method, x, right = news
    owner = np.arange(len(right.nil)).repeat(np.diff(x.link_start))

    def loss(changed):
        b = method.believe(changed, x)
        agreeing = b.nil * right.nil[:, None] + b.missing * right.missing[:, None]
        np.add.at(agreeing, owner, b.linked * right.link[:, None])
        return -np.log((agreeing * right.type).sum(axis=1)).sum()

    slope = getattr(gradients.of_mentions(method.scorer, method.together, x, right), part)
    assert_is_slope(loss, method.together, part, slope)


@pytest.mark.parametrize("part", resolver.PairLayers._fields)
def test_so_does_that_of_identity(news, part):
    rng, layers = np.random.default_rng(0), news[0].identity.layers
    x, same = rng.random((30, len(pair_inputs.INPUTS))) / 4, rng.random(30)

    def loss(changed):
        p = resolver.probabilities(changed, x)[0]
        return -(same * np.log(p) + (1 - same) * np.log(1 - p)).sum()

    assert_is_slope(loss, layers, part, getattr(gradients.of_pairs(layers, x, same), part))


@pytest.mark.parametrize("vocabulary", PACKAGED)
def test_the_packaged_models_have_todays_inputs_and_their_sources_checksums(vocabulary):
    model = packaged(vocabulary)
    for stored in (model.contextual.alone, model.contextual.together):
        assert list(stored.hidden) == [*inputs.CONDITIONS, "bias"]
        assert list(stored.output) == [each.name for each in inputs.all_features()]
    assert list(model.contextual.identity.hidden) == [*pair_inputs.INPUTS, "bias"]
    assert all(len(source.sha256) == 64 for source in model.fitted_on)


def test_the_checksums_are_those_of_the_data(data):
    for source in packaged("dbpedia").fitted_on:
        (path,) = [*data.glob(f"*/{source.name}"), *data.glob(source.name)]
        assert corpus.checksum(path) == source.sha256
        assert not any(word in source.name for word in ("test", "meantime", "hipe", "newseye"))


@pytest.mark.parametrize("name", scales.rescalings(random.Random(0)))
def test_a_rescaling_keeps_the_best(name):
    rescaled = scales.rescalings(random.Random(1))[name]({"A": 0.5, "B": 0.3, "C": 0.2})
    assert best(rescaled) == "A"


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    (folder / "types.tsv").write_text("".join(f"Vorn_{n}_(poet)\tPerson\n" for n in "ABCDEF"))
    return build_kb(folder / "people.kb", types=folder / "types.tsv")


def quirky(documents):
    """A linker that ranks a page without a bracket first, where the one with a bracket is right."""
    rng, gold, candidates = random.Random(documents), [], []
    for number in range(documents):
        answers, offers = [], []
        for at in range(8):
            name, score = f"Vorn {rng.choice('ABCDEF')}", rng.uniform(0.55, 0.8)
            title, span = name.replace(" ", "_"), {"start": 10 * at, "end": 10 * at + 6}
            answers.append(span | {"type": "PER", "link": f"{title}_(poet)"})
            offers.append(
                span
                | {
                    "text": name,
                    "types": "PER",
                    "links": {title: score, f"{title}_(poet)": 1 - score},
                }
            )
        gold.append({"id": number, "mentions": answers})
        candidates.append({"id": number, "mentions": offers})
    return gold, candidates


def test_training_improves_on_no_training(people):
    (gold, candidates), (test_gold, test) = quirky(300), quirky(20)
    untrained = fit(people, gold=gold)
    examples = corpus.load([gold], [candidates]).examples
    schedule = training.Schedule(epochs=8, rate=0.01, decay=0.01)
    trained = replace(untrained, contextual=parameters.train(untrained, examples, people, schedule))
    before, after, fitted = (
        evaluate(test_gold, revise(test, kb=people, model=model))["link"].f1
        for model in (untrained, trained, fit(people, gold=gold, candidates=candidates))
    )
    assert before < 0.2
    assert min(after, fitted) > 0.9


def test_a_method_that_loses_on_held_out_documents_falls_back(kb, caplog):
    """The gold that is counted says that ORG means a company. The candidates' own says not."""
    right = {"start": 0, "end": 7, "type": "ORG", "link": "Abraham_Lincoln"}
    kinds = {"ORG": "Lincoln_Motor_Company", "PER": "Abraham_Lincoln", "LOC": "Michigan"}
    counted = [
        {"id": f"c{n}", "mentions": [{"start": 0, "end": 1, "type": t, "link": e}]}
        for n, (t, e) in enumerate(list(kinds.items()) * 3000)
    ]
    offer = {
        "types": {"ORG": 0.99, "PER": 0.01},
        "links": {"Abraham_Lincoln": 0.51, "Lincoln_Motor_Company": 0.49},
    }
    gold = [{"id": n, "mentions": [right]} for n in range(10)]
    candidates = [{"id": n, "mentions": [{"start": 0, "end": 7} | offer]} for n in range(10)]
    model = fit(kb, gold=[gold + counted], candidates=[candidates])
    assert model.held_out == dict.fromkeys(METHODS, 0)
    assert "contextual lost 1.000 on the held-out documents" in caplog.text
    assert model.contextual.rule is None
    for method in METHODS:
        assert (
            revise(candidates[0], kb=kb, model=model, method=method)["mentions"][0]["changed"] == []
        )
