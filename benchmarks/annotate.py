"""What the spaCy component costs on MEANTIME's text, and helpers for running real taggers.

    python -m benchmarks.annotate

Needs the heavy environment.
"""

from pathlib import Path

from benchmarks.common import DATA, KB_SOURCES, WORK, fastest, markdown, track
from typelink import Reviser, build_kb, evaluate
from typelink.io import jsonl
from typelink.methods.registry import METHODS
from typelink.records import Record

BERT, SPACY = "dslim/bert-base-NER", "en_core_web_sm"
TAGGERS = {"bert": f"hf:{BERT}", "spacy": f"spacy:{SPACY}"}
MEASURES = ["type", "link", "type+link"]


def named_kb(path: Path, names: list[Path]) -> Path:
    """The DBpedia table with name tables, built on first use."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        tables = {role: [DATA / "kb" / file] for role, file in KB_SOURCES["dbpedia"].items()}
        build_kb(path, names=names, **tables)
    return path


def anchors_kb(folder: Path = WORK) -> Path:
    """The DBpedia table with Wikipedia's anchor priors."""
    return named_kb(folder / "dbpedia-names.kb", [DATA / "kb/names.tsv.gz"])


def articles(*, whole: bool) -> list[Record]:
    """MEANTIME's raw text: whole, or up to the last sentence that its makers annotated."""
    records = []
    for record, _, mentions, _ in jsonl.read(track("meantime-bert/test")):
        text = record["text"]
        rest = text[max(mention.end for mention in mentions) :].partition("\n")[2]
        records.append({"id": record["id"], "text": text if whole else text.removesuffix(rest)})
    return records


def scores(
    gold: Path, candidates: Path, kb: Path, model=None, scope="all"
) -> dict[str, list[float]]:
    """For each method, the F1 of each measure."""
    table = {}
    for method in METHODS:
        revised = Reviser(kb, model, method).stream(
            entry.record for entry in jsonl.read(candidates)
        )
        results = evaluate(gold, revised, kb=kb, scope=scope)
        table[method] = [results[measure].f1 for measure in MEASURES]
    return table


def gain_rows(table: dict[str, list[float]]) -> list[list[str]]:
    """Each method's scores, with its gain over the tools."""
    return [
        [f"`{method}`"]
        + [
            f"{f1:.3f}" + ("" if method == "tools" else f" ({f1 - base:+.3f})")
            for f1, base in zip(own, table["tools"], strict=True)
        ]
        for method, own in table.items()
    ]


def spacy() -> str:
    from spacy import load

    nlp = load(SPACY)
    texts = [article["text"] for article in articles(whole=True)]
    docs = []
    (tagging,) = fastest(lambda: docs.extend(nlp.pipe(texts, batch_size=32)), repeats=1)
    long = [(doc, doc.ents) for doc in docs if len(doc.ents) >= 20]
    tagging *= sum(len(doc) for doc, _ in long) / sum(map(len, docs))
    mentions = sum(len(entities) for _, entities in long)

    def fresh():
        for doc, entities in long:
            doc.ents = entities
            yield doc

    def compare(name: str, **config: object) -> list[str]:
        config |= {"kb": str(anchors_kb()), "linker": "names"}
        component = nlp.create_pipe("typelink", config=config)
        restoring, single, batch = fastest(
            lambda: list(fresh()),
            lambda: list(map(component, fresh())),
            lambda: list(component.pipe(fresh())),
            repeats=4,
        )
        single, batch = single - restoring, batch - restoring
        costs = [f"{each / mentions * 1e6:.0f}" for each in (single, batch)]
        return [name, *costs, f"{single / batch:.2f}", f"{batch / tagging:.1%}"]

    rows = [compare("default"), compare("`alternatives` off", alternatives=False)]
    header = ["One doc, µs a mention", "`pipe`, µs a mention", "Ratio", f"`pipe`, of `{SPACY}`"]
    return markdown([f"Component, {len(long)} docs of 20 mentions or more", *header], rows)


if __name__ == "__main__":
    print(spacy())
