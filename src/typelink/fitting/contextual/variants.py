"""Training documents as other tools would have given them.

A model meets taggers and linkers with one answer, linkers with a NIL score or opaque identifiers,
thin knowledge bases, short documents and faulty coreference. Each variant imitates some of these.
"""

import math
import random
import zlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from typelink.fitting.corpus import Example
from typelink.kb.base import Found, KnowledgeBase
from typelink.records import NIL, Candidates, Chain, Document, Mention, best, scored

# A mark at the end of a link tells `Veiled` what to hide.
NO_CLASSES, NO_TITLE, OTHER_TITLE = _MARKS = "\1\2\3"


class Veiled:
    """A knowledge base that hides the classes or the titles of marked links."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb

    def __getattr__(self, name: str) -> object:
        return getattr(self._kb, name)

    def find(self, links: Sequence[str], classes: tuple[str, ...] = ()) -> Found:
        keys, known, member = self._kb.find([link.rstrip(_MARKS) for link in links], classes)
        keys, known = list(keys), known.copy()
        for at, link in enumerate(links):
            if link[-1:] in _MARKS:
                code = str(zlib.crc32(keys[at].encode(errors="replace")))
                known[at] &= NO_CLASSES not in link
                if NO_TITLE in link:
                    keys[at] = f"Q{code}"
                elif OTHER_TITLE in link:
                    keys[at] = code.translate(str.maketrans("0123456789", "aeiklnost_")).title()
        return Found(keys, known, member)


def vary(example: Example, rng: random.Random) -> Example:
    """A copy of a document with a random few of the changes."""
    entry, answers = example.entry, list(example.answers)
    mentions = [
        replace(m, text=m.text or (entry.document.text or "")[m.start : m.end])
        for m in entry.mentions
    ]
    document = Document(mentions)
    if rng.random() < 0.25:
        first = rng.randrange(len(mentions))
        window = slice(first, first + rng.choice([1, 2, 3, 5, 8]))
        mentions, answers = mentions[window], answers[window]
    else:
        document.relations, document.frames = entry.document.relations, entry.document.frames
    if rng.random() < 0.3:
        document.coreference = _chains(mentions, answers, rng)
    if rng.random() < 0.15:
        _confuse_types(mentions, rng)
    if rng.random() < 0.2:
        _forget_names(mentions, rng)
    for side in ("types", "links"):
        change = rng.choices(["none", "bare", "top", "few", "heat"], [60, 16, 8, 6, 10])[0]
        power = math.exp(rng.uniform(-0.6, 0.7))
        for mention in mentions:
            setattr(mention, side, _cut(getattr(mention, side), change, power))
    if rng.random() < 0.08:
        _add_nil_scores(mentions, answers, rng)
    no_types, no_text = rng.random() < 0.04, rng.random() < 0.04
    hidden = rng.choices([0, 0.5, 1], [75, 18, 7])[0]
    title = rng.choices(["", NO_TITLE, OTHER_TITLE], [90, 7, 3])[0]

    def mark(link: str) -> str:
        hide = zlib.crc32(link.encode(errors="replace")) % 2 < 2 * hidden
        return link if link == NIL else link + NO_CLASSES * hide + title

    for at, mention in enumerate(mentions):
        mention.types = None if no_types else mention.types
        mention.text = None if no_text else mention.text
        if isinstance(mention.links, dict):
            mention.links = {mark(link): score for link, score in mention.links.items()}
        elif isinstance(mention.links, str):
            mention.links = mark(mention.links)
        if (answer := answers[at]) and answer.link:
            answers[at] = replace(answer, link=mark(answer.link))
    return Example(entry._replace(document=document, mentions=mentions), answers)


def sparse(example: Example, rng: random.Random) -> Example:
    """A few mentions with a few candidates each and fresh scores, as no tool in the corpora gives.

    Their answers are unknown. Training holds the model to Bayes' rule on them, which is the safe
    reading of an unfamiliar tool that offers little else to go by.
    """
    first = rng.randrange(len(example.answers))
    mentions = []
    single = rng.random() < 0.25
    nameless, with_nil = rng.random() < (0.5 if single else 0.15), rng.random() < 0.15
    for m in example.entry.mentions[first : first + rng.choice([1, 1, 2, 2, 3, 4])]:
        types, links = scored(m.types), scored(m.links)
        offered = sorted(types, key=lambda label: -types[label] - 1.5 * rng.random())
        linked = sorted(links, key=lambda link: -links[link] - 0.3 * rng.random())
        linked = [link + NO_TITLE * nameless for link in linked if link != NIL]
        linked = linked[: 1 if single else rng.choice([1, 2, 2, 3, 3, 4])]
        # A lone title that is nothing like the text is evidence, which Bayes' rule would ignore.
        named = nameless or any((m.text or "").replace(" ", "_") in link for link in linked)
        if not offered or not linked or (len(linked) == 1 and not named):
            continue
        mention = Mention(m.start, m.end, m.text, offered[0], linked[0])
        if not single:
            mention.types = _draw_scores(offered[: rng.choice([1, 1, 2, 2, 3])], rng)
            mention.links = _draw_scores(linked + [NIL] * with_nil, rng)
        mentions.append(mention)
    entry = example.entry._replace(document=Document(mentions), mentions=mentions)
    return Example(entry, [None] * len(mentions))


def _draw_scores(names: list[str], rng: random.Random) -> dict[str, float]:
    odds = [rng.gammavariate(0.8, 1) + 0.01 for _ in names]
    total = sum(odds) / rng.choice([1, 1, rng.uniform(0.7, 1)])
    return {name: each / total for name, each in zip(names, odds, strict=True)}


def _cut(candidates: Candidates, change: str, power: float) -> Candidates:
    if change == "none" or not candidates or not isinstance(candidates, dict):
        return candidates
    if change == "bare":
        return best(candidates)
    if change == "heat":
        top = max(candidates.values()) or 1
        total = sum((score / top) ** power for score in candidates.values()) or 1
        return {name: (score / top) ** power / total for name, score in candidates.items()}
    ranked = sorted(candidates.items(), key=lambda item: -item[1])
    if change == "top":
        return dict(ranked[:1])
    return dict(ranked[:1] + [item for item in ranked[1:3] if item[1] >= 0.01])


def _confuse_types(mentions: list[Mention], rng: random.Random) -> None:
    """Imitate a tagger outside its domain, which gets some names wrong every time it meets them."""
    share = rng.uniform(0.1, 0.35)
    seeds: dict[str | None, float] = defaultdict(rng.random)
    for mention in mentions:
        if isinstance(types := mention.types, dict) and len(types) > 1:
            labels, top, seed = sorted(types), best(types) or "", seeds[mention.text] / share
            if seed < 1:
                other = labels[int(seed * len(labels))]
                mention.types = types | {top: types[other] + 0.1 * seed, other: types[top]}


def _forget_names(mentions: list[Mention], rng: random.Random) -> None:
    """Imitate a linker with a small name table, which returns nothing for many names, and most of
    all for long ones."""
    share = rng.uniform(0.2, 0.8)
    luck: dict[str | None, float] = defaultdict(rng.random)
    for mention in mentions:
        if luck[mention.text] < share * (1 if " " in (mention.text or "") else 0.4):
            mention.links = None


def _add_nil_scores(
    mentions: list[Mention], answers: list[Mention | None], rng: random.Random
) -> None:
    """Imitate a linker with a calibrated NIL score, whose knowledge base lacks some entities."""
    skill, lacking = rng.uniform(1.5, 5), rng.uniform(0.1, 0.4)
    absent: dict[str, bool] = defaultdict(lambda: rng.random() < lacking)
    for at, (mention, answer) in enumerate(zip(mentions, answers, strict=True)):
        links = mention.links
        if not answer or answer.link is UNSET or not isinstance(links, dict) or NIL in links:
            continue
        if answer.link and absent[answer.link] and len(links) > 1:
            links = {link: score for link, score in links.items() if link != answer.link}
            answers[at] = answer = replace(answer, link=None)
        odds = rng.gauss(-skill if answer.link else skill, math.sqrt(2 * skill)) - 1
        nil, total = 1 / (1 + math.exp(-odds)), sum(links.values()) or 1
        mention.links = {link: (1 - nil) * p / total for link, p in links.items()} | {NIL: nil}


def _chains(
    mentions: list[Mention], answers: list[Mention | None], rng: random.Random
) -> list[Chain]:
    """Chains of mentions with one gold entity, some missed and some wrong, with some pronouns."""
    groups = defaultdict(list)
    for at, (mention, answer) in enumerate(zip(mentions, answers, strict=True)):
        if answer and answer.link is not UNSET:
            groups[answer.link or (answer.type, (mention.text or "").rpartition(" ")[2])].append(at)
    confidence = rng.choice([1.0, 1.0, 0.9, 0.8, 0.6, 0.3])
    chains: list[Chain] = []
    for members in groups.values():
        if rng.random() < 0.1:
            continue
        if len(members) > 1 and rng.random() < 0.15:
            pronoun = mentions[members[-1]]
            pronoun.types = pronoun.links = None
            pronoun.text = rng.choice(["he", "She", "it", "They", "its", "the company"])
            if chains and rng.random() > confidence:
                rng.choice(chains).mentions.append(members.pop())
        if rng.random() < 1.06 - confidence:
            keep = rng.randrange(1, len(members) + 1)
            members = members[:keep] + rng.choices(range(len(mentions)), k=rng.choice([1, 1, 2]))
        chains.append(Chain(members, confidence))
    return chains
