"""Which of the labels become a model's types."""

from collections import Counter

from typelink.fitting.corpus import Corpus
from typelink.labels import PASSED, UNTYPED, Labels
from typelink.labels.lexicon import lexicon
from typelink.labels.maps import VALUES
from typelink.records import best, scored

MOST_TYPES = 300
"""Rarer labels than these are matched to classes when they are met, as new ones are."""


def type_labels(corpus: Corpus) -> list[str]:
    """The gold's types, and those of the tagger's labels that do not come to one of them.

    A label that a built-in map passes through becomes a type if the gold links it or, unless it
    is a date or a number, if the linker does.
    """
    bare = Labels([])
    gold = {
        m.type
        for entry in corpus.gold
        for m in entry.mentions
        if m.type and (m.link or bare[m.type] != PASSED)
    }
    mapped = Labels(sorted(gold))
    offered: Counter[str] = Counter()
    linked: set[str | None] = set()
    for m in (m for example in corpus.examples for m in example.entry.mentions):
        offered.update(list(scored(m.types)))
        if m.links:
            linked.add(best(m.types))
    own: dict[str, str] = {}
    for label, _ in offered.most_common():
        spelling = mapped.spelling(label)
        if mapped[label] == PASSED:
            wanted = label in linked and spelling.strip().upper() not in VALUES
        else:
            vague = not lexicon().read_label(spelling).phrases and spelling.upper() != "MISC"
            wanted = mapped[label] == UNTYPED and (spelling == "UNKNOWN" or not vague)
        if wanted and len(own) < MOST_TYPES:
            own.setdefault(spelling.strip().casefold(), spelling)
    return sorted(gold.union(own.values()))
