"""Each source's effect on a change: the sum of its features' terms in the two pairs' log scores.

The second network's correction is shared among the features in which the two links differ, by how
far each moves its units. Against NIL, a link differs from one whose features are all zero, and what
that one would score is the linker's prior. Nothing is left over.
"""

from collections import defaultdict

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints
from typelink.methods.contextual import entity_inputs, tool_inputs
from typelink.methods.contextual.choice import Pooled
from typelink.methods.contextual.inputs import FEATURES, NIL_FIT, Inputs, Part
from typelink.methods.contextual.network import Layers, Scorer
from typelink.methods.effects import Aspect, Changes, Effects, Source

_BY_TYPE: tuple[Source, ...] = ("tagger", "name", "document", "layers", "classes")
"""Where a pair stands for all types, their scores are summed after each of these in turn."""


def attribute(
    scorer: Scorer, layers: Layers, x: Inputs, pooled: Pooled, changes: Changes
) -> Effects:
    """`x` has the last round's inputs."""
    at, links = changes.mention, changes.link
    linked = links != NONE
    effects: Effects = defaultdict(lambda: np.zeros(len(at)))
    a = scorer.activate(layers, x.with_mentions(at))
    weights = dict(zip(FEATURES, np.split(a.weights, scorer.offsets[1:], axis=1), strict=True))

    def credit(part: Part, aspect: Aspect, terms: Floats) -> None:
        for each, term in zip(FEATURES[part], terms.T, strict=True):
            effects[each.source, aspect] += term

    features = _of_links(x.link, links)
    units = features @ layers.link_hidden + a.context
    gap, output = units[0] - units[1], np.maximum(units, 0)
    slopes = np.divide(output[0] - output[1], gap, out=np.zeros_like(gap), where=gap != 0)
    through_units = (slopes * layers.link_output) @ layers.link_hidden.T
    credit("link", "link", (features[0] - features[1]) * (weights["link"] + through_units))
    penalty = _of_links(x.penalty, links)
    effects["classes", "nil"] += penalty[1] - penalty[0]

    unlinked = linked[1] * 1.0 - linked[0]  # 1 where NIL was chosen, -1 where the tools gave it
    effects["linker", "nil"] -= unlinked * (np.maximum(a.context, 0) @ layers.link_output)
    credit("none", "nil", unlinked[:, None] * x.none[at] * weights["none"])
    credit("nil", "nil", unlinked[:, None] * x.nil[at] * weights["nil"])

    scores, before = np.zeros((2, *x.type_allowed[at].shape)), np.zeros(len(at))
    scores[:, ~x.type_allowed[at]] = -np.inf
    terms = _type_terms(scorer, x, changes, weights)
    for source in _BY_TYPE:
        scores += terms[source]
        own = np.take_along_axis(scores, changes.type[..., None], axis=2)[..., 0]
        chosen, tools = np.where(changes.type == NONE, np.logaddexp.reduce(scores, axis=2), own)
        effects[source, "type"] += chosen - tools - before
        before = chosen - tools

    scale = np.where(linked, _of_links(pooled.scale, links), pooled.none_scale[at])
    effects["document", "link"] += np.log(scale[0] / scale[1])
    # Where the linker offered nothing, a link's prior is that of being borrowed.
    _move(effects, "linker", "document", x.conditions[at, tool_inputs.NO_LINKS] > 0)
    _move(effects, "document", "layers", entity_inputs.chained(x.conditions[at]))
    return dict(effects)


def _move(effects: Effects, source: Source, target: Source, changes: Flags) -> None:
    """Credit another source with the effects on some changes' links."""
    for aspect in ("link", "nil"):
        moved = effects[source, aspect] * changes
        effects[source, aspect] -= moved
        effects[target, aspect] += moved


def _of_links(values: Floats, links: Ints) -> Floats:
    """Both pairs' values, which are zero for NIL."""
    found = np.zeros((*links.shape, *values.shape[1:]), values.dtype)
    found[links != NONE] = values[links[links != NONE]]
    return found


def _type_terms(
    scorer: Scorer, x: Inputs, changes: Changes, weights: dict[Part, Floats]
) -> dict[Source, Floats]:
    """Each source's terms that depend on the type: both pairs by changes by types."""
    at, linked, p = changes.mention, (changes.link != NONE)[..., None], scorer.profiles
    terms: dict[Source, Floats] = {
        each: np.zeros((2, len(at), x.type.shape[1])) for each in _BY_TYPE
    }
    for n, each in enumerate(FEATURES["type"]):
        terms[each.source] += x.type[at, :, n] * weights["type"][:, n, None]
    for n, each in enumerate(FEATURES["fit"]):
        if n == NIL_FIT:
            fit = p.nil_ratio * ~linked
        else:
            fit = p.log_ratio[_of_links(x.profile[:, n], changes.link)] * linked  # type: ignore[arg-type,index]
            fit += _of_links(x.allowance[:, n], changes.link)[..., None]
        terms[each.source] += fit * weights["fit"][:, n, None]
    return terms
