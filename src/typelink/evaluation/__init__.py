"""Scoring against gold data and comparing systems. `report` and `review` show what changed."""

from typelink.evaluation.comparison import Comparison, Corpus, compare
from typelink.evaluation.scoring import Evaluation, evaluate

__all__ = ["Comparison", "Corpus", "Evaluation", "compare", "evaluate"]
