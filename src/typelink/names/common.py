"""Words that many names share, so that they tell little of who or what is meant."""

from functools import cache
from importlib import resources

from typelink.names.forms import fold

PRONOUNS = frozenset(
    """i me my mine myself you your yours yourself yourselves he him his himself she her hers
    herself it its itself we us our ours ourselves they them their theirs themselves""".split()  # noqa: SIM905
)


@cache
def common_words(section: str) -> frozenset[str]:
    """The folded words of a section of `common.txt`: `people`, `things`, `sport`, `prose`."""
    text = (resources.files("typelink.names") / "common.txt").read_text("utf-8")
    return frozenset(fold(text.partition(f"[{section}]")[2].partition("[")[0]).split())
