"""The inputs that come from what the round before believed of the document's other mentions."""

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.methods.contextual import name_inputs
from typelink.methods.contextual.document_inputs import Slots
from typelink.methods.contextual.groups import MOST_LONGER, Groups
from typelink.methods.contextual.inputs import Inputs, feature
from typelink.methods.contextual.network import Beliefs

NEGLIGIBLE = 2e-3

SAME_TEXT = feature("link", "same_text", "document", start=0.5)
ELSEWHERE = feature("link", "elsewhere", "document", start=0.5)
ELSEWHERE_AT_ALL = feature("link", "elsewhere_at_all", "document")
STEMS = feature("link", "stems", "document")
STEMS_SHARE = feature("link", "stems_share", "document")
"""Belief in other entities whose names have the words that this name adds to the text."""


@jit_inner
def update_links(link: Floats, link_start: Ints, g: Groups, s: Slots, belief: Floats) -> None:
    for d in range(len(g.document_start) - 1):
        first, last = g.document_start[d], g.document_start[d + 1]
        common = 0.1 * (last - first + 1)
        for own in range(first, last):
            _add(link_start, g, s, belief, own, 1.0, s.document)
        for own in range(first, last):
            _add(link_start, g, s, belief, own, 1.0, s.group)
            m, size = g.first[own], g.size[own]
            while m != NONE:
                for k in range(link_start[m], link_start[m + 1]):
                    z, slot = link[k], s.entity[k]
                    if size > 1:
                        others = size * s.group[slot] - max(belief[k] - NEGLIGIBLE, 0.0)
                        z[SAME_TEXT] = max(others, 0.0) / (size - 1)
                    elsewhere = max(s.document[slot] - s.group[slot], 0.0)
                    z[ELSEWHERE] = elsewhere / (elsewhere + 1)
                    z[ELSEWHERE_AT_ALL] = elsewhere / (elsewhere + 0.05)
                    mean = share = 0.0
                    for at in range(s.stem_start[k], s.stem_start[k + 1]):
                        near = max(s.document[s.stem[at]] - s.group[s.stem[at]], 0.0)
                        mean, share = mean + near / (near + 0.2), share + near / (near + common)
                    stems = max(s.stem_start[k + 1] - s.stem_start[k], 1)
                    z[STEMS], z[STEMS_SHARE] = mean / stems, share / stems
                m = g.following[m]
            _add(link_start, g, s, belief, own, 0.0, s.group)
        for slot in range(s.used[d]):
            s.document[slot] = 0.0


@jit_inner
def _add(
    link_start: Ints, g: Groups, s: Slots, belief: Floats, own: int, kept: float, slots: Floats
) -> None:
    """Add a group's mean beliefs in entities and stems to the slots; if `kept` is 0, clear them."""
    m, share = g.first[own], 1 / g.size[own]
    while m != NONE:
        for k in range(link_start[m], link_start[m + 1]):
            if belief[k] > NEGLIGIBLE:
                added = share * (belief[k] - NEGLIGIBLE)
                slots[s.entity[k]] = kept * (slots[s.entity[k]] + added)
                for at in range(s.stem_start[k], s.stem_start[k + 1]):
                    slots[s.stem[at]] = kept * (slots[s.stem[at]] + added)
        m = g.following[m]


LONGER = feature("link", "longer", "document", start=1.0)
LONGER_FIRST = feature("link", "longer_first", "document", start=0.5)
"""A longer form's belief in the entity, where it ends with the text or has it as its initials, and
where it starts with it."""
SURNAME = feature("link", "surname", "document", start=2.0)
FIRST_NAME = feature("link", "first_name", "document", start=1.5)
"""The same, as far as the type is one whose names get shortened."""
DEFINED = feature("link", "defined", "document", start=5.0)


@jit_inner
def update_longer(
    x: Inputs, link_start: Ints, g: Groups, s: Slots, belief: Floats, means: Floats
) -> None:
    """`means` is as `update_types` leaves it."""
    for own in range(g.document_start[-1]):
        for at in range(MOST_LONGER):
            longer = g.longer[own, at]
            if longer == NONE:
                break
            alike = 0.2
            for t in range(means.shape[1] - 1):
                alike += 0.8 * means[own, t] * means[longer, t]
            column = LONGER if g.longer_plain[own, at] else LONGER_FIRST
            _add(link_start, g, s, belief, longer, 1.0, s.group)
            m = g.first[own]
            while m != NONE:
                shortens = max(x.conditions[m, name_inputs.SHORT_FORMS], 0.0)
                for k in range(link_start[m], link_start[m + 1]):
                    z, heard = x.link[k], s.group[s.entity[k]]
                    if at == 0:
                        z[LONGER] = z[LONGER_FIRST] = 0.0
                        z[DEFINED] = heard if g.defined[own] else 0.0
                    z[column] = max(z[column], alike * heard)
                    z[SURNAME], z[FIRST_NAME] = shortens * z[LONGER], shortens * z[LONGER_FIRST]
                m = g.following[m]
            _add(link_start, g, s, belief, longer, 0.0, s.group)


TYPE_SAME_TEXT = feature("type", "same_text", "document", start=0.5)
TYPE_LONGER = feature("type", "longer", "document", start=0.5)
TYPE_LONGER_FIRST = feature("type", "longer_first", "document")
TYPE_DOCUMENT = feature("type", "document", "document")
NONE_SAME_TEXT = feature("none", "same_text", "document")
NONE_LONGER = feature("none", "longer", "document")
NONE_LONGER_FIRST = feature("none", "longer_first", "document")


@jit_inner
def update_types(x: Inputs, g: Groups, b: Beliefs, means: Floats) -> None:
    """Leaves each group's mean beliefs in `means`: in each type, and last in no candidate."""
    width = b.type.shape[1]
    for m in range(len(g.group)):
        own = g.group[m]
        if own != NONE:
            for t in range(width):
                means[own, t] += b.type[m, t] / g.size[own]
            means[own, width] += b.none[m] / g.size[own]
    for d in range(len(g.document_start) - 1):
        first, last = g.document_start[d], g.document_start[d + 1]
        for t in range(width + 1):
            total = 0.0
            for own in range(first, last):
                total += means[own, t]
            for own in range(first, last):
                longer, longer_first, forms = 0.0, 0.0, 0
                while forms < MOST_LONGER and g.longer[own, forms] != NONE:
                    if g.longer_plain[own, forms]:
                        longer += means[g.longer[own, forms], t]
                    else:
                        longer_first += means[g.longer[own, forms], t]
                    forms += 1
                longer, longer_first = longer / max(forms, 1), longer_first / max(forms, 1)
                m, size = g.first[own], g.size[own]
                while m != NONE:
                    mine = b.none[m] if t == width else b.type[m, t]
                    same = max(size * means[own, t] - mine, 0.0) / (size - 1) if size > 1 else 0.0
                    if t == width:
                        z = x.none[m]
                        z[NONE_SAME_TEXT], z[NONE_LONGER] = same, longer
                        z[NONE_LONGER_FIRST] = longer_first
                    else:
                        z = x.type[m * width + t]
                        z[TYPE_SAME_TEXT], z[TYPE_LONGER] = same, longer
                        z[TYPE_LONGER_FIRST] = longer_first
                        z[TYPE_DOCUMENT] = (total - means[own, t]) / (last - first + 1)
                    m = g.following[m]
