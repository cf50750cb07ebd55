"""Scoring against gold data, comparing systems, and showing what a revision changed."""

from typelink.evaluation.scoring import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
