import bz2
import gzip
import json
import lzma
import random
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.conftest import EXAMPLES, mention, read
from typelink import InputError, Reviser, records, revise
from typelink.io import jsonl

PAPERS = (EXAMPLES / "papers.jsonl").read_bytes()
DOCUMENTS = [json.loads(line) for line in PAPERS.splitlines()]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + PAPERS,
        PAPERS.replace(b"\n", b"\r\n"),
        PAPERS.replace(b"\n", b"\r"),
        b"\n  \n" + PAPERS.replace(b"\n", b"\n\n").rstrip(),
        json.dumps(DOCUMENTS).encode(),
        json.dumps(DOCUMENTS, indent=2).encode(),
        "\n".join(json.dumps(each, indent=1) for each in DOCUMENTS).encode(),
    ],
    ids=["mark", "crlf", "cr", "blank lines", "array", "indented array", "indented documents"],
)
def test_files_as_users_save_them(tmp_path, content):
    (path := tmp_path / "in.json").write_bytes(content)
    assert read(path) == DOCUMENTS


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_compressed_files_round_trip_and_a_cut_one_is_refused(tmp_path, suffix):
    jsonl.write(DOCUMENTS, path := tmp_path / f"out.jsonl{suffix}")
    assert read(path) == DOCUMENTS
    if suffix == ".gz":
        assert json.loads(gzip.decompress(path.read_bytes()).splitlines()[0]) == DOCUMENTS[0]
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"mentions": [', "not valid JSON"),
        ('{"mentions": [{"start": 0, "end": 1, "types": {"PER": NaN}}]}', "'PER' is nan"),
        ('{"mentions": [{"start": 0, "end": 1, "types": {"PER": 1e999}}]}', "finite"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 1, "text": "b"}]}', "hold 'a'"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 3}]}', "past the text"),
        ('{"mentions": [{"start": 2, "end": 1}]}', "start 2 is after end 1"),
        ('{"mentions": [{"start": 0}]}', "`end`"),
        ('{"entities": []}', "`mentions`"),
        ('{"mentions": [], "coreference": [{"mentions": [0, 1]}]}', "refers to mention 1"),
        ('{"mentions": [{"start": 0, "end": 1, "link": "X"}]}', "--overwrite"),
        ('{"mentions": [{"start": 0, "end": 1, "confidence": 0.2}]}', "'confidence'"),
        ('{"mentions": [], "deep": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_record_is_named_and_the_old_output_stays(cli, tmp_path, line, cause):
    (source := tmp_path / "in.jsonl").write_bytes(PAPERS + line.encode() + b"\n")
    (output := tmp_path / "out.jsonl").write_text("old")
    error = cli("revise", source, "-o", output, status=1).err
    assert "in.jsonl, line 3" in error
    assert re.search(cause, error)
    assert output.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_limits(tmp_path, monkeypatch):
    links = {f"E{n}": 0.0 for n in range(records.MAX_CANDIDATES + 1)}
    with pytest.raises(InputError, match="10,001 entries; the limit is 10,000"):
        revise({"mentions": [mention("a", "PER", links)]})
    nested = json.loads("[" * 499 + "]" * 499)
    jsonl.write([{"mentions": [], "deep": nested}], path := tmp_path / "deep.jsonl")
    assert read(path)[0]["deep"] == nested
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 100)
    with pytest.raises(InputError, match="line 1: the line is longer"):
        read(path)


def test_what_programs_write_is_taken_as_meant(lincoln):
    expected = revise(lincoln)["mentions"][0]
    first = lincoln["mentions"][0]
    first["start"] = np.int64(0)
    first["types"] = {"ORG": np.float64(0.9), "PER": np.float64(0.1), "LOC": None}
    revised = revise(lincoln | {"id": 7, "coreference": None})["mentions"][0]
    assert (revised["link"], revised["confidence"]) == (expected["link"], expected["confidence"])
    assert revise({"mentions": None})["mentions"] == []


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 3)
    | st.floats()
    | st.sampled_from(["PER", "", "NIL"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["PER", "X", "mentions", "subject", "object", "labels", "roles"]), inner
        )
    ),
    max_leaves=8,
)
fields = st.dictionaries(st.sampled_from(records.Mention.__struct_fields__), values, max_size=2)
extras = st.dictionaries(st.sampled_from(records.Document.__struct_fields__), values, max_size=1)
REVISER = Reviser(explain=True)


@given(st.lists(fields, max_size=3), extras)
def test_any_record_is_revised_or_refused(changes, extra):
    mentions = [mention("a", {"PER": 1}, {"X": 0.5}) | each for each in changes]
    with suppress(InputError):
        revised = REVISER.revise({"mentions": mentions} | extra)
        assert all(0 <= each["confidence"] <= 1 for each in revised["mentions"])


@pytest.mark.parametrize("module", [bz2, lzma])
def test_damage_where_a_later_stream_starts_is_not_taken_for_the_end(tmp_path, module):
    noise = json.dumps({"mentions": [], "own": random.Random(0).randbytes(300_000).hex()})
    path = tmp_path / ("in.jsonl.bz2" if module is bz2 else "in.jsonl.xz")
    first, second = module.compress(PAPERS), module.compress(noise.encode())
    path.write_bytes(first + second)
    assert len(read(path)) == len(DOCUMENTS) + 1
    path.write_bytes(first + b"?" + second[1:])
    with pytest.raises(InputError, match="damaged"):
        read(path)
