"""How often the last word of a name means the same as the name: "Zuma" does, "Africa" does not."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from typelink.labels import Labels
from typelink.model.parameters import USUAL_SHORT_FORMS
from typelink.records import Entry

PSEUDO_NAMES = 10


def learn(gold: Iterable[Entry], types: list[str], usual: Mapping[str, float]) -> dict[str, float]:
    """The share for each type, which is the usual one until the gold data shows otherwise."""
    labels, seen, same = Labels(types), Counter[int](), Counter[int]()
    for entry in gold:
        named = {
            (
                labels[m.type],
                tuple((m.text or (entry.document.text or "")[m.start : m.end]).split()),
                m.link,
            )
            for m in entry.mentions
            if m.type and m.link
        }
        longer = defaultdict(set)
        for kind, words, link in named:
            if 1 < len(words) < 4:
                longer[kind, words[-1:]].add(link)
        for kind, words, link in named:
            if links := longer.get((kind, words)):
                seen[kind] += 1
                same[kind] += link in links
    return {
        name: round(
            (same[t] + PSEUDO_NAMES * usual.get(name, USUAL_SHORT_FORMS))
            / (seen[t] + PSEUDO_NAMES),
            2,
        )
        for t, name in enumerate(types)
        if seen[t] or name in usual
    }
