import csv
import io
import json
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.evaluation.corpora import document
from typelink import InputError
from typelink.evaluation.review import estimate_gain, write_sample

KEPT = {"types": "ORG", "links": {"NIL": 0.6, "Aa": 0.4}, "type": "ORG", "link": None}
CHANGED = {"types": "ORG", "links": {"Aa": 0.6, "Bb": 0.4}, "type": "ORG", "link": "Bb"}


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def as_csv(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def judged(path, verdicts, changes=40):
    """A sample of 40 changes among 100 mentions, with the first verdicts filled in."""
    rows = [CHANGED | {"text": 'Café; "x", y'}] * changes + [KEPT] * 60
    write_sample([document("d", *rows)], path)
    rows = read(path)
    for row, verdict in zip(rows[1:], verdicts, strict=False):
        row[0] = verdict
    return rows


def test_every_change_is_as_likely_to_be_drawn_and_to_come_first(capfd):
    records = [document("a", CHANGED), document("b", KEPT, *[CHANGED] * 4)]
    drawn, first = Counter(), Counter()
    for seed in range(500):
        write_sample(records, None, size=2, seed=seed)
        places = [tuple(row[-4:-2]) for row in csv.reader(io.StringIO(capfd.readouterr().out))][1:]
        drawn.update(places)
        first[places[0]] += 1
    assert list(drawn.values()) == pytest.approx([200] * 5, abs=40)
    assert list(first.values()) == pytest.approx([100] * 5, abs=30)


def test_a_row_shows_the_change_in_context_and_formulas_stay_text(tmp_path):
    mention = CHANGED | {"start": 4, "end": 8, "link": "@Bb"}
    write_sample([{"id": "+d", "text": "-Is =1+1\nit?", "mentions": [mention]}], tmp_path / "s.csv")
    assert read(tmp_path / "s.csv")[1] == [
        *["", "'=1+1", "ORG", "Aa", "ORG", "'@Bb", "'-Is [[=1+1]] it?"],
        *["'+d", "4", "8", "1 changes in 1 mentions"],
    ]


def test_a_row_names_an_opaque_link_and_holds_no_escape_code(tmp_path):
    mention = CHANGED | {"text": "\x1b[2J", "link": "Q65", "link_names": {"Q65": "Los Angeles"}}
    unchanged = KEPT | {"links": "--NME--"}
    assert write_sample([document("d", mention, unchanged)], tmp_path / "s.csv") == 1
    assert read(tmp_path / "s.csv")[1][1:6] == ["\\x1b[2J", "ORG", "Aa", "ORG", "Los Angeles (Q65)"]


SAVED = {
    "plain": lambda rows: as_csv(rows).encode(),
    "excel-utf8": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "excel-europe": lambda rows: as_csv(rows, delimiter=";").encode("cp1252"),
    "old-mac": lambda rows: as_csv(rows, lineterminator="\r").encode("mac-roman"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t", quoting=csv.QUOTE_ALL).encode(),
    "title": lambda rows: as_csv(
        [["My review"], [], rows[0], [""] * 11, *rows[1:], ["Total"]]
    ).encode(),
    "rearranged": lambda rows: as_csv([["x", *row[::-1]] for row in rows]).upper().encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_verdicts_as_spreadsheets_save_them(tmp_path, form):
    path = tmp_path / "s.csv"
    path.write_bytes(SAVED[form](judged(path, ["Better", " right ", "b", "WORSE", "", "same"])))
    found = estimate_gain(path)
    assert (found.better, found.worse, found.same, found.unjudged) == (3, 1, 1, 35)
    assert (found.changes, found.mentions, found.net) == (40, 100, 16)


def test_judging_every_change_leaves_no_doubt(tmp_path):
    path = tmp_path / "s.csv"
    path.write_text(as_csv(judged(path, ["better"] * 30 + ["worse"] * 10)))
    found = estimate_gain(path)
    assert found.low == found.net == found.high == 20


@pytest.mark.parametrize(
    ("population", "size"),
    [((600, 150, 250), 100), ((970, 10, 20), 30), ((30, 30, 60), 100), ((200, 5000, 100), 20)],
)
def test_the_interval_covers_the_truth(tmp_path, population, size):
    path, chance = tmp_path / "s.csv", np.random.default_rng(0)
    origin, covered = f"{sum(population)} changes in 9999 mentions", []
    for counts in chance.multivariate_hypergeometric(population, size, 300):
        verdicts = np.repeat(["better", "worse", "same"], counts)
        path.write_text(as_csv([["verdict", "sampled from"], *([v, origin] for v in verdicts)]))
        found = estimate_gain(path)
        assert found.low <= found.net <= found.high
        assert found.high - found.low < 4.2 * sum(population) / size**0.5
        covered.append(found.low <= population[0] - population[1] <= found.high)
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda text: text.replace("worse,Caf", "no,Caf").replace('worse,"', 'no,"').encode(),
            "row 3: the verdict is 'no'",
        ),
        (
            lambda text: text.replace("40 changes", "41 changes", 1).encode(),
            "row 3: `sampled from` differs",
        ),
        (lambda text: text.replace("40 changes", "1 changes").encode(), "2 verdicts on 1 changes"),
        (lambda text: text.replace("40 changes", "", 1).encode(), "row 2: `sampled from` is"),
        (lambda text: text.partition("\n")[0].encode(), "no row has a verdict"),
        (lambda text: text.encode("utf-16"), "not as a workbook or UTF-16"),
    ],
)
def test_bad_sheets(tmp_path, spoil, cause):
    path = tmp_path / "s.csv"
    path.write_bytes(spoil(as_csv(judged(path, ["better", "worse"]))))
    with pytest.raises(InputError, match=cause):
        estimate_gain(path)


PIECES = [
    b"better",
    b"3 changes in 9 mentions",
    b"0 changes in 0 mentions",
    b'"',
    b",",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
]


@given(st.lists(st.sampled_from([*PIECES, b"worse,3 changes in 9 mentions\n"])))
def test_any_sheet_gives_an_estimate_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(b"verdict,sampled from\n" + b"".join(pieces))
    with suppress(InputError):
        found = estimate_gain(path)
        assert -found.changes <= found.low <= found.high <= found.changes


def test_from_candidates_to_an_estimate_without_losing_verdicts(cli, examples, tmp_path):
    path = tmp_path / "s.csv"
    sample = "review", "sample", examples / "news.jsonl", "--method", "jpark", "-n", 10, "-o", path
    cli(*sample)
    header, *rows = read(path)
    cli(*sample)
    assert read(path)[1:] == rows
    path.write_text(as_csv([header, *(["better", *row[1:]] for row in rows)]))
    assert "holds verdicts" in cli(*sample, status=1).err
    assert json.loads(cli("review", "score", path, "--json").out)["better"] == 10
    assert "The revision helps." in cli("review", "score", path).out


def test_no_changes(cli, save):
    path = save("r.jsonl", [document("d", KEPT)])
    assert "nothing to review" in cli("review", "sample", path, status=1).err
