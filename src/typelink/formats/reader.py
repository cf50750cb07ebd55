"""The steps from a file in any format to checked records."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from typelink.errors import InputError
from typelink.formats.draft import checked_name
from typelink.formats.merge import (
    LINK_FIELDS,
    SPAN_POLICIES,
    DocumentPair,
    merge_links,
    pair_documents,
)
from typelink.formats.options import FormatOptions
from typelink.formats.places import MissingTextError, in_place
from typelink.formats.plain import in_offsets
from typelink.formats.registry import reader_module
from typelink.formats.splitting import Context, RawDocument
from typelink.formats.texts import TextFinder
from typelink.io.files import StrPath, display_name, plain_name
from typelink.records import Entry, Record, best, check, is_nil


def read(
    path: StrPath,
    format: str,
    *,
    linker: StrPath | None = None,
    linker_format: str | None = None,
    **options: Any,
) -> Iterator[Record]:
    """Stream a file in another format as records, merged with a linker's file if one is named."""
    settings = FormatOptions(**options)
    reader = FormatReader(format, settings, (linker_format or format) if linker else None)
    entries = reader.entries(path, plain_name(path).stem, linker)
    return (in_offsets(entry.record, settings) for entry in entries)


def default_id(path: StrPath, stem: str) -> str:
    """The id of a file's document if it has none. CoreNLP saves `a.txt` as `a.txt.json`."""
    return "stdin" if path == "-" else stem.removesuffix(".txt")


class FormatReader:
    """Reads one format, with a linker's output in another merged into it if one is named."""

    def __init__(
        self, format: str, options: FormatOptions, linker_format: str | None = None
    ) -> None:
        if options.spans not in SPAN_POLICIES:
            raise InputError(f"spans is {options.spans!r}; choose from {', '.join(SPAN_POLICIES)}")
        self.format, self.linker_format, self.options = format, linker_format, options
        self.texts = None if options.text is None else TextFinder(options.text)
        self._gold = options.gold or hasattr(reader_module(format), "GOLD")

    def files(self) -> list[StrPath]:
        """The files, besides the inputs, that the records depend on."""
        tables = [self.options.annotations, self.options.queries]
        return [*filter(None, tables), *(self.texts.files() if self.texts else ())]

    def pairs(
        self, path: StrPath, stem: str, linker: StrPath | None = None
    ) -> Iterator[DocumentPair]:
        """Split a file, and the linker's, into documents. Missing ids are made from `stem`."""
        documents = iter(reader_module(self.format).split(path, self.options))
        first = list(islice(documents, 2))
        if len(first) > 1 and self.texts and self.texts.single:
            raise InputError(
                f"{display_name(path)} holds several documents, but --text is one file; "
                "give a folder of files named for their ids, or records"
            )
        name = default_id(path, stem)
        named = (
            raw._replace(name=f"{name}-{number}" if len(first) > 1 else name)
            for number, raw in enumerate(chain(first, documents), 1)
        )
        if linker is None or self.linker_format is None:
            return ((raw, None) for raw in named)
        theirs = reader_module(self.linker_format).split(linker, self.options)
        return pair_documents(named, iter(theirs))

    def entry(self, pair: DocumentPair, counts: Counter[str]) -> Entry | None:
        """The checked record for a document; None for one that only the linker has."""
        raw, partner = pair
        if raw is None:
            counts["no tagger"] += 1
            return None
        name = raw.name if raw.id is None else raw.id
        text = None
        if self.texts:
            text = self.texts.get(name)
            text = self.texts.get(raw.name) if text is None else text
        if partner and self.linker_format:
            record = self._merged(raw, partner, self.linker_format, text, counts)
            name = name if raw.id is not None or partner.id is None else partner.id
        else:
            record = self._parse(self.format, raw, text, counts)
        counts["merged" if partner else "no linker"] += bool(self.linker_format)
        entry = check(record, raw.place)
        if self.texts and entry.document.text is None:
            raise InputError(f"{self.texts.path} has no text for the id {name!r}", raw.place)
        if entry.document.id is None:
            entry.document.id = name
            entry = entry._replace(record={"id": None, **entry.record} | {"id": name})
        return _as_gold(entry) if self._gold else entry

    def entries(self, path: StrPath, stem: str, linker: StrPath | None = None) -> Iterator[Entry]:
        """A file's checked records."""
        for pair in self.pairs(path, stem, linker):
            if entry := self.entry(pair, Counter()):
                yield entry

    def _merged(
        self,
        raw: RawDocument,
        partner: RawDocument,
        linker_format: str,
        text: str | None,
        counts: Counter[str],
    ) -> Record:
        """The tagger's record with the linker's candidates. Either file may supply the text."""

        def parse(format: str, raw: RawDocument, text: str | None, counts: Counter[str]) -> Record:
            return check(self._parse(format, raw, text, counts), raw.place).record

        record, own = None, Counter[str]()
        with suppress(MissingTextError):
            record = parse(self.format, raw, text, own)
        text = record.get("text") if record else None
        linker = parse(linker_format, partner, text, counts)
        if record is None or (text is None and linker.get("text") is not None):
            own.clear()
            record = parse(self.format, raw, linker.get("text"), own)
        counts.update(own)
        merge_links(record, linker, self.options.spans, self.options.keep_unpaired, counts)
        return record

    def _parse(
        self, format: str, raw: RawDocument, text: str | None, counts: Counter[str]
    ) -> Record:
        with in_place(raw.place):
            record: Record = reader_module(format).parse(raw, Context(text, self.options, counts))
            if text is not None and (own := record.get("text")) != text:
                record["text"] = text
                for each in record["mentions"] or ():
                    start, end = int(each["start"]), int(each["end"])
                    name = own[start:end] if own else each.get("text")
                    each["text"] = checked_name(text, start, end, name)
        return record


def _as_gold(entry: Entry) -> Entry:
    """The entry with each mention's candidates replaced by the best of them."""
    for mention, fields in zip(entry.mentions, entry.record["mentions"] or (), strict=True):
        for field in ("types", *LINK_FIELDS):
            fields.pop(field, None)
        if label := best(mention.types):
            fields.setdefault("type", label)
        if link := best(mention.links):
            fields.setdefault("link", link)
        if "link" in fields and is_nil(fields["link"]):
            fields["link"] = None
        if name := (mention.link_names or {}).get(fields.get("link")):
            fields["link_names"] = {fields["link"]: name}
    return check(entry.record, entry.place)
