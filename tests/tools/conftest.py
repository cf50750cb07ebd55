"""Loopback servers that follow Spotlight's and CoreNLP's contracts, and a small knowledge base."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pyoxigraph
import pytest

from tests.conftest import EXAMPLES
from typelink import build_kb

PERSON = "DBpedia:Agent, Http://xmlns.com/foaf/0.1/Person, Schema:Person, DBpedia:Person"
COMPANY = "DBpedia:Agent, Schema:Organization, DBpedia:Organisation, DBpedia:Company"
PLACE = "DBpedia:Place, DBpedia:PopulatedPlace, DBpedia:Region, DBpedia:AdministrativeRegion"
RESOURCES = {
    "Lincoln": [("Abraham_Lincoln", "0.55", PERSON), ("Lincoln_Motor_Company", "4.5E-1", COMPANY)],
    "Michigan": [("Michigan", "0.99", PLACE)],
    "Michigan Motors": [("Michigan_Motors", "0.8", COMPANY)],
    "AT&T": [("AT&T", "0.9", COMPANY)],
    "Luis Suárez": [("Luis_Suárez", "0.9", "")],
    "Monday": [("Monday", "0.9", "")],
    "McDonald's": [("McDonald's", "0.9", COMPANY)],
    "Jordan": [("Jordan", "0.6", PLACE), ("Michael_Jordan", "0.4", PERSON)],
}
UNSPOTTED = {"Jordan"}
"""Names that Spotlight knows, but that its own spotter passes over."""
LABELS = {
    "Lincoln": "ORGANIZATION",
    "Michigan": "LOCATION",
    "AT&T": "ORGANIZATION",
    "Luis Suárez": "PERSON",
    "Monday": "DATE",
}
WIKIDATA = """
    @prefix wd: <http://www.wikidata.org/entity/> .
    @prefix wdt: <http://www.wikidata.org/prop/direct/> .
    wd:Q892 wdt:P31 wd:Q5 . wd:Q5 wdt:P279 wd:Q215627, wd:Q154954, wd:Q164509, wd:Q15978631 .
    wd:Q34217 wdt:P31 wd:Q515 . wd:Q515 wdt:P279 wd:Q486972 .
"""


def java(text):
    """A string as Java indexes it: one character for each UTF-16 unit."""
    data = text.encode("utf-16-le")
    return "".join(chr(data[at] | data[at + 1] << 8) for at in range(0, len(data), 2))


def single(items):
    return items[0] if len(items) == 1 else items


def utf16_find(names, text):
    """Each place where one of the names stands as whole words, in UTF-16 units."""
    for name in names:
        for found in re.finditer(rf"(?<!\w){re.escape(java(name))}(?!\w)", java(text)):
            yield name, found.start()


def spotlight_reply(request, body):
    """As the server's source has it: /candidates finds its own spots, and /annotate takes spans."""
    form = {key: values[0] for key, values in parse_qs(body.decode()).items()}
    if request.path not in ("/rest/candidates", "/rest/annotate"):
        return 404, "Not Found"
    if len(body) > 2_097_152 or not form.get("text", "").strip():
        return 400, "No text was specified in the &text parameter."
    listing = request.path.endswith("candidates")
    if form.get("spotter") != "SpotXmlParser":
        spots = utf16_find(RESOURCES.keys() - UNSPOTTED, form["text"].replace("’", "'"))
    elif listing:  # the inner text is never tokenised
        return 400, "java.util.NoSuchElementException: None.get"
    else:  # the parser leaves the names escaped
        root = ElementTree.fromstring(form["text"])
        spots = [(spot.get("name"), int(spot.get("offset"))) for spot in root]
        text = java(root.get("text"))
        if spots != sorted(spots, key=lambda spot: spot[1]) or not all(
            text[at:].lstrip().startswith(java(name.split()[0])) for name, at in spots
        ):
            return 400, "the spans are out of order or misplaced"
        spots = [(escape(name.replace("’", "'")), at) for name, at in spots]
    least = float(form.get("confidence", 0.5))
    found = [
        (name, str(offset), kept)
        for name, offset in spots
        if (kept := [each for each in RESOURCES.get(name, []) if float(each[1]) >= least])
    ]
    return 200, json.dumps((candidates if listing else annotations)(form["text"], found))


def candidates(text, found):
    spots = [
        {
            "@name": name,
            "@offset": offset,
            "resource": single(
                [
                    {"@uri": uri, "@finalScore": score, "@priorScore": "2.8E-8", "@types": types}
                    for uri, score, types in reversed(resources)
                ]
            ),
        }
        for name, offset, resources in found
    ]
    return {"annotation": {"@text": text} | ({"surfaceForm": single(spots)} if spots else {})}


def annotations(text, found):
    resources = [
        {
            "@URI": f"http://dbpedia.org/resource/{uri}",
            "@surfaceForm": name,
            "@offset": offset,
            "@similarityScore": score,
            "@types": types.replace(", ", ","),
        }
        for name, offset, ((uri, score, types), *_) in found
    ]
    return {"@text": text, "@confidence": "0.0"} | ({"Resources": resources} if resources else {})


def corenlp_reply(request, body):
    """As the server's source has it: pronouns are PERSON mentions, and it keeps its own time."""
    properties = json.loads(parse_qs(urlsplit(request.path).query)["properties"][0])
    if request.headers["Content-Type"] != "text/plain; charset=utf-8":
        return 400, "the body would be URL-decoded"
    text = java(body.decode())
    if len(text) > 100_000:
        return 400, "Request is too long to be handled by server"
    if int(properties.get("timeout", 15_000)) < 20_000 * text.count("slow"):
        return 500, "CoreNLP request timed out. Your document may be too long."
    tokens, mentions = [], []
    for index, found in enumerate(re.finditer("|".join([*LABELS, r"\b(He|his)\b"]), text)):
        word, label = found[0], LABELS.get(found[0])
        place = {"characterOffsetBegin": found.start(), "characterOffsetEnd": found.end()}
        part = {"He": "PRP", "his": "PRP$"}.get(word, "NNP")
        tokens.append(
            place | {"index": index + 1, "originalText": word, "pos": part, "ner": label or "O"}
        )
        mention = {"tokenBegin": index, "tokenEnd": index + 1, "text": word, "ner": "PERSON"}
        if label:
            mention |= {"ner": label, "nerConfidences": {label: -1 if word == "Monday" else 0.97}}
        mentions.append(place | mention)
    entities = {"entitymentions": mentions} if "ner" in properties["annotators"] else {}
    return 200, json.dumps({"sentences": [{"tokens": tokens} | entities]})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with server.lock:
            server.agents.add(self.headers["User-Agent"])
            server.bodies.append(body)
            server.open += 1
            server.most_open = max(server.most_open, server.open)
        status, text = server.fault(body) or server.reply(self, body)
        with server.lock:
            server.open -= 1
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Set `fault` to a function of the body, which may wait or return another status and text."""

    request_queue_size = 64

    def __init__(self, reply, path):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{path}"
        self.reply, self.fault = reply, lambda body: None
        self.agents = set()
        self.lock, self.bodies, self.open, self.most_open = threading.Lock(), [], 0, 0

    def handle_error(self, *_):
        pass  # a client that timed out has hung up


def serve(reply, path):
    with Server(reply, path) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def spotlight():
    yield from serve(spotlight_reply, "/rest")


@pytest.fixture
def corenlp():
    yield from serve(corenlp_reply, "")


@pytest.fixture
def scripted():
    """A server that answers only through its `fault`."""
    yield from serve(None, "/api")


@pytest.fixture
def wikidata(tmp_path, monkeypatch):
    """Oxigraph's SPARQL engine over a few of Wikidata's facts."""
    monkeypatch.setenv("TYPELINK_CACHE", str(tmp_path / "cache"))
    store = pyoxigraph.Store()
    store.load(WIKIDATA, pyoxigraph.RdfFormat.TURTLE)

    def reply(request, body):
        solutions = store.query(parse_qs(body.decode())["query"][0])
        return 200, solutions.serialize(format=pyoxigraph.QueryResultsFormat.JSON).decode()

    yield from serve(reply, "/sparql")


@pytest.fixture(scope="session")
def small_kb(tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "small.kb"
    tables = {role: [EXAMPLES / f"{role}.tsv"] for role in ("types", "taxonomy", "names")}
    build_kb(path, **tables)
    return path
