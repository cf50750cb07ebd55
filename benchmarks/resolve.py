"""Resolving against a loop that only reads and writes JSON, and one day against a registry."""

import shutil
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from benchmarks.common import TYPELINK, WORK, knowledge_base, markdown, read
from benchmarks.revise import OUTPUT, json_loop, once, stored, watched
from typelink import resolve, revise

SIZES = 100_000, 1_000_000
DAY = 20_000


def word(number: int) -> str:
    """A made-up name for each number."""
    return "".join("bdfgklmnrv"[int(digit)] + "aeo"[at % 3] for at, digit in enumerate(str(number)))


def documents(mentions: int) -> Iterator[dict]:
    """Revised news over and over. Half of the names change each time, for new entities."""
    given = read("general/aida/trigram") + read("general/dwie/trigram")
    real = revise(given, kb=knowledge_base("general"))
    for number, record in enumerate(cycle(real)):
        if mentions <= 0:
            return
        ending = word(number // len(real))
        own = [
            each | {"text": each["text"] + ending * (ord(each["text"][-1]) % 2)}
            for each in record["mentions"][:mentions]
        ]
        mentions -= len(own)
        yield {"id": f"d{number}", "mentions": own}


def registry(entities: int) -> Path:
    path = WORK / f"entities-{entities}.registry"
    for first in () if path.exists() else range(0, entities, 100_000):
        mentions = [
            {"start": n, "end": n + 1, "text": f"{word(n)} Quill", "entity_id": f"local:{n}"}
            for n in range(first, first + 100_000)
        ]
        records = ({"mentions": mentions[at : at + 20]} for at in range(0, len(mentions), 20))
        resolve(records, registry=path)
    return path


def command(path: Path, *flags: object) -> list:
    return [*TYPELINK, "resolve", path, "-o", OUTPUT, *flags]


def main() -> None:
    rows, scratch = [], WORK / "scratch.registry"
    for size in SIZES:
        path = stored(f"revised-{size}", documents(size))
        loop = once(json_loop(path))
        for name, flags in {"no registry": [], "a new registry": ["--registry", scratch]}.items():
            scratch.unlink(missing_ok=True)
            cost = once(command(path, "--workers=1", *flags))
            scratch.unlink(missing_ok=True)
            megabytes = watched(command(path, *flags))[1]
            figures = f"{cost.cpu:.1f}", f"{cost.cpu / loop.cpu:.1f}", f"{megabytes:,.0f}"
            rows.append([f"{size:,}", name, *figures])
    print(markdown(["Mentions", "With", "CPU seconds", "Times the `json` loop", "MB"], rows), "\n")

    rows = []
    for size in SIZES:
        rows.append([f"{size:,}"])
        for day in DAY, 10 * DAY:
            shutil.copy(registry(size), scratch)
            path = stored(f"day-{day}", documents(day))
            cost = once(command(path, "--workers=1", "--registry", scratch))
            rows[-1].append(f"{cost.cpu:.1f}")
    days = [f"CPU seconds to add {day:,} mentions" for day in (DAY, 10 * DAY)]
    print(markdown(["Entities in the registry", *days], rows))


if __name__ == "__main__":
    main()
