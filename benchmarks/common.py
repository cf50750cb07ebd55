"""What the benchmarks share: the corpora, knowledge bases built from them, and tables."""

import time
from collections.abc import Callable, Sequence

from training.data import (
    DATA,
    KB_SOURCES,
    ROOT,
    TYPELINK,
    WORK,
    Records,
    knowledge_base,
    read,
    track,
)

__all__ = ["DATA", "KB_SOURCES", "ROOT", "TYPELINK", "WORK", "knowledge_base", "read", "track"]


def fastest(*runs: Callable[[], object], repeats: int = 2) -> list[float]:
    """The best time of each, taken in turns."""
    times = [[] for _ in runs]
    for _ in range(repeats):
        for own, run in zip(times, runs, strict=True):
            started = time.perf_counter()
            run()
            own.append(time.perf_counter() - started)
    return [min(own) for own in times]


def markdown(header: list[str], rows: list[list[str]]) -> str:
    """A table as the docs hold it."""
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    lines.insert(1, "|" + "---|" * len(header))
    return "\n".join(lines)


def print_tables(tables: dict[str, Callable[[], str]], wanted: Sequence[str] = ()) -> None:
    """Make the wanted tables, or else all. Those that the speed page has are replaced there."""
    page = ROOT / "docs/speed.md"
    for name in wanted or tables:
        print(table := tables[name](), end="\n\n", flush=True)
        before, mark, rest = page.read_text("utf-8").partition(f"<!-- table: {name} -->\n")
        if mark:
            page.write_text(f"{before}{mark}{table}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")


def each_mention(records: Records, change: Callable[[dict], dict]) -> Records:
    return [d | {"mentions": [m | change(m) for m in d["mentions"]]} for d in records]


def signed(gain: float) -> str:
    return f"{round(gain, 3) + 0:+.3f}".replace("0.", ".").replace("-", "−")
