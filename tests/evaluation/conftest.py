import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write records to a file, and return its path."""

    def write(name, records):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write
