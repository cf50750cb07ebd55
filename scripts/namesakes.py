"""Made-up documents in which a few namesakes have scores that mean just what they say.

The corpora's tools give long lists. Users also bring two or three candidates with little else to go
by, and there the safe reading is Bayes' rule: the tools' scores, times the fit of the classes.
These examples are drawn from that rule, so that training comes to it.
"""

import random
from collections.abc import Iterable

from typelink.fitting.corpus import Example
from typelink.kb.base import KnowledgeBase
from typelink.records import NIL, Document, Entry, Mention, scored

TYPES = {"Person": "PER", "Organisation": "ORG", "Place": "LOC"}
LABELS = [*TYPES.values(), "MISC"]


def namesakes(examples: Iterable[Example], kb: KnowledgeBase) -> list[tuple[str, dict[str, str]]]:
    """Names, each with entities that bear it and their types, of which there are at least two."""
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


def document(names: list[tuple[str, dict[str, str]]], rng: random.Random) -> Example:
    mentions, answers = [], []
    nameless, listing_nil, tagger = rng.random() < 0.2, rng.random() < 0.1, rng.random()
    no_text = nameless and rng.random() < 0.5
    for at, (text, typed) in enumerate(rng.sample(names, rng.choice([1, 1, 1, 2, 2, 3, 4, 10]))):
        titles = rng.sample(sorted(typed), min(len(typed), rng.choice([1, 2, 2, 2, 3, 3, 4])))
        links = _scores(
            titles + [NIL] * listing_nil, rng.uniform(0.6, 1) if rng.random() < 0.4 else 1, rng
        )
        link = rng.choices([*links, "Missing"], [*links.values(), 0.05])[0]
        label = typed.get(link) or rng.choice(LABELS)
        types = _types(label, tagger, rng)
        span = 100 * at + 50, 100 * at + 50 + len(text)
        mention = Mention(*span, None if no_text else text, types, links)
        if nameless:
            mention.link_names = {title: f"Q{rng.randrange(10**6, 10**7)}" for title in titles}
        mentions.append(mention)
        answers.append(Mention(*span, type=label, link=None if link == NIL else link))
        if label == "PER" and link.endswith(f"_{text}") and not no_text and rng.random() < 0.6:
            _add_full_name(mentions, answers, sorted(typed), tagger, rng)
    return Example(Entry({}, Document(mentions), mentions, "a made-up document"), answers)


def _add_full_name(
    mentions: list[Mention],
    answers: list[Mention],
    titles: list[str],
    tagger: float,
    rng: random.Random,
) -> None:
    """Put a person's full name before the last mention, whose linker knew nothing of it."""
    surname, link = mentions[-1], answers[-1].link
    others = rng.sample([*titles, surname.text, surname.text], rng.choice([1, 1, 2, 2, 3]))
    surname.links = _scores([*dict.fromkeys(others)], 1, rng)
    span = surname.start - 50, surname.start - 50 + len(link)
    names = surname.link_names and {link: "Q1000000"} | surname.link_names
    mentions.append(Mention(*span, link.replace("_", " "), _types("PER", tagger, rng), link, names))
    answers.append(Mention(*span, type="PER", link=link))


def _scores(names: list[str], total: float, rng: random.Random) -> dict[str, float]:
    odds = [rng.gammavariate(1.5, 1) + 0.01 for _ in names]
    return {name: total * each / sum(odds) for name, each in zip(names, odds, strict=True)}


def _types(right: str, tagger: float, rng: random.Random) -> dict[str, float] | str:
    """One answer, or scores of which each is as likely to be the right label's as it says."""
    wrong = rng.sample([label for label in LABELS if label != right], 3)
    if tagger < 0.25:
        return right if rng.random() < 0.9 else wrong[0]
    scores = [rng.gammavariate(0.5, 1) + 0.002 for _ in range(rng.choice([2, 2, 3, 4]))]
    wrong.insert(rng.choices(range(len(scores)), scores)[0], right)
    types = {label: score / sum(scores) for label, score in zip(wrong, scores, strict=False)}
    return dict([max(types.items(), key=lambda item: item[1])]) if tagger < 0.4 else types
