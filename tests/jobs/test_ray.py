"""The Ray Data integration, on a real cluster on loopback."""

import gzip
import json
import lzma
import os
import random
import signal
from importlib.util import find_spec

import pytest

import typelink
from benchmarks.cluster import local_cluster
from tests.conftest import EXAMPLES
from typelink.cli import main

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(not find_spec("ray"), reason="needs Ray")]


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(cpus=3), pytest.MonkeyPatch.context() as patch:
        from typelink.integrations import ray

        patch.setattr(ray, "_TASK_ROWS", 50)  # so that a small corpus makes many tasks
        yield ray


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "small.kb"
    sources = [f"--types={EXAMPLES}/types.tsv", f"--taxonomy={EXAMPLES}/taxonomy.tsv"]
    assert main(["kb", "build", *sources, f"-o{path}"]) == 0
    return str(path)


def document(number):
    chance = random.Random(number)
    links = ["Abraham_Lincoln", "Lincoln_Motor_Company", "Michigan", f"Ünknown\u2028{number}"]
    mention = {
        "start": 0,
        "end": 7,
        "types": "ORG" if number % 5 == 0 else {"ORG": chance.random(), "PER": chance.random()},
        "links": {link: chance.choice([0.1, 0.25]) for link in chance.sample(links, 3)},
    }
    own = [None, {"deep": [1, "two", None]}, 2**62, []][number % 4]
    return {"id": number, "mentions": [mention] * (number % 3), f"own{number % 7}": own}


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "in").mkdir()
    kinds = [("jsonl", bytes), ("jsonl.gz", gzip.compress), ("jsonl.xz", lzma.compress)] * 2
    for at, (suffix, pack) in enumerate(kinds):
        lines = "".join(json.dumps(document(100 * at + n)) + "\n" for n in range(100))
        (folder / f"{at}.{suffix}").write_bytes(pack(lines.encode()))
    (folder / "6.json").write_text(json.dumps([document(600), document(601)], indent=1))
    return folder


def joined(folder, pattern="part-*"):
    assert (folder / "_SUCCESS").exists()
    return b"".join(path.read_bytes() for path in sorted(folder.glob(pattern))).decode()


def test_output_equals_one_process_though_a_worker_is_killed(cluster, cli, corpus, kb, tmp_path):
    class Fatal:
        """A knowledge base that notes each opening, and kills the first worker to reach file 3."""

        def __getattr__(self, name):
            if name.startswith("__"):
                raise AttributeError(name)
            return getattr(typelink.open_kb(kb), name)

        def has_classes(self, classes):
            with (tmp_path / "openings").open("a") as openings:
                print(os.getpid(), file=openings)
            return typelink.open_kb(kb).has_classes(classes)

        def find(self, links, classes=()):
            if any("\u202835" in link and link[-4] == "\u2028" for link in links) and (
                not (tmp_path / "killed").exists()
            ):
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return typelink.open_kb(kb).find(links, classes)

    expected = cli("revise", corpus, "--kb", kb, "--workers=1").out
    revised = cluster.revise(cluster.read_jsonl(corpus), workers=2, kb=Fatal())
    cluster.write_jsonl(revised, tmp_path / "out")
    assert (tmp_path / "killed").exists()
    assert joined(tmp_path / "out") == expected
    assert len(list(tmp_path.glob("out/part-*"))) > 3
    openings = (tmp_path / "openings").read_text().split()
    assert len(openings) == len(set(openings)) <= 4
    with pytest.raises(typelink.InputError, match="not empty"):
        cluster.write_jsonl(revised, tmp_path / "out")


def test_records_survive_parquet(cluster, cli, corpus, kb, tmp_path):
    import duckdb
    import ray

    cluster.write_parquet(cluster.read_jsonl(corpus), tmp_path / "raw")
    stored = ray.data.read_parquet(str(tmp_path / "raw"))
    cluster.write_parquet(cluster.revise(stored, workers=1, kb=kb), tmp_path / "out")
    rows = duckdb.read_parquet(f"{tmp_path}/out/*.parquet").fetchall()
    expected = cli("revise", corpus, "--kb", kb).out.split("\n")[:-1]
    assert [record for _, _, record in rows] == expected
    for name, choices, record in rows:
        revised = json.loads(record)
        assert name == str(revised["id"])
        assert choices == [{key: m.get(key) for key in choices[0]} for m in revised["mentions"]]


def test_parquet_with_a_column_for_each_field(cluster, kb, tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq
    import ray

    scores = pa.map_(pa.string(), pa.float64())
    fields = [("start", pa.int32()), ("end", pa.int32()), ("types", scores), ("links", scores)]
    mention = pa.struct([*fields, ("link", pa.string())])
    schema = pa.schema(
        [("id", pa.int64()), ("mentions", pa.list_(mention)), ("place", pa.string())]
    )
    records = [
        {"id": n, "mentions": document(n)["mentions"], "place": "Rome"} for n in (1, 2, 3, 4, 7)
    ]
    pq.write_table(pa.Table.from_pylist(records, schema), tmp_path / "spark.parquet")
    rows = cluster.revise(ray.data.read_parquet(f"{tmp_path}/spark.parquet"), workers=1, kb=kb)
    assert [json.loads(row["record"]) for row in rows.take_all()] == typelink.revise(records, kb=kb)


def test_a_bad_record_ends_the_job_or_is_rejected(cluster, cli, corpus, tmp_path):
    with (corpus / "3.jsonl").open("ab") as file:
        file.write(b'{"id": "\xff"\n')
    records = cluster.read_jsonl(corpus)
    with pytest.raises(Exception, match=r"3\.jsonl, line 101"):
        cluster.write_jsonl(cluster.revise(records, workers=1), tmp_path / "failed")
    assert not (tmp_path / "failed/_SUCCESS").exists()

    cluster.write_jsonl(cluster.revise(records, workers=1, rejects=True), tmp_path / "out")
    assert joined(tmp_path / "out") == cli("revise", corpus, "--rejects", tmp_path / "bad").out
    assert joined(tmp_path / "out", "_rejects-*") == (tmp_path / "bad").read_text()


def test_the_manuals_example(cluster, cli, tmp_path, monkeypatch):
    page = (EXAMPLES.parent / "docs/ray.md").read_text()
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    exec(page.split("```python")[1].split("```")[0], {})
    assert joined(tmp_path / "revised") == cli("revise", EXAMPLES / "papers.jsonl").out
    assert (tmp_path / "revised-parquet/_SUCCESS").exists()
