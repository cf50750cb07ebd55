"""The node that each of a document's mentions stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from typelink.formats.exports.choices import Choice, distinct_spans, final_choices
from typelink.formats.exports.turtle import ENTITIES, document_iri, link_iri, nil_iri
from typelink.formats.graph.unlinked import Name, full_names, name_of
from typelink.formats.tools.tags import PRONOUNS, split_tag
from typelink.kb.identifiers import is_qid
from typelink.records import Entry, Mention

if TYPE_CHECKING:
    from typelink.kb import KnowledgeBase

_MAX_REMEMBERED = 1 << 20
_is_value_label = re.compile(
    r"(?:date ?time|date|time|timex3?|year|month|day|duration|period|set|age|money|monetary value"
    r"|price|amount|percent|percentage|ordinal|cardinal|quantit(?:y|ie)|number|num|numeric"
    r"|measure|measurement"
    r"|(?:date|time|ordinal|cardinal|money|phone) (?:range|period|number|amount))s?"
).fullmatch
is_code = re.compile(r"(?:\w+:)?[A-Za-z]{0,4}[-_:]?[0-9]{3,}|Q?[0-9]+").fullmatch
"""Whether a link is an identifier, such as Q91 or D003920, that spells no name."""
_has_letter = re.compile(r"[^\W\d_]").search

Sighting = tuple[str, str | None, str | None, str | None, str | None, tuple[str, ...]]
"""What one mention tells of a node: the node's IRI and link, then the mention's type and text, and
the name and classes that the linker gave. A plain tuple, as one for each mention is pickled."""


class Placed(NamedTuple):
    """A document's part of the graph."""

    document: str
    """The document's IRI."""
    mentions: list[tuple[Choice, str]]
    """Each mention of an entity, with its node's IRI."""
    sightings: list[Sighting]


class NodeFinder:
    """Finds nodes. With a knowledge base, redirects and same-as links lead to one node."""

    def __init__(self, kb: "KnowledgeBase | None") -> None:
        self._kb = kb
        self._iri = _catalogue_iri if kb and kb.vocabulary == "other" else link_iri
        self._keys: dict[str, str] = {}

    def place(self, entry: Entry, base: str, counts: Counter[str]) -> Placed:
        """The nodes of a record's mentions."""
        document, chosen = document_iri(entry.document.id, base), final_choices(entry)
        keys = self._keys_of({choice.link for choice in chosen if choice.link})
        chains = [chain.mentions for chain in entry.document.coreference or ()]
        anaphors = {n for chain in chains for n in chain if _is_bare(entry.mentions[n], chosen[n])}
        named = {n: each for n, each in enumerate(chosen) if n not in anaphors and _is_entity(each)}
        nodes = {n: self._iri(keys[each.link]) for n, each in named.items() if each.link}
        if len(nodes) < len(named):
            nodes |= _unlinked_nodes(document, named, chains)
        for chain in chains:
            if names := [n for n in chain if n in nodes and n not in anaphors]:
                node = nodes[min(names, key=lambda n: not chosen[n].link)]
                nodes.update((n, node) for n in chain if n in anaphors)
        counts["not entities"] += len(chosen) - len(nodes)

        placed = Placed(document, [], [])
        for n in distinct_spans(chosen, sorted(nodes), counts):
            choice, node = chosen[n], nodes[n]
            placed.mentions.append((choice, node))
            if n in anaphors:
                continue
            if (link := choice.link) is None:
                placed.sightings.append((node, None, choice.type, choice.text, None, ()))
            else:
                mention = entry.mentions[n]
                classes = tuple(mention.classes.get(link) or ()) if mention.classes else ()
                name = mention.link_names.get(link) if mention.link_names else None
                placed.sightings.append((node, keys[link], choice.type, choice.text, name, classes))
        return placed

    def _keys_of(self, links: set[str]) -> dict[str, str]:
        if self._kb is None:
            return {link: link for link in links}
        known = self._keys = self._keys if len(self._keys) < _MAX_REMEMBERED else {}
        if new := [link for link in links if link not in known]:
            known.update(zip(new, self._kb.find(new).keys, strict=True))
        return known


def _catalogue_iri(key: str) -> str:
    """A code in the user's own catalogue is no title of DBpedia's."""
    return ENTITIES + quote(key) if is_code(key) and not is_qid(key) else link_iri(key)


def _is_bare(mention: Mention, choice: Choice) -> bool:
    """Whether a chain's member is no name: a pronoun, or a phrase with no candidates."""
    return not choice.link and (_is_pronoun(choice) or not (mention.links or choice.type))


def _is_pronoun(choice: Choice) -> bool:
    text = choice.text or ""
    return text.lower() in PRONOUNS and (text == "I" or not text.isupper())


def _is_entity(choice: Choice) -> bool:
    if choice.type:
        return not _is_value(choice.type) and bool(choice.link or choice.type != "O")
    if choice.text is None:
        return True
    if not _has_letter(choice.text):
        return bool(choice.link and _has_letter(choice.link.rpartition("/")[2]))
    return bool(choice.link) or not _is_pronoun(choice)


@lru_cache(1 << 10)
def _is_value(label: str) -> bool:
    return bool(_is_value_label(" ".join(re.split("[ _-]", split_tag(label)[1].lower()))))


def _unlinked_nodes(
    document: str, named: dict[int, Choice], chains: list[list[int]]
) -> dict[int, str]:
    """Unlinked mentions share a node through their names, a chain, or a corpus's `nil_id`."""
    names = {
        n: name_of(each.text or f"{each.start}to{each.end}", each.type) for n, each in named.items()
    }
    unlinked = [n for n, each in named.items() if not each.link]
    clusters: dict[str, list[int]] = defaultdict(list)
    for n in unlinked:
        if cluster := named[n].fields.get("nil_id"):
            clusters[str(cluster)].append(n)
    stated = [[n for n in chain if n in named and not named[n].link] for chain in chains]
    own = {n: names[n] for n in unlinked}
    for group in [*stated, *clusters.values()]:
        fullest = max((own[n] for n in group), key=lambda name: len(name.words), default=None)
        own.update((n, fullest) for n in group if fullest)
    full = full_names(own.values(), (names[n] for n, each in named.items() if each.link))

    groups: dict[Name, list[int]] = defaultdict(list)
    for n in unlinked:
        groups[full[own[n]]].append(n)
    nodes, taken = {}, Counter[str]()
    for group in groups.values():
        iri = nil_iri(document, _longest(named[n] for n in group))
        taken[iri] += 1
        nodes.update(dict.fromkeys(group, iri if taken[iri] == 1 else f"{iri}/{taken[iri]}"))
    return nodes


def _longest(choices: Iterable[Choice]) -> Choice:
    return max(choices, key=lambda choice: len(choice.text or ""))
