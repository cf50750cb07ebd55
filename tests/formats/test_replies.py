"""The tools that reply in JSON: Spotlight, CoreNLP, REL, ReFinED and entity-fishing."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from typelink.errors import InputError
from typelink.formats.tools import corenlp, spotlight
from typelink.io.offsets import Utf16


def units(text):
    return len(text.encode("utf-16-le")) // 2


def spans(record):
    return [(each["start"], each["end"], each["text"]) for each in record["mentions"]]


def spot(name, offset, *resources):
    resources = [{"@uri": uri, "@finalScore": score, "@types": ""} for uri, score in resources]
    single = len(resources) == 1
    return {
        "@name": name,
        "@offset": str(offset),
        "resource": resources[0] if single else resources,
    }


def parsed(text, entities, corefs=None):
    """CoreNLP's JSON for one sentence."""
    tokens, reached = [], 0
    for word in re.finditer(r"\w+|\S", text):
        tokens.append(
            {
                "originalText": word[0],
                "characterOffsetBegin": units(text[: word.start()]),
                "characterOffsetEnd": units(text[: word.end()]),
                "before": text[reached : word.start()],
                "after": "",
            }
        )
        reached = word.end()
    mentions = [
        {
            "text": name,
            "characterOffsetBegin": units(text[: text.index(name)]),
            "characterOffsetEnd": units(text[: text.index(name)] + name),
            **fields,
        }
        for name, fields in entities.items()
    ]
    return {"sentences": [{"tokens": tokens, "entitymentions": mentions}], "corefs": corefs}


@given(st.text("aé\n😀𝔸"))
def test_offsets_agree_with_the_codec(text):
    offsets = Utf16(text)
    for point in range(len(text) + 1):
        assert offsets.to_units(point) == units(text[:point])
        assert offsets.to_points(units(text[:point])) == point


def test_spotlight_sorts_spots_and_candidates_and_counts_utf16():
    spots = [spot("Rome", 12, ("AS_Roma", "1.0E-2"), ("Rome", 0.9)), spot("AT&T", 3, ("AT&T", "1"))]
    record = spotlight.from_reply(
        {"annotation": {"@text": "😀 AT&T, 😀 Rome", "surfaceForm": spots}}
    )
    assert spans(record) == [(2, 6, "AT&T"), (10, 14, "Rome")]
    assert list(record["mentions"][1]["links"].items()) == [("Rome", 0.9), ("AS_Roma", 0.01)]


def test_report_12_an_empty_type_list_is_missing_knowledge():
    reply = {
        "annotation": {"@text": "Suárez", "surfaceForm": spot("Suárez", 0, ("Luis_Suárez", 1))}
    }
    assert "classes" not in spotlight.from_reply(reply)["mentions"][0]


@pytest.mark.parametrize(
    "reply", [{"annotation": ""}, {"annotation": {"@text": "a"}}, {"@text": "a"}]
)
def test_spotlight_found_nothing(reply):
    assert spotlight.from_reply(reply)["mentions"] == []


@pytest.mark.parametrize(
    "reply", [{"error": "busy"}, [], "busy", {"annotation": {"surfaceForm": 3}}]
)
def test_a_failure_is_never_a_document_without_entities(reply):
    with pytest.raises(InputError, match="not a Spotlight reply"):
        spotlight.from_reply(reply)


def test_spotlight_on_given_spans_is_matched_by_offset():
    echo = (
        '<annotation text="😀 AT&amp;T Labs"><surfaceForm name="AT&amp;T" offset="3"/>'
        '<surfaceForm name="AT&amp;T Labs" offset="3"/></annotation>'
    )
    reply = {"annotation": {"@text": echo, "surfaceForm": spot("AT&amp;T", 3, ("AT&T", "1"))}}
    live = spotlight.from_reply(reply, "😀 AT&T Labs", [(2, 11), (2, 6)])
    assert spans(live) == [(2, 6, "AT&T")]
    assert spotlight.from_reply(reply) == live


def test_spotlight_annotate_as_xml(save, convert):
    xml = (
        '<?xml version="1.0"?>\n<Annotation text="in Rome"><Resources><Resource surfaceForm="Rome" '
        'URI="http://dbpedia.org/resource/Rome" offset="3" similarityScore="0.8" '
        'types="DBpedia:City,Schema:Place"/></Resources></Annotation>'
    )
    (mention,) = convert(save("a.xml", xml), "spotlight")[0]["mentions"]
    assert mention["links"] == {"http://dbpedia.org/resource/Rome": 0.8}
    assert list(mention["classes"].values()) == [["DBpedia:City", "Schema:Place"]]


def test_replies_one_a_line_or_in_an_array_with_any_line_end(save, convert):
    replies = [{"id": "x", "@text": "a"}, {"@text": "b"}]
    lines = "\ufeff" + "\r\n\r\n".join(map(json.dumps, replies))
    expected = [
        {"id": "x", "text": "a", "mentions": []},
        {"id": "r-2", "text": "b", "mentions": []},
    ]
    assert convert(save("r.jsonl", lines), "spotlight") == expected
    assert convert(save("r.json", replies), "spotlight") == expected


def test_report_13_corenlp_counts_utf16():
    text = "😀😀\n\nAda left  Paris."
    entities = {
        "Ada": {"ner": "PERSON", "nerConfidences": {"PERSON": -1}, "entitylink": "O"},
        "Paris": {"ner": "CITY", "nerConfidences": {"LOCATION": 0.8}, "entitylink": "Paris"},
    }
    assert corenlp.from_reply(parsed(text, entities)) == {
        "text": text,
        "mentions": [
            {"start": 4, "end": 7, "text": "Ada", "types": "PERSON"},
            {"start": 14, "end": 19, "text": "Paris", "types": {"CITY": 0.8}, "links": "Paris"},
        ],
    }


def test_corenlp_chains_join_names_by_their_heads_and_add_pronouns():
    def phrase(start, end, head):
        return {"sentNum": 1, "startIndex": start, "endIndex": end, "headIndex": head}

    text = "Young Ada Byron met the king of Spain and she liked him"
    entities = {"Ada Byron": {"ner": "PERSON"}, "Spain": {"ner": "COUNTRY"}}
    corefs = {
        "1": [phrase(1, 4, 3), phrase(10, 11, 10)],
        "2": [phrase(5, 9, 6), phrase(12, 13, 12)],
    }
    record = corenlp.from_reply(parsed(text, entities, corefs))
    assert [each["text"] for each in record["mentions"]] == ["Ada Byron", "Spain", "she"]
    assert record["coreference"] == [{"mentions": [0, 2]}]


def test_corenlp_without_its_tagger_is_refused():
    with pytest.raises(InputError, match="ner annotator"):
        corenlp.from_reply({"sentences": [{"tokens": []}]})


def test_another_text_is_refused(examples, save, refusal):
    text = save("a.txt", " Lincoln is based in Michigan.")
    message = refusal(examples / "lincoln.corenlp.json", "corenlp", "--text", text)
    assert "lincoln.corenlp.json: 'Lincoln' is placed at 0-7" in message


def test_rel_server_shifts_offsets_after_an_escaped_ampersand(save, convert):
    rows = [[0, 4, "AT&T", "AT&T", 0.0, 0.0, "NULL"], [8, 4, "Ohio", "Ohio", 0.7, 0.9, "LOC"]]
    text = save("a.txt", "AT&amp;T in Ohio")
    assert convert(save("a.json", rows), "rel", "--text", text)[0]["mentions"] == [
        {"start": 0, "end": 8, "text": "AT&amp;T", "links": "AT&T"},
        {"start": 12, "end": 16, "text": "Ohio", "types": {"LOC": 0.9}, "links": {"Ohio": 0.7}},
    ]


def test_rel_results_by_document(save, convert):
    results = {"one": [[0, 4, "Ohio", "Ohio", 0.7, 0.9, "LOC"]], "two": []}
    records = convert(save("a.json", results), "rel")
    assert [(each["id"], len(each["mentions"])) for each in records] == [("one", 1), ("two", 0)]


def test_report_7_refined_candidates_all_carry_the_winners_title(save, convert):
    def entity(item):
        return {"wikidata_entity_id": item, "wikipedia_entity_title": "Ada Lovelace"}

    top = [[entity("Q7259"), 0.7], [entity(None), 0.2], [entity("Q154755"), 0.1], [entity(None), 0]]
    name = {"text": "Ada", "start": 0, "ln": 3, "top_k_predicted_entities": top}
    date = {"text": "1843", "start": 5, "ln": 4, "coarse_type": "DATE", "predicted_entity": {}}
    document = {"text": "Ada, 1843", "spans": [name | {"coarse_mention_type": "PERSON"}, date]}
    ada, year = convert(save("a.json", document), "refined")[0]["mentions"]
    assert (ada["types"], ada["links"]) == ("PERSON", {"Q7259": 0.7, "NIL": 0.2, "Q154755": 0.1})
    assert year == {"start": 5, "end": 9, "text": "1843", "types": "DATE"}


def test_refined_as_printed_needs_the_text(save, convert, refusal):
    printed = save(
        "a.txt",
        "[['Ada', Entity(wikidata_entity_id=Q7259, wikipedia_entity_title=Ada (name)), 'PERSON'], "
        '["O\'Neil", Entity not linked to a knowledge base, None]]\n',
    )
    assert "--text" in refusal(printed, "refined")
    (record,) = convert(printed, "refined", "--text", save("t.txt", "Adam, Ada and O'Neil"))
    assert spans(record) == [(6, 9, "Ada"), (14, 20, "O'Neil")]
    assert [each["links"] for each in record["mentions"]] == ["Q7259", "NIL"]


def test_entity_fishing_nbest_and_typed_nil(save, convert):
    rome = {"rawName": "Rome", "offsetStart": 3, "offsetEnd": 7}
    entities = [
        rome | {"wikidataId": "Q2739", "nerd_selection_score": 0.2},
        rome | {"wikidataId": "Q220", "confidence_score": 0.7},
        rome | {"wikidataId": "Q220", "confidence_score": 0.6},
        {"rawName": "Bo", "offsetStart": 8, "offsetEnd": 10, "type": "PERSON"},
    ]
    (record,) = convert(
        save("a.json", {"text": "😀 Rome Bo", "entities": entities}), "entity-fishing"
    )
    assert record["mentions"] == [
        {"start": 2, "end": 6, "text": "Rome", "links": {"Q220": 0.7, "Q2739": 0.2}},
        {"start": 7, "end": 9, "text": "Bo", "types": "PERSON", "links": "NIL"},
    ]


def test_spacyfishing_token_indices_pick_among_repeated_names(save, convert):
    entity = {"rawName": "Turkey", "offsetStart": 6, "offsetEnd": 7, "wikidataId": "Q43"}
    reply = {"text": "Turkey, roasted, sells in Turkey, not Turkey", "entities": [entity]}
    (record,) = convert(save("a.json", {"disambiguation_text_service": reply}), "entity-fishing")
    assert spans(record) == [(26, 32, "Turkey")]


def test_blank_lines_in_an_xml_reply_still_count(save, convert):
    xml = '<annotation text="A\n\nOslo"><surfaceForm name="Oslo" offset="3"/></annotation>'
    assert spans(convert(save("a.xml", xml), "spotlight")[0]) == [(3, 7, "Oslo")]


def test_an_empty_or_oversized_file_is_refused(save, refusal, monkeypatch):
    assert "a.json: the file is empty" in refusal(save("a.json", "\n"), "rel")
    monkeypatch.setattr("typelink.formats.splitting.MAX_FILE_BYTES", 1 << 20)
    assert "limit of 1 MiB" in refusal(save("b.json", {"@text": "a" * (2 << 20)}), "spotlight")


def test_spotlight_straightens_apostrophes_in_names():
    answer = {"@URI": "McDonald's", "@surfaceForm": "McDonald's", "@offset": "3"}
    record = spotlight.from_reply({"@text": "At McDonald’s.", "Resources": [answer]})
    assert spans(record) == [(3, 13, "McDonald’s")]


def test_corenlp_pronouns_are_no_names():
    entities = {
        "She": {"ner": "PERSON", "entitylink": "She_(novel)"},
        "He": {"ner": "PERSON", "nerConfidences": {"PERSON": 0.9}},
        "US": {"ner": "COUNTRY"},
    }
    record = corenlp.from_reply(parsed("She met Mr He in the US", entities))
    assert [each["text"] for each in record["mentions"]] == ["He", "US"]


@pytest.mark.parametrize(
    ("row", "types", "links"),
    [
        (["Al Gore", "Al_Gore", 0.6, 182, "#NGRAM#"], None, {"Al_Gore": 0.6}),
        (["Al Gore", "Al_Gore", 0.9, "PER", 0.6], {"PER": 0.9}, {"Al_Gore": 0.6}),
        (["Al Gore", "Albert_Gore", 0.9, "PER", 0.0], {"PER": 0.9}, "Albert_Gore"),
        (["Al_Gore", "Al Gore", 0.9, "PER"], {"PER": 0.9}, "Al_Gore"),
        (["Albert_Gore", "Al Gore", -1, "NULL"], None, "Albert_Gore"),
    ],
)
def test_rel_ngrams_and_older_columns(save, convert, row, types, links):
    (mention,) = convert(save("a.json", [[0, 7, *row]]), "rel")[0]["mentions"]
    assert (mention["text"], mention.get("types"), mention["links"]) == ("Al Gore", types, links)
