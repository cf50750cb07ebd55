import json
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.evaluation.corpora import UNANNOTATED, document
from typelink import InputError
from typelink.evaluation import Corpus, compare, evaluate

AVERAGES = {
    "micro": lambda result: result,
    "document": lambda result: result.macro_document,
    "type": lambda result: result.macro_type,
}


def noisy(seed, error, documents, prefix="d"):
    chance = random.Random(seed)

    def row(kind):
        return kind, chance.choice([None, "Bb"]) if chance.random() < error else "Aa"

    return [
        document(f"{prefix}{number}", *map(row, ["PER", "ORG", "PER", "LOC"][: 1 + number % 4]))
        for number in range(documents)
    ]


def corpus(documents, name="corpus"):
    gold, old, new = (noisy(n, error, documents, name) for n, error in enumerate((0, 0.5, 0.3)))
    return Corpus(gold, old, {"new": new}, name)


def gain_of(one, **settings):
    return compare(one, **settings).corpora[one.name].measures["link"].systems["new"]


@pytest.mark.parametrize("average", AVERAGES)
def test_p_is_the_share_of_all_swaps_that_do_as_well(average):
    gold, old, systems, _ = one = corpus(5)

    def difference(swaps):
        sides = zip(
            *(p[::-1] if s else p for s, *p in zip(swaps, old, systems["new"], strict=True)),
            strict=True,
        )
        before, after = (AVERAGES[average](evaluate(gold, side)["link"]).f1 for side in sides)
        return after - before

    gains = np.array([difference(swaps) for swaps in product([False, True], repeat=5)])
    found = gain_of(one, average=average, trials=20_000)
    assert found.gain.f1 == pytest.approx(gains[0])
    exact = np.mean(gains * np.sign(gains[0]) >= abs(gains[0]) - 1e-12)
    assert found.p.f1 == pytest.approx(exact, abs=0.012)


def test_the_interval_is_scipys_percentile_bootstrap():
    gold, old, systems, _ = one = corpus(60)
    links = [
        [[m["link"] for m in each["mentions"]] for each in side] for side in (old, systems["new"])
    ]
    right = np.array([[each.count("Aa") for each in side] for side in links])
    total = np.array([[2 * len(each) - each.count(None) for each in side] for side in links])

    def gain(drawn, axis):
        before, after = 2 * right[:, drawn].sum(axis) / total[:, drawn].sum(axis)
        return after - before

    expected = stats.bootstrap([np.arange(len(gold))], gain, method="percentile", random_state=1)
    found = gain_of(one, trials=10_000)
    assert (found.low.f1, found.high.f1) == pytest.approx(
        tuple(expected.confidence_interval), abs=0.008
    )


def test_results_depend_on_the_seed_and_not_on_the_other_systems():
    one = corpus(30)
    crowd = one._replace(systems={"other": noisy(9, 0.1, 30, "corpus"), **one.systems})
    assert gain_of(one) == gain_of(crowd) != gain_of(one, seed=1)


def test_a_system_equal_to_the_baseline_has_no_gain():
    one = corpus(8)
    found = gain_of(one._replace(systems={"new": one.baseline}))
    assert (found.gain.f1, found.p.f1, found.low.f1, found.high.f1, found.share) == (
        0,
        1,
        0,
        0,
        None,
    )


def test_achievable_share_fixed_and_broken():
    offer = {"types": "PER", "links": {"Aa": 0.6, "Bb": 0.4}}
    gold = [document("d", *(("PER", link) for link in ("Bb", "Bb", "Aa", "Zz", None)))]
    new = [document("d", *(("PER", link) for link in ("Bb", "Bb", "Bb", "Aa", None)))]
    standing = compare(Corpus(gold, [document("d", *[offer] * 5)], {"new": new})).corpora["corpus"]
    link, with_nil = standing.measures["link"], standing.measures["link+nil"]
    assert (link.baseline.f1, link.achievable) == pytest.approx((2 / 9, 6 / 7 - 2 / 9))
    assert link.systems["new"].share == pytest.approx((1 / 2 - 2 / 9) / (6 / 7 - 2 / 9))
    assert (link.systems["new"].fixed, link.systems["new"].broken) == (2, 1)
    assert (with_nil.systems["new"].fixed, with_nil.systems["new"].broken) == (3, 1)


def test_links_of_other_mentions_and_types_outside_the_list_are_achievable():
    gold = [document("d", ("PER", "Aa"), ("PER", "Aa")), document("e", ("PER", "Aa"))]
    wrong = {"types": "ORG", "links": "Bb"}
    tools = [document("d", {"types": "PER", "links": "Aa"}, wrong), document("e", wrong)]
    measures = compare(Corpus(gold, tools, {})).corpora["corpus"].measures
    assert measures["type"].achievable == pytest.approx(1 - 1 / 3)
    assert measures["link"].achievable == pytest.approx(4 / 5 - 1 / 3)


def corpora_of(rows):
    def documents(found):
        return [document(str(number), *each) for number, each in enumerate(found)]

    return st.lists(st.lists(st.none() | rows, max_size=4), min_size=2, max_size=2).map(documents)


TYPES, LINKS = st.sampled_from(["PER", "ORG", "LOC"]), st.sampled_from(["Aa", "Bb", "Cc", None])
ANSWERS = corpora_of(st.tuples(TYPES | st.none(), LINKS))
OFFERS = corpora_of(st.fixed_dictionaries({"types": TYPES, "links": LINKS}))


@pytest.mark.parametrize("average", AVERAGES)
@given(gold=ANSWERS, tools=OFFERS, new=ANSWERS)
def test_no_gain_is_above_the_achievable_one(average, gold, tools, new):
    same = document("same", *[{"types": "PER", "type": "PER", "link": "Aa"}] * 9)
    one = Corpus([same, *gold], [same, *tools], {"new": [same, *new], "gold": [same, *gold]})
    for systems in (one.systems, {"new": one.systems["new"]}):
        found = compare(one._replace(systems=systems), average=average, trials=1)
        for result in found.corpora["corpus"].measures.values():
            for system in result.systems.values():
                assert system.gain.f1 <= result.achievable
                assert (system.share or 0) <= 1


@pytest.mark.parametrize("explained", [False, True])
def test_the_baseline_of_revised_distances_is_the_nearest(explained):
    links = {"Aa": 0.1, "Bb": 0.5, "Cc": 0.9}
    kept = {"types": "PER", "links": links, "type": "PER", "link": "Aa", "changed": []}
    moved = kept | {"link": "Bb", "changed": ["link"]}
    if explained:
        moved["explanation"] = {"tools": {"type": "PER", "link": "Aa"}}
    revised = [document("d", kept | {"links": "Aa"} if explained else kept), document("e", moved)]
    gold = [document(name, ("PER", "Aa")) for name in "de"]
    link = compare(Corpus(gold, revised, {"new": revised})).corpora["corpus"].measures["link"]
    assert (link.baseline.f1, link.systems["new"].broken) == (1, 1)


@pytest.mark.parametrize("average", AVERAGES)
def test_pooling_equals_one_joined_corpus(average):
    first, second = corpus(7, "a"), corpus(11, "b")
    for side in (second.gold, second.baseline, second.systems["new"]):
        side[0]["mentions"][0]["type"] = "MISC"
    for record in first.systems["new"] + second.systems["new"]:
        record["mentions"][0]["confidence"] = 0.75
    systems = {"new": first.systems["new"] + second.systems["new"]}
    joined = Corpus(first.gold + second.gold, first.baseline + second.baseline, systems)
    pooled = compare(first, second, average=average).corpora["pooled"]
    expected = compare(joined, average=average).corpora["corpus"]
    assert pooled.measures == expected.measures
    assert pooled.calibration["new"].error == pytest.approx(expected.calibration["new"].error)


def test_a_corpus_with_no_gold_types_is_pooled_only_for_links():
    typed, links = corpus(6, "a"), [document("d", (UNANNOTATED, "Aa"))]
    found = compare(typed, Corpus(links, links, {"new": links}, "b")).corpora
    assert found["pooled"].measures["type+link"] == found["a"].measures["type+link"]
    assert found["pooled"].measures["link"].baseline.f1 > found["a"].measures["link"].baseline.f1


@pytest.mark.parametrize(
    "settings", [{"trials": 0}, {"seed": -1}, {"average": "x"}, {"scope": "x"}]
)
def test_bad_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        compare(corpus(2), **settings)


def test_a_method_and_its_saved_output_compare_alike(cli, examples, tmp_path):
    gold, candidates = examples / "news.gold.jsonl", examples / "news.jsonl"
    saved = tmp_path / "saved.jsonl"
    cli("revise", candidates, "--method", "jpark", "--alpha", "0.5", "-o", saved)

    def systems(*arguments):
        [standing] = json.loads(cli("compare", gold, *arguments, "--json").out)["corpora"].values()
        return standing["measures"]["type+link"]["systems"]

    both = systems(candidates, saved, "--method", "tools,jpark", "--alpha", "0.5")
    assert both["saved"] == both["jpark"] == systems(saved)["revised"]
    assert both["jpark"]["gain"]["f1"] > both["tools"]["gain"]["f1"] == 0


def test_markdown_with_a_pooled_table_keeps_names_as_text(cli, save):
    arguments = []
    for one in corpus(4, "a"), corpus(5, "b"):
        files = {"gold": one.gold, "old": one.baseline, "x|<b>": one.systems["new"]}
        arguments += ["--corpus", *(save(f"{one.name}/{k}.jsonl", v) for k, v in files.items())]
    out = cli("compare", *arguments, "--markdown").out
    assert [line for line in out.splitlines() if line[:2] == "**"] == [
        "**a/old**",
        "**b/old**",
        "**pooled**",
    ]
    assert out.count(r"| x\|\<b> ") == 15


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["g"], "two files or more"),
        (["g", "c", "--corpus", "g", "c", "c"], "as many revised files"),
        (["g", "c", "--method", "best"], "no method 'best'"),
        (["g", "c", "g", "--alpha", "0.1"], "add --method"),
        (["g", "c", "--method", "tools", "--alpha", "0.1"], "belongs to jpark"),
    ],
)
def test_bad_calls(cli, examples, arguments, cause):
    files = {"g": examples / "papers.gold.jsonl", "c": examples / "papers.jsonl"}
    assert cause in cli("compare", *(files.get(each, each) for each in arguments), status=1).err
