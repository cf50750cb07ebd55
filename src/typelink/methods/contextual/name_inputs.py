"""The inputs that compare a mention's text with its links' names, and read classes from both."""

import math
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner
from typelink.batch.candidates import Candidates
from typelink.batch.entities import UNKNOWN
from typelink.methods.contextual import names
from typelink.methods.contextual.groups import Named
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.names import (
    BASE_WORDS,
    CUE,
    FLAGS,
    WHOLE,
    WORD,
    WORDS,
    Rows,
    share_of_words,
)
from typelink.methods.contextual.profiles import Profiles
from typelink.model.parameters import USUAL_SHORT_FORMS

MOST_RIVALS = 20

SHORT_FORMS = condition("short_forms")
ALL_CLASH = condition("all_clash")
NO_TEXT = condition("no_text")
CAPITALS = condition("capitals")
LOWER_CASE = condition("lower_case")
ONE_WORD = condition("one_word")
NAMELESS_LINKS = condition("nameless_links")
ANY_MATCH = condition("any_match")
BEST_MATCHES = condition("best_matches")
LINKS_HOLDING_TEXT = condition("links_holding_text")

# A name that equals the text has all of these at zero, and each counts a way to fall short.
NAMELESS = feature("link", "nameless", "name", start=0.5)
WHOLE_MATCH = feature("link", "whole_match", "name", start=0.1)
BASE_MATCH = feature("link", "base_match", "name", start=0.1)
TEXT_IN_NAME = feature("link", "text_in_name", "name", start=0.1)
SAME_LAST = feature("link", "same_last", "name", start=0.1)
RESEMBLANCE = feature("link", "resemblance", "name", start=0.1)
RELATED = feature("link", "related", "name", start=0.1)
INITIALS = feature("link", "initials", "name", start=0.1)
BRACKET = feature("link", "bracket", "name", monotone=False)
COMMA = feature("link", "comma", "name", monotone=False)
LOWER_WORD = feature("link", "lower_word", "name", monotone=False)
EXTRA_WORDS = feature("link", "extra_words", "name", monotone=False)
# The name within rival names, as Canada is within Economy_of_Canada.
IN_RIVALS = feature("link", "in_rivals", "name")
HOLDS_RIVAL = feature("link", "holds_rival", "name", monotone=False)

KNOWN_FIT = feature("fit", "known", "classes", start=0.7)
GUESSED_FIT = feature("fit", "guessed", "name", start=0.5)
MATCHED_FIT = feature("fit", "matched", "classes")
CUE_FIT = feature("cue_fit", "cue", "name", start=0.2)
TEXT_CUE = feature("type", "text_cue", "name", start=0.1)


class LinkProfiles(NamedTuple):
    """The rows of `Profiles` that stand for each link."""

    class_profile: Ints
    """That of its classes, else of a telling word in its name, else the blank."""
    cue_profile: Ints
    clash: Floats
    """For each mention, how far the classes of the linker's best rule out the tagger's."""


def describe(
    x: Inputs, c: Candidates, named: Named, leader: Ints, nearest: Ints, p: Profiles
) -> LinkProfiles:
    """`nearest` has the profile of each of the batch's class sets."""
    links = len(c.link_p)
    found = LinkProfiles(
        np.empty(links, np.int64), np.empty(links, np.int64), np.zeros(len(leader))
    )
    stems = np.zeros(links, np.int64)
    _describe_names(x, c.link_start, c.link_own, named, leader, stems, found.cue_profile)
    _describe_rivals(x.link, c.link_start, stems)
    _describe_classes(x, c, named.texts, leader, nearest, p, found)
    return found


@jit_inner
def _compare(z: Floats, texts: Rows, m: int, titles: Rows, n: int) -> float:
    """Set a link's features, and return the share of the text's words that its name holds."""
    words, flags, base = int(texts[m, WORDS]), int(titles[n, FLAGS]), int(titles[n, BASE_WORDS])
    whole = words > 0 and titles[n, WHOLE] == texts[m, WHOLE]
    held = 1.0 if whole else share_of_words(texts, m, words, titles, n)
    # A short name with digits that shares no word with the text is an identifier.
    numbered = flags & names.DIGITS != 0 and base < 3 and held == 0
    if not whole and (words == 0 or flags & names.OPAQUE != 0 or numbered):
        z[NAMELESS] = -1
        return 0.0
    z[BRACKET], z[COMMA] = flags & names.BRACKET != 0, flags & names.COMMA != 0
    if not whole:
        z[WHOLE_MATCH], z[LOWER_WORD] = -1, flags & names.LOWER_WORD != 0
    if not whole and titles[n, names.BASE] != texts[m, names.BASE]:
        alike = names.resemblance(texts, m, titles, n)
        initials = titles[n, names.INITIALS] == texts[m, WHOLE]
        related = initials or titles[n, names.PREFIX] == texts[m, names.PREFIX]
        z[BASE_MATCH], z[TEXT_IN_NAME], z[RESEMBLANCE] = -1, held - 1, alike - 1
        z[SAME_LAST] = 0 if titles[n, WORD + base - 1] == texts[m, WORD + words - 1] else -1
        z[RELATED] = 0.0 if related else min(max(2 * held, 3 * alike - 0.5), 1.0) - 1
        z[INITIALS], z[EXTRA_WORDS] = initials, min(max(base - words, 0), 4) / 2
    return held


@jit_inner
def _describe_names(
    x: Inputs,
    link_start: Ints,
    link_own: Flags,
    named: Named,
    leader: Ints,
    stems: Ints,
    cues: Ints,
) -> None:
    """Leaves each link's cue in `cues`, and a bit for each of its name's stems in `stems`."""
    texts, titles = named.texts, named.titles
    for k in range(len(stems)):  # a loop of its own, so that the rows come from memory together
        n = named.title[k]
        stems[k] = int(titles[n, names.STEM_BITS]) << 31 | int(titles[n, names.STEM_BITS + 1])
        cues[k] = titles[n, CUE] if titles[n, WORD] else NONE
    for m in range(len(texts)):
        y, own = x.conditions[m], 0
        y[NO_TEXT], y[ONE_WORD] = texts[m, WORDS] == 0, texts[m, WORDS] == 1
        y[CAPITALS] = texts[m, FLAGS] & names.CAPITALS != 0
        y[LOWER_CASE] = texts[m, FLAGS] & names.LOWER_CASE != 0
        for k in range(link_start[m], link_start[m + 1]):
            z = x.link[k]
            held = _compare(z, texts, m, titles, named.title[k])
            own += 1 if link_own[k] else 0
            if z[NAMELESS]:
                stems[k], cues[k] = 0, cues[k] if y[NO_TEXT] else NONE
                y[NAMELESS_LINKS] += 1 if link_own[k] else 0
            elif link_own[k]:
                y[ANY_MATCH] = max(y[ANY_MATCH], 1 + z[BASE_MATCH])
                y[LINKS_HOLDING_TEXT] += held
                if k == leader[m]:
                    y[BEST_MATCHES] = 1 + (z[WHOLE_MATCH] + z[BASE_MATCH]) / 2
        y[NAMELESS_LINKS] /= max(own, 1)
        y[LINKS_HOLDING_TEXT] /= max(own, 1)


@jit_inner
def _describe_rivals(link: Floats, link_start: Ints, stems: Ints) -> None:
    for m in range(len(link_start) - 1):
        first, last = link_start[m], link_start[m + 1]
        for k in range(first, last):
            own, inside, holding = stems[k], 0, 0
            for other in range(first, min(last, first + MOST_RIVALS) if own else first):
                rival = stems[other]
                inside += int((rival != own) & (own & rival == own))
                holding += int((rival != own) & (rival != 0) & (own & rival == rival))
            link[k, IN_RIVALS], link[k, HOLDS_RIVAL] = math.sqrt(inside) / 2, holding > 0


@jit_inner
def _describe_classes(
    x: Inputs,
    c: Candidates,
    texts: Rows,
    leader: Ints,
    nearest: Ints,
    p: Profiles,
    found: LinkProfiles,
) -> None:
    width, blank = c.type_p.shape[1], len(p.worded) - 1
    for m in range(len(texts)):
        kind, least = c.best_type[m], 2.0
        for t in range(width):
            x.type[m * width + t, TEXT_CUE] = p.log_ratio[p.first_cue + texts[m, CUE], t]
        for k in range(c.link_start[m], c.link_start[m + 1]):
            cue = blank if found.cue_profile[k] == NONE else p.first_cue + found.cue_profile[k]
            profile = cue if p.worded[cue] else blank
            x.cue_fit[k, CUE_FIT] = 1
            if c.link_set[k] == UNKNOWN:
                x.fit[k, GUESSED_FIT] = 1
            else:
                profile, z = nearest[c.link_set[k]], x.link[k]
                x.fit[k, KNOWN_FIT] = 1
                x.fit[k, MATCHED_FIT] = 1 + z[BASE_MATCH] + z[NAMELESS]
            found.class_profile[k], found.cue_profile[k] = profile, cue
            if kind != NONE and c.link_own[k]:
                least = min(least, p.clash[profile, kind])
                if k == leader[m]:
                    found.clash[m] = p.clash[profile, kind]
        if kind != NONE:
            x.conditions[m, SHORT_FORMS] = 2 * (p.short_forms[kind] - USUAL_SHORT_FORMS)
            x.conditions[m, ALL_CLASH] = least if least <= 1 else 0.0
