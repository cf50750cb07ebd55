"""The steps from checked records to the files of a format."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from typelink.corrections import open_corrections, table_files
from typelink.errors import InputError
from typelink.formats.options import FormatOptions
from typelink.formats.places import in_place
from typelink.formats.plain import in_offsets
from typelink.formats.registry import writer_module
from typelink.io.files import StrPath, open_output
from typelink.io.guard import protect_inputs
from typelink.io.offsets import CODE_POINTS, checker, to_code_points
from typelink.kb import kb_files
from typelink.records import Entry, Record, batches, check_all
from typelink.resolution import slots
from typelink.resolution.documents import corrected

log = logging.getLogger(__name__)


class Draft(NamedTuple):
    """An encoded document, with slots for what depends on the documents before it."""

    id: str
    files: list[list[bytes]]
    found: Any


def write(records: Iterable[Record], path: StrPath | None, format: str, **options: Any) -> None:
    """Export records, whole or not at all. A record with no id gets its number."""
    settings = FormatOptions(**options)
    writer = open_writer(format, settings)
    files = writer.files(path)
    protect_inputs(writer.needs, [file for file, _ in files])
    with ExitStack() as stack:
        streams = []
        for file, header in files:
            streams.append(stack.enter_context(open_output(file)))
            streams[-1].write(header)
        for entries in batches(_entries(records, settings.offsets)):
            for entry, found in writer.prepare(entries):
                parts = writer.complete(writer.encode(entry, found, Counter()))
                for stream, data in zip(streams, parts, strict=True):
                    stream.write(data)
        for stream, data in zip(streams, writer.finish(), strict=False):
            stream.write(data)


def _entries(records: Iterable[Record], offsets: str) -> Iterator[Entry]:
    for number, entry in enumerate(check_all(records, checker(offsets)), 1):
        if entry.document.id is None:
            entry.document.id = number
        yield (
            entry if offsets == CODE_POINTS else entry._replace(record=to_code_points(entry.record))
        )


def open_writer(format: str, options: FormatOptions) -> "FormatWriter":
    """The writer of a format."""
    if not hasattr(writer_module(format), "encode_entities"):
        return FormatWriter(format, options)
    from typelink.formats.graph.writer import GraphWriter

    return GraphWriter(format, options)


class FormatWriter:
    """Writes a format. `prepare` and `encode` may run in a worker, and the rest runs in order."""

    def __init__(self, format: str, options: FormatOptions) -> None:
        self.format, self.options, self._module = format, options, writer_module(format)
        self.suffix: str = getattr(self._module, "SUFFIX", "")
        self.needs = [*kb_files(options.kb), *table_files(options.corrections)]
        self._table = open_corrections(options.corrections) if options.corrections else None
        self._distinct = hasattr(self._module, "DISTINCT_IDS")
        self._ids, self._warned = Counter[str](), False

    def __reduce__(self) -> tuple[Any, ...]:
        return open_writer, (self.format, self.options)

    def files(self, path: StrPath | None) -> list[tuple[StrPath | None, bytes]]:
        """The files to write when the user names `path`, each with its header."""
        if not hasattr(self._module, "FILES"):
            return [(path, self._module.HEADER)]
        if path is None or path == "-" or Path(path).is_file():
            names = ", ".join(self._module.FILES)
            raise InputError(f"{self.format} writes {names}; name a folder for them: -o FOLDER/")
        Path(path).mkdir(parents=True, exist_ok=True)
        return [(Path(path, name), header) for name, header in self._module.FILES.items()]

    def prepare(self, entries: Iterable[Entry]) -> Iterable[tuple[Entry, Any]]:
        """Each document as corrected, with whatever else `encode` needs."""
        for entry in entries:
            if self._table is not None:
                as_given = entry._replace(record=in_offsets(entry.record, self.options))
                entry = corrected(entry, self._table.of(as_given))
            yield entry, None

    def encode(self, entry: Entry, found: Any, counts: Counter[str]) -> Draft:
        """One document. Slot 0 ends its id, in case an earlier document has the same."""
        id = str(entry.document.id)
        if self._distinct:
            entry = entry._replace(document=replace(entry.document, id=id + slots.slot(0)))
        with in_place(entry.place):
            files, found = self._encode(entry, found, counts)
        return Draft(id, list(map(slots.cut, files)), found)

    def complete(self, draft: Draft) -> list[bytes]:
        """A document's part of each file."""
        values = [self._ending(draft.id).encode() if self._distinct else b"", *self._settle(draft)]
        return [slots.fill(pieces, values) for pieces in draft.files]

    def finish(self) -> list[bytes]:
        """The end of the first file. The next one starts afresh."""
        return []

    def _encode(self, entry: Entry, found: Any, counts: Counter[str]) -> tuple[list[bytes], Any]:
        return [self._module.encode(entry, self.options, counts)], None

    def _settle(self, draft: Draft) -> list[bytes]:
        """The values of the slots from 1 on."""
        return []

    def _ending(self, id: str) -> str:
        """Nothing for the first document with an id, `@2` for the second, and so on."""
        self._ids[id] += 1
        if (number := self._ids[id]) == 1:
            return ""
        if not self._warned:
            log.warning("Documents share an id, such as %.80r; the later get @2, @3 and so on.", id)
        self._warned = True
        return f"@{number}{self._ending(f'{id}@{number}')}"
