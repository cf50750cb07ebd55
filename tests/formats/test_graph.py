"""The entity-level graph, read back by rdflib and DuckDB."""

import csv
import io
import json
import re

import duckdb
import pytest
import rdflib

from typelink import formats, resolve

DBR = "http://dbpedia.org/resource/"
POLITICIANS = """
SELECT ?name ?document ?start ?words WHERE {
  ?entity a dbo:Politician ; rdfs:label ?name ; gaf:denotedBy ?mention .
  ?mention nif:referenceContext ?document ; nif:beginIndex ?start ; nif:anchorOf ?words }
"""


def document(key, marked, **more):
    """A revised record from a text such as "[Bo|PER|link] left"; without a link, Bo is NIL."""
    text, mentions = "", []
    for number, part in enumerate(re.split(r"[\[\]]", marked)):
        name, label, link, *_ = [*part.split("|"), "", ""]
        if number % 2:
            span = {"start": len(text), "end": len(text) + len(name)}
            mentions.append(span | {"type": label or None, "link": link or None})
        text += name
    return {"id": key, "text": text, "mentions": mentions, **more}


NEWS = [
    document("a", "[Lincoln|PER|Abraham Lincoln] met [Nora Quill|PER] in [1863|DATE|1863]."),
    document("b", "[Abe|PER|Honest_Abe] paid [$5|MONEY] to [Lincoln|ORG|Lincoln_Motor_Company]."),
    document("c", f"[he|PER|Q91], [Lincoln|ORG|{DBR}Abraham_Lincoln], [Nora Quill|PER], [12||]"),
]


@pytest.fixture
def kb(examples, save, cli, tmp_path):
    cli(
        *("kb", "build", "--types", examples / "types.tsv"),
        *("--taxonomy", examples / "taxonomy.tsv"),
        *("--redirects", save("redirects.tsv", "Honest_Abe\tAbraham_Lincoln\n")),
        *("--same-as", save("same.tsv", "Q91\tAbraham_Lincoln\n")),
        *("--labels", save("labels.tsv", "Company\tbusiness\nLincoln_Motor_Company\tLMC\n")),
        *("-o", tmp_path / "small.kb"),
    )
    return tmp_path / "small.kb"


@pytest.fixture
def export(save, cli):
    def run(records, *more):
        path = save("r.jsonl", "\n".join(map(json.dumps, records)))
        return cli("convert", path, *more)

    return run


@pytest.fixture
def nodes(export):
    """Each node's one name, with the texts of its mentions."""

    def run(*records, more=()):
        graph = rdflib.Graph().parse(data=export(records, "--to=rdf", *more).out, format="turtle")
        rows = graph.query(
            """SELECT ?entity ?name ?words WHERE { ?entity rdfs:label ?name .
                 ?mention itsrdf:taIdentRef ?entity ; nif:anchorOf ?words }"""
        )
        found = {}
        for entity, name, words in rows:
            found.setdefault((entity, str(name)), []).append(str(words))
        return sorted((name, *sorted(texts)) for (_, name), texts in found.items())

    return run


def test_all_politicians_and_where_they_are_mentioned(export, kb):
    graph = rdflib.Graph().parse(data=export(NEWS, "--to=rdf", "--kb", kb).out, format="turtle")
    rows = [
        (str(name), doc.split("/")[-1][0], int(at), str(words))
        for name, doc, at, words in graph.query(POLITICIANS)
    ]
    assert sorted(rows) == [
        ("Abraham Lincoln", "a", 0, "Lincoln"),
        ("Abraham Lincoln", "b", 0, "Abe"),
        ("Abraham Lincoln", "c", 0, "he"),
        ("Abraham Lincoln", "c", 4, "Lincoln"),
    ]
    assert graph.query('ASK { ?entity rdfs:label "LMC" ; a [ rdfs:label "business" ] }').askAnswer


def test_one_node_and_one_name_for_an_entity_and_none_for_a_number(nodes, kb):
    assert nodes(*NEWS, more=["--kb", kb]) == [
        ("Abraham Lincoln", "Abe", "Lincoln", "Lincoln", "he"),
        ("LMC", "Lincoln"),
        ("Nora Quill", "Nora Quill", "Nora Quill"),
    ]


def test_names_of_opaque_links_without_a_knowledge_base(nodes):
    named, listed = document(3, "[Oslo|LOC|Q585]"), document(4, "[flu|ILL|D007251]")
    named["mentions"][0]["link_names"] = {"Q585": "Oslo, Norway"}
    listed["mentions"][0]["links"] = [{"id": "D007251", "name": "Influenza", "score": -1}]
    texts = document(1, "[Lincoln|PER|Q91]"), document(2, "[Abe Lincoln|PER|wd:Q91]")
    assert nodes(*texts, named, listed) == [
        ("Abe Lincoln", "Abe Lincoln", "Lincoln"),
        ("Influenza", "flu"),
        ("Oslo, Norway", "Oslo"),
    ]


@pytest.mark.parametrize(
    ("marked", "sizes"),
    [
        ("[Nora Quill|PERSON] [Quill|PER] [Ms. Quill|PER] [NORA|PER] [Quill’s|PER]", [5]),
        ("[Nora J. Quill|PER] [Nora Quill|PER] [N. Quill|PER] [Quill|PER]", [4]),
        ("[Nora Quill|politician] [Quill|person]", [2]),
        ("[Nora Quill|politician] [Quill|company]", [1, 1]),
        ("[Nora Quill|PER] [Tom Quill|PER] [Quill|PER] [Quill|PER] [Tom|PER]", [1, 2, 2]),
        ("[Nora Quill|PER] [Tom Quill|PER|Tom_Quill] [Quill|PER]", [1, 1, 1]),
        ("[Nora Quill|PER] [Quill Press|ORG] [Quill|ORG]", [1, 2]),
        ("[Nora Quill|PER] [Mr Quill|PER] [Mrs Quill|PER]", [1, 1, 1]),
        ("[New Arden|LOC] [Arden|LOC] [Arden|PER]", [1, 1, 1]),
        ("[the Bank of Outer Arden|ORG] [BOA|ORG] [B.O.A.|ORG]", [3]),
        ("[Bank of Arden|ORG] [Arden|ORG] [Arden Masters|MISC]", [1, 1, 1]),
        ("[Quillon Reed|PER] [Quill|PER]", [1, 1]),
        ("[May|date] [ten|Cardinal] [5%|percentage] [2020|B-DATE] [she|] [1860|ORG]", [1]),
    ],
)
def test_unlinked_mentions_of_one_thing_share_a_node(nodes, marked, sizes):
    assert sorted(len(node) - 1 for node in nodes(document("d", marked))) == sizes


def test_chains_join_pronouns_and_unlinked_names(nodes):
    chains = [{"mentions": [0, 1, 2]}, {"mentions": [3, 4]}]
    marked = "[Nora Quill|PER] [she|] [Red|PER] [it|] [Oslo|LOC|Oslo]"
    assert nodes(document("d", marked, coreference=chains)) == [
        ("Nora Quill", "Nora Quill", "Red", "she"),
        ("Oslo", "Oslo", "it"),
    ]


def test_inline_classes_serve_where_the_knowledge_base_has_none(export, kb):
    record = document("d", "[Bo|PER|Bo_Reed]")
    record["mentions"][0]["classes"] = {"Bo_Reed": ["DBpedia:President", "owl:Thing", "a b"]}
    graph = rdflib.Graph().parse(data=export([record], "--to=rdf", "--kb", kb).out, format="turtle")
    assert [str(row[0]) for row in graph.query(POLITICIANS)] == ["Bo Reed"]


def test_a_catalogue_of_ones_own_is_not_dbpedia(export, save, cli, tmp_path):
    types, labels = save("t.tsv", "D007251\tC01.9\n"), save("l.tsv", "D007251\tFlu\nC01.9\tVirus\n")
    cli("kb", "build", "--types", types, "--labels", labels, "-o", tmp_path / "own.kb")
    turtle = export([document(1, "[it|ILL|D007251]")], "--to=rdf", "--kb", tmp_path / "own.kb").out
    assert (
        rdflib.Graph()
        .parse(data=turtle, format="turtle")
        .query(
            """ASK { <urn:typelink:entity:D007251> rdfs:label "Flu" ; a <urn:typelink:class:C01.9> .
                 <urn:typelink:class:C01.9> rdfs:label "Virus" }"""
        )
        .askAnswer
    )


def test_duckdb_joins_the_tables(export, kb, tmp_path):
    nasty = document("x", '[A "b",\nc\\|ORG]')
    done = export([*NEWS, nasty], "--to=tables", "--kb", kb, "-o", tmp_path / "graph")
    assert "left out: 3" in done.err
    rows = duckdb.sql(
        f"""SELECT name, any_value(e.type), count(*), count(DISTINCT document),
                   list_contains(string_split(any_value(classes), '|'), 'Politician')
            FROM '{tmp_path}/graph/mentions.csv' m
            LEFT JOIN '{tmp_path}/graph/entities.csv' e ON m.entity = e.id
            GROUP BY name ORDER BY name"""
    ).fetchall()
    assert rows == [
        ('A "b", c\\', "ORG", 1, 1, None),
        ("Abraham Lincoln", "PER", 4, 3, True),
        ("LMC", "ORG", 1, 1, False),
        ("Nora Quill", "PER", 2, 2, None),
    ]


@pytest.mark.parametrize("format", ["rdf", "tables"])
def test_workers_and_python_write_the_same(export, kb, tmp_path, monkeypatch, format):
    records = [each | {"id": f"{each['id']}{n}"} for n in range(20) for each in NEWS]
    formats.write(records, tmp_path / "python", format, kb=kb)
    monkeypatch.setattr("typelink.jobs.conversion._SMALL_BYTES", 0)
    flags = "--workers=2", "--batch-size=1", "--kb", kb
    export(records, "--to", format, *flags, "-o", tmp_path / "command")
    for name in ["entities.csv", "mentions.csv"] if format == "tables" else [""]:
        written = (tmp_path / "python" / name).read_text()
        assert written == (tmp_path / "command" / name).read_text()
        assert "Lincoln" in written


def test_each_file_of_a_folder_describes_its_own_entities(save, cli, tmp_path):
    for record in NEWS[:2]:
        save(f"in/{record['id']}.jsonl", json.dumps(record))
    cli("convert", tmp_path / "in", "--to=rdf", "-o", f"{tmp_path}/out/")
    names = [
        sorted(map(str, rdflib.Graph().parse(path).objects(None, rdflib.RDFS.label)))
        for path in sorted((tmp_path / "out").glob("*.ttl"))
    ]
    assert names == [["Abraham Lincoln", "Nora Quill"], ["Honest Abe", "Lincoln Motor Company"]]


def test_tables_need_a_folder_and_a_failure_leaves_them_alone(save, refusal, tmp_path):
    path, earlier = save("r.jsonl", json.dumps(NEWS[0]) + "\n{"), save("g/entities.csv", "earlier")
    assert "-o FOLDER/" in refusal(path, "records", "--to=tables")
    assert "line 2" in refusal(path, "records", "--to=tables", "-o", earlier.parent)
    assert [each.read_text() for each in earlier.parent.iterdir()] == ["earlier"]


def tables(folder):
    return {
        path.stem: list(csv.DictReader(io.StringIO(path.read_bytes().decode(), newline="")))
        for path in folder.iterdir()
    }


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Ottoline Vask's|person] [Ottoline Vask|person]", ["Ottoline Vask"]),
        ("[Zentrova Corp|ORG] [Zentrova Corporation|ORG] [Zentrova|ORG]", ["Zentrova Corp"]),
        ("[Flowgraft|concept] [Flowgraft|technology]", ["Flowgraft"]),
        ("[张伟|person]和[张伟明|person]", ["张伟", "张伟明"]),
        ("[Аркадию Тумару|person] [Тумар|person]", ["Аркадию Тумару"]),
        ("[박도윤이|person] [박도윤은|person]", ["박도윤이"]),
    ],
)
def test_the_nodes_of_one_documents_spellings(nodes, marked, expected):
    assert [name for name, *_ in nodes(document("d", marked))] == expected


def test_a_distinctive_name_is_one_node_across_chunks(nodes):
    records = [document(key, "[DRVK|organization]") for key in "ab"]
    assert nodes(*records) == [("DRVK", "DRVK", "DRVK")]


def test_a_nil_id_holds_across_documents(nodes):
    records = [document(key, "[Wexley|PER|NIL0007]") for key in "ab"]
    assert nodes(*records) == [("Wexley", "Wexley", "Wexley")]


SOURCED = document(
    "d",
    "[Nora Quill|PER] left [Boeing|ORG|Boeing] in [2020|DATE].",
    date="2026-12-01",
    title='A "departure"',
    url="https://news.example/1",
    relations=[
        {
            "subject": 0,
            "object": 1,
            "labels": {"owns": 0.6, "worked for": 0.4},
            "label": "worked for",
        },
        {"subject": 1, "object": 0, "labels": "http://schema.org/employee"},
        {"subject": 0, "object": 1, "labels": {"no_relation": 0.9, "owns": 0.1}},
        {"subject": 0, "object": 2, "labels": "left_in"},
    ],
)
SOURCED["mentions"][0]["description"] = "an engineer"


def test_edges_and_their_sources_in_rdf(export):
    graph = rdflib.Graph().parse(data=export([SOURCED], "--to=rdf").out, format="turtle")
    (row,) = graph.query(
        """SELECT ?about ?confidence ?title ?url WHERE {
             ?who rel:worked_for ?firm ; dct:description ?about .
             ?firm <http://schema.org/employee> ?who .
             [] rdf:subject ?who ; itsrdf:taConfidence ?confidence ; dct:source ?document .
             [] nif:referenceContext ?document ; itsrdf:taIdentRef ?who .
             ?document dct:date ?date ; dct:title ?title ; nif:sourceUrl ?url
             FILTER (?date > "2026-11-30"^^xsd:date) }"""
    )
    assert list(map(str, row)) == ["an engineer", "0.4", SOURCED["title"], SOURCED["url"]]
    assert len(list(graph.subjects(rdflib.RDF.type, rdflib.RDF.Statement))) == 2


def test_edges_and_their_sources_in_the_tables(export, tmp_path):
    export([SOURCED], "--to=tables", "-o", tmp_path / "graph")
    found = tables(tmp_path / "graph")
    nora, boeing = (row["id"] for row in found["entities"])
    assert [list(row.values()) for row in found["relations"]] == [
        [nora, "worked for", boeing, "0.4", "d"],
        [boeing, "http://schema.org/employee", nora, "", "d"],
    ]
    assert found["documents"] == [{key: SOURCED[key] for key in ("id", "date", "title", "url")}]
    assert found["entities"][0]["entity_id"] == resolve([SOURCED])[0]["mentions"][0]["entity_id"]


@pytest.mark.parametrize("format", ["rdf", "nif"])
def test_documents_that_share_an_id_stay_apart(export, tmp_path, format):
    keys, cities = ["a", "a", "a@2", "a"], ["Paris", "Tokyo", "Cairo", "Quito"]
    records = [document(key, f"[{c}|LOC|{c}]!") for key, c in zip(keys, cities, strict=True)]
    done = export(records, "--to", format)
    graph = rdflib.Graph().parse(data=done.out, format="turtle")
    assert len(graph.query("SELECT DISTINCT ?mention { ?mention nif:anchorOf ?words }")) == 4
    assert "share an id" in done.err
    export(records, "--to=tables", "-o", tmp_path / "graph")
    found = [row["document"] for row in tables(tmp_path / "graph")["mentions"]]
    assert found == ["a", "a@2", "a@2@2", "a@3"]


@pytest.mark.parametrize("key", ["C1", "acme-42", "D003920", "BOEING", "Q-Corp"])
@pytest.mark.parametrize("kind", ["Company", "Supplier"])
def test_each_iri_suits_its_knowledge_base(export, save, cli, kb, tmp_path, key, kind):
    table = save("cat.csv", f"id,name,type\n{key},Boeing,{kind}\n")
    cli("kb", "build", "--types", table, "--names", table, "-o", own := tmp_path / "cat.kb")
    record = document("d", f"[B|ORG|{key}] [Oslo|LOC|{DBR}Oslo] [Abe|PER|Abraham_Lincoln]")
    for flags in [own], [own, "--kb", kb], [kb, "--kb", own]:
        export([record], "--to=tables", "--kb", *flags, "-o", tmp_path / "graph")
        assert [row["id"] for row in tables(tmp_path / "graph")["entities"]] == [
            f"urn:typelink:entity:{key}",
            f"{DBR}Oslo",
            f"{DBR}Abraham_Lincoln",
        ]


def test_ids_stay_as_they_are_unless_they_are_formulas(export, tmp_path):
    plain, formulas = ["+44_(band)", "@midnight", "-M-"], ["=1+1", "@SUM(A1)", "-2+cmd!A0"]
    records = [document(each, f"[{each}|ORG|{each}]") for each in plain + formulas]
    export(records, "--to=tables", "-o", tmp_path / "graph")
    found = tables(tmp_path / "graph")
    expected = plain + [f"'{each}" for each in formulas]
    assert [row["link"] for row in found["entities"]] == expected
    assert [row["document"] for row in found["mentions"]] == expected
    assert all(row["text"].startswith("'") for row in found["mentions"])
    rows = list(csv.DictReader(io.StringIO(export(records, "--to=csv").out)))
    assert [row["link"] for row in rows] == [row["entity_id"] for row in rows] == expected


def test_tables_cannot_be_resumed(save, refusal, tmp_path):
    flags = "--to=tables", "--resume", "-o", f"{tmp_path}/graph/"
    assert "leave out --resume" in refusal(save("r.jsonl", json.dumps(NEWS[0])), "records", *flags)
