"""No command loses a file of the user's."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import pytest

import typelink
from tests.conftest import EXAMPLES
from typelink.cli import COMMANDS
from typelink.io.locks import Lock
from typelink.io.terminal import printable

WRITERS = {
    "revise": "revise news.jsonl --kb a.kb --model model.json --labels labels.json",
    "resolve": "resolve revised.jsonl --kb a.kb --corrections fixes.csv",
    "annotate": "annotate news.jsonl --kb a.kb --model model.json --corrections fixes.csv",
    "convert": "convert lincoln.spotlight.json --from spotlight --text lincoln.txt",
    "kb": "kb build --types types.tsv --taxonomy taxonomy.tsv --names names.tsv",
    "fit": "fit --gold news.gold.jsonl --candidates news.jsonl --kb a.kb",
    "evaluate": "evaluate news.gold.jsonl news.jsonl --kb a.kb --labels labels.json",
    "compare": "compare news.gold.jsonl news.jsonl --corpus papers.gold.jsonl papers.jsonl",
    "report": "report news.jsonl --gold news.gold.jsonl --model model.json --rules rules.psl",
    "review": "review sample news.jsonl --kb a.kb --labels labels.json",
    "program": "program papers.jsonl --kb a.kb --model model.json --rules rules.psl",
}
FROM_STANDARD_INPUT = [
    "revise -",
    "revise - --table",
    "resolve -",
    "annotate - --from records --kb a.kb",
    "annotate - --kb a.kb",
    "convert - --from records",
    "convert - --from records --to csv",
    "convert - --from records --to rdf",
    "convert - --from neleval",
    "kb build --types -",
    "fit --gold - --kb a.kb",
    "evaluate news.gold.jsonl -",
    "compare news.gold.jsonl -",
    "report -",
    "review sample -",
    "program -",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs") / "all"
    shutil.copytree(EXAMPLES, folder)
    sources = {role: folder / f"{role}.tsv" for role in ("types", "taxonomy", "names")}
    typelink.build_kb(folder / "a.kb", **sources)
    typelink.Reviser().model.save(folder / "model.json")
    (folder / "labels.json").write_text('{"types": {"PER": ["HUMAN"]}}')
    (folder / "fixes.csv").write_text("name,link\nLincoln,NIL\n")
    (folder / "revised.jsonl").write_text('{"mentions": []}\n')
    return folder


@pytest.fixture
def here(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "here"))


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_writes_over_any_of_its_inputs(cli, here, command):
    if command not in WRITERS:
        assert "--output" not in cli(command, "--help").out
        return
    arguments = WRITERS[command].split()
    for name in filter(os.path.isfile, arguments):
        before = Path(name).read_bytes()
        Path(f"{name}.soft").symlink_to(name)
        Path(f"{name}.hard").hardlink_to(name)
        for spelling in (name, f"../here/./{name}", f"{name}.soft", f"{name}.hard"):
            assert "is an input" in cli(*arguments, "-o", spelling, status=1).err
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize("command", FROM_STANDARD_INPUT)
def test_an_empty_input_replaces_no_file(cli, here, command, monkeypatch):
    Path("keep").write_text(old := "old")
    with Path(os.devnull).open() as nothing:
        monkeypatch.setattr(sys, "stdin", nothing)
        cli(*command.split(), "-o", "keep", status=1)
    assert Path("keep").read_text() == old


def test_redirected_standard_input_is_an_input(here):
    with Path("news.jsonl").open("rb") as stream:
        command = [sys.executable, "-m", "typelink", "report", "-", "-o", "news.jsonl"]
        done = subprocess.run(command, stdin=stream, capture_output=True, text=True)
    assert "news.jsonl is an input (standard input)" in done.stderr


def test_a_file_found_in_a_folder_is_an_input(cli, here):
    Path("texts").mkdir()
    Path("texts/d.txt").write_text("Oslo")
    Path("gold.tsv").write_text("d\t0\t3\tOslo\t1.0\tLOC\n")
    arguments = ["gold.tsv", "--from=neleval", "--text=texts", "--rejects=bad", "-o", "texts/d.txt"]
    assert "is an input" in cli("convert", *arguments, status=1).err
    assert Path("texts/d.txt").read_text() == "Oslo"


def test_a_run_that_rejects_everything_keeps_the_output_and_says_why(cli, here):
    Path("in").mkdir()
    for name in ("in/a.jsonl", "in/b.jsonl"):
        shutil.copy("papers.jsonl", name)
    cli("revise", "in", "-o", "out/")
    old = Path("out/a.jsonl").read_bytes()
    Path("in/a.jsonl").write_text("not JSON\n")
    Path("out/b.jsonl").unlink()
    for source, output in (("in/a.jsonl", "out/a.jsonl"), ("in", "out/")):
        error = cli("revise", source, "-o", output, "--rejects=bad", status=1).err
        assert "out/a.jsonl is left as it was" in error
        assert "not valid JSON" in Path("bad").read_text()
        assert Path("out/a.jsonl").read_bytes() == old
    assert Path("out/b.jsonl").read_bytes() == old


@pytest.mark.parametrize("output", ["new.jsonl", "new.jsonl.gz"])
def test_an_empty_input_may_give_an_empty_file_again_and_again(cli, here, output):
    Path("empty.jsonl").touch()
    for _ in range(2):
        assert "no records" in cli("revise", "empty.jsonl", "-o", output).err


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("typelink.reviser.RecordReviser.revise_entries", "papers.jsonl, line 2: out of memory"),
        ("typelink.jobs.find", "out of memory"),
    ],
)
def test_running_out_of_memory_is_a_message(cli, here, monkeypatch, where, message):
    Path("papers.jsonl").write_text('{"mentions": []}\n{"mentions": [], "text": "the longer"}\n')
    monkeypatch.setattr(where, lambda *_, **__: bytearray(1 << 62))
    assert message in cli("revise", "papers.jsonl", status=1).err


def test_messages_hold_no_terminal_codes(cli, here):
    error = cli("revise", "\x1b]0;title\x07\u202e.jsonl", status=1).err
    assert r"cannot read \x1b]0;title\x07\u202e.jsonl" in error
    assert printable("Köln 東京 👩‍💻\n\x9b", keep="\n") == "Köln 東京 👩‍💻\n\\x9b"


def in_child(work):
    """Whether `work` gives something true in a forked child, rather than hang."""
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if not child:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        try:
            os._exit(0 if work() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_another_thread_revises(inputs):
    documents = list(map(json.loads, (inputs / "news.jsonl").read_text("utf-8").splitlines()))
    reviser = typelink.Reviser(inputs / "a.kb", method="jpark")
    expected, stop = reviser.revise(documents[0]), threading.Event()

    def busy():
        while not stop.is_set():
            list(reviser.stream(documents))

    (thread := threading.Thread(target=busy)).start()
    try:
        assert all(in_child(lambda: reviser.revise(documents[0]) == expected) for _ in range(10))
    finally:
        stop.set()
        thread.join()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_waits_for_nested_locks_and_may_happen_inside_one():
    outer, inner, steps, entered = Lock(), Lock(), [], threading.Event()

    def nested():
        with outer:
            entered.set()
            time.sleep(0.1)
            with inner:
                steps.append("done")

    (thread := threading.Thread(target=nested)).start()
    entered.wait()
    assert in_child(lambda: steps == ["done"])
    thread.join()
    with outer:
        assert in_child(lambda: in_child(lambda: True))
