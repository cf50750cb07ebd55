"""Training documents as other tools would have given them.

A model meets taggers and linkers with one answer, scores on every scale, linkers with a NIL score
or opaque identifiers, thin knowledge bases, short documents and faulty coreference. Each variant
imitates a few of these.
"""

import math
import random
import zlib
from collections import defaultdict
from collections.abc import Callable

from msgspec import UNSET
from msgspec.structs import replace

from typelink.fitting.corpus import Example
from typelink.records import NIL, Candidates, Chain, Document, Mention, best, scored

Rescaling = Callable[[dict[str, float]], Candidates]


def vary(example: Example, rng: random.Random) -> Example:
    """A copy of a document with a random few of the changes."""
    entry, answers = example.entry, list(example.answers)
    mentions = [
        replace(m, text=m.text or (entry.document.text or "")[m.start : m.end])
        for m in entry.mentions
    ]
    document = Document(mentions, text=entry.document.text)
    if rng.random() < 0.2:
        first = rng.randrange(len(mentions))
        window = slice(first, first + rng.choice([1, 1, 2, 3, 5, 8]))
        mentions, answers = mentions[window], answers[window]
    else:
        document.relations, document.frames = entry.document.relations, entry.document.frames
    if rng.random() < 0.15:
        document.coreference = _chains(mentions, answers, rng)
    if rng.random() < 0.4:
        follow_tagger(mentions, answers)
    if rng.random() < (0.5 if len(mentions) < 3 else 0.2):
        improve_linker(mentions, answers, rng)
    scales = {
        side: rng.choices(list(shares), list(shares.values()))[0]
        for side, shares in (("types", _TYPE_SCALES), ("links", _LINK_SCALES))
    }
    if rng.random() < (0.6 if scales["types"] == "bare" else 0.15):
        _confuse_types(mentions, rng)
    if rng.random() < 0.15:
        _miss_short_names(mentions, answers, rng)
    if rng.random() < 0.1:
        _forget_names(mentions, rng)
    if rng.random() < 0.05:
        _add_nil_scores(mentions, answers, rng)
    for side, scale in scales.items():
        rescale = rescalings(rng)[scale]
        for mention in mentions:
            if given := scored(getattr(mention, side)):
                ranked = dict(sorted(given.items(), key=lambda item: -item[1]))
                setattr(mention, side, rescale(ranked))
    if rng.random() < 0.4:
        _use_aliases(mentions, rng)
    no_types, no_text = rng.random() < 0.04, rng.random() < 0.02
    rename = rng.choices([None, _opaque_name, _unrelated_name], [90, 8, 2])[0]
    document.text = None if no_text else document.text
    for mention in mentions:
        mention.types = None if no_types else mention.types
        mention.text = None if no_text else mention.text
        if rename:
            mention.link_names = {link: rename(link) for link in scored(mention.links)}
    return Example(entry._replace(document=document, mentions=mentions), answers)


_LINK_SCALES = {
    "as given": 47, "bare": 5, "best": 6, "few": 6, "sharper or flatter": 6, "ranking": 4,
    "reciprocal ranks": 9, "rank fusion": 3, "points": 3, "cosines": 4, "softmax of cosines": 3,
    "logits": 2, "shifted logits": 2,
}  # fmt: skip
_TYPE_SCALES = {
    "as given": 60, "bare": 14, "best": 8, "few": 4, "sharper or flatter": 4, "ranking": 1,
    "reciprocal ranks": 1, "rank fusion": 1, "points": 1, "cosines": 3, "softmax of cosines": 2,
    "logits": 1, "shifted logits": 1,
}  # fmt: skip


def rescalings(rng: random.Random) -> dict[str, Rescaling]:
    """Other ways to score a list that is sorted best first. All of them keep its order."""
    power, constant = math.exp(rng.uniform(-1, 1)), rng.choice([10, 60, 60, 100])
    level, slope = rng.uniform(0.25, 0.95), math.exp(rng.uniform(-5.5, -3))
    kept, shift = rng.choice([1, 2, 3, 5, 10, 10]), rng.uniform(5, 80)

    def logits(p: dict[str, float]) -> dict[str, float]:
        return {name: math.log(score + 1e-9) for name, score in p.items()}

    def cosines(p: dict[str, float]) -> dict[str, float]:
        top, z = level + rng.uniform(-0.05, 0.05), list(logits(p).items())[:kept]
        return {
            name: top * math.exp(slope * (value - z[0][1] - rng.random() * 0.9 - at))
            for at, (name, value) in enumerate(z)
        }

    def normalised(weights: dict[str, float]) -> dict[str, float]:
        total = sum(weights.values()) or 1
        return {name: weight / total for name, weight in weights.items()}

    return {
        "as given": lambda p: p,
        "bare": best,
        "best": lambda p: dict(list(p.items())[:1]),
        "few": lambda p: {
            k: v for at, (k, v) in enumerate(p.items()) if at < 3 and (v >= 0.01 or not at)
        },
        "sharper or flatter": lambda p: normalised({k: max(v, 0) ** power for k, v in p.items()}),
        "ranking": lambda p: [*p],
        "reciprocal ranks": lambda p: {name: 1 / rank for rank, name in enumerate(p, 1)},
        "rank fusion": lambda p: {name: 1 / (constant + rank) for rank, name in enumerate(p, 1)},
        "points": lambda p: {name: float(len(p) - at) for at, name in enumerate(p)},
        "cosines": cosines,
        "softmax of cosines": lambda p: normalised({k: math.exp(v) for k, v in cosines(p).items()}),
        "logits": lambda p: {k: power * v + 5 for k, v in logits(p).items()},
        "shifted logits": lambda p: {k: v + 21 + shift for k, v in logits(p).items()},
    }


def _use_aliases(mentions: list[Mention], rng: random.Random) -> None:
    """Imitate a linker whose only answer is right though it is named nothing like the text, as the
    United Kingdom is for "Britain"."""
    luck: dict[str, float] = defaultdict(rng.random)
    for mention in mentions:
        if len(links := scored(mention.links)) == 1 and luck[link := next(iter(links))] < 0.12:
            mention.link_names = {link: _unrelated_name(link)}


def _opaque_name(link: str) -> str:
    return f"Q{zlib.crc32(link.encode(errors='replace')):010}"


def _unrelated_name(link: str) -> str:
    return _opaque_name(link)[3:].translate(str.maketrans("0123456789", "aeiklnost ")).title()


def follow_tagger(mentions: list[Mention], answers: list[Mention | None]) -> None:
    """Imitate another convention, by which the tagger is right to call the "Japan" that stands for
    Japan's team a place."""
    for at, (mention, answer) in enumerate(zip(mentions, answers, strict=True)):
        label = best(mention.types)
        if answer and answer.type and answer.link and label and scored(mention.types)[label] > 0.9:
            name = answer.link.replace("_", " ")
            person = "PER" in (label, answer.type)  # no convention calls a person anything else
            if (
                not person
                and (mention.text or name) in name
                and name.partition(" (")[0] != mention.text
            ):
                answers[at] = replace(answer, type=label)


def improve_linker(
    mentions: list[Mention], answers: list[Mention | None], rng: random.Random
) -> None:
    """Imitate a linker that reads the context, and so is often right where this one is wrong."""
    share = rng.uniform(0.4, 0.9)
    for mention, answer in zip(mentions, answers, strict=True):
        links, top = scored(mention.links), best(mention.links)
        if answer and answer.link and top and rng.random() < share:
            others = {k: v for k, v in links.items() if k not in (top, answer.link)}
            demoted = {top: links[answer.link]} if answer.link in links else {}
            mention.links = others | demoted | {answer.link: links[top]}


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


def _miss_short_names(
    mentions: list[Mention], answers: list[Mention | None], rng: random.Random
) -> None:
    """Imitate a linker that does not connect a surname or an acronym with its long form, and gives
    nothing, NIL or a namesake."""
    forms: dict[str, set[str]] = defaultdict(set)
    for mention, answer in zip(mentions, answers, strict=True):
        if answer and answer.link and len(words := (mention.text or "").split()) > 1:
            forms[answer.link] |= {
                words[0],
                words[-1],
                "".join(w[0] for w in words if w[0].isupper()),
            }
    reply = defaultdict[str, int](lambda: rng.randrange(6))
    for mention, answer in zip(mentions, answers, strict=True):
        if answer and answer.link and (text := mention.text or "") in forms[answer.link]:
            given = scored(mention.links)
            others = {link: p for link, p in given.items() if link != answer.link}
            namesake = {text: max(given.values(), default=1.0)} | others
            mention.links = [None, NIL, namesake, others, others, mention.links][reply[text]]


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
