"""Tables as spreadsheets, data frames and SPARQL endpoints save them."""

import csv
import io
import random
from collections import defaultdict

import pandas
import pyoxigraph as ox
import pytest
import rdflib

from typelink.errors import InputError
from typelink.kb.identifiers import WIKIDATA as WD
from typelink.kb.identifiers import entity_iri

TYPES = "Netflix\tCompany\nAbraham_Lincoln\tPresident\n"
WORDS = ["Lincoln", "Zürich,", '"Weird', 'Al"', "AT&T", "O'Neil;", "12", "A|B", "東京", "a\\b"]


def with_csv(header, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows] if header else rows)
    return text.getvalue()


def with_pandas(header, rows, **options):
    frame = pandas.DataFrame(rows, columns=header)
    if header:
        frame["note"] = [f'line\nand\t"{n}"' if n % 3 == 0 else "" for n in range(len(rows))]
    return frame.to_csv(**options)


def with_sparql(header, rows, syntax):
    def term(heading, cell):
        if heading == "entity":
            return ox.NamedNode(entity_iri(cell))
        if heading == "class":
            return ox.NamedNode(f"http://dbpedia.org/ontology/{cell}")
        return ox.Literal(cell, language="en") if heading == "name" else ox.Literal(cell)

    values = " ".join(f"({' '.join(str(t) for t in map(term, header, row))})" for row in rows)
    names = " ".join(f"?{heading}" for heading in header)
    query = f"SELECT {names} {{ VALUES ({names}) {{ {values} }} }}"
    if syntax == "csv":  # Oxigraph's CSV leaves an IRI with a comma unquoted
        return rdflib.Graph().query(query).serialize(format="csv")
    return ox.Store().query(query).serialize(format=ox.QueryResultsFormat.TSV)


WRITERS = {
    "csv": with_csv,
    "csv, tabs": lambda h, r: with_csv(h, r, dialect="excel-tab"),
    "csv, tabs, no header": lambda h, r: with_csv(None, r, dialect="excel-tab"),
    "csv, semicolons": lambda h, r: with_csv(h, r, delimiter=";"),
    "csv, all quoted": lambda h, r: with_csv(None, r, delimiter="\t", quoting=csv.QUOTE_NONNUMERIC),
    "pandas": with_pandas,
    "pandas, tabs": lambda h, r: with_pandas(h, r, sep="\t", index=False),
    "pandas, unnamed": lambda h, r: with_pandas(None, r),
    "SPARQL TSV": lambda h, r: with_sparql(h, r, "tsv"),
    "SPARQL CSV": lambda h, r: with_sparql(h, r, "csv"),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("writer", WRITERS)
def test_any_writer_gives_the_same_knowledge_base(build, writer, seed):
    chance = random.Random(seed)

    def phrase(gap):
        return gap.join(chance.choices(WORDS, k=chance.randint(1, 3)))

    entities = [
        f"E{phrase('_')}" if n % 2 else f"{phrase('_')}".replace("a", "A") for n in range(30)
    ]
    types = [
        (chance.choice(entities), chance.choice(["Person", "City", "Band"])) for _ in range(60)
    ]
    names = [(phrase(" "), chance.choice(entities), chance.randint(1, 9999)) for _ in range(60)]
    write = WRITERS[writer]
    kb = build(
        types=write(["entity", "class"], types), names=write(["name", "entity", "count"], names)
    )
    classes, counts = defaultdict(set), defaultdict(lambda: defaultdict(int))
    for entity, name in types:
        classes[entity].add(name)
    for name, entity, count in names:
        counts[name][entity] += count
    assert sorted(kb.sample(99)) == sorted(classes)
    assert kb.classes_of(list(classes)) == list(classes.values())
    assert kb.summary.names == len(counts)
    for name, own in counts.items():
        assert kb.candidates(name) == pytest.approx(
            {e: n / sum(own.values()) for e, n in own.items()}
        )


def test_a_cell_of_several_lines_can_lie_across_two_chunks(build):
    rows = [(f"E{n}", "City", "a note\nof\nthree lines" * (1 + n % 3)) for n in range(6000)]
    kb = build(types=with_csv(["entity", "class", "note"], rows, dialect="excel-tab"))
    assert (kb.summary.entities, kb.summary.classes) == (6000, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Netflix\tCompany\n"Lincoln,_England"\tCity\n', "Netflix Lincoln,_England"),
        ('"""Weird_Al""_Y"\tPerson\nLincoln,_England\tCity\n', '"Weird_Al"_Y Lincoln,_England'),
        ('"Heroes"\tAlbum\nOslo\tCity\n', '"Heroes" Oslo'),
        ('"Awaken,_Love"\tAlbum\nLincoln,_England\tCity\n', '"Awaken,_Love" Lincoln,_England'),
        ('"Heroes\tAlbum\nOslo\tCity\n12"\tSingle\n', '"Heroes Oslo 12"'),
        ('"entity"\t"class"\n"1"\t"A"\t"City"\n"2"\t"B"\t"City"\n', "A B"),
        ("Unnamed: 0,name,type\n0,A,City\n1,B,City\n", "A B"),
        ("Nr;Firma;Type\n1;A;City\n2;B;City\n", "A B"),
        ("id,name,type\n1,A,City\n2,B,City\n", "1 2"),
        ("id,type,url\nC1,City,https://example.org\n", "C1"),
        ("id,type,url\n1,City,A\n2,City,B\n", "A B"),
        ("A,City,Port\nB,City\n", "A B"),
        ("A\tCity\tPort\nB\tCity\tCapital city\n", "A B"),
        ("A\tCategory105838765\tClass107974025\n", "A"),
        ("entity,class\nNA,City\nB,NA\nC,nan\n", "NA"),
        ("id,entity,type\n1,A,City\n2,B,City\n", "A B"),
        ("id,name,type\n17,A,City\n4,B,City\n", "17 4"),
        ("Company,Type,Description\nA,Bank,x\nB,Bank,y\n", "A B"),
        ("Export, March\n\nentity,class\nA,City\n", "A"),
        (f"stadt\tart\n{WD}Q1\t{WD}Q5\n{WD}Q2\t{WD}Q5\n", "Q1 Q2"),
    ],
)
def test_entities(build, text, expected):
    assert sorted(build(types=text).sample(9)) == sorted(expected.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f'?item\t?types\n<{WD}Q1>\t"{WD}Q5 {WD}Q6"\n', {"Q5", "Q6"}),
        (f'item,types\nQ1,"{WD}Q5, {WD}Q6"\n', {"Q5", "Q6"}),
        ("item\tP31\nQ1\tQ5|Q6\n", {"Q5", "Q6"}),
        ("item,type\nQ1,Person;Writer\n", {"Person", "Writer"}),
        ("item\ttype\nQ1\t['Person', 'Writer']\n", {"Person", "Writer"}),
        ("item\tclasses\nQ1\tgene, protein\n", {"gene", "protein"}),
        ("Q1\tNeoplasms, Experimental\n", {"Neoplasms, Experimental"}),
        ("Q1\thttp://example.org/A,_B\n", {"http://example.org/A,_B"}),
    ],
)
def test_grouped_classes(build, text, expected):
    assert build(types=text).classes_of(["Q1"]) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "mention\tentity\tcounts\nL\tA\t1000\nL\tB\t9000\n",
        "mention\tentity\tcount\trank\nL\tA\t1\t2\nL\tB\t9\t1\n",
        "Wort;Ziel;Count\nL;A;1\nL;B;9\n",
        "name;entity;count\nL;A;500\nL;B;4.500\n",
        'name,entity,frequency\nL,A,500\nL,B,"4,500"\n',
        "L;A;1.000.000\nL;B;9.000.000\n",
        "L\tA\t500\nL\tB\t4 500\n",
        "L\tA\t0.500\nL\tB\t4.500\n",
        "L\tA\t1.000,5\nL\tB\t9.004,5\n",
        "L\tA\t10%\nL\tB\t90%\n",
    ],
)
def test_weights(build, text):
    assert build(types=TYPES, names=text).candidates("L") == pytest.approx({"A": 0.1, "B": 0.9})


@pytest.mark.parametrize(
    "text",
    [
        f"item,itemLabel\n{WD}Q42,Dana Arden\n{WD}Q64,Berlin\n",
        f'?id\t?alias\n<{WD}Q42>\t"Dana Arden"@en\n<{WD}Q64>\t"Berlin"@en\n<{WD}Q5>\t\n',
        f'?name\t?s\n"Dana\\u0020Arden"@en-GB\t<{WD}Q42>\n"Berlin"@en\t<{WD}Q64>\n',
        'city,cityLabel,cityAltLabel\nQ42,Dana Arden,\nQ64,Berlin,"Spree-Athen, DE-BE"\n',
        "id,name,type,founded\nQ42,Dana Arden,person,1952\nQ64,Berlin,city,1237\n",
    ],
)
@pytest.mark.parametrize("role", ["names", "labels"])
def test_names_beside_identifiers_in_either_order(build, role, text):
    kb = build(types="Q42\tQ5\nQ64\tQ515\n", **{role: text})
    assert kb.entity_names(["Q42", "Q64"]) == ["Dana Arden", "Berlin"]
    if role == "names":
        assert kb.candidates("Berlin") == {"Q64": 1}
        assert bool(kb.candidates("DE-BE")) == ("DE-BE" in text)


def test_label_columns_name_entities_and_classes(build):
    header = "item,itemLabel,instanceOf,instanceOfLabel"
    kb = build(types=f'{header}\n{WD}Q42,"Arden, Dana",{WD}Q5,human\n{WD}Q64,Q64,{WD}Q515,city\n')
    assert kb.classes_of(["Q42", "Q64", "item"]) == [{"Q5"}, {"Q515"}, set()]
    assert kb.entity_names(["Q42", "Q64"]) == ["Arden, Dana", None]
    assert kb.class_names() == {"Q5": ("human",), "Q515": ("city",)}


UPSIDE_DOWN = "Agent\tPerson\nPerson\tPolitician\nPolitician\tPresident\nAgent\tOrganisation\n"


@pytest.mark.parametrize(
    ("role", "text", "message"),
    [
        ("types", "1\tNetflix\tCompany\n2\tAbe\tPresident\n", "no heading that is known"),
        ("types", "Netflix,Company,US\nNokia,Company,Finland\n", "no heading that is known"),
        ("types", "Nr;Firma;Klasse\n1;A;City\n2;B;City\n", "no heading that is known"),
        ("types", "Country,Company,Type\nNorway,A,Bank\n", "unclear what the columns"),
        ("types", "Netflix\tCompany\t1997\nNokia\tCompany\t1865\n", "'1997' seems to hold no"),
        ("types", "C1\tBoeing\tCompany\tUS aircraft maker\n", "'US aircraft maker' seems"),
        ("types", "A\tCompany\t1997-02-01\n", "'1997-02-01' seems"),
        ("types", "".join(f"C{n}\tFirm{n}\tCompany\n" for n in range(30)), "'Firm0' seems"),
        ("types", "id,name\nC1,Boeing\n", "unclear what the columns"),
        ("types", "name,year\nBoeing,1916\n", "unclear what the columns"),
        ("names", "name,entity,rank\nL,A,1\nL,B,2\n", "numbers under 'rank'.*--columns"),
        ("names", "name,entity,year\nL,A,1809\nL,B,1917\n", "numbers under 'year'"),
        ("names", "Wort;Ziel;Anzahl\nL;A;1\n", "'Anzahl' is neither a weight"),
        ("names", "C04\tNeoplasms\nC05\tBones\n", "'C04' is an identifier"),
        ("labels", "Dana Arden\tQ42\nBerlin\tQ64\n", "'Q42' is an identifier"),
        ("descriptions", "A,a city, in Peru\n", "no heading that is known"),
        ("types", "Netflix,Company\nLincoln, England,City\n", "line 2: a comma splits"),
        ("types", "entity,class\nA,B\nWashington,D.C.,City\n", "line 3: .*one too many"),
        ("types", "entity\tclass\tnote\nA\tB\tx\ty\n", "line 2: .*one too many"),
        ("types", "?a\t?b\t?c\nQ1\tQ2\tQ3\n", "unclear what the columns"),
        ("types", "Q42\tDana Arden\tQ5\n", "'Dana Arden' seems to hold no classes"),
        ("names", "L;A;12.500\nL;B;300\n", "line 1: '12.500' could have decimals or thousands"),
        ("names", "name,entity,a,b\nL,A,1,2\n", "numbers under 'a', 'b'"),
        ("same_as", "Q1\tNetflix\ten\nQ2\tAbraham_Lincoln\ten\n", "'en' seems to hold no names"),
        ("same_as", "Q1\tNetflix\t0.9\n", "'0.9' seems to hold no names"),
        ("taxonomy", UPSIDE_DOWN, "parents seem to come first"),
        (
            "taxonomy",
            "firm\tCompany\nfirm\tbank\nleader\tPresident\n",
            "parents seem to come first",
        ),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(build, role, text, message):
    with pytest.raises(InputError, match=message):
        build(**{"types": TYPES, role: text})


def test_further_columns_without_a_header_are_classes_but_never_silently(build, caplog):
    firms = "A\tCompany\tUS\nB\tCompany\tFI\n"
    assert build(types=firms, columns={"types": [1, 2]}).classes_of(["A"]) == [{"Company"}]
    build(types="A\tCompany\tBank\nB\tCompany\n")
    assert not caplog.text
    assert build(types=firms).classes_of(["A"]) == [{"Company", "US"}]
    assert "read as classes: 'Company', 'US'. If that is wrong" in caplog.text
    caplog.clear()
    build(types=firms + "C\tCompany\t\n")
    assert "read as classes" in caplog.text


@pytest.mark.parametrize(
    ("weights", "kind"), [((1, 2, 1), "ranks"), ((1809, 1917, 2001), "years"), ((1, 2, 7), None)]
)
def test_weights_without_a_header_that_look_like_something_else(build, caplog, weights, kind):
    build(types=TYPES, names="L\tA\t{}\nL\tB\t{}\nM\tC\t{}\n".format(*weights))
    assert f"looks like {kind}" in caplog.text if kind else not caplog.text


def test_a_same_as_row_can_have_several_names(build):
    kb = build(types=TYPES, same_as="Q1\tNetflix\t175537\nQ1\tFlix\t175537\n")
    assert kb.find(["175537", "Q1"]).known.all()


def test_users_can_name_the_columns(build, cli, tmp_path):
    kb = build(
        types="id,name,type\n1,Netflix,Company\n2,Abe,President\n",
        taxonomy=UPSIDE_DOWN,
        names={"a.csv": "x,y,z,w\n1,Abe,7,L\n3,Netflix,7,L\n", "b.tsv": "Abe\tA\t1\n"},
        columns={
            "types": ["Name", "type"],
            "taxonomy": [2, 1],
            "a.csv": ["w", "y", "x"],
            "names": [2, 1],
        },
    )
    assert kb.classes_of(["Abe", "1"]) == [{"President", "Politician", "Person", "Agent"}, set()]
    assert kb.candidates("L") == {"Netflix": 0.75, "Abe": 0.25}
    assert kb.candidates("A") == {"Abe": 1}
    command = ["kb", "build", "--types", tmp_path / "types.tsv", "-o", tmp_path / "kb", "--columns"]
    assert "1 has the classes Company" in cli(*command, "types=id,type").err
    for columns, message in [({"types": ["a", "b"]}, "no header has"), ({"typs": [1, 2]}, "roles")]:
        with pytest.raises(InputError, match=message):
            build(types=TYPES, columns=columns)


CATALOGUE = (
    "id,name,type,aliases,founded,description\n"
    'C2,Mercury,Company,Mercury Bank,2017,"a bank, for startups"\n'
    "C3,Mercury,Company,,1939,maker of boat engines\n"
    "C4,Venus,Company,,1999,NA\n"
)


@pytest.mark.parametrize("role", ["types", "names", "labels", "descriptions"])
def test_a_catalogue_gives_its_descriptions_under_any_option(build, role):
    kb = build(**{"types": "C2\tCompany\nC3\tCompany\nC4\tCompany\n", role: CATALOGUE})
    expected = ["a bank, for startups", "maker of boat engines", None]
    assert kb.descriptions(["C2", "C3", "C4"]) == expected


@pytest.mark.parametrize(
    "text",
    [
        'Netflix\t"Flix" streams, and rents; films\n',
        'Entity;Definition\nNetflix;"""Flix"" streams, and rents; films"\n',
        '?x\t?xDescription\nNetflix\t"Filme"@de\n'
        'Netflix\t"\\"Flix\\" streams, and rents; films"@en\n',
    ],
)
def test_a_table_of_descriptions(build, text):
    kb = build(types=TYPES, descriptions=text)
    assert kb.descriptions(["Netflix"]) == ['"Flix" streams, and rents; films']


def test_a_build_says_what_each_column_was_taken_for(build, caplog):
    caplog.set_level("INFO", "typelink")
    kb = build(types=CATALOGUE, names=CATALOGUE)
    assert kb.candidates("Mercury") == {"C2": 0.5, "C3": 0.5}
    said = "reading id as entity, name as name, aliases as name, description as description"
    assert f"{said}, and ignoring type, founded." in caplog.text


def test_a_catalogue_without_ids_has_its_names_as_entities(build):
    text = "Name,Type,Aliases\nAcme Tools,Company,Acme|ATC\n"
    kb = build(types=text, names=text)
    assert kb.classes_of(list(kb.candidates("ATC"))) == [{"Company"}]


def test_a_header_says_which_way_a_taxonomy_runs(build):
    kb = build(types=TYPES, taxonomy="parent\tchild\n" + UPSIDE_DOWN)
    assert kb.classes_of(["Abraham_Lincoln"]) == [{"President", "Politician", "Person", "Agent"}]


def test_classes_that_differ_only_in_case_are_pointed_out(build, caplog):
    assert build(types="A\tCity\nB\tCITY\n").classes_of(["B"]) == [{"CITY"}]
    assert "kept apart: CITY and City" in caplog.text
