"""Scoring against gold data, comparing systems, and showing what a revision changed."""

from typelink.evaluation.comparison import Comparison, Corpus, compare
from typelink.evaluation.report import write_report
from typelink.evaluation.review import Estimate, estimate_gain, write_sample
from typelink.evaluation.scoring import Evaluation, evaluate

__all__ = [
    "Comparison",
    "Corpus",
    "Estimate",
    "Evaluation",
    "compare",
    "estimate_gain",
    "evaluate",
    "write_report",
    "write_sample",
]
