"""The documents that the packaged networks are trained on, by corpus and by linker."""

import random
from collections.abc import Callable, Collection
from functools import cache

from msgspec.structs import replace

from benchmarks.common import DATA, knowledge_base, track
from scripts import namesakes
from typelink import open_kb
from typelink.fitting import corpus
from typelink.fitting.contextual import variants
from typelink.fitting.corpus import Corpus, Example
from typelink.records import Mention, best, scored

LINKED_CORPORA = "aidadev aquaint conel derczynski oke oke2015 reuters128 rss500 wikifair"
SPLITS = {
    "aida-classic/train": 2.5,
    "aida-classic/dev": 2.5,
    "aida-neural/dev": 7,
    "dwie/train": 3,
    "reddit/dev": 6,
    "rare-senses/dev": 6,
}
TYPED = ["aida-classic/train", "aida-classic/dev", "dwie/train", "oke/refined", "oke2015/blink"]
"""The tracks whose gold types are counted by class."""
COPIES, UNVARIED = 1.5, 0.4
MADE_UP = 0.03
"""Documents of namesakes for each real mention."""
SURE_TYPE = 0.98


def linker_tracks(corpora: str) -> list[str]:
    return [
        f"{name}/{path.name.partition('.')[0]}"
        for name in corpora.split()
        for path in sorted((DATA / "linkers" / name).glob("*.candidates.jsonl.gz"))
    ]


def tracks() -> dict[str, float]:
    """Each track that may be fitted on, and how often an epoch sees it. Ranked lists are few, and
    seven linkers share AIDA's documents."""
    return SPLITS | {
        name: 6 if name.endswith(("blink", "relprior")) else 0.6 if "aida" in name else 1.5
        for name in linker_tracks(LINKED_CORPORA)
    }


def corpus_of(name: str) -> str:
    """Tracks that share documents have one corpus."""
    return next((each for each in ("aida", "oke") if name.startswith(each)), name.partition("/")[0])


def linker_of(name: str) -> str:
    folder, _, linker = name.partition("/")
    splits = {"aida-classic": "in-links", "dwie": "anchors"}
    return splits.get(folder, "dual encoder") if linker in ("train", "dev", "test") else linker


def is_left_out(name: str, left_out: Collection[str]) -> bool:
    return corpus_of(name) in left_out or linker_of(name) in left_out


@cache
def load(name: str) -> Corpus:
    return corpus.load(track(name, "gold"), track(name))


def examples(left_out: Collection[str] = ()) -> list[Example]:
    """The tracks and some made from them, without the named corpora and linkers."""
    rng, found = random.Random(0), []
    sources = [(name, load(name).examples, times) for name, times in tracks().items()]
    for name, documents, times in [*sources, *_derived()]:
        if is_left_out(name, left_out):
            continue
        if corpus_of(name) not in ("aida", "dwie"):
            documents = [_with_sure_types(each, corpus_of(name)) for each in documents]
        for each in documents:
            for _ in range(int(COPIES * times + rng.random()) if each.answers else 0):
                found.append(each if rng.random() < UNVARIED else variants.vary(each, rng))
    kb = open_kb(knowledge_base("wide"))
    listed = [name for name in tracks() if not is_left_out(name, left_out)]
    names = namesakes.namesakes([each for name in listed for each in load(name).examples], kb)
    documents = round(MADE_UP * sum(len(each.answers) for each in found))
    return found + [namesakes.MadeUp(names, rng).example() for _ in range(documents)]


@cache
def _derived() -> list[tuple[str, list[Example], float]]:
    """Tracks with the offline linker's candidates, and one with a strong linker's only answer."""
    kb, rng = open_kb(knowledge_base("wide")), random.Random(0)

    def from_name_table(mentions: list[Mention], _: list) -> None:
        for m in mentions:
            m.links, m.link_names = dict(list(kb.candidates(m.text).items())[:10]), None

    def strong_linker(mentions: list[Mention], answers: list) -> None:
        if rng.random() < 0.6:
            variants.follow_tagger(mentions, answers)
        variants.improve_linker(mentions, answers, rng)
        for m in mentions:
            m.links = best(m.links)

    steps = {"aida-classic/train": 4, "dwie/train": 5}
    steps |= {f"{name}/refined": 1 for name in ("wikifair", "oke", "reuters128", "rss500")}
    named = [
        (f"{corpus_of(name)}/names", _changed(load(name).examples[::step], from_name_table), 1.5)
        for name, step in steps.items()
    ]
    return [*named, ("dwie/strong", _changed(load("dwie/train").examples[::2], strong_linker), 1.5)]


def _changed(documents: list[Example], change: Callable[[list, list], None]) -> list[Example]:
    copies = [
        Example(entry._replace(mentions=[replace(m) for m in entry.mentions]), list(answers))
        for entry, answers in documents
    ]
    for each in copies:
        change(each.entry.mentions, each.answers)
    return copies


def _with_sure_types(example: Example, corpus_name: str) -> Example:
    """Take a sure tagger's word where the gold has no type, or has no MISC among its types.

    Otherwise training could explain every clash away by a type that nothing contradicts.
    """
    answers, sure = [], _sure_types(corpus_name)
    for answer in example.answers:
        label = answer and sure.get((example.entry.document.id, answer.start, answer.end))
        if label and (not answer.type or label == "MISC"):
            answer = replace(answer, type=label)
        answers.append(answer)
    return example._replace(answers=answers)


@cache
def _sure_types(corpus_name: str) -> dict[tuple, str]:
    """By document and span, from any of a corpus's tracks whose tagger gives scores."""
    return {
        (entry.document.id, m.start, m.end): best(m.types)
        for name in tracks()
        if corpus_of(name) == corpus_name
        for entry, _ in load(name).examples
        for m in entry.mentions
        if len(types := scored(m.types)) > 1 and max(types.values()) > SURE_TYPE
    }
