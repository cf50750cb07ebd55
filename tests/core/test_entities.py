"""The default method decides about entities, and says when the knowledge base lacks one."""

import copy
import re

import pytest

from benchmarks import probes
from tests.core.conftest import METHODS, mention
from typelink import Annotator, InputError, Reviser, build_kb, revise
from typelink.tools import NameLinker

MARKED = re.compile(r"\[([^|\]]+)\|([^|\]]*)\|?([^\]]*)\]")
CATALOGUE = """id,name,type,aliases,description
C1,Boeing,Company,The Boeing Company,US aircraft maker
C2,Mercury,Company,Mercury Bank,fintech offering bank accounts to startups
C3,Mercury,Company,Mercury Marine,maker of outboard boat engines
P1,Steve Winter,Person,,wildlife photographer
"""


def document(marked):
    """From `[text|type|link]`. A type in capitals is sure, and a link with "!" is locked."""
    text, mentions = "", []
    pieces = MARKED.split(marked)
    for before, name, label, link in zip(*[iter(pieces)] * 4, strict=False):
        types = {label: 0.99} if label.isupper() else label or None
        mentions.append({"start": len(text + before), "end": len(text + before + name)})
        mentions[-1] |= {"types": types} | ({"links": link.rstrip("!")} if link else {})
        mentions[-1] |= {"locked": ["link"]} if link.endswith("!") else {}
        text += before + name
    return {"text": text + pieces[-1], "mentions": mentions}


def links(revised):
    return [each["link"] for each in revised["mentions"]]


def entities(revised):
    """Each mention's entity, numbered as they first appear."""
    ids = [each["entity_id"] for each in revised["mentions"]]
    return [[*dict.fromkeys(ids)].index(each) for each in ids]


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    (table := tmp_path_factory.mktemp("catalogue") / "catalogue.csv").write_text(CATALOGUE)
    return build_kb(table.with_suffix(".kb"), types=table, names=table)


@pytest.fixture(scope="module")
def annotate(wide):
    """Link the mentions that have no links with the offline linker, and revise."""
    annotator = Annotator(None, NameLinker(wide), Reviser(wide, explain=True))
    return lambda marked: annotator.annotate(document(marked))


@pytest.mark.parametrize("declared", [None, "similarity"])
def test_a_distant_nearest_name_is_rejected(catalogue, declared):
    record = document("[Ryanair|company] said [Steve Jobs|person] had flown with [Boeing|company].")
    found = [{"C1": 0.31, "C3": 0.12}, {"P1": 0.42, "C1": 0.11}, {"C1": 1.0, "C3": 0.2}]
    for each, scores in zip(record["mentions"], found, strict=True):
        each["links"] = scores
    for count in (2, 3):
        given = record | {"mentions": record["mentions"][:count]}
        revised = revise(given, kb=catalogue, link_scores=declared, explain=True)
        assert links(revised) == [None, None, "C1"][:count]
    assert revised["mentions"][0]["link_status"] == "nil"
    assert "Boeing does not match “Ryanair”" in revised["mentions"][0]["explanation"]["reason"]


def test_no_candidates_is_a_weak_sign_of_nil_for_a_name_that_is_known(catalogue):
    known, unknown = (
        revise(document(f"[{name}|company] grew."), kb=catalogue)["mentions"][0]
        for name in ("Boeing", "Borvex")
    )
    assert known["link_status"] == unknown["link_status"] == "no-candidates"
    assert known["confidence"] < unknown["confidence"] - 0.1


def test_the_threshold_trades_recall_for_precision():
    record = {"mentions": [mention("Vorn", "PER", {"Ada_Vorn": 0.55, "Bix_Vorn": 0.45})]}
    found = [links(revise(record, link_threshold=each)) for each in (0, None, 0.9)]
    assert found == [["Ada_Vorn"], ["Ada_Vorn"], [None]]
    with pytest.raises(InputError, match="link_threshold cannot be 2"):
        revise(record, link_threshold=2)


@pytest.mark.parametrize(
    ("marked", "wanted", "grouped"),
    [
        ("GM will not sell Opel to [Magna|ORG], a Canadian parts maker.", [None], [0]),
        (
            "They spoke about their child, [Gloria|PER]. [Gloria|PER] has recovered.",
            [None, None],
            [0, 0],
        ),
        (
            "[Ottilie Paris|PER] worked on a ship. [Paris|PER] was born in Switzerland.",
            [None, None],
            [0, 0],
        ),
        (
            "[Edmund Holmes|person] lit the lamp. [Mr. Holmes|person] said nothing, and "
            "[Holmes|person] never came back.",
            [None] * 3,
            [0] * 3,
        ),
        (
            "Our new intern is [Maya Obama|person]. [Obama|person] starts on Monday.",
            [None, None],
            [0, 0],
        ),
        (
            "The [Ashford Bowling Club|organization] ([ABC|organization]) meets on Fridays. "
            "[ABC|organization] has forty members.",
            [None] * 3,
            [0] * 3,
        ),
        (
            "[Maintenance, Repair and Overhaul|MISC] ([MRO|MISC]) operations will grow.",
            [None, None],
            [0, 0],
        ),
        ("Maintenance, Repair and Overhaul ([MRO|ORG]) operations will grow.", [None], [0]),
        (
            "[European Aeronautic Defence and Space Company|ORG] ([EADS|ORG]) won the deal.",
            None,
            [0, 0],
        ),
        (
            "Opel vice president [John Smith|PER] wants to cut costs. [Smith|PER] said so.",
            None,
            [0, 0],
        ),
        (
            "GM will not sell Opel to [Magna|ORG|Magna_International!]. [Magna|ORG] is a Canadian "
            "parts maker. [Magna|ORG] declined to comment.",
            ["Magna_International"] * 3,
            [0] * 3,
        ),
        (
            "[Mohamed|PER|NIL!] built a clock. [Mohamed|PER] was honoured. [Mohamed|PER] is 14.",
            [None] * 3,
            [0] * 3,
        ),
        (
            "President [Trump|PER] announced tariffs. [Trump|PER] said they would protect jobs. "
            "Later, [Trump|PER] signed the order. He dined with his wife, [Melania Trump|PER].",
            ["Donald_Trump"] * 3 + ["Melania_Trump"],
            [0, 0, 0, 1],
        ),
        (
            "[Albright|PER] visits Austria\n\n[Madeleine Albright|PER] came. [Albright|PER] left.",
            ["Madeleine_Albright"] * 3,
            [0] * 3,
        ),
        (
            "2 May 2020\r\n[Hooper|PER] wins prize\r\nThe jury chose [Gertrude Hooper|PER].",
            [None, None],
            [0, 0],
        ),
        (
            "[Toyota|ORG] sees growth\n\n[Toyota Financial Services|ORG] did well this year, "
            "analysts said. [Toyota|ORG] expects more.",
            ["Toyota", None, "Toyota"],
            [0, 1, 0],
        ),
        (
            "[Amazon|ORG] reported profits. [Amazon|ORG] said retail sales rose. Its cloud unit, "
            "[Amazon Web Services|ORG], grew 20%.",
            ["Amazon_(company)"] * 2 + ["Amazon_Web_Services"],
            [0, 0, 1],
        ),
        (
            "The truck runs from [Birmingham|city], [Alabama|state] to [Athens|city], "
            "[Georgia|state].",
            ["Birmingham,_Alabama", "Alabama", "Athens,_Georgia", "Georgia_(U.S._state)"],
            [0, 1, 2, 3],
        ),
        (
            "She moved to [London|location], [Ontario|location] last year.",
            ["London,_Ontario", "Ontario"],
            [0, 1],
        ),
    ],
    ids=lambda value: re.sub(r"\W+", "-", value)[:30] if isinstance(value, str) else "",
)
def test_with_the_offline_linker(annotate, marked, wanted, grouped):
    revised = annotate(marked)
    assert (links(revised) if wanted else None, entities(revised)) == (wanted, grouped)
    assert not any("type" in each["changed"] for each in revised["mentions"])


def test_a_surname_that_two_people_share_is_no_third_persons(wide):
    marked = "[Nora Quill|PER] met [Tom Quill|PER]. Later [Quill|PER] left, and [Quill|PER] wrote."
    record = document(marked)
    for each in record["mentions"][2:]:
        each["links"] = {"Timothy_Quill": 0.95, "Mike_Quill": 0.05}
    assert links(revise(record, kb=wide)) == [None] * 4


@pytest.mark.parametrize("name", ["John Carter", "David Jones", "Laura Reagan", "Peter Nixon"])
def test_a_full_name_is_not_offered_its_surnames_namesake(name):
    surname = name.split()[-1]
    record = document(f"Opel vice president [{name}|PER] spoke. [{surname}|PER] then left.")
    record["mentions"][1]["links"] = {f"Jimmy_{surname}": 0.9, f"{surname}_County": 0.1}
    full, _ = revise(record, explain=True, link_threshold=0)["mentions"]
    assert f"Jimmy_{surname}" not in [pair["link"] for pair in full["pairs"]]


@pytest.mark.parametrize("name", ["Laura Davis", "Mary Collins", "Peter Williams"])
def test_a_name_made_of_known_names_is_no_misprint(annotate, name):
    assert links(annotate(f"[{name}|PER] is a nurse.")) == [None]


def test_a_nationality_is_no_language(annotate):
    german, french = links(annotate("The [German|nationality] met [French|nationality] farmers."))
    assert german in ("Germany", "Germans")
    assert french in ("France", "French_people")


def test_an_invented_identifier_is_rejected(wide):
    marked = "[Nokia|company|Q64] opened in [Oslo|city|Q90] with [Angela Merkel|person|Q76]."
    revised = revise(document(marked), kb=wide)
    assert links(revised) == [None] * 3
    assert [each["type"] for each in revised["mentions"]] == ["company", "city", "person"]


@pytest.mark.parametrize(
    "marked",
    [
        "[Hunter Biden|PER|Hunter_Biden] was pardoned by his father, "
        "President [Biden|PER|Joe_Biden].",
        "President [Trump|PER|Donald_Trump] spoke. [Trump|PER|Donald_Trump] waved. Later "
        "[Melania Trump|PER|Melania_Trump] arrived.",
        "[Trump|PER|Donald_Trump] signs\n\nHe came with his wife, "
        "[Melania Trump|PER|Melania_Trump].",
        "[Google DeepMind|ORG|Google_DeepMind] is a subsidiary of [Google|ORG|Google].",
        "[Michael Dell|PER|Michael_Dell] said that [Dell|ORG|Dell] would cut jobs.",
        "The [EU|ORG|European_Union] fined firms. [Emory University|ORG|Emory_University] agreed.",
        "She drove from [Portland|LOC|Portland,_Maine], [Maine|LOC|Maine], to "
        "[Portland|LOC|Portland,_Oregon], [Oregon|LOC|Oregon].",
        "[Georgia|LOC|Georgia_(country)] borders Russia, but [Georgia|LOC|Georgia_(U.S._state)] "
        "borders Florida.",
        "La reine d'[Angleterre|LOC|England] est partie hier soir pour l'[Allemagne|LOC|Germany], "
        "dit la gazette de [Genève|LOC|Geneva] dans son dernier numéro.",
        "Вчера мы написали в [Москву|LOC|Moscow].",
        "Er kam gestern aus [Zürieh|LOC|Zürich] und fuhr nach [Mailand|LOC|Milan] weiter.",
    ],
    ids=lambda value: re.sub(r"\W+", "-", value)[:30],
)
def test_right_answers_stay(marked):
    assert not any(each["changed"] for each in revise(document(marked))["mentions"])


def test_few_probes_change(data):
    changed, count = probes.changed()
    assert len(changed) <= 0.03 * count


@pytest.mark.parametrize("method", ["tools", *METHODS])
@pytest.mark.parametrize(
    ("marked", "grouped"),
    [
        (
            "[Zentrova Corp|organization] bought it. [Zentrova Corporation|organization] sold it. "
            "[Zentrova|organization] stays quiet.",
            [0, 0, 0],
        ),
        ("[Flowgraft|concept] is a method. We ship [Flowgraft|technology] as a library.", [0, 0]),
        ("[张伟|person]和[张伟明|person]都来了。", [0, 1]),
        ("Вчера мы написали [Аркадию Тумару|person]. [Тумар|person] ответил не сразу.", [0, 0]),
        ("[박도윤이|person] 서울에 갔다. [박도윤은|person] 부산을 좋아한다.", [0, 0]),
        ("[Nora Quill|PER] won. [Quill|PER] thanked us. [N. Quill|PER] signed.", [0, 0, 0]),
        ("[Nora Quill|PER] met [Tom Quill|PER]. Then [Quill|PER] left.", [0, 1, 2]),
        ("[Mr Quill|PER] came first. Then [Mrs Quill|PER] came.", [0, 1]),
        ("The [Zorbo X200|MISC] is older than the [Zorbo X300|MISC].", [0, 1]),
        ("[Daniel Vask|PER] is here. [Daniela Vask|PER] is not.", [0, 1]),
        ("The [Bank of Zorbia|ORG] is in [Zorbia|LOC].", [0, 1]),
    ],
)
def test_unlinked_names_of_one_entity_share_an_id(marked, grouped, method):
    assert entities(revise(document(marked), method=method)) == grouped


def test_ids_differ_between_documents_and_a_users_own_is_kept():
    first, second = (document(f"[Nora Quill|PER] {verb}.") for verb in ("won", "lost"))
    ids = [each["mentions"][0]["entity_id"] for each in revise([first, second])]
    assert ids[0] != ids[1]
    given = document("[Nora Quill|PER|NIL0007] won. [Quill|PER] thanked us.")
    assert [each["entity_id"] for each in revise(given)["mentions"]] == ["NIL0007"] * 2


def test_descriptions_settle_namesakes(catalogue):
    annotator = Annotator(None, NameLinker(catalogue), Reviser(catalogue, explain=True))
    boats, bank = (
        annotator.annotate(document(marked))["mentions"][0]
        for marked in (
            "[Mercury|boat engine maker] recalled 4,000 outboard boat engines.",
            "[Mercury|fintech] froze the bank accounts of startups.",
        )
    )
    assert (boats["link"], bank["link"]) == ("C3", "C2")
    assert boats["explanation"]["factors"][0]["source"] == "text"
    assert "“outboard”" in boats["explanation"]["reason"]


def test_a_records_descriptions_count_by_their_words_alone():
    def revised(descriptions):
        record = document("[Vorn|ORG] recalled its outboard boat engines.")
        given = {"links": {"Q1": 0.5, "Q2": 0.5}, "link_descriptions": descriptions}
        return revise(record | {"mentions": [record["mentions"][0] | given]}, explain=True)

    assert links(revised({"Q1": "a savings bank", "Q2": "maker of outboard boat engines"})) == [
        "Q2"
    ]
    irrelevant, none = (revised(each)["mentions"][0] for each in ({"Q2": "a savings bank"}, None))
    assert irrelevant["pairs"] == none["pairs"]


def namesakes(marked, descriptions, names=None, **options):
    record = document(marked)
    record["mentions"][0] |= {
        "links": dict.fromkeys(descriptions, 1 / len(descriptions)),
        "link_names": dict.fromkeys(descriptions, "Vorn") | (names or {}),
        "link_descriptions": descriptions,
    }
    return revise(record, explain=True, **options)["mentions"][0]


def lead(revised):
    """The odds of the link Q2 against Q1."""
    first, second = (
        sum(pair["score"] for pair in revised["pairs"] if pair["link"] == link)
        for link in ("Q1", "Q2")
    )
    return second / first


def test_a_description_counts_by_its_topic_where_it_shares_no_word():
    descriptions = {"Q1": "a heavy metal rock band", "Q2": "a professional baseball team"}
    sport = namesakes("[Vorn|ORG] lost its pitcher and its coach in the playoffs.", descriptions)
    music = namesakes("[Vorn|ORG] lost its drummer and its guitarist.", descriptions)
    assert lead(sport) > 1 > lead(music)


def test_a_reason_quotes_the_words_whose_topic_decided():
    model = copy.deepcopy(Reviser().model)
    model.contextual.together.output["link.description_topic"][-1] += 3
    descriptions = {"Q1": "a heavy metal rock band", "Q2": "a professional baseball team"}
    found = namesakes("[Vorn|ORG] lost its pitcher on Friday.", descriptions, model=model)
    assert found["link"] == "Q2"
    assert found["explanation"]["reason"].startswith("The text has “pitcher”, which goes with")


def test_a_word_of_one_candidates_name_is_no_evidence_for_another():
    def revised(description):
        descriptions = dict.fromkeys(("Q1", "Q2"), description)
        return namesakes("It rained in the province of [Vorn|LOC].", descriptions, names)

    names = {"Q1": "Vorn Province"}
    assert revised("in the province")["pairs"] == revised("")["pairs"]


def test_descriptions_count_less_where_the_linker_has_read_the_context():
    marked = "[Vorn|ORG] recalled its outboard boat engines."

    def effect(names):
        blank = {f"Q{n}": "a savings bank" for n in range(1, 7)}
        described = blank | {"Q2": "maker of outboard boat engines"}
        return lead(namesakes(marked, described, names)) / lead(namesakes(marked, blank, names))

    others = {"Q3": "Askel", "Q4": "Zelby", "Q5": "Morix", "Q6": "Tasdu"}
    assert effect(None) > effect(others) > 1


def test_namesakes_keep_to_the_region_of_the_documents_other_entities():
    record = document("[Vorn|LOC] beat [Zelby|LOC] and [Askel|LOC] on Friday.")
    regions = [{"G1": "Ohio", "G2": "Texas"}, {"G3": "Texas"}, {"G4": "Texas"}]
    for each, name, found in zip(
        record["mentions"], ("Vorn", "Zelby", "Askel"), regions, strict=True
    ):
        each["links"] = dict(zip(found, (0.6, 0.4), strict=False))
        each["link_names"] = dict.fromkeys(found, name)
        each["link_descriptions"] = {link: f"town in {region}" for link, region in found.items()}
    first = revise(record, explain=True)["mentions"][0]
    assert first["link"] == "G2"
    assert "“Zelby”, later, has “Texas” in its description" in first["explanation"]["reason"]


def test_a_catalogues_codes_are_compared_by_their_names(tmp_path):
    (types := tmp_path / "types.tsv").write_text("AAPL\tHardware\nNKE\tFootwear\n")
    (names := tmp_path / "names.tsv").write_text("Apple Inc.\tAAPL\nNike, Inc.\tNKE\n")
    kb = build_kb(tmp_path / "firms.kb", types=types, names=names)
    annotator = Annotator(None, NameLinker(kb), Reviser(kb))
    revised = annotator.annotate(document("[Apple|company] rose, and [Nike|company] fell."))
    assert links(revised) == ["AAPL", "NKE"]


def test_a_word_that_the_tagger_cut_from_a_name_is_not_linked(annotate):
    revised = annotate("[The|ORG] Bank [of|ORG] Zorbia is in the [US|LOC].")
    assert links(revised) == [None, None, "United_States"]


def test_a_lock_is_cited_where_it_spreads():
    record = document("[Magna|ORG|Magna_International!] won. [Magna|ORG|Magna,_Utah] is glad.")
    second = revise(record, explain=True)["mentions"][1]
    assert (second["link"], second["link_source"]) == ("Magna_International", "document")
    assert "earlier, is locked to Magna International" in second["explanation"]["reason"]
