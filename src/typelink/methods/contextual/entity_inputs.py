"""The inputs that come from the entity's other mentions: each one's own belief, as far as the two
are likely to be one entity."""

import numpy as np

from typelink.arrays import NONE, Flags, Floats, jit_inner
from typelink.batch.names import Names
from typelink.methods.contextual.inputs import Inputs, Part, condition, feature
from typelink.methods.contextual.name_inputs import BASE_MATCH, NAMELESS
from typelink.methods.contextual.tool_inputs import BORROWED
from typelink.methods.identity import Identities
from typelink.methods.identity.groups import Opinions, belief_in
from typelink.methods.identity.pairs import DEFINED, SHORTENED
from typelink.names.rows import KEY_END, share_of_words

_SAME_NAME, _LONGER, _SHORTER, _DEFINITION, _ABBREVIATION, _CHAIN = range(6)
_PARTNERS = ("same_name", "longer", "shorter", "definition", "abbreviation", "chain")


def _for_each_partner(part: Part, start: float) -> int:
    """The first of a run of features."""
    sources = [("layers" if name == "chain" else "document", name) for name in _PARTNERS]
    return min(feature(part, name, source, start=start) for source, name in sources)  # type: ignore[arg-type]


PARTNER = min(condition(f"has_{name}") for name in _PARTNERS)
LINK, TYPE, NONE_RIGHT = (_for_each_partner(part, 1.0) for part in ("link", "type", "none"))
LONGER_FORM = condition("longer_form")
"""Whether any other name spells this one out, however unlikely to be the same."""
NAMES_PARTNERS_BEST = condition("names_partners_best")
"""Whether the text is the very name of a partner's best link, which that partner may doubt."""
LOCKED = feature("link", "locked", "document", start=3.0)
NONE_LOCKED = feature("none", "locked", "document", start=3.0)
MORE_OFTEN = feature("link", "more_often", "document")
"""The belief of mentions with the same name or chain, as far as they outnumber this one's."""
LONGER_IN_NAME = feature("link", "longer_in_name", "document", start=0.5)
LONGER_NOT_IN_NAME = feature("link", "longer_not_in_name", "document", start=0.5)
# How the mention's own group believes otherwise than it does.
GROUP = feature("link", "group", "document", start=1.0)
TYPE_GROUP = feature("type", "group", "document", start=1.0)
NONE_GROUP = feature("none", "group", "document", start=1.0)


def chained(conditions: Floats) -> Flags:
    """Whether each mention's likeliest partner is one by a coreference chain."""
    return np.asarray(conditions[:, PARTNER : PARTNER + len(_PARTNERS)].argmax(axis=1) == _CHAIN)


@jit_inner
def describe(
    x: Inputs, found: Identities, before: Names, names: Names, own: Opinions, locked: Flags
) -> None:
    """The groups know the links of `before`, while the rest has the borrowed ones too."""
    g, pairs = found.groups, found.pairs
    for m in range(len(locked)):
        group = g.by_belief.part[m]
        if g.by_belief.start[group + 1] - g.by_belief.start[group] > 1:
            x.none[m, NONE_GROUP] = g.none[group] - own.none[m]
            for t in range(g.type.shape[1]):
                x.type[m, t, TYPE_GROUP] = g.type[group, t] - own.type[m, t]
            for k in range(x.link_start[m], x.link_start[m + 1]):
                shared = belief_in(g, before.entity, group, names.entity[k])
                x.link[k, GROUP] = shared - own.link[k] if shared else 0.0
    for n in range(len(found.same)):
        relation, short, long = pairs.relation[n], pairs.short[n], pairs.long[n]
        to_short = to_long = _SAME_NAME
        if pairs.chain[n]:
            to_short = to_long = _CHAIN
        elif relation & DEFINED:
            to_short, to_long = _DEFINITION, _ABBREVIATION
        elif relation & SHORTENED:
            to_short, to_long = _LONGER, _SHORTER
        for way in range(2):
            hearer, teller, kind = (long, short, to_long) if way else (short, long, to_short)
            spelled = way == 0 and relation & SHORTENED != 0
            _tell(x, found, before, names, locked, hearer, teller, kind, spelled, found.same[n])


@jit_inner
def _tell(
    x: Inputs,
    found: Identities,
    before: Names,
    names: Names,
    locked: Flags,
    hearer: int,
    teller: int,
    kind: int,
    spelled: bool,
    same: float,
) -> None:
    """A feature keeps the most that any one partner says. But a short name is one of its longer
    forms or another, so what those say against its own links adds up."""
    g, parts = found.groups, found.groups.by_belief
    members = parts.member[parts.start[hearer] : parts.start[hearer + 1]]
    size, text = parts.start[teller + 1] - parts.start[teller], names.texts[g.first[teller]]
    lock = 1.0 if locked[g.first[teller]] else 0.0
    often = size / (size + len(members)) if kind in (_SAME_NAME, _CHAIN) else 0.0
    # A pronoun that has no candidates is no sign that the entity is unknown.
    none = 0.0 if kind == _CHAIN and g.silent[teller] else same * g.none[teller]
    best = NONE if g.top[teller, 0] == NONE else before.entity[g.top[teller, 0]]
    for m in members:
        _raise(x.conditions[m], PARTNER + kind, same)
        _raise(x.conditions[m], LONGER_FORM, 1.0 if spelled else 0.0)
        listed = 0.0
        for t in range(g.type.shape[1]):
            _raise(x.type[m, t], TYPE + kind, same * g.type[teller, t])
        for k in range(x.link_start[m], x.link_start[m + 1]):
            z, heard = x.link[k], same * belief_in(g, before.entity, teller, names.entity[k])
            _raise(z, LINK + kind, heard)
            _raise(z, LOCKED, lock * heard)
            _raise(z, MORE_OFTEN, often * heard)
            if names.entity[k] == best and not z[BASE_MATCH] + z[NAMELESS] + z[BORROWED]:
                _raise(x.conditions[m], NAMES_PARTNERS_BEST, same)
            if spelled and not z[NAMELESS]:
                held = share_of_words(text, text[KEY_END], names.titles[k]) ** 3
                _raise(z, LONGER_IN_NAME, same * held)
                z[LONGER_NOT_IN_NAME] = max(z[LONGER_NOT_IN_NAME] + same * (held - 1), -1.0)
                listed = max(listed, held)
            elif spelled and g.silent[teller] and kind != _DEFINITION:
                listed = 1.0
        # A longer name is not unknown if one of these links has it, or has no name and so may.
        _raise(x.none[m], NONE_RIGHT + kind, none * (often if kind == _SAME_NAME else 1 - listed))
        _raise(x.none[m], NONE_LOCKED, lock * none)


@jit_inner
def _raise(row: Floats, column: int, value: float) -> None:
    row[column] = max(row[column], value)
