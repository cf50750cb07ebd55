"""A mention's words, and what stands around them."""

from typelink.records.fields import Entry, Mention


def surface(mention: Mention, text: str | None) -> str:
    """The words of a mention, or its offsets where the record has none."""
    if text is not None:
        return text[mention.start : mention.end]
    return mention.text or f"[{mention.start}–{mention.end}]"


def in_context(entry: Entry, index: int, width: int) -> str:
    """A mention in [[brackets]] on one line, with `width` characters of the text on each side, or
    else with the mentions around it."""
    mention, text = entry.mentions[index], entry.document.text
    marked = f"[[{surface(mention, text)}]]"
    if text is None:
        near = [surface(each, None) for each in entry.mentions[max(0, index - 5) : index + 6]]
        near[min(index, 5)] = marked
        return " ".join(" … ".join(near).split())
    lead = text[max(0, mention.start - width) : mention.start]
    return " ".join(f"{lead}{marked}{text[mention.end : mention.end + width]}".split())
