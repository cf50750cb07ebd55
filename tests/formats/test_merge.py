import json

import pytest

TEXT = "The Beatles met Queen Elizabeth II at Ohio State, in Oslo, by a river."


def document(field, names, key="d"):
    mentions = [
        {"start": TEXT.index(name), "end": TEXT.index(name) + len(name), field: name}
        for name in names
    ]
    return json.dumps({"id": key, "text": TEXT, "mentions": mentions}) + "\n"


@pytest.fixture
def merge(save, cli):
    def run(tagger, linker, *more, status=0):
        paths = save("t.jsonl", tagger), "--linker", save("l.jsonl", linker)
        result = cli("convert", *paths, "--from=records", *more, status=status)
        return list(map(json.loads, result.out.splitlines())), result.err

    return run


@pytest.mark.parametrize(
    ("policy", "links", "counts"),
    [
        ("exact", [None, None, None, "Oslo"], (0, 3, 5)),
        ("trimmed", ["The Beatles", None, None, "Oslo"], (1, 2, 4)),
        ("overlap", ["The Beatles", "Elizabeth II", "Ohio", "Oslo"], (3, 0, 2)),
    ],
)
def test_reports_14_and_15_the_taggers_spans_stay(merge, policy, links, counts):
    names = ["Beatles", "Queen Elizabeth II", "Ohio State", "Oslo"]
    spots = ["Queen", "river", "Oslo", "Ohio", "Elizabeth II", "The Beatles"]
    (record,), summary = merge(
        document("types", names), document("links", spots), "--spans", policy
    )
    assert [TEXT[each["start"] : each["end"]] for each in record["mentions"]] == names
    assert [each.get("links") for each in record["mentions"]] == links
    expected = "1 equal, {} different. Unpaired: {} of the tagger's (kept), {} of the linker's"
    assert expected.format(*counts) in summary


def test_the_linkers_own_mentions_can_be_kept(merge):
    (record,), _ = merge(
        document("types", ["Oslo"]), document("links", ["Ohio"]), "--keep-unpaired"
    )
    assert [each.get("links") for each in record["mentions"]] == [None, "Ohio"]


def test_documents_pair_by_id_in_any_order(merge):
    tagger = "".join(document("types", ["Oslo"], key) for key in (1, 2, 3))
    linker = document("links", ["Oslo"], "3") + document("links", [], 4) + document("links", [], 1)
    records, summary = merge(tagger, linker)
    assert [each["mentions"][0].get("links") for each in records] == [None, None, "Oslo"]
    assert "linker's file lacks: 1" in summary
    assert "left out: 1" in summary


def test_files_that_cannot_belong_together_are_refused(merge):
    tagger = document("types", ["Oslo"], 1) + document("types", [], 2)
    assert "match none" in merge(tagger, document("links", [], "x"), status=1)[1]
    assert "same order" in merge(tagger, document("links", [], None), status=1)[1]
    other = {"text": "Hello", "mentions": [{"start": 0, "end": 5, "links": "Hello"}]}
    assert "very text" in merge(document("types", ["Oslo"]), json.dumps(other), status=1)[1]


def test_the_linkers_text_mends_a_taggers_utf16_offsets(save, convert):
    entity = {"text": "Oslo", "characterOffsetBegin": 3, "characterOffsetEnd": 7, "ner": "CITY"}
    spot = {"@URI": "Oslo", "@surfaceForm": "Oslo", "@offset": "3"}
    linker = save("l.json", {"@text": "😀 Oslo", "Resources": [spot]})
    (record,) = convert(
        save("t.json", [entity]), "corenlp", "--linker", linker, "--linker-from=spotlight"
    )
    assert record["mentions"] == [
        {"start": 2, "end": 6, "text": "Oslo", "types": "CITY", "links": "Oslo"}
    ]


@pytest.mark.parametrize(
    ("text", "inner", "paired"),
    [
        ("[:QRT:", "QRT", True),
        ("—*Oslo*…", "Oslo", True),
        ("「東京」", "東京", True),
        ("C++", "C", False),
    ],
)
def test_any_punctuation_at_the_edges(merge, text, inner, paired):
    start = text.index(inner)
    tagged = {"start": start, "end": start + len(inner), "types": "ORG"}
    linked = {"start": 0, "end": len(text), "links": "X"}
    (record,), _ = merge(*(json.dumps({"text": text, "mentions": [m]}) for m in (tagged, linked)))
    assert ("links" in record["mentions"][0]) == paired


@pytest.mark.parametrize(
    "links",
    [{"Q2": -3, "Q1": -1}, ["Q1", "Q2"], [["Q2", 1], ["Q1", 8]], [{"id": "Q1", "score": 1}]],
)
def test_candidates_of_any_shape_are_merged_exported_and_made_gold(merge, save, cli, links):
    linked = {"start": 0, "end": 3, "links": links, "link_names": {"Q1": "One"}}
    files = document("types", ["The"]), json.dumps({"mentions": [linked]})
    (record,), _ = merge(*files)
    assert record["mentions"] == [linked | {"types": "The"}]
    assert merge(*files, "--gold")[0][0]["mentions"][0]["link"] == "Q1"
    row = cli("convert", save("a.json", record), "--to=neleval").out.split("\t")
    assert row[3] == "http://www.wikidata.org/entity/Q1"
    assert 0 < float(row[4]) <= 1


FISHED = {"rawName": "Oslo", "offsetStart": 0, "offsetEnd": 4, "wikidataId": "Q585"}
RETRIEVED = {"text": "Q585", "id": 1, "metadata": {"definition": "Oslo is a port city."}}


@pytest.mark.parametrize(
    ("format", "reply"),
    [
        (
            "entity-fishing",
            {
                "entities": [
                    FISHED
                    | {"definitions": [{"definition": "'''Oslo''' is a [[Harbor|port]] [[city]]."}]}
                ]
            },
        ),
        ("relik", {"spans": [[0, 4, "Q585", "Oslo"]], "candidates": {"span": [[[RETRIEVED]]]}}),
    ],
)
def test_a_linker_s_descriptions_come_with_its_candidates(save, convert, format, reply):
    tagger = save("a.json", {"text": "Oslo", "entities": ["Oslo"]})
    (record,) = convert(tagger, "llm", "--linker", save("b.json", reply), "--linker-from", format)
    assert record["mentions"][0]["link_descriptions"] == {"Q585": "Oslo is a port city."}
