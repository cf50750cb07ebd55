"""Links and types that a person has set, which hold whatever the tools and the method say."""

from typelink.corrections.table import (
    Correction,
    CorrectionFiles,
    Corrections,
    open_corrections,
    table_files,
)

__all__ = ["Correction", "CorrectionFiles", "Corrections", "open_corrections", "table_files"]
