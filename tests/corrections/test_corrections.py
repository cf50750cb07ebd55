import json

import pytest

from tests.core.conftest import kb, mention  # noqa: F401
from typelink import InputError, Reviser, revise
from typelink.corrections import Corrections

METHODS = ["contextual", "jpark", "psl4ea", "tools"]


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "fixes.csv").write_bytes(text.encode(encoding))
        return path

    return write


def magna(name="a", **fields):
    links = {"Magna,_Utah": 0.9, "Magna_Carta": 0.1}
    return {"id": name, "mentions": [mention("Magna", {"LOC": 0.8, "ORG": 0.2}, links) | fields]}


def first(record, **options):
    return revise(record, **options)["mentions"][0]


@pytest.mark.parametrize("method", METHODS)
def test_a_row_sets_a_link_that_is_no_candidate(table, kb, method):  # noqa: F811
    path = table("name,link,type\nMagna,Magna_International,org\n")
    found = first(record := magna(), corrections=path, kb=kb, method=method, explain=True)
    assert (found["type"], found["link"]) == ("ORG", "Magna_International")
    assert found["changed"] == ["type", "link"]
    assert found["link_source"] == "correction"
    assert found["entity_id"] == "Magna_International"
    assert found["explanation"]["tools"]["link"] == "Magna,_Utah"
    assert record == magna()
    assert found.items() >= record["mentions"][0].items()
    assert "locked" not in found


def test_another_spelling_of_the_linkers_choice_is_no_change(table):
    path = table('name,link\nMagna,"https://en.wikipedia.org/wiki/Magna,_Utah"\n')
    found = first(magna(), corrections=path)
    assert (found["link"], found["changed"]) == ("Magna,_Utah", [])
    assert "link_source" not in found


def test_changed_follows_the_scale_of_the_scores(table):
    path = table("name,link\nMagna,Magna_Carta\n")
    assert "link" in first(magna(), corrections=path)["changed"]
    assert "link" not in first(magna(), corrections=path, link_scores="distance")["changed"]


def test_the_narrowest_row_holds(table):
    path = table("name,link,document,start\nMagna,A\nMagna,B,7\nMagna,C,7,20\n")
    two = {"id": 7, "mentions": [mention("Magna"), mention("Magna", start=20)]}
    revised = revise([magna(), two], corrections=path)
    assert [m["link"] for each in revised for m in each["mentions"]] == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("row", "name", "holds"),
    [
        ("Magna", "MAGNA Inc.'s", True),
        ("łódź", "Lodz", True),
        ("New York", "New\nYork", True),
        ("US", "us", False),
        ("Ford", "Mr Ford", False),
        ("Mr Ford", "Mrs Ford", False),
        ("Apple Inc", "Apple", False),
        ("Magna", "Magna Carta", False),
        ("?!", "...", False),
    ],
)
def test_the_spellings_that_a_row_covers(table, row, name, holds):
    assert bool(Corrections(table(f"name,link\n{row},A\n")).find("d", name, 0)) == holds


def test_an_exact_spelling_comes_first(table):
    rows = Corrections(table("name,link\nWHO,A\nThe Who,B\n"))
    assert [rows.find("d", name, 0).link for name in ("WHO", "The Who")] == ["A", "B"]
    assert rows.find("d", "Who", 0) is None


@pytest.mark.parametrize("given", ["new:0123abcd", "NIL0007", "NIL:the parts maker"])
def test_an_id_unlinks_and_joins(table, given):
    path = table(f"name,link\nMagna,{given}\nMGA,{given}\nOpel,nil\n")
    other = {"mentions": [mention("MGA", links="MGA"), mention("Opel", links="Opel", start=9)]}
    one, two, opel = (m for r in revise([magna(), other], corrections=path) for m in r["mentions"])
    assert one["entity_id"] == two["entity_id"] == given != opel["entity_id"]
    assert {(m["link"], m["link_status"]) for m in (one, two, opel)} == {(None, "nil")}
    again = first(revise(magna()), corrections=path, overwrite=True)
    assert again["entity_id"] == given


def test_a_records_lock_outranks_a_row(table):
    path = table("name,link,type\nMagna,Magna_International,ORG\n")
    found = first(magna(locked=["link"]), corrections=path, method="tools")
    assert (found["type"], found["link"]) == ("LOC", "Magna,_Utah")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("link", ["Magna_International", "Magna_Carta", None])
def test_a_locked_answer_survives_overwrite(method, link):
    earlier = revise(magna(), method="tools")
    earlier["mentions"][0] |= {"type": "MISC", "link": link, "locked": ["link", "type"]}
    for _ in range(2):
        earlier = revise(earlier, overwrite=True, method=method)
        (found,) = earlier["mentions"]
        assert (found["type"], found["link"], found["changed"]) == ("MISC", link, ["type", "link"])
        assert found["entity_id"] == link if link else found["entity_id"].startswith("local:")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffName;Link;Note\r\nMagna;'+44_(band);seen twice\r\n;;\r\n",
        "Our fixes\n\nnote\tLINK \tname\n\t+44_(band)\t Magna\rOpel",
        'sep=,\n"name", "link (or NIL)",\nOpel,\nMagna,+44_(band),,\nMagna,+44_(band)',
        "name,link\nOpel,A\n\ufeffname,link\nMagna,+44_(band)\nname,B",
    ],
)
def test_tables_as_spreadsheets_save_them(table, text):
    assert first(magna(), corrections=table(text))["link"] == "+44_(band)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Magna,A\n", "no row has the headings"),
        (
            "name,link\nMagna,A\n\nMagna,B\n",
            "row 4: 'Magna' is set to 'B', but to 'A' in fixes",
        ),
        ("name,link\nParis,Paris, Texas\n", "row 2: 'Texas' is out of its column"),
        ("name,link,type\nParis,Paris,_Texas\n", "row 2: '_Texas' is out of its column"),
        ('name,link\n"Paris,A\nRome,B\n', "row 2: not valid CSV"),
        ("name,link\nParis,#N/A\n", "row 2: '#N/A' is no answer"),
        ("name,link\n,A\n", "row 2: the name is empty"),
        ("name,link,start\nParis,A,3\n", "row 2: the start is '3'"),
        ("name,link,link\nParis,A,B\n", "a column comes twice"),
        ("name,link\nZürich,A\n", "not UTF-8"),
    ],
)
def test_bad_tables(table, text, message):
    with pytest.raises(InputError, match=message):
        Reviser(corrections=table(text, "cp1252"))


def test_the_command_and_resuming_after_a_new_row(cli, table, tmp_path):
    (source := tmp_path / "in.jsonl").write_text(json.dumps(magna()))
    for link in "A", "BB":
        path = table(f"name,link\nMagna,{link}\n")
        run = cli("revise", source, "--corrections", path, "--resume", "-o", f"{tmp_path}/out/")
        assert "1 link changed" in run.err
        assert "1 mention set by your corrections" in run.err
        assert json.loads((tmp_path / "out/in.jsonl").read_text())["mentions"][0]["link"] == link
    cli("revise", source, "--corrections", path, "-o", path, status=1)


def test_several_tables(cli, table, tmp_path):
    record = {"mentions": [mention("Magna"), mention("Opel", start=9)]}
    (source := tmp_path / "in.jsonl").write_text(json.dumps(record))
    (other := tmp_path / "more.csv").write_text("name,link\nOpel,B\n")
    flags = ["--corrections", table("name,link\nMagna,A\n"), "--corrections", other]
    revised = json.loads(cli("revise", source, *flags).out)
    assert [each["link"] for each in revised["mentions"]] == ["A", "B"]


def quills():
    """One person, whom the linker gives two wrong links."""
    full, short = {"Nora_Quill_(judge)": 0.6, "Nora_Quill_(singer)": 0.4}, {"Peter_Quill": 0.7}
    mentions = [mention("Nora Quill", "PER", full), mention("Quill", "PER", short, start=17)]
    return {"id": "d", "text": "Nora Quill sang. Quill left.", "mentions": mentions}


@pytest.mark.parametrize("link", ["Nora_Quill_(singer)", "Q77", "NIL:nora"])
def test_a_row_reaches_the_entitys_other_mentions_and_is_cited(table, link):
    path = table(f"name,link\nNora Quill,{link}\n")
    for each in revise(quills(), corrections=path, explain=True)["mentions"]:
        assert each["entity_id"] == link
        assert "(fixes.csv, row 2)" in each["explanation"]["reason"]


def test_fit_learns_from_corrections(cli, table, tmp_path):
    classes = {"Magna,_Utah": ["Town"], "Magna_International": ["Company"]}
    links = {"Magna,_Utah": 0.9, "Magna_International": 0.1}
    records = [magna(f"d{n}", types="ORG", links=links, classes=classes) for n in range(6)]
    (source := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    flags = "--candidates", source, "-o", tmp_path / "own.json"
    for link, (kind,) in classes.items():
        cli("fit", *flags, "--corrections", table(f'name,link,type\nMagna,"{link}",ORG\n'))
        assert f"1.000  {kind}" in cli("model", "show", tmp_path / "own.json").out
    refused = cli("fit", *flags, "--corrections", table("name,link\nOpel,A\n"), status=1)
    assert "no correction holds" in refused.err
