"""`kb get` against a mirror on loopback, which breaks on demand."""

import bz2
import hashlib
import json
from pathlib import Path

import pytest
from filelock import FileLock
from msgspec.structs import replace

from tests.conftest import EXAMPLES
from tests.tools.mirror import NAMES, ONTOLOGY, OWL, PATHS, RDFS, official_files, rows, serving
from typelink import InputError, open_kb
from typelink.kb.download import catalogue
from typelink.kb.download.get import get_kb

FILES = official_files(
    rows(EXAMPLES / "types.tsv"),
    rows(EXAMPLES / "taxonomy.tsv"),
    [(name, link, round(100 * float(share))) for name, link, share in rows(EXAMPLES / "names.tsv")],
    redirects=[("Honest_Abe", "Abraham_Lincoln")],
    qids=[("Q91", "Abraham_Lincoln")],
    descriptions=[("Abraham_Lincoln", "A president of the United States.")],
)
LINCOLN = {"President", "Politician", "Person", "Agent"}
LAYOUTS = {
    "host and path": lambda path: path,
    "path": lambda path: path.partition("/")[2],
    "below the repository": lambda path: path.split("/", 3)[3],
    "name": lambda path: path.rpartition("/")[2],
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TYPELINK_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("time.sleep", lambda _: None)
    return tmp_path / "home"


@pytest.fixture
def mirror():
    with serving({NAMES[kind]: data for kind, data in FILES.items()}) as server:
        yield server


@pytest.fixture
def get(cli, mirror):
    return lambda *flags, **expected: cli(
        "kb", "get", "dbpedia", "--mirror", mirror.url, *flags, **expected
    )


def starts(mirror, kind):
    return [start for path, start in mirror.requests if path == NAMES[kind]]


def on(kind, **fault):
    return lambda path: fault if path == NAMES[kind] else None


def assert_whole():
    kb = open_kb("dbpedia")
    assert kb.classes_of(["Honest_Abe"]) == [LINCOLN]
    assert next(iter(kb.candidates("Lincoln"))) == "Abraham_Lincoln"
    assert list(kb.candidates("J. R. R. Tolkien")) == ["J._R._R._Tolkien"]


def test_the_catalogue_holds_the_official_addresses():
    files = catalogue.releases()["dbpedia"].files.values()
    assert {url for file in files for url in file.urls} >= {f"https://{p}" for p in PATHS.values()}
    required = {file.urls[0].split("/")[2] for file in files if file.without is None}
    assert required == {"downloads.dbpedia.org"}


@pytest.mark.parametrize(
    ("layout", "kind"),
    [*((each, "server") for each in LAYOUTS), ("path", "folder"), ("name", "file address")],
)
def test_any_layout_of_a_mirror(cli, mirror, layout, kind):
    mirror.files = {f"my copy/{LAYOUTS[layout](PATHS[k])}": data for k, data in FILES.items()}
    for path, data in mirror.files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(data)
    source = {"server": f"{mirror.url}/my%20copy/", "folder": "my copy"}
    cli("kb", "get", "DBpedia", "--mirror", source.get(kind, Path("my copy").absolute().as_uri()))
    assert_whole()
    assert all(Path(path).read_bytes() == data for path, data in mirror.files.items())


def test_it_says_what_it_will_fetch_and_leaves_one_file(get, mirror, home):
    plan = get().err.partition("File 1 of")[0]
    assert mirror.url in plan
    assert all(word in plan for word in ("GB of disk", "GB of memory", "hour", "GB free"))
    assert [kind for kind, name in NAMES.items() if name not in plan] == ["qids"]
    assert starts(mirror, "qids") == []
    assert [path.name for path in home.iterdir() if path.suffix != ".lock"] == ["dbpedia.kb"]


def test_qids_on_request(get):
    get("--qids")
    assert open_kb("dbpedia").classes_of(["Q91"]) == [LINCOLN]


def test_the_name_works_in_commands_once_it_is_there(get, cli, mirror, home):
    revise = ["revise", EXAMPLES / "papers.jsonl", "--kb", "dbpedia"]
    assert "run `typelink kb get dbpedia`" in cli(*revise, status=1).err
    assert "not downloaded" in cli("kb", "list").out
    assert mirror.requests == []
    get()
    Path("dbpedia").mkdir()
    by_file = cli(*revise[:-1], home / "dbpedia.kb").out
    assert cli(*revise).out == by_file
    assert json.loads(cli("kb", "info", "dbpedia", "--json").out)["entities"] == 10
    assert cli("kb", "list").out.startswith("dbpedia\t10 entities, 17 classes")


def test_a_file_of_that_name_comes_first(get):
    get()
    Path("dbpedia").write_text("mine")
    with pytest.raises(InputError, match="dbpedia"):
        open_kb("dbpedia")


def test_a_download_resumes_for_as_long_as_it_gets_further(get, mirror):
    mirror.fault = on("types", cut=40)
    get("--retries=0")
    assert starts(mirror, "types") == list(range(0, len(FILES["types"]), 40))
    assert_whole()


def test_passing_failures_are_retried_and_a_server_without_ranges_starts_again(get, mirror):
    faults = [{"cut": 90}, {"status": 503}, {"cut": 50}]
    mirror.ranges = False
    mirror.fault = lambda path: faults.pop() if faults and path == NAMES["types"] else None
    get()
    assert starts(mirror, "types") == [0] * 4
    assert_whole()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_connection_that_gets_nowhere_ends_the_run(get, mirror, ranges):
    mirror.ranges, mirror.fault = ranges, on("types", cut=0 if ranges else 50)
    assert "Run the command again" in get(status=1).err


def interrupt(get, mirror):
    """Leave a whole ontology and 50 bytes of the types."""
    faults = [{"status": 500}, {"cut": 50}]
    mirror.fault = lambda path: faults.pop() if faults and path == NAMES["types"] else None
    get("--retries=0", status=1)
    mirror.requests.clear()


def test_the_next_run_continues(get, mirror):
    interrupt(get, mirror)
    mirror.fault = on("ontology", cut=0)  # so it must be the one on disk
    get("--retries=0")
    assert starts(mirror, "types") == [50]
    assert_whole()


@pytest.mark.parametrize("spoil", ["changed", "shrunk", "damaged on disk"])
def test_a_part_that_does_not_fit_is_fetched_again(get, mirror, home, spoil):
    other = official_files([("Oslo", "City")], [], [])["types"]
    if spoil == "changed":
        mirror.files[NAMES["types"]] = other
    interrupt(get, mirror)
    part = home / "dbpedia.downloads" / NAMES["types"]
    if spoil == "shrunk":
        note = part.with_name(f"{part.name}.json")
        note.write_text(json.dumps(json.loads(note.read_text()) | {"size": 9999}))
    if spoil != "changed":
        part.write_bytes(b"x" * (5000 if spoil == "shrunk" else 50))
    mirror.files[NAMES["types"]] = FILES["types"]
    get()
    assert starts(mirror, "types")[1:] == [0]
    assert_whole()


@pytest.mark.parametrize(
    ("kind", "folder"), [("ontology", False), ("anchors", False), ("types", True)]
)
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:70] + b"\0<\0" + data[73:],
        lambda data: b"<!DOCTYPE html><html>Sign in</html>",
        lambda data: b"",
    ],
    ids=["cut", "changed", "page", "empty"],
)
def test_a_damaged_file_is_named_and_leaves_what_was_there(get, mirror, home, kind, folder, damage):
    def run(data, **expected):
        mirror.files[NAMES[kind]] = data
        for name, content in mirror.files.items():
            Path(name).write_bytes(content)
        return get(*["--mirror=."] * folder, **expected)

    mirror.tags = False
    home.mkdir()
    (home / "dbpedia.kb").write_bytes(b"earlier")
    assert NAMES[kind] in run(damage(FILES[kind]), status=1).err.rpartition("error:")[2]
    assert (home / "dbpedia.kb").read_bytes() == b"earlier"
    run(FILES[kind])
    assert_whole()


@pytest.mark.parametrize("kind", ["redirects", "labels", "anchors", "descriptions", "qids"])
def test_a_missing_optional_file_costs_only_its_feature(get, mirror, kind):
    del mirror.files[NAMES[kind]]
    assert f"Without {NAMES[kind]}" in get("--qids").err
    kb = open_kb("dbpedia")
    features = {
        "redirects": kb.classes_of(["Honest_Abe"])[0],
        "labels": kb.candidates("J. R. R. Tolkien"),
        "anchors": kb.candidates("Tolkien"),
        "descriptions": kb.descriptions(["Abraham_Lincoln"])[0],
        "qids": kb.classes_of(["Q91"])[0],
    }
    assert [name for name, found in features.items() if not found] == [kind]


@pytest.mark.parametrize("kind", ["ontology", "types"])
def test_a_missing_required_file_is_an_error(get, mirror, home, kind):
    del mirror.files[NAMES[kind]]
    assert f"{NAMES[kind]} is missing" in get(status=1).err
    assert not (home / "dbpedia.kb").exists()


def use_as_official(monkeypatch, mirror, **changes):
    """Replace the catalogue by one whose addresses are all on the mirror."""
    official = catalogue.releases()["dbpedia"]
    files = {
        key: replace(file, urls=[f"{mirror.url}/{name}" for name in file.names])
        for key, file in official.files.items()
    }
    files |= {key: replace(files[key], **fields) for key, fields in changes.items()}
    local = replace(official, files=files, registries=[mirror.url.partition("//")[2]])
    monkeypatch.setattr("typelink.kb.download.get.releases", lambda: {"dbpedia": local})


def test_an_optional_file_that_fails_is_left_out_and_fetched_next_time(get, mirror):
    mirror.fault = on("anchors", status=503)
    said = get("--retries=0").err
    assert "503" in said and "Run the command again" in said
    assert not open_kb("dbpedia").candidates("Tolkien")
    mirror.fault = on("types", cut=0)  # so it must be the one on disk
    get("--retries=0")
    assert_whole()


@pytest.mark.parametrize("faults", [[503], [404], [403, "cut"]])
def test_a_failed_download_never_replaces_a_fuller_knowledge_base(get, mirror, home, faults):
    get()
    before = (home / "dbpedia.kb").read_bytes()
    faults = [{"cut": 50} if each == "cut" else {"status": each} for each in faults]
    mirror.fault = lambda path: (
        path == NAMES["anchors"] and (faults.pop() if faults[1:] else faults[0])
    )
    assert "--skip anchors" in get("--retries=0", status=1).err
    assert (home / "dbpedia.kb").read_bytes() == before
    mirror.requests.clear()
    get("--skip", "anchors")
    assert not starts(mirror, "anchors") and not open_kb("dbpedia").candidates("Tolkien")
    assert "--skip takes" in get("--skip", "types", status=1).err


def test_each_address_is_tried_in_turn(mirror, monkeypatch):
    urls = [f"{mirror.url}/{folder}{NAMES['types']}" for folder in ("down/", "gone/", "")]
    mirror.files[f"down/{NAMES['types']}"] = b""
    mirror.fault = lambda path: {"status": 500} if path.startswith("down/") else None
    mirror.files["short-abstracts_lang=en.ttl.bzip2"] = mirror.files.pop(NAMES["descriptions"])
    use_as_official(monkeypatch, mirror, types={"urls": urls})
    assert get_kb("dbpedia", retries=0).summary.descriptions == 1
    assert_whole()


def test_known_checksums_are_compared(mirror, monkeypatch, caplog):
    use_as_official(
        monkeypatch, mirror, types={"sha256": hashlib.sha256(FILES["types"]).hexdigest()}
    )
    get_kb("dbpedia")
    assert [line.split()[0] for line in caplog.messages if "SHA-256" in line] == [NAMES["labels"]]


def test_only_a_registry_may_redirect_to_another_host(get, mirror, monkeypatch):
    elsewhere = mirror.url.replace("127.0.0.1", "localhost")
    mirror.files["moved"] = FILES["ontology"]
    mirror.fault = on("ontology", status=302, location=f"{elsewhere}/moved")
    assert "name that address if you trust it" in get(status=1).err
    use_as_official(monkeypatch, mirror)
    assert get_kb("dbpedia").classes_of(["Honest_Abe"]) == [LINCOLN]


def test_other_languages_add_titles_and_class_labels(get, mirror):
    files = official_files(
        [("Geneva", "City"), ("Genf_(band)", "Band")],
        [],
        [("Geneva", "Geneva", 80), ("Genf", "Genf_(band)", 3)],
    )
    item = f"<http://wikidata.dbpedia.org/resource/Q71> <{OWL}sameAs>"
    pages = {"": "Geneva", "de.": "Genf", "it.": "Ginevra"}
    links = "".join(f"{item} <http://{k}dbpedia.org/resource/{v}> .\n" for k, v in pages.items())
    labels = f'<{ONTOLOGY}City> <{RDFS}label> "city"@en, "Stadt"@de, "città"@it .\n'
    files |= {"qids": bz2.compress(links.encode()), "ontology": labels.encode()}
    mirror.files = {NAMES[kind]: files[kind] for kind in ("ontology", "types", "anchors", "qids")}
    get("--languages", "de")
    kb = open_kb("dbpedia")
    assert [[*kb.candidates(name)] for name in ("Genf", "Ginevra")] == [
        ["Geneva", "Genf_(band)"],
        [],
    ]
    assert kb.class_names()["City"] == ("city", "Stadt")


def test_the_official_files_faults_are_repaired(get, mirror):
    types = [("Ada_Byron", "Person"), ("Orly", "Airport"), ("Salpêtrière", "Hospital")]
    types += [
        (title, "Band") for title in ("Up/Down", "FK_North/South", "Hot/Cold", "Ann_Lee_(band)")
    ]
    pages = ["Ann_Lee", "Down", "Liberty", "Liberty_(ship)", "Orly_(disambiguation)"]
    taxonomy = [
        ("Person", "Animal"),
        ("Hospital", "building"),
        ("Building", "ArchitecturalStructure"),
    ]
    anchors = [("Up/Down", "Down", 50), ("Down", "Down", 9), ("North/South", "South", 7)]
    anchors += [("HC", "Cold", 4), ("freedom", "Liberty", 5)]
    files = official_files(
        [*types, *zip(pages)], [*taxonomy, ("Airport", "ArchitecturalStructure")], anchors
    )
    root = f'<owl:Class rdf:about="{ONTOLOGY}ArchitecturalStructure">'
    root += f'<rdfs:subClassOf rdf:resource="{OWL}Thing"/></owl:Class></rdf:RDF>'
    files["ontology"] = files["ontology"].replace(b"</rdf:RDF>", root.encode())
    mirror.files = {NAMES[kind]: files[kind] for kind in ("ontology", "types", "labels", "anchors")}
    get()
    kb = open_kb("dbpedia")
    person, *places = kb.classes_of(["Ada_Byron", "Orly", "Salpêtrière"])
    assert person == {"Person", "Agent"} and all("Place" in classes for classes in places)
    expected = {"Up/Down": ["Up/Down"], "Down": ["Down"], "North/South": ["FK_North/South"]}
    expected |= {"HC": ["Hot/Cold"], "Ann Lee": ["Ann_Lee_(band)"], "Orly": ["Orly"]}
    expected |= {"Liberty": ["Liberty", "Liberty_(ship)"]}
    assert {name: [*kb.candidates(name)] for name in expected} == expected


def test_one_run_at_a_time(get, home):
    home.mkdir()
    with FileLock(home / "dbpedia.lock"):
        assert "another `typelink kb get`" in get(status=1).err


@pytest.mark.parametrize(
    ("name", "mirror", "message"),
    [
        ("yago", ".", "no knowledge base 'yago' to download; use dbpedia"),
        ("dbpedia", "nowhere", "neither a folder nor"),
        ("dbpedia", "", "neither a folder nor"),
        ("dbpedia", "http://", "not a server's address"),
    ],
)
def test_bad_arguments(cli, name, mirror, message):
    assert message in cli("kb", "get", name, "--mirror", mirror, status=1).err


def test_a_sound_download_is_unpacked_only_by_the_build(get, monkeypatch):
    monkeypatch.delattr("typelink.kb.download.sources.Servers._unpack")
    get()
    assert_whole()
