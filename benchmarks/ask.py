"""What `--ask` gains on ranked priors. No language model runs: the judge replays the saved choices
of GPT among the same candidates (`chatel`).

    python -m benchmarks.ask
"""

from collections.abc import Callable

import numpy as np

from benchmarks.common import knowledge_base, markdown, read, signed
from typelink import Model, Reviser, evaluate

CORPORA = ("aquaint", "oke2015", "reuters128", "rss500")
SHARES = (0.05, 0.1, 0.2, 0.5)


class Replay:
    def __init__(self, corpus: str) -> None:
        self._saved = {
            (record["id"], each["start"], each["end"]): next(iter(each.get("links") or ()), None)
            for record in read(f"{corpus}/chatel")
            for each in record["mentions"]
        }

    def answer(self, questions: list) -> list[str | None]:
        asked = [(each.document, each.document["mentions"][each.mention]) for each in questions]
        return [self._saved.get((d["id"], m["start"], m["end"])) for d, m in asked]


def measure(share: float, model_for: Callable[[str], Model | None], kb, apart: bool = False):
    """Link F1 of the pooled tracks, and the share of their mentions that was asked about.
    `apart` revises each document by itself, as the service does."""
    counts = np.zeros(5)
    for corpus in CORPORA:
        name = f"{corpus}/relprior"
        reviser = Reviser(kb, model_for(name), ask=Replay(corpus), ask_share=share)
        revised = list(map(reviser.revise, read(name)) if apart else reviser.stream(read(name)))
        link, summary = evaluate(read(name, "gold"), revised, kb=kb)["link"], reviser.summary
        counts += link.tp, link.fp, link.fn, summary.questions, summary.mentions
    right, wrong, missed, questions, mentions = counts
    return 2 * right / (2 * right + wrong + missed), questions / mentions


def table(model_for: Callable[[str], Model | None] = lambda track: None, kb=None) -> str:
    """`model_for` gives the model for a track such as `rss500/relprior`; None is the packaged."""
    kb = kb or knowledge_base("wide")
    plain, _ = measure(0, model_for, kb)
    rows = [["0", "0%", f"{plain:.3f}", ""]]
    for share, apart in [*((share, False) for share in SHARES), (0.2, True)]:
        f1, asked = measure(share, model_for, kb, apart)
        label = f"{share}{', a document at a time' * apart}"
        rows.append([label, f"{asked:.0%}", f"{f1:.3f}", signed(f1 - plain)])
    return markdown(["`--ask-share`", "Questions for each mention", "Link F1", "Gain"], rows)


if __name__ == "__main__":
    print(table())
