"""What `--ask` gains on ranked priors. No language model runs: the judge replays the saved choices
of GPT among the same candidates (`chatel`).

    python -m benchmarks.ask
"""

import numpy as np

from benchmarks.common import markdown, read, signed
from benchmarks.transfer import PRIORS, kb_for, plain, without
from typelink import Reviser, evaluate

SHARES = (0.05, 0.1, 0.2, 0.5)


class Replay:
    def __init__(self, track: str) -> None:
        self._saved = {
            (record["id"], each["start"], each["end"]): next(iter(each.get("links") or ()), None)
            for record in read(track.replace("relprior", "chatel"))
            for each in record["mentions"]
        }

    def answer(self, questions: list) -> list[str | None]:
        asked = [(each.document, each.document["mentions"][each.mention]) for each in questions]
        return [self._saved.get((d["id"], m["start"], m["end"])) for d, m in asked]


def measure(share: float, apart: bool = False) -> tuple[float, float]:
    """Link F1 of the pooled tracks, and the share of their mentions that was asked about.
    `apart` revises each document by itself, as the service does."""
    counts = np.zeros(5)
    for name in PRIORS:
        with without(name):
            reviser = Reviser(kb_for(name), ask=Replay(name), ask_share=share)
        revised = list(map(reviser.revise, read(name)) if apart else reviser.stream(read(name)))
        link = evaluate(read(name, "gold"), revised, kb=kb_for(name))["link"]
        counts += link.tp, link.fp, link.fn, reviser.summary.questions, reviser.summary.mentions
    right, wrong, missed, questions, mentions = counts
    return 2 * right / (2 * right + wrong + missed), questions / mentions


def table() -> str:
    """Each corpus is left out of the model."""
    unasked, _ = measure(0)
    rows = [["0", "0%", plain(unasked), ""]]
    for share, apart in [*((share, False) for share in SHARES), (0.2, True)]:
        f1, asked = measure(share, apart)
        label = f"{share}{', a document at a time' * apart}"
        rows.append([label, f"{asked:.0%}", plain(f1), signed(f1 - unasked)])
    return markdown(["`--ask-share`", "Mentions asked about", "Link F1", "Gain"], rows)


if __name__ == "__main__":
    print(table())
