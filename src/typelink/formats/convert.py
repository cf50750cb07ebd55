"""The table of formats, and the steps from a file to checked records and on to bytes.

A reader is a module with `SUFFIXES`, `split` (a file to pieces, one for each document) and `parse`
(a piece to a record of candidates). A writer has `SUFFIX`, `HEADER` and `encode`.
"""

import importlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from typelink.errors import InputError
from typelink.formats.draft import checked_name
from typelink.formats.merge import POLICIES, Pair, merge, paired
from typelink.formats.source import Options, Piece, Texts, at
from typelink.io.files import StrPath, display_name, open_output, plain_name
from typelink.records import NIL, Entry, Record, best, check, check_all

READERS = {
    "records": "plain",
    "spotlight": "tools.spotlight",
    "corenlp": "tools.corenlp",
    "naf": "tools.naf",
    "nif": "gold.nif",
    "neleval": "gold.neleval",
    "rel": "tools.rel",
    "refined": "tools.refined",
    "entity-fishing": "tools.entity_fishing",
    "aida": "gold.aida",
    "meantime": "gold.meantime",
    "tac": "gold.tac",
}
WRITERS = {
    "records": "plain",
    "neleval": "gold.neleval",
    "nif": "exports.nif",
    "csv": "exports.csv",
    "rdf": "exports.graph",
}


def module(table: dict[str, str], name: str) -> Any:
    """A format's reader or writer, imported only now."""
    if name not in table:
        raise InputError(f"{name!r} is not a format here; choose from {', '.join(table)}")
    return importlib.import_module(f"typelink.formats.{table[name]}")


def stand_in(path: StrPath, stem: str) -> str:
    """The id of a file's document if it has none. CoreNLP saves `a.txt` as `a.txt.json`."""
    return "stdin" if path == "-" else stem.removesuffix(".txt")


class Summary:
    """What a conversion counted. Summaries add with `+`."""

    _NOTES = (
        ("no linker", "Documents that the linker's file lacks: {:,}."),
        ("no tagger", "Documents that only the linker's file has, left out: {:,}."),
        ("unwritten", "Mentions that the format has no place for, left out: {:,}."),
        ("textless", "Documents with no text, which GERBIL needs (see --text): {:,}."),
    )

    def __init__(self, counts: Counter[str]) -> None:
        self.counts = counts

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(self.counts + other.counts)

    def __str__(self) -> str:
        count = self.counts
        lines = [f"Documents: {count['documents']:,}; mentions: {count['mentions']:,}."]
        if count["merged"]:
            lines.append(
                f"Paired spans: {count['exact']:,} equal, {count['loose']:,} different. "
                f"Unpaired: {count['tagger only']:,} of the tagger's (kept), "
                f"{count['linker only'] + count['linker kept']:,} of the linker's "
                f"({'kept' if count['linker kept'] else 'left out'})."
            )
        return "\n".join(
            lines + [note.format(count[key]) for key, note in self._NOTES if count[key]]
        )


class Reader:
    """Reads one format, with a linker's output in another merged into it if one is named."""

    def __init__(self, format: str, options: Options, linker_format: str | None = None) -> None:
        if options.spans not in POLICIES:
            raise InputError(f"spans is {options.spans!r}; choose from {', '.join(POLICIES)}")
        self.format, self.linker_format, self.options = format, linker_format, options
        self.texts = None if options.text is None else Texts(options.text)

    def files(self) -> list[StrPath]:
        """The files, besides the inputs, that the records depend on."""
        tables = [self.options.annotations, self.options.queries]
        return [*filter(None, tables), *(self.texts.files() if self.texts else ())]

    def pairs(self, path: StrPath, name: str, linker: StrPath | None = None) -> Iterator[Pair]:
        """Split a file, and the linker's, into documents. `name` stands in for missing ids."""
        pieces = iter(module(READERS, self.format).split(path, self.options))
        first = list(islice(pieces, 2))
        if len(first) > 1 and self.texts and self.texts.single:
            raise InputError(
                f"{display_name(path)} holds several documents, but --text is one file; "
                "give a folder of files named for their ids, or records"
            )
        name = stand_in(path, name)
        named = (
            piece._replace(name=f"{name}-{number}" if len(first) > 1 else name)
            for number, piece in enumerate(chain(first, pieces), 1)
        )
        if linker is None or self.linker_format is None:
            return ((piece, None) for piece in named)
        return paired(named, iter(module(READERS, self.linker_format).split(linker, self.options)))

    def entry(self, pair: Pair, counts: Counter[str]) -> Entry | None:
        """The checked record for a document; None for one that only the linker has."""
        piece, partner = pair
        if piece is None:
            counts["no tagger"] += 1
            return None
        name = piece.name if piece.id is None else piece.id
        text = None
        if self.texts:
            text = self.texts.get(name)
            text = self.texts.get(piece.name) if text is None else text
        record = self._parse(self.format, piece, text)
        if partner and self.linker_format:
            linker = self._parse(self.linker_format, partner, record.get("text"))
            if record.get("text") is None and linker.get("text") is not None:
                record = self._parse(self.format, piece, linker["text"])
            merge(record, linker, self.options.spans, self.options.keep_unpaired, counts)
            name = name if piece.id is not None or partner.id is None else partner.id
        counts["merged" if partner else "no linker"] += bool(self.linker_format)
        if self.texts and record.get("text") is None:
            raise InputError(f"{piece.place}: {self.texts.path} has no text for the id {name!r}")
        if record.get("id") is None:
            record = {"id": None, **record} | {"id": name}
        if self.options.gold or hasattr(module(READERS, self.format), "GOLD"):
            _make_gold(record)
        return check(record, piece.place)

    def entries(self, path: StrPath, name: str, linker: StrPath | None = None) -> Iterator[Entry]:
        """A file's checked records."""
        for pair in self.pairs(path, name, linker):
            if entry := self.entry(pair, Counter()):
                yield entry

    def _parse(self, format: str, piece: Piece, text: str | None) -> Record:
        with at(piece.place):
            record: Record = module(READERS, format).parse(piece, text, self.options)
            if text is not None and (own := record.get("text")) != text:
                record["text"] = text
                for each in record["mentions"] or ():
                    start, end = int(each["start"]), int(each["end"])
                    name = own[start:end] if own else each.get("text")
                    each["text"] = checked_name(text, start, end, name)
        return record


def read(
    path: StrPath,
    format: str,
    *,
    linker: StrPath | None = None,
    linker_format: str | None = None,
    **options: Any,
) -> Iterator[Record]:
    """Stream a file in another format as records, merged with a linker's file if one is named."""
    reader = Reader(format, Options(**options), (linker_format or format) if linker else None)
    return (entry.record for entry in reader.entries(path, plain_name(path).stem, linker))


def write(records: Iterable[Record], path: StrPath | None, format: str, **options: Any) -> None:
    """Export records, whole or not at all. A record with no id gets its number."""
    writer, settings = module(WRITERS, format), Options(**options)
    with open_output(path) as stream:
        stream.write(writer.HEADER)
        for number, entry in enumerate(check_all(records), 1):
            if entry.document.id is None:
                entry.document.id = number
            with at(entry.place):
                stream.write(writer.encode(entry, settings, Counter()))


def _make_gold(record: Record) -> None:
    """Replace each mention's candidates by the best of them."""
    for mention in record["mentions"] or ():
        label, link = best(mention.pop("types", None)), best(mention.pop("links", None))
        mention.pop("classes", None)
        if label:
            mention.setdefault("type", label)
        if link:
            mention.setdefault("link", None if link == NIL else link)
