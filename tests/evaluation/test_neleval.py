"""The official scorer as an oracle."""

import random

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
