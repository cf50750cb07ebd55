"""The inputs that come from coreference, roles and relations."""

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.batch.candidates import ABSENT, Candidates
from typelink.batch.layers import Chains
from typelink.methods import coupling
from typelink.methods.contextual.document_inputs import Slots
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.network import Beliefs

IN_CHAIN = condition("in_chain")
CHAIN = feature("link", "chain", "layers", start=3.0)
TYPE_CHAIN = feature("type", "chain", "layers", start=2.0)
NONE_CHAIN = feature("none", "chain", "layers", start=1.0)
ROLES = feature("link", "roles", "layers", start=0.8)
TYPE_ROLES = feature("type", "roles", "layers", start=0.8)


def describe_chains(x: Inputs, chains: Chains) -> None:
    trust = chains.confidence.repeat(np.diff(chains.start))
    np.maximum.at(x.conditions[:, IN_CHAIN], chains.mention, trust)


def chain_typed(c: Candidates, chains: Chains) -> Flags:
    """Whether each mention is in a chain that has a typed member."""
    chain = np.arange(len(chains.confidence)).repeat(np.diff(chains.start))
    typed = np.zeros(len(chains.confidence), bool)
    typed[chain[c.best_type[chains.mention] != NONE]] = True
    result = np.zeros(len(c.best_type), bool)
    result[chains.mention[typed[chain] & (chains.confidence[chain] > 0)]] = True
    return result


@jit_inner
def update_chains(
    x: Inputs, c: Candidates, s: Slots, b: Beliefs, chains: Chains, types: Floats
) -> None:
    """The mean belief of a chain's other members, times its confidence. Members with no
    candidates have no say, and a mention in several chains hears the surest."""
    width, slots = b.type.shape[1], s.group
    for n in range(len(chains.confidence)):
        members, trust = chains.mention[chains.start[n] : chains.start[n + 1]], chains.confidence[n]
        none, typed, linked = 0.0, 0, 0
        for t in range(width):
            types[t] = 0
        for m in members:
            if c.best_type[m] != NONE:
                typed += 1
                for t in range(width):
                    types[t] += b.type[m, t]
            if c.best_link[m] != NONE or c.nil_p[m] != ABSENT:
                none, linked = none + b.none[m], linked + 1
                for k in range(c.link_start[m], c.link_start[m + 1]):
                    slots[s.entity[k]] += b.link[k]
        for m in members:
            if trust < x.conditions[m, IN_CHAIN]:
                continue
            says_type = 1 if c.best_type[m] != NONE else 0
            says_link = 1 if c.best_link[m] != NONE or c.nil_p[m] != ABSENT else 0
            scale = trust / max(linked - says_link, 1)
            x.none[m, NONE_CHAIN] = scale * (none - says_link * b.none[m])
            for k in range(c.link_start[m], c.link_start[m + 1]):
                x.link[k, CHAIN] = scale * (slots[s.entity[k]] - says_link * b.link[k])
            for t in range(width):
                heard = (types[t] - says_type * b.type[m, t]) / max(typed - says_type, 1)
                x.type[m * width + t, TYPE_CHAIN] = trust * heard
        for m in members:
            for k in range(c.link_start[m], c.link_start[m + 1]):
                slots[s.entity[k]] = 0


def update_roles(
    x: Inputs, batch: Batch, profile: Ints, ratio: Floats, type_ratio: Floats, b: Beliefs
) -> Floats:
    """Returns the scores of the roles' and relations' labelings."""
    heard = coupling.messages(
        batch.factors, batch.candidates.link_start, profile, ratio, type_ratio, b.link, b.type
    )
    # Several relations of one mention tend to say the same thing, so their sum is damped.
    x.link[:, ROLES], x.type[:, TYPE_ROLES] = np.arcsinh(heard.link), np.arcsinh(heard.type).ravel()
    return heard.labelings
