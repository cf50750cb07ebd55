"""A flat CSV with a row for each mention."""

from collections import Counter

from typelink.formats.exports.choices import choices
from typelink.formats.source import Options
from typelink.io.spreadsheet import encode_rows
from typelink.records import Entry, best

_COLUMNS = "document start end text type link link_status confidence changed tools_type tools_link"

SUFFIX = ".csv"
HEADER = encode_rows([_COLUMNS.split()])


def encode(entry: Entry, options: Options, counts: Counter[str]) -> bytes:
    """One document's rows."""
    rows = []
    for choice, mention in zip(choices(entry), entry.mentions, strict=True):
        status = "linked" if choice.link else "nil" if choice.nil else "no-candidates"
        changed = choice.fields.get("changed")
        rows.append(
            (
                entry.document.id,
                *choice[:5],
                str(choice.fields.get("link_status") or status),
                choice.confidence,
                " ".join(map(str, changed)) if isinstance(changed, list) else None,
                best(mention.types),
                best(mention.links),
            )
        )
    return encode_rows(rows)
