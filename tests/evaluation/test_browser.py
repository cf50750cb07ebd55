"""The report in headless Chromium."""

import shutil

import pytest

from tests.evaluation.corpora import document
from typelink import Reviser
from typelink.evaluation.report import write_report
from typelink.io import jsonl

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report. Any error in the page, or any request for more, fails the test."""
    page, path, trouble = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))

    def open_report(records, **settings):
        write_report(records, path, **settings)
        page.goto(path.as_uri())
        page.wait_for_selector("#filters button")
        return page

    yield open_report
    page.close()
    assert not trouble


def texts(page, selector):
    page.wait_for_selector("body[aria-busy=false]")
    return page.locator(selector).all_text_contents()


def revision(text, old, new, confidence=0.9, **more):
    links = {old[1]: 0.6, new[1] or "NIL": 0.4}
    choice = {"type": new[0], "link": new[1], "confidence": confidence}
    return {"text": text, "types": old[0], "links": links, **choice, **more}


def test_the_papers_example_before_and_after(show, examples):
    records = (entry.record for entry in jsonl.read(examples / "papers.jsonl"))
    revised = list(Reviser(method="jpark", explain=True).stream(records))
    page = show(revised)
    assert texts(page, "#list b") == ["Lincoln", "San Jose"]
    assert texts(page, "#text mark") == ["LincolnORGLincoln Motor Company", "MichiganLOC"]
    assert "Person" in texts(page, ".clashed")
    assert "Organisation" in texts(page, ".agreed")
    pairs = revised[0]["mentions"][0]["pairs"]
    cells = sorted((float(cell) for cell in texts(page, ".cell") if cell), reverse=True)
    assert cells == pytest.approx([pair["score"] for pair in pairs], abs=6e-4)
    assert texts(page, "tr:has(.cell.chosen) th") == ["Lincoln Motor Company"]
    assert texts(page, "tr:has(.cell.tools) th") == ["Abraham Lincoln"]
    page.click("[data-view=before]")
    assert texts(page, "#text mark")[0] == "LincolnORGAbraham Lincoln"
    page.click("#text mark >> nth=1")
    assert texts(page, "#mention h2") == ["Michigan"]
    page.keyboard.press("j")
    assert texts(page, "#document") == ["san-jose"]
    assert texts(page, "[data-filter=fixed], [data-view=gold], .gain") == []
    assert len(texts(page, ".confidence svg")) == 1


def test_filters_search_order_and_plots(show):
    aa, bb = ("PER", "Aa"), ("ORG", "Bb")
    rows = [
        revision("mended", aa, bb),
        revision("spoilt", aa, ("PER", None), 0.2),
        revision("right", aa, aa, 0.6),
        revision("missed", aa, aa, 0.4),
        revision("mended", aa, bb),
    ]
    page = show([document("d", *rows)], gold=[document("d", bb, aa, aa, bb, bb)])
    for name, expected in {
        "changed": ["mended", "spoilt", "mended"],
        "fixed": ["mended", "mended"],
        "broken": ["spoilt"],
        "wrong": ["spoilt", "missed"],
        "doubtful": ["spoilt", "missed"],
    }.items():
        page.click(f"[data-filter={name}]")
        assert texts(page, "#list b") == expected
    page.fill("#threshold", "0.7")
    page.select_option("#order", "high")
    assert texts(page, "#list b") == ["right", "missed", "spoilt"]
    page.click(".move")
    page.select_option("#order", "common")
    assert texts(page, "#list b, #list .times") == ["mended", "× 2"]
    page.fill("#search", "no such thing")
    assert texts(page, "#count") == ["No mention matches"]
    assert texts(page, ".lead") == ["+0.267 type+link F1, 0.400 → 0.667"]
    assert "could be chance" in texts(page, ".headline p")[0]
    assert (len(texts(page, "rect.gain")), len(texts(page, ".dot"))) == (5, 4)


def test_markup_stays_text(show):
    markup = '</script><img src="x" onerror="console.log(1)"><!--<script>&amp;'
    classes = {"agreed": [markup], "clashed": [markup]}
    mention = revision(
        markup, (markup, markup + "1"), (markup + "2", markup), start=0, end=len(markup)
    )
    mention["pairs"] = [{"type": mention["type"], "link": markup, "score": 1}]
    mention["explanation"] = {"reason": markup, "chosen": classes, "tools": classes}
    records = [document(markup, mention, text=markup * 2)]
    page = show(records, gold=records, title=markup)
    for part in ["#title", "#document", ".reason", ".agreed", ".clashed", ".name>h2", ".target"]:
        assert set(texts(page, part)) == {markup}
    assert texts(page, "#text") == [f"{markup}{markup}2{markup}{markup}"]
    assert texts(page, "img") == []


def test_emoji_overlaps_and_mentions_out_of_order(show):
    text = "😀 Bank of Japan and 𝒵 Corp."
    spans = [(20, 26), (10, 15), (2, 15)]
    page = show([{"text": text, "mentions": [{"start": a, "end": b} for a, b in spans]}] * 2)
    assert texts(page, "#text mark") == ["Bank of Japan", "Japan", "𝒵 Corp"]
    assert texts(page, "#text") == [text.replace("Japan", "JapanJapan")]


def test_no_mentions(show):
    assert texts(show([document("d")]), "#count") == ["No mention matches"]


def test_a_long_book_is_drawn_a_part_at_a_time(show):
    rows = [revision(f"name{n}.", ("PER", "Aa"), ("PER", f"B{n}")) for n in range(20_000)]
    rows[-1]["links"] |= {f"C{n}": 0.5 for n in range(98)}
    page = show([document("book", *rows)])
    page.click("#next")
    assert texts(page, "#count") == ["101–200 of 20,000"]
    assert page.locator("*").count() < 3000
    page.fill("#search", "NAME19999.")
    assert texts(page, "#mention h2") == ["name19999."]
    assert texts(page, "tr:has(.cell.chosen) th") == ["B19999"]
    assert "88 weaker candidates not shown." in texts(page, "#mention .hint")
    page.click(".more")
    assert texts(page, "#mention h2") == ["name19848."]
