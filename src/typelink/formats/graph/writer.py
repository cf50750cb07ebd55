"""Writing a graph: each document as it comes, and each entity once, at the end."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from typelink.formats.exports.turtle import unlinked_iri
from typelink.formats.graph.entities import describe
from typelink.formats.graph.iris import Iris
from typelink.formats.graph.nodes import Sighting, place
from typelink.formats.options import FormatOptions
from typelink.formats.writer import Draft, FormatWriter
from typelink.kb import open_kb
from typelink.records import Entry
from typelink.resolution import slots
from typelink.resolution.documents import with_entity_ids
from typelink.resolution.profiles import Profiled, Profiler
from typelink.resolution.resolver import Resolver


class GraphWriter(FormatWriter):
    def __init__(self, format: str, options: FormatOptions) -> None:
        super().__init__(format, options)
        self._kb = None if options.kb is None else open_kb(options.kb)
        self._iris, self._profile, self._resolver = Iris(self._kb), Profiler(self._kb), Resolver()
        self._sightings: Counter[Sighting] = Counter()

    def prepare(self, entries: Iterable[Entry]) -> Iterable[tuple[Entry, Profiled]]:
        entries = with_entity_ids([entry for entry, _ in super().prepare(entries)])
        return zip(entries, self._profile(entries), strict=True)

    def _encode(
        self, entry: Entry, found: Profiled, counts: Counter[str]
    ) -> tuple[list[bytes], Any]:
        nodes = [slots.slot(number) for number in range(1, len(found.members) + 1)]
        unlinked = {at: node for node, own in zip(nodes, found.members, strict=True) for at in own}
        placed = place(entry, unlinked, self._iris, self.options.base, counts)
        data = self._module.encode_document(entry, placed)
        return data, (found.digest, found.profiles, nodes, placed.sightings)

    def _settle(self, draft: Draft) -> list[bytes]:
        digest, profiles, nodes, sightings = draft.found
        ids = self._resolver.assign(digest, profiles)
        iris = {n: unlinked_iri(id, self.options.base) for n, id in zip(nodes, ids, strict=True)}
        settled: list[Any] = [each if each[1] else (iris[each[0]], *each[1:]) for each in sightings]
        self._sightings.update(settled)
        return [iri.encode() for iri in iris.values()]

    def finish(self) -> list[bytes]:
        sightings, self._sightings = self._sightings, Counter()
        return [self._module.encode_entities(describe(sightings, self._kb))]
