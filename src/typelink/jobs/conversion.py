"""Converting files as a job."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from typelink.errors import InputError
from typelink.formats.convert import WRITERS, Reader, Summary, module, stand_in
from typelink.formats.merge import Pair
from typelink.formats.source import at, whole
from typelink.jobs.sources import Source
from typelink.jobs.task import Reject, Result, Task

_SMALL_BYTES = 1 << 20

Part = Source | list[Pair | Reject]


class Conversion(Task[Part]):
    """A worker takes a small file whole. A large one is cut into documents as it is read."""

    def __init__(self, reader: Reader, target: str) -> None:
        self._reader, self._target = reader, target
        self.settings = reader.format, reader.linker_format, target, reader.options
        self.needs = reader.files()

    def split(self, source: Source) -> Iterator[tuple[Part, int]]:
        if 0 < source.size < _SMALL_BYTES and source.path != "-":
            yield source, source.size
            return
        part: list[Pair | Reject] = []
        size = 0
        for pair in self._pairs(source):
            part.append(pair)
            size += 0 if isinstance(pair, Reject) or pair[0] is None else pair[0].size
            if size >= self.batch_bytes:
                yield part, size
                part, size = [], 0
        yield part, size

    def process(self, parts: list[Part]) -> list[Result]:
        return [
            self._convert(self._pairs(part) if isinstance(part, Source) else part) for part in parts
        ]

    def _pairs(self, source: Source) -> Iterator[Pair | Reject]:
        try:
            yield from self._reader.pairs(source.path, source.stem, source.partner)
        except InputError as error:
            yield Reject(str(error))

    def _convert(self, pairs: Iterable[Pair | Reject]) -> Result:
        encode = module(WRITERS, self._target).encode
        data, rejects, counts = [], [], Counter[str]()
        for pair in pairs:
            if isinstance(pair, Reject):
                rejects.append(pair)
                continue
            try:
                if entry := self._reader.entry(pair, counts):
                    with at(entry.place):
                        data.append(encode(entry, self._reader.options, counts))
                    counts.update(documents=1, mentions=len(entry.mentions))
            except InputError as error:
                rejects.append(Reject(str(error), pair[0] and pair[0].line))
        return Result([b"".join(data)], rejects, Summary(counts))


class WriteBack(Task[Source]):
    """Writes the choices that `reader` finds in `sources` into NAF files, the job's inputs."""

    def __init__(self, reader: Reader, sources: Sequence[Source]) -> None:
        from typelink.formats.exports.naf import Revisions

        self.revisions = Revisions(
            entry
            for each in sources
            for entry in reader.entries(each.path, each.stem, each.partner)
        )
        self.settings = reader.format, reader.linker_format, reader.options
        inputs = (path for each in sources for path in (each.path, each.partner) if path)
        self.needs = [*inputs, *reader.files()]

    def split(self, source: Source) -> Iterator[tuple[Source, int]]:
        yield source, source.size

    def process(self, parts: list[Source]) -> list[Result]:
        return list(map(self._write, parts))

    def _write(self, source: Source) -> Result:
        counts = Counter[str]()
        try:
            piece = whole(source.path)._replace(name=stand_in(source.path, source.stem))
            return Result([self.revisions.write_back(piece, counts)], (), Summary(counts))
        except InputError as error:
            return Result(rejects=[Reject(str(error))])
