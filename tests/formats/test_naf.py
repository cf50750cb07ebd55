import json
import re
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest


def naf(text, layers, offset=len):
    """A file with a word and a term for each run of characters other than space."""
    words = list(enumerate(re.finditer(r"\S+", text), 1))
    forms = "".join(
        f'<wf id="w{n}" offset="{offset(text[: word.start()])}" length="{offset(word[0])}">'
        f"{escape(word[0])}</wf>"
        for n, word in words
    )
    terms = "".join(
        f'<term id="t{n}" lemma="{word[0].removesuffix("d")}" '
        f'pos="{"P" if word[0] == "in" else "N"}">'
        f'<span><target id="w{n}"/></span></term>'
        for n, word in words
    )
    return f"<NAF><raw>{escape(text)}</raw><text>{forms}</text><terms>{terms}</terms>{layers}</NAF>"


def span(*terms, head=None):
    yes = ' head="yes"'
    targets = "".join(f'<target id="t{n}"{yes * (n == head)}/>' for n in terms)
    return f"<span>{targets}</span>"


def refs(*references):
    tags = (
        f'<externalRef resource="{resource}" reference="{name}" confidence="{score}"/>'
        for resource, name, score in references
    )
    return f"<externalReferences>{''.join(tags)}</externalReferences>"


def entity(label, terms, *references):
    links = refs(*references) if references else ""
    return f'<entity type="{label}"><references>{span(*terms)}</references>{links}</entity>'


def entities(*members):
    return f"<entities>{''.join(members)}</entities>"


@pytest.mark.parametrize("offset", [len, lambda text: len(text.encode("utf-16-le")) // 2])
@pytest.mark.parametrize("gap", [" ", "\n", "\r\n"])
def test_offsets_however_the_producer_counted(save, convert, offset, gap):
    text = gap.join(["😀😀", "see", "New", "York"])
    (record,) = convert(save("a.naf", naf(text, entities(entity("LOC", [3, 4])), offset)), "naf")
    (mention,) = record["mentions"]
    assert record["text"] == text
    assert text[mention["start"] : mention["end"]] == f"New{gap}York"


def test_words_that_contradict_the_text_are_refused(save, refusal):
    file = naf("see Rome", entities(entity("LOC", [2]))).replace("<raw>", "<raw>Now ")
    assert "a.naf, line 1: the word 'Rome' is placed at 4" in refusal(save("a.naf", file), "naf")


def test_links_come_from_one_resource(save, convert):
    references = [("rerank", "B", 1.0), ("spotlight", "A", 0.6), ("spotlight", "B", 0.4)]
    path = save("a.naf", naf("Rome", entities(entity("LOC", [1], *references))))
    assert convert(path, "naf")[0]["mentions"][0]["links"] == {"A": 0.6, "B": 0.4}
    assert convert(path, "naf", "--resource", "rerank")[0]["mentions"][0]["links"] == {"B": 1.0}
    gold = {"start": 0, "end": 4, "text": "Rome", "type": "LOC", "link": "A"}
    assert convert(path, "naf", "--gold")[0]["mentions"] == [gold]


def test_pikes_scored_types_values_and_linked_entities(save, convert):
    types = [("value-confidence", "LOCATION", 0.7), ("value-confidence", "ORGANIZATION", 0.3)]
    linked = "".join(
        f'<linkedEntity resource="dbpedia-candidates" reference="{name}" confidence="{score}" '
        f'spotted="true"><span><target id="w1"/></span>'
        f'<types><type source="DBpedia" label="{kind}"/></types></linkedEntity>'
        for name, score, kind in [("Rome", 0.8, "City"), ("AS_Roma", 0.2, "SoccerClub")]
    )
    layers = entities(
        entity("LOCATION", [1], *types), entity("CARDINAL", [2], ("value", "3.0", ""))
    )
    path = save("a.naf", naf("Rome 3", f"{layers}<linkedEntities>{linked}</linkedEntities>"))
    rome, three = convert(path, "naf")[0]["mentions"]
    assert rome["types"] == {"LOCATION": 0.7, "ORGANIZATION": 0.3}
    assert rome["links"] == {"Rome": 0.8, "AS_Roma": 0.2}
    assert rome["classes"] == {"Rome": ["DBpedia:City"], "AS_Roma": ["DBpedia:SoccerClub"]}
    assert "links" not in three


def test_chains_roles_and_frames(save, convert):
    def framenet(*names):
        return refs(*(("FrameNet", name, "") for name in names))

    layers = (
        entities(entity("ORG", [2]), entity("PER", [5]), entity("LOC", [7]))
        + '<deps><dep from="t2" to="t1"/></deps><coreferences>'
        + f'<coref>{span(1, 2)}{span(3)}</coref><coref type="event">{span(4)}{span(5)}</coref>'
        + f"</coreferences><srl><predicate>{span(4)}{framenet('Hiring', 'Renting')}"
        + f'<role semRole="A0">{span(3)}{framenet("Hiring@Employer", "Renting@Lessee")}</role>'
        + f'<role semRole="A1">{span(5)}{framenet("Hiring@Employee")}</role>'
        + f'<role semRole="AM-LOC">{span(6, 7, head=6)}</role></predicate></srl>'
    )
    (record,) = convert(save("a.naf", naf("Tiny Acme it hired Ada in Rome", layers)), "naf")
    assert [(each["text"], each.get("roles")) for each in record["mentions"]] == [
        ("Acme", None),
        ("it", {"hire:Arg0": 1.0}),
        ("Ada", {"hire:Arg1": 1.0}),
        ("Rome", {"hire:Argm-LOC": 1.0}),
    ]
    assert record["coreference"] == [{"mentions": [0, 1]}]
    labelings = [
        {"roles": ["Hiring@Employer", "Hiring@Employee", None], "score": 0.5},
        {"roles": ["Renting@Lessee", None, None], "score": 0.5},
    ]
    assert record["frames"] == [{"arguments": [1, 2, 3], "labelings": labelings}]


@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY x SYSTEM "file://{own}">]', '[<!ENTITY x "a">]', 'SYSTEM "{own}"']
)
def test_entities_are_never_resolved(save, refusal, doctype):
    own = save("own.dtd", '<!ENTITY x "marker">')
    path = save("a.naf", f"<!DOCTYPE NAF {doctype.format(own=own)}><NAF><raw>a &x; b</raw></NAF>")
    assert "entities are never expanded" in refusal(path, "naf")


def test_a_doctype_alone_is_fine_and_deep_nesting_is_not(save, convert, refusal):
    assert convert(save("a.naf", '<!DOCTYPE NAF SYSTEM "naf.dtd"><NAF/>'), "naf")
    assert "depth" in refusal(save("b.naf", "<NAF>" * 999 + "</NAF>" * 999), "naf")


def test_writing_back_changes_only_the_choices(examples, save, cli, convert):
    original = examples / "lincoln.naf"
    (record,) = convert(original, "naf")
    record["mentions"][0] |= {"type": 'A"<&', "link": "Lincoln_Motor_Company", "confidence": 0.25}
    record["mentions"][1] |= {"link": None}
    record["mentions"].append({"start": 11, "end": 16, "type": "MISC"})
    arguments = ["convert", save("r.jsonl", json.dumps(record)), "--from=records", "--to=naf"]
    result = cli(*arguments, "--original", original)
    assert "no place for, left out: 1" in result.err

    before, after = original.read_text().splitlines(), result.out.splitlines()
    assert [line for line in before if line not in after] == [
        '    <entity id="e1" type="ORGANIZATION">'
    ]
    lincoln, michigan = ElementTree.fromstring(result.out).iter("entity")
    assert lincoln.get("type") == 'A"<&'
    assert lincoln.find("*/externalRef").attrib == {
        "resource": "typelink",
        "reference": "http://dbpedia.org/resource/Lincoln_Motor_Company",
        "confidence": "0.25",
    }
    assert michigan.find("*/externalRef").get("reference") == "NIL"

    written = save("written.naf", result.out)
    assert cli(*arguments, "--original", written).out == result.out
    assert [each["link"] for each in convert(written, "naf", "--gold")[0]["mentions"]] == [
        "http://dbpedia.org/resource/Lincoln_Motor_Company",
        None,
    ]
    assert convert(written, "naf", "--resource", "spotlight_v1") == convert(original, "naf")


def test_one_records_file_goes_back_into_a_folder(save, cli, refusal, tmp_path):
    for name in ("Rome", "Oslo"):
        save(f"in/{name}/a.naf", naf(name, entities(entity("LOC", [1]))))
    records = tmp_path / "r.jsonl"
    cli("convert", tmp_path / "in", "--from=naf", "-o", records)
    records.write_text(records.read_text().replace('"types"', '"link":"X","types"', 1))
    back = ["--to=naf", "--original", tmp_path / "in"]
    assert "write to a folder" in refusal(records, "records", *back)
    assert "is an input" in refusal(records, "records", *back, "-o", tmp_path / "in")
    assert "--original" in refusal(records, "records", "--to=naf")
    cli("convert", records, "--from=records", *back, "-o", tmp_path / "out")
    assert "resource/X" in (tmp_path / "out/Oslo/a.naf").read_text()
    assert "resource/X" not in (tmp_path / "out/Rome/a.naf").read_text()


def test_an_entity_with_no_candidates_gets_its_type_and_no_link(save, cli, convert):
    original = save("a.naf", naf("Rome", entities(entity("PER", [1]))))
    mention = {"start": 0, "end": 4, "type": "LOC", "link": None, "link_status": "no-candidates"}
    records = save("r.json", {"id": "a", "mentions": [mention]})
    written = cli("convert", records, "--from=records", "--to=naf", "--original", original).out
    assert convert(save("b.naf", written), "naf")[0]["mentions"] == [
        {"start": 0, "end": 4, "text": "Rome", "types": "LOC"}
    ]


def test_parts_of_compounds_and_multiwords(save, convert):
    parts = (
        '<subtoken id="w1.1" offset="0" length="4">Oslo</subtoken>'
        '<subtoken id="w1.2" offset="4" length="4">tour</subtoken>'
    )
    components = (
        '<component id="t1.1"><span><target id="w1.1"/></span></component>'
        '<component id="t1.2" lemma="tour"/>'
    )
    layers = (
        f'<multiwords><mw id="t9"><component id="c1">{span(2)}</component>'
        f'<component id="c2">{span(3)}</component></mw></multiwords>'
        f"{entities(entity('LOC', ['1.1']), entity('PER', [9]))}"
        f'<srl><predicate>{span("1.2")}<role semRole="A1">{span("1.1")}</role></predicate></srl>'
    )
    file = naf("Oslotour Bo Reed", layers).replace("</wf>", f"\n {parts}</wf>", 1)
    (record,) = convert(save("a.naf", file.replace("</term>", f"{components}</term>", 1)), "naf")
    assert [(each["text"], each.get("roles")) for each in record["mentions"]] == [
        ("Oslo", {"tour:Arg1": 1.0}),
        ("Bo Reed", None),
    ]
