"""neleval's TSV: document, start, inclusive end, then triples of entity, score and type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import quote

import msgspec

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span, candidates, checked_name
from typelink.formats.exports.choices import final_choices
from typelink.formats.options import FormatOptions
from typelink.formats.places import LineError, parse_number
from typelink.formats.splitting import Context, RawDocument, tsv_rows
from typelink.io.files import StrPath, display_name
from typelink.kb.identifiers import entity_iri, entity_key
from typelink.records import NIL, Entry, Record, best, is_nil

SUFFIXES = (".tsv", ".tab")
SUFFIX = ".tsv"
HEADER = b""
NO_TYPE = "NA"

Answer = tuple[str, float | None, str | None]
"""An entity or NIL id, its score and its type."""


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """Each document's rows, wherever in the file they are."""
    source, documents = display_name(path), defaultdict(list)
    for line, cells in tsv_rows(path):
        if len(cells) < 3 or not cells[0]:
            raise InputError(
                f"{source}, line {line}: expected document, start and end, separated by tabs, "
                f"but found {' '.join(cells)!r:.80}"
            )
        documents[cells[0]].append((line, cells[1:]))
    for name, found in documents.items():
        yield RawDocument(source, found, 60 * len(found), name)


def parse(raw: RawDocument, context: Context) -> Record:
    """One document's rows."""
    answers: dict[Span, list[Answer]] = defaultdict(list)
    for line, (start, end, *rest) in raw.data:
        try:
            span = parse_number(start, "the start"), parse_number(end, "the end") + 1
            checked_name(context.text, *span, None)
            rest += [""] * (-len(rest) % 3 if rest else 3)
            answers[span] += [
                (entity, parse_number(score, "the score", float) if score else None, _label(label))
                for entity, score, label in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
            ]
        except InputError as error:
            raise LineError(error.cause, line) from None
    draft = Draft(context.text)
    for span, found in answers.items():
        draft.add(*span, **mention_fields(found))
    return draft.record(link_spelling="given")


def mention_fields(answers: list[Answer]) -> Record:
    """The candidates in a span's answers. An id such as NIL007 names a cluster of NIL mentions."""
    types = candidates([(label, score) for _, score, label in answers if label])
    nils = [entity for entity, _, _ in answers if _is_cluster(entity)]
    return {
        # The scores are the links'. They say something of the types only where those differ.
        "types": best(types) if isinstance(types, dict) and len(types) == 1 else types,
        "links": candidates(
            (NIL if is_nil(entity) or _is_cluster(entity) else entity, score)
            for entity, score, _ in answers
        ),
        "nil_id": nils[0] if nils else None,
    }


def _is_cluster(entity: str) -> bool:
    return entity.startswith(NIL) and not entity.isalpha()  # NILFS is a file system


def encode(entry: Entry, options: FormatOptions, counts: Counter[str]) -> bytes:
    """A row for each mention."""
    document = _cell(str(entry.document.id))
    spelling = options.link_spelling or entry.record.get("link_spelling")
    spell = str if spelling == "given" else entity_key if spelling == "title" else entity_iri
    lines = []
    for choice in final_choices(entry):
        if choice.link is None:
            cluster = str(choice.fields.get("nil_id"))
            link = cluster if cluster.startswith(NIL) else NIL
        elif (link := spell(choice.link)).startswith(NIL):  # such as NILFS
            link = entity_iri(choice.link)
        score = 1.0 if choice.confidence is None else choice.confidence
        label = _cell(choice.type or NO_TYPE)
        lines.append(
            f"{document}\t{choice.start}\t{choice.end - 1}\t{_cell(link)}\t{score}\t{label}\n"
        )
    return "".join(lines).encode()


_unsafe = re.compile(r"\s|^\{").sub  # a type that starts with { would be read as JSON


def _cell(value: str) -> str:
    return _unsafe(lambda match: quote(match[0]), value)


def _label(cell: str) -> str | None:
    if cell.startswith("{"):
        try:
            return msgspec.json.decode(cell, type=_Attributes).type
        except (ValueError, RecursionError) as error:
            raise InputError(f"the type {cell!r:.60} is not usable JSON ({error})") from None
    return None if cell == NO_TYPE else cell


class _Attributes(msgspec.Struct):
    type: str | None = None
