"""The inputs that compare a mention's text with its links' names, and read classes from both."""

import math

from typelink.arrays import NONE, Ints, jit_inner
from typelink.batch.candidates import Candidates
from typelink.batch.entities import UNKNOWN
from typelink.methods.contextual import names
from typelink.methods.contextual.groups import Named
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.names import BASE_WORDS, CUE, FLAGS, WHOLE, WORD, WORDS, Rows
from typelink.methods.contextual.profiles import Profiles

MOST_RIVALS = 20

SHORT_FORMS = condition("short_forms")
ALL_CLASH = condition("all_clash")
NO_TEXT = condition("no_text")
CAPITALS = condition("capitals")
LOWER_CASE = condition("lower_case")
ONE_WORD = condition("one_word")
LETTERS = condition("letters")
NAMELESS_LINKS = condition("nameless_links")
ANY_MATCH = condition("any_match")
BEST_MATCHES = condition("best_matches")
LINKS_HOLDING_TEXT = condition("links_holding_text")

# A name that equals the text has all of these at zero, and each counts a way to fall short.
NAMELESS = feature("link", "nameless", "name", start=0.5)
WHOLE_MATCH = feature("link", "whole_match", "name", start=0.1)
BASE_MATCH = feature("link", "base_match", "name", start=0.1)
TEXT_IN_NAME = feature("link", "text_in_name", "name", start=0.1)
NAME_IN_TEXT = feature("link", "name_in_text", "name", start=0.1)
SAME_LAST = feature("link", "same_last", "name", start=0.1)
SAME_FIRST = feature("link", "same_first", "name", start=0.1)
RESEMBLANCE = feature("link", "resemblance", "name", start=0.1)
RELATED = feature("link", "related", "name", start=0.1)
INITIALS = feature("link", "initials", "name", start=0.1)
BRACKET = feature("link", "bracket", "name", monotone=False)
COMMA = feature("link", "comma", "name", monotone=False)
NUMBER = feature("link", "number", "name", monotone=False)
LOWER_WORD = feature("link", "lower_word", "name", monotone=False)
EXTRA_WORDS = feature("link", "extra_words", "name", monotone=False)
# The name within rival names, as Canada is within Economy_of_Canada.
IN_RIVALS = feature("link", "in_rivals", "name")
HOLDS_RIVAL = feature("link", "holds_rival", "name", monotone=False)

KNOWN_FIT = feature("fit", "known", "classes", start=0.7)
GUESSED_FIT = feature("fit", "guessed", "name", start=0.5)
UNRELATED_FIT = feature("fit", "unrelated", "classes")
MATCHED_FIT = feature("fit", "matched", "classes")
CUE_FIT = feature("cue_fit", "cue", "name", start=0.2)
TEXT_CUE = feature("type", "text_cue", "name", start=0.1)


@jit_inner
def _share_of_words(rows: Rows, n: int, words: int, others: Rows, other: int) -> float:
    found = 0
    for at in range(words):
        for each in range(others[other, WORDS]):
            if rows[n, WORD + at] == others[other, WORD + each]:
                found += 1
                break
    return found / max(words, 1)


@jit_inner
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@jit_inner
def _resemblance(texts: Rows, m: int, titles: Rows, n: int) -> float:
    """Dice's coefficient over hashed letter trigrams."""
    shared = total = 0
    for at in range(names.TRIGRAM_BITS, names.TRIGRAM_BITS + 4):
        shared += _count_bits(int(texts[m, at] & titles[n, at]))
        total += _count_bits(int(texts[m, at])) + _count_bits(int(titles[n, at]))
    return 2 * shared / max(total, 1)


@jit_inner
def describe_names(
    x: Inputs,
    c: Candidates,
    named: Named,
    leader: Ints,
    nearest: Ints,
    p: Profiles,
    profile: Ints,
    stems: Ints,
) -> None:
    """Also sets each link's two profiles: that of its classes, and that of its name's cue."""
    texts, titles, width = named.texts, named.titles, c.type_p.shape[1]
    for m in range(len(texts)):
        first, last, y = c.link_start[m], c.link_start[m + 1], x.conditions[m]
        words, own = int(texts[m, WORDS]), 0
        y[SHORT_FORMS] = 0 if c.best_type[m] == NONE else 2 * p.short_forms[c.best_type[m]] - 1.2
        y[NO_TEXT], y[ONE_WORD] = words == 0, words == 1
        y[CAPITALS] = texts[m, FLAGS] & names.CAPITALS != 0
        y[LOWER_CASE] = texts[m, FLAGS] & names.LOWER_START != 0
        y[LETTERS] = min(int(texts[m, names.LETTERS]), 24) / 12
        for t in range(width):
            x.type[m * width + t, TEXT_CUE] = p.log_ratio[p.first_cue + texts[m, CUE], t]
        for k in range(first, last):
            n, z = named.title[k], x.link[k]
            flags, base = int(titles[n, FLAGS]), int(titles[n, BASE_WORDS])
            whole = titles[n, WHOLE] == texts[m, WHOLE]
            held = 1.0 if whole else _share_of_words(texts, m, words, titles, n)
            resemblance = 1.0 if whole else _resemblance(texts, m, titles, n)
            initials = titles[n, names.INITIALS] == texts[m, WHOLE] and not whole
            related = 1.0 if initials else min(max(2 * held, 3 * resemblance - 0.5), 1.0)
            if titles[n, names.PREFIX] == texts[m, names.PREFIX]:
                related = 1.0
            # A short name with digits that is nothing like the text is an identifier.
            opaque = flags & names.OPAQUE != 0 or (
                flags & names.DIGITS != 0 and base < 3 and held == 0
            )
            opaque = opaque and not whole
            cue = len(p.worded) - 1 if opaque else p.first_cue + titles[n, CUE]
            known = c.link_set[k] != UNKNOWN
            profile[k, 0] = nearest[c.link_set[k]] if known else cue if p.worded[cue] else -1
            profile[k, 1] = cue
            x.fit[k, KNOWN_FIT if known else GUESSED_FIT] = x.cue_fit[k, CUE_FIT] = 1
            stems[k] = 0
            if opaque or words == 0:
                z[NAMELESS] = -1
            else:
                stems[k] = int(titles[n, names.STEM_BITS]) << 31 | int(
                    titles[n, names.STEM_BITS + 1]
                )
                z[BRACKET], z[COMMA] = flags & names.BRACKET != 0, flags & names.COMMA != 0
                z[NUMBER] = flags & names.STARTS_WITH_DIGIT != 0
                if not whole:
                    z[WHOLE_MATCH] = -1
                    z[LOWER_WORD] = flags & names.LOWER_WORD != 0
                if not whole and titles[n, names.BASE] != texts[m, names.BASE]:
                    z[BASE_MATCH], z[TEXT_IN_NAME] = -1, held - 1
                    z[NAME_IN_TEXT] = _share_of_words(titles, n, base, texts, m) - 1
                    z[SAME_LAST] = (
                        0 if titles[n, WORD + base - 1] == texts[m, WORD + words - 1] else -1
                    )
                    z[SAME_FIRST] = 0 if titles[n, WORD] == texts[m, WORD] else -1
                    z[RESEMBLANCE], z[RELATED] = resemblance - 1, max(related, 0.0) - 1
                    z[INITIALS], z[EXTRA_WORDS] = initials, min(max(base - words, 0), 4) / 2
                if known:
                    x.fit[k, UNRELATED_FIT], x.fit[k, MATCHED_FIT] = -z[RELATED], 1 + z[BASE_MATCH]
            if c.link_own[k]:
                clash = 0.0 if c.best_type[m] == NONE else p.clash[profile[k, 0], c.best_type[m]]
                own, y[ALL_CLASH] = own + 1, min(y[ALL_CLASH], clash) if own else clash
                y[NAMELESS_LINKS] -= z[NAMELESS]
                if z[NAMELESS] == 0:
                    y[ANY_MATCH] = max(y[ANY_MATCH], 1 + z[BASE_MATCH])
                    y[LINKS_HOLDING_TEXT] += held
                    if k == leader[m]:
                        y[BEST_MATCHES] = 1 + (z[WHOLE_MATCH] + z[BASE_MATCH]) / 2
        y[NAMELESS_LINKS] /= max(own, 1)
        y[LINKS_HOLDING_TEXT] /= max(own, 1)
        for k in range(first, last if last - first > 1 else first):
            inside = holding = 0
            for other in range(first, min(last, first + MOST_RIVALS) if stems[k] else first):
                if stems[other] != stems[k] and stems[other] != 0:
                    inside += 1 if stems[k] & stems[other] == stems[k] else 0
                    holding += 1 if stems[k] & stems[other] == stems[other] else 0
            x.link[k, IN_RIVALS], x.link[k, HOLDS_RIVAL] = math.sqrt(inside) / 2, holding > 0
