"""Fitting with no gold data."""

import random

import pytest

from tests.labels.conftest import mention, table
from typelink import InputError, Model, build_kb, fit, revise
from typelink.io import jsonl

COUNTRIES = ["France", "Kenya", "Peru", "Japan", "Chile", "Nepal", "Spain", "Egypt"]
MALWARE = ["Emberfox", "Quillrat", "Dustwyrm", "Glimmer", "Voltbat", "Hexmoth", "Bogtrap", "Zinc"]
TOOLS = ["Portpeek", "Hashmill", "Netcomb", "Keyloom", "Wiresift", "Logknit"]


def reports(labels, count=60, **extra):
    """Documents from a linker that always offers something from the catalogue."""
    chance, documents = random.Random(0), []
    for number in range(count):
        mentions = []
        for at, (label, names) in enumerate(zip(labels, (MALWARE, TOOLS, COUNTRIES), strict=True)):
            name = chance.choice(names)
            first, second = chance.sample([each for each in MALWARE if each != name], 2)
            links = {first if names is COUNTRIES else name: 0.6, second: 0.3}
            mentions.append(mention({label: 0.9}, links, name, 20 * at, **extra))
        documents.append({"id": number, "mentions": mentions})
    return documents


def catalogue(folder, classes):
    rows = [(name, classes[name in TOOLS]) for name in MALWARE + TOOLS]
    return build_kb(folder / "catalogue.kb", types=table(folder / "types.tsv", rows))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (("malware", "tool", "country"), ("Malware", "Tool")),
        (("virus", "utility", "country"), ("Malware", "Tool")),
        (("MAL", "TL", "GPE"), ("K1", "K2")),
        (("a1", "a2", "a3"), ("K1", "K2")),
    ],
)
def test_a_label_with_no_counterpart_becomes_nil(tmp_path, labels, classes):
    kb, documents = catalogue(tmp_path, classes), reports(labels)
    model = fit(kb, candidates=documents)
    assert not any(labels[2] in each.mentions.get("type", ()) for each in model.counts.class_sets)
    for document in revise(documents, kb=kb, model=model):
        assert [(m["type"], m["link"]) for m in document["mentions"]] == [
            (label, None if m["text"] in COUNTRIES else m["text"])
            for label, m in zip(labels, document["mentions"], strict=True)
        ]


def test_a_matched_label_does_not_learn_the_linkers_favourite_class(tmp_path):
    kb, documents = catalogue(tmp_path, ("Malware", "Tool")), reports(("malware", "tool", "DATE"))
    for document in documents:  # the linker puts some malware first for every tool
        tool = document["mentions"][1]
        tool["links"] = dict(zip(tool["links"], (0.4, 0.5), strict=True))
    model = fit(kb, candidates=documents)
    seen = {each.classes[0]: set(each.mentions["type"]) for each in model.counts.class_sets[1:]}
    assert seen == {"Malware": {"malware"}, "Tool": {"tool"}}


def test_nothing_to_learn(tmp_path):
    documents = [{"mentions": each["mentions"][2:]} for each in reports(("a", "b", "country"))]
    with pytest.raises(InputError, match="no label has a counterpart"):
        fit(catalogue(tmp_path, ("Malware", "Tool")), candidates=documents)


def test_the_records_own_classes_need_no_knowledge_base(cli, tmp_path):
    classes = {name: ["K2" if name in TOOLS else "K1"] for name in MALWARE + TOOLS}
    jsonl.write(reports(("MAL", "TITLE", "DATE"), classes=classes), tmp_path / "tools.jsonl")
    cli("fit", "--candidates", tmp_path / "tools.jsonl", "-o", tmp_path / "model.json")
    model = Model.load(tmp_path / "model.json")
    assert sorted(model.counts.nil["type"]) == ["MAL", "TITLE"]
    links = {"Zap_(a)": 0.5, "Zap_(b)": 0.45}
    new = mention("TITLE", links, "Zap", classes={"Zap_(a)": ["K1"], "Zap_(b)": ["K2"]})
    (revised,) = revise({"mentions": [new]}, model=model, method="jpark")["mentions"]
    assert revised["link"] == "Zap_(b)"
    with pytest.raises(InputError, match="give --kb"):
        fit(candidates=reports(("a", "b", "c")))


def test_spellings_of_one_label_are_one_type(tmp_path):
    documents = reports(("malware", "tool", "entity")) + reports(("B-malware", "Tool", "O"), 20)
    model = fit(catalogue(tmp_path, ("Malware", "Tool")), candidates=documents)
    assert sorted(model.counts.nil["type"]) == ["malware", "tool"]


def test_model_show_names_the_classes(cli, tmp_path):
    rows = [(name, "K2" if name in TOOLS else "K1") for name in MALWARE + TOOLS]
    kb = build_kb(
        tmp_path / "named.kb",
        types=table(tmp_path / "types.tsv", rows),
        labels=table(tmp_path / "labels.tsv", [("K1", "Malware"), ("K2", "Tools")]),
    )
    fit(kb, candidates=reports(("malware", "tool", "DATE"))).save(tmp_path / "model.json")
    assert "1.000  Malware (K1)" in cli("model", "show", tmp_path / "model.json").out
    assert "country (Q6256)" in cli("model", "show", "wikidata", "--top=100").out


def test_the_command_stores_a_declared_scale(cli, tmp_path):
    kb = catalogue(tmp_path, ("Malware", "Tool"))
    jsonl.write(reports(("malware", "tool", "DATE")), tools := tmp_path / "tools.jsonl")
    model = tmp_path / "model.json"
    cli("fit", "--candidates", tools, "--kb", kb.path, "--link-scores=similarity", "-o", model)
    shown = cli("model", "show", model).out
    assert "Link scores: similarity" in shown
    assert "tools.jsonl (candidates, 180 mentions)" in shown
    assert len(cli("model", "show", "--top=0").out.splitlines()) < 20
