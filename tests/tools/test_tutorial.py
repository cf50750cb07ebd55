"""The tutorial as a newcomer runs it: from an installed wheel, with a mirror on loopback."""

import os
import subprocess
import sys

import pytest

from tests.conftest import EXAMPLES, ROOT
from tests.test_docs import BLOCK
from tests.tools.mirror import PATHS, official_files, rows, serving

pytestmark = pytest.mark.heavy

BLOCKS = BLOCK.findall((ROOT / "docs/tutorial.md").read_text("utf-8"))


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder that the wheel is installed in. Its dependencies are this environment's."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    install = ["install", "--no-deps", "--no-index", "--target", folder / "site"]
    run(sys.executable, "-m", "pip", *install, *folder.glob("*.whl"))
    return folder / "site"


@pytest.fixture(params=["examples", "real tables"])
def files(request):
    if request.param == "examples":
        tables = [EXAMPLES / f"{name}.tsv" for name in ("types", "taxonomy", "names")]
    else:
        names = ("dbpedia-types.tsv.gz", "dbpedia-taxonomy.tsv", "anchor-names.tsv.gz")
        tables = [request.getfixturevalue("data") / "kb" / name for name in names]
    return {PATHS[kind]: data for kind, data in official_files(*map(rows, tables)).items()}


def test_three_commands_lead_from_text_to_a_graph(installed, files, tmp_path):
    environment = os.environ | {
        "PATH": f"{installed / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(installed),
        "TYPELINK_HOME": str(tmp_path / "home"),
    }
    here = {"cwd": tmp_path, "env": environment}
    where = run(sys.executable, "-c", "import typelink; print(typelink.__file__)", **here)
    assert where.startswith(str(installed))

    printed = []
    with serving(files) as mirror:
        for _, language, code in BLOCKS:
            if "kb get" in code:
                code = f"{code.strip()} --mirror {mirror.url}"
            command = [sys.executable, "-c"] if language == "python" else ["bash", "-ec"]
            output = run(*command, code, **here)
            printed += [sorted(output.splitlines())] if language == "python" else []
    (line,), edges = printed
    assert line.startswith("Abraham Lincoln ")
    assert "speech" in line
    assert [each.rpartition("#")[0] for each in edges] == [
        f"Nora Quill, Lincoln Electric, http://example.org/documents/{name}"
        for name in ("film", "move")
    ]
