"""Changes to a training document that imitate other linkers, catalogues and judges."""

import math
import random
import zlib
from collections import defaultdict
from functools import cache

from msgspec import UNSET

from training.data import knowledge_base
from training.sample import Sample
from typelink import open_kb
from typelink.records import NIL, best, scored


def drop_links(s: Sample, rng: random.Random) -> None:
    """Imitate a linker that knows few or none of the names, as a small catalogue does."""
    share, luck = rng.choice([0.5, 1, 1]), defaultdict(rng.random)
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        if answer.link is not UNSET and luck[entity := answer.link or answer.entity] < share:
            mention.links, s.answers[at] = None, answer._replace(link=None, entity=entity)
    s.kb = None  # it would know their names


def hide_link_names(s: Sample, rng: random.Random) -> None:
    share = rng.choice([0.5, 1, 1])
    luck = defaultdict(rng.random)
    s.kb = "dbpedia" if s.kb == "described" else s.kb
    for m in s.mentions:
        hidden = {link: _opaque_name(link) for link in scored(m.links) if luck[link] < share}
        m.link_names = (m.link_names or {}) | hidden


def hide_entities(s: Sample, rng: random.Random) -> None:
    """Imitate a knowledge base that lacks some of the entities, but has their namesakes."""
    share, luck = rng.uniform(0.1, 0.5), defaultdict(rng.random)
    hidden = {a.link for a in s.answers if a.link and a.type != "LOC" and luck[a.link] < share}
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        links = {link: p for link, p in scored(mention.links).items() if link not in hidden}
        if len(links) < len(given := scored(mention.links)):
            scale = min(sum(given.values()), 1) / (sum(links.values()) or 1)
            mention.links = {link: p * scale for link, p in links.items()}
        if answer.link in hidden and mention.links:  # its name would still be known
            s.answers[at] = answer._replace(link=None, entity=answer.link)


def invent_links(s: Sample, rng: random.Random) -> None:
    """Imitate a language model, whose one identifier for a name is often another entity's."""
    share, luck = rng.uniform(0.2, 1), defaultdict(rng.random)
    for mention, answer in zip(s.mentions, s.answers, strict=True):
        mention.links = answer.link or best(mention.links)
        if (seed := luck[mention.text] / share) < 1:
            mention.links, mention.link_names = _stranger(int(seed * 1e6)), None


def _stranger(seed: int) -> str:
    return strangers()[seed % len(strangers())]


@cache
def strangers() -> list[str]:
    return open_kb(knowledge_base("dbpedia")).sample(20_000)


def add_locks(s: Sample, rng: random.Random) -> None:
    """Imitate a user who has set one mention of some entities right."""
    share, seen = rng.uniform(0.1, 0.5), set()
    for at in rng.sample(range(len(s.answers)), len(s.answers)):
        mention, answer = s.mentions[at], s.answers[at]
        if answer.link is not UNSET and mention.text not in seen and rng.random() < share:
            seen.add(mention.text)
            mention.links, mention.locked = answer.link or NIL, ["link"]


def add_opinions(s: Sample, rng: random.Random, least_skill: float = 0.6) -> None:
    """Imitate a judge, which errs towards the linker's answer, and seldom towards none."""
    skill, share, answers = rng.uniform(least_skill, 0.92), rng.uniform(0.3, 0.8), {}
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        if (links := [*scored(mention.links)]) and answer.link is not UNSET:
            guess = rng.choices([best(mention.links), rng.choice(links), NIL], [3, 6, 1])[0]
            right = answer.link if answer.link in links else NIL
            said = right if rng.random() < skill else guess
            if said := answers.setdefault(mention.text, rng.random() < share and said):
                s.opinions[at] = said


def use_aliases(s: Sample, rng: random.Random) -> None:
    """Imitate a linker whose only answer is right though it is named nothing like the text, as the
    United Kingdom is for "Britain"."""
    luck: dict[str, float] = defaultdict(rng.random)
    for mention in s.mentions:
        if len(links := scored(mention.links)) == 1 and luck[link := next(iter(links))] < 0.12:
            mention.link_names = {link: _unrelated_name(link)}


def _opaque_name(link: str) -> str:
    return f"Q{zlib.crc32(link.encode(errors='replace')):010}"


def _unrelated_name(link: str) -> str:
    return _opaque_name(link)[3:].translate(str.maketrans("0123456789", "aeiklnost ")).title()


def improve_linker(s: Sample, rng: random.Random) -> None:
    """Imitate a linker that reads the context, and so is often right where this one is wrong."""
    share = rng.choice([rng.uniform(0.4, 0.9), 0.97])
    for mention, answer in zip(s.mentions, s.answers, strict=True):
        links, top = scored(mention.links), best(mention.links)
        if answer.link and top and rng.random() < share:
            others = {k: v for k, v in links.items() if k not in (top, answer.link)}
            demoted = {top: links[answer.link]} if answer.link in links else {}
            mention.links = others | demoted | {answer.link: links[top]}


def miss_short_names(s: Sample, rng: random.Random) -> None:
    """Imitate a linker that does not connect a surname or an acronym with its long form, and gives
    nothing, NIL or a namesake."""
    forms: dict[str, set[str]] = defaultdict(set)
    for mention, answer in zip(s.mentions, s.answers, strict=True):
        if answer.link and len(words := (mention.text or "").split()) > 1:
            forms[answer.link] |= {
                words[0],
                words[-1],
                "".join(w[0] for w in words if w[0].isupper()),
            }
    reply = defaultdict[str, int](lambda: rng.randrange(6))
    for mention, answer in zip(s.mentions, s.answers, strict=True):
        if answer.link and (text := mention.text or "") in forms[answer.link]:
            given = scored(mention.links)
            others = {link: p for link, p in given.items() if link != answer.link}
            namesake = {text: max(given.values(), default=1.0)} | others
            mention.links = [None, NIL, namesake, others, others, mention.links][reply[text]]


def forget_names(s: Sample, rng: random.Random) -> None:
    """Imitate a linker with a small name table, which returns nothing for many names, and most of
    all for long ones."""
    share = rng.uniform(0.2, 0.8)
    luck: dict[str | None, float] = defaultdict(rng.random)
    for mention in s.mentions:
        if luck[mention.text] < share * (1 if " " in (mention.text or "") else 0.4):
            mention.links = None


def add_nil_scores(s: Sample, rng: random.Random) -> None:
    """Imitate a linker with a calibrated NIL score, whose knowledge base lacks some entities."""
    skill, lacking = rng.uniform(1.5, 5), rng.uniform(0.1, 0.4)
    absent: dict[str, bool] = defaultdict(lambda: rng.random() < lacking)
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        links = mention.links
        if answer.link is UNSET or not isinstance(links, dict) or NIL in links:
            continue
        if answer.link and absent[answer.link] and len(links) > 1:
            links = {link: score for link, score in links.items() if link != answer.link}
            s.answers[at] = answer = answer._replace(link=None, entity=answer.link)
        odds = rng.gauss(-skill if answer.link else skill, math.sqrt(2 * skill)) - 1
        nil, total = 1 / (1 + math.exp(-odds)), sum(links.values()) or 1
        mention.links = {link: (1 - nil) * p / total for link, p in links.items()} | {NIL: nil}
