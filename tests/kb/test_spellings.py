from pathlib import Path

import pytest

from typelink.kb import open_kb
from typelink.tools import NameLinker

ALIKE = [
    ("Jürgen Klopp", "Jurgen Klopp"),
    ("Thomas Müller", "Thomas Mueller"),
    ("Lech Wałęsa", "Lech Walesa"),
    ("Tromsø", "Tromso"),
    ("Gießen", "Giessen"),
    ("Nguyễn Du", "Nguyen Du"),
    ("U.S.", "US"),
    ("St. Louis", "St Louis"),
    ("J. K. Rowling", "J.K. Rowling"),
    ("O'Neil", "O’Neil"),
    ("Hawaiʻi", "Hawai'i"),
    ("Sally–Anne test", "Sally-Anne test"),
    ("Coca-Cola", "Coca Cola"),
]
ONE_WAY = {"Thomas Müller"}


def links(kb, names):
    mentions = [{"text": name} for name in names]
    NameLinker(kb).link([{"mentions": mentions}])
    return [mention.get("links") for mention in mentions]


@pytest.mark.parametrize("turned", [False, True])
def test_names_and_titles_are_found_in_ordinary_spellings(build, turned):
    pairs = [pair[::-1] for pair in ALIKE if pair[0] not in ONE_WAY] if turned else ALIKE
    stored, written = zip(*pairs, strict=True)
    titles = [name.replace(" ", "_") for name in stored]
    assert links(build(types="".join(f"{t}\tPerson\n" for t in titles)), written) == titles
    kb = build(types="A\tPerson\n", names="".join(f"{n}\tE{i}\n" for i, n in enumerate(stored)))
    assert links(kb, written) == [{f"E{i}": 1} for i in range(len(pairs))]
    assert links(kb, [name.upper() for name in written]) == links(kb, written)


def test_the_closest_spelling_wins(build):
    kb = build(types="A\tPerson\n", names="U.S.\tUSA\nUs\tFilm\nLeón\tCity\nLeon\tMan\n3.5\tN\n")
    assert [[*kb.candidates(name)] for name in ("US", "us", "Leon", "LEÓN", "35")] == [
        *(["USA"], ["Film"], ["Man"], ["City"], [])
    ]


def test_a_file_of_format_1_has_them_too():
    kb = open_kb(Path(__file__).with_name("format-1.kb"))
    assert links(kb, ["U.S.", "Abrahám Lincoln"]) == [{"United_States": 0.9}, "Abraham_Lincoln"]
