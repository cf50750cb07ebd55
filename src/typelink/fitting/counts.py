"""Counting labels by class set, in one way for types, roles and relations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import UNSET

from typelink.arrays import Flags
from typelink.batch.layers import factors_of
from typelink.errors import InputError
from typelink.fitting.corpus import Corpus
from typelink.kb.base import KnowledgeBase
from typelink.labels import Labels
from typelink.model.counts import ClassCounts, ClassSet, Counts, Layer
from typelink.records import NIL, Entry, Mention, best

Observations = Mapping[tuple[Layer, str, str], float]
"""Mentions by layer, label and link (or NIL)."""


def observe(corpus: Corpus) -> Observations:
    """What the gold links were seen with: gold types, and the roles and relations of either side.

    Where the gold has a link and no type, the tagger's type stands in. A mention that several
    files hold counts once.
    """
    seen: dict[tuple[object, ...], float] = {}
    documents: list[tuple[Entry, Sequence[Mention | None]]] = [
        *((entry, entry.mentions) for entry in corpus.gold),
        *((example.entry, example.answers) for example in corpus.examples),
    ]
    for number, (entry, answers) in enumerate(documents):
        labels = list(layer_labels(entry))
        for at, (mention, answer) in enumerate(zip(entry.mentions, answers, strict=True)):
            if answer and (label := answer.type or best(mention.types)):
                labels.append((at, "type", label, 1.0))
        found: dict[tuple[object, ...], float] = defaultdict(float)
        name = number if entry.document.id is None else str(entry.document.id)
        for at, layer, label, weight in labels:
            if (answer := answers[at]) and answer.link is not UNSET:
                found[name, answer.start, answer.end, (layer, label, answer.link or NIL)] += weight
        seen |= found
    total: dict[Any, float] = defaultdict(float)
    for key, weight in seen.items():
        total[key[-1]] += weight
    return total


def layer_labels(entry: Entry) -> Iterator[tuple[int, Layer, str, float]]:
    """Each role and relation label of a document: its mention, layer, name and score."""
    for factor in factors_of(entry):
        for labeling, score in zip(factor.labelings, factor.scores, strict=True):
            for at, label in zip(factor.arguments, labeling, strict=True):
                if label:
                    yield at, *label, score


def default_minimum(observations: Observations) -> int:
    """The paper's n, scaled: 1.1% of the linked mentions, between 5 and 200. With more than its
    four types each class is rarer, so the share falls in proportion."""
    typed = {key: n for key, n in observations.items() if key[0] == "type" and key[2] != NIL}
    share = 0.011 * 4 / max(len({label for _, label, _ in typed}), 4)
    return min(max(round(share * sum(typed.values())), 5), 200)


def select_classes(
    observations: Observations, kb: KnowledgeBase, minimum: int | None
) -> tuple[tuple[str, ...], int]:
    """The classes that `minimum` or more typed mentions carry, commonest first; and `minimum`."""
    linked: dict[str, float] = defaultdict(float)
    for (layer, _, link), count in observations.items():
        if layer == "type" and link != NIL:
            linked[link] += count
    if not linked:
        raise InputError("no mention has both a type and a link, so there is nothing to learn")
    if minimum is None:
        minimum = default_minimum(observations)
    carried: dict[str, float] = defaultdict(float)
    for classes, count in zip(kb.classes_of(list(linked)), linked.values(), strict=True):
        for name in classes:
            carried[name] += count
    if not carried:
        raise InputError(
            f"the knowledge base knows none of the linked entities, such as {next(iter(linked))!r};"
            " check one with `typelink kb lookup`, and add --same-as or --redirects if needed"
        )
    kept = [name for name, count in carried.items() if count >= minimum]
    if not kept:
        raise InputError(
            f"no class is carried by {minimum} mentions (the commonest by "
            f"{int(max(carried.values()))}); lower --min-class-count, or add documents"
        )
    return tuple(sorted(kept, key=lambda name: (-carried[name], name))), minimum


def count(
    observations: Observations,
    types: Sequence[str],
    kb: KnowledgeBase,
    classes: tuple[str, ...],
    minimum: int,
) -> ClassCounts:
    """Tabulate observations by class set. Every one of `types` gets a row, seen or not."""
    taxonomy = {name: sorted(kb.close([name]) & {*classes} - {name}) for name in classes}
    links = sorted({link for _, _, link in observations} - {NIL})
    found = kb.find(links, classes)
    sets = {np.zeros(len(classes), bool).tobytes(): ClassSet([], 0, {})}

    def set_of(row: Flags) -> ClassSet:
        if (key := row.tobytes()) not in sets:
            sets[key] = ClassSet(
                _most_specific([classes[c] for c in row.nonzero()[0]], taxonomy), 0, {}
            )
        return sets[key]

    # Where the entities cannot be listed, those that were met stand in for them.
    member, entities = kb.census(classes) or (found.member[found.known], found.known[found.known])
    for row, number in zip(member, entities.tolist(), strict=True):
        set_of(row).entities += int(number)
    unknown: Counts = {}
    nil: Counts = {"type": dict.fromkeys(sorted(types), 0)}
    targets = {
        link: set_of(row).mentions if known else unknown
        for link, known, row in zip(links, found.known, found.member, strict=True)
    } | {NIL: nil}
    index = Labels(types)
    for (layer, label, link), weight in sorted(observations.items()):
        if layer == "type":
            if index[label] < 0:
                continue
            label = types[index[label]]
        labels = targets[link].setdefault(layer, {})
        total = round(labels.get(label, 0) + weight, 4)
        labels[label] = int(total) if total == int(total) else total
    empty, *rest = sets.values()
    rest.sort(key=lambda each: (-sum(each.mentions.get("type", {}).values()), each.classes))
    return ClassCounts(minimum, taxonomy, [empty, *rest], unknown, nil)


def _most_specific(classes: list[str], taxonomy: dict[str, list[str]]) -> list[str]:
    """The classes that imply all the others; of a cycle, every member."""
    implied = {up for name in classes for up in taxonomy[name] if name not in taxonomy[up]}
    return sorted({*classes} - implied)
