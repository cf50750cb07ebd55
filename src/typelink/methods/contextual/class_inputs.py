"""The inputs that come from classes: the entities' own, and those that names suggest."""

import math

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.batch.candidates import Candidates
from typelink.batch.entities import UNKNOWN
from typelink.batch.names import Names
from typelink.labels import matching
from typelink.methods import coupling
from typelink.methods.contextual.inputs import (
    CLASS_FIT,
    CUE_FIT,
    GUESSED_FIT,
    RULED_OUT,
    Inputs,
    condition,
    feature,
)
from typelink.methods.contextual.name_inputs import NAMELESS
from typelink.methods.contextual.network import Beliefs
from typelink.methods.contextual.profiles import Profiles
from typelink.methods.contextual.tool_inputs import LOG_SCALE, TYPE_LOG_RATIO
from typelink.model.parameters import USUAL_SHORT_FORMS
from typelink.names.rows import CUE, WORDS

SHORT_FORMS = condition("short_forms")
ALL_CLASH = condition("all_clash")
TEXT_CUE = feature("type", "text_cue", "name", start=0.1)


def describe(x: Inputs, batch: Batch, names: Names, leader: Ints, p: Profiles) -> Floats:
    """Returns for each mention how far the linker's best rules out the tagger's."""
    clash = np.zeros(len(leader))
    _describe(x, batch.candidates, names, leader, batch.entities.nearest, p, clash)
    set_allowances(x, p)
    return clash


@jit_inner
def _describe(
    x: Inputs, c: Candidates, names: Names, leader: Ints, nearest: Ints, p: Profiles, clash: Floats
) -> None:
    blank = len(p.worded) - 1
    for m in range(len(leader)):
        kind, least, text = c.best_type[m], 2.0, names.texts[m]
        for t in range(c.type_p.shape[1]):
            x.type[m, t, TEXT_CUE] = p.log_ratio[p.first_cue + text[CUE], t]
        for k in range(c.link_start[m], c.link_start[m + 1]):
            nameless = x.link[k, NAMELESS] != 0 and text[WORDS] > 0
            cue = blank if nameless else p.first_cue + names.titles[k, CUE]
            known = blank if c.link_set[k] == UNKNOWN else nearest[c.link_set[k]]
            x.profile[k, CLASS_FIT], x.profile[k, CUE_FIT] = known, cue
            x.profile[k, GUESSED_FIT] = cue if known == blank and p.worded[cue] else blank
            x.profile[k, RULED_OUT] = blank + 1 + known
            if kind != NONE and c.link_own[k]:
                least = min(least, p.clash[known, kind])
                clash[m] += p.clash[known, kind] if k == leader[m] else 0.0
        if kind != NONE:
            x.conditions[m, SHORT_FORMS] = 2 * (p.short_forms[kind] - USUAL_SHORT_FORMS)
            x.conditions[m, ALL_CLASH] = least if least <= 1 else 0.0


def class_sets(x: Inputs, p: Profiles) -> Ints:
    """Each link's, or NONE where it has no class that the model keeps."""
    sets = x.profile[:, CLASS_FIT]
    return np.where((sets > 0) & (sets < p.first_cue), sets, NONE)


def set_allowances(x: Inputs, p: Profiles) -> None:
    """Under a tagger in doubt, a link with classes suits only a part of its belief, while one with
    none suits all of it. So give back up to what even the best classes would lose."""
    _set_allowances(x, p.suits, np.exp(LOG_SCALE * x.type[:, :, TYPE_LOG_RATIO]))


@jit_inner
def _set_allowances(x: Inputs, suits: Floats, odds: Floats) -> None:
    """`odds` are the tagger's, with 1 for its best type."""
    for m in range(len(odds)):
        for k in range(x.link_start[m], x.link_start[m + 1]):
            j = GUESSED_FIT if x.profile[k, GUESSED_FIT] < x.profile[k, CLASS_FIT] else CLASS_FIT
            total = suited = 0.0
            for t in range(odds.shape[1]):
                total, suited = total + odds[m, t], suited + odds[m, t] * suits[x.profile[k, j], t]
            x.allowance[k, j] = math.log(total / max(suited, 1.0))


FREE_LABEL = condition("free_label")
# Agreeing counts only beside rivals, since an entity that the knowledge base lacks may agree too.
LABEL_FOR = feature("link", "label_for", "classes", start=1.5)
LABEL_AGAINST = feature("link", "label_against", "classes", start=1.5)
LABEL_CLASHES = feature("link", "label_clashes", "classes", start=0.5)


def describe_labels(x: Inputs, batch: Batch) -> None:
    """What fine labels, such as "senator", say of each link's classes. A link with no known classes
    is likely to be like its rivals, so each verdict counts beside the mean of theirs."""
    c, evidence = batch.candidates, batch.evidence
    x.penalty[:] = evidence.without_counterpart(c)
    if not evidence.labels.plain:
        x.conditions[:, FREE_LABEL] = [
            bool(label and evidence.labels.meaning(label).free) for label in batch.labels
        ]
    links, weights, scores = evidence.verdicts(c)
    if not len(links):
        return
    owner = np.arange(len(batch.mentions)).repeat(np.diff(c.link_start))
    judged = np.bincount(links, minlength=len(owner)) > 0
    mass = judged * np.maximum(c.link_p, 1e-3)
    total = np.maximum(np.bincount(owner, mass), 1e-9)
    for column, verdicts in (
        (LABEL_FOR, weights.clip(min=0)),
        (LABEL_AGAINST, weights.clip(max=0)),
    ):
        own = np.bincount(links, scores * verdicts / matching.AGREES, len(owner))
        x.link[:, column] = judged * (own - (np.bincount(owner, mass * own) / total)[owner])
    x.link[:, LABEL_CLASHES] = -np.bincount(
        links, scores * (weights <= matching.CLASHES), len(owner)
    )


ROLES = feature("link", "roles", "layers", start=0.8)
TYPE_ROLES = feature("type", "roles", "layers", start=0.8)


def describe_roles(x: Inputs, batch: Batch, p: Profiles, type_ratio: Floats, b: Beliefs) -> Floats:
    """Returns the scores of the roles' and relations' labelings."""
    profile = x.profile[:, [CLASS_FIT, GUESSED_FIT]].min(axis=1)  # the blank is the last
    heard = coupling.messages(
        batch.factors, x.link_start, profile, p.ratio, type_ratio, b.link, b.type
    )
    # Several relations of one mention tend to say the same thing, so their sum is damped.
    x.link[:, ROLES], x.type[:, :, TYPE_ROLES] = np.arcsinh(heard.link), np.arcsinh(heard.type)
    return heard.labelings
