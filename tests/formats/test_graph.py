"""The entity-level graph, read back by rdflib and DuckDB."""

import json
import re

import duckdb
import pytest
import rdflib

from typelink import formats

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
        ("Nora Quill", "Nora Quill"),
        ("Nora Quill", "Nora Quill"),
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
        ("[Quill|PER] [Nora Quill|PERSON] [Ms. Quill|PER] [NORA|PER] [Quill’s|PER]", [5]),
        ("[Nora J. Quill|PER] [Nora Quill|PER] [N. Quill|PER] [Quill|]", [4]),
        ("[Nora Quill|politician] [Quill|person]", [2]),
        ("[Nora Quill|politician] [Quill|company]", [1, 1]),
        ("[Nora Quill|PER] [Tom Quill|PER] [Quill|PER] [Quill|PER] [Tom|PER]", [1, 2, 2]),
        ("[Nora Quill|PER] [Tom Quill|PER|Tom_Quill] [Quill|PER]", [1, 1, 1]),
        ("[Nora Quill|PER] [Quill Press|ORG] [Quill|ORG]", [1, 2]),
        ("[Nora Quill|PER] [Mr Quill|PER] [Mrs Quill|PER]", [1, 1, 1]),
        ("[New Arden|LOC] [Arden|LOC] [Arden|PER]", [1, 1, 1]),
        ("[the Bank of Outer Arden|ORG] [BOA|ORG] [B.O.A.|ORG]", [3]),
        ("[Bank of Arden|ORG] [Arden|ORG] [Arden Masters|MISC] [Arden|MISC]", [1, 1, 1, 1]),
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
