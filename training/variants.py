"""Training documents as other tools, catalogues and languages would have given them.

Each function imitates one such change, and `vary` applies a random few.
"""

import random
import string
from collections import defaultdict

from msgspec import UNSET

from training import link_variants, recipe, type_variants
from training.sample import Sample, draw
from training.scales import rescalings, search_rescalings
from typelink.records import Chain, scored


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
    if sample.searched and chance("distinct_names"):
        present = kept or range(len(sample.answers))
        kept = [n for n in present if not _has_namesake(sample, n)] or kept
    s, bare = sample.copy(kept), (type_scale := draw(recipe.TYPE_SCALES, rng)) == "bare"
    foreign = wikipedia and chance("foreign")
    before = {
        "hidden_entities": link_variants.hide_entities,
        "tagger_is_right": type_variants.follow_tagger,
        "better_linker" + "_if_short" * (len(s.answers) < 3): link_variants.improve_linker,
        "missed_short_names": link_variants.miss_short_names,
        "forgotten_names": link_variants.forget_names,
        "nil_scores": link_variants.add_nil_scores,
    }
    for name, change in before.items() if wikipedia else ():
        if chance(name + "_if_foreign" * (foreign and f"{name}_if_foreign" in recipe.VARIANTS)):
            change(s, rng)
    if chance("other_convention"):
        type_variants.change_convention(s, rng)
    if not foreign and chance("worse_tagger" + "_if_bare" * bare):
        type_variants.confuse_types(s, rng)
    elif not foreign and chance("weak_tagger"):
        type_variants.weaken_tagger(s, rng)
    _rescale(s, "types", type_scale, rng)
    if s.searched:
        _rescale_search(s, rng)
    elif wikipedia or rng.random() < 0.5:
        _rescale(s, "links", draw(recipe.LINK_SCALES, rng), rng)
    after = {
        "invented_links": link_variants.invent_links if wikipedia and not foreign else None,
        "aliases": link_variants.use_aliases if wikipedia else None,
        "fine_labels": type_variants.use_fine_labels,
        "named_classes": type_variants.name_classes if wikipedia else None,
        "no_types": type_variants.drop_types,
        "no_links": link_variants.drop_links,
        "chains": _add_chains,
        "locks": link_variants.add_locks,
        "judge": link_variants.add_opinions,
        "no_text": _drop_text,
        "translated": translate if foreign else None,
        "opaque_links": None if s.searched else link_variants.hide_link_names,
        "no_names": None if s.searched else _drop_names,
    }
    for name, change in after.items():
        if change and chance(name):
            change(s, rng)
    return s


def _has_namesake(s: Sample, at: int) -> bool:
    """Whether an unknown entity has the very name of a known one. That is common in news, where
    a town stands for its team, and rare among a catalogue's firms or products."""
    m = s.mentions[at]
    names = (m.link_names or {}).values()
    return s.answers[at].link is None and m.text.lower() in map(str.lower, names)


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


def _drop_text(s: Sample, rng: random.Random) -> None:
    s.document.text = None


def _drop_names(s: Sample, rng: random.Random) -> None:
    s.document.text = None
    for mention in s.mentions:
        mention.text = None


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
