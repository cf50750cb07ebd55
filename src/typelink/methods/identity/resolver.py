"""From what is believed of each mention to the document's entities."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.batch.candidates import Candidates
from typelink.batch.names import Names
from typelink.batch.passages import Passages, read_passages
from typelink.methods.identity import groups, inputs
from typelink.methods.identity.groups import Groups, Opinions, Partition
from typelink.methods.identity.pairs import SAME, Pairs, find_pairs
from typelink.model.file import packaged
from typelink.model.parameters import USUAL_SHORT_FORMS, PairNetwork, Parameters
from typelink.names.rows import tokenise

LIKELY = 0.7
"""From this probability, two groups are taken for one entity. A wrong merge costs more than a
missed one."""


class PairLayers(NamedTuple):
    """The last row of each is a bias."""

    hidden: Floats
    output: Floats


class Mentions(NamedTuple):
    """A batch with its names and its text read."""

    batch: Batch
    texts: list[str]
    names: Names
    passages: Passages
    by_name: Partition


class Compared(NamedTuple):
    groups: Groups
    pairs: Pairs
    inputs: Floats


class Identities(NamedTuple):
    groups: Groups
    pairs: Pairs
    same: Floats
    """For each pair, the probability that it is one entity."""
    entities: Partition


class Identity:
    def __init__(self, parameters: Parameters, types: list[str]) -> None:
        self.layers = load(parameters.identity)
        shares = parameters.short_forms
        self._short_forms = np.array([shares.get(name, USUAL_SHORT_FORMS) for name in types])

    def compare(self, read: Mentions, own: Opinions) -> Compared:
        batch, texts, names, passages, by_name = read
        c, own = _with_broad_types(batch, own)
        g = groups.group(batch.document_start, c, names, passages, by_name, own)
        pairs = find_pairs(batch, texts, names, passages, g)
        return Compared(g, pairs, inputs.describe(pairs, g, c, names, passages, self._short_forms))

    def resolve(self, read: Mentions, compared: Compared) -> Identities:
        g, pairs, x = compared
        same = probabilities(self.layers, x)[0].round(9)
        root, shared = np.arange(len(g.first)), np.empty(len(same))
        inputs.share_among_rivals(same / (1 + 1e-9 - same), pairs, g, read.names, shared)
        _join(pairs, shared, root, np.full(len(root), NONE))
        entities = groups.partition(root[g.by_belief.part], read.passages.order)
        return Identities(g, pairs, same, entities)


def entities_of(batch: Batch, types: Ints | None = None, links: Ints | None = None) -> Ints:
    """For each mention the first one that is the same entity, if these choices are taken as sure.
    They are the tools' own by default. This serves the methods that do not decide identity."""
    c, texts, (count, width) = batch.candidates, batch.texts(), batch.candidates.type_p.shape
    types, links = c.best_type if types is None else types, c.best_link if links is None else links
    chosen = links[links != NONE]
    c = c.with_links(chosen)._replace(
        link_start=np.append(0, np.cumsum(links != NONE)),
        best_link=np.where(links == NONE, NONE, np.cumsum(links != NONE) - 1),
    )
    entities = batch.entities
    found = tokenise(texts + entities.names([entities.keys[row] for row in c.link_row.tolist()]))
    names = Names(found[:count], found[count:], entities.identity[c.link_row])
    passages = read_passages(batch, names.texts)
    by_name = groups.by_name(batch.document_start, c, names, passages)
    read = Mentions(replace(batch, candidates=c), texts, names, passages, by_name)
    believed = np.where(types[:, None] == NONE, 1 / width, types[:, None] == np.arange(width))
    own = Opinions(np.ones(len(chosen)), believed, (links == NONE).astype(float))
    identity = _packaged_identity(tuple(entities.tables.types))
    return firsts(identity.resolve(read, identity.compare(read, own)).entities)


def firsts(entities: Partition) -> Ints:
    """For each mention, the first one of its entity."""
    return entities.member[entities.start[entities.part]]


def probabilities(layers: PairLayers, x: Floats) -> tuple[Floats, Floats]:
    """Each pair's probability, and its hidden units."""
    hidden = np.maximum(x @ layers.hidden[:-1] + layers.hidden[-1], 0)
    return 0.5 + 0.5 * np.tanh((hidden @ layers.output[:-1] + layers.output[-1]) / 2), hidden


def load(stored: PairNetwork) -> PairLayers:
    nothing = [0.0] * (len(stored.output) - 1)
    hidden = [stored.hidden.get(name, nothing) for name in [*inputs.INPUTS, "bias"]]
    return PairLayers(np.array(hidden), np.array(stored.output))


def store(layers: PairLayers) -> PairNetwork:
    hidden, output = ((each.astype(float).round(3) + 0.0).tolist() for each in layers)
    return PairNetwork(dict(zip([*inputs.INPUTS, "bias"], hidden, strict=True)), output)


@cache
def _packaged_identity(types: tuple[str, ...]) -> Identity:
    return Identity(packaged("dbpedia").contextual, list(types))


def _with_broad_types(batch: Batch, own: Opinions) -> tuple[Candidates, Opinions]:
    """A label that says nothing of the model's classes may still name a person or a place."""
    c, labels = batch.candidates, batch.evidence.labels
    if labels.typed:
        return c, own
    broad = {label: max(labels.broad_type(label), NONE) for label in set(batch.labels) if label}
    types = np.array([broad.get(label or "", NONE) for label in batch.labels], np.int64)
    named = types[:, None] == np.arange(own.type.shape[1])
    believed = np.where(types[:, None] == NONE, own.type, named)
    return c._replace(best_type=types), own._replace(type=believed)


@jit_inner
def _join(pairs: Pairs, same: Floats, root: Ints, longer: Ints) -> None:
    """A group joins its likeliest partner if that has the same name. Each such set then joins the
    likeliest other name of any member, and no second one: a surname never ties two people."""
    best = NONE
    for n in range(len(same)):
        if same[n] > (LIKELY if best == NONE else same[best]):
            best = n
        if best != NONE and (n + 1 == len(same) or pairs.short[n + 1] != pairs.short[n]):
            if pairs.relation[best] & SAME:
                _unite(root, pairs.short[best], pairs.long[best])
            best = NONE
    for n in range(len(same)):
        name = _find_root(root, pairs.short[n])
        if not pairs.relation[n] & SAME and same[n] > (
            LIKELY if longer[name] == NONE else same[longer[name]]
        ):
            longer[name] = n
    for n in longer:
        if n != NONE:
            _unite(root, pairs.short[n], pairs.long[n])
    for group in range(len(root)):
        root[group] = root[root[group]]


@jit_inner
def _unite(root: Ints, group: int, partner: int) -> None:
    one, other = _find_root(root, group), _find_root(root, partner)
    root[max(one, other)] = min(one, other)


@jit_inner
def _find_root(root: Ints, group: int) -> int:
    while root[group] != group:
        root[group] = root[root[group]]
        group = root[group]
    return group
