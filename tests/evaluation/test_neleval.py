"""The official scorer as an oracle."""

import random
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.scoring import MEND_NELEVAL, NELEVAL_MEASURES, write_neleval
from tests.evaluation.corpora import counts, document
from typelink.evaluation import Corpus, compare, evaluate
from typelink.io import jsonl
from typelink.kb.identifiers import entity_key
from typelink.records import best

exec(MEND_NELEVAL)
from neleval.evaluate import Evaluate  # noqa: E402
from neleval.significance import Significance  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:::neleval")


def official(folder, gold, predicted, group=None):
    files = (
        write_neleval(predicted, folder / "system.tsv"),
        write_neleval(gold, folder / "gold.tsv"),
    )
    measures = list(NELEVAL_MEASURES.values())
    return Evaluate(*map(str, files), measures, group_by=group and [group], overall=True)()


def rates(score):
    return pytest.approx([score.precision, score.recall, score.f1], abs=1e-12)


def assert_same(folder, gold, predicted):
    ours = evaluate(gold, predicted)
    typed = any("type" in each for record in gold for each in record["mentions"])
    micro, by_document, by_type = (
        official(folder, gold, predicted, group) for group in (None, "docid", "type")
    )
    for name, theirs in NELEVAL_MEASURES.items():
        expected = micro[theirs]
        if ("type" in name and not typed) or not expected["rtp"] + expected["fn"]:
            assert name not in ours
            continue
        assert counts(ours[name]) == (expected["ptp"], expected["fp"], expected["fn"])
        pairs = [(ours[name], expected)]
        pairs.append((ours[name].macro_document, by_document[f"{theirs};docid=<macro>"]))
        if typed:
            pairs.append((ours[name].macro_type, by_type[f"{theirs};type=<macro>"]))
        for score, figures in pairs:
            assert [figures[key] for key in ("precision", "recall", "fscore")] == rates(score)


# Few spans, so that they repeat, nest and overlap; none is a shift of another by one.
mentions = st.builds(
    lambda start, length, kind, link: {
        "start": start,
        "end": start + length,
        "type": kind,
        "link": link,
    },
    st.sampled_from([0, 3, 6]),
    st.sampled_from([2, 5]),
    st.sampled_from(["PER", "ORG", "LOC"]),
    st.sampled_from([None, "Aa", "Bb", "NILFS"]),
)
corpora = st.fixed_dictionaries(
    {"a": st.lists(mentions, min_size=1, max_size=6)},
    optional={name: st.lists(mentions, max_size=3) for name in "bcd"},
).map(lambda found: [{"id": name, "mentions": each} for name, each in found.items()])


@given(corpora, corpora)
def test_counts_and_averages_are_nelevals(tmp_path_factory, gold, predicted):
    assert_same(tmp_path_factory.getbasetemp(), gold, predicted[::-1])


groupings = st.dictionaries(
    st.tuples(st.sampled_from("ab"), st.integers(0, 7)),
    st.sampled_from(["Aa", "Bb", "NIL1", "NIL2", "NIL3", "NIL4"]),
).map(lambda found: {("a", 0): "NIL1", ("b", 0): "Aa"} | found)


@given(groupings, groupings)
def test_identity_is_nelevals(tmp_path_factory, gold, predicted):
    files, records = [], []
    for name, entities in {"predicted": predicted, "gold": gold}.items():
        files.append(path := tmp_path_factory.getbasetemp() / f"{name}.tsv")
        rows, documents = [], {"a": [], "b": []}
        for (key, at), entity in sorted(entities.items()):
            rows.append(f"{key}\t{5 * at}\t{5 * at + 1}\t{entity}\t1\tPER\n")
            link = None if entity.startswith("NIL") else entity
            span = {"start": 5 * at, "end": 5 * at + 2}
            documents[key].append(span | {"link": link, "entity_id": entity})
        path.write_text("".join(rows))
        records.append([{"id": key, "mentions": each} for key, each in documents.items()])
    ours = evaluate(*records[::-1]).identity
    with patch("numpy.int", int, create=True):  # which neleval's matching still uses
        theirs = Evaluate(*map(str, files), ["b_cubed", "mention_ceaf", "entity_ceaf"])()
    assert ours.keys() == theirs.keys()
    for name, figures in theirs.items():
        assert [figures[key] for key in ("precision", "recall", "fscore")] == rates(ours[name])


def test_identity_falls_back_on_links_and_skips_what_the_gold_leaves_open():
    gold = document("d", ("PER", "Bo_Reed"), ("PER", "Bo_Reed"), *[("PER", None)] * 3)
    assert evaluate([gold], [gold]).identity == {}
    predicted = document("d", ("PER", "Bo Reed"), ("PER", "dbr:Bo_Reed"), *[("PER", None)] * 3)
    predicted["mentions"][1]["entity_id"] = "dbr:Bo_Reed"
    for mention in gold["mentions"][2:4]:
        mention["entity_id"] = 7
    scores = evaluate([gold], [predicted]).to_dict()["b_cubed"]
    assert (scores["precision"], scores["recall"]) == (1, 0.75)


@pytest.mark.parametrize(
    ("track", "measure", "f1"),
    [
        ("aida-classic/test", "type+link", 0.653),
        ("aida-neural/test", "type+link", 0.784),
        ("meantime-crf/test", "type+link", 0.463),
        ("meantime-bert/test", "type+link", 0.564),
        ("dwie/dev", "type+link", 0.699),
        ("reddit/dev", "link", 0.895),
        ("rare-senses/dev", "link", 0.652),
    ],
)
def test_real_tracks(data, tmp_path, track, measure, f1):
    gold, candidates = (
        [entry.record for entry in jsonl.read(data / "tracks" / f"{track}.{kind}.jsonl.gz")]
        for kind in ("gold", "candidates")
    )
    result = compare(Corpus(gold, candidates, {})).corpora["corpus"].measures[measure]
    assert result.baseline.f1 == pytest.approx(f1, abs=5e-4)
    # A perfect reviser finds each gold link that its document offers, and gives no other.
    reached = [
        entity_key(mention["link"]) in offered
        for truth, record in zip(gold, candidates, strict=True)
        for offered in [{entity_key(link) for m in record["mentions"] for link in m["links"]}]
        for mention in truth["mentions"]
        if mention.get("link") and (measure == "link" or mention.get("type"))
    ]
    perfect = 2 * sum(reached) / (sum(reached) + len(reached))
    assert result.baseline.f1 + result.achievable == pytest.approx(perfect, abs=5e-4)
    for mention in (each for record in candidates for each in record["mentions"]):
        mention |= {"type": best(mention["types"]), "link": best(mention["links"])}
    assert_same(tmp_path, gold, candidates)


def test_p_values_are_nelevals(tmp_path):
    chance = random.Random(3)

    def corpus(error):
        def row():
            kind = "ORG" if chance.random() < error else "PER"
            return kind, chance.choice([None, "Bb"]) if chance.random() < error else "Aa"

        return [document(f"d{number}", *(row() for _ in range(6))) for number in range(25)]

    gold, old, new = corpus(0), corpus(0.3), corpus(0.27)
    files = [
        str(write_neleval(each, tmp_path / f"{n}.tsv")) for n, each in enumerate((gold, new, old))
    ]
    random.seed(0)
    theirs = Significance(files[1:], files[0], 2500, measures=list(NELEVAL_MEASURES.values()))()
    ours = compare(Corpus(gold, old, {"new": new}), trials=20_000).corpora["corpus"].measures
    assert any(0.05 < test["stats"]["fscore"]["p"] < 0.4 for test in theirs)
    for contest, test in zip(ours.values(), theirs, strict=True):
        figures = [test["stats"][key] for key in ("precision", "recall", "fscore")]
        gain, p = contest.systems["new"].gain, contest.systems["new"].p
        assert [each["diff"] for each in figures] == rates(gain)
        assert [each["p"] for each in figures] == pytest.approx(
            [p.precision, p.recall, p.f1], abs=0.035
        )
