"""`typelink program`, and the engine beside Java PSL."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import engine
from typelink import psl

PAPERS = Path(__file__).parents[2] / "examples/papers.jsonl"

RECORD = {
    "mentions": [
        {
            "start": 0,
            "end": 1,
            "text": 'O\'Hara "/*é*/" \\',
            "types": {"PER": 0.6, "ORG": 0.4},
            "links": {"PER_1": 0.6, "O'Hara_&_Sons": 0.4},
            "roles": {"Employer": 0.7, "Site": 0.3},
        },
        {"start": 2, "end": 3, "text": "it"},
        {"start": 4, "end": 5, "types": "LOC", "links": "LOC_1"},
    ],
    "coreference": [{"mentions": [0, 1], "confidence": 0.8}],
}
RULES = """
0.2: Ann_PSL(M, 'ORG', E) ^2
0.5: Ann_PSL(M, T, E) & Next(M, N) & (M != N) -> Ann_PSL(N, T, E) ^2
1: Text(M, 'O\\'Hara "/*é*/" \\\\') -> !Ann_PSL(M, 'PER', E) ^2
Ann_N('m2', 'LOC') -> Ann_PSL('m2', 'LOC', 'LOC_1') .
"""


@pytest.fixture
def exported(cli, world, tmp_path):
    """A program with every kind of rule, as a file, and the Ann_PSL that `revise` gives."""
    (records := tmp_path / "in.jsonl").write_text(json.dumps(RECORD))
    (rules := tmp_path / "my.psl").write_text(RULES, encoding="utf-8")
    flags = records, "--kb", world.kb, "--model", world.model, "--rules", rules
    cli("program", *flags, "-o", tmp_path / "program.json")
    revised = json.loads(cli("revise", *flags, "--method=psl4ea", "--explain").out)
    return tmp_path / "program.json", {
        (f"m{at}", pair["type"], pair["link"].replace("'", "%27")): pair["score"]
        for at, mention in enumerate(revised["mentions"])
        for pair in mention["pairs"]
    }


def test_figure_1(cli):
    rules = json.loads(cli("program", PAPERS, "--id", "lincoln", "--w1", "7").out)["rules"]
    assert rules[0] == "0.9: Ann_N('m0', 'ORG') & ImpCl_N('ORG', C) -> ClAnn_N('m0', 'ORG', C) ^2"
    assert rules[10] == "7: ClAnn_N(M, T, C) & ClAnn_E(M, E, C) -> Ann_PSL(M, T, E) ^2"
    assert len(rules) == 10 + 3 + 3


def test_a_yago_knowledge_base_gets_yagos_model(cli, tmp_path):
    (types := tmp_path / "types.tsv").write_text("Abraham_Lincoln\twordnet_person_100007846\n")
    cli("kb", "build", "--types", types, "-o", kb := tmp_path / "yago.kb")
    predicates = json.loads(cli("program", PAPERS, "--id=lincoln", "--kb", kb).out)["predicates"]
    assert ["Abraham_Lincoln", "Person100007846", 1] in predicates["ImpCl_E/2"]["observations"]
    assert "Person" not in {row[1] for row in predicates["ImpCl_N/2"]["observations"]}


def test_the_document_must_be_named(cli):
    assert "choose one with --id, such as 'lincoln'" in cli("program", PAPERS, status=1).err
    assert "no document with the id 'x'" in cli("program", PAPERS, "--id=x", status=1).err


def test_the_written_program_is_the_one_that_revise_solves(exported):
    path, expected = exported
    config = json.loads(path.read_text())
    arities, observed, targets = {}, {}, {}
    for key, data in config["predicates"].items():
        name, arity = key.split("/")
        arities[name] = int(arity)
        observed[name] = {tuple(row[:-1]): row[-1] for row in data.get("observations", ())}
        targets[name] = list(map(tuple, data.get("targets", ())))
    rules = psl.parse("\n".join(config["rules"]), arities)
    truths = psl.infer(psl.Program(rules, observed, targets)).truths["Ann_PSL"]
    assert truths == pytest.approx(expected, abs=1e-5)


@pytest.mark.heavy
def test_java_psl_runs_the_written_program(exported):
    path, expected = exported
    command = [sys.executable, "-m", "pslpython.runtime", path]
    out = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    atoms = json.loads(out[out.index("{") :])["atoms"]
    truths = {tuple(a["arguments"]): a["value"] for a in atoms if a["predicate"] == "ANN_PSL"}
    assert truths == pytest.approx(expected, abs=0.01)


@pytest.mark.heavy
@pytest.mark.parametrize("make", [engine.figure_1, lambda: engine.collective(30)])
def test_the_engine_agrees_with_java_psl(make):
    program = make()
    config = psl.java_config(program)
    truths, _ = engine.java(config, config["options"]["admmreasoner.maxiterations"])
    expected = [value for each in psl.infer(program).truths.values() for value in each.values()]
    assert engine.in_order(truths, program) == pytest.approx(expected, abs=0.01)


def test_a_misspelled_class_is_refused(cli, world, tmp_path):
    (rules := tmp_path / "my.psl").write_text("1: Class(E, 'Bnak') -> !Ann_PSL(M, T, E)")
    flags = f"--kb={world.kb}", f"--model={world.model}", f"--rules={rules}"
    error = cli("program", PAPERS, "--id=lincoln", *flags, status=1).err
    assert "column 4: the knowledge base has no class 'Bnak'" in error
