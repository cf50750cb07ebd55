"""Made-up documents in which a few namesakes have scores that mean just what they say.

The corpora's tools give long lists. Users also bring two or three candidates with little else to go
by, and there the safe reading is Bayes' rule: the tools' scores, times the fit of the classes.
These examples are drawn from that rule, so that training comes to it.
"""

import random
from collections.abc import Iterable

from typelink.fitting.corpus import Example
from typelink.kb.base import KnowledgeBase
from typelink.records import NIL, Chain, Document, Entry, Mention, scored

TYPES = {"Person": "PER", "Organisation": "ORG", "Place": "LOC"}
LABELS = [*TYPES.values(), "MISC"]
Name = tuple[str, dict[str, str]]
"""A name, with the entities that bear it and their types."""


def namesakes(examples: Iterable[Example], kb: KnowledgeBase) -> list[Name]:
    """The names whose entities have at least two types."""
    lists = {m.text: scored(m.links) for each in examples for m in each.entry.mentions if m.text}
    found = []
    for text, links in lists.items():
        titles = [link for link in links if text.replace(" ", "_") in link]
        typed = {
            title: next((label for name, label in TYPES.items() if name in classes), "MISC")
            for title, classes in zip(titles, kb.classes_of(titles), strict=True)
            if classes
        }
        if len(set(typed.values())) > 1:
            found.append((text, typed))
    return found


class MadeUp:
    """One document, with one made-up tagger and linker."""

    def __init__(self, names: list[Name], rng: random.Random) -> None:
        self._names, self._rng, self._tagger = names, rng, rng.random()
        self._document, self._answers = Document([], coreference=[]), []
        self._nameless, self._lists_nil = rng.random() < 0.2, rng.random() < 0.1
        self._no_text = self._nameless and rng.random() < 0.5
        for text, typed in rng.sample(names, rng.choice([1, 1, 1, 2, 2, 3, 4, 10])):
            if not self._no_text and rng.random() < 0.3:
                self._add_long_and_short(text, typed)
            else:
                self._add_namesake(text, typed)
            if self._answers[-1].link and rng.random() < 0.1:
                self._add_coreferent()

    def example(self) -> Example:
        entry = Entry({}, self._document, self._document.mentions, "a made-up document")
        return Example(entry, self._answers)

    def _add_namesake(self, text: str, typed: dict[str, str]) -> None:
        rng = self._rng
        titles = rng.sample(sorted(typed), min(len(typed), rng.choice([1, 2, 2, 2, 3, 3, 4])))
        strangers = {}
        if not self._nameless and rng.random() < 0.25:  # a title that is nothing like the text
            strangers = dict([rng.choice(sorted(rng.choice(self._names)[1].items()))])
            titles = titles[: rng.choice([1, 2])]
        links = self._scores([*titles, *strangers, *[NIL] * self._lists_nil])
        odds = [p * (0.1 if link in strangers else 1) for link, p in links.items()]
        link = rng.choices([*links, "Missing"], [*odds, 0.05])[0]
        self._add(text, links, (typed | strangers).get(link) or rng.choice(LABELS), link)

    def _add_long_and_short(self, text: str, typed: dict[str, str]) -> None:
        """A full name, and then its last word or initials, which the linker does not connect."""
        rng = self._rng
        forms = [
            (link, text)
            for link, label in typed.items()
            if label == "PER" and link.endswith(f"_{text}")
        ]
        forms += [
            (link, initials)
            for link, label in typed.items()
            if label == "ORG" and "(" not in link
            if len(initials := "".join(word[0] for word in link.split("_") if word[:1].isupper()))
            > 2
        ]
        if not forms:
            return self._add_namesake(text, typed)
        link, short = rng.choice(forms)
        rivals = rng.sample([*typed, short, short, NIL], rng.choice([0, 1, 1, 2, 2, 3]))
        self._add(link.replace("_", " "), link, typed[link], link)
        return self._add(short, self._scores([*dict.fromkeys(rivals)]), typed[link], link)

    def _add_coreferent(self) -> None:
        """A pronoun or another name in a chain with the last mention, which may be wrong."""
        rng, answer = self._rng, self._answers[-1]
        confidence, pronoun = rng.choice([1, 1, 0.9, 0.8, 0.6, 0.3]), rng.random() < 0.5
        text = rng.choice(["he", "She", "it", "They"]) if pronoun else rng.choice(self._names)[0]
        if rng.random() < 0.9 * confidence:
            self._add(text, None, answer.type, answer.link)
        else:
            self._add(text, None, rng.choice(LABELS), NIL)
        if pronoun:
            self._document.mentions[-1].types = None
        count = len(self._answers)
        self._document.coreference.append(Chain([count - 2, count - 1], confidence))

    def _add(self, text: str, links: dict[str, float] | str | None, label: str, link: str) -> None:
        span = 100 * len(self._answers), 100 * len(self._answers) + len(text)
        mention = Mention(*span, None if self._no_text else text, self._types(label), links)
        if self._nameless:
            mention.link_names = dict.fromkeys(scored(links), "Q1000000")
        self._document.mentions.append(mention)
        self._answers.append(Mention(*span, type=label, link=None if link == NIL else link))

    def _scores(self, links: list[str]) -> dict[str, float]:
        odds = [self._rng.gammavariate(1.5, 1) + 0.01 for _ in links]
        total = self._rng.uniform(0.6, 1) if self._rng.random() < 0.4 else 1
        return {link: total * each / sum(odds) for link, each in zip(links, odds, strict=True)}

    def _types(self, right: str) -> dict[str, float] | str:
        """One answer, or scores of which each is as likely to be the right label's as it says."""
        rng = self._rng
        labels = rng.sample([label for label in LABELS if label != right], 3)
        if self._tagger < 0.25:
            return right if rng.random() < 0.88 else labels[0]
        scores = [rng.gammavariate(0.5, 1) + 0.002 for _ in range(rng.choice([2, 2, 3, 4]))]
        labels.insert(rng.choices(range(len(scores)), scores)[0], right)
        types = {label: score / sum(scores) for label, score in zip(labels, scores, strict=False)}
        return dict([max(types.items(), key=lambda item: item[1])]) if self._tagger < 0.4 else types
