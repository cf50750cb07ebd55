"""Resolving record files as a job."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import islice
from operator import add
from typing import Any

import msgspec

from typelink.corrections import table_files
from typelink.errors import InputError
from typelink.io import jsonl
from typelink.io.offsets import checker
from typelink.io.web import is_url
from typelink.jobs.sources import Source
from typelink.jobs.task import Reject, Result, Task
from typelink.kb import kb_files
from typelink.records import Entry
from typelink.resolution import slots
from typelink.resolution.records import Preparer, with_ids
from typelink.resolution.resolver import Resolver


class Resolution(Task[jsonl.Chunk]):
    """Workers read and encode the records, and the main process fills in their ids."""

    def __init__(self, kb: Any, registry: str | None, corrections: Any, offsets: str) -> None:
        self.settings = kb, registry, corrections, offsets
        self.needs = [*kb_files(kb), *table_files(corrections)]
        self.threads = any(map(is_url, kb_files(kb)))
        self._prepare, self._check = Preparer(kb, corrections), checker(offsets)
        self._lasting = registry is not None
        self.resolver = Resolver(registry)

    def __reduce__(self) -> tuple[Any, ...]:
        return Resolution, self.settings

    def split(self, source: Source) -> Iterator[tuple[jsonl.Chunk, int]]:
        for chunk in jsonl.read_chunks(source.path, self.batch_bytes):
            yield chunk, sum(map(len, chunk.lines))

    def process(self, parts: list[jsonl.Chunk]) -> list[Result]:
        parsed = list(map(self._parse, parts))
        profiled = iter(self._prepare([entry for entries, _ in parsed for entry in entries]))
        results = []
        for entries, rejects in parsed:
            drafts = []
            for entry, found in islice(profiled, len(entries)):
                record = with_ids(entry, found, map(slots.slot, range(len(found.profiles))))
                drafts.append((found.digest, found.profiles, slots.cut(jsonl.encode([record]))))
            results.append(Result((), rejects, collected=drafts))
        return results

    def complete(self, result: Result) -> Result:
        lines, mentions, made = [], 0, self.resolver.made
        for digest, profiles, pieces in result.collected:
            ids = self.resolver.assign(digest, profiles)
            lines.append(slots.fill(pieces, [msgspec.json.encode(each)[1:-1] for each in ids]))
            mentions += sum(each.mentions for each in profiles)
        summary = _Summary(len(lines), mentions, self.resolver.made - made)
        return Result([b"".join(lines)], result.rejects, summary)

    def finish(self) -> Sequence[bytes]:
        if self._lasting:  # before the output appears, so that none has an id that is not kept
            self.resolver.close(keep=True)
        return ()

    def _parse(self, chunk: jsonl.Chunk) -> tuple[list[Entry], list[Reject]]:
        entries, rejects = [], []
        for line, place in chunk.placed():
            try:
                entries.append(jsonl.parse(line, place, self._check))
            except InputError as error:
                rejects.append(Reject(str(error), line))
        return entries, rejects


@dataclass
class _Summary:
    documents: int = 0
    mentions: int = 0
    new: int = 0

    def __add__(self, other: "_Summary") -> "_Summary":
        return _Summary(*map(add, astuple(self), astuple(other)))

    def __str__(self) -> str:
        counts = astuple(self)
        return "Documents: {:,}; unlinked mentions: {:,}; new entities: {:,}.".format(*counts)
