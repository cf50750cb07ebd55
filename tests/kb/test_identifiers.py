import random
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import NamedNode

from typelink.kb.identifiers import (
    class_iris,
    class_key,
    class_vocabulary,
    entity_iri,
    entity_key,
    entity_keys,
)

SPELLINGS = {
    "Zürich_(band)": [
        " Zürich (band) ",
        "Zu\u0308rich_(band)",
        "Z%C3%BCrich_%28band%29",
        "https://en.wikipedia.org/wiki/Z%C3%BCrich_(band)#History",
        "https://en.m.wikipedia.org/wiki/zürich_(band)?oldid=1",
        "en.wikipedia.org/w/index.php?title=Zürich+(band)&action=view",
        "http://dbpedia.org/resource/Zürich_(band)",
        "<https://dbpedia.org/page/Zürich_(band)>",
        "dbpedia:Zürich_(band)",
        "dbr:Zürich_(band)",
    ],
    "Q42": [  # report 17
        "wd:Q42",
        "wikidata:Q42",
        "http://www.wikidata.org/entity/Q42",
        "https://www.wikidata.org/wiki/Q42",
        "http://wikidata.dbpedia.org/resource/Q42",
    ],
    "C++": ["C%2B%2B", "http://dbpedia.org/resource/C++", "https://en.wikipedia.org/wiki/C++"],
    "100%": ["100%25", "http://dbpedia.org/resource/100%", "dbr:100%25"],
    "AC/DC": ["https://en.wikipedia.org/wiki/AC/DC", "AC%2FDC"],
    "Who?": ["https://en.wikipedia.org/wiki/Who?", "http://dbpedia.org/resource/Who%3F"],
    "Star_Wars:_Rebels": ["Star Wars: Rebels", "dbr:Star_Wars:_Rebels"],
    "http://de.dbpedia.org/resource/Paris": ["https://de.wikipedia.org/wiki/Paris"],
    "dbpedia:Q106": ["http://dbpedia.org/resource/Q106", "https://en.wikipedia.org/wiki/Q106"],
}
CLASSES = {
    "Person": ["DBpedia:Person", "dbo:Person", "<http://dbpedia.org/ontology/Person>"],
    "schema:Person": ["Schema:Person", "https://schema.org/Person"],
    "foaf:Person": ["Http://xmlns.com/foaf/0.1/Person"],  # report 18
    "dul:Agent": ["DUL:Agent", "http://www.ontologydesignpatterns.org/ont/dul/DUL.owl#Agent"],
    "Q5": ["Wikidata:Q5", "http://www.wikidata.org/entity/Q5"],
    "CausalAgent100007347": [
        "<wordnet_causal_agent_100007347>",
        "http://yago-knowledge.org/resource/wordnet_causal_agent_100007347",
        "http://dbpedia.org/class/yago/CausalAgent100007347",
        "yago:CausalAgent100007347",
    ],
    "WikicatLivingPeople": ["<wikicat_Living_people>", "wikicategory_Living_people"],
    "YagoLegalActor": ["<yagoLegalActor>"],
    "yago:Singer": ["http://yago-knowledge.org/resource/Singer"],
    "http://example.org/Person": ["Http://example.org/Person"],
}


@pytest.mark.parametrize(("key", "spellings"), SPELLINGS.items())
def test_spellings_of_an_entity_meet(key, spellings):
    assert {entity_key(link) for link in [key, entity_iri(key), *spellings]} == {key}


def test_distinct_entities_stay_apart():
    links = ["C", "C++", "C#", "AIDS", "Aids", "aids", "100", "100%", "100%Fun", "A_1", "A__1"]
    links += ["Paris", "https://fr.wikipedia.org/wiki/Paris", "https://de.wikipedia.org/wiki/Paris"]
    links += [
        "Q106",
        "dbr:Q106",
        "q106",
        "http://a.org/Paris",
        "http://a.org/a#1",
        "http://a.org/a",
    ]
    assert len(set(map(entity_key, links))) == len(links)


@pytest.mark.parametrize(("key", "spellings"), CLASSES.items())
def test_spellings_of_a_class_meet(key, spellings):
    assert {class_key(name) for name in [key, *class_iris(key), *spellings]} == {key}


@pytest.mark.parametrize("name", ["yago:Singer", "yago:Person_Q110551885", "schema:Person"])
def test_yago_4_is_not_taken_for_yago_3(name):
    assert class_vocabulary(class_key(name)) == "other"


@given(st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="%"), min_size=1))
def test_a_title_survives_its_iri(rest):
    key = entity_key(f"A{rest}")
    assert entity_key(NamedNode(entity_iri(key)).value) == key
    assert entity_key(f"https://en.wikipedia.org/wiki/{quote(key)}") == key


@given(st.sampled_from(["", "dbr:", "http://a.org/", "yago:", "<", "wd:Q"]), st.text())
def test_any_text_gives_a_key_without_spaces_and_a_valid_iri(start, text):
    assert len(entity_key(start + text).split()) <= 1
    NamedNode(entity_iri(start + text))
    assert isinstance(class_key(start + text), str)


def test_many_links_get_the_keys_that_each_would():
    chance = random.Random(0)
    parts = ["http://dbpedia.org/resource/", "A", "b", "Q9", " ", "%20", ":", "/", "<", ">", "é"]
    for extra in ([], ["\n", "\t", "e\u0301", "\xa0"]):
        links = ["".join(chance.choices(parts + extra, k=chance.randrange(4))) for _ in range(2000)]
        for start in range(0, len(links), 5):
            some = links[start : start + 5]
            assert entity_keys(some) == list(map(entity_key, some))
    assert entity_keys([]) == []
