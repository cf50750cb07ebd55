"""The tools' published samples, and damaged copies of our own files."""

import json
import random
import re

import pytest

from typelink import formats
from typelink.errors import InputError

COUNTS = {
    "corenlp/entitymentions_fragment.json": 2,
    "entity-fishing/spacyfishing_response.json": 11,
    "naf/meantime_1173_en_trimmed.naf": 70,
    "naf/naf_example.xml": 5,
    "neleval/conll_multi_sysa.unstitched.tsv": 4,
    "neleval/tac_gold.combined.tsv": 10,
    "neleval/tac_system.combined.tsv": 10,
    "nif/example-maradona.ttl": 2,
    "nif/reuters-nif20.ttl": 3,
    "nif/reuters-nif21.ttl": 3,
    "refined/readme_repr.txt": 3,
    "rel/api_response.json": 5,
    "spotlight/annotate.json": 3,
    "spotlight/annotate_lucene_one_resource.json": 1,
    "spotlight/candidates_single_surfaceform.json": 1,
    "spotlight/candidates_truncated_duplicates.xml": 1,
}
SEEDS = {
    "llm": 'So:\n```json\n{"entities": [{"name": "Lincoln", "type": "a", "start": 0, "qid": "Q1", '
    '"score": 0.5, "mentions": ["Lincoln"]}, ["Michigan", "b"], {"c": ["Lincoln"]}]}\n```',
    "gliner": '[{"start": 0, "end": 7, "text": "Lincoln", "label": "a", "class_probs": {"a": 1}}]',
    "hf": '[{"start": 0, "end": 3, "word": "Lin", "entity": "B-A", "index": 1, "score": 0.5}, '
    '{"start": 3, "end": 7, "word": "##coln", "entity": "I-A", "index": 2}]',
    "relik": '{"tokens": ["Lincoln", "is"], "spans": [[0, 1, "Lincoln", "Lincoln"]]}',
    "rel": '{"a": [[0, 7, "Lincoln", "Lincoln", 0.5, 0.9, "PER"]]}',
    "refined": "[['Lincoln', Entity(wikidata_entity_id=Q91), 'PERSON'], ['Michigan', None, None]]",
    "entity-fishing": '{"disambiguation_text_service": {"entities": [{"rawName": "Lincoln", '
    '"offsetStart": 0, "offsetEnd": 1, "wikidataId": "Q91", "confidence_score": 0.5}]}}',
    "neleval": 'a\t0\t6\tA\t0.5\tPER\tNIL1\t0.2\t{"type": "ORG"}\na\t20\t27\tB\n',
    "tac": "r\tm\tLincoln\ta:0-6\tE1\tPER\tNAM\t1.0\n",
    "aida": "-DOCSTART- -X- O O\n\nLincoln NNP I-NP I-PER\nis VBZ I-VP O\n",
    "meantime": '<Document><token t_id="1">Lincoln</token><Markables>'
    '<ENTITY m_id="2" ent_type="PER"/>'
    '<ENTITY_MENTION m_id="1" syntactic_type="NAM"><token_anchor t_id="1"/></ENTITY_MENTION>'
    '</Markables><Relations><REFERS_TO><source m_id="1"/><target m_id="2"/></REFERS_TO>'
    "</Relations></Document>",
}
DEBRIS = [
    "",
    "-1",
    "9" * 30,
    "1e999",
    "nan",
    "null",
    "[]",
    "{}",
    '""',
    "\t",
    "\n",
    "\\",
    "😀",
    "\0",
    "²",
]


@pytest.mark.parametrize(("name", "count"), COUNTS.items())
def test_each_sample_converts_and_revises(data, convert, cli, save, name, count):
    path, format = data / "tool-output" / name, name.partition("/")[0]
    more = []
    if format == "refined":
        names = re.findall(r"\['([^']+)'", path.read_text())
        more = ["--text", save("text.txt", ", ".join(names))]
    records = convert(path, format, *more)
    assert sum(len(record["mentions"]) for record in records) == count
    for record in records:
        for mention in record["mentions"] if "text" in record else ():
            assert record["text"][mention["start"] : mention["end"]] == mention["text"]
    revised = cli("revise", save("a.json", records)).out.splitlines()
    assert sum("link" in each for line in revised for each in json.loads(line)["mentions"]) == count


@pytest.mark.parametrize("format", ["spotlight", "corenlp", "naf", "nif", *SEEDS])
def test_damage_gives_records_or_a_message_with_the_place(examples, save, format):
    path = save("damaged", "")
    save("AIDA-YAGO2-annotations.tsv", "-DOCSTART- (1 A)\n0\t--NME--\n")
    if format == "nif":
        formats.write(formats.read(examples / "lincoln.naf", "naf"), path, "nif")
    files = [*examples.glob(f"lincoln.{format}*"), path]
    tokens = re.findall(r"[\w.]+|\s+|.", SEEDS.get(format) or files[0].read_text())
    rng, outcomes = random.Random(0), set()
    for _ in range(150):
        damaged = list(tokens)
        for _ in range(rng.randint(1, 2)):
            damaged[rng.randrange(len(damaged))] = rng.choice(rng.choice([DEBRIS, tokens]))
        path.write_text("".join(damaged))
        try:
            records = list(formats.read(path, format, text=examples / "lincoln.txt"))
            outcomes.add("read")
        except InputError as error:
            assert str(error).startswith(str(path))
            outcomes.add("refused")
        else:
            assert all(
                each["text"] is not None for record in records for each in record["mentions"]
            )
    assert outcomes == {"read", "refused"}
