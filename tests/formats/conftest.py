import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or JSON to a file below the test's folder."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def convert(cli):
    """Run `convert`, and return the records that it prints."""

    def run(path, format, *more):
        lines = cli("convert", path, "--from", format, *more).out.split("\n")
        return [json.loads(line) for line in lines if line]

    return run


@pytest.fixture
def refusal(cli):
    """Run a `convert` that must fail, and return its message."""
    return lambda path, format, *more: cli("convert", path, "--from", format, *more, status=1).err
