"""NIF as corpora and annotation tools publish it."""

import json

import pytest

from typelink.formats.exports.nif import to_turtle
from typelink.formats.gold.nif import from_turtle

DBR = "http://dbpedia.org/resource/"
TEXT = "Mara Holt moved to Paris."


def nif(*phrases, more=""):
    """Turtle for phrases given as start, end, anchor and further statements."""
    return (
        f"""@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
        @prefix its: <http://www.w3.org/2005/11/its/rdf#> .
        @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        @prefix dul: <http://www.ontologydesignpatterns.org/ont/dul/DUL.owl#> .
        @prefix dbo: <http://dbpedia.org/ontology/> .
        @prefix dbr: <{DBR}> .
        @prefix task: <http://example.com/task/> .
        @prefix own: <http://example.com/catalogue/> .
        @prefix : <http://example.com/task/d#> .
        :text a nif:Context ; nif:isString "{TEXT}" . {more}
        """
    ) + "".join(
        f":p{n} nif:referenceContext :text ; nif:beginIndex {start} ; nif:endIndex {end} ;\n"
        f' nif:anchorOf "{anchor}" ; {rest} .\n'
        for n, (start, end, anchor, rest) in enumerate(phrases)
    )


@pytest.fixture
def gold(save, convert):
    """The type and link of Mara Holt and of Paris, given what is said of each."""

    def run(mara, paris, more=""):
        turtle = nif((0, 9, "Mara Holt", mara), (19, 24, "Paris", paris), more=more)
        (record,) = convert(save("a.ttl", turtle), "nif", "--gold")
        return [(each.get("type"), each.get("link", "unstated")) for each in record["mentions"]]

    return run


@pytest.mark.parametrize("prefix", ["task", "own"])
def test_oke_types_on_entities_and_local_iris(gold, prefix):
    more = f"""{prefix}:Mara a owl:Individual, dul:Role .
        {prefix}:Paris a dul:Place, dbo:Place, dbo:City ; owl:sameAs dbr:Paris ."""
    found = gold(f"its:taIdentRef {prefix}:Mara", f"its:taIdentRef {prefix}:Paris", more)
    assert found == [("Role", None), ("Place", f"{DBR}Paris")]


def test_a_local_iri_that_the_file_does_not_describe_is_nil_too(gold):
    found = gold("its:taIdentRef task:Mara", "its:taIdentRef task:P", "task:P a dul:Place .")
    assert found == [(None, None), ("Place", None)]


def test_a_users_own_catalogue_stays_linked_and_gives_names(save, convert):
    more = 'own:7 a dul:Person ; rdfs:label "Holt, Mara" .'
    turtle = nif((0, 9, "Mara Holt", "its:taIdentRef own:7"), more=more)
    (mention,) = convert(save("a.ttl", turtle), "nif")[0]["mentions"]
    assert mention["links"] == "http://example.com/catalogue/7"
    assert list(mention["link_names"].values()) == ["Holt, Mara"]


def test_labels_as_inception_writes_them(gold):
    paris = "its:taClassRef <urn:ner:capital%20city> ; its:taIdentRef dbr:Paris"
    assert gold("its:taClassRef <urn:PER>", paris) == [
        ("PER", "unstated"),
        ("capital city", f"{DBR}Paris"),
    ]


@pytest.mark.parametrize("iri", ["http://x.org/NIL/mara", "http://x.org/NIL07", f"{DBR}--NME--"])
def test_nil_iris(gold, iri):
    assert gold(f"its:taIdentRef <{iri}>", "its:taIdentRef dbr:Nil")[:2] == [
        (None, None),
        (None, f"{DBR}Nil"),
    ]


def test_bad_escapes_in_iris_cost_nothing(save, cli):
    more = r':x rdfs:label "a <b\n> c" . # <\q'
    mara, paris = r"its:taIdentRef <http://x.org/Holt,\nM\u00e4>", rf"its:taIdentRef <{DBR}\"P\">"
    turtle = nif((0, 9, "Mara Holt", mara), (19, 24, "Paris", paris), more=more)
    done = cli("convert", save("a.ttl", turtle), "--from=nif")
    links = [each["links"] for each in json.loads(done.out)["mentions"]]
    assert links == ["http://x.org/Holt,%5CnMä", f"{DBR}%22P%22"]
    assert "percent-encoded: 3" in done.err


@pytest.mark.parametrize(
    ("phrase", "there"),
    [
        ((0, 9, "mara holt"), "Mara Holt"),
        ((0, 9, "Mara Hold"), "Mara Holt"),
        ((0, 9, "Holt"), "Mara Holt"),
        ((1, 10, "Mara Holt"), "Mara Holt"),
        ((0, 8, "Mara Holt"), "Mara Holt"),
        ((0, 9, "Berlin"), None),
        ((90, 99, "Mara Holt"), None),
    ],
)
def test_one_wrong_anchor_does_not_cost_the_file(save, cli, phrase, there):
    turtle = nif((*phrase, "a nif:Phrase"), (19, 24, "Paris", "a nif:Phrase"))
    done = cli("convert", save("a.ttl", turtle), "--from=nif")
    record = json.loads(done.out)
    assert [each["text"] for each in record["mentions"]] == [*filter(None, [there]), "Paris"]
    assert record.get("unplaced") == (None if there else [phrase[2]])
    assert ("disagree, kept: 1" if there else "`unplaced`: 1") in done.err


def test_in_memory():
    mention = {"start": 19, "end": 24, "text": "Paris"}
    record = {"id": "http://example.com/request_1", "text": TEXT, "mentions": [mention]}
    assert from_turtle(to_turtle([record]), "the request") == [record]


def test_a_span_of_the_whole_text_can_be_the_context_itself():
    whole = f''':text a nif:Phrase ; nif:referenceContext :text ; nif:anchorOf "{TEXT}" ;
        nif:beginIndex 0 ; nif:endIndex {len(TEXT)} .'''
    (record,) = from_turtle(nif(more=whole).encode(), "a")
    assert record["mentions"] == [{"start": 0, "end": len(TEXT), "text": TEXT}]
    (record,) = from_turtle(nif(more=":text nif:referenceContext :text .").encode(), "a")
    assert record["mentions"] == []
