"""The method as users call it."""

import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.oracle import ann_psl
from tests.conftest import EXAMPLES
from typelink import Reviser, fit, open_kb, psl
from typelink.errors import InputError, SolverError
from typelink.model.counts import Tables

PERSON = {"types": {"PER": 0.95, "ORG": 0.05}, "links": {"PER_1": 0.95, "ORG_1": 0.05}}
COMPANY = {"types": {"ORG": 0.95, "PER": 0.05}, "links": {"ORG_1": 0.95, "PER_1": 0.05}}
CITY = {"types": {"LOC": 0.95, "ORG": 0.05}, "links": {"LOC_1": 1.0}}
EITHER = {"types": {"PER": 0.55, "ORG": 0.45}, "links": {"PER_1": 0.55, "ORG_1": 0.45}}
CLASH = {"types": {"ORG": 0.9, "PER": 0.1}, "links": {"PER_1": 0.6, "ORG_1": 0.4}}
AS_PERSON, AS_COMPANY = ("PER", "PER_1"), ("ORG", "ORG_1")


def document(*mentions, **fields):
    spans = [{"start": at, "end": at + 1, **each} for at, each in enumerate(mentions)]
    return {"mentions": spans, **fields}


def choices(record):
    return [(each["type"], each["link"]) for each in record["mentions"]]


def chain(*members, confidence=0.9):
    return [{"mentions": list(members), "confidence": confidence}]


def scores(mention):
    return {(pair["type"], pair["link"]): pair["score"] for pair in mention["pairs"]}


@pytest.fixture
def revise(world, tmp_path):
    def run(record, rules=None, **settings):
        if rules is not None:
            settings["rules"] = str(tmp_path / "my.psl")
            Path(settings["rules"]).write_text(rules)
        return Reviser(world.kb, world.model, "psl4ea", explain=True, **settings).revise(record)

    return run


@pytest.mark.parametrize("loss", ["squared", "linear"])
def test_the_papers_examples(cli, loss):
    out = cli("revise", EXAMPLES / "papers.jsonl", "--method=psl4ea", f"--loss={loss}").out
    lincoln, san_jose = map(json.loads, out.splitlines())
    assert choices(lincoln) == [("ORG", "Lincoln_Motor_Company"), ("LOC", "Michigan")]
    assert choices(san_jose) == [("ORG", "San_Jose_Sharks")]


def test_below_the_threshold_the_tools_stand(revise):
    (mention,) = revise(document(CLASH))["mentions"]
    assert (mention["link"], mention["changed"]) == ("ORG_1", ["link"])
    assert mention["confidence"] == mention["pairs"][0]["score"] == max(scores(mention).values())
    (mention,) = revise(document(CLASH), threshold=mention["confidence"] + 0.01)["mentions"]
    assert (mention["link"], mention["confidence"]) == ("PER_1", scores(mention)["ORG", "PER_1"])


@pytest.mark.parametrize("loss", ["squared", "linear"])
def test_locks_and_missing_sides(revise, loss):
    record = document(
        CLASH | {"locked": ["link"]},
        {"types": {"ORG": 0.6, "PER": 0.4}, "links": "PER_1", "locked": ["type"]},
        {"types": CLASH["types"]},
        {"links": CLASH["links"]},
        {"types": CLASH["types"], "links": {"Nobody": 0.7, "NIL": 0.3}},
        {"types": "DATE", "links": "LOC_1"},
        {},
    )
    assert choices(revise(record, loss=loss, prior=0.05)) == [
        AS_PERSON, ("ORG", "PER_1"), ("ORG", None), (None, "PER_1"), ("ORG", "Nobody"),
        ("DATE", "LOC_1"), (None, None),
    ]  # fmt: skip


def test_of_equally_true_pairs_the_better_scored_wins(revise):
    mention = {"types": "ORG", "links": {"PER_1": 0.5, "ORG_2": 0.2, "ORG_1": 0.3}}
    assert choices(revise(document(mention), loss="linear")) == [AS_COMPANY]


def test_a_prior_too_small_to_compute_with_is_refused(revise):
    with pytest.raises(InputError, match="give 1e-11 or more"):
        revise(document(CLASH), prior=1e-30)


def test_plain_mentions_do_not_load_the_engine():
    code = (
        "import sys, typelink.cli as c;"
        f"c.main(['revise', {str(EXAMPLES / 'papers.jsonl')!r}, '--method=psl4ea']);"
        "sys.exit('typelink.psl' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert b"Lincoln_Motor_Company" in done.stdout


def test_program_6_is_fits_closed_form(world):
    gold = [each for record in world.gold[:12] for each in record["mentions"]]
    gold = [each | {"type": "ORG"} if at % 5 == 0 else each for at, each in enumerate(gold)]
    kb = open_kb(world.kb)
    tables = Tables(fit(kb, gold=[[document(*gold)]], min_class_count=1).counts)
    classes = kb.classes_of([each["link"] for each in gold])
    rules = psl.parse(
        """1.0: Gold_N(m, t) & ImpCl_N(t, c) -> Gold_C(m, c) ^2
           1.0: Gold_N(m, t) & !ImpCl_N(t, c) -> !Gold_C(m, c) ^2""",
        {"Gold_N": 2, "Gold_C": 2, "ImpCl_N": 2},
    )
    observed = {
        "Gold_N": {(str(m), each["type"]): 1 for m, each in enumerate(gold)},
        "Gold_C": {(str(m), name): 1 for m, names in enumerate(classes) for name in names},
    }
    targets = {"ImpCl_N": [(kind, name) for kind in tables.types for name in tables.classes]}
    truths = psl.infer(psl.Program(rules, observed, targets)).truths["ImpCl_N"]
    expected = tables.implied()[: len(tables.types)].ravel()
    assert ((expected > 0) & (expected < 1)).any()
    np.testing.assert_allclose(list(truths.values()), expected, atol=1e-5)


class TestCoreference:
    def test_a_chain_settles_a_doubtful_mention_by_its_confidence(self, revise):
        for confidence, choice in [(0.9, AS_COMPANY), (0.05, AS_PERSON)]:
            record = document(COMPANY, EITHER, coreference=chain(0, 1, confidence=confidence))
            assert choices(revise(record)) == [AS_COMPANY, choice]

    @pytest.mark.parametrize("pronouns", [1, 60])
    def test_pronouns_follow_the_revised_choice(self, revise, pronouns):
        record = document(CLASH, *[{}] * pronouns, coreference=chain(*range(pronouns + 1)))
        assert set(choices(revise(record))) == {AS_COMPANY}

    def test_an_entity_with_no_classes_is_passed_on_too(self, revise):
        named = {"types": "PER", "links": "Nobody"}
        record = document(named, {}, {"types": "PER"}, coreference=chain(0, 1, 2))
        assert set(choices(revise(record))) == {("PER", "Nobody")}
        record["coreference"] = chain(0, 1, 2, confidence=0.05)
        assert choices(revise(record))[1:] == [(None, None), ("PER", None)]

    @pytest.mark.parametrize(
        "odd",
        [
            PERSON,
            {"types": "PER", "links": "Nobody"},
            {"types": "ORG", "links": {"NIL": 0.95}},
            EITHER | {"locked": ["type", "link"]},
            {"locked": ["type", "link"]},
            {"types": "DATE"},
        ],
    )
    def test_a_wrong_chain_does_not_override_strong_evidence(self, revise, odd):
        record = document(odd, *[COMPANY] * 30)
        chained = record | {"coreference": chain(*range(31), confidence=1)}
        assert choices(revise(chained)) == choices(revise(record))

    def test_a_chain_too_long_to_ground_is_refused(self, revise):
        wide = {"types": EITHER["types"], "links": {f"E{at}": 0.001 for at in range(300)}}
        record = document(*[wide] * 1000, coreference=chain(*range(1000)))
        with pytest.raises(InputError, match="the document: deciding 1,000 mentions together"):
            revise(record)


class TestRolesAndRelations:
    def test_a_role_revises_the_pair(self, revise):
        assert choices(revise(document(EITHER))) == [AS_PERSON]
        assert choices(revise(document(EITHER | {"roles": {"Employer": 0.8}}))) == [AS_COMPANY]

    def test_a_role_revises_the_type_of_a_mention_with_no_link(self, revise):
        mention = {"types": EITHER["types"], "roles": "Employer"}
        assert choices(revise(document(mention))) == [("ORG", None)]

    def test_the_entity_revises_the_role(self, revise):
        record = revise(document(COMPANY | {"roles": {"Employee": 0.6, "Employer": 0.4}}))
        assert (choices(record), record["mentions"][0]["role"]) == ([AS_COMPANY], "Employer")

    def test_the_arguments_of_a_frame_are_decided_together(self, revise):
        labelings = [
            {"roles": ["Employer", "Employee"], "score": 0.55},
            {"roles": ["Employee", "Employer"], "score": 0.45},
        ]
        frames = [{"arguments": [0, 1], "labelings": labelings}]
        record = revise(document(PERSON, EITHER, frames=frames))
        assert choices(record) == [AS_PERSON, AS_COMPANY]
        assert record["frames"][0]["roles"] == ["Employee", "Employer"]

    def test_a_relation_runs_both_ways(self, revise):
        relations = [
            {"subject": 0, "object": 1, "labels": {"works_for": 0.6, "lives_in": 0.4}},
            {"subject": 0, "object": 2, "labels": "works_for"},
            {"subject": 0, "object": 0, "labels": "works_for"},
        ]
        record = revise(document(PERSON, CITY, EITHER, relations=relations))
        assert choices(record) == [AS_PERSON, ("LOC", "LOC_1"), AS_COMPANY]
        assert [each["label"] for each in record["relations"][:2]] == ["lives_in", "works_for"]

    def test_unknown_labels_change_nothing(self, revise):
        (plain,) = revise(document(EITHER))["mentions"]
        (labelled,) = revise(document(EITHER | {"roles": {"Pilot": 1.0}}))["mentions"]
        assert scores(labelled) == scores(plain)


class TestOwnRules:
    @pytest.mark.parametrize(
        "rule",
        [
            "5: Text(M, 'Lloyd') -> Ann_PSL(M, 'org', 'http://dbpedia.org/resource/ORG_1') ^2",
            "5: Class(E, 'dbo:Human') -> !Ann_PSL(M, T, E) ^2",
            "5: Score_N(M, 'ORG') & Ann_E(M, E) & ImpCl_E(E, 'Company') -> !ClAnn_N(M, 'PER', C)",
            "5: Class(E, C) & C == 'dbo:Human' -> !Ann_PSL(M, T, E) ^2",
            "Ann_N(M, T) & 'per' == T -> !Ann_PSL(M, T, E) .",
            "Text(M, 'Lloyd') & E != 'dbr:ORG_1' -> !Ann_PSL(M, T, E) .",
            "Role(M, 'Lender') -> !Ann_PSL(M, 'PER', E) .",
            "Relation(M, N, 'owns') & Ann_PSL(N, 'LOC', E) -> !Ann_PSL(M, 'PER', F) .",
            "Next(M, N) & Text(N, 'Leeds') & Ann_E(M, E) & Class(E, 'Company')"
            " -> Ann_PSL(M, 'ORG', E) .",
        ],
    )
    def test_each_kind_of_knowledge_can_decide(self, revise, rule):
        record = document(
            EITHER | {"text": "Lloyd", "roles": "Lender"},
            CITY | {"text": "Leeds"},
            relations=[{"subject": 0, "object": 1, "labels": "owns"}],
        )
        assert choices(revise(record))[0] == AS_PERSON
        assert choices(revise(record, rule)) == [AS_COMPANY, ("LOC", "LOC_1")]

    def test_a_class_that_the_model_does_not_keep(self, revise):
        record = document({"types": "ORG", "links": {"ORG_1": 0.8, "ORG_0": 0.2}})
        rule = "5: Ann_E(M, E) & Class(E, 'Bank') -> Ann_PSL(M, 'ORG', E)"
        assert choices(revise(record, rule)) == [("ORG", "ORG_0")]

    @pytest.mark.parametrize("name", ["Old name", "ORG_1"])
    def test_the_fallback_avoids_a_forbidden_pair(self, revise, name):
        record = document(
            {"types": "ORG", "links": {"Old_name": 0.8, "Nobody": 0.2}},
            {"types": "ORG", "links": "Old_name"},
        )
        revised = revise(record, f"!Ann_PSL(M, T, '{name}') .")
        assert choices(revised) == [("ORG", "Nobody"), ("ORG", None)]
        assert revised["mentions"][1]["confidence"] == 0
        assert choices(revise(record, f"0.01: !Ann_PSL(M, T, '{name}')"))[0][1] == "Old_name"

    def test_a_rule_holds_for_every_spelling_of_an_entity(self, revise):
        record = document({"types": "ORG", "links": {"Old_name": 0.5, "ORG_1": 0.4, "ORG_2": 0.1}})
        assert choices(revise(record, "!Ann_PSL(M, T, 'ORG_1') .")) == [("ORG", "ORG_2")]

    def test_only_the_mentions_that_a_rule_reaches_are_solved_again(self, revise, monkeypatch):
        solved, infer = [], psl.infer
        monkeypatch.setattr(psl, "infer", lambda program: solved.append(program) or infer(program))
        record = document(CLASH, EITHER | {"text": "Lloyd"}, CITY)
        idle = "!Ann_PSL(M, 'ORG', 'PER_1') ."  # the fast solver's answer satisfies it
        revise(record, f"1: Text(M, 'Lloyd') -> !Ann_PSL(M, 'PER', E)  {idle}")
        assert [{atom[0] for atom in each.targets["Ann_PSL"]} for each in solved] == [{"m1"}]

    @pytest.mark.parametrize(
        ("rule", "message"),
        [
            ("\n1: Txt(M, 'a') -> !Ann_PSL(M, T, E)", "line 2, column 4: .* did you mean Text"),
            ("1: !Ann_PSL(M, 'FIRM', E)", "line 1, column 5: the model has no type 'FIRM'"),
            ("1: ImpCl_E(E, 'Bank') -> !Ann_PSL(M, T, E)", "does not keep the class 'Bank'"),
            ("1: Text(M, 'a') -> Ann_N(M, 'ORG')", "can change nothing"),
            ("1: T == 'FIRM' -> !Ann_PSL(M, T, E)", "the model has no type 'FIRM'"),
            ("1: !Ann_PSL(M, ORG, E)", "without quotes, ORG is a variable"),
            ("1: Class(E, Company) -> !Ann_PSL(M, T, E)", "write 'Company'"),
            ("1: Ann_N(T, M) -> !Ann_PSL(M, T, E)", "M is a mention elsewhere"),
            ("1: !Ann_PSL('Lloyd', T, E)", "Lloyd is no mention"),
        ],
    )
    def test_faulty_rules_are_refused(self, revise, rule, message):
        with pytest.raises(InputError, match=message):
            revise(document(), rule)

    def test_contradictions_name_the_document(self, revise):
        with pytest.raises(SolverError, match="the document: the hard rules contradict"):
            revise(document(CLASH), "Ann_PSL(M, 'ORG', E) .  !Ann_PSL(M, T, 'ORG_1') .")

    def test_a_document_does_not_depend_on_its_batch(self, world, tmp_path):
        example = (EXAMPLES / "rules.psl").read_text()
        (rules := tmp_path / "my.psl").write_text(example.replace("SportsTeam", "Person"))
        reviser = Reviser(world.kb, world.model, "psl4ea", explain=True, rules=rules)
        records = [
            document(CLASH, {}, coreference=chain(0, 1)),
            document(),
            document(CITY, EITHER | {"roles": "Employer"}, EITHER, coreference=chain(2, 1)),
        ]
        assert list(reviser.stream(records)) == [reviser.revise(each) for each in records]


def test_any_mix_of_layers_is_decided(world, tmp_path):
    chance = random.Random(0)
    (rules := tmp_path / "my.psl").write_text(
        "1: Ann_PSL(M, T, E) & Next(M, N) -> Ann_PSL(N, T, E)"
    )
    options = [{}, {"loss": "linear"}, {"rules": str(rules)}, {"w2": 0, "prior": 0.001}]
    revisers = [Reviser(world.kb, world.model, "psl4ea", explain=True, **each) for each in options]

    def some(*names):
        chosen = chance.sample(names, chance.randint(0, 3))
        return {name: chance.choice([0, 0.3, 1, 7, chance.random()]) for name in chosen}

    for _ in range(40):
        mentions = [
            {
                "types": some("PER", "ORG", "LOC", "DATE"),
                "links": some("PER_1", "ORG_1", "Old_name", "LOC_1", "Nobody", "NIL"),
                "roles": some("Employer", "Site", "Pilot"),
                "locked": chance.choice([[], [], [], ["type"], ["link"]]),
            }
            for _ in range(4)
        ]
        # Scores that all ascend would be refused as distances.
        mentions.append({"types": "LOC", "links": {"LOC_1": 7, "ORG_1": 1}, "locked": []})
        one, other = chance.choices(range(4), k=2)
        record = document(
            *mentions,
            coreference=chain(one, other, 3) + chain(0, one, confidence=chance.random()),
            relations=[{"subject": one, "object": other, "labels": some("works_for", "x", "y")}],
        )
        for mention in chance.choice(revisers).revise(record)["mentions"]:
            assert 0 <= mention["confidence"] <= 1
            assert not {*mention["locked"]} & {*mention["changed"]}
            assert mention["type"] in mention["types"] or not mention["types"]


def test_real_mentions_agree_with_clarabel_and_the_engine(data, dbpedia, tmp_path):
    with gzip.open(data / "tracks/aida-classic/dev.candidates.jsonl.gz") as lines:
        record = json.loads(next(lines))
    record["mentions"] = [each for each in record["mentions"] if each["links"]][:25]
    reviser = Reviser(dbpedia, method="psl4ea", explain=True)
    (rules := tmp_path / "idle.psl").write_text("1e-12: !ClAnn_N(M, T, C) ^2")
    general = Reviser(dbpedia, method="psl4ea", explain=True, rules=str(rules)).revise(record)
    tables = Tables(reviser.model.counts)
    for fast, slow in zip(reviser.revise(record)["mentions"], general["mentions"], strict=True):
        types, links = fast["types"], fast["links"]
        p, q = (np.array([*s.values()]) / max(1, sum(s.values())) for s in (types, links))
        imp_n = tables.implied()[[tables.types.index(each) for each in types]]
        imp_e = np.array([tables.row_of(each) for each in reviser.kb.classes_of([*links])])
        found = [[scores(fast)[kind, link] for link in links] for kind in types]
        np.testing.assert_allclose(found, ann_psl(p, q, imp_n, imp_e, tolerance=1e-12), atol=1e-5)
        assert scores(slow) == pytest.approx(scores(fast), abs=1e-5)
