"""A knowledge base that asks a SPARQL endpoint about just the entities that it meets."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from urllib.parse import quote

import numpy as np

from typelink.errors import InputError
from typelink.io.files import StrPath
from typelink.io.web import Client, display_url
from typelink.kb import terms
from typelink.kb.base import Found
from typelink.kb.endpoint import EACH, Endpoint
from typelink.kb.identifiers import (
    DBPEDIA,
    YAGO,
    class_iris,
    class_key,
    entity_iri,
    entity_key,
    is_display_title,
    is_trivial,
    languages_of,
    title_key,
    title_of,
    yago3_key,
)
from typelink.kb.taxonomy import LANDMARKS, VOCABULARIES, reachable

_MAX_REDIRECTS = 10


def _either(forward: Iterable[str], backward: Iterable[str] = (), other: str = "?o") -> str:
    patterns = [f"{{ ?s <{predicate}> {other} }}" for predicate in forward]
    patterns += [f"{{ {other} <{predicate}> ?s }}" for predicate in backward]
    return " UNION ".join(patterns)


_TYPING = (terms.TYPE, terms.INSTANCE_OF)
_TYPES = f"{_either(_TYPING)} FILTER(isIRI(?o))"
_PARENTS = f"{_either(terms.SUBCLASS)} FILTER(isIRI(?o))"
_IN_USE = (  # QLever would answer EXISTS by reading every type statement
    f"{{ SELECT ({EACH} AS ?s) (1 AS ?o) WHERE {{ "
    + _either((), _TYPING + terms.SUBCLASS, "?x").replace("?s", EACH)
    + " } LIMIT 1 }"
)
_ENGLISH = 'FILTER(isLiteral(?o) && LANG(?o) IN ("en", "mul", ""))'
_LABEL = f"{_either(terms.LABEL)} {_ENGLISH}"
_DESCRIPTION = f"{_either(terms.DESCRIPTION)} {_ENGLISH}"
_REDIRECT = f"{_either([terms.REDIRECT])} FILTER(isIRI(?o))"
_SAME = f"{_either([terms.SAME_AS, terms.ABOUT], [terms.SAME_AS, *terms.PAGE])} FILTER(isIRI(?o))"
_PAGE_AS_TEXT = (  # as YAGO 4 and 4.5 write it
    "BIND(STRDT(STR(?s), <http://www.w3.org/2001/XMLSchema#anyURI>) AS ?page) "
    + " UNION ".join(f"{{ ?o <{predicate}> ?page }}" for predicate in terms.PAGE)
)
_TITLE = (
    f"{_either([terms.SAME_AS, *terms.PAGE], [terms.SAME_AS, terms.ABOUT])} FILTER("
    f'STRSTARTS(STR(?o), "https://en.wikipedia.org/wiki/") || STRSTARTS(STR(?o), "{DBPEDIA}"))'
)


class SparqlKB:
    """Classes from an endpoint, such as DBpedia's, Wikidata's or your own.

    Answers are kept in the folder `cache` (by default `$TYPELINK_CACHE`, or else the user's
    cache folder), so a rerun needs no network. A failed look-up raises `ServiceError`.
    """

    def __init__(
        self,
        endpoint: str,
        *,
        cache: StrPath | None = None,
        vocabulary: str | None = None,
        batch_size: int = 200,
        timeout: float = 70.0,
        retries: int = 5,
        backoff: float = 1.0,
        user_agent: str | None = None,
    ) -> None:
        if vocabulary not in (None, *VOCABULARIES, "other"):
            raise InputError(
                f"no vocabulary {vocabulary!r}; use {', '.join(VOCABULARIES)} or other"
            )
        client = Client(
            endpoint, timeout=timeout, retries=retries, backoff=backoff, user_agent=user_agent
        )
        self.endpoint, self._given_vocabulary = endpoint, vocabulary
        self._server = Endpoint(client, cache, batch_size)

    def __repr__(self) -> str:
        return f"SparqlKB({display_url(self.endpoint)!r})"

    @property
    def cache(self) -> Path:
        """The file that holds this endpoint's answers. Delete it to ask afresh."""
        return self._server.cache

    @cached_property
    def vocabulary(self) -> str:
        if self._given_vocabulary:
            return self._given_vocabulary
        return next((v for v in VOCABULARIES if any(self.has_classes(LANDMARKS[v]))), "other")

    def find(self, links: Sequence[str], classes: tuple[str, ...] = ()) -> Found:
        keys, sets, _ = self._look_up(links)
        asked = [class_key(name) for name in classes]
        rows = {found: [key in found for key in asked] for found in set(sets)}
        member = np.array([rows[found] for found in sets], bool).reshape(len(sets), len(asked))
        return Found(keys, np.array([bool(found) for found in sets], bool), member)

    def classes_of(self, links: Sequence[str]) -> list[frozenset[str]]:
        return self._look_up(links)[1]

    def class_names(self) -> dict[str, tuple[str, ...]]:
        return {}

    def entity_names(self, links: Sequence[str]) -> list[str | None]:
        keys = self._look_up(links)[0]
        labels = self._step(_LABEL, {k: [entity_iri(k)] for k in keys if title_of(k) is None})
        return [next(iter(labels.get(key, ())), None) for key in keys]

    def descriptions(self, links: Sequence[str]) -> list[str | None]:
        keys, _, nodes = self._look_up(links)
        texts = self._step(_DESCRIPTION, {k: [nodes.get(k) or entity_iri(k)] for k in keys})
        return [min(texts[key], key=len, default=None) for key in keys]

    def named(self, names: Sequence[str]) -> list[dict[str, float]]:
        """Nothing, since an endpoint is sent no text."""
        return [{} for _ in names]

    def close(self, classes: Iterable[str]) -> frozenset[str]:
        keys = {key for key in map(class_key, classes) if not is_trivial(key)}
        return self._closed([[iri for key in keys for iri in class_iris(key)]])[0] | keys

    def has_classes(self, classes: Sequence[str]) -> list[bool]:
        spellings = [class_iris(class_key(name)) for name in classes]
        found = self._server.ask(_PARENTS, chain(*spellings))
        roots = [iris for iris in spellings if not any(map(found.get, iris))]
        found |= self._server.ask(_IN_USE, chain(*roots))
        return [any(map(found.get, iris)) for iris in spellings]

    def census(self, classes: tuple[str, ...]) -> None:
        return None

    def sample(self, limit: int) -> list[str]:
        return []

    def _look_up(
        self, links: Sequence[str]
    ) -> tuple[list[str], list[frozenset[str]], dict[str, str]]:
        """Each link's key and classes, and the IRI that the endpoint has for each known key."""
        keys = [entity_key(link) for link in links]
        starts = {key: self._iris(key) for key in keys}
        types: dict[str, list[str]] = {}
        nodes = self._first_typed(starts, types)

        moved = {key: iris for key, iris in starts.items() if key not in nodes}
        names: dict[str, str] = {}
        for _ in range(_MAX_REDIRECTS):
            targets = self._step(_REDIRECT, moved)
            moved = {key: iris[:1] for key, iris in targets.items() if iris}
            names |= {key: iris[0] for key, iris in moved.items()}
            nodes |= self._first_typed(moved, types)
            moved = {key: iris for key, iris in moved.items() if key not in nodes}
        for key in moved:  # the redirects go round in a circle
            del names[key]

        lost = {
            key: [*iris, *_articles(key), *([names[key]] if key in names else [])]
            for key, iris in starts.items()
            if key not in nodes
        }
        nodes |= self._first_typed(self._step(_SAME, lost), types)
        if lost and self.vocabulary == "other":
            articles = {key: _articles(key) for key in lost if key not in nodes}
            nodes |= self._first_typed(self._step(_PAGE_AS_TEXT, articles), types)

        entities = {key: self._key(iri) for key, iri in (names | nodes).items()}
        untitled = {key: [iri] for key, iri in nodes.items() if title_of(entities[key]) is None}
        for key, pages in self._step(_TITLE, untitled).items():
            entities[key] = entity_key(pages[0]) if pages else entities[key]
        sets = dict(zip(nodes, self._closed([types[iri] for iri in nodes.values()]), strict=True))
        return (
            [entities.get(key, key) for key in keys],
            [sets.get(key, frozenset()) for key in keys],
            {entities[key]: iri for key, iri in nodes.items()},
        )

    def _key(self, iri: str) -> str:
        key = entity_key(iri)
        return yago3_key(key) if key.startswith("yago:") and self.vocabulary == "yago" else key

    def _iris(self, key: str) -> list[str]:
        """What an endpoint may call an entity, likeliest first."""
        iris = [entity_iri(key)]
        if title := title_of(key):
            if is_display_title(key):
                iris.append(entity_iri(title_key(key)))
            if not title.isascii():  # older releases of DBpedia escape more
                iris.append(quote(iris[0], safe="%/:&,()'*+!$@;="))
            if self.vocabulary == "yago":
                iris.append(YAGO + iris[0].removeprefix(DBPEDIA))
        return iris

    def _step(self, pattern: str, iris: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """Where a pattern leads from each key's IRIs."""
        answers = self._server.ask(pattern, chain(*iris.values()))
        return {key: [o for iri in own for o in answers[iri]] for key, own in iris.items()}

    def _first_typed(
        self, iris: Mapping[str, list[str]], types: dict[str, list[str]]
    ) -> dict[str, str]:
        """Each key's first IRI that has classes, which are added to `types`."""
        for iri, classes in self._server.ask(_TYPES, chain(*iris.values())).items():
            types[iri] = [name for name in classes if not is_trivial(class_key(name))]
        firsts = {key: next(filter(types.get, own), None) for key, own in iris.items()}
        return {key: iri for key, iri in firsts.items() if iri}

    def _closed(self, sets: list[list[str]]) -> list[frozenset[str]]:
        """Climb a level a query, as some servers get property paths wrong."""
        key_of = cache(class_key)
        parents: dict[str, list[str]] = {}
        level = set(chain(*sets))
        while level:
            for iri, above in self._server.ask(_PARENTS, level).items():
                parents[iri] = [name for name in above if not is_trivial(key_of(name))]
            level = {name for iri in level for name in parents[iri] if name not in parents}
        closed = {
            direct: frozenset(map(key_of, reachable(direct, parents.__getitem__)))
            for direct in set(map(tuple, sets))
        }
        return [closed[tuple(direct)] for direct in sets]


def _articles(key: str) -> list[str]:
    """A title's address in Wikipedia, escaped as Wikidata's sitelinks are."""
    language = next(iter(languages_of(key)), None)
    if not (title := key.partition("/resource/")[2] if language else title_of(key)):
        return []
    title = title[0].upper() + title[1:] if is_display_title(title) else title
    return [f"https://{language or 'en'}.wikipedia.org/wiki/{quote(title, safe=';@$!*(),/~:')}"]
