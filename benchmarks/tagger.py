"""`annotate` with a Hugging Face tagger, against that library's pipeline and the exact model.

    python -m benchmarks.tagger [speed] [accuracy]

Needs the heavy environment. Run it on an idle machine: a busy one slows torch the most.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable

from benchmarks.annotate import BERT, articles
from benchmarks.common import TYPELINK, WORK, fastest, knowledge_base, markdown, read
from typelink import Reviser, evaluate
from typelink.io import jsonl
from typelink.records import best
from typelink.tools import Annotator, HuggingFaceTagger, NameLinker

# The pipeline at its best on a CPU: no text is cut, and windows overlap by an eighth, like ours.
PIPELINE = {"model": BERT, "aggregation_strategy": "first", "stride": 62, "device": "cpu"}
PIPELINE_SCRIPT = f"""
import json, sys, transformers
texts = [json.loads(line)["text"] for line in open(sys.argv[1], encoding="utf-8")]
pipeline = transformers.pipeline("ner", **{PIPELINE!r})
for entities in pipeline(texts, batch_size=int(sys.argv[2])):
    print(json.dumps(entities, default=float))
"""
CORPORA = ["oke/rel", "oke2015/blink", "aquaint/blink", "reuters128/blink", "wikifair/rel"]
"""Those with text that may be tuned on. Only OKE's gold has types."""


def speed() -> str:
    """Whole processes, with the model downloaded already."""
    texts = [article["text"] for article in articles(whole=True)]
    lines = [line for text in texts[:15] for line in text.splitlines() if line.strip()]
    kb, path = knowledge_base("wide"), WORK / "tagger-input.jsonl"
    annotate = [*TYPELINK, "annotate", path, f"--tagger=hf:{BERT}", f"--kb={kb}"]
    rows = []
    with tempfile.TemporaryDirectory() as cache:

        def process(*command: object) -> Callable[[], object]:
            environment = os.environ | {"TYPELINK_CACHE": cache}
            arguments = list(map(str, command))
            return lambda: subprocess.run(
                arguments, check=True, capture_output=True, env=environment
            )

        subprocess.run([*TYPELINK, "compile"], check=True, capture_output=True)
        for name, some, batch_size in [
            ("First run, which converts: 1 article", texts[:1], 1),
            ("1 article", texts[:1], 1),
            ("40 articles", texts[:40], 1),
            (f"{len(lines)} sentences", lines, 8),
        ]:
            jsonl.write([{"text": text} for text in some], path)
            pipeline = process(sys.executable, "-c", PIPELINE_SCRIPT, path, batch_size)
            peer, ours = fastest(pipeline, process(*annotate), repeats=1)
            words = sum(len(text.split()) for text in some)
            rows.append([name, f"{words:,}", f"{peer:.1f}", f"{ours:.1f}", f"{peer / ours:.1f}"])
    return markdown(["Input", "Words", "`pipeline`, s", "`annotate`, s", "Times as fast"], rows)


def accuracy() -> str:
    """From raw text, with the name table as the linker."""
    kb, rows = knowledge_base("wide"), []
    reviser = Reviser(kb)
    taggers = [HuggingFaceTagger(BERT, exact=exact) for exact in (True, False)]
    assert not taggers[1].exact
    for corpus in CORPORA:
        texts = [{"id": each["id"], "text": each["text"]} for each in read(corpus)]
        runs = [list(Annotator(t, NameLinker(reviser.kb), reviser).stream(texts)) for t in taggers]
        measure = "type+link" if corpus.startswith("oke") else "link"
        exact, fast = (evaluate(read(corpus, "gold"), run, kb=kb)[measure].f1 for run in runs)
        theirs, ours = (
            {(d["id"], m["start"], m["end"], best(m["types"])) for d in run for m in d["mentions"]}
            for run in runs
        )
        kept = f"{len(theirs & ours) / len(theirs):.1%} of {len(theirs):,}"
        name = corpus.split("/")[0]
        rows.append([name, measure, f"{exact:.4f}", f"{fast - exact:+.4f}", kept])
    return markdown(["Corpus", "Measure", "Exact, F1", "8-bit", "Same span and type"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, accuracy)}
    for wanted in sys.argv[1:] or parts:
        print(parts[wanted](), end="\n\n", flush=True)
