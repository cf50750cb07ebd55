import pytest

from tests.core.conftest import mention
from typelink import revise

PERSON = {"PER": 0.99, "ORG": 0.005, "LOC": 0.003, "MISC": 0.002}


def last(*mentions, text=None, **options):
    placed = [mention(*each, start=40 * at) for at, each in enumerate(mentions)]
    return revise({"mentions": placed, "text": text}, **options)["mentions"][-1]


@pytest.mark.parametrize("types", ["PER", PERSON], ids=["one type", "scored"])
@pytest.mark.parametrize(
    "own",
    [None, "NIL", "Salah", "Ahmed_Salah", {"Salah": 0.9, "Saladin": 0.1}, ["Salah", "Ahmed_Salah"]],
)
def test_a_surname_takes_the_full_names_link(types, own):
    revised = last(("Mohamed Salah", types, "Mohamed_Salah"), ("Salah", types, own))
    assert (revised["link"], revised["link_source"]) == ("Mohamed_Salah", "document")
    assert (revised["link_status"], revised["changed"]) == ("linked", ["link"])


@pytest.mark.parametrize("own", [None, "NIL", "England_and_Wales_Cricket_Board"])
def test_an_acronym_takes_its_long_forms_link(own):
    long = "European Central Bank", "ORG", "European_Central_Bank"
    assert last(long, ("ECB", "ORG", own))["link"] == "European_Central_Bank"


@pytest.mark.parametrize("own", [None, "NIL"])
def test_the_same_name_lends_its_link_as_the_linker_spelled_it(own):
    iri = "http://dbpedia.org/resource/Nora_Quill"
    assert last(("Nora Quill", "PER", iri), ("NORA QUILL", "PER", own))["link"] == iri


@pytest.mark.parametrize(
    ("long", "short"), [("Владимир Путин", "Путин"), ("Ursula von der Leyen", "von der Leyen")]
)
def test_any_script_and_any_identifier(long, short):
    assert last((long, "PER", "Q7747"), (short, "PER", None))["link"] == "Q7747"


@pytest.mark.parametrize(
    "rival",
    [
        ("Venus Williams", "PER", "Venus_Williams"),
        ("Venus", "PER", "Venus_Williams"),
        ("Venus Williams", "PER", None),
    ],
)
def test_rival_long_forms_are_not_guessed_between(rival):
    revised = last(rival, ("Serena Williams", "PER", "Serena_Williams"), ("Williams", "PER", None))
    assert (revised["link"], revised["link_status"]) == (None, "no-candidates")


@pytest.mark.parametrize(
    ("long", "short"), [("Bank of Japan", "Japan"), ("New York Times", "New York")]
)
def test_a_place_is_not_the_organisation_that_is_named_for_it(long, short):
    assert last((long, "ORG", long.replace(" ", "_")), (short, "LOC", None))["link"] is None


def test_a_pronoun_is_no_name():
    assert last(("He", "PER", "Barack_Obama"), ("He", "PER", None))["link"] is None


def test_an_abbreviation_that_the_text_defines():
    text = "He had torsade de pointes (TdP). The TdP ended."
    mentions = [
        mention("torsade de pointes", None, {"D016171": 1.0, "D001145": 0.4}, 7),
        *(mention("TdP", None, {"C028115": 1.0, "C034662": 0.6}, start) for start in (27, 37)),
    ]
    revised = revise({"text": text, "mentions": mentions})["mentions"]
    assert [each["link"] for each in revised] == ["D016171"] * 3


def test_a_bracket_alone_defines_nothing():
    mentions = [mention("Olga Smirnova", "PER", "Olga_Smirnova"), mention("Ohio", "LOC", None, 15)]
    assert (
        revise({"text": "Olga Smirnova (Ohio)", "mentions": mentions})["mentions"][1]["link"]
        is None
    )


def test_it_can_be_switched_off_and_respects_locks():
    full = "Mohamed Salah", "PER", "Mohamed_Salah"
    off = last(full, ("Salah", "PER", None), document_links=False)
    assert (off["link"], "link_source" in off) == (None, False)
    locked = [mention(*full), mention("Salah", "PER", "Salah", 30, locked=["link"])]
    assert revise({"mentions": locked})["mentions"][1]["link"] == "Salah"


def test_an_own_candidate_has_no_source_and_a_chains_link_says_so():
    full = "Mohamed Salah", "PER", "Mohamed_Salah"
    own = last(full, ("Salah", "PER", {"Salah": 0.7, "Mohamed_Salah": 0.3}))
    assert (own["link"], "link_source" in own) == ("Mohamed_Salah", False)
    chained = {
        "mentions": [mention(*full), mention("he", start=30)],
        "coreference": [{"mentions": [0, 1]}],
    }
    assert revise(chained)["mentions"][1]["link_source"] == "coreference"
