"""What the triples of a dump or an ontology say about entities and classes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import compress, count, pairwise
from operator import ne
from typing import Any, NamedTuple

from pyoxigraph import BlankNode, Literal, NamedNode

from typelink.kb import terms
from typelink.kb.facts import ALIAS_WEIGHT, LOOSE_WEIGHT, Facts, Rank
from typelink.kb.identifiers import (
    DBPEDIA,
    WIKIDATA,
    YAGO,
    entity_key,
    entity_keys,
    is_qid,
    languages_of,
    title_of,
    yago3_key,
)

_WIKIMEDIA = re.compile(r"https://[^/]*\.(wik[a-z]+|mediawiki)\.org/|http://wikiba\.se/").match
_QUALIFIED = re.compile(r"(.+?)(?: \([^()]*\)|, .+)").fullmatch

_BATCH = 4096
_ABSTRACT_LENGTH = 200
"""DBpedia has millions of abstracts, and their first words say what a thing is."""
_SHORT_FORM_WEIGHT = 0.25


class Term(NamedTuple):
    """A term from a format that is not RDF, whose names are not always valid IRIs."""

    value: str
    language: str | None = None


class Text(Term):
    """A literal from such a format."""


class Triple(NamedTuple):
    subject: Term
    predicate: Term
    object: Term


class Collector:
    """Turns triples into facts. Call `finish` after the last."""

    def __init__(self, wanted: set[str], facts: Facts) -> None:
        self._facts, self._typing, self._naming = facts, "types" in wanted, "names" in wanted
        self._subjects: list[str] = []
        self._classes: list[str] = []
        self._node_texts: dict[str, list[Any]] = defaultdict(list)
        self._awaiting_text: list[tuple[Callable[[str, Any], None], str, str]] = []
        handlers: dict[str, dict[str, Callable[[str, Any], None]]] = {
            "types": {terms.INSTANCE_OF: self._instance, terms.DEPRECATED: self._deprecated},
            "taxonomy": {
                **dict.fromkeys(terms.SUBCLASS, self._subclass),
                **dict.fromkeys(terms.BROADER, self._broader),
                **dict.fromkeys(terms.NARROWER, partial(self._broader, inverse=True)),
            },
            "redirects": {
                **dict.fromkeys((terms.REDIRECT, *terms.REPLACED_BY), self._redirect),
                terms.FORMER_ID: self._former_id,
            },
            "same_as": {
                terms.SAME_AS: self._same,
                **dict.fromkeys((terms.ABOUT, *terms.PAGE), self._article),
            },
            "labels": {
                **dict.fromkeys(terms.LABEL, self._label),
                terms.LABEL[0]: partial(self._label, best=Rank.PREFERRED),
                **dict.fromkeys(terms.ALIAS, partial(self._label, best=Rank.ALIAS)),
            },
            "names": {
                **dict.fromkeys(terms.LOOSE_ALIAS, self._loose_alias),
                terms.REDIRECT: self._named_redirect,
                terms.DISAMBIGUATES: self._disambiguation,
            },
            "descriptions": {
                **dict.fromkeys(terms.DEFINITION, self._description),
                **dict.fromkeys(terms.COMMENT, partial(self._description, best=Rank.UNTAGGED)),
            },
        }
        self._handlers = {
            spelling: handler
            for kind, table in handlers.items()
            if kind in wanted
            for predicate, handler in table.items()
            for spelling in (predicate, predicate.replace("#", ""))  # as in YAGO 4.5's schema
        }
        for predicate, plain in terms.XL_LABELS.items():
            if plain in self._handlers:
                self._handlers[predicate] = partial(self._await_text, self._handlers[plain])

    def take(self, triples: Iterable[Any]) -> None:
        handlers, typing = self._handlers, terms.TYPE if self._typing else None
        subjects, classes = self._subjects, self._classes
        for triple in triples:
            predicate = triple.predicate.value
            if predicate == typing:
                subject, kind = triple.subject, triple.object
                if type(kind) in _NAMED and type(subject) in _NAMED:
                    subjects.append(subject.value)
                    classes.append(kind.value)
                    if len(subjects) % _BATCH == 0:
                        self._flush()
            elif predicate in handlers:
                subject, value = triple.subject, triple.object
                if type(subject) in _NAMED and (
                    type(value) in _TERMS or (type(value) is BlankNode and predicate in _TO_NODES)
                ):
                    handlers[predicate](subject.value, value)
            elif predicate in terms.NODE_TEXT and type(triple.object) in _LITERAL:
                self._node_texts[str(triple.subject)].append(triple.object)

    def take_columns(self, predicate: str, subjects: list[str], values: list[str]) -> bool:
        """Take many triples of one predicate at once, if there is a way to. Texts are English."""
        if predicate == terms.TYPE and self._typing:
            self._subjects += subjects
            self._classes += values
            self._flush()
        elif predicate not in self._handlers or not _all_of_dbpedia(subjects):
            return False
        elif predicate == terms.REDIRECT and not self._facts.yago3:
            targets = entity_keys(values)
            self._facts.add_links("redirects", zip(entity_keys(subjects), targets, strict=True))
            if self._naming:
                titles = list(map(_page_title, subjects))
                self._facts.add_names(titles, targets, [ALIAS_WEIGHT] * len(titles))
        elif predicate == terms.LABEL[1]:
            self._titles(entity_keys(subjects), values)
        elif predicate in terms.COMMENT:
            for key, text in zip(entity_keys(subjects), values, strict=True):
                self._facts.add_description(key, text, Rank.UNTAGGED, _ABSTRACT_LENGTH)
        else:
            return False
        return True

    def _titles(self, keys: list[str], labels: list[str]) -> None:
        """As `_label` does for DBpedia's English labels, nearly all of which repeat the title."""
        self._facts.count += len(keys)
        for key, label in zip(keys, labels, strict=True):
            if label.replace(" ", "_") != key:
                self._facts.add_label(key, label, Rank.ENGLISH)
            if self._naming and ("(" in label or "," in label) and (short := _QUALIFIED(label)):
                self._facts.add_name(short[1], key, _SHORT_FORM_WEIGHT)
        if self._naming:
            self._facts.add_names(labels, keys, ["1.0"] * len(keys))

    def finish(self) -> None:
        self._subjects.append("")
        self._flush()
        for handler, subject, node in self._awaiting_text:
            for text in self._node_texts.get(node, ()):
                handler(subject, text)

    def _flush(self) -> None:
        """Take each subject's run of types, but for the last, which may go on."""
        subjects, classes = self._subjects, self._classes
        starts = [0, *compress(count(1), map(ne, subjects, subjects[1:]))]
        keys = entity_keys([subjects[start] for start in starts[:-1]])
        for key, (start, end) in zip(keys, pairwise(starts), strict=True):
            self._types(subjects[start], key, classes[start:end])
        del subjects[: starts[-1]], classes[: starts[-1]]

    def _key(self, iri: str) -> str:
        return self._as_title(entity_key(iri))

    def _as_title(self, key: str) -> str:
        return yago3_key(key) if self._facts.yago3 and key.startswith("yago:") else key

    def _types(self, subject: str, key: str, classes: list[str]) -> None:
        if not terms.NOT_OF_INDIVIDUALS.isdisjoint(classes):
            if not terms.METACLASSES.isdisjoint(classes):
                if not terms.CLASS.isdisjoint(classes):
                    self._facts.add_ontology_class(subject)
                return
            if not subject.startswith(DBPEDIA):  # where skos:Concept is a class like any other
                self._facts.add_concept(subject)
                classes = [name for name in classes if name != terms.CONCEPT]
        if subject.startswith(DBPEDIA):
            if "__" in subject:  # a part of a page, such as a career station; no title has this
                return
        elif subject.endswith("_generic_instance") or (
            not terms.PAGE_CLASSES.isdisjoint(classes) and _WIKIMEDIA(subject)
        ):
            return
        self._facts.add_types(self._as_title(key), classes)

    def _instance(self, subject: str, kind: Any) -> None:
        if kind.value.startswith(WIKIDATA) and is_qid(key := entity_key(subject)):
            self._facts.add_types(key, [kind.value])

    def _subclass(self, subject: str, parent: Any) -> None:
        if type(parent) in _NAMED and terms.UNKNOWN_VALUE not in parent.value:
            self._facts.add_parents(subject, [parent.value])
            if self._typing:
                self._facts.add_ontology_class(subject)

    def _broader(self, subject: str, other: Any, inverse: bool = False) -> None:
        if type(other) in _NAMED:
            child, parent = (other.value, subject) if inverse else (subject, other.value)
            self._facts.add_parents(child, [parent])
            if self._typing:
                self._facts.add_concept(child)
                self._facts.add_concept(parent)

    def _deprecated(self, subject: str, flag: Any) -> None:
        if flag.value in ("true", "1"):
            self._facts.deprecated.add(subject)

    def _former_id(self, subject: str, former: Any) -> None:
        self._facts.add_link("redirects", self._key(former.value), self._key(subject))

    def _redirect(self, subject: str, target: Any) -> None:
        self._facts.add_link("redirects", self._key(subject), self._key(target.value))

    def _same(self, subject: str, other: Any) -> None:
        self._facts.languages.update(languages_of(subject))  # a dump of another language's DBpedia
        self._facts.add_interwiki(self._key(subject), self._key(other.value))

    def _article(self, subject: str, other: Any) -> None:
        if ".wikipedia.org/wiki/" in other.value or (
            ".wikipedia.org/wiki/" in subject and other.value.startswith(WIKIDATA)
        ):
            self._same(subject, other)

    def _label(self, subject: str, label: Any, best: Rank = Rank.ENGLISH) -> None:
        if type(label) not in _LITERAL or _WIKIMEDIA(subject):
            return
        text = label.value
        rank = self._facts.language_rank((label.language or "mul").partition("-")[0])
        if rank == Rank.ANY_LANGUAGE:
            if best != Rank.ALIAS and not subject.startswith((DBPEDIA, WIKIDATA, YAGO)):
                self._facts.add_label(self._key(subject), text, Rank.ANY_LANGUAGE)
            return
        key = self._key(subject)
        if subject.startswith(DBPEDIA) and text.replace(" ", "_") == key:
            self._facts.count += 1  # as nearly all of DBpedia's labels are
        else:
            self._facts.add_label(key, text, max(best, rank))
        if self._naming:
            weight = ALIAS_WEIGHT if best == Rank.ALIAS else 1.0
            self._facts.add_name(text, key, weight)
            if short := _QUALIFIED(text):  # "Lincoln (band)" and "Lincoln, England"
                self._facts.add_name(short[1], key, weight * _SHORT_FORM_WEIGHT)

    def _loose_alias(self, subject: str, name: Any) -> None:
        if type(name) in _LITERAL:
            self._facts.add_name(name.value, self._key(subject), LOOSE_WEIGHT)

    def _await_text(self, handler: Callable[[str, Any], None], subject: str, node: Any) -> None:
        """Put off a label or a definition whose text is on a node, anywhere in the file."""
        self._awaiting_text.append((handler, subject, str(node)))

    def _description(self, subject: str, text: Any, best: Rank = Rank.PREFERRED) -> None:
        if type(text) not in _LITERAL:
            self._await_text(partial(self._description, best=best), subject, text)
            return
        rank = self._facts.language_rank((text.language or "en").partition("-")[0])
        if rank == Rank.ANY_LANGUAGE and subject.startswith((DBPEDIA, WIKIDATA, YAGO)):
            return
        key, rank = self._key(subject), max(best, rank)
        if "dbpedia.org/resource/" in subject:
            self._facts.add_description(key, text.value, rank, _ABSTRACT_LENGTH)
        else:
            self._facts.add_description(key, text.value, rank)

    def _named_redirect(self, subject: str, target: Any) -> None:
        self._redirect(subject, target)
        self._facts.add_name(_page_title(subject), self._key(target.value), ALIAS_WEIGHT)

    def _disambiguation(self, subject: str, meaning: Any) -> None:
        name = _page_title(subject).removesuffix("_(disambiguation)")
        self._facts.add_name(name, self._key(meaning.value), _SHORT_FORM_WEIGHT)
        self._facts.add_disambiguation_page(self._key(subject))


def _all_of_dbpedia(iris: list[str]) -> bool:
    return min(iris).startswith(DBPEDIA) and max(iris).startswith(DBPEDIA)


def _page_title(iri: str) -> str:
    key = entity_key(iri)
    return title_of(key) or key.partition("/resource/")[2]


_NAMED = frozenset({NamedNode, Term})
_LITERAL = frozenset({Literal, Text})
_TERMS = _NAMED | _LITERAL
_TO_NODES = frozenset({*terms.XL_LABELS, *terms.DEFINITION})
