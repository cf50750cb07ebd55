"""A language model's JSON, in the layouts that models write."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from typelink import formats

TEXT = "Ada Lovelace left Oslo."
PLAIN = [{"name": "Ada Lovelace", "type": "person"}, {"name": "Oslo", "type": "city"}]
JSON = json.dumps(PLAIN)
FENCED = f"Sure! Here are the entities [2 in all]:\n```json\n{JSON}\n```\nAnything else?"
CHAT = {
    "id": "chatcmpl-1",
    "model": "m",
    "usage": {},
    "choices": [{"message": {"content": FENCED}}],
}

REPLIES = [
    JSON,
    FENCED,
    FENCED.replace("\n", "\r\n"),
    f"The entities are {JSON}. That's all.",
    f'<think>Perhaps ["left"]?</think>\n{JSON}',
    f"```{JSON}```",
    "\n".join(map(json.dumps, PLAIN)),
    str(PLAIN),
    JSON.replace("}]", "}, // the last\n]"),
    "[('Ada Lovelace', 'person'), ('Oslo', 'city')]",
    {"entities": PLAIN, "relations": [{"head": "Ada Lovelace", "type": "left", "tail": "Oslo"}]},
    {"reasoning": "Two names.", "Named Entities": PLAIN},
    [{"entity": "Ada Lovelace", "label": "person"}, {"entity": "Oslo", "label": "city"}],
    [{"entityName": "Ada Lovelace", "Entity_Type": "person"}, {"text": "Oslo", "category": "city"}],
    [{"word": "Ada Lovelace", "entity": "person"}, {"label": "Oslo", "type": "city", "id": 2}],
    [{**each, "start": 3, "end": 9} for each in PLAIN],
    [["person", "Ada Lovelace"], ["Oslo", "city"]],
    {"person": ["Ada Lovelace"], "city": ["Oslo"], "company": []},
    {"entities": {"person": [{"name": "Ada Lovelace"}], "city": "Oslo"}},
    {"Ada Lovelace": "person", "Oslo": "city"},
    {"person": "Ada Lovelace", "city": "Oslo"},
    {"Ada Lovelace": {"type": "person"}, "Oslo": {"type": "city"}},
    [{"type": "person", "entities": ["Ada Lovelace"]}, {"type": "city", "entities": ["Oslo"]}],
    {"model": "m", "response": FENCED},
    {"name": "first run", "response": FENCED},
    {"person": ["Ada Lovelace"], "city": ["Oslo"], "items": []},
    {"person": ["Ada Lovelace"], "city": ["Oslo"], "relations": [{"verb": "left"}]},
    {"messages": [{"role": "user", "content": "[]"}, {"role": "assistant", "content": FENCED}]},
    CHAT,
    {"response": {"status_code": 200, "body": CHAT}, "error": None},
    {
        "choices": [
            {"message": {"content": None, "tool_calls": [{"function": {"arguments": JSON}}]}}
        ]
    },
    {"type": "message", "content": [{"type": "text", "text": FENCED}]},
    {"content": [{"type": "text", "text": "Ok."}, {"type": "tool_use", "input": {"items": PLAIN}}]},
    {"choices": [{"message": {"role": "assistant", "content": JSON, "annotations": []}}]},
    {"result": {"type": "succeeded", "message": {"role": "assistant", "content": JSON}}},
    {"output": {"message": {"role": "assistant", "content": [{"text": JSON}]}}},
    [{"type": "thinking", "thinking": "[]"}, {"type": "text", "text": JSON}],
    [{"Ada Lovelace": "person"}, {"Oslo": "city"}],
    {"Ada Lovelace": "person", "Oslo": "city", "Rome": "city", "Bergen": "city"},
    [{**each, "from": 3, "to": 9} for each in PLAIN],
    {"role": "assistant", "content": None, "function_call": {"name": "f", "arguments": JSON}},
    {"name": "extract", "arguments": {"entities": PLAIN}},
    {"person": [{"name": "Ada Lovelace"}], "items": [{"name": "Oslo", "type": "city"}]},
    {"extractions": [{"person": "Ada Lovelace", "person_attributes": {}}, {"city": "Oslo"}]},
    [{"title": "ADA LOVELACE", "type": "person"}, {"title": "OSLO", "type": "city", "id": "a-1"}],
    {"candidates": [{"content": {"parts": [{"text": FENCED}]}}]},
]


def found(record, field="types"):
    return [(each["start"], each["text"], each.get(field)) for each in record["mentions"]]


@pytest.fixture
def read(save, convert):
    def run(text, entities):
        return convert(save("a.json", {"text": text, "entities": entities}), "llm")[0]

    return run


@pytest.mark.parametrize("reply", REPLIES, ids=range(len(REPLIES)))
def test_every_layout_gives_the_same_mentions(save, convert, reply):
    expected = [(0, "Ada Lovelace", "person"), (18, "Oslo", "city")]
    (record,) = convert(save("a.json", reply), "llm", "--text", save("a.txt", TEXT))
    assert (record["id"], found(record)) == ("a", expected)
    lines = [json.dumps({"id": n, "text": TEXT, "output": reply}) for n in range(2)]
    records = convert(save("b.jsonl", "\n".join(lines)), "llm")
    assert [(each["id"], found(each)) for each in records] == [(0, expected), (1, expected)]


def test_a_name_is_a_mention_wherever_it_stands_as_whole_words(read):
    text = "York, New York, Yorkshire; tell us of the US and York’s."
    record = read(text, {"city": ["York", "New York", "York"], "country": ["US"]})
    expected = [(0, "York"), (6, "New York"), (42, "US"), (49, "York")]
    assert [each[:2] for each in found(record)] == expected


def test_a_name_that_only_stands_within_another_is_nested(read):
    record = read("At Oslo University.", {"ORG": ["Oslo University"], "LOC": ["Oslo"]})
    assert found(record) == [(3, "Oslo", "LOC"), (3, "Oslo University", "ORG")]


def test_one_name_with_two_types(read):
    both = [["Jordan", "person"], ["Jordan", "country"]]
    assert found(read("Jordan saw Jordan", both)) == [
        (0, "Jordan", "person"),
        (11, "Jordan", "country"),
    ]
    assert found(read("Jordan", both)) == [(0, "Jordan", {"person": 0.5, "country": 0.5})]
    placed = [{"text": "Jordan", "type": kind, "start": at} for kind, at in [("B", 11), ("A", 0)]]
    assert [each[2] for each in found(read("Jordan saw Jordan", placed))] == ["A", "B"]


@pytest.mark.parametrize(
    ("text", "name", "there"),
    [
        ("to McDonald’s now", "McDonald's", "McDonald’s"),
        ("JÜRGEN\r\nKLOPP won", "Jurgen Klopp", "JÜRGEN\r\nKLOPP"),
        ("😀 Zoe\u0308 won", "Zoë", "Zoe\u0308"),
        ("我住在北京市", "北京", "北京"),
        ("रामायण और राम", "राम", "राम"),
        ("in C++ (not C)", "C++", "C++"),
    ],
)
def test_names_as_models_respell_them(read, text, name, there):
    assert found(read(text, [name])) == [(text.rindex(there), there, None)]


def test_names_that_the_text_lacks_are_listed_and_counted(save, cli):
    path = save("a.json", {"text": TEXT, "entities": [*PLAIN, {"name": "Bergen", "type": "city"}]})
    done = cli("convert", path, "--from=llm")
    assert json.loads(done.out)["unplaced"] == ["Bergen"]
    assert len(json.loads(done.out)["mentions"]) == 2
    assert "not in their text, listed in the records' `unplaced`: 1" in done.err


def test_links_confidences_and_further_mentions(read):
    ada = {"name": "Ada Lovelace", "mentions": ["Ada"], "type": "PER", "wikipedia": "Ada_Lovelace"}
    oslo = {"text": "Oslo", "name": "Oslo, Norway", "qid": "Q585", "confidence": 0.8}
    record = read(f"{TEXT} Ada met Bo.", [ada, oslo, {"name": "Bo", "link": "N/A"}])
    links = [each["links"] for each in record["mentions"]]
    assert links == ["Ada_Lovelace", {"Q585": 0.8}, "Ada_Lovelace", "NIL"]
    assert record["mentions"][1]["link_names"] == {"Q585": "Oslo, Norway"}


@pytest.mark.parametrize("reply", [[], {}, "```json\n[]\n```", {"person": []}, "<|COMPLETE|>"])
def test_no_entities(read, reply):
    assert read(TEXT, reply)["mentions"] == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I cannot help with that.", "holds no JSON"),
        (FENCED[:90], "cut short"),
        ({"error": {"message": "quota"}}, "is an error"),
        ({"status": "busy"}, "no entities can be read"),
        ({"text": TEXT}, "no reply"),
        ({"choices": [{"message": {"content": None}}]}, "no entities can be read"),
        ({"choices": [{"message": {"content": "[]"}, "finish_reason": "length"}]}, "cut short"),
        (
            {"choices": [{"message": {"content": "[]"}, "finish_reason": "content_filter"}]},
            "filter",
        ),
        ({"role": "assistant", "content": None, "refusal": "No."}, "is an error: 'No.'"),
        ({"type": "message", "content": [{"type": "text", "text": "None."}]}, "holds no JSON"),
        ([{"nombre": "Oslo", "tipo": "city"}], "no entities can be read"),
        ({"nombre": "Oslo", "tipo": "city"}, "no entities can be read"),
        ([["Ada Lovelace", "left", "Oslo"]], "no entities can be read"),
        ([{"id": "Oslo"}], "no entities can be read"),
        ({"choices": []}, "holds no JSON"),
        ({"choices": [{"message": {"role": "assistant", "annotations": []}}]}, "holds no JSON"),
        ([[18, 22, "city"]], "no entities can be read"),
        ('("entity"<|>OSLO<|>CITY<|>A city th', "cut short"),
        ("entity<|#|>Oslo<|#|>ci", "cut short"),
        ("entity<|#|>Oslo<|#|>city<|#|>A port\rentty<|#|>Ada<|#|>a<|#|>b", "row 'entty"),
        pytest.param("x " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_failed_reply_is_never_a_document_without_entities(save, refusal, reply, cause):
    message = refusal(save("a.json", reply), "llm", "--text", save("a.txt", TEXT))
    assert "a.json: " in message
    assert cause in message


SAVED = json.loads(Path(__file__).with_name("llm_libraries.json").read_text())


@pytest.mark.parametrize("name", SAVED)
def test_what_the_libraries_themselves_saved(save, convert, name):
    (record,) = convert(save("a.json", SAVED[name]), "llm", "--text", save("a.txt", TEXT))
    assert found(record) == [(0, "Ada Lovelace", "person"), (18, "Oslo", "city")]
    assert record["id"] == ("d1" if "document" in name.lower() else "a")
    assert record["mentions"][1]["description"] == "A port"
    if "langextract" not in name:
        assert record["relations"] == [{"subject": 0, "object": 1, "labels": "left"}]


@pytest.mark.parametrize(
    ("reply", "labels"),
    [
        (
            '("entity"<|>ADA LOVELACE<|>person<|>A writer (b. 1815) of\nnotes)\n##\n'
            '("entity"<|>OSLO<|>city<|>A port)##("relationship"<|>ADA LOVELACE<|>OSLO<|>Why<|>8)'
            "<|COMPLETE|>",
            "related_to",
        ),
        (
            "entity<|#|>Ada Lovelace<|#|>person<|#|>A writer\r\nentity<|#|>Oslo<|#|>city<|#|>A port"
            "\r\nrelation<|#|>Ada Lovelace<|#|>Oslo<|#|>travel, exile<|#|>Why\r\n<|COMPLETE|>",
            ["travel", "exile"],
        ),
    ],
    ids=["GraphRAG", "LightRAG"],
)
def test_delimited_rows(save, convert, read, reply, labels):
    (record,) = convert(save("r.txt", reply), "llm", "--text", save("a.txt", TEXT))
    assert found(record) == [(0, "Ada Lovelace", "person"), (18, "Oslo", "city")]
    assert record["mentions"][1]["description"] == "A port"
    assert record["relations"] == [
        {"subject": 0, "object": 1, "labels": labels, "description": "Why"}
    ]
    assert read(TEXT, reply)["mentions"] == record["mentions"]


def test_triples_alone_give_mentions_and_join_the_nearest(read):
    triple = {"head": "Ada", "head_type": "person", "relation": "left", "tail": "Oslo"}
    record = read("Ada slept. Then Ada left Oslo.", [triple | {"confidence": 0.7}])
    assert found(record) == [(0, "Ada", "person"), (16, "Ada", "person"), (25, "Oslo", None)]
    assert record["relations"] == [{"subject": 1, "object": 2, "labels": {"left": 0.7}}]
    nested = {"subject": PLAIN[0], "relation": {"type": "left"}, "object": PLAIN[1]}  # LlamaIndex
    assert read(TEXT, [nested])["relations"] == [{"subject": 0, "object": 1, "labels": "left"}]


def test_a_document_keeps_its_source_and_what_is_left_out_is_reported(save, cli):
    source = {"date": "2026-12-01", "title": "News", "url": "https://example.org/1"}
    reply = {
        "entities": [PLAIN[0] | {"age": 36}, PLAIN[1]],
        "relations": [["Ada Lovelace", "left", "Oslo"], ["Oslo", "near", "Bergen"]],
    }
    done = cli(
        "convert", save("a.json", {"text": TEXT, "mood": "sad"} | source | reply), "--from=llm"
    )
    record = json.loads(done.out)
    assert source.items() <= record.items()
    assert record["relations"] == [{"subject": 0, "object": 1, "labels": "left"}]
    assert "not two mentions, left out: 1" in done.err
    assert "Fields that were not read (2): 'age', 'mood'" in done.err


def test_langextract_does_not_place_an_acronym_on_a_common_word(read):
    item = {"extraction_class": "land", "extraction_text": "US"}
    item["char_interval"] = {"start_pos": 5, "end_pos": 7}
    assert found(read("Tell us of the US.", [item])) == [(15, "US", "land")]
    assert read("Tell us more.", [item])["unplaced"] == ["US"]


def test_langextract_s_offsets_are_kept_and_checked(save, read, refusal):
    item = {"extraction_class": "city", "extraction_text": "Oslo"}
    item["char_interval"] = {"start_pos": 5, "end_pos": 9}
    assert found(read("Oslo Oslo", [item])) == [(5, "Oslo", "city")]
    item["char_interval"] = {"start_pos": 5.0, "end_pos": "9"}  # after a data frame or a sheet
    assert found(read("Oslo Oslo", [item])) == [(5, "Oslo", "city")]
    other = save("b.json", {"text": TEXT, "extractions": [item]})
    assert "the very text that was annotated" in refusal(other, "llm")


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        (["US"], "They told us so. Us!", []),
        (["Us"], "The US told us so.", ["US"]),
        (["WHO", "Bo"], "Who is Bo, who?", ["Bo"]),
        (["NATO"], "It joined Nato.", ["Nato"]),
        (["Insulin"], "They took insulin.", ["insulin"]),
        (
            ["ADA", "APPLE", "GOLD", "US"],
            "Ada gave us Apple gold, no apple.",
            ["Ada", "Apple", "gold"],
        ),
    ],
)
def test_an_acronym_is_never_a_common_word(read, names, text, expected):
    assert [each["text"] for each in read(text, names)["mentions"]] == expected


def test_the_text_is_needed_and_may_come_from_the_linker(save, convert, refusal):
    reply = save("a.json", PLAIN)
    assert "--text" in refusal(reply, "llm")
    linker = save("l.json", {"text": TEXT, "spans": [[18, 22, "Oslo", "Oslo"]]})
    (record,) = convert(reply, "llm", "--linker", linker, "--linker-from=relik")
    assert found(record, "links") == [(0, "Ada Lovelace", None), (18, "Oslo", "Oslo")]


@given(words=st.lists(st.sampled_from(["Ab", "Abc", "bAb", "Ö1"]), min_size=1), data=st.data())
def test_mentions_are_the_words_that_equal_the_name(tmp_path_factory, words, data):
    name, path = data.draw(st.sampled_from(words)), tmp_path_factory.getbasetemp() / "llm.json"
    path.write_text(json.dumps({"text": " ".join(words), "entities": [name]}))
    (record,) = formats.read(path, "llm")
    starts = [len(" ".join([*words[:n], ""])) for n, word in enumerate(words) if word == name]
    assert [each["start"] for each in record["mentions"]] == starts
