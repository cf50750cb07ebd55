"""The checks that every record passes, and what they say when one fails."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from typelink.errors import InputError
from typelink.records.candidates import MAX_CANDIDATES, Score, from_list
from typelink.records.fields import MAX_MENTIONS, Document, Entry, Mention, Record
from typelink.records.plain import plain_record, with_lists

Check = Callable[[Any, str], Entry]
"""`check`, or one like it for another unit of offsets."""

_SLICE = 10_000
"""A longer list of mentions is converted this many at a time."""


def check(record: Any, place: str, adapt: Callable[[Document], None] | None = None) -> Entry:
    """Validate one record. `place`, such as "a.jsonl, line 3", starts any message.

    Lists of candidates become dicts in the entry's view, and stay as they are in its record.
    `adapt` may change the document's offsets to code points before they are checked.
    """
    try:
        try:
            document = _convert(record)
        except msgspec.ValidationError:
            record, document = _convert_or_explain(record)
        if adapt is not None:
            adapt(document)
        _check_mentions(document)
        if document.coreference or document.relations or document.frames:
            _check_layers(document)
    except InputError as error:
        raise InputError(error.cause, place) from None
    return Entry(record, document, document.mentions or [], place)


def check_all(records: Iterable[Any], check: Check = check) -> Iterator[Entry]:
    """Validate records that come from a program rather than a file."""
    for number, record in enumerate(records, 1):
        yield check(record, f"document {number}")


def batches(entries: Iterable[Entry], size: int = 500) -> Iterator[list[Entry]]:
    """Group whole documents into runs of about `size` mentions."""
    batch: list[Entry] = []
    count = 0
    for entry in entries:
        batch.append(entry)
        count += len(entry.mentions) + 1
        if count >= size:
            yield batch
            batch, count = [], 0
    if batch:
        yield batch


def _convert(record: Any) -> Document:
    given = record.get("mentions") if type(record) is dict else None
    if type(given) is not list or not _SLICE < len(given) <= MAX_MENTIONS:
        return msgspec.convert(record, Document, strict=False)
    # The view of a huge document shares the record's scores, where it would copy them.
    document = msgspec.convert(record | {"mentions": None}, Document, strict=False)
    document.mentions = []
    for first in range(0, len(given), _SLICE):
        sources = given[first : first + _SLICE]
        mentions = msgspec.convert(sources, list[Mention], strict=False)
        for mention, source in zip(mentions, sources, strict=True):
            if type(links := source.get("links")) is dict and links == mention.links:
                mention.links = links
            if type(types := source.get("types")) is dict and types == mention.types:
                mention.types = types
        document.mentions += mentions
    return document


def _convert_or_explain(record: Any) -> tuple[Record, Document]:
    """The slow way: accept what programs commonly write, or else say what is wrong."""
    try:
        plain = plain_record(record)
    except (TypeError, RecursionError) as error:
        raise InputError(f"not a JSON object ({error})") from None
    try:
        document = msgspec.convert(plain, Document, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(_field_fault(plain, str(error))) from None
    return with_lists(record, plain), document


def _field_fault(record: Any, complaint: str) -> str:
    """Restate msgspec's complaint with the offending value."""
    cause, _, path = complaint.partition(" - at ")
    cause = cause[0].lower() + cause[1:]
    path = path.partition("`$")[2].rstrip("`").removeprefix(".")
    known = re.findall(r"(\w+)|\[(\d+)\]", path.partition("[...]")[0])  # it hides a dict's keys
    steps = [int(index) if index else name for name, index in known]
    value = record
    for step in steps:
        value = value[step]
    candidates = not {"types", "links", "roles", "labels"}.isdisjoint(steps[:3])
    if candidates and path.endswith("[...]"):
        for candidate, score in value.items():
            try:
                msgspec.convert(score, Score, strict=False)
            except msgspec.ValidationError:
                return (
                    f"{path.removesuffix('[...]')}: the score of {candidate!r} is {score!r:.60}; "
                    "scores must be finite numbers"
                )
    limit = MAX_MENTIONS if steps == ["mentions"] else MAX_CANDIDATES
    if isinstance(value, list | dict) and len(value) > limit:
        return f"{path} has {len(value):,} entries; the limit is {limit:,}, so cut or split it"
    if candidates and isinstance(value, float) and not math.isfinite(value):
        return f"{path}: a score is {value}; scores must be finite numbers"
    remedy = (
        'write candidates as {"name": score}, or as a list of names, pairs or objects'
        if candidates
        else "see docs/records.md"
    )
    return f"{path or 'the record'}: {cause}, in {value!r:.80}; {remedy}"


def _check_mentions(document: Document) -> None:
    text = document.text
    for index, mention in enumerate(document.mentions or ()):
        if mention.start > mention.end or (
            text is not None
            and (
                mention.end > len(text)
                or (mention.text is not None and text[mention.start : mention.end] != mention.text)
            )
        ):
            raise InputError(f"mentions[{index}]: {_span_fault(mention, text)}")
        if type(mention.links) is list:
            mention.links, names = _from_list(mention.links, f"mentions[{index}].links", links=True)
            if names:
                mention.link_names = names | (mention.link_names or {})
        if type(mention.types) is list:
            mention.types, _ = _from_list(mention.types, f"mentions[{index}].types")
        if type(mention.roles) is list:
            mention.roles, _ = _from_list(mention.roles, f"mentions[{index}].roles")


def _from_list(
    candidates: list[Any], path: str, links: bool = False
) -> tuple[dict[str, float], dict[str, str | None]]:
    try:
        return from_list(candidates, links)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _span_fault(mention: Mention, text: str | None) -> str:
    start, end = mention.start, mention.end
    if text is None or start > end:
        return f"start {start} is after end {end}"
    units = text.encode("utf-16-le", "surrogatepass")
    held = units[2 * start : 2 * end].decode("utf-16-le", "surrogatepass")
    if 2 * end <= len(units) and mention.text in (held, None):
        return (
            f"offsets {start}-{end} fit only as UTF-16 units, as Java and JavaScript count; "
            'pass --offsets utf-16 (in Python, offsets="utf-16"), or count code points'
        )
    found = (
        f"run past the text's {len(text)} characters"
        if end > len(text)
        else f"hold {text[start:end]!r:.80}, but the mention's text is {mention.text!r:.80}"
    )
    return f"offsets {start}-{end} {found}; count Unicode code points, with the end exclusive"


def _check_layers(document: Document) -> None:
    for index, relation in enumerate(document.relations or ()):
        if type(relation.labels) is list:
            relation.labels, _ = _from_list(relation.labels, f"relations[{index}].labels")
    count = len(document.mentions or ())
    groups = {
        "coreference": [chain.mentions for chain in document.coreference or ()],
        "relations": [[each.subject, each.object] for each in document.relations or ()],
        "frames": [frame.arguments for frame in document.frames or ()],
    }
    for field, members in groups.items():
        for index, indices in enumerate(members):
            if indices and max(indices) >= count:
                raise InputError(
                    f"{field}[{index}] refers to mention {max(indices)}, but the "
                    f"document has {count}; count mentions from 0"
                )
    for index, frame in enumerate(document.frames or ()):
        for labeling in frame.labelings:
            if len(labeling.roles) != len(frame.arguments):
                raise InputError(
                    f"frames[{index}] has {len(frame.arguments)} arguments but the roles "
                    f"{labeling.roles!r:.80}; give one role, or null, for each argument"
                )
