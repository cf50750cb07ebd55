import threading
import time

import pytest

from typelink import Reviser, ServiceError
from typelink.kb.identifiers import DBPEDIA
from typelink.tools import Annotator, CoreNLPTagger, SpotlightLinker

TEXT = '😀 "Lincoln" & <b>AT&T</b> 100% +\x0b𝒳\r\nare in Michigan on Monday, says Luis Suárez.'


def document(text, *names):
    spans = [(text.index(name), name) for name in names]
    mentions = [{"start": at, "end": at + len(name), "text": name} for at, name in spans]
    return {"text": text, "mentions": mentions}


def linked(server, record, **settings):
    SpotlightLinker(server.url, **settings).link([record])
    return {mention["text"]: mention.get("links") for mention in record["mentions"]}


def test_report_13_corenlp_offsets_are_code_points(corenlp):
    (mentions,) = CoreNLPTagger(corenlp.url).tag([TEXT])
    assert [(TEXT[each["start"] : each["end"]], each["types"]) for each in mentions] == [
        ("Lincoln", {"ORGANIZATION": 0.97}),
        ("AT&T", {"ORGANIZATION": 0.97}),
        ("Michigan", {"LOCATION": 0.97}),
        ("Monday", "DATE"),
        ("Luis Suárez", {"PERSON": 0.97}),
    ]


def test_report_14_spotlight_links_the_given_spans(spotlight):
    record = document(TEXT, "Luis Suárez", "Michigan", "are", "AT&T", "Lincoln")
    assert linked(spotlight, record) == {
        "Lincoln": {"Abraham_Lincoln": 0.55, "Lincoln_Motor_Company": 0.45},
        "AT&T": {"AT&T": 0.9},
        "are": None,
        "Michigan": {"Michigan": 0.99},
        "Luis Suárez": {"Luis_Suárez": 0.9},
    }
    assert "DBpedia:Company" in record["mentions"][3]["classes"]["AT&T"]
    assert "classes" not in record["mentions"][0]


def test_report_15_overlapping_spans_keep_their_own_candidates(spotlight):
    record = document("Michigan\nMotors", "Michigan\nMotors", "Michigan")
    assert linked(spotlight, record) == {
        "Michigan\nMotors": {f"{DBPEDIA}Michigan_Motors": 0.8},
        "Michigan": {"Michigan": 0.99},
    }


def test_spans_that_spotlight_finds_by_itself_take_one_request(spotlight):
    text = "😀 The Lincoln’s sold at McDonald’s."
    assert linked(spotlight, document(text, "The Lincoln’s", "McDonald’s")) == {
        "The Lincoln’s": {"Abraham_Lincoln": 0.55, "Lincoln_Motor_Company": 0.45},
        "McDonald’s": {"McDonald's": 0.9},
    }
    assert len(spotlight.bodies) == 1


@pytest.mark.parametrize("path", ["", "/", "/candidates", "/annotate/"])
def test_a_span_left_over_gets_one_answer_with_its_classes(spotlight, path):
    record = document('😀 "Michigan" & <Jordan>', "Michigan", "Jordan")
    SpotlightLinker(spotlight.url + path).link([record])
    michigan, jordan = record["mentions"]
    assert (michigan["links"], jordan["links"]) == ({"Michigan": 0.99}, {f"{DBPEDIA}Jordan": 0.6})
    assert "DBpedia:Place" in jordan["classes"][f"{DBPEDIA}Jordan"]


def test_corenlps_pronouns_are_no_names(corenlp):
    text = "He sold his Lincoln."
    (mentions,) = CoreNLPTagger(corenlp.url).tag([text])
    assert [text[each["start"] : each["end"]] for each in mentions] == ["Lincoln"]


def test_the_time_out_reaches_corenlp(corenlp):
    assert CoreNLPTagger(corenlp.url, timeout=20).tag(["A slow Lincoln"]) != [[]]
    with pytest.raises(ServiceError, match="CoreNLP request timed out"):
        CoreNLPTagger(corenlp.url, timeout=19, retries=0).tag(["A slow Lincoln"])


def test_one_spot_or_none(spotlight):
    assert linked(spotlight, document("In Michigan", "Michigan")) == {
        "Michigan": {"Michigan": 0.99}
    }
    assert linked(spotlight, document("In Narnia", "Narnia")) == {"Narnia": None}


def test_blank_text_and_text_without_mentions_are_not_sent(spotlight, corenlp):
    assert CoreNLPTagger(corenlp.url).tag(["", " \n\x01"]) == [[], []]
    SpotlightLinker(spotlight.url).link([document("Nothing here"), document("  ", " ")])
    assert spotlight.bodies == corenlp.bodies == []


def test_report_19_text_over_both_size_limits(spotlight, corenlp):
    text = ("Lincoln " + "😀" * 2000 + " is in Michigan.\n") * 100
    annotator = Annotator(CoreNLPTagger(corenlp.url), SpotlightLinker(spotlight.url), Reviser())
    mentions = annotator.annotate(text)["mentions"]
    assert [each["link"] for each in mentions] == ["Lincoln_Motor_Company", "Michigan"] * 100
    assert sum(map(len, spotlight.bodies)) > 2_097_152


def test_a_span_across_a_cut_is_sent_whole(spotlight):
    record = document("We sell to Michigan Motors now", "Michigan Motors")
    assert linked(spotlight, record, max_characters=22) == {
        "Michigan Motors": {"Michigan_Motors": 0.8}
    }


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((400, "Error spotting"), "400 Bad Request: Error spotting"),
        ((503, "down"), "503"),
        ((200, ""), "cannot be used"),
        ((200, "<html>Sign in</html>"), "Sign in"),
        ((200, "{}"), "cannot be used"),
    ],
)
def test_report_22_a_failure_is_never_an_empty_document(spotlight, corenlp, reply, message):
    spotlight.fault = corenlp.fault = lambda body: reply
    with pytest.raises(ServiceError, match=message):
        linked(spotlight, document(TEXT, "Lincoln"), retries=0)
    with pytest.raises(ServiceError, match=message):
        CoreNLPTagger(corenlp.url, retries=0).tag([TEXT, TEXT])


def test_a_time_out_is_an_error(spotlight, corenlp):
    done = threading.Event()
    spotlight.fault = corenlp.fault = lambda body: done.wait(5) and None
    with pytest.raises(ServiceError, match=r"did not answer within 0\.05 s"):
        linked(spotlight, document(TEXT, "Lincoln"), timeout=0.05, retries=0)
    with pytest.raises(ServiceError, match=r"did not answer within 0\.05 s"):
        CoreNLPTagger(corenlp.url, timeout=0.05, retries=0).tag([TEXT])
    done.set()


def test_a_passing_failure_is_retried(spotlight):
    spotlight.fault = lambda body: (503, "busy") if len(spotlight.bodies) < 3 else None
    linker, record = SpotlightLinker(spotlight.url), document(TEXT, "Michigan")
    linker.client.backoff = 0
    linker.link([record])
    assert record["mentions"][0]["links"] == {"Michigan": 0.99}


def test_requests_overlap_up_to_the_bound_across_threads(corenlp):
    together = threading.Barrier(3, timeout=10)

    def hold(body):
        together.wait()
        time.sleep(0.02)

    corenlp.fault = hold
    tagger = CoreNLPTagger(corenlp.url, requests=3)
    threads = [threading.Thread(target=tagger.tag, args=([TEXT] * 6,)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(corenlp.bodies), corenlp.most_open) == (12, 3)
