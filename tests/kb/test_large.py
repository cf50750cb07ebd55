"""What only large knowledge bases use: tries in several parts, and a mapped file."""

import os
import random

import pytest

from typelink.errors import InputError, TypelinkError
from typelink.kb import StoredKB, container, workspace
from typelink.tools import NameLinker

chance = random.Random(0)
TITLES = sorted({"".join(chance.choices("abcdeé", k=6)).title() for _ in range(60)})
SOURCES = {
    "types": "".join(f"{title}\t{chance.choice(['City', 'Band'])}\n" for title in TITLES[:40]),
    "redirects": "".join(f"{title}\t{chance.choice(TITLES[:40])}\n" for title in TITLES[40:]),
    "same_as": f"Q1234567\t{TITLES[0]}\n",
    "names": "".join(
        f"{chance.choice([str.lower, str.upper, str])(chance.choice(TITLES[:20]))}\t"
        f"{chance.choice(TITLES)}\t{chance.randint(1, 9)}\n"
        for _ in range(150)
    ),
    "descriptions": "".join(f"{title}\tAll about {title}.\n" for title in TITLES[::2]),
}


def answers(kb):
    asked = [*TITLES, *(f"{title}s" for title in TITLES), "Q1234567", "", "zzz"]
    mentions = [{"text": name} for name in asked]
    NameLinker(kb, limit=99).link([{"mentions": mentions}])
    found = kb.find(asked).keys, kb.classes_of(asked), kb.descriptions(asked), kb.named(asked)
    return *found, sorted(kb.sample(99)), mentions


@pytest.fixture
def mapped(monkeypatch):
    monkeypatch.setattr(container, "_LARGEST_UNMAPPED", 0)


@pytest.mark.parametrize("size", [1, 7])
def test_parts_change_no_answer(build, monkeypatch, mapped, size):
    whole = answers(build(**SOURCES))
    monkeypatch.setattr(workspace, "_PART", size)
    kb = build(**SOURCES)
    assert b"name_keys.5" in kb.path.read_bytes()
    assert answers(kb) == whole


def test_a_mapped_file_notices_a_copy_over_it_but_not_a_touch(build, mapped):
    kb = build(**SOURCES)
    before = answers(kb)
    os.utime(kb.path, (0, 0))
    assert answers(kb) == before
    kb.path.write_bytes(b"short")
    for ask in (kb.find, kb.named, kb.descriptions, kb.close, kb.has_classes):
        with pytest.raises(TypelinkError, match="overwritten while in use"):
            ask(TITLES)


def test_a_damaged_description_is_refused(build, mapped):
    path = build(**SOURCES).path
    path.write_bytes(path.read_bytes().replace(b"All about", b"All abuot", 1))
    with pytest.raises(InputError, match=f"the description of {TITLES[0]}"):
        StoredKB(path).descriptions(TITLES)
