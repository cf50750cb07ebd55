"""typelink's own records, as a format among the others."""

from collections import Counter
from collections.abc import Iterator

from typelink.formats.options import FormatOptions
from typelink.formats.splitting import Context, RawDocument, json_id
from typelink.io import jsonl
from typelink.io.files import StrPath
from typelink.io.offsets import CODE_POINTS, checker, to_code_points, to_utf16
from typelink.records import Entry, Record, check

SUFFIXES = (".jsonl", ".json", ".ndjson", ".parquet")
SUFFIX = ".jsonl"
HEADER = b""


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """A file's records, not yet parsed."""
    for chunk in jsonl.read_chunks(path):
        for line, place in chunk.placed():
            yield RawDocument(place, line, len(line), json_id(line), line=line)


def parse(raw: RawDocument, context: Context) -> Record:
    """One record, with offsets in code points. It is checked here only if it has to change."""
    record: Record = raw.json()
    text, offsets = context.text, context.options.offsets
    if offsets == CODE_POINTS:
        return record if text is None else check(record, raw.place).record
    if isinstance(record, dict) and record.get("text") is None and text is not None:
        record["text"] = text
    return to_code_points(checker(offsets)(record, raw.place).record)


def encode(entry: Entry, options: FormatOptions, counts: Counter[str]) -> bytes:
    """One line."""
    return jsonl.encode([in_offsets(entry.record, options)])


def in_offsets(record: Record, options: FormatOptions) -> Record:
    """A record with its offsets in the unit that the user asked for."""
    return record if options.offsets == CODE_POINTS else to_utf16(record)
