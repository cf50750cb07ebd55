"""Documents and mentions: their fields, and the checks that every record passes.

A record is the user's own JSON object, a plain dict with whatever fields it came with.
A `Document` is a checked, typed view of the fields that typelink reads.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from typelink.errors import InputError

NIL = "NIL"
MAX_CANDIDATES = 10_000
MAX_MENTIONS = 1_000_000

Record = dict[str, Any]
Score = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Index = Annotated[int, Meta(ge=0, le=2**53)]
Scores = Annotated[dict[str, Score], Meta(max_length=MAX_CANDIDATES)]
_NIL_MARKER = re.compile(
    r"(?:AIDA:|YAGO:)?--(?:NME|OOKBE|NIL|NONE)--|(?:AIDA:)?<(?i:nil|none|unk)>|\[NIL\]"
    r"|NIL(?:[_:-]?[0-9]+)?|"
).fullmatch


class Candidate(Struct, gc=False):
    """A candidate as an object. Tools name its fields in many ways; the first one given counts."""

    link: str | None = None
    id: str | int | None = None
    uri: str | None = None
    entity: str | None = None
    title: str | None = None
    label: str | None = None
    type: Any = None
    name: str | None = None
    score: Score | None = None
    confidence: Score | None = None
    probability: Score | None = None
    logit: Score | None = None
    similarity: Score | None = None
    distance: Score | None = None

    def __post_init__(self) -> None:
        if self.pair()[0] is None:
            raise ValueError('A candidate needs an "id" or a "label"')

    def pair(self) -> tuple[Any, float | None]:
        names = self.link, self.id, self.uri, self.entity, self.title, self.label
        kind = self.type if isinstance(self.type, str) else None
        scores = self.score, self.confidence, self.probability, self.logit, self.similarity
        return (
            next((str(each) for each in (*names, kind, self.name) if each is not None), None),
            next((each for each in (*scores, self.distance) if each is not None), None),
        )


Listed = Annotated[list[str | tuple[str, Score] | Candidate], Meta(max_length=MAX_CANDIDATES)]
Candidates = Scores | Listed | str | None
"""Scored candidates; a list of names, pairs or objects; one unscored answer; or nothing."""


class Mention(Struct, gc=False):
    start: Index
    end: Index
    text: str | None = None
    types: Candidates = None
    links: Candidates = None
    link_names: dict[str, str | None] | None = None
    locked: list[Literal["type", "link"]] | None = None
    classes: dict[str, list[str] | None] | None = None
    roles: Candidates = None
    type: str | UnsetType | None = UNSET
    link: str | UnsetType | None = UNSET


class Chain(Struct, gc=False):
    mentions: list[Index]
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None


class Relation(Struct, gc=False):
    subject: Index
    object: Index
    labels: Candidates


class Labeling(Struct, gc=False):
    roles: list[str | None]
    score: Score | None = None


class Frame(Struct, gc=False):
    arguments: list[Index]
    labelings: Annotated[list[Labeling], Meta(max_length=MAX_CANDIDATES)]


class Document(Struct, gc=False):
    mentions: Annotated[list[Mention], Meta(max_length=MAX_MENTIONS)] | None
    id: str | int | None = None
    text: str | None = None
    coreference: list[Chain] | None = None
    relations: list[Relation] | None = None
    frames: list[Frame] | None = None


class Entry(NamedTuple):
    """A checked record and where it came from."""

    record: Record
    document: Document
    mentions: list[Mention]
    place: str


Check = Callable[[Any, str], Entry]
"""`check`, or one like it for another unit of offsets."""


class Ranking(dict[str, float]):
    """Candidates that came with an order and no scores."""


def best(candidates: Candidates) -> str | None:
    """A tool's own choice: its highest score, ties to the first listed."""
    if not candidates:
        return None
    if isinstance(candidates, str):
        return candidates
    scores = scored(candidates)
    return max(scores, key=scores.__getitem__)


def scored(candidates: Candidates) -> dict[str, float]:
    """Candidates with scores; unscored answers get 1, 1/2, 1/3 and so on, as a `Ranking`."""
    if isinstance(candidates, dict):
        return candidates
    if isinstance(candidates, str) or not candidates:
        return Ranking({candidates: 1.0} if isinstance(candidates, str) and candidates else {})
    pairs = [
        (each, None) if isinstance(each, str) else each if isinstance(each, tuple) else each.pair()
        for each in candidates
    ]
    if any(score is None for _, score in pairs):
        names = dict.fromkeys(name for name, _ in pairs)
        return Ranking({name: 1 / rank for rank, name in enumerate(names, 1)})
    scores: dict[str, Any] = {}
    for name, score in pairs:
        scores.setdefault(name, score)
    return scores


def is_nil(link: str | None) -> bool:
    """Whether a link is one of the ways in which tools and corpora write "no entity"."""
    return link is None or _NIL_MARKER(link) is not None


def check(record: Any, place: str, adapt: Callable[[Document], None] | None = None) -> Entry:
    """Validate one record. `place`, such as "a.jsonl, line 3", starts any message.

    `adapt` may change the document's offsets to code points before they are checked.
    """
    try:
        document = msgspec.convert(record, Document, strict=False)
    except msgspec.ValidationError:
        document = _convert_or_explain(record, place)
    if adapt is not None:
        try:
            adapt(document)
        except InputError as error:
            raise InputError(error.cause, place) from None
    mentions = document.mentions or []
    text = document.text
    for index, mention in enumerate(mentions):
        if mention.start > mention.end or (
            text is not None
            and (
                mention.end > len(text)
                or (mention.text is not None and text[mention.start : mention.end] != mention.text)
            )
        ):
            raise InputError(f"mentions[{index}]: {_span_fault(mention, text)}", place)
    if document.coreference or document.relations or document.frames:
        _check_references(document, len(mentions), place)
    return Entry(record, document, mentions, place)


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


def plain_value(value: Any) -> Any:
    """A value as JSON would hold it. NumPy and torch numbers, which taggers hand out, become
    Python's, and any other object its name."""
    return msgspec.to_builtins(
        value,
        enc_hook=lambda each: each.tolist() if hasattr(each, "tolist") else repr(each),
        str_keys=True,
    )


def _convert_or_explain(record: Any, place: str) -> Document:
    """The slow way: accept what programs commonly write, or else say what is wrong."""
    try:
        plain = plain_value(record)
    except (TypeError, RecursionError) as error:
        raise InputError(f"{place}: not a JSON object ({error})") from None
    mentions = plain.get("mentions") if isinstance(plain, dict) else None
    for mention in mentions if isinstance(mentions, list) else ():
        for field in ("types", "links", "roles") if isinstance(mention, dict) else ():
            if isinstance(scores := mention.get(field), dict):  # data frames pad with null
                mention[field] = {name: p for name, p in scores.items() if p is not None}
    try:
        return msgspec.convert(plain, Document, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {_field_fault(plain, str(error))}") from None


def _field_fault(record: Any, complaint: str) -> str:
    """Restate msgspec's complaint with the offending value."""
    cause, _, path = complaint.partition(" - at ")
    cause = cause[0].lower() + cause[1:]
    path = path.strip("`").removeprefix("$").removeprefix(".")
    value = record
    for name, index in re.findall(r"(\w+)|\[(\d+)\]", path):
        value = value[int(index)] if index else value[name]
    if path.endswith("[...]") and "classes" not in path:
        for candidate, score in value.items():
            try:
                msgspec.convert(score, Score, strict=False)
            except msgspec.ValidationError:
                return (
                    f"{path.removesuffix('[...]')}: the score of {candidate!r} is {score!r:.60}; "
                    "scores must be finite numbers"
                )
    if "length <=" in cause:
        limit = cause.rpartition(" ")[2]
        return f"{path} has {len(value):,} entries; the limit is {int(limit):,}, so cut or split it"
    return f"{path or 'the record'}: {cause}, in {value!r:.80}; see docs/records.md"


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


def _check_references(document: Document, count: int, place: str) -> None:
    groups = {
        "coreference": [chain.mentions for chain in document.coreference or ()],
        "relations": [[each.subject, each.object] for each in document.relations or ()],
        "frames": [frame.arguments for frame in document.frames or ()],
    }
    for field, members in groups.items():
        for index, indices in enumerate(members):
            if indices and max(indices) >= count:
                raise InputError(
                    f"{place}: {field}[{index}] refers to mention {max(indices)}, but the "
                    f"document has {count}; count mentions from 0"
                )
    for index, frame in enumerate(document.frames or ()):
        for labeling in frame.labelings:
            if len(labeling.roles) != len(frame.arguments):
                raise InputError(
                    f"{place}: frames[{index}] has {len(frame.arguments)} arguments but the roles "
                    f"{labeling.roles!r:.80}; give one role, or null, for each argument"
                )
