"""Saved output of GLiNER, the Hugging Face pipeline and ReLiK."""

import json

import pytest

TEXT = "Sylvain of New York met Ada, Bo."


def found(record, field="types"):
    return [(each.get("text"), each.get(field)) for each in record["mentions"]]


def tokens(*rows):
    """The pipeline's dicts for tokens given as index, word, start and tag."""
    return [
        {"index": index, "word": word, "start": start, "entity": tag, "score": "0.5"}
        | {"end": start + len(word.removeprefix("##").removeprefix("Ġ"))}
        for index, word, start, tag in rows
    ]


ADA = {"start": 24, "end": 27, "text": "Ada", "label": "chess player", "score": 0.7}
BERT = tokens(
    (1, "Sy", 0, "B-PER"),
    (2, "##lva", 2, "B-PER"),
    (3, "##in", 5, "I-ORG"),
    (5, "New", 11, "B-LOC"),
    (6, "York", 15, "I-LOC"),
    (8, "Ada", 24, "I-PER"),
    (10, "Bo", 29, "I-PER"),
)
ROBERTA = tokens(
    (1, "Syl", 0, "B-PER"),
    (2, "vain", 3, "B-PER"),
    (3, "Ġof", 8, "O"),
    (4, "ĠNew", 11, "LOC"),
    (5, "ĠYork", 15, "LOC"),
    (7, "ĠAda", 24, "S-PER"),
    (9, "ĠBo", 29, "PER-B"),
)
GROUPED = [
    {"entity_group": label, "score": 0.5, "word": word, "start": start, "end": end}
    for label, word, start, end in [
        ("PER", "sy", 0, 2),
        ("PER", "##lvain", 2, 7),
        ("LOC", "New York", 10, 19),
        ("PER", "Ada", 24, 27),
        ("PER", "Bo", 29, 31),
    ]
]
SLOW = [each | {"start": None, "end": None, "word": each["word"].lower()} for each in BERT]


def test_gliner_labels_of_one_span_are_rivals(save, convert):
    more = ADA | {"label": "writer", "score": 0.9, "class_probs": {"writer": 0.9, "ship": 0.1}}
    (record,) = convert(save("a.json", {"text": TEXT, "entities": [ADA, more]}), "gliner")
    assert found(record) == [("Ada", {"writer": 0.9, "chess player": 0.7, "ship": 0.1})]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ([[ADA], []], ["a-1", "a-2"]),
        (f"{json.dumps([ADA])}\n[]\n", ["a-1", "a-2"]),
        ({"x": [ADA], "y": []}, ["x", "y"]),
        ([{"id": 7, "entities": [ADA]}, {"id": 8, "entities": []}], [7, 8]),
    ],
)
def test_several_documents(save, convert, content, ids):
    records = convert(save("a.json", content), "gliner")
    assert [each["id"] for each in records] == ids
    assert list(map(found, records)) == [[("Ada", {"chess player": 0.7})], []]


@pytest.mark.parametrize("output", [BERT, ROBERTA, GROUPED, SLOW])
def test_hf_tokens_and_groups_give_the_same_entities(save, convert, output):
    (record,) = convert(save("a.json", output), "hf", "--text", save("a.txt", TEXT))
    assert found(record) == [
        ("Sylvain", {"PER": 0.5}),
        ("New York", {"LOC": 0.5}),
        ("Ada", {"PER": 0.5}),
        ("Bo", {"PER": 0.5}),
    ]


def test_hf_without_a_text_or_with_another(save, convert, refusal):
    (record,) = convert(path := save("a.json", BERT), "hf")
    assert [each["text"] for each in record["mentions"]] == ["Sylvain", "New York", "Ada", "Bo"]
    assert "very text" in refusal(path, "hf", "--text", save("a.txt", f"So {TEXT}"))
    assert "--text" in refusal(save("b.json", SLOW), "hf")


@pytest.mark.parametrize("word", ["zoe", "ZoÃ«", "[UNK]"])
def test_hf_names_beyond_ascii_are_checked_too(save, convert, refusal, word):
    saved = {"text": "Zoë", "entities": [{"word": word, "entity": "PER", "start": 0, "end": 3}]}
    assert found(convert(save("a.json", saved), "hf")[0]) == [("Zoë", "PER")]
    saved["entities"][0]["word"] = "Chloë"
    assert "very text" in refusal(save("a.json", saved), "hf")


@pytest.mark.heavy
def test_hf_tokens_are_grouped_as_the_pipeline_groups_them(save, convert):
    from transformers import pipeline

    text = "Sylvain Gugger of Hugging Face met Jürgen Klopp in New York, Paris and Oslo."
    tagger = pipeline("token-classification", "dslim/bert-base-NER")
    expected = tagger(text, aggregation_strategy="first")
    for strategy in ("none", "simple", "first"):
        saved = {"text": text, "entities": tagger(text, aggregation_strategy=strategy)}
        (record,) = convert(save("a.json", json.dumps(saved, default=float)), "hf")
        assert [(each["start"], each["end"], *each["types"]) for each in record["mentions"]] == [
            (each["start"], each["end"], each["entity_group"]) for each in expected
        ]


SPANS = [[11, 19, "New York City", "New York"], [29, 31, "--NME--", "Bo"]]
WORDS = ["Sylvain", "of", "New", "York", "met", "Ada", ",", "Bo", "."]


@pytest.mark.parametrize(
    "output",
    [
        {"text": TEXT, "tokens": WORDS, "spans": SPANS, "triplets": [], "candidates": {}},
        [{"text": TEXT, "spans": SPANS}],
        {"text": TEXT, "tokens": WORDS, "spans": [[2, 4, *SPANS[0][2:]], [7, 8, *SPANS[1][2:]]]},
        [dict(zip(["start", "end", "label", "text"], each, strict=True)) for each in SPANS],
        SPANS,
    ],
)
def test_relik(save, convert, output):
    (record,) = convert(save("a.json", output), "relik")
    assert found(record, "links") == [("New York", "New York City"), ("Bo", "NIL")]
    assert [each["start"] for each in record["mentions"]] == [11, 29]


ADA_END, YORK_END = {"start": 24, "end": 27, "type": "x"}, {"start": 11, "end": 19, "type": "city"}
IN_YORK = {"head": ADA_END, "tail": YORK_END, "relation": "lives in", "score": 0.8}
IN_WORDS = [[2, 4, *SPANS[0][2:]], [7, 8, *SPANS[1][2:]]]


@pytest.mark.parametrize(
    ("format", "output"),
    [
        ("gliner", {"entities": [ADA], "relations": [IN_YORK]}),
        ("relik", {"spans": SPANS, "triplets": [[SPANS[1], "lives in", SPANS[0], 0.8]]}),
        ("relik", {"spans": IN_WORDS, "triplets": [[IN_WORDS[1], "lives in", IN_WORDS[0], 0.8]]}),
    ],
)
def test_relations_are_kept(save, convert, format, output):
    (record,) = convert(save("a.json", {"text": TEXT, "tokens": WORDS} | output), format)
    assert record["mentions"][0]["text"] == "New York"
    assert record["relations"] == [{"subject": 1, "object": 0, "labels": {"lives in": 0.8}}]


@pytest.mark.parametrize("format", ["gliner", "hf", "relik"])
@pytest.mark.parametrize("content", [{"error": "busy"}, {"error": ["busy"]}, [{"start": 1}], {}])
def test_a_failure_is_refused(save, refusal, format, content):
    assert "this is not" in refusal(save("a.json", content), format)
