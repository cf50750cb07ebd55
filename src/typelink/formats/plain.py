"""typelink's own records, as a format among the others."""

from collections import Counter
from collections.abc import Iterator

from typelink.formats.source import Options, Piece, json_id
from typelink.io import jsonl
from typelink.io.files import StrPath
from typelink.records import Entry, Record

SUFFIXES = (".jsonl", ".json", ".ndjson")
SUFFIX = ".jsonl"
HEADER = b""


def split(path: StrPath, options: Options) -> Iterator[Piece]:
    """A file's records, not yet parsed."""
    for chunk in jsonl.read_chunks(path):
        for line, place in chunk.placed():
            yield Piece(place, line, len(line), json_id(line), line=line)


def parse(piece: Piece, text: str | None, options: Options) -> Record:
    """One record."""
    return jsonl.parse(piece.data, piece.place).record


def encode(entry: Entry, options: Options, counts: Counter[str]) -> bytes:
    """One line."""
    return jsonl.encode([entry.record])
