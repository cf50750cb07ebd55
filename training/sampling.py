"""The documents that the packaged networks are trained on, by corpus and by linker."""

import random
from collections.abc import Collection, Iterator
from fnmatch import fnmatch
from functools import cache

from msgspec import UNSET

from training import made_up, recipe, variants
from training.data import corpus_of, kb_name, knowledge_base, linker_of, read, tracks_in
from training.link_variants import improve_linker
from training.sample import Sample, draw
from training.stock import Stock
from training.type_variants import follow_tagger
from typelink import open_kb
from typelink.fitting.contextual.training import Answer
from typelink.records import best, check, scored
from typelink.tools import NameLinker

WIKIPEDIA = ("wide", "dbpedia")


def tracks() -> dict[str, float]:
    """Each track that may be fitted on, and how often an epoch sees it."""
    names = [
        *(name for name in recipe.COPIES if "*" not in name),
        *tracks_in(f"{recipe.LINKED_CORPORA} open-labels"),
        *tracks_in(" ".join(f"general/{name}" for name in recipe.CATALOGUE_CORPORA.split())),
    ]
    return {name: next(n for k, n in recipe.COPIES.items() if fnmatch(name, k)) for name in names}


def is_left_out(name: str, left_out: Collection[str]) -> bool:
    return corpus_of(name) in left_out or linker_of(name) in left_out


def samples(left_out: Collection[str] = ()) -> list[Sample]:
    """The tracks and some made from them, without the named corpora and linkers."""
    rng, found = random.Random(0), []
    for name, documents, copies in _sources(left_out):
        wikipedia = documents[0].kb in WIKIPEDIA
        for each in documents:
            for _ in range(int(copies + rng.random())):
                copy = each.copy()
                if wikipedia:
                    copy.kb = draw(recipe.KNOWLEDGE, rng)
                elif each.searched and rng.random() < recipe.WITHOUT_CATALOGUE:
                    copy.kb = None
                if rng.random() > recipe.UNVARIED:
                    copy = variants.vary(copy, wikipedia and name != "nel/train", rng)
                elif name.endswith("/relprior") and rng.random() < 0.5:
                    _add_saved_opinions(copy, name, rng)
                found.append(copy)
    real = [n for n in tracks() if kb_name(n) in WIKIPEDIA and not is_left_out(n, left_out)]
    stock = Stock((each for n in real for each in load(n)), open_kb(knowledge_base("wide")))
    count = round(recipe.MADE_UP * sum(len(each.answers) for each in found))
    return found + [made_up.MadeUp(stock, rng).sample() for _ in range(count)]


@cache
def load(name: str) -> list[Sample]:
    """A track's documents with their answers."""
    gold = {each["id"]: each["mentions"] for each in read(name, "gold")}
    searched, found = linker_of(name) in ("trigram", "embedding"), []
    for record in read(name):
        document = check(record, name).document
        spans = {(m["start"], m["end"]): m for m in gold.get(record["id"], ())}
        answers = [
            Answer(given.get("type"), given.get("link", UNSET), given.get("entity_id"))
            for m in document.mentions
            for given in [spans.get((m.start, m.end), {})]
        ]
        for m in document.mentions:
            m.text = m.text or (document.text or "")[m.start : m.end]
        if answers:
            found.append(Sample(document, answers, kb_name(name), searched))
    return found


def _sources(left_out: Collection[str]) -> Iterator[tuple[str, list[Sample], float]]:
    for name, copies in tracks().items():
        if not is_left_out(name, left_out):
            yield name, _with_sure_types(name), copies
    for linker, made, sources in (
        ("names", _linked_offline, recipe.OFFLINE),
        ("strong", _with_strong_linker, recipe.STRONG),
    ):
        for name, copies in sources.items():
            if not {corpus_of(name), linker} & {*left_out}:
                yield linker, made(name), copies


@cache
def _linked_offline(name: str) -> list[Sample]:
    found = [each.copy() for each in _with_sure_types(name)]
    kb = "wide" if kb_name(name) in WIKIPEDIA else kb_name(name)
    records = [
        {"text": each.document.text, "mentions": [_span(m) for m in each.mentions]}
        for each in found
    ]
    NameLinker(open_kb(knowledge_base(kb))).link(records)
    for each, record in zip(found, records, strict=True):
        each.searched = False
        for m, linked in zip(each.mentions, record["mentions"], strict=True):
            m.links, m.link_names, m.link_descriptions = linked.get("links"), None, None
    return found


def _span(m) -> dict:
    return {"start": m.start, "end": m.end, "text": m.text}


@cache
def _with_strong_linker(name: str) -> list[Sample]:
    rng, found = random.Random(0), [each.copy() for each in load(name)]
    for each in found:
        if rng.random() < 0.6:
            follow_tagger(each, rng)
        improve_linker(each, rng)
        for m in each.mentions:
            m.links = best(m.links)
    return found


def _add_saved_opinions(sample: Sample, name: str, rng: random.Random) -> None:
    """A language model's real choices among the same candidates."""
    saved = _saved_opinions(name.replace("relprior", "chatel"))
    for at, m in enumerate(sample.mentions):
        if (said := saved.get((sample.document.id, m.start, m.end))) and rng.random() < 0.7:
            sample.opinions[at] = said


@cache
def _saved_opinions(name: str) -> dict[tuple, str | None]:
    return {(s.document.id, m.start, m.end): best(m.links) for s in load(name) for m in s.mentions}


@cache
def _with_sure_types(name: str) -> list[Sample]:
    """Take a sure tagger's word where the gold has no type, or has no MISC among its types.

    Otherwise training could explain every clash away by a type that nothing contradicts.
    """
    if corpus_of(name) in ("aida", "dwie"):
        return load(name)
    sure, found = _sure_types(corpus_of(name)), [each.copy() for each in load(name)]
    for each in found:
        for at, (m, answer) in enumerate(zip(each.mentions, each.answers, strict=True)):
            label = sure.get((each.document.id, m.start, m.end))
            if label in recipe.TYPES and (not answer.type or label == "MISC"):
                each.answers[at] = answer._replace(type=label)
    return found


@cache
def _sure_types(corpus: str) -> dict[tuple, str]:
    """By document and span, from any of a corpus's tracks whose tagger gives scores."""
    return {
        (each.document.id, m.start, m.end): best(m.types)
        for name in tracks()
        if corpus_of(name) == corpus
        for each in load(name)
        for m in each.mentions
        if len(types := scored(m.types)) > 1 and max(types.values()) > recipe.SURE_TYPE
    }
