"""Whether the reasons are the real ones: take a source away, and see which changes go with it.

Of the changes that vanish when each mention is revised alone, the table gives the share that has
`document` among its first two factors; and likewise `classes`, with no knowledge base.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import DATA, knowledge_base, markdown
from typelink import Reviser
from typelink.io import jsonl
from typelink.records import Record

TRACKS = [
    "tracks/dwie/dev",
    "tracks/aida-classic/dev",
    "tracks/aida-neural/dev",
    "linkers/aquaint/relprior",
    "linkers/reuters128/blink",
    "linkers/aidadev/spotlight",
    "linkers/wikifair/refined",
]


class Share(NamedTuple):
    named: int
    vanished: int

    def __str__(self) -> str:
        return f"{self.named / self.vanished:.0%} of {self.vanished}" if self.vanished else "-"


class Faithfulness(NamedTuple):
    changes: int
    with_factors: int
    document: Share
    classes: Share


def faithfulness(path: Path, kb: Path) -> Faithfulness:
    documents = [entry.record for entry in jsonl.read(path)]
    alone = [{"text": d.get("text"), "mentions": [m]} for d in documents for m in d["mentions"]]
    revised = _mentions(Reviser(kb, explain=True, min_pair_score=1), documents)

    def share(source: str, without: list[Record]) -> Share:
        pairs = zip(revised, without, strict=True)
        vanished = [m for m, other in pairs if m["changed"] and not other["changed"]]
        leading = (m["explanation"]["factors"][:2] for m in vanished)
        named = sum(any(f["source"] == source and f["effect"] > 0 for f in two) for two in leading)
        return Share(named, len(vanished))

    changes = [m for m in revised if m["changed"]]
    return Faithfulness(
        len(changes),
        sum(bool(m["explanation"]["factors"]) for m in changes),
        share("document", _mentions(Reviser(kb), alone)),
        share("classes", _mentions(Reviser(), documents)),
    )


def _mentions(reviser: Reviser, documents: Iterable[Record]) -> list[Record]:
    return [mention for each in reviser.stream(documents) for mention in each["mentions"]]


def main() -> None:
    kb = knowledge_base("dbpedia")
    rows = [
        [name.partition("/")[2], *map(str, faithfulness(DATA / f"{name}.candidates.jsonl.gz", kb))]
        for name in TRACKS
    ]
    print(markdown(["Track", "Changes", "With factors", "`document`", "`classes`"], rows))


if __name__ == "__main__":
    main()
