"""A mirror of DBpedia's downloads, written from tables in the official formats."""

import bz2
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote
from zlib import crc32

from xopen import xopen

RESOURCE, ONTOLOGY = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"

_REPO = "downloads.dbpedia.org/repo/dbpedia"
PATHS = {
    "ontology": "databus.dbpedia.org/ontologies/dbpedia.org/ontology--DEV/2024.07.29-001000/"
    "ontology--DEV_type=parsed.owl",
    "types": f"{_REPO}/mappings/instance-types/2022.12.01/instance-types_lang=en_specific.ttl.bz2",
    "redirects": f"{_REPO}/generic/redirects/2022.12.01/redirects_lang=en_transitive.ttl.bz2",
    "labels": f"{_REPO}/generic/labels/2022.12.01/labels_lang=en.ttl.bz2",
    "anchors": f"{_REPO}/spotlight/spotlight-wikistats/2020.03.11/"
    "spotlight-wikistats_type=pairCounts_lang=en.tsv.bz2",
    "descriptions": f"{_REPO}/text/short-abstracts/2022.12.01/short-abstracts_lang=en.ttl.bz2",
    "qids": f"{_REPO}/wikidata/sameas-all-wikis/2022.12.01/sameas-all-wikis.ttl.bz2",
}
NAMES = {kind: path.rpartition("/")[2] for kind, path in PATHS.items()}


def rows(path):
    with xopen(path, encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t") for line in lines]


def iri(title):
    return RESOURCE + re.sub(r'["#%<>?\[\\\]^`{|} ]', lambda c: f"%{ord(c[0]):02X}", title)


def official_files(types, taxonomy, names, redirects=(), qids=(), descriptions=()):
    """Each file's bytes, from rows as `kb build` takes them."""
    classes = "".join(
        f'<owl:Class rdf:about="{ONTOLOGY}{child}">'
        + "".join(f'<rdfs:subClassOf rdf:resource="{ONTOLOGY}{each}"/>' for each in parents)
        + "</owl:Class>\n"
        for child, *parents in taxonomy
    )
    namespaces = f'xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}"'
    literal = str.maketrans({"_": " ", '"': '\\"', "\\": "\\\\"})
    lines = {
        "types": (f"<{iri(e)}> <{RDF}type> <{ONTOLOGY}{c}> ." for e, *own in types for c in own),
        "redirects": (
            f"<{iri(a)}> <{ONTOLOGY}wikiPageRedirects> <{iri(b)}> ." for a, b in redirects
        ),
        "labels": (f'<{iri(e)}> <{RDFS}label> "{e.translate(literal)}"@en .' for e, *_ in types),
        "anchors": (f"{name}\t{iri(entity)}\t{count}" for name, entity, count in names),
        "descriptions": (f'<{iri(e)}> <{RDFS}comment> "{text}"@en .' for e, text in descriptions),
        "qids": (
            f"<http://wikidata.dbpedia.org/resource/{qid}> <{OWL}sameAs> <{iri(title)}> ."
            for qid, title in qids
        ),
    }
    packed = {kind: bz2.compress("\n".join([*own, ""]).encode(), 1) for kind, own in lines.items()}
    ontology = f'<?xml version="1.0"?>\n<rdf:RDF {namespaces}>\n{classes}</rdf:RDF>\n'
    return {"ontology": ontology.encode()} | packed


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror, path = self.server, unquote(self.path).removeprefix("/")
        data = mirror.files.get(path)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if mirror.ranges else 0
        mirror.requests.append((path, start))
        fault = {} if data is None else mirror.fault(path) or {}
        if data is None or "status" in fault or start >= len(data) > 0:
            self.send_response(404 if data is None else fault.get("status", 416))
            self.send_header("Location", fault.get("location", ""))
            self.end_headers()
            return
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        if mirror.tags:
            self.send_header("ETag", f'"{crc32(data)}"')
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        self.wfile.write(data[start:][: fault.get("cut")])

    def log_message(self, *_):
        pass


@contextmanager
def serving(files):
    """Serve `files` by path. `fault(path)` may give a `status`, or the bytes to `cut` after."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.requests, server.fault = files, [], lambda path: None
        server.ranges = server.tags = True
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
