import json

import pytest

from tests.core.conftest import METHODS, choice, mention
from typelink import InputError, revise

LINKS = {"Abraham_Lincoln": 0.5, "Lincoln_Motor_Company": 0.3, "Lincoln,_England": 0.2}


@pytest.mark.parametrize("method", METHODS)
def test_a_label_stays_while_its_type_does(kb, method):
    types = {"ORG": 0.02, "GPE": 0.38, "FAC": 0.6}
    revised = revise({"mentions": [mention("Lincoln", types, LINKS)]}, kb=kb, method=method)
    assert choice(revised) == ("FAC", "Lincoln,_England")
    assert revised["mentions"][0]["changed"] == ["link"]


@pytest.mark.parametrize(
    ("others", "labels", "expected"),
    [
        ([], None, "PER"),
        (["CARDINAL"], None, "PERSON"),
        (["ORGANIZATION"], None, "PERSON"),
        ([], "ontonotes", "PERSON"),
    ],
)
def test_a_new_type_is_spelled_as_the_tagger_would(kb, others, labels, expected):
    mentions = [
        mention("Tolkien", "LOC", "J._R._R._Tolkien"),
        *(mention("x", t, None, 9) for t in others),
    ]
    assert choice(revise({"mentions": mentions}, kb=kb, labels=labels))[0] == expected


def test_a_users_map(kb, tmp_path):
    labels = tmp_path / "labels.json"
    spec = {
        "types": {"PER": ["HUMAN", "AUTHOR"], "LOC": ["SITE"]},
        "by_class": {"AUTHOR": ["Writer"]},
    }
    labels.write_text(json.dumps(spec))
    document = {"mentions": [mention("Tolkien", "SITE", "J._R._R._Tolkien")]}
    assert choice(revise(document, kb=kb, labels=labels))[0] == "AUTHOR"
    assert choice(revise(document, kb=kb, pass_through=["SITE"]))[0] == "SITE"
    labels.write_text(json.dumps({"types": {"PERSON": ["HUMAN"]}}))
    with pytest.raises(InputError, match="no type 'PERSON'"):
        revise(document, labels=labels)
