"""The report in headless Chromium."""

import csv
import json
import shutil

import pytest

from tests.evaluation.corpora import document
from typelink import Reviser, build_kb
from typelink.evaluation import Corpus, compare
from typelink.evaluation.report import write_report
from typelink.evaluation.review import estimate_gain, write_sample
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
    page, path, trouble = (
        browser.new_page(offline=True, viewport={"width": 1440, "height": 900}),
        tmp_path / "report.html",
        [],
    )
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on(
        "request",
        lambda sent: sent.url.startswith((path.as_uri(), "blob:")) or trouble.append(sent.url),
    )

    def open_report(records, **settings):
        write_report(records, path, **settings)
        page.goto("about:blank")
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
    assert cells == pytest.approx([p["score"] for p in pairs if p["score"] >= 5e-4], abs=6e-4)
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
    mention["explanation"]["factors"] = [{"source": markup, "effect": 1, "text": markup}]
    records = [document(markup, mention, text=markup * 2)]
    page = show(records, gold=records, title=markup, setup={"Method": markup})
    assert texts(page, "#setup b, .factors li > :not(.effect)") == [markup] * 3
    for part in ["#title", "#document", ".reason", ".agreed", ".clashed", ".name>h2", ".target"]:
        assert set(texts(page, part)) == {markup}
    assert texts(page, "#text") == [f"{markup}{markup}2{markup}{markup}"]
    page.fill("#search", markup)
    page.reload()
    assert (texts(page, "#list b"), texts(page, "img")) == ([markup], [])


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
    assert "88 weaker candidates not shown." in texts(page, "#mention .hint")[0]
    page.click(".more")
    assert texts(page, "#mention h2") == ["name19848."]


AA, BB = ("PER", "Aa"), ("PER", "Bb")


def test_a_reason_leads_to_the_mention_that_gave_the_evidence(show):
    factors = [
        {"source": "document", "effect": 3.21, "text": "'Mo Salah' links here", "mention": 2},
        {"source": "linker", "effect": -1.5, "text": "the linker preferred Aa"},
    ]
    short = revision("Salah", AA, BB, start=50, end=55, link_source="document", links="Aa")
    short["explanation"] = {"reason": "Because.", "factors": factors}
    full = revision("Mo Salah", BB, BB, start=0, end=8)
    page = show([document("other", AA), document("d", short, revision("Egypt", AA, AA), full)])
    assert texts(page, ".factors .effect") == ["+3.2", "−1.5"]
    assert "another mention in this document" in texts(page, ".origin")[0]
    assert texts(page, "tr:has(.cell.chosen) th") == ["Bb"]
    for back in (page.go_back, lambda: page.click(".back")):
        page.click(".factors button")
        assert texts(page, "#mention h2, #text [aria-current]") == ["Mo SalahPER", "Mo Salah"]
        back()
        page.wait_for_selector(".factors")
        assert texts(page, "#mention h2") == ["Salah"]


def test_verdicts_survive_a_reload_and_export_as_the_sample_that_the_command_draws(show, tmp_path):
    rows = [revision(f'=é "{n}", x', AA, BB if n % 2 else AA) for n in range(300)]
    records = [document("d", *rows) | {"mentions": document("d", *rows)["mentions"][::-1]}]
    page = show(records)
    page.keyboard.press("r")  # outside the sample, a verdict would bias the estimate
    page.click("[data-filter=review]")
    drawn = texts(page, "#list b")
    for key in "rrwnrkw":
        page.keyboard.press(key)
    page.reload()
    assert texts(page, ".progress") == ["5 of 100 judged: 2 right, 2 wrong, 1 neither"]
    assert texts(page, "#list .badge") == ["right", "right", "wrong", "neither", "wrong"]
    assert texts(page, "#mention h2") == [drawn[5]]
    with page.expect_download() as download:
        page.click(".export")
    found = estimate_gain(download.value.path())
    assert (found.better, found.worse, found.same, found.unjudged) == (2, 2, 1, 95)
    assert (found.changes, found.mentions) == (150, 300)
    write_sample(records, tmp_path / "s.csv")
    ours, theirs = (
        [row[1:] for row in csv.reader(path.read_text("utf-8-sig").splitlines())]
        for path in (download.value.path(), tmp_path / "s.csv")
    )
    assert ours == theirs
    assert [row[0] for row in ours[1:]] == [f"'{words}" for words in drawn]
    page.click(".enlarge")
    assert texts(page, "#count") == ["1–100 of 150"]

    show([document("another", *rows)]).click("[data-filter=review]")
    assert texts(page, ".progress b") == ["0 of 100 judged"]


def test_the_address_keeps_the_mention_filter_and_search(show):
    page = show([document("d", *(revision(f"a&b {n}", AA, AA if n else BB) for n in range(30)))])
    page.click("[data-filter=all]")
    page.click("[data-view=before]")
    page.fill("#search", "a&b 2")
    page.click("#list li >> nth=3")
    parts = "#count, [aria-pressed=true], #list [aria-current] b, #mention h2"
    seen, address = texts(page, parts), page.url
    assert seen == ["all 11", "1–11 of 11", "a&b 22", "before", "a&b 22"]
    page.goto("about:blank")
    page.goto(address)
    assert (texts(page, parts), page.input_value("#search")) == (seen, "a&b 2")
    page.goto(address.partition("#")[0] + "#mention=99&filter=constructor&view=gold&order=x")
    page.reload()
    assert texts(page, "#mention h2") == ["a&b 0"]


def test_search(show):
    rows = [
        revision("Iranian", AA, BB),
        revision("Iran", AA, BB),
        revision("Łódź Müller", AA, AA),
        revision("Vanilla", AA, BB),
        revision("Nobody", AA, ("PER", None)),
        revision("Irani", AA, AA),
    ]
    page = show([document("d", *rows)])
    for query, expected in {
        "lodz MULLER": ["Łódź Müller"],  # which the filter, "changed", would hide
        "nil": ["Nobody", "Vanilla"],
        "no such thing": [],
        "írán": ["Iran", "Iranian"],
    }.items():
        page.fill("#search", query)
        assert texts(page, "#list b") == expected
        assert texts(page, "#mention h2") == expected[:1]
        assert bool(texts(page, "#text mark")) == bool(expected)
    page.keyboard.press("Enter")
    page.keyboard.press("j")
    assert (texts(page, "#mention h2"), page.input_value("#search")) == (["Iranian"], "írán")
    page.click("#about button")
    assert texts(page, "#list b") == ["Iran", "Iranian", "Irani"]


def test_a_broken_type_is_listed_though_its_link_was_wrong_already(show):
    rows = [revision("half", AA, ("ORG", "Aa")), revision("whole", BB, ("ORG", "Bb"))]
    page = show([document("d", *rows)], gold=[document("d", BB, BB)])
    page.click("[data-filter=broken]")
    assert texts(page, "#list .badge") == ["type broken", "broken"]
    assert texts(page, ".figure")[-1] == "1broken in type+link"


def test_a_merged_row_opens_each_of_its_mentions(show):
    page = show([document(name, revision("Europe", AA, BB)) for name in "abc"])
    page.select_option("#order", "common")
    seen = texts(page, "#document")
    page.keyboard.press("l")
    seen += texts(page, "#document")
    page.click("#list li")
    assert seen + texts(page, "#document, .member") == ["a", "b", "c", "3 of 3 in this row"]


def test_opaque_identifiers_are_shown_and_found_by_name(show, tmp_path):
    (tmp_path / "types.tsv").write_text("Q65\tQ515\nQ90\tQ515\n")
    (tmp_path / "labels.tsv").write_text("Q65\tLos Angeles\nQ515\tcity\n")
    kb = build_kb(tmp_path / "q.kb", types=tmp_path / "types.tsv", labels=tmp_path / "labels.tsv")
    mention = revision("LA", ("LOC", "Q90"), ("LOC", "Q65"), link_names={"Q90": "Paris"})
    mention["explanation"] = {"chosen": {"agreed": ["Q515"]}}
    page = show([document("d", mention)], kb=kb)
    page.fill("#search", "angeles")
    assert texts(page, "#list .link") == texts(page, ".grid th[scope]") == ["Paris", "Los Angeles"]
    assert texts(page, ".agreed") == ["city"]


@pytest.mark.parametrize(
    ("links", "column"),
    [
        ({"Bb": -7.5, "Aa": -0.25, "Cc": -12345}, ["-.250", "-7.500", "-12.3K"]),
        ([{"id": "Aa", "score": 2}, {"id": "Bb", "score": 1}], ["2.000", "1.000"]),
        (["Aa", "Bb"], ["", ""]),
        ({"--NME--": 0.75, "Bb": 0.25}, [".750", ".250"]),
    ],
)
def test_candidates_of_any_shape_line_the_grid(show, links, column):
    page = show([document("d", revision("x", AA, BB, links=links))])
    assert texts(page, "th[scope] + .given") == column


def in_sight(page, selector):
    """Whether the elements lie whole within the window and within their pane."""
    page.wait_for_selector("body[aria-busy=false]")
    return page.locator(selector).evaluate_all(
        """nodes => nodes.length > 0 && nodes.every(node => {
            const box = node.getBoundingClientRect();
            const pane = node.closest(".scroll").getBoundingClientRect();
            return box.top >= Math.max(0, pane.top) - 1 && box.left >= pane.left
                && box.bottom <= Math.min(innerHeight, pane.bottom) + 1
                && box.right <= Math.min(innerWidth, pane.right);
        })"""
    )


def crowded():
    types = {f"WORK_OF_ART_{n}": 0.1 for n in range(7)} | {"PER": 0.3}
    rows = [revision(f"{'Long name ' * 4}{n}", AA, BB, types=types) for n in range(60)]
    return {"records": [document("d", *rows)], "gold": [document("d", *[BB, ("ORG", "Bb")] * 30)]}


@pytest.mark.parametrize("overview", [False, True])
def test_on_a_laptop_the_chosen_row_stays_in_sight(show, overview):
    page = show(**crowded())
    page.set_viewport_size({"width": 1366, "height": 650})
    page.reload()
    if overview:
        page.click("summary")
    for _ in range(15):
        page.keyboard.press("j")
        assert in_sight(page, "[aria-current], #mention h2")
    assert overview or in_sight(page, ".cell.chosen")
    assert page.evaluate("document.documentElement.scrollHeight") == 650


def test_on_a_phone_a_row_shows_its_details_and_nothing_is_cut_off(show):
    page = show(**crowded())
    page.set_viewport_size({"width": 390, "height": 700})
    page.click("#list li >> nth=1")
    assert in_sight(page, "#list [aria-current], #mention h2, #mention .badge")
    page.locator(".cell.chosen").scroll_into_view_if_needed()
    assert in_sight(page, "tr:has(.cell.chosen) > *")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    heights = page.locator(".badge").evaluate_all("nodes => nodes.map(n => n.offsetHeight)")
    assert max(heights) < 20
    page.reload()
    page.click("summary")
    assert {card.bounding_box()["width"] for card in page.locator(".card").all()} == {374}


def test_the_pages_figures_are_those_of_compare(show, examples):
    gold, candidates = examples / "news.gold.jsonl", examples / "news.jsonl"
    records = map(json.loads, candidates.read_text().splitlines())
    revised = list(Reviser(explain=True).stream(records))
    page = show(revised, gold=gold)
    found = compare(Corpus(gold, candidates, {"new": revised})).corpora["corpus"]
    whole = found.measures["type+link"]
    new = whole.systems["new"]
    assert texts(page, ".lead") == [
        f"{new.gain.f1:+.3f} type+link F1, {whole.baseline.f1:.3f} → {new.score.f1:.3f}"
    ]
    assert f"{new.low.f1:+.3f} to {new.high.f1:+.3f}" in texts(page, ".headline p")[0]
    assert texts(page, ".figure b")[2:] == [str(new.fixed), str(new.broken)]
    assert [float(each.replace("−", "-")) for each in texts(page, ".gain .strong")] == [
        round(each.systems["new"].gain.f1, 3) for each in found.measures.values()
    ]
    assert f"{found.calibration['new'].error:.3f}" in texts(page, ".calibration h2")[0]


def changes(count):
    return [document("d", *(revision(f"name {n}", AA, BB) for n in range(count)))]


def press(page, keys):
    for key in keys:
        page.wait_for_selector("body[aria-busy=false]")
        page.keyboard.press(key)


def exported(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path()


def test_an_older_tab_exports_the_verdicts_of_a_newer_one(browser, tmp_path):
    write_report(changes(120), path := tmp_path / "report.html")
    with browser.new_context(offline=True) as context:
        old, new = context.new_page(), context.new_page()
        for page in old, new:
            page.goto(f"{path.as_uri()}#filter=review")
            page.wait_for_selector("[data-verdict]")
        press(new, "r" * 100)
        new.click(".enlarge")
        press(new, "w")
        old.wait_for_selector("text=101 of 120 judged")
        press(old, "n")
        found = estimate_gain(exported(old, ".export"))
    assert (found.better, found.worse, found.same) == (100, 1, 1)


def test_no_verdict_is_given_unseen_or_overwritten(show):
    page = show(changes(3))
    page.click("[data-filter=review]")
    page.dblclick("[data-verdict=right]", delay=30)
    assert texts(page, "#list .badge") == ["right"]
    press(page, "rrw")
    page.reload()
    press(page, "w")
    assert texts(page, "#list .badge") == ["right"] * 3
    assert texts(page, ".done")
    page.click("#list li >> nth=0")
    press(page, "nw")
    assert texts(page, "#list .badge") == ["neither", "right", "right"]


def test_the_page_says_why_its_counts_and_its_evidence_seem_to_disagree(show):
    dropped = revision("half", AA, ("ORG", None))
    dropped["explanation"] = {"factors": [{"source": "linker", "effect": -0.4}]}
    page = show([document("d", dropped)], gold=[document("d", BB)])
    assert "list 0 fixed and 1 broken" in texts(page, ".headline .note")[0]
    assert "a wrong link costs more" in texts(page, ".balance")[0]


def test_least_confident_first_lists_each_entity_once(show):
    rows = [
        revision("Bee", BB, BB, 0.9),
        revision("Ay", AA, AA, 0.3),
        *[revision("B.", BB, BB, 0.4)] * 2,
        *[revision("Nobody", AA, ("PER", None), 0.8)] * 2,
    ]
    page = show([document("d", *rows)])
    page.click("[data-filter=all]")
    page.select_option("#order", "low")
    assert texts(page, "#list b, #list .times") == ["Ay", "B.", "× 3", "Nobody", "× 2"]
    page.select_option("#order", "gain")
    assert texts(page, "#list b") == ["B.", "Ay", "Nobody"]


def test_exported_corrections_set_what_was_chosen(show):
    def spoken(text, confidence, start):
        about = {"Cc": "the third"}
        given = {"links": {"Aa": 0.6, "Cc": 0.4}, "link_descriptions": about}
        return revision(text, AA, AA, confidence, start=start, end=start + len(text), **given)

    names = [("Magna", 0.1), ('=x "y", z', 0.2), ("Sure", 0.3), ("Magna", 0.35), ("Twin", 0.4)]
    records = [
        {"id": name, "mentions": [spoken(*each, 20 * n) for n, each in enumerate(names)]}
        for name in ("007", "b")
    ]
    page = show(records)
    page.click("[data-filter=correct]")
    assert texts(page, ".scopes [aria-pressed=true]") == ["everywhere 4"]
    assert "Cc the third" in texts(page, ".answers button > span")
    press(page, "2")
    page.wait_for_selector("#mention h2:has-text('=x')")
    page.select_option(".kind", "PER")
    page.fill(".other", "+44_(band)")
    page.keyboard.press("Enter")
    press(page, "y")
    page.click("[data-scope=mention]")
    page.dblclick("[data-key='0']", delay=30)
    page.reload()
    assert texts(page, "#export") == ["Export 4 corrections"]
    reviser = Reviser(method="tools", corrections=exported(page, "#export button"), overwrite=True)
    assert [[m["link"] for m in each["mentions"]] for each in reviser.stream(records)] == [
        ["Cc", "+44_(band)", "Aa", "Cc", None],
        ["Cc", "+44_(band)", "Aa", "Cc", "Aa"],
    ]
    page.click("#list li")
    page.click("#text mark >> nth=0")
    assert texts(page, "#mention .badge") == ["corrected"]
    page.click(".undo")
    assert texts(page, "#export") == ["Export 3 corrections"]
