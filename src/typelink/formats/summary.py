"""The closing summary of a conversion."""

from collections import Counter

UNREAD = "unread "
"""How the key begins that counts a field of the input that was left out."""

_SHOWN_FIELDS = 12
_NOTES = {
    "no linker": "Documents that the linker's file lacks: {:,}.",
    "no tagger": "Documents that only the linker's file has, left out: {:,}.",
    "unplaced": "Names that are not in their text, listed in the records' `unplaced`: {:,}.",
    "unplaced relations": "Relations whose ends are not two mentions, left out: {:,}.",
    "wrong anchor": "Phrases whose anchorOf and offsets disagree, kept: {:,}.",
    "bad iri": "Invalid escapes in IRIs, percent-encoded: {:,}.",
    "not entities": "Dates, numbers and loose pronouns, left out: {:,}.",
    "unwritten": "Mentions that the format has no place for, left out: {:,}.",
    "no edge": "Relations with a date, a number or a loose pronoun at an end, left out: {:,}.",
    "textless": "Documents with no text, which GERBIL needs (see --text): {:,}.",
}


class ConversionSummary:
    """What a conversion counted. Summaries add with `+`."""

    def __init__(self, counts: Counter[str]) -> None:
        self.counts = counts

    def __add__(self, other: "ConversionSummary") -> "ConversionSummary":
        return ConversionSummary(self.counts + other.counts)

    def __str__(self) -> str:
        count = self.counts
        lines = [f"Documents: {count['documents']:,}; mentions: {count['mentions']:,}."]
        if count["merged"]:
            lines.append(
                f"Paired spans: {count['exact']:,} equal, {count['loose']:,} different. "
                f"Unpaired: {count['tagger only']:,} of the tagger's (kept), "
                f"{count['linker only'] + count['linker kept']:,} of the linker's "
                f"({'kept' if count['linker kept'] else 'left out'})."
            )
        notes = [note.format(count[key]) for key, note in _NOTES.items() if count[key]]
        if unread := [key for key, _ in count.most_common() if key.startswith(UNREAD)]:
            shown = (repr(key.removeprefix(UNREAD)[:40]) for key in unread[:_SHOWN_FIELDS])
            notes.append(f"Fields that were not read ({len(unread):,}): {', '.join(shown)}.")
        return "\n".join(lines + notes)
