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
from typelink.records import NIL, Candidates, Chain, Document, Mention, best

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
        elif mention.links:
            mention.links = mark(mention.links)
        if (answer := answers[at]) and answer.link:
            answers[at] = replace(answer, link=mark(answer.link))
    return Example(entry._replace(document=document, mentions=mentions), answers, example.source)


def _cut(candidates: Candidates, change: str, power: float) -> Candidates:
    if change == "none" or not candidates or isinstance(candidates, str):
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
    chains = []
    for members in groups.values():
        if rng.random() < 0.1:
            continue
        if len(members) > 1 and rng.random() < 0.15:
            pronoun = mentions[members[-1]]
            pronoun.types = pronoun.links = None
            pronoun.text = rng.choice(["he", "She", "it", "They", "its", "the company"])
        if rng.random() < 1.06 - confidence:
            keep = rng.randrange(1, len(members) + 1)
            members = members[:keep] + rng.choices(range(len(mentions)), k=rng.choice([1, 1, 2]))
        chains.append(Chain(members, confidence))
    return chains
