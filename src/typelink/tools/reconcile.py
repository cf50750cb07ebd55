"""A reconciliation service (the W3C and OpenRefine API, versions 0.1 and 0.2) as a linker."""

import re
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import msgspec
from msgspec import Struct

from typelink.errors import InputError
from typelink.formats.draft import as_struct
from typelink.io.locks import Lock
from typelink.io.web import StatusError, is_transient
from typelink.records import Record
from typelink.tools.server import PROBE, Server, sendable

_VERSIONS = {"0.1", "0.2"}
_BATCH = 10  # as OpenRefine sends them; public services time out on many more
_REMEMBERED = 1 << 16
_SAYS_ERROR = re.compile(r'"status": ?"error"').search


class _Manifest(Struct, rename="camel"):
    name: str
    versions: list[str] = []
    batch_size: int | None = None


class _Type(Struct):
    id: str | int | None = None
    name: str | None = None


class _Candidate(Struct):
    id: str | int
    score: float
    name: str | int | None = None
    description: str | None = None
    type: list[_Type | str] | _Type | str | None = None

    def classes(self) -> list[str]:
        """Each type's id, and its name, which a label can match with no knowledge base."""
        listed = self.type if isinstance(self.type, list) else [self.type]
        types = (each if isinstance(each, _Type) else _Type(each) for each in listed)
        words = (word for each in types for word in (each.id, each.name))
        return list(dict.fromkeys(str(word) for word in words if word not in (None, "")))


class _Results(Struct):
    result: list[_Candidate]


class ReconciliationLinker(Server):
    """A service such as `https://wikidata-reconciliation.wmcloud.org/en/api`.

    It is sent the names alone. Links are the service's own ids, with its scores, which have no
    fixed scale. Their types go in `classes`, beside `link_names` and `link_descriptions`.

    Args:
        limit: The most candidates for a name.
        **settings: As for any `Server`.
    """

    def __init__(self, url: str, *, limit: int = 10, **settings: Any) -> None:
        super().__init__(url, **settings)
        self._limit = limit
        self._known: dict[str, Record] = {}
        self._lock = Lock()

    def link(self, documents: Sequence[Record]) -> None:
        """Set `links`, and what the service says of them, on each mention that has candidates."""
        named = defaultdict(list)
        for document in documents:
            for mention in document["mentions"]:
                if name := " ".join(sendable(mention["text"]).split()):
                    named[name].append(mention)
        with self._lock:
            found = {name: self._known[name] for name in named if name in self._known}
        if new := [name for name in named if name not in found]:
            size = self._batch_size
            batches = [new[start : start + size] for start in range(0, len(new), size)]
            for answers in self.map(self._ask, batches):
                found |= answers
        with self._lock:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            self._known |= found
        for name, mentions in named.items():
            for mention in mentions:
                mention |= deepcopy(found[name])

    def probe(self) -> None:
        self._request(_batch_size, "GET")
        self._ask(PROBE.split()[:1])

    @cached_property
    def _batch_size(self) -> int:
        return self._request(_batch_size, "GET")

    def _ask(self, names: list[str]) -> dict[str, Record]:
        keyed = {f"q{number}": name for number, name in enumerate(names)}
        queries = {key: {"query": name, "limit": self._limit} for key, name in keyed.items()}
        try:
            form = {"queries": msgspec.json.encode(queries).decode()}
            return self._request(partial(self._read, keyed), data=form, retry_if=_may_pass)
        except StatusError as error:
            if error.status != 413 or not (half := len(names) // 2):
                raise
        self._batch_size = min(self._batch_size, half)
        return self._ask(names[:half]) | self._ask(names[half:])

    def _read(self, keyed: dict[str, str], reply: Any) -> dict[str, Record]:
        if not isinstance(reply, dict) or not keyed.keys() <= reply.keys():
            raise InputError("it does not answer every query")
        return {
            name: self._fields(name, as_struct(reply[key], _Results, "a list of candidates").result)
            for key, name in keyed.items()
        }

    def _fields(self, name: str, candidates: list[_Candidate]) -> Record:
        best: dict[str, _Candidate] = {}
        for each in sorted(candidates, key=lambda each: -each.score):
            # Wikidata's service takes "Q3 results" for the item Q3, and scores that 0.
            mistaken = each.score == 0 and name != each.id and name.startswith(str(each.id))
            if len(best) < self._limit and not mistaken:
                best.setdefault(str(each.id), each)
        fields = {
            "links": {link: each.score for link, each in best.items()},
            "link_names": {link: str(each.name) for link, each in best.items() if each.name},
            "link_descriptions": {
                k: each.description for k, each in best.items() if each.description
            },
            "classes": {link: own for link, each in best.items() if (own := each.classes())},
        }
        return {key: value for key, value in fields.items() if value}


def _may_pass(error: BaseException) -> bool:
    """Wikidata's service answers 403 with an error object whenever Wikidata itself fails it."""
    refused = isinstance(error, StatusError) and error.status == 403
    return is_transient(error) or (refused and bool(_SAYS_ERROR(str(error))))


def _batch_size(reply: Any) -> int:
    manifest = as_struct(reply, _Manifest, "a reconciliation service's manifest")
    if manifest.versions and _VERSIONS.isdisjoint(manifest.versions):
        raise InputError(
            f"the service speaks version {', '.join(manifest.versions)}, and typelink 0.1 and 0.2"
        )
    return max(1, min(manifest.batch_size or _BATCH, _BATCH))
