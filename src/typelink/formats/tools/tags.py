"""Taggers' tags."""

import re

_PREFIXED = re.compile(r"([BIESLUM])[-_](.+)", re.DOTALL).fullmatch
_SUFFIXED = re.compile(r"(.+)[-_]([BIESLUM])", re.DOTALL).fullmatch


def split_tag(tag: str) -> tuple[str, str]:
    """A tag's place in its entity, as a letter, and its label: `B-PER`, `PER-B` or `PER`."""
    if match := _PREFIXED(tag):
        return match[1], match[2]
    if match := _SUFFIXED(tag):
        return match[2], match[1]
    return "I", tag
