"""GUM's ten entity types, with a trained tagger's candidates: `python -m benchmarks.gum`.

Every fourth document is held out. The tagger is a logistic regression over frozen BERT vectors
of the gold spans; on the training documents its scores are out of fold. Link candidates come
from Wikipedia's anchors and titles, and owe nothing to GUM. Needs the heavy environment.
"""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.annotate import BERT, MEASURES, gain_rows, named_kb, scores
from benchmarks.common import DATA, KB_SOURCES, TYPELINK, WORK, markdown
from typelink import open_kb
from typelink.io import jsonl
from typelink.io.files import open_text
from typelink.records import Record
from typelink.tools import NameLinker
from typelink.tools.pooling import distribution

FOLDER = WORK / "gum"
LAYERS = 8  # the last four are tuned to CoNLL's four types
FOLDS = 4


def span_vectors(documents: list[Record]) -> np.ndarray:
    """For each mention in its sentence: its first and last tokens' vectors, and their mean."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    model = transformers.AutoModel.from_pretrained(BERT, num_hidden_layers=LAYERS).eval()
    mentions = [(each["text"], mention) for each in documents for mention in each["mentions"]]
    sentences = defaultdict(list)
    for row, (text, mention) in enumerate(mentions):
        first = text.rfind("\n", 0, mention["start"]) + 1
        sentence = text[first : mention["end"]] + text[mention["end"] :].partition("\n")[0]
        sentences[sentence].append((row, mention["start"] - first, mention["end"] - first))

    vectors = np.zeros((len(mentions), 3 * model.config.hidden_size), np.float32)
    ordered = sorted(sentences, key=len)
    for at in range(0, len(ordered), 16):
        batch = ordered[at : at + 16]
        inputs = tokenizer(batch, padding=True, return_offsets_mapping=True, return_tensors="pt")
        offsets = inputs.pop("offset_mapping").numpy()
        with torch.inference_mode():
            states = model(**inputs).last_hidden_state.numpy()
        for sentence, tokens, bounds in zip(batch, states, offsets, strict=True):
            for row, start, end in sentences[sentence]:
                own = tokens[(bounds[:, 0] < end) & (bounds[:, 1] > start)]
                vectors[row] = np.concatenate([own[0], own[-1], own.mean(axis=0)])
    return vectors


def add_types(documents: list[Record], gold: list[Record], held_out: np.ndarray) -> None:
    """Give each mention the scores of a classifier that has not seen its document."""
    from sklearn.linear_model import LogisticRegression

    if not (cache := FOLDER / "vectors.npy").exists():
        np.save(cache, span_vectors(documents))
    vectors = np.load(cache)
    mentions = [mention for document in documents for mention in document["mentions"]]
    labels = np.array([mention["type"] for document in gold for mention in document["mentions"]])
    fold = np.where(held_out, FOLDS, np.cumsum(~held_out) % FOLDS)
    fold = np.repeat(fold, [len(document["mentions"]) for document in documents])
    for number in range(FOLDS + 1):
        seen = (fold != number) & (fold != FOLDS)
        classifier = LogisticRegression(C=0.003, max_iter=500).fit(vectors[seen], labels[seen])
        rows = np.flatnonzero(fold == number)
        for row, own in zip(rows, classifier.predict_proba(vectors[rows]), strict=True):
            types = dict(zip(classifier.classes_.tolist(), own.tolist(), strict=True))
            mentions[row]["types"] = distribution(types, max(types, key=types.get))


def knowledge_base() -> Path:
    """DBpedia with the anchors, and for other names the titles that qualify them.

    "Durham" may mean `Durham,_England` or `Durham_(horse)`; a title that is the bare name weighs 5.
    """
    anchors, table = DATA / "kb/names.tsv.gz", FOLDER / "titles.tsv"
    if not table.exists():
        with open_text(anchors) as lines:
            listed = {line.partition("\t")[0].replace(" ", "_") for line in lines}
        with open_text(DATA / "kb" / KB_SOURCES["dbpedia"]["types"]) as lines:
            titles = {line.partition("\t")[0] for line in lines}
        weights = {}
        for title in sorted(titles):
            name = re.sub(r"(_\(.*\)|,_.*)$", "", title)
            if name != title and name.strip("_") and name not in listed:
                weights[name, title] = 1
                if name in titles:
                    weights[name, name] = 5
        rows = (f"{n.replace('_', ' ')}\t{title}\t{w}\n" for (n, title), w in weights.items())
        table.write_text("".join(rows), encoding="utf-8")
    return named_kb(FOLDER / "dbpedia.kb", [anchors, table])


def prepare(kb: Path) -> None:
    """Write the candidates and the gold data of both splits."""
    gold = [entry.record for entry in jsonl.read(DATA / "corpora/gum.gold.jsonl.gz")]
    placing = ("start", "end", "text")
    documents = [
        each | {"mentions": [{key: own[key] for key in placing} for own in each["mentions"]]}
        for each in gold
    ]
    held_out = np.arange(len(gold)) % 4 == 3
    add_types(documents, gold, held_out)
    NameLinker(open_kb(kb)).link(documents)
    for split, chosen in (("train", ~held_out), ("test", held_out)):
        for kind, records in (("gold", gold), ("candidates", documents)):
            own = (records[at] for at in np.flatnonzero(chosen))
            jsonl.write(own, FOLDER / f"{split}.{kind}.jsonl")


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    kb, model = knowledge_base(), FOLDER / "model.json"
    gold, candidates = FOLDER / "test.gold.jsonl", FOLDER / "test.candidates.jsonl"
    if not candidates.exists():
        prepare(kb)
    training = [f"--{kind}={FOLDER / f'train.{kind}.jsonl'}" for kind in ("gold", "candidates")]
    subprocess.run([*TYPELINK, "fit", *training, f"--kb={kb}", f"--output={model}"], check=True)
    print(
        markdown(
            ["Method", *(f"{m} F1" for m in MEASURES)],
            gain_rows(scores(gold, candidates, kb, model)),
        )
    )
    held = [entry.mentions for entry in jsonl.read(candidates)]
    linked = [bool(mention.links) for mentions in held for mention in mentions]
    print(
        f"\n{len(linked):,} mentions in {len(held)} held-out documents; "
        f"{np.mean(linked):.0%} have link candidates."
    )


if __name__ == "__main__":
    main()
