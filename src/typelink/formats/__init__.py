"""Other tools' files and gold corpora to records, and records to other formats."""
