"""The interpreter and compiled code agree, and the cache never gives stale or broken code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import typelink
from tests.core.conftest import EXAMPLES, METHODS, read
from typelink import Reviser, arrays

TOOLS_CONFIDENCE = """
import typelink
reviser = typelink.Reviser(method="tools")
reviser.compile()
document = {"mentions": [{"start": 0, "end": 1, "links": {"A": 0.5}}]}
print(reviser.revise(document)["mentions"][0]["confidence"])
"""


@pytest.mark.parametrize("method", METHODS)
def test_interpreted_and_compiled_results_are_equal(kb, method, monkeypatch):
    documents = read(EXAMPLES / "news.jsonl")
    documents[0]["coreference"] = [{"mentions": [0, 2], "confidence": 0.8}]
    results = []
    for work in (-(10**9), 10**9):
        monkeypatch.setattr(arrays, "_work", work)
        results.append(list(Reviser(kb, method=method, explain=True).stream(documents)))
    assert results[0] == results[1]


def test_a_first_result_needs_no_compiler(tmp_path):
    program = "import sys, typelink.cli as c; c.main(sys.argv[1:]); print('numba' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program, "revise", EXAMPLES / "papers.jsonl", "--explain"],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Lincoln_Motor_Company" in done.stdout
    assert done.stdout.endswith("False\n")


def test_the_cache_follows_the_package_and_survives_damage(tmp_path):
    package = tmp_path / "typelink"
    shutil.copytree(
        Path(typelink.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run():
        return subprocess.run(
            [sys.executable, "-c", TOOLS_CONFIDENCE],
            env=environment | {"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
            check=True,
        ).stdout.strip()

    assert run() == "0.5"
    cached = sorted(package.rglob("*.nb[ic]"))
    cached[0].write_bytes(b"")
    cached[-1].write_bytes(cached[-1].read_bytes()[:50])
    assert run() == "0.5"
    # The function that chooses is in another file, and has this constant compiled in.
    source = package / "batch" / "candidates.py"
    source.write_text(source.read_text().replace("ABSENT = -1.0", "ABSENT = -2.0"))
    assert run() == "0.5"
    assert not any(path.exists() for path in cached)
