import json
import math
import os
import subprocess
import sys

import pytest

from benchmarks.reasons import faithfulness
from tests.core.conftest import EXAMPLES, METHODS, mention, read
from typelink import InputError, Reviser, build_kb, revise

every_method = pytest.mark.parametrize("method", METHODS)


def explained(*mentions, **options):
    layers = {key: options.pop(key) for key in ("coreference",) if key in options}
    return revise({"mentions": list(mentions)} | layers, explain=True, **options)["mentions"]


def effects(m):
    return {factor["source"]: factor["effect"] for factor in m["explanation"]["factors"]}


def score(m, side):
    wanted = m["explanation"][side]["type"], m["explanation"][side]["link"]
    return sum(pair["score"] for pair in m["pairs"] if (pair["type"], pair["link"]) == wanted)


def kb_of(folder, rows, **files):
    (table := folder / "types.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    return build_kb(folder / "test.kb", types=table, **files)


@every_method
def test_effects_add_up_to_the_log_odds_of_the_two_pairs(method):
    documents = read(EXAMPLES / "papers.jsonl") + read(EXAMPLES / "news.jsonl")
    mentions = [m for d in revise(documents, method=method, explain=True) for m in d["mentions"]]
    compared = 0
    for m in mentions:
        listed = list(effects(m).values())
        assert bool(listed) == bool(m["changed"])
        assert listed == sorted(listed, reverse=True)
        if listed and min(chosen := score(m, "chosen"), tools := score(m, "tools")) > 1e-3:
            assert sum(listed) == pytest.approx(math.log(chosen / tools), abs=0.01)
            compared += 1
    assert compared


@every_method
def test_classes_decide_the_papers_example(method, lincoln):
    explanation = revise(lincoln, method=method, explain=True)["mentions"][0]["explanation"]
    assert explanation["factors"][0]["source"] == "classes"
    assert explanation["reason"].startswith("Abraham Lincoln is a Person, which clashes with ORG")
    against = explanation["factors"][-1]
    assert (against["source"], against["effect"] < 0) == ("linker", True)
    assert against["text"] == (
        "The linker gave 0.5 to Abraham Lincoln and 0.3 to Lincoln Motor Company."
    )


def test_jparks_effects_are_the_ratios_of_its_terms(lincoln):
    first = lincoln["mentions"][0]
    assert effects(*explained(first, method="jpark"))["linker"] == round(math.log(0.3 / 0.5), 3)
    san_jose = read(EXAMPLES / "papers.jsonl")[1]["mentions"][0]
    ratio = san_jose["types"]["ORG"] / san_jose["types"]["LOC"]
    found = effects(*explained(san_jose, method="jpark"))
    assert (found.keys(), found["tagger"]) == ({"tagger", "classes"}, round(math.log(ratio), 3))


@pytest.mark.parametrize("links", [None, {"Ibrahim_Salah": 0.5, "Q1354960": 0.4}])
def test_a_reason_cites_the_mention_that_gave_the_evidence(links):
    names = {"link_names": {"Q1354960": "Mohamed Salah"}}
    mentions = [
        mention("Salah", {"PER": 0.99}, links, 50, **(names if links else {})),
        mention("Egypt", {"LOC": 0.99}, {"Egypt": 0.99}, 30),
        mention("Mohamed Salah", {"PER": 0.99}, {"Q1354960": 0.99}, **names),
    ]
    _, second = Reviser(explain=True).stream([{"mentions": mentions[1:]}, {"mentions": mentions}])
    explanation = second["mentions"][0]["explanation"]
    text = "“Mohamed Salah”, earlier, links to Mohamed Salah."
    expected = {"source": "document", "text": text, "mention": 2}
    assert expected.items() <= explanation["factors"][0].items()
    assert explanation["reason"].startswith(text)


@every_method
def test_coreference_is_credited_to_layers(method, lincoln):
    michigan = lincoln["mentions"][1]
    pronoun = mention("it", "LOC", None, 40)
    revised = explained(michigan, pronoun, method=method, coreference=[{"mentions": [0, 1]}])[1]
    first = revised["explanation"]["factors"][0]
    assert (revised["link"], first["source"], first["mention"]) == ("Michigan", "layers", 0)
    assert first["text"] == "“Michigan”, earlier, corefers with it and links to Michigan."


@every_method
def test_mentions_that_could_not_change_say_why(method, lincoln):
    def reason(m, **options):
        (revised,) = explained(m, method=method, **options)
        assert revised["explanation"]["factors"] == []
        return revised["explanation"]["reason"]

    clash, first = "Abraham Lincoln is a Person, which clashes with ORG.", lincoln["mentions"][0]
    locked = first | {"locked": ["type", "link"]}
    assert reason(locked) == f"The type and the link are locked. {clash}"
    assert reason(first, flag_only=True) == (
        f"Only flagging was asked for; revising would choose Lincoln Motor Company as ORG. {clash}"
    )
    assert reason(mention("1999", "DATE", "1999_(song)")).startswith("DATE passes through")
    assert reason(mention("Zorg", "ORG")) == "The linker gave no candidates."
    assert reason(mention("Zorg", "ORG", "NIL")) == "The linker said NIL."


@every_method
def test_flagging_gives_the_tools_pair_its_score_under_the_method(method, lincoln):
    (revised,) = explained(lincoln["mentions"][0], method=method)
    (flagged,) = explained(lincoln["mentions"][0], method=method, flag_only=True)
    assert (flagged["link"], flagged["confidence"]) == ("Abraham_Lincoln", score(revised, "tools"))


def test_flagging_a_mention_with_no_type_adds_up_its_links_pairs():
    (flagged,) = explained(mention("Yim", None, {"Yim": 0.6, "Yam": 0.3}), flag_only=True)
    total = sum(pair["score"] for pair in flagged["pairs"] if pair["link"] == "Yim")
    assert flagged["confidence"] == pytest.approx(total)


@every_method
def test_low_pairs_can_be_left_out_but_never_the_chosen_one(method, lincoln):
    first = lincoln["mentions"][0]
    (whole,) = explained(first, method=method)
    (some,) = explained(first, method=method, min_pair_score=0.1)
    assert some["pairs"] == [pair for pair in whole["pairs"] if pair["score"] >= 0.1]
    assert len(some["pairs"]) < len(whole["pairs"])
    (alone,) = explained(first, method=method, min_pair_score=1)
    assert alone["pairs"] == [{"type": "ORG", "link": whole["link"], "score": whole["confidence"]}]
    with pytest.raises(InputError, match="min_pair_score is 2"):
        Reviser(min_pair_score=2)


@pytest.mark.parametrize("method", ["contextual", "jpark"])
def test_labels_without_a_type_never_show_the_models_types(method, tmp_path):
    kb = kb_of(tmp_path, [("Cold_(drug)", "Chemical"), ("Common_cold", "Disease")])
    links = {"Cold_(drug)": 0.5, "Common_cold": 0.45}
    (revised,) = explained(mention("cold", "disease", links), kb=kb, method=method)
    assert revised["link"] == "Common_cold"
    assert not any(name in json.dumps(revised) for name in ("PER", "ORG", "LOC", "MISC"))
    assert {pair["type"] for pair in revised["pairs"]} == {"disease"}
    assert len({pair["link"] for pair in revised["pairs"]}) == len(revised["pairs"])
    assert score(revised, "chosen") == pytest.approx(revised["confidence"], abs=1e-5)
    assert (
        "Cold (drug) is a Chemical, which clashes with disease"
        in (revised["explanation"]["reason"])
    )
    (flagged,) = explained(mention("cold", "disease", links), kb=kb, method=method, flag_only=True)
    assert "incoherent" in flagged["flags"]


@pytest.mark.parametrize("method", ["contextual", "jpark"])
def test_a_label_that_changes_within_its_type_has_factors(method, tmp_path):
    kb = kb_of(tmp_path, [("Danube", "River", "Place"), ("Vienna", "City", "Place")])
    danube = mention("Danube", {"city": 0.5, "river": 0.4}, {"Danube": 0.99})
    (revised,) = explained(danube, kb=kb, method=method)
    assert (revised["type"], revised["changed"]) == ("river", ["type"])
    assert effects(revised)["tagger"] == round(math.log(0.4 / 0.5), 3)
    assert revised["explanation"]["reason"].startswith("Danube is a River, which ")


def test_two_reasons_about_one_entity_do_not_contradict_each_other(tmp_path):
    kb = kb_of(tmp_path, [("African_Union", "Country", "PopulatedPlace", "Place")])
    for types in ({"ORG": 0.95, "LOC": 0.05}, "ORG"):
        (revised,) = explained(mention("African Union", types, "African_Union"), kb=kb)
        assert revised["type"] == "ORG"
        assert revised["explanation"]["reason"].startswith("African Union is a Country, which ")


@pytest.mark.parametrize("track", ["dwie", "aida-classic"])
def test_a_change_that_needs_a_source_names_it(data, dbpedia, track):
    found = faithfulness(data / f"tracks/{track}/dev.candidates.jsonl.gz", dbpedia)
    assert found.with_factors == found.changes
    # The rest vanish because the document also shows how far to trust the tools, which is no
    # evidence that a reader could look at, and so no factor.
    for share, least in ((found.document, 0.6), (found.classes, 0.7)):
        assert share.vanished > 50
        assert share.named >= least * share.vanished


def test_compiling_does_not_let_distances_through():
    distances = {"mentions": [mention("a", "LOC", {"A": 2.0, "B": 3.0, "C": 7.0})] * 30}
    (reviser := Reviser()).compile()
    with pytest.raises(InputError, match="distance"):
        reviser.revise_entries([reviser.check(distances, "the document")])


def test_comparing_reads_declared_distances(cli, tmp_path):
    given = mention("Vale", "LOC", {"Vale_(film)": 1.4, "Vale": 0.1})
    gold = {"start": 0, "end": 4, "type": "LOC", "link": "Vale"}
    for name, each in (("gold", gold), ("in", given)):
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"id": 1, "mentions": [each]}))
    table = cli("compare", tmp_path / "gold.jsonl", tmp_path / "in.jsonl", "--link-scores=distance")
    baselines = [line.split()[-1] for line in table.out.splitlines() if " baseline " in line]
    assert set(baselines) == {"1.000"}


def test_the_registry_loads_no_method():
    code = "import sys, typelink.methods.registry; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.heavy
def test_compiling_leaves_nothing_for_a_later_run(tmp_path):
    def run(*arguments):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run(
            [sys.executable, "-m", "typelink", *map(str, arguments)], check=True, env=env
        )
        return sorted((tmp_path / "cache").rglob("*.nbc"))

    compiled = run("compile")
    assert compiled
    (path := tmp_path / "in.jsonl").write_text((EXAMPLES / "news.jsonl").read_text() * 100)
    for method in METHODS:
        options = "--method", method, "--explain", "--workers", "1", "-o", tmp_path / "out.jsonl"
        assert run("revise", path, *options) == compiled
    assert run("revise", path, "--link-scores", "distance", *options) == compiled


def test_namesakes_are_told_apart_by_their_links():
    firm = mention("Mercury", "ORG", {"C1": 0.6, "C2": 0.4})
    firm["link_names"] = {"C1": "Mercury", "C2": "Mercury"}
    firm["classes"] = {"C1": ["Person"], "C2": ["Organisation"]}
    (m,) = explained(firm, method="jpark")
    said = {factor["source"]: factor["text"] for factor in m["explanation"]["factors"]}
    assert said["linker"] == "The linker gave 0.6 to Mercury (C1) and 0.4 to Mercury (C2)."


def test_a_program_gets_plain_reasons_that_it_may_edit():
    one = mention("Ada", {"PER": 1.0}, {"Ada": 1.0}) | {"classes": {"Ada": ["Person"]}}
    first, second = explained(one, one)
    before = json.dumps(second)
    first["explanation"]["chosen"]["agreed"].clear()
    assert first["explanation"]["tools"]["agreed"] == ["Person", "Agent"]
    assert json.dumps(second) == before
