"""Training documents as other tools, catalogues and languages would have given them.

Each function imitates one such change, and `vary` applies a random few.
"""

import math
import random
import string
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from msgspec import UNSET
from msgspec.structs import replace

from training import recipe
from training.data import knowledge_base
from training.scales import rescalings, search_rescalings
from typelink import open_kb
from typelink.fitting.contextual.training import Answer
from typelink.labels.words import split
from typelink.records import NIL, Chain, Document, Mention, best, scored

BROAD_LABELS = {
    "PER": ["person", "human"],
    "ORG": ["organization", "company"],
    "LOC": ["location", "place"],
    "MISC": ["entity", "concept"],
}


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


def vary(sample: Sample, wikipedia: bool, rng: random.Random) -> Sample:
    """A copy of a document with a random few of the changes."""

    def chance(name: str) -> bool:
        return rng.random() < recipe.VARIANTS[name]

    kept = None
    if chance("short"):
        first = rng.randrange(len(sample.answers))
        kept = [*range(len(sample.answers))][first : first + rng.choice([1, 1, 2, 3, 5, 8])]
    elif sample.searched and chance("few_unknown"):
        luck = defaultdict(rng.random)
        kept = [n for n, a in enumerate(sample.answers) if a.link or luck[a.entity] < 0.1] or None
    s, bare = sample.copy(kept), (type_scale := draw(recipe.TYPE_SCALES, rng)) == "bare"
    foreign = wikipedia and chance("foreign")
    before = {
        "hidden_entities": _hide_entities,
        "tagger_is_right": follow_tagger,
        "better_linker" + "_if_short" * (len(s.answers) < 3): improve_linker,
        "missed_short_names": _miss_short_names,
        "forgotten_names": _forget_names,
        "nil_scores": _add_nil_scores,
    }
    for name, change in before.items() if wikipedia else ():
        if chance(name + "_if_foreign" * (foreign and f"{name}_if_foreign" in recipe.VARIANTS)):
            change(s, rng)
    if chance("other_convention"):
        _change_convention(s, rng)
    if not foreign and chance("worse_tagger" + "_if_bare" * bare):
        _confuse_types(s, rng)
    _rescale(s, "types", type_scale, rng)
    if s.searched:
        _rescale_search(s, rng)
    elif wikipedia or rng.random() < 0.5:
        _rescale(s, "links", draw(recipe.LINK_SCALES, rng), rng)
    after = {
        "invented_links": _invent_links if wikipedia and not foreign else None,
        "aliases": _use_aliases if wikipedia else None,
        "fine_labels": use_fine_labels,
        "named_classes": name_classes if wikipedia else None,
        "no_types": drop_types,
        "no_links": drop_links,
        "chains": _add_chains,
        "locks": add_locks,
        "judge": _add_opinions,
        "no_text": _drop_text,
        "translated": translate if foreign else None,
        "opaque_links": _hide_link_names,
        "no_names": _drop_names,
    }
    for name, change in after.items():
        if change and chance(name):
            change(s, rng)
    return s


def _rescale(s: Sample, side: str, scale: str, rng: random.Random) -> None:
    rescale = rescalings(rng)[scale]
    for mention in s.mentions if scale != "as given" else ():
        if given := scored(getattr(mention, side)):
            setattr(mention, side, rescale(dict(sorted(given.items(), key=lambda each: -each[1]))))


def _rescale_search(s: Sample, rng: random.Random) -> None:
    scale = draw(recipe.SEARCH_SCALES, rng)
    rescale = search_rescalings(rng)[scale]
    for mention in s.mentions:
        mention.links = mention.links and rescale(mention)
    if scale != "distances" and rng.random() < recipe.DECLARED:
        s.link_scores = "similarity"


def drop_types(s: Sample, rng: random.Random) -> None:
    for mention in s.mentions:
        mention.types = None


def drop_links(s: Sample, rng: random.Random) -> None:
    """Imitate a linker that knows few or none of the names, as a small catalogue does."""
    share, luck = rng.choice([0.5, 1, 1]), defaultdict(rng.random)
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        if answer.link is not UNSET and luck[entity := answer.link or answer.entity] < share:
            mention.links, s.answers[at] = None, answer._replace(link=None, entity=entity)


def _drop_text(s: Sample, rng: random.Random) -> None:
    s.document.text = None


def _drop_names(s: Sample, rng: random.Random) -> None:
    s.document.text = None
    for mention in s.mentions:
        mention.text = None


def _hide_link_names(s: Sample, rng: random.Random) -> None:
    share = rng.choice([0.5, 1, 1])
    luck = defaultdict(rng.random)
    s.kb = "dbpedia" if s.kb == "described" else s.kb
    for m in s.mentions:
        hidden = {link: _opaque_name(link) for link in scored(m.links) if luck[link] < share}
        m.link_names = (m.link_names or {}) | hidden


def _hide_entities(s: Sample, rng: random.Random) -> None:
    """Imitate a knowledge base that lacks some of the entities, but has their namesakes."""
    share, luck = rng.uniform(0.1, 0.5), defaultdict(rng.random)
    hidden = {a.link for a in s.answers if a.link and a.type != "LOC" and luck[a.link] < share}
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        links = {link: p for link, p in scored(mention.links).items() if link not in hidden}
        if len(links) < len(given := scored(mention.links)):
            scale = min(sum(given.values()), 1) / (sum(links.values()) or 1)
            mention.links = {link: p * scale for link, p in links.items()}
        if answer.link in hidden:
            s.answers[at] = answer._replace(link=None, entity=answer.link)


def _change_convention(s: Sample, rng: random.Random) -> None:
    """Imitate guidelines by which some names have another type than their entity's classes suggest,
    as "Italian" is no place. No guidelines call a person anything else."""
    old, new = rng.sample(["LOC", "LOC", "ORG", "MISC"], 2)
    share, luck = rng.uniform(0.2, 0.7), defaultdict(rng.random)
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        alias = mention.text.title() not in (answer.link or "").replace("_", " ").title().split(
            ", "
        )
        if answer.type == old and luck[mention.text] < share * (1 if alias else 0.15):
            swapped = {old: new, new: old}
            mention.types = {swapped.get(k, k): p for k, p in scored(mention.types).items()}
            s.answers[at] = answer._replace(type=new)


def _invent_links(s: Sample, rng: random.Random) -> None:
    """Imitate a language model, whose one identifier for a name is often another entity's."""
    share, luck = rng.uniform(0.2, 1), defaultdict(rng.random)
    for mention, answer in zip(s.mentions, s.answers, strict=True):
        mention.links = answer.link or best(mention.links)
        if (seed := luck[mention.text] / share) < 1:
            mention.links, mention.link_names = _stranger(int(seed * 1e6)), None


def _stranger(seed: int) -> str:
    return _strangers()[seed % len(_strangers())]


@cache
def _strangers() -> list[str]:
    return open_kb(knowledge_base("dbpedia")).sample(20_000)


def use_fine_labels(s: Sample, rng: random.Random, most_errors: float = 0.4) -> None:
    """Imitate a tagger whose labels are free words, such as "soccer club"."""
    labels = [_fine_label(s.kb, answer.link) if answer.link else None for answer in s.answers]
    errs, broad, scores = rng.uniform(0.03, most_errors), rng.uniform(0, 0.6), rng.random() < 0.4
    chosen: dict[str, str | None] = {}
    for mention, answer, label in zip(s.mentions, s.answers, labels, strict=True):
        if not label or rng.random() < broad:
            label = answer.type in BROAD_LABELS and rng.choice(BROAD_LABELS[answer.type])
        if rng.random() < errs:
            rival = rng.choice([*scored(mention.links), *rng.sample(_strangers(), 6)])
            label = _fine_label(s.kb, rival)
        label = chosen.setdefault(mention.text, label or None)
        mention.types = {label: rng.uniform(0.45, 1)} if label and scores else label


def name_classes(s: Sample, rng: random.Random) -> None:
    """Imitate a service that gives each candidate's class in words, with no knowledge base."""
    for m in s.mentions:
        words = {link: _fine_label(s.kb, link) for link in scored(m.links)}
        m.classes = {link: [f"{each}s"] for link, each in words.items() if each}
    s.kb = None


@cache
def _fine_label(name: str | None, link: str) -> str | None:
    """An entity's narrowest class, in words."""
    if name not in ("described", "dbpedia", "general", "geonames"):
        return None
    kb = _open(name)
    classes = sorted(kb.classes_of([link])[0])
    return " ".join(split(max(classes, key=lambda c: len(kb.close([c]))))) if classes else None


@cache
def _open(name: str):
    return open_kb(knowledge_base(name))


def add_locks(s: Sample, rng: random.Random) -> None:
    """Imitate a user who has set one mention of some entities right."""
    share, seen = rng.uniform(0.1, 0.5), set()
    for at in rng.sample(range(len(s.answers)), len(s.answers)):
        mention, answer = s.mentions[at], s.answers[at]
        if answer.link is not UNSET and mention.text not in seen and rng.random() < share:
            seen.add(mention.text)
            mention.links, mention.locked = answer.link or NIL, ["link"]


def _add_opinions(s: Sample, rng: random.Random) -> None:
    """Imitate a judge, which errs towards the linker's answer."""
    skill, share, answers = rng.uniform(0.6, 0.9), rng.uniform(0.2, 0.7), {}
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        if (links := [*scored(mention.links)]) and answer.link is not UNSET:
            guess = rng.choice([best(mention.links), rng.choice(links), rng.choice(links), NIL])
            right = answer.link if answer.link in links else NIL
            said = right if rng.random() < skill else guess
            if said := answers.setdefault(mention.text, rng.random() < share and said):
                s.opinions[at] = said


def translate(s: Sample, rng: random.Random) -> None:
    """Imitate another language in old print: other words, and names that are translated, inflected
    or misprinted."""
    letters = "".join(rng.sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
    # Where the corpus has no text, any words will do to show that it is not English.
    text = s.document.text or "word " * (max(m.end for m in s.mentions) // 5 + 1)
    s.document.text = text.translate(cipher) if rng.random() < 0.8 else None
    translated, luck = rng.uniform(0.1, 0.6), defaultdict(rng.random)
    for mention, answer in zip(s.mentions, s.answers, strict=True):
        name, fate = mention.text, rng.random()
        if answer.type != "PER" and luck[name] < translated:
            kept = int(luck[name, 0] * 5)
            name = name[:kept] + name[kept:].translate(cipher)
        if fate < 0.25 and len(name) > 4:
            name = name[: len(name) - rng.randrange(2)] + rng.choice(letters)
        elif fate < 0.4 and name:
            at = rng.randrange(len(name))
            name = name[:at] + rng.choice([*letters, "¬ "]) + name[at + 1 :]
        mention.text = name


def _use_aliases(s: Sample, rng: random.Random) -> None:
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


def follow_tagger(s: Sample, rng: random.Random) -> None:
    """Imitate another convention, by which the tagger is right to call the "Japan" that stands for
    Japan's team a place."""
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        label = best(mention.types)
        if answer.type and answer.link and label and scored(mention.types)[label] > 0.9:
            name = answer.link.replace("_", " ")
            person = "PER" in (label, answer.type)  # no convention calls a person anything else
            if (
                not person
                and (mention.text or name) in name
                and name.partition(" (")[0] != mention.text
            ):
                s.answers[at] = answer._replace(type=label)


def improve_linker(s: Sample, rng: random.Random) -> None:
    """Imitate a linker that reads the context, and so is often right where this one is wrong."""
    share = rng.choice([rng.uniform(0.4, 0.9), 0.97])
    for mention, answer in zip(s.mentions, s.answers, strict=True):
        links, top = scored(mention.links), best(mention.links)
        if answer.link and top and rng.random() < share:
            others = {k: v for k, v in links.items() if k not in (top, answer.link)}
            demoted = {top: links[answer.link]} if answer.link in links else {}
            mention.links = others | demoted | {answer.link: links[top]}


def _confuse_types(s: Sample, rng: random.Random) -> None:
    """Imitate a tagger outside its domain, which gets some names wrong every time it meets them."""
    share = rng.uniform(0.1, 0.35)
    seeds: dict[str | None, float] = defaultdict(rng.random)
    for mention in s.mentions:
        if isinstance(types := mention.types, dict) and len(types) > 1:
            labels, top, seed = sorted(types), best(types) or "", seeds[mention.text] / share
            if seed < 1:
                other = labels[int(seed * len(labels))]
                mention.types = types | {top: types[other] + 0.1 * seed, other: types[top]}


def _miss_short_names(s: Sample, rng: random.Random) -> None:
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


def _forget_names(s: Sample, rng: random.Random) -> None:
    """Imitate a linker with a small name table, which returns nothing for many names, and most of
    all for long ones."""
    share = rng.uniform(0.2, 0.8)
    luck: dict[str | None, float] = defaultdict(rng.random)
    for mention in s.mentions:
        if luck[mention.text] < share * (1 if " " in (mention.text or "") else 0.4):
            mention.links = None


def _add_nil_scores(s: Sample, rng: random.Random) -> None:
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


def _add_chains(s: Sample, rng: random.Random) -> None:
    """Chains of mentions with one gold entity, some missed and some wrong, with some pronouns."""
    groups = defaultdict(list)
    for at, (mention, answer) in enumerate(zip(s.mentions, s.answers, strict=True)):
        if answer.link is not UNSET:
            groups[
                answer.link or answer.entity or (answer.type, mention.text.rpartition(" ")[2])
            ].append(at)
    confidence = rng.choice([1.0, 1.0, 0.9, 0.8, 0.6, 0.3])
    chains: list[Chain] = []
    for members in groups.values():
        if rng.random() < 0.1:
            continue
        if len(members) > 1 and rng.random() < 0.15:
            pronoun = s.mentions[members[-1]]
            pronoun.types = pronoun.links = None
            pronoun.text = rng.choice(["he", "She", "it", "They", "its", "the company"])
            if chains and rng.random() > confidence:
                rng.choice(chains).mentions.append(members.pop())
        if rng.random() < 1.06 - confidence:
            keep = rng.randrange(1, len(members) + 1)
            members = members[:keep] + rng.choices(range(len(s.mentions)), k=rng.choice([1, 1, 2]))
        chains.append(Chain(members, confidence))
    s.document.coreference = chains
