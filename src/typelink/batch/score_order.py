"""The refusal of link scores that look like distances, where nobody has said what they are."""

from collections.abc import Sequence
from itertools import pairwise

from typelink.errors import InputError
from typelink.records import Entry

FEW_RISES, MANY_RISES = 2, 30
"""How often the scores must rise, and never fall, to look like distances: at the start of an
input, and after lists that descended."""
MOST_PROBABILITY = 1.05
"""What rounded probabilities may sum to."""


class ScoreOrder:
    """Checks one input, a batch at a time."""

    def __init__(self) -> None:
        self._descended = False

    def check(self, entries: Sequence[Entry]) -> None:
        """Refuse a batch whose lists all ascend, and are no probabilities."""
        rises, improper = 0, None
        for entry in entries:
            for at, mention in enumerate(entry.mentions):
                if type(links := mention.links) is not dict or len(links) < 2:
                    continue
                scores = list(links.values())
                if scores[0] < 0 or scores != sorted(scores):
                    self._descended = True
                    return
                rises += sum(low < high for low, high in pairwise(scores))
                if not improper and sum(scores) > MOST_PROBABILITY and scores[0] < scores[-1]:
                    improper = f"{entry.place}: mentions[{at}] has the link scores {scores[:4]}"
        if improper and rises >= (MANY_RISES if self._descended else FEW_RISES):
            raise InputError(  # with no place, as the fault is the whole input's
                f"{improper}. All the lists ascend, and are no probabilities. If the lowest score "
                "is best, pass --link-scores distance; if the highest is, pass --link-scores "
                "count, logit or similarity (in Python, link_scores=)"
            )
