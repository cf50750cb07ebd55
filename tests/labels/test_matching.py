"""Which classes a label matches."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.labels import as_words
from tests.labels.conftest import table
from typelink import build_kb, open_kb
from typelink.labels import PASSED, UNTYPED, Labels
from typelink.labels.lexicon import lexicon


def matched(kb, label):
    labels = Labels([], kb=kb, typed=False)
    match = labels.meaning(label).match
    return sorted(map(labels.classes.name, match.keys)) if match else []


def named(folder, names, edges=()):
    """A knowledge base whose classes have these keys and names."""
    return build_kb(
        folder / "named.kb",
        types=table(folder / "types.tsv", [(f"e{n}", key) for n, key in enumerate(names)]),
        taxonomy=table(folder / "taxonomy.tsv", edges) if edges else (),
        labels=table(folder / "labels.tsv", [(k, *v.split("|")) for k, v in names.items()]),
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("tennis player|TENNIS_PLAYERS|Tennis-Player|tennisPlayer|B-tennis_player", "TennisPlayer"),
        ("Cities|city name|name of a city|large city in Peru|dbo:City|city (any size)", "City"),
        ("low-cost airline|air carrier|http://dbpedia.org/ontology/Airline", "Airline"),
        ("movie|Movies|motion picture|French horror film|documentary", "Film"),
        ("TV series|television programme|sitcom", "TelevisionShow"),
        ("football club|soccer teams", "SoccerClub"),
        ("human|people|PER|astronaut|NBA star", "Person"),
        ("organization|Organisations", "Organisation"),
        ("/person/actor|person-actor|actress", "Actor"),
        ("guitarist|rapper|musician", "MusicalArtist"),
        ("statesman|politicians", "OfficeHolder Politician"),
        ("river or lake|rivers and lakes|river/lake", "Lake River"),
        ("beetle species|species of insect", "Insect"),
        ("radio station|radio channel", "RadioStation"),
        ("tree", "Plant"),
    ],
)
def test_spellings_heads_synonyms_and_broader_kinds(kb, labels, expected):
    for label in labels.split("|"):
        assert matched(kb, label) == expected.split(), label


@pytest.mark.parametrize(
    ("label", "wrong"),
    [
        ("river bank", "Bank"),
        ("power plant", "Plant"),
        ("police station", "Station"),
        ("artist", "MartialArtist"),
        ("band member", "Band"),
        ("film director", "Film"),
        ("city council", "City"),
        ("non-person", "Person"),
        ("fan club", "SportsTeam"),
    ],
)
def test_shared_words_are_not_enough(kb, label, wrong):
    match = Labels([], kb=kb, typed=False).meaning(label).match
    assert not (match and match.agrees(kb.close([wrong])))


@pytest.mark.parametrize("label", ["entity", "Named Entity", "other", "unknown", "a", "", "???"])
def test_a_vague_label_means_nothing(kb, label):
    assert matched(kb, label) == []
    assert Labels(["LOC", "MISC", "ORG", "PER"], kb=kb)[label] == UNTYPED


def test_stored_names_and_aliases(tmp_path):
    kb = named(tmp_path, {"Q515": "city", "X1": "Église|kirke", "X2": "Phishing campaigns"})
    assert matched(kb, "cities") == matched(kb, "Q515") == ["city"]
    assert matched(kb, "eglises") == matched(kb, "Kirke") == matched(kb, "X1") == ["Église"]
    assert matched(kb, "spear phishing campaign") == ["Phishing campaigns"]
    assert matched(kb, "election campaign") == []


def test_a_kind_gathers_the_branches_of_a_thesaurus(tmp_path):
    names = {
        "C1": "Neoplasms",
        "C2": "Skin and Connective Tissue Diseases",
        "C3": "Wounds and Injuries",
        "C4": "Chemical and Drug Induced Liver Injury, Chronic",
        "D1": "Organic Chemicals",
        "D2": "Amino Acids, Peptides, and Proteins",
        "E1": "Disease Models, Animal",
    }
    kb = named(tmp_path, names)
    assert matched(kb, "Disease") == sorted(v for k, v in names.items() if k[0] == "C")
    assert matched(kb, "Chemical") == sorted(v for k, v in names.items() if k[0] == "D")
    assert matched(kb, "animal") == []


def test_the_taxonomy_overrules_the_words(tmp_path):
    names = {"P": "person", "S": "star", "B": "celestial body", "G": "galaxy"}
    kb = named(tmp_path, names, [("S", "P"), ("G", "B")])
    match = Labels([], kb=kb, typed=False).meaning("astronomical object").match
    assert match.agrees(kb.close(["G"]))
    assert match.weigh(kb.close(["S"])).weight < 0


def test_a_thesaurus_entrys_own_name_does_not_mislead(tmp_path):
    names = {"F": "Horror films", "C": "Cities", "E": "Dark City"}
    kb = named(tmp_path, names, [("E", "F")])
    assert matched(kb, "city") == ["Cities"]


def test_yagos_keys_spell_their_names(tmp_path):
    rows = [("A", "wordnet_movie_106613686"), ("B", "Airline102690081"), ("C", "Person100007846")]
    kb = build_kb(tmp_path / "yago.kb", types=table(tmp_path / "types.tsv", rows))
    assert matched(kb, "films") == ["Movie106613686"]
    assert matched(kb, "budget airline") == ["Airline102690081"]


def test_the_weights_follow_what_is_known(kb):
    match = Labels([], kb=kb, typed=False).meaning("senator").match
    order = ["Senator", "OfficeHolder", "Person", "Mayor", "Swimmer"]
    weights = [match.weigh(kb.close([name])).weight for name in order]
    assert weights == sorted(set(weights), reverse=True)
    assert weights[2] == match.weigh(frozenset()).weight == 0


def test_a_missing_class_does_not_become_its_sibling(kb):
    match = Labels([], kb=kb, typed=False).meaning("golfer").match
    athlete, swimmer, painter = (kb.close([name]) for name in ("Athlete", "Swimmer", "Painter"))
    assert match.weigh(athlete).weight > match.weigh(swimmer).weight > match.weigh(painter).weight


def test_every_class_of_dbpedia_matches_its_own_name(dbpedia):
    kb = open_kb(dbpedia)
    labels = Labels([], kb=kb, typed=False)
    for key in kb.class_names():
        if lexicon().read_label(key).phrases and labels[key] != PASSED:
            assert labels.meaning(as_words(key)).match.agrees(kb.close([key])), key


@given(
    st.text(max_size=30)
    | st.lists(st.sampled_from(["of", "and", ",", "/", "name", "B-", "non", "a"])).map(" ".join)
)
def test_any_text_is_a_label(kb, label):
    assert UNTYPED <= Labels(["LOC", "MISC", "ORG", "PER"], kb=kb)[label] < 4


def test_a_firm_that_is_classed_by_its_trade_is_still_a_company(tmp_path):
    def weights(*names):
        labels = Labels([], kb=named(tmp_path, {name: name for name in names}), typed=False)
        match = labels.meaning("company").match
        return [match.weigh(frozenset([name])).weight for name in names]

    bank, drinks, software, city = weights("Banks", "Beverages", "Software", "Cities")
    assert bank > 0 == drinks == software > city
    assert weights("Company", "Software")[1] < 0
