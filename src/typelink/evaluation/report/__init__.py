"""HTML that shows what a revision changed: a whole page, or one document for a notebook."""

from typelink.evaluation.report.page import write_report
from typelink.evaluation.report.text import highlight

__all__ = ["highlight", "write_report"]
