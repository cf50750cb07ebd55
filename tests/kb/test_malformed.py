"""A few malformed lines cost only themselves. Many of them, or a cut file, are an error."""

import json

import pytest

from typelink.errors import InputError

DBR, DBO = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
CLAIMS = {"P31": [{"mainsnak": {"datavalue": {"value": {"id": "Q5"}}}}]}
LINES = {
    "a.nt": lambda n: f"<{DBR}E{n}> {TYPE} <{DBO}City> .",
    "a.ttl": lambda n: f"@prefix r: <{DBR}> ." * (n == 0) + f"r:E{n} a <{DBO}City> .",
    "a.tsv": lambda n: f"<id_{n}>\t<E{n}>\trdf:type\t<wordnet_city_108524735>",
    "a.json": lambda n: json.dumps({"id": f"Q{n + 1}", "claims": CLAIMS}),
}
FAULTS = [
    lambda line: line[:-2],
    lambda line: line[:9],
    lambda line: line[:3] + b"\xff" + line[3:-2],
]


def dump(name, size, broken):
    lines = [LINES[name](n).encode() for n in range(size)]
    for count, place in enumerate(broken):
        lines[place] = FAULTS[count % 3](lines[place])
    return {name: b"\n".join(lines) + b"\n"}


@pytest.mark.parametrize("name", LINES)
def test_a_few_lines_are_skipped_counted_and_shown(build, caplog, name):
    assert build(types=dump(name, 5000, [7, 2500, 4000])).summary.entities == 4997
    assert "skipped 3 of 5,000 lines" in caplog.text
    assert "line 2501: " in caplog.text


@pytest.mark.parametrize("name", LINES)
def test_many_lines_or_a_cut_file_are_an_error(build, name):
    with pytest.raises(InputError, match=r"line 8: .*49 more lines"):
        build(types=dump(name, 1000, range(7, 1000, 20)))
    with pytest.raises(InputError, match=r"line 1000: .*cut short"):
        build(types={name: dump(name, 1000, [])[name][:-5]})


def test_a_line_cut_in_its_first_iri_does_not_swallow_the_next(build):
    kb = build(types=dump("a.nt", 9, [1, 5]))
    assert sorted(kb.sample(9)) == [f"E{n}" for n in (0, 2, 3, 4, 6, 7, 8)]


def test_a_bad_escape(build, caplog):
    names = ["Oslo", 'Car__\\"Mark_I\\"__1', "Tom_&_Co", "Nokia"]
    kb = build(types={"a.ttl": "\n".join(f"<{DBR}{n}> {TYPE} <{DBO}Place> ." for n in names)})
    assert sorted(kb.sample(9)) == ["Nokia", "Oslo", "Tom_&_Co"]
    assert "skipped 1 of 4" in caplog.text


def test_turtle_can_change_its_layout_further_down(build, caplog):
    later = "".join(f'x:F{n}\n  x:p "a." ;\n  a <{DBO}City> .\n' for n in range(5000))
    text = dump("a.nt", 2000, [])["a.nt"].decode() + f"@prefix x: <{DBR}> .\n{later}"
    assert build(types={"a.ttl": text}).summary.entities == 7000
    assert not caplog.text


def test_anchor_counts(build, caplog):
    odd = [
        '"\tA\t1',
        "#\tA\t1",
        "  \tParis\t2",
        f"O'Brien\t{DBR}O%27Brien\t4",
        "a\tb\tC\t1",
        '12"\tB\t1',
    ]
    kb = build(types="A\tPerson\n", names="\n".join(odd + [f"n{n}\tA\t1" for n in range(200)]))
    assert [kb.candidates(name) for name in ('"', "#", "O'Brien", '12"', "")] == [
        *({"A": 1}, {"A": 1}, {"O'Brien": 1}, {"B": 1}, {})
    ]
    assert "blank name: 1" in caplog.text
    assert "line 5: the cell '1' is one too many" in caplog.text
