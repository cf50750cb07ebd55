"""One HTML page that shows what a revision changed."""

from typelink.evaluation.report.page import write_report

__all__ = ["write_report"]
