"""The features that are fixed for a batch; `context` adds those that depend on beliefs."""

from typing import NamedTuple

import numpy as np

from typelink.arrays import Floats, Ints, jit, jit_inner
from typelink.batch.arrange import ABSENT, NONE, Candidates
from typelink.methods.contextual.columns import L, M, T
from typelink.methods.contextual.instructions import count_bits
from typelink.methods.contextual.names import (
    BASE,
    BASE_WORDS,
    BRACKET,
    CAPITALS,
    COMMA,
    CUE,
    FLAGS,
    INITIALS,
    LETTERS,
    LOWER_START,
    LOWER_WORD,
    NUMBER,
    OPAQUE,
    PREFIX,
    STEM_BITS,
    TRIGRAMS,
    WHOLE,
    WORD,
    WORDS,
    Rows,
)  # fmt: skip
from typelink.methods.contextual.profiles import Profiles, Singles
from typelink.methods.contextual.survey import Survey

_MENTION, _LINK, _TYPE = len(M), len(L), len(T)
RIVALS = 20
ZERO, NO_PROBABILITY = 1e-300, 0.1
"""Scores that sum to less than these are none at all, or only comparable with each other."""
UNSCORED_DOUBT = 0.08
"""How often a tagger that gives no score is taken to err, before any other evidence."""
SMALLEST = 1e-4
"""Scores below this count as this, since tools round and cut their lists."""


class Features(NamedTuple):
    mention: Singles
    link: Singles
    type: Singles
    """One row for each mention and type."""
    link_offset: Singles
    type_offset: Singles
    rest_offset: Singles
    """The tools' own log scores, which the networks adjust; minus infinity where locked out.
    The rest is NIL, and an entity missing from the candidates."""
    profile: Ints
    """For each link, two: that of its classes, else of a word in its name; and its name's."""
    label_fit: Floats


@jit_inner
def _share_of_words(names: Rows, n: int, words: int, others: Rows, other: int) -> float:
    found = 0
    for at in range(words):
        for each in range(others[other, WORDS]):
            if names[n, WORD + at] == others[other, WORD + each]:
                found += 1
                break
    return found / max(words, 1)


@jit_inner
def _resemblance(texts: Rows, m: int, titles: Rows, k: int) -> float:
    """Dice's coefficient over hashed letter trigrams."""
    shared = total = 0
    for at in range(TRIGRAMS, TRIGRAMS + 4):
        shared += count_bits(texts[m, at] & titles[k, at])
        total += count_bits(texts[m, at]) + count_bits(titles[k, at])
    return 2 * shared / max(total, 1)


@jit_inner
def _describe_link(x: Singles, texts: Rows, m: int, titles: Rows, k: int, longer: int) -> None:
    """Compare a title with its mention's text."""
    flags, words, base = titles[k, FLAGS], texts[m, WORDS], titles[k, BASE_WORDS]
    if flags & OPAQUE or words == 0:
        x[L.NAMELESS] = 1
        return
    whole = titles[k, WHOLE] == texts[m, WHOLE]
    x[L.WHOLE_MATCH] = whole
    x[L.BASE_MATCH] = titles[k, BASE] == texts[m, BASE] and not whole
    x[L.TEXT_IN_TITLE] = _share_of_words(texts, m, words, titles, k)
    x[L.TITLE_IN_TEXT] = _share_of_words(titles, k, base, texts, m)
    x[L.SAME_LAST] = titles[k, WORD + base - 1] == texts[m, WORD + words - 1]
    x[L.SAME_FIRST] = titles[k, WORD] == texts[m, WORD]
    x[L.INITIALS] = titles[k, INITIALS] == texts[m, WHOLE]
    x[L.RESEMBLANCE] = _resemblance(texts, m, titles, k)
    x[L.SAME_PREFIX] = titles[k, PREFIX] == texts[m, PREFIX]
    x[L.BRACKET] = flags & BRACKET != 0
    x[L.COMMA] = flags & COMMA != 0
    x[L.NUMBER] = flags & NUMBER != 0
    x[L.LOWER_WORD] = flags & LOWER_WORD != 0
    x[L.WORDS] = (base - 1) / 3
    if longer != NONE:
        x[L.LONGER_IN_TITLE] = _share_of_words(texts, longer, texts[longer, WORDS], titles, k) ** 3


@jit_inner
def _describe_links(
    f: Features, c: Candidates, s: Survey, texts: Rows, titles: Rows, m: int
) -> None:
    first, last, x = c.link_start[m], c.link_start[m + 1], f.mention[m]
    own, top, mass = 0, 0.0, max(c.nil_p[m], 0.0)
    for k in range(first, last):
        own += c.link_own[k]
        top, mass = max(top, c.link_p[k]), mass + c.link_p[k]
    blank = mass < ZERO  # all zero: the tool has no scores, only an order
    scale = 0.5 / mass if ZERO <= mass < NO_PROBABILITY else 1.0
    top, mass = 1 / max(own, 1) if blank else scale * top, scale * mass
    log_top = np.log(max(top, SMALLEST))
    for k in range(first, last):
        y = f.link[k]
        score = top if blank and c.link_own[k] else scale * c.link_p[k]
        log_score = np.log(max(score, SMALLEST))
        f.link_offset[k] = log_score
        y[L.LOG_SCORE], y[L.SCORE], y[L.BEST] = log_score / 4, score, k == c.best_link[m]
        y[L.BEHIND_BEST], y[L.BORROWED] = (log_top - log_score) / 4, not c.link_own[k]
        y[L.TITLE_IS_A_MENTION], y[L.STEMS_IN_MENTIONS] = s.echo[k, 0], s.echo[k, 1]
        _describe_link(y, texts, m, titles, k, s.longer[m])
        if c.link_own[k]:
            x[M.LINK_ENTROPY] -= score * log_score / 2
            x[M.ANY_WHOLE_MATCH], x[M.ANY_BASE_MATCH] = (
                max(x[M.ANY_WHOLE_MATCH], y[L.WHOLE_MATCH]),
                max(x[M.ANY_BASE_MATCH], y[L.BASE_MATCH]),
            )
            x[M.BEST_RESEMBLANCE] = max(x[M.BEST_RESEMBLANCE], y[L.RESEMBLANCE], y[L.INITIALS])
            x[M.LINKS_HOLDING_TEXT] += y[L.TEXT_IN_TITLE] / own
    x[M.NO_LINKS], x[M.ONE_LINK], x[M.LINKS], x[M.BEST_LINK] = (
        own == 0,
        own == 1,
        min(own, 10) / 10,
        top * (own > 0),
    )
    x[M.LINK_MASS], x[M.LINK_CERTAIN] = 1.0 if blank and own else mass, own == 1 and top == 1
    if c.nil_p[m] != ABSENT:
        nil = 1.0 if blank else scale * c.nil_p[m]
        x[M.NIL_LISTED], x[M.NIL_SCORE], f.rest_offset[m, 0] = 1, nil, np.log(max(nil, SMALLEST))


@jit_inner
def _describe_rivals(f: Features, c: Candidates, stems: Ints, m: int) -> None:
    """`stems` has a bit for each word stem of each title."""
    first, last = c.link_start[m], c.link_start[m + 1]
    rivals = stems[first : min(last, first + RIVALS)]
    for k in range(first, last):
        own, inside, holding = stems[k], 0, 0
        for other in rivals:
            inside += (own != other) & (own & other == own)
            holding += (own != other) & (own & other == other)
        if not f.link[k, L.NAMELESS]:
            f.link[k, L.IN_RIVALS], f.link[k, L.HOLDS_RIVALS] = np.sqrt(inside) / 2, holding > 0


@jit_inner
def _describe_types(f: Features, c: Candidates, p: Profiles, m: int, cue: int) -> None:
    width, x = c.type_p.shape[1], f.mention[m]
    offered, mass, top = 0, 0.0, 0.0
    for t in range(width):
        if c.type_p[m, t] != ABSENT:
            offered, mass, top = offered + 1, mass + c.type_p[m, t], max(top, c.type_p[m, t])
    scale = 0.9 / mass if ZERO <= mass < NO_PROBABILITY else 1.0
    top, mass = scale * top, scale * mass
    certain = mass < ZERO or (offered == 1 and top == 1)
    for t in range(width):
        y = f.type[m * width + t]
        if offered == 0:
            score = p.prior[t]
        elif mass < ZERO and c.type_p[m, t] != ABSENT:
            score = 1 / offered
        elif c.type_p[m, t] == ABSENT:  # what the tagger left unassigned, spread over the rest
            score = max(UNSCORED_DOUBT if certain else 1 - mass, 0.0) / (width - offered)
        else:
            score = scale * c.type_p[m, t]
        log_score = np.log(max(score, SMALLEST))
        locked_out = c.type_locked[m] and offered > 0 and t != c.best_type[m]
        f.type_offset[m, t] = -np.inf if locked_out else log_score
        y[T.LOG_SCORE], y[T.SCORE], y[T.BEST] = log_score / 4, score, t == c.best_type[m]
        y[T.TEXT_CUE] = p.log_ratio[cue, t] / 2
    x[M.TYPE_DOUBT] = np.log(max(1 - top, SMALLEST)) / 4 + 1 if not certain else 0
    x[M.NO_TYPES], x[M.ONE_TYPE] = offered == 0, offered == 1
    x[M.BEST_TYPE], x[M.TYPE_CERTAIN] = top, certain and offered > 0
    x[M.TYPES_CUT] = 0 < offered < min(width, 4)


@jit_inner
def _describe_document(f: Features, c: Candidates, s: Survey, d: int, sums: Floats) -> None:
    """What the whole document reveals of its tools, with one vote for each distinct text."""
    first, last = s.group_start[d], s.group_start[d + 1]
    width = c.type_p.shape[1]
    linked = resemblance = holding = doubt = 0.0
    sums.fill(0)
    same, repeated = sums[0], sums[1]
    for g in range(first, last):
        m, size = s.member[s.member_start[g]], s.member_start[g + 1] - s.member_start[g]
        linked += 1 - f.mention[m, M.NO_LINKS]
        resemblance += f.mention[m, M.BEST_RESEMBLANCE]
        holding += f.mention[m, M.LINKS_HOLDING_TEXT]
        doubt += f.mention[m, M.TYPE_DOUBT]
        for side, column in enumerate((M.BEST_LINK, M.BEST_TYPE)):
            if size > 1 and 0 < f.mention[m, column] < 1:
                again = s.member[s.member_start[g] + 1]
                repeated[side] += 1
                same[side] += f.mention[m, column] == f.mention[again, column]
    for g in range(first, last):
        size = s.member_start[g + 1] - s.member_start[g]
        members = s.member[s.member_start[g] : s.member_start[g + 1]]
        for t in range(width):
            total = 0.0
            for m in members:
                total += f.type[m * width + t, T.LOG_SCORE]
            for m in members:
                f.type[m * width + t, T.SAME_TEXT_LOG_SCORE] = total / size
        for m in members:
            x = f.mention[m]
            x[M.REPEATED], x[M.REPEATS] = size > 1, np.log(min(size, 20)) / 2
            x[M.DOCUMENT_GROUPS], x[M.DOCUMENT_ALONE] = (
                np.log(min(last - first, 60)) / 3,
                last - first == 1,
            )
            x[M.DOCUMENT_RESEMBLANCE], x[M.DOCUMENT_HOLDING_TEXT] = (
                resemblance / max(linked, 1),
                holding / max(linked, 1),
            )
            for side in range(2):
                x[M.DOCUMENT_SAME_LINKS + side] = (2 * same[side] - repeated[side]) / (
                    repeated[side] + 0.5
                )
            x[M.DOCUMENT_TYPE_DOUBT] = doubt / (last - first)
            x[M.DOCUMENT_NO_LINKS] = (last - first - linked) / (last - first + 2)


@jit
def by_rank(c: Candidates) -> Floats:
    """The links' scores, with similarities turned into probabilities by their order. As they come,
    they would look like a linker that has no idea."""
    scores = c.link_p.copy()
    for m in c.similarities.nonzero()[0]:
        own = scores[c.link_start[m] : c.link_start[m + 1]]
        total = own.sum()
        for rank, k in enumerate(np.argsort(-own, kind="mergesort")):
            own[k] /= (rank + 1) ** 2
        own *= total / max(own.sum(), ZERO)
    return scores


@jit
def describe(
    c: Candidates, s: Survey, p: Profiles, texts: Rows, titles: Rows, columns: Ints, sets: int
) -> Features:
    """`columns` holds each link's class set among the model's `sets`, or NONE."""
    count, width = c.type_p.shape
    links = len(c.link_p)
    f = Features(
        np.zeros((count, _MENTION), np.float32),
        np.zeros((links, _LINK), np.float32),
        np.zeros((count * width, _TYPE), np.float32),
        np.empty(links, np.float32),
        np.empty((count, width), np.float32),
        np.zeros((count, 2), np.float32),
        np.empty((links, 2), np.int64),
        c.label_fit,
    )
    stems = np.empty(links, np.int64)
    for k in range(links):
        stems[k] = np.int64(titles[k, STEM_BITS]) << 31 | titles[k, STEM_BITS + 1]
        f.profile[k, 1] = sets + titles[k, CUE]
        guess = f.profile[k, 1] if p.worded[f.profile[k, 1]] else len(p.worded) - 1
        f.profile[k, 0] = guess if columns[k] == NONE else columns[k]
    for m in range(count):
        _describe_links(f, c, s, texts, titles, m)
        _describe_rivals(f, c, stems, m)
        _describe_types(f, c, p, m, sets + texts[m, CUE])
        if c.link_locked[m] and c.best_link[m] != NONE:
            f.rest_offset[m] = -np.inf
        x, words, flags = f.mention[m], texts[m, WORDS], texts[m, FLAGS]
        x[M.NO_TEXT], x[M.CAPITALS] = words == 0, flags & CAPITALS != 0
        x[M.LOWER_CASE], x[M.ONE_WORD] = flags & LOWER_START != 0, words == 1
        x[M.WORDS], x[M.LETTERS] = words / 4, min(texts[m, LETTERS], 24) / 12
        longer = s.longer[m]
        if longer != NONE:
            x[M.LONGER_LAST + s.longer_kind[m]] = 1
            x[M.LONGER_WORDS] = (texts[longer, WORDS] - 2) / 3
            x[M.LONGER_PLAIN] = texts[longer, FLAGS] & (LOWER_WORD | CAPITALS) == 0
            x[M.LONGER_NO_LINKS] = c.link_start[longer] == c.link_start[longer + 1]
        x[M.BIAS] = 1
    sums = np.empty((2, 2))
    for d in range(len(s.group_start) - 1):
        _describe_document(f, c, s, d, sums)
    return f
