"""The rounds of the contextual method, and its choice."""

from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats
from typelink.batch.arrange import NONE, Batch
from typelink.batch.entities import UNKNOWN, put_rows
from typelink.methods import coupling
from typelink.methods.base import Decision, Scores
from typelink.methods.contextual import choice, context, features, names, network, profiles
from typelink.methods.contextual.context import Beliefs
from typelink.methods.contextual.features import Features
from typelink.methods.contextual.network import Evidence, Joint, Weights
from typelink.methods.contextual.survey import Survey, survey
from typelink.model.counts import Tables
from typelink.model.parameters import Parameters


class Reading(NamedTuple):
    """A batch with the features that do not depend on beliefs."""

    batch: Batch
    survey: Survey
    features: Features
    beliefs: Beliefs
    """What each mention says by itself."""


class Contextual:
    def __init__(self, tables: Tables, parameters: Parameters) -> None:
        self.profiles = profiles.build(tables, parameters)
        self.rounds = [network.load(each) for each in parameters.rounds]
        self._sets = len(tables.sets)
        self._type_ratio = coupling.type_ratios(tables, self.profiles.ratio)
        self._cue_count = len(parameters.cues)
        self._cues = names.index_cues(names.cue_keys(list(parameters.cues)))
        self._keys: list[str] = []
        self._titles = np.zeros((0, names.WIDTH), np.int32)
        self._spelled = 0

    def decide(self, batch: Batch) -> Decision:
        reading = self.read(batch)
        beliefs = reading.beliefs
        for weights in self.rounds:
            evidence, labelings = self.listen(reading, beliefs)
            joint = self.infer(weights, reading, evidence)
            beliefs = joint.beliefs
        linked, unlinked, types, links, confidence = choice.choose(
            batch.candidates, reading.features, self.profiles, joint
        )
        return Decision(Scores(linked, unlinked), types, links, confidence, labelings)

    def read(self, batch: Batch) -> Reading:
        c, entities = batch.candidates, batch.entities
        if c.similarities.any():
            c = c._replace(link_p=features.by_rank(c))
        texts = self._spell(batch.texts())
        titles = self._spell_titles(entities.keys).take(c.link_row, axis=0)
        position = np.array([mention.start for mention in batch.mentions], np.int64)
        found = survey(batch.document_start, position, c, texts, titles, entities.identity)
        columns = np.where(c.link_set == UNKNOWN, NONE, entities.nearest[c.link_set])
        described = features.describe(c, found, self.profiles, texts, titles, columns, self._sets)
        beliefs = network.first_beliefs(described, self.profiles, c.link_start)
        return Reading(batch, found, described, beliefs)

    def listen(self, reading: Reading, beliefs: Beliefs) -> tuple[Evidence, Floats]:
        """Update the features from beliefs; return the evidence, and the labelings' scores."""
        batch, found, f, _ = reading
        c = batch.candidates
        link = context.update(c, found, f, beliefs, self.profiles, batch.chains)
        evidence = Evidence(link, np.zeros_like(f.type_offset))
        if not len(batch.factors.label):
            return evidence, batch.factors.labeling_p
        heard = coupling.messages(
            batch.factors, c.link_start, f.profile[:, 0].copy(), self.profiles.ratio,
            self._type_ratio, beliefs.link.astype(np.float64), beliefs.type.astype(np.float64),
        )  # fmt: skip
        # Several relations of one mention tend to say the same thing, so their sum is damped.
        evidence.link[:, -1], evidence.type[:] = np.arcsinh(heard.link), np.arcsinh(heard.type)
        return evidence, heard.labelings

    def infer(self, weights: Weights, reading: Reading, evidence: Evidence) -> Joint:
        start, f = reading.batch.candidates.link_start, reading.features
        return network.posterior(
            network.forward(weights, f, start), f, evidence, self.profiles, start
        )

    def _spell(self, written: list[str]) -> names.Rows:
        rows = names.spell(written)
        names.mark_cues(rows, self._cues, self._cue_count)
        return rows

    def _spell_titles(self, keys: list[str]) -> names.Rows:
        """A row for each entity met so far; only the new ones are spelled."""
        if keys is not self._keys:
            self._keys, self._spelled = keys, 0
        if len(keys) > self._spelled:
            self._titles = put_rows(self._titles, self._spelled, self._spell(keys[self._spelled :]))
            self._spelled = len(keys)
        return self._titles
