"""Free-form labels, and fitting with no gold data: `python -m benchmarks.labels [TABLE...]`."""

import argparse
import logging
import random
import re
from collections import Counter, defaultdict

from benchmarks.common import DATA, WORK, markdown, track
from typelink import Reviser, build_kb, evaluate, fit, open_kb
from typelink.io import jsonl

KB = DATA / "kb"
SOURCES = {
    "wide": {
        "types": [KB / "dbpedia-types.tsv.gz", KB / "more-types.tsv.gz"],
        "taxonomy": KB / "dbpedia-taxonomy.tsv",
        "same_as": [KB / "wikidata-same-as.tsv.gz", KB / "more-same-as.tsv.gz"],
    },
    "mesh": {
        "types": KB / "mesh-types.tsv.gz",
        "taxonomy": KB / "mesh-taxonomy.tsv.gz",
        "labels": KB / "mesh-labels.tsv.gz",
    },
}
OPEN_LABELS = ("aquaint", "oke2015", "reuters128")
MEASURES = ("type", "link", "type+link")


def knowledge_base(name, folder=WORK):
    path = folder / f"labels-{name}.kb"
    folder.mkdir(parents=True, exist_ok=True)
    return open_kb(path) if path.exists() else build_kb(path, **SOURCES[name])


def read(path):
    return [entry.record for entry in jsonl.read(path)]


def with_mentions(documents, change):
    """Copies of documents, with `change(document, mention)` added to each mention."""
    return [d | {"mentions": [m | change(d, m) for m in d["mentions"]]} for d in documents]


def scores(gold, candidates, kb, **options):
    revised = list(Reviser(kb, **options).stream(candidates))
    exact = evaluate(gold, revised, kb=kb, labels="exact")
    return {name: exact[name] for name in MEASURES if name in exact}


def narrowest(kb, link):
    """An entity's narrowest class, or None."""
    classes = kb.classes_of([link])[0] if link else ()
    return max(sorted(classes), key=lambda name: len(kb.close([name])), default=None)


def as_words(name):
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()


def answers(gold):
    return {(d["id"], m["start"], m["end"]): m for d in gold for m in d["mentions"]}


def open_labels(kb):
    """Pooled link F1, by what the mentions have for types."""
    gold, candidates = (
        [
            d | {"id": f"{name}/{d['id']}"}
            for name in OPEN_LABELS
            for d in read(DATA / "open-labels" / f"{name}.{kind}.jsonl.gz")
        ]
        for kind in ("gold", "candidates")
    )
    right = answers(gold)

    def from_gold(d, m):
        name = narrowest(kb, right.get((d["id"], m["start"], m["end"]), {}).get("link"))
        return {"types": name and as_words(name)}

    runs = {
        "The linker alone": (candidates, "tools"),
        "No types": (with_mentions(candidates, lambda d, m: {"types": None}), "contextual"),
        "The language model's labels": (candidates, "contextual"),
        "Labels from the gold entities' classes": (
            with_mentions(candidates, from_gold),
            "contextual",
        ),
    }
    return {
        name: scores(gold, documents, kb, method=method)["link"].f1
        for name, (documents, method) in runs.items()
    }


def namesakes(kb, pairs=300):
    """How often a class's name picks its entity, scored .45, over a rival of the same broad kind
    that is scored .5. The entities are made up, and the classes are DBpedia's."""
    chance, shares = random.Random(0), {}
    above = {name: kb.close([name]) for name in sorted(kb.class_names())}
    titles = {
        "alike": ("Quarlowe_(Zenda)", "Quarlowe_(Oz)"),
        "the rival's is the mention": ("Quarlowe", "Quarlowe_(Oz)"),
    }
    reviser = Reviser(kb)
    for root in ("Person", "Place", "Work", "Organisation"):
        names = [name for name, ups in above.items() if root in ups - {name}]
        unlike = [(a, b) for a in names for b in names if a not in above[b] and b not in above[a]]
        drawn = chance.sample(unlike, pairs)
        for kind, (wrong, right) in titles.items():
            documents = [
                {"mentions": [{
                    "start": 0, "end": 8, "text": "Quarlowe", "types": as_words(own),
                    "links": {wrong: 0.5, right: 0.45}, "classes": {wrong: [other], right: [own]},
                }]}
                for own, other in drawn
            ]  # fmt: skip
            links = [d["mentions"][0]["link"] for d in reviser.stream(documents)]
            shares[root, kind] = links.count(right) / pairs
    return shares


def halves(kb, gold, candidates, with_gold=True):
    """Scores on the second half of the documents, by what was fitted on the first."""
    half = len(candidates) // 2
    first = {d["id"] for d in candidates[:half]}
    known, rest = ([d for d in gold if (d["id"] in first) == side] for side in (True, False))
    runs = {
        "tools": {"method": "tools"},
        "no fitting": {},
        "fitted with no gold": {"model": fit(kb, candidates=candidates[:half])},
    }
    if with_gold:
        runs["fitted with gold"] = {"model": fit(kb, gold=known, candidates=candidates[:half])}
    return {name: scores(rest, candidates[half:], kb, **options) for name, options in runs.items()}


def bc5cdr(kb, with_gold=True):
    return halves(kb, read(track("bc5cdr/dev", "gold")), read(track("bc5cdr/dev")), with_gold)


def hundred_labels(kb, with_gold=True):
    """DWIE's links, with a made-up tagger of the 100 commonest classes that errs 1 time in 5."""
    gold, chance = read(track("dwie/train", "gold"))[:240], random.Random(0)
    kinds = {m.get("link"): None for d in gold for m in d["mentions"]}
    kinds = {link: narrowest(kb, link) for link in kinds}
    common = Counter(filter(None, kinds.values())).most_common(100)
    labels = {name: as_words(name) for name, _ in common}
    gold = [
        d | {"mentions": [m for m in d["mentions"] if kinds[m.get("link")] in labels]} for d in gold
    ]
    gold = with_mentions(gold, lambda d, m: {"type": labels[kinds[m["link"]]]})
    right = answers(gold)

    def tag(d, m):
        true = right[d["id"], m["start"], m["end"]]["type"]
        other = chance.choice(sorted({*labels.values()} - {true}))
        first, second = (true, other) if chance.random() < 0.8 else (other, true)
        score = chance.uniform(0.5, 0.95 if first == true else 0.7)
        return {"types": {first: score, second: 1 - score}}

    candidates = [
        d | {"mentions": [m for m in d["mentions"] if (d["id"], m["start"], m["end"]) in right]}
        for d in read(track("dwie/train"))[:240]
    ]
    return halves(kb, gold, with_mentions(candidates, tag), with_gold)


def chemicals_only(kb, with_gold=True, folder=WORK):
    """BC5CDR against a catalogue with no diseases, and half of the chemicals that it mentions.
    The linker offers the nearest names that are left."""
    gold, candidates = read(track("bc5cdr/dev", "gold")), read(track("bc5cdr/dev"))
    names = {k: v for d in candidates for m in d["mentions"] for k, v in m["link_names"].items()}
    chance = random.Random(0)
    kept = {
        link: classes
        for link, classes in zip(sorted(names), kb.classes_of(sorted(names)), strict=True)
        if "D" in classes and "C" not in classes and chance.random() < 0.5
    }
    index = defaultdict(list)
    for link in kept:
        for trigram in trigrams(names[link]):
            index[trigram].append(link)
    sizes, found = {link: len(trigrams(names[link])) for link in kept}, {}

    def nearest(d, m):
        if (text := m["text"].lower()) not in found:
            own = trigrams(text)
            shared = Counter(link for trigram in sorted(own) for link in index[trigram])
            cosines = Counter({k: n / (len(own) * sizes[k]) ** 0.5 for k, n in shared.items()})
            found[text] = dict(cosines.most_common(5))
        return {"links": found[text], "link_names": {k: names[k] for k in found[text]}}

    direct = folder / "labels-chemicals.tsv"
    direct.write_text("".join("\t".join([k, *sorted(v)]) + "\n" for k, v in kept.items()))
    used = frozenset().union(*kept.values())
    tables = {
        "taxonomy": [(k, *sorted(kb.close([k]) - {k})) for k in sorted(used)],
        "labels": [(k, *v) for k, v in kb.class_names().items() if k in used],
    }
    for role, rows in tables.items():
        text = "".join("\t".join(row) + "\n" for row in rows if len(row) > 1)
        direct.with_suffix(f".{role}.tsv").write_text(text, "utf-8")
    sources = {role: direct.with_suffix(f".{role}.tsv") for role in tables}
    small = build_kb(direct.with_suffix(".kb"), types=direct, **sources)
    gold = with_mentions(gold, lambda d, m: {} if m.get("link") in kept else {"link": None})
    return halves(small, gold, with_mentions(candidates, nearest), with_gold)


def trigrams(text):
    padded = f" {text.lower()} "
    return {padded[at : at + 3] for at in range(len(text))}


FITTED = {
    "bc5cdr": ("BC5CDR with MeSH", bc5cdr, "mesh"),
    "hundred": ("100 labels", hundred_labels, "wide"),
    "sparse": ("A catalogue that lacks most entities", chemicals_only, "mesh"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"namesakes, open, {', '.join(FITTED)}"
    )
    parser.add_argument("--no-gold", action="store_true", help="skip the slow fits with gold")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    wanted = options.tables or ["namesakes", "open", *FITTED]
    if "namesakes" in wanted:
        shares = namesakes(knowledge_base("wide"))
        rows = [[*case, f"{share:.0%}"] for case, share in shares.items()]
        print(markdown(["Two namesakes under", "Their titles", "Picked"], rows), end="\n\n")
    if "open" in wanted:
        rows = [[name, f"{f1:.3f}"] for name, f1 in open_labels(knowledge_base("wide")).items()]
        print(markdown(["Open labels, pooled", "Link F1"], rows), end="\n\n")
    rows = []
    for title, run, kb in (FITTED[name] for name in wanted if name in FITTED):
        results = run(knowledge_base(kb), not options.no_gold)
        tools = results.pop("tools")
        columns = [*((name, "f1") for name in MEASURES), ("link", "recall")]
        base = [getattr(tools[name], part) for name, part in columns]
        rows.append([title, "tools", *(f"{each:.3f}" for each in base)])
        for name, result in results.items():
            own = [getattr(result[name], part) for name, part in columns]
            rows.append(["", name, *(f"{a - b:+.3f}" for a, b in zip(own, base, strict=True))])
    if rows:
        print(markdown(["Data", "Run", "Type F1", "Link F1", "Type+link F1", "Link recall"], rows))


if __name__ == "__main__":
    main()
