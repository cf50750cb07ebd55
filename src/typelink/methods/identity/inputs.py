"""What tells whether two groups of mentions are one entity. No input names a word or a label."""

import math

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.batch.candidates import Candidates
from typelink.batch.names import Names
from typelink.batch.passages import Passages
from typelink.methods.identity import pairs as related
from typelink.methods.identity.groups import Groups, belief_in
from typelink.methods.identity.pairs import Pairs
from typelink.names import rows, words
from typelink.names.rows import FIRST, FLAGS, KEY_END
from typelink.names.words import Rows

INPUTS: list[str] = []


def _declare(names: str) -> range:
    """The columns of some new inputs."""
    first = len(INPUTS)
    INPUTS.extend(names.split())
    return range(first, len(INPUTS))


def describe(
    pairs: Pairs, g: Groups, c: Candidates, names: Names, p: Passages, short_forms: Floats
) -> Floats:
    """A row for each pair. `short_forms` is as in the model, by type."""
    x = np.zeros((len(pairs.short), len(INPUTS)))
    _describe(x, pairs, g, c, names, p, short_forms)
    if (couples := x[:, SEXES_DIFFER] * (pairs.relation & related.SAME) > 0).any():
        x[:, COUPLE] = np.isin(pairs.short, [pairs.short[couples], pairs.long[couples]])
    return x


@jit_inner
def _describe(
    x: Floats,
    pairs: Pairs,
    g: Groups,
    c: Candidates,
    names: Names,
    p: Passages,
    short_forms: Floats,
) -> None:
    for n in range(len(x)):
        short, long, row = pairs.short[n], pairs.long[n], x[n]
        one, other = names.texts[g.first[short]], names.texts[g.first[long]]
        _compare_names(row, pairs.relation[n], one, other)
        _compare_types(row, g, c, short, long, short_forms)
        _compare_places(row, g, p, short, long, pairs.relation[n] & related.LAST_WORDS != 0)
        _compare_links(row, g, c, names, short, long)
        row[CHAINED], row[CHAIN] = pairs.chain[n] > 0, pairs.chain[n]
        row[FOREIGN] = max(p.foreign[g.first[short]], 1.0 if one[FLAGS] >> rows.SCRIPT else 0.0)
    first = 0
    for d in range(len(g.document_start) - 1):
        last = first
        while last < len(x) and pairs.short[last] < g.document_start[d + 1]:
            last += 1
        _survey_document(x, pairs, g, names, first, last)
        for n in range(first, last):
            x[n, DOCUMENT_SIZE] = math.log(min(g.document_start[d + 1] - g.document_start[d], 30))
            x[n, DOCUMENT_SIZE] /= 3
        first = last


RELATIONS = len(
    _declare(
        "same inflected last_words first_words initials in_title after_preposition defined part"
    )
)
"""The first columns are the bits of a pair's relation."""
CHAINED, CHAIN, FOREIGN, DOCUMENT_SIZE, HAS_INITIAL = _declare(
    "chained chain foreign document_size has_initial"
)
ONE_WORD, MORE_WORDS, FEW_LETTERS, CAPITALS, LOWER_CASE, CASE_DIFFERS = _declare(
    "one_word more_words few_letters capitals lower_case case_differs"
)
PRONOUN, MINOR_WORDS, NUMBERS_DIFFER, FORMS_DIFFER, LONG_FORM, QUALIFIED = _declare(
    "pronoun minor_words numbers_differ legal_forms_differ long_has_legal_form long_qualified"
)


@jit_inner
def _compare_names(x: Floats, relation: int, short: Rows, long: Rows) -> None:
    for bit in range(RELATIONS):
        x[bit] = relation >> bit & 1
    size = short[KEY_END] - short[FIRST]
    x[ONE_WORD], x[MORE_WORDS] = size == 1, min(max(long[KEY_END] - long[FIRST] - size, 0), 4) / 2
    x[FEW_LETTERS] = max(4 - short[rows.LETTERS], 0) / 2
    x[CAPITALS], x[PRONOUN] = short[FLAGS] & rows.CAPITALS != 0, short[FLAGS] & rows.PRONOUN != 0
    x[LOWER_CASE] = short[FLAGS] & rows.LOWER_CASE != 0
    x[CASE_DIFFERS] = (short[FLAGS] ^ long[FLAGS]) & rows.LOWER_CASE != 0
    x[MINOR_WORDS] = long[rows.MINOR_WORDS] >> long[FIRST] != 0
    x[NUMBERS_DIFFER] = short[rows.NUMBERS] != long[rows.NUMBERS]
    own, other = short[rows.LEGAL_FORM], long[rows.LEGAL_FORM]
    x[FORMS_DIFFER], x[LONG_FORM] = own != 0 and other != 0 and own != other, other != 0
    x[HAS_INITIAL] = short[rows.ONE_LETTER_WORDS] != 0
    x[QUALIFIED] = long[rows.BASE_END] < long[KEY_END]


TYPES_AGREE, LABELS_DIFFER, UNTYPED, SHORT_SHORTENS, LONG_SHORTENS = _declare(
    "types_agree labels_differ untyped short_type_shortens long_type_shortens"
)


@jit_inner
def _compare_types(
    x: Floats, g: Groups, c: Candidates, short: int, long: int, short_forms: Floats
) -> None:
    for t in range(len(short_forms)):
        x[TYPES_AGREE] += math.sqrt(g.type[short, t] * g.type[long, t])
        x[SHORT_SHORTENS] += g.type[short, t] * (2 * short_forms[t] - 1)
        x[LONG_SHORTENS] += g.type[long, t] * (2 * short_forms[t] - 1)
    own, other = c.best_type[g.first[short]], c.best_type[g.first[long]]
    x[UNTYPED] = own == NONE or other == NONE
    x[LABELS_DIFFER] = own != other and own != NONE and other != NONE


HAS_TEXT, SHORT_FIRST, DISTANCE, FREQUENCY, SAME_SENTENCE, SHORT_TITLED, LONG_TITLED = _declare(
    "has_text short_first distance frequency same_sentence short_titled long_titled"
)
OFFICE_DIFFERS, SEXES_DIFFER, SHORT_BY_KIN, LONG_BY_KIN, AFTER_ARTICLE = _declare(
    "office_differs sexes_differ short_by_kin long_by_kin after_article"
)
_GENDERS = words.MALE | words.FEMALE
_LEAD = 200
"""The characters from a name in a headline to the end of a usual first sentence."""


@jit_inner
def _compare_places(
    x: Floats, g: Groups, p: Passages, short: int, long: int, surname: bool
) -> None:
    """Order, frequency and nearby words."""
    parts = g.by_belief
    own = parts.member[parts.start[short] : parts.start[short + 1]]
    others = parts.member[parts.start[long] : parts.start[long + 1]]
    x[SHORT_FIRST] = short < long and not (surname and _is_spelled_out(p, own, others[0]))
    x[FREQUENCY] = math.log(len(own) / len(others)) / 2
    x[DISTANCE] = math.log(1 + min(abs(p.start[own[0]] - p.start[others[0]]), 5000) / 20) / 3
    has_text = p.first[own[0]] < p.last[own[0]] and p.first[others[0]] < p.last[others[0]]
    before = other_before = near = other_near = at = 0
    for m in own:
        before, near = before | p.before[m], near | p.near[m]
    for m in own[: len(own) if has_text else 0]:
        sentence = _sentence(p, m)
        while at + 1 < len(others) and _sentence(p, others[at]) < sentence:
            at += 1
        x[SAME_SENTENCE] += (_sentence(p, others[at]) == sentence) / len(own)
    for m in others:
        other_before, other_near = other_before | p.before[m], other_near | p.near[m]
    x[HAS_TEXT], x[AFTER_ARTICLE] = has_text, before & words.ARTICLE != 0
    x[SHORT_TITLED], x[LONG_TITLED] = before & words.TITLE != 0, other_before & words.TITLE != 0
    x[OFFICE_DIFFERS] = before & ~other_near & words.OFFICE != 0
    x[SEXES_DIFFER] = (before | other_before) & _GENDERS == _GENDERS
    x[SHORT_BY_KIN], x[LONG_BY_KIN] = near & words.KIN != 0, other_near & words.KIN != 0


@jit_inner
def _is_spelled_out(p: Passages, own: Ints, long: int) -> bool:
    """Whether a short name comes first only in a headline, and its article then gives the long name
    before it uses the short one, or else right at its start."""
    if p.in_headline[long] or p.near[long] & words.KIN:
        return False
    for m in own:
        if not p.in_headline[m]:
            return bool(p.start[m] > p.start[long])
    return bool(p.start[long] - p.start[own[-1]] < _LEAD)


@jit_inner
def _sentence(p: Passages, m: int) -> int:
    return int(p.words[min(p.first[m], len(p.words) - 1), words.SENTENCE])


SHORT_SILENT, LONG_SILENT, SHORT_NONE, LONG_NONE, SHORT_SURE, LONG_SURE = _declare(
    "short_silent long_silent short_none long_none short_sure long_sure"
)
SHORT_AGREES, LONG_AGREES, SAME_BEST, LONG_LISTED, SOLE_LINK, LINKER_SURE, LOCKED = _declare(
    "short_agrees long_agrees same_best long_listed sole_link linker_sure locked"
)
OWN_TITLE, QUALIFIED_TITLE, LONG_IN_TITLE, LONG_OWN_TITLE, ONE_LOCKED = _declare(
    "own_title qualified_title long_in_title long_own_title one_locked"
)


@jit_inner
def _compare_links(
    x: Floats, g: Groups, c: Candidates, names: Names, short: int, long: int
) -> None:
    m, other, own, others = g.first[short], g.first[long], g.top[short, 0], g.top[long, 0]
    x[SHORT_SILENT], x[LONG_SILENT] = g.silent[short], g.silent[long]
    x[SHORT_NONE], x[LONG_NONE] = g.none[short], g.none[long]
    x[ONE_LOCKED] = c.link_locked[m] != c.link_locked[other]
    x[LOCKED] = c.link_locked[m] and c.link_locked[other]
    if own != NONE:
        title, text = names.titles[own], names.texts[other]
        x[SHORT_SURE], x[LONG_AGREES] = (
            g.link[own],
            belief_in(g, names.entity, long, names.entity[own]),
        )
        x[LINKER_SURE], x[SOLE_LINK] = c.link_p[own], c.link_start[m + 1] - c.link_start[m] == 1
        x[OWN_TITLE] = title[rows.KEY] == names.texts[m, rows.KEY]
        x[QUALIFIED_TITLE] = title[rows.BASE] == names.texts[m, rows.KEY] and not x[OWN_TITLE]
        x[LONG_IN_TITLE] = rows.share_of_words(text, text[KEY_END], title) ** 2
    if others != NONE:
        entity = names.entity[others]
        x[LONG_SURE], x[SHORT_AGREES] = g.link[others], belief_in(g, names.entity, short, entity)
        x[SAME_BEST] = own != NONE and names.entity[own] == entity
        x[LONG_OWN_TITLE] = names.titles[others, rows.BASE] == names.texts[other, rows.KEY]
        for k in range(c.link_start[m], c.link_start[m + 1]):
            if c.link_own[k] and names.entity[k] == entity:
                x[LONG_LISTED] = max(x[LONG_LISTED], 1.0)


RIVALS, RIVAL_AGREED, COUPLE, LINKER_CONNECTS = _declare(
    "rivals rival_agreed couple linker_connects"
)


@jit_inner
def _survey_document(
    x: Floats, pairs: Pairs, g: Groups, names: Names, first: int, last: int
) -> None:
    """Other long forms of the short name, and whether this linker connects short forms to long."""
    connected = tried = 0.0
    low = first
    for n in range(first, last):
        low = low if pairs.short[low] == pairs.short[n] else n
        other = low
        while other < last and pairs.short[other] == pairs.short[n]:
            if pairs.relation[other] & related.SHORTENED and _differ(g, names, pairs, n, other):
                x[n, RIVALS] = max(x[n, RIVALS], x[other, TYPES_AGREE])
                x[n, RIVAL_AGREED] = max(x[n, RIVAL_AGREED], x[other, SHORT_AGREES])
            other += 1
        weight, vote = _connects(x[n], pairs.relation[n])
        connected, tried = connected + weight * vote, tried + weight
    for n in range(first, last):
        weight, vote = _connects(x[n], pairs.relation[n])
        x[n, LINKER_CONNECTS] = (connected - weight * vote) / (tried - weight + 1)


@jit_inner
def _connects(x: Floats, relation: int) -> tuple[float, float]:
    """How far a pair is a surname and its full name, and if so whether the two have one link."""
    surname = relation & related.LAST_WORDS != 0 and relation & related.PART != 0
    return surname * max(x[LONG_SHORTENS], 0.0) * x[LONG_SURE], 2 * x[SAME_BEST] - 1


@jit_inner
def share_among_rivals(odds: Floats, pairs: Pairs, g: Groups, names: Names, same: Floats) -> None:
    """Turn odds into probabilities. A short name is at most one of the entities that have it."""
    low = 0
    for n in range(len(odds)):
        low, total = low if pairs.short[low] == pairs.short[n] else n, 1 + odds[n]
        other = low
        while other < len(odds) and pairs.short[other] == pairs.short[n]:
            shortened = pairs.relation[n] & related.PART and pairs.relation[other] & related.PART
            total += odds[other] if shortened and _differ(g, names, pairs, n, other) else 0.0
            other += 1
        same[n] = odds[n] / total


@jit_inner
def _differ(g: Groups, names: Names, pairs: Pairs, one: int, other: int) -> bool:
    """Whether two pairs' long forms seem to be different entities."""
    first, second = pairs.long[one], pairs.long[other]
    own, others = names.texts[g.first[first]], names.texts[g.first[second]]
    if _is_within(own, others) or _is_within(others, own):
        return False
    k = g.top[first, 0]
    agreed = 0.0 if k == NONE else g.link[k] * belief_in(g, names.entity, second, names.entity[k])
    return bool(agreed < 0.25)


@jit_inner
def _is_within(short: Rows, long: Rows) -> bool:
    """As "N. Quill" and "Nora Quill" are within "Nora J. Quill"."""
    first, _, inexact = rows.place_within(short, long, long[KEY_END])
    return bool(first != NONE and not inexact)
