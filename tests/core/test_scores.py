import json
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from tests.core.conftest import METHODS, choice, mention
from typelink import InputError, Model, Reviser, evaluate, fit, revise

TITLES = ["Abraham_Lincoln", "Lincoln_Steffens", "Andrew_Lincoln"]
DISTANCES = dict(zip(TITLES, [0.2, 7.5, 9.1], strict=True))


def document(links, types="PER"):
    return {"mentions": [mention("Lincoln", types, links)]}


def probability(links, **options):
    """That of the tools' own link: with no tagger, it is the baseline's confidence."""
    return revise(document(links, None), method="tools", **options)["mentions"][0]["confidence"]


@pytest.mark.parametrize("method", ["tools", *METHODS])
def test_distances_are_refused_until_they_are_declared(method):
    with pytest.raises(InputError, match=r"mentions\[0\].*--link-scores distance"):
        revise(document(DISTANCES), method=method)
    assert (
        choice(revise(document(DISTANCES), method=method, link_scores="distance"))[1] == TITLES[0]
    )


def test_the_command_names_the_flag(cli, tmp_path):
    (path := tmp_path / "in.jsonl").write_text(json.dumps(document(DISTANCES)))
    assert "--link-scores distance" in cli("revise", path, status=1).err
    assert (
        json.loads(cli("revise", path, "--link-scores=distance").out)["mentions"][0]["link"]
        == TITLES[0]
    )


def test_each_call_is_judged_by_itself_but_a_stream_as_a_whole():
    reviser, counts = Reviser(method="tools"), document({"A": 9, "B": 3})
    reviser.revise(counts)
    with pytest.raises(InputError, match="distance"):
        reviser.revise(document(DISTANCES))
    assert choice(list(reviser.stream([counts] * 500 + [document(DISTANCES)]))[-1])[1] == TITLES[2]


@pytest.mark.parametrize("scores", [(0.1, 0.2, 0.6), (-9, -3, -0.1), (2, 5)])
def test_other_ascending_lists_are_no_distances(scores):
    links = dict(zip(TITLES, scores, strict=False))
    assert choice(revise(document(links), method="tools"))[1] == TITLES[len(scores) - 1]


@pytest.mark.parametrize(
    ("scores", "kind", "expected"),
    [
        ((0.5, 0.2, 0.1), None, 0.5),
        ((0.5, 0.2, 0.1), "probability", 0.5),
        ((6, 3, 1), None, 0.6),
        ((6, 3, 1), "count", 0.6),
        ((2.0, 1.0, -1.5), None, softmax([2.0, 1.0, -1.5])[0]),
        ((8.0, 7.0, 4.5), "logit", softmax([8.0, 7.0, 4.5])[0]),
        (tuple(map(math.log, (0.5, 0.2, 0.1))), None, 0.5),
        ((30, 20, 10), "rank", 1 / (1 + 1 / 4 + 1 / 9)),
        ((1, 2, 3), "rank", 1 / (1 + 1 / 4 + 1 / 9)),
    ],
)
def test_scores_become_probabilities(scores, kind, expected):
    assert probability(dict(zip(TITLES, scores, strict=True)), link_scores=kind) == pytest.approx(
        expected
    )


def test_a_ranking_is_a_ranking_whatever_is_declared():
    assert probability(TITLES) == probability(TITLES, link_scores="distance") > 0.7


@given(
    st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=6, unique=True),
    st.sampled_from(["logit", "similarity", "distance"]),
)
def test_any_finite_scores_keep_their_best(scores, kind):
    links = {f"E{at}": score for at, score in enumerate(scores)}
    (revised,) = revise(document(links, None), method="tools", link_scores=kind)["mentions"]
    assert revised["link"] == (min if kind == "distance" else max)(links, key=links.get)
    assert 0 < revised["confidence"] <= 1
    assert 0 <= revise(document(links), link_scores=kind)["mentions"][0]["confidence"] <= 1


@pytest.mark.parametrize("method", ["jpark", "psl4ea"])
def test_the_papers_methods_get_the_same_probabilities_from_logits(kb, method, lincoln):
    expected = revise(lincoln, kb=kb, method=method)["mentions"][0]
    first = lincoln["mentions"][0]
    for side in ("types", "links"):
        first[side] = {name: math.log(p) for name, p in first[side].items()}
    revised = revise(lincoln, kb=kb, method=method)["mentions"][0]
    assert revised["link"] == expected["link"]
    assert revised["confidence"] == pytest.approx(expected["confidence"])


@pytest.mark.parametrize(
    ("kind", "score"), [("probability", 3), ("probability", -1), ("count", -1)]
)
def test_a_score_that_cannot_be_of_its_kind(kind, score):
    with pytest.raises(InputError, match=rf"mentions.0. has the score {score}.*--link-scores"):
        revise(document({"A": score}), link_scores=kind)


def test_an_unknown_kind():
    with pytest.raises(InputError, match=r"link_scores cannot be 'cosine'.*similarity"):
        Reviser(link_scores="cosine")


@pytest.mark.parametrize("marker", ["--NME--", "AIDA:--OOKBE--", "NIL0001", "<NIL>"])
@pytest.mark.parametrize("types", ["PER", "DATE"])
def test_no_entity_is_nil(marker, types):
    (revised,) = revise(document(marker, types))["mentions"]
    assert (revised["link"], revised["link_status"]) == (None, "nil")


@pytest.mark.parametrize("kind", ["distance", "logit"])
def test_fit_learns_the_kind_and_the_scale(kb, kind, tmp_path):
    rng, gold, candidates = random.Random(0), [], []
    people = ["Abraham_Lincoln", "J._R._R._Tolkien", "Netflix"]
    for number in range(400):
        gaps = [rng.uniform(0, 8) for _ in people]
        right = rng.choices(people, softmax([-gap / 2 for gap in gaps]))[0]
        scores = [1 + gap if kind == "distance" else 5 - gap for gap in gaps]
        span = {"start": 0, "end": 1}
        gold.append({"id": number, "mentions": [span | {"type": "PER", "link": right}]})
        candidates.append(
            {"id": number, "mentions": [span | {"links": dict(zip(people, scores, strict=True))}]}
        )
    fit(kb, gold=gold, candidates=candidates).save(tmp_path / "model.json")
    model = Model.load(tmp_path / "model.json")
    assert model.link_scale.kind == kind
    revised = revise(candidates, model=model, method="tools")
    assert evaluate(gold, revised)["link"].f1 > 0.55
    mean = sum(each["mentions"][0]["confidence"] for each in revised) / len(revised)
    assert mean == pytest.approx(evaluate(gold, revised)["link"].f1, abs=0.05)
