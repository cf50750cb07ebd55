import json

import pytest

from tests.evaluation.corpora import UNANNOTATED, counts, document
from typelink import InputError
from typelink.evaluation import evaluate


def test_nil_against_nil_earns_nothing_unless_the_measure_counts_nil():
    gold = [document("d", ("PER", None), ("PER", "Aa"), ("ORG", None), ("LOC", "Bb"))]
    predicted = [document("d", ("PER", "NIL"), ("ORG", "Aa"), ("ORG", "Cc"), ("LOC", None))]
    assert {name: counts(each) for name, each in evaluate(gold, predicted).items()} == {
        "type": (3, 1, 1),
        "link": (1, 1, 1),
        "type+link": (0, 2, 2),
        "link+nil": (2, 2, 2),
        "type+link+nil": (1, 3, 3),
    }


def test_what_the_gold_does_not_annotate_is_skipped():
    gold = [document("d", ("PER", UNANNOTATED), (UNANNOTATED, "Aa"))]
    result = evaluate(gold, [document("d", ("PER", "Zz"), ("ORG", "Aa"))])
    assert {name: counts(each) for name, each in result.items()} == {
        "type": (1, 0, 0),
        "link": (1, 0, 0),
        "link+nil": (1, 0, 0),
    }
    assert result["link"].macro_type is None


def test_a_null_type_is_missed_but_not_wrong():
    result = evaluate([document("d", ("PER", "Aa"))], [document("d", (None, "Aa"))])
    assert (counts(result["type"]), counts(result["type+link"])) == ((0, 0, 1), (0, 1, 1))


@pytest.mark.parametrize(
    ("scope", "partial", "wrong"),
    [("all", False, 2), ("documents", False, 1), ("mentions", False, 0), ("documents", True, 0)],
)
def test_scope_and_partly_annotated_gold(scope, partial, wrong, caplog):
    row = ("PER", "Aa")
    predicted = [document("d", row, row), document("e", row)]
    result = evaluate([document("d", row, None, row, partial=partial)], predicted, scope=scope)
    assert counts(result["link"]) == (1, wrong, 1)
    assert f"scope:{scope}" in result.signature
    assert ("--scope documents" in caplog.text) == (scope == "all")


def test_candidates_are_scored_on_the_tools_best_with_ties_to_the_first():
    candidates = [document("d", {"types": {"ORG": 0.5, "PER": 0.5}, "links": "Aa"})]
    assert evaluate([document("d", ("ORG", "Aa"))], candidates)["type+link"].f1 == 1


def test_ids_match_as_text_or_by_position():
    row = ("PER", "Aa")
    assert evaluate([document(7, row)], [document("7", row)])["link"].f1 == 1
    assert evaluate([document(None, row)] * 2, [document(None, row)] * 2)["link"].tp == 2


def test_gerbil_194_other_spellings_of_an_identifier_match():
    ours = ["https://www.wikidata.org/wiki/Q892", "http://dbpedia.org/resource/AT%26T", "C++"]
    theirs = ["http://www.wikidata.org/entity/Q892", "AT&T", "C"]
    gold, predicted = ([document("d", *(("ORG", x) for x in each))] for each in (ours, theirs))
    assert counts(evaluate(gold, predicted)["link"]) == (2, 1, 1)


def test_gerbil_98_old_page_names_match_through_redirects(cli, save, tmp_path):
    (tmp_path / "types.tsv").write_text("Mumbai\tCity\n")
    (tmp_path / "redirects.tsv").write_text("Bombay\tMumbai\n")
    kb = tmp_path / "small.kb"
    cli(
        "kb",
        "build",
        "--types",
        tmp_path / "types.tsv",
        "--redirects",
        tmp_path / "redirects.tsv",
        "-o",
        kb,
    )
    gold, predicted = [document("d", ("LOC", "Bombay"))], [document("d", ("LOC", "Mumbai"))]
    assert evaluate(gold, predicted)["link"].f1 == 0
    assert evaluate(gold, predicted, kb=kb)["link"].f1 == 1


def typed(*labels):
    return [document("d", *((label, None) for label in labels))]


def test_spacys_labels_are_compared_with_conlls_and_its_dates_ignored(caplog):
    gold, predicted = (
        typed("PER", "LOC", "MISC", "ORG"),
        typed("PERSON", "GPE", "NORP", "GPE", "DATE"),
    )
    result = evaluate(gold, predicted)
    assert counts(result["type"]) == (3, 1, 1)
    assert "labels:mapped" in result.signature
    assert "'GPE' as LOC" in caplog.text
    assert counts(evaluate(gold, predicted, labels="exact")["type"]) == (0, 5, 4)


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        (("PERSON", "GPE"), ("PERSON", "FAC")),
        (("PER", "LOC"), ("PER", "MISC")),
        (("PER", "GPE", "GPE"), ("PER", "GPE", "LOC")),
    ],
)
def test_labels_of_one_set_stay_apart(gold, predicted):
    assert evaluate(typed(*gold), typed(*predicted))["type"].fp == 1


def test_letter_case_and_stray_spaces_do_not_make_another_label():
    gold, predicted = typed("Drug", "drug ", "ORG"), typed("DRUG", "DRUG", "org")
    assert counts(evaluate(gold, predicted)["type"]) == (3, 0, 0)
    assert counts(evaluate(gold, predicted, labels="exact")["type"]) == (0, 3, 3)


def test_unknown_label_sets_need_a_map(tmp_path):
    gold, predicted = typed(*["PER"] * 12), typed(*["HUMAN"] * 12)
    with pytest.raises(InputError, match=r"different type labels.*'PER'.*'HUMAN'.*--labels"):
        evaluate(gold, predicted)
    (tmp_path / "map.json").write_text('{"types": {"PER": ["HUMAN"]}}')
    assert evaluate(gold, predicted, labels=tmp_path / "map.json")["type"].f1 == 1


def test_wrong_types_of_the_same_label_set_score_zero():
    assert counts(evaluate(typed(*["PER"] * 12), typed(*["ORG"] * 12))["type"]) == (0, 12, 12)


def test_expected_calibration_error():
    def sure(link, confidence):
        return {"type": "PER", "link": link, "confidence": confidence}

    gold = [document("d", ("PER", "Aa"), ("PER", None), ("PER", "Aa"), (UNANNOTATED, "Aa"))]
    rows = sure("Aa", 0.9), sure(None, 1), sure("Bb", 0.3), sure("Aa", 0.34), sure("Zz", 0.5)
    found = evaluate(gold, [document("d", *rows)]).calibration
    assert [(each.start, each.mentions, each.accuracy) for each in found.bins] == [
        (0.3, 2, 0.5),
        (0.9, 2, 1),
    ]
    assert found.error == pytest.approx((0.5 - 0.32) / 2 + (1 - 0.95) / 2)
    assert evaluate(gold, gold).calibration is None


GOLD = [document("d", *(("PER", f"Name_{number}") for number in range(12)))]


def moved(start, end):
    mentions = [
        m | {"start": m["start"] + start, "end": m["end"] + end} for m in GOLD[0]["mentions"]
    ]
    return [{"id": "d", "mentions": mentions}]


@pytest.mark.parametrize(
    ("predicted", "cause"),
    [
        ([document("other", ("PER", "Aa"))], "share no documents: the first has the ids 'd'"),
        ([], "share no documents"),
        (GOLD * 2, "p.jsonl, line 2: duplicate document id 'd', first used at"),
        (moved(1, 1), "12 do after adding -1 to each start and -1 to each end"),
        (moved(0, -1), "12 do after adding +1 to each end;"),
        (moved(3, 3), "no span in"),
        ([document("d", *(("PER", f"Q{n + 1}") for n in range(12)))], "share no entity"),
    ],
)
def test_files_that_do_not_belong_together_get_a_cause_not_a_zero(cli, save, predicted, cause):
    result = cli("evaluate", save("g.jsonl", GOLD), save("p.jsonl", predicted), status=1)
    assert cause in result.err
    assert not result.out


def test_swapped_arguments(cli, examples):
    files = examples / "papers.jsonl", examples / "papers.gold.jsonl"
    assert "name the gold file first" in cli("evaluate", *files, status=1).err


def test_command_output(cli, examples):
    files = examples / "papers.gold.jsonl", examples / "papers.jsonl"
    found = json.loads(cli("evaluate", *files, "--json").out)
    assert [found[name]["f1"] for name in ("type", "link", "type+link")] == pytest.approx(
        [2 / 3, 2 / 3, 1 / 3]
    )
    table = [line.split() for line in cli("evaluate", *files, "--by-type").out.splitlines()]
    assert ["type+link", "0.333", "0.333", "0.333", "1", "2", "2", "0.250", "0.333"] in table
    assert ["type", "ORG", "1.000", "0.500", "0.667"] in table
    assert table[-1] == [found["signature"]]


def test_the_result_never_replaces_an_input(cli, save):
    gold = save("g.jsonl", GOLD)
    before = gold.read_bytes()
    assert "also an input" in cli("evaluate", gold, gold, "-o", gold, status=1).err
    assert gold.read_bytes() == before
