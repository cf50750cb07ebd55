import json
import os
import pickle
import random
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from typelink.errors import InputError, TypelinkError
from typelink.kb import StoredKB, build_kb, open_kb
from typelink.tools import NameLinker

TYPES = "Abraham_Lincoln\tPresident\nEBay\tCompany\nAIDS\tDisease\nAids\tBand\nBare\towl:Thing\n"
TAXONOMY = "President\tPerson\nPerson\tAgent\nCompany\tAgent\nAgent\towl:Thing\n"
NAMES = "Lincoln\tAbe\t3\nLincoln\tLincoln,_England\t1\nUS\tUnited_States\t.9\nUs\tUs_(film)\t.3\n"
SOURCES = {
    "types": TYPES,
    "taxonomy": TAXONOMY,
    "redirects": "Abe\tAbraham_Lincoln\n",
    "same_as": "Q91\tAbraham Lincoln\n",
    "names": NAMES,
}


@pytest.fixture
def kb(build):
    return build(**SOURCES)


def everything(kb):
    links = ["Q91", "Abe", "eBay", "Nobody"]
    found = kb.find(links, ("Agent", "Person"))
    return (
        *(found.keys, found.member.tolist(), kb.classes_of(links), kb.candidates("lincoln")),
        *(kb.census(("Agent",)).counts.tolist(), kb.sample(9), kb.vocabulary),
        kb.candidates("Lincóln"),
    )


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_a_plain_closure_on_random_taxonomies(build, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr("typelink.kb.selection._FEW", 0)
    chance = random.Random(seed)
    classes = [f"c{n}" for n in range(150)]
    parents = {c: chance.sample(classes, chance.choice([0, 1, 1, 1, 2])) for c in classes}
    types = {f"{chance.choice('QE')}{n + 1}": chance.sample(classes, n % 3 + 1) for n in range(200)}
    rows = [f"{entity}\t{name}\n" for entity, names in types.items() for name in names * 2]
    chance.shuffle(rows)
    taxonomy = "".join("\t".join([child, *above]) + "\n" for child, above in parents.items())
    kb = build(types="".join(rows), taxonomy=taxonomy)

    def closed(names):
        above = {*names}.union(*map(parents.get, names))
        return above if above == {*names} else closed(above)

    asked, links = (*classes[:130], "absent"), [*types, "Q999", "E999"]
    expected = [closed(types.get(link, [])) for link in links]
    member = [tuple(name in found for name in asked) for found in expected]
    assert kb.classes_of(links) == expected
    for start in range(0, len(links), 7):  # in steps, as the classes' bits are filled in lazily
        found = kb.find(links[start : start + 7], asked)
        assert list(map(tuple, found.member.tolist())) == member[start : start + 7]
        assert found.known.tolist() == list(map(bool, expected[start : start + 7]))
    census = kb.census(asked)
    counts = dict(zip(map(tuple, census.member.tolist()), census.counts.tolist(), strict=True))
    assert counts == Counter(member[:-2])
    assert sorted(kb.sample(999)) == sorted(types)
    assert len(set(kb.sample(50))) == 50
    assert kb.vocabulary == "other"


def test_look_ups(kb):
    found = kb.find(["wd:Q91", "Abe", "eBay", "aids", "Bare", "No one"], ("Person", "Agent"))
    assert found.keys == ["Abraham_Lincoln", "Abraham_Lincoln", "EBay", "aids", "Bare", "No_one"]
    assert found.known.tolist() == [True] * 3 + [False] * 3
    assert found.member[:3].tolist() == [[True, True], [True, True], [False, True]]
    assert kb.classes_of(["AIDS", "Aids"]) == [{"Disease"}, {"Band"}]
    assert kb.close(["dbo:President", "Own", "owl:Thing"]) == {
        "President",
        "Person",
        "Agent",
        "Own",
    }
    assert kb.has_classes(["DBpedia:Agent", "Place"]) == [True, False]
    assert kb.find([], ("Agent",)).member.shape == (0, 1)
    assert sorted(kb.sample(9)) == ["AIDS", "Abraham_Lincoln", "Aids", "EBay"]


def test_candidates(kb):
    assert [*kb.candidates("Lincoln").items()] == [
        ("Abraham_Lincoln", 0.75),
        ("Lincoln,_England", 0.25),
    ]
    assert kb.candidates(" LINCOLN") == kb.candidates("Lincoln")
    assert kb.candidates("Us") == {"Us_(film)": 0.3}
    assert kb.candidates("us") == pytest.approx({"United_States": 0.75, "Us_(film)": 0.25})
    assert kb.candidates("Linc") == kb.candidates("") == {}


def test_report_16_redirects(build):
    kb = build(
        types="Was\tBand\nEnd\tCity\nSong\tWork\nAlbum\tAlbum\nHero\tPerson\nVillain\tAnimal\n",
        redirects="Was\tNew\nA\tB\nB\tC\nC\tEnd\nLoop\tPool\nPool\tLoop\nSong\tAlbum\n"
        "Hero\tList\nVillain\tList\n",
    )
    links = ["Was", "New", "A", "Loop", "Song", "Hero", "List"]
    assert kb.find(links).keys == ["New", "New", "End", "Loop", "Song", "Hero", "List"]
    assert [{*c} for c in kb.classes_of(links)] == [
        *({"Band"}, {"Band"}, {"City"}, set(), {"Work"}, {"Person"}, set())
    ]


def test_same_as_unites_classes_but_never_two_items_through_a_title(build):
    kb = build(
        types="Q1\tQ5\nQ2\tQ515\nQ3\tQ6256\nPeru\tCountry\nacme7\tQ43229\n",
        same_as="Q2\tTwin\nQ1\tTwin\nQ3\tPeru\nQ30\tQ3\nacme7\tAcme\n",
    )
    links = ["Twin", "Q1", "Q2", "Q30", "acme7"]
    assert kb.find(links).keys == ["Twin", "Twin", "Q2", "Peru", "Acme"]
    assert kb.classes_of(links) == [{"Q5"}, {"Q5"}, {"Q515"}, {"Q6256", "Country"}, {"Q43229"}]


def test_own_ids_keep_their_case(build):
    kb = build(types="MRNA\tgene\napple\tfruit\nApple\tfirm\n")
    assert kb.classes_of(["mRNA", "apple", "Apple"]) == [set(), {"fruit"}, {"firm"}]


def test_pickles_as_its_path(kb):
    expected = everything(kb)
    assert len(packed := pickle.dumps(kb)) < 400
    assert everything(pickle.loads(packed)) == expected


def test_a_file_of_format_1_still_opens(kb):
    assert everything(open_kb(Path(__file__).with_name("format-1.kb"))) == everything(kb)


def test_a_file_of_format_1_has_no_labels():
    kb = open_kb(Path(__file__).with_name("format-1.kb"))
    assert kb.entity_names(["Abe", "Nobody"]) == [None, None]
    assert kb.class_names()["Person"] == ()


def test_a_file_of_format_2_still_opens(kb):
    pinned = open_kb(Path(__file__).with_name("format-2.kb"))
    assert everything(pinned) == everything(kb)
    assert pinned.entity_names(["EBay", "Abe"]) == ["eBay Inc.", None]
    assert pinned.class_names()["Person"] == ("human", "individual")
    assert [*pinned.candidates("honest abe")] == ["Abraham_Lincoln"]
    assert sorted(pinned.sample_names(99)) == [
        "Honest Abe",
        "Lincoln",
        "Online auction",
        "US",
        "Us",
        "ebay",
    ]


def test_a_file_of_format_3_still_opens(build, monkeypatch):
    monkeypatch.setattr("typelink.kb.workspace._PART", 4)  # the file's tries have several parts
    kb = build(**SOURCES)
    pinned = open_kb(Path(__file__).with_name("format-3.kb"))
    assert everything(pinned) == everything(kb)
    assert pinned.descriptions(["Q91", "EBay"]) == ["The 16th president.", None]
    mentions = [{"text": name} for name in ("Lincolns", "Abrahám Lincoln", "U.S.")]
    NameLinker(pinned).link([{"mentions": mentions}])
    assert [*mentions[0]["links"]] == ["Abraham_Lincoln", "Lincoln,_England"]
    assert [each["links"] for each in mentions[1:]] == ["Abraham_Lincoln", {"United_States": 0.9}]


def test_descriptions_follow_redirects_and_long_ones_are_cut(build):
    rows = f"Abe\tAn old text.\nQ91\tBy its item.\nEBay\t{'word ' * 500}\nUntyped\tNo  class.\n"
    kb = build(**SOURCES, descriptions=f"{rows}Abraham_Lincoln\tIts own.\n")
    *short, long = kb.descriptions(["Abe", "Q91", "Untyped", "AIDS", "Nobody", "eBay"])
    assert short == ["Its own.", "Its own.", "No class.", None, None]
    assert long == " ".join(["word"] * 200)


def test_named_reads_the_table_titles_redirects_and_labels(kb, build):
    assert kb.named(["LINCOLN", "abraham lincoln", "Abe", "Linc", "", "\ud800"]) == [
        {"Abraham_Lincoln": 0.75, "Lincoln,_England": 0.25},
        *({"Abraham_Lincoln": 1}, {"Abraham_Lincoln": 1}, {}, {}, {}),
    ]
    own = build(types="E1\tfirm\n", labels="E1\tZentrova\tZT\n")
    assert own.named(["zentrova", "zt"]) == [{"E1": 1}, {"E1": 0.5}]


def test_damage_anywhere_is_refused_by_name_or_harmless(kb, tmp_path):
    whole, expected, refused = kb.path.read_bytes(), everything(kb), 0
    chance = random.Random(0)
    for number, place in enumerate([*range(40), *chance.sample(range(len(whole)), 200)]):
        broken = bytearray(whole)
        broken[place] ^= chance.randrange(1, 256)
        (path := tmp_path / f"broken{number}.kb").write_bytes(broken)
        try:
            assert everything(StoredKB(path)) == expected  # padding is all that goes unchecked
        except InputError as error:
            assert path.name in str(error)
            refused += 1
    assert refused > 200


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda whole: whole[:-64], "damaged"),
        (lambda whole: b"", "not a typelink knowledge base"),
        (lambda whole: TYPES.encode(), "make one with `typelink kb build`"),
        (lambda whole: whole[:16] + struct.pack("<I", 4) + whole[20:], "newer"),
    ],
)
def test_other_files_are_refused(kb, tmp_path, change, message):
    (tmp_path / "other.kb").write_bytes(change(kb.path.read_bytes()))
    with pytest.raises(InputError, match=f"other.kb.*{message}"):
        open_kb(tmp_path / "other.kb")


def test_a_failed_build_leaves_the_old_file_and_nothing_else(kb, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=r"cannot read .*absent"):
        build_kb(kb.path, types=[tmp_path / "types.tsv", tmp_path / "absent.tsv"])
    with pytest.raises(InputError, match="input"):
        build_kb(tmp_path / "types.tsv", types=tmp_path / "types.tsv")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_builds_are_reproducible_in_any_folder(kb, tmp_path):
    (folder := tmp_path / "it's [a] *folder=1").mkdir()
    again = build_kb(folder / "kb", **{role: tmp_path / f"{role}.tsv" for role in SOURCES})
    assert again.path.read_bytes() == kb.path.read_bytes()


def test_opening_imports_no_build_or_network_library(kb):
    script = (
        "import sys; from typelink.kb import open_kb; open_kb(sys.argv[1]).find(['A'], ('B',));"
        "print({'duckdb', 'pyoxigraph', 'httpx', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, kb.path]).strip() == b"set()"


def test_identifiers_import_no_numpy():
    script = "import sys, typelink.kb.identifiers; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"False"


def test_commands(cli, kb):
    info = json.loads(cli("kb", "info", kb.path, "--json").out)
    assert (info["entities"], info["redirects"], info["vocabulary"]) == (4, 1, "dbpedia")
    assert "types from      types.tsv" in cli("kb", "info", kb.path).out
    assert cli("kb", "lookup", kb.path, "Q91", "X").out == (
        "Abraham_Lincoln\tAgent\tPerson\tPresident\nX\t(unknown)\n"
    )
    assert cli("kb", "lookup", kb.path, "--names", "US").out == "US\tUnited_States\t0.9\n"


def test_the_dbpedia_table_fits_in_16_mb(dbpedia):
    assert StoredKB(dbpedia).summary.entities == 1_027_401
    assert dbpedia.stat().st_size <= 16e6


@pytest.mark.parametrize("others", [2, 200])
def test_the_article_q96_is_not_the_item(build, others):
    types = "Q96\tRadioStation\nMexico\tCountry\n" + "".join(f"T{n}\tCity\n" for n in range(others))
    kb = build(types=types, same_as="Q96\tMexico\n")
    assert kb.classes_of(["Mexico", "Q96", "dbr:Q96"]) == [{"Country"}] * 2 + [{"RadioStation"}]
    assert build(types=types).classes_of(["Q96", "dbr:Q96"]) == [{"RadioStation"}] * 2


def test_a_table_can_mix_titles_and_items(build):
    kb = build(types="Q42\tPerson\nOslo\tCity\nRome\tCity\n", same_as="Q42\tDouglas_Adams\n")
    assert kb.classes_of(["Douglas_Adams"]) == [{"Person"}]


@pytest.mark.parametrize("other", [b"", b"x" * 9999])
def test_a_copy_over_a_file_in_use_gives_the_old_answers_or_an_error(kb, other):
    before = kb.find(["Abe"], ("Agent",))
    kb.path.write_bytes(other)
    after = kb.find(["Abe"], ("Agent",))
    assert (after.keys, after.member.tolist()) == (before.keys, [[True]])
    with pytest.raises(TypelinkError, match="overwritten while in use"):
        kb.candidates("Lincoln")


def test_a_file_in_use_can_be_built_again(kb, build):
    build(types="Other\tBand\n")
    assert kb.classes_of(["EBay", "Other"]) == [{"Company", "Agent"}, set()]


FORK = """
import os, signal, sys, threading, time
from typelink.kb import StoredKB, container, selection
selection._FEW, inside = 0, threading.Event()
owner = {"_section": container.Container, "_climb": selection.Selection}[sys.argv[2]]
method = getattr(owner, sys.argv[2])
def slow(self, what):
    if threading.current_thread() is not threading.main_thread() and not inside.is_set():
        inside.set()
        time.sleep(0.3)
    return method(self, what)
setattr(owner, sys.argv[2], slow)
kb = StoredKB(sys.argv[1])
threading.Thread(target=kb.find, args=(["Abe"], ("Agent",))).start()
inside.wait()
if not os.fork():
    signal.alarm(20)
    os._exit(0 if kb.find(["Abe"], ("Agent",)).member.all() else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("busy", ["_section", "_climb"])
def test_a_fork_while_another_thread_looks_up(kb, busy):
    subprocess.run([sys.executable, "-c", FORK, kb.path, busy], check=True)
