"""The ways to say "no entity" are NIL in every reader and export."""

import json

import pytest

from tests.formats.test_naf import entities, entity, naf

MARKERS = ["--NME--", "AIDA:--OOKBE--", "NIL0001", "<NIL>"]
FILES = {
    "records": lambda link: {"mentions": [{"start": 0, "end": 2, "links": link}]},
    "rel": lambda link: [[0, 2, "Bo", link, 0.5, 0.5, "PER"]],
    "relik": lambda link: [[0, 2, link, "Bo"]],
    "llm": lambda link: {"text": "Bo", "entities": [{"name": "Bo", "link": link}]},
    "corenlp": lambda link: [
        {"characterOffsetBegin": 0, "characterOffsetEnd": 2, "ner": "X", "entitylink": link}
    ],
    "naf": lambda link: naf("Bo", entities(entity("X", [1], ("a", link.replace("<", "&lt;"), 1)))),
    "neleval": lambda link: f"d\t0\t1\t{link}\t1\tPER\n",
    "tac": lambda link: f"r\tm\tBo\td:0-1\t{link}\tPER\tNAM\t1.0\n",
}


@pytest.mark.parametrize("format", FILES)
def test_readers(save, convert, format):
    for link in [*MARKERS, "NILFS", "Nil"]:
        (record,) = convert(save("a", FILES[format](link)), format, "--gold")
        assert record["mentions"][0]["link"] == (None if link in MARKERS else link)


@pytest.mark.parametrize("format", ["rdf", "nif", "neleval", "csv"])
@pytest.mark.parametrize("field", ["link", "links"])
def test_exports(save, cli, format, field):
    def export(link):
        mentions = [{"start": n, "end": n + 2, "type": "PER", field: link} for n in (0, 3)]
        path = save("a.jsonl", json.dumps({"text": "Bo Al", "mentions": mentions}))
        return cli("convert", path, "--to", format).out

    for marker in MARKERS:
        if (format, marker) == ("rdf", "NIL0001"):  # it is NIL too, and names one entity
            assert export(marker).count("/notInWiki/NIL0001> gaf:denotedBy") == 2
        else:
            assert export(marker) == export("NIL")
