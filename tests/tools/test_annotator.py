import re

import numpy as np
import pytest

from typelink import InputError, Reviser, TypelinkError, build_kb, open_kb
from typelink.tools import Annotator, NameLinker


class Capitals:
    def tag(self, texts):
        for text in texts:
            yield [
                {
                    "start": np.int64(found.start()),
                    "end": found.end(),
                    "types": "DATE" if found[0] == "Netflix" else {"ORG": 0.9, "PER": 0.1},
                }
                for found in re.finditer("Lincoln|Netflix", text)
            ]


@pytest.fixture
def annotator(small_kb):
    reviser = Reviser(small_kb)
    return Annotator(Capitals(), NameLinker(reviser.kb), reviser)


def test_a_text_is_tagged_linked_and_revised(annotator):
    (mention,) = annotator.annotate("😀 Lincoln is based in Michigan.")["mentions"]
    assert (mention["start"], mention["text"]) == (2, "Lincoln")
    assert (mention["link"], mention["changed"]) == ("Lincoln_Motor_Company", ["link"])


def test_candidates_are_unrevised_and_the_input_is_left_alone(annotator):
    record = {"id": 7, "text": "Lincoln", "url": "x"}
    (found,) = annotator.candidates([record])
    assert record == {"id": 7, "text": "Lincoln", "url": "x"}
    assert found["url"] == "x"
    assert found["mentions"][0].keys() == {"start", "end", "text", "types", "links"}


def test_dates_are_not_linked(annotator):
    (mention,) = annotator.annotate("Netflix")["mentions"]
    assert (mention["type"], mention["link"]) == ("DATE", None)


def test_values_in_any_spelling_are_not_linked_but_other_passed_labels_are(small_kb):
    reviser = Reviser(small_kb, pass_through=["DRUG"])
    spans = [{"start": 0, "end": 7, "types": label} for label in ("date", "B-DATE", "DRUG")]
    annotator = Annotator(None, NameLinker(reviser.kb), reviser)
    (found,) = annotator.candidates([{"text": "Lincoln", "mentions": spans}])
    assert ["links" in each for each in found["mentions"]] == [False, False, True]


def test_without_a_tagger_only_unsettled_mentions_are_linked(annotator):
    span = {"start": 0, "end": 7, "types": "ORG"}
    record = {
        "text": "Lincoln",
        "mentions": [span, span | {"links": "X"}, span | {"locked": ["link"]}],
    }
    (found,) = Annotator(None, annotator.linker, annotator.reviser).candidates([record])
    links = [mention.get("links") for mention in found["mentions"]]
    assert (len(links[0]), links[1:]) == (3, ["X", None])
    assert "links" not in span


def test_bare_spans_are_kept_and_take_the_types_that_overlap_them(annotator):
    spans = [(16, 24), (0, 11), (11, 15), (4, 4)]
    record = {
        "text": "The Lincoln and Netflix.",
        "mentions": [{"start": a, "end": b} for a, b in spans],
    }
    (found,) = annotator.candidates([record])
    assert [(each["text"], each.get("types")) for each in found["mentions"]] == [
        ("Netflix.", "DATE"),
        ("The Lincoln", {"ORG": 0.9, "PER": 0.1}),
        (" and", None),
        ("", None),
    ]
    assert "Abraham_Lincoln" in found["mentions"][1]["links"]


def test_types_can_be_listed_in_pairs_as_json_holds_them(annotator):
    spans = [{"start": 0, "end": 7, "types": [[label, 0.9]]} for label in ("ORG", "DATE")]
    linking = Annotator(None, annotator.linker, annotator.reviser)
    (found,) = linking.candidates([{"text": "Lincoln", "mentions": spans}])
    assert ["links" in each for each in found["mentions"]] == [True, False]


def test_misuse_is_named(annotator):
    with pytest.raises(InputError, match="for one, call `annotate`"):
        next(annotator.stream("Lincoln"))
    with pytest.raises(InputError, match="document 2: expected an object with a 'text'"):
        list(annotator.stream(["a", {"body": "b"}]))
    with pytest.raises(InputError, match="which the tagger would replace"):
        annotator.annotate({"text": "a", "mentions": [{"start": 0, "end": 1, "types": "A"}]})
    annotator.tagger.tag = lambda texts: []
    with pytest.raises(TypelinkError, match="answered for 0 of 1 texts"):
        annotator.annotate("a")
    annotator.tagger.tag = lambda texts: [[{"start": 0, "end": 9}]]
    with pytest.raises(InputError, match="run past the text"):
        annotator.annotate("a")


@pytest.mark.parametrize(
    ("name", "links"),
    [
        ("San\nJose", {"San_Jose_Sharks": 0.6, "San_Jose,_California": 0.4}),
        ("TOLKIEN", {"J._R._R._Tolkien": 1}),
        ("the United States’", {"United_States": 1}),
        ("Netflix 's", {"Netflix": 1}),
        ("the University of Michigan", "University_of_Michigan"),
        ("dbpedia:Abraham_Lincoln", None),
        ("Narnia", None),
        ("...", None),
    ],
)
def test_name_linker(small_kb, name, links):
    mention = {"text": name}
    NameLinker(open_kb(small_kb)).link([{"mentions": [mention]}])
    assert mention.get("links") == links


def test_a_name_is_not_trimmed_to_another_entity(tmp_path):
    (types := tmp_path / "types.tsv").write_text("McDonald's\tCompany\nThe_Times\tNewspaper\n")
    (names := tmp_path / "names.tsv").write_text("McDonald\tA\t1\nTimes\tB\t1\nC\tC\t1\n")
    mentions = [{"text": name} for name in ("McDonald's", "The Times", "C++")]
    kb = build_kb(tmp_path / "a.kb", types=[types], names=[names])
    NameLinker(kb).link([{"mentions": mentions}])
    assert [each.get("links") for each in mentions] == ["McDonald's", "The_Times", None]


def test_name_linker_keeps_the_best(small_kb):
    mention = {"text": "Lincoln"}
    NameLinker(open_kb(small_kb), limit=2).link([{"mentions": [mention]}])
    assert mention["links"] == {"Abraham_Lincoln": 0.5, "Lincoln_Motor_Company": 0.3}


def tables(columns):
    pd, pl, pa, datasets = map(pytest.importorskip, ["pandas", "polars", "pyarrow", "datasets"])
    frames = [pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns)]
    return [*frames, datasets.Dataset.from_dict(columns), pl.LazyFrame(columns)]


def test_the_rows_of_a_table_are_annotated(annotator):
    columns = {"id": ["a", "b"], "text": ["Lincoln makes cars.", "Nothing."]}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for table in tables(columns):
        assert list(annotator.stream(table)) == list(annotator.stream(rows))
        with pytest.raises(InputError, match="for many, call `stream`"):
            annotator.annotate(table)
    for table in tables(columns)[:-1]:
        assert list(annotator.stream(table["text"])) == list(annotator.stream(columns["text"]))
    for table in tables({"body": ["Lincoln"]}):
        with pytest.raises(InputError, match=r"no column 'text' among \['body'\]"):
            list(annotator.stream(table))
    for table in tables({"text": ["Lincoln", None]}):
        with pytest.raises(InputError, match="document 2: expected an object with a 'text'"):
            list(annotator.stream(table))


def test_a_parquet_file_of_texts_is_annotated(cli, small_kb, tmp_path):
    pytest.importorskip("pandas").DataFrame({"text": ["Lincoln"]}).to_parquet(
        path := tmp_path / "in.parquet"
    )
    tagger = f"--tagger=python:{__name__}:Capitals"
    assert '"link":"' in cli("annotate", path, "--kb", small_kb, tagger).out
    assert "mentions" in cli("revise", path, status=1).err
