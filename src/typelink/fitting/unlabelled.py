"""Learning without gold data: from the labels' matches, then by expectation-maximisation.

A pair that `counterparts` bars is never counted, so the linker's errors are not learned.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats, Ints
from typelink.batch.arrange import arrange
from typelink.batch.entities import Entities
from typelink.errors import InputError
from typelink.fitting import counterparts, counts
from typelink.fitting.corpus import Example
from typelink.fitting.counterparts import ToolsChoice
from typelink.fitting.counts import Observations
from typelink.kb.base import KnowledgeBase
from typelink.labels import Labels
from typelink.model.counts import Layer, Tables
from typelink.records import NIL, batches, best

ROUNDS = 4
NEGLIGIBLE = 0.01
FIRST_SHARE = 0.25
"""The first round's counts keep this share, since each round sharpens what it already believes."""
UNLISTED_NIL = 0.02
"""NIL's score where the linker lists none."""


class ScoredPairs(NamedTuple):
    """Each likely type of each mention, with each of its links and with NIL."""

    mention: Ints
    type: Ints
    link: Ints
    """An index into the distinct links, of which the first is NIL."""
    score: Floats
    """The product of the tools' scores."""


def observe(
    examples: Sequence[Example], types: list[str], kb: KnowledgeBase, minimum: int | None
) -> Observations:
    """The expected number of mentions with each label and link."""
    pairs, links, answers = _read(examples, types, kb)
    weights = counterparts.weigh(types, kb, links, answers, pairs.type, pairs.link)
    score = pairs.score * np.exp(weights.pairs)
    # A sure link must not draw a mention away from a type that has no entities.
    absent = [a.mention for a in answers if a.type in weights.absent]
    score[np.isin(pairs.mention, absent) & (pairs.link > 0)] = 0
    if not score[pairs.link > 0].any():
        raise InputError(
            "no label has a counterpart among the linked entities' classes, so there is nothing "
            "to learn; give --gold, or revise with no model and a label map that lists 'classes'"
        )
    first = shares = _normalise(pairs, score)
    for _ in range(ROUNDS):
        ratios = _ratios(_tally(pairs, shares, types, links), types, kb, links, minimum)
        shares = _normalise(pairs, score * ratios[pairs.link, pairs.type])
    shares += FIRST_SHARE * (first - shares)
    observations = _tally(pairs, shares, types, links)

    order = np.argsort(shares, kind="stable")  # each mention's likeliest pair comes last, and stays
    chosen = dict(zip(pairs.mention[order].tolist(), pairs.link[order].tolist(), strict=True))
    start = 0
    for entry, _ in examples:
        for at, layer, label, weight in counts.layer_labels(entry):
            own = best(entry.mentions[at].links) or NIL
            link = links[chosen[start + at]] if start + at in chosen else own
            observations[layer, label, link] += weight
        start += len(entry.mentions)
    return observations


def _read(
    examples: Sequence[Example], types: list[str], kb: KnowledgeBase
) -> tuple[ScoredPairs, list[str], list[ToolsChoice]]:
    """The pairs, the distinct links, and the tools' own answers."""
    mentions = [m for example in examples for m in example.entry.mentions]
    # The batches need some tables, though only the tools' scores are read from them.
    seen = {("type", t, best(m.links) or NIL): 1.0 for t in types[:1] for m in mentions}
    tables = _tables(seen, types, kb, 1, most=1)  # type: ignore[arg-type]
    labels, entities = Labels(tables.types, exact=True), Entities(kb, tables)
    numbers, answers, parts, start = {NIL: 0}, [], [], 0
    for entries in batches(example.entry for example in examples):
        batch = arrange(entries, labels, entities)
        c, texts = batch.candidates, batch.texts()
        names = [entities.links[row] for row in c.link_row.tolist()]
        link = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
        for m in np.flatnonzero(c.best_type >= 0).tolist():
            own = np.arange(*c.link_start[m : m + 2])
            own = own[c.link_own[own]]
            own = own[np.argsort(-c.link_p[own], kind="stable")]
            # The linker's order counts even where its scores are flat.
            scores = np.maximum(c.link_p[own], 1e-9) / np.arange(1, len(own) + 1)
            scores *= (1 - min(max(c.nil_p[m], 0), 1)) / (scores.sum() or 1)
            scores = np.append(scores, max(c.nil_p[m], UNLISTED_NIL))
            p = c.type_p[m] if c.type_p[m].max() > 0 else c.type_p[m] == 0
            for t in np.flatnonzero(p > NEGLIGIBLE * p.max()).tolist():
                parts.append((start + m, t, np.append(link[own], 0), p[t] * scores))
            top = int(c.best_link[m])
            given = (batch.mentions[m].link_names or {}).get(names[top]) if top >= 0 else None
            chosen = int(link[top]) if top >= 0 else 0
            answers.append(ToolsChoice(start + m, int(c.best_type[m]), chosen, texts[m], given))
        start += len(batch.mentions)
    owners, kinds, links, products = zip(*parts, strict=True)
    sizes = list(map(len, links))
    columns = np.repeat(owners, sizes), np.repeat(kinds, sizes), np.concatenate(links)
    return ScoredPairs(*columns, np.concatenate(products)), list(numbers), answers


def _normalise(pairs: ScoredPairs, score: Floats) -> Floats:
    return np.asarray(score / np.bincount(pairs.mention, score)[pairs.mention])


def _tally(
    pairs: ScoredPairs, shares: Floats, types: list[str], links: list[str]
) -> dict[tuple[Layer, str, str], float]:
    tally: dict[tuple[Layer, str, str], float] = defaultdict(float)
    kept = shares > NEGLIGIBLE
    columns = (column[kept].tolist() for column in (pairs.type, pairs.link, shares))
    for kind, link, share in zip(*columns, strict=True):
        tally["type", types[kind], links[link]] += share
    return tally


def _tables(
    seen: Observations,
    types: list[str],
    kb: KnowledgeBase,
    minimum: int | None,
    most: int | None = None,
) -> Tables:
    classes, minimum = counts.select_classes(seen, kb, minimum)
    return Tables(counts.count(seen, types, kb, classes[:most], minimum))


def _ratios(
    seen: Observations, types: list[str], kb: KnowledgeBase, links: list[str], minimum: int | None
) -> Floats:
    """Links by types: how much likelier the counts make a type, given the entity's classes."""
    tables = _tables(seen, types, kb, minimum)
    found = kb.find(links, tables.classes)
    rows, which = np.unique(found.member, axis=0, return_inverse=True)
    nearest = np.array([tables.nearest(tables.close(row)) for row in rows])
    ratios: Floats = tables.ratios()[nearest[which]]
    ratios[~found.known] = 1
    return ratios
