import copy
import json

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from tests.core.conftest import EXAMPLES, METHODS, choice, mention, read
from typelink import InputError, Reviser, build_kb, revise
from typelink.batch import entities

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_the_papers_examples(method):
    lincoln, san_jose = revise(read(EXAMPLES / "papers.jsonl"), method=method)
    assert choice(lincoln) == ("ORG", "Lincoln_Motor_Company")
    assert choice(lincoln, 1) == ("LOC", "Michigan")
    assert choice(san_jose) == ("ORG", "San_Jose_Sharks")
    changed = [m["changed"] for m in lincoln["mentions"] + san_jose["mentions"]]
    assert changed == [["link"], [], ["type"]]


def test_the_baseline_takes_the_first_of_tied_candidates():
    tied = mention("a", {"PER": 0.5, "LOC": 0.5}, {"B": 2, "A": 2, "NIL": 1})
    (revised,) = revise({"mentions": [tied]}, method="tools")["mentions"]
    assert (revised["type"], revised["link"], revised["confidence"]) == ("PER", "B", 0.2)


@every_method
def test_every_input_field_is_kept_and_the_input_is_untouched(method, lincoln):
    lincoln["source"] = {"year": 10**30}
    lincoln["mentions"][0]["note"] = ["mine"]
    before = copy.deepcopy(lincoln)
    revised = revise(lincoln, method=method, explain=True)
    assert lincoln == before
    assert revised | {"mentions": before["mentions"]} == before
    assert before["mentions"][0].items() <= revised["mentions"][0].items()


@every_method
def test_mentions_with_little_to_go_on(method):
    mentions = [
        mention("Zorg", {"ORG": 0.99, "PER": 0.01}),
        mention("Yim", None, {"Yim": 0.9}, 10),
        mention("Xo", None, None, 20),
        mention("Wu", {"PER": 0.99}, {"NIL": 0.95, "Wu_(river)": 0.05}, 30),
        mention("Vale", {"LOC": 0.99}, {"Vale": 0.99}, 40),
        mention("1999", {"DATE": 0.8, "ORG": 0.2}, {"1999_(song)": 0.4}, 50),
    ]
    revised = revise({"mentions": mentions}, method=method)["mentions"]
    assert [(m["type"], m["link"], m["link_status"], m["changed"]) for m in revised] == [
        ("ORG", None, "no-candidates", []),
        (None, "Yim", "linked", []),
        (None, None, "no-candidates", []),
        ("PER", None, "nil", []),
        ("LOC", "Vale", "linked", []),
        ("DATE", "1999_(song)", "linked", []),
    ]


@every_method
def test_locks(method, lincoln):
    lincoln["mentions"][0]["locked"] = ["link"]
    assert choice(revise(lincoln, method=method))[1] == "Abraham_Lincoln"
    san_jose = read(EXAMPLES / "papers.jsonl")[1]
    san_jose["mentions"][0]["locked"] = ["type"]
    assert choice(revise(san_jose, method=method))[0] == "LOC"


@every_method
def test_an_explanation_names_the_classes(method, lincoln):
    first = revise(lincoln, method=method, explain=True)["mentions"][0]
    scores = [pair["score"] for pair in first["pairs"]]
    assert scores == sorted(scores, reverse=True)
    assert {"type": "ORG", "link": first["link"], "score": first["confidence"]} in first["pairs"]
    assert "Organisation" in first["explanation"]["chosen"]["agreed"]
    assert "Person" in first["explanation"]["tools"]["clashed"]
    assert "clashes with ORG" in first["explanation"]["reason"]


def test_flags_without_changes(lincoln):
    reviser = Reviser(flag_only=True)
    doubtful, sure = reviser.revise(lincoln)["mentions"]
    assert (doubtful["link"], doubtful["changed"]) == ("Abraham_Lincoln", [])
    assert (doubtful["flags"], sure["flags"]) == (["doubtful", "incoherent"], [])
    assert reviser.summary.flagged == 1


def test_overwriting_gives_what_a_fresh_run_gives(lincoln):
    explained = revise(lincoln, method="jpark", explain=True)
    with pytest.raises(InputError, match="already has a 'type'"):
        revise(explained)
    assert revise(explained, overwrite=True) == revise(lincoln)


def test_the_knowledge_base_comes_before_inline_classes(kb, lincoln):
    first = lincoln["mentions"][0]
    first["classes"] = {"Abraham_Lincoln": ["Company"], "Lincoln_Motor_Company": ["Person"]}
    assert choice(revise(lincoln, kb=kb, method="jpark"))[1] == "Lincoln_Motor_Company"
    assert choice(revise(lincoln, method="jpark"))[1] == "Abraham_Lincoln"


def test_the_summary(kb):
    reviser = Reviser(kb)
    unknown = {"mentions": [mention("Zorg", "ORG", "Zorg", roles={"hire:Arg0": 1})]}
    list(reviser.stream([*read(EXAMPLES / "papers.jsonl"), unknown]))
    assert str(reviser.summary).splitlines() == [
        "4 mentions in 3 documents: 1 type and 1 link changed.",
        "Classes are known for 88% of 8 link candidates.",
        "Roles and relations that the model does not know: 1; they changed nothing.",
    ]


def test_foreign_classes_are_an_error(tmp_path):
    (table := tmp_path / "genes.tsv").write_text("BRCA1\tTumourSuppressor\n")
    genes = build_kb(tmp_path / "genes.kb", types=table)
    with pytest.raises(InputError, match="typelink fit"):
        Reviser(genes, method="psl4ea")
    with pytest.raises(InputError, match="none of the model's classes"):
        Reviser(genes, Reviser().model)
    baseline = Reviser(genes, method="tools").revise({"mentions": [mention("a", "GENE", "BRCA1")]})
    assert choice(baseline) == ("GENE", "BRCA1")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "best"}, "use one of"),
        ({"labels": "spacy"}, "give a file, or conll, ontonotes"),
        ({"model": EXAMPLES.parent / "docs/report.png"}, "not a typelink model"),
        ({"alpha": 0.1}, "belongs to jpark"),
        ({"method": "jpark", "alpha": 2}, "cannot be 2"),
        ({"method": "psl4ea", "prior": 0}, "cannot be 0"),
    ],
)
def test_bad_settings(options, cause):
    with pytest.raises(InputError, match=cause):
        Reviser(**options)


def test_a_changed_file_is_read_again_by_the_one_call_api(tmp_path):
    document, labels = {"mentions": [mention("a", "FIRM")]}, tmp_path / "labels.json"
    labels.write_text(json.dumps({"passed": ["FIRM"]}))
    assert revise(document, labels=labels)["mentions"][0]["confidence"] == 1
    labels.write_text("{}")
    assert revise(document, labels=labels)["mentions"][0]["confidence"] < 1


@every_method
def test_results_do_not_depend_on_batches_order_or_the_cache(method, monkeypatch):
    documents = read(EXAMPLES / "news.jsonl") * 12
    together = list(Reviser(method=method).stream(documents))
    monkeypatch.setattr(entities, "MAX_LINKS", 5)
    reviser = Reviser(method=method)
    assert [reviser.revise(each) for each in documents] == together
    backwards = reviser.revise(documents[0] | {"mentions": documents[0]["mentions"][::-1]})
    for one, other in zip(backwards["mentions"][::-1], together[0]["mentions"], strict=True):
        assert one == other | {"confidence": pytest.approx(other["confidence"], abs=1e-4)}


scores = st.sampled_from([0, 0, 1e-300, 0.001, 0.3, 0.5, 1, 7, 1e308])
names = ["Abraham_Lincoln", "Netflix", "Michigan", "NIL", "", "Q1", "A_(b)", "é,\0 😀" * 20]


def candidates(labels):
    return st.none() | st.sampled_from(labels) | st.dictionaries(st.sampled_from(labels), scores)


def offered(m):
    return [m["links"]] if isinstance(m["links"], str) else m["links"] or ()


mentions = st.builds(
    mention,
    st.sampled_from(["Lincoln", "Abraham Lincoln", "", "AL", "("]),
    candidates(["PER", "ORG", "GPE", "LOC", "DATE"]),
    candidates(names),
    locked=st.sampled_from([None, None, ["type"], ["link"]]),
)


@every_method
@given(mentions=st.lists(mentions, min_size=1, max_size=4), chained=st.booleans())
def test_invariants(kb, method, mentions, chained):
    chains = [{"mentions": list(range(len(mentions)))}] * chained
    document = {"mentions": mentions, "coreference": chains}
    try:
        own = revise(document, kb=kb, method="tools")["mentions"]
    except InputError as error:
        assert "All the lists ascend" in str(error)
        reject()
    revised = revise(document, kb=kb, method=method, explain=True)["mentions"]
    for tools, m in zip(own, revised, strict=True):
        assert 0 <= m["confidence"] <= 1
        assert all(0 <= pair["score"] <= 1 + 1e-9 for pair in m["pairs"])
        assert m["changed"] == [side for side in ("type", "link") if m[side] != tools[side]]
        assert not set(m["changed"]) & set(m["locked"] or ())
        assert bool(m["explanation"]["factors"]) == bool(m["changed"])
        assert "None" not in m["explanation"]["reason"]
        if m["link"] is None or m["link"] in offered(m):
            assert "link_source" not in m
        else:
            assert any(m["link"] in offered(other) for other in mentions)
            assert m["link_source"] in {
                "document" * (method == "contextual"),
                "coreference" * chained,
            }
