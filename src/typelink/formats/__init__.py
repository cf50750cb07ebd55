"""Other tools' files and gold corpora to records, and records to other formats."""

from typelink.formats.convert import read, write

__all__ = ["read", "write"]
