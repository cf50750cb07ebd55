"""The steps from checked records to the files of a format."""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typelink.errors import InputError
from typelink.formats.options import FormatOptions
from typelink.formats.places import in_place
from typelink.formats.registry import writer_module
from typelink.io.files import StrPath, open_output
from typelink.io.guard import protect_inputs
from typelink.io.offsets import CODE_POINTS, checker, to_code_points
from typelink.records import Entry, Record, check_all

if TYPE_CHECKING:
    from typelink.formats.graph.nodes import Sighting


def write(records: Iterable[Record], path: StrPath | None, format: str, **options: Any) -> None:
    """Export records, whole or not at all. A record with no id gets its number."""
    settings = FormatOptions(**options)
    writer = open_writer(format, settings)
    files = writer.files(path)
    protect_inputs([settings.kb], [file for file, _ in files])
    with ExitStack() as stack:
        streams = []
        for file, header in files:
            streams.append(stack.enter_context(open_output(file)))
            streams[-1].write(header)
        for number, entry in enumerate(check_all(records, checker(settings.offsets)), 1):
            if entry.document.id is None:
                entry.document.id = number
            if settings.offsets != CODE_POINTS:
                entry = entry._replace(record=to_code_points(entry.record))
            sightings: list[Sighting] = []
            with in_place(entry.place):
                streams[0].write(writer.encode(entry, Counter(), sightings))
            writer.collect(sightings)
        for stream, data in zip(streams, writer.finish(), strict=False):
            stream.write(data)


def open_writer(format: str, options: FormatOptions) -> "FormatWriter":
    """The writer of a format."""
    is_graph = hasattr(writer_module(format), "encode_entities")
    return (GraphWriter if is_graph else FormatWriter)(format, options)


class FormatWriter:
    """Writes a format in which each document stands alone."""

    def __init__(self, format: str, options: FormatOptions) -> None:
        self.format, self.options, self._module = format, options, writer_module(format)
        self.suffix: str = getattr(self._module, "SUFFIX", "")

    def __reduce__(self) -> tuple[Any, ...]:
        return open_writer, (self.format, self.options)

    def files(self, path: StrPath | None) -> list[tuple[StrPath | None, bytes]]:
        """The files to write when the user names `path`, each with its header."""
        if not hasattr(self._module, "FILES"):
            return [(path, self._module.HEADER)]
        if path is None or path == "-" or Path(path).is_file():
            names = " and ".join(self._module.FILES)
            raise InputError(f"{self.format} writes {names}; name a folder for them: -o FOLDER/")
        Path(path).mkdir(parents=True, exist_ok=True)
        return [(Path(path, name), header) for name, header in self._module.FILES.items()]

    def encode(self, entry: Entry, counts: Counter[str], sightings: "list[Sighting]") -> bytes:
        """One document, for the first file. This may run in a worker, so what the end of the
        output needs goes into `sightings`, for `collect`."""
        data: bytes = self._module.encode(entry, self.options, counts)
        return data

    def collect(self, sightings: "list[Sighting]") -> None:
        """Keep what `encode` has found."""

    def finish(self) -> list[bytes]:
        """The end of each file. The writer then starts afresh."""
        return []


class GraphWriter(FormatWriter):
    """Writes mentions as they come, and each entity once, at the end."""

    def __init__(self, format: str, options: FormatOptions) -> None:
        from typelink.formats.graph.nodes import NodeFinder
        from typelink.kb import open_kb

        super().__init__(format, options)
        self._kb = None if options.kb is None else open_kb(options.kb)
        self._nodes = NodeFinder(self._kb)
        self._sightings: Counter[Sighting] = Counter()

    def encode(self, entry: Entry, counts: Counter[str], sightings: "list[Sighting]") -> bytes:
        placed = self._nodes.place(entry, self.options.base, counts)
        data: bytes = self._module.encode_mentions(entry, placed.document, placed.mentions)
        sightings += placed.sightings
        return data

    def collect(self, sightings: "list[Sighting]") -> None:
        self._sightings.update(sightings)

    def finish(self) -> list[bytes]:
        from typelink.formats.graph.entities import describe

        sightings, self._sightings = self._sightings, Counter()
        vocabulary = self._kb.vocabulary if self._kb else None
        data = self._module.encode_entities(describe(sightings, self._kb), vocabulary)
        return [b"", data] if hasattr(self._module, "FILES") else [data]
