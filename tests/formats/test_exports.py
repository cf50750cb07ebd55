"""NIF and neleval in both directions, CSV and RDF, each checked by an independent reader."""

import collections
import collections.abc
import csv
import io
import json

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from pynif import NIFCollection

from typelink import formats

DBR = "http://dbpedia.org/resource/"
NASTY = '=HYPERLINK("a","<b>") \\ """\r\n😀'
RECORD = {
    "id": "a b#1",
    "text": f"{NASTY} NILFS Bo he",
    "mentions": [
        {"start": 0, "end": 30, "type": "{O <G>", "link": '"Q" <A>', "confidence": 0.25},
        {"start": 31, "end": 36, "types": {"PER": 0.1, "MISC": 0.9}, "links": {"NILFS": 0.5}},
        {"start": 37, "end": 39, "types": "PER", "type": "PER", "link": None},
        {"start": 40, "end": 42},
    ],
    "coreference": [{"mentions": [2, 3]}],
}
PREFIXES = """
@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
@prefix its: <http://www.w3.org/2005/11/its/rdf#> .
@prefix dbr: <http://dbpedia.org/resource/> .
@prefix : <http://example.com/doc#> .
"""


@pytest.fixture
def export(save, cli):
    def run(format, *more, record=RECORD):
        path = save("r.jsonl", json.dumps(record))
        return cli("convert", path, "--from=records", "--to", format, *more).out

    return run


def test_pynif_reads_the_nif(export):
    (context,) = NIFCollection.loads(export("nif"), format="turtle").contexts
    assert (context.mention, context.endIndex) == (RECORD["text"], 42)
    phrases = sorted(context.phrases, key=lambda phrase: phrase.beginIndex)
    assert [(each.beginIndex, each.endIndex, each.mention) for each in phrases] == [
        (0, 30, NASTY),
        (31, 36, "NILFS"),
        (37, 39, "Bo"),
        (40, 42, "he"),
    ]
    assert [each.taIdentRef for each in phrases] == [
        f"{DBR}%22Q%22_%3CA%3E",
        f"{DBR}NILFS",
        "http://example.org/documents/a%20b%231#notInWiki/Bo",
        None,
    ]
    assert [each.score for each in phrases] == [0.25, 0.5, None, None]
    assert "http://dbpedia.org/ontology/Person" in phrases[2].taClassRef


@given(name=st.text(min_size=1), rest=st.text(), label=st.text(min_size=1), key=st.text())
def test_any_text_survives_nif(tmp_path_factory, name, rest, label, key):
    mention = {"start": 0, "end": len(name), "text": name, "type": label, "link": None}
    record = {"id": key, "text": name + rest, "mentions": [mention]}
    path = tmp_path_factory.getbasetemp() / "any.ttl"
    formats.write([record], path, "nif")
    assert list(formats.read(path, "nif", gold=True)) == [record]
    literals = {str(value) for value in rdflib.Graph().parse(path).objects()}
    assert {name, name + rest} <= literals


def test_nif_aliases_rivals_and_structure(save, convert):
    turtle = f"""{PREFIXES}
    :text a nif:Context ; nif:isString "😀 Rome Oslo" .
    :s a nif:Sentence ; nif:referenceContext :text ; nif:beginIndex 0 ; nif:endIndex 12 .
    :a nif:referenceContext :text ; nif:beginIndex 3 ; nif:endIndex 7 ; nif:anchorOf "Rome" ;
       its:taIdentRef <http://www.wikidata.org/entity/Q220>, dbr:Rome ; its:taConfidence 0.9 .
    :b nif:referenceContext :text ; nif:beginIndex 8 ; nif:endIndex 12 ; nif:anchorOf "Oslo" ;
       nif:annotationUnit [ its:taIdentRef dbr:Oslo ; its:taConfidence 0.6 ],
           [ its:taIdentRef <http://aksw.org/notInWiki/Oslo> ; its:taConfidence 0.1 ] .
    """
    (record,) = convert(save("a.ttl", turtle), "nif")
    assert record["id"] == "http://example.com/doc"
    assert record["mentions"] == [
        {"start": 2, "end": 6, "text": "Rome", "links": {f"{DBR}Rome": 0.9}},
        {"start": 7, "end": 11, "text": "Oslo", "links": {f"{DBR}Oslo": 0.6, "NIL": 0.1}},
    ]


def test_other_rdf_is_not_nif(save, refusal):
    assert "not NIF" in refusal(save("a.ttl", f"{PREFIXES} :a :b :c ."), "nif")
    assert "line 6" in refusal(save("b.ttl", f"{PREFIXES} :a :b ."), "nif")


def test_the_graph_answers_sparql(export):
    graph = rdflib.Graph().parse(data=export("rdf"), format="turtle")
    rows = graph.query(
        """SELECT ?type ?name ?anchor WHERE {
             ?entity a ?type ; rdfs:label ?name ; gaf:denotedBy ?mention .
             ?mention nif:anchorOf ?anchor ; itsrdf:taIdentRef ?entity }"""
    )
    assert {tuple(map(str, row)) for row in rows} == {
        ("urn:typelink:type:%7BO%20%3CG%3E", '"Q" <A>', NASTY),
        ("urn:typelink:type:MISC", "NILFS", "NILFS"),
        ("urn:typelink:type:PER", "Bo", "Bo"),
        ("urn:typelink:type:PER", "Bo", "he"),
    }


def test_neleval_reads_the_table(export, monkeypatch):
    monkeypatch.setattr(collections, "Sequence", collections.abc.Sequence, raising=False)
    from neleval.annotation import Annotation

    rows = [Annotation.from_string(line) for line in export("neleval").splitlines()]
    assert {row.docid for row in rows} == {"a%20b#1"}
    assert [(row.start, row.end, row.kbid, row.score, row.type) for row in rows] == [
        (0, 29, f"{DBR}%22Q%22_%3CA%3E", 0.25, "%7BO%20<G>"),
        (31, 35, f"{DBR}NILFS", 0.5, "MISC"),
        (37, 38, None, 1.0, "PER"),
        (40, 41, None, 1.0, "NA"),
    ]
    titles = export("neleval", "--link-spelling", "title").splitlines()
    assert [line.split("\t")[3] for line in titles[:2]] == ['"Q"_<A>', f"{DBR}NILFS"]


def test_neleval_goes_back_as_it_came(save, cli):
    table = "d\t0\t3\tE007\t0.5\tPER\nd\t5\t5\tNIL012\t1.0\tORG\n"
    assert cli("convert", save("a.tsv", table), "--from=neleval", "--to=neleval").out == table


def test_neleval_candidates_and_gold(save, convert):
    table = '\ufeffd\t0\t3\tA\t0.6\tPER\tB\t0.4\t{"type":"ORG"}\r\n\r\n'
    table += "e\t0\t0\r\nd\t5\t6\tA\t7\tPER\tB\t9\tPER\t\r\n"
    path = save("a.tsv", table)
    first, second = convert(path, "neleval")
    assert first["mentions"] == [
        {"start": 0, "end": 4, "types": {"PER": 0.6, "ORG": 0.4}, "links": {"A": 0.6, "B": 0.4}},
        {"start": 5, "end": 7, "types": "PER", "links": {"B": 9, "A": 7}},
    ]
    assert second["mentions"] == [{"start": 0, "end": 1, "links": "NIL"}]
    assert convert(path, "neleval", "--gold")[1]["mentions"] == [
        {"start": 0, "end": 1, "link": None}
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("d,0,3,A", "separated by tabs"), ("d\t0\t3\tA\t0,5\tPER", "'0,5'"), ("d\t9\t3", "order")],
)
def test_bad_neleval_rows_are_named(save, refusal, row, cause):
    message = refusal(save("a.tsv", f"d\t0\t1\n{row}\n"), "neleval")
    assert "a.tsv, line 2: " in message
    assert cause in message


def test_csv_cells_stay_text(export):
    rows = list(csv.DictReader(io.StringIO(export("csv"), newline="")))
    assert [row["text"] for row in rows] == [f"'{NASTY}", "NILFS", "Bo", "he"]
    assert [row["link"] for row in rows] == ['"Q" <A>', "NILFS", "", ""]
    assert [row["link_status"] for row in rows] == ["linked", "linked", "nil", "no-candidates"]
    assert rows[1]["type"] == rows[1]["tools_type"] == "MISC"


def test_neleval_as_r_quotes_it(save, convert):
    quoted = convert(save("a.tsv", '"d"\t0\t3\t"""Q"""\t1\t"PER"\n'), "neleval")
    assert quoted == convert(save("b.tsv", 'd\t0\t3\t"Q"\t1\tPER\n'), "neleval")
    assert quoted[0]["mentions"][0]["links"] == {'"Q"': 1.0}


def test_an_unrevised_export_scores_as_the_tools_do(data, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(collections, "Sequence", collections.abc.Sequence, raising=False)
    from neleval.annotation import Annotation

    gold, revised = data / "tracks/aida-classic/test.gold.jsonl.gz", tmp_path / "revised.jsonl"
    candidates = data / "tracks/aida-classic/test.candidates.jsonl.gz"
    cli("revise", candidates, "--method=tools", "-o", revised)

    def linked(path):
        lines = cli("convert", path, "--from=records", "--to=neleval").out.splitlines()
        rows = map(Annotation.from_string, lines)
        return {(row.span, row.kbid, row.type) for row in rows if row.is_linked}

    right, given = linked(gold), linked(candidates)
    expected = json.loads(cli("evaluate", gold, revised, "--json").out)["type+link"]["f1"]
    assert 2 * len(right & given) / (len(right) + len(given)) == pytest.approx(expected)
