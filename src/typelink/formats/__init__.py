"""Other tools' files and gold corpora to records, and records to other formats."""

from typelink.formats.reader import read
from typelink.formats.writer import write

__all__ = ["read", "write"]
