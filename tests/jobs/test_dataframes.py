"""Tables in and out. The oracle is the same documents, revised as dicts."""

import copy
import datetime
import decimal
import json
import pickle

import numpy as np
import pytest

import typelink
from tests.conftest import EXAMPLES
from typelink import InputError, Reviser, mention_frame
from typelink.io.dataframes import _warn_of_ties

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pl = pytest.importorskip("polars")
datasets = pytest.importorskip("datasets")

NEWS = [json.loads(line) for line in (EXAMPLES / "news.jsonl").read_text("utf-8").splitlines()]
PLAIN = {"start": 0, "end": 8, "types": {"LOC": 1.0}, "links": {}}
DOCUMENTS = [
    {"id": "empty", "text": "", "mentions": []},
    {"id": "unlinked", "text": "Michigan", "mentions": [PLAIN]},
    {"id": "none", "text": "x", "mentions": None},
    *({key: each[key] for key in ("id", "text", "mentions")} for each in NEWS),
]
SCORES = pa.map_(pa.string(), pa.float64())
CLASSES = ("classes", pa.map_(pa.string(), pa.list_(pa.string())))
SPAN = [("start", pa.int32()), ("end", pa.int32()), ("text", pa.string())]
MAPS = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "mentions": pa.list_(pa.struct([*SPAN, ("types", SCORES), ("links", SCORES), CLASSES])),
    }
)


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "example.kb"
    typelink.build_kb(path, types=EXAMPLES / "types.tsv", taxonomy=EXAMPLES / "taxonomy.tsv")
    return {"kb": str(path), "method": "jpark"}


def choices(documents):
    return [
        [
            (m["type"], m["link"], m["link_status"], round(m["confidence"], 9), list(m["changed"]))
            for m in (() if each["mentions"] is None else each["mentions"])
        ]
        for each in documents
    ]


@pytest.fixture(scope="module")
def expected(options):
    found = choices(typelink.revise(DOCUMENTS, **options))
    assert any(changed for document in found for *_, changed in document)
    return found


def table(layout):
    return pa.Table.from_pylist(DOCUMENTS, MAPS if layout == "maps" else None)


def rows(frame):
    if isinstance(frame, pd.DataFrame):
        return frame.to_dict("records")
    return frame.lazy().collect().to_dicts() if hasattr(frame, "lazy") else frame.to_pylist()


KINDS = {
    "arrow": lambda table: table,
    "arrow batch": lambda table: table.to_batches()[0],
    "arrow chunks": lambda table: pa.concat_tables([table[:4], table[4:]]),
    "pandas": lambda table: table.to_pandas(),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy polars": lambda table: pl.DataFrame(table).lazy(),
}


@pytest.mark.parametrize("layout", ["maps", "structs"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_table_comes_back_as_its_own_kind(kind, layout, options, expected, monkeypatch):
    monkeypatch.setattr("typelink.integrations.dataframes.ROWS", 4)
    given = KINDS[kind](table(layout).append_column("own", pa.array(range(len(DOCUMENTS)))))
    revised = typelink.revise(given, **options)
    assert type(revised) is type(given)
    assert choices(rows(revised)) == expected
    assert [row["own"] for row in rows(revised)] == list(range(len(DOCUMENTS)))
    assert "type" not in rows(given)[1]["mentions"][0]
    assert choices(Reviser(**options).stream(given)) == expected
    assert choices(typelink.revise(rows(given), **options)) == expected
    assert rows(typelink.revise(given[:0], **options)) == []
    with pytest.raises(InputError, match=r"document 'unlinked'.*--overwrite"):
        rows(typelink.revise(revised, **options))
    assert choices(rows(typelink.revise(revised, overwrite=True, **options))) == expected


def test_pandas_keeps_its_index_and_takes_missing_values(options, expected):
    frame = pd.DataFrame([{"mentions": DOCUMENTS[1]["mentions"]}, {"id": "none"}, *DOCUMENTS[3:]])
    frame.index = [7] * len(frame)
    revised = typelink.revise(frame, **options)
    assert list(revised.index) == list(frame.index)
    assert choices(rows(revised)) == expected[1:]
    assert choices(typelink.revise(rows(frame), **options)) == expected[1:]
    assert choices(rows(frame.apply(typelink.revise, axis=1, **options))) == expected[1:]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, datasets.Dataset.from_dict])
def test_a_table_of_another_shape_is_explained(make):
    with pytest.raises(InputError, match=r"no column 'mentions' among \['start', 'end'\]"):
        typelink.revise(make({"start": [0], "end": [1]}))


def test_arrow_holds_every_field_that_revising_adds(options):
    arguments = {"kb": options["kb"], "explain": True, "flag_below": 0.9}
    held = Reviser(**arguments).revise(table("maps")).to_pylist()
    for row, document in zip(held, typelink.revise(DOCUMENTS, **arguments), strict=True):
        for stored, mention in zip(row["mentions"] or [], document["mentions"], strict=True):
            for name in mention.keys() - {"types", "links", "classes"}:
                assert without_nulls(stored[name]) == without_nulls(mention[name]), name


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def test_layers_get_their_choices_in_a_table():
    mention = {"start": 0, "end": 1, "types": {"PER": 1.0}, "roles": {"hire:Arg0": 0.8}}
    document = {
        "mentions": [mention, mention],
        "relations": [{"subject": 0, "object": 1, "labels": {"knows": 0.7}}],
        "frames": [{"arguments": [0], "labelings": [{"roles": ["Employer"], "score": 0.8}]}],
    }
    expected = typelink.revise(document)
    assert expected["relations"][0]["label"] == "knows"
    given = pa.Table.from_pylist([document])
    for frame in (given, given.to_pandas(), pl.DataFrame(given)):
        (row,) = rows(typelink.revise(frame))
        assert row["relations"][0]["label"] == "knows"
        assert list(row["frames"][0]["roles"]) == expected["frames"][0]["roles"]
        assert row["mentions"][0]["role"] == expected["mentions"][0]["role"]


@pytest.mark.parametrize(
    "how",
    [{"writer_batch_size": 1}, {"batched": True, "batch_size": 1}, {"batched": True}],
    ids=["rows", "batches of one", "one batch"],
)
def test_a_datasets_schema_does_not_depend_on_its_first_rows(how, options, expected):
    dataset = datasets.Dataset(table("structs"))
    revised = dataset.map(Reviser(**options).revise, remove_columns="text", **how)
    assert choices(revised) == expected
    assert revised.column_names == ["id", "mentions"]
    whole = typelink.revise(dataset, **options)
    assert choices(whole) == expected
    assert whole.features["mentions"] == revised.features["mentions"]
    assert choices(dataset.map(typelink.revise, fn_kwargs=options, **how)) == expected


def test_datasets_as_users_make_and_map_them(options, expected):
    reviser = Reviser(**options)
    dataset = datasets.Dataset.from_list(DOCUMENTS)
    assert choices(dataset.map(reviser.revise, num_proc=2)) == expected
    assert choices(reviser.revise(datasets.DatasetDict(train=dataset))["train"]) == expected
    assert choices(reviser.revise(dataset.to_iterable_dataset())) == expected
    assert reviser.revise(dataset.with_format("numpy")).format["type"] == "numpy"
    counted = dataset.map(lambda row: {"n": len(reviser.revise(row)["mentions"])})
    assert list(counted["n"]) == list(map(len, expected))

    def first_only(row):
        row["mentions"] = (row["mentions"] or [])[:1]
        return reviser.revise(row)

    assert choices(dataset.select(range(3, 6)).map(first_only)) == [e[:1] for e in expected[3:6]]


def test_a_dataset_loaded_from_json_lines(options, tmp_path):
    dataset = datasets.Dataset.from_json(str(EXAMPLES / "news.jsonl"), cache_dir=tmp_path)
    expected = choices(typelink.revise(NEWS, **options))
    assert choices(dataset.map(Reviser(**options).revise)) == expected
    assert choices(typelink.revise(dataset, **options)) == expected


def test_a_new_knowledge_base_is_not_hidden_by_the_datasets_cache(tmp_path):
    datasets.Dataset.from_list(DOCUMENTS).save_to_disk(tmp_path / "stored")
    dataset, found = datasets.load_from_disk(tmp_path / "stored"), []
    (few := tmp_path / "few.tsv").write_text("Oslo\tPlace\n")
    for types in (EXAMPLES / "types.tsv", few):
        typelink.build_kb(tmp_path / "a.kb", types=types, taxonomy=EXAMPLES / "taxonomy.tsv")
        reviser = Reviser(tmp_path / "a.kb", method="jpark")
        found.append(choices(reviser.stream(DOCUMENTS)))
        assert choices(dataset.map(reviser.revise)) == found[-1]
    assert found[0] != found[1]


def test_numpy_arrays_in_a_record(options):
    mention = {"start": np.int32(0), "end": 7, "types": np.array(["ORG", "PER"])}
    mention |= {"links": {"Abraham_Lincoln": np.float32(0.5)}, "locked": np.array(["link"])}
    (revised,) = typelink.revise({"mentions": np.array([mention])}, **options)["mentions"]
    assert (revised["link"], revised["types"] is mention["types"]) == ("Abraham_Lincoln", True)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_row_for_each_mention(library, options):
    revised = typelink.revise(DOCUMENTS, explain=True, **options)
    found = rows(mention_frame(revised, library))
    mentions = [(n, each, m) for n, each in enumerate(revised) for m in each["mentions"]]
    assert len(found) == len(mentions)
    for row, (number, document, mention) in zip(found, mentions, strict=True):
        row = {name: None if pd.isna(value) else value for name, value in row.items()}
        assert (row["document"], row["row"]) == (document["id"], number)
        assert row["text"] == document["text"][mention["start"] : mention["end"]]
        assert row["reason"] == mention["explanation"]["reason"]
        for side in ("type", "link"):
            assert row[side] == mention[side]
            assert row[f"tools_{side}"] == mention["explanation"]["tools"][side]
            assert row[f"{side}_changed"] == (side in mention["changed"])
    assert len(mention_frame([], library)) == 0


def test_the_mention_frame_takes_tables_and_files(options, cli, tmp_path):
    plain = mention_frame(typelink.revise(DOCUMENTS, **options))
    assert mention_frame(typelink.revise(table("maps").to_pandas(), **options)).equals(plain)
    assert isinstance(mention_frame(typelink.revise(pl.DataFrame(table("maps")))), pl.DataFrame)
    assert (
        mention_frame(typelink.revise(datasets.Dataset.from_list(DOCUMENTS), **options)).shape
        == plain.shape
    )
    with pytest.raises(InputError, match="document 2: it has not been revised"):
        mention_frame(DOCUMENTS)


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


@pytest.mark.parametrize("layout", ["maps", "structs"])
def test_parquet_to_parquet_keeps_every_column(layout, cli, options, expected, tmp_path):
    own = {
        "when": pa.array(
            [datetime.datetime(2020, 1, 2)] * len(DOCUMENTS), pa.timestamp("ns", "UTC")
        ),
        "price": pa.array([decimal.Decimal("1.10")] * len(DOCUMENTS)),
        "blob": pa.array([b"\xff"] * len(DOCUMENTS)),
    }
    given = table(layout)
    for name, values in own.items():
        given = given.append_column(name, values)
    (tmp_path / "in").mkdir()
    pq.write_table(given, source := tmp_path / "in/a.parquet", row_group_size=4)
    parallel = ["--workers=2", "--batch-size=1"]
    cli("revise", source, *flags(options), *parallel, "-o", tmp_path / "out.parquet")
    revised = pq.read_table(tmp_path / "out.parquet")
    assert choices(revised.to_pylist()) == expected
    assert revised.drop_columns("mentions") == given.drop_columns("mentions")
    cli("revise", tmp_path / "in", *flags(options), "-o", f"{tmp_path}/out/")
    assert (tmp_path / "out/a.parquet").read_bytes() == (tmp_path / "out.parquet").read_bytes()
    printed = cli("revise", source, *flags(options)).out
    assert choices(map(json.loads, printed.splitlines())) == expected


def test_json_lines_through_parquet_and_back(cli, options, tmp_path):
    late = DOCUMENTS[1] | {"mentions": [PLAIN | {"note": {"by": ["a"]}}], "year": 2020}
    documents = [*DOCUMENTS, late]
    (source := tmp_path / "in.jsonl").write_text("".join(json.dumps(d) + "\n" for d in documents))
    cli("revise", source, *flags(options), "--batch-size=1", "-o", tmp_path / "out.parquet")
    back = cli("revise", tmp_path / "out.parquet", "--overwrite", *flags(options)).out
    assert list(map(json.loads, back.splitlines())) == typelink.revise(documents, **options)


def test_other_commands_read_parquet(cli, options, tmp_path):
    gold, news = EXAMPLES / "news.gold.jsonl", EXAMPLES / "news.jsonl"
    cli("convert", gold, "--from=records", "-o", tmp_path / "gold.parquet")
    for name in ("out.parquet", "out.jsonl"):
        cli("revise", news, *flags(options), "-o", tmp_path / name)
    scores = [
        json.loads(cli("evaluate", *files, "--json").out)["type+link"]
        for files in [
            (gold, tmp_path / "out.jsonl"),
            (tmp_path / "gold.parquet", tmp_path / "out.parquet"),
        ]
    ]
    assert scores[0] == scores[1]


def test_bad_parquet_is_named(cli, tmp_path):
    bad = DOCUMENTS[1] | {"text": "short"}
    pq.write_table(pa.Table.from_pylist([*DOCUMENTS, bad], MAPS), source := tmp_path / "a.parquet")
    output = tmp_path / "out.parquet"
    place = f"a.parquet, row {len(DOCUMENTS) + 1}: mentions[0]"
    assert place in cli("revise", source, "-o", output, status=1).err
    cli("revise", source, "-o", output, "--rejects", tmp_path / "bad")
    assert pq.read_table(output)["id"].to_pylist() == [each["id"] for each in DOCUMENTS]
    source.write_bytes(source.read_bytes()[:-20])
    assert "is damaged" in cli("revise", source, status=1).err
    (mixed := tmp_path / "mixed.jsonl").write_text('{"mentions":[],"x":1}\n{"mentions":[],"x":"a"}')
    assert "do not fit one column" in cli("revise", mixed, "-o", output, status=1).err
    assert "only records" in cli("revise", mixed, "--table", "-o", output, status=1).err
    assert pq.read_table(output).num_rows == len(DOCUMENTS)


def test_a_notebook_shows_a_revised_document_and_it_stays_a_dict(options):
    revised = typelink.revise(DOCUMENTS[1] | {"text": "Michigan <b>"}, **options)
    assert "Michigan" in revised._repr_html_()
    assert "&lt;b&gt;" in revised._repr_html_()
    assert type(pickle.loads(pickle.dumps(revised))) is type(copy.deepcopy(revised)) is dict
    assert "And 2 more" in typelink.revise([DOCUMENTS[1]] * 12, **options)._repr_html_()
    del revised["mentions"]
    assert revised._repr_html_() is None


def test_a_reviser_takes_whatever_revise_takes(options, expected):
    reviser = Reviser(**options)
    for kind in (list, tuple, iter):
        assert choices(reviser.revise(kind(DOCUMENTS))) == expected
    for call in (reviser.revise, typelink.revise):
        with pytest.raises(InputError, match="read a file with"):
            call(EXAMPLES / "news.jsonl")
        with pytest.raises(InputError, match=r"mentions\[0\]"):
            call({"mentions": [None]})


@pytest.mark.parametrize("kind", KINDS)
def test_ties_break_as_in_dicts_or_the_lost_order_is_reported(kind, caplog):
    documents = [
        {"mentions": [PLAIN | {"links": dict.fromkeys(order, 0.5)}]} for order in ("AB", "BA")
    ]
    _warn_of_ties.cache_clear()
    maps = KINDS[kind](pa.Table.from_pylist(documents, MAPS))
    found = choices(rows(typelink.revise(maps, method="tools")))
    assert [mention[1] for (mention,) in found] == ["A", "B"]
    documents[0]["mentions"][0]["links"]["A"] = 0.4
    typelink.revise(KINDS[kind](pa.Table.from_pylist(documents[:1])))
    assert not caplog.text
    typelink.revise(KINDS[kind](pa.Table.from_pylist(documents)))
    assert caplog.text.count("lost the order that breaks ties") == 1


@pytest.mark.parametrize("kind", KINDS)
def test_ids_and_descriptions_pass_through_a_table(kind):
    linked = PLAIN | {"links": {"Oslo": 1.0}, "link_descriptions": {"Oslo": "A city."}}
    documents = [{"id": "a", "mentions": [linked, PLAIN, PLAIN | {"entity_id": "NIL7"}]}]
    revised = typelink.revise(KINDS[kind](pa.Table.from_pylist(documents)), method="tools")
    wanted = [m["entity_id"] for m in typelink.revise(documents[0], method="tools")["mentions"]]
    assert wanted[::2] == ["Oslo", "NIL7"]
    assert [row["entity_id"] for row in rows(mention_frame(revised))] == wanted
    assert rows(revised)[0]["mentions"][0]["link_descriptions"] == {"Oslo": "A city."}


def test_numbers_as_entity_ids_share_a_column_with_links(cli, tmp_path):
    mentions = [PLAIN | {"entity_id": 7}, PLAIN | {"links": {"Oslo": 1.0}}]
    (source := tmp_path / "in.jsonl").write_text(json.dumps({"mentions": mentions}))
    cli("revise", source, "--method=tools", "-o", tmp_path / "out.parquet")
    assert list(mention_frame(tmp_path / "out.parquet")["entity_id"]) == ["7", "Oslo"]
