"""Sentences for evidence from other mentions, which favours the pair `won` over the pair `lost`.

A method says how much the document counted, and for what. The mention that is cited is the one
that shows that most directly. It must have had evidence of its own, so that no reason is an echo.
"""

from collections.abc import Iterable

from typelink.arrays import NONE
from typelink.methods.effects import Aspect
from typelink.results.explain.neighbours import Neighbours, words
from typelink.results.explain.outcome import Outcome, Pick

Sentence = tuple[str, int | None]
"""A text, and the other mention that it cites, as an index into the batch."""


class Citations:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._name = outcome, outcome.name
        self._others = Neighbours(outcome)
        self._cited: set[tuple[int, int]] = set()

    def document(self, aspect: Aspect, won: Pick, lost: Pick) -> Sentence:
        o = self._outcome
        if won.link == lost.link or (aspect == "type" and won.label != lost.label):
            for m in self._fresh(self._others.typed(won), won):
                return self._cite(m, won, f"is {won.label}")
            return f"No other mention of its name is {lost.label or 'untyped'}.", None
        found = self._against(lost) if won.link == NONE else self._support(won, lost)
        if found or (found := self._longer(lost)):
            return found
        if lost.link == NONE:
            return f"No longer name in the document tells against {self._name(won)}.", None
        return f"Little else in the document goes with {o.name(lost)}.", None

    def layers(self, won: Pick, lost: Pick) -> Sentence:
        o, others = self._outcome, self._others
        coreferent = sorted(others.coreferent(won.mention), key=lambda m: bool(o.changed[m]))
        for m in self._fresh(coreferent, won):
            if won.link != lost.link and others.same_entity(o.chosen[m], won):
                return self._cite(m, won, f"corefers with it and {self._answer(m, won)}")
            if won.label and lost.label != won.label == o.labels[m]:
                return self._cite(m, won, f"corefers with it and is {won.label}")
        pairs = o.contrast(won, lost)
        if roles := others.roles(won.mention):
            return f"Its role as {' and as '.join(roles[:2])} favours {pairs}.", None
        subject = "The mentions that corefer with it" if coreferent else "The added rules"
        return f"{subject} favour {pairs}.", None

    def _support(self, won: Pick, lost: Pick) -> Sentence | None:
        """The document's evidence for a link, the most direct first."""
        o, name = self._outcome, self._name(won)
        for m in self._fresh(self._others.surer_of(won), won):
            return self._cite(m, won, self._answer(m, won))
        for m in self._fresh(self._others.sharing_words(won, lost), won):
            if (text := words(o.texts[m])) and text <= words(name):
                return self._cite(m, won, f"is part of the name {name}")
            if text & (words(name) - words(o.texts[won.mention])):
                return self._cite(m, won, f"shares a word with the name {name}")
            entity = self._name(o.chosen[m])
            return self._cite(m, won, f"links to {entity}, which shares a word with {name}")
        for m in self._fresh(nouns := self._others.described_alike(won, lost), won):
            return self._cite(m, won, f"has “{nouns[m]}” in its description, as {name} does")
        for m in self._fresh([o.lender(won)] * (o.lender(won) != NONE), won):
            return self._cite(m, won, self._answer(m, won))
        return None

    def _against(self, lost: Pick) -> Sentence | None:
        for m in self._fresh(self._others.surer_of(lost._replace(link=NONE)), lost):
            return self._cite(m, lost, self._answer(m, lost._replace(link=NONE)))
        return None

    def _longer(self, lost: Pick) -> Sentence | None:
        """A longer form of the mention that tells against a link."""
        texts, name = self._outcome.texts, self._name(lost)
        for m in self._fresh(self._others.same_name(lost.mention), lost):
            if lost.link != NONE and not words(texts[m]) <= words(name) | words(
                texts[lost.mention]
            ):
                return self._cite(m, lost, f"is a longer name that does not match {name}")
        return None

    def _answer(self, other: int, side: Pick) -> str:
        """What another mention says of a side's link."""
        o, name = self._outcome, self._name(side)
        if not self._others.same_entity(o.chosen[other], side):
            return f"has {name} as a candidate" if side.link != NONE else "may have no entity"
        if place := o.batch.corrected.get(other):
            return f"is corrected to {name} ({place})"
        if o.batch.candidates.link_locked[other]:
            return f"is locked to {name}"
        return "has no entity" if side.link == NONE else f"links to {name}"

    def _fresh(self, others: Iterable[int], side: Pick) -> Iterable[int]:
        """The mentions that have not cited this one."""
        return (m for m in others if (m, side.mention) not in self._cited)

    def _cite(self, other: int, side: Pick, what: str) -> Sentence:
        self._cited.add((side.mention, other))
        return f"{self._others.where(other, side.mention)} {what}.", other
