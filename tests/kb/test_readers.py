import bz2
import gzip
import io
import json
import random
import zipfile

import py7zr
import pyoxigraph
import pytest

from typelink.errors import InputError
from typelink.kb.facts import Facts
from typelink.kb.readers import read_sources

DBR, DBO = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
TRIPLES = f"<{DBR}A,_B> {TYPE} <{DBO}City> .\n<{DBR}É> {TYPE} <{DBO}Person> .\n"
YAGO3 = (
    '\t<yagoTheme_yagoTypes>\t<hasGloss>\t"A theme."\n'
    '<id_1>\t<"Heroes">\trdf:type\t<wordnet_album_106591815>\t\n'
    "\t<de/Köln>\trdf:type\t<wikicat_Cities_in_Germany>\t\n"
    '\t<AC\\u0026DC>\trdfs:label\t"Acca Dacca"@eng\t\n'
)
XML = f"""<?xml version="1.0"?><!DOCTYPE rdf:RDF [<!ENTITY r "{DBR}">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{DBO}">
<City rdf:about="&r;A,_B"/><Person rdf:about="&r;É"/></rdf:RDF>"""


def item(qid, title=None, **claims):
    def statement(value, rank="normal"):
        snak = {"datavalue": {"value": {"id": value}}} if value else {"snaktype": "somevalue"}
        return {"mainsnak": snak, "rank": rank}

    sites = {"enwiki": {"title": title}, "dewiki": {"title": "Gift"}} if title else []
    claims = {name: [statement(*each) for each in values] for name, values in claims.items()}
    labels = {"en": {"value": f"The {title}"}} if title else []
    return json.dumps({"id": qid, "claims": claims or [], "sitelinks": sites, "labels": labels})


WIKIDATA = "[\n{}\n]\n".format(
    ",\n".join(
        [
            item("Q1", "A b", P31=[("Q5", "preferred"), ("Q6",)]),
            item("Q2", P31=[("Q6",), ("Q7", "deprecated"), (None,)]),
            item("Q3", P31=[(None, "preferred"), ("Q6",)]),
            item("Q5", P279=[("Q8",)]),
            item("Q8", P279=[("Q5",), ("Q35120",)]),
            item("P31"),
        ]
    )
)


def packed(suffix, files):
    buffer = io.BytesIO()
    with (zipfile.ZipFile if suffix == "zip" else py7zr.SevenZipFile)(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(*((name, text) if suffix == "zip" else (text, name)))
    return buffer.getvalue()


SAME_FACTS = {
    "windows.tsv": "\ufeffMy types\r\n\r\nEntity\tClass\r\nA,_B \t City\t\r\n\t\r\nÉ\tPerson",
    "indented.tsv": "Title\n\tA,_B\tCity\n\tÉ\tPerson\n",
    "mac.txt": "# a comment\rA, B\tdbo:City\rÉ\tPerson\r",
    "excel.csv": '"A,_B",City,\nÉ,Person,\n',
    "european.csv": "sep=;\nA,_B;City\nÉ;Person\n",
    "quoted.tsv": '"A,_B"\t"City"\n"É"\t"Person"\n',
    "columns.csv": ',type,label,uri\n0,City,x,"A,_B"\n1,Person,y,É\n',
    "query.tsv": f"?s\t?type\n<{DBR}A,_B>\t<{DBO}City>\n<{DBR}É>\t<{DBO}Person>\n",
    "psl.txt": "A,_B\tCity\t1.0\nA,_B\tPerson\t0.0\nÉ\tPerson\t1\n",
    "psl.csv": 'annotation, class, value\n"A,_B", City, 1\nÉ, Person, 1\nÉ, City, 0\n',
    "marked.nt": "\ufeff# started\r\n" + TRIPLES.replace("\n", "\r\n"),
    "unnamed": TRIPLES + f"<{DBR}É__1> {TYPE} <{DBO}CareerStation> .\n_:b {TYPE} <{DBO}City> .",
    "quads.tql": TRIPLES.replace(" .\n", " <http://example.org/g> .\n"),
    "two-streams.ttl.bz2": b"".join(map(bz2.compress, TRIPLES.encode().splitlines(True))),
    "entities.owl": XML,
    "all.zip": packed("zip", {"a/README": "x", "a/yago-meta.ttl": "<<", "a/facts.ttl": TRIPLES}),
    "all.7z": packed("7z", {"facts.nt": TRIPLES}),
}


@pytest.mark.parametrize("name", SAME_FACTS)
def test_any_form_gives_the_same_classes(build, name):
    kb = build(types={name: SAME_FACTS[name]})
    assert kb.classes_of(["A,_B", "É"]) == [{"City"}, {"Person"}]
    assert (kb.summary.entities, kb.summary.classes) == (2, 2)


def test_tsv_has_no_quoting(build):
    kb = build(types='"Weird_Al"_Yankovic\tPerson\n"Heroes\tAlbum\nNULL\tBand\n')
    assert kb.classes_of(['"Weird_Al"_Yankovic', '"Heroes', "NULL"]) == [
        *({"Person"}, {"Album"}, {"Band"})
    ]


def test_wikidata_json_is_read_truthily(build):
    dump = {"all.json.gz": gzip.compress(WIKIDATA.encode())}
    kb = build(types=dump, names=dump)
    assert kb.classes_of(["A_b", "Q2", "Q3"]) == [{"Q5", "Q8"}, {"Q6"}, set()]
    assert kb.candidates("the a b") == {"A_b": 1}
    assert kb.vocabulary == "wikidata"


def test_other_languages_on_request(cli, tmp_path):
    (tmp_path / "a.json").write_text(WIKIDATA)
    cli("kb", "build", "--types", tmp_path / "a.json", "--languages=de", "-o", tmp_path / "kb")
    found = cli("kb", "lookup", tmp_path / "kb", "https://de.wikipedia.org/wiki/Gift", "Gift")
    assert found.out == "A_b (The A b)\tQ5\tQ8\nGift\t(unknown)\n"


def test_a_dump_in_another_language_keeps_its_links(build):
    subject = "<http://de.dbpedia.org/resource/Köln>"
    same = f"{subject} <http://www.w3.org/2002/07/owl#sameAs> <{DBR}Cologne> .\n"
    kb = build(types={"de.nt": f"{same}{subject} {TYPE} <{DBO}City> .\n"})
    assert kb.classes_of(["Cologne", "Köln"]) == [{"City"}, set()]


def test_yago_3_tables(build):
    taxonomy = "<wikicat_Cities_in_Germany>\trdfs:subClassOf\t<wordnet_city_108524735>\n"
    kb = build(types=YAGO3, taxonomy=taxonomy, names={"types.tsv": YAGO3})
    assert kb.classes_of(['yago:"Heroes"', "https://de.wikipedia.org/wiki/Köln", "Köln"]) == [
        *({"Album106591815"}, {"WikicatCitiesInGermany", "City108524735"}, set())
    ]
    assert kb.candidates("Acca Dacca") == {"AC&DC": 1}


def test_names_from_dbpedia(build):
    label, redirect = "<http://www.w3.org/2000/01/rdf-schema#label>", f"<{DBO}wikiPageRedirects>"
    names = f"""
        <{DBR}Lincoln> {label} "Lincoln"@en . <{DBR}Lincoln_(band)> {label} "Lincoln (band)"@en .
        <{DBR}Lincoln> <{DBO}wikiPageDisambiguates> <{DBR}Abe> . <{DBR}Abe> {label} "Abi"@de .
        <{DBR}Abe> {redirect} <{DBR}Abraham_Lincoln> . <{DBR}Abe> {label} "Abe"@en .
    """
    kb = build(types="Abraham_Lincoln\tPerson", names={"labels.ttl": names})
    assert kb.candidates("Lincoln") == {"Abraham_Lincoln": 0.25, "Lincoln_(band)": 0.25}
    assert kb.candidates("Abe") == {"Abraham_Lincoln": 1}
    assert kb.candidates("Abi") == {}


def test_a_dump_s_plain_lines_give_what_the_parser_gives(build):
    labels = {"Abe": "Abe", "EBay": "eBay", "Lincoln_(band)": "Lincoln (band)", "É,_B": "É, B"}
    label, redirect = "<http://www.w3.org/2000/01/rdf-schema#label>", f"<{DBO}wikiPageRedirects>"
    files = {
        "a.nt": "".join(f'<{DBR}{key}> {label} "{text}"@en .\n' for key, text in labels.items()),
        "b.nt": f"<{DBR}Old_%C3%89> {redirect} <{DBR}EBay> .\n<{DBR}A> {redirect} <{DBR}Abe> .\n",
    }
    found = []
    for space in (" ", "  "):
        names = {name: text.replace("> <", f">{space}<") for name, text in files.items()}
        kb = build(types="Abe\tPerson\nEBay\tCompany\n", names=names)
        candidates = list(map(kb.candidates, ["Lincoln", "É", "Old É", "A", *labels.values()]))
        found.append((candidates, kb.entity_names(["Old_É", "Abe"]), kb.classes_of(["A"])))
    assert found[0] == found[1]
    assert all(found[0][0])
    assert found[0][1:] == (["eBay", None], [{"Person"}])


def test_name_tables(build):
    kb = build(types="A\tPerson", names="count;entity;alias\n0,25;A;#1\n0,5;B;#1\n7;C;c\n")
    assert [*kb.candidates("#1").items()] == [("B", 0.5), ("A", 0.25)]
    assert kb.candidates("c") == {"C": 1}


@pytest.mark.parametrize(
    ("role", "name", "text", "message"),
    [
        ("types", "a.tsv", "Rome City\nParis City\n", "line 1: no tab in 'Rome City'"),
        ("types", "a.tsv", "A\tB\nNew_York City\n", "line 2: 'New_York City' stands alone"),
        ("types", "a.tsv", "A\tB\n\tCity\n", "line 2: .*is empty"),
        ("types", "a.csv", "A,B\nLincoln,_England,City\n", "line 2: a comma splits a title"),
        ("types", "a.csv", 'A,B\n"C,D\n', "line 2: broken CSV"),
        ("types", "a.tsv", "A\tB\t1\nA\tC\t0.5\n", "line 2: the value 0.5 is not 0 or 1"),
        ("types", "a.tsv", "A\tB\n" + "x" * 2**21, "line 2: .*over the limit"),
        ("types", "a.tsv", "É\tB\n".encode("cp1252"), "not UTF-8"),
        ("types", "a.tsv", "A\tB\n".encode("utf-16-le"), "not UTF-8"),
        ("types", "a.tsv", "", "no entity has a class"),
        ("types", "a.ttl", "<!DOCTYPE html><html>Not found", "is a web page"),
        ("types", "a.nt", TRIPLES[:-9], "line 2: cut short"),
        ("types", "a.nt.gz", gzip.compress(TRIPLES.encode())[:-9], "cut short"),
        ("types", "a.nt.bz2", bz2.compress(TRIPLES.encode() * 20000)[:-9], "cut short"),
        ("types", "a.owl", XML[:-10], "cut short"),
        ("types", "a.owl", XML.replace(DBR, "&a;&a;", 1), "XML entity"),
        ("types", "a.zip", SAME_FACTS["all.zip"][:-30], "cut short"),
        ("types", "a.7z", SAME_FACTS["all.7z"][:-30], "cut short"),
        ("types", "a.tsv", YAGO3[:90], "line 2: cut short"),
        ("types", "a.json", WIKIDATA[:-3], "cut short"),
        ("types", "a.json", WIKIDATA[:-30], "line 7: .*cut short"),
        ("types", "a.json", '{"id": "Q1", "a": ' + "[" * 99999, "line 1: not a whole"),
        ("redirects", "a.tsv", "A\tB\nC\n", "line 2: 'C' stands alone"),
        ("redirects", "a.nt", TRIPLES, "nothing here serves as --redirects"),
        ("types", "a.tsv", "City\tA\nCity\tB\nPerson\tC\n", "line 1: the classes come first"),
        ("names", "a.tsv", "A\tB\t1\nA\tC\n", "line 2: 'A' has no weight"),
        ("names", "a.tsv", "A\tB\t-1\n", "line 1: '-1' is not a plain number"),
        ("names", "a.tsv", "A\tB\t1,234\nA\tC\t5\n", "line 1: '1,234' could have decimals"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_bad_files_are_refused_with_place_and_cause(build, tmp_path, role, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        build(**{"types": "A\tPerson\n", role: {name: text}})
    assert {path.name for path in tmp_path.iterdir()} <= {name, "types.tsv"}


def test_external_entities_are_not_resolved(build, tmp_path):
    (secret := tmp_path / "secret.txt").write_text(DBR)
    with pytest.raises(InputError, match="is external"):
        build(types={"a.owl": XML.replace(f'"{DBR}"', f'SYSTEM "{secret.as_uri()}"')})


@pytest.mark.parametrize("role", ["types", "taxonomy", "redirects", "same_as", "names"])
def test_fuzz_gives_facts_or_an_input_error(tmp_path, role):
    chance, outcomes = random.Random(role), set()
    samples = [*SAME_FACTS.items(), ("y.tsv", YAGO3), ("w.json", WIKIDATA)]
    for _ in range(150):
        name, text = chance.choice(samples)
        data = bytearray(text.encode() if isinstance(text, str) else text)
        for _ in range(chance.randrange(1, 4)):
            place = chance.randrange(len(data) + 1)
            data[place : place + chance.randrange(4)] = chance.choices(b'\t\n",;<>{[\\%#1\xc3', k=2)
        (tmp_path / name).write_bytes(data)
        try:
            with Facts(tmp_path, ()) as facts:
                read_sources({role: [tmp_path / name]}, {}, facts, tmp_path, progress=False)
            outcomes.add("read")
        except InputError as error:
            assert name in str(error)
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_a_first_row_that_sounds_like_a_header_is_kept(build):
    kb = build(types="entity1\tClass1\nentity2\tChild\n", taxonomy="Child\tParent\nParent\tRoot\n")
    assert kb.classes_of(["entity1", "entity2"]) == [{"Class1"}, {"Child", "Parent", "Root"}]
    assert build(types="entity\tclass1\tclass2\nA\tB\tC\n").summary.entities == 1


def test_narrow_classes_need_a_taxonomy(build, caplog):
    narrow = "A\tCricketer\nB\tBand\nC\tPerson\n"
    build(types="A\tPerson\n", taxonomy="")
    with pytest.raises(InputError, match=r"taxonomy\.tsv: no class has a parent here"):
        build(types=narrow, taxonomy="")
    assert "no taxonomy" not in caplog.text
    build(types=narrow)
    assert "only 33% of the entities" in caplog.text


@pytest.mark.parametrize("text", [r"a \"b\", c\\", r"é \u00e9\t<b>", r"it\'s", r"\U0001F600"])
def test_a_dumps_escapes_are_read_as_a_parser_reads_them(build, text):
    line = "<http://dbpedia.org/resource/{}> <http://www.w3.org/2000/01/rdf-schema#comment> "
    dump = "".join(f'{line.format(title)}"{text}"@en .\n' for title in ("Zürich", "Oslo"))
    parsed = next(pyoxigraph.parse(dump, pyoxigraph.RdfFormat.N_TRIPLES)).object.value
    kb = build(types="Zürich\tCity\nOslo\tCity\n", descriptions={"a.ttl": dump})
    assert kb.descriptions(["Zürich", "Oslo"]) == [" ".join(parsed.split())] * 2
