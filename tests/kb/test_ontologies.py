"""SKOS, OWL and OBO, whose entities are the taxonomy's own nodes, and the names of things."""

import json

import pytest
from rdflib import Graph

from typelink.errors import InputError

EX, OBO = "http://example.org/", "http://purl.obolibrary.org/obo/"
IN = "http://www.geneontology.org/formats/oboInOwl#"
PREFIXES = f"""
@prefix : <{EX}> . @prefix obo: <{OBO}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix schema: <http://schema.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix dbr: <http://dbpedia.org/resource/> .
@prefix in: <{IN}> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""
SKOS = """
:scheme a skos:ConceptScheme .
:places a skos:Concept ; skos:prefLabel "Orte"@de, "Places"@en ; skos:narrower :cities .
:cities a skos:Concept ; skos:altLabel "Towns"@en ; skos:prefLabel "Cities"@en .
:oslo skos:prefLabel "Oslo"@no ; skos:altLabel "Christiania" ; skos:broader :cities .
"""
OWL = """
obo:HP_1 a owl:Class ; rdfs:label "Disease" ; rdfs:comment "A remark." .
obo:HP_2 a owl:Class ; rdfs:label "Cancer" ; in:hasExactSynonym "Malignancy" ;
    in:hasRelatedSynonym "Growth" ; in:hasAlternativeId "HP:7" ;
    rdfs:comment "See also." ; obo:IAO_0000115 'A "bad" [growth].' ;
    rdfs:subClassOf obo:HP_1, [ a owl:Restriction ; owl:someValuesFrom obo:HP_5 ] .
obo:HP_3 a owl:Class ; owl:deprecated true ; obo:IAO_0100001 obo:HP_2 .
:partOf a owl:ObjectProperty .
"""
OBO_FILE = """format-version: 1.2

[Term]
id: HP:1
name: Disease
comment: A remark.

[Term]
id: HP:2
name: Cancer
alt_id: HP:7
synonym: "Malignancy" EXACT []
synonym: "Growth" RELATED []
is_a: HP:1 ! Disease
relationship: part_of HP:5
comment: See also.
def: "A \\"bad\\" [growth]." [http://example.org/Category\\:Leaf, a b]
xref: http://example.org/index.php/Category\\:Leaf
creation_date: last week

[Term]
id: HP:3
is_obsolete: true
replaced_by: HP:2

[Typedef]
id: part_of
"""
OBO_GRAPHS = {
    "nodes": [
        {
            "id": OBO + "HP_1",
            "lbl": "Disease",
            "type": "CLASS",
            "meta": {"comments": ["A remark."]},
        },
        {
            "id": OBO + "HP_2",
            "lbl": "Cancer",
            "meta": {
                "definition": {"val": 'A "bad" [growth].', "xrefs": []},
                "synonyms": [
                    {"pred": "hasExactSynonym", "val": "Malignancy"},
                    {"pred": "hasRelatedSynonym", "val": "Growth"},
                ],
                "basicPropertyValues": [{"pred": f"{IN}hasAlternativeId", "val": "HP:7"}],
            },
        },
        {
            "id": OBO + "HP_3",
            "meta": {
                "deprecated": True,
                "basicPropertyValues": [{"pred": OBO + "IAO_0100001", "val": "HP:2"}],
            },
        },
        {"id": OBO + "BFO_50", "lbl": "part of", "type": "PROPERTY"},
    ],
    "edges": [
        {"sub": OBO + "HP_2", "pred": "is_a", "obj": OBO + "HP_1"},
        {"sub": OBO + "HP_2", "pred": OBO + "BFO_50", "obj": OBO + "HP_5"},
    ],
}


def written(text, name):
    graph = Graph().parse(data=PREFIXES + text)
    syntax = {"ttl": "turtle", "rdf": "pretty-xml", "owl": "xml", "jsonld": "json-ld", "nt": "nt"}
    syntax["json"] = "json-ld"
    return {name: graph.serialize(format=syntax[name.partition(".")[2]])}


@pytest.mark.parametrize("name", ["a.ttl", "a.rdf", "a.nt", "a.jsonld", "a.json"])
def test_skos_concepts_are_entities_and_classes(build, name):
    kb = build(types=(file := written(SKOS, name)), names=file)
    places, cities, oslo = (EX + each for each in ("places", "cities", "oslo"))
    assert kb.classes_of([oslo, places, EX + "scheme"]) == [{oslo, cities, places}, {places}, set()]
    assert kb.class_names()[cities] == ("Cities", "Towns")
    assert kb.class_names()[places] == ("Places",)
    assert kb.entity_names([oslo, places, "X"]) == ["Oslo", "Places", None]
    assert kb.candidates("Christiania") == {oslo: 0.5}


@pytest.mark.parametrize("name", ["a.ttl", "a.rdf", "a.nt", "a.json"])
def test_labels_and_definitions_on_nodes_of_their_own(build, name):
    text = """
    :maize a skos:Concept ; xl:prefLabel :l1, :l2 ; xl:altLabel [ xl:literalForm "Corn"@en ] ;
        skos:scopeNote "Use for the plant."@en ; skos:definition "Ein Getreide."@de, :d1 .
    :l1 a xl:Label ; xl:literalForm "Mais"@de . :l2 a xl:Label ; xl:literalForm "Maize"@en .
    :d1 <http://www.w3.org/1999/02/22-rdf-syntax-ns#value> "A cereal."@en .
    """
    kb, maize = build(types=(file := written(text, name)), names=file), EX + "maize"
    assert (kb.sample(9), kb.entity_names([maize])) == ([maize], ["Maize"])
    assert (kb.candidates("maize"), kb.candidates("corn")) == ({maize: 1}, {maize: 0.5})
    assert kb.descriptions([maize]) == ["A cereal."]


def test_dbpedia_s_abstracts_are_cut_short(build):
    text = f'dbr:Oslo rdfs:comment "Eine Stadt."@de, "A city{" by the sea" * 40}."@en .'
    (found,) = build(types="Oslo\tCity\n", descriptions=written(text, "a.nt")).descriptions(
        ["Oslo"]
    )
    assert found.startswith("A city by the sea")
    assert len(found) <= 200


def test_skos_as_the_taxonomy_of_a_table(build):
    kb = build(types=f"Oslo\t{EX}cities\n", taxonomy={"a.ttl": PREFIXES + SKOS})
    assert kb.classes_of(["Oslo"]) == [{EX + "cities", EX + "places"}]
    assert (kb.summary.entities, kb.class_names()[EX + "places"]) == (1, ("Places",))


@pytest.mark.parametrize(
    ("file", "start"),
    [
        (written(OWL, "a.owl"), OBO + "HP_"),
        (written(OWL, "a.ttl"), OBO + "HP_"),
        (written(OWL.replace("obo:IAO_0100001", "in:replacedBy"), "a.ttl"), OBO + "HP_"),
        ({"a.json": json.dumps({"graphs": [OBO_GRAPHS]}, indent=2)}, OBO + "HP_"),
        ({"a.obo": OBO_FILE}, "HP:"),
        ({"a.txt": OBO_FILE.partition("\n\n")[2].strip().replace("\n", "\r")}, "HP:"),
    ],
    ids=["owl", "turtle", "replacedBy", "OBO Graphs", "obo", "obo without a header"],
)
def test_an_ontology_s_terms_are_entities_in_either_spelling(build, file, start):
    kb = build(types=file, names=file)
    links, cancer = ["HP:2", OBO + "HP_2", "HP:7", start + "3"], start + "2"
    assert kb.classes_of(links) == [{start + "1", cancer}] * 4
    assert kb.entity_names(links) == ["Cancer"] * 4
    assert kb.class_names() == {start + "1": ("Disease",), cancer: ("Cancer", "Malignancy")}
    assert kb.candidates("growth") == {cancer: 0.125}
    assert kb.candidates("malignancy") == {cancer: 0.5}
    assert kb.descriptions(["HP:1", "HP:2"]) == ["A remark.", 'A "bad" [growth].']
    assert kb.summary.entities == 2


def test_the_classes_of_many_individuals_are_no_entities(build):
    text = ":City a owl:Class ; rdfs:subClassOf :Place . :oslo a :City . :rome a :City ."
    assert build(types={"a.ttl": PREFIXES + text}).sample(9) == [EX + "oslo", EX + "rome"]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ({"a.obo": OBO_FILE.replace("is_a: ", "is_a ")}, "a.obo, line 14: .*not valid OBO"),
        ({"a.obo": OBO_FILE.encode().replace(b"Cancer", b"\xe9")}, "a.obo.*not valid OBO"),
        ({"a.owl": '<?xml version="1.0"?>\n<Ontology xmlns="x"></Ontology>'}, "save it as RDF/XML"),
        ({"a.json": json.dumps({"graphs": [OBO_GRAPHS]})[:-9]}, "not valid OBO Graphs"),
        ({"a.ofn": "Prefix(:=<http://example.org/>)\nOntology()"}, "save it as RDF/XML"),
    ],
)
def test_what_cannot_be_read(build, file, message):
    with pytest.raises(InputError, match=message):
        build(types=file)


def test_a_taxonomy_that_shares_no_class_with_the_types(build, caplog):
    build(types="X\tHP:2\n", taxonomy=written(OWL, "a.owl"))
    assert "such as HP:2, is in the taxonomy" in caplog.text


def test_a_yago_article_by_its_url(build):
    text = (
        ':E a schema:Person ; schema:url "https://en.wikipedia.org/wiki/Elvis_P", "http://e.org" .'
    )
    kb = build(types={"a.ttl": PREFIXES + text})
    assert kb.classes_of(["Elvis P", "http://e.org"]) == [{"schema:Person"}, set()]


@pytest.mark.parametrize(
    ("role", "text"),
    [
        ("labels", "C04\tNeoplasms\tTumours\nC05\tBones\n"),
        ("labels", "code,synonyms,label\nC04,Tumours,Neoplasms\n"),
        ("names", "id\tlabel\taltLabel\nC04\tNeoplasms\tTumours\nC05\tBones\n"),
        ("names", "Neoplasms\tC04\nTumours\tC04\n"),
    ],
)
def test_a_table_names_classes(build, role, text):
    kb = build(types="D1\tC04.5\n", taxonomy="C04.5\tC04\n", **{role: text})
    assert kb.class_names() == {"C04": ("Neoplasms", "Tumours"), "C04.5": ()}


def test_titles_need_no_label_and_anchors_name_only_opaque_entities(build):
    labels = 'dbr:New_York rdfs:label "New York"@en . dbr:EBay rdfs:label "eBay"@en .'
    kb = build(
        types="New_York\tCity\nEBay\tCompany\nBand\tWork\nQ1234567\tBand\n",
        labels={"a.ttl": PREFIXES + labels, "b.tsv": "Band\tBand\nNYC\tThe old page\n"},
        redirects="NYC\tNew_York\n",
        names="Big Apple\tNew_York\t9\nQueen\tQ1234567\t9\nthey\tQ1234567\t2\nfirm\tCompany\t1\n",
    )
    assert kb.entity_names(["NYC", "EBay", "Band", "Q1234567"]) == [None, "eBay", None, "Queen"]
    assert (kb.summary.labels, kb.class_names()["Company"]) == (2, ())


def test_wikidata_s_labels(build):
    def item(qid, label, claim, value):
        claims = {claim: [{"mainsnak": {"datavalue": {"value": {"id": value}}}}]}
        labels = {"fr": {"value": "x"}, "mul": {"value": label}}
        aliases = {"en": [{"value": "town"}]}
        texts = {"labels": labels, "aliases": aliases, "descriptions": {"en": {"value": claim}}}
        return json.dumps({"id": qid, "claims": claims, **texts})

    kb = build(
        types=item("Q64", "Berlin", "P31", "Q515") + "\n" + item("Q515", "city", "P279", "Q2")
    )
    assert kb.entity_names(["Q64"]) == ["Berlin"]
    assert kb.descriptions(["Q64"]) == ["P31"]
    assert kb.class_names() == {"Q515": ("city", "town"), "Q2": ()}


def test_look_ups_and_builds_show_names_as_plain_text(build, cli, tmp_path):
    kb = build(types="Q64\tQ515\tCity\n", labels="Q64\tBer\x1b[2Jlin\nQ515\tcity\nCity\tcity\n")
    assert cli("kb", "lookup", kb.path, "Q64").out == "Q64 (Ber\\x1b[2Jlin)\tCity\tQ515 (city)\n"
    found = cli("kb", "lookup", kb.path, "Q64", "\x9b", "--json").out
    assert json.loads(found.splitlines()[0])["class_names"] == {"Q515": "city", "City": "city"}
    assert "\x9b" not in found
    sources = ["--types", tmp_path / "types.tsv", "--labels", tmp_path / "labels.tsv"]
    shown = cli("kb", "build", *sources, "-o", kb.path).err
    assert "Q64 (Ber\\x1b[2Jlin) has the classes City, Q515 (city)" in shown


def test_a_remote_context_is_refused_with_a_remedy(build):
    with pytest.raises(InputError, match="never fetched; paste that context in"):
        build(types={"a.json": '{"@context": "urn:example:context", "@id": "urn:example:1"}'})
