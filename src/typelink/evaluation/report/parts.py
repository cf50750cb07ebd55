"""A run of documents, reduced to what the page needs. Runs are independent of each other."""

from collections.abc import Sequence
from typing import NamedTuple

from typelink.evaluation.choices import ToolsChoices, final_choices
from typelink.evaluation.columns import Annotations, AnnotationsBuilder
from typelink.evaluation.names import DisplayNames
from typelink.evaluation.report.details import BLOCK, Detail, block, details
from typelink.evaluation.report.text import reading_order
from typelink.evaluation.sample import Change, find_changes
from typelink.records import Entry
from typelink.records.context import surface


class PagePart(NamedTuple):
    """Rows count mentions in the order read, from the start of the run."""

    before: Annotations
    after: Annotations
    order: list[int]
    """The rows in reading order, which is also the order of the next four fields."""
    words: list[str]
    starts: list[int]
    """As the records count them."""
    incoherent: list[bool]
    blocks: list[tuple[int, str]]
    """Each block's number of mentions, and its content."""
    changes: list[tuple[int, Change]]
    link_names: dict[str, str]
    """The names that the records give to the links chosen before and after."""


def page_part(
    entries: Sequence[Entry], first: int, names: DisplayNames, offsets: str, has_gold: bool
) -> PagePart:
    """Pack revised documents, of which the first is number `first` in its file."""
    before = AnnotationsBuilder("tools", "", offsets, candidates=has_gold)
    after = AnnotationsBuilder("final", "", offsets)
    tools_choices = ToolsChoices()
    rows: list[int] = []
    words: list[str] = []
    starts: list[int] = []
    shown: list[Detail] = []
    changed: list[tuple[int, Change]] = []
    for number, entry in enumerate(entries, first):
        old, new = tools_choices(entry), final_choices(entry)
        before.add(entry, number, old)
        after.add(entry, number, new)
        order, start, text = reading_order(entry.mentions), len(rows), entry.document.text
        changed += [(start + index, each) for index, each in find_changes(entry, number, old, new)]
        rows += [start + index for index in order]
        words += [surface(entry.mentions[index], text) for index in order]
        starts += [int(entry.record["mentions"][index]["start"]) for index in order]
        shown += details(entry, order, old, tools_choices.lowest_wins)

    given = {
        link: name
        for each in shown
        if each.mention.link_names
        for link, name in each.mention.link_names.items()
        if name
    }
    tools, final = before.finish(), after.finish()
    chosen = given and {each.link.name(row) for each in (tools, final) for row in rows}
    fits = (each.explanation and each.explanation.chosen for each in shown)
    runs = (shown[start : start + BLOCK] for start in range(0, len(shown), BLOCK))
    return PagePart(
        tools,
        final,
        rows,
        words,
        starts,
        [bool(fit and fit.clashed and not fit.agreed) for fit in fits],
        [(len(run), block(run, given, names)) for run in runs],
        changed,
        {link: name for link, name in given.items() if link in chosen},
    )
