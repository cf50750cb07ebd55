"""A table of corrections as gold data."""

import logging

from msgspec import UNSET
from msgspec.structs import replace

from typelink.batch.score_order import ScoreOrder
from typelink.errors import InputError
from typelink.fitting.corpus import Corpus, Example
from typelink.records import Entry, Mention, Record, batches
from typelink.reviser import RecordReviser


def with_corrections(corpus: Corpus, reviser: RecordReviser) -> Corpus:
    """Add the documents that the gold lacks, as a reviser with the corrections revises them.

    People correct what is wrong, so the corrected mentions alone would teach that the tools are
    always wrong. Beside gold data, only the documents that a row holds in are added.
    """
    assert reviser.corrections
    rows = [reviser.corrections.of(example.entry) for example in corpus.examples]
    if not any(map(any, rows)):
        raise InputError("no correction holds for any mention; give the documents as --candidates")
    examples = list(corpus.examples)
    wanted = [
        at
        for at, example in enumerate(examples)
        if not any(example.answers) and (any(rows[at]) or not corpus.gold)
    ]
    entries, order = [_named(examples[at].entry, at) for at in wanted], ScoreOrder()
    revised = [each for some in batches(entries) for each in reviser.revise_entries(some, order)]
    gold = list(corpus.gold)
    for at, entry, record in zip(wanted, entries, revised, strict=True):
        answers = list(map(_answer, entry.mentions, record["mentions"]))
        examples[at] = Example(entry, list(answers))
        document = replace(entry.document, mentions=answers, relations=None, frames=None)
        gold.append(entry._replace(document=document, mentions=answers))
    logging.getLogger(__name__).info(
        "Corrected mentions: %s. The rest of %s documents count as typelink revises them, so a "
        "held-out gain below overstates the accuracy.",
        f"{reviser.summary.corrected:,}", f"{len(entries):,}",
    )  # fmt: skip
    return corpus._replace(gold=gold, examples=examples)


def _named(entry: Entry, number: int) -> Entry:
    """With an id, by which documents are held out."""
    if entry.document.id is not None:
        return entry
    return entry._replace(document=replace(entry.document, id=f"#{number}"))


def _answer(mention: Mention, revised: Record) -> Mention:
    """A mention to which the linker offered nothing is not known to be NIL."""
    link = UNSET if revised["link_status"] == "no-candidates" else revised["link"]
    return Mention(
        mention.start, mention.end, mention.text, type=revised["type"] or UNSET, link=link
    )
