import math
from itertools import pairwise

import pytest

from tests.core.conftest import choice, mention
from typelink import InputError, Reviser, build_kb, revise
from typelink.results import sections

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


@pytest.mark.parametrize("kind", ["Person", "City", "Company"])
def test_with_no_tagger_having_classes_is_no_evidence_against(kind):
    links = {"Q1234567": 0.55, "Q7654321": 0.45}
    assert alone("Vorn", None, links, classes={"Q1234567": [kind]})[1] == "Q1234567"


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


def test_a_book_is_revised_whole():
    mentions = [mention(f"Name {n % 700}", "PER", f"Name_{n % 700}", 20 * n) for n in range(20_000)]
    revised = Reviser().revise({"mentions": mentions})["mentions"]
    assert [m["start"] for m in revised] == [m["start"] for m in mentions]
    assert {m["type"] for m in revised} == {"PER"}


def test_a_very_long_document_is_revised_in_sections(monkeypatch):
    monkeypatch.setattr(sections, "SECTION", 2)
    pair = [mention("Ada Vorn", "PER", "Ada_Vorn"), mention("Vorn", "PER", None, 20)]
    reviser = Reviser(explain=True)
    long, short = reviser.stream([{"id": 1, "mentions": pair * 2}, {"mentions": pair}])
    assert (long["id"], long["mentions"][:2]) == (1, short["mentions"])
    assert long["mentions"][3]["explanation"]["factors"][0]["mention"] == 2
    assert (reviser.summary.documents, reviser.summary.links_changed) == (2, 3)
    with pytest.raises(InputError, match=r"counting from mentions\[2\]: mentions\[0\] already"):
        reviser.revise({"mentions": [*pair, pair[0] | {"link": "A"}]})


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
    assert scores["Vorn_Ash"] > 1.2 * scores["Vorn_Elm"]


def test_inline_classes_that_the_model_lacks_are_no_evidence():
    def confidence(classes):
        record = {"mentions": [mention("Zorg", {"ORG": 0.6, "MISC": 0.4}, "Zorg", classes=classes)]}
        return revise(record)["mentions"][0]["confidence"]

    assert (
        confidence({"Zorg": ["CurlingRink"]})
        == confidence(None)
        != confidence({"Zorg": ["Company"]})
    )


def test_two_namesakes_are_enough(kb):
    links = {"Abraham_Lincoln": 0.5, "Lincoln_Motor_Company": 0.3}
    assert alone("Lincoln", {"ORG": 0.9, "PER": 0.1}, links, kb=kb) == (
        "ORG",
        "Lincoln_Motor_Company",
    )


@pytest.mark.parametrize(
    ("label", "right"), [("PER", "Person"), ("LOC", "City"), ("ORG", "Company")]
)
@pytest.mark.parametrize("wrong", ["Person", "City", "Company"])
def test_a_type_chooses_between_close_scores(label, right, wrong):
    links = {"Quarlowe_(Zenda)": 0.5, "Quarlowe_(Oz)": 0.45}
    classes = dict(zip(links, [[wrong], [right]], strict=True))
    expected = "Quarlowe_(Zenda)" if right == wrong else "Quarlowe_(Oz)"
    assert alone("Quarlowe", label, links, classes=classes) == (label, expected)


@pytest.mark.parametrize(
    ("employer", "classes"),
    [("Harvard_University", ["University"]), ("Brookings_Institution", ["Organisation"])],
)
def test_a_sure_person_is_not_linked_to_an_employer(employer, classes):
    found = alone("Omar Velden", {"PER": 0.998}, {employer: 0.999}, classes={employer: classes})
    assert found == ("PER", None)


@pytest.mark.parametrize("score", [1.0, 0.05])
def test_an_only_candidate_that_clashes_is_rejected(score):
    types = {"PERSON": 0.999, "GPE": 0.001}
    assert alone("Paris", types, {"Paris": score}, classes={"Paris": ["City"]}) == ("PERSON", None)


@pytest.mark.parametrize(("types", "score"), [({"ORG": 0.95, "LOC": 0.05}, 0.99), ("ORG", 1)])
def test_an_organisation_that_is_filed_as_a_country_stays_one(types, score):
    found = alone(
        "African Union", types, {"African_Union": score}, classes={"African_Union": ["Country"]}
    )
    assert found == ("ORG", "African_Union")


def test_the_first_of_flat_scores_stays():
    titles = ["Airbus", "Airbus_Defence_and_Space", "Airbus_UK_Broughton_F.C.", "Airbus_(band)"]
    links = {title: 1 / (61 + rank) for rank, title in enumerate(titles)}
    assert alone("Airbus", {"ORG": 0.98, "MISC": 0.018}, links) == ("ORG", "Airbus")


def test_noise_changes_no_choice():
    def revised(noise):
        links = {"WHOI_(TV)": 0.75, "Woods_Hole_Oceanographic_Institution": 0.25}
        again = links | {"WHOI_(TV)": 0.75 - noise}
        mentions = [
            mention("WHOI", {"ORG": 1.0, "MISC": 0.0}, links),
            mention("WHOI", {"ORG": 1.0 + noise, "MISC": 0.0}, again, 20),
        ]
        return revise({"mentions": mentions})["mentions"]

    for before, after in zip(revised(0), revised(1e-6), strict=True):
        assert before["link"] == after["link"]
        assert before["confidence"] == pytest.approx(after["confidence"], abs=0.002)


@pytest.mark.parametrize(
    "scores",
    [
        lambda x: (0.07, 0.02, 0.02 * x),
        lambda x: (0.42, 0.4, 0.3 + 0.09 * x),
        lambda x: (0.05 + 0.1 * x,),
        lambda x: (0.5, 0.3, 0.1 + 0.2 * x),
        lambda x: (0.6, 0.3, 0.1 - 0.2 * x),
    ],
    ids=["a small sum", "flat", "one small score", "a sum through 1", "through zero"],
)
def test_confidence_has_no_cliffs(scores):
    titles = ["Abraham_Lincoln", "Lincoln_Steffens", "Andrew_Lincoln"]
    documents = [
        {
            "mentions": [
                mention(
                    "Lincoln", {"PER": 0.99}, dict(zip(titles, scores(step / 200), strict=False))
                )
            ]
        }
        for step in range(1, 200)
    ]
    confidences = [each["mentions"][0]["confidence"] for each in revise(documents)]
    assert max(abs(a - b) for a, b in pairwise(confidences)) < 0.03


def test_the_pairs_scores_are_probabilities_and_not_capped(kb):
    record = {"mentions": [mention("Lincoln", {"ORG": 0.6, "PER": 0.4}, LINCOLNS)]}
    (revised,) = revise(record, kb=kb, explain=True)["mentions"]
    scores = [pair["score"] for pair in revised["pairs"]]
    assert 0.5 < math.fsum(scores) <= 1.0001
    assert len(set(scores[:4])) == 4


def test_names_make_identifiers_as_good_as_titles():
    titles = {"Vorn_Holdings_Group": 0.5, "Ada_Vorn": 0.4}

    def revised(links, **fields):
        mentions = [mention("Ada Vorn", "PER"), mention("Vorn", "PER", links, 30, **fields)]
        return revise({"mentions": mentions})["mentions"][1]

    qids = {"Q1234567": 0.5, "Q7654321": 0.4}
    named = revised(
        qids, link_names=dict(zip(qids, ["Vorn Holdings Group", "Ada Vorn"], strict=True))
    )
    assert (named["link"], named["confidence"]) == ("Q7654321", revised(titles)["confidence"])
    assert revised(qids)["link"] == "Q1234567"


def test_the_knowledge_base_names_identifiers_too(tmp_path):
    (tmp_path / "types.tsv").write_text("Q1234567\tPerson\nQ7654321\tPerson\n")
    (tmp_path / "labels.tsv").write_text("Q1234567\tBix Marlowe\nQ7654321\tAda Vorn\n")
    kb = build_kb(tmp_path / "q.kb", types=tmp_path / "types.tsv", labels=tmp_path / "labels.tsv")
    assert alone("Ada Vorn", "PER", {"Q1234567": 0.5, "Q7654321": 0.4}, kb=kb)[1] == "Q7654321"


def test_a_title_with_a_number_is_a_name():
    assert alone("Area 51", "LOC", {"Groom_Lake_Road": 0.5, "Area_51": 0.4})[1] == "Area_51"


def test_a_clashing_class_gives_way_to_one_that_cannot_be_read():
    classes = {"Q91": ["Q5", "human"], "Q2": ["Q515", "city"], "Q3": ["Q786820", "carworks"]}
    mention = {"start": 0, "end": 7, "types": {"ORG": 0.95, "PER": 0.05}, "classes": classes}
    record = {"text": "Lincoln", "mentions": [mention | {"links": dict.fromkeys(classes, 100)}]}
    assert revise(record, link_threshold=0)["mentions"][0]["link"] == "Q3"
