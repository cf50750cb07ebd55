"""Other people's clients, unchanged, against a service on loopback."""

import json
import os
import socket
import subprocess
import sys
from xml.etree import ElementTree

import lxml.html
import pytest
import spotlight
from hypothesis import given
from hypothesis import strategies as st
from pynif import NIFCollection

from tests.conftest import EXAMPLES
from tests.service.conftest import TAGGER, TEXT
from typelink.formats.exports.nif import to_turtle
from typelink.formats.tools.spotlight import from_reply

DBR = "http://dbpedia.org/resource/"
DBO = "http://dbpedia.org/ontology/"
REQUEST = "http://www.aksw.org/gerbil/NifWebService/request_7"
SPOTS = f'<annotation text="{TEXT}"><surfaceForm name="Michigan" offset="23"/></annotation>'


@pytest.fixture(scope="module")
def jpark(serving, kb):
    """A service whose choices do not depend on trained weights."""
    with serving("--kb", kb, TAGGER, "--method=jpark") as running:
        yield running


def test_pyspotlight_annotate(jpark):
    found = spotlight.annotate(f"{jpark.url}/rest/annotate", TEXT, support=20)
    assert [(each["surfaceForm"], each["offset"], each["URI"]) for each in found] == [
        ("Lincoln", 3, DBR + "Lincoln_Motor_Company"),
        ("Michigan", 23, DBR + "Michigan"),
    ]
    assert {"DBpedia:Company", "DBpedia:Organisation"} <= set(found[0]["types"].split(","))
    mention = jpark.post("/annotate?explain=true", json={"text": TEXT}).json()["mentions"][0]
    total = sum(pair["score"] for pair in mention["pairs"] if pair["link"] == mention["link"])
    assert found[0]["similarityScore"] == pytest.approx(total)


def test_pyspotlight_candidates(jpark):
    lincoln, _ = spotlight.candidates(f"{jpark.url}/rest/candidates", TEXT)
    names = [each["uri"] for each in lincoln["resource"]]
    assert names[0] == "Lincoln_Motor_Company"
    assert sorted(names[1:]) == ["Abraham_Lincoln", "Lincoln,_England"]
    scores = [each["finalScore"] for each in lincoln["resource"]]
    assert scores == sorted(scores, reverse=True)
    [lone] = spotlight.candidates(f"{jpark.url}/rest/candidates", "Michigan", confidence=0.5)
    assert lone["resource"]["uri"] == "Michigan"


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({"types": "DBpedia:Place,Schema:Event"}, ["Michigan"]),
        ({"types": "Schema:Place"}, ["Michigan"]),
        ({"types": "Schema:Organization,Schema:Person"}, ["Lincoln"]),
        ({"types": "DBpedia:Place", "policy": "blacklist"}, ["Lincoln"]),
        ({"types": "", "sparql": "", "confidence": ".01"}, ["Lincoln", "Michigan"]),
        ({"confidence": "1"}, None),
        ({"text": SPOTS, "spotter": "SpotXmlParser"}, ["Michigan"]),
        ({"text": f'<annotation text="{TEXT}"/>', "spotter": "SpotXmlParser"}, None),
    ],
)
def test_spotlight_fields(jpark, fields, names):
    fields = {"text": TEXT, "confidence": "0"} | fields
    reply = jpark.get("/rest/annotate", params=fields).json()
    assert reply == jpark.post("/rest/annotate", data=fields).json()
    assert reply["@text"] == TEXT
    found = [each["@surfaceForm"] for each in reply["Resources"]] if "Resources" in reply else None
    assert found == names


def test_spotlight_replies_can_be_read_back(jpark):
    reply = jpark.post("/rest/disambiguate", data={"text": SPOTS}).json()
    [mention] = from_reply(reply)["mentions"]
    assert (mention["start"], mention["end"], mention["text"]) == (22, 30, "Michigan")


@pytest.mark.parametrize(
    ("path", "steps", "attribute"),
    [("annotate", "Resources/Resource", "URI"), ("candidates", "surfaceForm/resource", "uri")],
)
def test_spotlight_xml(jpark, path, steps, attribute):
    fields = {"text": 'Michigan <"&\x01\n'}
    reply = jpark.post(f"/rest/{path}", data=fields, headers={"accept": "text/xml"})
    root = ElementTree.fromstring(reply.content)
    assert root.get("text") == 'Michigan <"& \n'
    assert [each.get(attribute).removeprefix(DBR) for each in root.findall(steps)] == ["Michigan"]
    assert jpark.post(f"/rest/{path}", headers={"accept": "image/png"}).status_code == 406


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"text": " "}, "no text"),
        ({"text": TEXT, "confidence": "nan"}, "from 0 to 1"),
        ({"text": TEXT, "sparql": "SELECT ?x {}"}, "no `sparql`"),
        ({"text": SPOTS.replace("23", "22"), "spotter": "SpotXmlParser"}, "'Michigan' is placed"),
    ],
)
def test_spotlight_errors_are_plain_text(jpark, fields, words):
    reply = jpark.post("/rest/candidates", data=fields)
    assert (reply.status_code, reply.headers["content-type"][:10]) == (400, "text/plain")
    assert words in reply.text


def test_spot_lists_the_names_alone(jpark):
    spots = jpark.post("/rest/spot", data={"text": TEXT}).json()["annotation"]["surfaceForm"]
    assert [(each["@name"], each["@offset"]) for each in spots] == [
        ("Lincoln", "3"),
        ("Michigan", "23"),
        ("Zork", "33"),
    ]
    lone = jpark.get("/rest/spot?text=Zork", headers={"accept": "text/xml"})
    assert ElementTree.fromstring(lone.content)[0].attrib == {"name": "Zork", "offset": "0"}


def test_spotlight_answers_in_html_and_nif(jpark):
    def ask(accept):
        fields = {"text": f"{TEXT} <script>", "types": "Schema:Place"}
        return jpark.post("/rest/annotate", data=fields, headers={"accept": accept}).text

    [shown] = lxml.html.fromstring(ask("text/html")).body
    assert shown.text_content() == f"{TEXT} <script>"
    assert [(each.text, each.get("href")) for each in shown] == [("Michigan", DBR + "Michigan")]
    [context] = NIFCollection.loads(ask("text/turtle"), format="turtle").contexts
    assert str(context.uri).startswith("http://example.org/documents/request#")
    assert [(each.beginIndex, each.taIdentRef) for each in context.phrases] == [
        (22, DBR + "Michigan")
    ]


def test_a_url_is_never_fetched(jpark):
    with socket.create_server(("127.0.0.1", 0)) as page:
        url = f"http://127.0.0.1:{page.getsockname()[1]}/"
        for path in ("/rest/annotate", "/rest/candidates"):
            reply = jpark.get(path, params={"url": url})
            assert (reply.status_code, "never fetches" in reply.text) == (400, True)
            assert jpark.post(path, data={"url": url, "text": TEXT}).status_code == 200
        page.setblocking(False)
        with pytest.raises(BlockingIOError):
            page.accept()


def gerbil(jpark, spans, query=""):
    """The phrases in the reply to a request as GERBIL makes it."""
    request = NIFCollection(uri=REQUEST)
    context = request.add_context(uri=f"{REQUEST}#char=0,{len(TEXT)}", mention=TEXT)
    for start, end in spans:
        context.add_phrase(beginIndex=start, endIndex=end, uri=f"{REQUEST}#char={start},{end}")
    turtle = "application/x-turtle"
    headers = {"content-type": f"{turtle};charset=UTF-8", "accept": turtle}
    reply = jpark.post(f"/nif{query}", content=request.dumps(format="turtle"), headers=headers)
    assert reply.headers["content-type"].startswith(turtle), reply.text
    [answer] = NIFCollection.loads(reply.text, format="turtle").contexts
    assert (str(answer.uri), answer.mention) == (str(context.uri), TEXT)
    return sorted(answer.phrases, key=lambda phrase: phrase.beginIndex)


def test_nif_for_text_alone(jpark):
    lincoln, michigan, zork = gerbil(jpark, [])  # and not the date
    assert (lincoln.beginIndex, lincoln.endIndex) == (2, 9)
    assert lincoln.taIdentRef == DBR + "Lincoln_Motor_Company"
    assert DBO + "Organisation" in lincoln.taClassRef
    assert 0 < michigan.score <= 1
    assert not zork.taIdentRef.startswith(DBR)


def test_nif_keeps_given_spans(jpark):
    [lincoln] = gerbil(jpark, [(2, 9)])
    assert lincoln.taIdentRef == DBR + "Lincoln_Motor_Company"  # so the tagger's type was used
    assert DBO + "Organisation" in lincoln.taClassRef
    assert gerbil(jpark, [], "?spans=given") == []


def test_nif_for_a_span_that_is_the_whole_text(jpark):
    """GERBIL gives it the IRI of its context."""
    request = f"""
        @prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
        <{REQUEST}#char=0,8> a nif:Context, nif:Phrase ; nif:isString "Michigan" ;
            nif:beginIndex 0 ; nif:endIndex 8 ; nif:referenceContext <{REQUEST}#char=0,8> .
    """
    reply = jpark.post("/nif?spans=given", content=request)
    [phrase] = NIFCollection.loads(reply.text, format="turtle").contexts[0].phrases
    assert (phrase.endIndex, phrase.taIdentRef) == (8, DBR + "Michigan")


@given(
    place=st.integers(0, 1000), cut=st.integers(0, 9), noise=st.text('<>"#&-\\ 09a🚗', max_size=3)
)
def test_damaged_turtle_and_spots_are_no_server_error(jpark, place, cut, noise):
    def damaged(text):
        start = place % len(text)
        return text[:start] + noise + text[start + cut :]

    turtle = to_turtle([{"id": REQUEST, "text": TEXT, "mentions": [{"start": 2, "end": 9}]}])
    assert jpark.post("/nif", content=damaged(turtle.decode())).status_code in (200, 400)
    assert jpark.post("/rest/disambiguate", data={"text": damaged(SPOTS)}).status_code in (
        200,
        400,
    )


@pytest.mark.heavy
@pytest.mark.parametrize("process", ["annotate", "candidates"])
def test_spacy_dbpedia_spotlight(jpark, process):
    import spacy

    nlp = spacy.blank("en")
    config = {"dbpedia_rest_endpoint": f"{jpark.url}/rest", "process": process}
    nlp.add_pipe("dbpedia_spotlight", config=config)
    for doc in nlp.pipe(["Lincoln is based in Michigan."] * 500):  # which it sends all at once
        assert [(each.text, each.kb_id_) for each in doc.ents] == [
            ("Lincoln", DBR + "Lincoln_Motor_Company"),
            ("Michigan", DBR + "Michigan"),
        ]


@pytest.mark.heavy
def test_spacy_dbpedia_spotlight_spots(jpark):
    import spacy

    nlp = spacy.blank("en")
    config = {"dbpedia_rest_endpoint": f"{jpark.url}/rest", "process": "spot"}
    nlp.add_pipe("dbpedia_spotlight", config=config)
    assert [each.text for each in nlp("Zork is in Michigan.").ents] == ["Zork", "Michigan"]


@pytest.mark.heavy
def test_java_and_node(serving, kb):
    def run(program, name):
        command = [program, EXAMPLES / name, service.url]
        return subprocess.check_output(command, env=os.environ | token, encoding="utf-8")

    token = {"TYPELINK_SERVE_TOKEN": "sesame"}
    with serving("--kb", kb, "--method=jpark", **token) as service:
        assert run("node", "revise.mjs") == "Lincoln ORG Lincoln_Motor_Company\n"
        record = json.loads(run("java", "Revise.java"))
    [mention] = record["mentions"]
    assert record["text"].startswith("🚗")
    assert (mention["start"], mention["end"], mention["link"]) == (3, 10, "Lincoln_Motor_Company")


@pytest.mark.heavy
def test_schemathesis_finds_no_fault(service, tmp_path):
    alias = 'schemathesis.serializer.alias("application/x-turtle", "text/plain")'
    (tmp_path / "hooks.py").write_text(f"import schemathesis\n{alias}\n")
    variables = os.environ | {"SCHEMATHESIS_HOOKS": "hooks"}
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    flags = [f"--checks={checks}", "--max-examples=40", "--seed=1", "--suppress-health-check=all"]
    done = subprocess.run(
        command + flags, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
