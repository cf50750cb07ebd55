import numpy as np
import pytest

from tests.core.conftest import EXAMPLES, choice, mention
from typelink import Reviser, revise
from typelink.batch.entities import Entities
from typelink.fitting import corpus
from typelink.fitting.contextual import training
from typelink.labels import Labels
from typelink.methods.contextual import names, network
from typelink.methods.contextual.method import Contextual
from typelink.model.counts import Tables
from typelink.model.file import packaged

LINCOLNS = {"Abraham_Lincoln": 0.5, "Lincoln_Motor_Company": 0.3, "Lincoln,_England": 0.2}


def alone(*arguments, kb=None, **fields):
    return choice(revise({"mentions": [mention(*arguments, **fields)]}, kb=kb))


@pytest.mark.parametrize("types", ["ORG", {"ORG": 0.9}, "ORGANIZATION", {"org": 0.0}])
def test_one_type_revises_the_link(kb, types):
    assert alone("Lincoln", types, LINCOLNS, kb=kb)[1] == "Lincoln_Motor_Company"


def test_report_1_tolkien_is_no_place(kb):
    assert alone("Tolkien", "GPE", "J._R._R._Tolkien", kb=kb)[0] == "PERSON"
    assert alone("Tolkien", "GPE", "Q892", classes={"Q892": ["Person"]}) == ("PERSON", "Q892")


def test_report_4_netflix_is_no_person(kb):
    assert alone("Netflix", "PERSON", "Netflix", kb=kb) == ("ORG", "Netflix")


def test_report_12_missing_classes_are_no_evidence_against():
    links = {"Zed_Smith": 0.6, "Yan_Smith": 0.4}
    classes = {"Zed_Smith": [], "Yan_Smith": ["Person", "Politician"]}
    assert alone("Smith", {"PER": 0.9, "ORG": 0.1}, links, classes=classes) == ("PER", "Zed_Smith")


def test_a_title_suggests_the_class_of_an_unknown_entity():
    links = {"Zorg_River": 0.55, "Zorg_F.C.": 0.45}
    assert alone("Zorg", {"ORG": 0.97, "LOC": 0.03}, links)[1] == "Zorg_F.C."
    assert alone("Zorg", {"LOC": 0.97, "ORG": 0.03}, links)[1] == "Zorg_River"


def test_a_full_name_settles_a_surname():
    person = {"PER": 0.99, "ORG": 0.005, "LOC": 0.003, "MISC": 0.002}
    surname = mention("Vorn", person, {"Ada_Vorn": 0.6, "Bix_Vorn": 0.3, "Cal_Vorn": 0.1}, 50)
    others = [mention(f"Ida {n}x", person, {f"Ida_{n}x": 1}, 100) for n in "ABCDEFG"]
    for first in ("Ada", "Bix"):
        full = mention(f"{first} Vorn", person, {f"{first}_Vorn": 1})
        assert choice(revise({"mentions": [full, surname, *others]}), 1)[1] == f"{first}_Vorn"


def test_names_compare_without_case_accents_or_punctuation():
    rows = names.spell(
        ["St._Étienne_(city)", "ST ETIENNE", "U.S.", "United_States_of_America", "Q42"]
    )
    assert rows[0, names.BASE] == rows[1, names.WHOLE] != rows[0, names.WHOLE]
    assert rows[3, names.INITIALS] == names.spell(["usa"])[0, names.WHOLE] != rows[2, names.WHOLE]
    assert [bool(flags & names.OPAQUE) for flags in rows[:, names.FLAGS]] == [False] * 4 + [True]


@pytest.fixture(scope="module")
def lesson():
    parameters = packaged("dbpedia").contextual
    tables = Tables(parameters.counts)
    method = Contextual(tables, parameters)
    examples = corpus.load(EXAMPLES / "news.gold.jsonl", EXAMPLES / "news.jsonl").examples
    made = training.lessons(examples, method, Labels(tables.types), Entities(None, tables))[0]
    return method, made, method.listen(made.reading, made.reading.beliefs)[0]


def test_the_compiled_network_equals_plain_matrix_products(lesson):
    method, made, _ = lesson
    f, weights = made.reading.features, method.rounds[0]
    passes = network.forward(weights, f, made.reading.batch.candidates.link_start)
    inputs = f.link, f.type, f.mention[:, :0]
    for net, done, owner, own in zip(weights, passes, made.owners, inputs, strict=True):
        hidden = np.maximum(f.mention[owner] @ net.shared + own @ net.own, 0)
        assert done.output[:, : len(net.output)] == pytest.approx(
            hidden @ net.output[:, :-1].T + net.output[:, -1], abs=1e-4
        )


@pytest.mark.parametrize("part", range(3))
def test_the_gradient_equals_finite_differences(lesson, part):
    method, made, evidence = lesson
    weights, c = method.rounds[0], made.reading.batch.candidates
    pairs = made.answered.type_offset

    def loss():
        joint = method.infer(weights, made.reading, evidence)
        rest, links = np.isfinite(made.answered.rest_offset), np.isfinite(made.answered.link_offset)
        right = joint.nil * rest[:, :1] + joint.missing * rest[:, 1:]
        np.add.at(right, made.owners[0], joint.linked * links[:, None])
        return -np.log((right.astype(float) * np.isfinite(pairs)).sum(axis=1)).sum()

    assert len(c.link_p) > 20
    slopes = training.gradient(weights, made, evidence, method.profiles)[part]
    for array, slope in zip(weights[part], slopes, strict=True):
        if norm := np.linalg.norm(slope):
            kept, losses = array.copy(), []
            for step in (1e-3, -1e-3):
                array[:] = kept + step * slope / norm
                losses.append(loss())
            array[:] = kept
            assert (losses[0] - losses[1]) / 2e-3 == pytest.approx(norm, rel=0.05)


def test_a_book_is_revised_whole():
    mentions = [mention(f"Name {n % 700}", "PER", f"Name_{n % 700}", 20 * n) for n in range(20_000)]
    revised = Reviser().revise({"mentions": mentions})["mentions"]
    assert [m["start"] for m in revised] == [m["start"] for m in mentions]
    assert {m["type"] for m in revised} == {"PER"}


def test_small_scores_are_only_compared_with_each_other(kb):
    links = {link: score / 50 for link, score in LINCOLNS.items()}
    assert (
        alone("Lincoln", {"ORG": 0.009, "PER": 0.001}, links, kb=kb)[1] == "Lincoln_Motor_Company"
    )
    assert alone("Michigan", {"LOC": 0.99}, {"Michigan": 0.02}, kb=kb) == ("LOC", "Michigan")


@pytest.mark.parametrize("scale", [1, 14], ids=["cosine", "BM25"])
def test_the_order_of_similarities_counts(scale):
    links = {
        f"Vorn_{word}": scale * (0.9 - 0.02 * n)
        for n, word in enumerate(["Ash", "Elm", "Fir", "Oak"])
    }
    (revised,) = revise({"mentions": [mention("Vorn", "ORG", links)]}, explain=True)["mentions"]
    scores = {pair["link"]: pair["score"] for pair in revised["pairs"] if pair["type"] == "ORG"}
    assert scores["Vorn_Ash"] > 2 * scores["Vorn_Elm"]


def test_inline_classes_that_the_model_lacks_are_no_evidence():
    def confidence(classes):
        record = {"mentions": [mention("Zorg", {"ORG": 0.6, "MISC": 0.4}, "Zorg", classes=classes)]}
        return revise(record)["mentions"][0]["confidence"]

    assert (
        confidence({"Zorg": ["CurlingRink"]})
        == confidence(None)
        != confidence({"Zorg": ["Company"]})
    )
