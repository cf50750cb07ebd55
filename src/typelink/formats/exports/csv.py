"""A flat CSV with a row for each mention."""

from collections import Counter

from typelink.formats.exports.choices import final_choices
from typelink.formats.options import FormatOptions
from typelink.io.spreadsheet import Id, encode_rows
from typelink.records import NIL, Entry, best, is_nil

_COLUMNS = "document start end text type link link_status confidence changed tools_type tools_link"
_COLUMNS += " entity_id"

SUFFIX = ".csv"
HEADER = encode_rows([_COLUMNS.split()])


def encode(entry: Entry, options: FormatOptions, counts: Counter[str]) -> bytes:
    """One document's rows."""
    rows = []
    for choice, mention in zip(final_choices(entry), entry.mentions, strict=True):
        status = "linked" if choice.link else "nil" if choice.nil else "no-candidates"
        own = best(mention.links)
        changed, entity_id = choice.fields.get("changed"), choice.fields.get("entity_id")
        rows.append(
            (
                Id(entry.document.id),
                choice.start,
                choice.end,
                choice.text,
                choice.type,
                Id(choice.link or ""),
                str(choice.fields.get("link_status") or status),
                choice.confidence,
                " ".join(map(str, changed)) if isinstance(changed, list) else None,
                best(mention.types),
                NIL if own and is_nil(own) else Id(own or ""),
                Id(choice.link or "" if entity_id is None else entity_id),
            )
        )
    return encode_rows(rows)
