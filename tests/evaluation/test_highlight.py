"""One document as highlighted text, for notebooks."""

from lxml import html

from typelink.evaluation.report import highlight


def parsed(record):
    return html.fragment_fromstring(highlight(record), create_parent="body")


def test_a_change_shows_its_new_link_by_name_and_the_old_one_in_a_tooltip():
    lincoln = {"start": 0, "end": 7, "types": "ORG", "links": {"Abraham_Lincoln": 0.6, "Q2": 0.4}}
    lincoln |= {"link_names": {"Q2": "Lincoln Motors"}, "type": "ORG", "link": "Q2"}
    ohio = {"start": 14, "end": 18, "type": "LOC", "link": "Ohio", "changed": []}
    body = parsed({"text": "Lincoln is in Ohio.", "mentions": [ohio, lincoln]})
    assert list(body.find("div").itertext()) == [
        *["Lincoln", "ORG", "Lincoln Motors", " is in ", "Ohio", "LOC", "."]
    ]
    [changed] = body.find_class("changed")
    assert "The tools said: ORG Abraham Lincoln" in changed.get("title")


def test_markup_stays_text():
    markup = '</style></div>"><img src=x onerror=alert(1)>&amp;'
    mention = {"start": 0, "end": len(markup), "types": "PER", "links": "Aa", "type": markup}
    mention |= {"link": "Bb", "link_names": {"Bb": markup}, "explanation": {"reason": markup}}
    body = parsed({"text": markup * 2, "mentions": [mention]})
    assert [node.tag for node in body.iter()] == ["body", "style", "div", "mark", "small", "small"]
    assert list(body.find("div").itertext()) == [markup] * 4
    assert body.find("div/mark").get("title").endswith(markup)


def test_overlaps_no_text_and_no_mentions():
    spans = [{"start": 8, "end": 13}, {"start": 0, "end": 13}]
    [nested] = parsed({"text": "Bank of Japan", "mentions": spans}).find_class("nested")
    assert nested.text == "Japan"
    assert parsed({"mentions": spans[:1]}).findtext("div/mark") == "[8–13]"
    assert parsed({"text": "Nothing.", "mentions": []}).findtext("div") == "Nothing."
