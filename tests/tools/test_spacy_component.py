import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

from typelink import InputError

pytestmark = pytest.mark.heavy

LINCOLN = "Lincoln is based in Michigan."


@pytest.fixture
def blank():
    import spacy

    return spacy.blank("en")


def tagged(nlp, text, *entities):
    """A doc as an earlier component left it. Each entity is (name, label) or with its link too."""
    doc = nlp.make_doc(text)
    doc.ents = [
        doc.char_span(text.index(name), text.index(name) + len(name), *rest)
        for name, *rest in entities
    ]
    return doc


def choices(doc):
    return [(entity.text, entity.label_, entity.kb_id_) for entity in doc.ents]


def details(doc):
    return [entity._.typelink for entity in doc.ents]


@pytest.fixture(scope="module")
def english(small_kb):
    import spacy

    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("typelink", config={"kb": str(small_kb), "linker": "names"})
    return nlp


def test_a_real_pipeline_is_revised_and_dates_are_untouched(english):
    doc = english("Lincoln is based in Michigan. On Monday, Netflix said hello.")
    assert choices(doc) == [
        ("Lincoln", "ORG", "Lincoln_Motor_Company"),
        ("Michigan", "GPE", "Michigan"),
        ("Monday", "DATE", ""),
        ("Netflix", "ORG", "Netflix"),
    ]
    first = details(doc)[0]
    assert first["original"] == {"type": "ORG", "link": "Abraham_Lincoln"}
    assert (first["changed"], len(first["types"])) == (["link"], 18)
    assert 0 < first["confidence"] <= 1


def test_pipe_and_processes_equal_single_calls(english):
    texts = [LINCOLN, "", "Nothing here.", "San Jose beat Michigan in the United States."] * 3
    single = [(choices(doc), details(doc)) for doc in map(english, texts)]
    for processes in (1, 2):
        docs = english.pipe(texts, batch_size=3, n_process=processes)
        assert [(choices(doc), details(doc)) for doc in docs] == single


def test_a_pickled_pipeline_reopens_its_files(blank, small_kb):
    blank.add_pipe("typelink", config={"kb": str(small_kb), "linker": "names"})
    expected = choices(blank(tagged(blank, LINCOLN, ("Lincoln", "ORG"))))
    copy = pickle.loads(pickle.dumps(blank))
    assert choices(copy(tagged(copy, LINCOLN, ("Lincoln", "ORG")))) == expected


def test_a_saved_pipeline_carries_its_files(blank, small_kb, tmp_path):
    kb, labels = shutil.copy(small_kb, tmp_path / "own.kb"), tmp_path / "labels.json"
    labels.write_text(json.dumps({"types": {"ORG": ["FIRM"]}}))
    blank.add_pipe("entity_ruler").add_patterns([{"label": "FIRM", "pattern": "Lincoln"}])
    blank.add_pipe("typelink", config={"kb": str(kb), "labels": str(labels), "linker": "names"})
    blank.to_disk(tmp_path / "saved")
    kb.unlink()
    labels.unlink()
    (tmp_path / "saved").rename(tmp_path / "moved")

    script = (
        "import spacy; spacy.load('moved').to_disk('moved'); "
        "print(spacy.load('moved')('Lincoln').ents[0].kb_id_)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout == "Lincoln_Motor_Company\n", run.stderr


def test_the_pipelines_own_link_is_the_tools_best_in_its_own_spelling(blank, small_kb):
    config = {"kb": str(small_kb), "linker": "names", "method": "tools"}
    own = "http://dbpedia.org/resource/Lincoln,_England"
    doc = tagged(blank, LINCOLN, ("Lincoln", "ORG", own), ("Michigan", "GPE", "NIL"))
    blank.add_pipe("typelink", config=config)(doc)
    assert choices(doc) == [("Lincoln", "ORG", own), ("Michigan", "GPE", "NIL")]
    assert list(details(doc)[0]["links"]) == [own, "Abraham_Lincoln", "Lincoln_Motor_Company"]
    assert [each["changed"] for each in details(doc)] == [[], []]


def test_the_entity_linkers_knowledge_base_gives_the_alternatives(blank, small_kb):
    from spacy.kb import InMemoryLookupKB

    kb = InMemoryLookupKB(blank.vocab, 1)
    priors = {"Abraham_Lincoln": 0.5, "Lincoln_Motor_Company": 0.45}
    for entity in priors:
        kb.add_entity(entity, 1, [1])
    kb.add_alias("Lincoln", list(priors), list(priors.values()))
    blank.add_pipe("sentencizer")
    linker = blank.add_pipe(
        "entity_linker", config={"incl_context": False, "entity_vector_length": 1}
    )
    linker.set_kb(lambda vocab: kb)
    blank.add_pipe("typelink", config={"kb": str(small_kb)})
    doc = blank(tagged(blank, LINCOLN, ("Lincoln", "ORG")))
    assert choices(doc) == [("Lincoln", "ORG", "Lincoln_Motor_Company")]
    assert details(doc)[0]["original"]["link"] == "Abraham_Lincoln"


def test_spotlight_gives_candidates_and_classes(blank, spotlight):
    blank.add_pipe("typelink", config={"linker": f"spotlight:{spotlight.url}"})
    doc = tagged(blank, LINCOLN, ("Lincoln", "ORG", "Abraham Lincoln"))
    assert choices(blank(doc)) == [("Lincoln", "ORG", "Lincoln_Motor_Company")]


@pytest.mark.parametrize("extension", [None, "kb_qid"])
def test_report_1_qids_and_a_sparql_endpoint(blank, wikidata, extension):
    from spacy.tokens import Span

    Span.set_extension("kb_qid", default=None, force=True)
    doc = tagged(blank, "Tolkien taught at Oxford.", ("Tolkien", "GPE"), ("Oxford", "GPE"))
    for entity, qid in zip(doc.ents, ["Q892", "Q34217"], strict=True):
        if extension:
            entity._.kb_qid = qid
        else:
            entity[0].ent_kb_id_ = qid
    blank.add_pipe("typelink", config={"kb": wikidata.url, "link_extension": extension})(doc)
    assert choices(doc) == [("Tolkien", "PERSON", "Q892"), ("Oxford", "GPE", "Q34217")]
    assert [each["changed"] for each in details(doc)] == [["type"], []]
    assert details(doc)[0]["original"] == {"type": "GPE", "link": "Q892"}


def extended(blank, small_kb, value, **options):
    from spacy.tokens import Span

    Span.set_extension("kb_ents", default=None, force=True)
    config = {"kb": str(small_kb), "link_extension": "kb_ents", "options": options}
    doc = tagged(blank, LINCOLN, ("Lincoln", "ORG"))
    doc.ents[0]._.kb_ents = value
    return blank.add_pipe("typelink", config=config)(doc).ents[0]


@pytest.mark.parametrize(
    "candidates",
    [
        [("Abraham_Lincoln", 1.0), ("Lincoln_Motor_Company", 0.98)],
        (["Abraham_Lincoln", np.float32(0.55)], ["Lincoln_Motor_Company", np.float32(0.45)]),
        {"Lincoln_Motor_Company": 0.45, "Abraham_Lincoln": 0.55},
        ["Abraham_Lincoln", "Lincoln_Motor_Company"],
    ],
)
def test_case_candidate_list_extension(blank, small_kb, candidates):
    entity = extended(blank, small_kb, candidates)
    assert entity.kb_id_ == "Lincoln_Motor_Company"
    assert entity._.typelink["original"]["link"] == "Abraham_Lincoln"
    assert entity._.kb_ents is candidates


@pytest.mark.parametrize(
    ("value", "link"), [([], ""), ("", ""), (307, "307"), (("X", 0.9), "X"), ([(307, 0.9)], "307")]
)
def test_an_extension_with_one_link_or_none(blank, small_kb, value, link):
    entity = extended(blank, small_kb, value, flag_only=True)
    assert (entity.kb_id_, entity._.kb_ents) == (link, value)


@pytest.mark.parametrize("value", [[("X", 0.9, "extra")], 0.5, object(), [object()]])
def test_an_extension_that_holds_something_else_is_named(blank, small_kb, value):
    with pytest.raises(InputError, match=r"'kb_ents' holds .* \(id, score\) pairs"):
        extended(blank, small_kb, value)


def test_the_pipelines_link_leads_scores_of_any_scale(blank, small_kb):
    import spacy

    class Similar:
        def link(self, documents):
            documents[0]["mentions"][0]["links"] = {"Netflix": 61, "Lincoln,_England": 100}

    spacy.registry.misc("similar")(Similar)
    config = {"kb": str(small_kb), "linker": {"@misc": "similar"}, "method": "tools"}
    doc = tagged(blank, LINCOLN, ("Lincoln", "ORG", "Abraham_Lincoln"))
    (mention,) = details(blank.add_pipe("typelink", config=config)(doc))
    assert mention["links"] == ["Abraham_Lincoln", "Lincoln,_England", "Netflix"]


def test_a_downloaded_knowledge_base_by_name(blank, small_kb, tmp_path, monkeypatch):
    import spacy

    monkeypatch.setenv("TYPELINK_HOME", str(tmp_path))
    stored = shutil.copy(small_kb, tmp_path / "dbpedia.kb")
    blank.add_pipe("typelink", config={"kb": "dbpedia", "linker": "names"})
    blank.to_disk(tmp_path / "saved")
    stored.unlink()
    for nlp in (blank, spacy.load(tmp_path / "saved")):
        assert (
            nlp(tagged(nlp, LINCOLN, ("Lincoln", "ORG"))).ents[0].kb_id_ == "Lincoln_Motor_Company"
        )


def test_the_names_linker_sends_no_text_to_an_endpoint(blank, wikidata):
    blank.add_pipe("typelink", config={"kb": wikidata.url, "linker": "names"})
    blank(tagged(blank, "Jane met Tolkien.", ("Jane", "PERSON"), ("Tolkien", "PERSON", "Q892")))
    assert b"Q892" in b"".join(wikidata.bodies)
    assert b"Jane" not in b"".join(wikidata.bodies)


@pytest.mark.parametrize("factory", ["entity_ruler", "span_ruler"])
@pytest.mark.parametrize(("lock", "label"), [(True, "GPE"), (False, "PERSON")])
def test_rules_are_locked_unless_told_otherwise(blank, small_kb, factory, lock, label):
    ruler = blank.add_pipe(
        factory, config={"annotate_ents": True} if factory == "span_ruler" else {}
    )
    ruler.add_patterns([{"label": "GPE", "pattern": "Tolkien", "id": "rule-1"}])
    blank.add_pipe("typelink", config={"kb": str(small_kb), "linker": "names", "lock_rules": lock})
    (entity,) = blank("Tolkien wrote.").ents
    assert (entity.label_, entity.id_) == (label, "rule-1")


def test_a_rulers_own_label_chooses_the_link(blank, small_kb):
    blank.add_pipe("entity_ruler").add_patterns([{"label": "city", "pattern": "San Jose"}])
    blank.add_pipe("typelink", config={"kb": str(small_kb), "linker": "names"})
    assert choices(blank("San Jose")) == [("San Jose", "city", "San_Jose,_California")]


def test_a_span_can_be_locked(blank, small_kb):
    component = blank.add_pipe("typelink", config={"kb": str(small_kb), "linker": "names"})
    doc = tagged(blank, LINCOLN, ("Lincoln", "ORG", "Abraham_Lincoln"), ("Michigan", "GPE"))
    for entity in doc.ents:
        entity._.typelink_locked = ["type", "link"]
    expected = [("Lincoln", "ORG", "Abraham_Lincoln"), ("Michigan", "GPE", "")]
    assert choices(component(doc)) == expected


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"link_extension": "missing"}, "spans have no extension 'missing'"),
        ({"linker": "python:own:Linker"}, "register your linker with spaCy"),
        ({"linker": "names"}, "needs a knowledge base"),
    ],
)
def test_a_bad_config_is_named(blank, config, message):
    component = blank.add_pipe("typelink", config=config)
    with pytest.raises(InputError, match=message):
        component(tagged(blank, LINCOLN, ("Lincoln", "ORG")))


def test_a_rulers_own_labels_are_kept(small_kb):
    import spacy

    nlp = spacy.load("en_core_web_sm")
    ruler = nlp.add_pipe("entity_ruler", before="ner")
    ruler.add_patterns([{"label": "DRUG", "pattern": "aspirin"}])
    nlp.add_pipe("typelink", config={"kb": str(small_kb), "linker": "names"})
    assert choices(nlp(f"{LINCOLN} It sells aspirin.")) == [
        ("Lincoln", "ORG", "Lincoln_Motor_Company"),
        ("Michigan", "GPE", "Michigan"),
        ("aspirin", "DRUG", ""),
    ]


def test_a_saved_pipeline_carries_several_knowledge_bases_and_corrections(
    blank, small_kb, tmp_path
):
    import spacy

    from typelink import build_kb

    (own := tmp_path / "own").mkdir()
    (own / "types.tsv").write_text("Zork\tCompany\n")
    (own / "fixes.csv").write_text("name,link\nLincoln,Abraham_Lincoln\n")
    build_kb(own / "own.kb", types=own / "types.tsv")
    kbs = [str(own / "own.kb"), shutil.copy(small_kb, str(own))]
    config = {"kb": kbs, "corrections": str(own / "fixes.csv"), "linker": "names"}
    blank.add_pipe("typelink", config=config)
    blank.to_disk(tmp_path / "saved")
    shutil.rmtree(own)
    nlp = spacy.load(tmp_path / "saved")
    names = [("Lincoln", "ORG"), ("Zork", "ORG"), ("Michigan", "GPE")]
    doc = nlp(tagged(nlp, "Lincoln and Zork are in Michigan.", *names))
    ids = [each["entity_id"] for each in details(doc)]
    assert ids == [each.kb_id_ for each in doc.ents] == ["Abraham_Lincoln", "Zork", "Michigan"]


def test_a_config_cannot_import_a_judge(blank):
    with pytest.raises(InputError, match="register your judge"):
        blank.add_pipe("typelink", config={"options": {"ask": "python:os:abort"}})
