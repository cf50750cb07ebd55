"""Against GLiNER itself, with a tiny model that is trained here."""

import json
import random
import re

import pytest

from typelink import InputError
from typelink.records import best
from typelink.tools import GlinerTagger

pytestmark = [pytest.mark.heavy, pytest.mark.filterwarnings("error:.*truncated")]

LABELS = ["politician", "city"]
NAMES = {"Abraham Lincoln": "politician", "Oslo": "city"}
FILLERS = ["we", "saw", "and", ".", "then", "zzzzzz"]


def sentence(rng, length):
    return [rng.choice([*NAMES, *FILLERS]) for _ in range(length)]


def train(tmp_path_factory, steps, **kind):
    import torch
    import transformers
    from gliner import GLiNER, GLiNERConfig

    torch.manual_seed(0)
    rng, encoder = random.Random(0), tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LABELS, *FILLERS[:-1], "z", "##z"]
    (encoder / "vocab.txt").write_text("\n".join([*words, "abraham", "lincoln", "oslo"]))
    tokenizer = transformers.BertTokenizerFast(str(encoder / "vocab.txt"), model_max_length=96)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(len(tokenizer), num_hidden_layers=1, **sizes)
    for part in (tokenizer, transformers.BertModel(config)):
        part.save_pretrained(encoder)
    settings = {"hidden_size": 32, "max_width": 3, "max_len": 64, "dropout": 0.0} | kind
    model = GLiNER.from_config(GLiNERConfig(model_name=str(encoder), **settings).to_dict())

    def example():
        tokens, spans = [], []
        for part in sentence(rng, rng.randint(3, 40)):
            if part in NAMES:
                spans.append([len(tokens), len(tokens) + part.count(" "), NAMES[part]])
            tokens += part.split()
        return {"tokenized_text": tokens, "ner": spans}

    collate = model.data_collator_class(model.config, model.data_processor, prepare_labels=True)
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        model(**collate([example() for _ in range(8)], entity_types=[LABELS] * 8)).loss.backward()
        optimizer.step()
    model.save_pretrained(folder := tmp_path_factory.mktemp("gliner"))
    return str(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return train(tmp_path_factory, 150)


@pytest.fixture(scope="module")
def tagger(folder):
    return GlinerTagger(folder, LABELS)


def labelled(text, mentions):
    return [(text[each["start"] : each["end"]], best(each["types"])) for each in mentions]


def test_it_finds_what_gliner_finds_with_every_label_scored(tagger, folder):
    from gliner import GLiNER

    texts = [" we saw Abraham\r\nLincoln and then Oslo.", "", " \n"]
    mentions, *blank = tagger.tag(texts)
    own = GLiNER.from_pretrained(folder).predict_entities(texts[0], LABELS)
    assert labelled(texts[0], mentions) == [(each["text"], each["label"]) for each in own]
    assert (len(mentions), blank, tagger.tag([])) == (2, [[], []], [])
    for mention in mentions:
        assert mention["types"].keys() == set(LABELS)
        assert sum(mention["types"].values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("filler", ["zzzzzz", "we"], ids=["tokens", "words"])
def test_a_text_past_either_limit_loses_no_name(tagger, filler):
    parts = [filler if each == "zzzzzz" else each for each in sentence(random.Random(1), 1500)]
    text = " ".join(parts)
    (mentions,) = tagger.tag([text])
    spans = [text[each["start"] : each["end"]] for each in mentions]  # a tiny model may join two
    assert re.findall("|".join(NAMES), "|".join(spans)) == [each for each in parts if each in NAMES]


@pytest.mark.parametrize("span_mode", ["markerV0", "token_level"])
@pytest.mark.parametrize("relations_layer", [None, "dot"])
def test_each_kind_of_model_keeps_its_doubt(tmp_path_factory, span_mode, relations_layer):
    from gliner import GLiNER

    folder = train(tmp_path_factory, 0, span_mode=span_mode, relations_layer=relations_layer)
    text, model = "we saw Abraham Lincoln and then Oslo.", GLiNER.from_pretrained(folder)
    own = model.inference([text], LABELS, threshold=0.3)
    (own,) = own[0] if relations_layer else own
    (mentions,) = GlinerTagger(model, LABELS, threshold=0.3).tag([text])
    assert labelled(text, mentions) == [(each["text"], each["label"]) for each in own] != []
    assert all(each["types"].keys() == set(LABELS) for each in mentions)
    assert all(max(each["types"].values()) < 0.9 for each in mentions)


def test_the_command(cli, folder, small_kb, tmp_path):
    (tmp_path / "a.txt").write_text("we saw Abraham Lincoln.")
    flags = [f"--tagger=gliner:{folder}", "--tagger-labels=politician, city", f"--kb={small_kb}"]
    (mention,) = json.loads(cli("annotate", tmp_path / "a.txt", *flags).out)["mentions"]
    assert (mention["type"], mention["link"]) == ("politician", "Abraham_Lincoln")


def test_misuse_is_named(folder, tmp_path):
    with pytest.raises(InputError, match="cannot load the GLiNER model"):
        GlinerTagger(str(tmp_path))
    with pytest.raises(InputError, match="give a list"):
        GlinerTagger(folder, "city")
    with pytest.raises(InputError, match="40 labels leave too few"):
        GlinerTagger(folder, [f"kind {number}" for number in range(40)])
