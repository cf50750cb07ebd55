"""Scoring against gold data, comparing systems, and showing what a revision changed."""

from typelink.evaluation.comparison import Comparison, Corpus, compare
from typelink.evaluation.scoring import Evaluation, evaluate

__all__ = ["Comparison", "Corpus", "Evaluation", "compare", "evaluate"]
