"""From raw text to links, with real taggers and the offline linker: what revision gains.

    python -m benchmarks.raw_text [--cache FOLDER] [text] [catalogue]

The taggers' output is kept in the cache folder, and only the first run needs the heavy
environment. Each run links and revises afresh, and leaves the unrevised records and the gold there.
"""

import argparse
import logging
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from benchmarks.common import DATA, WORK, knowledge_base, markdown
from typelink import Reviser, build_kb, evaluate, open_kb
from typelink.io import jsonl
from typelink.kb.identifiers import title_of
from typelink.records import Record
from typelink.tools import Annotator, NameLinker
from typelink.tools.choose import make_tagger

TAGGERS = {"spaCy": "spacy:en_core_web_sm", "BERT": "hf:dslim/bert-base-NER"}
SPOTLIGHT = {"meantime": "spotlight-own", "wikifair": "spotlight"}

Place = tuple[str, int, int]


def read(paths: Iterable[Path]) -> list[Record]:
    return [entry.record for path in sorted(paths) for entry in jsonl.read(path)]


def by_place(records: list[Record]) -> dict[Place, Record]:
    return {(r["id"], m["start"], m["end"]): m for r in records for m in r["mentions"]}


def as_records(mentions: dict[Place, Record]) -> list[Record]:
    records: dict[str, list[Record]] = {}
    for place in sorted(mentions):
        records.setdefault(place[0], []).append(mentions[place])
    return [{"id": name, "mentions": own} for name, own in records.items()]


def tagged(corpus: str, tagger: str, cache: Path) -> list[Record]:
    path = cache / f"{corpus}-{tagger.lower()}.tagged.jsonl"
    if not path.exists():
        saved = read((DATA / "linkers" / corpus).glob("*.candidates.jsonl.gz"))
        texts = {record["id"]: record["text"] for record in saved}
        annotator = Annotator(make_tagger(TAGGERS[tagger]), None, Reviser(method="tools"))
        jsonl.write(annotator.candidates({"id": k, "text": v} for k, v in texts.items()), path)
    return read([path])


def catalogue(cache: Path) -> None:
    """The offline linker on the spans and types alone, beside a trigram search's candidates."""
    folder = DATA / "catalogues" / "general"
    table, taxonomy = folder / "catalogue.csv.gz", DATA / "kb" / "dbpedia-taxonomy.tsv"
    kb = build_kb(cache / "catalogue.kb", types=table, names=table, taxonomy=taxonomy)
    linkers, rows = (NameLinker(kb), NameLinker(kb, nearest=True)), {}
    for path in sorted(folder.glob("*/trigram.candidates.jsonl.gz")):
        searched, gold = read([path]), read([path.with_name("trigram.gold.jsonl.gz")])
        near, nearest = read([path]), read([path])
        for linker, records in zip(linkers, (near, nearest), strict=True):
            for mention in by_place(records).values():
                mention.pop("links", None), mention.pop("link_names", None)
            linker.link(records)  # as `annotate` does, but some of the corpora have no text
        runs = [list(Reviser(kb).stream(each)) for each in (searched, near, nearest)]
        rows[path.parent.name] = [evaluate(gold, run, kb=kb)["link"].f1 for run in runs]
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    print("Link F1 against a catalogue that lacks most of the entities.\n")
    header = ["Corpus", "Trigrams, revised", "Near names, revised", "`annotate`"]
    print(markdown(header, [[name, *(f"{f1:.3f}" for f1 in own)] for name, own in rows.items()]))


def text(cache: Path) -> None:
    kb = open_kb(knowledge_base("wide"))

    runs = {}
    for corpus, linker in SPOTLIGHT.items():
        folder = DATA / "linkers" / corpus
        gold = by_place(read(folder.glob("*.gold.jsonl.gz")))  # each file has one linker's spans
        jsonl.write(as_records(gold), cache / f"{corpus}.gold.jsonl")
        spotlight = by_place(read([folder / f"{linker}.candidates.jsonl.gz"]))
        for tagger in TAGGERS:
            reviser = Reviser(kb)
            annotator = Annotator(None, NameLinker(kb), reviser)
            found = list(annotator.candidates(tagged(corpus, tagger, cache)))
            jsonl.write(found, cache / f"{corpus}-{tagger.lower()}.candidates.jsonl")
            revised = list(reviser.stream(found))
            runs[corpus, tagger] = gold, by_place(found), by_place(revised), spotlight
    runs["pooled", ""] = tuple(
        {(f"{run} {at[0]}", *at[1:]): m for run, own in runs.items() for at, m in own[side].items()}
        for side in range(4)
    )

    def f1(gold: dict[Place, Record], places: set[Place], *systems: dict) -> list[float]:
        wanted = as_records({at: gold[at] for at in places})
        kept = (
            {at: system.get(at) or {"start": at[1], "end": at[2], "link": None} for at in places}
            for system in systems
        )
        return [
            evaluate(wanted, as_records(each), kb=kb, labels="exact")["link"].f1 for each in kept
        ]

    whole, shared = [], []
    for run, (gold, found, revised, spotlight) in runs.items():
        before, after = f1(gold, set(gold), found, revised)
        whole.append([*run, f"{len(gold):,}", *_gain(before, after)])
        common = {at for at in gold.keys() & found.keys() if spotlight.get(at, {}).get("links")}
        before, after, peer = f1(gold, common, found, revised, spotlight)
        shared.append([*run, f"{len(common):,}", *_gain(before, after), f"{peer:.3f}"])
    header = ["Corpus", "Tagger", "Mentions", "Unrevised", "Revised"]
    print("Link F1 on all gold mentions; predictions on other spans do not count.\n")
    print(markdown(header, whole))
    print("\nLink F1 on the gold mentions that the tagger found and saved Spotlight linked.\n")
    print(markdown([*header, "Spotlight"], shared))
    qids = [link for m in runs["wikifair", "BERT"][0].values() if (link := m["link"])]
    untitled = sum(title_of(key) is None for key in kb.find(qids).keys) / len(qids)
    print(
        f"\nThe name table is small: {kb.summary.names:,} names. The tables give no title for "
        f"{untitled:.0%} of wikifair's gold QIDs, so only Spotlight can get those right."
    )


def _gain(before: float, after: float) -> list[str]:
    return [f"{before:.3f}", f"{after:.3f} ({after - before:+.3f})"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=WORK / "raw-text", metavar="FOLDER")
    parser.add_argument("sections", nargs="*", default=["text", "catalogue"])
    logging.getLogger("typelink.evaluation").setLevel(logging.ERROR)  # the last line says it once
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    for section in options.sections:
        {"text": text, "catalogue": catalogue}[section](options.cache)
        print()
