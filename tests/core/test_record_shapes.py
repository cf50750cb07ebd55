"""Candidates, offsets and numbers, in the forms in which other programs write them."""

import io
import json
import math
from dataclasses import make_dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from typelink import InputError, Reviser, records, revise
from typelink.io import decoding, jsonl
from typelink.io.offsets import checker, to_code_points, to_utf16
from typelink.records import Distances, Ranking, best, check, is_nil


def view(**fields):
    return check({"mentions": [{"start": 0, "end": 1, **fields}]}, "here").mentions[0]


@pytest.mark.parametrize(
    "links",
    [
        [["B", -2.5], ["A", -0.5], ["B", 9]],
        [("B", -2.5), ("A", "-0.5"), ("C", None)],
        [{"id": "B", "score": -2.5, "rank": 2}, {"id": "A", "score": -0.5, "rank": 1}],
        [{"title": "B", "logprob": -2.5, "own": []}, {"title": "A", "logprob": -0.5}],
        [{"uri": "B", "id": None, "logit": -2.5}, {"uri": "A", "score": None, "logit": -0.5}],
        [{"key": "B", "value": -2.5}, {"key": "A", "value": -0.5}],
        {"B": -2.5, "A": -0.5, "C": None},
    ],
)
def test_scored_lists_equal_the_dict(links):
    found = view(links=links).links
    assert (type(found), list(found.items())) == (dict, [("B", -2.5), ("A", -0.5)])
    (revised,) = revise({"mentions": [{"start": 0, "end": 1, "links": links}]}, method="tools")[
        "mentions"
    ]
    assert (revised["link"], revised["links"]) == ("A", links)


@pytest.mark.parametrize(
    "links",
    [
        ["12", "B", "12"],
        [{"id": 12}, {"id": "B"}],
        [{"id": "B", "rank": 2}, {"id": 12, "rank": 1}],
    ],
)
def test_rankings(links):
    found = view(links=links).links
    assert (type(found), list(found.items())) == (Ranking, [("12", 1), ("B", 0.5)])


def test_a_field_named_distance_is_best_when_lowest():
    found = view(links=[{"id": "A", "distance": 3}, {"id": "B", "distance": 1}]).links
    assert (type(found), best(found)) == (Distances, "B")


def test_an_object_names_a_label_by_its_label_and_a_link_by_its_id():
    objects = [{"id": 3, "label": "ORG", "score": 0.9}]
    mention = view(types=objects, links=objects)
    assert (mention.types, mention.links) == ({"ORG": 0.9}, {"3": 0.9})
    assert view(types=[{"entity_group": "ORG", "score": 1}]).types == {"ORG": 1}


def test_a_name_beside_an_id_is_the_links_name():
    links = [{"id": "Q1", "name": "Ur"}, {"qid": "Q2", "title": "Ai"}, {"title": "Oslo"}]
    assert view(links=links).link_names == {"Q1": "Ur", "Q2": "Ai"}
    assert view(links=links, link_names={"Q2": "Own"}).link_names == {"Q1": "Ur", "Q2": "Own"}
    assert view(link_names=[{"key": "Q1", "value": "Ur"}]).link_names == {"Q1": "Ur"}


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([{"id": "A", "score": 1}, {"id": "B"}], "'B' has no 'score'"),
        ([{"score": 1}], 'give each an "id"'),
        (["A", ["B", 1]], "mixes"),
        (["A", 0.9], "write candidates as"),
        ([[0.9, "A"]], "write candidates as"),
        ([["A", 1, 2]], "write candidates as"),
        ([["A", math.nan]], "finite"),
        ([{"id": "A", "score": math.inf}], "finite"),
        (["A"] * 10_001, "the limit is 10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_list_that_cannot_be_read_is_explained(links, message):
    with pytest.raises(InputError, match=rf"here: mentions\[0\]\.links.*{message}") as caught:
        view(links=links)
    assert caught.value.place == "here"


def test_markers_for_no_entity():
    markers = (
        "NIL NIL0001 NIL_7 --NME-- --OOKBE-- AIDA:--OOKBE-- <NIL> [NIL] <NO_MAPPING> *null* "
        "CUI-less http://aksw.org/notInWiki/Ada http://dbpedia.org/resource/--NME--"
    )
    entities = "NILFS Nil nil NIL_(band) NME None Null NIL2a Q0 --x-- http://e.org/NILFS notInWiki"
    assert [each for each in [None, "", *markers.split()] if not is_nil(each)] == []
    assert list(filter(is_nil, entities.split())) == []


@pytest.mark.parametrize("layout", ["{}\n", "[{}]"])
def test_nan_and_infinity_in_the_users_own_fields(cli, tmp_path, layout):
    mention = {"start": 0, "end": 1, "text": math.nan, "types": "PER", "low": -math.inf}
    record = {"id": "NaN", "year": math.nan, "text": math.nan, "mentions": [mention]}
    (path := tmp_path / "in.jsonl").write_text(layout.format(json.dumps(record)))
    revised = json.loads(cli("revise", path, "--method=tools").out, parse_constant=pytest.fail)
    assert (revised["id"], revised["year"]) == ("NaN", None)
    assert (revised["mentions"][0]["low"], revised["mentions"][0]["type"]) == (-math.inf, "PER")


def test_a_taggers_own_field_names_get_a_warning(cli, tmp_path, caplog):
    mention = {"entity_group": "ORG", "score": 0.99, "word": "Nokia", "start": 0, "end": 5}
    record = {"text": "Nokia hired him.", "mentions": [mention]}
    (path := tmp_path / "in.jsonl").write_text(f"{json.dumps(record)}\n" * 40)
    flags = ["--method=tools", "--workers=2", "--batch-size=1"]
    error = cli("revise", path, *flags).err
    assert error.count("no mention has `types` or `links`") == 1
    assert "'entity_group', 'score', 'word'" in error
    for given_ in (record, [record]):
        caplog.clear()
        revise(given_, method="tools")
        assert "no mention has" in caplog.text
    with path.open("a") as lines:
        lines.write('{"mentions": [{"start": 0, "end": 1, "types": {}}]}')
    assert "Warning" not in cli("revise", path, *flags).err


def test_a_huge_document_is_read_as_any_other_and_holds_its_scores_once(monkeypatch):
    mention = {"start": 0, "end": 1, "types": {"PER": "1"}, "links": {"Köln " * 9: 1}, "own": [{}]}
    record = {"own": {"a": 1}, "mentions": [mention, mention, {"start": 0, "end": 0}]}
    usual = jsonl.parse(line := json.dumps(record).encode(), "here")
    monkeypatch.setattr(decoding, "_HUGE_BYTES", 1)
    monkeypatch.setattr(records.checks, "_SLICE", 2)
    entry = jsonl.parse(line, "here")
    assert entry == usual
    first, second, _ = entry.record["mentions"]
    assert entry.mentions[0].links is first["links"]
    assert next(iter(first["links"])) is next(iter(second["links"]))
    record["mentions"].append({"start": 0})
    with pytest.raises(InputError, match=r"mentions\[3\].*`end`"):
        jsonl.parse(json.dumps(record).encode(), "here")


@given(
    st.lists(st.tuples(st.text("x ", max_size=9), st.sampled_from(["\n", "\r\n", "\r"]))),
    st.sampled_from(["", "x"]),
    st.integers(1, 12),
)
def test_lines_do_not_depend_on_where_reads_end(lines, last, size):
    data = ("".join(map("".join, lines)) + last).encode()
    chunks = list(jsonl.split(io.BytesIO(data), "here", size))
    numbered = [each for chunk in chunks for each in enumerate(chunk.lines, chunk.first)]
    assert numbered == list(enumerate(data.splitlines(keepends=True), 1))


def units(text):
    return len(text.encode("utf-16-le")) // 2


@given(*[st.text("a😀é𝒳", max_size=5)] * 3)
def test_utf16_offsets_come_back_as_they_went_in(before, name, after):
    mention = {"start": units(before), "end": units(before + name), "text": name}
    record = {"text": before + name + after, "mentions": [mention]}
    entry = checker("utf-16")(record, "here")
    assert (entry.mentions[0].start, entry.mentions[0].end) == (len(before), len(before + name))
    assert to_utf16(check(to_code_points(record), "here").record) == record
    (revised,) = revise(record, method="tools", offsets="utf-16")["mentions"]
    assert revised.items() >= mention.items()


def test_utf16_offsets_reach_the_method_and_the_table(cli, tmp_path):
    mention = {"start": 5, "end": 12, "types": {"ORG": 0.9}, "links": {"Lincoln": 0.5, "X": 0.5}}
    record = {"text": "😀😀 Lincoln", "mentions": [mention]}
    (path := tmp_path / "in.jsonl").write_text(json.dumps(record))
    assert "fit only as UTF-16" in cli("revise", path, status=1).err
    revised = json.loads(cli("revise", path, "--offsets=UTF-16").out)
    assert revised == to_utf16(revise(to_code_points(record)))
    assert "│ Lincoln │" in cli("revise", path, "--offsets=utf-16", "--table").out


@pytest.mark.parametrize(
    ("span", "offsets", "message"),
    [
        ({"start": 3, "end": 4, "text": "a"}, "code-points", "pass --offsets utf-16"),
        ({"start": 3, "end": 4, "text": "z"}, "code-points", "count Unicode code points"),
        ({"start": 2, "end": 3, "text": "a"}, "utf-16", "they fit as code points"),
        ({"start": 1, "end": 3}, "utf-16", "cut a character in half"),
        ({"start": 3, "end": 9}, "utf-16", "past the text's 6 units"),
        ({"start": 3, "end": 4}, "bytes", "use code-points or utf-16"),
    ],
)
def test_offsets_in_the_other_unit_are_named(span, offsets, message):
    with pytest.raises(InputError, match=message):
        Reviser(method="tools", offsets=offsets).revise({"text": "😀 a b", "mentions": [span]})


def test_a_fault_deep_in_a_dict_is_shown():
    with pytest.raises(InputError, match=r"classes.*got `null`, in \{'x': \[None\]\}"):
        view(classes={"x": [None]})
    with pytest.raises(InputError, match=r"link_names: expected `str`, got `float`"):
        view(link_names=[[0.5, "A"]])


def test_dataclasses_are_records():
    mention = make_dataclass("Mention", ["start", "end", "types"])(0, 1, "PER")
    for record in ({"mentions": [mention]}, make_dataclass("Document", ["mentions"])([mention])):
        assert Reviser(method="tools").revise(record)["mentions"][0]["type"] == "PER"


def test_one_call_does_not_change_how_the_next_reads_scores():
    def document(links):
        return {"mentions": [{"start": 0, "end": 1, "links": links}]}

    revise(document({"A": 0.7, "B": 0.3}), method="tools")
    with pytest.raises(InputError, match="--link-scores distance"):
        revise(document({"A": 1, "B": 3, "C": 7}), method="tools")
