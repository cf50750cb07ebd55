import pytest

from tests.core.conftest import METHODS, choice, mention
from typelink import fit, revise

pytestmark = pytest.mark.parametrize("method", METHODS)

SURE = {"ORG": 0.99, "PER": 0.005, "LOC": 0.005}
OPEN = {"Abraham_Lincoln": 0.5, "Lincoln_Motor_Company": 0.5}


def test_a_chain_reaches_a_pronoun_but_does_not_override_strong_evidence(kb, method):
    mentions = [
        mention("Netflix", SURE, {"Netflix": 0.99}),
        mention("Netflix", SURE, {"Netflix": 0.99}, 10),
        mention("it", start=20),
        mention("Michigan", {"LOC": 0.99, "ORG": 0.01}, {"Michigan": 0.97}, 30),
    ]
    document = {
        "mentions": mentions,
        "coreference": [{"mentions": [0, 1, 2, 3], "confidence": 0.9}],
    }
    revised = revise(document, kb=kb, method=method)
    assert choice(revised, 2) == ("ORG", "Netflix")
    assert choice(revised, 3) == ("LOC", "Michigan")
    document["coreference"][0]["confidence"] = 0
    assert choice(revise(document, kb=kb, method=method), 2) == (None, None)


def test_a_chain_types_a_pronoun_whose_entity_has_no_classes(method):
    name = mention("Zorblax", {"ORG": 0.95, "PER": 0.05}, {"Zorblax": 0.99})
    document = {
        "mentions": [name, mention("It", start=14)],
        "coreference": [{"mentions": [0, 1], "confidence": 0.9}],
    }
    assert choice(revise(document, method=method), 1) == ("ORG", "Zorblax")


def test_unknown_roles_and_relations_change_nothing(method, lincoln):
    plain = revise(lincoln, method=method)
    lincoln["mentions"][0]["roles"] = {"a": 0.3, "b": 0.6}
    lincoln["relations"] = [{"subject": 0, "object": 1, "labels": "based_in"}]
    revised = revise(lincoln, method=method)
    assert revised["relations"][0]["label"] == "based_in"
    assert revised["mentions"][0].pop("role") == "b"
    del revised["mentions"][0]["roles"]
    assert revised["mentions"] == plain["mentions"]


@pytest.fixture(scope="module")
def model(kb):
    gold = {
        "mentions": [
            {"start": 0, "end": 1, "type": "PER", "link": "Abraham_Lincoln", "roles": "Employee"},
            {"start": 1, "end": 2, "type": "ORG", "link": "Netflix", "role": "Employer"},
            {"start": 2, "end": 3, "type": "LOC", "link": "Michigan"},
        ],
        "relations": [
            {"subject": 0, "object": 2, "labels": "born_in"},
            {"subject": 1, "object": 2, "labels": "based_in"},
        ],
    }
    return fit(kb, gold=[gold | {"id": n} for n in range(100)])


@pytest.mark.parametrize(
    ("role", "label", "expected"),
    [
        ("Employee", "born_in", ("PER", "Abraham_Lincoln")),
        ("Employer", "based_in", ("ORG", "Lincoln_Motor_Company")),
    ],
)
def test_a_role_or_relation_informs_the_entity(kb, model, method, role, label, expected):
    lincoln = mention("Lincoln", {"ORG": 0.5, "PER": 0.5}, OPEN)
    with_role = {"mentions": [lincoln | {"roles": {role: 0.95}}]}
    with_relation = {
        "mentions": [lincoln, mention("Michigan", "LOC", "Michigan", 20)],
        "relations": [{"subject": 0, "object": 1, "labels": {label: 0.95}}],
    }
    for document in (with_role, with_relation):
        assert choice(revise(document, kb=kb, model=model, method=method)) == expected


def test_entities_choose_among_labels(kb, model, method):
    labelings = [
        {"roles": ["Employee", "Employer"], "score": 0.55},
        {"roles": ["Employer", "Employee"], "score": 0.45},
    ]
    document = {
        "mentions": [
            mention("Netflix", SURE, "Netflix", roles={"Employee": 0.55, "Employer": 0.45}),
            mention("Tolkien", "PER", "J._R._R._Tolkien", 10),
            mention("Michigan", "LOC", "Michigan", 20),
        ],
        "frames": [{"arguments": [0, 1], "labelings": labelings}],
        "relations": [{"subject": 0, "object": 2, "labels": {"born_in": 0.55, "based_in": 0.45}}],
    }
    revised = revise(document, kb=kb, model=model, method=method)
    assert revised["mentions"][0]["role"] == "Employer"
    assert revised["frames"][0]["roles"] == ["Employer", "Employee"]
    assert revised["relations"][0]["label"] == "based_in"
    assert "label" not in document["relations"][0]


def test_a_chain_links_a_name_with_no_candidates_only_if_the_types_agree(kb, method):
    mentions = [
        mention("Abraham Lincoln", {"PER": 0.99, "ORG": 0.01}, {"Abraham_Lincoln": 0.99}),
        mention("Honest Abe", "PER", start=20),
        mention("Zorg Ltd", SURE, start=40),
    ]
    revised = revise(
        {"mentions": mentions, "coreference": [{"mentions": [0, 1]}]}, kb=kb, method=method
    )
    assert choice(revised, 1) == ("PER", "Abraham_Lincoln")
    revised = revise(
        {"mentions": mentions, "coreference": [{"mentions": [0, 2]}]}, kb=kb, method=method
    )
    assert choice(revised, 2) == ("ORG", None)
