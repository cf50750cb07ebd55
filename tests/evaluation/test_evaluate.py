import json

import pytest

from tests.evaluation.corpora import UNANNOTATED, counts, document
from typelink import InputError, build_kb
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
    gold, predicted = typed("Drug", " drug ", "ORG."), typed("DRUG", "DRUG", "org")
    result = evaluate(gold, predicted)["type"]
    assert (counts(result), set(result.types)) == ((3, 0, 0), {"Drug", "org"})
    assert counts(evaluate(gold, predicted, labels="exact")["type"]) == (0, 3, 3)


def test_a_tokens_place_in_its_span_is_no_part_of_the_type():
    candidates = [document("d", *[{"types": {"B-PER": 0.9, "O": 0.1}}, {"types": "I-ORG"}] * 6)]
    assert counts(evaluate(typed(*["PER"] * 12), candidates)["type"]) == (6, 6, 6)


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


@pytest.mark.parametrize(
    ("ours", "theirs", "kinds"),
    [
        ("https://www.wikidata.org/wiki/Q65", "http://dbpedia.org/resource/LA", "QIDs.*has titles"),
        ("Los_Angeles", "18110", "titles.*numeric identifiers"),
        ("MESH:D003920", "D003920", "under MESH:.*numeric identifiers"),
        ("Rome", "http://de.dbpedia.org/resource/Rom", "titles.*under http://de.dbpedia.org/"),
    ],
)
def test_one_mention_is_enough_to_tell_two_kinds_of_identifier(ours, theirs, kinds):
    with pytest.raises(InputError, match=f"{kinds}.*--same-as"):
        evaluate([document("d", ("LOC", ours))], [document("d", ("LOC", theirs))])


def test_a_catalogues_short_and_long_ids_are_of_one_kind():
    gold, predicted = ([document("d", ("LOC", link))] for link in ("E25107", "E6206"))
    assert evaluate(gold, predicted)["link"].f1 == 0


def test_qids_against_titles_with_no_some_and_all_same_as_links(tmp_path, caplog):
    gold = [document("d", ("LOC", "Q65"), ("LOC", "Q90"))]
    predicted = [document("d", ("LOC", "Los_Angeles"), ("LOC", "Paris"))]
    (types := tmp_path / "types.tsv").write_text("Los_Angeles\tCity\nParis\tCity\n")

    def f1(same_as):
        (joins := tmp_path / "same.tsv").write_text(same_as)
        kb = build_kb(tmp_path / f"{len(same_as)}.kb", types=types, same_as=[joins] * bool(same_as))
        caplog.clear()
        return evaluate(gold, predicted, kb=kb)["link"].f1

    with pytest.raises(InputError, match=r"QIDs.*titles.*knowledge base has no same-as links"):
        f1("")
    assert f1("Q65\tLos_Angeles\n") == 0.5
    assert "For 50% of the links" in caplog.text
    assert f1("Q65\tLos_Angeles\nQ90\tParis\n") == 1
    assert not caplog.text


OSLO = {"start": 4, "end": 8, "type": "LOC", "link": "Oslo"}


@pytest.mark.parametrize(
    ("mentions", "text", "cause"),
    [
        ([OSLO | {"link": "oslo"}], None, "it has 'oslo' where the gold data has 'Oslo'"),
        ([OSLO | {"type": "Town"}], None, "it has 'Town' where the gold data has 'LOC'"),
        ([{"start": 4, "end": 8, "entity": "Oslo"}], None, "gives no link to any mention"),
        ([], None, "has no mention in a document that has gold mentions"),
        ([OSLO | {"start": 2, "end": 6}], None, "gold has 4-8, and the nearest prediction is 2-6"),
        ([OSLO | {"start": 2, "end": 6}], "\n\nOslo", "8 characters in the gold data and 6 in"),
    ],
)
def test_a_zero_on_a_small_file_comes_with_its_cause(mentions, text, cause, caplog):
    gold = [{"id": "d", "text": "\r\n\r\nOslo", "mentions": [OSLO]}]
    assert evaluate(gold, [{"id": "d", "text": text, "mentions": mentions}])["type+link"].f1 == 0
    assert cause in caplog.text


@pytest.mark.parametrize("marker", ["--NME--", "AIDA:--OOKBE--", "NIL0001", "<NIL>"])
def test_no_entity_markers_are_nil_on_both_sides(marker):
    links = [marker, None, marker, "NILFS", "Nil"]
    answers = [None, marker, "NIL7", "NILFS", "Nil"]
    gold, predicted = ([document("d", *(("PER", x) for x in each))] for each in (links, answers))
    candidates = [document("d", *({"types": "PER", "links": each} for each in answers))]
    for result in evaluate(gold, predicted), evaluate(gold, candidates):
        assert (counts(result["link"]), counts(result["link+nil"])) == ((2, 0, 0), (5, 0, 0))


def test_utf16_offsets_match_gold_that_has_no_text(cli, save):
    mention = OSLO | {"start": 3, "end": 7}
    gold = save("g.jsonl", [{"mentions": [mention]}])
    predicted = save("p.jsonl", [{"text": "😀 Oslo", "mentions": [mention]}])
    found = json.loads(cli("evaluate", gold, predicted, "--offsets=utf-16", "--json").out)
    assert found["link"]["f1"] == 1


@pytest.mark.parametrize("form", [[], ["--markdown"], ["--json"]])
def test_escape_codes_do_not_reach_the_terminal(cli, save, form):
    code = "\x1b]0;x\x07\x9b"
    path = save(
        f"{code}.jsonl", [document("d", (f"A{code}", "Aa"), {"type": "B", "confidence": 1})]
    )
    for command in ["evaluate", path, path, "--by-type"], ["compare", path, path, path]:
        done = cli(*command, *form)
        assert "]0;x" in done.out
        assert (done.out + done.err).replace("\n", "").isprintable()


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
    assert "is an input" in cli("evaluate", gold, gold, "-o", gold, status=1).err
    assert gold.read_bytes() == before
