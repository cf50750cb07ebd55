"""Resolving record files as a job."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import islice
from operator import add
from typing import Any

import msgspec

from typelink.corrections import table_files
from typelink.io import jsonl
from typelink.io.offsets import checker
from typelink.io.web import is_url
from typelink.jobs.task import Reject, Result, Task, parse_or_reject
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

    def process(self, parts: list[jsonl.Chunk]) -> list[Result]:
        parsed = [[parse_or_reject(*each, self._check) for each in part.placed()] for part in parts]
        profiled = iter(self._prepare([e for own in parsed for e in own if isinstance(e, Entry)]))
        results = []
        for own in parsed:
            rejects = [each for each in own if isinstance(each, Reject)]
            drafts = []
            for entry, found in islice(profiled, len(own) - len(rejects)):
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
