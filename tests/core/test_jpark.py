"""JPARK against the equations, worked out afresh from the gold mentions."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.conftest import mention
from typelink import Reviser, build_kb, fit
from typelink.methods.base import DIGITS

PARENTS = {"Poet": "Person", "Club": "Organisation", "City": "Place"}
DIRECT = {"Ann": "Poet", "Bo": "Person", "Cy": "Club", "Di": "City", "Ed": "Place", "Fa": "Rare"}
GOLD = (
    [("PER", "Ann")] * 4 + [("PER", "Bo")] * 2 + [("ORG", "Cy")] * 3 + [("LOC", "Cy")]
    + [("LOC", "Di")] * 5 + [("ORG", "Fa"), ("PER", "Unknown"), ("PER", None), ("PER", None)]
    + [("ORG", None)]
)  # fmt: skip
TYPES = ["PER", "ORG", "LOC"]


def class_set(link):
    direct = DIRECT.get(link)
    return frozenset({direct, PARENTS.get(direct)} - {None, "Rare"})


def expected(types, links, alpha, nil):
    linked = [(t, class_set(e)) for t, e in GOLD if e]
    in_kb = Counter(map(class_set, DIRECT))
    per_type, nils = Counter(t for t, _ in linked), Counter(t for t, e in GOLD if not e)

    def given_type(c, t):
        return (1 - alpha) * linked.count((t, c)) / per_type[t] + alpha * in_kb[c] / len(DIRECT)

    def given_link(c, e):
        if e != "NIL":
            return c == class_set(e)
        return sum(given_type(c, t) * count / nils.total() for t, count in nils.items())

    def marginal(c):
        return sum(given_type(c, t) * per_type[t] / len(linked) for t in TYPES)

    links = {e: p / max(sum(links.values()), 1) for e, p in links.items()}
    links = links if nil is None else {"NIL": nil} | links
    scores = {
        (t, None if e == "NIL" else e): p * q
        * sum(given_type(c, t) * given_link(c, e) / marginal(c) for c in in_kb)
        for t, p in types.items()
        for e, q in links.items()
    }  # fmt: skip
    return {pair: score / sum(scores.values()) for pair, score in scores.items()}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jpark")
    for name, rows in (("types", DIRECT), ("taxonomy", PARENTS)):
        (folder / f"{name}.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in rows.items()))
    kb = build_kb(folder / "kb", types=folder / "types.tsv", taxonomy=folder / "taxonomy.tsv")
    gold = [{"start": n, "end": n + 1, "type": t, "link": e} for n, (t, e) in enumerate(GOLD)]
    return kb, fit(kb, gold=[{"id": 1, "mentions": gold}], min_class_count=2)


scores = st.floats(0.01, 1)


@given(
    types=st.dictionaries(st.sampled_from(TYPES), scores, min_size=1),
    links=st.dictionaries(st.sampled_from([*DIRECT, "Unknown", "NIL"]), scores, min_size=2),
    alpha=st.floats(0.001, 1),
    nil=st.none() | scores,
)
def test_posterior(fitted, types, links, alpha, nil):
    settings = {"alpha": alpha} | ({} if nil is None else {"nil": True, "nil_score": nil})
    reviser = Reviser(*fitted, "jpark", explain=True, link_scores="probability", **settings)
    (revised,) = reviser.revise({"mentions": [mention("x", types, links)]})["mentions"]
    posterior = expected(types, links, alpha, nil)
    found = {(p["type"], p["link"]): p["score"] for p in revised["pairs"]}
    assert found == pytest.approx(posterior, rel=1e-6, abs=10.0**-DIGITS)  # scores are rounded
    assert posterior[revised["type"], revised["link"]] == pytest.approx(max(posterior.values()))


def test_classes_are_kept_by_count_and_imply_by_share(cli, fitted, tmp_path):
    model = fitted[1]
    assert set(model.counts.taxonomy) == {*PARENTS, *PARENTS.values()}
    model.save(tmp_path / "model.json")
    shown = cli("model", "show", tmp_path / "model.json").out
    assert "PER: 6 mentions of known entities\n  1.000  Person\n  0.667  Poet\n" in shown


def test_an_unseen_class_set_counts_as_its_nearest_seen_subset(fitted):
    def scores(classes):
        record = {
            "mentions": [mention("x", dict.fromkeys(TYPES, 0.3), "Zed", classes={"Zed": classes})]
        }
        pairs = Reviser(None, fitted[1], "jpark", explain=True).revise(record)["mentions"][0][
            "pairs"
        ]
        return {pair["type"]: pair["score"] for pair in pairs}

    assert scores(["Poet", "Organisation"]) == scores(["Poet"]) == scores(["Poet", "Person"])
    assert scores(["Poet"]) != scores(["Person"])
