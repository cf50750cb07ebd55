import json
import pickle

import pytest

from typelink.errors import InputError
from typelink.kb import build_kb, homes, kb_files, members, open_kb

OURS = {
    "types": "E1\tsupplier\nE2\tsupplier\tCompany\nE3\tpart\nE4\tpart\nE5\tpart\nMercury\tpart\n",
    "names": "Boeing\tE1\nAcme Ltd\tE2\nParis\tE3\nLyons\tE4\n",
}
THEIRS = {
    "types": "Boeing\tCompany\nParis\tCity\nMercury\tPlanet\nLyon\tCity\nOslo\tCity\n",
    "taxonomy": "Company\tOrganisation\nCity\tPlace\n",
    "descriptions": "Mercury\tA planet.\nOslo\tA city.\n",
    "redirects": "Hermes_(planet)\tMercury\nChristiania\tOslo\n",
}


@pytest.fixture
def paths(tmp_path):
    for name, tables in {"ours": OURS, "theirs": THEIRS}.items():
        for role, text in tables.items():
            (tmp_path / f"{name}-{role}.tsv").write_text(text)
        build_kb(tmp_path / name, **{role: tmp_path / f"{name}-{role}.tsv" for role in tables})
    return [tmp_path / "ours", tmp_path / "theirs"]


def test_the_first_that_knows_an_entity_answers(paths):
    kb = pickle.loads(pickle.dumps(open_kb(paths)))
    links = ["E1", "E2", "dbr:Christiania", "Mercury", "Hermes_(planet)", "No one"]
    assert kb.find(links).keys == ["E1", "E2", "Oslo", "Mercury", "Mercury", "No_one"]
    assert kb.classes_of(links) == [
        *({"supplier"}, {"supplier", "Company", "Organisation"}, {"City", "Place"}),
        *({"part"}, {"part"}, set()),
    ]
    assert [home.path.name[0] for home in homes(kb, links)] == list("ootoot")
    assert open_kb(paths[::-1]).classes_of(["Mercury"]) == [{"Planet"}]
    assert kb.named(["boeing", "x"]) == [{"E1": 1, "Boeing": 1}, {}]
    assert kb.entity_names(["E1", "Oslo"]) == ["Boeing", None]
    assert kb.descriptions(["Mercury", "Christiania"]) == [None, "A city."]


def test_a_catalogues_own_classes_do_not_mislead_the_packaged_model(paths):
    kb = open_kb(paths)
    assert [each.vocabulary for each in (*members(kb), kb)] == ["other", "dbpedia", "dbpedia"]
    found = kb.find(["E1", "E2", "Oslo"], ("Organisation",))
    assert found.known.tolist() == [False, True, True]
    assert found.member.tolist() == [[False], [True], [False]]
    assert kb.census(("Company",)).counts.tolist() == [9, 2]
    assert kb.has_classes(["part", "Place", "Ship"]) == [True, True, False]


def test_annotate_uses_both(cli, paths, tmp_path):
    spans = [{"start": 0, "end": 6, "types": "ORG"}, {"start": 15, "end": 19, "types": "LOC"}]
    (path := tmp_path / "in.jsonl").write_text(
        json.dumps({"text": "Boeing flew to Oslo.", "mentions": spans})
    )
    found = json.loads(cli("annotate", path, "--kb", paths[0], "--kb", paths[1]).out)
    assert [mention["link"] for mention in found["mentions"]] == ["E1", "Oslo"]


def test_lists_of_one_and_none(paths):
    assert open_kb(paths[:1]).path == paths[0]
    assert (kb_files(paths), kb_files(paths[0]), kb_files(None)) == (paths, paths[:1], [])
    with pytest.raises(InputError, match="empty"):
        open_kb([])
