import json
import random
from pathlib import Path

import msgspec
import pytest

from tests.core.conftest import EXAMPLES, METHODS, choice, mention, read
from typelink import InputError, Model, build_kb, evaluate, fit, revise
from typelink.io import jsonl

LABELS = 120


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """120 labels with a class each, and a linker that prefers the wrong entity half the time."""
    folder, chance = tmp_path_factory.mktemp("world"), random.Random(0)
    rows = [f"e{label}_{n}\tKind{label}\n" for label in range(LABELS) for n in range(8)]
    (folder / "types.tsv").write_text("".join(rows))
    kb = build_kb(folder / "world.kb", types=folder / "types.tsv")
    gold, candidates = [], []
    for name in range(200):
        answers, offers = [], []
        for at in range(10):
            label, other, rival = chance.sample(range(LABELS), 3)
            link, score = f"e{label}_{chance.randrange(8)}", chance.uniform(0.35, 0.65)
            links = {link: score, f"e{rival}_{chance.randrange(8)}": 1 - score}
            answers.append({"start": at, "end": at + 1, "type": f"t{label}", "link": link})
            offers.append(
                {
                    "start": at,
                    "end": at + 1,
                    "types": {f"t{label}": 0.8, f"t{other}": 0.2},
                    "links": links,
                }
            )
        gold.append({"id": name, "mentions": answers})
        candidates.append({"id": name, "mentions": offers})
    return kb, gold, candidates


@pytest.mark.parametrize("inputs", [["gold"], ["candidates"], ["gold", "candidates"]], ids="+".join)
def test_any_labels_and_classes_with_or_without_gold(world, inputs):
    kb, gold, candidates = world
    given = {"gold": gold[:170], "candidates": candidates[:170]}
    model = fit(kb, **{name: given[name] for name in inputs})
    assert bool(model.held_out) == (len(inputs) == 2)
    assert evaluate(gold[170:], candidates[170:])["type+link"].f1 < 0.6
    for method in METHODS:
        revised = revise(candidates[170:], kb=kb, model=model, method=method)
        assert evaluate(gold[170:], revised)["type+link"].f1 > 0.8, method


@pytest.mark.parametrize("with_gold", [False, True])
def test_records_with_no_types_give_a_model_for_links(world, with_gold, tmp_path):
    kb, gold, candidates = world
    gold, candidates = (
        [d | {"mentions": [m | {key: None} for m in d["mentions"]]} for d in documents[:40]]
        for documents, key in ((gold, "type"), (candidates, "types"))
    )
    fit(kb, gold=gold if with_gold else (), candidates=candidates).save(tmp_path / "links.json")
    assert [*Model.load(tmp_path / "links.json").held_out] == ["contextual"] * with_gold
    revised = revise(candidates, kb=kb, model=tmp_path / "links.json")
    assert {m["type"] for each in revised for m in each["mentions"]} == {None}
    assert evaluate(gold, revised)["link"].f1 >= evaluate(gold, candidates)["link"].f1 - 0.01


def test_the_command_prints_the_held_out_gain_and_is_repeatable(cli, world, tmp_path):
    kb, gold, candidates = world
    jsonl.write(gold[:40], tmp_path / "gold.jsonl")
    jsonl.write(candidates[:40], tmp_path / "tools.jsonl")
    flags = "--gold", tmp_path / "gold.jsonl", "--candidates", tmp_path / "tools.jsonl"
    first, second = (cli("fit", *flags, "--kb", kb.path) for _ in range(2))
    assert "Held-out gain in type+link F1, on 80 mentions" in first.err
    assert first.out == second.out
    sources = json.loads(first.out)["fitted_on"]
    assert [(each["name"], each["mentions"]) for each in sources] == [
        ("gold.jsonl", 400),
        ("tools.jsonl", 400),
    ]
    assert "e7_" not in first.out


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "nothing to fit on"),
        ({"gold": "papers.jsonl"}, "not gold data"),
        ({"candidates": "papers.gold.jsonl"}, "with --gold"),
        ({"gold": "papers.gold.jsonl"}, "no class is carried by 5"),
        ({"gold": "papers.gold.jsonl", "candidates": "news.jsonl"}, "document id and the offsets"),
    ],
)
def test_unusable_inputs(kb, given, cause):
    with pytest.raises(InputError, match=cause):
        fit(kb, **{name: EXAMPLES / file for name, file in given.items()})


def test_a_label_that_only_the_tagger_uses_is_known_and_dates_still_pass(kb):
    documents = read(EXAMPLES / "papers.jsonl")
    documents[1]["mentions"] += [mention("San", "DATE"), mention("Jose", "GENE", start=4)]
    model = fit(kb, gold=EXAMPLES / "papers.gold.jsonl", candidates=documents, min_class_count=1)
    assert sorted(model.counts.nil["type"]) == ["GENE", "LOC", "ORG", "PER"]
    assert choice(revise(documents[1], kb=kb, model=model), 1) == ("DATE", None)


STORED = {version: Path(__file__).with_name(f"format-{version}.json") for version in (1, 2, 3)}


@pytest.mark.parametrize("version", STORED)
@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_still_opens(kb, method, version, lincoln, tmp_path):
    model = Model.load(STORED[version])
    assert choice(revise(lincoln, kb=kb, model=model, method=method))[1] == "Lincoln_Motor_Company"
    model.save(tmp_path / "again.json")
    assert Model.load(tmp_path / "again.json") == model


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_format_keeps_all_that_it_learned_of_classes_and_labels(version):
    stored = json.loads(STORED[version].read_text())
    migrated = json.loads(msgspec.json.encode(Model.load(STORED[version])))
    for field in stored.keys() - {"typelink_model", "contextual", "fitted_on"}:
        assert migrated[field] == stored[field]
    for field in stored["contextual"].keys() & {"counts", "cues", "short_forms"}:
        assert migrated["contextual"][field] == stored["contextual"][field]
    assert migrated["fitted_on"] == [{"sha256": None} | each for each in stored["fitted_on"]]


def test_a_format_2_model_that_kept_the_tools_answers_still_does(kb, lincoln, tmp_path):
    stored = json.loads(STORED[2].read_text())
    stored["contextual"]["margins"] |= dict.fromkeys(("type", "link", "borrowed", "new_link"), 4.0)
    (path := tmp_path / "never.json").write_text(json.dumps(stored))
    assert choice(revise(lincoln, kb=kb, model=path)) == ("ORG", "Abraham_Lincoln")


@pytest.mark.parametrize(
    ("version", "damage", "cause"),
    [
        (3, lambda m: m.update(typelink_model=4), "format 4.*upgrade"),
        (3, lambda m: m.update(typelink_model=0), "not a typelink model"),
        (3, lambda m: m.pop("typelink_model"), "not a typelink model"),
        (3, lambda m: m["contextual"]["alone"]["link_context"].pop(), "damaged"),
        (3, lambda m: m["contextual"]["together"]["link_output"].pop(), "damaged"),
        (3, lambda m: m["contextual"]["identity"]["output"].pop(), "damaged"),
        (2, lambda m: m["contextual"].pop("margins"), "damaged"),
        (1, lambda m: m["counts"]["class_sets"].clear(), "damaged"),
        (1, lambda m: m.pop("contextual"), "damaged"),
        (1, lambda m: m["contextual"]["cues"].update({"last:x": [[999, 1]]}), "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused_by_name(tmp_path, version, damage, cause):
    damage(model := json.loads(STORED[version].read_text()))
    (path := tmp_path / "odd.json").write_text(json.dumps(model))
    with pytest.raises(InputError, match=f"odd.json.*{cause}"):
        Model.load(path)


def test_a_rare_class_that_says_nothing_does_not_hide_a_common_one(tmp_path):
    kinds = {"PER": "Human", "LOC": "Site"}
    rows = [(f"{t}{n}", kind, f"Tag{n % 4}") for t, kind in kinds.items() for n in range(40)]
    rows.append(("New", "Human", "Tag0\tTag1"))
    (tmp_path / "types.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    kb = build_kb(tmp_path / "tags.kb", types=tmp_path / "types.tsv")
    gold = [{"start": n, "end": n, "type": e[:3], "link": e} for n, (e, *_) in enumerate(rows[:-1])]
    model = fit(kb, gold=[{"mentions": gold}])
    document = {"mentions": [mention("New", {"LOC": 0.7, "PER": 0.3}, {"New": 0.95})]}
    best = revise(document, kb=kb, model=model, explain=True)["mentions"][0]["pairs"][0]
    assert (best["type"], best["link"]) == ("PER", "New")
