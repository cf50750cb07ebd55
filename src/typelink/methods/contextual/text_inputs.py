"""The inputs that compare the words around a mention with each link's name and description."""

import math
import re
from typing import NamedTuple

import numpy as np

from typelink.arrays import NONE, Floats, Ints, jit_inner
from typelink.batch.arrange import Batch
from typelink.batch.names import Names
from typelink.batch.passages import Passages
from typelink.methods.contextual.inputs import Inputs, condition, feature
from typelink.methods.contextual.name_inputs import context_unread
from typelink.methods.effects import runs
from typelink.names import rows, vectors
from typelink.names import words as w
from typelink.names.words import KIND, SENTENCE, STEM, Rows, Words

WINDOW = 20
"""The most words on each side of a mention that count as its sentence."""
MOST_CHARACTERS = 300
"""Of a description. Its first words define the entity."""
QUOTED, PROPER_NOUNS = 3, 4
_TABLE = 1 << 16

HAS_TEXT = condition("has_text")
FOREIGN = condition("foreign")
STARTS_SENTENCE = condition("starts_sentence")
AFTER_ARTICLE = condition("after_article")
DESCRIPTIONS_MATCH = condition("descriptions_match")
"""How much the sentence shares with the best of the descriptions."""

# The words that a link's name adds to the mention's, and then those of its description.
NAME_BESIDE = feature("link", "name_beside", "text", start=1.0)
NAME_IN_SENTENCE = feature("link", "name_in_sentence", "text", start=0.3)
NAME_IN_DOCUMENT = feature("link", "name_in_document", "text", start=0.3)
DESCRIPTION_BESIDE = feature("link", "description_beside", "text", start=0.5, linear=True)
DESCRIPTION_IN_SENTENCE = feature("link", "description_in_sentence", "text", start=0.5, linear=True)
DESCRIPTION_IN_DOCUMENT = feature("link", "description_in_document", "text", start=0.3, linear=True)
DESCRIPTION_NAMES = feature("link", "description_names", "text", start=0.3, linear=True)
"""The description's capitalised words, anywhere in the document."""
DESCRIPTION_TOPIC = feature("link", "description_topic", "text", start=0.5, linear=True)
"""How alike the description's and the document's words are, by their vectors."""
CLASS_IN_SENTENCE = feature("link", "class_in_sentence", "text", start=0.3)
AS_DEFINED = feature("link", "as_defined", "name", start=2.0)
"""Where the words before a bracket spell out the initials in it, how far the name lacks them."""

# The columns of the table of a document's stems.
_STEM, _DOCUMENT, _WORD, _MENTION, _DISTANCE, _NEAREST, _LINK, _IN_NAME = range(8)


class Descriptions(NamedTuple):
    words: Words
    """Those of the distinct descriptions and class names. The first text is empty."""
    rarity: Floats
    """Each word's."""
    topics: Floats
    """Each text's."""
    of_link: Ints
    classes_of_link: Ints


class Matches(NamedTuple):
    """A row for each link, which is empty where no record has text."""

    quoted: Ints
    """The words of the passages that spoke for it, the nearest first, or NONE."""
    proper_nouns: Ints
    """The stems of its description's first capitalised words, or NONE."""


def describe(x: Inputs, batch: Batch, names: Names, p: Passages, extra_words: Ints) -> Matches:
    found = Matches(
        *(np.full((len(x.link), n * bool(len(p.words))), NONE) for n in (QUOTED, PROPER_NOUNS))
    )
    if len(p.words):
        table = np.zeros((min(_TABLE, 8 << len(p.words).bit_length()), _IN_NAME + 1), np.int32)
        told = _descriptions(batch, np.flatnonzero(p.first < p.last))
        topics = vectors.topics(vectors.rows_of(p.words), p.document_start)
        _describe(x, batch.document_start, names, p, topics, told, extra_words, table, found)
        links, _ = runs(x.link_start, np.array(_spelled_out(batch, names), np.int64))
        x.link[links, AS_DEFINED] = (extra_words[links] != 0) * (
            x.link[links, NAME_IN_SENTENCE] - 1
        )
    return found


def _spelled_out(batch: Batch, names: Names) -> list[int]:
    """The mentions that are initials in brackets, after words that need not be a mention."""
    found, capitals = [], np.flatnonzero(names.texts[:, rows.FLAGS] & rows.CAPITALS)
    documents = batch.document_start.searchsorted(capitals, side="right") - 1
    for m, number in zip(capitals.tolist(), documents.tolist(), strict=True):
        text, mention = batch.entries[number].document.text or "", batch.mentions[m]
        if (before := text[max(mention.start - 120, 0) : mention.start]).rstrip().endswith("("):
            letters = text[mention.start : mention.end]
            initials = (word[0] for word in re.findall(r"\w+", before.upper())[-len(letters) - 2 :])
            found += [m] * all(letter in initials for letter in letters)
    return found


def _descriptions(batch: Batch, mentions: Ints) -> Descriptions:
    """The knowledge base's, else the record's."""
    c, entities = batch.candidates, batch.entities
    links, start = runs(c.link_start, mentions)
    link_rows = c.link_row[links].tolist()
    found = entities.descriptions(link_rows)
    for m, first, last in zip(mentions.tolist(), start.tolist(), start[1:].tolist(), strict=False):
        if given := batch.mentions[m].link_descriptions:
            for at in range(first, last):
                found[at] = found[at] or given.get(entities.links[link_rows[at]]) or ""
    numbers, (of_link, classes) = {"": 0}, np.zeros((2, len(c.link_p)), np.int64)
    of_link[links] = [numbers.setdefault(each, len(numbers)) for each in found]
    sets, which = np.unique(c.link_set[links], return_inverse=True)
    named = [batch.evidence.class_words(each) for each in sets.tolist()]
    classes[links] = np.array([numbers.setdefault(each, len(numbers)) for each in named])[which]
    read = w.read_words([each[:MOST_CHARACTERS] for each in numbers])
    known = vectors.rows_of(read.words)
    rarity, topics = vectors.table().rarity[known], vectors.topics(known, read.start)
    return Descriptions(read, rarity, topics, of_link, classes)


@jit_inner
def _describe(
    x: Inputs,
    document_start: Ints,
    names: Names,
    p: Passages,
    topics: Floats,
    told: Descriptions,
    extra_words: Ints,
    table: Rows,
    found: Matches,
) -> None:
    for d in range(len(document_start) - 1):
        low, high, used = p.document_start[d], p.document_start[d + 1], 0
        for at in range(low, high):
            row = table[_place(table, d, p.words[at, STEM])]
            if row[_DOCUMENT] != d + 1 and not p.words[at, KIND] & w.MINOR and 2 * used < _TABLE:
                row[_STEM], row[_DOCUMENT], row[_WORD] = p.words[at, STEM], d + 1, at
                used += 1
        for m in range(document_start[d], document_start[d + 1]):
            if p.first[m] == p.last[m]:
                continue
            _describe_place(x.conditions[m], p, m, low)
            _mark_sentence(table, p, d, m)
            first, last = x.link_start[m], x.link_start[m + 1]
            for k in range(first, last):
                quoted = found.quoted[k]
                _match_name(x.link[k], table, d, m, k, names.titles[k], extra_words[k], quoted)
                _list_proper_nouns(
                    found.proper_nouns[k], told.words, told.of_link[k], names.titles[k]
                )
            if last - first > 1:  # chance matches show only beside a rival's
                for k in range(first, last):
                    _match_description(x.link[k], table, d, m, k, told, found.quoted[k])
                    _match_topic(x.link[k], topics[d], told.topics[told.of_link[k]])
            _set_beside_rivals(x, m, told)


@jit_inner
def _place(table: Rows, d: int, stem: int) -> int:
    """The row that holds a stem of this document, or else a free one."""
    at = (stem ^ stem >> 15) & (len(table) - 1)
    while table[at, _DOCUMENT] == d + 1 and table[at, _STEM] != stem:
        at = (at + 1) & (len(table) - 1)
    return int(at)


@jit_inner
def _describe_place(y: Floats, p: Passages, m: int, low: int) -> None:
    first = p.first[m]
    y[HAS_TEXT], y[FOREIGN], y[AFTER_ARTICLE] = 1, p.foreign[m], p.before[m] & w.ARTICLE != 0
    y[STARTS_SENTENCE] = first == low or p.words[first - 1, SENTENCE] != p.words[first, SENTENCE]


@jit_inner
def _mark_sentence(table: Rows, p: Passages, d: int, m: int) -> None:
    """Note each stem's distance from the mention, in words. The mention's own are at 0."""
    first, last = p.first[m], p.last[m]
    lowest, highest = p.words[first, SENTENCE], p.words[last - 1, SENTENCE]
    for at in range(max(first - WINDOW, 0), min(last + WINDOW, len(p.words))):
        row, distance = (
            table[_place(table, d, p.words[at, STEM])],
            max(first - at, at - last + 1, 0),
        )
        if row[_DOCUMENT] != d + 1 or not lowest <= p.words[at, SENTENCE] <= highest:
            continue
        if row[_MENTION] != m + 1 or distance < row[_DISTANCE]:
            row[_MENTION], row[_DISTANCE], row[_NEAREST] = m + 1, distance, at


@jit_inner
def _match(table: Rows, d: int, m: int, k: int, stem: int, quoted: Ints) -> tuple[float, int, int]:
    """How close a stem stands to the mention, and whether it is in its sentence and its document.
    It counts once for a link, and never if it is the mention's own."""
    row = table[_place(table, d, stem)]
    near = row[_MENTION] == m + 1
    if row[_DOCUMENT] != d + 1 or row[_LINK] == k + 1 or (near and row[_DISTANCE] == 0):
        return 0.0, 0, 0
    row[_LINK], word = k + 1, int(row[_NEAREST] if near else row[_WORD])
    for at in range(QUOTED):
        if near or quoted[at] == NONE:
            quoted[at], word = word, int(quoted[at])
    return (1 / row[_DISTANCE] if near else 0.0), 1 if near else 0, 1


@jit_inner
def _match_name(
    z: Floats, table: Rows, d: int, m: int, k: int, title: Rows, extra: int, quoted: Ints
) -> None:
    count = 0
    for at in range(title[rows.WORDS]):
        if extra >> at & 1:
            close, sentence, document = _match(table, d, m, k, title[rows.STEM + at], quoted)
            z[NAME_BESIDE] += close * close
            z[NAME_IN_SENTENCE] += sentence
            z[NAME_IN_DOCUMENT] += document
            table[_place(table, d, title[rows.STEM + at]), _IN_NAME] = m + 1
            count += 1
    for column in (NAME_BESIDE, NAME_IN_SENTENCE, NAME_IN_DOCUMENT):
        z[column] /= max(count, 1)


@jit_inner
def _match_description(
    z: Floats, table: Rows, d: int, m: int, k: int, told: Descriptions, quoted: Ints
) -> None:
    """A word of any candidate's name has counted there. Otherwise "the capital of Salta Province"
    would gain on Salta Province itself."""
    words, start, own, classes = told.words.words, told.words.start, told.of_link[k], 0
    scale = 4 / math.sqrt(start[own + 1] - start[own] + 9)
    for at in range(start[own], start[own + 1]):
        if table[_place(table, d, words[at, STEM]), _IN_NAME] == m + 1:
            continue
        close, sentence, document = _match(table, d, m, k, words[at, STEM], quoted)
        weight = scale * told.rarity[at]
        z[DESCRIPTION_BESIDE] += weight * close
        z[DESCRIPTION_IN_SENTENCE] += weight * sentence
        named = words[at, KIND] & w.CAPITAL and at > start[own]
        z[DESCRIPTION_NAMES if named else DESCRIPTION_IN_DOCUMENT] += weight * document
    for column in range(DESCRIPTION_BESIDE, DESCRIPTION_NAMES + 1):
        z[column] = math.log1p(z[column])
    own = told.classes_of_link[k]
    for at in range(start[own], start[own + 1]):
        classes += _match(table, d, m, k, words[at, STEM], quoted)[1]
    z[CLASS_IN_SENTENCE] = min(classes, 1)


@jit_inner
def _match_topic(z: Floats, document: Floats, description: Floats) -> None:
    for j in range(len(document)):
        z[DESCRIPTION_TOPIC] += 3 * document[j] * description[j]


@jit_inner
def _list_proper_nouns(found: Ints, read: Words, n: int, title: Rows) -> None:
    count = 0
    for at in range(read.start[n] + 1, read.start[n + 1]):
        stem, kind = read.words[at, STEM], read.words[at, KIND]
        new = count < len(found) and kind & w.CAPITAL != 0 and not kind & w.MINOR
        for own in range(title[rows.WORDS]):
            new = new and stem != title[rows.STEM + own]
        for earlier in range(count):
            new = new and stem != found[earlier]
        if new:
            found[count] = stem
            count += 1


@jit_inner
def _set_beside_rivals(x: Inputs, m: int, told: Descriptions) -> None:
    """Take away what the described links share by chance. A description that shares no more with
    the text than its rivals' is then worth as much as none."""
    first, last, unread = x.link_start[m], x.link_start[m + 1], context_unread(x.conditions[m])
    for column in range(DESCRIPTION_BESIDE, DESCRIPTION_TOPIC + 1):
        total = best = described = 0.0
        for k in range(first, last):
            total, best = total + x.link[k, column], max(best, x.link[k, column])
            described += 1 if told.of_link[k] else 0
        # A text shares no word with most descriptions, but is somewhat like any in its topic.
        described += 0 if column == DESCRIPTION_TOPIC else 1
        for k in range(first, last):
            x.link[k, column] -= total / described if told.of_link[k] else 0.0
            x.link[k, column] *= unread
        if column == DESCRIPTION_IN_SENTENCE:
            x.conditions[m, DESCRIPTIONS_MATCH] = best / (best + 1)
