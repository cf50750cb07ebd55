"""A training document."""

import random
from dataclasses import dataclass, field

from msgspec.structs import replace

from typelink.fitting.contextual.training import Answer
from typelink.records import Document, Mention


@dataclass
class Sample:
    """A training document, with how it is to be read."""

    document: Document
    answers: list[Answer]
    kb: str | None
    searched: bool = False
    """Whether its links come from a nearest-name search."""
    link_scores: str | None = None
    opinions: dict[int, str] = field(default_factory=dict)

    @property
    def mentions(self) -> list[Mention]:
        return self.document.mentions

    def copy(self, kept: list[int] | None = None) -> "Sample":
        """With mentions of its own, or just some of them."""
        document = replace(self.document) if kept is None else Document([], text=self.document.text)
        kept = range(len(self.answers)) if kept is None else kept
        document.mentions = [replace(self.mentions[at]) for at in kept]
        return Sample(document, [self.answers[at] for at in kept], self.kb, self.searched)


def draw(odds: dict, rng: random.Random):
    return rng.choices(list(odds), list(odds.values()))[0]
