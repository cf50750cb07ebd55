"""Whole documents as arrays: what every method reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from typelink.arrays import Flags, Floats, Ints, jit, jit_inner
from typelink.batch import layers
from typelink.batch.entities import UNKNOWN, Entities, to_array
from typelink.batch.label_fit import LabelEvidence, Offered
from typelink.batch.layers import Chains, Factor, Factors, starts
from typelink.errors import InputError
from typelink.labels import PASSED, Labels
from typelink.records import Entry, Mention, scored

NONE = -1
"""In place of a type or link: none, or NIL."""
ABSENT = -1.0
"""In place of a score: not a candidate."""

_TYPE_LOCKED, _LINK_LOCKED = 1, 2


class Candidates(NamedTuple):
    """The tools' candidates, for n mentions, T model types and K links in all.

    Scores that summed above 1 are scaled down. A locked side holds only the tool's best, with a
    score of 1. A mention whose best label passes through has no candidates at all, and one whose
    best label has no type has no types.
    """

    type_p: Floats
    """n by T; ABSENT where the tagger did not offer the type."""
    link_start: Ints
    """Mention m's links are `link_start[m]:link_start[m + 1]`. NIL is not among them."""
    link_p: Floats
    link_row: Ints
    """Rows of `Entities`."""
    link_set: Ints
    """Class sets of `Entities`: the knowledge base's, else the record's own, else UNKNOWN."""
    link_own: Flags
    """False for a link borrowed, with a score of 0, from a mention in the same chain."""
    similarities: Flags
    """Whether a mention's link scores came as similarities, not as probabilities or counts."""
    nil_p: Floats
    """The linker's score for NIL, or ABSENT."""
    best_type: Ints
    best_link: Ints
    """The tools' own choices, as a type and an index into the links; NONE for none or NIL."""
    type_locked: Flags
    link_locked: Flags
    passed: Flags
    label_fit: Floats
    """K by T: the log likelihood ratio that the mention's fine labels of a type give to a link."""


@dataclass(slots=True)
class Batch:
    entries: Sequence[Entry]
    mentions: list[Mention]
    document_start: Ints
    entities: Entities
    candidates: Candidates
    labels: list[str | None]
    """The tagger's own best label for each mention, as it spelled it."""
    evidence: LabelEvidence
    """The tagger's labels, and what each says of each link."""
    inline: dict[int, dict[str, list[str] | None]]
    """The classes that records give, by mention."""
    chains: Chains
    factors: Factors
    factor_sources: list[tuple[int, Factor]]
    """Every factor with its document's index: first those in `factors`, then the unknown ones."""

    def texts(self) -> list[str]:
        """Each mention's text: its own, else the document's at its offsets, else nothing."""
        return [
            mention.text or (entry.document.text or "")[mention.start : mention.end]
            for entry in self.entries
            for mention in entry.mentions
        ]

    def place(self, mention: int) -> str:
        """A mention's place, for messages."""
        number, index = self._locate(mention)
        return f"{self.entries[number].place}: mentions[{index}]"

    def fault(self, mention: int, cause: str) -> InputError:
        """The error for a mention, as a fault of its record alone."""
        number, index = self._locate(mention)
        return InputError(f"mentions[{index}] {cause}", self.entries[number].place)

    def _locate(self, mention: int) -> tuple[int, int]:
        number = int(self.document_start.searchsorted(mention, side="right")) - 1
        return number, mention - int(self.document_start[number])


_NO_FIT = np.zeros((0, 0))
_NO_CHAINS = layers.arrange_chains([])
_NO_FACTORS = layers.arrange_factors([], {})


def arrange(entries: Sequence[Entry], labels: Labels, entities: Entities) -> Batch:
    """Turn checked records into a batch, looking up their links."""
    mentions = [mention for entry in entries for mention in entry.mentions]
    document_start = starts([len(entry.mentions) for entry in entries])
    types = [m.types if type(m.types) is dict else scored(m.types) for m in mentions]
    links = [m.links if type(m.links) is dict else scored(m.links) for m in mentions]
    own = np.fromiter(map(len, links), np.int64, len(links))
    locks = np.zeros(len(mentions), np.int64)
    inline = {}
    has_roles = False
    for at, mention in enumerate(mentions):
        if mention.locked or mention.classes or mention.roles:
            locked = mention.locked or ()
            locks[at] = _TYPE_LOCKED * ("type" in locked) + _LINK_LOCKED * ("link" in locked)
            if mention.classes:
                inline[at] = mention.classes
            has_roles = has_roles or bool(mention.roles)

    chains = [
        each
        for entry, first in zip(entries, document_start.tolist(), strict=False)
        if entry.document.coreference
        for each in layers.chains_of(entry, first)
    ]
    if chains:
        _borrow(chains, links, inline)

    names = list(chain.from_iterable(types))
    type_count = np.fromiter(map(len, types), np.int64, len(types))
    type_id = to_array(map(labels.__getitem__, names), len(names), np.int64)
    type_score = _scores(types, type_count)
    link_count = np.fromiter(map(len, links), np.int64, len(links)) if chains else own
    link_score = _scores(links, link_count)
    rows = entities.rows(links, len(link_score))
    arrays, best_label = _arrange(
        len(labels.types), type_count, type_id, type_score,
        link_count, own, rows, link_score, entities.class_set, locks,
    )  # fmt: skip
    candidates = Candidates(*arrays, label_fit=_NO_FIT)
    for at, classes in inline.items():
        _apply_inline(candidates, at, classes, entities)
    offered = Offered(type_count, names, type_id, type_score, best_label)
    evidence = LabelEvidence(labels, offered, entities, inline)
    candidates = candidates._replace(label_fit=evidence.label_fit(candidates))

    factors = _NO_FACTORS
    sources: list[tuple[int, Factor]] = []
    if has_roles or any(entry.document.relations or entry.document.frames for entry in entries):
        factors, sources = _factors(entries, document_start, entities)
    return Batch(
        entries, mentions, document_start, entities, candidates, evidence.best_labels(), evidence,
        inline, layers.arrange_chains(chains) if chains else _NO_CHAINS, factors, sources,
    )  # fmt: skip


def _scores(candidates: list[dict[str, float]], counts: Ints) -> Floats:
    return to_array(chain.from_iterable(map(dict.values, candidates)), counts.sum(), np.float64)


def _borrow(
    chains: list[tuple[list[int], float]],
    links: list[dict[str, float]],
    inline: dict[int, dict[str, list[str] | None]],
) -> None:
    offers = [layers.lent_links([links[at] for at in members]) for members, _ in chains]
    for (members, _), offer in zip(chains, offers, strict=True):
        given = {k: v for at in members for k, v in inline.get(at, {}).items() if k in offer}
        for at in members:
            links[at] = links[at] | {link: 0.0 for link in offer if link not in links[at]}
            if given:
                inline[at] = given | inline.get(at, {})


def _apply_inline(
    candidates: Candidates, at: int, classes: dict[str, list[str] | None], entities: Entities
) -> None:
    first, last = candidates.link_start[at : at + 2].tolist()
    sets = candidates.link_set[first:last].tolist()
    for slot, row in enumerate(candidates.link_row[first:last].tolist()):
        if sets[slot] == UNKNOWN and (given := classes.get(entities.links[row])):
            sets[slot] = entities.inline_set(given)
    candidates.link_set[first:last] = sets


def _factors(
    entries: Sequence[Entry], document_start: Ints, entities: Entities
) -> tuple[Factors, list[tuple[int, Factor]]]:
    known: list[tuple[int, Factor]] = []
    unknown: list[tuple[int, Factor]] = []
    for number, entry in enumerate(entries):
        for factor in layers.factors_of(entry):
            (known if layers.knows(entities.tables, factor) else unknown).append((number, factor))
    first = document_start.tolist()
    placed = [(first[number], factor) for number, factor in known]
    return layers.arrange_factors(placed, entities.tables.rows), known + unknown


@jit_inner
def _scale(scores: Floats) -> int:
    """Scale scores that sum above 1 in place, and return the first best one, or NONE."""
    if len(scores) == 0:
        return NONE
    top = 0
    for at in range(len(scores)):
        if scores[at] > scores[top]:
            top = at
    unit = max(scores[top], 1.0)  # keeps the sum finite
    total = 0.0
    for score in scores:
        total += score / unit
    for at in range(len(scores)):
        scores[at] = scores[at] / unit / max(total, 1.0)
    return top


@jit_inner
def _are_similarities(scores: Floats) -> bool:
    total = first = second = 0.0
    for score in scores:
        total, first, second = total + score, max(first, score), max(second, min(first, score))
    flat = len(scores) > 2 and total > 0.6 * first * len(scores)  # as BM25's are, and counts seldom
    return total > 1.2 and second > 0.75 * first and (first <= 1 or flat)


@jit
def _arrange(
    width: int,
    type_count: Ints,
    type_id: Ints,
    type_score: Floats,
    link_count: Ints,
    own_count: Ints,
    rows: Ints,
    link_score: Floats,
    class_set: Ints,
    locks: Ints,
) -> tuple[
    tuple[Floats, Ints, Floats, Ints, Ints, Flags, Flags, Floats, Ints, Ints, Flags, Flags, Flags],
    Ints,
]:
    n, size = len(type_count), len(rows)
    type_p, nil_p = np.full((n, width), ABSENT), np.full(n, ABSENT)
    link_start, link_p = np.zeros(n + 1, np.int64), np.empty(size)
    link_row, link_set = np.empty(size, np.int64), np.empty(size, np.int64)
    link_own = np.empty(size, np.bool_)
    best_type, best_link, best_label = np.full(n, NONE), np.full(n, NONE), np.full(n, NONE)
    type_locked, link_locked = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    passed, similarities = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    t = e = k = 0
    for m in range(n):
        top = _scale(type_score[t : t + type_count[m]])
        if top != NONE:
            best_label[m] = t + top
            best_type[m] = max(type_id[t + top], NONE)
            passed[m] = type_id[t + top] == PASSED
        type_locked[m] = passed[m] or locks[m] & _TYPE_LOCKED != 0
        link_locked[m] = passed[m] or locks[m] & _LINK_LOCKED != 0
        for at in range(t, t + type_count[m] * (best_type[m] != NONE)):
            kind = type_id[at]
            if kind >= 0 and not type_locked[m]:
                type_p[m, kind] = max(type_p[m, kind], 0.0) + type_score[at]
            elif kind >= 0 and at == t + top:
                type_p[m, kind] = 1.0
        similarities[m] = _are_similarities(link_score[e : e + own_count[m]])
        top = _scale(link_score[e : e + own_count[m]])
        for at in range(link_count[m]):
            if passed[m] or (link_locked[m] and at != top):
                continue
            row, score = rows[e + at], 1.0 if link_locked[m] else link_score[e + at]
            if row == 0:
                nil_p[m] = score
                continue
            if at == top:
                best_link[m] = k
            link_p[k], link_row[k], link_set[k] = score, row, class_set[row]
            link_own[k] = at < own_count[m]
            k += 1
        link_start[m + 1] = k
        t += type_count[m]
        e += link_count[m]
    return (
        type_p, link_start, link_p[:k], link_row[:k], link_set[:k], link_own[:k], similarities,
        nil_p, best_type, best_link, type_locked, link_locked, passed,
    ), best_label  # fmt: skip
