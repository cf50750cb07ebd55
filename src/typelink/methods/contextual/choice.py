"""The one decision rule: change an answer when the expected gain clears a margin.

An answer's worth is the number of things that it is expected to get right: its type, its link,
and the two together. Each change costs its margin, so the tools' answer stands unless another is
clearly better.
"""

from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.batch.candidates import Candidates
from typelink.methods.contextual.network import Beliefs
from typelink.model.parameters import Margins

NO_TYPE = 0.6
"""What leaving the type open is worth, as a probability, where the tagger gave none."""


class Options(NamedTuple):
    """What the rule needs to know of the links, besides their probabilities."""

    leader: Ints
    """Each mention's best link by the linker, or NONE."""
    doubt: Floats
    """For each link, the share of the margin for borrowed links that it must clear."""
    clash: Floats
    """Class sets by types: from 0, up to 1 where the classes rule the type out."""
    class_set: Ints
    """Each link's row of `clash`."""


def choose(
    c: Candidates, options: Options, b: Beliefs, margins: Margins
) -> tuple[Ints, Ints, Floats]:
    """Each mention's type and link, and the probability that both are right."""
    types, links, confidence = c.best_type.copy(), options.leader.copy(), np.ones(len(b.none))
    _choose(
        c, options, b, margins.type, margins.link, margins.borrowed, margins.new_link,
        margins.nil_worth, margins.clash, types, links, confidence,
    )  # fmt: skip
    return types, links, confidence


@jit_inner
def _choose(
    c: Candidates,
    options: Options,
    b: Beliefs,
    type_margin: float,
    link_margin: float,
    borrowed_margin: float,
    new_link_margin: float,
    nil_worth: float,
    clash_cost: float,
    types: Ints,
    links: Ints,
    confidence: Floats,
) -> None:
    for m in range(len(types)):
        if c.passed[m]:
            continue
        own_type, own_link, top, last = types[m], links[m], -np.inf, c.link_start[m + 1]
        for k in range(c.link_start[m], last + 1):
            link = k if k < last else NONE
            if link != own_link and c.link_locked[m]:
                continue
            if link in (own_link, NONE):
                margin = 0.0
            elif own_link == NONE:
                margin = new_link_margin
            else:
                margin = link_margin + borrowed_margin * options.doubt[k]
            p_link = nil_worth * b.none[m] if link == NONE else b.link[k]
            for t in range(NONE if own_type == NONE else 0, b.type.shape[1]):
                if t != own_type and c.type_locked[m]:
                    continue
                if t == NONE:
                    worth = NO_TYPE + NO_TYPE * p_link
                elif link == NONE:
                    worth = b.type[m, t] + nil_worth * (b.nil[m, t] + b.missing[m, t])
                else:
                    worth = b.type[m, t] + b.linked[k, t]
                    worth -= clash_cost * options.clash[options.class_set[k], t]
                worth += p_link - margin - (0.0 if t == own_type else type_margin)
                if worth > top + 1e-9:
                    top, types[m], links[m] = worth, t, link
        right = 0.0
        for t in range(b.type.shape[1]):
            if t == types[m] or types[m] == NONE:
                right += b.nil[m, t] if links[m] == NONE else b.linked[links[m], t]
        confidence[m] = min(right, 1.0)
