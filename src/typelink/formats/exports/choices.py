"""The one answer for each mention that the exports write."""

from collections import Counter
from collections.abc import Sequence

from msgspec import UNSET, Struct

from typelink.formats.draft import Span
from typelink.records import Entry, Record, best, is_nil


class Choice(Struct, gc=False):
    """The revised or gold answer where there is one, else the tools' best."""

    start: int
    end: int
    text: str | None
    type: str | None
    link: str | None
    nil: bool
    """Whether the answer is that there is no entity, as against no answer."""
    confidence: float | None
    """The revision's, else the linker's score, unless that is a rank, a distance or negative."""
    fields: Record

    @property
    def span(self) -> Span:
        return self.start, self.end


def final_choices(entry: Entry) -> list[Choice]:
    """A choice for each of a record's mentions."""
    text, found = entry.document.text, []
    for mention, fields in zip(entry.mentions, entry.record["mentions"] or (), strict=True):
        link, confidence = mention.link, fields.get("confidence")
        if link is UNSET:
            link = best(mention.links)
            nil = link is not None and is_nil(link)
            if link is not None and type(scores := mention.links) is dict:
                values = scores.values()
                confidence = scores[link] / max(1.0, sum(values)) if min(values) >= 0 else None
        else:
            nil = is_nil(link)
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


def distinct_spans(chosen: list[Choice], numbers: Sequence[int], counts: Counter[str]) -> list[int]:
    """Of some choices, the first at each span: a span is one node, and two links are aliases."""
    first = {(chosen[n].start, chosen[n].end): n for n in reversed(numbers)}
    counts["unwritten"] += len(numbers) - len(first)
    return sorted(first.values())
