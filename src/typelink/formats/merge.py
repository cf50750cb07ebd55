"""Putting a linker's candidates on a tagger's mentions."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import chain, islice, zip_longest

from typelink.errors import InputError
from typelink.formats.draft import Span
from typelink.formats.splitting import RawDocument
from typelink.records import Record

SPAN_POLICIES = ("exact", "trimmed", "overlap")

DocumentPair = tuple[RawDocument | None, RawDocument | None]
"""A document from the tagger's file and the linker's for it; either may be missing."""

LINK_FIELDS = ("links", "link_names", "link_descriptions", "classes")
_PUNCTUATION = r"[^\w+#]|_"
_LEADING = re.compile(rf"(?:{_PUNCTUATION}|#|(?i:the)\s)*")
_TRAILING = re.compile(rf"(?:{_PUNCTUATION}|[sS]['’])*")  # against the reversed name; C++ is not C


def pair_documents(
    taggers: Iterator[RawDocument], linkers: Iterator[RawDocument]
) -> Iterator[DocumentPair]:
    """Match documents by id, or in order where either file gives none.

    Files in the same order stream; otherwise the linker's documents wait in memory.
    """
    ours, theirs = list(islice(taggers, 2)), list(islice(linkers, 2))
    if len(ours) == len(theirs) == 1:  # whatever the tools called it
        yield ours[0], theirs[0]
        return
    in_order = any(raw.id is None for raw in ours[:1] + theirs[:1])
    taggers, linkers = chain(ours, taggers), chain(theirs, linkers)
    yield from (_in_order if in_order else _by_id)(taggers, linkers)


def _in_order(
    taggers: Iterator[RawDocument], linkers: Iterator[RawDocument]
) -> Iterator[DocumentPair]:
    for tagger, linker in zip_longest(taggers, linkers):
        if tagger is None or linker is None:
            raise InputError(
                f"{(tagger or linker).place}: the other tool's file ends before this document; "
                "without ids, both files must hold the same documents in the same order"
            )
        yield tagger, linker


def _by_id(
    taggers: Iterator[RawDocument], linkers: Iterator[RawDocument]
) -> Iterator[DocumentPair]:
    waiting: dict[str, RawDocument] = {}
    tagger, matched = None, False
    for tagger in taggers:
        while str(tagger.id) not in waiting and (linker := next(linkers, None)):
            if waiting.setdefault(str(linker.id), linker) is not linker:
                raise InputError(f"{linker.place}: a second document has the id {linker.id!r}")
        partner = waiting.pop(str(tagger.id), None)
        matched = matched or partner is not None
        yield tagger, partner
    for linker in chain(waiting.values(), linkers):
        if tagger and not matched:
            raise InputError(
                f"{linker.place}: the linker's ids, such as {linker.id!r}, match none of the "
                f"tagger's, such as {tagger.id!r}; give the documents the same ids"
            )
        yield None, linker


def merge_links(
    tagger: Record, linker: Record, policy: str, keep: bool, counts: Counter[str]
) -> None:
    """Add the linker's candidates to the tagger's record, whose spans stay as they are."""
    mentions = tagger["mentions"] = tagger["mentions"] or []
    ours = dict(enumerate(mentions))
    theirs = {n: each for n, each in enumerate(linker["mentions"] or ()) if each.get("links")}

    def join(mine: int, other: int, kind: str) -> None:
        mention, found = ours.pop(mine), theirs.pop(other)
        for field in LINK_FIELDS:
            mention.pop(field, None)
            if field in found:
                mention[field] = found[field]
        if found.get("types") and not mention.get("types"):
            mention["types"] = found["types"]
        counts[kind] += 1

    def join_equal(key: Callable[[Record], Hashable], kind: str) -> None:
        index = {key(mention): n for n, mention in reversed(theirs.items())}
        for mine, mention in list(ours.items()):
            if (other := index.pop(key(mention), None)) is not None:
                join(mine, other, kind)

    join_equal(_span, "exact")
    ours = {n: mention for n, mention in ours.items() if mention.get("types")}  # not pronouns
    if policy != "exact":
        join_equal(partial(_trimmed, text=tagger.get("text")), "loose")
    if policy == "overlap":
        for _, mine, other in sorted(_overlaps(ours, theirs)):
            if mine in ours and other in theirs:
                join(mine, other, "loose")
    counts["tagger only"] += len(ours)
    counts["linker kept" if keep else "linker only"] += len(theirs)
    if keep:
        mentions.extend(theirs.values())  # at the end, so that chains keep their numbers


def _span(mention: Record) -> Span:
    return int(mention["start"]), int(mention["end"])


def trimmed(text: str, span: Span) -> Span:
    """A span without a leading "the", a possessive, or punctuation at its edges."""
    return _without_edges(text[slice(*span)], *span)


def _trimmed(mention: Record, text: str | None) -> Span:
    span = _span(mention)
    return trimmed(text, span) if text else _without_edges(mention.get("text") or "", *span)


def _without_edges(name: str, start: int, end: int) -> Span:
    before, after = (
        found.end() if found else 0 for found in (_LEADING.match(name), _TRAILING.match(name[::-1]))
    )
    return (start + before, end - after) if before + after < end - start else (start, end)


def _overlaps(
    ours: dict[int, Record], theirs: dict[int, Record]
) -> Iterator[tuple[float, int, int]]:
    """The pairs that overlap, each after a key that sorts the largest share of overlap first."""
    mine, other = (sorted((*_span(m), n) for n, m in side.items()) for side in (ours, theirs))
    for first, second in ((mine, other), (other, mine)):
        for start, end, n in first:
            inside = second[bisect_left(second, (start,)) : bisect_left(second, (end,))]
            for later, stop, m in inside:
                share = (min(end, stop) - later) / (max(end, stop) - start)
                yield (-share, n, m) if first is mine else (-share, m, n)
