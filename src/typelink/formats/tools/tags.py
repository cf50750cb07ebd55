"""Taggers' tags and the words that they mistake for names."""

import re

_PREFIXED = re.compile(r"([BIESLUM])[-_](.+)", re.DOTALL).fullmatch
_SUFFIXED = re.compile(r"(.+)[-_]([BIESLUM])", re.DOTALL).fullmatch

PRONOUNS = frozenset(
    """i me my mine myself you your yours yourself yourselves he him his himself she her hers
    herself it its itself we us our ours ourselves they them their theirs themselves""".split()  # noqa: SIM905
)


def split_tag(tag: str) -> tuple[str, str]:
    """A tag's place in its entity, as a letter, and its label: `B-PER`, `PER-B` or `PER`."""
    if match := _PREFIXED(tag):
        return match[1], match[2]
    if match := _SUFFIXED(tag):
        return match[2], match[1]
    return "I", tag
