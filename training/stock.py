"""The real names and entities that made-up documents are built from."""

import random
from collections import defaultdict
from collections.abc import Iterable

from training.sample import Sample
from typelink.kb.base import KnowledgeBase
from typelink.records import scored

TYPES = {"Person": "PER", "Organisation": "ORG", "Place": "LOC"}
LABELS = [*TYPES.values(), "MISC"]


class Stock:
    """Names and entities to make documents from."""

    def __init__(self, samples: Iterable[Sample], kb: KnowledgeBase) -> None:
        lists = {m.text: scored(m.links) for each in samples for m in each.mentions if m.text}
        self.kb, self.types = kb, {}
        self._look_up({link for links in lists.values() for link in links})
        self.namesakes = [
            (text, titles)
            for text, links in lists.items()
            if len(titles := self.typed(k for k in links if text.replace(" ", "_") in k)) > 1
        ]
        self.titles = sorted(self.typed(self.types))
        self.by_type = {t: [k for k in self.titles if self.types[k] == t] for t in LABELS}
        self.qualified = [title for title in self.titles if title.count(",_") == 1]
        parts = [(title, part) for title in self.titles for part in self._parts(title)]
        texts = sorted({part for _, part in parts})
        self.named = dict(zip(texts, kb.named(texts), strict=True))
        self._look_up({link for links in self.named.values() for link in [*links][:10]})
        best = {text: self.typed(links)[:1] for text, links in self.named.items()}
        self.towns = [k for k, v in best.items() if v == [k] and self.types[k] in ("LOC", "ORG")]
        """Places and firms whose names are one word."""
        self.units = [
            (title, part, firms[0])
            for title, part in parts
            if self.types[title] == "ORG" and title.startswith(f"{part}_")
            if (firms := [k for k in [*self.named[part]][:3] if self.types.get(k) == "ORG"])
            if firms[0] != title
        ]
        """Organisations whose names begin with another's, with that name and its owner."""
        self.short_forms = defaultdict(list)
        for title, part in parts:
            if self.typed(self.named[part]):
                self.short_forms["initials" if part.isupper() else self.types[title]].append(
                    (title, part)
                )

    def some(self, rng: random.Random) -> list[str]:
        return rng.sample(self.titles, rng.choice([1, 2, 3]))

    def typed(self, links: Iterable[str]) -> list[str]:
        return [link for link in links if self.types.get(link)]

    def _look_up(self, links: set[str]) -> None:
        for link, classes in zip(sorted(links), self.kb.classes_of(sorted(links)), strict=True):
            kinds = (label for name, label in TYPES.items() if name in classes)
            self.types[link] = next(kinds, "MISC") if classes and not link[1:].isdigit() else None

    def _parts(self, title: str) -> list[str]:
        words = title.split("_")
        if not 1 < len(words) < 5 or "(" in title or "," in title:
            return []
        if self.types[title] == "PER":
            return [" ".join(words[1:]), words[-1]]
        initials = "".join(word[0] for word in words if word[:1].isupper())
        pairs = [" ".join(words[:2]), " ".join(words[-2:])] if len(words) > 2 else []
        return [each for each in (words[0], words[-1], initials, *pairs) if len(each) > 1]
