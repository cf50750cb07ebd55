"""A document as running text with its mentions marked, for the report and for notebooks."""

import re
from collections.abc import Iterator
from html import escape
from importlib import resources

from typelink.evaluation.choices import ToolsChoices, final_choices
from typelink.kb.identifiers import entity_key, title_of
from typelink.records import NIL, Entry, Mention, Record, check, is_nil
from typelink.records.context import surface

MAX_GAP_SHOWN = 4000
"""The most characters kept between two mentions."""

# These hues stay clear of the green and red of fixed and broken.
_HUES = {"PER": 265, "ORG": 215, "LOC|GPE|place": 185, "MISC": 320}


def highlight(record: Record) -> str:
    """One revised document as an HTML fragment with its own style, no script and no request.

    A change is underlined and shows its new link. A tooltip has the rest.
    """
    entry = check(record, "the document")
    before, after = (
        list(zip(*choices(entry), strict=True)) for choices in (ToolsChoices(), final_choices)
    )
    order = reading_order(entry.mentions)
    *leads, tail = gaps(entry, order)
    marks = [
        escape(lead or "") + _mark(entry, at, before[at], after[at], nested=lead is None)
        for at, lead in zip(order, leads, strict=True)
    ]
    # The last two classes keep a notebook from reading "$5 to $6" as a formula.
    return (
        f"<style>{asset('text.css')}</style>"
        '<div class="typelink-text tex2jax_ignore mathjax_ignore" dir="auto">'
        f"{''.join(marks)}{escape(tail or '')}</div>"
    )


def reading_order(mentions: list[Mention]) -> list[int]:
    """The mentions' indices by their start, with the longer of two first."""
    spans = [(mention.start, -mention.end) for mention in mentions]
    return sorted(range(len(spans)), key=spans.__getitem__)


def gaps(entry: Entry, order: list[int]) -> Iterator[str | None]:
    """The text before each mention, and then the text after the last.

    A mention that overlaps an earlier one has None.
    """
    text, cursor = entry.document.text, 0
    for mention in map(entry.mentions.__getitem__, order):
        if mention.start < cursor:
            yield None
        else:
            yield " … " if text is None else _shortened(text[cursor : mention.start])
            cursor = mention.end
    yield _shortened((text or "")[cursor:])


def hue(label: str) -> int:
    """A type's colour, the same in every document."""
    known = (value for start, value in _HUES.items() if re.match(start, label, re.IGNORECASE))
    return next(known, 175 + 31 * sum(map(ord, label)) % 160)


def asset(name: str) -> str:
    """One of the page's styles, scripts or templates."""
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _shortened(text: str) -> str:
    half = MAX_GAP_SHOWN // 2
    return text if len(text) <= MAX_GAP_SHOWN else f"{text[:half]} […] {text[-half:]}"


def _mark(
    entry: Entry, at: int, before: tuple[object, ...], after: tuple[object, ...], nested: bool
) -> str:
    mention, fields = entry.mentions[at], entry.record["mentions"][at]
    (old_type, old_link), (label, link) = (
        (kind if isinstance(kind, str) else "", _link_name(mention, link))
        for kind, link in (before, after)
    )
    changed = (old_type, old_link) != (label, link)
    tips = [f"{label} {link}".strip()]
    if isinstance(confidence := fields.get("confidence"), float):
        tips.append(f"Confidence: {confidence:.2f}")
    if changed:
        tips.append(f"The tools said: {old_type} {old_link}")
    if isinstance(explanation := fields.get("explanation"), dict) and explanation.get("reason"):
        tips.append(str(explanation["reason"]))
    title = escape("\n".join(tips))
    classes = " ".join(["changed"] * changed + ["nested"] * nested + ["typed"] * bool(label))
    return (
        f'<mark class="{classes}" style="--hue: {hue(label)}" title="{title}">'
        + escape(surface(mention, entry.document.text))
        + f"<small>{escape(label)}</small>" * bool(label)
        + f'<small class="target">{escape(link)}</small>' * (link != old_link)
        + "</mark>"
    )


def _link_name(mention: Mention, link: object) -> str:
    if not isinstance(link, str) or is_nil(link):
        return NIL
    key = entity_key(link)
    return (mention.link_names or {}).get(link) or (title_of(key) or key).replace("_", " ")
