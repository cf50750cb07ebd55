"""The steps of the default method, from a batch to a decision."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from typelink.arrays import Floats, Ints
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT
from typelink.batch.entities import UNKNOWN
from typelink.methods import coupling
from typelink.methods.base import Decision, Scores
from typelink.methods.contextual import (
    abbreviations,
    belief_inputs,
    choice,
    document_inputs,
    effects,
    groups,
    inputs,
    layer_inputs,
    lending,
    name_inputs,
    network,
    profiles,
    tool_inputs,
)
from typelink.methods.contextual.cues import CueIndex
from typelink.methods.contextual.network import Activations, Beliefs, Layers
from typelink.methods.contextual.titles import Titles
from typelink.model.counts import Tables
from typelink.model.parameters import Parameters
from typelink.model.settings import ContextualSettings

DIGITS = 6
"""Of the probabilities. BLAS rounds the last ones differently in batches of different sizes."""


@dataclass(slots=True)
class Described:
    """A batch with its inputs."""

    batch: Batch
    groups: groups.Groups
    slots: document_inputs.Slots
    inputs: inputs.Inputs
    profile: Ints
    """For each link, the profile of its classes and that of the cue in its name."""
    label_fit: Floats
    options: choice.Options
    labelings: Floats


class Contextual:
    def __init__(
        self, tables: Tables, parameters: Parameters, settings: ContextualSettings | None = None
    ) -> None:
        self.profiles = profiles.build(tables, parameters)
        self.scorer = network.Scorer(self.profiles)
        self.rounds = [network.load(each) for each in parameters.rounds]
        self._margins, self._settings = parameters.margins, settings or ContextualSettings()
        self._type_ratio = coupling.type_ratios(tables, self.profiles.ratio)
        self._titles = Titles(CueIndex(list(parameters.cues)))
        self._function_words = groups.function_words()

    def decide(self, batch: Batch) -> Decision:
        d = self.describe(batch)
        b, _ = self.infer(d)
        c = batch.candidates
        types, links, confidence = choice.choose(c, d.options, b, self._margins)
        unlinked = np.where(c.passed[:, None], ABSENT, b.nil.round(DIGITS))
        scores = Scores(b.linked.round(DIGITS), unlinked)
        ablate = partial(effects.ablate, self, d)
        return Decision(scores, types, links, confidence.round(DIGITS), d.labelings, ablate)

    def describe(self, batch: Batch) -> Described:
        """Add the links that mentions lend each other, and set the inputs that need no beliefs."""
        start = batch.document_start
        starts = np.array([mention.start for mention in batch.mentions], np.int64)
        order = np.lexsort((starts, np.arange(len(start) - 1).repeat(start[1:] - start[:-1])))
        named = self._titles.of(batch)
        long_forms = abbreviations.long_forms(batch, order, starts, named.texts)
        found = groups.group(
            start, order, batch.candidates, named, self._function_words, long_forms
        )
        if self._settings.document_links:
            named, found = lending.lend(batch, named, found)
        c = batch.candidates
        x = inputs.blank(len(order), len(c.link_p), c.type_p.shape[1])
        tool_inputs.describe_links(x, c)
        tool_inputs.describe_types(x, c._replace(type_p=batch.evidence.type_probabilities(c)))
        p = self.profiles
        class_profile, cue_profile, clash = name_inputs.describe(
            x, c, named, found.leader, batch.entities.nearest, p
        )
        slots = document_inputs.describe_document(x, start, c, named, found, clash)
        chain_typed = np.zeros(len(order), bool)
        if len(batch.chains.mention):
            layer_inputs.describe_chains(x, batch.chains)
            chain_typed = layer_inputs.chain_typed(c, batch.chains)
        doubt = lending.doubt(batch, found, p.short_forms)
        known = np.where(c.link_set == UNKNOWN, len(p.log_ratio) - 1, class_profile)
        unrelated = -x.link[:, name_inputs.RELATED]
        options = choice.Options(found.leader, doubt, p.log_ratio, known, unrelated, chain_typed)
        return Described(
            batch=batch,
            groups=found,
            slots=slots,
            inputs=x,
            profile=np.column_stack([class_profile, cue_profile]),
            label_fit=batch.evidence.label_fit(c),
            options=options,
            labelings=batch.factors.labeling_p,
        )

    def infer(self, d: Described) -> tuple[Beliefs, Activations]:
        """What each mention says by itself, and then in each round given the others."""
        b, a = self.believe(d, None)
        for layers in self.rounds:
            self.update(d, b)
            b, a = self.believe(d, layers)
        return b, a

    def believe(self, d: Described, layers: Layers | None) -> tuple[Beliefs, Activations]:
        """One round's beliefs; with no network, those of the features' starting weights."""
        x, c, scorer = d.inputs, d.batch.candidates, self.scorer
        a = scorer.activate(layers, x, c.link_start) if layers else scorer.untrained(x)
        return scorer.beliefs(a, x, c, d.profile, d.label_fit), a

    def update(self, d: Described, b: Beliefs) -> None:
        """Set the inputs that depend on what is believed of the other mentions."""
        batch, x, c = d.batch, d.inputs, d.batch.candidates
        count, width = b.type.shape
        means = np.zeros((count, width + 1))
        belief_inputs.update_types(x, d.groups, b, means)
        belief_inputs.update_links(x.link, c.link_start, d.groups, d.slots, b.link)
        belief_inputs.update_longer(x, c.link_start, d.groups, d.slots, b.link, means)
        if len(batch.chains.mention):
            layer_inputs.update_chains(x, c, d.slots, b, batch.chains, np.empty(width))
        if len(batch.factors.label):
            d.labelings = layer_inputs.update_roles(
                x, batch, d.profile[:, 0].copy(), self.profiles.ratio, self._type_ratio, b
            )
