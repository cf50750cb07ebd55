"""Real processes, stopped in the ways that long runs are."""

import fcntl
import os
import pty
import resource
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PAPERS = (Path(__file__).parents[2] / "examples/papers.jsonl").read_bytes()
REVISE = [sys.executable, "-m", "typelink", "revise", "--workers=2", "--batch-size=1"]


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/a.jsonl").write_bytes(PAPERS * 10)


def wait_for(condition):
    deadline = time.monotonic() + 120  # a first run compiles
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@contextmanager
def stalled(**options):
    """A run that has finished a.jsonl and waits in the middle of b.jsonl, which is a pipe."""
    os.mkfifo("in/b.jsonl")
    pipe = os.open("in/b.jsonl", os.O_RDWR | os.O_NONBLOCK)
    os.write(pipe, PAPERS * 20)
    process = subprocess.Popen([*REVISE, "in", "-o", "out/"], start_new_session=True, **options)
    try:
        wait_for(lambda: any(Path("out").glob(".b.*.partial")) or process.poll() is not None)
        yield process, pipe
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        os.close(pipe)


def assert_resumes(cli):
    assert [path.name for path in Path("out").glob("[!.]*")] == ["a.jsonl"]
    Path("in/b.jsonl").unlink()
    Path("in/b.jsonl").write_bytes(PAPERS * 20)
    assert "1 done; 1 finished earlier" in cli("revise", "in", "-o", "out/", "--resume").err
    assert sorted(path.name for path in Path("out").iterdir()) == [
        ".typelink",
        "a.jsonl",
        "b.jsonl",
    ]
    whole = Path("out/a.jsonl").read_text() + Path("out/b.jsonl").read_text()
    assert whole == cli("revise", "in").out


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 130),
        (os.killpg, signal.SIGHUP, 130),
        (os.kill, signal.SIGKILL, -9),
    ],
    ids=["ctrl-c", "kill", "hang-up", "kill-9"],
)
def test_a_stopped_run_leaves_no_workers_and_resumes(cli, send, number, status):
    with stalled(stderr=subprocess.PIPE) as (process, _):
        workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        assert len(workers) == 2
        send(process.pid, number)
        assert process.wait(30) == status
        wait_for(lambda: not any(map(alive, workers)))
        assert b"Traceback" not in process.stderr.read()
        assert any(Path("out").glob(".b.*")) == (number == signal.SIGKILL)
    assert_resumes(cli)


def test_a_run_under_nohup_outlives_its_terminal():
    ignore = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    with stalled(preexec_fn=ignore) as (process, _):
        os.killpg(process.pid, signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)


def test_a_second_run_into_the_folder_leaves_the_first_alone(cli):
    Path("other").mkdir()
    Path("other/b.jsonl").write_bytes(PAPERS)
    with stalled() as (process, _):
        (partial_file,) = Path("out").glob(".b.*.partial")
        cli("revise", "other", "-o", "out/")
        assert partial_file.exists()
        assert process.poll() is None


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe_answers_each_document_as_it_is_asked(cli, name):
    lines, answers = PAPERS.splitlines(keepends=True), cli("revise", "in").out.encode().splitlines()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*REVISE, name], **pipes) as process:

        def ask(data, count):
            process.stdin.write(data)
            received = b""
            while received.count(b"\n") < count:
                assert select.select([process.stdout], [], [], 120)[0], "no answer"
                received += process.stdout.read(1 << 16) or pytest.fail("it ended")
            return received.splitlines()

        try:
            assert ask(lines[0], 1) == answers[:1]
            assert ask(lines[1] + b"\n" + lines[0][:50], 1) == answers[1:2]  # and half a document
            assert ask(lines[0][50:], 1) == answers[:1]
            assert ask(PAPERS * 10, 20) == answers  # a burst, which starts the workers
            assert ask(lines[1].replace(b"\n", b"\r\n"), 1) == answers[1:2]
            process.stdin.close()
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_a_run_with_no_room_to_write_resumes(cli):
    cli("revise", "in")  # any compiling happens here, with room for its cache
    Path("in/b.jsonl").write_bytes(PAPERS * 200)
    stopped = subprocess.run(
        [*REVISE, "in", "-o", "out/"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert stopped.returncode == 1
    assert "cannot write out/" in stopped.stderr
    assert "1 of 2 files are finished" in stopped.stderr
    assert_resumes(cli)


def test_a_terminal_shows_progress():
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    os.set_blocking(screen, False)
    shown = bytearray()
    with stalled(stderr=terminal) as (process, pipe):

        def bar_appeared():
            with suppress(BlockingIOError):
                os.write(pipe, PAPERS)
            with suppress(BlockingIOError):
                shown.extend(os.read(screen, 4096))
            assert process.poll() is None, shown.decode()
            return b"1/2 files" in shown

        wait_for(bar_appeared)
    os.close(screen)
    os.close(terminal)


def test_standard_streams(cli):
    piped = subprocess.run([*REVISE, "-"], input=PAPERS * 10, capture_output=True, check=True)
    assert piped.stdout.decode() == cli("revise", "in").out
    with Path("in/a.jsonl").open("ab") as own_input:  # `>>` would feed the run for ever
        looped = subprocess.run([*REVISE, "in"], stdout=own_input, stderr=subprocess.PIPE)
    assert b"standard output is an input" in looped.stderr
    assert Path("in/a.jsonl").read_bytes() == PAPERS * 10


def test_rejects_on_standard_output_give_a_line_for_each_line(cli):
    good, bad = PAPERS.splitlines(keepends=True)[0], b'{"mentions":[{"start":3,"end":0}]}\n'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*REVISE, "-", "--rejects", "-"], **pipes) as process:
        try:
            for lines in ([good], [bad], [bad, good, b"{\n", good]):
                process.stdin.write(b"".join(lines))
                for line in lines:
                    assert select.select([process.stdout], [], [], 120)[0], "no answer"
                    assert process.stdout.readline().startswith(b'{"reason"') == (line != good)
        finally:
            process.kill()
