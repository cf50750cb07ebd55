import gzip
import json

import pytest

CONLL = """-DOCSTART- -X- O O

Visit NN O O
New NNP I-NP I-LOC

York NNP I-NP I-LOC
Ohio NNP I-NP B-LOC
Bo NNP I-NP I-PER
"""
ANNOTATIONS = """-DOCSTART- (1 A)
-DOCSTART- (2 B)

-DOCSTART- (3testa Visit)
1\tNew_York\thttp://en.wikipedia.org/wiki/New_York\t1\t/m/1
3\tOhio\\u0027s\thttp://en.wikipedia.org/wiki/Ohio's\t2
4\t--NME--
"""
CAT = """<Document doc_id="7">
<token t_id="1" sentence="0">Acme</token><token t_id="2" sentence="0">hires</token>
<token t_id="3" sentence="1">It</token><token t_id="4" sentence="1">Acme</token>
<token t_id="5" sentence="1">Inc</token>
<Markables>
<ENTITY_MENTION m_id="1" syntactic_type="NAM"><token_anchor t_id="1"/></ENTITY_MENTION>
<ENTITY_MENTION m_id="2" syntactic_type="PRO"><token_anchor t_id="3"/></ENTITY_MENTION>
<ENTITY_MENTION m_id="3" syntactic_type="PRE.NAM"><token_anchor t_id="4"/><token_anchor t_id="5"/>
</ENTITY_MENTION>
<EVENT_MENTION m_id="4" pred="hire"><token_anchor t_id="2"/></EVENT_MENTION>
<ENTITY m_id="5" ent_type="ORG" instance_id="O1" external_ref="http://dbpedia.org/page/Acm%C3%A9 "/>
</Markables><Relations>
<REFERS_TO><source m_id="1"/><source m_id="2"/><source m_id="3"/><target m_id="5"/></REFERS_TO>
<HAS_PARTICIPANT sem_role="Arg0"><source m_id="4"/><target m_id="1"/></HAS_PARTICIPANT>
</Relations></Document>"""


def answers(records):
    return {
        (record["id"], each["start"], each["end"], each["text"], each["type"], each["link"])
        for record in records
        for each in record["mentions"]
    }


def track(data, name):
    with gzip.open(data / f"tracks/{name}.gold.jsonl.gz") as lines:
        return answers(map(json.loads, lines))


def test_aida_joins_neighbours_unless_it_starts_a_mention(save, convert, refusal):
    conll = save("eng.testa", CONLL)
    assert "--annotations" in refusal(conll, "aida")
    annotations = save("AIDA-YAGO2-annotations.tsv", ANNOTATIONS)
    assert answers(convert(conll, "aida")) == {
        ("3testa", 6, 14, "New\nYork", "LOC", "New_York"),
        ("3testa", 15, 19, "Ohio", "LOC", "Ohio's"),
        ("3testa", 20, 22, "Bo", "PER", None),
    }
    assert "name CoNLL-2003's eng.train" in refusal(annotations, "aida")
    assert "does not tag" in refusal(
        save("b", CONLL.replace("Visit NN O O\n", "A N O O\n" * 2)), "aida"
    )
    assert "has 3 documents" in refusal(save("c", CONLL * 3), "aida")


@pytest.mark.parametrize(
    ("file", "split", "count"),
    [("train", "train", 23396), ("testa", "dev", 5917), ("testb", "test", 5616)],
)
def test_real_aida(data, convert, file, split, count):
    records = convert(data / f"corpora/aida/eng.{file}.gz", "aida")
    assert sum(len(each["mentions"]) for each in records) == count
    assert answers(records) == track(data, f"aida-classic/{split}")


def test_meantime_names_chains_and_roles(save, convert):
    (record,) = convert(save("a.xml", CAT), "meantime")
    assert (record["text"], record["partial"]) == ("Acme hires\nIt Acme Inc", True)
    assert answers([record]) == {
        ("7", 0, 4, "Acme", "ORG", "Acmé"),
        ("7", 14, 22, "Acme Inc", "ORG", "Acmé"),
    }
    assert record["coreference"] == [{"mentions": [0, 1]}]
    assert record["mentions"][0]["roles"] == {"hire:Arg0": 1.0}


def test_meantime_without_the_cross_document_layer_annotates_no_links(save, convert):
    (record,) = convert(save("a.xml", CAT.replace('instance_id="O1"', "")), "meantime")
    assert ["link" in each for each in record["mentions"]] == [False, False]


def test_real_meantime(data, convert):
    records = convert(data / "corpora/meantime-english.zip", "meantime")
    assert len(records) == 120
    assert answers(records) ^ track(data, "meantime-crf/test") == {
        ("8983", 455, 464, "Air India", "ORG", "Air_India")
    }


def test_tac_queries_with_and_without_offsets(save, convert, refusal, tmp_path):
    queries = save(
        "q.xml",
        "<kbpentlink>"
        '<query id="q1"><name>Ada</name><docid>d.1</docid></query>'
        '<query id="q2"><name>Oslo</name><docid>d.1</docid><beg>15</beg><end>18</end></query>'
        '<query id="q3"><name>Adam</name><docid>d.1</docid><beg>3</beg><end>7</end></query>'
        "</kbpentlink>",
    )
    links = save(
        "l.tab", "query_id\tentity_id\nq1\tE01\tPER\tNO\tNW\nq2\tNIL07\tGPE\nq3\tE02\tPER\t0.5\n"
    )
    save("docs/d.1.sgm", "<P>Adam, Ada, Oslo".replace(" Oslo", "  Oslo"))
    assert "--queries" in refusal(links, "tac")
    assert "--text" in refusal(links, "tac", "--queries", queries)
    records = convert(links, "tac", "--queries", queries, "--text", tmp_path / "docs")
    assert records[0]["partial"]
    assert answers(records) == {
        ("d.1", 3, 7, "Adam", "PER", "E02"),
        ("d.1", 9, 12, "Ada", "PER", "E01"),
        ("d.1", 15, 19, "Oslo", "GPE", None),
    }


def test_tac_2015_table(save, convert):
    path = save("a.tab", "LDC\tm1\tOslo\tENG_NW_1:10-13\tm.05l64\tGPE\tNAM\t1.0\tN\tN\tN\n")
    assert answers(convert(path, "tac")) == {("ENG_NW_1", 10, 14, "Oslo", "GPE", "m.05l64")}
