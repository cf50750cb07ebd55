"""Sentences for evidence from other mentions, which favours the pair `won` over the pair `lost`.

A method says how much the document counted, and for what. The mention that is cited is the one
that shows that most directly.
"""

from collections.abc import Callable
from typing import NamedTuple

from typelink.arrays import NONE
from typelink.methods.effects import Aspect
from typelink.results.explain.class_fit import Fit, a_member_of
from typelink.results.explain.neighbours import Neighbours, words
from typelink.results.explain.outcome import Outcome, Side


class Sentence(NamedTuple):
    text: str
    mention: int | None = None
    """The other mention that it cites, as an index into the batch."""


class Citations:
    def __init__(self, outcome: Outcome, fit: Callable[[Side], Fit]) -> None:
        self._outcome, self._fit, self._name = outcome, fit, outcome.name
        self._others = Neighbours(outcome)

    def document(self, aspect: Aspect, won: Side, lost: Side) -> Sentence:
        o, at = self._outcome, won.mention
        if won.link not in (NONE, lost.link) and (lender := o.lender(won)) != NONE:
            linking = self._others.linking_to(won)
            if not linking:
                return self._cite(lender, won, f"has {self._name(won)} as a candidate")
            return self._links(lender if lender in linking else linking[0], won)
        if aspect == "weights":
            tool = "tagger" if won.link == lost.link else "linker"
            trust = "less reliable than it seems" if won == o.chosen[at] else "reliable"
            return Sentence(f"Going by the rest of the document, the {tool} is {trust}.")
        if won.link == lost.link or (aspect == "type" and won.label != lost.label):
            for m in self._others.same_name(at):
                if won.label and o.labels[m] == won.label:
                    return self._cite(m, won, f"is {won.label}")
            labels = o.contrast(won._replace(link=lost.link), lost)
            return Sentence(f"The types of the mentions around it favour {labels}.")
        return self._against(lost) if won.link == NONE else self._support(won, lost)

    def classes(self, won: Side, lost: Side) -> Sentence:
        """Classes settled another mention, which bears on this one."""
        o, others = self._outcome, self._others
        linking = others.linking_to(won) if won.link not in (NONE, lost.link) else []
        for m in (*linking, *(others.same_name(won.mention) if won.label != lost.label else ())):
            other, fit = o.chosen[m], self._fit(o.chosen[m])
            if fit.verdict > 0 and fit.named and (m in linking or other.label == won.label):
                entity = f"{self._name(other)}, {a_member_of(fit.named)}"
                return self._cite(m, won, f"is {other.label} and links to {entity}")
        return Sentence(f"The classes of other mentions' links favour {o.contrast(won, lost)}.")

    def layers(self, _: Aspect, won: Side, lost: Side) -> Sentence:
        o, others = self._outcome, self._others
        coreferent = sorted(others.coreferent(won.mention), key=lambda m: bool(o.changed[m]))
        for m in coreferent:
            if won.link != lost.link and others.same_entity(o.chosen[m], won):
                what = "has no entity" if won.link == NONE else f"links to {self._name(won)}"
                return self._cite(m, won, f"corefers with it and {what}")
            if won.label and lost.label != won.label == o.labels[m]:
                return self._cite(m, won, f"corefers with it and is {won.label}")
        pairs = o.contrast(won, lost)
        if roles := others.roles(won.mention):
            return Sentence(f"Its role as {' and as '.join(roles[:2])} favours {pairs}.")
        subject = "The mentions that corefer with it" if coreferent else "The added rules"
        return Sentence(f"{subject} favour {pairs}.")

    def _support(self, won: Side, lost: Side) -> Sentence:
        """The document's evidence for a link, the most direct first."""
        o, name = self._outcome, self._name(won)
        linking, own = self._others.linking_to(won), words(o.texts[won.mention])
        # A mention of the same text that changed too is more likely an echo than a cause.
        for m in linking:
            if not o.changed[m] or words(o.texts[m]) != own:
                return self._links(m, won)
        if (part := self._others.sharing_words(won, lost)) is not None:
            if (text := words(o.texts[part])) and text <= words(name):
                return self._cite(part, won, f"is part of the name {name}")
            if text & (words(name) - own):
                return self._cite(part, won, f"shares a word with the name {name}")
            entity = self._name(o.chosen[part])
            return self._cite(part, won, f"links to {entity}, which shares a word with {name}")
        if lost.link != NONE and (longer := self._longer(lost)):
            return longer
        general = (
            f"The rest of the document favours {o.contrast(won, lost._replace(label=won.label))}"
        )
        if linking:
            return Sentence(f"{general}, wherever this name appears.", linking[0])
        return Sentence(f"{general}.")

    def _against(self, lost: Side) -> Sentence:
        for m in self._others.same_name(lost.mention):
            if self._outcome.chosen[m].link == NONE:
                return self._cite(m, lost, "has no entity")
        little = Sentence(f"Little else in the document goes with {self._name(lost)}.")
        return self._longer(lost) or little

    def _longer(self, lost: Side) -> Sentence | None:
        """A longer form of the mention that tells against a link."""
        texts, name = self._outcome.texts, self._name(lost)
        for m in self._others.same_name(lost.mention):
            if not words(texts[m]) <= words(name) | words(texts[lost.mention]):
                return self._cite(m, lost, f"is a longer name that does not match {name}")
        return None

    def _links(self, other: int, won: Side) -> Sentence:
        return self._cite(other, won, f"links to {self._name(won)}")

    def _cite(self, other: int, side: Side, what: str) -> Sentence:
        return Sentence(f"{self._others.where(other, side.mention)} {what}.", other)
