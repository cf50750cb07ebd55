"""Whole documents as arrays: what every method reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import numpy as np

from typelink.arrays import Ints, to_array
from typelink.batch import layers
from typelink.batch.candidates import LINK_LOCKED, TYPE_LOCKED, Candidates, candidates_of
from typelink.batch.entities import UNKNOWN, Entities
from typelink.batch.label_fit import LabelEvidence, Offered
from typelink.batch.layers import Chains, Factors, LabelChoice, starts
from typelink.batch.scores import Probabilities, ScoreReader, lists_of
from typelink.errors import InputError
from typelink.labels import Labels
from typelink.records import Entry, Mention, scored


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
    factor_sources: list[tuple[int, LabelChoice]]
    """Every factor with its document's index: first those in `factors`, then the unknown ones."""
    lenders: Ints | None = None
    """For each link, the mention that lent it as one of the same entity, or NONE."""
    opinions: dict[int, str] = field(default_factory=dict)
    """A judge's answers, by mention: one of its links, or NIL. They are evidence like any other."""
    corrected: dict[int, str] = field(default_factory=dict)
    """The mentions that a user's correction has set and locked, each with where that stands."""

    def texts(self) -> list[str]:
        """Each mention's text: its own, else the document's at its offsets, else nothing."""
        return [
            mention.text or (entry.document.text or "")[mention.start : mention.end]
            for entry in self.entries
            for mention in entry.mentions
        ]

    def place(self, mention: int) -> str:
        """A mention's place, for messages."""
        return str(self.fault(mention, "")).rstrip()

    def fault(self, mention: int, cause: str) -> InputError:
        """The error for a mention, as a fault of its record alone."""
        return mention_fault(self.entries, self.document_start, mention, cause)


_NO_CHAINS = layers.arrange_chains([])
_NO_FACTORS = layers.arrange_factors([], {})


def arrange(
    entries: Sequence[Entry],
    labels: Labels,
    entities: Entities,
    readers: tuple[ScoreReader, ScoreReader] | None = None,
) -> Batch:
    """Turn checked records into a batch. `readers` read the tagger's and the linker's scores."""
    mentions = [mention for entry in entries for mention in entry.mentions]
    document_start = starts([len(entry.mentions) for entry in entries])
    types = [m.types if type(m.types) is dict else scored(m.types) for m in mentions]
    links = [m.links if type(m.links) is dict else scored(m.links) for m in mentions]
    locks = np.zeros(len(mentions), np.int64)
    inline = {}
    has_roles = False
    for at, mention in enumerate(mentions):
        if mention.locked or mention.classes or mention.roles:
            locked = mention.locked or ()
            locks[at] = TYPE_LOCKED * ("type" in locked) + LINK_LOCKED * ("link" in locked)
            if mention.classes:
                inline[at] = mention.classes
            has_roles = has_roles or bool(mention.roles)

    fault = partial(mention_fault, entries, document_start)
    type_reader, link_reader = readers or (ScoreReader("type"), ScoreReader("link"))
    typed = type_reader.read(lists_of(types), document_start, fault)
    linked = link_reader.read(lists_of(links), document_start, fault)
    chains = [
        each
        for entry, first in zip(entries, document_start.tolist(), strict=False)
        if entry.document.coreference
        for each in layers.chains_of(entry, first)
    ]
    link_start = _borrow(chains, links, linked, inline) if chains else linked.start

    names = list(chain.from_iterable(types))
    type_id = to_array(map(labels.__getitem__, names), len(names), np.int64)
    rows = entities.rows(list(chain.from_iterable(links)))
    candidates = candidates_of(
        len(labels.types), typed, type_id, linked, link_start, rows, entities.class_set, locks
    )
    for at, classes in inline.items():
        _apply_inline(candidates, at, classes, entities)
    offered = Offered(typed.start[1:] - typed.start[:-1], names, type_id, typed.p, typed.best)
    evidence = LabelEvidence(labels, offered, entities, inline)

    factors = _NO_FACTORS
    sources: list[tuple[int, LabelChoice]] = []
    if has_roles or any(entry.document.relations or entry.document.frames for entry in entries):
        factors, sources = _factors(entries, document_start, entities)
    return Batch(
        entries, mentions, document_start, entities, candidates, evidence.best_labels(), evidence,
        inline, layers.arrange_chains(chains) if chains else _NO_CHAINS, factors, sources,
    )  # fmt: skip


def mention_fault(
    entries: Sequence[Entry], document_start: Ints, mention: int, cause: str
) -> InputError:
    """The error for one of several documents' mentions."""
    number = int(document_start.searchsorted(mention, side="right")) - 1
    return InputError(
        f"mentions[{mention - document_start[number]}] {cause}", entries[number].place
    )


def _borrow(
    chains: list[tuple[list[int], float]],
    links: list[dict[str, float]],
    linked: Probabilities,
    inline: dict[int, dict[str, list[str] | None]],
) -> Ints:
    """Add each chain's strongest links to its members', and return where the longer lists start."""
    start, p = linked.start.tolist(), linked.p.tolist()
    offers = [
        layers.lent_links([zip(links[m], p[start[m] : start[m + 1]], strict=True) for m in members])
        for members, _ in chains
    ]
    for (members, _), offer in zip(chains, offers, strict=True):
        given = {k: v for at in members for k, v in inline.get(at, {}).items() if k in offer}
        for at in members:
            links[at] = {**links[at], **dict.fromkeys(offer, 0.0)}
            if given:
                inline[at] = given | inline.get(at, {})
    return starts(list(map(len, links)))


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
) -> tuple[Factors, list[tuple[int, LabelChoice]]]:
    known: list[tuple[int, LabelChoice]] = []
    unknown: list[tuple[int, LabelChoice]] = []
    for number, entry in enumerate(entries):
        for factor in layers.factors_of(entry):
            (known if layers.knows(entities.tables, factor) else unknown).append((number, factor))
    first = document_start.tolist()
    placed = [(first[number], factor) for number, factor in known]
    return layers.arrange_factors(placed, entities.tables.rows), known + unknown
