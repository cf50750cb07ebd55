"""Links and types that a person has set, which hold whatever the tools and the method say."""

from typelink.corrections.table import Correction, Corrections, open_corrections

__all__ = ["Correction", "Corrections", "open_corrections"]
