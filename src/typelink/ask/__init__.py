"""A second opinion on the doubtful entities, from a language model or any other judge."""

from typelink.ask.asker import Asker
from typelink.ask.questions import Judge, Question

__all__ = ["Asker", "Judge", "Question"]
