"""The steps of the default method, from a batch to a decision.

Each mention is first judged by its own evidence. From those beliefs comes which mentions are one
entity. Each is then judged again, with the others' links and beliefs, and the entity decides.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from typelink.arrays import NONE, Floats, Ints
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT
from typelink.batch.names import NameReader
from typelink.batch.passages import Passages, read_passages
from typelink.methods import base, coupling
from typelink.methods.base import Decision, Grounds, Scores
from typelink.methods.contextual import (
    borrowing,
    choice,
    class_inputs,
    document_inputs,
    effects,
    entity_inputs,
    inputs,
    name_inputs,
    network,
    profiles,
    text_inputs,
    tool_inputs,
    topic_inputs,
)
from typelink.methods.contextual.cues import CueIndex
from typelink.methods.contextual.inputs import Inputs
from typelink.methods.contextual.network import Beliefs, Layers
from typelink.methods.identity import Identities, Identity, groups
from typelink.methods.identity.groups import Opinions
from typelink.methods.identity.resolver import Mentions, firsts
from typelink.model.counts import Tables
from typelink.model.parameters import Parameters
from typelink.model.settings import ContextualSettings
from typelink.names.words import END, START

DIGITS = 6
"""Of the probabilities. BLAS rounds the last ones differently in batches of different sizes."""


class Described(NamedTuple):
    """A batch with the inputs of each mention's own evidence."""

    mentions: Mentions
    inputs: Inputs
    compared: name_inputs.NameMatches
    matches: text_inputs.Matches


class Informed(NamedTuple):
    """A batch with its borrowed links, and with the inputs of all the evidence."""

    batch: Batch
    inputs: Inputs
    origin: Ints
    """Where each link stood before any were borrowed."""
    own: Opinions
    labelings: Floats


class Contextual:
    def __init__(
        self, tables: Tables, parameters: Parameters, settings: ContextualSettings | None = None
    ) -> None:
        self.profiles = profiles.build(tables, parameters)
        self.scorer = network.Scorer(self.profiles)
        self.alone, self.together = (
            network.load(parameters.alone),
            network.load(parameters.together),
        )
        self.identity = Identity(parameters, tables.types)
        self._settings, self._rule = settings or ContextualSettings(), parameters.rule
        if self._rule and self._settings.link_threshold is not None:
            self._rule = replace(self._rule, threshold=self._settings.link_threshold)
        self._coverage = parameters.coverage
        self._type_ratio = coupling.type_ratios(tables, self.profiles.ratio)
        self._names = NameReader(CueIndex(list(parameters.cues)).mark)

    def decide(self, batch: Batch) -> Decision:
        d = self.describe(batch)
        own = self.believe(self.alone, d.inputs)
        found = self.identity.resolve(d.mentions, self.identity.compare(d.mentions, opinions(own)))
        informed = self.inform(d, own, found)
        batch, x = informed.batch, informed.inputs
        c, leader = batch.candidates, tool_inputs.leaders(batch.candidates)
        pooled = self.pool(d, informed, found, leader)
        b = pooled.beliefs
        unlinked = np.where(c.passed[:, None], ABSENT, b.nil.round(DIGITS))
        scores = Scores(b.linked.round(DIGITS), unlinked)
        if self._rule is None:
            _, types, links, confidence, *_ = base.choose(batch, scores, threshold=np.inf)
        else:
            types, links, confidence = choice.choose(c, leader, pooled, self._rule)
        return Decision(
            scores, types, links, confidence.round(DIGITS), informed.labelings,
            effects=partial(effects.attribute, self.scorer, self.together, x, pooled),
            entity=firsts(found.entities),
            batch=batch,
            grounds=Grounds(*informed.own, partial(_quote, d, informed)),
        )  # fmt: skip

    def believe(self, layers: Layers, x: Inputs) -> Beliefs:
        return self.scorer.believe(self.scorer.activate(layers, x), x)

    def describe(self, batch: Batch) -> Described:
        c, texts = batch.candidates, batch.texts()
        names, leader = self._names.read(batch, texts), tool_inputs.leaders(c)
        passages = read_passages(batch, names.texts)
        by_name = groups.by_name(batch.document_start, c, names, passages)
        x = inputs.blank(c)
        tool_inputs.describe_links(x, c)
        tool_inputs.describe_types(x, c)
        tool_inputs.describe_opinions(x, batch)
        compared = name_inputs.describe(x, batch, texts, names, leader)
        clash = class_inputs.describe(x, batch, names, leader, self.profiles)
        class_inputs.describe_labels(x, batch)
        matches = text_inputs.describe(x, batch, names, passages, compared.extra_words)
        start = batch.document_start
        document_inputs.describe(x, start, by_name, compared, clash, self._coverage)
        classes = class_inputs.class_sets(x, self.profiles)
        links = topic_inputs.Links(
            c.link_start, names, compared.extra_words, matches.proper_nouns, classes, c.link_p
        )
        topic_inputs.describe(x, links, start, by_name)
        return Described(Mentions(batch, texts, names, passages, by_name), x, compared, matches)

    def inform(self, d: Described, b: Beliefs, found: Identities) -> Informed:
        """Add the borrowed links, and what the rest of the document says. It takes over the arrays
        of `d.inputs`."""
        batch, names, x = d.mentions.batch, d.mentions.names, d.inputs
        labelings = batch.factors.labeling_p
        if len(batch.factors.label):
            labelings = class_inputs.describe_roles(x, batch, self.profiles, self._type_ratio, b)
        origin, own, extra_words = np.arange(len(x.link)), opinions(b), d.compared.extra_words
        if self._settings.document_links:
            batch, origin = borrowing.borrow(batch, names, found)
        c = batch.candidates
        if batch.lenders is not None:
            borrowed = batch.lenders != NONE
            x, names = x.with_links(origin, c.link_start), names.with_links(origin)
            own, extra_words = own._replace(link=own.link[origin] * ~borrowed), extra_words[origin]
            x.link[borrowed] = x.penalty[borrowed] = 0
            x.link[borrowed, tool_inputs.BORROWED] = -1
            name_inputs.compare(x.link, c.link_start, names, borrowed, extra_words)
            class_inputs.set_allowances(x, self.profiles)
            tool_inputs.describe_opinions(x, batch)
        entity_inputs.describe(x, found, d.mentions.names, names, own, c.link_locked)
        nouns, classes = d.matches.proper_nouns[origin], class_inputs.class_sets(x, self.profiles)
        links = topic_inputs.Links(c.link_start, names, extra_words, nouns, classes, own.link)
        topic_inputs.describe(x, links, batch.document_start, d.mentions.by_name)
        topic_inputs.describe_types(x, found.groups)
        return Informed(batch, x, origin, own, labelings)

    def pool(
        self, d: Described, informed: Informed, found: Identities, leader: Ints
    ) -> choice.Pooled:
        """The last round's beliefs, pooled over each entity. Mentions that may not share their
        links are pooled only where they agreed already."""
        b, alike = self.believe(self.together, informed.inputs), found.groups.by_belief
        names = d.mentions.names._replace(entity=d.mentions.names.entity[informed.origin])
        entities = found.entities if self._settings.document_links else alike
        return choice.pool_entities(informed.batch.candidates, leader, names, alike, entities, b)


def opinions(b: Beliefs) -> Opinions:
    return Opinions(b.link, b.type, b.none)


def _quote(d: Described, informed: Informed, link: int) -> list[str]:
    """The words of the text that spoke for a link."""
    batch, p = informed.batch, d.mentions.passages
    if batch.lenders is not None and batch.lenders[link] != NONE:
        return []
    words = d.matches.quoted[informed.origin[link]]
    return [_word(batch, p, at) for at in words[words != NONE].tolist()]


def _word(batch: Batch, p: Passages, at: int) -> str:
    number = int(p.document_start.searchsorted(at, side="right")) - 1
    start, end = p.words[at, [START, END]] + p.offset[number]
    return (batch.entries[number].document.text or "")[start:end]
