"""Excerpts of the official dumps, each against an independent reading with rdflib or json."""

import json
from collections import defaultdict

import pytest
from rdflib import OWL, RDF, RDFS, Graph, URIRef
from xopen import xopen

from typelink.errors import InputError
from typelink.kb import build_kb
from typelink.kb.identifiers import WIKIDATA, YAGO, class_key

ROOTS = {OWL.Thing, RDF.Property, URIRef(f"{RDF}Resource"), URIRef("http://schema.org/Thing")}
DBPEDIA_TYPES = "dbpedia/instance_types_transitive_en.ttl.bz2"


def graph_of(*paths):
    graph = Graph()
    for path in paths:
        with xopen(path, "rt", encoding="utf-8") as file:
            text = file.read()
        if path.parent.name == "yago3" and path.suffix == ".tsv":
            for row in filter(None, text.splitlines()[1:]):
                _, subject, _, kind, *_ = row.split("\t")
                kind = OWL.Thing if kind == "owl:Thing" else URIRef(YAGO + kind[1:-1])
                graph.add((URIRef(YAGO + subject[1:-1]), RDF.type, kind))
        else:
            graph.parse(data=text, format="xml" if ".owl" in path.name else "turtle")
    return graph


def classes_in(graph, entity):
    return {
        class_key(ancestor)
        for direct in graph.objects(entity, RDF.type)
        for ancestor in graph.transitive_objects(direct, RDFS.subClassOf)
        if isinstance(ancestor, URIRef) and ancestor not in ROOTS
    }


@pytest.mark.parametrize(
    ("types", "taxonomy", "vocabulary"),
    [
        (DBPEDIA_TYPES, ["dbpedia/dbo-2016-05-21.n3.gz"], "dbpedia"),
        (DBPEDIA_TYPES, ["dbpedia/dbo-2018-12-28.owl.gz"], "dbpedia"),
        (DBPEDIA_TYPES, ["dbpedia/dbo-snapshot.ttl.gz"], "dbpedia"),
        ("yago3/yagoTypes.tsv", [], "yago"),
        ("yago3/yagoTypes.ttl", [], "yago"),
        ("yago3/yagoTransitiveType.tsv", [], "yago"),
        ("yago3/yagoTransitiveType.ttl", [], "yago"),
        ("yago4/full-types.nt", [], "other"),
        ("yago4/simple-types.nt", [], "other"),
    ],
)
def test_types(data, tmp_path, types, taxonomy, vocabulary):
    types, *taxonomy = (data / "dumps" / name for name in [types, *taxonomy])
    kb = build_kb(tmp_path / "kb", types=types, taxonomy=taxonomy)
    graph = graph_of(types, *taxonomy)
    entities = [e for e in graph.subjects(RDF.type, unique=True) if "/resource/" in e]
    expected = [classes_in(graph, entity) for entity in entities]
    assert kb.classes_of(list(map(str, entities))) == expected
    titles = {e.partition("/resource/")[2]: c for e, c in zip(entities, expected, strict=True)}
    titles = {title: classes for title, classes in titles.items() if title[2:3] != "/"}
    assert kb.classes_of(list(titles)) == list(titles.values())
    assert (kb.summary.entities, kb.vocabulary) == (sum(map(bool, expected)), vocabulary)


def test_dbpedia_redirects_and_labels(data, tmp_path):
    folder = data / "dumps/dbpedia"
    names = [
        folder / f"{n}_en.ttl.bz2" for n in ("labels", "transitive_redirects", "disambiguations")
    ]
    kb = build_kb(tmp_path / "kb", types=data / "dumps" / DBPEDIA_TYPES, names=names)
    assert kb.find(["Chrysler Horizon"]).keys == ["Simca-Talbot_Horizon"]
    for entity, label in graph_of(names[0]).subject_objects():
        assert kb.find([str(entity)]).keys[0] in kb.candidates(str(label))


def test_yago_4_is_found_by_qid_and_by_title(data, tmp_path):
    types, links = data / "dumps/yago4/full-types.nt", data / "dumps/yago4/sameAs.nt"
    kb, graph = build_kb(tmp_path / "kb", types=types, same_as=links), graph_of(types)
    pairs = [
        (entity, str(other))
        for entity, other in graph_of(links).subject_objects()
        if str(other).startswith((WIKIDATA, "https://en.wikipedia", "http://dbpedia"))
    ]
    assert len(pairs) > 200
    assert kb.classes_of([b for _, b in pairs]) == [classes_in(graph, a) for a, _ in pairs]


def test_yago_4_5(data, tmp_path):
    facts, *taxonomy = (
        data / "dumps/yago4.5" / name
        for name in ("05-yago-final-wikipedia.tsv", "05-yago-final-taxonomy.tsv", "yago-schema.ttl")
    )
    kb = build_kb(tmp_path / "kb", types=facts, taxonomy=taxonomy)
    assert kb.sample(9) == ["Elvis"]
    assert kb.classes_of(["Elvis"]) == [
        classes_in(graph_of(facts, *taxonomy), URIRef(YAGO + "Elvis"))
    ]
    schema = build_kb(tmp_path / "schema", types=[facts, taxonomy[1]])  # its prefixes lack the #
    assert schema.classes_of(["http://schema.org/Person"]) == [set()]
    edges = graph_of(taxonomy[1]).subject_objects(URIRef(str(RDFS.subClassOf).replace("#", "")))
    edges = [
        (class_key(child), class_key(parent)) for child, parent in edges if parent not in ROOTS
    ]
    assert len(edges) > 20
    assert all(parent in schema.close([child]) for child, parent in edges)


@pytest.mark.parametrize("name", ["sample-dump-20150815.json.gz", "sample_wikidata_items.json.bz2"])
def test_wikidata(data, tmp_path, name):
    kb = build_kb(tmp_path / "kb", types=data / "dumps/wikidata" / name)
    with xopen(data / "dumps/wikidata" / name, "rt", encoding="utf-8") as file:
        items = json.loads(file.read().replace(",\n]", "]"))
    items, graph = [item for item in items if item["type"] == "item"], Graph()
    for item in items:
        for prop, predicate in [("P31", RDF.type), ("P279", RDFS.subClassOf)]:
            ranked = defaultdict(list)
            for statement in dict(item["claims"]).get(prop, []):
                ranked[statement["rank"]].append(statement["mainsnak"])
            for snak in ranked["preferred"] or ranked["normal"]:
                number = snak.get("datavalue", {}).get("value", {}).get("numeric-id", 35120)
                if number != 35120:
                    graph.add((URIRef(item["id"]), predicate, URIRef(f"Q{number}")))
    for item in items:
        links = [item["id"], dict(item["sitelinks"]).get("enwiki", {}).get("title", item["id"])]
        assert kb.classes_of(links) == [classes_in(graph, URIRef(item["id"]))] * 2
    assert kb.summary.entities > 50


def test_wikidata_rdf_sitelinks_and_a_cut_dump(data, tmp_path):
    (types := tmp_path / "types.tsv").write_text("Q31\tQ6256\n")
    folder = data / "dumps/wikidata"
    kb = build_kb(tmp_path / "kb", types=[types, folder / "nt-dump-head.nt"], languages=["an"])
    assert kb.classes_of(["https://an.wikipedia.org/wiki/Belchica"]) == [{"Q6256"}]
    assert kb.summary.entities == 1
    with pytest.raises(InputError, match="cut short"):
        build_kb(tmp_path / "cut", types=folder / "dump-head-unterminated.json.gz")
