import pytest

from tests.conftest import EXAMPLES
from typelink import build_kb
from typelink.io import jsonl

METHODS = ["contextual", "jpark", "psl4ea"]


def read(path):
    return [entry.record for entry in jsonl.read(path)]


def mention(text, types=None, links=None, start=0, **fields):
    span = {"start": start, "end": start + len(text), "text": text}
    return span | {"types": types, "links": links} | fields


def choice(revised, at=0):
    return revised["mentions"][at]["type"], revised["mentions"][at]["link"]


@pytest.fixture(scope="session")
def kb(tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "example.kb"
    return build_kb(path, types=EXAMPLES / "types.tsv", taxonomy=EXAMPLES / "taxonomy.tsv")


@pytest.fixture
def lincoln():
    return read(EXAMPLES / "papers.jsonl")[0]
