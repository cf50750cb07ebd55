"""Converting files as a job."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from typelink.errors import InputError
from typelink.formats.merge import DocumentPair
from typelink.formats.options import FormatOptions
from typelink.formats.reader import FormatReader, default_id
from typelink.formats.registry import reader_module
from typelink.formats.splitting import whole_file
from typelink.formats.summary import ConversionSummary
from typelink.formats.writer import FormatWriter, open_writer
from typelink.io.web import is_url
from typelink.jobs.sources import Source, find, pair
from typelink.jobs.task import Output, Reject, Result, Task
from typelink.records import Entry

log = logging.getLogger(__name__)

_SMALL_BYTES = 1 << 20

Part = Source | list[DocumentPair | Reject]
_Read = tuple[Entry | Reject, bytes | None]
"""A document or its fault, and the line that it came from."""


class ConversionJob(NamedTuple):
    """The arguments of `jobs.run`."""

    task: Task[Any]
    sources: list[Source]
    outputs: list[Output]


def plan_conversion(
    inputs: Sequence[str],
    format: str,
    output: str | None,
    target: str,
    options: FormatOptions,
    *,
    linker: str | None = None,
    linker_format: str | None = None,
    original: str | None = None,
    resume: bool = False,
) -> ConversionJob:
    """Find the files of a conversion, and refuse the settings that would do nothing."""
    read = {format, linker_format}
    for flag, value, applies, remedy in [
        ("--linker-from", linker_format, linker, "--linker"),
        ("--keep-unpaired", options.keep_unpaired, linker, "--linker"),
        ("--resource", options.resource, "naf" in read, "--from naf"),
        ("--annotations", options.annotations, "aida" in read, "--from aida"),
        ("--queries", options.queries, "tac" in read, "--from tac"),
        ("--original", original, target == "naf", "--to naf"),
        ("--link-spelling", options.link_spelling, target == "neleval", "--to neleval"),
        ("--kb", options.kb, target in ("rdf", "tables"), "--to rdf or --to tables"),
    ]:
        if value and not applies:
            raise InputError(f"{flag} needs {remedy}")
    if resume and target == "tables":
        raise InputError("the tables are made from all the inputs at once; leave out --resume")

    def files(names: Sequence[str], format: str) -> list[Source]:
        return find(names, reader_module(format).SUFFIXES, skip=[output])

    reader = FormatReader(format, options, linker and (linker_format or format))
    sources = files(inputs, format)
    if linker:
        sources = pair(sources, files([linker], linker_format or format))
    if len(sources) > 1 and reader.texts and reader.texts.single:
        raise InputError("there are several inputs, but --text is one file; give a folder of texts")
    if target != "naf":
        writer = open_writer(target, options)
        outputs = [Output(path, writer.suffix, header) for path, header in writer.files(output)]
        return ConversionJob(Conversion(reader, writer), sources, outputs)

    if not original and format != "naf":
        raise InputError("--to naf writes into the NAF that was read; name it with --original")
    originals = files([original] if original else inputs, "naf")
    if len(originals) > 1:
        if output is None or output == "-" or Path(output).suffix.lower() in (".naf", ".xml"):
            raise InputError("a NAF file holds one document; write to a folder: -o FOLDER/")
        output += "/"
    return ConversionJob(
        WriteBack(reader, sources, len(originals)), originals, [Output(output, ".naf")]
    )


class Conversion(Task[Part]):
    """A worker takes a small file whole. A large one is cut into documents as it is read."""

    def __init__(self, reader: FormatReader, writer: FormatWriter) -> None:
        self._reader, self._writer = reader, writer
        self.settings = reader.format, reader.linker_format, writer.format, reader.options
        self.needs = [*reader.files(), *writer.needs]
        self.threads = any(map(is_url, writer.needs))

    def split(self, source: Source) -> Iterator[tuple[Part, int]]:
        if 0 < source.size < _SMALL_BYTES and source.path != "-":
            yield source, source.size
            return
        part: list[DocumentPair | Reject] = []
        size = 0
        for each in self._pairs(source):
            part.append(each)
            size += 0 if isinstance(each, Reject) or each[0] is None else each[0].size
            if size >= self.batch_bytes:
                yield part, size
                part, size = [], 0
        yield part, size

    def process(self, parts: list[Part]) -> list[Result]:
        read = [self._read(self._pairs(p) if isinstance(p, Source) else p) for p in parts]
        entries = [each for own, _ in read for each, _ in own if isinstance(each, Entry)]
        prepared = iter(self._writer.prepare(entries))
        return [self._encode(own, prepared, counts) for own, counts in read]

    def complete(self, result: Result) -> Result:
        files = zip(*map(self._writer.complete, result.collected), strict=True)
        return Result(list(map(b"".join, files)), result.rejects, result.summary)

    def finish(self) -> Sequence[bytes]:
        return self._writer.finish()

    def _pairs(self, source: Source) -> Iterator[DocumentPair | Reject]:
        try:
            yield from self._reader.pairs(source.path, source.stem, source.partner)
        except InputError as error:
            yield Reject(str(error))

    def _read(self, pairs: Iterable[DocumentPair | Reject]) -> tuple[list[_Read], Counter[str]]:
        read: list[_Read] = []
        counts = Counter[str]()
        for each in pairs:
            if isinstance(each, Reject):
                read.append((each, None))
                continue
            line = each[0] and each[0].line
            try:
                if entry := self._reader.entry(each, counts):
                    read.append((entry, line))
            except InputError as error:
                read.append((Reject(str(error), line), None))
        return read, counts

    def _encode(
        self, read: list[_Read], prepared: Iterator[tuple[Entry, Any]], counts: Counter[str]
    ) -> Result:
        drafts, rejects = [], []
        for each, line in read:
            if isinstance(each, Reject):
                rejects.append(each)
                continue
            try:
                drafts.append(self._writer.encode(*next(prepared), counts))
                counts.update(documents=1, mentions=len(each.mentions))
            except InputError as error:
                rejects.append(Reject(str(error), line))
        return Result((), rejects, ConversionSummary(counts), collected=drafts)


class WriteBack(Task[Source]):
    """Writes the choices that `reader` finds in `sources` into NAF files, the job's inputs."""

    def __init__(self, reader: FormatReader, sources: Sequence[Source], originals: int) -> None:
        from typelink.formats.exports.naf import Revisions

        writer = open_writer("records", reader.options)
        entries = (
            e for each in sources for e in reader.entries(each.path, each.stem, each.partner)
        )
        self._revisions = Revisions(entry for entry, _ in writer.prepare(entries))
        if (unused := len(self._revisions.documents) - originals) > 0:
            log.info("Records with no NAF file among the originals: %s.", f"{unused:,}")
        self.settings = reader.format, reader.linker_format, reader.options
        inputs = (path for each in sources for path in (each.path, each.partner) if path)
        self.needs = [*inputs, *reader.files(), *writer.needs]

    def split(self, source: Source) -> Iterator[tuple[Source, int]]:
        yield source, source.size

    def process(self, parts: list[Source]) -> list[Result]:
        return list(map(self._write, parts))

    def _write(self, source: Source) -> Result:
        counts = Counter[str]()
        try:
            raw = whole_file(source.path)._replace(name=default_id(source.path, source.stem))
            return Result([self._revisions.write_back(raw, counts)], (), ConversionSummary(counts))
        except InputError as error:
            return Result(rejects=[Reject(str(error))])
