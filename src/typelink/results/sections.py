"""Revising a very long document a section at a time, so that memory stays bounded."""

from collections.abc import Callable, Sequence

from typelink.errors import InputError
from typelink.records import Entry, Record
from typelink.results.summary import Summary

SECTION = 20_000
"""Mentions. Chains, frames and relations may span any two, so a document with those stays whole."""

Revise = Callable[[Sequence[Entry]], tuple[list[Record], Summary]]


def _is_long(entry: Entry) -> bool:
    document = entry.document
    layered = document.coreference or document.frames or document.relations
    return len(entry.mentions) > SECTION and not layered


def revise_all(
    entries: Sequence[Entry], revise: Revise, explained: bool
) -> tuple[list[Record], Summary]:
    """Revise a batch at once or, if any of its documents is very long, one after the other."""
    if not any(map(_is_long, entries)):
        return revise(entries)
    done = [_in_sections(e, revise, explained) if _is_long(e) else revise([e]) for e in entries]
    return [records[0] for records, _ in done], sum((summary for _, summary in done), Summary())


def _in_sections(entry: Entry, revise: Revise, explained: bool) -> tuple[list[Record], Summary]:
    mentions: list[Record] = []
    summary = Summary()
    for first in range(0, len(entry.mentions), SECTION):
        part = slice(first, first + SECTION)
        record = {"mentions": entry.record["mentions"][part]}
        try:
            (revised,), counted = revise(
                [entry._replace(record=record, mentions=entry.mentions[part])]
            )
        except InputError as error:
            if error.place is None or not first:
                raise
            raise InputError(
                f"counting from mentions[{first}]: {error.cause}", error.place
            ) from None
        for mention in revised["mentions"] if explained else ():
            for factor in mention["explanation"]["factors"]:
                if "mention" in factor:
                    factor["mention"] += first
        mentions += revised["mentions"]
        summary += counted
    summary.documents = 1
    return [{**entry.record, "mentions": mentions}], summary
