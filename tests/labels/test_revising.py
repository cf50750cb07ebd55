"""What free-form labels do to the choice, and how they come out."""

import json

import pytest

from tests.labels.conftest import entity, mention, table
from typelink import InputError, Reviser, build_kb, revise

NAMESAKES = [
    ("senator", "Senator", "TennisPlayer"),
    ("governor", "OfficeHolder", "Painter"),
    ("footballer", "SoccerPlayer", "Swimmer"),
    ("Pop Singers", "MusicalArtist", "Actor"),
    ("swimmer", "Swimmer", "Person"),
    ("river", "River", "Lake"),
    ("city", "City", "AdministrativeRegion"),
    ("country", "Country", "AdministrativeRegion"),
    ("international airport", "Airport", "City"),
    ("movie", "Film", "Book"),
    ("album", "Album", "Song"),
    ("computer_game", "VideoGame", "TelevisionShow"),
    ("low-cost airline", "Airline", "Bank"),
    ("rock band", "Band", "Company"),
    ("FOOTBALL_CLUB", "SoccerClub", "HockeyTeam"),
]


def one(*mentions, **options):
    return revise({"mentions": list(mentions)}, **options)["mentions"][0]


def rivals(right, wrong):
    return {entity(wrong): 0.5, entity(right): 0.45}


@pytest.mark.parametrize(
    ("method", "score"), [("contextual", 1), ("contextual", 0.5), ("jpark", 1)]
)
@pytest.mark.parametrize(("label", "right", "wrong"), NAMESAKES)
def test_a_fine_label_picks_its_namesake(kb, method, score, label, right, wrong):
    revised = one(mention({label: score}, rivals(right, wrong)), kb=kb, method=method)
    assert (revised["type"], revised["link"]) == (label, entity(right))
    assert revised["changed"] == ["link"]


@pytest.mark.parametrize(
    ("label", "right", "wrong"),
    [
        ("politician", ["Senator"], ["TennisPlayer"]),
        ("senator", ["DBpedia:Politician", "DBpedia:Person"], ["Athlete", "Person", "Agent"]),
        ("movie", ["Q11424"], ["Q482994"]),
        ("town", ["Q999999", "small town"], ["Q999998", "river"]),
        ("Valves", ["valve"], ["pump"]),
        ("human", ["Q5"], ["Q515"]),
        ("PER", ["Q5"], ["Q515"]),
    ],
)
def test_so_it_does_with_the_records_own_classes(label, right, wrong):
    links = {"Avon_(a)": 0.5, "Avon_(b)": 0.45}
    classes = dict(zip(links, [wrong, right], strict=True))
    assert one(mention(label, links, classes=classes))["link"] == "Avon_(b)"


def test_classes_that_no_model_knows_need_no_fitting(tmp_path):
    kb = build_kb(
        tmp_path / "own.kb",
        types=table(tmp_path / "types.tsv", [("D1", "C04"), ("D2", "D02")]),
        labels=table(tmp_path / "labels.tsv", [("C04", "Neoplasms"), ("D02", "Organic Chemicals")]),
    )
    revised = one(mention("Disease", {"D2": 0.5, "D1": 0.45}), kb=kb, explain=True)
    assert (revised["type"], revised["link"]) == ("Disease", "D1")
    assert "Neoplasms" in revised["explanation"]["reason"]
    assert one(mention({"Disease": 0.55, "Chemical": 0.45}, "D2"), kb=kb)["type"] == "Chemical"
    assert one(mention(None, "D2"), kb=kb)["type"] is None


def test_a_label_that_matches_nothing_is_no_evidence(kb):
    links = rivals("River", "City")
    revised, untyped = (one(mention(types, links), kb=kb) for types in ("gizmo", None))
    assert (revised["type"], revised["link"]) == ("gizmo", untyped["link"])
    assert revised["changed"] == []


def test_a_label_hardly_counts_against_an_unknown_entity(kb):
    links = {"Avon_(unknown)": 0.6, entity("Company"): 0.3}
    assert one(mention("company", links), kb=kb)["link"] == "Avon_(unknown)"


def test_the_entity_chooses_among_the_labels_of_one_type(kb):
    reviser = Reviser(kb)
    types = {"senator": 0.5, "tennis player": 0.45}
    (revised,) = reviser.revise({"mentions": [mention(types, entity("TennisPlayer"))]})["mentions"]
    assert (revised["type"], revised["changed"]) == ("tennis player", ["type"])
    assert reviser.summary.types_changed == 1
    for stays in (
        mention(types, entity("TennisPlayer"), locked=["type"]),
        mention(types, entity("Person")),
        mention({"senator": 0.9, "tennis player": 0.1}, entity("TennisPlayer")),
        mention({"person": 0.5, "tennis player": 0.45}, entity("TennisPlayer")),
        mention({"CITY": 0.5, "COUNTRY": 0.45}, entity("Country")),
    ):
        assert one(stays, kb=kb)["type"] == next(iter(stays["types"]))
    assert one(mention(types, entity("TennisPlayer")), kb=kb, method="tools")["type"] == "senator"


@pytest.mark.parametrize(
    ("own", "others", "expected"),
    [
        ("person", ["organization", "location"], "organization"),
        ("Person", ["Organisation"], "Organisation"),
        ("person", [], "organization"),
        ("per", ["loc"], "org"),
        ("senator", ["football club", "football club", "firm"], "firm"),
        ("senator", ["football club", "think tank"], "senator"),
        ("B-PER", ["I-LOC"], "ORG"),
    ],
)
def test_a_new_type_keeps_to_the_documents_words(kb, own, others, expected):
    sure = mention({own: 0.5}, entity("Company"), locked=["link"])
    rest = [mention(label, None, "Oslo"[at:], 10 * at + 10) for at, label in enumerate(others)]
    assert one(sure, *rest, kb=kb)["type"] == expected


def test_lower_case_labels(tmp_path):
    rows = [("Tim_Cook", "Person", "Agent"), ("Nokia", "Company", "Organisation", "Agent")]
    kb = build_kb(tmp_path / "t.kb", types=table(tmp_path / "types.tsv", rows))
    mentions = [
        mention({"person": 0.98}, "Tim_Cook", "Tim Cook"),
        mention({"organization": 0.9}, None, "Apple", 14),
        mention({"person": 0.5}, "Nokia", "Nokia", 24),
    ]
    revised = revise({"mentions": mentions}, kb=kb)["mentions"]
    assert [m["type"] for m in revised] == ["person", "organization", "organization"]


@pytest.mark.parametrize("method", ["contextual", "jpark", "psl4ea", "tools"])
def test_a_tokens_prefix_is_dropped(kb, method):
    links = rivals("Senator", "City")
    prefixed, plain = (
        one(mention({label: 0.99, "O": 0.01}, links), kb=kb, method=method) | {"types": None}
        for label in ("B-PER", "PER")
    )
    assert prefixed == plain
    for word in ("E-book", "B-cell", "U-boat"):
        assert one(mention(word), method=method)["type"] == word


@pytest.mark.parametrize("method", ["jpark", "psl4ea"])
def test_built_in_labels_are_just_their_types_for_the_papers_methods(kb, method):
    links = rivals("City", "River")
    city, loc = (one(mention(label, links), kb=kb, method=method) for label in ("CITY", "LOC"))
    assert (city["link"], city["confidence"]) == (loc["link"], loc["confidence"])


def test_a_map_corrects_a_match_and_keeps_the_fine_class(kb, tmp_path):
    def link(spec, label, right, wrong):
        (path := tmp_path / "labels.json").write_text(json.dumps(spec))
        revised = Reviser(kb, labels=path).revise(
            {"mentions": [mention(label, rivals(right, wrong))]}
        )
        return revised["mentions"][0]["link"]

    assert link({"types": {"PER": ["senator"]}}, "senator", "Senator", "Actor") == entity("Senator")
    for name in ("HockeyTeam", "dbo:HockeyTeam", "hockey teams"):
        spec = {"classes": {"Band": [name]}}
        assert link(spec, "band", "HockeyTeam", "Band") == entity("HockeyTeam")
    assert link({"classes": {"river": []}}, "river", "River", "Lake") == entity("Lake")
    with pytest.raises(InputError, match="no class 'Rivr'"):
        link({"classes": {"river": ["Rivr"]}}, "river", "River", "Lake")


def test_a_map_names_the_records_own_classes_in_any_spelling(tmp_path):
    (path := tmp_path / "labels.json").write_text('{"classes": {"side": ["hockey teams"]}}')
    links = {"Avon_(a)": 0.5, "Avon_(b)": 0.45}
    classes = dict(zip(links, [["Bank"], ["HockeyTeam"]], strict=True))
    assert one(mention("side", links, classes=classes), labels=path)["link"] == "Avon_(b)"


def test_the_summary_says_what_matched(kb):
    reviser = Reviser(kb)
    labels = ["movie", "movie", "statesman", "human", "entity", "PER", "DATE"]
    list(reviser.stream({"mentions": [mention(label)]} for label in labels))
    assert str(reviser.summary).splitlines()[-5:] == [
        "Labels matched these classes and types (correct them with --labels FILE):",
        "  movie: Film (MISC)",
        "  human: Person (PER)",
        "  statesman: OfficeHolder; Politician (PER)",
        "Labels that matched nothing, and were no evidence: entity.",
    ]


def test_a_document_does_not_depend_on_those_before_it(kb):
    documents = [
        {"mentions": [mention({label: 0.7, "PER": 0.2}, rivals(right, wrong))]}
        for label, right, wrong in [("ORG", "Band", "City"), *NAMESAKES]
    ]
    together = list(Reviser(kb).stream(documents[::-1]))[::-1]
    assert [Reviser(kb).revise(each) for each in documents] == together
