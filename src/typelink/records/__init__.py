"""Documents and mentions: their fields, and the checks that every record passes.

A record is the user's own JSON object, a plain dict with whatever fields it came with.
A `Document` is a checked, typed view of the fields that typelink reads.
"""

from typelink.records.candidates import (
    MAX_CANDIDATES,
    NIL,
    Candidates,
    Distances,
    Ranking,
    best,
    is_nil,
    own_nil_id,
    scored,
)
from typelink.records.checks import Check, batches, check, check_all
from typelink.records.fields import (
    LOCAL_ID,
    MAX_MENTIONS,
    REGISTRY_ID,
    Chain,
    Document,
    Entry,
    Frame,
    Labeling,
    Mention,
    Record,
    Relation,
)
from typelink.records.plain import plain_value
from typelink.records.unread import Unread

__all__ = [
    "LOCAL_ID",
    "MAX_CANDIDATES",
    "MAX_MENTIONS",
    "NIL",
    "REGISTRY_ID",
    "Candidates",
    "Chain",
    "Check",
    "Distances",
    "Document",
    "Entry",
    "Frame",
    "Labeling",
    "Mention",
    "Ranking",
    "Record",
    "Relation",
    "Unread",
    "batches",
    "best",
    "check",
    "check_all",
    "is_nil",
    "own_nil_id",
    "plain_value",
    "scored",
]
