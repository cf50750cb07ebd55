"""The offline linker's near names, and the index behind them."""

import json
import random
import string

import pytest

from typelink import names
from typelink.kb import build_kb
from typelink.kb.letters import letters, unqualified
from typelink.kb.near import NearIndex, closeness
from typelink.kb.spellings import name_keys
from typelink.tools import NameLinker

NAMES = {
    "Zentrova Inc.": "ZT", "Corner Depot (The)": "CD", "Blue-Fizz Company (The)": "BF",
    "Microtel": "MT", "Omnia Holdings plc (Class A)": "OH", "Walmart": "WM", "Model 3200": "M32",
    "Москва": "Moscow", "Анна Смирнова": "AS", "Владимир Орлов": "VO", "Warszawa": "Warsaw",
    "서울": "Seoul", "박도윤": "Park", "北京": "Beijing", "Iran": "Iran", "Germans": "Germans",
    "Kellogg": "Clark", "Kellogg's": "Cereal", "Wi": "Wisconsin", "un": "UN", "London": "London",
    "Frank Reich": "FR", "Holm & Quill": "HQ", "Fish and Game": "FG", "Blue-Sky": "BS",
}  # fmt: skip


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("near")
    (folder / "types.tsv").write_text("".join(f"id:{key}\tthing\n" for key in NAMES.values()))
    rows = "".join(f"id:{key}\t{name}\n" for name, key in NAMES.items())
    (folder / "names.tsv").write_text(f"id\tname\n{rows}", encoding="utf-8")
    return build_kb(folder / "kb", types=folder / "types.tsv", names=folder / "names.tsv").path


def links(kb, marked):
    before, name, after = marked.split("|") if "|" in marked else ("", marked, "")
    mention = {"start": len(before), "end": len(before + name), "text": name}
    NameLinker(kb).link([{"text": before + name + after, "mentions": [mention]}])
    return mention.get("links", {})


@pytest.mark.parametrize(
    ("written", "key"),
    [
        *[("Zentrova", "ZT"), ("Zentrova Corp.", "ZT"), ("Corner Depot", "CD")],
        *[("Blue-Fizz", "BF"), ("Microtel Corp.", "MT"), ("Omnia Holdings", "OH")],
        *[("Wal-Mart", "WM"), ("Micortel", "MT"), ("Microtell", "MT"), ("Mcrotel Ltd", "MT")],
        *[("Москву", "Moscow"), ("Владимиром Орловым", "VO"), ("Анна Смирновой", "AS")],
        *[
            ("Warszawie", "Warsaw"),
            ("서울에", "Seoul"),
            ("박도윤은", "Park"),
            ("Londons", "London"),
        ],
        *[("Frankreich", None), ("FrankReich", "FR"), ("frankreich", "FR"), ("Bluesky", "BS")],
        *[("Holm and Quill Ltd", "HQ"), ("Fish & Game", "FG")],
        *[("Model 3201", None), ("Iraq", None), ("박도현", None), ("北京市", None)],
        *[("|Kellogg|'s sells it", "Cereal"), ("|Kellogg| sells it", "Clark")],
        *[("|London|'s mayor", "London"), ("|London|-based", "London"), ("|London| - a", "London")],
        *[("over |Wi|-Fi", None), ("Kim Jong-|un|", None), ("Ann |London|-Smith", None)],
    ],
)
def test_near_names(path, written, key):
    assert next(iter(links(path, written)), None) == (key and f"id:{key}")


def test_scores_fall_as_the_match_gets_looser(path):
    written = ["Zentrova Inc.", "Zentrova", "Zentrova GmbH", "Zentrovas Inc.", "Zentorva"]
    scores = [links(path, name)["id:ZT"] for name in written]
    assert scores[0] == 1 and sorted(set(scores), reverse=True) == scores


def test_in_a_large_table_a_short_name_is_near_another_by_chance(build):
    def table(size):
        others = "".join(f"Filler {n}\tE0\t1\n" for n in range(size))
        return build(types="E0\tthing\n", names=f"Spawn\tE1\t1\nBarbara Winters\tE2\t1\n{others}")

    assert links(table(0), "Spain")
    assert not links(large := table(30_000), "Spain")
    assert links(large, "Barbara Wintres")["E2"] > 0.5


def test_a_rare_names_few_counts_lean_to_the_best_known_entity(build, monkeypatch):
    kb = build(
        types="A\tthing\n", names="Holm\tHolm_Farm\t2\nHolm\tIda_Holm\t1\nIda Holm\tIda_Holm\t90\n"
    )
    assert [*links(kb, "Holm")] == ["Holm_Farm", "Ida_Holm"]
    monkeypatch.setattr("typelink.tools.names._ENCYCLOPEDIC", 2)
    assert [*links(kb, "Holm")] == ["Ida_Holm", "Holm_Farm"]


def test_a_catalogue_offers_its_nearest_names_to_a_method_that_can_reject(build, cli, tmp_path):
    names = ["Ida Holmgren", "Holm Farm", "Quill Press", *(f"Item {n}" for n in range(1000))]
    rows = "".join(f"E{n},{name},thing\n" for n, name in enumerate(names))
    kb = build(types=f"id,name,type\n{rows}", names=f"id,name,type\n{rows}")
    mentions = [{"start": 0, "end": 8}, {"start": 10, "end": 26}]
    record = {"text": "Holmgren, Quill Press Ltd.", "mentions": mentions}
    (path := tmp_path / "in.jsonl").write_text(json.dumps(record))

    def offered(*flags):
        found = json.loads(cli("annotate", path, "--kb", kb.path, *flags).out)["mentions"]
        return [list(each.get("links", ())) for each in found]

    assert offered() == [["E0", "E1"], ["E2"]]
    assert offered("--method=tools") == [[], ["E2"]]
    assert kb.nearest("QUILL  PRESS", 5) == {"E2": pytest.approx(1)}
    assert kb.nearest("東京", 5) == kb.nearest("", 5) == {}


def test_the_first_of_several_knowledge_bases_is_preferred(path, build):
    other = build(types="Zentrova\tCompany\nParis\tCity\nWalmarts\tBand\n")
    assert [*links([path, other], "Zentrova")] == ["id:ZT", "Zentrova"]
    assert [*links([other, path], "Zentrova")] == ["Zentrova", "id:ZT"]
    assert [links([path, other], name) for name in ("Paris", "Walmarts")] == ["Paris", "Walmarts"]


def test_the_index_finds_whatever_comparing_all_names_finds():
    chance = random.Random(0)

    def word():
        return "".join(chance.choices("aeilmnrst", k=chance.randint(4, 7)))

    stored = [" ".join(word() for _ in range(chance.randint(1, 2))) for _ in range(400)]
    index, found = NearIndex.of([(range(len(stored)), stored)]), 0
    for name in stored[:120]:
        at, letter = chance.randrange(1, len(name)), chance.choice(["", *string.ascii_lowercase])
        written = name[:at] + letter + name[at + chance.randint(0, 1) :]
        close = {n for n, other in enumerate(stored) if closeness(written, other)}
        close = {n for n in close if stored[n][0] == written[0]}
        assert close <= index.search(written, same_words=False), written
        found += len(close)
    assert found > 80


def test_bulk_keys_equal_those_of_single_names():
    chance = random.Random(0)
    words = ["The", "Mr.", "Dr", "U.", "N.", "Łódź", "C++", "Inc.", "S.A.", "Co,", "&", "A/S"]
    words += ["(The)", "O'Neil's", "Jones'", "a_b", "3.5", "x", "-", "PLC", "Ltd's", "`s"]
    words += ["(band)", "the", "Señor", "As", "T.he", "...", "Müller’s", "Москва", "½", "Ltd,"]
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 4))) for _ in range(9000)]
    texts = [text.replace("_", " ").replace("’", "'") for text in texts]
    keys = [names.key(unqualified(text)[0]).replace(" ", "") for text in texts]
    assert letters(texts) == keys
    assert letters(name_keys(texts)) == keys
