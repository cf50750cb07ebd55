"""The one decision rule: change an answer when the expected gain clears a margin.

An answer's worth is the number of things that it is expected to get right: its type, its link,
and the two together. Each change costs its margin, so the tools' answer stands unless another is
clearly better.
"""

from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner
from typelink.batch.candidates import ABSENT, Candidates
from typelink.methods.contextual.network import Beliefs
from typelink.model.parameters import Margins

NO_TYPE = 0.6
"""What leaving the type open is worth, as a probability, where the tools gave none."""
UNUSUAL, RULED_OUT = -2.0, -4.25
"""The log ratios below which a type starts to be unusual for some classes, and to be ruled out."""
UNRELATED = 0.3
"""The share of a clash's cost that is paid for an unusual type and a name unlike the text."""


class Options(NamedTuple):
    """What the rule needs to know, besides the probabilities."""

    leader: Ints
    """Each mention's best link by the linker, or NONE."""
    doubt: Floats
    """For each link, the share of the margin for borrowed links that it must clear."""
    log_ratio: Floats
    """Class sets by types, as in `Profiles`."""
    class_set: Ints
    """Each link's row of `log_ratio`; the blank one if its classes are not known."""
    unrelated: Floats
    """For each link, from 0, up to 1 where its name shares nothing with the text."""
    chain_typed: Flags
    """Whether each mention corefers with one that has a type."""


def choose(
    c: Candidates, options: Options, b: Beliefs, margins: Margins
) -> tuple[Ints, Ints, Floats]:
    """Each mention's type and link, and the probability that both are right."""
    types, links, confidence = c.best_type.copy(), options.leader.copy(), np.ones(len(b.none))
    _choose(
        c, options, b, margins.type, margins.link, margins.borrowed, margins.new_link,
        margins.nil_worth, margins.sole_nil_worth, margins.clash, types, links, confidence,
    )  # fmt: skip
    return types, links, confidence


@jit_inner
def _below(log_ratio: float, limit: float) -> float:
    """From 0 at the limit, up to 1 a little below it."""
    return min(max(2 * (limit - log_ratio), 0.0), 1.0)


@jit_inner
def _choose(
    c: Candidates,
    options: Options,
    b: Beliefs,
    type_margin: float,
    link_margin: float,
    borrowed_margin: float,
    new_link_margin: float,
    listed_nil_worth: float,
    sole_nil_worth: float,
    clash_cost: float,
    types: Ints,
    links: Ints,
    confidence: Floats,
) -> None:
    for m in range(len(types)):
        if c.passed[m]:
            continue
        own_type, own_link, top, last = types[m], links[m], -np.inf, c.link_start[m + 1]
        second = c.link_start[m] + 1
        sole = (
            own_link != NONE and c.nil_p[m] == ABSENT and (second == last or not c.link_own[second])
        )
        nil_worth = sole_nil_worth if sole else listed_nil_worth
        may_stay_open = own_type == NONE and (c.type_locked[m] or not options.chain_typed[m])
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
            for t in range(NONE if may_stay_open else 0, b.type.shape[1]):
                if t != own_type and c.type_locked[m]:
                    continue
                if t == NONE:
                    worth = NO_TYPE + NO_TYPE * p_link
                elif link == NONE:
                    worth = b.type[m, t] + nil_worth * (b.nil[m, t] + b.missing[m, t])
                else:
                    worth = b.type[m, t] + b.linked[k, t]
                    log_ratio = options.log_ratio[options.class_set[k], t]
                    unusual = UNRELATED * options.unrelated[k] * _below(log_ratio, UNUSUAL)
                    worth -= clash_cost * max(_below(log_ratio, RULED_OUT), unusual)
                worth += p_link - margin - (0.0 if t == own_type else type_margin)
                if worth > top + 1e-9:
                    top, types[m], links[m] = worth, t, link
        right = 0.0
        for t in range(b.type.shape[1]):
            if t == types[m] or types[m] == NONE:
                right += b.nil[m, t] if links[m] == NONE else b.linked[links[m], t]
        confidence[m] = min(right, 1.0)
