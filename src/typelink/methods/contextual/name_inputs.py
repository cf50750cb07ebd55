"""The inputs that compare a mention's text with its links' names and aliases."""

import math
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Flags, Floats, Ints, jit_inner, to_array
from typelink.batch.arrange import Batch
from typelink.batch.candidates import Candidates
from typelink.batch.names import Names
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.tool_inputs import LINK_COUNT, NO_LINKS
from typelink.methods.effects import runs
from typelink.names import rows
from typelink.names.rows import BASE, BASE_END, FIRST, FLAGS, KEY, KEY_END, STEM, WORD, WORDS
from typelink.names.words import HEAD_BITS, Rows

MOST_RIVALS = 20

NO_TEXT = condition("no_text")
CAPITALS = condition("capitals")
LOWER_CASE = condition("lower_case")
ONE_WORD = condition("one_word")
MANY_WORDS = condition("many_words")
FEW_LETTERS = condition("few_letters")
NAMELESS_LINKS = condition("nameless_links")
HOLDING_TEXT = condition("holding_text")
"""How much of the text the links' names hold on average. A linker that reads the context offers
entities of other names too."""
SAME_NAMES = condition("same_names")
"""The share of the other links that have the name of the linker's best, as in a gazetteer."""
BEST_DIFFERS = condition("best_differs")
BEST_LACKS_WORDS = condition("best_lacks_words")
"""How the name of the linker's best stands to the text, as a team's does to its town's."""
UNLIKE_SEARCH = condition("unlike_search")
"""How far the scores are from the names' likeness, which is what a nearest-name search gives."""

NAMELESS = feature("link", "nameless", "name", monotone=False)
"""The name cannot be compared, as it is an identifier or in another script."""
# A name that equals the text has all of these at zero, and each counts a way to fall short.
AS_WRITTEN = feature("link", "as_written", "name", start=0.1)
KEY_MATCH = feature("link", "key_match", "name", start=0.1)
BASE_MATCH = feature("link", "base_match", "name", start=0.1)
TEXT_IN_NAME = feature("link", "text_in_name", "name", start=0.1)
STEMS_IN_NAME = feature("link", "stems_in_name", "name", start=0.1)
LETTERS_IN_NAME = feature("link", "letters_in_name", "name", start=0.1)
NAME_IN_TEXT = feature("link", "name_in_text", "name", start=0.1)
RESEMBLANCE = feature("link", "resemblance", "name", start=0.1)
SAME_START = feature("link", "same_start", "name", start=0.1)
SAME_LAST = feature("link", "same_last", "name", start=0.1)
DERIVED = feature("link", "derived", "name", start=0.1)
"""Each word starts as the text's does, as with "Italy" and "Italian"."""
SAME_NUMBERS = feature("link", "same_numbers", "name", start=0.1)
RIVAL_MATCHES = feature("link", "rival_matches", "name", start=0.1)
INITIALS = feature("link", "initials", "name", start=0.1)
BRACKET = feature("link", "bracket", "name", monotone=False)
COMMA = feature("link", "comma", "name", monotone=False)
LOWER_WORD = feature("link", "lower_word", "name", monotone=False)
EXTRA_WORDS = feature("link", "extra_words", "name", monotone=False)
# The name within rival names, as Canada is within Economy_of_Canada.
IN_RIVALS = feature("link", "in_rivals", "name")
HOLDS_RIVAL = feature("link", "holds_rival", "name", monotone=False)
# What the knowledge base lists under the text, where that is not the name of the linker's best.
ALIAS = feature("link", "alias", "name", start=0.5)
OTHERS_ALIAS = feature("link", "others_alias", "name", start=0.5)
RARE_SENSE = feature("link", "rare_sense", "name", start=0.2)
"""How far its share of an ambiguous name is behind the greatest."""
AMBIGUITY = condition("ambiguity")
FORGOTTEN = feature("nil", "forgotten", "name", start=1.0)
"""The linker has no candidates for a name that the knowledge base knows."""


class NameMatches(NamedTuple):
    extra_words: Ints
    """For each link, a bit for each word of its name that says more than the mention does."""
    any_match: Floats
    best_matches: Floats
    """For each mention: whether any link, and the linker's best, has its text as name or alias."""


def describe(x: Inputs, batch: Batch, texts: list[str], names: Names, leader: Ints) -> NameMatches:
    c = batch.candidates
    found = NameMatches(np.zeros(len(c.link_p), np.int64), *np.zeros((2, len(texts))))
    compare(x.link, c.link_start, names, np.ones(len(c.link_p), bool), found.extra_words)
    _describe_aliases(x, batch, texts, leader)
    _describe_mentions(x, c, names, leader, found)
    return found


@jit_inner
def compare(link: Floats, link_start: Ints, names: Names, wanted: Flags, extra: Ints) -> None:
    """Set the features that compare two names, for some of the links."""
    for m in range(len(names.texts)):
        for k in range(link_start[m], link_start[m + 1]):
            if wanted[k]:
                extra[k] = _compare(link[k], names.texts[m], names.titles[k])


@jit_inner
def _compare(z: Floats, text: Rows, title: Rows) -> int:
    """Returns a bit for each of the title's extra words."""
    if text[WORDS] > 0 and title[rows.WRITTEN] == text[rows.WRITTEN]:
        return 0
    flags, size = title[FLAGS], title[BASE_END] - title[FIRST]
    held = rows.share_of_words(text, text[KEY_END], title)
    # A short name with digits that shares no word with the text is an identifier.
    numbered = title[rows.NUMBERS] != 0 and text[rows.NUMBERS] == 0 and size < 3 and held == 0
    other_script = flags >> rows.SCRIPT != text[FLAGS] >> rows.SCRIPT
    if text[WORDS] == 0 or (held == 0 and (flags & rows.OPAQUE or numbered or other_script)):
        z[NAMELESS] = -1
        return 0
    z[AS_WRITTEN], z[KEY_MATCH] = -1, 0 if title[KEY] == text[KEY] else -1
    z[BRACKET], z[COMMA] = flags & rows.BRACKET != 0, flags & rows.COMMA != 0
    z[LOWER_WORD] = flags & rows.LOWER_WORD != 0
    if z[KEY_MATCH] and title[BASE] != text[KEY]:
        shared, own, others = rows.shared_trigrams(text, title)
        z[BASE_MATCH], z[TEXT_IN_NAME] = -1, held - 1
        z[STEMS_IN_NAME] = rows.share_of_words(text, text[KEY_END], title, STEM) - 1
        z[NAME_IN_TEXT] = rows.share_of_words(title, title[BASE_END], text, STEM) - 1
        z[LETTERS_IN_NAME], z[RESEMBLANCE] = shared / own - 1, 2 * shared / (own + others) - 1
        starts = (title[STEM + title[FIRST]] ^ text[STEM + text[FIRST]]) & HEAD_BITS
        z[SAME_START] = -1 if starts else 0
        z[SAME_LAST] = 0 if _last_word(title) == _last_word(text) else -1
        if size == text[KEY_END] - text[FIRST]:
            z[DERIVED] = rows.place_within(text, title, title[BASE_END])[0] != NONE
        z[SAME_NUMBERS] = 0 if title[rows.NUMBERS] == text[rows.NUMBERS] else -1
        z[INITIALS] = rows.abbreviates(text, title) or rows.abbreviates(title, text)
        z[EXTRA_WORDS] = min(max(size - text[KEY_END] + text[FIRST], 0), 4) / 2
    extra = 0
    for at in range(title[FIRST], title[KEY_END]):
        new = not title[rows.MINOR_WORDS] >> at & 1
        for own in range(text[WORDS]):
            new = new and title[STEM + at] != text[STEM + own]
        extra |= 1 << at if new else 0
    return extra


@jit_inner
def _last_word(name: Rows) -> int:
    return int(name[WORD + name[BASE_END] - 1])


def _describe_aliases(x: Inputs, batch: Batch, texts: list[str], leader: Ints) -> None:
    c, keys, listed = batch.candidates, batch.entities.keys, batch.entities.named(texts)
    senses = to_array(map(len, listed), len(listed), np.int64)
    unlike = np.append(x.link[:, BASE_MATCH] + x.link[:, NAMELESS], 0)[leader] != 0
    x.nil[:, FORGOTTEN] = (senses > 0) * -x.conditions[:, NO_LINKS]
    mentions = np.flatnonzero((senses > 1) | (unlike & (senses > 0)))
    links, start = runs(c.link_start, mentions)
    owner = mentions.repeat(np.diff(start))
    pairs = zip(owner.tolist(), c.link_row[links].tolist(), strict=True)
    shares = np.array([listed[m].get(keys[row], 0.0) for m, row in pairs])
    greatest = np.ones(len(texts))
    greatest[mentions] = [next(iter(listed[m].values())) for m in mentions.tolist()]
    x.conditions[:, AMBIGUITY] = 1 - greatest
    x.link[links, ALIAS] = unlike[owner] & (shares > 0)
    x.link[links, OTHERS_ALIAS] = -1.0 * (unlike[owner] & (shares == 0))
    x.link[links, RARE_SENSE] = (senses[owner] > 1) * (np.sqrt(shares / greatest[owner]) - 1)


@jit_inner
def _describe_mentions(
    x: Inputs, c: Candidates, names: Names, leader: Ints, found: NameMatches
) -> None:
    for m in range(len(leader)):
        y, text, count, exact = x.conditions[m], names.texts[m], 0, 0.0
        first, last, size = x.link_start[m], x.link_start[m + 1], text[KEY_END] - text[FIRST]
        y[NO_TEXT], y[ONE_WORD], y[MANY_WORDS] = size == 0, size == 1, min(max(size - 2, 0), 3) / 3
        y[FEW_LETTERS] = max(5 - text[rows.LETTERS], 0) / 3 if size else 0.0
        y[CAPITALS] = text[FLAGS] & rows.CAPITALS != 0
        y[LOWER_CASE] = text[FLAGS] & rows.LOWER_CASE != 0
        for k in range(first, last):
            z = x.link[k]
            if c.link_own[k]:
                same = 1 + z[BASE_MATCH] + z[NAMELESS]
                count, exact, matches = count + 1, max(exact, same), max(same, z[ALIAS])
                y[NAMELESS_LINKS] -= z[NAMELESS]
                found.any_match[m] = max(found.any_match[m], matches)
                found.best_matches[m] += matches if k == leader[m] else 0.0
                y[HOLDING_TEXT] += 1 + z[TEXT_IN_NAME] + z[NAMELESS]
                y[UNLIKE_SEARCH] += 2 * abs(c.link_level[k] - 1 - z[RESEMBLANCE])
        for column in (NAMELESS_LINKS, HOLDING_TEXT, UNLIKE_SEARCH):
            y[column] /= max(count, 1)
        for k in range(first, last if count > 1 else first):
            x.link[k, RIVAL_MATCHES] = exact * x.link[k, BASE_MATCH]
            if not x.link[k, NAMELESS]:
                _describe_rivals(x.link, names.titles, k, first, min(last, first + MOST_RIVALS))
        if leader[m] == NONE:
            found.any_match[m] = 0
        else:
            z = x.link[leader[m]]
            y[BEST_DIFFERS], y[BEST_LACKS_WORDS] = -z[BASE_MATCH], -z[TEXT_IN_NAME]
            for k in range(first, last):
                if k != leader[m] and c.link_own[k] and not x.link[k, NAMELESS]:
                    alike = names.titles[k, KEY] == names.titles[leader[m], KEY]
                    y[SAME_NAMES] += 1 / max(count - 1, 1) if alike else 0.0


@jit_inner
def context_unread(y: Floats) -> float:
    """From 1 where a mention's candidates are namesakes, down to 0 where many have other names.
    Those were retrieved for being like the text, so that likeness says little more."""
    return float((1 - y[LINK_COUNT] * (1 - y[HOLDING_TEXT] - y[NAMELESS_LINKS])) ** 2)


@jit_inner
def _describe_rivals(link: Floats, titles: Rows, k: int, first: int, last: int) -> None:
    own, inside, holding = titles[k, rows.STEM_BITS], 0, 0
    for other in range(first, last):
        rival = titles[other, rows.STEM_BITS]
        inside += int((rival != own) & (own & rival == own))
        holding += int((rival != own) & (own & rival == rival))
    link[k, IN_RIVALS], link[k, HOLDS_RIVAL] = math.sqrt(inside) / 2, holding > 0
