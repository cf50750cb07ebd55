from pathlib import Path

import pytest

from typelink import jobs
from typelink.errors import InputError


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "a/2.jsonl a/1.JSONL.gz a/deep/3.jsonl a/notes.md a/.4.jsonl a/.git/5.jsonl b/2.jsonl"
    for name in [*names.split(), "odd[1].jsonl", "ner/x.txt.json", "ner/y.json", "el/x.xml.gz"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["a"], ["1.JSONL.gz", "2.jsonl", "deep/3.jsonl"]),
        (["a/*.md"], ["notes.md"]),
        (["a/**/*.jsonl"], ["2.jsonl", "deep/3.jsonl"]),
        (["b/2.jsonl", "a/2.jsonl", "./b"], ["b/2.jsonl", "a/2.jsonl"]),
        (["odd[1].jsonl"], ["odd[1].jsonl"]),
        (["-"], ["-"]),
    ],
)
def test_find(arguments, names):
    assert [source.name for source in jobs.find(arguments, [".jsonl"])] == names


def test_a_link_to_a_parent_folder_ends():
    Path("a/deep/up").symlink_to("..")
    assert len(jobs.find(["a"], [".jsonl"])) == 3


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("c.jsonl", "no such file"),
        ("a/*.xml", "no files"),
        ("el", r"end in \.jsonl"),
        ("", "empty"),
    ],
)
def test_an_argument_that_gives_nothing_is_an_error(argument, message):
    with pytest.raises(InputError, match=message):
        jobs.find(["a", argument], [".jsonl"])


def test_folders_pair_by_name():
    with pytest.raises(InputError, match=r"ner/y\.json has no file of the same name"):
        jobs.pair(jobs.find(["ner"]), jobs.find(["el"]))
    Path("el/y.xml").touch()
    paired = jobs.pair(jobs.find(["ner"]), jobs.find(["el"]))
    assert [(source.path, source.partner) for source in paired] == [
        ("ner/x.txt.json", "el/x.xml.gz"),
        ("ner/y.json", "el/y.xml"),
    ]
    Path("el/y.json").touch()
    with pytest.raises(InputError, match="differ only in their extensions"):
        jobs.pair(jobs.find(["ner"]), jobs.find(["el"]))
