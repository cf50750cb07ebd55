"""The job loop, on a task that upper-cases lines."""

import errno
import gzip
import json
import os
import threading
import time
from pathlib import Path

import pytest

from typelink import jobs
from typelink.errors import InputError, TypelinkError
from typelink.io.files import open_bytes
from typelink.jobs import Output


class Shout(jobs.Task):
    """Writes each line in capitals, and as it was; the line `bad` is rejected."""

    batch_bytes = 8

    def split(self, source):
        with open_bytes(source.path) as lines:
            for number, line in enumerate(lines, 1):
                if line == b"unreadable\n":
                    raise InputError(f"{source.name} is damaged")
                yield (f"{source.name}, line {number}", line), len(line)

    def process(self, parts):
        return [self.one(*part) for part in parts]

    def one(self, place, line):
        if line == b"bad\n":
            return jobs.Result(rejects=[jobs.Reject(f"{place}: bad", line)])
        if line == b"die\n":
            os._exit(9)
        if line == b"full\n":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if line == b"slow\n":
            time.sleep(0.03)
        if line == b"who is it\n":
            return jobs.Result([b"%d %d\n" % (os.getpid(), threading.get_ident())])
        return jobs.Result([line.upper(), line], summary=1)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    data = "".join(f"{line}\n" for line in lines).encode()
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)


def shout(*outputs, inputs=("in",), task=None, **options):
    outputs = [Output(out, ".txt") if isinstance(out, str) else out for out in outputs]
    sources = jobs.find(inputs, skip=[output.path for output in outputs])
    return jobs.run(task or Shout(), sources, outputs, **options)


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in files
        if ".typelink" not in path.parts
    }


@pytest.mark.parametrize("threads", [False, True])
@pytest.mark.parametrize(("workers", "batch"), [(1, 1), (2, 1), (3, 20), (2, 10_000)])
def test_order_is_kept(workers, batch, threads):
    lines = ["first", "slow", "slow", *(f"w{number}" for number in range(60))]
    put("in/a.txt", *lines[:40])
    put("in/b.txt")
    put("in/c/d.txt.gz", *lines[40:])
    task = Shout()
    task.batch_bytes, task.threads = batch, threads
    report = shout("out.txt", task=task, workers=workers)
    assert Path("out.txt").read_text().split() == [line.upper() for line in lines]
    assert (report.summary, report.files) == (63, 3)


def test_a_folder_mirrors_the_inputs_and_each_file_has_the_header():
    put("in/a.md", "a")
    put("in/empty.md")
    put("in/sub/b.c.md.gz", "b")
    shout(Output("out", ".csv", b"<"), "same/", workers=2)
    written = tree("out")
    assert gzip.decompress(written.pop("sub/b.c.csv.gz")) == b"<B\n"
    assert written == {"a.csv": b"<A\n", "empty.csv": b"<"}
    assert tree("same")["a.txt"] == b"a\n"
    shout(Output("all.csv", ".csv", b"<"))
    assert Path("all.csv").read_bytes() == b"<A\nB\n"


def test_a_short_job_starts_no_workers():
    put("in/a.txt", *["who is it"] * 5)
    shout("out.txt")
    assert set(Path("out.txt").read_text().splitlines()) == {
        f"{os.getpid()} {threading.get_ident()}"
    }


def test_a_long_job_starts_workers(monkeypatch):
    monkeypatch.setattr("typelink.jobs.workers.cores", lambda: 2)
    put("in/a.txt", *["slow", "who is it"] * 8)
    shout("out.txt")
    assert Path("out.txt").read_text().split()[-2] != str(os.getpid())


@pytest.mark.parametrize("workers", [1, 3])
def test_the_first_fault_is_reported_and_the_old_output_stays(workers):
    put("in/a.txt", "a long line", "slow", "another line", "bad", "more lines", "unreadable")
    put("out.txt", "old")
    with pytest.raises(InputError, match="line 4: bad"):
        shout("out.txt", workers=workers)
    assert Path("out.txt").read_text() == "old\n"
    assert sorted(path.name for path in Path().iterdir()) == ["in", "out.txt"]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("fault", ["bad", "unreadable"])
def test_resume_does_only_the_unfinished_files(workers, fault):
    put("in/a.txt", "a long line", "a")
    put("in/b.txt", "b")
    put("in/c.txt", "c", fault)
    with pytest.raises(InputError):
        shout("out/", workers=workers)
    assert sorted(tree("out")) == ["a.txt", "b.txt"]
    put("in/c.txt", "c")
    report = shout("out/", resume=True)
    assert (report.resumed, report.files) == (2, 1)
    assert tree("out") == {"a.txt": b"A LONG LINE\nA\n", "b.txt": b"B\n", "c.txt": b"C\n"}


def edit_keeping_size_and_time(name):
    before = Path(name).stat()
    time.sleep(0.02)  # a tick of the file system's clock
    put(name, "z")
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        (lambda task: None, 0),
        (lambda task: edit_keeping_size_and_time("in/a.txt"), 1),
        (lambda task: Path("out/a.txt").write_bytes(b""), 1),
        (lambda task: Path("out/a.txt").unlink(), 1),
        (lambda task: os.truncate("out/.typelink/finished", 50), 1),
        (lambda task: Path("out/.typelink/finished").write_bytes(b"\xff\0"), 2),
        (lambda task: setattr(task, "settings", {"loud": True}), 2),
        (lambda task: put("model", "refitted"), 2),
    ],
)
def test_resume_trusts_nothing_stale(change, redone):
    for name in ["in/a.txt", "in/b.txt", "model"]:
        put(name, "a")
    task = Shout()
    task.needs = ["model"]
    shout("out/", task=task)
    change(task)
    assert shout("out/", task=task, resume=True).files == redone
    assert tree("out") == {name: data.upper() for name, data in tree("in").items()}
    assert shout("out/", task=task, resume=True).files == 0


def test_resume_reads_a_pipe_again():
    os.mkfifo("pipe")
    for line in ("one\n", "two\n"):
        threading.Thread(target=Path("pipe").write_text, args=[line], daemon=True).start()
        shout("out/", inputs=["pipe"], resume=True)
    assert tree("out") == {"pipe.txt": b"TWO\n"}


def test_resume_does_not_take_another_jobs_output():
    put("in/a.txt", "mine")
    put("other/a.txt", "not mine")
    shout("out/")
    shout("out/", inputs=["other"])
    assert shout("out/", resume=True).files == 1
    assert tree("out") == {"a.txt": b"MINE\n"}


@pytest.mark.parametrize("output", ["out/", "out.txt"])
def test_rejects_keep_the_record_and_its_reason(output):
    put("in/a.txt", "a long line", "bad", "b")
    put("in/b.txt", "bad")
    assert shout(output, rejects="rejects", workers=2).rejected == 2
    assert list(map(json.loads, Path("rejects").read_text().splitlines())) == [
        {"reason": "a.txt, line 2: bad", "record": "bad"},
        {"reason": "b.txt, line 1: bad", "record": "bad"},
    ]


def test_a_resumed_job_keeps_the_earlier_rejects():
    put("in/a.txt", "bad", "a")
    put("in/b.txt", "unreadable")
    with pytest.raises(InputError):
        shout("out/", rejects="rejects")
    put("in/b.txt", "bad")
    assert shout("out/", rejects="rejects", resume=True).resumed == 1
    assert Path("rejects").read_text().count("reason") == 2
    with pytest.raises(InputError, match=r"a\.txt, line 1"):  # it was finished only by rejecting
        shout("out/", resume=True)
    put("in/a.txt", "mended")
    shout("out/", rejects="rejects", resume=True)
    assert Path("rejects").read_text().count("reason") == 1


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        (["in/a.txt"], {}, "is an input"),
        (["in"], {}, "is an input"),
        (["link.txt"], {}, "is an input"),
        (["model.txt"], {}, "is an input"),
        (["out.txt"], {"rejects": "in/a.txt"}, "is an input"),
        (["out.txt"], {"rejects": "./out.txt"}, "would hold both"),
        (["out/", "out/"], {}, "would hold both"),
        (["out/", "out.txt"], {}, "two folders or two files"),
        (["out.txt"], {"resume": True}, "FOLDER/"),
    ],
)
def test_clashes_are_refused_before_anything_is_written(outputs, options, message):
    put("in/a.txt", "a")
    put("model.txt", "m")
    Path("link.txt").symlink_to("in/a.txt")
    before = tree(".")
    task = Shout()
    task.needs = ["model.txt"]
    with pytest.raises(InputError, match=message):
        shout(*outputs, task=task, **options)
    assert tree(".") == before


def test_two_inputs_never_share_an_output():
    put("in/a.md", "a")
    put("in/a.rst", "b")
    with pytest.raises(InputError, match=r"a\.md and the result of in/a\.rst"):
        shout("out/")


def test_an_output_folder_inside_the_input_is_not_read():
    put("in/a.txt", "a")
    for inputs in (["in"], ["in"], ["in/**/*.txt"], ["in/*"]):
        assert shout("in/out/", inputs=inputs).files == 1


@pytest.mark.parametrize(("fault", "message"), [("die", "worker.*died"), ("full", "make room")])
def test_a_dead_worker_or_a_full_disk_is_a_clear_error(fault, message):
    put("in/a.txt", "a long line", fault)
    with pytest.raises(TypelinkError, match=message):
        shout("out/", workers=2)
    assert tree("out") == {}
