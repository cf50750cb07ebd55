"""Run each page's `sh` and `python` blocks, in order, beside a copy of `examples/`.

`<!-- not run -->` above a block skips it, and `<!-- heavy -->` leaves it to the heavy tests.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- ([a-z ]+) -->\n+)?```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL
)


def runs():
    for page in PAGES:
        blocks = [each for each in BLOCK.findall(page.read_text("utf-8")) if each[0] != "not run"]
        if light := [each for each in blocks if each[0] != "heavy"]:
            yield pytest.param(light, id=page.name)
        if light != blocks:
            yield pytest.param(blocks, id=f"{page.name}-heavy", marks=pytest.mark.heavy)


@pytest.mark.parametrize("blocks", list(runs()))
def test_examples_run(blocks, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    program = ""
    for _, language, code in blocks:
        if language == "python":  # a block may use the names of those before it
            program += code
            command = [sys.executable, "-c", program]
        else:
            command = ["bash", "-euo", "pipefail", "-c", code]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"
