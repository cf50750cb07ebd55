"""The one answer for each mention that the exports write."""

from typing import NamedTuple

from msgspec import UNSET

from typelink.records import NIL, Entry, Record, best


class Choice(NamedTuple):
    """The revised or gold answer where there is one, else the tools' best."""

    start: int
    end: int
    text: str | None
    type: str | None
    link: str | None
    nil: bool
    """Whether the answer is that there is no entity, as against no answer."""
    confidence: float | None
    """The revision's, else the linker's score."""
    fields: Record


def choices(entry: Entry) -> list[Choice]:
    """A choice for each of a record's mentions."""
    text, found = entry.document.text, []
    for mention, fields in zip(entry.mentions, entry.record["mentions"] or (), strict=True):
        link, confidence = mention.link, fields.get("confidence")
        if link is UNSET:
            link = best(mention.links)
            nil = link == NIL
            if link and isinstance(mention.links, dict):
                confidence = mention.links[link] / max(1.0, sum(mention.links.values()))
        else:
            nil = not link or link == NIL
        found.append(
            Choice(
                mention.start,
                mention.end,
                mention.text if text is None else text[mention.start : mention.end],
                (best(mention.types) if mention.type is UNSET else mention.type) or None,
                None if nil else link,
                nil,
                float(confidence) if type(confidence) in (int, float) else None,
                fields,
            )
        )
    return found
