"""The adapters against the real libraries."""

import numpy as np
import pytest

from typelink import InputError
from typelink.records import best
from typelink.tools import FlairTagger, HuggingFaceTagger, SpacyTagger

pytestmark = pytest.mark.heavy

BERT = "dslim/bert-base-NER"
TEXTS = [
    "😀 Lincoln is based in Michigan.",
    "",
    "Angela Merkel visited AT&T in New York,\r\nand spoke German with Luis Suárez.",
    " \n",
]


def labelled(text, mentions):
    return [(text[each["start"] : each["end"]], best(each["types"])) for each in mentions]


def assert_distributions(found, labels):
    mentions = [mention for own in found for mention in own]
    assert mentions
    for mention in mentions:
        assert set(mention["types"]) == set(labels)
        assert sum(mention["types"].values()) == pytest.approx(1, abs=1e-3)


@pytest.fixture(scope="module", params=["exact", "8-bit"])
def bert(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TYPELINK_CACHE", str(tmp_path_factory.mktemp("cache")))
        tagger = HuggingFaceTagger(BERT, exact=request.param == "exact")
    assert tagger.exact == (request.param == "exact")
    return tagger


def test_bert_finds_what_the_pipeline_finds_with_every_type_scored(bert):
    import transformers

    pipeline = transformers.pipeline("ner", model=BERT, aggregation_strategy="first", device="cpu")
    found = bert.tag(TEXTS)
    assert_distributions(found, ["PER", "ORG", "LOC", "MISC"])
    for text, mentions in zip(TEXTS, found, strict=True):
        expected = pipeline(text) if text.strip() else []
        assert [(each["start"], each["end"], best(each["types"])) for each in mentions] == [
            (each["start"], each["end"], each["entity_group"]) for each in expected
        ]
        for ours, theirs in zip(mentions, expected, strict=True):
            assert max(ours["types"].values()) >= theirs["score"] - (1e-3 if bert.exact else 0.02)


def test_bert_reads_past_half_an_emoji(bert):
    text = "\ud83d Angela Merkel spoke."
    assert labelled(text, bert.tag([text])[0]) == [("Angela Merkel", "PER")]


def test_bert_keeps_a_hyphenated_name_whole(bert):
    text = (
        "Kim Jong-un met Tim Berners-Lee of Rolls-Royce after US-China talks in Nazi-occupied Oslo."
    )
    names = [name for name, _ in labelled(text, bert.tag([text])[0])]
    assert names == ["Kim Jong-un", "Tim Berners-Lee", "Rolls-Royce", "US", "China", "Nazi", "Oslo"]


def test_bert_keeps_a_dotted_abbreviation_whole(bert):
    text = "The war ended with a U.N.-brokered truce, said a U.S.-funded station in the U.K."
    assert [name for name, _ in labelled(text, bert.tag([text])[0])] == ["U.N.", "U.S.", "U.K."]


def test_bert_keeps_a_heading_apart_from_the_name_below_it(bert):
    text = "Daniel Bernoulli\nDaniel Bernoulli was a physicist who never saw New\nYork or Boston."
    names = [name for name, _ in labelled(text, bert.tag([text])[0])]
    assert names == ["Daniel Bernoulli", "Daniel Bernoulli", "New\nYork", "Boston"]


def test_bert_never_cuts_a_long_text(bert):
    names = [
        "Angela Merkel",
        "Barack Obama",
        "Luis Suárez",
        "Jacinda Ardern",
        "Nelson Mandela",
    ] * 24
    text = " ".join(f"On day {day}, {name} gave a talk." for day, name in enumerate(names))
    assert labelled(text, bert.tag([text])[0]) == [(name, "PER") for name in names]


def test_bert_scores_do_not_depend_on_the_batch(bert):
    (alone,), together = bert.tag(TEXTS[:1]), bert.tag(TEXTS)[0]
    for one, other in zip(alone, together, strict=True):
        assert one["types"] == pytest.approx(other["types"], rel=2e-3)


def test_a_model_without_a_trained_head_is_refused(tmp_path, tmp_path_factory, monkeypatch):
    import transformers

    monkeypatch.setenv("TYPELINK_CACHE", str(tmp_path_factory.mktemp("cache")))
    with pytest.raises(InputError, match="cannot load the model"):
        HuggingFaceTagger(str(tmp_path))
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    config = transformers.BertConfig(hidden_size=12, num_hidden_layers=1, intermediate_size=4)
    for part in (tokenizer, transformers.BertModel(config)):
        part.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not trained for token classification"):
        HuggingFaceTagger(str(tmp_path))


def test_spacy_keeps_its_entities_and_scores_all_18_labels():
    tagger = SpacyTagger("en_core_web_sm")
    found = tagger.tag(TEXTS)
    assert_distributions(found, tagger.nlp.get_pipe("ner").labels)
    for text, mentions in zip(TEXTS, found, strict=True):
        entities = tagger.nlp(text.lstrip()).ents
        assert labelled(text, mentions) == [(each.text, each.label_) for each in entities]
        assert mentions == tagger.tag([text])[0]
        for mention in mentions:  # the label leads by its own score, not by a tie
            first, second, *_ = mention["types"].values()
            assert first > second

    tagger.nlp.max_length = 100
    text = "Angela Merkel gave a long talk about the weather. " * 9
    assert labelled(text, tagger.tag([text])[0]) == [("Angela Merkel", "PERSON")] * 9


def test_a_spacy_pipeline_that_sets_no_entities_is_refused():
    with pytest.raises(InputError, match="sets entities"):
        SpacyTagger("blank:en")
    with pytest.raises(InputError, match="cannot load the spaCy pipeline"):
        SpacyTagger("no_such_pipeline")


@pytest.mark.parametrize("factory", ["ner", "beam_ner"])
def test_spacy_recovers_the_odds_that_a_listening_recogniser_was_trained_on(factory):
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("tok2vec")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    config = {"model": {"tok2vec": listener}}
    nlp.add_pipe(factory, config=config | ({"beam_density": 0.0} if factory == "beam_ner" else {}))
    examples = [
        Example.from_dict(nlp.make_doc("We like Lincoln."), {"entities": [(8, 15, label)]})
        for label in ("ORG", "ORG", "ORG", "PER")
    ]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(60):
        nlp.update(examples, sgd=optimizer)

    text = "We like Lincoln. We like Lincoln."
    (mentions,) = SpacyTagger(nlp).tag([text])
    assert labelled(text, mentions) == [("Lincoln", "ORG")] * 2
    assert all(0.05 < mention["types"]["PER"] < 0.45 for mention in mentions)


@pytest.mark.parametrize("use_crf", [False, True])
def test_flair_agrees_with_its_own_spans(use_crf, tmp_path, capfd):
    import torch
    from flair.data import Dictionary, Sentence
    from flair.embeddings import OneHotEmbeddings
    from flair.models import SequenceTagger

    torch.manual_seed(0)
    sentence = Sentence("Abraham Lincoln is in Michigan .")
    sentence[0:2].add_label("ner", "PER")
    sentence[4:5].add_label("ner", "LOC")
    words, labels = Dictionary(), Dictionary(add_unk=False)
    for token in sentence:
        words.add_item(token.text)
    for label in ("PER", "LOC", "ORG"):
        labels.add_item(label)
    labels.span_labels = True
    embeddings = OneHotEmbeddings(words, embedding_length=16)
    model = SequenceTagger(
        embeddings, labels, "ner", use_rnn=False, use_crf=use_crf, word_dropout=0, locked_dropout=0
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
    for _ in range(40):
        optimizer.zero_grad()
        sentence.clear_embeddings()
        model.forward_loss([sentence])[0].backward()
        optimizer.step()
    model.save(tmp_path / "tagger.pt")
    capfd.readouterr()

    line = "Abraham\u200b  Lincoln is in Michigan."
    texts = [f"\n {line}\n\n{line} {line}", "", line]
    found = FlairTagger(str(tmp_path / "tagger.pt")).tag(texts)
    expected = [("Abraham\u200b  Lincoln", "PER"), ("Michigan", "LOC")]
    assert list(map(labelled, texts, found)) == [expected * 3, [], expected]
    assert_distributions(found, ["PER", "LOC", "ORG"])
    assert np.min([max(each["types"].values()) for each in found[0]]) > 0.5
    assert capfd.readouterr().out == ""  # standard output carries the records
