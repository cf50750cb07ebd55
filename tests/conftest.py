import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from training.data import knowledge_base
from typelink.cli import main

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # before anything imports ONNX Runtime

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """Keep the tests away from the knowledge bases that a developer has downloaded."""
    os.environ["TYPELINK_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and class tables, which is not part of the project."""
    folder = Path(os.environ.get("TYPELINK_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the corpora; set TYPELINK_DATA")
    return folder


@pytest.fixture(scope="session")
def dbpedia(data, tmp_path_factory):
    """The path of a knowledge base built from the real DBpedia table."""
    path = tmp_path_factory.mktemp("kb") / "dbpedia.kb"
    types, taxonomy = data / "kb/dbpedia-types.tsv.gz", data / "kb/dbpedia-taxonomy.tsv"
    assert main(["kb", "build", f"--types={types}", f"--taxonomy={taxonomy}", f"-o{path}"]) == 0
    return path


@pytest.fixture(scope="session")
def wide(data):
    """The path of a knowledge base with more classes, same-as links and a name table."""
    return knowledge_base("wide")


@pytest.fixture
def cli(capfd):
    """Run the command in this process: `cli("revise", path).out`."""

    def run(*arguments, status=0):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        out, err = capfd.readouterr()
        assert code == status, err
        return SimpleNamespace(out=out, err=err)

    return run
